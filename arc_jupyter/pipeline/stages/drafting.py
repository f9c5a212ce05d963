"""Stages 16 and 17: the paper is outlined and written, and each of its claims is read and judged."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import ArcError, DeadEnd, reject_if
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.source.parts import named_parts
from arc_jupyter.paper.source.problems import part_problems
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import values_in
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft, Outline
from arc_jupyter.writing.correcting import corrected
from arc_jupyter.writing.drafting import AuthorBrief, write_sections

_WORDS = {"lite": 2400, "balanced": 3000, "max": 4200, "beast": 5500}


def _structure_problems(outline: Outline, sources: Sources) -> Iterator[str]:
    needed = ["introduction", *(("method", "results", "discussion") if sources.registry else ("conclusion",))]
    if sources.cards and not sources.registry:
        needed.append("related_work")
    kinds = {section.kind for section in outline.sections}
    yield from (f"The outline needs a section of the kind {kind}." for kind in needed if kind not in kinds)
    for heading, times in Counter(section.heading.casefold() for section in outline.sections).items():
        if times > 1 or heading in ("abstract", "references"):
            yield f"Leave out the extra section {heading!r}."
    names = [exhibit_name(exhibit) for exhibit in sources.exhibits]
    extra = {exhibit_name(exhibit) for exhibit in sources.exhibits if getattr(exhibit, "supplement", False)}
    placed = [name for section in outline.sections for name in section.exhibits if name not in extra]
    names = [name for name in names if name not in extra]
    if sorted(placed) != sorted(names):
        yield f"Place each exhibit in exactly one section, and no others: {', '.join(names) or 'there are none'}."


def _evidence_problems(outline: Outline, sources: Sources) -> Iterator[str]:
    known = {card.paper.key for card in sources.cards} | {exhibit_name(exhibit) for exhibit in sources.exhibits}
    for item in (item for section in outline.sections for claim in section.claims for item in claim.evidence):
        key = item.strip("{}[]@ ")
        if key in known:
            continue
        if sources.registry is None:
            yield f"{item} is not the key of a card."
            continue
        try:
            sources.registry.resolve(key)
        except ArcError as error:
            yield f"{item} is neither a paper's key nor a result. {error}"


def _checked_outline(outline: Outline, sources: Sources, to_write: Sequence[str] = ()) -> Outline:
    """`to_write` are the headings that the author's draft leaves empty."""
    if absent := [heading for heading in to_write if heading not in {item.heading for item in outline.sections}]:
        reject_if([f"The author's draft needs sections under exactly these headings: {', '.join(absent)}."])
    title_problems = sources.examine("Abstract", outline.title)[1]
    reject_if([*title_problems, *_structure_problems(outline, sources), *_evidence_problems(outline, sources)])
    return outline


def _accept_outline(ctx: StageContext, edited: Outline, _current: Outline, **inputs: Any) -> Outline:
    return _checked_outline(edited, PaperInputs(ctx, **inputs).sources)


@stage("paper_outline", "Outline the paper", accept_edit=_accept_outline)
async def paper_outline(
    ctx: StageContext,
    cards: Cards | None,
    synthesis: Synthesis | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
    decision: ResearchDecision | None,
) -> Outline:
    paper_inputs = PaperInputs(ctx, cards, synthesis, debate, evidence, analysis, decision)
    material = paper_inputs.material | {
        "code": None,
        "results": None,
        "values": values_in(analysis.findings, paper_inputs.registry) if analysis and paper_inputs.registry else None,
        "total_words": _WORDS[ctx.settings.effort],
        "page_limit": ctx.settings.page_limit,
        "last_headings": [section.heading for section in ctx.previous.sections]
        if isinstance(ctx.previous, Outline)
        else None,
    }
    return await paper_inputs.asker.ask(
        "outline",
        "paper-outline",
        material,
        returns=Outline,
        check=lambda outline: _checked_outline(outline, paper_inputs.sources, ctx.inputs.get("to_write", ())),
    )


def _accept_draft(ctx: StageContext, edited: Draft, current: Draft, outline: Outline, **inputs: Any) -> Draft:
    """A person writes the words and chooses the exhibits. The sources and the disclosure stay as code made them."""
    by_code = {name: getattr(current.manuscript, name) for name in ("bibliography", "disclosure")}
    manuscript, paper_inputs = edited.manuscript.model_copy(update=by_code), PaperInputs(ctx, **inputs)
    draft, unchanged = paper_inputs.edited_draft(manuscript, current), named_parts(current.manuscript).values()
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
    check = replace(paper_inputs.claim_check, before_review=True)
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
