"""The runner. It alone handles order, attempts, staleness, pauses and going back."""

import time
from collections.abc import Callable
from contextlib import aclosing

from pydantic import BaseModel

from arc_jupyter.errors import ArcError, DeadEnd, ProviderUnavailable, ReplayStopped, StageFailed
from arc_jupyter.journal.attempts import Attempt, AttemptFailure, FrozenInputs, Opening, Outcome
from arc_jupyter.journal.decisions import save_answer
from arc_jupyter.journal.generated import Tell
from arc_jupyter.journal.history import History, StageHistory
from arc_jupyter.journal.live import Tracker, running, study_lock, was_killed
from arc_jupyter.journal.progress import Event, Listener
from arc_jupyter.journal.recording import Replayer, TrustWithdrawn, is_bundled, load_recording
from arc_jupyter.journal.steps import usage_of
from arc_jupyter.pipeline.answers import settle
from arc_jupyter.pipeline.choices import tell_choices, with_choices
from arc_jupyter.pipeline.contract import (
    Process,
    StageContext,
    guidance_for,
    input_sources,
    is_passed_over,
    stage_inputs,
)
from arc_jupyter.pipeline.manuscript.paper_stage import PaperStage
from arc_jupyter.pipeline.memory import lessons_for, remember_attempt, remember_failure
from arc_jupyter.pipeline.pauses import LEAST_CONFIDENCE, SMART_PAUSE, assess, paused_stages
from arc_jupyter.pipeline.preflight import preflight
from arc_jupyter.pipeline.session import Session
from arc_jupyter.privacy.consent import data_consent
from arc_jupyter.sandbox.backend_choice import clean_up_after_kill, sandbox_spec
from arc_jupyter.sandbox.session import Sandboxes

# These shape the questions that an attempt asks. The rest, such as caps and models, may change under it.
_FROZEN_SETTINGS = {"effort", "assurance", "seeds", "profile", "review_scope", "review_difficulty"}

NotebookSaver = Callable[[History, Process, Tell], None]


