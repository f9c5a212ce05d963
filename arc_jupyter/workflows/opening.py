"""Starting a study's folder, or taking up one that exists."""

import hashlib
import logging
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.attempts import Opening
from arc_jupyter.journal.files import file_digest, write_whole
from arc_jupyter.journal.history import History, StageHistory, stage_number
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.manifest import MANIFEST, Manifest, create_manifest, has_moved, read_manifest, update_manifest
from arc_jupyter.journal.recording import FIXED_IN_REPLAY, copy_inputs, folder_of, is_bundled, load_recording
from arc_jupyter.settings import PATH_SETTINGS, Settings, load_settings, to_stored
from arc_jupyter.workflows.catalog import process_for

LONGEST_TOPIC = 20_000
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:(?:insert|enter|put|type|write|add|describe) )?(?:(?:your|my|a|the) )?(?:own )?(?:research )?"
    r"(?:topic|question|idea)(?: goes)?(?: here)?|todo|tbd|placeholder|lorem ipsum.*)?\W*"
)
_OUTPUTS = ("paper", "results.csv", "stages", "trials", "decisions", "code")
# Where a study runs is no part of the study, so these are stored only when given as arguments.
_OF_THE_MACHINE = {"home", "sandbox", "image", "base_image", "workers", "scheduler", "save_notebook"}
_OF_THE_RESULTS = ("columns", "minimize", "maximize", "primary_metric")
# In the order of the stages.
_FIRST_READ_BY = {
    **dict.fromkeys(("data", "code", "code_arguments", "results"), "topic_init"),
    "library": "literature_collect",
    **dict.fromkeys(("figures", *_OF_THE_RESULTS), "iterative_refine"),
}


