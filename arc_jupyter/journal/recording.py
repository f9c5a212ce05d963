"""A study's replies and decisions, saved so that it can be run again, and served for as long as they fit."""

import json
import math
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput, ReplayStopped
from arc_jupyter.journal.attempts import Attempt
from arc_jupyter.journal.decisions import Answer, read_answers
from arc_jupyter.journal.files import read_if_present, read_record, write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import FORMAT_VERSION, MANIFEST, Manifest, read_manifest, require_known_version
from arc_jupyter.journal.steps import StepKind, read_steps
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Exchange, Usage
from arc_jupyter.settings import PATH_SETTINGS, with_paths

BUNDLED = TEMPLATES / "recordings"
RECORDING_FILE = "recording.json"
# Settings that decide which steps run. Models, caps and the sandbox belong to whoever replays.
_SHAPING_SETTINGS = (
    *("effort", "assurance", "seeds", "profile", "offline", "time_budget", "venue"),
    *("review_scope", "review_difficulty", "columns", "minimize", "maximize", "primary_metric", "code_arguments"),
    *PATH_SETTINGS,
)
FIXED_IN_REPLAY = (*_SHAPING_SETTINGS, "memory", "live", "code_agent")
"""Variables that a user keeps set for live studies must neither derail a replay nor make it spend."""
COPIED_INPUTS = "inputs"

_TAKEOVER = "live.json"
_LIVE = math.inf
"""The generation of a reply that is written now. A recorded one has the position of its recording."""
_HOW_TO_GO_LIVE = (
    "A live model can go on from here, and its calls are paid for. Choose Go on live in the study's panel or "
    "the sidebar, pass live=True to Study, or run: arc resume DIR --live --executor PROVIDER:MODEL --max-tokens N"
)
_HOW_TO_GO_BACK = "To take your answer back, choose Back to the recording, or call study.return_to_recording().\n"
_REPLACED = "The recording now holds another study than when this one began. To replay that, choose a new folder."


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


class TrustWithdrawn(Exception):
    """A live model is about to write, so the attempt must go on without the demo's right to skip the sandbox."""


class LiveTakeover(Record):
    """Stored once a replayed study turns to a live model."""

    diverged: str = ""
    """Why none of the rest of the recording fits; empty if its replies may still serve."""


def has_gone_live(root: Path) -> bool:
    return (root / _TAKEOVER).exists()


def _is_of(recording: Recording, study: Manifest) -> bool:
    """An upgrade, or recording again into the same folder, can put another study under the same name."""
    return (recording.topic, recording.inputs) == (study.topic, study.inputs)


