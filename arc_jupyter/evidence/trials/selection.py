"""The part of a sweep that a table or chart names, and its grid: a column for each thing that was varied."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.trials.factors import short_level
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.references import Kind

NAMES = ["_condition", "_dataset"]
"""The columns that hold the names of the combinations."""


@dataclass(frozen=True)
class Selection:
    conditions: list[str]
    datasets: list[str]
    metrics: list[str]


def select(
    trials: Trials | None, exhibit: str, conditions: Sequence[str], datasets: Sequence[str], metrics: Sequence[str]
) -> Selection:
    """Names may be spelt as in keys, and an empty list means all. What has no value among the rest is left out."""
    if trials is None:
        raise UnknownReference(f"{exhibit} shows results, but there are none.", "Remove it.")

    def names(kind: Kind, wanted: Sequence[str]) -> list[str]:
        measured = trials.measured(kind)
        known = {trials.slug(kind, name): name for name in measured} | {name: name for name in measured}
        if unknown := [name for name in wanted if name not in known]:
            raise UnknownReference(
                f'{exhibit} names the {kind} "{unknown[0]}", which has no results.',
                f"The {kind}s are: {', '.join(measured[:40])}.",
            )
        return list(dict.fromkeys(known[name] for name in wanted)) or measured

    rows = names("condition", conditions)
    measures = names("metric", metrics)
    present = {
        dataset: {name for metric in measures for name in trials.means(dataset, metric)} & set(rows)
        for dataset in names("dataset", datasets)
    }
    shown = set().union(*present.values())
    if not shown:
        raise UnknownReference(f"{exhibit} would be empty: nothing that it names was measured together.", "Remove it.")
    return Selection([name for name in rows if name in shown], [name for name in present if present[name]], measures)


def metric_heading(trials: Trials, name: str) -> str:
    """Label, unit, and an arrow that points the better way."""
    metric = trials.metric(name)
    arrow = {"maximize": " ↑", "minimize": " ↓", "none": ""}[metric.direction]
    return metric.label + (f" ({metric.unit})" if metric.unit else "") + arrow


def grid_of(trials: Trials, metrics: Sequence[str]) -> pd.DataFrame:
    """Levels are text. A column that does not vary is left out."""
    cells = {(c, d): None for d in trials.datasets for metric in metrics for c in trials.means(d, metric)}
    variants = [(trials.crossing.variant("condition", c), trials.crossing.variant("dataset", d)) for c, d in cells]
    records = [{"condition": c.base, "dataset": d.base} | d.levels | c.levels for c, d in variants]
    order = ["dataset", *(f.name for f in trials.crossing.factors["dataset"]), "condition"]
    order += [factor.name for factor in trials.crossing.factors["condition"]]
    levels = pd.DataFrame(records, columns=order, dtype=object).map(
        lambda level: level if isinstance(level, str) else ""
    )
    return levels.loc[:, levels.nunique() > 1].join(pd.DataFrame(list(cells), columns=NAMES))


def shown_grid(trials: Trials, shown: Selection) -> pd.DataFrame:
    grid = grid_of(trials, shown.metrics)
    return grid[grid[NAMES[0]].isin(shown.conditions) & grid[NAMES[1]].isin(shown.datasets)]


def varied(grid: pd.DataFrame) -> list[str]:
    return [name for name in grid.columns if name not in NAMES]


def heading(trials: Trials, column: str) -> str:
    return next((factor.label for factor in trials.plan.factors if factor.name == column), column.capitalize())


def level_label(trials: Trials, column: str, level: str) -> str:
    return trials.label(level) if column in ("condition", "dataset") else short_level(level) or "–"


def level_title(trials: Trials, column: str, level: str) -> str:
    """A label that stands alone, in a legend or above a column."""
    label = level_label(trials, column, level)
    return label if column in ("condition", "dataset") else f"{heading(trials, column)} = {label}"


def column_across(grid: pd.DataFrame, most_levels: int) -> str:
    """One whose levels can stand side by side, and fill most of the table. Empty if there is none."""
    columns = varied(grid)
    for name in sorted(columns, key=lambda name: (name != "condition", grid[name].nunique())) if columns[1:] else []:
        rows = len(grid[[other for other in columns if other != name]].drop_duplicates())
        if grid[name].nunique() <= most_levels and 3 * len(grid) >= 2 * rows * grid[name].nunique():
            return name
    return ""


def numeric_factors(trials: Trials, grid: pd.DataFrame) -> list[str]:
    """Those with enough levels for a curve, most levels first."""
    numeric = (f.name for f in trials.plan.factors if all(type(level) in (int, float) for level in f.levels))
    counts = {name: len(set(grid[name]) - {""}) for name in numeric if name in grid}
    return sorted((name for name, count in counts.items() if count > 2), key=lambda name: -counts[name])
