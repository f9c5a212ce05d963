"""How people type numbers, gaps, levels and dates into tables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput

NO_NUMBER = {"", "-", "–", "—", "--", ".", "..", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"}
NO_NUMBER |= {"#div/0!", "#num!", "#value!", "#null!", "#ref!", "missing", "\\n"}
"""In lower case: what stands for a gap among numbers."""
DECORATIONS = " \u00a0\u202f\u2009'’%$€£¥"
_MOST_VOTES = 20_000
_DECIMAL_POINT = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[+-]?\d+)?|[+-]?inf(inity)?")
_DECIMAL_COMMA = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?|[+-]?inf(inity)?")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?")
_UNDECORATED = str.maketrans({"−": "-"} | dict.fromkeys(DECORATIONS))
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f", "m", "ok", "on", "ja", "si"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM", "EUW"}
_WORDS_OF_THEIR_OWN = {"none", "null", "missing", "-", "--", "–", "—"}
_LONGEST_GAP_WORD = max(map(len, NO_NUMBER)) + 4
_VALUES_SAMPLED = 200
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)?)?"
_ISO = re.compile(rf"[12]\d{{3}}-\d\d(?:-\d\d{_TIME})?", re.IGNORECASE)
_PLAIN = re.compile(
    rf"(?:[12]\d{{3}}[-/.]\d\d?[-/.]\d\d?|(?:[a-z]{{3,9}},? )?"
    rf"(?:\d\d?(?:st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*\d\d(?:\d\d)?|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
    rf"|{_MONTH}[- ]\d{{4}}|[12]\d{{3}}-?Q[1-4]){_TIME}",
    re.IGNORECASE,
)
_EITHER_WAY = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}", re.IGNORECASE)
_VERSION = re.compile(r"\d\.\d\.\d\d")
_ZONE = re.compile(r":\d\d(?:\.\d+)?\s*(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)$", re.IGNORECASE)
_NAMED_DATE = re.compile(r"(?i:(?<![a-z])(date|day|datum|dt)(?![a-z]))|Date(?![a-z])")
_SERIAL_1970, _SERIAL_2050 = 25569, 54789


def to_numbers(cells: pd.Series, decimal: str) -> tuple["pd.Series[float]", "pd.Series[bool]"]:
    """The cells as numbers, NaN for blanks; and which cells are neither. A percent sign is dropped, not applied."""
    codes, distinct = distinct_texts(cells)
    if decimal == "." and all(map(_PLAIN_NUMBER.fullmatch, distinct)):
        parsed: list[float | None] = list(map(float, distinct))
    else:
        texts = list(map(bare, distinct))
        mark = mark_in_column(texts, str(cells.name), decimal)
        parsed = [np.nan if text in NO_NUMBER else number(text, mark) for text in texts]
    numbers, unread = np.array(parsed, dtype=float), np.array([value is None for value in parsed], dtype=bool)
    return pd.Series(numbers[codes], index=cells.index), pd.Series(unread[codes], index=cells.index)


def distinct_texts(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position in a list of the distinct texts, so that a text is handled once however often it occurs."""
    codes, values = pd.factorize(cells)
    texts = list(map(str, values.tolist()))
    # The code of a missing cell is -1, which finds the last text.
    return codes, [*texts, ""] if (codes < 0).any() else texts


def bare(text: str) -> str:
    """Without spaces and signs of percent or currency, in lower case."""
    return text.lower().translate(_UNDECORATED)


def number(text: str, decimal: str) -> float | None:
    """Of a bare text."""
    pattern, grouping = (_DECIMAL_COMMA, ".") if decimal == "," else (_DECIMAL_POINT, ",")
    if not pattern.fullmatch(text):
        return None
    try:
        return float(text.replace(grouping, "").replace(",", "."))
    except ValueError:
        return None


def is_number(text: str) -> bool:
    return any(number(bare(text), mark) is not None for mark in ".,")


def decimal_mark(texts: Iterable[str]) -> str:
    """The mark that most of the numbers that can be read in only one way use; empty if there are none."""
    marked = map(bare, islice((text for text in texts if "," in text or "." in text), _MOST_VOTES))
    votes = sum((number(text, ".") is not None) - (number(text, ",") is not None) for text in marked)
    return "." if votes > 0 else "," if votes < 0 else ""


