"""Decisions, their answers, and what a person has typed and not yet sent. The first answer to a decision stands."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from arc_jupyter.errors import AwaitingDecision
from arc_jupyter.journal.files import read_if_present, read_record, write_once, write_whole
from arc_jupyter.schema.base import GoBack, Record, now

Action = Literal["approve", "reject", "edit", "guide", "rollback", "abort"]
Actor = Literal["human", "scripted", "agent"]


class Decision(Record):
    id: str
    """Holds the stage, the attempt and the start of its output's hash, so it can name nothing else."""
    stage: int
    stage_name: str
    title: str
    attempt: int
    subject: str
    """SHA-256 of the output that is being decided."""
    reason: str

    @property
    def how_to_answer(self) -> str:
        return (
            f'Answer in its panel, with study.decide("{self.id}", "approve"), or with: arc decide DIR {self.id} approve'
        )

    def as_error(self) -> AwaitingDecision:
        return AwaitingDecision(f"Stage {self.stage} ({self.title}) waits for your decision. {self.how_to_answer}")


class Answer(Record):
    id: str
    stage_name: str
    attempt: int
    action: Action
    text: str = ""
    by: Actor = "human"
    target: str = ""
    """The stage that runs again."""
    edited: dict[str, Any] | None = None
    diff: str = ""
    going_back: GoBack | None = None
    """Where the edited output sends the study."""
    time: datetime = Field(default_factory=now)


def save_decision(root: Path, decision: Decision) -> None:
    path = root / "decisions" / f"{decision.id}.json"
    if not path.exists():
        write_once(path, decision)


def save_answer(root: Path, answer: Answer) -> bool:
    """False if the decision has an answer already."""
    return write_once(root / "decisions" / f"{answer.id}.answer.json", answer)


def read_answers(root: Path) -> list[Answer]:
    answers = (read_record(path, Answer) for path in (root / "decisions").glob("*.answer.json"))
    return sorted(answers, key=lambda answer: answer.time)


class Drafts(Record):
    """Kept in the study, so that no restart loses them. Both by the title of the drawer that they were typed in."""

    edits: dict[str, Any] = {}
    words: dict[str, str] = {}


def read_drafts(root: Path, decision_id: str) -> Drafts:
    return read_if_present(_drafts_path(root, decision_id), Drafts) or Drafts()


def save_drafts(root: Path, decision_id: str, drafts: Drafts) -> None:
    write_whole(_drafts_path(root, decision_id), drafts)


def _drafts_path(root: Path, decision_id: str) -> Path:
    return root / "decisions" / f"{decision_id}.drafts.json"
