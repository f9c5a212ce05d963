"""A paper's sections from its outline: the method and results first, and the rest with them in view."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.markup import citations, printed_values
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.writing import Outline, OutlinedSection

_ABSTRACT = OutlinedSection(
    heading="Abstract",
    kind="conclusion",
    purpose="The question, the design, the main results and their limit.",
    words=170,
)
_CORE = ("method", "results")
# Chinese and Japanese are written without spaces, at about one word to two characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")


@dataclass(frozen=True)
class AuthorBrief:
    """What the author of a paper is given."""

    asker: Asker
    material: Mapping[str, object]
    pictures: Mapping[str, bytes]
    sources: Sources


class WrittenSection(Record):
    heading: Text
    text: Text
    """The section's Markdown, without its heading."""


class WrittenSections(Record):
    sections: list[WrittenSection]


def _section_problems(section: WrittenSection, planned: OutlinedSection, sources: Sources) -> list[str]:
    own_heading = rf"\A#+\s*[\d.]*\s*{re.escape(planned.heading)}\s*\n"
    section.text = re.sub(own_heading, "", section.text, flags=re.I).strip()
    problems = sources.problems(section.text)
    if (words := len(_WORD.findall(section.text))) < planned.words / 2:
        problems.append(f"The section has {words} words, and should have about {planned.words}.")
    if planned.kind == "related_work" and sources.cards and not citations(section.text):
        problems.append("The section cites nothing. Cite the cards that it discusses, as [@key].")
    if re.search(r"^#{1,2} ", re.sub(r"(?s)```.*?```", "", section.text), re.MULTILINE):
        problems.append("Subsections start with ###.")
    return [f"{planned.heading}: {problem}" for problem in problems]


def _in_place_of_evidence(brief: AuthorBrief, written: Mapping[str, Section]) -> dict[str, object]:
    """Sections that frame the method and results work from those, so they need no code and only the values in use."""
    if brief.sources.registry is None:
        return {}
    texts = [*(section.text for section in written.values()), str(brief.material.get("findings", ""))]
    return {"code": None, "results": None, "values": printed_values(texts, brief.sources.registry)}


async def _write(
    brief: AuthorBrief,
    step: str,
    outline: Outline,
    wanted: Sequence[OutlinedSection],
    written: Mapping[str, Section],
    earlier: Mapping[str, Section],
) -> dict[str, Section]:
    if not wanted:
        return {}
    headings = [planned.heading for planned in wanted]
    is_framing = bool(written) and not any(planned.kind in _CORE for planned in wanted)
    material = {
        **brief.material,
        **(_in_place_of_evidence(brief, written) if is_framing else {}),
        "pictures": list(brief.pictures),
        "outline": {"title": outline.title, "sections": {item.heading: item.purpose for item in outline.sections}},
        "written": {heading: section.text for heading, section in written.items()},
        "write": [planned.model_dump() | ({"kind": "abstract"} if planned is _ABSTRACT else {}) for planned in wanted],
        "earlier_text": {heading: earlier[heading].text for heading in headings if heading in earlier},
    }

    def check(reply: WrittenSections) -> None:
        if sorted(section.heading for section in reply.sections) != sorted(headings):
            raise Unacceptable(f"Give exactly these sections, under these headings: {', '.join(headings)}.")
        plans = dict(zip(headings, wanted, strict=True))
        found = (_section_problems(section, plans[section.heading], brief.sources) for section in reply.sections)
        reject_if([problem for problems in found for problem in problems])

    reply = await brief.asker.ask(
        step, "paper-section", material, returns=WrittenSections, check=check, images=list(brief.pictures.values())
    )
    return {section.heading: Section(heading=section.heading, text=section.text) for section in reply.sections}


async def write_sections(brief: AuthorBrief, outline: Outline, earlier: Mapping[str, Section]) -> list[Section]:
    """The abstract first, then the outline's sections, then any other that a person locked."""
    locked = {heading: section for heading, section in earlier.items() if section.locked}
    order = [_ABSTRACT, *outline.sections]
    open_sections = [planned for planned in order if planned.heading not in locked]
    core = [planned for planned in open_sections if planned.kind in _CORE]
    written = locked | await _write(brief, "results", outline, core, locked, earlier)
    rest = [planned for planned in open_sections if planned not in core]
    written |= await _write(brief, "framing", outline, rest, written, earlier)
    return [*(written.pop(planned.heading) for planned in order), *written.values()]
