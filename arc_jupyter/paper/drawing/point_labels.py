"""Names beside points, each where it covers neither another name nor a point."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from arc_jupyter.paper.drawing.lettering import fitted, height_of, width_of
from arc_jupyter.paper.plotting.layers import Layer
from arc_jupyter.paper.tabular.sources import BadExhibit

_SIZE = 6.5
_WIDEST = 90
_DISTANCES = (4, 11, 20, 32, 48)
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


def label_points(axes: Axes, layer: Layer) -> None:
    """Call it once the axes have their final size."""
    dots = axes.figure.dpi / 72
    places = layer.data[["value", "at"] if layer.horizontal else ["at", "value"]].to_numpy(dtype=float)
    points = axes.transData.transform(places) / dots
    frame = Bbox(axes.bbox.get_points() / dots)
    taken = [Bbox([point - 2.5, point + 2.5]) for point in points]
    names: list[Bbox] = []
    for place, point, name in zip(places, points, layer.data["text"], strict=True):
        text = fitted(name, _WIDEST, _SIZE)
        half = np.array([width_of(text, _SIZE), height_of(text, _SIZE)]) / 2
        offsets = [np.multiply(side, half + distance) for distance, side in product(_DISTANCES, _SIDES)]
        boxes = [Bbox([point + offset - half, point + offset + half]) for offset in offsets]
        free = [at for at, box in enumerate(boxes) if _is_inside(box, frame) and not box.count_overlaps(names)]
        if not free:
            raise BadExhibit(
                "the names of its points would overlap.", "Shorten them in `where`, show fewer, or list them along `y`."
            )
        best = free[int(np.argmin([boxes[at].count_overlaps(taken) for at in free]))]
        names.append(boxes[best])
        leader = {"arrowstyle": "-", "linewidth": 0.4, "color": "#888888", "shrinkA": 0, "shrinkB": 3}
        axes.annotate(
            text,
            tuple(place),
            tuple(offsets[best]),
            textcoords="offset points",
            ha="center",
            va="center",
            size=_SIZE,
            bbox={"pad": 0, "facecolor": "none", "linewidth": 0},
            arrowprops=leader if best >= len(_SIDES) else None,
        )


def _is_inside(box: Bbox, frame: Bbox) -> bool:
    return frame.count_contains(box.corners()) == 4
