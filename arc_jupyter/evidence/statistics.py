"""Summaries of seeds, and tests between conditions. What is undefined is None, or NaN in an array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from arc_jupyter.schema.evidence import Provenance

ALPHA = 0.05
CONFIDENCE = 0.95
FAMILY = "the comparisons that were planned or are shown for the same dataset and metric"
ROUNDING = 1e-12
"""Relative differences below this are the arithmetic's own."""
_FEWEST_FOR_CORRELATION = 4
"""The correlation of fewer pairs is too often near 1 by chance, which would shrink the standard error."""

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Test = Literal["paired t", "Welch t", "partially paired t", "one-sample t", "corrected resampled t", "none"]


@dataclass(frozen=True, slots=True)
class Summary:
    """The seeds of one condition, data set and metric. Spread is undefined for one seed."""

    n: int
    mean: float
    std: float | None
    sem: float | None
    """Like the interval, it allows for the overlap of resamples."""
    median: float
    min: float
    max: float
    ci_low: float | None
    ci_high: float | None
    provenance: Provenance
    """The weakest among its values."""
    failed: int = 0
    """Seeds whose trial failed, or whose value was blank or not finite."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """The first condition's mean against the second's."""

    diff: float
    relative: float | None
    """The difference as a fraction of the second mean's size."""
    ratio: float | None
    wins: int
    """Shared seeds on which the first is better; higher, if the metric has no direction."""
    losses: int
    ties: int
    n: int
    """The seeds of the condition that has fewer."""
    test: Test = "none"
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    effect_size: float | None = None
    """Cohen's d: over the deviation of the differences if paired, else over the root mean variance."""
    failed: int = 0
    """Failed trials of the two. They count against the difference in `p`, and leave it without an interval."""

    @property
    def significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def t_quantile(degrees: Floats | float) -> Floats:
    """The number of standard errors in half a confidence interval."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(degrees, (1 + CONFIDENCE) / 2))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. NaN marks a test that was not made, which does not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def holm_beside(p: Floats, family: Floats) -> Floats:
    """Holm's adjustment of each p, were it alone to join the family."""
    others = np.sort(family[~np.isnan(family)])
    floors = np.maximum.accumulate(np.append(0, others * np.arange(len(others) + 1, 1, -1)))
    smaller = np.searchsorted(others, p)
    return np.asarray(np.minimum(1, np.maximum(floors[smaller], p * (len(others) + 1 - smaller))))


def step_up_limit(p: Sequence[float]) -> float:
    """The largest p that Benjamini and Hochberg's procedure rejects, or -1. If all are below ALPHA, all pass."""
    return max((value for place, value in enumerate(sorted(p), 1) if value < ALPHA * place / len(p)), default=-1)


def standard_error(variance: Floats, count: Floats, overlap: Floats | float) -> Floats:
    """Of a mean. `overlap` is Nadeau and Bengio's ratio of test rows to training rows, and 0 for independent draws."""
    return np.asarray(np.sqrt(variance * (1 / count + overlap)))


