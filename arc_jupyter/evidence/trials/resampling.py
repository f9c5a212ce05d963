"""How far a design's seeds reuse the same rows, and what the tests that follow from it are called."""

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.statistics import Test
from arc_jupyter.schema.plan import Dataset

TEST_NAMES: dict[Test, str] = {
    "paired t": "paired t test",
    "Welch t": "Welch's t test",
    "partially paired t": "t test for partially overlapping samples",
    "one-sample t": "one-sample t test",
    "corrected resampled t": "corrected resampled t test of Nadeau and Bengio",
    "none": "",
}
FAILURES_COUNTED = "a rank or sign test that counts each failed trial against the finding"


def overlap(dataset: Dataset | None) -> float:
    """Test rows for each training row: the share of one split's variance that more splits cannot average away."""
    if dataset and (supervised := dataset.supervised):
        if supervised.time and not supervised.group:
            return 1  # each seed scores half of the test period, and the deviation of halves is the standard error
        training = 1 - supervised.test_fraction - supervised.validation_fraction
        return supervised.test_fraction / max(training, 0.01)
    if not (dataset and dataset.resampling) or dataset.resampling.scheme == "none":
        return 0
    if dataset.resampling.scheme == "bootstrap":
        return 1  # the deviation of bootstrap samples is itself the standard error
    return dataset.resampling.held_out / (1 - dataset.resampling.held_out)


def splits_within_trials(dataset: Dataset | None) -> bool:
    """Then a seed's mean has been tested on every row, and only the single splits show how uncertain it is."""
    if dataset is None or dataset.supervised or dataset.resampling is None:
        return False
    return dataset.resampling.scheme == "cross_validation"


def interval_name(dataset: Dataset | None) -> str:
    if overlap(dataset):
        return "t interval with Nadeau and Bengio's correction for resampling"
    return "t interval over seeds"


def describe_test(test: Test, failed: int) -> str:
    return listed([TEST_NAMES[test], FAILURES_COUNTED]) if failed and test != "none" else TEST_NAMES[test]
