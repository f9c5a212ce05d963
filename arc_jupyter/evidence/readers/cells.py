"""Results files cell by cell, so that an error can name its row: CSV, TSV, Parquet and Excel, as people save them."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import (
    JSON_SUFFIXES,
    LABELLED_READERS,
    MOST_BYTES,
    UNREADABLE,
    WORKBOOKS,
    read_tables,
    refusal,
    too_large,
)
from arc_jupyter.evidence.readers.layout import (
    ROWS_SAMPLED,
    annotation_count,
    find_separator,
    header_position,
    header_rows,
    joined_names,
)
from arc_jupyter.evidence.readers.spellings import NO_NUMBER, decimal_mark, first_spellings, is_number, to_numbers
from arc_jupyter.evidence.readers.spreadsheets import sheets_as_text, workbook_opening

ResultsSource = str | Path | pd.DataFrame
_NOT_PLAIN = {".feather", ".gz", *WORKBOOKS, *JSON_SUFFIXES, *LABELLED_READERS}


def read_cells(path: Path) -> pd.DataFrame:
    """The table under its header. Text stays as it was typed, and the index holds each row's number in the file.

    `attrs["decimal"]` is the decimal mark, where the file shows which it uses.
    """
    sheets = read_sheets(path)
    if len(sheets) > 1:
        raise BadInput(f"{path} has tables on several sheets: {', '.join(sheets)}.", "Save one sheet as its own file.")
    return next(iter(sheets.values()))


def read_sheets(path: Path) -> dict[str, pd.DataFrame]:
    """As `read_cells`, for each sheet that holds a table. A file without sheets has one, with no name."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise too_large(path)
        if path.suffix.lower() in (".parquet", ".pq"):
            return {"": with_named_index(pd.read_parquet(path))}
        if path.suffix.lower() in WORKBOOKS:
            return {name: _under_header(sheet, path, ".") for name, sheet in _sheets(path).items()}
        text = path.read_text(encoding="utf-8-sig")
        separator = find_separator(text) or ","
        return {"": _under_header(_grid(text, separator), path, "." if separator == "," else "")}
    except UNREADABLE as error:
        raise refusal(path, error) from None


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy whose named index levels are columns, with rows numbered from one."""
    frame = frame.reset_index(drop=not any(frame.index.names))
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return frame.set_axis([name.strip() for name in names], axis=1).set_axis(frame.index + 1)


def _grid(text: str, separator: str) -> pd.DataFrame:
    width = max(map(len, csv.reader(io.StringIO(text), delimiter=separator)), default=0)
    if not width:
        return pd.DataFrame()
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )


def _sheets(path: Path) -> dict[str, pd.DataFrame]:
    sheets = sheets_as_text(workbook_opening(path), path)
    return {name: sheet for name, sheet in sheets.items() if min(sheet.shape) > 1} or dict(list(sheets.items())[:1])


def _under_header(grid: pd.DataFrame, path: Path, decimal: str) -> pd.DataFrame:
    """Titles, notes and empty rows around the table are dropped."""
    cells = np.frompyfunc(str.strip, 1, 1)(grid.to_numpy(dtype=object))
    grid = pd.DataFrame(cells, index=grid.index + 1)
    counts = pd.Series(cells.astype(bool).sum(axis=1), index=grid.index)
    if (counts > 0).sum() < 2:
        raise BadInput(f"{path} holds no table.", "It needs a header and at least one row below it.")
    first = int(counts.to_numpy().astype(bool).argmax())
    rows = cells[first : first + ROWS_SAMPLED].tolist()
    start = header_position([sum(map(bool, row)) for row in rows])
    while start + 2 < len(rows) and rows[start][0].startswith("# ") and header_rows(rows, start + 1):
        start += 1
    span = header_rows(rows, start) or range(start, start + 1)
    header, names = first + span.stop, joined_names(rows[span.start : span.stop])
    annotations = annotation_count(rows[span.stop :], names)
    body = grid[counts > 0].loc[header + annotations + 1 : _last_row(grid, counts, header)]
    repeated = body.iloc[:, -1].eq(names[-1]) & body.iloc[:, 0].eq(names[0])
    body = body.drop(body[repeated].index[body[repeated].eq(names).all(axis=1)])
    body = body.drop(columns=[at for at, name in enumerate(names) if not (name or body[at].astype(bool).any())])
    if annotations == 1:
        units = [cell.strip("()[]") for cell in rows[span.stop]]
        names = [
            name if unit in (*NO_NUMBER, name) else f"{name} ({unit})" for name, unit in zip(names, units, strict=True)
        ]
    body.columns = pd.Index([name or f"column {at + 1}" for at, name in enumerate(names) if at in body])
    if body.columns.has_duplicates:
        twice = body.columns[body.columns.duplicated()][0]
        raise BadInput(f'Row {header} of {path} names two columns "{twice}".', "Give each column a name of its own.")
    body.attrs["decimal"] = decimal_mark(body.head(ROWS_SAMPLED).to_numpy().ravel()) or decimal
    return body


def _last_row(grid: pd.DataFrame, counts: pd.Series, header: int) -> int:
    """Lone words below an empty row, with no more of the table after them, are notes."""
    last_full = counts.index[counts > 1].max()
    if last_full > header:
        gaps = counts.index[(counts == 0) & (counts.index > last_full)]
        if len(gaps) and not any(map(is_number, grid.loc[gaps[0] :].to_numpy().ravel())):
            return int(gaps[0])
    return len(grid)


def tables_as_saved(sources: Sequence[ResultsSource], reserved: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    """With their own columns, none of which needs a role. Each is named after its file, and its sheet among several."""
    tables: dict[str, pd.DataFrame] = {}
    for label, cells in (table for source in sources for table in _tables_in(source)):
        stem = re.sub(r"\W+", "_", label.lower())
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        tables[next(name for name in names if name not in tables and name not in reserved)] = _typed(cells)
    return tables


def _tables_in(source: ResultsSource) -> list[tuple[str, pd.DataFrame]]:
    if isinstance(source, pd.DataFrame):
        return [("results", with_named_index(source).rename(columns=str))]
    path = Path(source).expanduser()
    if path.suffix.lower() not in _NOT_PLAIN:
        return [(path.stem, read_cells(path))]
    found = read_tables(path)
    if not found:
        raise BadInput(f"{path} holds no table.", "Save it as CSV, .xlsx or Parquet, with a header above the rows.")
    return [(f"{path.stem} {table.sheet}" if len(found) > 1 else path.stem, table.frame) for table in found]


def _typed(cells: pd.DataFrame) -> pd.DataFrame:
    """A column that is mostly numbers becomes numbers, and a note such as "OOM" in it a gap."""
    table = cells.copy()
    for name in cells.select_dtypes(["object", "string"]):
        numbers, others = to_numbers(cells[name], cells.attrs.get("decimal", ""))
        are_levels = others.any() and numbers.nunique() < 4 * cells[name][others].astype(str).nunique()
        if numbers.notna().sum() > 4 * others.sum() and not are_levels:
            table[name] = numbers
        else:
            texts = cells[name].astype("string").str.strip().replace({"": pd.NA})
            distinct = list(texts.dropna().unique())
            table[name] = texts.map(dict(zip(distinct, first_spellings(distinct), strict=True))).astype("string")
    return table.reset_index(drop=True)
