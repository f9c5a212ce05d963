"""Answering comments by replacing sentences, sections or exhibits. Code checks the result before it is kept."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from arc_jupyter.assurance.claims.manuscripts import mentioned_in, parts_of, with_parts
from arc_jupyter.assurance.pictures import ask_with_pictures
from arc_jupyter.assurance.submission import CAPTION, Sentence, sentences_of
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.document import exhibit_name, exhibits_of, with_exhibits
from arc_jupyter.paper.exhibits import exhibit_guide, exhibit_problems
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.figures import CellFigure, ImportedFigure, PlotSpec, ResultTableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review import AuditRecord, Change, Comment, Response, Review
from arc_jupyter.writing.drafting import AuthorBrief

Examine = Callable[[str, str], tuple[str, list[str]]]
"""From a heading and its text to the text as it may be printed, and the problems that forbid printing it."""


class Replacement(Record):
    sentence: int
    through: int | None = None
    """The last sentence to be replaced, in the same section. Null for one sentence alone."""
    text: str
    """What takes their place: sentences, paragraphs, or nothing to remove them."""

    @property
    def numbers(self) -> range:
        return range(self.sentence, (self.through or self.sentence) + 1)


class RevisionReply(Record):
    further_analysis: str = ""
    """Only if <can_run> is given: what the analyst should work out before you revise. Then send nothing else."""
    edits: list[Replacement] = []
    responses: list[Response] = []


class ReplyWithExhibits(RevisionReply):
    tables: list[ResultTableSpec] = []
    """New ones, and whole specs that replace those of the same id."""
    figures: list[PlotSpec | CellFigure] = []
    """Likewise."""
    drop: list[str] = []
    """Exhibits to take out, by names such as figure:main."""


@dataclass(frozen=True)
class Revised:
    sections: list[Section]
    changes: list[Change]
    responses: list[Response]
    request: str = ""
    """An analysis that the writer wants first. Nothing has changed then."""


@dataclass(frozen=True)
class Rewritten:
    manuscript: Manuscript
    changes: list[Change] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    request: str = ""
    """An analysis that the author wants first. Nothing has changed then."""


def review_comments(review: Review, name: str) -> list[Comment]:
    return [
        Comment(
            id=f"{name}.{number}",
            text=f"({item.severity}; {item.location}) {item.problem} Remedy: {item.remedy} {item.request}".strip(),
        )
        for number, item in enumerate(review.open_weaknesses, 1)
    ]


def audit_comments(record: AuditRecord) -> list[Comment]:
    """A sentence that failed an audit must change. A warning may be rebutted."""
    return [
        Comment(
            id=f"{record.name}.{number}", text=str(finding), sentence=finding.quote if finding.effect == "fail" else ""
        )
        for number, finding in enumerate(record.findings, 1)
    ]


def to_be_revised(sections: Sequence[Section], comments: Sequence[Comment]) -> dict[str, object]:
    """The end of a prompt for a revision."""
    sentences = sentences_of(sections)
    editable = [sentence for sentence in sentences if not sections[sentence.section].locked]
    return {
        "sentences": "\n".join(_in_paragraphs(sections, sentences)),
        "locked_sections": [section.heading for section in sections if section.locked],
        "comments": [
            {
                "id": comment.id,
                "text": comment.text,
                "must_change": [sentence.number for sentence in editable if sentence.text == comment.sentence],
            }
            for comment in comments
        ],
    }


def _in_paragraphs(sections: Sequence[Section], sentences: Sequence[Sentence]) -> Iterator[str]:
    place, end = -1, 0
    for sentence in sentences:
        if sentence.section != place:
            yield f"## {sentence.heading}"
        elif "\n\n" in sections[place].text[end : sentence.start]:
            yield ""
        place, end = sentence.section, sentence.start + len(sentence.text)
        yield f"[{sentence.number}] {sentence.text}"


def _misplaced(edits: Sequence[Replacement], editable: Mapping[int, Sentence]) -> Iterator[str]:
    taken: set[int] = set()
    for edit in edits:
        first, last = edit.sentence, edit.through or edit.sentence
        if missing := [number for number in (first, last) if number not in editable]:
            yield f"Sentence {missing[0]} is locked or does not exist."
        elif last < first or editable[first].section != editable[last].section:
            yield f"Sentences {first} to {last} are not a passage of one section."
        else:
            yield from (f"Sentence {number} is edited twice." for number in sorted(taken.intersection(edit.numbers)))
            taken.update(edit.numbers)


def with_edits(sections: Sequence[Section], edits: Sequence[Replacement]) -> tuple[list[Section], list[Change]]:
    """Every other character stays as it was. Raises Unacceptable for an edit that does not fit these sections."""
    editable = {item.number: item for item in sentences_of(sections) if not sections[item.section].locked}
    reject_if(list(_misplaced(edits, editable)))
    texts, changes = [section.text for section in sections], []
    for edit in sorted(edits, key=lambda edit: -edit.sentence):
        first, last, new = editable[edit.numbers[0]], editable[edit.numbers[-1]], edit.text.strip()
        source, end = texts[first.section], last.start + len(last.text)
        texts[first.section] = source[: first.start] + new + (source[end:] if new else source[end:].lstrip(" "))
        if new != source[first.start : end]:
            changes.append(Change(section=first.heading, before=source[first.start : end], after=new))
    edited = [
        section if text == section.text else section.model_copy(update={"text": text.strip()})
        for section, text in zip(sections, texts, strict=True)
    ]
    reject_if([f"The section {section.heading} would be empty." for section in edited if not section.text])
    return edited, changes[::-1]


def _unanswered(
    reply: RevisionReply, comments: Sequence[Comment], after: Sequence[Section], changed: bool
) -> Iterator[str]:
    """What is wrong with the responses, given the sections as the reply leaves them."""
    if sorted(response.comment for response in reply.responses) != sorted(comment.id for comment in comments):
        yield f"Give one response to each of: {', '.join(comment.id for comment in comments)}."
    if not changed and any(response.action != "rebutted" for response in reply.responses):
        yield "A comment is called resolved, but nothing is edited."
    condemned = {comment.sentence for comment in comments}
    for sentence in sentences_of(after):
        if sentence.text in condemned and not after[sentence.section].locked:
            yield f"“{sentence.text}” may not stay. Narrow it or remove it."


def _request_in(reply: RevisionReply, can_run: str) -> str:
    if reply.further_analysis and not can_run:
        reject_if(["No analysis can be run now. Revise with the results that there are."])
    return reply.further_analysis


def examined(before: Sequence[Section], after: Sequence[Section], examine: Examine) -> tuple[list[Section], list[str]]:
    """The sections as they may be printed, and the problems of those that changed."""
    result, problems = [], []
    for old, new in zip(before, after, strict=True):
        text, found = (new.text, []) if new == old else examine(new.heading, new.text)
        problems += found
        result.append(new.model_copy(update={"text": text}))
    return result, problems


async def revise(
    asker: Asker,
    sections: Sequence[Section],
    comments: Sequence[Comment],
    material: Mapping[str, object],
    examine: Examine,
    *,
    step: str,
    can_run: str = "",
    whole: Callable[[Sequence[Section]], Sequence[str]] = lambda _: (),
) -> Revised:
    """Of the words alone. Locked sections are never changed.

    `material` is what the writer may draw on. `whole` gives the faults of all sections together, and may be slow.
    """
    if not comments:
        return Revised(list(sections), [], [])

    def applied(reply: RevisionReply) -> Revised:
        if request := _request_in(reply, can_run):
            return Revised(list(sections), [], [], request)
        edited, changes = with_edits(sections, reply.edits)
        printable, problems = examined(sections, edited, examine)
        reject_if([*_unanswered(reply, comments, edited, bool(changes)), *problems])
        return Revised(printable, changes, reply.responses)

    async def check(reply: RevisionReply) -> None:
        if (revised := applied(reply)).changes:
            reject_if(await asyncio.to_thread(whole, revised.sections))

    asked = {**material, **to_be_revised(sections, comments), "can_run": can_run}
    return applied(await asker.ask(step, "paper-revision", asked, returns=RevisionReply, check=check))


def researchers_exhibits(manuscript: Manuscript, parts: Sequence[Section]) -> set[str]:
    imported = {name for name, spec in exhibits_of(manuscript).items() if isinstance(spec, ImportedFigure)}
    return imported | {part.heading.removeprefix(CAPTION) for part in parts if part.locked}


def _with_sent(manuscript: Manuscript, reply: ReplyWithExhibits) -> Manuscript:
    specs = exhibits_of(manuscript) | {exhibit_name(spec): spec for spec in (*reply.tables, *reply.figures)}
    return with_exhibits(manuscript, [spec for name, spec in specs.items() if name not in reply.drop])


def _exhibit_faults(reply: ReplyWithExhibits, before: Manuscript, after: Manuscript, sources: Sources) -> Iterator[str]:
    old, old_parts = exhibits_of(before), parts_of(before, sources.registry)
    mentioned, fixed = mentioned_in(parts_of(after, sources.registry)), researchers_exhibits(before, old_parts)
    sent = [exhibit_name(spec) for spec in (*reply.tables, *reply.figures)]
    for name in (*sent, *reply.drop):
        if name in fixed:
            yield f"{name} is the researcher's own, and stays."
    for name in reply.drop:
        if name in mentioned:
            yield f"{name} is dropped, but the text still names it."
        elif name not in old and name not in mentioned_in(old_parts):
            yield f"There is no {name} to drop."
    yield from (f"Mention the new {name} in the text." for name in sent if name not in {*old, *mentioned})
    yield from new_exhibit_problems(before, after, sources)


def new_exhibit_problems(before: Manuscript, after: Manuscript, sources: Sources) -> list[str]:
    """An edit does not answer for the faults that the exhibits had before it."""
    old, new = list(exhibits_of(before).values()), list(exhibits_of(after).values())
    if old == new:
        return []
    registry, citable = sources.registry or Registry(), [card.paper.key for card in sources.cards]
    inherited = exhibit_problems(old, registry, citable)
    return [problem for problem in exhibit_problems(new, registry, citable) if problem not in inherited]


def exhibit_changes(before: Manuscript, after: Manuscript, names: Sequence[str]) -> Iterator[Change]:
    def written(manuscript: Manuscript, name: str) -> str:
        spec = exhibits_of(manuscript).get(name)
        return spec.model_dump_json(exclude_defaults=True, indent=1) if spec else ""

    for name in dict.fromkeys(names):
        if written(before, name) != written(after, name):
            yield Change(section=name, before=written(before, name), after=written(after, name))


async def rewrite(
    brief: AuthorBrief, manuscript: Manuscript, comments: Sequence[Comment], *, step: str, can_run: str = ""
) -> Rewritten:
    """Words, captions, tables and figures may change. What a person locked or supplied stays."""
    if not comments:
        return Rewritten(manuscript)
    registry = brief.sources.registry
    parts = parts_of(manuscript, registry)

    def applied(reply: ReplyWithExhibits) -> Rewritten:
        if request := _request_in(reply, can_run):
            return Rewritten(manuscript, request=request)
        edited, changes = with_edits(parts, reply.edits)
        after = _with_sent(with_parts(manuscript, edited, registry), reply)
        touched = [*map(exhibit_name, reply.tables), *map(exhibit_name, reply.figures), *reply.drop]
        changes += exhibit_changes(manuscript, after, touched)
        sources = replace(brief.sources, exhibits=list(exhibits_of(after).values()))
        new_parts = parts_of(after, registry)
        reject_if(
            [
                *_unanswered(reply, comments, new_parts, bool(changes)),
                *(p for part in new_parts if part not in parts for p in sources.examine(part.heading, part.text)[1]),
                *_exhibit_faults(reply, manuscript, after, sources),
            ]
        )
        return Rewritten(after, changes, reply.responses)

    material = {
        **brief.material,
        "guide": exhibit_guide(registry) if registry else None,
        **to_be_revised(parts, comments),
        "can_run": can_run,
    }
    reply = await ask_with_pictures(
        brief.asker,
        step,
        "paper-revision",
        material,
        brief.pictures,
        returns=ReplyWithExhibits,
        check=lambda reply: asyncio.to_thread(applied, reply),
    )
    return applied(reply)