class Runner:
    def __init__(self, session: Session, listener: Listener, replay: Replayer | None = None) -> None:
        """`replay` serves in place of the recording that the study names."""
        self._session = session
        self._root = session.root
        self._listener = listener
        self._tracker = Tracker(History(session.root).usage)
        self._replay = replay
        self._sandboxes = Sandboxes()

    async def advance(self, far_enough: Callable[[str], bool], save_notebook: NotebookSaver) -> str | None:
        """Run until `far_enough(stage)` holds for a stage just finished, a decision is needed, or all is done.

        Returns the stage that finished last.
        """
        session, last = self._session, None
        with study_lock(self._root):
            if was_killed(self._root):  # the stages that are left may never open a sandbox, which would do this
                await clean_up_after_kill(sandbox_spec(self._root, session.manifest.id, session.settings))
            async with running(self._root, self._tracker), aclosing(session.models), aclosing(self._sandboxes):
                self._replay = self._replay or self._named_replay()
                await preflight(session, self._settled(), replayed=self._replay is not None)
                while (history := self._settled()).frontier and not history.pending:
                    if last and far_enough(last):
                        break
                    last = await self._move(history, history.frontier) or last
                if history.frontier is None and session.settings.save_notebook:
                    save_notebook(history, session.process, lambda sentence: self._tell(Event("note", text=sentence)))
        return last

    def _named_replay(self) -> Replayer | None:
        session = self._session
        name, live = session.manifest.recording, session.settings.live and session.models.configured
        return Replayer(self._root, [load_recording(name)], live=live, bundled=is_bundled(name)) if name else None

    async def _move(self, history: History, stage: StageHistory) -> str | None:
        """Do the one thing that the first unfinished stage needs; its name if that finished it."""
        attempt = stage.current
        if history.aborted:
            raise ArcError(
                f"The study was aborted at stage {stage.number} ({stage.title}).",
                f"To take it up again: arc resume DIR --rerun {stage.name}",
            )
        if back := stage.going_back:
            history[back.to].reopen(Opening(cause=back.cause, reason=back.reason, through=stage.name))
        elif attempt is None:
            stage.reopen(Opening(cause="stale" if stage.attempts else "first"))
        elif attempt.failure and self._starts_over(attempt, attempt.failure):
            stage.reopen(Opening(cause="retry", reason=f"The last attempt failed. {attempt.failure.message}"))
        else:
            await self._attempt(history, stage, attempt)
            return stage.name
        return None

    def _starts_over(self, attempt: Attempt, failure: AttemptFailure) -> bool:
        frozen = attempt.frozen_inputs
        return failure.then == "start_over" or (frozen is not None and frozen.settings != self._shaping_settings())

    def _shaping_settings(self) -> dict[str, object]:
        return self._session.settings.model_dump(mode="json", include=_FROZEN_SETTINGS)

    async def _attempt(self, history: History, at: StageHistory, attempt: Attempt) -> None:
        session, stage = self._session, self._session.process[at.name]
        if is_passed_over(session.process, history, stage, session.settings):
            attempt.finish(None, Outcome())
            self._tell(Event("stage_done", stage=at.name))
            return
        if session.process.needs_model and self._replay is None:
            session.models.require()
        attempt.clear_failure()
        lessons = lessons_for(session, at.name)
        attempt.freeze(
            FrozenInputs(guidance=guidance_for(history, attempt), lessons=lessons, settings=self._shaping_settings())
        )
        self._tell(Event("stage_started", stage=at.name))
        clock = time.monotonic()
        try:
            ctx, output = await self._run_stage(history, attempt)
        except ArcError as error:
            self._fail(at, attempt, error)
        else:
            remember_attempt(session, history, attempt, ctx, output)
            self._finish(history, attempt, ctx, output, time.monotonic() - clock)
        self._tell(Event("stage_done", stage=at.name))

    async def _run_stage(self, history: History, attempt: Attempt) -> tuple[StageContext, BaseModel]:
        session, stage = self._session, self._session.process[attempt.stage]
        ctx = session.context(history, attempt, self._tell, self._replay)
        ctx.sandboxes, ctx.sources = self._sandboxes, input_sources(session.process, history, stage)
        if session.settings.data and session.process.needs_model and attempt.stage == history.stages[0].name:
            ctx.note(data_consent(session.settings).regime)
        if self._replay:
            self._replay.begin_stage(ctx.note)
        try:
            inputs = stage_inputs(session.process, history, stage)
            tell_choices(ctx, stage, history[stage.name])
            if read_given := session.process.given.get(stage.name):
                ctx.note("This was given when the study began.")
                output = read_given(self._root)
            elif PaperStage.concerns(stage):
                output = await PaperStage(session, history, stage, ctx).run(inputs)
            else:
                output = await stage.run(ctx, **inputs)
            return ctx, with_choices(ctx, stage, history[stage.name], output, inputs)
        except TrustWithdrawn:
            return await self._run_stage(history, attempt)

    def _fail(self, at: StageHistory, attempt: Attempt, error: ArcError) -> None:
        message = f"Stage {at.number} ({at.name}) stopped. {error.message}"
        failure = AttemptFailure(message=message, remedy=error.remedy, needs_live=isinstance(error, ReplayStopped))
        if self._session.process[at.name].may_fail:
            failure.then = "go_on"
        elif isinstance(error, DeadEnd):
            failure.then = "start_over"
        attempt.fail(failure)
        if isinstance(error, StageFailed):
            remember_failure(self._session, at.name, error)
        if failure.then == "go_on":
            self._tell(Event("note", stage=at.name, text=f"{message} The study goes on without it."))
            return
        kind = StageFailed if isinstance(error, ProviderUnavailable | StageFailed) else _public_kind(error)
        raise kind(message, error.remedy) from error

    def _finish(self, history: History, attempt: Attempt, ctx: StageContext, output: BaseModel, seconds: float) -> None:
        settings, process = self._session.settings, self._session.process
        rejected_by_code = ctx.going_back is not None and ctx.going_back.cause == "gate"
        asked = ""
        if attempt.stage in paused_stages(process, history, settings) and not rejected_by_code:
            asked = "You chose to pause here." if settings.pause_after else f"The {settings.mode} mode pauses here."
        assessment = assess(attempt.stage, ctx.signals, settings.home) if settings.smart_pause else None
        if assessment and assessment.confidence < LEAST_CONFIDENCE and not rejected_by_code:
            if settings.mode == "full-auto":
                ctx.note(assessment.explanation)
            else:
                asked = f"{asked} {assessment.explanation}".strip()
        recorded = self._replay.answer_for(attempt) if self._replay else None
        replayed = (
            "The recording has an answer here." if recorded and (recorded.action != "approve" or recorded.text) else ""
        )
        outcome = Outcome(
            seconds=round(seconds, 3),
            usage=usage_of(attempt.folder),
            notes=ctx.journal.notes,
            going_back=ctx.going_back,
            pause=ctx.needs_person or asked or replayed,
            confidence=assessment.confidence if assessment else None,
        )
        attempt.finish(output, outcome)

    def _settled(self) -> History:
        """Carry out answers, and give the recording's own wherever this user did not ask to pause."""
        history, settings = settle(self._root), self._session.settings
        decision, stage = history.pending, history.frontier
        if not (self._replay and decision and stage and stage.current) or SMART_PAUSE in decision.reason:
            return history
        recorded = self._replay.answer_for(stage.current)
        if recorded is None or stage.name in paused_stages(self._session.process, history, settings):
            return history
        save_answer(self._root, recorded.model_copy(update={"id": decision.id, "by": "scripted"}))
        return self._settled()

    def _tell(self, event: Event) -> None:
        self._tracker(event)
        self._listener(event)


def _public_kind(error: ArcError) -> type[ArcError]:
    """The nearest class that users can catch by name, and whose constructor takes a message and a remedy."""
    return next(kind for kind in type(error).__mro__ if kind.__module__ == ArcError.__module__)
