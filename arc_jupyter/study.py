"""`Study`: the one way into a study's folder, for notebooks, scripts, the command line and the sidebar."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pydantic import BaseModel

from arc_jupyter.errors import BadInput, about_study, for_study
from arc_jupyter.journal.decisions import Actor, Answer, Decision
from arc_jupyter.journal.history import History
from arc_jupyter.journal.live import request_stop
from arc_jupyter.journal.location import following, locate_study
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.journal.progress import Listener, unheard
from arc_jupyter.journal.recording import FIXED_IN_REPLAY
from arc_jupyter.journal.status import Status, read_status
from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.models.provider import Provider
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.workflows.catalog import process_for
from arc_jupyter.workflows.opening import notice_for, open_study

if TYPE_CHECKING:
    from arc_jupyter.analysis.attachment import Attachment
    from arc_jupyter.evidence.registry import Registry
    from arc_jupyter.pipeline.manuscript.export import ExportReport
    from arc_jupyter.pipeline.manuscript.file import ManuscriptFile
    from arc_jupyter.pipeline.session import Session
    from arc_jupyter.pipeline.verification import Verification
    from arc_jupyter.privacy.recording import RecordingContents

M = TypeVar("M", bound=BaseModel)

# The stages' modules are imported only by the methods that run them, so that opening a study is quick.


class Study:
    """A view of a study's folder. It holds no state of its own, so any number may be open at once.

    With a topic or a recording, a missing study is created. Other keywords are settings, and are kept.
    `model` is an object to ask in place of the configured models. With the `id` in its `study.toml`, a study
    is found where it has been moved to, and its own settings win over variables.
    """

    _watch: ClassVar[Callable[["Study"], AbstractContextManager[Listener]] | None] = None
    """Set inside a kernel, to show live progress."""

    def __init__(
        self,
        directory: str | Path,
        topic: str | None = None,
        *,
        recording: str | Path | None = None,
        model: Provider | None = None,
        id: str | None = None,
        **settings: Any,
    ) -> None:
        self.directory = Path(directory).expanduser().absolute()
        if id:
            self.directory = locate_study(self.directory, id)
        self._model, self._ignores_variables = model, bool(id)
        given = {name: value for name, value in settings.items() if value is not None}
        open_study(self.directory, topic, str(recording) if recording else None, given)
        self._given = set(given)
        if notice := notice_for(self.directory):
            logging.getLogger("arc_jupyter").warning(notice)

    def __repr__(self) -> str:
        return f"Study({str(self.directory)!r})"

    @property
    def topic(self) -> str:
        return read_manifest(self.directory).topic

    @property
    def settings(self) -> Settings:
        """Read afresh each time, so that a changed variable takes effect without a restart."""
        manifest = read_manifest(self.directory)
        own = manifest.settings if self._ignores_variables else self._given
        return load_settings(manifest.settings, {*own, *(FIXED_IN_REPLAY if manifest.recording else ())})

    def status(self) -> Status:
        return read_status(self.directory).model_copy(update={"notice": notice_for(self.directory)})

    @property
    def pending(self) -> Decision | None:
        return History(self.directory).pending

    @property
    def next_stage(self) -> str | None:
        """The stage that `step()` would run or wait at; None when the study is finished."""
        history = History(self.directory)
        stage = history.frontier
        if stage is None:
            return None
        return stage.going_back.to if stage.going_back and not history.pending else stage.name

    @property
    def registry(self) -> "Registry":
        """What the sweep measured and what notebooks registered."""
        from arc_jupyter.evidence.registry import Registry

        evidence = self.latest(Evidence)
        registry = Registry.load(self.directory, evidence)
        if evidence is None and not registry.notebooks:
            raise BadInput("The study has no measurements yet.", "Run its experiments first, or attach a notebook.")
        return registry

    def latest(self, kind: type[M]) -> M | None:
        """The current output of the last stage that gives this type."""
        from arc_jupyter.pipeline.contract import latest_output

        return latest_output(self._session().process, History(self.directory), kind)

    def show(self, stage: str | int, attempt: int | None = None) -> StageResult:
        """A stage's latest attempt, or the one named. Runs nothing."""
        history = History(self.directory)
        at, manifest = history[stage], history.manifest
        if attempt is not None and not 1 <= attempt <= len(at.attempts):
            raise BadInput(f"Stage {at.number} has {len(at.attempts)} attempts, and none numbered {attempt}.")
        process = process_for(manifest.workflow, self.settings, manifest.inputs)
        return StageResult(history, process, at, at.attempts[(attempt or 0) - 1] if at.attempts else None)

    def step(self, stage: str | int | None = None, *, on_event: Listener | None = None) -> StageResult:
        """Run what is needed up to `stage`, or with none the next stage, and return its result.

        A finished stage is only shown. A pause on the way returns the stage that paused; a step past a
        decision that was already waiting raises AwaitingDecision.
        """
        history = History(self.directory)
        target = history[stage] if stage is not None else None
        frontier = history.frontier
        if target and target.mark and (frontier is None or target.number <= frontier.number):
            return self.show(target.name)
        if history.pending:
            with about_study(self.directory):
                raise history.pending.as_error()
        last = self._advance(lambda finished: target is None or finished == target.name, on_event)
        return self.show(last or (target or history.stages[-1]).name)

    def run(self, *, on_event: Listener | None = None) -> Status:
        """Run to the end, or to the next decision."""
        self._advance(lambda _: False, on_event)
        return self.status()

    def stop(self) -> bool:
        """Ask whichever process runs this study to stop. False if none does."""
        return request_stop(self.directory)

    def decide(
        self,
        decision_id: str,
        action: str,
        text: str = "",
        *,
        edited: BaseModel | Mapping[str, Any] | None = None,
        to: str | int | None = None,
        by: Actor = "human",
    ) -> Answer:
        """Answer the waiting decision. Runs no stage; the first answer wins.

        approve: go on, with `text` as guidance for later stages. reject: redo the work, for the reason in
        `text`. guide: redo this stage with `text`. edit: take `edited` as its output, and wait again.
        rollback: return to the stage `to`. abort: end the study.
        """
        from arc_jupyter.pipeline.answers import answer_decision

        return answer_decision(self._session(), decision_id, action, text, edited=edited, to=to, by=by)

    def edit(self, stage: str | int, edited: BaseModel | Mapping[str, Any], *, by: Actor = "human") -> Answer:
        """Replace a finished stage's output, after checking it. Later stages become stale."""
        from arc_jupyter.pipeline.answers import intervene

        return intervene(self._session(), stage, "", edited, by)

    def rerun(self, stage: str | int, guidance: str = "", *, by: Actor = "human") -> Answer:
        """Open a new attempt at a stage, for the next `step` or `run`. Earlier attempts are kept."""
        from arc_jupyter.pipeline.answers import intervene

        return intervene(self._session(), stage, guidance, None, by)

    def return_to_recording(self) -> Path:
        """Take back the answer that led a replay off its recording. Returns the folder in which it is kept."""
        from arc_jupyter.pipeline.answers import return_to_recording

        return return_to_recording(self.directory)

    def discuss(self, stage: str | int, question: str, *, role: str = "") -> str:
        """Ask the model, or one role of a debate, about a stage's result. Changes nothing."""
        from arc_jupyter.pipeline.discussion import discuss

        return run_sync(discuss(self._session(), stage, question, role)).answer

    def attach(
        self, notebook: str | Path, *, data: str | Path | Sequence[str | Path] = (), on_event: Listener | None = None
    ) -> "Attachment":
        """Run your notebook afresh on the study's data, and on `data`, and add what it registers. Redoes no stage."""
        from arc_jupyter.analysis.attachment import attach_notebook

        session, path = self._session(), Path(notebook).expanduser()
        further = map(Path, [data] if isinstance(data, str | Path) else data)
        settings = session.settings.model_copy(update={"data": [*session.settings.data, *further]})
        journal, evidence = Journal(self.directory, listener=on_event or unheard), self.latest(Evidence)
        return run_sync(attach_notebook(path, self.directory, session.manifest.id, settings, evidence, journal))

    @property
    def manuscript(self) -> "ManuscriptFile":
        """The paper's source, `manuscript.md`, and the changes that others suggest."""
        from arc_jupyter.pipeline.manuscript.file import ManuscriptFile

        return ManuscriptFile(self._session)

    def export(self, to: str | Sequence[str] = (), *, read: bool = False) -> "ExportReport":
        """Build `paper/` from `manuscript.md`, and the further formats in `to`. Makes no stage stale.

        No model is asked, unless `read` has the reviewer read the new sentences first.
        """
        from arc_jupyter.pipeline.manuscript.export import export_study, read_new_sentences

        with about_study(self.directory):
            if read:
                run_sync(read_new_sentences(self._session()))
            report = export_study(self._session(), [to] if isinstance(to, str) else to)
        report.notes = self._naming_the_folder(report.notes)
        return report

    def branch(self, directory: str | Path, *, after: str | int) -> "Study":
        """A second study in a new folder, with this one's work up to the stage `after`. Runs nothing."""
        from arc_jupyter.pipeline.branches import branch_study

        branch_study(self._session(), Path(directory).expanduser().absolute(), after)
        return Study(directory, model=self._model)

    def verify(self, *, rerun: bool = False) -> "Verification":
        """Recompute the study's hashes and checks. With `rerun`, repeat its trials and notebooks too, and compare."""
        from arc_jupyter.pipeline.verification import verify_study

        report = run_sync(verify_study(self._session(), rerun))
        report.problems, report.notes = self._naming_the_folder(report.problems), self._naming_the_folder(report.notes)
        return report

    def record(self, folder: str | Path) -> "RecordingContents":
        """Save the replies and decisions, so that `Study(..., recording=folder)` can replay them.

        Returns the list of your files that were copied with them.
        """
        from arc_jupyter.experiment.user_code import script_files
        from arc_jupyter.privacy.recording import save_recording

        stored = load_settings(read_manifest(self.directory).settings, FIXED_IN_REPLAY)
        return save_recording(self.directory, Path(folder).expanduser().absolute(), script_files(stored))

    def _naming_the_folder(self, messages: list[str]) -> list[str]:
        return [for_study(message, self.directory) for message in messages]

    def _session(self) -> "Session":
        from arc_jupyter.pipeline.session import Session

        return Session(self.directory, read_manifest(self.directory), self.settings, process_for, self._model)

    def _advance(self, far_enough: Callable[[str], bool], on_event: Listener | None) -> str | None:
        from arc_jupyter.pipeline.runner import Runner
        from arc_jupyter.views.saved_notebook import save_notebook

        watch = type(self)._watch
        with watch(self) if watch and not on_event else nullcontext(on_event or unheard) as listener:

            async def advance(root: Path) -> str | None:
                self.directory = root
                with about_study(root):
                    return await Runner(self._session(), listener).advance(far_enough, save_notebook)

            return run_sync(following(self.directory, advance))
