"""Panels laid out on the page, in points. Margins are measured from the text, and the figure grows as it must."""

import math
from dataclasses import dataclass, field
from itertools import groupby
from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from arc_jupyter.paper.drawing.legends import LegendGroup, legend_groups, reference_style
from arc_jupyter.paper.drawing.marks import draw_cells, draw_layer, label_points, print_values, slots
from arc_jupyter.paper.drawing.style import LARGE, SMALL, fitted, height_of, with_minus
from arc_jupyter.paper.drawing.ticks import name_columns, number_ticks
from arc_jupyter.paper.plotting.panels import PlotPanel, Subplot
from arc_jupyter.paper.venues import PAGE_WIDTH

_WIDEST_NAME = 150
_TALLEST_HEATMAP = 430
_SLOT_HEIGHTS = {"forest": 10.5, "point": 5.5, "bar": 6.5}
_PAGE = PAGE_WIDTH * 72
_NARROW = 345
_EDGE = 3
_GAP = 11
_NARROWEST_AXES = 30
_HEIGHTS = {1: 175, 2: 135, 3: 108, 4: 84}
"""Of a panel, by how many stand side by side."""
_WIDEST_CELL = 56
_LONGEST_FOREST = 40


def _row_names(panel: PlotPanel, columns: int) -> list[str]:
    return [fitted(with_minus(name), _WIDEST_NAME if columns < 3 else 110) for name in panel.y.categories or []]


def _natural_height(subplot: Subplot, panel: PlotPanel, columns: int) -> float | None:
    """In points, where it follows from the rows that the panel lists."""
    names = _row_names(panel, columns)
    if not names:
        return None
    lettering = max(height_of(name) for name in names) + 2
    if panel.mark == "heatmap":
        pitch = max(lettering, min(26, 170 / len(names)))
        return max(60, len(names) * pitch if len(names) <= 45 else _TALLEST_HEATMAP)
    marks = max(slots(layer) * _SLOT_HEIGHTS.get(layer.mark, 10) + 5 for layer in subplot.layers)
    is_short = len(names) <= 25
    pitch = max(lettering + 3, marks, min(20, 130 / len(names))) if is_short else max(lettering - 2, marks - 5)
    return max(pitch * (len(names) + 0.2), 20 if subplot.panels[1:] else 50)


@dataclass
class _Frame:
    """One panel on its axes."""

    axes: Axes
    subplot: Subplot
    panel: PlotPanel
    height: float
    title: str
    x_label: str
    shows_y: bool
    """False where the neighbour to the left has the same axis."""
    shows_x: bool = True
    """False where a forest goes on below, on the same axis."""

    def draw(self, group: LegendGroup, columns: int, *, with_colour_bar: bool) -> None:
        axes, panel = self.axes, self.panel
        axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
        axes.set(xlim=panel.x.limits, ylim=panel.y.limits if panel.y.categories is None else panel.y.limits[::-1])
        for axis, scale in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
            if scale.categories is not None:
                axis.set_tick_params(length=0)
        axes.minorticks_off()
        self._label_y(columns)
        if panel.mark == "heatmap":
            draw_cells(axes, panel, self.height, with_bar=with_colour_bar or self.subplot.plot.free_scales)
            return
        # A lone point has no bar to lead the eye to its name.
        axes.grid(True, axis="both" if panel.mark == "point" else "x" if panel.horizontal else "y")
        axes.spines["left"].set_visible(panel.y.categories is None or panel.x.limits[0] == 0)
        for scale, rule in ((panel.x, axes.axvline), (panel.y, axes.axhline)):
            for at, label in scale.lines:
                rule(at, zorder=1.8, **reference_style(label, group.lines))
        if panel.measure.from_zero and panel.measure.limits[0] < 0:
            (axes.axvline if panel.horizontal else axes.axhline)(0, color="#444444", linewidth=0.6)
        if self.subplot.plot.diagonal:
            ends = max(panel.x.limits[0], panel.y.limits[0]), min(panel.x.limits[1], panel.y.limits[1])
            axes.plot(ends, ends, zorder=1.8, **reference_style("", group.lines))
        for depth, (layer, whole) in enumerate(zip(panel.layers, self.subplot.layers, strict=True)):
            draw_layer(axes, layer, group.looks(layer, depth), slots(whole))

    def fit(self, width: float) -> None:
        """Set the text that depends on the width of the axes, in points."""
        if self.panel.x.categories is not None:
            name_columns(self.axes, self.panel.x.categories, width)
        else:
            self.axes.set_xticks(*number_ticks(self.panel.x, width, vertical=False))
        self.axes.tick_params(labelbottom=self.shows_x)
        self.axes.set_title(fitted(with_minus(self.title), width, LARGE), y=1)
        self.axes.set_xlabel(fitted(self.x_label, width, LARGE))

    def finish(self, width: float) -> None:
        """Add what lies inside the axes and depends on their final size."""
        if self.panel.mark == "heatmap":
            print_values(self.axes, self.panel, width, self.height)
        for layer in self.panel.layers:
            if layer.mark == "point" and (layer.data["text"] != "").any():
                label_points(self.axes, layer)

    def _label_y(self, columns: int) -> None:
        scale = self.panel.y
        if scale.categories is None:
            self.axes.set_yticks(*number_ticks(scale, self.height, vertical=True))
        else:
            names = _row_names(self.panel, columns)
            tallest = max(SMALL, *(height_of(name) - 2 for name in names))
            stride = math.ceil(tallest * len(names) / self.height)
            self.axes.set_yticks(range(0, len(names), stride), names[::stride])
        self.axes.tick_params(labelleft=self.shows_y)
        is_first = not self.subplot.panels[1:] or self.subplot.panels.index(self.panel) % columns == 0
        if self.shows_y and is_first:
            self.axes.set_ylabel(fitted(scale.label, self.height + 10, LARGE))


