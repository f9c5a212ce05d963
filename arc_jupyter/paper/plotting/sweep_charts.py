"""The ready-made charts of a sweep, as plots over small tables of its statistics."""

from collections import Counter
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.metrics import word_set, words_of
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import main_pairings
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import given_spread, measured_metrics
from arc_jupyter.evidence.trials.selection import (
    NAMES,
    Selection,
    heading,
    level_title,
    metric_heading,
    select,
    shown_grid,
    varied,
)
from arc_jupyter.paper.plotting.layers import Layer, layer_of
from arc_jupyter.paper.plotting.panels import Subplot, subplot
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit, TableSource
from arc_jupyter.schema.figures import Axis, ChartSpec, Levels, Plot, ReferenceLine

MOST_DATASET_PANELS = 12
MOST_DATASET_COLUMNS = 40
_MOST_CONDITIONS = 40
_MOST_SERIES = 8
_MOST_FACTOR_PANELS = 6
# The ratio of the largest value to the smallest from which an axis is logarithmic.
_LOG_SPAN_OF_CONDITIONS, _LOG_SPAN_OF_CURVES = 200, 30
_CLOSE = 0.2
_QUALIFIERS = word_set("train training val valid validation eval test dev epoch step")
_Chart = tuple[Plot, Layer]


def charted(spec: ChartSpec, registry: Registry | None) -> tuple[Trials, Selection]:
    """What the chart shows. Raises an `ArcError` if that was not measured, or could not be read."""
    name, trials = f"Figure {spec.id}", registry.trials if registry else None
    if spec.kind == "scatter" and not spec.x_metric:
        raise BadInput(f"{name} is a scatter chart without an x_metric.", "Name the metric for its horizontal axis.")
    metrics = [spec.metric, spec.x_metric] if spec.kind == "scatter" else [spec.metric]
    shown = select(trials, name, spec.conditions, spec.datasets, metrics)
    assert trials is not None
    one_panel = spec.kind == "heatmap" or (spec.kind == "line" and not trials.has_curves(shown.metrics[0]))
    most_datasets = MOST_DATASET_COLUMNS if one_panel else MOST_DATASET_PANELS
    is_crowded = len(shown.conditions) > _MOST_CONDITIONS or len(shown.datasets) > most_datasets
    if is_crowded and spec.kind not in ("factor", "ranks", "differences"):
        raise BadInput(
            f"{name} would not be legible: it can show {_MOST_CONDITIONS} conditions and {most_datasets} datasets.",
            "List the conditions and datasets that it should show.",
        )
    return trials, shown


def chart_subplot(spec: ChartSpec, trials: Trials, shown: Selection) -> Subplot:
    plot, layer = _factor(trials, shown, spec.factor) if spec.kind == "factor" else _CHARTS[spec.kind](trials, shown)
    return subplot(plot, [layer])


def _plotted(frame: pd.DataFrame, labels: dict[str, dict[str, str]] | None = None, /, **fields: Any) -> _Chart:
    """The text of a column that has no `labels` is printed as it stands."""
    plot = Plot(table="", **fields)
    own = {name: {text: text for text in frame[name]} for name in frame.select_dtypes(exclude="number").columns}
    return plot, layer_of(plot, Rows(TableSource("", frame, level_labels=own | (labels or {})), plot.where), None)


def _by_condition(trials: Trials, shown: Selection, frame: pd.DataFrame, **fields: Any) -> _Chart:
    """A condition has one colour in all charts, and each dataset a panel of its own, unless `fields` say otherwise."""
    labels = {"condition": _labels(trials, trials.conditions), "dataset": _labels(trials, shown.datasets)}
    present = {"condition": shown.conditions, "dataset": shown.datasets}
    where = [Levels(column=c, keep=[n for n in names if n in set(frame[c])]) for c, names in present.items()]
    usual = {"panel": "dataset" if len(trials.datasets) > 1 else "", "free_scales": True, "colour": "condition"}
    plot, layer = _plotted(frame, labels, where=where, **usual | fields)
    places = {label: place for place, label in enumerate(labels["condition"].values())}
    return plot, replace(layer, series={label: places[label] for label in layer.series})


