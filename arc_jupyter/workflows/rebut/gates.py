"""The three gates, and the stress test. Code judges first, and a model can only add to what it finds."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from arc_jupyter.assurance.tokens import unresolved
from arc_jupyter.errors import reject_if
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.rebuttal import Block, Concern, Grounds, Raised, Rebuttal, Statement, WeakPoint

MOST_FOLLOW_UPS = 3
_PROMISE = re.compile(
    r"\b(?:we|I)(?: (?:also|now|\w+ly))?(?: will|['’]ll| shall| promise| commit| (?:are|am) going to)\b(?! not\b)"
    r"|\bwill (?:\w+ )?be (?:added|included|released|reported|revised|fixed|corrected|updated|made|clarified|run)\b"
    r"|\b(?:camera.ready|(?:final|revised|next) (?:version|paper|manuscript)|revision) will\b"
    r"|\b(?:we|I) have (?:now |also )?(?:added|revised|rewritten|corrected|fixed|updated|released)\b",
    re.IGNORECASE,
)
_FUTURE_WORK = re.compile(r"\b(?:future|follow.up|later) (?:work|stud|research)", re.IGNORECASE)
_MAIL_MARKS = re.compile(r"^[ \t]*(?:>[ \t]?)+", re.MULTILINE)
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---", "*_`\\$")


@dataclass(frozen=True)
class ReplyEvidence:
    """All that a reply may rest on."""

    paper: str
    reviews: str
    evidence: str
    approved: Sequence[str] = ()
    discussion: str = ""
    """The earlier rounds: what the reviewers wrote, and what the authors replied."""

    @property
    def material(self) -> dict[str, object]:
        promises = dict(enumerate(self.approved, 1))
        return {
            "paper": self.paper,
            "discussion": self.discussion,
            "reviews": self.reviews,
            "evidence": self.evidence,
            "approved": promises,
        }

    def misquoted(self, grounds: Grounds) -> list[str]:
        return [
            f"The words {item.quote!r} are not in the {item.source}."
            for item in grounds.quotes
            if not is_verbatim(item.quote, getattr(self, item.source))
        ]

    def not_raised(self, concerns: Sequence[Raised]) -> list[str]:
        invented = (concern.quote for concern in concerns if not is_verbatim(concern.quote, self.reviews))
        return [f"No review holds the words {quote!r}. Copy one unbroken passage." for quote in invented]

    def promise_of(self, grounds: Grounds) -> str:
        return dict(enumerate(self.approved, 1)).get(grounds.promise or 0, "") if grounds.kind == "promise" else ""


def _provenance(sources: ReplyEvidence, statement: Statement) -> Iterator[str]:
    yield from sources.misquoted(statement)
    if statement.kind in ("fact", "derivation") and not statement.quotes:
        yield "It rests on nothing in the paper, the reviews or the confirmed evidence."
    passages = [item.quote for item in statement.quotes]
    # A quotation may stop short of a number's last digit, so the sources must hold the number too.
    whole = [sources.paper, sources.reviews, sources.evidence, sources.discussion, *sources.approved]
    passages = [passage for passage in passages if not unresolved(passage, whole)] + [sources.promise_of(statement)]
    if numbers := unresolved(statement.text, passages, derived=statement.kind == "derivation"):
        yield f"No source that it quotes gives {', '.join(numbers)}."


def _commitment(sources: ReplyEvidence, statement: Statement) -> Iterator[str]:
    if statement.kind == "future_work" and _FUTURE_WORK.search(statement.text):
        return
    if (statement.kind == "promise" or _PROMISE.search(statement.text)) and not sources.promise_of(statement):
        yield "This promise was not approved. Approve it, or call it future work."


def code_blocks(sources: ReplyEvidence, reply: Rebuttal) -> list[Block]:
    blocks = []
    for statement in reply.statements:
        for gate, faults in (("provenance", _provenance), ("commitment", _commitment)):
            if reason := " ".join(faults(sources, statement)):
                blocks.append(Block.model_validate({"gate": gate, "subject": statement.text, "reason": reason}))
    answered = {name for item in reply.statements if not item.extended_only for name in item.concerns}
    blocks += [_unanswered(item, "code") for item in reply.concerns if item.id not in {*answered, *reply.awaiting}]
    return blocks + [
        Block(
            gate="length", subject=letter.to, reason=f"It has {letter.length} {reply.unit}; the limit is {reply.limit}."
        )
        for letter in reply.letters
        if letter.length > reply.limit
    ]


def _unanswered(concern: Concern, by: Literal["code", "model"]) -> Block:
    reason = f"This concern of {concern.reviewer} ({concern.id}) is neither answered nor deferred."
    return Block(gate="coverage", subject=concern.quote, reason=reason, by=by)


class GateBreach(Record):
    statement: int
    gate: Literal["provenance", "commitment"]
    reason: Text


class GateReading(Record):
    breaches: list[GateBreach]
    unanswered: list[str]
    overlooked: list[Raised]


async def gated(asker: Asker, sources: ReplyEvidence, reply: Rebuttal) -> Rebuttal:
    """The reply with all that blocks it, and with the concerns that its board overlooked."""
    statements, concerns = dict(enumerate(reply.statements, 1)), {item.id: item for item in reply.concerns}

    def check(reading: GateReading) -> None:
        unknown: list[object] = [item.statement for item in reading.breaches if item.statement not in statements]
        unknown += [name for name in reading.unanswered if name not in concerns]
        reject_if(
            [
                *(f"There is no statement or concern {name}." for name in unknown),
                *sources.not_raised(reading.overlooked),
            ]
        )

    material = sources.material | {"concerns": reply.concerns, "statements": statements, "awaiting": reply.awaiting}
    reading = await asker.ask(
        "gates", "rebuttal-gates", material, returns=GateReading, role="reviewer", check=check, retries=1
    )
    added = [Concern(id=f"C{n}", **dict(item)) for n, item in enumerate(reading.overlooked, len(concerns) + 1)]
    blocks = code_blocks(sources, reply)
    found = [
        Block(gate=item.gate, subject=statements[item.statement].text, reason=item.reason, by="model")
        for item in reading.breaches
    ]
    missed = [concerns[name] for name in reading.unanswered if name not in reply.awaiting]
    found += [_unanswered(concern, "model") for concern in [*missed, *added]]
    known = {(block.gate, block.subject) for block in blocks}
    blocks += [block for block in found if (block.gate, block.subject) not in known]
    return reply.model_copy(update={"blocks": blocks, "concerns": [*reply.concerns, *added]})


class Stress(Record):
    points: list[WeakPoint]


async def stress_test(asker: Asker, sources: ReplyEvidence, reply: Rebuttal) -> list[WeakPoint]:
    """The reviewer reads what the real ones would: no source, strategy or earlier test."""
    material = {
        "paper": sources.paper,
        "discussion": sources.discussion,
        "reviews": sources.reviews,
        "reply": {item.to: item.text for item in reply.letters},
    }
    found = await asker.ask("stress", "rebuttal-stress", material, returns=Stress, role="reviewer", retries=1)
    kept: list[WeakPoint] = []
    for point in sorted(found.points, key=lambda point: not point.serious):
        if sum(other.reviewer == point.reviewer for other in kept) < MOST_FOLLOW_UPS:
            kept.append(point)
    return kept


def _comparable(text: str) -> str:
    plain = _MAIL_MARKS.sub("", unicodedata.normalize("NFKC", text)).translate(_TYPOGRAPHY)
    return "".join(plain.casefold().split())


def is_verbatim(quote: str, text: str) -> bool:
    """Apart from case, line breaks, emphasis, typographic quotation marks and an e-mail's `>`. Digits count."""
    wanted = _comparable(quote)
    return bool(wanted) and wanted in _comparable(text)
