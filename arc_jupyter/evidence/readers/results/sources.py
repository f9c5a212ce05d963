"""A file, a workbook's sheets, a folder or a DataFrame as one table."""

import csv
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import yaml

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.cells import read_cells, read_sheets, with_named_index
from arc_jupyter.evidence.readers.data_files import JSON_SUFFIXES
from arc_jupyter.evidence.readers.results.json_records import SETTING_KEYS, flattened, load_json
from arc_jupyter.evidence.readers.results.table import Hint, Known, Record, ResultsTable
from arc_jupyter.evidence.readers.results.writers import json_results, mlflow_runs, recognise
from arc_jupyter.evidence.readers.spellings import decimal_mark, is_number
from arc_jupyter.journal.manifest import MANIFEST

_CONTAINERS: dict[str, Hint] = {f"{key}.": "parameter" for key in SETTING_KEYS}
_CONTAINERS |= dict.fromkeys(["metrics.", "results.", "result.", "scores.", "summary."], "logged")
MOST_FILES = 200_000
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_SUFFIXES)
_SETTINGS = re.compile(r"(config|params|args|hparams|hyperparameters|opt|settings)\.(json|ya?ml)")
# Of the files that each run leaves, the first of these is read.
_PREFERRED = "trainer_state all_results result metric summary score eval history progress log"
_ASSIGNMENT = re.compile(r"([A-Za-z][\w.]*?)=(.+?)(?=[,_-][A-Za-z][\w.]*=|,|_\d{4}-\d\d-\d\d|$)")
_NUMBERED_SETTING = re.compile(
    r"(?<![A-Za-z\d])(lr|bs|wd|dropout|alpha|depth|k|n)[_-]?(\d+(?:\.\d+)?(?:e-?\d+)?)(?![A-Za-z\d])"
)
Rows = tuple[tuple[str, ...], Sequence[Sequence[Any]]]


def read_raw(source: Path | pd.DataFrame) -> ResultsTable:
    if isinstance(source, pd.DataFrame):
        table = ResultsTable(with_named_index(source), Known())
    elif (path := Path(source).expanduser()).is_dir():
        table = _read_folder(path)
    elif path.suffix.lower() in JSON_SUFFIXES:
        records, known = json_results(path)
        table = ResultsTable(with_named_index(pd.DataFrame(records)), known, path.stem)
    else:
        table = _joined_sheets(read_sheets(path), path.stem)
    if table.cells.empty:
        raise BadInput("The results hold no table.", "They need names, and at least one row of values.")
    if table.cells.columns.has_duplicates:
        raise BadInput("The results have two columns of one name.", "Give each column a name of its own.")
    _require_header(table.cells)
    for name in table.cells.select_dtypes([object, "string"]):
        if isinstance(next(iter(table.cells[name].dropna().head(1)), ""), dict | list):
            table.cells[name] = table.cells[name].map(str, na_action="ignore")
    recognise(table)
    table.without_prefixes(_CONTAINERS)
    return table


def _require_header(cells: pd.DataFrame) -> None:
    """Columns may be called 2019 or 0.5, but then the others have names that are not among their values."""
    worded = [name for name in cells.columns if not is_number(name)]
    are_values = all(cells[name].eq(name).any() for name in worded)
    if len(worded) < cells.shape[1] and are_values and list(cells) != list(map(str, range(cells.shape[1]))):
        raise BadInput(
            f"The results have no header: their first row is {', '.join(cells.columns[:8])}.",
            "Add a first row that names the columns.",
        )


def _joined_sheets(sheets: dict[str, pd.DataFrame], name: str) -> ResultsTable:
    """Those that have the columns of the longest."""
    longest = max(sheets.values(), key=len)
    wanted, known = set(longest.columns), Known()
    alike = {title: sheet for title, sheet in sheets.items() if 3 * len(wanted & set(sheet.columns)) > 2 * len(wanted)}
    if others := [title for title in sheets if title not in alike]:
        known.notes.append(f"Sheets with other columns than {listed(list(alike))} were not read: {listed(others)}.")
    cells = pd.concat([sheet.assign(sheet=title) for title, sheet in alike.items()]) if len(alike) > 1 else longest
    decimal, cells.attrs = longest.attrs.get("decimal", "."), {}
    return ResultsTable(cells, known, name, decimal)


def _read_folder(folder: Path) -> ResultsTable:
    files = _files(folder)
    if runs := mlflow_runs(folder, files):
        return ResultsTable(with_named_index(pd.DataFrame(runs)), Known(), folder.name)
    settings = {file.parent: file for file in files if _SETTINGS.fullmatch(file.name)}
    tables = [file for file in files if file.suffix.lower() in _TABLES and not _SETTINGS.fullmatch(file.name)]
    if not tables:
        raise BadInput(f"{folder} holds no results files.", f"They end in {', '.join(_TABLES)}.")
    known = Known()
    read = {file: _rows(folder / file, known) for file in _one_kind(tables)}
    read = {file: read[file] for file in _alike(read)}
    if others := list(dict.fromkeys(file.name for file in tables if file not in read)):
        known.notes.append(f"Files of another kind were not read: {listed(others)}.")
    labels = _labels(list(read))
    for file, label in labels.items():
        if own := settings.get(file.parent):
            label |= flattened(_settings(folder / own), "config.")
    cells = _joined(read, labels)
    decimal = decimal_mark(map(str, cells.head(200).to_numpy().ravel())) or "."
    return ResultsTable(cells, known, folder.name, decimal)


