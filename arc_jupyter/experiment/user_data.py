"""The researcher's data, profiled for a model: how to read each file and what its structure is, but never a row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import files_under, is_documentation, read_tables
from arc_jupyter.evidence.readers.data_table import DataTable
from arc_jupyter.experiment.file_profile import describe_other_file, showable_lines
from arc_jupyter.experiment.table_profile import describe_table
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.dependence import outer_columns

MOST_CELLS = 5_000_000
_MOST_FILES_DESCRIBED = 30
_MOST_FILES_NAMED = 200
_MOST_CHARACTERS = 120_000
_MOST_CODEBOOK_ROWS = 500
_FEW_FILES = 12
_MOST_HEADERS_COMPARED = 60


@dataclass(frozen=True)
class FolderEntry:
    path: Path
    name: str
    """As code opens it. For a series of files, a pattern that matches them."""
    series: str = ""
    """What is known of the files that `path` stands for."""


def describe_data(paths: Sequence[Path], share_data: bool = False) -> str:
    """Each file or folder under its own name, by which a plan refers to it."""
    return _describe_named([(path.name, path.expanduser()) for path in paths], share_data)


def describe_files(files: Mapping[str, Path], share_data: bool = False) -> str:
    """Each file or folder under the name that it has in a notebook's working folder."""
    return _describe_named(list(files.items()), share_data)


def _describe_named(named: list[tuple[str, Path]], share_data: bool) -> str:
    statuses = [(file, file.stat()) for _, path in named for file in files_under(path)]
    versions = tuple((file.absolute(), status.st_ctime_ns, status.st_size) for file, status in statuses)
    return _describe(tuple(named), share_data, versions)


@lru_cache(maxsize=8)
def _describe(named: tuple[tuple[str, Path], ...], share_data: bool, versions: tuple[object, ...]) -> str:
    folders = {name: path for name, path in named if path.is_dir()}
    given = [FolderEntry(path, name) for name, path in named if not path.is_dir()]
    entries = given + [entry for name, path in folders.items() for entry in _folder_entries(path, name)]
    tables = {entry: _tables(entry.path, given=entry in given) for entry in entries[:_MOST_FILES_DESCRIBED]}
    frames = [
        table.frame[outer_columns(table.frame)]
        for entry, found in tables.items()
        for table in found
        if not _is_codebook(table, entry, tables)
    ]
    # Text files are private too, so the door stays shut where there is no table.
    consent = DataConsent(frames or [pd.DataFrame()], share_data=share_data)
    parts = [f"{name}: a folder of {len(files_under(path)):,} files" for name, path in folders.items()]
    described = 0
    while described < len(tables) and sum(map(len, parts)) < _MOST_CHARACTERS:
        parts += _describe_entry(entries[described], tables, consent)
        described += 1
    if rest := entries[described:]:
        parts.append(f"{len(rest):,} more are not described: {', '.join(e.name for e in rest[:_MOST_FILES_NAMED])}")
    return "\n\n".join(parts)


def _tables(path: Path, *, given: bool) -> list[DataTable]:
    """A broken file that the user named stops the study. One that only lies in a folder is a file like any other."""
    try:
        return read_tables(path, MOST_CELLS)
    except BadInput:
        if given:
            raise
        return []


def _describe_entry(entry: FolderEntry, tables: dict[FolderEntry, list[DataTable]], consent: DataConsent) -> list[str]:
    parts = [
        _quote_codebook(table, entry.name, consent)
        if _is_codebook(table, entry, tables)
        else describe_table(table, entry.name, consent)
        for table in tables[entry]
    ] or [describe_other_file(entry.path, entry.name, consent)]
    if not entry.series:
        return parts
    head = f"{entry.name}: {entry.series}. List them with glob, and put each in place of the pattern. The first is"
    return [f"{head}\n{parts[0]}", *parts[1:]]


