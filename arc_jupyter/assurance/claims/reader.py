"""Has a model translate passages into claims. What fails or is found false is translated again, by a fresh call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil

from arc_jupyter.assurance.claims.passages import Passage, shown
from arc_jupyter.assurance.claims.translations import Translation, claims_in
from arc_jupyter.assurance.claims.verdicts import Judge
from arc_jupyter.errors import StageFailed
from arc_jupyter.journal.waits import together
from arc_jupyter.literature.text import best_first
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.claims import Claim, Reading

SKILL = "claim-reading"
BATCH_CHARACTERS = 16_000
CONTEXT_CHARACTERS = 4_000
_NUMERAL_WEIGHT = 25
"""A numeral costs about as much in the reply as so many characters do in the prompt."""
_OPENING_CHARACTERS = 700
_SETUP_WORDS = "we our call denote test mean median deviation interval seeds runs averaged report baseline"
_DEFINES = re.compile(r"\([A-Z][\w-]*[A-Z][\w-]*\)")


@dataclass(frozen=True)
class Reader:
    asker: Asker
    judge: Judge
    names: str
    """The catalogue of the judge's tables."""
    notes: Sequence[str] = ()
    """What else is known of the tables, such as a metric's direction."""

    async def read(self, paper: Sequence[Passage], known: Sequence[Reading] = ()) -> list[Reading]:
        """Readings of the passages, of which the `known` are not read again. One that no reply covered has none."""
        return await self.confirmed(paper, await self.first_readings(paper, known))

    async def first_readings(self, paper: Sequence[Passage], known: Sequence[Reading] = ()) -> list[Reading]:
        readings = {reading.passage: reading for reading in known}
        new = [passage for passage in paper if passage.key not in readings]
        claims = await self._translate("read", new, paper, {})
        for passage in new:
            if passage.number in claims:
                readings[passage.key] = Reading(passage=passage.key, claims=claims[passage.number])
        return [readings[passage.key] for passage in paper if passage.key in readings]

    async def confirmed(self, paper: Sequence[Passage], first: Sequence[Reading]) -> list[Reading]:
        """With a second translation of what failed or was found false."""
        readings = {reading.passage: reading for reading in first}
        read = [passage for passage in paper if passage.key in readings]
        # A claim whose first query failed may be found false by the second, and then needs a third.
        for step, wanted in (("read-again", _is_open), ("read-once-more", _is_refuted_once)):
            doubts = {each.number: list(filter(wanted, readings[each.key].claims)) for each in read}
            again = [passage for passage in read if doubts[passage.number]]
            others = await self._translate(step, again, paper, doubts)
            for passage in (passage for passage in again if passage.number in others):
                claims = [
                    _merged(claim, others[passage.number], passage) if wanted(claim) else claim
                    for claim in readings[passage.key].claims
                ]
                readings[passage.key] = readings[passage.key].model_copy(update={"claims": claims})
        return list(readings.values())

    async def _translate(
        self, step: str, passages: Sequence[Passage], paper: Sequence[Passage], doubts: Mapping[int, list[Claim]]
    ) -> dict[int, list[Claim]]:
        batches = enumerate(_batches(passages), 1)
        parts = await together(self._ask(f"{step}-{number}", batch, paper, doubts) for number, batch in batches)
        return {number: claims for part in parts for number, claims in part.items()}

    async def _ask(
        self, step: str, batch: list[Passage], paper: Sequence[Passage], doubts: Mapping[int, list[Claim]]
    ) -> dict[int, list[Claim]]:
        text = _with_surroundings(batch, paper)
        only = [_wanted(each, doubts.get(each.number)) for each in batch] if doubts or len(text) > len(batch) else []
        material = {
            "tables": self.names,
            "notes": "\n".join(self.notes),
            "context": shown(_context(text, paper, self.names), numbered=False),
            "text": shown(text),
            "only": "\n".join(only),
        }
        try:
            translation = await self.asker.ask(step, SKILL, material, returns=Translation, role="reviewer", retries=1)
        except StageFailed as failure:
            self.asker.journal.note(f"Some sentences were not read. {failure.message}")
            return {}
        return claims_in(translation, batch, paper, self.judge)


