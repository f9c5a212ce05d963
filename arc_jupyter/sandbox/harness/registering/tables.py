"""Anything but a figure as a table of JSON values, with a key for each row and column, and the kind of its numbers."""

from __future__ import annotations

import dataclasses
import datetime
import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .fits import is_fit, is_test, overall_of, parts_of_test, terms_of
from .rules import RegistrationError, check_size, distinct, key_of

Column = dict[str, Any]

_MOST_KEY_COLUMNS = 6
_MOST_ROWS_OF_STATISTICS = 50
_DEEPEST_DICT = 4
_ACCEPTED = (
    "Register a number, a (low, high) interval, a dict, a Series, a DataFrame, a statsmodels fit, a SciPy test "
    "or a matplotlib figure."
)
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


def table_of(name: str, value: Any, kind: str | Mapping[Any, str] | None) -> dict[str, Any]:
    overall = overall_of(value) if is_fit(value) else {}
    shaped = terms_of(value) if overall else _shaped(name, value)
    table = _frame(name, shaped) if isinstance(shaped, pd.DataFrame) else _record(name, shaped)
    table["overall"] = _record(name, overall)["columns"] if overall else []
    if all(cell is None for column in table["columns"] if not column["names_rows"] for cell in column["values"]):
        raise RegistrationError(f'"{name}" has no value: it is empty, None or NaN. Look at how it was computed.')
    if kind:
        _override_kinds(name, table, kind)
    return table


def _shaped(name: str, value: Any) -> pd.DataFrame | dict[Any, Any]:
    """A table, or the parts of one value."""
    if type(value).__name__ == "Styler":
        value = value.data
    if isinstance(value, (np.ndarray, np.generic)) and value.size == 1:
        value = value.reshape(-1)[0]
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, pd.Series):
        if value.dtype == object and len(value) and all(map(is_test, value)):
            return _labelled(pd.DataFrame(list(map(parts_of_test, value)), index=value.index))
        if value.index.names == [None] and {"estimate", "low", "ci_low", "lower"} & set(value.index[:20]):
            return dict(value.items())
        return _labelled(value.to_frame("value" if value.name is None else label_text(value.name)))
    if isinstance(value, Mapping):
        return _from_mapping(name, dict(value))
    if (parts := parts_of_test(value)) is not None:
        return pd.DataFrame(parts) if {np.ndim(part) for part in parts.values()} in ({1}, {0, 1}) else parts
    if hasattr(value, "summary_frame"):
        return pd.DataFrame(value.summary_frame())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if is_pair(value):
        _check_order(name, value)
        return {"low": value[0], "high": value[1]}
    if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
        return pd.DataFrame(value)
    if value is None or pd.api.types.is_scalar(value):
        return {"value": value}
    raise RegistrationError(f'"{name}" is a {type(value).__name__}, whose parts have no names. {_ACCEPTED}')


def _check_order(name: str, *pairs: Any) -> None:
    if any(low > high for low, high in pairs):
        raise RegistrationError(
            f'"{name}" has a pair, which means (low, high), but its first number is the larger. '
            "For two separate numbers, name them in a dict."
        )


def _from_mapping(name: str, value: dict[Any, Any]) -> pd.DataFrame | dict[Any, Any]:
    parts = [parts_of_test(part) or part for part in value.values()]
    if parts and all(isinstance(part, Mapping) for part in parts):
        return _labelled(pd.DataFrame(parts, index=pd.Index(list(value))))
    listed = parts and all(isinstance(part, (list, np.ndarray, pd.Series, pd.Index)) for part in parts)
    if listed and not all(map(is_pair, parts)):
        if len({len(part) for part in parts}) > 1:
            raise RegistrationError(f'The lists in "{name}" differ in length, so they make no table.')
        return pd.DataFrame(value)
    return value


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """Its index is known to hold labels, even if they are numbers."""
    unnamed = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    return frame.rename_axis("index") if unnamed else frame


def _flattened(name: str, parts: Mapping[Any, Any], depth: int = 1) -> Iterator[tuple[str, Any]]:
    if depth > _DEEPEST_DICT:
        raise RegistrationError(f'"{name}" is nested more than {_DEEPEST_DICT} deep. Register its parts separately.')
    for key, part in parts.items():
        label = label_text(key)
        if isinstance(named := parts_of_test(part) or part, Mapping):
            yield from ((f"{label} {inner}", value) for inner, value in _flattened(name, named, depth + 1))
        elif is_pair(part):
            _check_order(name, part)
            yield from ((limit, part[side]) for side, limit in enumerate(_limits(label)))
        else:
            yield label, part.reshape(-1)[0] if isinstance(part, np.ndarray) and part.size == 1 else part


def _limits(label: str) -> list[str]:
    stem = column_key(label).removesuffix("ci95").removesuffix("95_pct_ci").removesuffix("_ci").rstrip("_")
    return ["low", "high"] if stem in ("", "ci", "interval", "ci_95") else [f"{stem}_low", f"{stem}_high"]


def _record(name: str, parts: Mapping[Any, Any]) -> dict[str, Any]:
    check_size(name, 1, len(parts))
    named = [(label, pd.Series([value], dtype=object)) for label, value in _flattened(name, parts)]
    return {"form": "value", "columns": _columns(name, named, 0), "rows": [""], "row_kinds": {}}


