"""Stage 17: the paper is written, and each of its claims is read and judged."""

from dataclasses import replace
from typing import Any

from arc_jupyter.errors import DeadEnd, reject_if
from arc_jupyter.paper.source.parts import named_parts
from arc_jupyter.paper.source.problems import part_problems
from arc_jupyter.pipeline.claims import claim_check, edited_draft
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft, Outline
from arc_jupyter.writing.correcting import corrected
from arc_jupyter.writing.drafting import AuthorBrief, write_sections


def _accept_draft(ctx: StageContext, edited: Draft, current: Draft, outline: Outline, **inputs: Any) -> Draft:
    """A person writes the words and chooses the exhibits. The sources and the disclosure stay as code made them."""
    by_code = {name: getattr(current.manuscript, name) for name in ("bibliography", "disclosure")}
    manuscript, paper_inputs = edited.manuscript.model_copy(update=by_code), PaperInputs(ctx, **inputs)
    draft, unchanged = edited_draft(paper_inputs, manuscript, current), named_parts(current.manuscript).values()
    for spec in (spec for spec in (*manuscript.tables, *manuscript.figures) if spec not in unchanged):
        reject_if([problem for problem, _ in part_problems(spec, manuscript, paper_inputs.registry, ctx.root)])
    return draft


@stage("paper_draft", "Draft the paper", accept_edit=_accept_draft)
async def paper_draft(
    ctx: StageContext,
    outline: Outline,
    cards: Cards | None,
    synthesis: Synthesis | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
    decision: ResearchDecision | None,
) -> Draft:
    paper_inputs = PaperInputs(ctx, cards, synthesis, debate, evidence, analysis, decision)
    brief = AuthorBrief(paper_inputs.asker, paper_inputs.material, paper_inputs.pictures, paper_inputs.sources)
    abstract, *sections = await write_sections(brief, outline, _earlier_sections(ctx, paper_inputs))
    if len({section.text for section in (abstract, *sections)}) <= len(sections):
        raise DeadEnd("Two sections have the same text.", "Resume to have the draft written again.")
    manuscript = Manuscript(
        title=outline.title,
        abstract=abstract.text,
        sections=sections,
        tables=analysis.tables if analysis else [],
        figures=analysis.figures if analysis else [],
        bibliography=[card.paper for card in paper_inputs.sources.cards],
        disclosure=paper_inputs.disclosure,
    )
    known = ctx.previous.readings if isinstance(ctx.previous, Draft) and ctx.cause in ("guide", "gate") else []
    material = {"results": paper_inputs.material.get("results")}
    check = replace(claim_check(paper_inputs), before_review=True)
    done = await corrected(check, manuscript, known, material, paper_inputs.sources.examine)
    ctx.needs_person = done.reason_to_pause
    if findings := [finding for finding in done.checked.findings if finding.kind != "other_work"]:
        ctx.signals["quality"] = sum(finding.verdict == "supported" for finding in findings) / len(findings)
    return Draft(manuscript=done.manuscript, findings=done.checked.findings, readings=done.checked.readings)


def _earlier_sections(ctx: StageContext, paper_inputs: PaperInputs) -> dict[str, Section]:
    """Locked sections are kept while their references resolve. Guidance at this stage revises the others in place."""
    if not isinstance(ctx.previous, Draft):
        return {}
    manuscript, kept = ctx.previous.manuscript, {}
    for section in (Section(heading="Abstract", text=manuscript.abstract), *manuscript.sections):
        if section.locked and paper_inputs.sources.problems(section.text):
            ctx.note(f"Your locked section {section.heading} no longer matches the results, so a new one is suggested.")
            kept[section.heading] = section.model_copy(update={"locked": False})
        elif section.locked or ctx.cause == "guide":
            kept[section.heading] = section
    return kept
