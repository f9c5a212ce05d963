"""How far a design's seeds reuse the same rows."""

import math

from arc_jupyter.evidence.statistics import ROUNDING
from arc_jupyter.schema.plan import Dataset, Supervised

_LEAST_SPLITS = 10
_FOLDS = ("cross_validation", "repeated_folds")


def overlap(dataset: Dataset | None) -> float:
    """Test rows for each training row: the share of one split's variance that more splits cannot average away."""
    if dataset and (supervised := dataset.supervised):
        if supervised.time and not supervised.group:
            return 1  # each seed scores half of the test period, and the deviation of halves is the standard error
        ratio = _test_to_training(supervised)
        return _overlap_of_pairs(ratio) if is_widened(dataset) else ratio
    if not (dataset and dataset.resampling) or dataset.resampling.scheme == "none":
        return 0
    if dataset.resampling.scheme == "bootstrap":
        return 1  # the deviation of bootstrap samples is itself the standard error
    ratio = dataset.resampling.held_out / (1 - dataset.resampling.held_out)
    return _overlap_of_pairs(ratio) if is_widened(dataset) else ratio


def _test_to_training(supervised: Supervised) -> float:
    return supervised.test_fraction / max(1 - supervised.test_fraction - supervised.validation_fraction, 0.01)


def is_widened(dataset: Dataset | None) -> bool:
    """With few test units or small folds, the splits' training sets differ too little to show their part."""
    if dataset and dataset.resampling and _scheme(dataset) in _FOLDS:
        return dataset.resampling.held_out < 1 / 5
    supervised = dataset.supervised if dataset else None
    return supervised is not None and supervised.group != "" and _test_to_training(supervised) < 1 - ROUNDING


def _overlap_of_pairs(ratio: float) -> float:
    """The overlap for errors that arise between a training unit and a test unit, as a nearest neighbour's do.

    Nadeau and Bengio take all error to come from the test rows, but averaging over a unit's rows shrinks that part and
    leaves this one. With a share p held out, it has a variance of c / (p (1 - p)) in one split, and of 2c in the mean
    of all splits. The overlap is the second over their difference. For halves it is 1, as theirs is.
    """
    return 2 * ratio / (1 + ratio**2)


def most_degrees(dataset: Dataset | None) -> float:
    """Of freedom. Further splits of the same rows add none (Bouckaert, 2003). A wider overlap allows for it."""
    supervised = dataset.supervised if dataset else None
    is_holdout = supervised is not None and not (supervised.group or supervised.time)
    is_resplit = _scheme(dataset) in ("split", *_FOLDS) and not is_widened(dataset)
    return _LEAST_SPLITS if is_holdout or is_resplit else math.inf


def least_seeds(dataset: Dataset) -> int:
    """Fewer resamples leave the corrected test so few degrees of freedom that it misses even large differences."""
    if dataset.supervised and (dataset.supervised.group or dataset.supervised.time):
        return 2 * _LEAST_SPLITS  # a seed scores half of a few units, or half of the test period
    if dataset.resampling and splits_within_trials(dataset):
        return 3 if is_widened(dataset) else math.ceil(_LEAST_SPLITS * dataset.resampling.held_out)
    return _LEAST_SPLITS if overlap(dataset) else 1


def splits_within_trials(dataset: Dataset | None) -> bool:
    """Then a seed's mean has been tested on every row, and only the single splits show how uncertain it is."""
    return _scheme(dataset) == "cross_validation"


def _scheme(dataset: Dataset | None) -> str:
    return dataset.resampling.scheme if dataset and dataset.resampling and not dataset.supervised else "none"