def _is_refuted_once(claim: Claim) -> bool:
    return len(claim.queries) == 1 and not claim.queries[0].matched and not claim.aside and not claim.fault


def _is_open(claim: Claim) -> bool:
    return _is_refuted_once(claim) or not (claim.queries or claim.aside)


def _wanted(passage: Passage, claims: list[Claim] | None) -> str:
    """What to translate, with nothing of an earlier query or its answer."""
    asks = [
        f'"{claim.quote}"' + (f" (an earlier try failed: {claim.fault})" if claim.fault else "")
        for claim in claims or []
    ]
    return f"[{passage.number}] {'; '.join(asks)}".strip()


def _merged(claim: Claim, others: list[Claim], passage: Passage) -> Claim:
    """The claim, with what a second translation made of the same number or words."""
    if claim.numeral is None:
        span = set(passage.find(claim.quote) or ())

        def overlap(other: Claim) -> float:
            own = set(passage.find(other.quote) or ())
            return len(span & own) / len(span | own) if span and other.numeral is None else 0

        same = sorted(filter(overlap, others), key=lambda other: (not other.queries, -overlap(other)))
    else:
        same = [other for other in others if other.numeral == claim.numeral]
    if not same and not claim.queries and claim.quote == passage.text:
        return Claim(quote=claim.quote, aside="label")  # the first reader misquoted, and the second finds no claim
    if not same or (claim.queries and not same[0].queries):
        return claim.model_copy(update={"fault": claim.fault or "The second reading gave no query."})
    return same[0].model_copy(update={"queries": [*claim.queries, *same[0].queries]})


def _batches(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    """Of about equal size, cut between paragraphs where that is possible."""

    def weight(passage: Passage) -> int:
        return len(passage.text) + (0 if passage.cells else _NUMERAL_WEIGHT * len(passage.to_account_for))

    total = sum(map(weight, passages))
    share = total / max(1, ceil(total / BATCH_CHARACTERS))
    batch: list[Passage] = []
    size = 0
    for passage in passages:
        if size >= 2 * BATCH_CHARACTERS or (size >= share and passage.block != batch[-1].block):
            yield batch
            batch, size = [], 0
        batch.append(passage)
        size += weight(passage)
    if batch:
        yield batch


def _with_surroundings(batch: list[Passage], paper: Sequence[Passage]) -> list[Passage]:
    """A sentence comes with those before it in its paragraph, and a row with its table's heads and caption."""
    last = {passage.block: passage.number for passage in batch}
    blocks = [list(group) for _, group in groupby(paper, key=lambda passage: passage.block)]
    chosen = {passage.number for passage in batch}
    for place, block in enumerate(blocks):
        if block[0].block not in last:
            continue
        if block[0].cells:
            beside = [near for near in blocks[max(place - 1, 0) : place + 2] if not near[0].cells]
            chosen |= {passage.number for near in beside for passage in near[:3]}
        before = [passage.number for passage in block if passage.number <= last[block[0].block]]
        chosen |= {*before[:3], *before[-40:]}
    return [passage for passage in paper if passage.number in chosen]


def _context(text: list[Passage], paper: Sequence[Passage], names: str) -> list[Passage]:
    """From the rest of the paper: its opening, and the sentences most likely to say what its names stand for."""
    inside = {passage.number for passage in text}
    rest = [passage for passage in paper if passage.number not in inside and not passage.cells]
    opening, size = [], 0
    for passage in paper:
        if (size := size + len(passage.text)) > _OPENING_CHARACTERS:
            break
        opening.append(passage.number)
    query = f"{names.replace('_', ' ')} {_SETUP_WORDS}"
    ranked = [rest[place] for place in best_first(query, [passage.text for passage in rest])]

    def rank(passage: Passage) -> tuple[bool, bool, bool]:
        explains = _DEFINES.search(passage.text) or re.search(r"[\w)][- ]tests?\b", passage.text)
        return passage.number not in opening, not explains, len(passage.to_account_for) > 3

    chosen, size = [], 0
    for passage in sorted(ranked, key=rank):
        if size + len(passage.text) <= CONTEXT_CHARACTERS:
            chosen.append(passage)
            size += len(passage.text)
    return sorted(chosen, key=lambda passage: passage.number)
