"""A study's state in brief. `arc status --json` and the sidebar print exactly this."""

from pathlib import Path
from typing import Literal

from arc_jupyter.errors import for_study
from arc_jupyter.journal.attempts import AttemptFailure
from arc_jupyter.journal.decisions import Decision
from arc_jupyter.journal.generated import kept_files
from arc_jupyter.journal.history import AUTOMATIC_RETURNS, History, StageState
from arc_jupyter.journal.live import Progress, read_progress, was_killed
from arc_jupyter.journal.recording import has_gone_live
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage

StudyState = Literal["ready", "running", "awaiting_input", "failed", "aborted", "done"]
Interruption = Literal["stopped", "crashed"]


class StageStatus(Record):
    number: int
    name: str
    title: str
    state: StageState
    attempts: int


class LoopStatus(Record):
    cause: str
    origin: int
    to: int


class Status(Record):
    directory: Path
    topic: str
    workflow: str
    state: StudyState
    interruption: Interruption | None = None
    """Why a study that is ready stands in the middle of a stage."""
    stages: list[StageStatus]
    decision: Decision | None
    failure: AttemptFailure | None
    loops: list[LoopStatus]
    usage: Usage
    progress: Progress | None
    replayed: bool
    """Every reply so far came from a recording."""
    went_live: bool = False
    """It began as a replay, and a live model has been asked since."""
    paper: Path | None
    kept: list[Path] = []
    """People's versions of generated files that were written anew."""
    notice: str = ""
    """Why the tests of a study that an earlier version analysed should be recomputed, and how."""


def read_status(root: Path) -> Status:
    progress = read_progress(root)
    history = History(root)
    frontier = history.frontier
    failure = frontier.current.failure if frontier and frontier.current else None
    if failure:
        said = {"message": for_study(failure.message, root), "remedy": for_study(failure.remedy, root)}
        failure = failure.model_copy(update=said)
    state: StudyState
    if history.pending:
        state = "awaiting_input"
    elif progress:
        state = "running"
    elif frontier is None:
        state = "done"
    else:
        state = "aborted" if history.aborted else "failed" if failure else "ready"
    paper = root / "paper" / "paper.pdf"
    # The folder counts a call in flight at its most, in case the runner dies. At a pause there is none, and the
    # runner's last report may be a moment behind.
    usage = progress.usage if progress and not history.pending else history.usage
    went_live = bool(history.manifest.recording) and (has_gone_live(root) or bool(usage.summary))
    return Status(
        directory=root,
        topic=history.manifest.topic,
        workflow=history.manifest.workflow,
        state=state,
        interruption=_interruption(history) if state == "ready" else None,
        stages=[
            StageStatus(
                number=stage.number,
                name=stage.name,
                title=stage.title,
                state="running" if progress and stage is frontier and stage.mark is None else stage.state,
                attempts=len(stage.attempts),
            )
            for stage in history.stages
        ],
        decision=history.pending,
        failure=failure,
        loops=[
            LoopStatus(
                cause=attempt.opening.cause,
                origin=history[attempt.opening.through].number,
                to=history[attempt.stage].number,
            )
            for attempt in history.attempts
            if attempt.opening.cause in (*AUTOMATIC_RETURNS, "reject", "rollback")
        ],
        usage=usage,
        progress=progress,
        replayed=bool(history.manifest.recording) and not went_live,
        went_live=went_live,
        paper=paper if paper.exists() else None,
        kept=kept_files(root),
    )


def _interruption(history: History) -> Interruption | None:
    if was_killed(history.root):
        return "crashed"
    attempt = history.frontier.current if history.frontier else None
    return "stopped" if attempt and attempt.frozen_inputs and not attempt.outcome else None
