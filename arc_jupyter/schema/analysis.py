"""What the measurements mean for the hypotheses."""

from typing import Literal

from pydantic import AliasChoices, Field

from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.discovery import Voice
from arc_jupyter.schema.figures import FigureSpec, TableSpec

Choice = Literal["proceed", "refine", "pivot"]


class Verdict(Record):
    hypothesis: str
    verdict: Literal["supported", "refuted", "inconclusive"]
    # Models are asked for `grounds`, since a provider may refuse a reply that has a field called reasoning.
    reasoning: Text = Field(validation_alias=AliasChoices("grounds", "reasoning"))
    """Markdown. Results are references such as {{ridge.diabetes.rmse.mean}}, never typed numbers."""


class Findings(Record):
    verdicts: list[Verdict]
    supported_claims: list[Text]
    unsupported_claims: list[Text] = []
    disputed: list[Text] = []
    method_gaps: list[Text] = []
    limitations: list[Text] = Field(min_length=1)
    evidence_rating: int = Field(ge=1, le=10)
    recommendation: Choice


class Analysis(Record):
    voices: list[Voice]
    findings: Findings
    tables: list[TableSpec]
    figures: list[FigureSpec]
    steer: str = ""
    """A person's direction for the decision that follows."""


class Judgement(Record):
    choice: Choice
    justification: Text
    """From the measurements, given as references."""
    next_steps: list[Text] = []
    """For refine or pivot: what to do differently."""


class ResearchDecision(Record):
    judgement: Judgement
    weaknesses: list[str] = []
    """What the paper must disclose."""
    preliminary: bool = False
