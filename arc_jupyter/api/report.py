"""A report on the user's own results."""

import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from arc_jupyter.api.starting import start_workflow
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import files_under
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.evidence.readers.results.sources import is_results_file
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.files import digest, file_digest
from arc_jupyter.journal.history import History
from arc_jupyter.journal.location import holds_study
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.study import Study

Results = str | Path | pd.DataFrame | Sequence[str | Path]


def report(results: Results, directory: str | Path, *, title: str = "", run: bool = True, **settings: Any) -> Study:
    """Turn results into a study folder with statistics, rankings, warnings, tables, figures and a PDF.

    `results` may be a notebook, which is run afresh on `data`: its Markdown is the text, and its cells register the
    results. Needs no model. Calling it again after any of these or the settings change brings the report up to date.
    With `run=False` the study is only opened.
    """
    root = Path(directory).expanduser().absolute()
    existing = read_manifest(root) if holds_study(root) else None
    resolved = load_settings(existing.settings if existing else None, **settings)
    source = _one_source(results, root, resolved)
    settings = {"mode": "full-auto", "memory": False, **settings}
    if isinstance(source, Path) and source.suffix.lower() == ".ipynb":
        title = title or (existing.inputs.get("title", "") if existing else "")
        study = _open_notebook_report(source, root, title, settings)
        is_current = partial(_ran_this_notebook, study, source)
    else:
        trials = results_of(resolved, source)  # first, so that a file that cannot be used leaves no folder behind
        title = title or (existing.topic if existing else "Results report")
        study = start_workflow("report", root, title, results=source, **settings)
        is_current = partial(_imported_these_trials, root, trials)
    if existing and History(root).stages[0].current:
        evidence = study.show(1).output
        if not (evidence and read_manifest(root).settings == existing.settings and is_current(evidence)):
            study.rerun(1, by="scripted")
    if run:
        study.run()
    return study


def _one_source(results: Results, root: Path, settings: Settings) -> Path | pd.DataFrame:
    """Several files are copied into one folder of the study, named by their content."""
    if isinstance(results, pd.DataFrame):
        return results
    paths = [Path(path).expanduser() for path in ([results] if isinstance(results, str | Path) else results)]
    if len(paths) == 1:
        return paths[0]
    files = list(
        dict.fromkeys(file.absolute() for path in paths for file in files_under(path) if is_results_file(file))
    )
    if not files:
        raise BadInput("None of these is a results file.", "Name CSV, JSON, Excel or Parquet files, or one folder.")
    shared = os.path.commonpath([file.parent for file in files])
    copies = {file.relative_to(shared).as_posix(): file for file in files}
    folder = root / "inputs" / f"results-{digest({name: file_digest(file) for name, file in copies.items()})[:8]}"
    with TemporaryDirectory() as scratch:
        for name, file in copies.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, Path(scratch, name))
        results_of(settings, Path(scratch))
        shutil.copytree(scratch, folder, dirs_exist_ok=True)
    return folder


def _open_notebook_report(path: Path, root: Path, title: str, settings: dict[str, Any]) -> Study:
    from arc_jupyter.analysis.attachment import read_notebook

    read_notebook(path)
    inputs = {"notebook": Path(os.path.relpath(path.resolve(), root.resolve())).as_posix(), "title": title}
    return start_workflow("notebook_report", root, title or path.name, inputs=inputs, **settings)


def _ran_this_notebook(study: Study, path: Path, evidence: Evidence) -> bool:
    from arc_jupyter.analysis.attachment import own_job

    job, ran = own_job(path.resolve(), study.settings.data, None, study.directory), evidence.notebooks[0]
    return (ran.run_key, ran.cells) == (job.key, job.cells)


def _imported_these_trials(root: Path, trials: Trials, evidence: Evidence) -> bool:
    return (root / evidence.required_results.path).read_bytes() == trials.to_csv().encode()
