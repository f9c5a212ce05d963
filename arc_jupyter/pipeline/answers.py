"""Answering a decision, and taking back an answer that a recording cannot follow. Every door comes through here."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from arc_jupyter.errors import ArcError, BadInput, DecisionClosed, Unacceptable
from arc_jupyter.journal.attempts import Opening, Outcome
from arc_jupyter.journal.decisions import Action, Actor, Answer, save_answer, save_decision
from arc_jupyter.journal.files import as_yaml
from arc_jupyter.journal.history import History, StageHistory
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.recording import Replayer, has_gone_live, load_recording
from arc_jupyter.pipeline.contract import Process, stage_inputs
from arc_jupyter.pipeline.pauses import remember_answer
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.base import field_problems, now

Edited = BaseModel | Mapping[str, Any]

_MANUSCRIPT_FILES = ("manuscript.md", "authorship.json")


def answer_decision(
    session: Session,
    decision_id: str,
    action: str,
    text: str,
    *,
    edited: Edited | None,
    to: str | int | None,
    by: Actor,
) -> Answer:
    """Needs no lock, since the first answer to be saved stands."""
    history = History(session.root)
    pending = history.pending
    if pending is None or pending.id != decision_id:
        raise _closed(history, decision_id)
    answer = _compose(session, history, history[pending.stage], decision_id, action, text, edited, to, by)
    if not save_answer(session.root, answer):
        raise _closed(History(session.root), decision_id)
    settle(session.root)
    _edit_the_file(session, answer)
    _learn_from(session, answer)
    return answer


def intervene(session: Session, stage: str | int, text: str, edited: Edited | None, by: Actor) -> Answer:
    """Edit a stage, or with no edit have it run again, whether or not the study waits there."""
    with study_lock(session.root):
        history = History(session.root)
        target = history[stage]
        if target.current is None:
            raise BadInput(f"Stage {target.number} ({target.title}) has no current result.", "Run up to it first.")
        waiting = history.pending if history.frontier is target else None
        answer_id = waiting.id if waiting else f"{target.number:02}-{target.current.number}-unasked"
        answer = _compose(
            session, history, target, answer_id, "edit" if edited else "rollback", text, edited, stage, by
        )
        save_answer(session.root, answer)
        _apply(history, answer, pause=waiting is not None)
    _edit_the_file(session, answer)
    _learn_from(session, answer)
    return answer


def settle(root: Path) -> History:
    """Carry out an answer that has been given and not yet acted on. Doing so twice changes nothing."""
    history = History(root)
    if history.pending:
        save_decision(root, history.pending)
    answer = history.answer_at(history.frontier) if history.frontier else None
    if answer is None or answer.action in ("approve", "abort"):
        return history
    _apply(history, answer, pause=True)
    return settle(root)


def _apply(history: History, answer: Answer, pause: bool) -> None:
    target = history[answer.target]
    if answer.edited is not None:
        # The output goes first: an attempt exists only once it is opened, so a crash leaves no half edit.
        reason = "Your edit is saved. Approve it to go on." if pause else ""
        target.next_attempt.finish(answer.edited, Outcome(pause=reason, going_back=answer.going_back))
    through = "" if answer.action == "edit" else answer.stage_name
    target.reopen(Opening.model_validate({"cause": answer.action, "reason": answer.text, "through": through}))


def _compose(
    session: Session,
    history: History,
    stage: StageHistory,
    answer_id: str,
    action: str,
    text: str,
    edited: Edited | None,
    to: str | int | None,
    by: Actor,
) -> Answer:
    assert stage.current is not None
    if action not in get_args(Action):
        raise BadInput(f"{action!r} is not an answer.", f"Choose from: {', '.join(get_args(Action))}.")
    if action in ("reject", "guide") and not text.strip():
        raise BadInput(f"To {action}, say what should change.", "Your words go to the model that does the work again.")
    if (action == "edit") != (edited is not None):
        raise BadInput("An edited output goes with the answer 'edit', and only with it.")
    fields = {"id": answer_id, "stage_name": stage.name, "attempt": stage.current.number, "action": action}
    answer = Answer.model_validate(fields | {"text": text.strip(), "by": by})
    if action == "rollback":
        if to is None or history[to].number > stage.number:
            raise BadInput("A rollback needs the stage to return to.", f"Name one from 1 to {stage.number}.")
        answer.target = history[to].name
    elif action == "reject":
        answer.target = rejection_target(session.process, history, stage.name)
    elif action in ("edit", "guide"):
        answer.target = stage.name
    if edited is not None:
        _check_edit(session, history, stage, edited, answer)
    return answer


# Code that does not serve the plan usually means that the plan must change.
_REJECTION_RETURNS = {"code_generation": "experiment_design"}


def rejection_target(process: Process, history: History, stage: str) -> str:
    target = process.gates.get(stage) or _REJECTION_RETURNS.get(stage, stage)
    return target if target in history.manifest.stages and history[target].state != "not_applicable" else stage


def _check_edit(session: Session, history: History, at: StageHistory, edited: Edited, answer: Answer) -> None:
    stage = session.process[at.name]
    if stage.accept_edit is None or not (at.current and at.current.has_output):
        raise BadInput(
            f"The result of stage {at.number} ({at.title}) cannot be edited: code measured or assembled it.",
            "Give guidance, or edit the stage that it was made from.",
        )
    current = at.current.output(stage.output_type)
    ctx = session.context(history, at.current)
    try:
        proposed = stage.output_type.model_validate(edited.model_dump() if isinstance(edited, BaseModel) else edited)
        accepted = stage.accept_edit(ctx, proposed, current, **stage_inputs(session.process, history, stage))
    except ValidationError as error:
        raise BadInput(f"The edit was not saved. {field_problems(error)}", "Correct it and try again.") from None
    except Unacceptable as problem:
        raise BadInput(f"The edit was not saved. {problem.message}", problem.remedy) from None
    if accepted == current:
        raise BadInput("The edit changes nothing.", "Approve the stage as it is, or change something first.")
    answer.edited, answer.going_back = accepted.model_dump(mode="json"), ctx.going_back
    lines = difflib.unified_diff(
        as_yaml(current).splitlines(), as_yaml(accepted).splitlines(), "before", "after", n=2, lineterm=""
    )
    answer.diff = "\n".join(lines)


def _closed(history: History, decision_id: str) -> DecisionClosed:
    earlier = history.answers.get(decision_id)
    return DecisionClosed(
        f"Decision {decision_id} was already answered: {earlier.action}."
        if earlier
        else f"Decision {decision_id} is not open.",
        f"The open one is {history.pending.id}." if history.pending else "No decision is waiting.",
    )


def _edit_the_file(session: Session, answer: Answer) -> None:
    """An edit of a draft shows in `manuscript.md` at once, or else when that can be read again."""
    if answer.edited and "manuscript" in answer.edited:
        from arc_jupyter.pipeline.manuscript.store import open_manuscript

        with suppress(ArcError), open_manuscript(session):
            pass


def _learn_from(session: Session, answer: Answer) -> None:
    with suppress(ArcError):  # the answer stands even where the home folder cannot be written
        remember_answer(session.settings.home, session.manifest.id, answer)
        if session.settings.memory:
            session.lessons.add(
                *session.learner.from_feedback(answer.target or answer.stage_name, answer.action, answer.text)
            )


def departure(history: History) -> Answer | None:
    """The first answer that the recording cannot follow. None once a live model has been paid to follow it."""
    recording = history.manifest.recording
    if not recording or has_gone_live(history.root):
        return None
    return Replayer(history.root, [load_recording(recording)], live=False).unrecorded_answer


def return_to_recording(root: Path) -> Path:
    """Take back that answer and all that followed from it. Returns the folder in which they are kept."""
    with study_lock(root):
        history = History(root)
        first = departure(history)
        if first is None:
            raise BadInput("No answer has led this study off a recording.")
        answers = [answer for answer in history.answers.values() if answer.time >= first.time]
        paths = [attempt.folder for attempt in reversed(history.attempts) if attempt.opening.opened >= first.time]
        if any("manuscript" in (answer.edited or {}) for answer in answers):
            paths += [root / name for name in _MANUSCRIPT_FILES]
        paths += [root / "decisions" / f"{answer.id}.answer.json" for answer in reversed(answers)]
        aside = root / "taken_back" / f"{now():%Y%m%d-%H%M%S-%f}"
        for path in filter(Path.exists, paths):
            target = aside / path.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    return aside
