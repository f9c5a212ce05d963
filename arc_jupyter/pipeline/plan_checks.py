"""Whether a plan is consistent, and whether it is enough."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from arc_jupyter.sandbox.guide import plan_problems
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.plan import Sweep

MOST_TRIALS = 1_000_000
_IDENTIFIER = re.compile(r"[a-z][a-z0-9_]{0,59}")


@dataclass(frozen=True)
class Criterion:
    title: str
    met: bool
    remedy: str
    required: bool = True


def completeness(plan: Sweep, debate: HypothesisDebate | None, least_seeds: int) -> list[Criterion]:
    roles = {condition.role for condition in plan.conditions}
    tested = {test.hypothesis for test in plan.tests}
    untested = [item.id for item in (debate.hypotheses if debate else []) if item.id not in tested]
    enough_seeds = plan.deterministic or len(plan.seeds) >= least_seeds
    return [
        Criterion("A baseline", "baseline" in roles, "Give at least one condition the role baseline."),
        Criterion("Something to compare it with", len(plan.conditions) > 1, "Add a second condition."),
        Criterion("A test for each hypothesis", not untested, f"Add a test for {', '.join(untested)}."),
        Criterion(f"At least {least_seeds} seeds", enough_seeds, f"Use at least {least_seeds} seeds."),
        Criterion("Three conditions, for a full paper", len(plan.conditions) > 2, "Add a condition.", required=False),
        Criterion("More than one data set", len(plan.datasets) > 1, "Add a data set.", required=False),
        Criterion("An ablation", "ablation" in roles, "Add an ablation.", required=False),
    ]


def plan_faults(plan: Sweep, debate: HypothesisDebate | None) -> list[str]:
    return [*_naming_faults(plan), *_dangling_names(plan, debate), *plan_problems(plan)]


def _naming_faults(plan: Sweep) -> Iterator[str]:
    names = [item.name for group in (plan.conditions, plan.datasets, plan.metrics) for item in group]
    for name, times in Counter(names).items():
        if not _IDENTIFIER.fullmatch(name) or name in ("setting", "vs"):
            yield f"{name!r} cannot be a name: use lower-case letters, digits and underscores, starting with a letter."
        if times > 1:
            yield f"The name {name} is used twice."
    for label, times in Counter(condition.label.casefold() for condition in plan.conditions).items():
        if times > 1:
            yield f"Two conditions have the label {label!r}."
    if len(set(plan.seeds)) < len(plan.seeds) or not all(0 <= seed < 2**31 for seed in plan.seeds):
        yield "Seeds must be distinct whole numbers from 0 to 2147483647."
    if len(plan.conditions) * len(plan.datasets) * len(plan.seeds) > MOST_TRIALS:
        yield f"The plan has more than {MOST_TRIALS:,} trials."


def _dangling_names(plan: Sweep, debate: HypothesisDebate | None) -> Iterator[str]:
    used = {
        "condition": [name for test in plan.tests for name in (test.condition, test.against)]
        + [name for tie in plan.ties for name in tie.conditions],
        "data set": [name for test in plan.tests for name in test.datasets],
        "metric": [
            plan.primary_metric,
            *(test.metric for test in plan.tests),
            *(bound.metric for bound in plan.bounds),
        ],
        "hypothesis": [test.hypothesis for test in plan.tests] if debate else [],
    }
    known = {
        "condition": {item.name for item in plan.conditions},
        "data set": {item.name for item in plan.datasets},
        "metric": {item.name for item in plan.metrics},
        "hypothesis": {item.id for item in debate.hypotheses} if debate else set(),
    }
    for kind, names in used.items():
        yield from (
            f"The plan refers to the {kind} {name}, and has none of that name."
            for name in names
            if name not in known[kind]
        )
    for test in plan.tests:
        if test.condition == test.against:
            yield f"A test of {test.hypothesis} compares {test.condition} with itself."
