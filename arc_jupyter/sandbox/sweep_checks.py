"""What is wrong with a sweep, in words that the planner can act on: for the harness, the statistics or the splits."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed, setting_text
from arc_jupyter.evidence.readers.data_files import read_table, read_tables
from arc_jupyter.evidence.trials.factors import JOINT
from arc_jupyter.evidence.trials.measured import RESERVED_COLUMNS
from arc_jupyter.sandbox.data import BUNDLED, find_user_data
from arc_jupyter.sandbox.dependence import outer_columns, repeated_units, time_columns
from arc_jupyter.sandbox.environment import requirement_problems
from arc_jupyter.sandbox.scorers import SCORERS
from arc_jupyter.sandbox.splits import find_column
from arc_jupyter.schema.plan import Dataset, Factor, Metric, Parameter, PlannedTest, Sweep

MAX_TRIALS = 100_000
RESERVED_METRICS = ("step", "split", "unit", "rows", "metrics", "model", "artifacts", "predictions", "probabilities")
MOST_COMBINATIONS = 20_000
_FACTOR_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_OF_THE_HARNESS = ("name", "params", "get", "task", "classes", "path", "table")


def plan_problems(plan: Sweep) -> list[str]:
    """Why the harness could not run this plan."""
    problems = [problem for dataset in plan.datasets for problem in _dataset_problems(dataset, plan)]
    problems += [problem for metric in plan.metrics for problem in _metric_problems(metric, plan)]
    if (trials := plan.trial_count) > MAX_TRIALS:
        problems.append(f"The plan has {trials:,} trials; the most is {MAX_TRIALS:,}. Do more within each trial.")
    if not all(0 <= seed < 2**32 for seed in plan.seeds):
        problems.append("Seeds must lie between 0 and 4294967295.")
    return problems + requirement_problems(plan.requirements)


def _dataset_problems(dataset: Dataset, plan: Sweep) -> Iterator[str]:
    name, supervised = f"Data set {dataset.name}", dataset.supervised
    scorers = [SCORERS[metric.scorer] for metric in plan.metrics if metric.scorer in SCORERS]
    if dataset.origin == "bundled" and dataset.location not in BUNDLED:
        yield f"{name}: {dataset.location!r} is not bundled. Choose from {', '.join(BUNDLED)}."
    if dataset.origin == "download" and not dataset.location.lower().startswith(("http://", "https://")):
        yield f"{name}: the location of a download must be an http(s) URL."
    if dataset.origin == "user" and not dataset.location:
        yield f"{name}: the location must name a file or folder that the user gave."
    if supervised is None:
        if scorers:
            yield f"{name} is not supervised, so it cannot be scored. Set `supervised`, or leave every scorer empty."
        return
    if dataset.origin == "generated":
        yield f"{name} is generated, so the harness cannot split it. Remove `supervised`, and leave scorers empty."
    bundled = BUNDLED.get(dataset.location) if dataset.origin == "bundled" else None
    if bundled and (supervised.task, supervised.target) != (bundled.task, "target"):
        yield f'{name}: the task of {dataset.location} is {bundled.task}, and its target is "target".'
    if supervised.test_fraction + supervised.validation_fraction > 0.95:
        yield f"{name}: the test and validation fractions leave too few rows to train on."
    if not any(scorer.task == supervised.task for scorer in scorers):
        yield f"{name} is supervised, so a metric must have a {supervised.task} scorer."


def _metric_problems(metric: Metric, plan: Sweep) -> Iterator[str]:
    if metric.name in RESERVED_METRICS:
        yield f"No metric may be named {metric.name}."
    if not metric.scorer:
        return
    if (scorer := SCORERS.get(metric.scorer)) is None:
        yield f"Metric {metric.name}: there is no scorer {metric.scorer!r}. Choose from {', '.join(SCORERS)}, or none."
        return
    if metric.direction != scorer.direction:
        yield f"Metric {metric.name}: the direction of {metric.scorer} is {scorer.direction}."
    if not any(dataset.supervised and dataset.supervised.task == scorer.task for dataset in plan.datasets):
        yield f"Metric {metric.name}: {metric.scorer} needs a supervised {scorer.task} data set."


def design_faults(sweep: Sweep) -> list[str]:
    """Why the factors, resampling or tests would give statistics that do not hold."""
    return [
        *(fault for factor in sweep.factors for fault in _factor_faults(factor, sweep)),
        *_crossing_faults(sweep),
        *(fault for dataset in sweep.datasets for fault in _resampling_faults(dataset, sweep)),
        *(fault for test in sweep.tests for fault in (*_test_faults(test), *_level_faults(test, sweep))),
    ]


def _factor_faults(factor: Factor, sweep: Sweep) -> Iterator[str]:
    name = factor.name
    reserved = {*RESERVED_COLUMNS, *RESERVED_METRICS, *_OF_THE_HARNESS, "n_seeds", *(m.name for m in sweep.metrics)}
    if not _FACTOR_NAME.fullmatch(name):
        yield f"{name!r} cannot name a factor: use lower-case words joined by single underscores."
    if name in reserved or name.startswith("against_"):
        yield f"The factor {name} needs another name, since a metric or a column of the results has that one."
    texts = [setting_text(level) for level in factor.levels]
    if len(set(texts)) < len(texts) or not all(text.strip() for text in texts):
        yield f"The levels of {name} must be distinct, and not empty."
    if len({float if type(level) is int else type(level) for level in factor.levels}) > 1:
        yield f"The levels of {name} must be all numbers or all words. Write each as text to mix them."
    owners = sweep.conditions if factor.on == "conditions" else sweep.datasets
    for unknown in sorted(set(factor.only) - {owner.name for owner in owners}):
        yield f"The factor {name} is on {factor.on}, and {unknown} is none of them."
    parameters = [*sweep.parameters, *(p for o in owners if factor.applies_to(o.name, o.name) for p in o.parameters)]
    if any(parameter.name == name for parameter in parameters):
        yield f"{name} is both a factor and a parameter. Remove the parameter."


def _crossing_faults(sweep: Sweep) -> Iterator[str]:
    names = Counter(factor.name for factor in sweep.factors)
    yield from (f"Two factors are named {name}." for name, times in names.items() if times > 1)
    if not sweep.factors:
        return
    if joined := [name for name in sweep.labels if JOINT in name]:
        yield f"{joined[0]} cannot hold two underscores in a row, which set off the levels of factors."
    if (count := sweep.combinations(within_trials=True)) > MOST_COMBINATIONS:
        yield f"The factors give {count:,} combinations; the most is {MOST_COMBINATIONS:,}. Use fewer levels."


def _resampling_faults(dataset: Dataset, sweep: Sweep) -> Iterator[str]:
    declared = dataset.resampling
    if dataset.supervised:
        return
    if declared is None and dataset.origin != "generated" and not sweep.deterministic:
        yield (
            f"Data set {dataset.name} is a fixed set of rows, so set its `resampling`: the scheme (split, "
            "cross_validation or bootstrap) and the share `held_out`, or the scheme none if no trial resamples it."
        )
    elif declared and declared.scheme in ("split", "cross_validation") and not declared.held_out:
        yield f"Data set {dataset.name} is resampled, so `held_out` must give the share of one split, such as 0.2."


def _test_faults(test: PlannedTest) -> Iterator[str]:
    which = f"A test of {test.hypothesis}"
    if test.expect == "no_difference" and (test.margin or 0) <= 0:
        yield f"{which} expects no difference, so it needs a `margin` above zero: the largest gap of no account."
    if test.expect != "no_difference" and test.margin:
        yield f"{which} expects {test.expect}, so it takes no `margin`. Put the difference to be passed in `value`."
    if test.against_at and not test.against:
        yield f"{which} has `against_at`, so `against` must name a condition, if need be the same one."
    if test.condition == test.against and all(level in test.at for level in test.against_at):
        yield f"{which} compares {test.condition} with itself."


def _level_faults(test: PlannedTest, sweep: Sweep) -> Iterator[str]:
    factors = {factor.name: factor for factor in sweep.factors}

    def is_planned(level: Parameter) -> bool:
        return level.name in factors and setting_text(level.value) in map(setting_text, factors[level.name].levels)

    for level in (*test.at, *test.against_at):
        if not is_planned(level):
            yield f"A test of {test.hypothesis} is at {level.name} = {level.value}, which is no level of a factor."
    for factor in (factors[level.name] for level in test.against_at if is_planned(level)):
        if factor.on != "conditions" or not factor.applies_to(test.against, ""):
            yield (
                f"A test of {test.hypothesis} compares levels of {factor.name}, which is no factor of the condition "
                f"{test.against}. Put the factor on conditions, or decide the hypothesis by an analysis of the rows."
            )


def split_faults(sweep: Sweep, user_data: Sequence[Path]) -> Iterator[str]:
    """Why the rows of the user's tables do not allow their splits. A download is checked when it arrives."""
    for dataset in sweep.datasets:
        if dataset.supervised and dataset.origin == "bundled" and (dataset.supervised.group or dataset.supervised.time):
            yield f"Data set {dataset.name} has no units and no dates. Leave `group` and `time` empty."
        if dataset.origin == "user" and (dataset.supervised or dataset.resampling):
            faults = table_split_faults if dataset.supervised else _dependence_faults
            try:
                yield from faults(dataset, find_user_data(dataset, user_data))
            except BadInput as error:
                yield f"Data set {dataset.name}: {error.message}"


