"""The tests and intervals that a sweep's design chose, in words for the paper."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.statistics import FAMILY, Test
from arc_jupyter.evidence.trials.compared import ComparedTrials, main_pairings
from arc_jupyter.evidence.trials.factors import ALL
from arc_jupyter.evidence.trials.resampling import is_widened, most_degrees, overlap
from arc_jupyter.schema.plan import Dataset, Supervised, Sweep

TEST_NAMES: dict[Test, str] = {
    "paired t": "the paired t test",
    "Welch t": "Welch's t test",
    "partially paired t": "the t test for partially overlapping samples",
    "one-sample t": "the one-sample t test",
    "corrected resampled t": "the corrected resampled t test of Nadeau and Bengio",
    "none": "",
}
FAILURES_COUNTED = "a rank or sign test that counts each failed trial against the finding"
SURVIVORS_NOTE = "A mean that leaves out failed trials is not ranked."


def how_tested(trials: ComparedTrials) -> str:
    """Whole sentences, with no number and no name from the plan."""
    if trials.plan.deterministic:
        return "The design is deterministic, so there are no tests."
    sentences = []
    if names := _tests_used(trials):
        sentences.append(f"Means are tested with {listed(names)}, two-sided, and Holm's correction covers {FAMILY}.")
    if any(overlap(trials.dataset(name)) for name in trials.datasets):
        sentences.append(
            "Resamples of one dataset share rows, so their standard errors and intervals carry Nadeau and Bengio's "
            "correction for that overlap."
        )
        if any(math.isfinite(most_degrees(trials.dataset(name))) for name in trials.datasets):
            sentences.append("Repeated splits are given at most ten degrees of freedom.")
        if any(is_widened(trials.dataset(name)) for name in trials.datasets):
            sentences.append("Where little is held out, it is widened for the part that training plays.")
    elif trials.seed_count > 1:
        sentences.append(f"Intervals are t intervals over {trials.replicate}s.")
    if len(trials.planned) > len(trials.plan.tests):
        sentences.append(
            "A planned test that is made on several datasets or levels decides only where it also passes Benjamini "
            "and Hochberg's procedure over them."
        )
    if any(contrast.margin for _, _, contrast in trials.planned):
        sentences.append("Equivalence is decided by two one-sided tests against the planned margin.")
    if trials.failures or trials.non_finite():
        sentences.append(
            f"Where trials failed or values are missing, a finding must also pass {FAILURES_COUNTED}, "
            "and a mean of the surviving trials is not ranked."
        )
    return " ".join(sentences) or "There is one value for each condition, so there are no tests."


def how_split(plan: Sweep) -> str:
    """How the harness split each supervised data set, in whole sentences with no number."""
    ways: dict[str, list[str]] = {}
    for dataset in plan.datasets:
        if dataset.supervised:
            ways.setdefault(_split(dataset.supervised), []).append(dataset.label)
    return " ".join(f"For {listed(labels)}, {way}" for way, labels in ways.items())


def _split(supervised: Supervised) -> str:
    group, time = (name.replace("_", " ") for name in (supervised.group, supervised.time))
    if group and time:
        way = (
            f"rows were split by {group} and by {time}: each seed holds out units at random and tests on their latest "
            f"rows, after training on the earlier rows of the other units, and {group} is not a feature."
        )
    elif group:
        way = f"each seed splits the rows at random by {group}, which is not a feature; no unit is on both sides."
    elif time:
        way = (
            f"rows were split by {time}: training uses all rows before a fixed cut, and each seed is scored on a "
            "random half of the latest period."
        )
    else:
        stratified = "" if supervised.task == "regression" else ", stratified by class"
        way = f"each seed splits the rows at random{stratified}."
    if supervised.validation_fraction and (group or time):
        way += " Validation rows were set apart by the same rule."
    if supervised.why_not_group:
        way += f" Rows of {'another kind of' if group else 'the same'} unit can be in both training and test."
    if supervised.why_not_time and not time:
        way += " The split ignores the order of the rows in time."
    return way


def failures_in_words(trials: ComparedTrials) -> str:
    """How many of each condition's trials failed, in whole or for some metric. Empty if none did."""
    if not (trials.failures or trials.non_finite()):
        return ""
    trial = trials.crossing.trial
    failed: list[tuple[Any, ...]] = list(dict.fromkeys((result.condition, result.key) for result in trials.failures))
    failed += dict.fromkeys((*trial(name, dataset), seed) for dataset, _, name, seed in trials.non_finite())
    done = ((*trial(name, dataset), seed) for name, dataset, seed in trials.completed)
    every = Counter(condition for condition, *_ in {*failed, *done})
    counts = [
        f"{count} of {every[name]}{'' if name == ALL else f' for {trials.label(name)}'}"
        for name, count in Counter(condition for condition, *_ in failed).items()
    ]
    return f"Failed trials are left out of the means: {listed(counts)}."


def disclosure_of(trials: ComparedTrials) -> list[str]:
    """What a paper says of its sweep whatever its author chose to show."""
    names = _tests_used(trials)
    tests = f"Its trials are tested with {listed(names)}." if names else ""
    return [sentence for sentence in (tests, failures_in_words(trials)) if sentence]


def _tests_used(trials: ComparedTrials) -> list[str]:
    used: set[Test] = set()
    for metric in trials.metrics:
        for dataset in trials.datasets:
            if trials.planned_on(dataset, metric) or main_pairings(trials, metric, [dataset]):
                used |= trials.panel(dataset, metric).tests
    return [name for test, name in TEST_NAMES.items() if test in used]


def interval_name(dataset: Dataset | None) -> str:
    if overlap(dataset):
        return "the t interval with Nadeau and Bengio's correction for resampling"
    return "the t interval over seeds"


def comparisons_note(tests: Collection[str], failed: bool) -> str:
    """For a table of comparisons. Empty if nothing in it was tested."""
    if not (names := [name for test, name in TEST_NAMES.items() if name and test in tests]):
        return ""
    note = f"Intervals and p-values are from {listed(names)}; adjusted p is Holm-corrected over {FAMILY}."
    return (
        f"{note} Where trials failed there is no interval, and p must also pass {FAILURES_COUNTED}." if failed else note
    )


def describe_test(test: Test, failed: int) -> str:
    return listed([TEST_NAMES[test], FAILURES_COUNTED]) if failed and test != "none" else TEST_NAMES[test]