def mark_in_column(texts: Sequence[str], column: str, of_the_file: str) -> str:
    """The decimal mark of bare texts. A comma that neither they nor the file explain is refused."""
    if shown := decimal_mark(texts) or of_the_file:
        return shown
    doubtful = next((text for text in texts if "," in text and number(text, ",") is not None), None)
    if doubtful:
        raise BadInput(
            f'In the column "{column}", the comma in {doubtful} could mark decimals or thousands.',
            "Save the numbers with a decimal point and without thousands separators.",
        )
    return "."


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


def first_spellings(texts: Iterable[str]) -> list[str]:
    """Names that differ only in letter case, spacing or a full stop are one name, spelt as it first was."""
    first: dict[str, str] = {}
    return [first.setdefault(folded(text).casefold(), text) for text in texts]


def respelled(levels: Collection[str]) -> list[str]:
    """In folded form, the levels that occur in several spellings that differ only by case, spaces or a full stop."""
    return [level for level, times in Counter(map(folded, levels)).items() if times > 1]


def case_has_meaning(level: str) -> bool:
    """As in the genotypes AA, Aa and aa, or in Co and CO."""
    return level not in _ANSWERS and bool(re.fullmatch(r"[a-z]{1,2}|[a-z]/[a-z]|(?:([a-z])\1)+", level))


def is_date(text: str) -> bool:
    if _VERSION.fullmatch(text):
        return False
    return bool(_ISO.fullmatch(text) or _PLAIN.fullmatch(text) or _EITHER_WAY.fullmatch(text))


def day_comes_first(texts: list[str]) -> set[bool]:
    """What the dates show: one answer, both if they contradict each other, and none if they can be read either way."""
    found = [match for text in texts if (match := _EITHER_WAY.fullmatch(text))]
    firsts, seconds, years = ({int(match[at]) for match in found} for at in (1, 3, 4))
    shown = {first for first, values in ((True, firsts), (False, seconds)) if max(values, default=0) > 12}
    if shown or not found:
        return shown
    if all(match[2] == "." for match in found):
        return {True}
    # The first of each month, over several years.
    return {firsts == {1}} if len(years) > 1 and {1} in (firsts, seconds) else set()


def can_be_read_either_way(texts: list[str]) -> bool:
    return any(map(_EITHER_WAY.fullmatch, texts))


def date_options(texts: list[str], day_first: bool) -> Iterator[dict[str, Any]]:
    """Arguments for `pd.to_datetime` to try, the quickest first."""
    zone = {"utc": True} if any(map(_ZONE.search, texts)) else {}
    if all(map(_ISO.fullmatch, texts)):
        yield {"format": "ISO8601"} | zone
    if match := _EITHER_WAY.fullmatch(texts[0]):
        fields = [*(("%d", "%m") if day_first else ("%m", "%d")), "%Y" if len(match[4]) == 4 else "%y"]
        for time in ("", " %H:%M", " %H:%M:%S"):
            yield {"format": match[2].join(fields) + time}
    # With `dayfirst`, pandas would turn 2024-03-04 round as well.
    if not (day_first and any(text[:4].isdigit() for text in texts)):
        yield {"format": "mixed"} | ({"dayfirst": True} if day_first else {}) | zone


def numeric_date_options(numbers: pd.Series) -> dict[str, Any]:
    """For 20240131, or a spreadsheet's 45322, in a column that is called a date. Empty for other numbers."""
    present = numbers.dropna()
    if not _NAMED_DATE.search(str(numbers.name)) or present.empty:
        return {}
    if present.between(_SERIAL_1970, _SERIAL_2050).all():
        return {"unit": "D", "origin": "1899-12-30"}
    compact = present.between(18000101, 21991231).all() and (present % 1 == 0).all()
    if compact and pd.to_datetime(present.astype(int).astype(str), format="%Y%m%d", errors="coerce").notna().all():
        return {"format": "%Y%m%d"}
    return {}
