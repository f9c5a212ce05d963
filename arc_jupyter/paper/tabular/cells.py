"""A table as it is printed, and the text of an estimate with its interval."""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Self

import numpy as np

from arc_jupyter.evidence.formatting import Digits, column_decimals, interval_decimals
from arc_jupyter.evidence.registered import MISSING
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit, suffix

# A fraction above this is far more likely a percentage already.
_LARGEST_FRACTION = 10


@dataclass(frozen=True)
class TableCell:
    text: str
    keys: tuple[str, ...] = ()
    """The registry entries that the text prints."""
    bold: bool = False


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[TableCell]]
    note: str
    groups: list[str] = field(default_factory=list)
    """A heading above each column's own, shared by neighbours. Empty if there are none."""
    label_columns: int = 0
    """How many columns name the rows, where that is known."""

    @property
    def flat_header(self) -> list[str]:
        """For a view with one row of headings."""
        return [f"{group}: {title}" if group else title for title, group in zip_longest(self.header, self.groups)]


@dataclass(frozen=True)
class EstimateColumns:
    """The columns of a value and of its uncertainty. Those that it lacks are empty."""

    value: str
    low: str = ""
    high: str = ""
    error: str = ""

    @classmethod
    def among(cls, rows: Rows, value: str, low: str, high: str, error: str) -> Self:
        if error and (low or high):
            raise BadExhibit("it has both `error` and an interval.", "Give `low` and `high`, or `error`.")
        if error:
            return cls(value, error=rows.numeric(error, "error"))
        if not (low or high):
            return cls(value)
        found = cls(value, rows.numeric(low, "low"), rows.numeric(high, "high"))
        if (rows.frame[found.low] > rows.frame[found.high]).any():
            raise BadExhibit(f"`low` ({found.low}) is above `high` ({found.high}).", "Name the interval's two limits.")
        # A percentile interval may miss its estimate now and then.
        if value and found.share_outside(rows) > 0.5:
            raise BadExhibit(
                f"{value} lies outside the interval from {found.low} to {found.high}.",
                "Name the limits of this estimate, on its own scale.",
            )
        return found

    def share_outside(self, rows: Rows) -> float:
        return float(outside(*map(rows.numbers, (self.value, self.low, self.high))).mean())

    def lined_up(self, rows: Rows, digits: Digits) -> Digits:
        """Unless digits were asked for, estimates of like size share decimals, enough to show each one's spread."""
        if digits != Digits() or not (self.value and (self.low or self.error)) or rows.kind(self.value) != "number":
            return digits
        frame = rows.frame
        widths = frame[self.error] if self.error else frame[self.high] - frame[self.low]
        shared = column_decimals(frame[self.value].dropna())
        if shared is None or ("metric" in frame and frame["metric"].nunique() > 1):
            return digits
        needed = max(shared, -math.floor(math.log10(min(widths[widths.between(0, np.inf, "neither")], default=1))))
        return Digits(needed) if needed <= shared + 2 else digits

    def cell(self, rows: Rows, row: int, digits: Digits) -> TableCell:
        source = rows.source
        named = [column for column in (self.value, self.low, self.high, self.error) if column]
        texts = {column: source.text(row, column, digits) for column in named}
        if texts[named[0]] == MISSING:
            return TableCell(MISSING)
        if any(text == MISSING for text in texts.values()):
            return EstimateColumns(self.value).cell(rows, row, digits) if self.value else TableCell(MISSING)
        if self.low and digits == Digits() and rows.kind(self.low) == "number" and _differ_in_decimals(texts):
            limits = (float(source.frame[column].iloc[row]) for column in (self.low, self.high))
            digits = replace(digits, decimals=interval_decimals(*limits))
            texts = {column: source.text(row, column, digits) for column in named}
        spread = f"± {texts[self.error]}" if self.error else ""
        interval = f"[{texts[self.low]}, {texts[self.high]}]" if self.low else ""
        keys = tuple(key + suffix(digits) for column in named if (key := source.key(row, column)))
        return TableCell(" ".join(filter(None, [texts.get(self.value), interval, spread])), keys)


def outside(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Which lie beyond the limits by more than rounding."""
    return ((values < low) & ~np.isclose(values, low)) | ((values > high) & ~np.isclose(values, high))


def _differ_in_decimals(texts: dict[str, str]) -> bool:
    return len({len("".join(re.findall(r"\.\d+", text))) for text in texts.values()}) > 1


def require_fractions(rows: Rows, column: str) -> None:
    if (
        rows.kind(column) != "percent"
        and rows.frame[rows.numeric(column, "percent")].abs().median() > _LARGEST_FRACTION
    ):
        raise BadExhibit(
            f"`percent` multiplies by 100, but {column} does not hold fractions.",
            "Leave it off, and put the unit in the label.",
        )
