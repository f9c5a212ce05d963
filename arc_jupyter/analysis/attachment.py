"""The user's own notebook: read from its file, run if it or its data changed, and added to a study."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nbformat

from arc_jupyter.analysis.draft import SANDBOXED_KERNELSPEC
from arc_jupyter.analysis.execution import (
    SWEEP_ROWS,
    NotebookJob,
    NotebookRun,
    by_bare_name,
    repeated_run,
    run_notebook,
    store_run,
)
from arc_jupyter.analysis.requirements import local_modules, needed_packages
from arc_jupyter.analysis.results import BadResult
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.notebooks import ATTACHED, RECORD, attached_notebooks, differences, stored_results
from arc_jupyter.evidence.readers.data_files import reading_requirements
from arc_jupyter.journal.files import digest, write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.privacy.consent import data_consent
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult
from arc_jupyter.settings import Settings

MAX_NOTEBOOK_BYTES = 500_000_000


@dataclass(frozen=True, repr=False)
class Attachment:
    """What `attach` did."""

    notebook: ExecutedNotebook
    ran: bool
    """False if the results of an earlier run still held."""
    removed: list[str]
    """Names that an earlier version of the notebook registered, and this one does not."""

    @property
    def names(self) -> list[str]:
        return self.notebook.names

    def __repr__(self) -> str:
        name = self.notebook.name
        done = f"Ran {name}" if self.ran else f"The code and data of {name} are unchanged, so it was not run again"
        removed = f" No longer registered: {', '.join(self.removed)}." if self.removed else ""
        return f"{done}. Registered: {', '.join(self.names)}.{removed}"


def read_notebook(path: Path) -> nbformat.NotebookNode:
    remedy = "Name a notebook that Jupyter saved, such as analysis.ipynb."
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise BadInput(f"{path} is over {MAX_NOTEBOOK_BYTES // 10**6} MB.", "Clear its outputs, and save it.")
        stored = json.loads(path.read_bytes())
        version = nbformat.reader.get_version(stored)
        old = nbformat.versions[version[0]].to_notebook_json(stored, minor=version[1])
        saved = nbformat.convert(old, 4)
        cells = [_bare_cell(cell, position) for position, cell in enumerate(saved.cells)]
        notebook: nbformat.NotebookNode = nbformat.v4.new_notebook(cells=cells)
        kernel, language = saved.metadata.get("kernelspec", {}), saved.metadata.get("language_info", {}).get("name")
        language = kernel.get("language") or language or ("R" if kernel.get("name") == "ir" else "python")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.", remedy) from None
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError, nbformat.ValidationError):
        raise BadInput(f"{path} is not a Jupyter notebook, or is damaged.", remedy) from None
    if not str(language).lower().startswith(("python", "ipython")):
        raise BadInput(
            f"{path.name} has a kernel for {language}, and only Python notebooks can register results.",
            "Save its results as a CSV file, and register them from a Python notebook or give that file to arc report.",
        )
    notebook.metadata.update({"kernelspec": kernel} if {"name", "display_name"} <= kernel.keys() else {})
    return notebook


def _bare_cell(cell: nbformat.NotebookNode, position: int) -> Any:
    """Saved outputs count for nothing, and other programs leave metadata that the format does not allow."""
    new = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    metadata = {key: value for key, value in cell.get("metadata", {}).items() if key in ("tags", "arc_author")}
    return new.get(cell.cell_type, nbformat.v4.new_raw_cell)(cell.source, metadata=metadata, id=f"cell-{position + 1}")


def own_job(path: Path, data: Sequence[Path], evidence: Evidence | None, root: Path) -> NotebookJob:
    """The notebook opens each file by its bare name, and by its path from the notebook's folder if it lies there."""
    notebook, folder = read_notebook(path), path.absolute().parent
    earlier = evidence.notebooks if evidence else []
    _mark_model_cells(notebook, earlier)
    rows = root / evidence.results.path if evidence and evidence.results else None
    files = by_bare_name(data, rows)
    for given in (item.expanduser().absolute() for item in data):
        if not given.exists():
            raise BadInput(
                f"{given} does not exist.", "Check the path; a relative one starts from the working directory."
            )
        inside = Path(os.path.relpath(given, folder))
        if ".." not in inside.parts and inside.parts and inside.parts[0] not in files:
            files[inside.as_posix()] = given
    # Downloads, which the study's own notebook was given.
    seen = {name: root / place for one in earlier for name, place in one.data_paths.items()}
    files = {name: place for name, place in seen.items() if place.parent.is_relative_to(root / "downloads")} | files
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    # A model's imports are never looked up among the user's files or packages.
    own = [cell.source for cell in notebook.cells if cell.cell_type == "code" and not cell.metadata.get("arc_author")]
    modules = local_modules(own, folder)
    requirements = [*needed_packages(own, modules, folder), *reading_requirements(list(files.values()))]
    requirements += [name for one in earlier for name in one.requirements if own != code]
    name = path.name if path.name not in {one.name for one in earlier} else f"{path.name} (attached)"
    return NotebookJob(name, notebook, files, modules, sorted(set(requirements)))