@dataclass
class _Band:
    """Rows of frames in the same columns: the panels of one subplot, or a run of subplots of one panel each."""

    rows: list[list[_Frame]]
    heading: Text | None = None
    x_label: Text | None = None
    legends: list[Legend] = field(default_factory=list)
    width: float = _PAGE
    """Of each frame's axes."""

    @property
    def frames(self) -> list[_Frame]:
        return [frame for row in self.rows for frame in row]


def draw_plots(figure: Figure, subplots: list[Subplot]) -> None:
    FigureCanvasAgg(figure)
    only = subplots[0].panels[0] if len(subplots) == len(subplots[0].panels) == 1 else None
    is_plain = only and only.y.categories is None and len(only.x.categories or []) <= 6 and not _is_crowded(only)
    width = _NARROW if is_plain else _PAGE
    figure.set_size_inches(width / 72, 4)
    groups = legend_groups(subplots)
    # A subplot of several panels is a run of its own. Forests need the page's width, which others share.
    runs = groupby(subplots, lambda each: each if each.panels[1:] else each.plot.mark == "forest")
    bands = [_band(figure, list(run), subplots, groups) for _, run in runs]
    are_several = sum(bool(group.series or group.lines) for group in groups) > 1
    for group in groups:
        last = subplots[max(group.members)]
        if legend := group.legend(figure, width - 2 * _EDGE, lettered=are_several):
            next(band for band in bands if any(frame.subplot is last for frame in band.frames)).legends.append(legend)
    # Text is fitted to the axes and the axes to the text, until both are settled.
    for band in bands:
        band.width = width / len(band.rows[0]) * 0.8
        for frame in band.frames:
            frame.axes.set_position((0, 0, band.width / width, frame.height / 72 / figure.get_figheight()))
    for _ in range(3):
        widths = [band.width for band in bands]
        for band in bands:
            for frame in band.frames:
                frame.fit(band.width)
        _arrange(figure, bands, width)
        if all(-1 < band.width - before < 15 for band, before in zip(bands, widths, strict=True)):
            break
    for band in bands:
        for frame in band.frames:
            frame.finish(band.width)


def _band(figure: Figure, run: list[Subplot], every: list[Subplot], groups: list[LegendGroup]) -> _Band:
    cells = [(subplot, panel) for subplot in run for panel in subplot.panels]
    is_faceted, is_lettered = len(run[0].panels) > 1, len(every) > 1
    columns = _columns([panel for _, panel in cells])
    plain_height: float = _HEIGHTS[min(columns, 4)]
    plain_height *= 0.85 if len(cells) > 2 * columns or (columns == 1 and cells[1:]) else 1
    plain_height *= 1.5 if any(_is_crowded(panel) for _, panel in cells) else 1
    band = _Band([])
    for start in range(0, len(cells), columns):
        row = cells[start : start + columns]
        height = max(_natural_height(subplot, panel, columns) or plain_height for subplot, panel in row)
        band.rows.append([])
        for place, (subplot, panel) in enumerate(row):
            left = row[place - 1][1].y if place else None
            repeats = left == panel.y and (is_faceted or panel.y.categories is not None)
            title = panel.title if is_faceted else subplot.plot.title or panel.title
            x_label = "" if is_faceted else panel.x.label
            frame = _Frame(figure.add_axes((0.2, 0.2, 0.6, 0.6)), subplot, panel, height, title, x_label, not repeats)
            group = next(group for group in groups if every.index(subplot) in group.members)
            frame.draw(group, columns, with_colour_bar=(place == len(row) - 1 and not start) or not is_faceted)
            if is_lettered and not is_faceted:
                letter = ascii_lowercase[every.index(subplot)]
                corner = frame.axes.annotate(letter, (0, 1), (-7, 5), "axes fraction", "offset points")
                corner.set(size=LARGE + 1, ha="right", weight="bold")
            band.rows[-1].append(frame)
    if is_faceted:
        if columns == 1 and run[0].plot.mark == "forest" and not run[0].plot.free_scales:
            for frame in band.frames[:-1]:
                frame.shows_x = False
        letter = f"{ascii_lowercase[every.index(run[0])]}  " if is_lettered else ""
        if heading := letter + run[0].plot.title:
            band.heading = figure.text(0, 0, fitted(heading, 0.85 * _PAGE, LARGE), size=LARGE, weight="bold", va="top")
        if label := cells[0][1].x.label:
            band.x_label = figure.text(0, 0, fitted(label, 0.75 * _PAGE, LARGE), size=LARGE, ha="center", va="top")
    return band


