"""A figure's plots as panels, each with its marks and settled axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.plotting.layers import Layer, layer_of, require_shown
from arc_jupyter.paper.plotting.scales import Scale
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit, find_source, naming
from arc_jupyter.schema.figures import Mark, Plot, PlotSpec

_MOST_SERIES = 12
_MOST_PANELS = 16
_MOST_CATEGORIES = 60
_MOST_CELLS_A_SIDE = 400
_MOST_POINT_LABELS = 60


@dataclass(frozen=True, eq=False)
class PlotPanel:
    title: str
    layers: list[Layer]
    """With this panel's rows only, and categories turned into their places."""
    position: Scale
    measure: Scale

    @property
    def mark(self) -> Mark:
        return self.layers[0].mark

    @property
    def horizontal(self) -> bool:
        return self.layers[0].horizontal

    @property
    def x(self) -> Scale:
        return self.measure if self.horizontal else self.position

    @property
    def y(self) -> Scale:
        return self.layers[0].rows if self.mark == "heatmap" else self.position if self.horizontal else self.measure


@dataclass(frozen=True, eq=False)
class Subplot:
    """A plot and those laid over it: one lettered part of a figure."""

    plot: Plot
    layers: list[Layer]
    panels: list[PlotPanel]


def subplots_of(spec: PlotSpec, registry: Registry | None) -> list[Subplot]:
    """Raises `BadExhibit` for what cannot be drawn, could not be read or would mislead."""
    groups: list[tuple[Plot, list[Layer]]] = []
    for number, plot in enumerate(spec.plots, 1):
        with naming(f"in plot {number}, " if spec.plots[1:] else ""):
            rows = Rows(find_source(registry, plot.table), plot.where, plot.stack)
            in_own_units = plot.panel == "metric" and "metric" in rows.source.level_labels
            plot = plot.model_copy(update={"free_scales": plot.free_scales or in_own_units})
            layer = layer_of(plot, rows, registry)
            _require_legible(layer)
            if plot.overlay and groups:
                _require_same_axes(layer, groups[-1][1][0])
                groups[-1][1].append(layer)
            else:
                groups.append((plot, [layer]))
    return [subplot(plot, layers) for plot, layers in groups]


def subplot(plot: Plot, layers: list[Layer]) -> Subplot:
    first = layers[0]
    shared = _scales(plot, layers)
    panels = []
    for title in first.panels or [""]:
        own = [replace(each, data=each.data[each.data["panel"].isin([title, ""])]) for each in layers]
        position, measure = _scales(plot, own) if plot.free_scales else shared
        # A forest's panels are groups of rows, one above the other.
        position = _scales(plot, own)[0] if first.mark == "forest" else position
        if position.categories is not None:
            places = {label: place for place, label in enumerate(position.categories)}
            own = [replace(each, data=each.data.assign(at=each.data["at"].map(places))) for each in own]
        panels.append(PlotPanel(title, own, position, measure))
    return Subplot(plot, layers, panels)


def _scales(plot: Plot, layers: Sequence[Layer]) -> tuple[Scale, Scale]:
    first = layers[0]

    def gathered(*columns: str) -> np.ndarray:
        return np.concatenate([layer.data[c].to_numpy() for layer in layers for c in columns if c in layer.data])

    values = gathered("value", "low", "high")
    position = replace(first.position, lines=[line for layer in layers for line in layer.position.lines])
    measure = replace(
        first.measure,
        lines=[line for layer in layers for line in layer.measure.lines],
        from_zero=any(layer.measure.from_zero for layer in layers),
    )
    if position.categories is not None:
        present = set(gathered("at"))
        every = dict.fromkeys(label for layer in layers for label in layer.position.categories or [])
        position = replace(position, categories=[label for label in every if label in present])
        return position, measure.spanning(values, padded=first.mark != "heatmap")
    places = gathered("at", "at_low", "at_high")
    if first.mark in ("bar", "stacked_bar"):
        places = np.concatenate([places - spacing(first.data["at"]) / 2, places + spacing(first.data["at"]) / 2])
    if plot.diagonal:
        places = values = np.concatenate([places, values])
    return position.spanning(places), measure.spanning(values)


def spacing(places: "pd.Series[float]") -> float:
    """The room that each bar has along a column of numbers."""
    return float(min(np.diff(np.unique(places)), default=1))


def _require_legible(layer: Layer) -> None:
    most_categories = _MOST_CELLS_A_SIDE if layer.mark == "heatmap" else _MOST_CATEGORIES
    labelled = layer.data.groupby("panel")["text"].agg(lambda texts: (texts != "").sum()).max()
    counts = {
        "series": (len(layer.series), _MOST_SERIES),
        "panels": (len(layer.panels), _MOST_PANELS),
        "categories": (max(len(scale.categories or []) for scale in (layer.position, layer.rows)), most_categories),
        "labelled points": (labelled if layer.mark == "point" else 0, _MOST_POINT_LABELS),
    }
    for what, (count, most) in counts.items():
        if count > most:
            raise BadExhibit(
                f"it has {count:,} {what}, and no more than {most} can be told apart.",
                "Choose some with `where`, put that column on an axis, or use a heatmap.",
            )


def _require_same_axes(layer: Layer, under: Layer) -> None:
    def form(each: Layer) -> tuple[bool, bool]:
        return each.horizontal, each.position.categories is None

    if form(layer) != form(under) or "heatmap" in (layer.mark, under.mark):
        raise BadExhibit("`overlay` needs the same kinds of axes as the plot before.", "Make it a plot of its own.")
    if not set(layer.panels) <= set(under.panels):
        raise BadExhibit("it has panels that the plot under it lacks.", "Give both the same `panel` and `where`.")
    require_shown(layer, under)
