"""Diagrams: of nodes, edges and groups, and the critical-difference diagram of a sweep's ranks."""

import math
import warnings
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, count
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, FancyArrowPatch, FancyBboxPatch, Patch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.paper.drawing.style import INK, SMALL, fitted, height_of, ink_on, look, width_of
from arc_jupyter.paper.tabular.sources import BadExhibit
from arc_jupyter.paper.venues import PAGE_WIDTH
from arc_jupyter.schema.figures import DiagramSpec, Edge, Group, Node

_SIZE = 8
_WIDEST_NODE_LABEL, _WIDEST_EDGE_LABEL = 66, 56
_PADDING = 7
_LOOP = 26
_BENDS = [0, *(side * bend for bend in (0.2, 0.35, 0.5, 0.7) for side in (1, -1))]
# How much larger than its label a shape must be to hold it.
_ROOM = {"rectangle": 1, "rounded": 1, "ellipse": 1.25, "circle": 1, "diamond": 1.55}
Pair = tuple[float, float]
_NAMES_SHARE = 0.27
"""Of a rank diagram's width, for the names on each side."""
_WIDEST_NAME = 108


def draw_diagram(figure: Figure, spec: DiagramSpec) -> None:
    """One unit of the axes is one typographic point."""
    canvas = figure.add_axes((0, 0, 1, 1))
    canvas.set_axis_off()
    sizes = {node.id: _size(node) for node in spec.nodes}
    length = height_of if spec.direction == "down" else width_of
    labels = [length(fitted(edge.label, _WIDEST_EDGE_LABEL, _SIZE), _SIZE) for edge in spec.edges if edge.label]
    centres = place(spec, sizes, gap=max(labels, default=4) + (36 if spec.groups else 22))
    boxes = {name: _box(centre, sizes[name]) for name, centre in centres.items()}
    for first, second in combinations(boxes, 2):
        if boxes[first].fully_overlaps(boxes[second]):
            warnings.warn(f"In the diagram {spec.id}, the nodes {first} and {second} overlap.", stacklevel=1)
    shapes = {node.id: _draw_node(canvas, node, boxes[node.id]) for node in spec.nodes}
    frames = [_draw_group(canvas, group, boxes) for group in spec.groups]
    used = [*boxes.values(), *frames]
    used += [_draw_edge(canvas, spec, edge, _route(spec, edge, boxes, frames), shapes) for edge in spec.edges]
    used += [_draw_text(canvas, label.text, (label.centre.x, label.centre.y)) for label in spec.labels]
    _fit(figure, canvas, Bbox.union(used).padded(4))


def _fit(figure: Figure, canvas: Axes, extent: Bbox) -> None:
    """Never narrower than the page, which would enlarge the text when the figure is scaled to fit."""
    margin = max(0, PAGE_WIDTH * 72 - extent.width) / 2
    canvas.set(xlim=(extent.x0 - margin, extent.x1 + margin), ylim=(extent.y1, extent.y0))
    figure.set_size_inches((extent.width + 2 * margin) / 72, extent.height / 72)


def _label(node: Node) -> str:
    return fitted(node.label, _WIDEST_NODE_LABEL, _SIZE)


def _measure(text: str) -> Pair:
    return width_of(text, _SIZE), height_of(text, _SIZE)


def _box(centre: Pair, size: Pair) -> Bbox:
    return Bbox.from_bounds(centre[0] - size[0] / 2, centre[1] - size[1] / 2, *size)


def _size(node: Node) -> Pair:
    if node.size:
        return node.size.x, node.size.y
    width, height = ((side + 2 * _PADDING) * _ROOM[node.shape] for side in _measure(_label(node)))
    diameter = math.hypot(width, height) - 2 * _PADDING
    return (diameter, diameter) if node.shape == "circle" else (width, height)


