"""From reviews to a reply: concerns, a strategy, sourced statements and what the gates found."""

from typing import Literal

from pydantic import Field

from arc_jupyter.schema.base import Record, StoredFile, Text
from arc_jupyter.schema.evidence import Evidence

Gate = Literal["provenance", "commitment", "coverage", "length"]
Unit = Literal["characters", "words"]


class Raised(Record):
    reviewer: Text
    """A short name, such as R1."""
    quote: Text
    """The reviewer's own words."""
    summary: Text
    type: Literal["soundness", "evidence", "novelty", "clarity", "reproducibility", "question", "other"]
    severity: Literal["critical", "major", "minor"]


class Concern(Raised):
    id: str


class IssueBoard(Record):
    concerns: list[Concern] = Field(min_length=1)


class Move(Record):
    concern: str
    approach: Literal["clarify", "show_evidence", "concede", "disagree", "promise", "future_work", "ask_author"]
    plan: Text
    share: int = Field(ge=1, le=100)
    """Per cent of the reply's space."""
    analysis: str = ""
    """Only if <can_run> offers it: what to work out from the data, exactly enough to be carried out."""
    experiment: str = ""
    """Likewise, the new trials to run."""


class Tactics(Record):
    theme: Text
    moves: list[Move]
    wanted: list[Text] = []
    """Promises or experiments that would help, and that the author has not approved."""


class Strategy(Tactics):
    approved: list[Text] = []
    """What the author has agreed to promise, or has done. Only a person adds to it."""


class RequestedRuns(Record):
    account: str
    results: str = ""
    """What is new, as text that the reply may quote."""
    evidence: Evidence | None = None
    files: list[StoredFile] = []


class Quotation(Record):
    source: Literal["paper", "reviews", "evidence", "discussion"]
    quote: Text


class Grounds(Record):
    kind: Literal["fact", "derivation", "promise", "future_work", "courtesy"]
    quotes: list[Quotation] = []
    promise: int | None = None
    """The number of the approved promise that it makes."""


class Statement(Grounds):
    text: Text
    concerns: list[str] = []
    """The ids of those that it answers."""
    extended_only: bool = False
    """True to leave it out of the reply that must fit the limit."""


class Block(Record):
    gate: Gate
    subject: str
    """A statement or a concern, quoted."""
    reason: str
    by: Literal["code", "model"] = "code"

    def __str__(self) -> str:
        return f"{self.gate.capitalize()}: “{self.subject}” {self.reason}"


class WeakPoint(Record):
    reviewer: Text
    kind: Literal["weak_answer", "unsupported", "risky_promise", "contradiction", "tone", "alienating"]
    serious: bool
    problem: Text
    remedy: Text


class Letter(Record):
    """One text to paste."""

    to: str
    text: str
    length: int


class Rebuttal(Record):
    concerns: list[Concern]
    """Those of the board, and any that the coverage gate found overlooked."""
    statements: list[Statement]
    awaiting: list[str] = []
    """The ids of concerns that only the author can answer."""
    letters: list[Letter]
    extended: str = ""
    checklist: list[str] = []
    limit: int
    unit: Unit
    blocks: list[Block] = []
    weak_points: list[WeakPoint] = []
    """From the last stress test."""
    drafts: int = 1
    cross_family: bool = False


class RebuttalFiles(Record):
    files: list[StoredFile]
