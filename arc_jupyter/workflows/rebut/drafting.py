"""A reply as sourced statements: written by a model, or read from the author's own draft."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from arc_jupyter.assurance.submission import sentences_of
from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.rebuttal import Concern, Grounds, Letter, Rebuttal, Statement, Strategy, Unit
from arc_jupyter.workflows.rebut.gates import ReplyEvidence, code_blocks

EVERYONE = "all reviewers"
# Models count badly, and code adds the names of reviewers.
_AIM = 0.8


class Written(Record):
    statements: list[Statement]
    awaiting: list[str] = []
    """The ids of concerns that only the author can answer."""


class Note(Grounds):
    sentence: int
    concerns: list[str] = []


class Notes(Record):
    notes: list[Note]


def _unknown(names: Iterable[str], concerns: Sequence[Concern]) -> list[str]:
    known = {concern.id for concern in concerns}
    return [f"There is no concern {name}." for name in names if name not in known]


@dataclass(frozen=True)
class VenueLimits:
    """What the venue allows."""

    limit: int
    unit: Unit
    per_reviewer: bool

    def rebuttal(
        self,
        sources: ReplyEvidence,
        concerns: Sequence[Concern],
        written: Written,
        texts: Mapping[str, str],
        extended: str = "",
    ) -> Rebuttal:
        """The checklist is made from the statements, so it holds every promise and no other."""
        return Rebuttal(
            concerns=list(concerns),
            **dict(written),
            letters=[Letter(to=to, text=text, length=length_of(text, self.unit)) for to, text in texts.items()],
            extended=extended,
            checklist=list(dict.fromkeys(filter(None, map(sources.promise_of, written.statements)))),
            limit=self.limit,
            unit=self.unit,
        )

    def texts(self, concerns: Sequence[Concern], written: Written) -> dict[str, str]:
        brief = written.model_copy(update={"statements": [s for s in written.statements if not s.extended_only]})
        if not self.per_reviewer:
            return {EVERYONE: _composed(concerns, brief, named=True)}
        reviewers = dict.fromkeys(concern.reviewer for concern in concerns)
        return {name: _composed([c for c in concerns if c.reviewer == name], brief, named=False) for name in reviewers}


def _composed(concerns: Sequence[Concern], written: Written, *, named: bool) -> str:
    """A paragraph for each run of statements on the same concerns. Those on none go to every reviewer."""
    by_id, paragraphs = {concern.id: concern for concern in concerns}, []
    for ids, run in groupby(written.statements, key=lambda statement: statement.concerns):
        reviewers = dict.fromkeys(by_id[name].reviewer for name in ids if name in by_id)
        if reviewers or not ids:
            opening = f"{', '.join(reviewers)}: " if named and reviewers else ""
            paragraphs.append(opening + " ".join(statement.text for statement in run))
    paragraphs += [f"[AWAITING THE AUTHOR: {by_id[name].summary}]" for name in written.awaiting if name in by_id]
    return "\n\n".join(paragraphs)


async def write_reply(
    asker: Asker,
    sources: ReplyEvidence,
    limits: VenueLimits,
    concerns: Sequence[Concern],
    strategy: Strategy,
    last: Rebuttal | None,
) -> Rebuttal:
    """A draft that passes code's part of the gates, and fits."""

    def assembled(written: Written) -> Rebuttal:
        extended = _composed(concerns, written, named=True)
        return limits.rebuttal(sources, concerns, written, limits.texts(concerns, written), extended)

    def check(written: Written) -> None:
        reject_if(_unknown([*written.awaiting, *(name for s in written.statements for name in s.concerns)], concerns))
        reject_if([str(block) for block in code_blocks(sources, assembled(written))])

    material = sources.material | {
        "concerns": concerns,
        "strategy": strategy.model_dump(include={"theme", "moves"}),
        "form": vars(limits) | {"aim_for": int(_AIM * limits.limit)},
        "last_draft": last and last.model_dump(include={"statements", "awaiting", "blocks", "weak_points"}),
    }
    return assembled(await asker.ask("reply", "rebuttal-draft", material, returns=Written, check=check))


async def read_reply(
    asker: Asker, sources: ReplyEvidence, limits: VenueLimits, concerns: Sequence[Concern], texts: Mapping[str, str]
) -> Rebuttal:
    """The author's own words, unchanged, with a model's account of what each sentence rests on."""
    sections = [Section(heading=name, text=text) for name, text in texts.items()]
    sentences = {sentence.number: sentence.text for sentence in sentences_of(sections)}

    def check(reply: Notes) -> None:
        if sorted(note.sentence for note in reply.notes) != list(sentences):
            raise Unacceptable(f"Give one note for each of the sentences 1 to {len(sentences)}.")
        misquoted = [problem for note in reply.notes for problem in sources.misquoted(note)]
        reject_if(misquoted + _unknown((name for note in reply.notes for name in note.concerns), concerns))

    material = sources.material | {"concerns": concerns, "sentences": sentences}
    reply = await asker.ask("sources", "rebuttal-sources", material, returns=Notes, check=check)
    statements = [
        Statement(text=sentences[note.sentence], **note.model_dump(exclude={"sentence"}))
        for note in sorted(reply.notes, key=lambda note: note.sentence)
    ]
    return limits.rebuttal(sources, concerns, Written(statements=statements), texts)


def length_of(text: str, unit: Unit) -> int:
    return len(text.split()) if unit == "words" else len(text)
