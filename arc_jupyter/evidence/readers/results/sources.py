"""A file, a workbook's sheets, a folder or a DataFrame as one table."""

from pathlib import Path

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.cells import read_sheets, with_named_index
from arc_jupyter.evidence.readers.numerals import is_number
from arc_jupyter.evidence.readers.results.folders import read_folder
from arc_jupyter.evidence.readers.results.json_records import JSON_SUFFIXES
from arc_jupyter.evidence.readers.results.raw import Hint, Known, RawResults
from arc_jupyter.evidence.readers.results.writers import json_results, recognise

_CONTAINERS: dict[str, Hint] = {
    **dict.fromkeys(
        ["config.", "params.", "parameters.", "args.", "hparams.", "hyperparameters.", "cfg."], "parameter"
    ),
    **dict.fromkeys(["metrics.", "results.", "result.", "scores.", "summary."], "logged"),
}


def read_raw(source: Path | pd.DataFrame) -> RawResults:
    if isinstance(source, pd.DataFrame):
        raw = RawResults(with_named_index(source))
    elif (path := Path(source).expanduser()).is_dir():
        raw = read_folder(path)
    elif path.suffix.lower() in JSON_SUFFIXES:
        records, known = json_results(path)
        raw = RawResults(with_named_index(pd.DataFrame(records)), known, path.stem)
    else:
        raw = _joined_sheets(read_sheets(path), path.stem)
    if raw.cells.empty:
        raise BadInput("The results hold no table.", "They need names, and at least one row of values.")
    if raw.cells.columns.has_duplicates:
        raise BadInput("The results have two columns of one name.", "Give each column a name of its own.")
    _require_header(raw.cells)
    for name in raw.cells.select_dtypes("object"):
        if isinstance(next(iter(raw.cells[name].dropna().head(1)), ""), dict | list):
            raw.cells[name] = raw.cells[name].map(str, na_action="ignore")
    recognise(raw)
    raw.without_prefixes(_CONTAINERS)
    return raw


def _require_header(cells: pd.DataFrame) -> None:
    """Columns may be called 2019 or 0.5, but then the others have names that are not among their values."""
    worded = [name for name in cells.columns if not is_number(name)]
    are_values = all(cells[name].eq(name).any() for name in worded)
    if len(worded) < cells.shape[1] and are_values and list(cells) != list(map(str, range(cells.shape[1]))):
        raise BadInput(
            f"The results have no header: their first row is {', '.join(cells.columns[:8])}.",
            "Add a first row that names the columns.",
        )


def _joined_sheets(sheets: dict[str, pd.DataFrame], name: str) -> RawResults:
    """Those that have the columns of the longest."""
    longest = max(sheets.values(), key=len)
    wanted, known = set(longest.columns), Known()
    alike = {title: sheet for title, sheet in sheets.items() if 3 * len(wanted & set(sheet.columns)) > 2 * len(wanted)}
    if others := [title for title in sheets if title not in alike]:
        known.notes.append(f"Sheets with other columns than {listed(list(alike))} were not read: {listed(others)}.")
    cells = pd.concat([sheet.assign(sheet=title) for title, sheet in alike.items()]) if len(alike) > 1 else longest
    decimal, cells.attrs = longest.attrs.get("decimal", "."), {}
    return RawResults(cells, known, name, decimal)
