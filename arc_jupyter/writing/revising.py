"""Answering comments with small replacements, which code checks before any is kept."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from arc_jupyter.assurance.drafts import reject_if
from arc_jupyter.assurance.sentences import Edit, Sentence, numbered, replaced, sentences_of
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.review import AuditRecord, Change, Comment, Response, Review

Examine = Callable[[str, str], tuple[str, list[str]]]
"""From a heading and its text to the text as it may be printed, and the problems that forbid printing it."""


class Reply(Record):
    edits: list[Edit]
    responses: list[Response]


@dataclass(frozen=True)
class Revised:
    sections: list[Section]
    changes: list[Change]
    responses: list[Response]


def review_comments(review: Review, name: str) -> list[Comment]:
    return [
        Comment(
            id=f"{name}.{number}",
            text=f"({item.severity}; {item.location}) {item.problem} Remedy: {item.remedy} {item.experiment}".strip(),
        )
        for number, item in enumerate(review.open_weaknesses, 1)
    ]


def audit_comments(record: AuditRecord) -> list[Comment]:
    """A sentence that failed an audit must change. A warning may be rebutted."""
    return [
        Comment(id=f"{record.name}.{number}", text=str(finding), sentence=finding.quote * (finding.effect == "fail"))
        for number, finding in enumerate(record.findings, 1)
    ]


def changes_of(sentences: Sequence[Sentence], texts: Mapping[int, str]) -> list[Change]:
    return [
        Change(section=sentence.heading, before=sentence.text, after=texts[sentence.number])
        for sentence in sentences
        if texts.get(sentence.number, sentence.text) != sentence.text
    ]


def examined(
    sections: Sequence[Section], texts: Mapping[int, str], examine: Examine
) -> tuple[list[Section], list[str]]:
    """The sections after these replacements, and the problems of those that changed."""
    result, problems = [], []
    for before, after in zip(sections, replaced(sections, texts), strict=True):
        text, found = (after.text, []) if after == before else examine(after.heading, after.text)
        problems += found if text else [f"The section {after.heading} would be empty."]
        result.append(after.model_copy(update={"text": text}))
    return result, problems


def _faults(reply: Reply, comments: Sequence[Comment], editable: Mapping[int, Sentence]) -> Iterator[str]:
    numbers = [edit.sentence for edit in reply.edits]
    yield from (f"Sentence {number} is locked or does not exist." for number in numbers if number not in editable)
    yield from (f"Sentence {number} is edited twice." for number in numbers if numbers.count(number) > 1)
    if sorted(response.comment for response in reply.responses) != sorted(comment.id for comment in comments):
        yield f"Give one response to each of: {', '.join(comment.id for comment in comments)}."
    if not reply.edits and any(response.action == "resolved" for response in reply.responses):
        yield "A comment is called resolved, but nothing is edited."
    texts, condemned = {edit.sentence: edit.text for edit in reply.edits}, {item.sentence for item in comments}
    for number, sentence in editable.items():
        if sentence.text in condemned and sentence.text in texts.get(number, sentence.text):
            yield f"Sentence {number} may not stay. Narrow it or remove it."


async def revise(
    asker: Asker,
    sections: Sequence[Section],
    comments: Sequence[Comment],
    material: Mapping[str, object],
    examine: Examine,
    *,
    step: str,
) -> Revised:
    """`material` is what the writer may draw on. Locked sections are never changed."""
    if not comments:
        return Revised(list(sections), [], [])
    sentences = sentences_of(sections)
    editable = {sentence.number: sentence for sentence in sentences if not sections[sentence.section].locked}
    listed = [
        {
            "id": comment.id,
            "text": comment.text,
            "must_change": [number for number, sentence in editable.items() if sentence.text == comment.sentence],
        }
        for comment in comments
    ]

    def check(reply: Reply) -> None:
        reject_if(list(_faults(reply, comments, editable)))
        reject_if(examined(sections, {edit.sentence: edit.text for edit in reply.edits}, examine)[1])

    locked = [section.heading for section in sections if section.locked]
    asked = {**material, "sentences": numbered(sentences), "locked_sections": locked, "comments": listed}
    reply = await asker.ask(step, "paper-revision", asked, returns=Reply, check=check)
    texts = {edit.sentence: edit.text for edit in reply.edits}
    return Revised(examined(sections, texts, examine)[0], changes_of(sentences, texts), reply.responses)
