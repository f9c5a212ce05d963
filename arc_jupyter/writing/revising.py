"""Answering comments by replacing sentences, paragraphs or sections. Code checks the result before it is kept."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from arc_jupyter.assurance.submission import Sentence, sentences_of
from arc_jupyter.errors import reject_if
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.review import AuditRecord, Change, Comment, Response, Review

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


@dataclass(frozen=True)
class Revised:
    sections: list[Section]
    changes: list[Change]
    responses: list[Response]
    request: str = ""
    """An analysis that the writer wants first. Nothing has changed then."""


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


def unanswered(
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


def request_in(reply: RevisionReply, can_run: str) -> str:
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
        if request := request_in(reply, can_run):
            return Revised(list(sections), [], [], request)
        edited, changes = with_edits(sections, reply.edits)
        printable, problems = examined(sections, edited, examine)
        reject_if([*unanswered(reply, comments, edited, bool(changes)), *problems])
        return Revised(printable, changes, reply.responses)

    async def check(reply: RevisionReply) -> None:
        if (revised := applied(reply)).changes:
            reject_if(await asyncio.to_thread(whole, revised.sections))

    asked = {**material, **to_be_revised(sections, comments), "can_run": can_run}
    return applied(await asker.ask(step, "paper-revision", asked, returns=RevisionReply, check=check))
