"""One plot's rows as the marks that stand for them."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.evidence.formatting import Digits, column_decimals
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.plotting.scales import (
    Scale,
    category_scale,
    column_scale,
    date_scale,
    plain_scale,
    require_visible,
)
from arc_jupyter.paper.tabular.cells import EstimateColumns
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit, listing
from arc_jupyter.schema.figures import Axis, Mark, Plot

_BARS = ("bar", "stacked_bar")
_SPREADS = ("box", "violin")
_WITH_INTERVALS = ("line", "point", "forest", "bar")
# More bars than this along a column of numbers, such as years, stand at their values.
_MOST_NAMED_BARS = 12
_MOST_MARKED = 8
_MOST_PRINTED_CELLS = 600
_SEPARATE = "Make such a column the `colour` or `panel`, keep one of its values in `where`, or register a summary."
_FEWEST_BINS = 5
_MOST_BINS = 50
_BLANK = {"low": np.nan, "high": np.nan, "series": "", "panel": "", "text": ""}


@dataclass(frozen=True)
class Layer:
    mark: Mark
    data: pd.DataFrame
    """`at` is a number or a category; `value`, `low` and `high` lie along the other axis. Also `series`, `panel` and
    `text`. A heat map's cells are at `at` and place `row`; a histogram's bins run from `at_low` to `at_high`."""
    position: Scale
    measure: Scale
    horizontal: bool = False
    """Whether values lie along x."""
    series: dict[str, int] = field(default_factory=dict)
    """The labels in order, each with its place in the palette."""
    series_title: str = ""
    graded: bool = False
    """Whether the series are amounts, whose colours should run from dark to light."""
    panels: list[str] = field(default_factory=list)
    rows: Scale = field(default_factory=Scale)
    """A heat map's vertical axis."""


def layer_of(plot: Plot, rows: Rows, registry: Registry | None) -> Layer:
    _refuse_unused_fields(plot)
    if plot.mark == "heatmap":
        layer = _heatmap(plot, rows, registry)
    elif plot.mark in ("histogram", "ecdf"):
        layer = _distribution(plot, rows, registry)
    else:
        layer = _values(plot, rows, registry)
    require_shown(layer, layer)
    return layer


def require_shown(layer: Layer, axes: Layer) -> None:
    """That the layer's marks can be seen on the axes of another, or on its own."""
    along, other = ("x_axis", "y_axis") if layer.horizontal else ("y_axis", "x_axis")
    values = layer.data["high" if layer.mark == "stacked_bar" else "value"]
    require_visible(axes.measure, "colour_axis" if layer.mark == "heatmap" else along, values)
    if axes.position.categories is None:
        require_visible(axes.position, other, layer.data["at"])


def _refuse_unused_fields(plot: Plot) -> None:
    if (plot.low or plot.high or plot.error) and plot.mark not in _WITH_INTERVALS:
        raise BadExhibit(f"a {plot.mark} shows no interval.", f"Leave it out, or use: {listing(_WITH_INTERVALS)}.")
    if plot.point_labels and plot.mark != "point":
        raise BadExhibit('`point_labels` needs the mark "point".', "Leave it out.")