def _labels(trials: Trials, names: list[str]) -> dict[str, str]:
    """Two that the plan labels alike still have a mark each."""
    uses = Counter(map(trials.label, names))
    return {name: trials.label(name) + (f" ({name})" if uses[trials.label(name)] > 1 else "") for name in names}


def _means(trials: Trials, shown: Selection, metric: str) -> pd.DataFrame:
    records = [
        (name, dataset, summary.mean, summary.std or np.nan)
        for dataset, name in product(shown.datasets, shown.conditions)
        if (summary := trials.summary(name, dataset, metric))
    ]
    return pd.DataFrame(records, columns=["condition", "dataset", "mean", "std"])


def _axis(*lines: str, **fields: Any) -> Axis:
    """Its label may be longer than a spec's."""
    return Axis.model_construct(label="\n".join(filter(None, lines)), **fields)


def _metric_axis(frame: pd.DataFrame, column: str, title: str, note: str = "") -> Axis:
    spans = frame.groupby("dataset")[column].agg(["min", "max"])
    log = bool((spans["min"] > 0).all() and (spans["max"] > _LOG_SPAN_OF_CONDITIONS * spans["min"]).any())
    return _axis(f"{title}, logarithmic" if log else title, note, log=log)


def _curve_axis(title: str, values: "pd.Series[float]", *, fractions: bool = False) -> Axis:
    return _axis(title, log=not fractions and bool(0 < _LOG_SPAN_OF_CURVES * values.min() <= values.max()))


def _spread_note(trials: Trials, mark: str) -> str:
    varies = trials.seed_count > 1 and not trials.plan.deterministic
    return f"mean over {trials.replicate}s, with {mark} of one standard deviation" if varies else ""


def _bar(trials: Trials, shown: Selection) -> _Chart:
    """Points replace the bars where starting at zero would hide every difference, or the axis is logarithmic."""
    frame = _means(trials, shown, shown.metrics[0])
    axis = _metric_axis(frame, "mean", metric_heading(trials, shown.metrics[0]), _spread_note(trials, "whiskers"))
    are_close = all(np.ptp(means) < _CLOSE * means.abs().max() for _, means in frame.groupby("dataset")["mean"])
    mark = "point" if axis.log or are_close else "bar"
    return _by_condition(trials, shown, frame, mark=mark, x="mean", y="condition", error="std", x_axis=axis)


def _box(trials: Trials, shown: Selection) -> _Chart:
    metric, cells = shown.metrics[0], product(shown.conditions, shown.datasets)
    records = [(*cell, value) for cell in cells for value in trials.values(*cell, metric).values()]
    frame = pd.DataFrame(records, columns=["condition", "dataset", "value"])
    note = f"boxes show median and quartiles over {trials.replicate}s, whiskers the range"
    axis = _metric_axis(frame, "value", metric_heading(trials, metric), note)
    return _by_condition(trials, shown, frame, mark="box", x="value", y="condition", x_axis=axis)


def _line(trials: Trials, shown: Selection) -> _Chart:
    """Learning curves if the metric has steps, otherwise each condition across the datasets."""
    metric = shown.metrics[0]
    if trials.has_curves(metric):
        cells = product(shown.conditions, shown.datasets)
        curves = [
            trials.curve(name, dataset, metric).assign(condition=name, dataset=dataset) for name, dataset in cells
        ]
        frame = pooled = pd.concat([curve for curve in curves if len(curve)] or curves, ignore_index=True)
        along = {"x": "step", "x_axis": _axis(trials.plan.step_name.capitalize(), _spread_note(trials, "bands"))}
    else:
        frame = _means(trials, shown, metric)
        pooled = frame.assign(dataset="")
        along = {"x": "dataset", "panel": "", "x_axis": _axis(_spread_note(trials, "whiskers"))}
    axis = _metric_axis(pooled, "mean", metric_heading(trials, metric))
    return _by_condition(trials, shown, frame, mark="line", y="mean", error="std", y_axis=axis, **along)


