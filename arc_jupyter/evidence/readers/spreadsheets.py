"""Tables in delimited text and in Excel workbooks."""

import gzip
import re
from collections import Counter
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

import pandas as pd

from arc_jupyter.evidence.readers.data_table import FILE, DataTable, rows_within
from arc_jupyter.evidence.readers.layout import (
    ROWS_SAMPLED,
    WHITESPACE,
    Layout,
    Rows,
    columns_of,
    find_layout,
    find_separator,
    is_measured,
    split_rows,
)
from arc_jupyter.evidence.readers.spellings import decimal_mark, gap_words

_CHARACTERS_SAMPLED = 1 << 22
_COMMENT = re.compile(r"[#%](?![,;\t|]).*|\s*")
_MERGED_DOWN = re.compile(rb'mergeCell ref="[A-Z]+(\d+):[A-Z]+(?!\1")')
_OPEN_TEXT = f"data = pd.read_csv({FILE}, "
_OPEN_WORKBOOK = f"data = pd.read_excel({FILE}, "
_OPEN_UNMERGED = f"""import openpyxl
book = openpyxl.load_workbook({FILE}, data_only=True)
for sheet in book.worksheets:
    for span in list(sheet.merged_cells.ranges):  # a merged cell holds for each of its rows
        sheet.unmerge_cells(span.coord)
        for row, column in span.left:
            sheet.cell(row, column).value = sheet.cell(span.min_row, column).value
data = pd.read_excel(book, engine='openpyxl', """


def read_text_table(path: Path, *, certain: bool, most_cells: int | None) -> DataTable | None:
    """None for text that is not laid out as a table, unless its name makes it `certain` to be one."""
    text, ends_in_returns = _first_lines(path)
    lines = text.split("\n")
    skipped = next((at for at, line in enumerate(lines) if not _COMMENT.fullmatch(line)), 0)
    if declared := re.fullmatch(r"sep=(.)", lines[0]):
        skipped = 1
    content = "\n".join(lines[skipped:])
    separator = declared[1] if declared else _separator(content, certain)
    if not separator:
        return None
    rows = split_rows(content, separator)
    if not certain and sum(map(any, rows)) < 2:
        return None
    layout = find_layout(rows, path)
    if certain and skipped and not layout.height and not layout.start:
        # A header may itself begin with the sign, as in "# of visits".
        above = split_rows(lines[skipped - 1], separator)
        if above and len(above[0]) == len(layout.names) > 1 and not lines[skipped - 1].startswith("# "):
            skipped, rows = skipped - 1, [*above, *rows]
            layout = find_layout(rows, path)
    comments = [line.strip("#% ,;\t") for line in lines[bool(declared) : skipped + layout.start]]
    options: dict[str, Any] = {} if separator == "," else {"sep": separator}
    options |= _layout_options(layout, skipped, comments)
    if ends_in_returns:  # pandas would miscount the rows that it skips
        options["lineterminator"] = "\r"
    if separator == WHITESPACE and any(line.startswith("#") for line in lines[skipped:]):
        options["comment"] = "#"
    if separator != WHITESPACE and f'{separator} "' in content:
        options["skipinitialspace"] = True
    if layout.body and len(layout.body[0]) > len(layout.names) and not layout.body[0][-1]:
        options["index_col"] = False
    decimal = decimal_mark(cell for row in layout.body for cell in row)
    if decimal == "," and separator != ",":
        options["decimal"] = ","
    table = _read(_OPEN_TEXT, options, path, layout, most_cells)
    table.decimal = decimal or ("." if separator == "," else "")
    table.comments = [comment for comment in comments if comment]
    return _with_annotations(table, rows, layout)


def workbook_opening(path: Path) -> str:
    """Code that lacks only the options of `read_excel`. To find merged cells, openpyxl must load the whole workbook."""
    with ZipFile(path) as book:
        sheets = (book.read(name) for name in book.namelist() if name.startswith("xl/worksheets/sheet"))
        return _OPEN_UNMERGED if any(map(_MERGED_DOWN.search, sheets)) else _OPEN_WORKBOOK


def sheets_as_text(opening: str, path: Path, most_rows: int | None = None) -> dict[str, pd.DataFrame]:
    options = f"sheet_name=None, header=None, dtype=str, na_filter=False, nrows={most_rows})"
    return cast("dict[str, pd.DataFrame]", DataTable.opened(opening + options, path).frame)


def read_workbook(path: Path, most_cells: int | None) -> list[DataTable]:
    """A table for each sheet that holds one."""
    opening = workbook_opening(path)
    heads = sheets_as_text(opening, path, ROWS_SAMPLED)
    filled = {name: head for name, head in heads.items() if min(head.shape) > 1}
    tables = []
    for sheet, head in (filled or dict([max(heads.items(), key=lambda item: item[1].size)])).items():
        rows = [[cell.strip() for cell in row] for row in head.fillna("").to_numpy()]
        layout = find_layout(rows, path)
        options = ({"sheet_name": sheet} if len(heads) > 1 else {}) | _layout_options(layout, 0, [])
        table = _read(opening, options, path, layout, most_cells)
        table.sheet = sheet if len(filled) > 1 else ""
        table.decimal = decimal_mark(cell for row in layout.body for cell in row) or "."
        table.comments = [" ".join(filter(None, row)) for row in rows[: layout.start] if any(row)]
        tables.append(_with_annotations(table, rows, layout))
    return tables