def _values(plot: Plot, rows: Rows, registry: Registry | None) -> Layer:
    horizontal = _is_horizontal(plot, rows)
    (along, value_axis), (other, position_axis) = [("x", plot.x_axis), ("y", plot.y_axis)][:: 1 if horizontal else -1]
    value = rows.numeric(getattr(plot, along), along)
    may_be_alone = plot.mark in _SPREADS or (plot.mark == "forest" and len(rows.frame) == 1)
    at = "" if may_be_alone and not getattr(plot, other) else rows.column(getattr(plot, other), other)
    dated = bool(at) and plot.mark not in ("forest", *_SPREADS) and not horizontal and _holds_dates(rows, at)
    named = not at or (not dated and _is_category(plot, rows, at, position_axis))
    estimate = EstimateColumns.among(rows, value, plot.low, plot.high, plot.error)
    _drop_missing(rows, [value] if named else [value, at])
    layer = _grouped(plot, rows, value)
    if plot.mark in _SPREADS:
        _require_one_quantity(plot, rows, at)
    elif named or plot.mark != "point" or estimate != EstimateColumns(value):
        _require_single(plot, rows, [at] if at else [], "point" if plot.mark not in _BARS else "bar")
    data = layer.data.assign(**_limits(rows, estimate), text=_texts(plot, rows, estimate, value_axis))
    if named:
        data["at"] = rows.labelled(at).to_numpy() if at else ""
        position = category_scale(position_axis, f"{other}_axis", rows, at, _categories(plot, rows, at, data))
    elif dated:
        data["at"], position = _days(rows.frame[at]).to_numpy(), date_scale(position_axis)
    else:
        data["at"] = rows.numbers(at)
        tried = np.unique(data["at"]).tolist()
        position = column_scale(position_axis, f"{other}_axis", rows, at, registry)
        is_design = len(tried) <= _MOST_MARKED and (plot.mark == "line" or at in rows.row_names)
        position = replace(position, marked=tried if is_design else ())
    measure = column_scale(value_axis, f"{along}_axis", rows, value, registry)
    if plot.mark in _BARS:
        if measure.log:
            raise BadExhibit("bars start at zero, which a log scale lacks.", 'Use the mark "point".')
        measure = replace(measure, from_zero=True)
    data = _stacked(data, layer) if plot.mark == "stacked_bar" else data
    return replace(layer, data=data, position=position, measure=measure, horizontal=horizontal)


def _is_horizontal(plot: Plot, rows: Rows) -> bool:
    if plot.mark == "forest" or (plot.mark in _SPREADS and not plot.y):
        return True
    return plot.mark != "line" and not rows.is_numeric(rows.column(plot.y, "y"))


def _is_category(plot: Plot, rows: Rows, column: str, axis: Axis) -> bool:
    if plot.mark in ("forest", *_SPREADS) or not rows.is_numeric(column):
        return True
    is_plain = axis == Axis(label=axis.label)
    if plot.mark in _BARS:
        return is_plain and rows.kind(column) != "year" and len(rows.levels(column)) <= _MOST_NAMED_BARS
    renamed = rows.is_ordered_by_hand(column) and any(rows.label(column, v) != v for v in rows.levels(column))
    return is_plain and renamed


def _days(dates: "pd.Series[Any]") -> "pd.Series[float]":
    moments = pd.to_datetime(dates, format="ISO8601", utc=True, errors="coerce")
    return (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)


def _holds_dates(rows: Rows, column: str) -> bool:
    """A few dates are better named one by one."""
    levels = pd.Series([] if rows.is_numeric(column) else rows.levels(column), dtype=object)
    levels = levels[levels != ""]
    return len(levels) > _MOST_MARKED and bool((levels.str.match(r"\d{4}-\d\d") & _days(levels).notna()).all())


def _distribution(plot: Plot, rows: Rows, registry: Registry | None) -> Layer:
    if plot.y:
        raise BadExhibit(
            f"a {plot.mark} counts the rows of `x` itself, and takes no `y`.",
            'Leave `y` out; for counts that are made already, use the mark "bar".',
        )
    column = rows.numeric(plot.x, "x")
    _drop_missing(rows, [column])
    _require_one_quantity(plot, rows, "")
    layer = _grouped(plot, rows, column)
    position = column_scale(plot.x_axis, "x_axis", rows, column, registry)
    require_visible(position, "x_axis", layer.data["value"])
    if plot.mark == "ecdf":
        measure = plain_scale(plot.y_axis, "y_axis", "Cumulative share", registry)
        return replace(layer, data=_cumulated(layer.data), position=position, measure=replace(measure, from_zero=True))
    shares = plot.y_axis.percent
    measure = plain_scale(plot.y_axis, "y_axis", "Share" if shares else "Count", registry)
    data = _binned(layer.data, log=position.log, shares=shares, by_panel=plot.free_scales)
    return replace(layer, data=data, position=position, measure=replace(measure, from_zero=True, whole=not shares))


