"""Where the table lies in a text file or a sheet, judged from its first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.spellings import NO_NUMBER, is_number

ROWS_SAMPLED = 200
_COLUMNS_SAMPLED = 300
WHITESPACE = r"\s+"
_SEPARATORS = ",;\t|"
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?")
_WORD = re.compile(r'"[^"]*"|\S+')

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    start: int
    """The position of the header, or of the first row where there is none."""
    names: list[str]
    has_header: bool
    annotations: int
    """How many rows of units or questions lie between the header and the data."""
    body: Rows


def find_separator(text: str) -> str:
    """The one that splits most rows into equally many cells; empty if none splits any.

    Commas lose a tie, since they also mark decimals.
    """

    def score(separator: str) -> tuple[int, bool]:
        widths = Counter(len(row) for row in split_rows(text[: 1 << 20], separator) if len(row) > 1)
        return max(widths.values(), default=0), separator != ","

    best = max(_SEPARATORS, key=score)
    return best if score(best)[0] else ""


def split_rows(text: str, separator: str) -> list[list[str]]:
    """The first rows, with their cells stripped."""
    lines = io.StringIO(text, newline=None)
    if separator == WHITESPACE:
        return [[word.strip('"') for word in _WORD.findall(line)] for line in islice(lines, ROWS_SAMPLED)]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in islice(rows, ROWS_SAMPLED)]


def header_position(filled: Sequence[int]) -> int:
    """Given how many cells each of the first rows fills: the first that is no title or note."""
    counts = sorted(count for count in filled if count)
    usual = counts[-(-3 * (len(counts) - 1) // 4)]
    # One header cell may be empty, as above a saved index.
    return next(at for at, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))


def find_layout(rows: Rows, path: Path) -> Layout:
    if sum(map(any, rows)) < 2:
        raise BadInput(f"{path} holds no table.", "It needs a header and at least one row below it.")
    start = header_position([sum(map(bool, row)) for row in rows])
    below = [row for row in rows[start + 1 :] if any(row)]
    first = list(rows[start])
    if _is_data(first, below):
        return Layout(start, [f"column_{at + 1}" for at in range(len(first))], False, 0, [first, *below])
    if twice := [name for name, times in Counter(first).items() if name and times > 1]:
        raise BadInput(f'Row {start + 1} of {path} names two columns "{twice[0]}".', "Give each a name of its own.")
    annotations = _annotations(rows[start + 1 :])
    return Layout(start, first, True, annotations, below[annotations:])


def columns_of(rows: Rows, width: int) -> list[list[str]]:
    """The cells of each column that are no gaps."""
    return [[row[at] for row in rows if at < len(row) and row[at].lower() not in NO_NUMBER] for at in range(width)]


def is_measured(cell: str) -> bool:
    return is_number(cell) or bool(_DATE.fullmatch(cell))


def _measured_columns(rows: Rows, width: int) -> list[int]:
    columns = columns_of(rows[:30], min(width, _COLUMNS_SAMPLED))
    return [at for at, cells in enumerate(columns) if cells and sum(map(is_measured, cells)) >= 0.8 * len(cells)]


def _is_data(first: Sequence[str], below: Rows) -> bool:
    """Whether the first row is like the others. Taken for a header, it would be lost, and shown to a model."""
    first = first[:_COLUMNS_SAMPLED]
    columns = columns_of(below, len(first))
    measured = [first[at] for at in _measured_columns(below, len(first)) if first[at].lower() not in NO_NUMBER]
    if not measured:
        if any(row[: len(first)] == first for row in below):
            return False
        pairs = list(zip(first, columns, strict=True))
        # One recurring cell shows little: a column called "treatment" often has the level "treatment".
        recurring = sum(cell in cells for cell, cells in pairs)
        return recurring >= max(2, len(first) / 2) or any(_is_like(cell, cells) for cell, cells in pairs)
    if not all(map(is_measured, measured)):
        return False
    return not _is_axis(measured, [cell for cells in columns for cell in cells[:30]])


def _is_like(cell: str, cells: Sequence[str]) -> bool:
    """An address above addresses, or a code such as P001 above others of its form."""
    form = re.sub(r"\d", "0", cell)
    if "@" in cell:
        return any("@" in other for other in cells)
    return form.count("0") > 1 and 2 * sum(re.sub(r"\d", "0", other) == form for other in cells) > len(cells)


def _is_axis(cells: Sequence[str], body: Sequence[str]) -> bool:
    """Years, dates, wavelengths or positions, which head the columns of a wide table."""
    if all(map(_DATE.fullmatch, cells)):
        return not any(map(_DATE.fullmatch, body))
    if not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in cells):
        return False
    values = list(map(float, cells))
    gaps = {round(later - earlier, 6) for earlier, later in pairwise(values)}
    if not gaps or not (min(gaps) > 0 or max(gaps) < 0):
        return False
    years = all(re.fullmatch(r"(1[89]|20)\d\d", cell) and cell not in body for cell in cells)
    return years or len(values) >= 10 or list(cells) == [str(at) for at in range(max(3, len(cells)))]


def _annotations(below: Rows) -> int:
    if len(below) > 2 and any(cell.startswith('{"ImportId"') for cell in below[1]):
        return 2  # as Qualtrics exports a survey
    if len(below) < 3:
        return 0
    filled = {at for at, cell in enumerate(below[0][:_COLUMNS_SAMPLED]) if cell.lower() not in NO_NUMBER}
    measured = set(_measured_columns(below[1:], len(below[0])))
    worded = all(not re.match(r"[<>≤≥~]?\s*[-+.]?\d", below[0][at]) for at in filled)
    return int(bool(filled) and filled <= measured and worded)