def _moments(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Count, mean and sample variance along the last axis, without the NaNs."""
    count = np.sum(~np.isnan(rows), axis=-1).astype(float)
    mean = np.nansum(rows, axis=-1) / count
    variance = np.nansum((rows - mean[..., None]) ** 2, axis=-1) / np.where(count > 1, count - 1, np.nan)
    return count, mean, variance


@dataclass(frozen=True)
class Estimates:
    """Differences of means, one for each pair of rows."""

    test: NDArray[np.str_]
    n: Floats
    first: Floats
    second: Floats
    error: Floats
    """Zero where the difference does not vary."""
    degrees: Floats
    spread: Floats

    def beyond(self, value: Floats | float) -> Floats:
        """The difference less `value`, and zero if only rounding parts them."""
        gap = self.first - self.second - value
        return np.where(np.abs(gap) <= ROUNDING * np.maximum(np.abs(self.first), np.abs(self.second)), 0, gap)

    def p_beyond(self, value: Floats | float, side: int) -> Floats:
        """One-sided, for a difference above `value` (side 1) or below it (-1). Without spread there is no test."""
        from scipy.special import stdtr

        return np.asarray(stdtr(self.degrees, -side * self.beyond(value) / np.where(self.error, self.error, np.nan)))

    def half_width(self) -> Floats:
        """Of the confidence interval."""
        return np.where(self.error == 0, 0, t_quantile(self.degrees) * self.error)

    def p_different(self) -> Floats:
        same = (self.error == 0) & (self.beyond(0) == 0)
        return np.where(same, 1, 2 * np.minimum(self.p_beyond(0, 1), self.p_beyond(0, -1)))


def estimate(first: Floats, second: Floats, *, paired: bool, overlap: float = 0) -> Estimates:
    """Rows hold one value for each seed, NaN where it is missing. Every value counts.

    Where only some seeds are shared, this is the test for partially overlapping samples of Derrick, Toher and White
    (2017), which runs from Welch's with no pairs to the paired test with all.
    """
    with np.errstate(all="ignore"):
        (n_a, mean_a, var_a), (n_b, mean_b, var_b) = _moments(first), _moments(second)
        differences = first - second
        pairs, _, var_paired = _moments(differences)
        whole = (pairs == n_a) & (pairs == n_b) & paired
        partial = ~whole & (pairs >= _FEWEST_FOR_CORRELATION) & paired
        shared_a, shared_b = (_moments(np.where(np.isnan(differences), np.nan, rows))[2] for rows in (first, second))
        correlation = (shared_a + shared_b - var_paired) / (2 * np.sqrt(shared_a * shared_b))
        covariance = np.where(partial & np.isfinite(correlation), correlation.clip(-1, 1), 0) * np.sqrt(var_a * var_b)
        share_a, share_b = var_a / n_a, var_b / n_b
        variance = share_a + share_b - 2 * covariance * (pairs / (n_a * n_b) + overlap) + overlap * (var_a + var_b)
        error = np.where(whole, standard_error(var_paired, pairs, overlap), np.sqrt(variance.clip(0)))
        weight = share_a / (share_a + share_b)
        welch = 1 / (weight**2 / (n_a - 1) + (1 - weight) ** 2 / (n_b - 1))
        between = pairs - 1 + (welch - pairs + 1) * (1 - 2 * pairs / (n_a + n_b))
    return Estimates(
        test=np.select([whole, partial], ["paired t", "partially paired t"], "Welch t"),
        n=np.minimum(n_a, n_b),
        first=mean_a,
        second=mean_b,
        error=np.where(error <= ROUNDING * np.maximum(np.abs(mean_a), np.abs(mean_b)), 0, error),
        degrees=np.select([whole, partial], [pairs - 1, between], welch),
        spread=np.sqrt(np.where(whole, var_paired, (var_a + var_b) / 2)),
    )


def p_despite_failures(higher: Floats, lower: Floats, higher_failed: Flags, lower_failed: Flags, paired: bool) -> float:
    """One-sided, for the first sample lying above the second even if every failed seed had gone against that.

    It is the sign test if paired, and else Mann and Whitney's, since neither needs a size for what is missing.
    """
    from scipy.special import bdtr

    a, b = np.where(higher_failed, -np.inf, higher), np.where(lower_failed, np.inf, lower)
    if paired:
        wins, losses = int(np.sum(a > b)), int(np.sum(a < b))
        return float(bdtr(losses, wins + losses, 0.5))
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(a[~np.isnan(a)], b[~np.isnan(b)], alternative="greater").pvalue)


def p_value(test: Literal["paired t", "Welch t", "Wilcoxon"], first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided and uncorrected, as a paper that names the test would give it. NaN if the values do not allow it."""
    a, b = np.array(list(zip_longest(first, second, fillvalue=np.nan)), dtype=float).reshape(-1, 2).T
    if test == "Welch t":
        return float(estimate(a[None], b[None], paired=False).p_different()[0])
    differences = (a - b)[~np.isnan(a - b)]
    if len(differences) < 2:
        return math.nan
    if test == "paired t":
        return float(estimate(differences[None], 0 * differences[None], paired=True).p_different()[0])
    from scipy.stats import wilcoxon

    return float(wilcoxon(differences).pvalue) if differences.any() else 1.0