def _heatmap(plot: Plot, rows: Rows, registry: Registry | None) -> Layer:
    x, y, value = rows.column(plot.x, "x"), rows.column(plot.y, "y"), rows.numeric(plot.colour, "colour")
    _drop_missing(rows, [value])
    plain = plot.model_copy(update={"colour": ""})
    _require_single(plain, rows, [x, y], "cell")
    layer = _grouped(plain, rows, value)
    data = layer.data.assign(at=rows.labelled(x).to_numpy())
    names = rows.labelled(y).to_numpy()
    listed = _categories(plot, rows, y, data.assign(at=names))
    data["row"] = pd.Index(listed).get_indexer(pd.Index(names))
    if len(data) <= _MOST_PRINTED_CELLS:
        columns = rows.frame["variable"] if plot.stack and value == "value" else [value] * len(data)
        is_plain = rows.kind(value) == "number" and not (plot.colour_axis.percent or plot.colour_axis.log)
        digits = Digits(
            column_decimals([data["value"].abs().max()]) if is_plain and not plot.free_scales else None,
            plot.colour_axis.percent,
        )
        data["text"] = [rows.source.text(*cell, digits) for cell in zip(rows.frame.index, columns, strict=True)]
    return replace(
        layer,
        data=data,
        position=category_scale(plot.x_axis, "x_axis", rows, x, [rows.label(x, level) for level in rows.levels(x)]),
        rows=category_scale(plot.y_axis, "y_axis", rows, y, listed),
        measure=column_scale(plot.colour_axis, "colour_axis", rows, value, registry),
    )


def _drop_missing(rows: Rows, columns: list[str]) -> None:
    rows.frame = rows.frame.dropna(subset=columns)
    if rows.frame.empty:
        raise BadExhibit(f"no row has a value of {' and '.join(columns)}.", "Choose other columns or rows.")


def _splits(plot: Plot, rows: Rows) -> list[str]:
    return [rows.column(name, role) for role, name in (("colour", plot.colour), ("panel", plot.panel)) if name]


def _require_single(plot: Plot, rows: Rows, columns: list[str], what: str) -> None:
    labels = [rows.column(plot.point_labels, "point_labels")] if plot.point_labels else []
    rows.require_one_row_each([*columns, *_splits(plot, rows), *labels], what, _SEPARATE)


def _require_one_quantity(plot: Plot, rows: Rows, at: str) -> None:
    """A sweep's long table holds every metric, split and step, which one distribution must not pool."""
    if "metric" not in rows.source.level_labels:
        return
    groups = [*_splits(plot, rows), *filter(None, [at])]
    for column in rows.frame.columns.intersection(["metric", "split", "step"]).difference(groups):
        shown = rows.frame.assign(**{column: rows.spelt(column)})
        counts = shown.groupby(groups, dropna=False)[column].nunique() if groups else [shown[column].nunique()]
        if max(counts) > 1:
            raise BadExhibit(f"it pools several values of {column}: {listing(rows.levels(column))}.", _SEPARATE)


def _grouped(plot: Plot, rows: Rows, value: str) -> Layer:
    """The values, each in its series and panel."""
    layer = Layer(plot.mark, pd.DataFrame({"value": rows.numbers(value), **_BLANK}), Scale(), Scale())
    if plot.panel:
        column = rows.column(plot.panel, "panel")
        titles = {level: rows.titled(column, level) for level in rows.levels(column)}
        layer.data["panel"] = rows.spelt(column).map(titles).to_numpy()
        layer = replace(layer, panels=list(dict.fromkeys(titles.values())))
    if plot.colour:
        column = rows.column(plot.colour, "colour")
        layer.data["series"] = rows.labelled(column).to_numpy()
        # A level keeps its colour in figures that leave others out.
        places = {level: place for place, level in enumerate(rows.every_level(column))}
        series = {rows.label(column, level): places[level] for level in rows.levels(column)}
        is_bare = any(rows.titled(column, level) != rows.label(column, level) for level in rows.levels(column))
        title = rows.heading(column) if is_bare or rows.heading(column) in (w.heading for w in plot.where) else ""
        layer = replace(layer, series=series, series_title=title, graded=rows.is_numeric(column) and len(series) > 2)
    return layer