def table_split_faults(dataset: Dataset, path: Path) -> Iterator[str]:
    """They name columns and counts, and quote no cell, so a model may read them."""
    assert dataset.supervised
    supervised, name = dataset.supervised, f"Data set {dataset.name}"
    if path.is_dir():
        yield f"{name} is supervised, so its location must be one table and not a folder."
        return
    table = read_table(path, holding=supervised.target)
    target, group, time = (
        column and find_column(table.frame, column, dataset.location)
        for column in (supervised.target, supervised.group, supervised.time)
    )
    for code in supervised.missing_codes:
        find_column(table.frame, code.name, dataset.location)
    frame = table.frame[list(dict.fromkeys([*outer_columns(table.frame), *filter(None, [group, target])]))]
    units = [unit for unit in repeated_units(frame) if unit != target]
    # A split by hospital also keeps each patient on one side. One by patient need not keep hospitals apart.
    crossing = [unit for unit in units if not group or (unit != group and _straddles(frame, unit, group))]
    telling = [unit for unit in crossing if not group and _gives_away(frame, unit, target)]
    if telling:
        yield (
            f"In data set {dataset.name}, all rows of one {telling[0]} have the same {target}, so a model that "
            "recognises the unit knows the answer. No reason allows that: set `supervised.group`."
        )
    elif crossing and not supervised.why_not_group.strip():
        counted = listed([f"{unit} ({frame[unit].nunique():,} units)" for unit in crossing])
        yield (
            f"{name} has {len(frame):,} rows, and several for one value of {counted}. A model that is tested on units "
            "it was trained on can score by recognising them. Set `supervised.group` to the unit that predictions are "
            "for, and say in `why_not_group` why any other may be on both sides."
        )
    times = [column for column in time_columns(table) if column != target]
    if times and not time and not supervised.why_not_time.strip():
        yield (
            f"{name} has times in {listed(times)}. A random split lets a model learn from the future. Set "
            "`supervised.time` to the column that orders the rows, or say in `why_not_time` why order does not matter."
        )


def _dependence_faults(dataset: Dataset, path: Path) -> Iterator[str]:
    """Trials that split for themselves can leak in the same ways. The code is written and reviewed by the answer."""
    if not dataset.resampling or dataset.resampling.scheme == "none" or dataset.resampling.dependence.strip():
        return
    for table in read_tables(path):
        if columns := [*repeated_units(table.frame[outer_columns(table.frame)]), *time_columns(table)]:
            yield (
                f"The rows of data set {dataset.name} depend on each other through {listed(columns)}. Say in "
                "`resampling.dependence` how resamples keep units together and respect time, or why they need not."
            )


def _gives_away(frame: pd.DataFrame, unit: str, target: str) -> bool:
    """A few repeats can agree by chance, so most rows must share their unit with another."""
    return bool(frame[unit].duplicated(keep=False).mean() > 0.5) and not _straddles(frame, unit, target)


def _straddles(frame: pd.DataFrame, unit: str, other: str) -> bool:
    return bool(frame.groupby(unit, observed=True)[other].nunique().max() > 1)
