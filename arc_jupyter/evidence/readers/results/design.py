"""What results show of the design behind them: factors, settings, pairing, and whether runs are resamples."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed, setting_text
from arc_jupyter.evidence.keys import slug
from arc_jupyter.evidence.metrics import words_of
from arc_jupyter.evidence.readers.results.names import (
    describes_the_case,
    is_hyperparameter,
    names_subjects,
    plain,
    usual_role,
)
from arc_jupyter.evidence.readers.results.table import Column, ResultsTable
from arc_jupyter.evidence.trials.factors import ALL
from arc_jupyter.evidence.trials.measured import RESERVED_COLUMNS
from arc_jupyter.schema.plan import (
    TEST_FRACTION,
    Condition,
    Dataset,
    Factor,
    Level,
    Metric,
    Parameter,
    Resampling,
    Sweep,
)

MOST_CONDITIONS = 20_000
MOST_FOLDS = 10
"""More are taken for repeats of so many, which is far commoner than a cross-validation with more."""
_FOLD_COUNT = re.compile(r"(cv|n|num|k|outer)+(folds?|splits)|folds|cv")
_TEST_SHARE = re.compile(r"test(size|fraction|share|ratio)|heldout")
_SCORED_BY_THE_HARNESS = ("labels withheld", "harness-scored")
MOST_LEVELS = 20
_CONTAINERS = {"conditions", "methods", "models", "datasets", "params", "parameters", "hyperparameters"}


def factor_columns(table: ResultsTable) -> dict[str, Column]:
    """By the name of the factor."""
    names: dict[str, Column] = {}
    for column in table.having("factor"):
        name = slug(column.name) or "factor"
        while name in RESERVED_COLUMNS or name in names or name in ("fold", "source", "symbol", "deviation", "spread"):
            name += "_level"
        names[name] = column
    return names


def sweep_of(
    rows: pd.DataFrame, table: ResultsTable, metrics: list[Metric], primary: str
) -> tuple[Sweep, pd.DataFrame]:
    """The plan that the rows would have had, and the rows with given deviations as metrics of their own."""
    names = rows["condition"].unique()
    if len(names) > MOST_CONDITIONS:
        raise BadInput(
            f"The results name {len(names)} conditions; the limit is {MOST_CONDITIONS}.",
            "If that column names runs, choose another with --column condition=COLUMN.",
        )
    plan = Sweep(
        conditions=[
            Condition(name=name, label=name, role="baseline" if _is_baseline(name) else "proposed") for name in names
        ],
        datasets=[Dataset(name=name, label=name, origin="user") for name in rows["dataset"].unique()],
        factors=_factors(rows, table),
        metrics=metrics,
        primary_metric=primary,
        seeds=sorted(rows["seed"].unique().tolist()),
    )
    plan.paired = bool(table.having("seed", "fold", "holdout")) and _share_seeds(rows, plan)
    if table.having("fold") or not table.having("seed"):
        plan.replication_unit = "fold" if table.having("fold") else "run"
    elif any(names_subjects(column.name) for column in table.having("seed")):
        plan.replication_unit = "subject"
    if steps := table.having("step"):
        plan.step_name = " ".join(words_of(steps[0].name)) or "step"
        table.known.notes += _last_steps(rows[rows["metric"] == primary], plan.step_name)
    _add_settings(plan, table)
    return plan, _with_given_deviations(rows, plan)


def _last_steps(rows: pd.DataFrame, name: str) -> list[str]:
    runs = [column for column in rows.select_dtypes("category") if column not in ("metric", "unit")]
    last = rows.groupby([*runs, "seed"], observed=True)["step"].max().dropna()
    notes = [f"A run's value is that of the last {name} at which it was measured."]
    if last.nunique() > 1:
        ends = []
        for condition, low, high in last.groupby("condition", observed=True).agg(["min", "max"]).itertuples():
            span = f"{name} {' to '.join(map(setting_text, sorted({low, high})))}"
            ends.append(span if condition == ALL else f"{condition} at {span}")
        notes.append(f"Runs end at different points, so their values may not compare: {listed(ends)}.")
    return notes


def _is_baseline(name: str) -> bool:
    return bool(re.search(r"(?i)baseline|^control$", name))


def _share_seeds(rows: pd.DataFrame, plan: Sweep) -> bool:
    """Whether some condition shares most of its seeds. A few that meet are a coincidence."""
    compared = ["condition", *(factor.name for factor in plan.factors if factor.on == "conditions")]
    runs = rows[[*compared, "seed"]].drop_duplicates()
    shared = runs.duplicated("seed", keep=False)
    return bool(shared.groupby([runs[name] for name in compared], observed=True).mean().max() > 0.5)


def _factors(rows: pd.DataFrame, table: ResultsTable) -> list[Factor]:
    """One that most conditions meet at most levels tells the cases apart, unless it is a setting of theirs."""
    factors = []
    for name, column in factor_columns(table).items():
        label = column.name
        pairs = rows[["condition", name]].drop_duplicates()
        given, count = pairs[pairs[name] != ""], pairs["condition"].nunique()
        if given.empty:
            continue
        levels = _levels(given[name].unique().tolist())
        is_shared = given["condition"].nunique() == count and 2 * len(given) > count * len(levels)
        is_setting = is_hyperparameter(label) or usual_role(label) == "condition"
        is_setting |= not describes_the_case(label) and (count == 1 or table.known.hints.get(label) == "parameter")
        on = "datasets" if is_shared and not is_setting else "conditions"
        factors.append(Factor(name=name, label=label, levels=levels, on=on))
    return factors


def _add_settings(plan: Sweep, table: ResultsTable) -> None:
    """A setting belongs to the whole experiment if it is constant, or else to the conditions that fix it."""
    naming = table.having("condition")
    conditions = {condition.name: condition for condition in plan.conditions}
    for column in table.having("setting"):
        if len(column.distinct) == 1 and not column.varies:
            plan.parameters.append(Parameter(name=column.name, value=_levels(column.distinct)[0]))
        elif len(naming) == 1:
            pairs = pd.DataFrame({"name": naming[0].names, "level": column.levels}).drop_duplicates()
            for name, level in pairs.drop_duplicates("name", keep=False).itertuples(index=False):
                if level and name in conditions:
                    conditions[name].parameters.append(Parameter(name=column.name, value=_levels([level])[0]))


def _with_given_deviations(rows: pd.DataFrame, plan: Sweep) -> pd.DataFrame:
    given = rows[np.isfinite(rows["deviation"]) & np.isfinite(rows["value"])]
    if given.empty:
        return rows
    metrics = {metric.name: metric for metric in plan.metrics}
    for name, spread in given[["metric", "spread"]].drop_duplicates().itertuples(index=False):
        own = {"name": name + spread, "label": f"{metrics[name].label} ±", "direction": "none"}
        plan.metrics.append(metrics[name].model_copy(update=own))
    named = given["metric"].astype(object) + given["spread"].astype(object)
    return pd.concat([rows, given.assign(metric=named, value=given["deviation"])])


def _levels(texts: list[str]) -> list[Level]:
    if not all(re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", text) and setting_text(float(text)) == text for text in texts):
        return list(texts)
    return [
        int(number) if number.is_integer() and abs(number) < 1e12 else number for number in sorted(map(float, texts))
    ]


def add_resampling(plan: Sweep, rows: pd.DataFrame, table: ResultsTable) -> None:
    """Folds and holdouts are resamples, and so are the seeds of results that the harness scored."""
    datasets = {dataset.name: dataset for dataset in plan.datasets}
    splits = rows[["dataset", "seed", "fold", "provenance"]].drop_duplicates()
    for name, own in splits.groupby("dataset", sort=False, observed=True):
        dataset, folds = datasets[str(name)], own["fold"].nunique()
        if folds < 2 and not table.having("holdout") and not own["provenance"].isin(_SCORED_BY_THE_HARNESS).any():
            continue
        share, note = _held_out(dataset, plan, folds)
        is_repeated = folds > 1 and own["seed"].nunique() > round(1 / share)
        dataset.resampling = Resampling(scheme="repeated_folds" if is_repeated else "split", held_out=share)
        if note:
            table.known.notes.append(note)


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
        return TEST_FRACTION, "The seeds are taken for splits that hold out a quarter of the rows."
    if folds > MOST_FOLDS:
        # Of the usual schemes it overlaps most, so the test holds for the others too.
        return 1 / 5, "The folds are taken for repeats of a fivefold cross-validation."
    return 1 / folds, ""


def add_configuration(plan: Sweep, config: Mapping[str, Any]) -> None:
    """A value under the name of a condition or dataset, at any depth, belongs to it. The rest are shared."""
    items: list[Condition | Dataset] = [*plan.datasets, *plan.conditions]
    owners = {plain(item.name): item for item in items} | {item.name: item for item in items}
    for path, value in leaves(config, ()):
        named = next((part for part in path if len(path) > 1 and (part in owners or plain(part) in owners)), None)
        owner = plan if named is None else owners.get(named) or owners[plain(named)]
        words = [part for part in path if part != named]
        # In {"detectors": {"svm": {"nu": 0.1}}} the first key only gathers the conditions.
        if len(path) > 2 and path[1] == named and path[0].endswith("s"):
            words = words[1:]
        name = "_".join([word for word in words[:-1] if word.lower() not in _CONTAINERS] + words[-1:])
        owner.parameters.append(Parameter(name=name.strip() or "value", value=value))


def leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bool | int | float | str]]:
    if len(path) > MOST_LEVELS:
        raise BadInput(f"The configuration is nested more than {MOST_LEVELS} levels deep.", "Flatten it.")
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, (*path, str(key)))
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value, 1):
            name = item.get("name") if isinstance(item, Mapping) else None
            yield from leaves(item, (*path, str(name or position)))
    elif isinstance(value, bool | int) or (isinstance(value, float) and math.isfinite(value)):
        yield path, value
    elif value is not None:
        yield path, str(value)
