"""Changing an approved plan, on record. What it counts as better never changes, and only a person can allow a tie."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from arc_jupyter.errors import BadInput, Unacceptable
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.resampling import overlap
from arc_jupyter.sandbox.sweep_checks import design_faults, plan_problems
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.evidence import NOTEBOOK_CHECKS, Evidence
from arc_jupyter.schema.plan import Condition, Dataset, Factor, Metric, Parameter, PlannedTest, Sweep

Named = TypeVar("Named", bound=Condition | Dataset | Factor | Metric | Parameter)


class Amendment(Record):
    """An item with a name that the plan has replaces that item; any other is added."""

    seed_count: int | None = Field(None, ge=1, le=100_000)
    """The new number of seeds."""
    parameters: list[Parameter] = []
    """Settings that all conditions share."""
    conditions: list[Condition] = []
    datasets: list[Dataset] = []
    factors: list[Factor] = []
    metrics: list[Metric] = []
    """New ones only."""
    tests: list[PlannedTest] = []
    """New ones only."""


def amend(plan: Sweep, amendment: Amendment) -> Sweep:
    """The amended plan. Raises Unacceptable if the harness could not run it, or if it gives up real data."""
    known = {metric.name for metric in plan.metrics}
    amended = plan.model_copy(
        update={
            "seeds": _seeds(plan.seeds, amendment.seed_count or len(plan.seeds)),
            "parameters": _merged(plan.parameters, amendment.parameters),
            "conditions": _merged(plan.conditions, amendment.conditions),
            "datasets": _merged(plan.datasets, amendment.datasets),
            "factors": _merged(plan.factors, amendment.factors),
            "metrics": _merged(plan.metrics, [metric for metric in amendment.metrics if metric.name not in known]),
            "tests": [*plan.tests, *(test for test in amendment.tests if test not in plan.tests)],
        }
    )
    brought = [fault for fault in design_faults(amended) if fault not in design_faults(plan)]
    if amended != plan and (problems := [*_weakened_data(plan, amended), *plan_problems(amended), *brought]):
        raise Unacceptable(f"The amendment cannot be made. {' '.join(problems)}")
    return amended


def _seeds(seeds: list[int], count: int) -> list[int]:
    fresh = max(seeds) + 1
    return [*seeds[:count], *range(fresh, fresh + count - len(seeds))]


def _merged(items: Iterable[Named], changes: Iterable[Named]) -> list[Named]:
    return list({item.name: item for item in [*items, *changes]}.values())


def _weakened_data(plan: Sweep, amended: Sweep) -> Iterator[str]:
    for old, new in zip(plan.datasets, amended.datasets, strict=False):
        if old.origin != "generated" and new.origin == "generated":
            yield f"{old.name} is real data and cannot become generated data."
        elif old.origin == "user" and (new.origin, new.location) != (old.origin, old.location):
            yield f"{old.name} is the researcher's own data and cannot be replaced."
        if old.supervised and not new.supervised:
            yield f"{old.name} must stay supervised, so that its test labels stay withheld."
        if overlap(old) and not overlap(new):
            yield f"{old.name} must keep its `resampling`, on which the tests depend."
    splits: dict[str, set[tuple[str, str]]] = {}
    for old in plan.datasets:
        if old.supervised:
            splits.setdefault(old.location, set()).add((old.supervised.group, old.supervised.time))
    for new in amended.datasets:
        planned = splits.get(new.location)
        split = (new.supervised.group, new.supervised.time) if new.supervised else None
        if planned and split and not any(group in ("", split[0]) and time in ("", split[1]) for group, time in planned):
            yield f"{new.name} must keep the `group` and `time` by which {new.location} was planned to be split."


def scaled_equally(plan: Sweep, amended: Sweep) -> bool:
    """True if each numeric parameter changed by about the same factor in every condition that has it."""
    factors: dict[str, list[float]] = {}
    for old, new in zip(plan.conditions, amended.conditions, strict=False):
        after = {parameter.name: parameter.value for parameter in new.parameters}
        for parameter in old.parameters:
            before, now = parameter.value, after.get(parameter.name, 0)
            if before and not isinstance(before, str) and not isinstance(now, str):
                factors.setdefault(parameter.name, []).append(now / before)
    return all(math.isclose(min(each), max(each), rel_tol=0.2) for each in factors.values())


def amendment_record(plan: Sweep, amended: Sweep) -> list[str]:
    """A sentence for the history, written from the two plans and not from a model's account. Empty if they agree."""
    changes = list(_parameter_changes(plan.parameters, amended.parameters))
    if plan.seeds != amended.seeds:
        changes.append(f"seeds from {len(plan.seeds)} to {len(amended.seeds)} for every condition")
    changes += _item_changes("condition", plan.conditions, amended.conditions)
    changes += _item_changes("dataset", plan.datasets, amended.datasets)
    changes += [
        f"set the levels of {factor.name} to {', '.join(map(str, factor.levels))}"
        for factor in amended.factors
        if factor not in plan.factors
    ]
    changes += [f"added the metric {metric.name}" for metric in amended.metrics[len(plan.metrics) :]]
    changes += [
        f"added a test of {test.condition} against {test.against or test.value} after the first results were known"
        for test in amended.tests[len(plan.tests) :]
    ]
    return [f"The plan was amended: {'; '.join(changes)}."] if changes else []