def open_study(
    root: Path,
    topic: str | None,
    recording: str | None,
    given: Mapping[str, Any],
    workflow: str | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> None:
    """Afterwards `root` holds a study with the given settings. No study is started if anything is refused."""
    if root.exists() and not root.is_dir():
        raise BadInput(f"{root} is a file.", "Name a folder for the study.")
    given = {name: _saved(root, name, value) for name, value in given.items()}
    if (root / MANIFEST).exists() or (topic is None and not recording):
        _reopen(root, topic, given, workflow, inputs)
    else:
        _create(root, topic, recording, given, workflow or "research", dict(inputs or {}))


def notice_for(root: Path) -> str:
    """What to tell whoever opens a study whose tests an earlier version got wrong."""
    history = History(root)
    if not any(stage.is_of_format_1 for stage in history.stages):
        return ""
    from arc_jupyter.pipeline.earlier_statistics import statistics_notice

    manifest, settings = history.manifest, load_settings(history.manifest.settings)
    notice = statistics_notice(process_for(manifest.workflow, settings, manifest.inputs), history, settings)
    return notice.replace(" DIR ", f" {shlex.quote(str(root))} ")


def _saved(root: Path, setting: str, value: Any) -> Any:
    """A DataFrame becomes a file in the study, named by its content so that it never replaces another."""
    if setting == "data" and isinstance(value, list | tuple):
        return [_saved(root, setting, item) for item in value]
    if setting not in ("data", "results") or not hasattr(value, "to_parquet"):
        return value
    try:
        content = value.rename(columns=str).to_parquet()
    except (ValueError, TypeError) as error:
        raise BadInput(
            f"The DataFrame given as {setting} cannot be saved: {error}", "Give each column one type."
        ) from None
    path = root / "inputs" / f"{setting}-{hashlib.sha256(content).hexdigest()[:8]}.parquet"
    write_whole(path, content)
    return path


def _reopen(
    root: Path, topic: str | None, given: Mapping[str, Any], workflow: str | None, inputs: Mapping[str, Any] | None
) -> None:
    manifest = read_manifest(root)
    same_topic = not topic or topic.strip() == manifest.topic
    # `given` only lists the parts of a handover, whose hash is among the inputs.
    same_inputs = inputs is None or {**inputs, "given": None} == manifest.inputs | {"given": None}
    if not same_topic or not same_inputs or workflow not in (None, manifest.workflow):
        raise BadInput(
            f"{root} already holds another study ({manifest.workflow}): “{manifest.topic}”",
            "Choose another folder, or name only the folder to take that one up.",
        )
    # The sidebar clears a setting by giving None.
    kept = {name: value for name, value in manifest.settings.items() if given.get(name, value) is not None}
    given = {name: value for name, value in given.items() if value is not None}
    settings = load_settings(kept, **given)
    for stage in settings.pause_after:
        stage_number(stage, list(manifest.stages))
    stored = kept | to_stored(settings, given)
    if stored != manifest.settings:
        _change_settings(root, manifest.model_copy(update={"settings": stored}))
    elif has_moved(manifest, root):
        with suppress(ArcError):  # a read-only copy can still be looked at
            update_manifest(root, manifest)


def _change_settings(root: Path, manifest: Manifest) -> None:
    outdated = _outdated_stage(History(root), manifest.settings)
    if outdated is None:
        update_manifest(root, manifest)
        return
    _require_usable(load_settings(manifest.settings))
    stage, opening = outdated
    with study_lock(root):
        stage.reopen(opening)
        update_manifest(root, manifest)
    logging.getLogger("arc_jupyter").warning(
        f"{opening.reason} It runs again from stage {stage.number} ({stage.title})."
    )


def _create(
    root: Path,
    topic: str | None,
    recording: str | None,
    given: Mapping[str, Any],
    workflow: str,
    inputs: dict[str, Any],
) -> None:
    if taken := [name for name in _OUTPUTS if (root / name).exists()]:
        raise BadInput(f"{root} already has {taken[0]}, which a study would replace.", "Choose a new or empty folder.")
    recorded: dict[str, Any] = {}
    if recording:
        source = load_recording(recording)
        if topic and topic.strip() != source.topic:
            raise BadInput(
                f"The recording is about another topic: “{source.topic}”",
                "Leave the topic out to replay it, or the recording out to run your topic live.",
            )
        topic, workflow, inputs = source.topic, source.workflow, source.inputs
        # A replay must neither depend on this user's lessons nor teach them anything twice.
        recorded = source.settings | {"memory": False, "mode": "full-auto"}
    topic = (topic or "").strip()
    if not 0 < len(topic) <= LONGEST_TOPIC:
        raise BadInput(
            f"The topic has {len(topic)} characters.", f"State a question in 1 to {LONGEST_TOPIC} characters."
        )
    if workflow in ("research", "ideas") and _PLACEHOLDER.fullmatch(
        " ".join(topic.lower().replace("_", " ").split())[:200]
    ):
        raise BadInput(f"“{topic}” is a placeholder, and no topic.", "State the question that you want studied.")
    settings = load_settings(recorded, FIXED_IN_REPLAY if recording else (), **given)
    _require_usable(settings)
    process = process_for(workflow, settings, inputs)
    for stage in settings.pause_after:
        stage_number(stage, [stage.name for stage in process.stages])
    kept = {*given, *recorded, "mode", "effort", *(settings.model_fields_set - _OF_THE_MACHINE)}
    manifest = Manifest(
        topic=topic,
        workflow=workflow,
        recording=(recording if is_bundled(recording) else str(folder_of(recording))) if recording else "",
        settings=to_stored(settings, kept),
        inputs=inputs,
        stages={stage.name: stage.title for stage in process.stages},
    )
    if recording:
        copy_inputs(folder_of(recording), root)
    create_manifest(root, manifest)
    if settings.memory:
        write_whole(settings.home / "studies" / f"{manifest.id}.json", {"path": str(root)})


def _require_usable(settings: Settings) -> None:
    """Refuse now what would otherwise stop the study after it has been paid for."""
    from arc_jupyter.paper.venues import find_layout
    from arc_jupyter.sandbox.profiles import load_profile

    find_layout(settings)
    load_profile(settings)
    paths = [*settings.library, *settings.data, *settings.figures, settings.code, settings.results, settings.style_file]
    for path in filter(None, paths):
        if not path.expanduser().exists():
            form = ' A command has the form "SCRIPT.py ARGUMENTS".' if path == settings.code else ""
            raise BadInput(
                f"{path} does not exist.", f"Check the path; a relative one starts from the working directory.{form}"
            )


def _outdated_stage(history: History, settings: Mapping[str, Any]) -> tuple[StageHistory, Opening] | None:
    """The first stage that has read an input which these stored settings replace, and why it runs again."""
    if history.manifest.workflow != "research":
        return None
    before = history.manifest.settings
    read = (name for name in _FIRST_READ_BY if settings.get("results") or name not in _OF_THE_RESULTS)
    changed = [name for name in read if not _same_input(name, before.get(name), settings.get(name))]
    if changed == ["library"] and history["paper_draft"].state == "done":
        return None  # other papers to cite are no reason to pay again for a study that is written
    if not changed:
        return None
    stage = history[_FIRST_READ_BY[changed[0]]]
    attempt = stage.current
    if attempt is None or not (attempt.outcome or attempt.frozen_inputs):
        return None
    return stage, Opening(cause="stale", reason=f"You changed the study's {' and '.join(changed)}.")


def _same_input(setting: str, before: str | list[str] | None, after: str | list[str] | None) -> bool:
    if setting not in PATH_SETTINGS:
        return (before or None) == (after or None)
    old, new = _paths(before), _paths(after)
    return len(old) == len(new) and all(map(_same_file, old, new))


def _paths(stored: str | list[str] | None) -> list[Path]:
    return sorted(map(Path, [stored] if isinstance(stored, str) else stored or []), key=lambda path: path.name)


def _same_file(old: Path, new: Path) -> bool:
    """A file that has only moved is the same input."""
    if not (old.exists() and new.exists()):
        return old.name == new.name
    if old.samefile(new):
        return True
    return old.name == new.name and old.is_file() and new.is_file() and file_digest(old) == file_digest(new)
