"""Where the table lies in a text file or a sheet, judged from its first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.spellings import NO_NUMBER, is_number

ROWS_SAMPLED = 200
_COLUMNS_SAMPLED = 300
_MOST_HEADER_ROWS = 3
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
    height: int
    """How many rows the header has."""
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
    start = _below_preamble(rows, header_position([sum(map(bool, row)) for row in rows]))
    header = header_rows(rows, start)
    below = [row for row in rows[header.stop :] if any(row)]
    if not header:
        return Layout(start, [f"column_{at + 1}" for at in range(len(rows[start]))], 0, 0, below)
    names = joined_names(rows[header.start : header.stop])
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise BadInput(f'Row {start + 1} of {path} names two columns "{twice[0]}".', "Give each a name of its own.")
    annotations = annotation_count(rows[header.stop :], names)
    return Layout(header.start, names, len(header), annotations, below[annotations:])


def _below_preamble(rows: Rows, start: int) -> int:
    """An instrument's settings can be as wide as its table. Then an empty line, or their other width, parts the two."""
    later = [row for row in rows[(start + len(rows)) // 2 :] if any(row)]
    measured = _measured_columns(later, max(map(len, later), default=0))
    for at in range(start + 1, (start + len(rows) + 1) // 2) if measured else ():
        cells = [rows[at][column] if column < len(rows[at]) else "" for column in measured]
        if all(map(is_measured, cells)) and len(rows[at]) == len(later[0]):
            break
        is_apart = not any(rows[at - 1]) or len(rows[start]) != len(rows[at]) == len(later[0])
        if is_apart and all(cell.lower() not in NO_NUMBER for cell in cells) and _is_worded(cells):
            return at if rows[at] != rows[start] and not _is_data(rows[at], later) else start
    return start


def header_rows(rows: Rows, start: int) -> range:
    """The row at `start`, or none if it is data. Where that leaves a column without a name of its own, the fewest rows
    around it that name them all, as under merged cells."""
    below = [row for row in rows[start + 1 :] if any(row)]
    own = range(start, start + (not _is_data(rows[start], below)))
    width = len(rows[start])
    measured = _measured_columns(below[_MOST_HEADER_ROWS - 1 :] or below[-1:], width)
    used = [at for at, cells in enumerate(columns_of(below, width)) if cells]

    def names_all(span: range) -> bool:
        names = joined_names(rows[span.start : span.stop])
        given = [name for name in names if name]
        # The first may stay empty, as above a saved index.
        return len(set(given)) == len(given) > 1 and all(at < len(names) and names[at] for at in used if at)

    def may_head(at: int) -> bool:
        row = rows[at]
        is_worded = _is_worded([row[column] for column in measured if column < len(row)])
        if at < start:  # a title fills only the first cell
            return any(row[1:]) and (is_worded or bool(own))
        return any(row) and is_worded and (not rows[start][0] or row[0] in ("", rows[start][0]))

    if not measured or names_all(own):
        return own
    up = len(list(takewhile(may_head, range(start - 1, -1, -1)[:_MOST_HEADER_ROWS])))
    down = len(list(takewhile(may_head, range(start + 1, len(rows) - 1)[: _MOST_HEADER_ROWS - 1]))) if own else 0
    spans = [range(start - above, own.stop + under) for above in range(up + 1) for under in range(down + 1)]
    return min(filter(names_all, spans), key=lambda span: (not any(rows[at][0] for at in span), len(span)), default=own)


def joined_names(header: Rows) -> list[str]:
    """A heading reaches over the empty cells to its right, as long as something stands under them."""
    names = [""] * max(map(len, header), default=0)
    for row in reversed(header):
        heading = ""
        for at, under in enumerate(names):
            heading = (row[at] if at < len(row) else "") or (heading if under and at > 1 else "")
            names[at] = under if heading == under else f"{heading} {under}".strip()
    return names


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


def _is_worded(cells: Sequence[str]) -> bool:
    return not any(re.match(r"[<>≤≥~]?\s*[-+.]?\d", cell) for cell in cells)


def annotation_count(below: Rows, names: Sequence[str]) -> int:
    """How many of the rows under the header hold units or questions."""
    if len(below) > 2 and any(cell.startswith('{"ImportId"') for cell in below[1]):
        return 2  # as Qualtrics exports a survey
    if len(below) < 3:
        return 0
    measured = set(_measured_columns(below[2:] if len(below) > 3 else below[1:], len(below[0])))

    def annotates(row: Sequence[str]) -> bool:
        cells = enumerate(zip(row[:_COLUMNS_SAMPLED], [*names, *[""] * len(row)], strict=False))
        filled = [at for at, (cell, name) in cells if cell.lower() not in NO_NUMBER and cell != name]
        return bool(filled) and measured.issuperset(filled) and _is_worded([row[at] for at in filled])

    return len(list(takewhile(annotates, below[:2])))
