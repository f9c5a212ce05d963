"""Running a stored notebook again on the data as it is now, to see whether it registers the same."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import nbformat

from arc_jupyter.analysis.executing import CellFailed, NotebookJob, data_hash, run_notebook
from arc_jupyter.analysis.reading import BadResult
from arc_jupyter.evidence.notebooks import differences, stored_results
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.session import Sandbox
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult
from arc_jupyter.settings import Settings

_MOST_NAMED = 3


def changed_data(root: Path, stored: ExecutedNotebook, settings: Settings) -> list[str]:
    """A sentence for each file that is still there, and no longer holds what the notebook read."""
    files = {name: path for name, path in _data_files(root, stored, settings).items() if path.exists()}
    hashes = {path: data_hash(path) for path in set(files.values())}
    changed = {path: name for name, path in files.items() if hashes[path] != stored.data_hashes.get(name)}
    return [f"{name} has changed since {_reader_of(path.name, stored)} read it." for path, name in changed.items()]


def _data_files(root: Path, stored: ExecutedNotebook, settings: Settings) -> dict[str, Path]:
    return {name: _found(root / place, settings.data) for name, place in stored.data_paths.items()}


async def irreproducible(sandbox: Sandbox, root: Path, stored: ExecutedNotebook, settings: Settings) -> list[str]:
    """A sentence for each result that differs. Figures are drawn, but not compared."""
    files = _data_files(root, stored, settings)
    if missing := sorted({str(path.resolve()) for path in files.values() if not path.exists()}):
        return [f"{stored.name} cannot be run again, since {path} is missing." for path in missing]
    notebook = nbformat.read(root / stored.file.path, as_version=4)
    job = NotebookJob(stored.name, notebook, files, stored.modules, stored.requirements)
    try:
        run = await run_notebook(sandbox, job, DataConsent(), settings.time_budget)
    except (CellFailed, BadResult) as error:
        return [" ".join(error.message.splitlines())]
    return list(_differing(stored_results(root, stored), run.results))


def _found(recorded: Path, data: Sequence[Path]) -> Path:
    """Data that was moved is found through the study's settings."""
    moved = (path.expanduser() for path in data if path.name == recorded.name)
    return recorded if recorded.exists() else next(moved, recorded)


def _reader_of(file: str, notebook: ExecutedNotebook) -> str:
    cells = (number for number, cell in enumerate(notebook.cells, 1) if cell.kind == "code" and file in cell.source)
    return next((f"cell {number} of {notebook.name}" for number in cells), notebook.name)


def _differing(stored: Sequence[RegisteredResult], again: Sequence[RegisteredResult]) -> Iterator[str]:
    fresh = {result.name: result for result in again}
    for result in stored:
        if result.name not in fresh:
            yield f"In {result.origin.place}, {result.name} is no longer registered."
        elif found := list(islice(differences(result, fresh[result.name]), _MOST_NAMED + 1)):
            more = "; and more" if len(found) > _MOST_NAMED else ""
            yield f"In {result.origin.place}, {'; '.join(found[:_MOST_NAMED])}{more}."
