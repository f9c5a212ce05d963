"""Results files as tables with their own columns, none of which needs a role."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.cells import read_cells, with_named_index
from arc_jupyter.evidence.readers.data_files import read_tables
from arc_jupyter.evidence.readers.labelled_files import READERS
from arc_jupyter.evidence.readers.numerals import to_numbers

ResultsSource = str | Path | pd.DataFrame
_NOT_PLAIN = {".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".feather", ".gz", *READERS}


def tables_as_saved(sources: Sequence[ResultsSource], reserved: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    """Each under the name of its file, and of its sheet where a workbook has several."""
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
            table[name] = _one_spelling(cells[name].astype("string").str.strip().replace({"": pd.NA}))
    return table.reset_index(drop=True)


def _one_spelling(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Names that differ only in letter case or spacing are one name, spelt as it first was."""
    first: dict[str, str] = {}
    spelt = {text: first.setdefault(" ".join(text.casefold().split()), text) for text in texts.dropna().unique()}
    return texts.map(spelt).astype("string")
