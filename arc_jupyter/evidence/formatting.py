"""How values are printed: as their kind and their neighbours ask, unless a reference asks for other digits."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.statistics import ALPHA
from arc_jupyter.schema.results import ValueKind

_MOST_DECIMALS = 5
_MOST_LISTED = 10
_SUFFIX = re.compile(r"(\d|1[0-2])?(%)?")
_MOST_SHARED_DECIMALS = 6
_WIDEST_SHARED_RANGE = 100


def significant(value: float, digits: int = 3) -> str:
    """Rounded to so many significant digits, with an exponent only for very small and very large values."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}"
    return f"{value:.{_decimals(value, digits)}f}"


@dataclass(frozen=True)
class NumberStyle:
    """One precision for all values of a metric on a data set, so that they line up and compare by eye."""

    decimals: int | None
    """None where values span too many orders of magnitude to share a number of decimals."""

    @classmethod
    def suiting(cls, means: Sequence[float], *, unit_scale: bool, whole: bool, least_digits: int = 2) -> "NumberStyle":
        """`whole` says that the means are integers and have no spread."""
        sizes = [abs(mean) for mean in means if mean]
        if not sizes:
            return cls(3 if unit_scale else 0)
        smallest, largest = min(sizes), max(sizes)
        if unit_scale and largest >= 0.1:
            return cls(3)
        if largest >= 1e9:
            return cls(None)
        if whole:
            return cls(0)
        decimals = max(_decimals(largest, 4 if 10 <= largest < 1000 else 3), _decimals(smallest, least_digits))
        return cls(decimals if decimals <= _MOST_DECIMALS and largest < 1e4 * smallest else None)

    def plain(self, value: float) -> str:
        if self.decimals is None:
            return significant(value)
        text = f"{value:z.{self.decimals}f}"
        if float(text) or not value:
            return text
        # A difference or deviation that is not zero must not print as zero.
        needed = _decimals(value, 1)
        return f"{value:.{needed}f}" if needed <= self.decimals + 2 else significant(value, 1)

    def percent(self, fraction: float) -> str:
        """The same digits as a percentage, without the sign for it."""
        return NumberStyle(None if self.decimals is None else max(1, self.decimals - 2)).plain(100 * fraction)


def p_relation(p: float, threshold: float) -> str:
    """Such as "p = 0.012" or "p < 0.001". Rounding never carries a value across the threshold."""
    if p < 0.001:
        return "p < 0.001"
    digits = next((n for n in range(3, 12) if (round(p, n) < threshold) == (p < threshold)), 12)
    return f"p = {p:.{digits}f}"


def without_p(printed: str) -> str:
    """For a table's cell: "0.012" or "< 0.001". Any other value stays as it is."""
    return printed.removeprefix("p ").removeprefix("= ")


def listed(labels: Sequence[str], most: int | None = _MOST_LISTED) -> str:
    """Such as "a, b and c". A long list ends in "and others"."""
    *first, last = [*labels[:most], "others"] if most and len(labels) > most else labels
    return f"{', '.join(first)} and {last}" if first else last


def setting_text(value: bool | int | float | str) -> str:
    """A setting is exact, so it is printed in full."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}".replace("e-0", "e-").replace("e+", "e")
    return str(value)


@dataclass(frozen=True)
class Digits:
    """What follows the colon of a reference: `:2` asks for two decimals, `:%` or `:1%` for a percentage."""

    decimals: int | None = None
    percent: bool = False

    @classmethod
    def split(cls, reference: str) -> tuple[str, "Digits"]:
        key, colon, suffix = (part.strip() for part in reference.partition(":"))
        asked = _SUFFIX.fullmatch(suffix)
        if not asked or (colon and not suffix):
            raise UnknownReference(
                f'{reference} ends in ":{suffix}", which is no number of decimals.',
                f"Write {key}:2 for two decimals (at most 12), or {key}:1% for a fraction as a percentage.",
            )
        return key, cls(int(asked[1]) if asked[1] else None, bool(asked[2]))


def _decimals(value: float, digits: int) -> int:
    return max(0, digits - 1 - math.floor(math.log10(abs(value))))


def _sizes(values: Iterable[float]) -> list[float]:
    return [abs(value) for value in values if value and math.isfinite(value)]


def column_decimals(values: Iterable[float]) -> int | None:
    """Values of like size share their decimals, so that they line up. None leaves three significant digits to each."""
    sizes = _sizes(values)
    if not sizes or max(sizes) > _WIDEST_SHARED_RANGE * min(sizes):
        return None
    decimals = max(_decimals(max(sizes), 3), _decimals(min(sizes), 2))
    return decimals if decimals <= _MOST_SHARED_DECIMALS else None


def interval_decimals(low: float, high: float) -> int | None:
    """An estimate and its limits share enough decimals to show the interval's width."""
    sizes = _sizes([low, high])
    if not sizes or (low > 0 and max(sizes) > _WIDEST_SHARED_RANGE * min(sizes)):
        return None
    # The interval of a ratio reaches far above its estimate, which lies near the geometric mean.
    typical = math.sqrt(low) * math.sqrt(high) if 0 < low < high < math.inf else max(sizes)
    decimals = max([_decimals(typical, 3), *(_decimals(width, 2) for width in _sizes([high - low]))])
    return decimals if decimals <= _MOST_SHARED_DECIMALS else None


def number_text(value: float, kind: ValueKind, shared: int | None, digits: Digits) -> str:
    """`shared` is the number of decimals of the value's column or interval. A p-value is "0.012" or "< 0.001"."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if kind == "p":
        return _p_text(value, digits.decimals)
    if digits.percent or kind in ("percent", "proportion"):
        scaled = value if kind == "percent" else 100 * value
        return f"{NumberStyle(1).plain(scaled) if digits.decimals is None else _fixed(scaled, digits.decimals)}%"
    if digits.decimals is not None:
        return f"{value:z.{digits.decimals}f}" if kind == "year" else _fixed(value, digits.decimals)
    if kind == "year":
        return f"{value:.6g}"
    if kind == "count" and value == int(value):
        return f"{int(value):,}"
    if 1000 <= abs(value) < 1e9:
        return _fixed(value, shared or 0)
    return significant(value) if abs(value) >= 1e9 else NumberStyle(shared).plain(value)


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}"


def _p_text(p: float, decimals: int | None) -> str:
    if not decimals:
        return without_p(p_relation(p, ALPHA))
    least = 10.0**-decimals
    if p < least:
        return f"< {least:.{decimals}f}"
    return f"{p:.{decimals}f}" if (round(p, decimals) < ALPHA) == (p < ALPHA) else _p_text(p, None)


def with_p(text: str) -> str:
    """A p-value as a sentence holds it."""
    return f"p {text}" if text.startswith("<") else f"p = {text}"
