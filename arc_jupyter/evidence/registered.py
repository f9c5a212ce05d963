"""The keys of a registered value or table, such as fit.age.ci, and what they print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from arc_jupyter.evidence.formatting import (
    Digits,
    column_decimals,
    interval_decimals,
    number_text,
    setting_text,
    with_p,
)
from arc_jupyter.evidence.keys import Entry, UnknownReference, nearest
from arc_jupyter.schema.results import Origin, RegisteredResult, ResultColumn, ValueKind

MISSING = "–"
_LOWER = re.compile(r"(?:(\w+?)_)??(?:(?:ci|conf|ci95|ci_95)_?)?(low|lower|lo)(?:_ci|_95)?")
_UPPER = {"low": "high", "lower": "upper", "lo": "hi"}
_ESTIMATES = ("estimate", "value", "mean", "median", "odds_ratio", "difference", "diff", "effect", "coef")


@dataclass(frozen=True)
class ResultEntry(Entry):
    """`statistic` is the column's key. For an interval, `value` is its lower end."""

    result: str = ""
    row: str = ""
    kind: ValueKind = "number"
    stated: bool = False
    origin: Origin = field(kw_only=True)


class ResultTable:
    """A registered value or table, addressed by the keys of its rows and columns."""

    def __init__(self, result: RegisteredResult) -> None:
        self.result = result
        self.columns = {column.key: column for column in result.columns}
        self._shared: dict[str, int | None] = {}

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Columns by their keys, those that name the rows first."""
        return frame_of(self.result.columns)

    @cached_property
    def intervals(self) -> dict[str, tuple[str, str]]:
        """The columns of the two limits, by the key that prints both: `ci`, or `odds_ci` for odds_low and odds_high."""
        found: dict[str, tuple[str, str]] = {}
        numeric = [key for key, column in self.columns.items() if column.kind != "text"]
        for key in numeric:
            if lower := _LOWER.fullmatch(key):
                upper = key[: lower.start(2)] + _UPPER[lower[2]] + key[lower.end(2) :]
                name = f"{lower[1]}_ci" if lower[1] else "ci"
                if upper in numeric and name not in self.columns and self._are_limits(key, upper):
                    found.setdefault(name, (key, upper))
        return found

    def _are_limits(self, lower: str, upper: str) -> bool:
        """ "Low" and "high" are also levels, of a dose or an income."""
        if {"medium", "mid", "middle", "moderate"} & self.columns.keys():
            return False
        counted = self.columns[lower].kind == "count" and self.result.form == "table"
        if counted and lower == "low" and self.columns.keys().isdisjoint(_ESTIMATES):
            return False
        return not (self.frame[lower] > self.frame[upper]).any()

    def key(self, row: int, column: str) -> str:
        """The reference to a cell, by the row's position. `column` may be one of `intervals`."""
        only = self.result.form == "value" and list(self.columns) == ["value"]
        return ".".join(filter(None, [self.result.name, self.result.rows[row], "" if only else column]))

    def text(self, row: int, column: str, digits: Digits = Digits()) -> str:  # noqa: B008
        """As a table prints it: a p-value without "p", and a dash where there is no value."""
        if column in self.intervals:
            limits = [self.text(row, limit, digits) for limit in self.intervals[column]]
            return MISSING if MISSING in limits else f"[{limits[0]}, {limits[1]}]"
        value, kind = self.columns[column].values[row], self.kind(row, column)
        if value is None:
            return MISSING
        if kind == "text" and isinstance(value, float) and not self.columns[column].names_rows:
            return number_text(value, "count" if value.is_integer() else "number", None, digits)
        if kind == "text" or isinstance(value, bool):
            return setting_text(value)
        exact = self.result.stated or self.columns[column].names_rows
        if exact and kind == "number" and digits == Digits():
            return setting_text(value)
        number = float(value) if isinstance(value, str) else value
        return number_text(number, kind, self._decimals(row, column), digits)

    def kind(self, row: int, column: str) -> ValueKind:
        found = self.columns[self.intervals[column][0] if column in self.intervals else column]
        if found.kind == "text" or found.names_rows:
            return found.kind
        return self.result.row_kinds.get(self.result.rows[row], found.kind)

    def resolve(self, reference: str, path: str, digits: Digits) -> ResultEntry:
        """`path` is what follows the result's name."""
        if self.overall and path in self.overall.columns:
            return self.overall.resolve(reference, path, digits)
        row, column = self._locate(reference, path)
        limits = [self.columns[key].values[row] for key in self.intervals.get(column, (column,))]
        value, kind = limits[0], self.kind(row, column)
        if value is None or None in limits:
            raise UnknownReference(f"{reference} is a missing value.", "Refer only to results that exist.")
        text = self.text(row, column, digits)
        text = with_p(text) if kind == "p" and column not in self.intervals else text
        result = self.result
        return ResultEntry(
            reference,
            float(value) if kind != "text" and isinstance(value, str) else value,
            f"{text} (stated)" if result.stated else text,
            statistic=column,
            result=result.name,
            row=result.rows[row],
            kind=kind,
            stated=result.stated,
            origin=result.origin,
        )

    def keys(self) -> Iterator[str]:
        """Every reference that has a value."""
        for row in range(len(self.result.rows)):
            for column in (*self._measures, *self.intervals):
                if all(self.columns[key].values[row] is not None for key in self.intervals.get(column, (column,))):
                    yield self.key(row, column)
        yield from self.overall.keys() if self.overall else ()

    @cached_property
    def overall(self) -> "ResultTable | None":
        result = self.result
        single = {"form": "value", "columns": result.overall, "rows": [""], "overall": [], "row_kinds": {}}
        return ResultTable(result.model_copy(update=single)) if result.overall else None

    def _locate(self, reference: str, path: str) -> tuple[int, str]:
        row, _, column = path.rpartition(".")
        known = column in self.columns or column in self.intervals
        if known and row in self._rows:
            return self._rows[row], column
        if path in self._rows and self._default_column:
            return self._rows[path], self._default_column
        if len(self.result.rows) == 1 and not row and (known or (not path and self._default_column)):
            return 0, column or self._default_column
        name, columns = self.result.name, ", ".join([*self._measures, *self.intervals])
        if self.result.form == "value":
            raise UnknownReference(f"{reference} is not a value of {name}.", f"Write {name}.PART; it has: {columns}.")
        whole = f" Of the whole: {', '.join(self.overall.columns)}." if self.overall else ""
        near = [row] if row in self._rows else nearest(row if known else path, self._rows)
        raise UnknownReference(
            f"{reference} is not a cell of the table {name}.",
            f"Write {name}.ROW.COLUMN. The nearest rows: {', '.join(near)}. The columns: {columns}.{whole}",
        )

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.result.rows)}

    @cached_property
    def _measures(self) -> list[str]:
        return [key for key, column in self.columns.items() if not column.names_rows]

    @cached_property
    def _default_column(self) -> str:
        """What a key that names no column means; empty if it could mean several things."""
        if len(self._measures) == 1:
            return self._measures[0]
        if len(self._measures) == 2 and self.intervals:
            return next(iter(self.intervals))
        return "estimate" if "estimate" in self.columns else ""

    @cached_property
    def _limits_of(self) -> dict[str, tuple[str, str]]:
        """For the columns of an estimate and of its limits."""
        found: dict[str, tuple[str, str]] = {}
        for name, limits in self.intervals.items():
            centres = _ESTIMATES if name == "ci" else [name.removesuffix("_ci")]
            found |= dict.fromkeys([*limits, *[key for key in centres if key in self.columns][:1]], limits)
        return found

    def _decimals(self, row: int, column: str) -> int | None:
        if column in self._limits_of:
            low, high = (self.columns[limit].values[row] for limit in self._limits_of[column])
            if low is not None and high is not None:
                return interval_decimals(float(low), float(high))
        if column not in self._shared:
            cells = zip(self.result.rows, self.columns[column].values, strict=True)
            self._shared[column] = column_decimals(
                float(value) for key, value in cells if value is not None and key not in self.result.row_kinds
            )
        return self._shared[column]


def frame_of(columns: list[ResultColumn]) -> pd.DataFrame:
    return pd.DataFrame({column.key: _series(column) for column in columns})


def _series(column: ResultColumn) -> pd.Series:
    values = pd.Series(column.values)
    return values if column.kind == "text" or values.dtype.kind in "iuf" else values.astype(float)
