"""An axis as it will be drawn: its label, range and reference lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.tabular.cells import outside, require_fractions
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit
from arc_jupyter.schema.figures import Axis, ReferenceLine

_MARGIN = 0.05


@dataclass(frozen=True)
class Scale:
    label: str = ""
    log: bool = False
    min: float | None = None
    max: float | None = None
    lines: Sequence[tuple[float, str]] = ()
    percent: float | None = None
    """What turns a value into a percentage, if it is printed as one."""
    whole: bool = False
    """Whether ticks between whole numbers would mean nothing."""
    years: bool = False
    dates: bool = False
    """Values are days since 1970."""
    from_zero: bool = False
    categories: list[str] | None = None
    """If given, values are places in this list."""
    named_ticks: dict[float, str] = field(default_factory=dict)
    marked: Sequence[float] = ()
    """The few values that were tried, which make better ticks than round numbers."""

    def spanning(self, values: ArrayLike, *, padded: bool = True) -> "Scale":
        """With both limits settled, so as to hold the values and the lines."""
        shown = np.append(np.asarray(values, dtype=float), [at for at, _ in self.lines])
        shown = shown[np.isfinite(shown) & ((shown > 0) | (not self.log))]
        anchored = self.from_zero and not self.log
        shown = np.append(shown, [0] if anchored else [] if len(shown) else [1])
        least = float(shown.min()) if self.min is None else self.min
        most = float(shown.max()) if self.max is None else self.max
        low, high = (math.log10(least), math.log10(most)) if self.log else (least, most)
        margin = (_MARGIN if padded else 0) * (high - low) if high > low else _MARGIN * abs(high) or 0.5
        low, high = (10 ** (low - margin), 10 ** (high + margin)) if self.log else (low - margin, high + margin)
        if anchored and least < most:
            low, high = low if least else 0, high if most else 0
        return replace(self, min=low if self.min is None else least, max=high if self.max is None else most)

    @property
    def limits(self) -> tuple[float, float]:
        if self.categories is not None:
            return -0.6, len(self.categories) - 0.4
        assert self.min is not None and self.max is not None
        return self.min, self.max


def category_scale(axis: Axis, role: str, rows: Rows, column: str, categories: list[str]) -> Scale:
    if axis.log or axis.percent or axis.lines or axis.min is not None or axis.max is not None:
        raise BadExhibit(
            f"`{role}` lists categories, so it can have no log scale, percentages, limits or lines.",
            "Put those on the axis of values.",
        )
    label = rows.heading(column) if column and rows.is_numeric(column) else ""
    return Scale(axis.label or label, categories=categories)


def date_scale(axis: Axis) -> Scale:
    if axis != Axis(label=axis.label):
        raise BadExhibit("`x_axis` holds dates, and takes only a label.", "Leave out its other fields.")
    return Scale(axis.label, dates=True)


def plain_scale(axis: Axis, role: str, label: str, registry: Registry | None) -> Scale:
    lines = [(_place(line, registry), line.label) for line in axis.lines]
    if axis.min is not None and axis.max is not None and axis.min >= axis.max:
        raise BadExhibit(f"`{role}` has a min that is not below its max.", "Correct them, or leave them out.")
    if axis.log and any(at is not None and at <= 0 for at in (axis.min, axis.max, *(at for at, _ in lines))):
        raise BadExhibit(f"`{role}` is logarithmic, but has a limit or line at or below zero.", "Move or remove it.")
    return Scale(axis.label or label, axis.log, axis.min, axis.max, lines, 100 if axis.percent else None)


def column_scale(axis: Axis, role: str, rows: Rows, column: str, registry: Registry | None) -> Scale:
    kind = rows.kind(column)
    if axis.percent:
        require_fractions(rows, column)
    scale = plain_scale(axis, role, _label(rows, column), registry)
    percent = {"percent": 1, "proportion": 100}.get(kind, scale.percent)
    return replace(scale, percent=percent, whole=kind in ("count", "year"), years=kind == "year")


def require_visible(scale: Scale, role: str, values: ArrayLike) -> None:
    """Intervals may run off an axis, where they end in an arrow. Values may not."""
    shown = np.asarray(values, dtype=float)
    if np.isinf(shown).any():
        raise BadExhibit(f"some values on `{role}` are infinite.", "Leave their rows out with `where`, and say so.")
    if scale.log and (count := int((shown <= 0).sum())):
        raise BadExhibit(
            f"`{role}` is logarithmic, but {count} of its values are zero or negative.", "Use a linear axis."
        )
    low, high = -np.inf if scale.min is None else scale.min, np.inf if scale.max is None else scale.max
    if scale.from_zero and not scale.log and (low > 0 or high < 0):
        raise BadExhibit(
            f"`{role}` is cut off from zero, so the lengths of the bars would mislead.",
            'Remove the limit, or use the mark "point".',
        )
    if count := int(outside(shown, low, high).sum()):
        raise BadExhibit(
            f"the limits of `{role}` hide {count} of its values, running from {shown.min():.4g} to {shown.max():.4g}.",
            "Widen the limits or leave them out. To show a part, choose it with `where` and say so in the caption.",
        )
    if any(not low <= at <= high for at, _ in scale.lines):
        raise BadExhibit(f"a line of `{role}` lies outside its limits.", "Widen the limits or remove the line.")


def _label(rows: Rows, column: str) -> str:
    """In a sweep's tables, "mean" and "value" are those of the metric."""
    if "metric" in rows.source.level_labels and len(metrics := rows.levels("metric")) == 1:
        metric = rows.label("metric", metrics[0])
        return {"mean": metric, "value": metric, "diff": f"Difference in {metric}"}.get(column, rows.heading(column))
    return rows.heading(column)


def _place(line: ReferenceLine, registry: Registry | None) -> float:
    value = line.at
    if isinstance(value, str) and registry and not value.lstrip("-").replace(".", "", 1).isdecimal():
        value = registry.resolve(value.strip("{} ")).value
    try:
        place = float(value)
    except ValueError:
        place = math.nan
    if not math.isfinite(place):
        raise BadExhibit(f'a line is at "{line.at}", which is not a number.', "Give a number or a result's key.")
    return place
