"""Results files as tables with their own columns, none of which needs a role."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

import pandas as pd

from arc_jupyter.evidence.readers.cells import read_cells, with_named_index
from arc_jupyter.evidence.readers.numerals import to_numbers

ResultsSource = str | Path | pd.DataFrame


def tables_as_saved(sources: Sequence[ResultsSource], reserved: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    """Each under the name of its file."""
    tables: dict[str, pd.DataFrame] = {}
    for source in sources:
        if isinstance(source, pd.DataFrame):
            stem, cells = "results", with_named_index(source)
        else:
            stem, cells = re.sub(r"\W+", "_", Path(source).stem.lower()), read_cells(Path(source).expanduser())
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        tables[next(name for name in names if name not in tables and name not in reserved)] = _typed(cells)
    return tables


def _typed(cells: pd.DataFrame) -> pd.DataFrame:
    """A column that is mostly numbers becomes numbers, and a note such as "OOM" in it a gap."""
    table = cells.copy()
    for name in cells.select_dtypes(["object", "string"]):
        numbers, others = to_numbers(cells[name], cells.attrs.get("decimal", ""))
        are_levels = others.any() and numbers.nunique() < 4 * cells[name][others].astype(str).nunique()
        if numbers.notna().sum() > 4 * others.sum() and not are_levels:
            table[name] = numbers
        else:
            table[name] = _one_spelling(cells[name].astype("string").str.strip().replace("", pd.NA))
    return table.reset_index(drop=True)


def _one_spelling(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Names that differ only in letter case or spacing are one name, spelt as it first was."""
    first: dict[str, str] = {}
    spelt = {text: first.setdefault(" ".join(text.casefold().split()), text) for text in texts.dropna().unique()}
    return texts.map(spelt).astype("string")