def _is_crowded(panel: PlotPanel) -> bool:
    return any(layer.mark == "point" and (layer.data["text"] != "").sum() > 10 for layer in panel.layers)


def _columns(panels: list[PlotPanel]) -> int:
    listed = [panel.y.categories for panel in panels if panel.y.categories is not None]
    marks = {panel.mark for panel in panels}
    most_across = max(len(panel.x.categories or []) for panel in panels)
    is_alike = all(names == listed[0] for names in listed)
    if "forest" in marks:
        most = 2 if is_alike and sum(map(len, listed)) > _LONGEST_FOREST / 2 else 1
    elif marks == {"heatmap"} and is_alike:
        most = len(panels) if most_across * len(panels) <= 10 else 1 if sum(map(len, listed)) <= 24 else 2
    elif most_across > 14:
        most = 1 if len(panels) <= 4 else 2
    elif most_across > 6 or not is_alike or "heatmap" in marks:
        most = 2
    else:
        most = 4 if len(panels) in (7, 8) or len(panels) > 9 else 2 if len(panels) == 4 else 3
    return math.ceil(len(panels) / math.ceil(len(panels) / most))


def _arrange(figure: Figure, bands: list[_Band], width: float) -> None:
    """Give every part its place, counted down from the top."""
    dots = figure.dpi / 72
    boxes: list[tuple[_Frame, float, float, float]] = []
    anchors: list[tuple[Text | Legend, float, float]] = []
    depth = float(_EDGE)
    for band in bands:
        margins = [[_margins(frame, dots) for frame in row] for row in band.rows]
        count = len(band.rows[0])
        lefts, rights = ([max(row[c][side] for row in margins if row[c:]) for c in range(count)] for side in (0, 1))
        spare = width - 2 * _EDGE - sum(lefts) - sum(rights) - _GAP * (count - 1)
        band.width = max(_NARROWEST_AXES, min(spare / count, max(map(_widest, band.frames))))
        indent = _EDGE + max(0, spare - count * band.width) / 2
        starts = [indent + sum(lefts[: c + 1]) + sum(rights[:c]) + c * (band.width + _GAP) for c in range(count)]
        if band.heading:
            anchors.append((band.heading, _EDGE, depth))
            depth += height_of(band.heading.get_text(), LARGE) + 3
        for row, around in zip(band.rows, margins, strict=True):
            depth += max(margin[2] for margin in around)
            boxes += [(frame, start, depth, band.width) for frame, start in zip(row, starts, strict=False)]
            depth += row[0].height + max(margin[3] for margin in around) + _GAP
        depth -= _GAP
        middle = (starts[0] + starts[-1] + band.width) / 2
        if band.x_label:
            half = band.x_label.get_window_extent().width / dots / 2
            anchors.append((band.x_label, min(middle, width - _EDGE - half), depth + 4))
            depth += height_of(band.x_label.get_text(), LARGE) + 4
        for legend in band.legends:
            box = legend.get_window_extent()
            half = box.width / dots / 2
            anchors.append((legend, max(_EDGE + half, min(middle, width - _EDGE - half)), depth + 7))
            depth += box.height / dots + 7
        depth += _GAP
    height = math.ceil(depth - _GAP + _EDGE)
    figure.set_size_inches(width / 72, height / 72)
    for frame, left, top, across in boxes:
        frame.axes.set_position(
            (left / width, 1 - (top + frame.height) / height, across / width, frame.height / height)
        )
    for artist, x, y in anchors:
        (artist.set_bbox_to_anchor if isinstance(artist, Legend) else artist.set_position)((x / width, 1 - y / height))


def _widest(frame: _Frame) -> float:
    """A few cells are not stretched across the page."""
    is_grid = frame.panel.mark == "heatmap"
    return max(150, _WIDEST_CELL * len(frame.panel.x.categories or [])) if is_grid else _PAGE


def _margins(frame: _Frame, dots: float) -> tuple[float, float, float, float]:
    """How far its text reaches to the left, right, top and bottom of the axes."""
    axes = frame.axes
    inner, outer = axes.bbox, axes.get_tightbbox(bbox_extra_artists=[*axes.texts, *axes.child_axes])
    assert outer is not None
    left, right, top, bottom = inner.x0 - outer.x0, outer.x1 - inner.x1, outer.y1 - inner.y1, inner.y0 - outer.y0
    return left / dots, right / dots, top / dots, bottom / dots
