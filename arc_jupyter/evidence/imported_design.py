"""What a results file shows of the design behind it: its factors, and whether its runs are resamples."""

import re

import pandas as pd

from arc_jupyter.evidence.columns import Layout, plain
from arc_jupyter.evidence.slugs import slug
from arc_jupyter.evidence.trials.tabulation import RESERVED_COLUMNS
from arc_jupyter.schema.plan import Dataset, Factor, Level, Resampling, Supervised, Sweep

MOST_FOLDS = 10
"""More are taken for repeats of so many, which is far commoner than a cross-validation with more."""
_FOLD_COUNT = re.compile(r"(cv|n|num|k|outer)+(folds?|splits)|folds|cv")
_TEST_SHARE = re.compile(r"test(size|fraction|share|ratio)|heldout")
_SCORED_BY_THE_HARNESS = ("labels withheld", "harness-scored")


def factor_columns(layout: Layout) -> dict[str, str]:
    """By the name of the factor."""
    names: dict[str, str] = {}
    for column in layout.roles.get("factor", []):
        name = slug(column) or "factor"
        while name in RESERVED_COLUMNS or name in names or name in ("fold", "percent"):
            name += "_level"
        names[name] = column
    return names


def factors_in(rows: pd.DataFrame, layout: Layout) -> list[Factor]:
    """One that some condition lacks is a setting of the others. Any other tells the cases apart."""
    factors = []
    for name, column in factor_columns(layout).items():
        given = rows[name].astype(bool)
        if given.any():
            shared = given.groupby(rows["condition"].to_numpy()).any().all()
            levels = _levels(rows.loc[given.to_numpy(), name].unique().tolist())
            factors.append(Factor(name=name, label=column, levels=levels, on="datasets" if shared else "conditions"))
    return factors


def _levels(texts: list[str]) -> list[Level]:
    if not all(re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", text) for text in texts):
        return list(texts)
    return [int(number) if number.is_integer() else number for number in sorted(map(float, texts))]


def add_resampling(plan: Sweep, rows: pd.DataFrame, layout: Layout, notes: list[str]) -> None:
    """Folds and holdouts are resamples, and so are the seeds of results that the harness scored."""
    datasets = {dataset.name: dataset for dataset in plan.datasets}
    found = []
    for name, own in rows[["dataset", "fold", "provenance"]].drop_duplicates().groupby("dataset", sort=False):
        dataset, folds = datasets[str(name)], own["fold"].nunique()
        if folds < 2 and "holdout" not in layout.roles and not own["provenance"].isin(_SCORED_BY_THE_HARNESS).any():
            continue
        share, note = _held_out(dataset, plan, folds)
        dataset.resampling = Resampling(scheme="split", held_out=share)
        found.append(note)
    notes += filter(None, dict.fromkeys(found))


def _held_out(dataset: Dataset, plan: Sweep, folds: int) -> tuple[float, str]:
    """The share, and a note if it had to be assumed."""
    shares = []
    for setting in (*dataset.parameters, *plan.parameters):
        name, value = plain(setting.name), setting.value
        if folds > 1 and _FOLD_COUNT.fullmatch(name) and isinstance(value, int) and value > 1:
            shares.append(1 / value)
        if folds < 2 and _TEST_SHARE.fullmatch(name) and isinstance(value, float) and 0 < value < 1:
            shares.append(value)
    if shares:
        return shares[0], ""
    if folds < 2:
        default: float = Supervised.model_fields["test_fraction"].default
        return default, "The seeds are taken for splits that hold out a quarter of the rows."
    if folds > MOST_FOLDS:
        return 1 / MOST_FOLDS, "The folds are taken for repeats of a tenfold cross-validation."
    return 1 / folds, ""
