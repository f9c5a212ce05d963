"""A fresh run of a notebook from top to bottom, which is the only kind of run whose results count."""

import os
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from arc_jupyter.analysis.requirements import without_installs
from arc_jupyter.analysis.results import author_of, read_results
from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.readers.data_files import files_under
from arc_jupyter.journal.files import digest, file_digest, is_intact, stored_file, write_whole
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.privacy.errors import without_colours
from arc_jupyter.sandbox.kernel.cells import Kernel
from arc_jupyter.sandbox.session import Sandbox
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.results import ExecutedNotebook, Isolation, NotebookCell, RegisteredResult, RegisteredResults

if TYPE_CHECKING:
    from nbformat import NotebookNode  # slow to import, and most commands open no notebook

_LONGEST_MESSAGE = 1500
_REMEDIES = {
    "FileNotFoundError": "Give each file that the notebook opens with --data (data= in Python). Open it by its name.",
    "ModuleNotFoundError": "Install the package, or list it in a requirements.txt beside the notebook.",
    "NameError": "The notebook runs afresh from the top, so each name must be defined in an earlier cell.",
    "CellTimeout": "Make the cell quicker, or raise the setting time_budget.",
}

SWEEP_ROWS = "results.csv"


class CellFailed(ArcError):
    """Its message can quote the data, so a model is told only what `DataConsent.shown(outputs)` lets pass."""

    def __init__(self, message: str, remedy: str = "", cell: int = 0, outputs: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message, remedy)
        self.cell = cell
        """Counted from 1."""
        self.outputs = list(outputs)


@dataclass
class NotebookJob:
    """A notebook, and all that a run of it depends on."""

    name: str
    notebook: "NotebookNode"
    files: Mapping[str, Path] = field(default_factory=dict)
    """Data files and folders, by the name under which the cells open them."""
    modules: Mapping[str, str] = field(default_factory=dict)
    requirements: Sequence[str] = ()
    planned: Collection[str] = ()
    taken: Mapping[str, str] = field(default_factory=dict)
    """The places of the names that other notebooks of the study have registered."""
    cells_tried: int = 0

    @cached_property
    def cells(self) -> list[NotebookCell]:
        return [
            NotebookCell(kind=cell.cell_type, source=cell.source, author=author_of(cell))
            for cell in self.notebook.cells
        ]

    @cached_property
    def data_hashes(self) -> dict[str, str]:
        by_path = {path: data_hash(path) for path in set(self.files.values())}
        return {name: by_path[path] for name, path in self.files.items()}

    @cached_property
    def key(self) -> str:
        """Equal for two jobs that would give the same outputs."""
        code = [(cell.source, author_of(cell), cell.metadata.get("tags", [])) for cell in _code_cells(self.notebook)]
        return digest(code, self.modules, self.data_hashes, sorted(self.requirements))


@dataclass(frozen=True)
class NotebookRun:
    notebook: "NotebookNode"
    """With its outputs."""
    results: list[RegisteredResult]
    packages: list[str]
    isolation: Isolation


async def run_notebook(sandbox: Sandbox, job: NotebookJob, consent: DataConsent, cell_seconds: float) -> NotebookRun:
    notebook = deepcopy(job.notebook)
    _ = job.key  # taken before the kernel reads the data, so that a change meanwhile counts as one
    async with _kernel_for(sandbox, job) as kernel:
        count = 0
        for number, cell in enumerate(notebook.cells, 1):
            if cell.cell_type != "code":
                continue
            # These two tags mean what they mean to nbclient.
            tags, cell.outputs, cell.execution_count = cell.metadata.get("tags", []), [], None
            if not cell.source.strip() or "skip-execution" in tags:
                continue
            run = await kernel.run(without_installs(cell.source), cell_seconds)
            cell.outputs = run.outputs
            cell.execution_count = count = count + 1
            errors = [output for output in run.outputs if output["output_type"] == "error"]
            if errors and (run.died or run.timed_out or "raises-exception" not in tags):
                raise _failure(job.name, number, cell, errors[-1])
    return _read(job, notebook, consent, kernel.packages, kernel.isolation)