def _parameter_changes(old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[str]:
    before, after = ({parameter.name: parameter.value for parameter in each} for each in (old, new))
    for name in before | after:
        if before.get(name) != after.get(name):
            yield f"{name} from {before.get(name, 'unset')} to {after.get(name, 'unset')}"


def _item_changes(kind: str, old: Sequence[Condition | Dataset], new: Sequence[Condition | Dataset]) -> Iterator[str]:
    for before, after in zip(old, new, strict=False):
        details = list(_parameter_changes(before.parameters, after.parameters))
        if isinstance(before, Dataset) and isinstance(after, Dataset) and before.location != after.location:
            details.append(f"source from {before.location} to {after.location}")
        if before != after:
            yield f"changed the {kind} {before.name}" + (f" ({', '.join(details)})" if details else "")
    yield from (f"added the {kind} {item.name}" for item in new[len(old) :])


def release_flags(root: Path, edited: Evidence, current: Evidence) -> Evidence:
    """`edited` may add to the plan's ties and bounds, and nothing else. The flags are computed again."""
    old, new = current.plan, edited.plan
    if old is None or new is None:
        raise BadInput("Registered results cannot be edited.", "Change the cell that computes them, and run it again.")
    ties = [tie for tie in new.ties if tie not in old.ties]
    bounds = [bound for bound in new.bounds if bound not in old.bounds]
    plan = old.model_copy(update={"ties": new.ties, "bounds": new.bounds})
    released = current.model_copy(update={"plan": plan})
    if edited != released:
        raise BadInput(
            "Measurements, their flags and the code that made them cannot be edited.",
            "To release a genuine tie or bound, add it with its reason to plan.ties or plan.bounds.",
        )
    unknown = {name for tie in ties for name in tie.conditions} - {condition.name for condition in old.conditions}
    unknown |= {bound.metric for bound in bounds} - {metric.name for metric in old.metrics}
    if unknown:
        raise BadInput(f"The plan has nothing named {', '.join(sorted(unknown))}.", "Use the plan's own names.")

    # A quarantine compares attempts, so it cannot be found again from this one alone.
    explained = {bound.metric for bound in new.bounds}
    held = [flag for flag in current.flags if flag.effect == "quarantine" and flag.metric not in explained]
    held += [flag for flag in current.flags if flag.check in NOTEBOOK_CHECKS]
    explanations = [
        *(
            f"Having seen the results, a person explained the tie of {', '.join(t.conditions)}: {t.reason}"
            for t in ties
        ),
        *(f"Having seen the results, a person explained {b.metric} at its bound: {b.reason}" for b in bounds),
    ]
    flags = [*check_collapse(Trials.load(root, released)), *held]
    return released.model_copy(update={"flags": flags, "history": [*current.history, *explanations]})