class Replayer:
    """Of several recordings, the last that has a step serves it.

    What comes after a newer reply may follow from the one that it replaced. So an older reply then serves only
    for the very prompt that it answered, and an older decision not at all.
    """

    def __init__(
        self,
        root: Path,
        recordings: list[Recording],
        *,
        live: bool,
        bundled: bool = False,
        same_prompts_only: bool = False,
    ) -> None:
        self._marker = root / _TAKEOVER
        self._recordings = recordings
        self._steps = {
            name: (generation, step) for generation, made in enumerate(recordings) for name, step in made.steps.items()
        }
        self._live, self._bundled, self._same_prompts_only = live, bundled, same_prompts_only
        takeover = read_if_present(self._marker, LiveTakeover)
        self._newest = _LIVE if takeover else 0
        self.unrecorded_answer = left = next(filter(self._is_unrecorded, read_answers(root)), None)
        departed = f"The recording was made without your answer ({left.action}) at {left.stage_name}." if left else ""
        replaced = "" if _is_of(recordings[0], read_manifest(root)) else _REPLACED
        self._diverged = (takeover.diverged if takeover else "") or replaced or departed
        self._withdrawn: set[str] = set()
        self._note: Callable[[str], None] | None = None
        self._stage_is_trusted = False
        self.other_prompts: list[str] = []
        """The steps that were served with a reply to another prompt than today's, or to an unknown one."""

    @property
    def trusted(self) -> bool:
        """All code so far shipped with the package."""
        return self._bundled and self._newest == 0 and not self._diverged

    def begin_stage(self, note: Callable[[str], None]) -> None:
        """`note` is told once if the stage turns to the live model."""
        self._note, self._stage_is_trusted = note, self.trusted

    def answer_for(self, attempt: Attempt) -> Answer | None:
        generation, answer = self._recorded_answer(attempt.stage, attempt.number)
        return None if self._diverged or generation < self._newest else answer

    def lookup(self, name: str, kind: StepKind, evidence: str, prompt: str) -> dict[str, Any] | None:
        generation, recorded = self._steps.get(name, (0, None))
        if kind != "model":
            return None if self._diverged else recorded
        exchange = Exchange.model_validate(recorded) if recorded else None
        reason = self._misfit(name, exchange, generation, evidence, prompt)
        if reason or exchange is None:
            self._go_live(reason)
            return None
        self._newest = max(self._newest, generation)
        if exchange.prompt != prompt:
            self.other_prompts.append(name)
        exchange.replayed, exchange.for_another_prompt = True, exchange.prompt != prompt
        exchange.reply.usage = Usage()
        return exchange.model_dump(mode="json")

    def withdraw(self, name: str, retry: str) -> bool:
        if not self._live or name not in self._steps:
            return False
        # A reply that was turned down when it was recorded has its retry beside it.
        if retry in self._steps and self._steps[retry][0] >= self._steps[name][0]:
            return False
        self._withdrawn.add(name)
        return True

    def _misfit(self, name: str, exchange: Exchange | None, generation: int, evidence: str, prompt: str) -> str:
        """Why the recorded reply cannot serve; empty if it can."""
        if self._diverged:
            return self._diverged
        if exchange is None:
            return f"The recording has no reply for {name}."
        if name in self._withdrawn:
            return f"The recorded reply for {name} does not pass today's checks."
        if exchange.evidence.partition("+")[2] != evidence.partition("+")[2]:  # after it stands a hash of the edits
            return f"The recorded reply for {name} is about another version of manuscript.md."
        if exchange.evidence != evidence:
            return f"The measurements differ from those that the recorded reply for {name} saw."
        if exchange.prompt != prompt and generation < self._newest:
            return "The recording's later replies follow from one that was replaced."
        if exchange.prompt != prompt and self._same_prompts_only:
            return f"The recorded reply for {name} answers another prompt."
        return ""

    def _go_live(self, reason: str) -> None:
        if not self._live:
            way_back = _HOW_TO_GO_BACK if self.unrecorded_answer and self._newest != _LIVE else ""
            raise ReplayStopped(f"The replay stops here. {reason}", f"{way_back}{_HOW_TO_GO_LIVE}")
        self._newest = _LIVE
        write_whole(self._marker, LiveTakeover(diverged=self._diverged))
        if self._stage_is_trusted:
            raise TrustWithdrawn
        if self._note:
            self._note(f"{reason} The live model is asked.")
            self._note = None

    def _recorded_answer(self, stage: str, attempt: int) -> tuple[int, Answer | None]:
        found: list[tuple[int, Answer | None]] = [
            (generation, answer)
            for generation, made in enumerate(self._recordings)
            for answer in made.answers
            if (answer.stage_name, answer.attempt) == (stage, attempt)
        ]
        return found[-1] if found else (0, None)

    def _is_unrecorded(self, answer: Answer) -> bool:
        def substance(answer: Answer | None) -> tuple[object, ...]:
            # With no live model to follow them, words on an approval are only a note.
            if answer is None or (answer.action == "approve" and not self._live):
                return ("approve", "", "", None)
            return (answer.action, answer.text, answer.target, answer.edited)

        return substance(answer) != substance(self._recorded_answer(answer.stage_name, answer.attempt)[1])
