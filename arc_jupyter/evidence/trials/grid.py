"""The measured cells of a sweep, with a column for each thing that was varied."""

from collections.abc import Sequence

import pandas as pd

from arc_jupyter.evidence.trials.measured import Trials

NAMES = ["_condition", "_dataset"]
"""The columns that hold the names of the combinations."""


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


def varied(grid: pd.DataFrame) -> list[str]:
    return [name for name in grid.columns if name not in NAMES]


def heading(trials: Trials, column: str) -> str:
    return next((factor.label for factor in trials.plan.factors if factor.name == column), column.capitalize())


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
