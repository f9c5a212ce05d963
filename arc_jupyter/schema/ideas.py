"""From a field's gaps to one proposal, and from a positive result to its ablations."""

from typing import Literal

from pydantic import Field

from arc_jupyter.schema.base import Record, StoredFile, Text
from arc_jupyter.schema.discovery import Hypothesis, HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Paper
from arc_jupyter.schema.plan import Condition

Signal = Literal["positive", "negative", "mixed", "inconclusive", "failed"]


class Idea(Record):
    id: str = Field(pattern=r"^I[0-9]+$")
    title: Text
    problem: Text
    """What is unsolved, and for whom it matters."""
    claim: Text
    """One sentence that could turn out false."""
    method: Text
    prediction: Text
    """What a small study will find if the claim holds."""
    refutation: Text
    papers: list[str] = []
    """Keys of the cards that it builds on."""
    query: Text
    """Keywords that would find a paper that has done it already."""
    feasibility: int = Field(ge=0, le=10)
    impact: int = Field(ge=0, le=10)
    seconds: float = Field(gt=0)
    """Estimated computing time of a convincing study."""


class Ideas(Record):
    ideas: list[Idea] = Field(min_length=1)


class Pilot(Record):
    signal: Signal
    """Computed from the planned tests and expectations. A pilot that failed says nothing about its idea."""
    reason: str
    evidence: Evidence | None = None


class Novelty(Record):
    verdict: Literal["novel", "incremental", "already done", "could not check"]
    reason: str
    nearest: list[Paper] = []


class Critique(Record):
    id: str
    score: int = Field(ge=1, le=10)
    objection: Text
    """The strongest one."""
    remedy: Text


class Candidate(Record):
    idea: Idea
    rejected: str = ""
    """Why it was turned away; empty while it stands."""
    pilot: Pilot | None = None
    novelty: Novelty | None = None
    critique: Critique | None = None


class IdeaBoard(Record):
    candidates: list[Candidate]
    """The best first."""

    @property
    def standing(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if not candidate.rejected]


class Method(Record):
    approach: list[Text] = Field(min_length=1, max_length=6)
    """Paragraphs."""
    hypotheses: list[Hypothesis] = Field(min_length=1, max_length=3)
    risks: list[Text] = Field(min_length=1, max_length=5)


class MethodReview(Record):
    weaknesses: list[Text] = Field(max_length=5)
    """The most serious first, each with its smallest remedy."""
    drift: bool
    """True if the method no longer addresses the frozen problem."""
    score: int = Field(ge=1, le=10)
    readiness: Literal["ready", "almost", "not_ready"]


class RefinementRound(Record):
    method: Method
    review: MethodReview


class Proposal(HypothesisDebate):
    """Its hypotheses feed the planner as a debate's do."""

    idea: str
    problem: str
    """Frozen before the first round."""
    rounds: list[RefinementRound]
    kept: int
    """The number of the round that is proposed."""
    stopped_because: str
    reviewer: str
    """Who reviewed it, and whether that review is independent."""

    @property
    def best(self) -> RefinementRound:
        return self.rounds[self.kept - 1]


class Ablation(Record):
    condition: Condition
    of: str
    """The name of the condition that it takes one part away from."""
    expect: Literal["higher", "lower"]
    """Its primary metric against that condition's, if the part matters."""


class Ablations(Record):
    reason: Text
    ablations: list[Ablation]


class Deliverables(Record):
    files: list[StoredFile]
