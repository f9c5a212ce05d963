"""What a stage is, and what the runner hands it: its context, earlier outputs and guidance."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_type_hints

from pydantic import BaseModel

from arc_jupyter.errors import StageFailed
from arc_jupyter.journal.attempts import Attempt, Cause
from arc_jupyter.journal.files import Content, stored_file, write_whole
from arc_jupyter.journal.generated import write_generated
from arc_jupyter.journal.history import AUTOMATIC_RETURNS, History
from arc_jupyter.journal.steps import Journal
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import GoBack, StoredFile
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.rebuttal import RequestedRuns
from arc_jupyter.schema.review import ReviewLoop, Revision
from arc_jupyter.settings import Settings

if TYPE_CHECKING:
    from arc_jupyter.experiment.context import ExperimentContext
    from arc_jupyter.sandbox.session import Sandboxes

M = TypeVar("M", bound=BaseModel)


@dataclass
class StageContext:
    root: Path
    """The study's folder."""
    study_id: str
    topic: str
    settings: Settings
    asker: Asker
    cause: Cause = "first"
    """Why this attempt was opened."""
    guidance: Sequence[str] = ()
    """From people and failed checks. The asker adds it to every executor prompt."""
    returns: Sequence[GoBack] = ()
    """Every time that the study has gone back by itself so far."""
    previous: BaseModel | None = None
    """The output of this stage's last finished attempt."""
    own_labels: dict[str, str] | None = None
    """The equations and sections of the person's version of the paper, which its text may refer to."""
    own_sentences: Sequence[str] = ()
    """Those of the paper that a person typed."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """What a workflow was started with."""
    trusted_code: bool = False
    """True while the bundled demo is replayed, whose code may run without a sandbox."""
    sandboxes: "Sandboxes | None" = None
    """The run's, which its stages share."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """By parameter, the stage that gave the input. A remedy that names one fits every process."""
    signals: dict[str, float] = field(default_factory=dict)
    """For SmartPause, each from 0 to 1: quality, self_confidence, novelty_risk."""
    going_back: GoBack | None = None
    """Set by a stage to have the runner return to an earlier one."""
    needs_person: str = ""
    """Set by a stage to pause after it in every mode, with this reason."""

    @property
    def journal(self) -> Journal:
        return self.asker.journal

    @property
    def folder(self) -> Path:
        """This attempt's own folder."""
        return self.journal.folder

    def note(self, sentence: str) -> None:
        self.journal.note(sentence)

    def tell(self, **material: object) -> None:
        """Add material to every later executor prompt of this attempt."""
        self.asker = replace(self.asker, advice={**self.asker.advice, **material})

    def store(self, name: str, content: Content) -> StoredFile:
        """Write a file into this attempt's folder."""
        write_whole(self.folder / name, content)
        return stored_file(self.root, self.folder / name)

    def publish(self, name: str | Path, content: bytes) -> StoredFile:
        """Write a file where users look for it. A version that somebody edited is kept, and the stage notes where."""
        return write_generated(self.root, self.root / name, content, self.note)

    def open_experiment(self) -> AbstractAsyncContextManager["ExperimentContext"]:
        from arc_jupyter.experiment.context import open_experiment  # slow to import, and answering runs no code

        return open_experiment(self.root, self.study_id, self.settings, self.asker, self.trusted_code, self.sandboxes)


@dataclass(frozen=True)
class Stage:
    """A function's parameters after the context are its inputs.

    Each is the output of the nearest earlier stage that gives that type or a subtype, so a stage serves in
    any process that can feed it. An input typed `X | None` may be missing.
    """

    name: str
    title: str
    run: Callable[..., Awaitable[BaseModel]]
    accept_edit: Callable[..., BaseModel] | None = None
    """`(ctx, edited, current, **inputs)` checks a person's edit and returns what to store; None forbids edits."""
    applies: Callable[[Settings], bool] = lambda _: True
    may_fail: bool = False
    needs_sweep: bool = False
    """True if the stage does not apply to a plan without a sweep."""

    @cached_property
    def output_type(self) -> type[BaseModel]:
        kind: type[BaseModel] = get_type_hints(self.run)["return"]
        return kind

    @cached_property
    def input_types(self) -> dict[str, tuple[type[BaseModel], bool]]:
        """By parameter: the type, and whether it is required."""
        hints = {name: hint for name, hint in get_type_hints(self.run).items() if name not in ("ctx", "return")}
        return {name: ((get_args(hint) or [hint])[0], not get_args(hint)) for name, hint in hints.items()}


def stage(
    name: str,
    title: str,
    *,
    accept_edit: Callable[..., BaseModel] | None = None,
    applies: Callable[[Settings], bool] = lambda _: True,
    may_fail: bool = False,
    needs_sweep: bool = False,
) -> Callable[[Callable[..., Awaitable[BaseModel]]], Stage]:
    return lambda run: Stage(name, title, run, accept_edit, applies, may_fail, needs_sweep)


