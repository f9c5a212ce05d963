"""The tests and intervals that a sweep's design chose, in words for the paper."""

from typing import TYPE_CHECKING

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.statistics import FAMILY, Test
from arc_jupyter.evidence.trials.resampling import FAILURES_COUNTED, TEST_NAMES, overlap
from arc_jupyter.evidence.trials.standings import main_pairings

if TYPE_CHECKING:
    from arc_jupyter.evidence.trials.measured import Trials


def how_tested(trials: "Trials") -> str:
    """Whole sentences, with no number and no name from the plan."""
    if trials.plan.deterministic:
        return "The design is deterministic, so there are no tests."
    sentences = []
    if names := [f"the {TEST_NAMES[test]}".replace("the Welch", "Welch") for test in _tests_used(trials)]:
        sentences.append(f"Means are tested with {listed(names)}, two-sided, and Holm's correction covers {FAMILY}.")
    if any(overlap(trials.dataset(name)) for name in trials.datasets):
        sentences.append(
            "Resamples of one dataset share rows, so their standard errors and intervals carry Nadeau and Bengio's "
            "correction for that overlap."
        )
    elif trials.seed_count > 1:
        sentences.append("Intervals are t intervals over seeds.")
    if any(contrast.margin for _, _, contrast in trials.planned):
        sentences.append("Equivalence is decided by two one-sided tests against the planned margin.")
    if trials.failures or trials.non_finite():
        sentences.append(
            f"Where trials failed or values are missing, a finding must also pass {FAILURES_COUNTED}, "
            "and a mean of the surviving trials is not ranked."
        )
    return " ".join(sentences) or "There is one value for each condition, so there are no tests."


def _tests_used(trials: "Trials") -> list[Test]:
    used: set[Test] = set()
    for metric in trials.metrics:
        for dataset in trials.datasets:
            if trials.planned_on(dataset, metric) or main_pairings(trials, metric, [dataset]):
                used |= trials.panel(dataset, metric).tests
    return [test for test in TEST_NAMES if test in used]
