"""A manuscript's model-written and hand-written text, as the passages that a reader of the paper would meet."""

import html
import re
from collections.abc import Iterator, Sequence

from arc_jupyter.assurance.claims.passages import Passage, told_apart
from arc_jupyter.assurance.submission import CAPTION, LEDGER_HEADING, sentences_of
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name, exhibits_of, with_exhibits
from arc_jupyter.paper.markup import (
    CITATION,
    CROSS_REFERENCE,
    EQUATION_LABEL,
    FOOTNOTE_MARK,
    references,
    without_comments,
)
from arc_jupyter.paper.reading.blocks import ParsedPaper, Traced
from arc_jupyter.paper.ready_made import default_exhibits
from arc_jupyter.paper.registered import registered_exhibits
from arc_jupyter.schema.figures import FigureSpec, ImportedFigure, TableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.sentences import FORMULA

Exhibit = TableSpec | FigureSpec

TITLE, ABSTRACT, HEADING = "Title", "Abstract", "Heading of the next section"
_WORDS_OF_A_PLAIN_HEADING = 3
_BRACED = re.compile(r"\{\{\s*([^{}\n]+?)\s*\}\}")
_EXHIBIT = re.compile(r"(table|figure)\s*:\s*(\S+)")
_PLACES_EXHIBITS = re.compile(r"(?:\s*\{\{\s*(?:table|figure)\s*:[^{}]+\}\})+")
_FORMULA = re.compile(FORMULA, re.DOTALL)
_ENTITY = re.compile(r"&#?\w{1,32};")
_SIGNS = {"pm": "±", "times": "×", "cdot": "×", "approx": "≈", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥"}
_COMMAND = re.compile(r"\\([A-Za-z]+)(?![A-Za-z{])")
_POWER = re.compile(r"(?<=10\^)\{([-+]?\d+)\}")
_MARKS = [
    (re.compile(rf"{FOOTNOTE_MARK}:?"), ""),
    (EQUATION_LABEL, ""),
    (CITATION, "[cited]"),
    (re.compile(r"\A(?:#{1,6} +|\d{1,2}[.)] +)|[\u00ad\u200b-\u200f\u2060\ufeff]|\\[,;!]|\\(?=[%.])"), ""),
    (re.compile(r"\*\*|`+|\$+|(?<![\w}])_+|(?<!_)_++(?![\w{\\])|\{(?=[,.]\})|(?<=\{[,.])\}"), ""),
    (re.compile(r"\s{2,}|[^\S ]"), " "),
]
_MENTION = re.compile(r"\{\{\s*(table|figure)\s*:\s*(\w+)\s*\}\}")


def placed_by_name(parts: Sequence[Section], specs: Sequence[Exhibit], registry: Registry | None) -> list[Exhibit]:
    """Registered tables and figures that the text names with no spec, and so with the caption of their cell."""
    unspecified = mentioned_in(parts) - set(map(exhibit_name, specs))
    registered = registered_exhibits(registry) if registry and unspecified else []
    return [spec for spec in registered if exhibit_name(spec) in unspecified]


def parts_of(manuscript: Manuscript, registry: Registry | None) -> list[Section]:
    """Every text that can make a claim, as a section that a writer can edit. What code wrote is left out."""
    parts = [Section(heading=TITLE, text=manuscript.title), Section(heading=ABSTRACT, text=manuscript.abstract)]
    for section in (section for section in manuscript.sections if section.heading != LEDGER_HEADING):
        if len(section.heading.split()) > _WORDS_OF_A_PLAIN_HEADING or re.search(r"\d", section.heading):
            parts.append(Section(heading=HEADING, text=section.heading, locked=section.locked))
        parts.append(section)
    imported = [figure.file for figure in manuscript.figures if isinstance(figure, ImportedFigure)]
    by_code = {spec.caption for specs in default_exhibits(registry, imported) for spec in specs} if registry else set()
    specs = list(exhibits_of(manuscript).values())
    from_cells = placed_by_name(parts, specs, registry)
    users = {name for name, result in registry.results.items() if result.origin.author == "user"} if registry else set()
    return parts + [
        Section(heading=CAPTION + exhibit_name(spec), text=spec.caption, locked=spec in from_cells and spec.id in users)
        for spec in (*specs, *from_cells)
        if spec.caption not in by_code
    ]


def with_parts(manuscript: Manuscript, parts: Sequence[Section], registry: Registry | None) -> Manuscript:
    """The reverse of `parts_of`."""
    title, abstract, *rest = parts
    captions = {part.heading: part.text for part in rest if part.heading.startswith(CAPTION)}
    sections, heading = [], ""
    for part in (part for part in rest if part.heading not in captions):
        if part.heading != HEADING:
            sections.append(part.model_copy(update={"heading": heading or part.heading}))
        heading = part.text if part.heading == HEADING else ""
    sections += [section for section in manuscript.sections if section.heading == LEDGER_HEADING]
    specs = list(exhibits_of(manuscript).values())

    def captioned(spec: Exhibit) -> Exhibit:
        return spec.model_copy(update={"caption": captions.get(CAPTION + exhibit_name(spec), spec.caption)})

    reworded = [spec for spec in placed_by_name(parts, specs, registry) if captioned(spec).caption != spec.caption]
    worded = manuscript.model_copy(update={"title": title.text, "abstract": abstract.text, "sections": sections})
    return with_exhibits(worded, [captioned(spec) for spec in (*specs, *reworded)])


def printed_passages(parts: Sequence[Section], registry: Registry | None) -> tuple[ParsedPaper, list[Passage]]:
    """A passage has the number of its sentence. Formulas and code stay, so that no number can hide in them."""
    document = ParsedPaper()
    return document, told_apart(_passages(parts, registry, document))


def _passages(parts: Sequence[Section], registry: Registry | None, document: ParsedPaper) -> Iterator[Passage]:
    sources = [document.add_source("", without_comments(part.text, "\u200b")) for part in parts]
    values = {key: _value(key, registry) for part in parts for key in references(part.text)}
    block, section, end, heading = 0, -1, 0, ""
    for sentence in sentences_of(parts):
        if sentence.section != section or "\n\n" in sources[section].text[end : sentence.start]:
            block += 1
        is_heading = sentence.text.startswith("#")
        if sentence.section != section or is_heading:
            heading = f"{sentence.heading}: {sentence.text.strip('# ')}" if is_heading else sentence.heading
        section, end = sentence.section, sentence.start + len(sentence.text)
        source = sources[section][sentence.start : end]
        printed = _printed(source, values)
        if printed.text.strip() and not _PLACES_EXHIBITS.fullmatch(source.text):
            yield Passage(
                sentence.number,
                block,
                _printed(Traced.standing_for(heading, 0), values).text,
                printed,
                is_heading=is_heading,
                source=sentence.text,
                references={source.origins[m.start()]: m[1] for m in _BRACED.finditer(source.text) if m[1] in values},
                formulas=tuple(
                    range(source.origins[match.start()], source.origins[match.end() - 1])
                    for match in _FORMULA.finditer(source.text)
                ),
            )


def _value(key: str, registry: Registry | None) -> str:
    """The check of tokens reports a key that does not resolve."""
    try:
        return registry.resolve(key).formatted if registry else "…"
    except UnknownReference:
        return "…"


def _printed(source: Traced, values: dict[str, str]) -> Traced:
    def filled(match: re.Match[str]) -> str:
        exhibit = _EXHIBIT.fullmatch(match[1]) or CROSS_REFERENCE.fullmatch(match[1])
        return f"{exhibit[1].capitalize()} ‹{exhibit[2]}›" if exhibit else values.get(match[1], match[0])

    text = source.sub(_BRACED, filled).sub(_ENTITY, lambda match: html.unescape(match[0]))
    text = text.sub(_COMMAND, lambda match: _SIGNS.get(match[1], f"{match[0]} ")).sub(_POWER, lambda match: match[1])
    for pattern, new in _MARKS:
        text = text.sub(pattern, new)
    return text


def mentioned_in(parts: Sequence[Section]) -> set[str]:
    return {":".join(found) for part in parts for found in _MENTION.findall(part.text)}
