"""Text as comparable words, and the words that say nothing of anybody's data."""

import re
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

import pandas as pd

Phrase = tuple[str, ...]

# Digits stay joined, so that a date or a catalogue number is one word and "1.5" is not "1 5".
WORD = re.compile(r"[^\W_]+(?:(?<=\d)[./:-]\d[^\W_]*)*")
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")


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