def _first_lines(path: Path) -> tuple[str, bool]:
    """And whether they end in bare carriage returns, as on old Macs."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        text = str(file.read(_CHARACTERS_SAMPLED) + file.readline(_CHARACTERS_SAMPLED))
        return text, getattr(file, "newlines", "") == "\r"


def _separator(content: str, certain: bool) -> str:
    separator = find_separator(content)
    if separator and _is_regular(split_rows(content, separator), certain or separator == "\t"):
        return separator
    words = [row for row in split_rows(content, WHITESPACE) if row and not row[0].startswith("#")]
    numbers = sum(map(is_measured, (word for row in words for word in row)))
    if _is_regular(words, False) and (not certain or 2 * numbers > sum(map(len, words))):
        return WHITESPACE
    if certain:
        return separator or ","
    return "," if len(words) > 1 and all(len(row) == 1 and is_measured(row[0]) for row in words[1:]) else ""


def _is_regular(rows: Rows, trusted: bool) -> bool:
    """Whether nearly all rows have the same cells. Lines of prose can by chance, but then lack a column of numbers."""
    rows = [row for row in rows if any(row)]
    if len(rows) < 2:
        return False
    width, times = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or times < max(2, min(0.9 * len(rows), len(rows) - 3), 0.6 * len(rows)):
        return False
    columns = columns_of([row for row in rows if len(row) == width][1:], width)
    numeric = any(cells and sum(map(is_measured, cells)) >= 0.9 * len(cells) for cells in columns)
    return trusted or numeric or (times >= 20 and all(cell.count(" ") < 4 for cells in columns for cell in cells))


def _layout_options(layout: Layout, skipped: int, comments: list[str]) -> dict[str, Any]:
    start = skipped + layout.start
    options: dict[str, Any] = {"skiprows": start} if start else {}
    if layout.height > 1:
        names = [name or f"Unnamed: {at}" for at, name in enumerate(layout.names)]
        return {"skiprows": start + layout.height + layout.annotations, "header": None, "names": names}
    if layout.annotations:
        options["skiprows"] = [*range(start), *range(start + 1, start + 1 + layout.annotations)]
    if not layout.height:
        options |= {"header": None}
        if names := _names_in(comments, len(layout.names)):
            options["names"] = names
    return options


def _names_in(comments: list[str], width: int) -> list[str]:
    """Of a file without a header, whose last comment often lists the columns."""
    listing = re.sub(r"(?i)^(columns?|fields?)\s*[:=]", "", next(filter(None, reversed(comments)), ""))
    for separator in (r"\|", r"\t", ";", ",", r"\s{2,}", r"\s+(?![\[(])"):
        names = [name.strip() for name in re.split(separator, listing.strip())]
        if len(set(names)) == len(names) == width and all(names) and not any(map(is_measured, names)):
            return names
    return []


def _read(start: str, options: dict[str, Any], path: Path, layout: Layout, most_cells: int | None) -> DataTable:
    """Pandas would take "None" and Namibia's "NA" for gaps, so the words for a gap are named, once they are known."""

    def opening(**more: Any) -> str:
        every = options | {"keep_default_na": False} | more
        return f"{start}{', '.join(f'{key}={value!r}' for key, value in every.items())})"

    # One row more than is wanted shows that there are more.
    most_rows = rows_within(most_cells, len(layout.names))
    limit = {"nrows": most_rows + 1} if most_rows else {}
    if codes := [at for at, cells in enumerate(columns_of(layout.body, len(layout.names))) if _are_codes(cells)]:
        names = DataTable.opened(opening(nrows=1), path).frame.columns
        shift = len(layout.body[0]) - len(names) if "index_col" not in options else 0
        options["dtype"] = {names[at - max(shift, 0)]: "str" for at in codes if 0 <= at - max(shift, 0) < len(names)}
    table = DataTable.opened(opening(na_values=[""], **limit), path)
    gaps = ["", *_gaps_everywhere(table.frame)]
    if len(gaps) > 1:
        table = DataTable.opened(opening(na_values=gaps, **limit), path)
    table.opening = opening(na_values=gaps)
    table.codes = {str(name).strip() for name in options.get("dtype", {})}
    if not layout.height and "names" not in options:
        table.run('data.columns = [f"column_{number + 1}" for number in range(data.shape[1])]  # there is no header')
        table.codes = {f"column_{int(name) + 1}" for name in table.codes}
    return table


def _are_codes(cells: list[str]) -> bool:
    """Postcodes, diagnoses such as 038.9 and long identifiers, which would lose digits as numbers."""
    if any(re.fullmatch(r"0\d\d\.\d+", cell) for cell in cells):
        return len({len(cell.partition(".")[2]) for cell in cells}) > 1  # padded readings have fixed decimals
    if not cells or not all(cell.isdigit() for cell in cells):
        return False
    return any(len(cell) > 15 or (len(cell) > 2 and cell.startswith("0")) for cell in cells)


def _gaps_everywhere(frame: pd.DataFrame) -> list[str]:
    gaps: set[str] = set()
    levels: set[str] = set()
    for _, cells in frame.select_dtypes([object, "string"]).items():
        missing, meant = gap_words(cells)
        gaps |= missing
        levels |= meant
    return sorted(gaps - levels)


def _with_annotations(table: DataTable, rows: Rows, layout: Layout) -> DataTable:
    if layout.annotations:
        pairs = zip(layout.names, rows[layout.start + layout.height], strict=False)
        table.labels = {name: text for name, text in pairs if text and text != name}
    return table
