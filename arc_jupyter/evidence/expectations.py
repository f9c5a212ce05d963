"""Whether what the plan expected came out, for its analyses and its sweep alike."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import Result, outcomes
from arc_jupyter.schema.evidence import CollapseFlag
from arc_jupyter.schema.plan import Expectation, PlannedAnalysis


class KeyEstimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class AnalysisOutcome:
    analysis: PlannedAnalysis
    result: Result
    reason: str


def estimate_of(registry: Registry, name: str) -> KeyEstimate | None:
    """None unless the result of this name is a single number, with or without limits. A missing value is NaN."""
    table = registry.registered.get(name)
    if table is None or len(table.result.rows) != 1 or table.result.stated:
        return None
    numbers = {key: column.values[0] for key, column in table.columns.items() if column.kind != "text"}
    values = {key: math.nan if number is None else float(number) for key, number in numbers.items()}
    centre = next((key for key in ("estimate", "value") if key in values), None)
    if centre is None:
        return None
    limits = table.intervals.get("ci")
    return KeyEstimate(values[centre], (values[limits[0]], values[limits[1]]) if limits else None)


def judge(expect: Expectation, estimate: KeyEstimate) -> tuple[Result, str]:
    """By the whole interval. An estimate without one is taken to be exact, as a full count is."""
    low, high = estimate.interval or (estimate.value, estimate.value)
    subject = "its whole interval" if estimate.interval else "its value, which has no interval,"
    if any(map(math.isnan, (estimate.value, low, high))):
        return "undecided", "it has no value"
    if expect.direction == "within":
        least, most = expect.value - (expect.margin or 0), expect.value + (expect.margin or 0)
        if least <= low and high <= most:
            return "met", f"{subject} lies within the margin"
        if high < least or low > most:
            return "contradicted", f"{subject} lies outside the margin"
        return "undecided", "its interval reaches both inside and outside the margin"
    if low <= expect.value <= high:
        return "undecided", "it is not shown to differ from that value"
    side = "above" if low > expect.value else "below"
    return ("met" if side == expect.direction else "contradicted"), f"{subject} lies {side} that value"


def analysis_outcomes(registry: Registry) -> list[AnalysisOutcome]:
    found = []
    for analysis in registry.analyses:
        if analysis.expect.direction != "descriptive":
            estimate = estimate_of(registry, analysis.key)
            result, reason = judge(analysis.expect, estimate) if estimate else ("undecided", "it was not estimated")
            found.append(AnalysisOutcome(analysis, result, reason))
    return found


def results_by_hypothesis(registry: Registry) -> dict[str, set[Result]]:
    """A hypothesis that only descriptive analyses bear on has no entry."""
    results: dict[str, set[Result]] = defaultdict(set)
    for outcome in outcomes(registry.trials) if registry.trials else []:
        results[outcome.test.hypothesis].add(outcome.result)
    for analysed in analysis_outcomes(registry):
        results[analysed.analysis.hypothesis].add(analysed.result)
    return dict(results)


def collapsed_estimates(registry: Registry) -> Iterator[CollapseFlag]:
    """Signs that a cell ran and estimated nothing, as a fit does that has not converged."""
    for name in (analysis.key for analysis in registry.analyses):
        if (estimate := estimate_of(registry, name)) is None:
            continue
        low, high = estimate.interval or (estimate.value, estimate.value)
        if not math.isfinite(estimate.value) or math.isnan(low) or math.isnan(high):
            message = f"The planned estimate {name} or one of its limits is missing or infinite."
            yield CollapseFlag(check="no_estimate", effect="block", message=message)
        elif low > high:
            message = f"The lower limit of the planned estimate {name} is above its upper limit."
            yield CollapseFlag(check="reversed_interval", effect="block", message=message)
        elif not low <= estimate.value <= high:
            message = f"The planned estimate {name} lies outside its own interval."
            yield CollapseFlag(check="outside_interval", effect="warn", message=message)
        elif estimate.interval and low == high:
            message = f"The interval of the planned estimate {name} has no width."
            yield CollapseFlag(check="no_width", effect="warn", message=message)