def _mark_model_cells(notebook: nbformat.NotebookNode, earlier: Sequence[ExecutedNotebook]) -> None:
    """Copying a cell by its text, or saving it with another program, drops the mark."""
    written = {cell.source.strip() for one in earlier for cell in one.cells if cell.author == "model"}
    for cell in notebook.cells:
        if cell.source.strip() and cell.source.strip() in written:
            cell.metadata["arc_author"] = "model"


def needs_sandbox(notebook: nbformat.NotebookNode) -> bool:
    marked = any(cell.metadata.get("arc_author") == "model" for cell in notebook.cells if cell.cell_type == "code")
    return marked or notebook.metadata.get("kernelspec", {}).get("name") == SANDBOXED_KERNELSPEC["name"]


async def run_own(
    job: NotebookJob,
    earlier: ExecutedNotebook | None,
    root: Path,
    study_id: str,
    settings: Settings,
    journal: Journal,
    *,
    trusted: bool = True,
) -> tuple[NotebookRun, bool]:
    """The run, and whether it is a new one. One that came with somebody's recording is not `trusted`."""
    consent = data_consent(settings)
    if earlier and (run := repeated_run(job, earlier, root, consent)):
        return run, False
    confined = needs_sandbox(job.notebook)
    if confined and settings.sandbox == "none":
        raise BadInput(
            f"{job.name} holds a model's cells, which are not run without a sandbox.",
            "Start Docker or install bubblewrap, or put your own cells in a notebook of their own.",
        )
    # A notebook runs on this machine, and has an id of its own so that it cannot disturb a running study.
    async with open_sandbox(
        root, f"{study_id}1", settings.model_copy(update={"scheduler": ""}), journal, trusted=trusted and not confined
    ) as sandbox:
        return await run_notebook(sandbox, job, consent, settings.time_budget), True


async def attach_notebook(
    path: Path, root: Path, study_id: str, settings: Settings, evidence: Evidence | None, journal: Journal
) -> Attachment:
    """Nothing changes unless the whole notebook runs. A notebook of the same name that was attached is replaced."""
    job, attached = own_job(path, settings.data, evidence, root), attached_notebooks(root)
    earlier = next((one for one in attached if one.name == job.name), None)
    run, ran = await run_own(job, earlier, root, study_id, settings, journal)
    others = [*(evidence.notebooks if evidence else []), *(one for one in attached if one is not earlier)]
    known = {result.name: result for one in others for result in stored_results(root, one)}
    run = replace(run, results=[result for result in run.results if _is_new(result, known.get(result.name))])
    if not run.results:
        raise BadInput(
            f"{job.name} registers nothing new.", 'Add a cell such as register("mean_age", data.age.mean()).'
        )
    folder = root / ATTACHED / job.name
    # Each version has a folder, so that a reader never meets a record whose files are being replaced.
    stored = store_run(job, run, root, folder / digest(job.key, job.cells, settings.share_data)[:12])
    code = [*(cell.source for cell in job.cells if cell.kind == "code"), *job.modules.values()]
    if evidence and evidence.results and any(SWEEP_ROWS in source for source in code):
        stored.sweep_rows = evidence.results.sha256
    write_whole(folder / RECORD, stored)
    return Attachment(stored, ran, [name for name in (earlier.names if earlier else []) if name not in stored.names])


def _is_new(result: RegisteredResult, known: RegisteredResult | None) -> bool:
    """The model's own cells, in a copy of its notebook, only repeat what the study has."""
    if known is None:
        return True
    if result.origin.author == "model" and not any(differences(known, result)):
        return False
    raise BadResult(
        f'The name "{result.name}" is used twice: in {known.origin.place} and again in {result.origin.place}.',
        "Give your result a name of its own.",
    )
