"""Questions that a person puts to the model about a stage. They change nothing in the study."""

from contextlib import aclosing
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest, read_record, write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.steps import Journal
from arc_jupyter.pipeline.session import Session
from arc_jupyter.privacy.code import with_files_shown
from arc_jupyter.schema.base import Record, Text, now


class DiscussionReply(Record):
    answer: Text


class DiscussionTurn(Record):
    role: str
    question: str
    answer: str
    time: datetime = Field(default_factory=now)


def read_turns(root: Path, stage: str, attempt: int) -> list[DiscussionTurn]:
    """Up to this attempt: a person's questions outlast an edit or a new attempt."""
    paths = (path for n in range(1, attempt + 1) for path in (root / "discussions").glob(f"{stage}-{n}-*.json"))
    turns = (read_record(path, DiscussionTurn) for path in paths)
    return sorted(turns, key=lambda turn: turn.time)


async def discuss(session: Session, stage: str | int, question: str, role: str) -> DiscussionTurn:
    at = History(session.root)[stage]
    attempt = at.attempts[-1] if at.attempts else None
    if attempt is None or not attempt.has_output:
        raise BadInput(f"Stage {at.number} ({at.title}) has no result to discuss.", "Run it first.")
    if not question.strip():
        raise BadInput("The question is empty.")
    output = attempt.output(session.process[at.name].output_type)
    roles = [voice.role for voice in getattr(output, "voices", [])]
    if role and role not in roles:
        raise BadInput(
            f"No {role} took part in this stage.", f"Ask one of: {', '.join(roles)}." if roles else "Name no role."
        )
    earlier = read_turns(session.root, at.name, attempt.number)
    name = f"{at.name}-{attempt.number}-{digest(role, question, len(earlier))[:8]}"
    material = {
        "topic": session.manifest.topic,
        "stage": at.title,
        "result": _without_trial_files(with_files_shown(output.model_dump(mode="json"))),
        "your_role": role,
        "conversation": [turn.model_dump(exclude={"time"}) for turn in earlier],
        "question": question,
    }
    async with aclosing(session.models):
        session.models.require()
        asker = session.asker(Journal(session.root / "discussions", "discussion"))
        response = await asker.ask(name, "discuss", material, returns=DiscussionReply)
    turn = DiscussionTurn(role=role, question=question, answer=response.answer)
    write_whole(session.root / "discussions" / f"{name}.json", turn)
    return turn


def _without_trial_files(dump: Any) -> Any:
    """A trial may name a file after a subject, and no question turns on such a list."""

    def is_trial_file(item: Any) -> bool:
        path = item.get("path") if isinstance(item, dict) else item
        return isinstance(path, str) and path.startswith("trials/")

    if isinstance(dump, list):
        return [_without_trial_files(item) for item in dump if not is_trial_file(item)]
    return {name: _without_trial_files(value) for name, value in dump.items()} if isinstance(dump, dict) else dump
