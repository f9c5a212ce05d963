"""One column as JSON values, and the kind of thing that it holds."""

from __future__ import annotations

import datetime
import math
import re
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .rules import RegistrationError, key_of

KINDS = ("number", "count", "year", "p", "percent", "proportion")
_P = re.compile(
    r"(?:\w+_)?(?:p|p_?val(?:ue)?s?|q_?val(?:ue)?s?)|p_?(?:adj|holm|fdr|bonf|corr|unc|perm|raw|val|two_|one_|trend)\w*"
)
# Not a percentile such as "25%", nor a count or a difference in points that only mentions a percentage.
_PERCENT = re.compile(r"(?!n_|\w*_(?:n|count)$)(?:\w*\D_)?(?:pct|percent|percentage)(?:_(?!points?|ci|rank|\d)\w*)?")
_YEAR = re.compile(r"(?:^|_)(?<!per_)(?:year|years|yr|decade)(?:_|$)")
_COUNT = re.compile(r"n|count|nobs|size|unique|freq|n_\w+")
_STATISTIC = re.compile(r"(?:\w+_)?(?:estimate|mean|sd|std|se|sem|low|high|lower|upper|ratio|statistic|coef)")
_AS_STATSMODELS_PRINTS = {
    r"(?i)pr?\s*\(?>.{1,8}": "p",
    r"\[0\.0\d+|Conf\. Int\. Low": "low",
    r"0\.9\d+\]|Con[ft]\. Int\. (?:Upp|Hi)\.": "high",
}
_FIRST_YEAR, _LAST_YEAR = 1000, 2200


def column_key(label: str) -> str:
    known = (key for pattern, key in _AS_STATSMODELS_PRINTS.items() if re.fullmatch(pattern, label))
    return next(known, None) or key_of(label)


def is_number(value: Any) -> bool:
    return isinstance(value, (Real, Decimal)) and not isinstance(value, (bool, np.timedelta64))


def is_pair(value: Any) -> bool:
    listed = isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return listed and len(value) == 2 and all(map(is_number, value))


def label_text(label: Any) -> str:
    if isinstance(label, tuple):
        return " ".join(filter(None, map(label_text, label)))
    value = _plain(label)
    return "missing" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def values_of(name: str, label: str, column: pd.Series) -> tuple[list[Any], bool]:
    """The values, and whether they are all numbers."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        if np.isfinite(column.to_numpy()).all():
            return column.tolist(), True
        return [value if math.isfinite(value) else _plain(value) for value in column.tolist()], True
    cells = column.tolist()
    if isinstance(column.dtype, pd.IntervalDtype) or all(isinstance(cell, str) for cell in cells):
        return [None if cell != cell else str(cell) for cell in cells], False
    for cell in cells:
        if isinstance(cell, complex) or not (pd.api.types.is_scalar(cell) or isinstance(cell, (list, tuple, set))):
            raise RegistrationError(
                f'"{label}" of "{name}" holds a {type(cell).__name__}. Each place takes one number, date or text.'
            )
    values = [_plain(cell) for cell in cells]
    return values, all(values[at] is None or is_number(cell) for at, cell in enumerate(cells))


def _plain(value: Any) -> Any:
    if isinstance(value, (list, tuple, set)):
        return ", ".join(sorted(map(label_text, value)) if isinstance(value, set) else map(label_text, value))
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if pd.isna(value):
        return None
    if is_number(value):
        return (
            int(value) if isinstance(value, Integral) else float(value) if math.isfinite(value) else str(float(value))
        )
    if isinstance(value, (datetime.datetime, np.datetime64)):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    return str(value)


def kind_of(words: str, values: list[Any], *, names_rows: bool = False) -> str:
    """From the key that describes the numbers, where their range agrees with it."""
    numbers = np.array([value for value in values if isinstance(value, (int, float))], dtype=float)
    if not numbers.size:
        return "number"
    whole = bool((numbers == np.round(numbers)).all() and np.abs(numbers).max() < 1e15)
    integers = all(isinstance(value, int) for value in values if value is not None)
    if _P.fullmatch(words) and not (names_rows or integers) and numbers.min() >= 0 and numbers.max() <= 1:
        return "p"
    # pandas' pct_change gives fractions, so small values under such a name could be either.
    if _PERCENT.fullmatch(words) and np.abs(numbers).max() > 1:
        return "percent"
    if (_YEAR.search(words) or (names_rows and whole)) and _FIRST_YEAR <= np.median(numbers) <= _LAST_YEAR:
        return "year"
    return "count" if whole and (integers or not _STATISTIC.fullmatch(words)) else "number"


def row_kind(key: str, values: list[Any]) -> str | None:
    """For a row that says what it holds, as in `describe()` or a table of statistics turned on its side."""
    kind = kind_of(key, values)
    return kind if kind == "p" or (kind == "count" and _COUNT.fullmatch(key)) else None