def as_edited(_ctx: StageContext, edited: M, _current: M, **_inputs: object) -> M:
    """For outputs whose type says all there is to check."""
    return edited


Given = Mapping[str, Callable[[Path], BaseModel] | None]


@dataclass(frozen=True)
class Process:
    """Stages in order: the 23 of a study, or those of a workflow."""

    name: str
    stages: Sequence[Stage]
    gates: Mapping[str, str] = field(default_factory=dict)
    """Where gate-only pauses, and the stage that a rejection there returns to."""
    needs_model: bool = True
    given: Given = field(default_factory=dict)
    """An output that was given is done. By stage, how to read it from the study's folder; None if there is none."""
    earlier_returns: Callable[[Path], Sequence[GoBack]] = lambda _: ()
    """The pivots and refinements behind what was given."""
    briefs: Mapping[str, str] = field(default_factory=dict)
    """By stage, the input of the workflow that its executor's prompts hold."""

    def __getitem__(self, name: str) -> Stage:
        return next(stage for stage in self.stages if stage.name == name)

    def with_work(self, settings: Settings) -> list[Stage]:
        """The stages that run: those that apply, can have their inputs, and lead to more than what was given."""
        present: list[Stage] = []
        for place, stage in enumerate(self.stages):
            needs = [kind for kind, required in stage.input_types.values() if required]
            is_fed = all(_gives(present, kind) or not _gives(self.stages[:place], kind) for kind in needs)
            if self.given.get(stage.name, is_fed and stage.applies(settings)):
                present.append(stage)
        last_given = max((place for place, stage in enumerate(self.stages) if stage.name in self.given), default=0)
        working: list[Stage] = []
        for stage in reversed(present):
            is_used = any(_gives([stage], kind) for later in working for kind, _ in later.input_types.values())
            if stage.name not in self.given and (is_used or stage not in self.stages[:last_given]):
                working.insert(0, stage)
        return working


def _gives(stages: Sequence[Stage], kind: type[BaseModel]) -> bool:
    return any(issubclass(stage.output_type, kind) for stage in stages)


def given_by(attempt: Attempt, gives: type[BaseModel], kind: type[M]) -> M | None:
    """The attempt's output if it is a `kind`. One that a review led to extend the evidence gives that too."""
    if not attempt.has_output:
        return None
    if issubclass(gives, kind):
        return attempt.output(gives)
    if issubclass(gives, Revision | ReviewLoop | RequestedRuns) and issubclass(Evidence, kind):
        extended = attempt.output(gives).evidence
        return extended if isinstance(extended, kind) else None
    return None


def latest_output(process: Process, history: History, kind: type[M], before: str | None = None) -> M | None:
    """The current output of the last stage that gives `kind`, among those before the named one."""
    end = history[before].number - 1 if before else None
    for stage in reversed(history.stages[:end]):
        if stage.current and (output := given_by(stage.current, process[stage.name].output_type, kind)) is not None:
            return output
    return None


def stage_inputs(process: Process, history: History, stage: Stage) -> dict[str, BaseModel | None]:
    inputs = {}
    for name, (kind, required) in stage.input_types.items():
        inputs[name] = latest_output(process, history, kind, before=stage.name)
        if required and inputs[name] is None and stage.name not in process.given:
            raise StageFailed(f"{stage.name} needs a {kind.__name__}, and no earlier stage gave one.")
    return inputs


def input_sources(process: Process, history: History, stage: Stage) -> dict[str, str]:
    """By parameter, the last earlier stage whose output is of its type."""
    earlier = [
        at.name for at in history.stages[: history[stage.name].number - 1] if at.current and at.current.has_output
    ]
    return {
        parameter: name
        for parameter, (kind, _) in stage.input_types.items()
        for name in earlier
        if issubclass(process[name].output_type, kind)
    }


def is_passed_over(process: Process, history: History, stage: Stage, settings: Settings) -> bool:
    """Whether the stage is marked as not applicable."""
    if not process.given.get(stage.name) and stage not in process.with_work(settings):
        return True
    plan = latest_output(process, history, Plan, before=stage.name) if stage.needs_sweep else None
    return plan is not None and plan.sweep is None


def guidance_for(history: History, attempt: Attempt) -> list[str]:
    """A person's words hold for every stage that they were meant for, in later passes too.

    Of the study's own reasons for going back, only the latest holds: earlier ones have been acted on.
    """
    here = history[attempt.stage].number
    personal = [
        answer.text
        for answer in history.answers.values()
        if answer.action == "approve" and history[answer.stage_name].number < here
    ]
    automatic = ""
    for earlier in history.attempts:
        opening = earlier.opening
        if opening.through and history[earlier.stage].number <= here <= history[opening.through].number:
            if opening.cause in AUTOMATIC_RETURNS:
                automatic = opening.reason
            else:
                personal.append(opening.reason)
    failure = attempt.opening.reason if attempt.opening.cause == "retry" else ""
    return list(dict.fromkeys(filter(None, [*personal, automatic, failure])))
