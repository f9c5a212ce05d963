"""The texts in the user's data, to tell whether a label repeats an identifier or a rare one."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from pydoc_data.topics import topics
from typing import Literal

import pandas as pd

from arc_jupyter.evidence.metrics import word_set

Phrase = tuple[str, ...]

# Digits stay joined, so that a date or a catalogue number is one word and "1.5" is not "1 5".
WORD = re.compile(r"[^\W_]+(?:(?<=\d)[./:-]\d[^\W_]*)*")
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")
LEAST_COUNT = 5
_LONGEST_PHRASE = 6
_LONGEST_NAME = 4
_PERSONAL_DATES = word_set("birth birthdate birthday born dob death died dod")
_LIST_SEPARATOR = re.compile(r"[,;|]")


def words_of(text: object) -> Phrase:
    return tuple(WORD.findall(str(text).casefold()))


def header_words(name: object) -> Phrase:
    """`PatientID2` gives patient, id."""
    return words_of(re.sub(r"(?<=[a-z])(?=[A-Z])|\d+", " ", str(name)))


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


@cache
def ordinary_words() -> frozenset[str]:
    """What tables, axes and error messages are made of, whatever the data."""
    return frozenset(Path(__file__).with_name("ordinary_words.txt").read_text(encoding="utf-8").split())


@cache
def library_words() -> frozenset[str]:
    """The vocabulary of the manuals of Python and pandas, in which libraries word their errors."""
    documented = [*vars(pd).values(), *vars(pd.DataFrame).values(), *vars(pd.Series).values()]
    manuals = [*topics.values(), *(str(item.__doc__) for item in documented)]
    return frozenset(word for word in words_of(" ".join(manuals)) if word.isalpha())


@dataclass(frozen=True)
class PrivateText:
    kind: Literal["identifier", "rare"]
    column: str


@dataclass
class TextIndex:
    """Of one file."""

    headers: set[str] = field(default_factory=set)
    word_counts: Counter[str] = field(default_factory=Counter)
    """The cells that hold each word."""
    cells: Counter[Phrase] = field(default_factory=Counter)
    sources: dict[Phrase, PrivateText] = field(default_factory=dict)
    """Each cell, each item that a cell lists, and each word of a name. A long text is known by its beginning."""

    def add_table(self, table: pd.DataFrame, identifiers: Collection[str]) -> None:
        for name, column in table.items():
            self.headers.update(words_of(name), header_words(name))
            source = PrivateText("identifier" if name in identifiers else "rare", str(name))
            # Other dates are quantities: they mark an axis or bound a period, whatever happened on them.
            if pd.api.types.is_datetime64_any_dtype(column) and not _PERSONAL_DATES.intersection(header_words(name)):
                continue
            if not pd.api.types.is_numeric_dtype(column):
                self.add_texts(column.dropna().astype(str), source)
            elif name in identifiers:
                self.add_texts(column.dropna().map("{:.0f}".format), source)

    def add_texts(self, texts: "pd.Series[str]", source: PrivateText) -> None:
        counts = texts.value_counts()
        names = source.kind == "identifier" or len(counts) > len(texts) / 2
        fragment = PrivateText("rare", source.column)
        for text, count in zip(counts.index.tolist(), counts.tolist(), strict=True):
            words = words_of(text)
            self.cells[words] += count
            for word in set(words):
                self.word_counts[word] += count
            whole = words[:_LONGEST_PHRASE]
            parts = {words_of(part)[:_LONGEST_PHRASE] for part in _LIST_SEPARATOR.split(text)}
            for phrase in parts | {whole}:
                self.sources.setdefault(phrase, fragment)
            if source.kind == "identifier":
                self.sources[whole] = source
            if names and len(words) <= _LONGEST_NAME:
                for word in words:
                    self.sources.setdefault((word,), fragment)

    def count(self, phrase: Phrase) -> int:
        """The cells that hold the phrase; an upper bound where that is already too few."""
        rarest = min(self.word_counts[word] for word in phrase)
        return rarest if len(phrase) == 1 or rarest < LEAST_COUNT else self._phrase_counts[phrase]

    @cached_property
    def level_words(self) -> frozenset[str]:
        common = (words for words, count in self.cells.items() if words and count >= LEAST_COUNT)
        return frozenset(
            word for words in common if self.sources[words[:_LONGEST_PHRASE]].kind != "identifier" for word in words
        )

    @cached_property
    def _phrase_counts(self) -> Counter[Phrase]:
        counts: Counter[Phrase] = Counter()
        for words, count in self.cells.items():
            for phrase in self.sources.keys() & set(_runs(words)):
                counts[phrase] += count
        return counts


def private_text(label: object, indexes: Sequence[TextIndex]) -> PrivateText | None:
    """What the label gives away, in any letter case and inside any other words, as in `C(state)[T.Ohio]`."""
    words = words_of(label)
    for phrase in _runs(words):
        for index in indexes:
            source = index.sources.get(phrase)
            if source and _tells(phrase, source, indexes) and (phrase == words or len("".join(phrase)) > 2):
                return source
    return None


def is_private_word(word: str, indexes: Sequence[TextIndex]) -> bool:
    """True for a word from anywhere in a cell, unless it is ordinary or belongs to a value that many rows share."""
    if _is_ordinary(word, indexes) or not any(word in index.word_counts for index in indexes):
        return False
    return private_text(word, indexes) is not None or not any(word in index.level_words for index in indexes)


def _runs(words: Phrase) -> Iterator[Phrase]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            yield words[start:end]


def _tells(phrase: Phrase, source: PrivateText, indexes: Sequence[TextIndex]) -> bool:
    if all(map(is_number, phrase)):
        return source.kind == "identifier" and len("".join(phrase).partition(".")[0]) >= 6
    if source.kind == "identifier" and len(phrase) > 1:
        return True
    if all(_is_ordinary(word, indexes) for word in phrase):
        return False
    return source.kind == "identifier" or sum(index.count(phrase) for index in indexes) < LEAST_COUNT


def _is_ordinary(word: str, indexes: Sequence[TextIndex]) -> bool:
    return (
        (len(word) == 1 and word.isascii())
        or word in ordinary_words()
        or is_number(word)
        or any(word in index.headers for index in indexes)
    )
