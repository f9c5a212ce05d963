"""Whether a sweep's factors, resampling and tests allow statistics that hold."""

import re
from collections import Counter
from collections.abc import Iterator

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.trials.factors import JOINT
from arc_jupyter.evidence.trials.measured import RESERVED_COLUMNS
from arc_jupyter.sandbox.plan_rules import RESERVED_METRICS
from arc_jupyter.schema.sweep import Dataset, Factor, Parameter, PlannedTest, Sweep

MOST_COMBINATIONS = 20_000
_FACTOR_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_OF_THE_HARNESS = ("name", "params", "get", "task", "classes", "path", "table")


def design_faults(sweep: Sweep) -> list[str]:
    """In words that the planner can act on."""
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