def _scatter(trials: Trials, shown: Selection) -> _Chart:
    y_metric, x_metric = shown.metrics[0], shown.metrics[-1]
    ys, xs = _means(trials, shown, y_metric), _means(trials, shown, x_metric)
    frame = ys.merge(xs, on=["condition", "dataset"], suffixes=("", "_x"))
    x_axis = _metric_axis(frame, "mean_x", metric_heading(trials, x_metric), _spread_note(trials, "whiskers"))
    axes = {"x_axis": x_axis, "y_axis": _metric_axis(frame, "mean", metric_heading(trials, y_metric))}
    plot, layer = _by_condition(trials, shown, frame, mark="point", x="mean_x", y="mean", error="std", **axes)
    sideways = {"at_low": frame["mean_x"] - frame["std_x"], "at_high": frame["mean_x"] + frame["std_x"]}
    return plot, replace(layer, data=layer.data.assign(**sideways))


def _heatmap(trials: Trials, shown: Selection) -> _Chart:
    """Datasets differ in scale, so colour gives the order within each, and the text gives the mean."""
    metric = shown.metrics[0]
    frame, direction = _means(trials, shown, metric), trials.metric(metric).direction
    ranks = frame.groupby("dataset")["mean"].rank(method="dense", ascending=direction != "minimize") - 1
    frame["order"] = (ranks / ranks.groupby(frame["dataset"]).transform("max")).fillna(0.5)
    axis = _axis(metric_heading(trials, metric), "colour orders the means within each dataset")
    fields = {"x": "dataset", "y": "condition", "colour": "order", "panel": "", "x_axis": axis}
    plot, layer = _by_condition(trials, shown, frame, mark="heatmap", **fields)
    texts = [trials.style(name, metric).plain(mean) for name, mean in zip(frame["dataset"], frame["mean"], strict=True)]
    ends = {0.0: "lowest", 1.0: "highest"} if direction == "none" else {0.0: "worst", 1.0: "best"}
    measure = replace(layer.measure, label="", min=0, max=1, named_ticks=ends)
    return plot, replace(layer, data=layer.data.assign(text=texts), measure=measure)


def differences(trials: Trials, shown: Selection) -> pd.DataFrame:
    """The main comparisons that have an interval."""
    labels, datasets = _labels(trials, shown.conditions), _labels(trials, shown.datasets)
    records = [
        (labels[p.condition], labels[p.against], datasets[p.dataset], c.diff, c.ci_low, c.ci_high)
        for p in main_pairings(trials, shown.metrics[0], shown.datasets)
        if {p.condition, p.against} <= labels.keys() and (c := trials.compare(*p)) and c.ci_low is not None
    ]
    return pd.DataFrame(records, columns=["first", "second", "dataset", "diff", "low", "high"])


def _differences(trials: Trials, shown: Selection) -> _Chart:
    frame = differences(trials, shown)
    if frame.empty:
        raise BadExhibit("no difference has an interval.", "Remove it.")
    frame["pair"], note = frame["first"] + " − " + frame["second"], ""
    if frame["first"].nunique() == 1 < frame["second"].nunique():
        frame["pair"], note = frame["second"], f"{frame['first'].iloc[0]}, less each of these"
    axis = _axis(f"Difference in {metric_heading(trials, shown.metrics[0])}", note, lines=[ReferenceLine(at=0)])
    panel = "dataset" if len(trials.datasets) > 1 else ""
    plot, layer = _plotted(frame, mark="forest", x="diff", y="pair", low="low", high="high", panel=panel, x_axis=axis)
    # The values are printed in a table.
    return plot, replace(layer, data=layer.data.assign(text=""))


