"""Stage 17: the method and results are written first, and the rest with them in view."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from arc_jupyter.assurance.drafts import Sources, reject_if
from arc_jupyter.assurance.verifier import verify_manuscript
from arc_jupyter.errors import DeadEnd, Unacceptable
from arc_jupyter.paper.markup import citations
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.dossier import Dossier
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft, Outline, OutlinedSection

_ABSTRACT = OutlinedSection(
    heading="Abstract",
    kind="conclusion",
    purpose="The question, the design, the main results and their limit.",
    words=170,
)
# Chinese and Japanese are written without spaces, at about one word to two characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")


class WrittenSection(Record):
    heading: Text
    text: Text
    """The section's Markdown, without its heading."""


class WrittenSections(Record):
    sections: list[WrittenSection]


def _section_problems(section: WrittenSection, planned: OutlinedSection, sources: Sources) -> list[str]:
    own_heading = rf"\A#+\s*[\d.]*\s*{re.escape(planned.heading)}\s*\n"
    section.text, problems = sources.examine(planned.heading, re.sub(own_heading, "", section.text, flags=re.I).strip())
    if (words := len(_WORD.findall(section.text))) < planned.words / 2:
        problems.append(f"The section has {words} words, and should have about {planned.words}.")
    if planned.kind == "related_work" and sources.cards and not citations(section.text):
        problems.append("The section cites nothing. Cite the cards that it discusses, as [@key].")
    if re.search(r"^#{1,2} ", re.sub(r"(?s)```.*?```", "", section.text), re.MULTILINE):
        problems.append("Subsections start with ###.")
    return [f"{planned.heading}: {problem}" for problem in problems]


async def _write(
    dossier: Dossier,
    step: str,
    outline: Outline,
    wanted: Sequence[OutlinedSection],
    written: Mapping[str, Section],
    earlier: Mapping[str, Section],
) -> dict[str, Section]:
    if not wanted:
        return {}
    headings = [planned.heading for planned in wanted]
    material = dossier.material | {
        "pictures": list(dossier.pictures),
        "outline": {"title": outline.title, "sections": {item.heading: item.purpose for item in outline.sections}},
        "written": {heading: section.text for heading, section in written.items()},
        "write": [planned.model_dump() | ({"kind": "abstract"} if planned is _ABSTRACT else {}) for planned in wanted],
        "earlier_text": {heading: earlier[heading].text for heading in headings if heading in earlier},
    }

    def check(reply: WrittenSections) -> None:
        if sorted(section.heading for section in reply.sections) != sorted(headings):
            raise Unacceptable(f"Give exactly these sections, under these headings: {', '.join(headings)}.")
        plans = dict(zip(headings, wanted, strict=True))
        found = (_section_problems(section, plans[section.heading], dossier.sources) for section in reply.sections)
        reject_if([problem for problems in found for problem in problems])

    reply = await dossier.asker.ask(
        step, "paper-section", material, returns=WrittenSections, check=check, images=list(dossier.pictures.values())
    )
    return {section.heading: Section(heading=section.heading, text=section.text) for section in reply.sections}


async def _write_all(dossier: Dossier, outline: Outline, earlier: Mapping[str, Section]) -> list[Section]:
    """The abstract first, then the outline's sections, then any other that a person locked."""
    locked = {heading: section for heading, section in earlier.items() if section.locked}
    order = [_ABSTRACT, *outline.sections]
    open_sections = [planned for planned in order if planned.heading not in locked]
    core = [planned for planned in open_sections if planned.kind in ("method", "results")]
    written = locked | await _write(dossier, "results", outline, core, locked, earlier)
    rest = [planned for planned in open_sections if planned not in core]
    written |= await _write(dossier, "framing", outline, rest, written, earlier)
    return [*(written.pop(planned.heading) for planned in order), *written.values()]


def _verified(manuscript: Manuscript, dossier: Dossier) -> Draft:
    sources = dossier.sources
    texts = [("Abstract", manuscript.abstract), *((section.heading, section.text) for section in manuscript.sections)]
    problems = [problem for heading, text in texts for problem in sources.examine(heading, text)[1]]
    if len({text for _, text in texts}) < len(texts):
        problems.append("Two sections have the same text.")
    reject_if(problems)
    draft, problems = verify_manuscript(manuscript, sources.registry, sources.cards)
    reject_if(problems)
    return draft


def _accept_draft(ctx: StageContext, edited: Draft, current: Draft, outline: Outline, **inputs: Any) -> Draft:
    """A person writes the words. The exhibits, sources and disclosure stay as code made them."""
    words = {name: getattr(edited.manuscript, name) for name in ("title", "abstract", "sections")}
    return _verified(current.manuscript.model_copy(update=words), Dossier(ctx, **inputs))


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
    abstract, *sections = await _write_all(dossier, outline, _earlier_sections(ctx, dossier))
    manuscript = Manuscript(
        title=outline.title,
        abstract=abstract.text,
        sections=sections,
        tables=analysis.tables if analysis else [],
        figures=analysis.figures if analysis else [],
        bibliography=[card.paper for card in dossier.sources.cards],
        disclosure=dossier.disclosure,
    )
    try:
        draft = _verified(manuscript, dossier)
    except Unacceptable as problem:
        raise DeadEnd(f"The draft does not verify. {problem.message}", "Resume to have it written again.") from None
    if draft.findings:
        ctx.signals["quality"] = sum(item.verdict == "supported" for item in draft.findings) / len(draft.findings)
    return draft


def _earlier_sections(ctx: StageContext, dossier: Dossier) -> dict[str, Section]:
    """Locked sections are kept while they still verify. Guidance at this stage revises the others in place."""
    if not isinstance(ctx.previous, Draft):
        return {}
    manuscript, kept = ctx.previous.manuscript, {}
    for section in (Section(heading="Abstract", text=manuscript.abstract), *manuscript.sections):
        if section.locked and dossier.sources.examine(section.heading, section.text)[1]:
            ctx.note(f"Your locked section {section.heading} no longer matches the results, so it was revised.")
            kept[section.heading] = section.model_copy(update={"locked": False})
        elif section.locked or ctx.cause == "guide":
            kept[section.heading] = section
    return kept
