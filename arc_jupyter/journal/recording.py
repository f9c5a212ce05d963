"""A study's model replies, literature replies and decisions, saved so that it can be run again."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.decisions import Answer
from arc_jupyter.journal.files import read_record
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import FORMAT_VERSION, MANIFEST, require_known_version
from arc_jupyter.journal.steps import read_steps
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import PATH_SETTINGS, with_paths

BUNDLED = TEMPLATES / "recordings"
RECORDING_FILE = "recording.json"
# Settings that decide which steps run. Models, caps and the sandbox belong to whoever replays.
_SHAPING_SETTINGS = (
    *("effort", "assurance", "seeds", "profile", "offline", "time_budget", "venue"),
    *("review_scope", "review_difficulty", "columns", "minimize", "maximize"),
    *PATH_SETTINGS,
)
FIXED_IN_REPLAY = (*_SHAPING_SETTINGS, "memory", "live", "code_agent")
"""Variables that a user keeps set for live studies must neither derail a replay nor make it spend."""
COPIED_INPUTS = "inputs"


class Recording(Record):
    format_version: int = FORMAT_VERSION
    topic: str
    workflow: str
    settings: dict[str, Any]
    inputs: dict[str, Any] = {}
    steps: dict[str, dict[str, Any]]
    answers: list[Answer] = []


def is_bundled(name: str) -> bool:
    return name in bundled_names()


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{RECORDING_FILE}"))


def folder_of(name: str) -> Path:
    """`name` is that of a bundled recording, or the path of a saved recording or of a study."""
    path = BUNDLED / name if is_bundled(name) else Path(name).expanduser().absolute()
    return path.parent if path.name == RECORDING_FILE else path


def load_recording(name: str) -> Recording:
    folder = folder_of(name)
    if (folder / MANIFEST).is_file():
        return recording_of(History(folder))
    if not (folder / RECORDING_FILE).is_file():
        raise BadInput(
            f"There is no recording at {name}.",
            f"Give a study's folder, one written by `arc record`, or one of: {', '.join(bundled_names())}.",
        )
    recording = _read(folder / RECORDING_FILE)
    return recording.model_copy(update={"settings": with_paths(recording.settings, lambda _, path: folder / path)})


def copy_inputs(source: Path, target: Path) -> None:
    """Bring along the documents that a workflow was started with."""
    if (source / COPIED_INPUTS).is_dir():
        shutil.copytree(source / COPIED_INPUTS, target / COPIED_INPUTS, dirs_exist_ok=True)


def copy_into(folder: Path, source: Path) -> Path:
    """Copy a file or folder that a study's settings name, without hidden files."""
    target = folder / source.name
    if not source.exists():
        raise BadInput(f"The study needs {source}, which is gone.", "Put it back.")
    folder.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and source != target:
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    elif source != target:
        shutil.copyfile(source, target)
    return target


def _read(path: Path) -> Recording:
    with suppress(ValueError, AttributeError):  # read_record names the damage
        require_known_version(json.loads(path.read_bytes()).get("format_version"), path)
    return read_record(path, Recording)


def recording_of(history: History) -> Recording:
    manifest = history.manifest
    return Recording(
        topic=manifest.topic,
        workflow=manifest.workflow,
        settings={name: value for name, value in manifest.settings.items() if name in _SHAPING_SETTINGS},
        inputs=manifest.inputs,
        steps={
            step.name: step.result | {"messages": []} if step.kind == "model" else step.result
            for attempt in history.attempts
            for step in read_steps(attempt.folder)
            if step.kind != "local"
        },
        answers=list(history.answers.values()),
    )
