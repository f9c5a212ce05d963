"""Ready-made charts of differences, of curves over a factor, and of one run's history."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.evidence.metrics import word_set, words_of
from arc_jupyter.evidence.trials.compared import main_pairings
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import given_spread, measured_metrics
from arc_jupyter.evidence.trials.selection import NAMES, Selection, grid_of, heading, metric_heading, varied
from arc_jupyter.paper.plotting.layers import layer_of
from arc_jupyter.paper.plotting.panels import Subplot, subplot
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit, TableSource
from arc_jupyter.schema.figures import Axis, Plot, ReferenceLine

_MOST_SERIES = 8
_MOST_PANELS = 6
_LOG_SPAN = 30
_QUALIFIERS = word_set("train training val valid validation eval test dev epoch step")


def _drawn(frame: pd.DataFrame, **fields: Any) -> Subplot:
    plot = Plot(table="", **fields)
    names = {str(column): {level: level for level in frame[column].unique()} for column in frame.select_dtypes(object)}
    layer = layer_of(plot, Rows(TableSource("", frame, level_labels=names), []), None)
    # The values are printed in a table.
    return subplot(plot, [replace(layer, data=layer.data.assign(text=""))])


def _axis(label: str, values: "pd.Series[float]") -> Axis:
    return Axis.model_construct(label=label, log=bool(0 < _LOG_SPAN * values.min() <= values.max()))


def differences(trials: Trials, shown: Selection) -> pd.DataFrame:
    """The main comparisons that have an interval."""
    records = [
        (
            trials.label(p.condition),
            trials.label(p.against),
            trials.label(p.dataset),
            c.diff,
            c.ci_low,
            c.ci_high,
        )
        for p in main_pairings(trials, shown.metrics[0], shown.datasets)
        if {p.condition, p.against} <= set(shown.conditions) and (c := trials.compare(*p)) and c.ci_low is not None
    ]
    return pd.DataFrame(records, columns=["first", "second", "dataset", "diff", "low", "high"])


def differences_chart(trials: Trials, shown: Selection) -> Subplot:
    frame = differences(trials, shown)
    if frame.empty:
        raise BadExhibit("no difference has an interval.", "Remove it.")
    label = f"Difference in {metric_heading(trials, shown.metrics[0])}"
    frame["pair"] = frame["first"] + " − " + frame["second"]
    if frame["first"].nunique() == 1 < frame["second"].nunique():
        frame["pair"], label = frame["second"], f"{label}\n{frame['first'].iloc[0]}, less each of these"
    axis = Axis.model_construct(label=label, lines=[ReferenceLine(at=0)])
    panel = "dataset" if len(trials.datasets) > 1 else ""
    return _drawn(frame, mark="forest", x="diff", y="pair", low="low", high="high", panel=panel, x_axis=axis)


def factor_chart(trials: Trials, shown: Selection, factor: str) -> Subplot:
    """Lines where colour and panels can hold all else that varies, and otherwise a point for each setting."""
    metric = shown.metrics[0]
    grid = grid_of(trials, [metric])
    if factor not in varied(grid):
        raise BadExhibit(f'"{factor}" is no factor that varies.', "Name one in `factor`.")
    grid = grid[grid[factor] != ""].reset_index(drop=True)
    others = [name for name in varied(grid) if name != factor and grid[name].nunique() > 1]
    counts = {name: grid[name].nunique() for name in others if 2 * grid[name].nunique() <= len(grid)}
    by_merit = sorted(counts, key=lambda name: (name != "condition", name == "dataset", -counts[name]))
    colour = next((name for name in by_merit if counts[name] <= _MOST_SERIES), "")
    panels = [name for name in others if name != colour]
    titles = grid[panels].apply(lambda row: ", ".join(_titled(trials, n, row[n]) for n in panels), axis=1)
    is_crossed = not panels or titles.nunique() <= min(_MOST_PANELS, len(grid) / 2)
    summaries = [trials.summary(name, dataset, metric) for name, dataset in grid[NAMES].itertuples(index=False)]
    spread = given_spread(trials, metric)
    given = [trials.means(dataset, spread).get(name, np.nan) for name, dataset in grid[NAMES].itertuples(index=False)]
    frame = pd.DataFrame(
        {
            "at": grid[factor].astype(float),
            "mean": [summary.mean for summary in summaries if summary],
            "std": [summary.std or own for summary, own in zip(summaries, given, strict=True) if summary],
            "series": grid[colour].map(lambda level: _titled(trials, colour, level)) if colour else "",
            "part": titles if panels and is_crossed else "",
        }
    )
    is_line = is_crossed and not (frame["at"].is_unique and len(frame) > 12 and colour)
    return _drawn(
        frame,
        mark="line" if is_line else "point",
        x="at",
        y="mean",
        error="std" if is_line and frame["std"].notna().any() else "",
        colour="series" if colour else "",
        panel="part" if panels and is_crossed else "",
        free_scales=not trials.metric(metric).unit_scale,
        x_axis=_axis(heading(trials, factor), frame["at"]),
        y_axis=Axis.model_construct(label=metric_heading(trials, metric))
        if trials.metric(metric).unit_scale
        else _axis(metric_heading(trials, metric), frame["mean"]),
    )


def _titled(trials: Trials, column: str, level: str) -> str:
    return trials.label(level) if column in ("condition", "dataset") else f"{heading(trials, column)} = {level or '–'}"


def family_of(trials: Trials, metric: str) -> list[str]:
    """The metrics with steps that measure the same thing on other data, such as train_loss and val_loss."""

    def measure(name: str) -> list[str]:
        return [word for word in words_of(name) if word not in _QUALIFIERS]

    stepped = [name for name in measured_metrics(trials) if trials.has_curves(name)]
    same = [name for name in stepped if measure(name) == measure(metric)]
    akin = [name for name in stepped if measure(name)[-1:] == measure(metric)[-1:] and len(measure(metric)[-1:]) > 0]
    is_akin = len(same) < 2 and len(akin) <= _MOST_SERIES and len("".join(measure(metric)[-1:])) > 2
    return akin if is_akin else same


def history_chart(trials: Trials, shown: Selection) -> Subplot:
    """Of the first condition and dataset."""
    metrics = family_of(trials, shown.metrics[0])
    if not metrics:
        raise BadExhibit("its metric has no steps.", "Remove it.")
    curves = [trials.curve(shown.conditions[0], shown.datasets[0], m).assign(metric=trials.label(m)) for m in metrics]
    frame = pd.concat(curves, ignore_index=True)
    shared = [word for word in words_of(metrics[0]) if all(word in words_of(name) for name in metrics)]
    label = " ".join(shared) if metrics[1:] and shared else metric_heading(trials, metrics[0])
    is_fraction = trials.metric(metrics[0]).unit_scale
    return _drawn(
        frame,
        mark="line",
        x="step",
        y="mean",
        error="std" if frame["std"].notna().any() else "",
        colour="metric" if metrics[1:] else "",
        x_axis=Axis.model_construct(label=trials.plan.step_name.capitalize()),
        y_axis=Axis.model_construct(label=label) if is_fraction else _axis(label, frame["mean"]),
    )
