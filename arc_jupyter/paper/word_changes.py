"""Carrying the changes that someone made in a printed text over to its Markdown source, word by word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import Indel

from arc_jupyter.paper.markup import CITATION, without_comments

REFERENCE = re.compile(rf"\{{\{{[^{{}}\n]+\}}\}}|(?<!\\)(?:{CITATION.pattern})")
_FORMULA = r"\$\$(?s:.+?)\$\$(?: *\{#[\w:-]+\})?|\$(?=\S)(?:[^$\\]|\\.)+?(?<=\S)\$|\\\(.+?\\\)|\\\[(?s:.+?)\\\]"
_WORD = r"\n\s*\n|(?:[-−](?=\d))?\d+(?:[.,]\d+)*|[^\W_]+|\\[^\w\s]|\S"
_PRINTED = re.compile(rf"[^\S\n]*(?:\n(?!\s*\n)[^\S\n]*)?(?:(?P<formula>{_FORMULA})|{_WORD})")
_SOURCE = re.compile(
    rf"[^\S\n]*(?:\n(?!\s*\n)[^\S\n]*)?(?:(?P<silent>\0+|\]\([^()\s]*\)|\{{(?: *\.[a-z]+)+ *\}})"
    rf"|(?P<reference>{REFERENCE.pattern})|(?P<formula>{_FORMULA})|{_WORD})"
)
_EMPTIED = re.compile(r" ?(?:\^\[\]|\[\]\([^()\s]*\))")
"""A footnote or a link whose words were all cut."""
_PLAIN = str.maketrans("“”‘’−", "\"\"''-")
_BREAK, _ANY_FORMULA = "¶¶", "$$"


@dataclass
class _SourceWord:
    """A word, a formula or a reference of the source, with the space before it."""

    source: str
    words: list[str]
    """As printed. None for what is not printed, which therefore stays."""
    is_reference: bool = False


def carry_over(source: str, sent: str, returned: str, printed: Mapping[str, str]) -> tuple[str, list[str]]:
    """The changed source, and the changes that have no place in it. `printed` gives the text of each reference."""
    pieces = list(_pieces(source, printed))
    own = [word for piece in pieces for word in piece.words]
    before, after = _words(sent), _words(returned)
    # Word spells a formula in its own way, so formulas are matched with the source by their order alone.
    place = {
        block.dest_start + step: block.src_start + step
        for block in Indel.opcodes(list(map(_loose_key, own)), list(map(_loose_key, before)))
        if block.tag == "equal"
        for step in range(block.src_end - block.src_start)
    }
    removed: set[int] = set()
    added: dict[int, str] = defaultdict(str)
    unplaced = []
    for old, new in _changes(before, after):
        text, places = "".join(after[index] for index in new), [place[index] for index in old if index in place]
        if not places and any(any(map(str.isalnum, before[index])) for index in old):
            unplaced.append(f"“{''.join(before[index] for index in old).strip()}” became “{text.strip()}”")
            continue
        if places and before[old.start][0].isspace() and not own[places[0]][0].isspace():
            text = text.lstrip(" ")  # the space stands before a mark of emphasis
        if len(places) == 1:
            text = _as_displayed(text, own[places[0]])
        removed.update(places)
        previous = next((place[index] for index in range(old.start - 1, -1, -1) if index in place), -1)
        added[places[0] if places else previous] += text
    return _EMPTIED.sub(lambda left: left[0] if left[0] in source else "", _joined(pieces, removed, added)), unplaced


def _as_displayed(text: str, replaced: str) -> str:
    """A formula comes back from Word as an inline one, with its number inside it."""
    old = re.fullmatch(r"(?s)(\s*\$\$\s*).*?(\s*\$\$.*)", replaced)
    new = re.fullmatch(r"\s*\$([^$]+?)(?:(?:\\q?quad)+\(\d+\))?\$", text)
    return f"{old[1]}{new[1]}{old[2]}" if old and new else text


def _words(text: str) -> list[str]:
    return [match[0] for match in _PRINTED.finditer(text)]


def _key(word: str) -> str:
    return word.strip().removeprefix("\\").translate(_PLAIN) or _BREAK


def _spaced_key(word: str) -> str:
    return f" {_key(word)}" if word[0].isspace() else _key(word)


def _loose_key(word: str) -> str:
    return _ANY_FORMULA if re.fullmatch(_FORMULA, word.strip()) else _key(word)


def _pieces(source: str, printed: Mapping[str, str]) -> Iterator[_SourceWord]:
    for match in _SOURCE.finditer(without_comments(source, "\0")):
        text = source[match.start() : match.end()]
        if match["silent"]:
            yield _SourceWord(text, [])
        elif reference := match["reference"]:
            space = text.removesuffix(reference)
            yield _SourceWord(text, _words(space + printed.get(reference, "")), is_reference=True)
        else:
            yield _SourceWord(text, [text])


def _changes(before: list[str], after: list[str]) -> Iterator[tuple[range, range]]:
    blocks = Indel.opcodes(list(map(_spaced_key, before)), list(map(_spaced_key, after)))
    for is_same, group in groupby(blocks, lambda block: block.tag == "equal"):
        if not is_same:
            run = list(group)
            yield range(run[0].src_start, run[-1].src_end), range(run[0].dest_start, run[-1].dest_end)


def _without_empty_emphasis(runs: list[tuple[bool, str]]) -> list[tuple[bool, str]]:
    kept: list[tuple[bool, str]] = []
    is_after_a_gap = False
    for is_new, text in runs:
        if is_after_a_gap and text in ("*", "_", "`") and kept and kept[-1][1].strip() == text:
            kept.pop()
        elif text:
            kept.append((is_new, text))
        is_after_a_gap = not text
    return kept


def _joined(pieces: list[_SourceWord], removed: set[int], added: Mapping[int, str]) -> str:
    """A reference that was cut comes back wherever its printed text does, as in a sentence that was moved."""
    runs, start = [(True, added.get(-1, ""))], 0
    cut: dict[str, set[str]] = defaultdict(set)
    for piece in pieces:
        span = range(start, start := start + len(piece.words))
        if removed.isdisjoint(span) and not any(index in added for index in span[:-1]):
            runs.append((False, piece.source))
            runs += [(True, added[index]) for index in span[-1:] if index in added]
            continue
        if piece.is_reference:
            cut["".join(piece.words).strip()].add(piece.source.strip())
        for index, word in zip(span, piece.words, strict=True):
            runs.append((True, ("" if index in removed else word) + added.get(index, "")))
    known = {text: sources.pop() for text, sources in cut.items() if len(sources) == 1}
    choices = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    again = re.compile(rf"{_FORMULA}|(?<![\w.,−-])(?:{choices})(?!\w|[.,]\d)")
    texts = (
        (is_new, "".join(text for _, text in group))
        for is_new, group in groupby(_without_empty_emphasis(runs), lambda run: run[0])
    )
    return "".join(
        again.sub(lambda match: known.get(match[0], match[0]), text) if is_new else text for is_new, text in texts
    )
