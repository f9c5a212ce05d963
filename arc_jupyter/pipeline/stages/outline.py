"""Stage 16: the paper's sections, and the evidence behind each claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import ArcError, reject_if
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import values_in
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.writing import Outline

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


def _checked(outline: Outline, sources: Sources, to_write: Sequence[str] = ()) -> Outline:
    """`to_write` are the headings that the author's draft leaves empty."""
    if absent := [heading for heading in to_write if heading not in {item.heading for item in outline.sections}]:
        reject_if([f"The author's draft needs sections under exactly these headings: {', '.join(absent)}."])
    title_problems = sources.examine("Abstract", outline.title)[1]
    reject_if([*title_problems, *_structure_problems(outline, sources), *_evidence_problems(outline, sources)])
    return outline


def _accept_outline(ctx: StageContext, edited: Outline, _current: Outline, **inputs: Any) -> Outline:
    return _checked(edited, PaperInputs(ctx, **inputs).sources)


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
        check=lambda outline: _checked(outline, paper_inputs.sources, ctx.inputs.get("to_write", ())),
    )
