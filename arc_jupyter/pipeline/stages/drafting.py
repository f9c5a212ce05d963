"""Stage 17: the paper is written, and each of its claims is read and judged."""

from typing import Any

from arc_jupyter.errors import DeadEnd
from arc_jupyter.pipeline.claims import claim_check, edited_draft
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.dossier import Dossier
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft, Outline
from arc_jupyter.writing.correcting import corrected
from arc_jupyter.writing.drafting import Brief, write_sections


def _accept_draft(ctx: StageContext, edited: Draft, current: Draft, outline: Outline, **inputs: Any) -> Draft:
    """A person writes the words. The exhibits, sources and disclosure stay as code made them."""
    words = {name: getattr(edited.manuscript, name) for name in ("title", "abstract", "sections")}
    return edited_draft(Dossier(ctx, **inputs), current.manuscript.model_copy(update=words), current)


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
    dossier = Dossier(ctx, cards, synthesis, debate, evidence, analysis, decision)
    brief = Brief(dossier.asker, dossier.material, dossier.pictures, dossier.sources)
    abstract, *sections = await write_sections(brief, outline, _earlier_sections(ctx, dossier))
    if len({section.text for section in (abstract, *sections)}) <= len(sections):
        raise DeadEnd("Two sections have the same text.", "Resume to have the draft written again.")
    manuscript = Manuscript(
        title=outline.title,
        abstract=abstract.text,
        sections=sections,
        tables=analysis.tables if analysis else [],
        figures=analysis.figures if analysis else [],
        bibliography=[card.paper for card in dossier.sources.cards],
        disclosure=dossier.disclosure,
    )
    known = ctx.previous.readings if isinstance(ctx.previous, Draft) and ctx.cause in ("guide", "gate") else []
    material = {"results": dossier.material.get("results")}
    done = await corrected(claim_check(dossier), manuscript, known, material, dossier.sources.examine)
    ctx.needs_person = done.reason_to_pause
    if findings := [finding for finding in done.checked.findings if finding.kind != "other_work"]:
        ctx.signals["quality"] = sum(finding.verdict == "supported" for finding in findings) / len(findings)
    return Draft(manuscript=done.manuscript, findings=done.checked.findings, readings=done.checked.readings)


def _earlier_sections(ctx: StageContext, dossier: Dossier) -> dict[str, Section]:
    """Locked sections are kept while their references resolve. Guidance at this stage revises the others in place."""
    if not isinstance(ctx.previous, Draft):
        return {}
    manuscript, kept = ctx.previous.manuscript, {}
    for section in (Section(heading="Abstract", text=manuscript.abstract), *manuscript.sections):
        if section.locked and dossier.sources.problems(section.text):
            ctx.note(f"Your locked section {section.heading} no longer matches the results, so it was revised.")
            kept[section.heading] = section.model_copy(update={"locked": False})
        elif section.locked or ctx.cause == "guide":
            kept[section.heading] = section
    return kept
