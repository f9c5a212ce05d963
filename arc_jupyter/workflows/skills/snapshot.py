"""What skills may know of a finished study: its handover, and what it concluded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import read_if_present
from arc_jupyter.journal.history import History
from arc_jupyter.paper.ready_made import default_exhibits
from arc_jupyter.pipeline.contract import StageContext, latest_output
from arc_jupyter.pipeline.material import exhibit_notes, hypothesis_notes
from arc_jupyter.schema.analysis import Analysis, Findings, ResearchDecision
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Card
from arc_jupyter.settings import Settings
from arc_jupyter.skills.results_listing import briefing
from arc_jupyter.skills.signatures import Signature
from arc_jupyter.workflows.catalog import process_for
from arc_jupyter.workflows.handover import Documents, Handover, as_documents, hand_over, received

_FILE = "conclusions.json"


class Conclusions(Record):
    format_version: Literal[1] = 1
    question: str
    authors: list[str]
    findings: Findings | None
    must_disclose: list[str]


@dataclass(frozen=True)
class Snapshot:
    handover: Handover
    conclusions: Conclusions
    registry: Registry

    @property
    def cards(self) -> list[Card]:
        return self.handover.cards.cards if self.handover.cards else []

    @cached_property
    def exhibits(self) -> list[TableSpec | FigureSpec]:
        assert self.handover.evidence is not None
        tables, figures = default_exhibits(self.registry, self.handover.evidence.figures)
        return [*tables, *figures]

    def material(self, *, with_exhibits: bool) -> dict[str, object]:
        trials = self.registry.trials
        return {
            "results": briefing(self.registry),
            "study": self.conclusions.model_dump(include={"question", "findings", "must_disclose"}),
            "hypotheses": hypothesis_notes(self.handover.debate),
            "plan": trials and trials.plan.model_dump(include={"summary", "conditions", "datasets", "metrics"}),
            "exhibits": exhibit_notes(self.exhibits) if with_exhibits else {},
        }


def open_snapshot(ctx: StageContext, signature: Signature) -> Snapshot | None:
    """None if no study was given, or the skill does not list that tool."""
    conclusions = read_if_present(ctx.root / "inputs" / _FILE, Conclusions)
    if conclusions is None or "study" not in signature.allowed_tools:
        return None
    handover = received(ctx)
    assert handover.evidence is not None
    return Snapshot(handover, conclusions, Registry.load(ctx.root, handover.evidence))


def snapshot_documents(history: History, settings: Settings) -> Documents:
    """The files for `inputs/`."""
    handover = hand_over(history)
    if handover.evidence is None:
        raise BadInput(f"The study in {history.root} has no measurements.", "Name another, or leave it out.")
    process = process_for(history.manifest.workflow, settings, history.manifest.inputs)
    analysis = latest_output(process, history, Analysis)
    decision = latest_output(process, history, ResearchDecision)
    conclusions = Conclusions(
        question=history.manifest.topic,
        authors=[] if settings.anonymous else settings.authors,
        findings=analysis.findings if analysis else None,
        must_disclose=decision.weaknesses if decision else [],
    )
    return as_documents(handover, history.root) | {_FILE: conclusions}
