"""A printed table's numbers with the labels of their rows and columns, and the names in the results that these mean."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from arc_jupyter.assurance.claims.passages import BOLD_MARK, Passage
from arc_jupyter.evidence.metrics import UNIT
from arc_jupyter.evidence.numerals import Numeral, numerals

_AROUND_A_NUMBER = re.compile(rf"(?:[\s*∗†‡§?!±+/()\[\],;%$×x~≈<>↑↓…–-]|\b(?:to|{UNIT})\b)*+")
_UNIT_AFTER = re.compile(rf"(?<=\d)\s?({UNIT})\b")
_LETTERS = re.compile(r"(?<=\d)\s?\^?[a-f]{1,4}\^?\Z")
"""After a decimal, they mark a footnote or the means that do not differ."""
_GROUP_SIZE = re.compile(r"[(\[,]?\s*\b[nN]\s?=\s?\d[\d,]*[)\]]?\Z")
_FILLERS = frozenset({"ours", "cited", "mean", "avg", "average", "sd", "std", "s", "ms", "the"})


@dataclass(frozen=True, eq=False)
class PrintedCell:
    passage: Passage
    column: int
    places: list[int]
    """Of its numerals, among the row's."""
    row_labels: tuple[str, ...]
    heads: tuple[str, ...]

    @property
    def numeral(self) -> Numeral:
        return self.passage.numerals[self.places[0]]

    @property
    def text(self) -> str:
        return _texts(self.passage)[self.column]

    @property
    def unit(self) -> str:
        return match[1] if (match := _UNIT_AFTER.search(self.text)) else ""

    @property
    def is_bold(self) -> bool:
        return self.text.startswith(BOLD_MARK)


def _texts(row: Passage) -> list[str]:
    return [row.text[cell.start : cell.stop] for cell in row.cells]


def _holds_numbers(text: str) -> bool:
    text = _LETTERS.sub("", text) if "." in text else text
    found = [numeral for numeral in numerals(text) if not numeral.spelled]
    for numeral in reversed(found):
        text = text[: numeral.start] + text[numeral.end :]
    return bool(found) and bool(_AROUND_A_NUMBER.fullmatch(text))


def _without_size(label: str) -> str:
    """The 40 of "Placebo (n = 40)" is no level, unlike that of a bare "n = 40"."""
    return _GROUP_SIZE.sub("", label).strip() or label


def printed_cells(rows: Sequence[Passage]) -> Iterator[PrintedCell]:
    """A label left blank repeats the one above it, and a row of one label heads the rows below."""
    grid = [_texts(row) for row in rows]
    width = max(map(len, grid))
    grid = [[*texts, *[""] * (width - len(texts))] for texts in grid]
    numeric = [[_holds_numbers(text) for text in texts] for texts in grid]
    top = next((at for at in range(1, len(grid)) if any(numeric[at][1:])), len(grid))
    left = next((at for at in range(1, width) if any(row[at] for row in numeric[top:])), width)
    heads = [texts for at, texts in enumerate(grid[:top]) if at == 0 or len(set(texts) - {""}) > 1 or not texts[0]]
    heads = [[_without_size(text) for text in texts] for texts in heads]
    group, above = "", [""] * left
    for at, (row, texts) in enumerate(zip(rows, grid, strict=True)):
        if at and not any(numeric[at][1:]) and len(set(texts) - {""}) == 1 and texts[0]:
            group = texts[0]
        if at < top or not any(numeric[at][left:]):
            continue
        first = next((place for place in range(left) if texts[place]), left)
        above = [*above[:first], *map(_without_size, texts[first:left])]
        for column in range(left, width):
            if numeric[at][column]:
                labels, over = [*above, group], dict.fromkeys(head[column] for head in heads)
                if first == left and texts[column].startswith(("(", "[")):
                    labels = []  # the error or interval of the number above, and not that number again
                places = row.numerals_in(row.cells[column])
                if places:
                    yield PrintedCell(row, column, places, tuple(filter(None, labels)), tuple(filter(None, over)))


@lru_cache(maxsize=20_000)
def words_of(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name)).replace("+", " plus ")
    return tuple(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", spaced.casefold()))


@lru_cache(maxsize=200_000)
def _likeness(label: str, name: Any, loosely: bool) -> tuple[int, int]:
    """3 if they are the same, 2 if the label holds the name, 1 if one shortens the other. Then the longer wins."""
    if not isinstance(name, str):
        found = numerals(label)
        return (2, 0) if loosely and len(found) == 1 and found[0].value == name else (0, 0)
    said, own = words_of(label), words_of(name)
    whole, core = "".join(own), [word for word in said if word not in _FILLERS]
    if not whole or not said:
        return 0, 0
    if whole in ("".join(said), "".join(core)):
        return 3, len(whole)
    runs = ("".join(said[start : start + size]) for start in range(len(said)) for size in range(1, len(own) + 3))
    if whole in runs and (loosely or len(whole) > 2):
        return 2, len(whole)
    if loosely and core and (_shortens(core, own) or _shortens(own, core) or _abbreviates(whole, core)):
        return 1, sum(word in said for word in own)
    return 0, 0


def _shortens(short: Sequence[str], long: Sequence[str]) -> bool:
    initials = len(long) > 1 and "".join(short) == "".join(word[0] for word in long)
    return initials or all(
        any(word == other or (len(word) > 2 and word.isalpha() and other.startswith(word)) for other in long)
        for word in short
    )


def _abbreviates(name: str, words: Sequence[str]) -> bool:
    """As "logreg" does "logistic regression"."""
    return len(words) == 2 and any(
        words[0].startswith(name[:cut]) and words[1].startswith(name[cut:]) for cut in range(2, len(name) - 1)
    )


def named(labels: Sequence[str], names: Sequence[Any], *, loosely: bool = True) -> Any:
    """The one name that the labels mean, or None. A caption is not read loosely."""
    texts = [*labels, " ".join(labels)] if len(labels) > 1 else labels
    scores = {name: max((_likeness(text, name, loosely) for text in texts), default=(0, 0)) for name in names}
    best = max(scores.values(), default=(0, 0))
    leaders = [name for name, score in scores.items() if score == best]
    if not best[0] or len(leaders) > 1:
        return None
    own = set(words_of(str(leaders[0])))
    has_rival = any(score[0] > 1 and not own.issuperset(words_of(str(name))) for name, score in scores.items())
    return None if has_rival and best[0] < 3 else leaders[0]


def pieced_together(labels: Sequence[str], caption: str, names: Sequence[Any]) -> Any:
    """The one name that has some of its words in the labels and the rest in the caption, or None."""
    near = {word for label in labels for word in words_of(label)}
    said = near.union(words_of(caption))
    fitting = [name for name in names if said.issuperset(own := words_of(str(name))) and not near.isdisjoint(own)]
    return fitting[0] if len(fitting) == 1 else None


def says_no_more(labels: Sequence[str], names: Sequence[Any]) -> bool:
    """Whether the names account for every word of the labels, as "svm" does not for "SVM, tuned"."""
    own = [word for name in names for word in words_of(f"{name:g}" if isinstance(name, float) else str(name))]
    return bool(labels) and all(
        any(_likeness(label, name, True)[0] == 3 for name in names)
        or all(word in _FILLERS or _shortens([word], own) for word in words_of(label))
        or any(_abbreviates("".join(words_of(str(name))), words_of(label)) for name in names)
        or any(_shortens(words_of(label), words_of(str(name))) for name in names)
        for label in labels
    )