def _is_codebook(table: DataTable, entry: FolderEntry, tables: dict[FolderEntry, list[DataTable]]) -> bool:
    """Its rows are about the columns of another table, and not about subjects."""
    if len(table.frame) > _MOST_CODEBOOK_ROWS or not (is_documentation(entry.path) or table.sheet):
        return False
    columns = {name.lower() for found in tables.values() for t in found if t is not table for name in t.frame.columns}
    keys = (cells.dropna().astype(str).str.lower() for _, cells in table.frame.iloc[:, :3].items())
    return any(cells.nunique() > 1 and cells.isin(columns).mean() > 0.5 for cells in keys)


def _quote_codebook(table: DataTable, name: str, consent: DataConsent) -> str:
    rows = ["; ".join(f"{key} = {value}" for key, value in row.dropna().items()) for _, row in table.frame.iterrows()]
    sheet = f", sheet {table.sheet!r}" if table.sheet else ""
    return f"{name}{sheet}: a codebook, which reads:\n{showable_lines(rows, consent)}"


def _folder_entries(folder: Path, name: str) -> list[FolderEntry]:
    """Many files of one kind are usually named after subjects, so the first stands for all, under a pattern."""
    kinds: dict[tuple[int, str], list[Path]] = defaultdict(list)
    for file in files_under(folder):
        kinds[len(file.parts), file.suffix].append(file)
    if not kinds:
        raise BadInput(f"The folder {folder} holds no data file.", "Check the path.")
    entries = [entry for files in kinds.values() for entry in _entries(files, folder, name)]
    return sorted(entries, key=lambda entry: (not is_documentation(entry.path), entry.name.count("/"), entry.name))


def _entries(files: list[Path], folder: Path, name: str) -> Iterator[FolderEntry]:
    names = {file: f"{name}/{file.relative_to(folder).as_posix()}" for file in files}
    series = [] if len(files) <= _FEW_FILES else _series(files)
    members = set(series)
    yield from (FolderEntry(file, names[file]) for file in files if file not in members)
    if series:
        levels = list(zip(*(names[file].split("/") for file in series), strict=True))
        pattern = "/".join(map(_pattern, levels))
        facts = [f"{len(series):,} files", *filter(None, map(_parts, levels))]
        yield FolderEntry(series[0], pattern, "; ".join(facts))


def _series(files: list[Path]) -> list[Path]:
    """Without the odd ones out, such as labels.csv among a thousand numbered files."""
    files = [file for file in files if not is_documentation(file)] or files
    forms = Counter(_form(file.name) for file in files)
    numbered = [file for file in files if forms[_form(file.name)] > 1]
    if len(numbered) > _FEW_FILES and len(files) - len(numbered) <= _FEW_FILES:
        return numbered
    if len(files) <= _MOST_HEADERS_COMPARED:
        headers = {file: _header(file) for file in files}
        times = Counter(headers.values())
        return [file for file in files if not headers[file] or times[headers[file]] > 2]
    return files


def _header(file: Path) -> tuple[str, ...]:
    try:
        return tuple(name for table in read_tables(file, most_cells=1) for name in table.frame.columns)
    except BadInput:
        return ()


def _form(name: str) -> str:
    return re.sub(r"\d", "#", name)


def _pattern(names: tuple[str, ...]) -> str:
    if len(set(names)) == 1:
        return names[0]
    start = commonprefix(names).rstrip("0123456789")  # noqa: RUF071 - letter by letter is meant
    ending = commonprefix([name[len(start) :][::-1] for name in names])[::-1]  # noqa: RUF071
    return f"{start}*{re.sub(r'^[^._-]*', '', ending)}"


def _parts(names: tuple[str, ...]) -> str:
    """What the star stands for: a few folders, such as one for each class, or numbers."""
    counts, forms = Counter(names), Counter(map(_form, names))
    if len(counts) == 1 or len(forms) > _FEW_FILES or min(forms.values()) < 5:
        return ""
    return f"names (with # for a digit) {', '.join(f'{form} ({count:,})' for form, count in sorted(forms.items()))}"