def _middle(box: Bbox) -> Pair:
    return (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2


def _draw_text(canvas: Axes, text: str, centre: Pair, ink: str = INK, backing: str = "none") -> Bbox:
    ground = {"facecolor": backing, "edgecolor": "none", "pad": 1}
    canvas.text(*centre, text, color=ink, ha="center", va="center", size=_SIZE, bbox=ground, zorder=4)
    return _box(centre, _measure(text))


def _draw_node(canvas: Axes, node: Node, box: Bbox) -> Patch:
    x, y = _middle(box)
    shape: Patch
    match node.shape:
        case "rectangle":
            shape = Rectangle((box.x0, box.y0), box.width, box.height)
        case "rounded":
            shape = FancyBboxPatch((box.x0, box.y0), box.width, box.height, boxstyle="round,pad=0,rounding_size=5")
        case "diamond":
            shape = Polygon([(box.x0, y), (x, box.y0), (box.x1, y), (x, box.y1)])
        case "circle" | "ellipse":
            shape = Ellipse((x, y), box.width, box.height)
    shape.set(facecolor=node.fill, edgecolor=node.outline, linewidth=0.9, zorder=3)
    canvas.add_patch(shape)
    _draw_text(canvas, _label(node), (x, y), ink_on(node.fill))
    return shape


def _draw_group(canvas: Axes, group: Group, boxes: Mapping[str, Bbox]) -> Bbox:
    inner = Bbox.union([boxes[name] for name in group.nodes]).padded(_PADDING)
    title = fitted(group.label, inner.width - _PADDING, _SIZE)
    height = height_of(title, _SIZE)
    frame = Bbox.from_extents(inner.x0, inner.y0 - height - 2, inner.x1, inner.y1)
    canvas.add_patch(Rectangle((frame.x0, frame.y0), frame.width, frame.height, fc="#f6f6f6", ec="#aaaaaa", lw=0.6))
    return Bbox.union([frame, _draw_text(canvas, title, (_middle(frame)[0], frame.y0 + height / 2 + 4), "#555555")])


def _route(spec: DiagramSpec, edge: Edge, boxes: Mapping[str, Bbox], frames: list[Bbox]) -> np.ndarray:
    """The control points of the gentlest Bézier curve that misses other nodes and groups."""
    start, end = np.array(_middle(boxes[edge.source])), np.array(_middle(boxes[edge.target]))
    if edge.source == edge.target:
        rise = 4 / 3 * (boxes[edge.source].height / 2 + _LOOP / 2)
        return np.array([start, np.add(start, (-_LOOP, -rise)), np.add(start, (_LOOP, -rise)), start])
    bends = [edge.curve] if edge.curve is not None else _BENDS[1:] if _is_returned(spec, edge) else _BENDS
    normal = (end - start)[::-1] * (1, -1)
    routes = [np.array([start, (start + end) / 2 + bend * normal, end]) for bend in bends]
    obstacles = [box.padded(3) for name, box in boxes.items() if name not in (edge.source, edge.target)]
    obstacles += [frame for frame in frames if not frame.count_contains([start, end])]
    return min(routes, key=lambda route: sum(box.count_contains(_along(route)) > 0 for box in obstacles))


def _is_returned(spec: DiagramSpec, edge: Edge) -> bool:
    """True of a loop too."""
    return any((other.target, other.source) == (edge.source, edge.target) for other in spec.edges)


def _along(route: np.ndarray) -> np.ndarray:
    return BezierSegment(route)(np.linspace(0, 1, 41))


def _draw_edge(canvas: Axes, spec: DiagramSpec, edge: Edge, route: np.ndarray, shapes: Mapping[str, Patch]) -> Bbox:
    points = _along(route)
    source, target = shapes[edge.source], shapes[edge.target]
    outside = ~(_covers(source, points) | _covers(target, points))
    visible = points[outside] if outside.sum() > 1 else points
    if source is target:
        arrow = FancyArrowPatch(path=Path(visible))
    else:
        # The axes point down, which turns the bend round.
        chord = route[2] - route[0]
        bend = -np.dot(route[1] - route[0], chord[::-1] * (1, -1)) / max(np.dot(chord, chord), 1)
        arrow = FancyArrowPatch(route[0], route[2], patchA=source, patchB=target, shrinkA=0, shrinkB=1)
        arrow.set_connectionstyle("arc3", rad=bend)
    arrow.set(
        arrowstyle="-|>", mutation_scale=9, color=edge.colour, linewidth=edge.width, linestyle=edge.line, zorder=2
    )
    canvas.add_patch(arrow)
    extent = Bbox([points.min(axis=0), points.max(axis=0)])
    if not edge.label:
        return extent
    text, (x, y) = fitted(edge.label, _WIDEST_EDGE_LABEL, _SIZE), visible[len(visible) // 2]
    outwards = route[1:-1].mean(axis=0) - route[[0, -1]].mean(axis=0)
    if _is_returned(spec, edge) and outwards.any():
        # Outside the bend, where it covers neither the edge back nor that one's label.
        x, y = (x, y) + outwards / np.hypot(*outwards) * (np.divide(_measure(text), 2) + 2)
    return Bbox.union([extent, _draw_text(canvas, text, (x, y), backing="white")])


def _covers(shape: Patch, points: np.ndarray) -> np.ndarray:
    return shape.get_path().transformed(shape.get_patch_transform()).contains_points(points)


def place(spec: DiagramSpec, sizes: Mapping[str, Pair], gap: float) -> dict[str, Pair]:
    """The centre of each node: in layers along the diagram's direction, `gap` apart, and in lanes across it."""
    if given := {node.id: (node.centre.x, node.centre.y) for node in spec.nodes if node.centre}:
        return given
    along, across = (0, 1) if spec.direction == "right" else (1, 0)
    layers = _layers(spec)
    lanes = _lanes(spec, layers)
    pitch = max(size[across] for size in sizes.values()) + (36 if spec.groups else 18)
    middles, start = [], 0.0
    for layer in range(max(layers.values()) + 1):
        depth = max(sizes[name][along] for name in layers if layers[name] == layer)
        middles.append(start + depth / 2)
        start += depth + gap
    centres = {name: (middles[layers[name]], lanes[name] * pitch) for name in layers}
    return {name: (centre[along], centre[across]) for name, centre in centres.items()}


def _layers(spec: DiagramSpec) -> dict[str, int]:
    """The longest path to each node, without the edges that close a cycle."""
    after = {node.id: [edge.target for edge in spec.edges if edge.source == node.id] for node in spec.nodes}
    seen: set[str] = set()
    finished: list[str] = []

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for target in after[name]:
                visit(target)
            finished.append(name)

    for name in after:
        visit(name)
    layers = dict.fromkeys(after, 0)
    for name in reversed(finished):
        for target in after[name]:
            if finished.index(target) < finished.index(name):
                layers[target] = max(layers[target], layers[name] + 1)
    return layers


def _lanes(spec: DiagramSpec, layers: Mapping[str, int]) -> dict[str, float]:
    """A group reserves a whole rectangle of layers and lanes, so that its frame holds no stranger."""
    grouped = {name for group in spec.groups for name in group.nodes}
    loose = defaultdict(list)
    for name in layers:
        if name not in grouped:
            loose[layers[name]].append(name)
    lanes: dict[str, float] = {}
    taken: list[tuple[range, float, int]] = []
    for block in sorted(
        [*(group.nodes for group in spec.groups), *loose.values()], key=lambda b: min(map(layers.__getitem__, b))
    ):
        span = range(min(layers[name] for name in block), max(layers[name] for name in block) + 1)
        rows = [sorted((n for n in block if layers[n] == at), key=lambda n: _pull(spec, [n], lanes)) for at in span]
        width, wanted = max(map(len, rows)), _pull(spec, block, lanes)
        rivals = [(middle, other) for layers_used, middle, other in taken if set(layers_used) & set(span)]
        nearby = (wanted + side * step / 2 for step in count() for side in (1, -1))
        lane = next(at for at in nearby if all(abs(at - middle) >= (width + other) / 2 for middle, other in rivals))
        taken.append((span, lane, width))
        lanes |= {name: lane + index - (len(row) - 1) / 2 for row in rows for index, name in enumerate(row)}
    return lanes


def _pull(spec: DiagramSpec, names: list[str], lanes: Mapping[str, float]) -> float:
    """The mean lane of the placed nodes that lead to these."""
    return fmean([lanes[edge.source] for edge in spec.edges if edge.target in names and edge.source in lanes] or [0])


def draw_ranks(figure: Figure, trials: Trials, metric: str) -> None:
    """Mean ranks on a line, and bars that join conditions that cannot be told apart. One unit down is one row."""
    if (across := trials.across_datasets(metric)) is None:
        raise BadExhibit("it needs two conditions on at least five datasets.", "Remove it.")
    ranks, count = across.mean_ranks, len(across.mean_ranks)
    texts = {name: fitted(f"{trials.label(name)} ({rank:.2f})", _WIDEST_NAME) for name, rank in ranks.items()}
    on_left, first_row = (count + 1) // 2, 0.9 + 0.45 * len(across.cliques)
    depth = first_row + on_left - 0.4
    inches = depth * max(17, *(height_of(text) + 2 for text in texts.values())) / 72
    figure.set_size_inches(PAGE_WIDTH, inches + 0.5)
    axes = figure.add_axes((_NAMES_SHARE, 0, 1 - 2 * _NAMES_SHARE, inches / (inches + 0.5)))
    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[], xticks=range(1, count + 1, 1 + count // 16))
    axes.set_xlabel(f"Mean rank, where 1 is the {'highest' if trials.metric(metric).direction == 'none' else 'best'}")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    overhang = 0.04 * (count - 1)
    for place, (name, rank) in enumerate(ranks.items()):
        if place < on_left:
            row, end, gap, side = first_row + place, 1 - overhang, -3, "right"
        else:
            row, end, gap, side = first_row + count - 1 - place, count + overhang, 3, "left"
        axes.plot([rank, rank, end], [0, row, row], color=INK, linewidth=0.7, clip_on=False)
        name_at_end = axes.annotate(texts[name], (end, row), (gap, 0), textcoords="offset points")
        name_at_end.set(ha=side, va="center", size=SMALL, annotation_clip=False)
    for place, clique in enumerate(across.cliques):
        ends = [ranks[clique[0]] - overhang / 3, ranks[clique[-1]] + overhang / 3]
        axes.plot(ends, [0.55 + 0.45 * place] * 2, color=look(0).colour, linewidth=3, clip_on=False)
