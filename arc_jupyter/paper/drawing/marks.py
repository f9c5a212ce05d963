"""The marks of a plot, on axes whose limits are set: lines, points, bars, distributions and cells."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.colors import LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.mlab import GaussianKDE
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, ScaledTranslation

from arc_jupyter.paper.drawing.style import INK, LARGE, SMALL, Look, fitted, height_of, ink_on, width_of, with_minus
from arc_jupyter.paper.drawing.ticks import number_ticks
from arc_jupyter.paper.plotting.layers import Layer
from arc_jupyter.paper.plotting.panels import PlotPanel, spacing
from arc_jupyter.paper.plotting.scales import Scale
from arc_jupyter.paper.tabular.sources import BadExhibit

_MOST_DOTS = 30
_MOST_MARKERS = 16
_MOST_VECTOR_POINTS = 3000
_FILLED = ("bar", "stacked_bar", "histogram", "box", "violin")
# Heat maps: their cells, and the colour bar.
_MOST_OUTLINED = 900
_BAR_GAP, _BAR_WIDTH, _LONGEST_BAR = 8, 8, 150
_NO_VALUE = "#d9d9d9"
# Names beside points.
_NAME_SIZE = 6.5
_WIDEST_NAME = 90
_DISTANCES = (4, 11, 20, 32, 48)
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


@dataclass(frozen=True)
class _Series:
    """One series of one layer on one panel."""

    axes: Axes
    layer: Layer
    data: pd.DataFrame
    """`at` is moved aside to make room for the other series."""
    look: Look
    room: float

    @property
    def value_axis(self) -> Axis:
        return self.axes.xaxis if self.layer.horizontal else self.axes.yaxis

    def xy(self, at: Any, value: Any) -> tuple[Any, Any]:
        return (value, at) if self.layer.horizontal else (at, value)

    def bars(self, at: Any, start: Any, end: Any, thickness: Any, **style: Any) -> None:
        draw = self.axes.barh if self.layer.horizontal else self.axes.bar
        draw(at, end - start, thickness, start, **style)

    def strokes(self, at: Any, start: Any, end: Any, **style: Any) -> None:
        (self.axes.hlines if self.layer.horizontal else self.axes.vlines)(at, start, end, **style)


def slots(layer: Layer) -> int:
    """How many series stand side by side at one place."""
    is_apart = layer.mark == "bar" or (layer.position.categories is not None and layer.mark != "stacked_bar")
    shared = layer.mark != "heatmap" and layer.data.groupby(["panel", "at"])["series"].nunique().max() > 1
    return len(layer.series) if is_apart and shared else 1


def draw_layer(axes: Axes, layer: Layer, looks: Mapping[str, Look], count: int) -> None:
    """`count` is the `slots` of the layer over all panels, so that a series stands in the same place in each."""
    step = 1 if layer.position.categories is not None else spacing(layer.data["at"])
    spread = {"line": 0.2, "point": min(0.7, 0.2 * count)}.get(layer.mark, 0.78)
    room = step * spread / count
    for place, label in enumerate(layer.series or [""]):
        data = layer.data[layer.data["series"] == label]
        aside = (place - (count - 1) / 2) * room if count > 1 else 0
        if not data.empty:
            _MARKS[layer.mark](_Series(axes, layer, data.assign(at=data["at"] + aside), looks[label], room))


def legend_handle(layers: list[Layer], look: Look) -> Artist:
    """For a series that these layers show."""
    marks = {layer.mark for layer in layers}
    if marks & set(_FILLED):
        return Patch(facecolor=(look.colour, 1 if marks & {"bar", "stacked_bar"} else 0.55), linewidth=0)
    dotted = any(layer.mark in ("point", "forest") or _has_markers(layer) for layer in layers)
    dashes: Any = look.dashes if marks & {"line", "ecdf"} else ""
    return Line2D([], [], color=look.colour, marker=look.marker if dotted else "", linestyle=dashes)


def _has_markers(layer: Layer) -> bool:
    return layer.mark == "line" and layer.data.groupby(["panel", "series"]).size().max() <= _MOST_MARKERS


def _line(series: _Series) -> None:
    data, look = series.data.sort_values("at"), series.look
    marker = look.marker if _has_markers(series.layer) or len(data) == 1 else ""
    series.axes.plot(data["at"], data["value"], color=look.colour, linestyle=look.dashes, marker=marker, zorder=3)
    if series.layer.position.categories is not None or len(data) == 1:
        _whiskers(series, look.colour)
    elif data["low"].notna().any():
        low, high = (data[end].clip(*series.value_axis.get_view_interval()) for end in ("low", "high"))
        series.axes.fill_between(data["at"], low, high, color=look.colour, alpha=0.16, linewidth=0, zorder=2)


def _points(series: _Series) -> None:
    data, look, crowd = series.data, series.look, len(series.layer.data)
    if "at_low" in data:
        sideways = data.assign(at=data["value"], low=data["at_low"], high=data["at_high"])
        _whiskers(replace(series, data=sideways, layer=replace(series.layer, horizontal=True)), look.colour)
    _whiskers(series, look.colour)
    size, alpha = (4.8, 1) if crowd <= 80 else (3.4, 0.7) if crowd <= 600 else (2, 0.4)
    (points,) = series.axes.plot(*series.xy(data["at"], data["value"]), look.marker, color=look.colour, zorder=3)
    points.set(markersize=size, alpha=alpha, markeredgewidth=0, rasterized=crowd > _MOST_VECTOR_POINTS)


def _forest(series: _Series) -> None:
    _points(series)
    edge = 8 + max(width_of(with_minus(text)) for text in series.layer.data["text"])
    for at, text in zip(series.data["at"], series.data["text"], strict=True):
        beside = series.axes.annotate(with_minus(text), (1, at), (edge, 0), ("axes fraction", "data"), "offset points")
        beside.set(ha="right", va="center", size=SMALL, annotation_clip=False)


def _whiskers(series: _Series, colour: str) -> None:
    """One that runs off the axis ends in an arrow."""
    data, (least, most) = series.data.dropna(subset=["low", "high"]), series.value_axis.get_view_interval()
    low, high = (data[end].clip(least, most) for end in ("low", "high"))
    series.strokes(data["at"], low, high, color=colour, linewidth=0.8 if colour == INK else 1.1, zorder=2.5)
    arrows = "<>" if series.layer.horizontal else "v^"
    for arrow, limit, beyond in zip(arrows, (least, most), (data["low"] < least, data["high"] > most), strict=True):
        if beyond.any():
            tips = series.xy(data["at"][beyond], np.full(beyond.sum(), limit))
            series.axes.plot(*tips, linestyle="", marker=arrow, markersize=3.5, color=colour, clip_on=False)


def _bars(series: _Series) -> None:
    data = series.data
    series.bars(data["at"], 0, data["value"], series.room * 0.92, color=series.look.colour, linewidth=0)
    _whiskers(series, INK)


def _stacked_bars(series: _Series) -> None:
    data, style = series.data, {"color": series.look.colour, "edgecolor": "white", "linewidth": 0.4}
    series.bars(data["at"], data["low"], data["high"], series.room, **style)


def _histogram(series: _Series) -> None:
    data, colour = series.data, series.look.colour
    floor = series.value_axis.get_view_interval()[0]
    if len(series.layer.series) < 2:
        style = {"color": colour, "edgecolor": "white", "linewidth": 0.4, "align": "edge"}
        series.bars(data["at_low"], floor, data["value"], data["at_high"] - data["at_low"], **style)
        return
    edges = np.union1d(data["at_low"], data["at_high"])
    heights = data.set_index("at_low")["value"].reindex(edges[:-1], fill_value=floor)
    series.axes.stairs(heights, edges, baseline=floor, fill=True, color=colour, alpha=0.25, linewidth=0)
    series.axes.stairs(heights, edges, baseline=floor, color=colour, linestyle=series.look.dashes, linewidth=1.1)


def _ecdf(series: _Series) -> None:
    at, shares, look = series.data["at"].to_numpy(), series.data["value"].to_numpy(), series.look
    series.axes.step([at[0], *at], [0, *shares], where="post", color=look.colour, linestyle=look.dashes)


def _boxes(series: _Series) -> None:
    """Whiskers span the range, so no observation is hidden or singled out."""
    for at, values in series.data.groupby("at")["value"]:
        least, first, median, third, most = np.percentile(values, [0, 25, 50, 75, 100])
        half, fill = 0.4 * series.room, (series.look.colour, 0.55)
        series.strokes([at, at], [least, third], [first, most], color=INK, linewidth=0.7)
        series.bars(at, first, third, 2 * half, color=fill, edgecolor=INK, linewidth=0.6)
        series.axes.plot(*series.xy(at + np.array([-half, half]), [median] * 2), color=INK, solid_capstyle="butt")
        _dots(series, at, values)


def _violins(series: _Series) -> None:
    log = series.value_axis.get_scale() == "log"
    for at, values in series.data.groupby("at")["value"]:
        if values.nunique() > 2:
            scaled = np.log10(values) if log else values
            grid = np.linspace(scaled.min(), scaled.max(), 80)
            density = GaussianKDE(scaled)(grid)
            half = 0.46 * series.room * density / density.max()
            along = 10**grid if log else grid
            outline = series.xy(at + np.r_[half, -half[::-1]], np.r_[along, along[::-1]])
            series.axes.fill(*outline, color=series.look.colour, alpha=0.55, linewidth=0)
        first, median, third = np.percentile(values, [25, 50, 75])
        series.strokes(at, first, third, color=INK, linewidth=2)
        series.axes.plot(*series.xy(at, median), "o", color="white", markeredgecolor=INK, markeredgewidth=0.6, zorder=4)
        _dots(series, at, values)


def _dots(series: _Series, at: Any, values: "pd.Series[float]") -> None:
    if len(values) <= _MOST_DOTS:
        spread = at + series.room * np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        series.axes.plot(*series.xy(spread, values), "o", color=INK, markersize=2, markeredgewidth=0, alpha=0.7)


_MARKS: dict[str, Callable[[_Series], None]] = {
    "line": _line,
    "point": _points,
    "forest": _forest,
    "bar": _bars,
    "stacked_bar": _stacked_bars,
    "histogram": _histogram,
    "ecdf": _ecdf,
    "box": _boxes,
    "violin": _violins,
}


def draw_cells(axes: Axes, panel: PlotPanel, height: float, *, with_bar: bool) -> None:
    """A heat map."""
    columns, rows = panel.x.categories or [], panel.y.categories or []
    data = panel.layers[0].data
    values = np.full((len(rows), len(columns)), np.nan)
    values[data["row"], data["at"]] = data["value"]
    low, high, diverges = _colour_range(panel.measure)
    mesh = axes.pcolormesh(
        np.arange(len(columns) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        values,
        cmap="RdBu_r" if diverges else "YlGnBu",
        norm=(LogNorm if panel.measure.log else Normalize)(low, high),
        edgecolors="white" if values.size <= _MOST_OUTLINED else "none",
        linewidth=0.5,
        rasterized=values.size > _MOST_OUTLINED,
    )
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_facecolor(_NO_VALUE)
    axes.spines[:].set_visible(False)
    if with_bar:
        _colour_bar(axes, mesh, replace(panel.measure, min=low, max=high), min(height, _LONGEST_BAR))


def print_values(axes: Axes, panel: PlotPanel, width: float, height: float) -> None:
    """In a heat map's cells, if they fit."""
    data, (mesh,) = panel.layers[0].data, axes.collections
    texts = [with_minus(text) for text in data["text"]]
    room = width / len(panel.x.categories or []) - 3
    size = min(SMALL, SMALL * room / max(1, *map(width_of, texts)), height / len(panel.y.categories or []) - 2)
    if size < 6:
        return
    for column, row, value, text in zip(data["at"], data["row"], data["value"], texts, strict=True):
        axes.text(column, row, text, color=ink_on(tuple(mesh.to_rgba(value))), ha="center", va="center", size=size)