def repeated_run(job: NotebookJob, earlier: ExecutedNotebook, root: Path, consent: DataConsent) -> NotebookRun | None:
    """The earlier run's outputs under today's Markdown. None if the code or the data changed, or its file did."""
    import nbformat

    path = root / earlier.file.path
    if earlier.run_key != job.key or not is_intact(root, earlier.file):
        return None
    notebook = deepcopy(job.notebook)
    for cell, done in zip(_code_cells(notebook), _code_cells(nbformat.read(path, as_version=4)), strict=True):
        cell.outputs, cell.execution_count = done.outputs, done.execution_count
    return _read(job, notebook, consent, earlier.packages, earlier.isolation)


def _code_cells(notebook: "NotebookNode") -> list["NotebookNode"]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _read(
    job: NotebookJob, notebook: "NotebookNode", consent: DataConsent, packages: list[str], isolation: Isolation
) -> NotebookRun:
    results = read_results(
        notebook.cells,
        job.name,
        planned=job.planned,
        consent=consent,
        taken=job.taken,
        modules=job.modules,
        data_hashes=job.data_hashes,
        packages=packages,
    )
    return NotebookRun(notebook, results, packages, isolation)


def store_run(job: NotebookJob, run: NotebookRun, root: Path, folder: Path) -> ExecutedNotebook:
    import nbformat

    executed, registered = folder / "executed.ipynb", folder / "registered.json"
    write_whole(executed, nbformat.writes(run.notebook) + "\n")
    write_whole(registered, RegisteredResults(results=run.results).model_dump_json())
    return ExecutedNotebook(
        name=job.name,
        file=stored_file(root, executed),
        cells=job.cells,
        results=stored_file(root, registered),
        names=[result.name for result in run.results],
        modules=dict(job.modules),
        cells_tried=max(job.cells_tried, sum(cell.kind == "code" for cell in job.cells)),
        requirements=list(job.requirements),
        packages=run.packages,
        data_hashes=job.data_hashes,
        data_paths={
            name: Path(os.path.relpath(path.resolve(), root.resolve())).as_posix() for name, path in job.files.items()
        },
        run_key=job.key,
        isolation=run.isolation,
    )


@asynccontextmanager
async def _kernel_for(sandbox: Sandbox, job: NotebookJob) -> AsyncIterator[Kernel]:
    """Modules are written from their recorded source, so that what ran is what an audit reads."""
    with TemporaryDirectory(prefix="arc-modules-") as folder:
        for path, source in job.modules.items():
            write_whole(Path(folder, path), source)
        # A module inside a folder of data is there already.
        folders = {name for name, path in job.files.items() if path.is_dir()}
        modules = {path: Path(folder, path) for path in job.modules if path.partition("/")[0] not in folders}
        async with sandbox.open_kernel({**modules, **job.files}, job.requirements) as kernel:
            yield kernel


def data_hash(path: Path) -> str:
    hashes = {file.relative_to(path).as_posix(): file_digest(file) for file in files_under(path)}
    return digest(hashes) if path.is_dir() else hashes["."]


def _failure(name: str, number: int, cell: "NotebookNode", error: Mapping[str, Any]) -> CellFailed:
    start = next(line.strip() for line in cell.source.splitlines() if line.strip())
    reason = without_colours(error["evalue"])[:_LONGEST_MESSAGE]
    if error["ename"] != "RegistrationError":
        reason = f"{error['ename']}: {reason}"
    message = f"The notebook stopped at cell {number} of {name}, which starts with `{start[:60]}`.\n{reason}"
    return CellFailed(message, _REMEDIES.get(error["ename"], "Correct the cell, then try again."), number, cell.outputs)


async def notebook_files(
    sandbox: Sandbox, data: Sequence[Path], plan: Plan | None, sweep_rows: Path | None
) -> dict[str, Path]:
    """The sweep's rows, the user's data and the plan's downloads, by bare name. A second `a.csv` is `a-2.csv`.

    A study's notebook finds these in its working folder, in the study's own runs and in JupyterLab alike.
    """
    downloads = [
        await sandbox.download(source.location) for source in (plan.data if plan else []) if source.is_download
    ]
    return by_bare_name([*data, *downloads], sweep_rows)


def by_bare_name(paths: Sequence[Path], sweep_rows: Path | None) -> dict[str, Path]:
    files = {SWEEP_ROWS: sweep_rows} if sweep_rows else {}
    for path in dict.fromkeys(path.expanduser().absolute() for path in paths):
        stem, dot, suffixes = (path.resolve() if path.name == ".." else path).name.partition(".")
        names = (f"{stem}{'' if number == 1 else f'-{number}'}{dot}{suffixes}" for number in count(1))
        files[next(name for name in names if name not in files)] = path
    return files