def is_results_file(path: Path) -> bool:
    """Or the settings of a run."""
    return path.suffix.lower() in _TABLES or bool(_SETTINGS.fullmatch(path.name))


def _files(folder: Path) -> list[PurePosixPath]:
    """Without hidden ones, and without the studies that were made of them."""
    found: list[PurePosixPath] = []
    for place, folders, names in os.walk(folder):
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=_natural)
        if MANIFEST in names and place != str(folder):
            folders.clear()
            continue
        inside = PurePosixPath(Path(place).relative_to(folder))
        found += [inside / name for name in sorted(names, key=_natural) if not name.startswith((".", "~$"))]
        if len(found) > MOST_FILES:
            raise BadInput(f"{folder} holds more than {MOST_FILES} files.", "Name the folder that has the results.")
    return found


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda found: found[0].zfill(20), name)


def _one_kind(files: list[PurePosixPath]) -> list[PurePosixPath]:
    """Where runs have folders, the same file of each; of a run's checkpoints, the last."""
    counts = Counter(file.name for file in files)
    common = [name for name, count in counts.items() if 2 * count > max(counts.values())]
    preferred = [name for start in _PREFERRED.split() for name in common if start in name.lower()]
    if max(counts.values()) > 1 and preferred:
        files = [file for file in files if file.name == preferred[0]]
    elif "trainer_state.json" in counts:
        files = [file for file in files if file.name == "trainer_state.json"]
    latest = {_without_checkpoint(file): file for file in reversed(files) if file == _without_checkpoint(file)}
    return list(({_without_checkpoint(file): file for file in files} | latest).values())


def _without_checkpoint(file: PurePosixPath) -> PurePosixPath:
    is_state = file.name == "trainer_state.json" and file.parent.name.startswith("checkpoint-")
    return file.parent.parent / file.name if is_state else file


def _rows(path: Path, known: Known) -> Rows:
    if path.suffix.lower() in JSON_SUFFIXES:
        records, own = json_results(path)
        if own.writer:
            vars(known).update(vars(own) | {"hints": known.hints | own.hints})
        names = tuple(dict.fromkeys(name for record in records for name in record))
        return names, [[record.get(name) for name in names] for record in records]
    if plain := _plain_csv(path):
        return plain
    cells = read_cells(path)
    return tuple(cells.columns), cells.to_numpy().tolist()


def _plain_csv(path: Path) -> Rows | None:
    """A DataFrame for each of thousands of small files would take minutes."""
    if path.suffix.lower() != ".csv" or path.stat().st_size > 100_000:
        return None
    content = path.read_bytes()
    if not content.isascii() or re.search(rb"[;\t|\0]", content):
        return None
    rows = [[cell.strip() for cell in row] for row in csv.reader(content.decode().splitlines()) if row]
    if not rows:
        return (), []
    is_plain = all(rows[0]) and {len(row) for row in rows} == {len(set(rows[0]))} and rows[0] not in rows[1:]
    return (tuple(rows[0]), rows[1:]) if is_plain else None


def _alike(read: dict[PurePosixPath, Rows]) -> list[PurePosixPath]:
    """The files that share most of the commonest columns."""
    headers = Counter(names for names, rows in read.values() if rows)
    usual = set(max(headers, key=lambda names: headers[names], default=()))
    return [file for file, (names, rows) in read.items() if rows and 2 * len(usual & set(names)) > len(usual)]


def _labels(files: list[PurePosixPath]) -> dict[PurePosixPath, Record]:
    """What each file's path says of its run. Parts that all paths share say nothing."""
    paths = [_without_checkpoint(file).with_suffix("").parts for file in files]
    if len({len(parts) for parts in paths}) > 1:
        paths = [("/".join(parts[:-1]), parts[-1]) for parts in paths]
    labels: dict[PurePosixPath, Record] = {file: {} for file in files}
    varying = [parts for parts in zip(*paths, strict=True) if len(set(parts)) > 1]
    for depth, parts in enumerate(varying, 1):
        for file, part in zip(files, parts, strict=True):
            rest = part
            for pattern in (_ASSIGNMENT, _NUMBERED_SETTING):
                labels[file] |= {f"config.{name.strip('_')}": value for name, value in pattern.findall(rest)}
                rest = pattern.sub("", rest).strip(",_- ")
            labels[file]["folder" if len(varying) == 1 else f"folder {depth}"] = rest
    return labels


def _settings(path: Path) -> Record:
    try:
        content = load_json(path) if path.suffix == ".json" else _yaml(path.read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"{path} is not readable YAML: {error}", "Mend it, or move it away.") from None
    return content if isinstance(content, dict) else {}


def _yaml(content: bytes) -> Any:
    """As text alone. Aliases become words, since a few lines of them can stand for billions of values."""
    return yaml.load(re.sub(rb"(?<=[\s\[,{])\*(?=\w)", b"", content), yaml.BaseLoader)


def _joined(read: dict[PurePosixPath, Rows], labels: dict[PurePosixPath, Record]) -> pd.DataFrame:
    by_header: dict[tuple[str, ...], list[list[Any]]] = defaultdict(list)
    for file, (names, rows) in read.items():
        label = {name: value for name, value in labels[file].items() if name.removeprefix("config.") not in names}
        by_header[*label, *names] += [[*label.values(), *row] for row in rows]
    parts = [pd.DataFrame(rows, columns=list(names), dtype=object) for names, rows in by_header.items()]
    cells = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return cells.set_axis(cells.index + 1)
