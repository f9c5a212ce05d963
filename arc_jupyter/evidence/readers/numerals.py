"""Numbers as people type them into tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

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


def to_numbers(cells: pd.Series, decimal: str) -> tuple["pd.Series[float]", "pd.Series[bool]"]:
    """The cells as numbers, NaN for blanks; and which cells are neither. A percent sign is dropped, not applied."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float), pd.Series(False, index=cells.index)
    codes, distinct = distinct_texts(cells)
    if decimal == "." and all(map(_PLAIN_NUMBER.fullmatch, distinct)):
        parsed: list[float | None] = list(map(float, distinct))
    else:
        texts = list(map(bare, distinct))
        mark = decimal_mark(texts) or decimal or unambiguous_mark(texts, str(cells.name))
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


def unambiguous_mark(texts: Sequence[str], column: str) -> str:
    doubtful = next((text for text in texts if "," in text and number(text, ",") is not None), None)
    if doubtful:
        raise BadInput(
            f'In the column "{column}", the comma in {doubtful} could mark decimals or thousands.',
            "Save the numbers with a decimal point and without thousands separators.",
        )
    return "."
