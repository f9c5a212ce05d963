"""The one reader of the user's data files."""

import csv
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_table import FILE, DataTable, call, rows_within
from arc_jupyter.evidence.readers.spreadsheets import read_text_table, read_workbook
from arc_jupyter.evidence.readers.tidying import tidy

MOST_BYTES = 1 << 30
MOST_JSON_BYTES = 200_000_000
UNREADABLE = (OSError, ValueError, KeyError, EOFError, RecursionError, BadZipFile, csv.Error)
_DOCUMENTATION = re.compile(
    r"(?i)read[-_ ]?me|code[-_ ]?book|data[-_ ]?(dictionary|description|sheet)|documentation|\.names$"
    r"|^(about|description|dictionary|variables|columns|license|licence|citation)(\.\w+)?$"
)
_DELIMITED = {".csv", ".tsv"}
_TEXT = {".txt", ".dat", ".data", ".tab", ".psv", ".asc", ".out", ".xy"}
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOKS = {".xlsx", ".xlsm"}
_ARROW = {".parquet": "pd.read_parquet", ".pq": "pd.read_parquet", ".feather": "pd.read_feather"}
# SPSS, Stata and SAS files, which have labels and declared missing codes.
LABELLED_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_PACKAGES = dict.fromkeys(WORKBOOKS, "openpyxl") | dict.fromkeys(_ARROW, "pyarrow")
_PACKAGES |= dict.fromkeys(LABELLED_READERS, "pyreadstat")
_READ_TEXT = f'Path({FILE}).read_text(encoding="utf-8-sig")'
_IMPORTS = "import json\nfrom pathlib import Path\n"
LOAD_JSON = f"{_IMPORTS}content = json.loads({_READ_TEXT})"
_LOAD_LINES = f'{_IMPORTS}content = [json.loads(line) for line in {_READ_TEXT}.split("\\n") if line.strip()]'
_MOST_DEPTH = 3
_MOST_SECTIONS = 20


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files without the hidden ones and those that office programs leave."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise BadInput(f"{path} does not exist.", "Check the path.")
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    )


def reading_requirements(paths: Sequence[Path]) -> list[str]:
    """The packages, beyond pandas, that the code for reading these files and folders needs."""
    kinds = {_kind(file) for path in paths for file in files_under(path)}
    return sorted({_PACKAGES[kind] for kind in kinds if kind in _PACKAGES})


def is_documentation(path: Path) -> bool:
    """Whether the file's name says that it describes data, as a README or a codebook does."""
    return bool(_DOCUMENTATION.search(path.name))


