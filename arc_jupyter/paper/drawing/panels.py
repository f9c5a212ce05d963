"""Facets, axes and legends that the charts share."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.paper.drawing.style import PAGE_WIDTH, marks, wrapped

_LOG_SPAN = 200


def facets(figure: Figure, titles: Sequence[str], height: float, *, share_y: bool = False) -> list[Axes]:
    """A panel for each title, each with a scale of its own. `height` is that of one row, in inches."""
    columns = 2 if len(titles) == 4 else min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure.set_size_inches(PAGE_WIDTH, rows * height + 0.45)
    figure.set_layout_engine("constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).flat)
    for panel, title in zip(panels, titles, strict=False):
        panel.set_title(wrapped(title, 66 // columns))
    for spare in panels[len(titles) :]:
        spare.remove()
    return panels[: len(titles)]


def needs_log(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) > _LOG_SPAN * min(values)


def scale(panel: Axes, which: str, log: bool) -> None:
    """Ticks are plain text, since matplotlib's own powers of ten need its maths parser."""
    axis: Axis = getattr(panel, f"{which}axis")
    if log:
        panel.set(**{f"{which}scale": "log"})
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_locator(
        LogLocator(numticks=4 if which == "x" else 6) if log else MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))
    axis.grid(True)


def _tick(value: float) -> str:
    return f"{value:z.6g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def legend(figure: Figure, registry: Trials, conditions: Sequence[str], *, lines: bool) -> None:
    labels = [wrapped(registry.label(name), 30) for name in conditions]
    fitting = max(1, 88 // (max(len(line) for label in labels for line in label.splitlines()) + 8))
    rows = math.ceil(len(labels) / fitting)
    figure.set_figheight(figure.get_figheight() + 0.17 * rows)
    handles = [Line2D([], [], **marks(registry.conditions.index(name))) for name in conditions]
    if not lines:
        for handle in handles:
            handle.set_linestyle("")
    figure.legend(handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows), handlelength=2.8)


def footer(figure: Figure, title: str, *explanations: str) -> None:
    """The horizontal axis's title, and under it what the marks mean."""
    figure.supxlabel("\n".join(filter(None, [title, "; ".join(filter(None, explanations))])))