def _colour_range(scale: Scale) -> tuple[float, float, bool]:
    """A diverging scale reaches equally far to each side of its centre, so that like distances look alike."""
    low, high = scale.limits
    centre = scale.lines[0][0] if scale.lines else 0 if low < 0 < high else None
    if centre is None:
        return low, high, False
    if scale.log:
        factor = max(high / centre, centre / low)
        return centre / factor, centre * factor, True
    reach = max(high - centre, centre - low)
    return centre - reach, centre + reach, True


def _colour_bar(axes: Axes, mesh: QuadMesh, scale: Scale, length: float) -> None:
    inches_from_corner = axes.figure.dpi_scale_trans + ScaledTranslation(1, 1, axes.transAxes)  # type: ignore[arg-type]
    place = (_BAR_GAP / 72, -length / 72, _BAR_WIDTH / 72, length / 72)
    bar = axes.figure.colorbar(mesh, cax=axes.inset_axes(place, transform=inches_from_corner))
    ticks, labels = number_ticks(scale, length, vertical=True)
    bar.set_ticks(ticks, labels=labels)
    bar.minorticks_off()
    bar.outline.set_linewidth(0)
    bar.set_label(fitted(scale.label, max(length, 80), LARGE))


def label_points(axes: Axes, layer: Layer) -> None:
    """Each name where it covers neither another name nor a point. The axes must have their final size."""
    dots = axes.figure.dpi / 72
    places = layer.data[["value", "at"] if layer.horizontal else ["at", "value"]].to_numpy(dtype=float)
    points = axes.transData.transform(places) / dots
    frame = Bbox(axes.bbox.get_points() / dots)
    taken = [Bbox([point - 2.5, point + 2.5]) for point in points]
    names: list[Bbox] = []
    for place, point, name in zip(places, points, layer.data["text"], strict=True):
        text = fitted(name, _WIDEST_NAME, _NAME_SIZE)
        half = np.array([width_of(text, _NAME_SIZE), height_of(text, _NAME_SIZE)]) / 2
        offsets = [np.multiply(side, half + distance) for distance, side in product(_DISTANCES, _SIDES)]
        boxes = [Bbox([point + offset - half, point + offset + half]) for offset in offsets]
        inside = [at for at, box in enumerate(boxes) if frame.count_contains(box.corners()) == 4]
        free = [at for at in inside if not boxes[at].count_overlaps(names)]
        if not free:
            raise BadExhibit(
                "the names of its points would overlap.", "Shorten them in `where`, show fewer, or list them along `y`."
            )
        best = min(free, key=lambda at: boxes[at].count_overlaps(taken))
        names.append(boxes[best])
        leader = {"arrowstyle": "-", "linewidth": 0.4, "color": "#888888", "shrinkA": 0, "shrinkB": 3}
        axes.annotate(
            text,
            tuple(place),
            tuple(offsets[best]),
            textcoords="offset points",
            ha="center",
            va="center",
            size=_NAME_SIZE,
            bbox={"pad": 0, "facecolor": "none", "linewidth": 0},
            arrowprops=leader if best >= len(_SIDES) else None,
        )