def _frame(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    check_size(name, *frame.shape)
    named: list[tuple[str, pd.Series]] = []
    for position, heading in enumerate(frame.columns):
        label, column = label_text(heading), frame.iloc[:, position]
        if column.dtype == object and len(column) and all(map(is_pair, column)):
            _check_order(name, *column)
            named += [(limit, column.str[side]) for side, limit in enumerate(_limits(label))]
        else:
            named.append((label, column))
    levels = _index_levels(frame)
    key_count = len(levels) or _key_columns([column for _, column in named])
    columns = _columns(name, levels + named, key_count)
    if key_count:
        spelt = [_keys(column["values"]) for column in columns[:key_count]]
        rows = distinct([".".join(parts) for parts in zip(*spelt)])  # noqa: B905 - for Python 3.9
    else:
        rows = [f"row_{number}" for number in range(1, len(frame) + 1)]
    # Levels of the data have a named index, and one of them may well be called "P" or "N".
    of_statistics = frame.index.names[-1] is None and levels and len(rows) <= _MOST_ROWS_OF_STATISTICS
    row_kinds = _row_kinds(rows, columns[key_count:]) if of_statistics else {}
    return {"form": "table", "columns": columns, "rows": rows, "row_kinds": row_kinds}


def _index_levels(frame: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """None for an index that only numbers the rows, even after they were sorted or filtered."""
    index = frame.index
    if index.names == [None] and pd.api.types.is_integer_dtype(index):
        starts_with_labels = frame.shape[1] > 1 and not pd.api.types.is_float_dtype(frame.iloc[:, 0])
        if frame.empty or index.max() < len(index) or starts_with_labels:
            return []
    return [
        ("label" if name is None else label_text(name), pd.Series(index.get_level_values(level)))
        for level, name in enumerate(index.names)
    ]


def _key_columns(columns: list[pd.Series]) -> int:
    """How many of the first columns it takes to tell the rows apart; none if measurements would be needed."""
    codes = []
    for column in columns[: min(len(columns) - 1, _MOST_KEY_COLUMNS)]:
        is_float = pd.api.types.is_float_dtype(column)
        if is_float and not np.allclose(
            column.dropna().astype(float), column.dropna().astype(float).round(4), 1e-12, 0
        ):
            return 0
        if len(column) == 1 and pd.api.types.is_numeric_dtype(column):
            return 0
        codes.append(pd.factorize(column.astype(str) if column.dtype == object else column)[0])
        if not pd.DataFrame(dict(enumerate(codes))).duplicated().any():
            return len(codes)
    return 0


def _keys(labels: list[Any]) -> list[str]:
    spelt = {
        label: str(label)
        if type(label) is int and label >= 0
        else key_of(label if type(label) is str else label_text(label))
        for label in set(labels)
    }
    return [spelt[label] for label in labels]


def _columns(name: str, named: list[tuple[str, pd.Series]], key_count: int) -> list[Column]:
    columns = []
    for position, key in enumerate(distinct([column_key(label) for label, _ in named])):
        label, names_rows = named[position][0], position < key_count
        values, numeric = values_of(name, *named[position])
        words = name if key == "value" else key
        kind = kind_of(words, values, names_rows=names_rows) if numeric else "text"
        # "first_year" or "pct_lost" says what an estimate and its limits are, too.
        if numeric and key in ("estimate", "low", "high") and (of_name := kind_of(name, values)) in ("year", "percent"):
            kind = of_name
        columns.append({"key": key, "label": label, "kind": kind, "values": values, "names_rows": names_rows})
    return columns


def _row_kinds(rows: list[str], columns: list[Column]) -> dict[str, str]:
    numeric = [column["values"] for column in columns if column["kind"] != "text"]
    kinds = {key: row_kind(key.rpartition(".")[2], [values[row] for values in numeric]) for row, key in enumerate(rows)}
    return {key: kind for key, kind in kinds.items() if kind}


def _override_kinds(name: str, table: dict[str, Any], kind: str | Mapping[Any, str]) -> None:
    numeric = {column["key"]: column for column in table["columns"] if column["kind"] != "text"}
    if isinstance(kind, Mapping):
        asked = {column_key(label_text(label)): wanted for label, wanted in kind.items()}
    else:
        # Beside an estimate, a p-value and a count stay what they are.
        measures = {key: column for key, column in numeric.items() if not column["names_rows"]}
        plain = [key for key, column in measures.items() if not row_kind(key, column["values"])]
        asked = dict.fromkeys(plain or measures, kind)
    for key, wanted in asked.items():
        if wanted not in KINDS:
            raise RegistrationError(f'{wanted!r} is no kind for "{name}". The kinds are: {", ".join(KINDS)}.')
        if key in numeric:
            numeric[key]["kind"] = wanted
        elif key in table["rows"]:
            table["row_kinds"][key] = wanted
        else:
            raise RegistrationError(f'"{name}" has no numbers called "{key}". It has: {", ".join(numeric)}.')


def column_key(label: str) -> str:
    known = (key for pattern, key in _AS_STATSMODELS_PRINTS.items() if re.fullmatch(pattern, label))
    return next(known, None) or key_of(label)


def is_number(value: Any) -> bool:
    return isinstance(value, (Real, Decimal)) and not isinstance(value, (bool, np.timedelta64))


def is_pair(value: Any) -> bool:
    listed = isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return listed and len(value) == 2 and all(map(is_number, value)) and not is_test(value)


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
        is_list = isinstance(cell, (list, tuple, set)) and not is_test(cell)
        if isinstance(cell, complex) or not (pd.api.types.is_scalar(cell) or is_list):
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
