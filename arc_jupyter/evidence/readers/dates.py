"""How a column of text spells its dates."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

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
    if compact and pd.to_datetime(present, format="%Y%m%d", errors="coerce").notna().all():
        return {"format": "%Y%m%d"}
    return {}
