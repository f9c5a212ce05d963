"""A report on the user's own results."""

from pathlib import Path
from typing import Any

import pandas as pd

from arc_jupyter.api.starting import start_workflow
from arc_jupyter.evidence.imports import import_results
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import MANIFEST, read_manifest
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.settings import load_settings
from arc_jupyter.study import Study


def report(results: str | Path | pd.DataFrame, directory: str | Path, *, title: str = "", **settings: Any) -> Study:
    """Turn results into a study folder with statistics, rankings, warnings, tables, figures and a PDF.

    Needs no model. Calling it again after the results or the settings change brings the report up to date.
    """
    study = open_report(results, directory, title, settings)
    study.run()
    return study


def open_report(results: str | Path | pd.DataFrame, directory: str | Path, title: str, given: dict[str, Any]) -> Study:
    root = Path(directory).expanduser().absolute()
    existing = read_manifest(root) if (root / MANIFEST).exists() else None
    settings = load_settings(existing.settings if existing else None, **given)
    source = results if isinstance(results, pd.DataFrame) else Path(results).expanduser()
    # Read first, so that a file that cannot be used leaves no folder behind.
    registry = import_results(source, columns=settings.columns, minimize=settings.minimize, maximize=settings.maximize)
    title = title or (existing.topic if existing else "Results report")
    chosen: dict[str, Any] = {"mode": "full-auto", "memory": False, **given, "results": source}
    study = start_workflow("report", root, title, **chosen)
    if existing and History(root).stages[0].current and _outdated(study, registry, existing.settings):
        study.rerun(1, by="scripted")
    return study


def _outdated(study: Study, registry: Trials, settings_before: dict[str, Any]) -> bool:
    imported: Evidence | None = study.show(1).output
    if imported is None or read_manifest(study.directory).settings != settings_before:
        return True
    return (study.directory / imported.required_results.path).read_bytes() != registry.to_csv().encode()