def _factor(trials: Trials, shown: Selection, factor: str) -> _Chart:
    """Lines where colour and panels can hold all else that varies, and otherwise a point for each setting."""
    metric, grid = shown.metrics[0], shown_grid(trials, shown)
    if factor not in varied(grid) or not any(grid[factor]):
        raise BadExhibit(f'"{factor}" is no factor that varies.', "Name one in `factor`.")
    grid = grid[grid[factor] != ""]
    others = [name for name in varied(grid) if name != factor and grid[name].nunique() > 1]
    counts = {name: grid[name].nunique() for name in others if 2 * grid[name].nunique() <= len(grid)}
    by_merit = sorted(counts, key=lambda name: (name != "condition", name == "dataset", -counts[name]))
    colour = next((name for name in by_merit if counts[name] <= _MOST_SERIES), "")
    rest, spread = [name for name in others if name != colour], given_spread(trials, metric)
    frame = pd.DataFrame(
        {
            "at": float(row[factor]),
            "mean": summary.mean,
            "std": summary.std or trials.means(row[NAMES[1]], spread).get(row[NAMES[0]], np.nan),
            "series": level_title(trials, colour, row[colour]) if colour else "",
            "part": ", ".join(level_title(trials, name, row[name]) for name in rest),
        }
        for row in grid.to_dict("records")
        if (summary := trials.summary(row[NAMES[0]], row[NAMES[1]], metric))
    )
    is_crossed = not rest or frame["part"].nunique() <= min(_MOST_FACTOR_PANELS, len(grid) / 2)
    is_line = is_crossed and not (frame["at"].is_unique and len(frame) > 12 and colour)
    fractions = trials.metric(metric).unit_scale
    return _plotted(
        frame,
        mark="line" if is_line else "point",
        x="at",
        y="mean",
        error="std" if is_line else "",
        colour="series" if colour else "",
        panel="part" if rest and is_crossed else "",
        free_scales=not fractions,
        x_axis=_curve_axis(heading(trials, factor), frame["at"]),
        y_axis=_curve_axis(metric_heading(trials, metric), frame["mean"], fractions=fractions),
    )


def family_of(trials: Trials, metric: str) -> list[str]:
    """The metrics with steps that measure the same thing on other data, such as train_loss and val_loss."""

    def measure(name: str) -> list[str]:
        return [word for word in words_of(name) if word not in _QUALIFIERS]

    stepped = [name for name in measured_metrics(trials) if trials.has_curves(name)]
    same = [name for name in stepped if measure(name) == measure(metric)]
    akin = [name for name in stepped if measure(name)[-1:] == measure(metric)[-1:]]
    is_akin = len(same) < 2 and len(akin) <= _MOST_SERIES and len("".join(measure(metric)[-1:])) > 2
    return akin if is_akin else same


def _history(trials: Trials, shown: Selection) -> _Chart:
    """Of the first condition and dataset."""
    metrics = family_of(trials, shown.metrics[0])
    if not metrics:
        raise BadExhibit("its metric has no steps.", "Remove it.")
    curves = [trials.curve(shown.conditions[0], shown.datasets[0], m).assign(metric=trials.label(m)) for m in metrics]
    frame = pd.concat(curves, ignore_index=True)
    shared = [word for word in words_of(metrics[0]) if all(word in words_of(name) for name in metrics)]
    title = " ".join(shared) if metrics[1:] and shared else metric_heading(trials, metrics[0])
    y_axis = _curve_axis(title, frame["mean"], fractions=trials.metric(metrics[0]).unit_scale)
    axes = {"x_axis": _axis(trials.plan.step_name.capitalize()), "y_axis": y_axis}
    return _plotted(frame, mark="line", x="step", y="mean", error="std", colour="metric" if metrics[1:] else "", **axes)


_CHARTS = {
    "bar": _bar,
    "box": _box,
    "line": _line,
    "scatter": _scatter,
    "heatmap": _heatmap,
    "differences": _differences,
    "history": _history,
}
