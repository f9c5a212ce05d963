"""Ticks that fit their axis. They are plain text, since matplotlib's own powers of ten need its maths parser."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import MaxNLocator

from arc_jupyter.paper.drawing.style import LEADING, SMALL, fitted, width_of, with_minus
from arc_jupyter.paper.plotting.scales import Scale

_LINE = SMALL * LEADING
_GAP = 7
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_WIDEST_SLANTED = 110
_MOST_NAMED_NUMBERS = 12


def number_ticks(scale: Scale, length: float, *, vertical: bool) -> tuple[list[float], list[str]]:
    """The most telling ticks whose labels stay apart along so many points."""
    if scale.named_ticks:
        return list(scale.named_ticks), list(scale.named_ticks.values())
    low, high = scale.limits
    ends = np.log10([low, high]) if scale.log else np.array([low, high])
    slack = 0 if scale.log else 1e-9 * (high - low)
    ticks: list[float] = []
    for candidates in _candidates(scale, max(4, min(7, int(length / (20 if vertical else 30))))):
        inside = [float(tick) for tick in candidates if low - slack <= tick <= high + slack]
        if len(inside) < 2:
            ticks = ticks or inside
            continue
        ticks = inside
        places = ((np.log10(ticks) if scale.log else np.array(ticks)) - ends[0]) / np.ptp(ends) * length
        sizes = [SMALL if vertical else width_of(label) for label in _labels(scale, ticks)]
        if all(b - a >= (s + t) / 2 + _GAP for (a, s), (b, t) in pairwise(zip(places, sizes, strict=True))):
            break
    return ticks, _labels(scale, ticks)


def _candidates(scale: Scale, most: int) -> Iterator[Sequence[float]]:
    low, high = scale.limits
    if scale.dates:
        for count in range(most + 1, 2, -1):
            yield AutoDateLocator(minticks=2, maxticks=count + 2).tick_values(num2date(low), num2date(high))
        return
    if scale.marked and all(float(f"{value:.4g}") == value for value in scale.marked):
        yield scale.marked
    if scale.log:
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        steps = [
            (1, (1, 1.5, 2, 3, 5, 7)),
            (1, (1, 2, 5)),
            (1, (1, 3)),
            *((n, (1,)) for n in (1, 2, 3, 5, 10, 25, 100)),
        ]
        for stride, multiples in steps:
            ticks = [m * 10.0**power for power in range(first, last + 1) if power % stride == 0 for m in multiples]
            count = sum(low <= tick <= high for tick in ticks)
            if (3 if high < 10 * low else 2) <= count <= most + 1:
                yield ticks
    for bins in range(most + 1, 0, -1):
        yield MaxNLocator(bins, steps=[1, 2, 5, 10], integer=scale.whole).tick_values(low, high)


def _labels(scale: Scale, ticks: Sequence[float]) -> list[str]:
    if scale.dates:
        return _date_labels([num2date(tick) for tick in ticks])
    values = [tick * (scale.percent or 1) for tick in ticks]
    sizes = [abs(value) for value in values if abs(value) > 1e-12 * max(map(abs, values)) or scale.log]
    if sizes and not (min(sizes) >= 1e-4 and max(sizes) < 1e7):
        texts = [_power(value) if abs(value) in sizes else "0" for value in values]
    else:
        needed = [len(f"{value:.10f}".rstrip("0").partition(".")[2]) for value in values]
        decimals = needed if scale.log else [max(needed, default=0)] * len(values)
        comma = "," if max(sizes, default=0) >= 10_000 and not scale.years else ""
        texts = [f"{value:z{comma}.{places}f}" for value, places in zip(values, decimals, strict=True)]
    return [with_minus(text) + ("%" if scale.percent else "") for text in texts]


def _date_labels(moments: Sequence[datetime]) -> list[str]:
    """No finer than the ticks are, and in no language."""
    if any(moment.time() != time() for moment in moments):
        return [f"{moment:%H:%M}\n{moment:%Y-%m-%d}" for moment in moments]
    form = "%Y-%m-%d" if any(m.day != 1 for m in moments) else "%Y-%m" if any(m.month != 1 for m in moments) else "%Y"
    return [moment.strftime(form) for moment in moments]


def _power(value: float) -> str:
    mantissa, exponent = f"{value:.8e}".split("e")
    power = f"10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return power if float(mantissa) == 1 else f"{float(mantissa):.9g}×{power}"


def name_columns(axes: Axes, categories: Sequence[str], width: float) -> None:
    """Upright if wrapping lets them fit, else slanted. Of a long run of numbers, such as years, only some."""
    pitch = width / (len(categories) + 0.2)
    labels = [fitted(with_minus(label), pitch - _GAP / 2) for label in categories]
    widest = max(map(width_of, labels))
    stride, angle = 1, 0
    if widest > pitch - _GAP / 2 or any(label.count("\n") > 2 for label in labels):
        if len(labels) > _MOST_NAMED_NUMBERS and all(
            label.lstrip("-").replace(".", "", 1).isdecimal() for label in categories
        ):
            stride = math.ceil((widest + _GAP) / pitch)
        else:
            labels = [fitted(label, _WIDEST_SLANTED) for label in categories]
            lines = 1 + max(label.count("\n") for label in labels)
            labels, lines = (labels, lines) if pitch >= lines * _LINE else (list(categories), 1)
            angle = 45 if pitch >= 1.5 * lines * _LINE else 90
            stride = math.ceil(SMALL / pitch)
    slant: dict[str, Any] = {"ha": "right" if angle else "center", "va": "center" if angle == 90 else "top"}
    places = range(0, len(labels), stride)
    axes.set_xticks(places, labels[::stride], rotation=angle, rotation_mode="anchor", **slant)
