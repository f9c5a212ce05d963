"""The last pass over a paper, for clarity. Code flags sentences, an editor rewrites, and code refuses what is new."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from arc_jupyter.assurance.claims.manuscripts import Exhibit, mentioned_in, parts_of, with_parts
from arc_jupyter.assurance.submission import Sentence, sentences_of
from arc_jupyter.errors import Unacceptable
from arc_jupyter.evidence.numerals import numerals
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.document import exhibits_of, with_exhibits
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.figures import CellFigure, PlotSpec, ResultTableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.sentences import FORMULA
from arc_jupyter.writing.revising import (
    Examine,
    Replacement,
    Rewritten,
    examined,
    exhibit_changes,
    researchers_exhibits,
    to_be_revised,
    with_edits,
)

Flags = Iterator[tuple[Sentence, str]]

_LONGEST_SENTENCE = 40
_MOST_VALUES = 6
_VALUE = re.compile(r"\{\{(?!\s*(?:table|figure)\s*:)")
_DIGITS_ASKED = re.compile(r":\d*%?(?=\s*\}\})")
_HISTORY = re.compile(
    r"\b(?:(?:after|during|following|in response to) (?:the |a |peer )?review|(?:reviewer|referee)s?\b"
    r"|(?:earlier|first|previous) (?:draft|version)|we now|criteri(?:on|a) (?:was|were) (?:not )?met)",
    re.I,
)
_FILLER = re.compile(
    r"\b(?:it (?:is|should be) (?:worth not|important to not|not)(?:e|ed|ing) that|in order to|due to the fact that"
    r"|needless to say|a (?:wide )?(?:variety|range|plethora) of|delves?|pivotal|crucial|groundbreaking|showcas\w+"
    r"|leverag\w+|underscor\w+|seamless\w*|basically|sheds? light on|paves? the way|in the realm of)\b",
    re.I,
)
_INDIRECT = re.compile(
    r"\b(?:is|are|was|were|been) (?:\w+ed|shown|done|chosen|taken) by\b"
    r"|\b(?:perform|conduct|carr(?:y|ie)|ma[kd]e)\w* (?:out )?(?:an? |the )?\w+(?:tion|sis|ment|ison) of\b",
    re.I,
)
_ACRONYM = re.compile(r"\b[A-Z]{3,6}\b")
_SAMPLE_SIZE = re.compile(r"\b(\d+) (seeds|runs|participants|subjects)\b")
_SECOND_HAND = re.compile(r"\d ?\\?%.*(?:\[@|\\cite)")
_SUBSTANCE = re.compile(
    rf"{FORMULA}|\{{\{{.*?\}}\}}|\[unverified\]|@[\w:./+-]*\w|\\[a-zA-Z]*(?:cite|ref|label)[a-z]*\*?(?:\[.*?\])*\{{.*?\}}"
    r"|`[^`]+`|\b(?i:hundred|thousand|million|half|twice)\b",
    re.DOTALL,
)


class Edits(Record):
    # Nothing reads the first two. They make the editor choose before it edits.
    story: list[str] = []
    cuts: list[str] = []
    edits: list[Replacement]
    to_supplement: list[str] = []
    """Exhibits to print after the references, by names such as table:main."""
    drop: list[str] = []
    """Exhibits to take out, once your edits have removed each mention of them."""


def _matching(pattern: re.Pattern[str], what: str) -> Callable[[Sequence[Sentence]], Flags]:
    return lambda sentences: ((s, f"{what}: {found[0]}") for s in sentences if (found := pattern.search(s.text)))


def _structure(sentences: Sequence[Sentence]) -> Flags:
    openings = [sentence.text.split()[:2] for sentence in sentences]
    for place, sentence in enumerate(sentences):
        if len(_SUBSTANCE.sub("x", sentence.text).split()) > _LONGEST_SENTENCE and sentence.text[0] not in "|\\`":
            yield sentence, f"over {_LONGEST_SENTENCE} words"
        if len(_VALUE.findall(sentence.text)) > _MOST_VALUES:
            yield sentence, f"over {_MOST_VALUES} values"
        if place >= 2 and openings[place - 2] == openings[place - 1] == openings[place] and sentence.text[0].isalpha():
            yield sentence, "the third sentence in a row with this opening"


def _terminology(sentences: Sequence[Sentence]) -> Flags:
    whole = " ".join(sentence.text for sentence in sentences)
    known = set(re.findall(r"\(([A-Z]{3,6})s?[),;]", whole)) | set(re.findall(r"\b([A-Z]{3,6}) \(", whole))
    plain = set(re.findall(r"(?<![\w\\-])[a-z]+(?![\w-])", _SUBSTANCE.sub("X", whole)))
    for sentence in sentences:
        prose = _SUBSTANCE.sub("", sentence.text)
        for acronym in dict.fromkeys(_ACRONYM.findall(prose)):
            if acronym not in known:
                known.add(acronym)
                yield sentence, f"{acronym} is not defined"
        for word in re.findall(r"\b[a-z]+-[a-z]+\b", prose):
            if word.replace("-", "") in plain:
                yield sentence, f"{word} is elsewhere spelled {word.replace('-', '')}"


def _numbers(sentences: Sequence[Sentence]) -> Flags:
    first: dict[str, str] = {}
    for sentence in sentences:
        for size, what in _SAMPLE_SIZE.findall(sentence.text):
            if first.setdefault(what, size) != size:
                yield sentence, f"{size} {what} here, {first[what]} earlier"
        if _SECOND_HAND.search(sentence.text):
            yield sentence, "a statistic from another paper"


PASSES = {
    "clutter": _matching(_FILLER, "filler"),
    "voice": _matching(_INDIRECT, "indirect"),
    "structure": _structure,
    "terminology": _terminology,
    "numbers": _numbers,
    "history": _matching(_HISTORY, "perhaps about the making of the paper"),
}


def words_in(parts: Sequence[Section]) -> int:
    return sum(len(part.text.split()) for part in parts)


def _substance(text: str) -> set[str]:
    """Its numbers, references, citations and formulas. A result may be printed with other digits."""
    text = _DIGITS_ASKED.sub("", text)
    marks = {*_SUBSTANCE.findall(text), *re.findall(r"[^\W\d]-?\d+", text)}
    return marks | {each.relation + each.text.lower() for each in numerals(text) if not each.is_word}


def _harmless(
    parts: Sequence[Section], edits: Sequence[Replacement], dropped: Collection[str], examine: Examine
) -> list[Replacement]:
    """The edits that bring in nothing new, can be printed, and leave each remaining exhibit mentioned."""
    known = {mark for part in parts for mark in _substance(part.text)}
    needed = mentioned_in(parts) - set(dropped)
    kept: list[Replacement] = []
    current = list(parts)
    # Those that name an exhibit come first, so that a mention can move.
    for edit in sorted(edits, key=lambda edit: not re.search(r"\{\{\s*(?:table|figure)", edit.text)):
        try:
            edited, _ = with_edits(parts, [*kept, edit])
        except Unacceptable:
            continue
        is_known = _substance(edit.text) <= known
        if is_known and needed <= mentioned_in(edited) and not examined(current, edited, examine)[1]:
            kept, current = [*kept, edit], edited
    return kept


def _standing(spec: Exhibit) -> str:
    if not isinstance(spec, PlotSpec | CellFigure | ResultTableSpec):
        return "main text, and cannot move"
    return "supplement" if spec.supplement else "main text"


def _thinned(manuscript: Manuscript, reply: Edits, fixed: Collection[str], mentioned: Collection[str]) -> Manuscript:
    moved = {name for name, spec in exhibits_of(manuscript).items() if _standing(spec) == "main text"}
    moved = moved.intersection(reply.to_supplement).difference(fixed)
    kept = [
        spec.model_copy(update={"supplement": True}) if name in moved else spec
        for name, spec in exhibits_of(manuscript).items()
        if name not in reply.drop or name in fixed or name in mentioned
    ]
    return with_exhibits(manuscript, kept)


async def edit_for_clarity(
    asker: Asker,
    manuscript: Manuscript,
    printed: str,
    registry: Registry | None,
    examine: Examine,
    *,
    step: str,
    most_words: int,
    typed: Collection[str] = (),
) -> Rewritten:
    """What a person locked, supplied or `typed` stays. The claims of the new sentences are yet to be checked."""
    parts = parts_of(manuscript, registry)
    sentences, fixed = sentences_of(parts), researchers_exhibits(manuscript, parts)
    flags = [
        f"[{sentence.number}] {flag}"
        for flags_of in PASSES.values()
        for sentence, flag in flags_of(sentences)
        if not parts[sentence.section].locked
    ]
    material = {
        "paper": printed,
        **to_be_revised(parts, ()),
        "exhibits": {name: _standing(spec) for name, spec in exhibits_of(manuscript).items()},
        "flags": "\n".join(flags),
        "length": f"The sentences have {words_in(parts)} words. Leave at most {min(most_words, words_in(parts))}.",
    }
    reply = await asker.ask(step, "paper-editing", material, returns=Edits)
    own = {sentence.number for sentence in sentences if sentence.text in typed}
    allowed = [edit for edit in reply.edits if not any(number in edit.numbers for number in own)]
    kept = await asyncio.to_thread(_harmless, parts, allowed, reply.drop, examine)
    if refused := len(reply.edits) - len(kept):
        asker.journal.note(
            f"Code refused {refused} edits of style: they added substance, touched your words or did not verify."
        )
    edited, changes = with_edits(parts, kept)
    reworded = with_parts(manuscript, edited, registry)
    after = _thinned(reworded, reply, fixed, mentioned_in(edited))
    return Rewritten(after, [*changes, *exhibit_changes(reworded, after, [*reply.to_supplement, *reply.drop])])
