"""Executed notebooks in a study's folder."""

from pathlib import Path

from arc_jupyter.journal.files import DamagedFile, file_digest, read_record
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult, RegisteredResults

ATTACHED = "attached"
RECORD = "notebook.json"


def attached_notebooks(root: Path) -> list[ExecutedNotebook]:
    """The user's own. They belong to the study and to no stage, so attaching one makes no finished work stale."""
    return [read_record(path, ExecutedNotebook) for path in sorted((root / ATTACHED).glob(f"*/{RECORD}"))]


def current_attachments(root: Path, evidence: Evidence | None) -> list[ExecutedNotebook]:
    """Without those that were computed from other rows of the sweep, as they were before a refinement."""
    rows = evidence.results.sha256 if evidence and evidence.results else ""
    return [notebook for notebook in attached_notebooks(root) if notebook.sweep_rows in ("", rows)]


def attached_places(root: Path) -> dict[str, str]:
    """Where each name that the user's notebooks registered stands. No other notebook may use these names."""
    return {name: notebook.name for notebook in attached_notebooks(root) for name in notebook.names}


def stored_results(root: Path, notebook: ExecutedNotebook) -> list[RegisteredResult]:
    path = root / notebook.results.path
    if not path.is_file() or file_digest(path) != notebook.results.sha256:
        raise DamagedFile(
            f"{path} is missing, or has changed since {notebook.name} was run.",
            "Restore it from a backup, or run the notebook again.",
        )
    return read_record(path, RegisteredResults).results
