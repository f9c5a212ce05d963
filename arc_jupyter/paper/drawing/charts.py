"""The five kinds of chart."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arc_jupyter.evidence.statistics import Summary
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.selection import Selection, metric_heading
from arc_jupyter.paper.drawing.panels import facets, footer, legend, needs_log, scale
from arc_jupyter.paper.drawing.style import FONT_SIZE, INK, PAGE_WIDTH, colour, marks, wrapped

_MOST_DOTS = 30
_CLOSE = 0.2


def _summaries(registry: Trials, shown: Selection, dataset: str, metric: str) -> dict[str, Summary]:
    return {name: found for name in shown.conditions if (found := registry.summary(name, dataset, metric))}


def _titles(registry: Trials, shown: Selection) -> list[str]:
    return [registry.label(name) for name in shown.datasets] if len(registry.datasets) > 1 else [""]


def _whiskers(summary: Summary, log: bool) -> list[list[float]]:
    """A logarithmic axis cannot show a bar that reaches below zero, so there it ends at the smallest value."""
    spread = summary.std or 0
    return [[max(0, min(spread, summary.mean - summary.min)) if log else spread], [spread]]


def _spread_note(registry: Trials, mark: str) -> str:
    varies = registry.seed_count > 1 and not registry.plan.deterministic
    return f"mean over seeds, with {mark} of one standard deviation" if varies else ""


def _rows_of_conditions(figure: Figure, registry: Trials, shown: Selection) -> list[Axes]:
    """Conditions are named on the axis, so nothing depends on telling colours apart."""
    labels = [wrapped(registry.label(name)) for name in shown.conditions]
    pitch = 0.3 if any("\n" in label for label in labels) else 0.21
    panels = facets(figure, _titles(registry, shown), 0.55 + pitch * len(labels), share_y=True)
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set_ylim(len(labels) - 0.4, -0.6)
    for panel in panels:
        panel.tick_params(axis="y", length=0)
    return panels


def bar(figure: Figure, registry: Trials, shown: Selection) -> None:
    """Bars start at zero. Markers replace them where that would hide every difference, or the axis is logarithmic."""
    metric, logs = shown.metrics[0], []
    means = [list(registry.means(dataset, metric).values()) for dataset in shown.datasets]
    markers = any(map(needs_log, means)) or all(np.ptp(row) < _CLOSE * max(map(abs, row)) for row in means)
    for panel, dataset in zip(_rows_of_conditions(figure, registry, shown), shown.datasets, strict=True):
        summaries = _summaries(registry, shown, dataset, metric)
        log = needs_log([summary.mean for summary in summaries.values()])
        logs.append(log)
        for name, summary in summaries.items():
            row, tint = shown.conditions.index(name), colour(registry.conditions.index(name))
            if markers or log:
                panel.plot(summary.mean, row, "o", color=tint, markersize=6, zorder=3)
            else:
                panel.barh(row, summary.mean, height=0.68, color=tint, alpha=0.85)
            if summary.std:
                panel.errorbar(summary.mean, row, xerr=_whiskers(summary, log), color=INK, linewidth=0.8, capsize=2)
        scale(panel, "x", log)
    footer(figure, metric_heading(registry, metric) + ", logarithmic" * all(logs), _spread_note(registry, "whiskers"))


def box(figure: Figure, registry: Trials, shown: Selection) -> None:
    metric, logs = shown.metrics[0], []
    for panel, dataset in zip(_rows_of_conditions(figure, registry, shown), shown.datasets, strict=True):
        summaries = _summaries(registry, shown, dataset, metric)
        for name in summaries:
            row, values = shown.conditions.index(name), list(registry.values(name, dataset, metric).values())
            _box(panel, row, values, colour(registry.conditions.index(name)))
        logs.append(needs_log([end for summary in summaries.values() for end in (summary.min, summary.max)]))
        scale(panel, "x", logs[-1])
    dots = "dots are seeds" * (registry.seed_count <= _MOST_DOTS)
    title = metric_heading(registry, metric) + ", logarithmic" * all(logs)
    footer(figure, title, "boxes show median and quartiles, whiskers the range", dots)


def _box(panel: Axes, row: int, values: list[float], tint: str) -> None:
    low, first, median, third, high = np.percentile(values, [0, 25, 50, 75, 100])
    panel.hlines([row, row], [low, third], [first, high], color=INK, linewidth=0.7)
    panel.barh(row, third - first, left=first, height=0.64, color=(tint, 0.5), edgecolor=INK, linewidth=0.6)
    panel.vlines(median, row - 0.32, row + 0.32, color=INK, linewidth=1.4)
    panel.use_sticky_edges = False
    if len(values) <= _MOST_DOTS:
        offsets = np.linspace(-0.18, 0.18, len(values) + 2)[1:-1]
        panel.plot(values, row + offsets, "o", color=INK, markersize=2, markeredgewidth=0, alpha=0.75)


def line(figure: Figure, registry: Trials, shown: Selection) -> None:
    """Learning curves if the metric has steps, otherwise each condition across the datasets."""
    draw = _curves if registry.has_curves(shown.metrics[0]) else _across_datasets
    draw(figure, registry, shown)
    figure.supylabel(wrapped(metric_heading(registry, shown.metrics[0]), 36))
    legend(figure, registry, shown.conditions, lines=True)


def _curves(figure: Figure, registry: Trials, shown: Selection) -> None:
    panels = facets(figure, _titles(registry, shown), 2.4 if len(shown.datasets) < 3 else 1.8)
    for panel, dataset in zip(panels, shown.datasets, strict=True):
        curves = {name: registry.curve(name, dataset, shown.metrics[0]) for name in shown.conditions}
        means = [mean for curve in curves.values() for mean in curve["mean"]]
        log = bool(means) and needs_log(means)
        for name, curve in curves.items():
            style = marks(registry.conditions.index(name))
            step, mean, spread = curve["step"], curve["mean"], curve["std"].fillna(0)
            panel.plot(step, mean, markevery=max(1, len(curve) // 8), **style)
            low = np.maximum(mean - spread, min(means) / 2) if log else mean - spread
            panel.fill_between(step, low, mean + spread, color=style["color"], alpha=0.15, linewidth=0)
        scale(panel, "x", False)
        scale(panel, "y", log)
    footer(figure, "Step", _spread_note(registry, "bands"))


def _across_datasets(figure: Figure, registry: Trials, shown: Selection) -> None:
    (panel,) = facets(figure, [""], 2.6)
    summaries = [_summaries(registry, shown, dataset, shown.metrics[0]) for dataset in shown.datasets]
    log = needs_log([summary.mean for found in summaries for summary in found.values()])
    offsets = np.linspace(-0.1, 0.1, len(shown.conditions) + 2)[1:-1]
    for name, offset in zip(shown.conditions, offsets, strict=True):
        style = marks(registry.conditions.index(name))
        positions = np.arange(len(summaries)) + offset
        panel.plot(positions, [found[name].mean if name in found else np.nan for found in summaries], **style)
        for position, found in zip(positions, summaries, strict=True):
            if name in found and found[name].std:
                panel.errorbar(position, found[name].mean, _whiskers(found[name], log), color=style["color"], lw=0.7)
    _name_datasets(panel, registry, shown)
    scale(panel, "y", log)
    footer(figure, "", _spread_note(registry, "whiskers"))


def _name_datasets(panel: Axes, registry: Trials, shown: Selection) -> None:
    labels = [wrapped(registry.label(name), 16) for name in shown.datasets]
    crowded = len(labels) * max(len(part) for label in labels for part in label.splitlines()) > 64
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    panel.set_xticks(range(len(labels)), labels, **slant)


def scatter(figure: Figure, registry: Trials, shown: Selection) -> None:
    y_metric, x_metric = shown.metrics[0], shown.metrics[-1]
    panels = facets(figure, _titles(registry, shown), 2.4 if len(shown.datasets) < 3 else 1.7)
    for panel, dataset in zip(panels, shown.datasets, strict=True):
        xs, ys = (_summaries(registry, shown, dataset, metric) for metric in (x_metric, y_metric))
        names = [name for name in xs if name in ys]
        x_log, y_log = (bool(names) and needs_log([found[name].mean for name in names]) for found in (xs, ys))
        for name in names:
            style = marks(registry.conditions.index(name))
            style.update(linestyle="", markersize=5.5, elinewidth=0.7)
            x, y = xs[name], ys[name]
            panel.errorbar(x.mean, y.mean, _whiskers(y, y_log), _whiskers(x, x_log), **style)
        scale(panel, "x", x_log)
        scale(panel, "y", y_log)
    figure.supylabel(wrapped(metric_heading(registry, y_metric), 36))
    footer(figure, metric_heading(registry, x_metric), _spread_note(registry, "whiskers"))
    legend(figure, registry, shown.conditions, lines=False)


def heatmap(figure: Figure, registry: Trials, shown: Selection) -> None:
    """Datasets differ in scale, so colour gives the order within each, and the text gives the mean."""
    metric = shown.metrics[0]
    columns = [registry.means(dataset, metric) for dataset in shown.datasets]
    sign = -1 if registry.metric(metric).direction == "minimize" else 1
    shades = np.array([_places(means, shown.conditions, sign) for means in columns]).T
    figure.set_size_inches(PAGE_WIDTH, min(8, 1.1 + 0.28 * len(shown.conditions)))
    figure.set_layout_engine("constrained")
    panel = figure.subplots()
    edges = [np.arange(count + 1) - 0.5 for count in shades.shape[::-1]]
    mesh = panel.pcolormesh(*edges, shades, cmap="Blues", vmin=-0.1, vmax=1.1, edgecolors="white", linewidth=0.6)
    for column, (dataset, means) in enumerate(zip(shown.datasets, columns, strict=True) if len(columns) <= 8 else []):
        for row, name in enumerate(shown.conditions):
            text = registry.style(dataset, metric).plain(means[name]) if name in means else "–"
            ink = "white" if shades[row, column] > 0.6 else INK
            panel.text(column, row, text, color=ink, ha="center", va="center", size=FONT_SIZE - 1)
    panel.set_yticks(range(len(shown.conditions)), [wrapped(registry.label(name)) for name in shown.conditions])
    _name_datasets(panel, registry, shown)
    panel.invert_yaxis()
    panel.tick_params(length=0)
    panel.set_frame_on(False)
    ends = ["lowest", "highest"] if registry.metric(metric).direction == "none" else ["worst", "best"]
    figure.colorbar(mesh, ax=panel, fraction=0.04, pad=0.02).set_ticks([0, 1], labels=ends)
    footer(figure, metric_heading(registry, metric), "colour orders the means within each dataset")


def _places(means: dict[str, float], conditions: list[str], sign: int) -> list[float]:
    order = sorted({sign * means[name] for name in conditions if name in means})
    places = {value: index / (len(order) - 1) if order[1:] else 0.5 for index, value in enumerate(order)}
    return [places[sign * means[name]] if name in means else np.nan for name in conditions]


CHARTS: dict[str, Callable[[Figure, Trials, Selection], None]] = {
    "bar": bar,
    "box": box,
    "line": line,
    "scatter": scatter,
    "heatmap": heatmap,
}