def _limits(rows: Rows, estimate: EstimateColumns) -> dict[str, np.ndarray]:
    if estimate.error:
        value, error = rows.numbers(estimate.value), np.abs(rows.numbers(estimate.error))
        return {"low": value - error, "high": value + error}
    return {"low": rows.numbers(estimate.low), "high": rows.numbers(estimate.high)} if estimate.low else {}


def _texts(plot: Plot, rows: Rows, estimate: EstimateColumns, axis: Axis) -> Any:
    if plot.point_labels:
        return rows.labelled(rows.column(plot.point_labels, "point_labels")).to_numpy()
    if plot.mark == "forest" and not plot.stack and len(rows.frame) <= _MOST_PRINTED_CELLS:
        digits = estimate.lined_up(rows, Digits(percent=axis.percent))
        return [estimate.cell(rows, row, digits).text for row in rows.frame.index]
    return ""


def _categories(plot: Plot, rows: Rows, column: str, data: pd.DataFrame) -> list[str]:
    labels = list(dict.fromkeys(rows.label(column, level) for level in rows.levels(column))) if column else [""]
    if plot.sort == "none":
        return labels
    sizes = data.groupby("at")["value"].agg("sum" if plot.mark == "stacked_bar" else "median").to_dict()
    return sorted(labels, key=sizes.__getitem__, reverse=plot.sort == "descending")


def _stacked(data: pd.DataFrame, layer: Layer) -> pd.DataFrame:
    """Each piece runs from `low` to `high`. Negative pieces hang below zero."""
    order = {label: place for place, label in enumerate(layer.series)}
    data = data.sort_values("series", key=lambda series: series.map(order), kind="stable")
    ends = data.groupby(["panel", "at", data["value"] < 0])["value"].cumsum()
    return data.assign(low=ends - data["value"], high=ends)


def _binned(data: pd.DataFrame, *, log: bool, shares: bool, by_panel: bool) -> pd.DataFrame:
    """Series share their bins, so that they can be compared. Empty bins are left out."""
    shared = _edges(data["value"].to_numpy(), log)
    parts: list[pd.DataFrame] = []
    for panel, own in data.groupby("panel", sort=False):
        edges = _edges(own["value"].to_numpy(), log) if by_panel else shared
        for series, values in own.groupby("series", sort=False)["value"]:
            counts = np.histogram(values, edges)[0] / (len(values) if shares else 1)
            middles = np.clip((edges[:-1] + edges[1:]) / 2, values.min(), values.max())
            bins = {"at": middles, "at_low": edges[:-1], "at_high": edges[1:], "value": counts}
            parts.append(pd.DataFrame({**_BLANK, **bins, "series": series, "panel": panel})[counts > 0])
    return pd.concat(parts, ignore_index=True)


def _edges(values: np.ndarray, log: bool) -> np.ndarray:
    low, high = float(values.min()), float(values.max())
    count = int(np.clip(2 * len(values) ** (1 / 3), _FEWEST_BINS, _MOST_BINS))
    if log:
        return np.geomspace(low, high, count + 1) if low < high else np.array([low / 1.1, high * 1.1])
    if (values == values.round()).all():
        # Bins that hold unequal numbers of integers would show peaks that are not there.
        width = 1 if high - low < _MOST_BINS / 2 else math.ceil((high - low + 1) / count)
        return low - 0.5 + width * np.arange((high - low) // width + 2)
    return np.histogram_bin_edges(values, count)


def _cumulated(data: pd.DataFrame) -> pd.DataFrame:
    shares = data.groupby(["panel", "series"])["value"].rank(method="max", pct=True)
    return data.assign(at=data["value"], value=shares).drop_duplicates().sort_values("at")
