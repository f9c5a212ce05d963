"""Everything that a paper is written from, and that its claims are checked against."""

from dataclasses import dataclass, replace
from functools import cached_property

from arc_jupyter.analysis.assignment import own_notebook
from arc_jupyter.assurance.claim_check import ClaimCheck, ClaimContext
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.claims.objections import judge_parts
from arc_jupyter.assurance.submission import Code
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.methods import disclosure_of, how_split, how_tested
from arc_jupyter.experiment.user_code import users_code
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.material import (
    card_notes,
    code_listing,
    design_notes,
    exhibit_notes,
    hypothesis_notes,
    run_notes,
)
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.plan import Dataset, planned_names
from arc_jupyter.schema.results import ExecutedNotebook
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Draft
from arc_jupyter.skills.results_listing import briefing

# Findings and a narrative are left out: a number that was typed there is no more traceable for it.
_GIVEN = ("topic", "hypotheses", "plan", "design", "settings", "tests", "run")


@dataclass
class PaperInputs:
    """A survey has no evidence, and a write-up of results may have no literature."""

    ctx: StageContext
    cards: Cards | None = None
    synthesis: Synthesis | None = None
    debate: HypothesisDebate | None = None
    evidence: Evidence | None = None
    analysis: Analysis | None = None
    decision: ResearchDecision | None = None
    manuscript: Manuscript | None = None
    """Once there is one, its exhibits count, since a revision may change those of the analysis."""

    @cached_property
    def registry(self) -> Registry | None:
        return Registry.load(self.ctx.root, self.evidence) if self.evidence else None

    @property
    def asker(self) -> Asker:
        return self.ctx.asker.seeing(self.registry.fingerprint()) if self.registry else self.ctx.asker

    @property
    def exhibits(self) -> list[TableSpec | FigureSpec]:
        chosen = self.manuscript or self.analysis
        return [*chosen.tables, *chosen.figures] if chosen else []

    @property
    def unfinished_trials(self) -> list[str]:
        failures = self.evidence.failures if self.evidence else []
        return [f"{trial.condition} on {trial.dataset}, seed {trial.seed}" for trial in failures]

    @property
    def sources(self) -> Sources:
        return Sources(self.registry, self.cards.cards if self.cards else (), self.exhibits, self.ctx.own_labels)

    @cached_property
    def pictures(self) -> dict[str, bytes]:
        """The paper's figures, for the author to look at."""
        figures = self.analysis.figures if self.analysis else []
        shown = self.registry.for_models() if self.registry else None
        return {exhibit_name(spec): render_figure(spec, shown, self.ctx.root, "png") for spec in figures}

    @cached_property
    def material(self) -> dict[str, object]:
        """The same for every prompt about the paper, so that providers can cache it."""
        parts: dict[str, object] = {
            "topic": self.ctx.topic,
            "narrative": self.ctx.inputs.get("narrative"),
            "cards": card_notes(self.cards),
            "hypotheses": hypothesis_notes(self.debate),
        }
        if self.synthesis:
            parts |= {"themes": self.synthesis.themes, "gaps": self.synthesis.gaps}
        if self.evidence and self.registry and (trials := self.registry.trials):
            parts |= {
                "plan": trials.plan.model_dump(exclude={"demands", "needs_gpu", "seeds", "parameters"}),
                "settings": {f"setting.{name}": value for name, value in trials.parameters().items()},
                "splits": how_split(trials.plan),
                "tests": how_tested(trials),
            }
        if self.evidence and self.registry:
            parts |= {
                "design": design_notes(self.evidence),
                "code": code_listing(self.evidence),
                "run": run_notes(self.evidence),
                "results": briefing(self.registry.for_models()),
            }
        if self.analysis:
            parts["findings"] = self.analysis.findings.model_dump(exclude={"evidence_rating", "recommendation"})
        parts["exhibits"] = exhibit_notes(self.exhibits)
        if self.decision:
            parts["must_disclose"] = self.decision.weaknesses
        return parts

    @property
    def code(self) -> Code:
        evidence = self.evidence
        own = users_code(self.ctx.settings).files if evidence else []
        return Code(evidence.project.files if evidence and evidence.project else own, {file.path for file in own})

    @property
    def claim_check(self) -> ClaimCheck:
        ctx = self.ctx
        given = {name: item for name, item in self.material.items() if name in _GIVEN}
        grounds = ClaimContext(ctx.root, self.exhibits, self.code, given)
        return ClaimCheck(self.asker, ctx.settings, self.registry, self.sources.cards, grounds, ctx.own_sentences)

    def edited_draft(self, manuscript: Manuscript, current: Draft) -> Draft:
        """A person's edit is saved with no model. Its new sentences are read by the next stage that checks claims."""
        parts, before = parts_of(manuscript, self.registry), parts_of(current.manuscript, self.registry)
        sources = replace(self.sources, exhibits=[*manuscript.tables, *manuscript.figures])
        changed = [part for part in parts if part not in before]
        reject_if([problem for part in changed for problem in sources.examine(part.heading, part.text)[1]])
        reject_if(self.claim_check.untraceable(parts, before))
        checked = judge_parts(parts, current.readings, self.registry)
        return Draft(manuscript=manuscript, findings=checked.findings, readings=checked.readings)

    @property
    def disclosure(self) -> str:
        made = "completed from its author's draft" if "authors_draft" in self.ctx.inputs else "drafted"
        sentences = [f"This paper was {made} by a language model with arc-jupyter."]
        if self.evidence and not self.evidence.is_imported:
            causes = [back.cause for back in self.ctx.returns]
            pivots, refinements = causes.count("pivot"), causes.count("refine")
            sentences.append("Its results were measured and filled in by code.")
            if pivots or refinements:
                sentences.append(
                    f"They come from attempt {1 + pivots + refinements}, after {_counted(pivots, 'pivot')} "
                    f"and {_counted(refinements, 'refinement')}."
                )
            sentences += [_how_much_was_tried(self.evidence, notebook) for notebook in self.evidence.notebooks]
            if self.evidence.plan and any(map(_is_own_table, self.evidence.plan.datasets)):
                sentences.append(how_split(self.evidence.plan))
            if self.evidence.isolation == "unisolated":
                sentences.append("The experiments ran unisolated.")
        elif self.evidence:
            sentences.append("Its results were imported, and filled in by code; no experiment was run for it.")
            if self.debate:
                sentences.append("The hypotheses were stated after the results existed.")
        if self.registry and self.registry.trials:
            sentences += disclosure_of(self.registry.trials)
        if self.decision and self.decision.preliminary:
            sentences.append("It is a preliminary study, with few repeated measurements.")
        return " ".join([*sentences, "A person remains responsible for its claims."])


