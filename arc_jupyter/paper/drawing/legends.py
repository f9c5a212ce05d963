"""One look for each series throughout a figure, and the legends that name them."""

import math
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from arc_jupyter.paper.drawing.marks import legend_handle
from arc_jupyter.paper.drawing.style import INK, Look, fitted, look, width_of, with_minus
from arc_jupyter.paper.plotting.layers import Layer
from arc_jupyter.paper.plotting.panels import Subplot

# Beyond these, the palette's colours are harder to tell apart.
_DISTINCT_COLOURS = 7
_NEUTRAL = "#7d8791"
_ENTRY = 34
_WIDEST_LABEL = 180
_LINE_DASHES = ((0, (4, 2.5)), (0, (1, 1.8)), (0, (6, 2, 1, 2)))


def reference_style(label: str, labelled: list[str]) -> dict[str, Any]:
    """Labelled lines are named in the legend, where their names cover no data."""
    if not label:
        return {"color": "#777777", "linewidth": 0.7, "linestyle": "-" if labelled else _LINE_DASHES[0]}
    return {"color": "#444444", "linewidth": 0.8, "linestyle": _LINE_DASHES[labelled.index(label) % len(_LINE_DASHES)]}


@dataclass
class LegendGroup:
    """Subplots that have series in common, and so share a legend."""

    members: dict[int, Subplot] = field(default_factory=dict)
    """By their places in the figure."""
    among_series: bool = False
    """Whether any part of the figure has series, whose colours a plain mark must not borrow."""

    @property
    def layers(self) -> list[Layer]:
        return [layer for subplot in self.members.values() for layer in subplot.layers]

    @property
    def lines(self) -> list[str]:
        scales = [s for layer in self.layers if layer.mark != "heatmap" for s in (layer.position, layer.measure)]
        return list(dict.fromkeys(label for scale in scales for _, label in scale.lines if label))

    @property
    def series(self) -> dict[str, int]:
        return {label: place for layer in self.layers for label, place in layer.series.items()}

    def looks(self, layer: Layer, depth: int) -> dict[str, Look]:
        """`depth` is how many layers lie under this one."""
        series = self.series
        if not layer.series:
            return {"": Look((INK if depth else _NEUTRAL) if self.among_series else look(depth).colour, "o", "-")}
        places = list(series.values())
        if len(set(places)) < len(places) or max(places) >= _DISTINCT_COLOURS:
            places = list(range(len(series)))
        looks = [look(place) for place in places]
        if layer.graded:
            shades = colormaps["viridis"](np.linspace(0, 0.85, len(looks)))
            looks = [Look(to_hex(shade), each.marker, "-") for shade, each in zip(shades, looks, strict=True)]
        return dict(zip(series, looks, strict=True))

    def legend(self, figure: Figure, width: float, *, lettered: bool) -> Legend | None:
        entries: dict[str, Artist] = {}
        for label in self.series:
            layers = [layer for layer in self.layers if label in layer.series]
            if not all(layer.series.keys() == set(layer.position.categories or ()) for layer in layers):
                entries[label] = legend_handle(layers, self.looks(layers[0], 0)[label])
        entries |= {label: Line2D([], [], **reference_style(label, self.lines)) for label in self.lines}
        if not entries:
            return None
        labels = [fitted(with_minus(label), _WIDEST_LABEL) for label in entries]
        order, columns = _in_rows([width_of(label) + _ENTRY for label in labels], width)
        letters = f"({', '.join(ascii_lowercase[place] for place in self.members)})" if lettered else ""
        title = next((layer.series_title for layer in self.layers if layer.series_title), "")
        handles = list(entries.values())
        return figure.legend(
            [handles[place] for place in order],
            [labels[place] for place in order],
            title=fitted(f"{letters} {title}".strip(), width),
            loc="upper center",
            ncols=columns,
            handlelength=2.4 if any(isinstance(h, Line2D) and h.get_linestyle() != "None" for h in handles) else 1.1,
            handletextpad=0.5,
            columnspacing=1.5,
            borderpad=0,
            borderaxespad=0,
        )


def legend_groups(subplots: list[Subplot]) -> list[LegendGroup]:
    groups: list[LegendGroup] = []
    among_series = any(layer.series for subplot in subplots for layer in subplot.layers)
    for place, subplot in enumerate(subplots):
        own = LegendGroup({place: subplot}, among_series)
        names = {*own.series, *own.lines}
        shared = next((group for group in groups if names & {*group.series, *group.lines}), None)
        if shared:
            shared.members[place] = subplot
        else:
            groups.append(own)
    return groups


def _in_rows(widths: list[float], room: float) -> tuple[list[int], int]:
    """Matplotlib fills a legend column by column, and people read it row by row."""
    for rows in range(1, len(widths) + 1):
        columns = math.ceil(len(widths) / rows)
        if sum(max(widths[column::columns]) for column in range(columns)) <= room:
            break
    return [place for column in range(columns) for place in range(column, len(widths), columns)], columns