def read_tables(path: Path, most_cells: int | None = None) -> list[DataTable]:
    """One for each sheet that holds a table, and none for a file of another kind.

    With `most_cells`, only the first rows of a larger table are read.
    Callers share the result, and must not change it.
    """
    kind = _kind(path)
    if kind not in {*_DELIMITED, *_TEXT, *JSON_SUFFIXES, *_PACKAGES} or (kind in _TEXT and is_documentation(path)):
        return []
    try:
        status = path.stat()
        if kind in JSON_SUFFIXES and status.st_size > MOST_JSON_BYTES:
            return []
        if status.st_size > MOST_BYTES and not (most_cells and kind in {*_DELIMITED, *_TEXT, *LABELLED_READERS}):
            raise too_large(path)
        return _read_once(path.absolute(), most_cells, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    except UNREADABLE as error:
        if not isinstance(error, OSError) and (kind in _TEXT or (kind == ".sav" and not _is_spss(path))):
            return []
        raise refusal(path, error) from None


def too_large(path: Path) -> BadInput:
    return BadInput(f"{path} is larger than 1 GB.", "Keep only the rows and columns that are needed.")


def refusal(path: Path, error: Exception) -> BadInput:
    """For an error that is among `UNREADABLE`."""
    if isinstance(error, OSError):
        return BadInput(f"{path} could not be read: {error.strerror or error}.", "Check the path.")
    if isinstance(error, UnicodeDecodeError):
        return BadInput(f"{path} is not UTF-8 text.", 'Save it as "CSV UTF-8", .xlsx or Parquet.')
    cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
    return BadInput(f"{path} cannot be read: {cause}", "Mend it, or save it again as CSV or .xlsx.")


def read_table(path: Path, holding: str = "") -> DataTable:
    """The file's one table. Of several sheets, it is the one that has the column `holding`."""
    tables = read_tables(path)
    if not tables:
        raise BadInput(f"{path} holds no table.", "Save it as CSV, .xlsx or Parquet, with a header above the rows.")
    fitting = [table for table in tables if holding.casefold() in map(str.casefold, table.frame.columns)]
    if len(tables) > 1 and len(fitting) != 1:
        sheets = ", ".join(table.sheet for table in fitting or tables)
        raise BadInput(f"{path} has tables on several sheets: {sheets}.", "Save one sheet as its own file.")
    return (fitting or tables)[0]


def _kind(path: Path) -> str:
    inner = Path(path.stem).suffix.lower()
    return inner if path.suffix.lower() == ".gz" and inner in _DELIMITED | _TEXT else path.suffix.lower()


def _is_spss(path: Path) -> bool:
    """Pickled models and IDL's files are called .sav too."""
    with path.open("rb") as file:
        return file.read(3) == b"$FL"


@lru_cache(maxsize=8)
def _read_once(path: Path, most_cells: int | None, version: tuple[int, ...]) -> list[DataTable]:
    kind = _kind(path)
    found: Sequence[DataTable | None]
    if kind in WORKBOOKS:
        found = read_workbook(path, most_cells)
    elif kind in _ARROW:
        found = [DataTable.opened(f"data = {call(_ARROW[kind])}", path)]
    elif kind in LABELLED_READERS:
        found = [_read_labelled(path, most_cells)]
    elif kind in JSON_SUFFIXES:
        found = [_read_json_table(path)]
    else:
        found = [read_text_table(path, certain=kind in _DELIMITED, most_cells=most_cells)]
    spreadsheet = kind in {*_DELIMITED, *_TEXT, *WORKBOOKS}
    return [tidy(_first_rows(table, most_cells), spreadsheet=spreadsheet) for table in found if table]


def _first_rows(table: DataTable, most_cells: int | None) -> DataTable:
    if (most_rows := rows_within(most_cells, table.frame.shape[1])) and len(table.frame) > most_rows:
        table.frame, table.cut_short = table.frame.head(most_rows).copy(), True
    return table


def _read_json_table(path: Path) -> DataTable | None:
    """A list of records, one record to a line, or an object of columns or of records. None for anything else."""
    text = path.read_text(encoding="utf-8-sig")
    content, end = json.JSONDecoder().raw_decode(text.strip())
    if end < len(text.strip()):
        loading, expression = _LOAD_LINES, _as_table([content], "content", 0)
    else:
        loading, expression = LOAD_JSON, _as_table(content, "content", 0)
    if not expression:
        return None
    table = DataTable.opened(f"{loading}\ndata = {expression}", path)
    del table.variables["content"]
    return table


def _as_table(content: Any, place: str, depth: int) -> str:
    if isinstance(content, list):
        if content and all(isinstance(item, dict) for item in content):
            return f"pd.json_normalize({place})"
        return ""
    if not isinstance(content, dict) or not content or depth > _MOST_DEPTH:
        return ""
    if content.get("type") in ("FeatureCollection", "Topology"):
        return ""
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return f'pd.DataFrame({place}["data"], columns={place}["columns"])'
    values = list(content.values())
    if len(values) > 1 and all(_is_flat(value) for value in values):
        lengths = {len(value) for value in values}
        # Whichever is the longer side is the rows, so that identifiers do not become column names.
        if all(isinstance(value, dict) for value in values):
            if not all(set(value) & set(values[0]) for value in values):
                return ""
            by_row = len(values) >= max(lengths) or not all(len(set(map(type, v.values()))) <= 2 for v in values)
            return f'pd.DataFrame.from_dict({place}, orient="{"index" if by_row else "columns"}")'
        if all(isinstance(value, list) for value in values) and len(lengths) == 1 and len(values) <= max(lengths):
            return f"pd.DataFrame({place})"
    if len(content) > _MOST_SECTIONS:
        return ""
    inside = [found for key, value in content.items() if (found := _as_table(value, f"{place}[{key!r}]", depth + 1))]
    return inside[0] if len(inside) == 1 else ""


def _is_flat(value: Any) -> bool:
    if not isinstance(value, list | dict) or not value:
        return False
    return not any(isinstance(item, list | dict) for item in (value.values() if isinstance(value, dict) else value))


def _read_labelled(path: Path, most_cells: int | None) -> DataTable:
    import pyreadstat

    reader = LABELLED_READERS[path.suffix.lower()]

    def opening(**options: Any) -> str:
        return f"import pyreadstat\ndata, meta = {call(f'pyreadstat.{reader}', **options)}"

    try:
        declared = {"user_missing": True} if reader == "read_sav" else {}
        _, meta = getattr(pyreadstat, reader)(str(path), metadataonly=True, **declared)
        most_rows = rows_within(most_cells, meta.number_columns)
        table = DataTable.opened(opening(row_limit=most_rows + 1 if most_rows else 0), path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(error) from None
    table.opening = opening()
    table.labels = {name: label for name, label in meta.column_names_to_labels.items() if label}
    table.value_labels = meta.variable_value_labels
    for name, ranges in meta.missing_ranges.items():
        codes = [f"{span['lo']}" if span["lo"] == span["hi"] else f"{span['lo']} to {span['hi']}" for span in ranges]
        table.note(name, f"the file declares {', '.join(codes)} as missing, and they are read as gaps")
    # A column with labels on only some values, such as the ends of a scale, stays numbers.
    named = [name for name, labels in table.value_labels.items() if table.frame[name].dropna().isin(labels).all()]
    table.convert(dict.fromkeys(named, 'data[column].astype("category").map(meta.variable_value_labels[column])'))
    return table