def disclosure_after_review(disclosure: str, before: Evidence | None, after: Evidence | None) -> str:
    """With the notebook's counts brought up to date, and with what was measured only once a review had asked."""
    if before is None or after is None or before == after:
        return disclosure
    old, new = own_notebook(before), own_notebook(after)
    added = []
    if after.results != before.results:
        added.append("Experiments were added after a machine-written review of the first results.")
    if new and new != old:
        if old:
            disclosure = disclosure.replace(_how_much_was_tried(before, old), _how_much_was_tried(after, new))
        if further := len(set(new.names) - set(old.names if old else ())):
            added.append(f"A notebook added {_counted(further, 'exploratory result')} after a machine-written review.")
    return " ".join([disclosure, *added])


def _is_own_table(dataset: Dataset) -> bool:
    return dataset.supervised is not None and dataset.origin != "bundled"


def _how_much_was_tried(evidence: Evidence, notebook: ExecutedNotebook) -> str:
    if not notebook.needs_sandbox:
        return "The author's own notebook was run afresh; what else was tried before it is not known."
    planned = len(planned_names(evidence.analyses).intersection(notebook.names))
    kept = sum(cell.kind == "code" for cell in notebook.cells)
    return (
        f"Its notebook registers {_counted(planned, 'planned result')} and "
        f"{_counted(len(notebook.names) - planned, 'exploratory result')}, and keeps {kept} of the "
        f"{_counted(notebook.cells_tried, 'code cell')} that were tried."
    )


def _counted(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def stored_readings(draft: Draft, gate: QualityReport | None) -> list[Reading]:
    return [*draft.readings, *(gate.readings if gate else ())]
