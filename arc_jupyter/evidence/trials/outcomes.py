"""Whether each planned comparison came out as its hypothesis expected."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from arc_jupyter.evidence.statistics import Comparison
from arc_jupyter.schema.plan import PlannedTest

if TYPE_CHECKING:
    from arc_jupyter.evidence.trials.measured import Trials

Result = Literal["met", "contradicted", "undecided"]


@dataclass(frozen=True)
class Outcome:
    test: PlannedTest
    dataset: str
    result: Result
    reason: str
    """A clause without numbers."""
    comparison: Comparison | None


def outcomes(registry: "Trials") -> list[Outcome]:
    """One for each planned test and dataset."""
    found = []
    for test in registry.plan.tests:
        for dataset in test.datasets or [dataset.name for dataset in registry.plan.datasets]:
            comparison = registry.compare(test.condition, test.against, dataset, test.metric)
            result, reason = _judge(test, comparison, registry.plan.deterministic)
            found.append(Outcome(test, dataset, result, reason, comparison))
    return found


def _judge(test: PlannedTest, comparison: Comparison | None, deterministic: bool) -> tuple[Result, str]:
    if comparison is None:
        return "undecided", "one of the conditions has no values"
    if comparison.n < 2 and not deterministic:
        return "undecided", "one seed allows no test"
    if comparison.p is not None and not comparison.significant:
        if test.expect == "no_difference":
            return "met", "no significant difference was found, which does not prove equality"
        return "undecided", "the difference is not significant"
    seen = "higher" if comparison.diff > 0 else "lower" if comparison.diff < 0 else "no_difference"
    how = "significantly" if comparison.significant else "without variation"
    reason = "the values are equal" if seen == "no_difference" else f"it is {seen}, {how}"
    return ("met" if seen == test.expect else "contradicted"), reason
