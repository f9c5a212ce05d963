"""Five editing passes. Code flags sentences, a model rewrites them, and code refuses any change of substance."""

import re
from collections.abc import Callable, Iterator, Sequence

from arc_jupyter.assurance.sentences import FORMULA, Edit, Sentence, replaced, sentences_of
from arc_jupyter.evidence.numerals import numerals
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.writing.revising import Examine, Replacement, Revised, examined, with_edits

Flags = Iterator[tuple[Sentence, str]]

_LONGEST_SENTENCE = 40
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
    edits: list[Edit]


def _matching(pattern: re.Pattern[str], what: str) -> Callable[[Sequence[Sentence]], Flags]:
    return lambda sentences: ((s, f"{what}: {found[0]}") for s in sentences if (found := pattern.search(s.text)))


def _structure(sentences: Sequence[Sentence]) -> Flags:
    openings = [sentence.text.split()[:2] for sentence in sentences]
    for place, sentence in enumerate(sentences):
        if len(_SUBSTANCE.sub("x", sentence.text).split()) > _LONGEST_SENTENCE and sentence.text[0] not in "|\\`":
            yield sentence, f"over {_LONGEST_SENTENCE} words"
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
}


def keeps_substance(before: str, after: str) -> bool:
    """The same numbers, references, citations and formulas in the same order, since a swap changes the claim."""
    return _substance(before) == _substance(after)


def _substance(text: str) -> list[str]:
    marks = [(match.start(), match[0]) for match in _SUBSTANCE.finditer(text)]
    marks += [(each.start, each.relation + each.text.lower()) for each in numerals(text) if each.text.lower() != "one"]
    marks += [(match.start(), match[0]) for match in re.finditer(r"[^\W\d]-?\d+", text)]
    return [mark for _, mark in sorted(marks)]


async def polish(asker: Asker, sections: Sequence[Section], examine: Examine) -> Revised:
    """One call for each pass that flags a sentence. Locked sections stay."""
    current, changes = list(sections), []
    for name, flags_of in PASSES.items():
        flagged: dict[Sentence, list[str]] = {}
        for sentence, flag in flags_of(sentences_of(current)):
            if not current[sentence.section].locked:
                flagged.setdefault(sentence, []).append(f"{name}: {flag}")
        if flagged:
            texts = await _rewrite(asker, f"editing_{name}", current, flagged, examine)
            current, made = with_edits(current, [Replacement(sentence=n, text=text) for n, text in texts.items()])
            changes += made
    return Revised(current, changes, [])


async def _rewrite(
    asker: Asker, step: str, sections: Sequence[Section], flagged: dict[Sentence, list[str]], examine: Examine
) -> dict[int, str]:
    listed = [{"sentence": item.number, "text": item.text, "flags": flags} for item, flags in flagged.items()]
    reply = await asker.ask(step, "paper-editing", {"flagged": listed}, returns=Edits)
    originals = {sentence.number: sentence.text for sentence in flagged}
    kept: dict[int, str] = {}
    for edit in reply.edits:
        trial = kept | {edit.sentence: edit.text}
        harmless = edit.sentence in originals and keeps_substance(originals[edit.sentence], edit.text)
        edited = replaced(sections, trial)
        if harmless and edit.text.strip() and examined(sections, edited, examine) == (edited, []):
            kept = trial
    if refused := len(reply.edits) - len(kept):
        asker.journal.note(f"Code refused {refused} edits of style: they changed substance or did not verify.")
    return kept
