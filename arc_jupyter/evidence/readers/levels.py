"""Which words in a column of text are gaps, and which are one level spelled in two ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

import pandas as pd

from arc_jupyter.evidence.readers.numerals import NO_NUMBER, is_number

_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f", "m", "ok", "on", "ja", "si"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM", "EUW"}
_WORDS_OF_THEIR_OWN = {"none", "null", "missing", "-", "--", "–", "—"}
_LONGEST_GAP_WORD = max(map(len, NO_NUMBER)) + 4
_VALUES_SAMPLED = 200


def gap_words(cells: pd.Series) -> tuple[set[str], set[str]]:
    """Of the words that can stand for a gap, those that do in this column, and those that are levels of it."""
    values = cells.dropna().unique()
    found = {v for v in values if isinstance(v, str) and len(v) <= _LONGEST_GAP_WORD and v.strip().lower() in NO_NUMBER}
    if not found:
        return set(), set()
    others = [str(value).strip() for value in values[:_VALUES_SAMPLED] if value not in found]
    counted = sum(bool(re.match(r"\d+[-/.:]\d", text)) or is_number(text) for text in others)
    if others and (counted >= 0.8 * len(others) or {text.lower() for text in others} <= {"true", "false"}):
        return found, set()
    levels = {word for word in found if _is_level(word.strip(), others)}
    return found - levels, levels


def _is_level(word: str, others: Collection[str]) -> bool:
    if word == "NA":  # Namibia, North America, noradrenaline
        return sum(bool(re.fullmatch("[A-Z]{2}", text)) for text in others) >= max(2, len(others) / 2) or any(
            text in _REGIONS for text in others
        )
    if word in ("Na", "Nan"):  # sodium, a name
        return not {text.lower() for text in others} <= _ANSWERS
    if word.lower() not in _WORDS_OF_THEIR_OWN or word == "NULL":
        return False
    if not word[0].isalpha():
        return any(text.startswith("+") for text in others)
    return not others or not {text.lower() for text in others} <= _ANSWERS


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().rstrip(".").split())


def respelled(levels: Collection[str]) -> list[str]:
    """In folded form, the levels that occur in several spellings that differ only by case, spaces or a full stop."""
    return [level for level, times in Counter(map(folded, levels)).items() if times > 1]


def case_has_meaning(level: str) -> bool:
    """As in the genotypes AA, Aa and aa, or in Co and CO."""
    return level not in _ANSWERS and bool(re.fullmatch(r"[a-z]{1,2}|[a-z]/[a-z]|(?:([a-z])\1)+", level))
