"""The tests among the conditions on one dataset and metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arc_jupyter.evidence.statistics import (
    ROUNDING,
    Comparison,
    Estimates,
    Floats,
    Test,
    defined,
    estimate,
    holm,
    holm_beside,
    p_despite_failures,
)
from arc_jupyter.evidence.trials.measurements import Measurements
from arc_jupyter.evidence.trials.resampling import most_degrees, overlap, splits_within_trials

Rows = NDArray[np.intp]
_NO_CONDITION = -1


class Contrast(NamedTuple):
    """A mean, less another if `against` names one, held against a value. A margin asks for equivalence."""

    condition: str
    against: str = ""
    value: float = 0
    margin: float | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it only asks if two conditions differ."""
        return bool(self.against) and not self.value and self.margin is None

    def unordered(self) -> "Contrast":
        if self.against and self.against < self.condition:
            return Contrast(self.against, self.condition, -self.value, self.margin)
        return self


@dataclass(frozen=True)
class ContrastResult:
    gap: float
    """The estimate less the contrast's value."""
    test: Test
    p_adjusted: float | None
    half_width: float | None
    """Of the confidence interval. Zero if nothing varies, and None if the values allow no interval."""
    failed: int


class ContrastFamily:
    """Planned contrasts are corrected among themselves, and shown ones together with those.

    Any other pair is corrected as one more that is shown.
    """

    def __init__(
        self, trials: Measurements, dataset: str, metric: str, planned: Sequence[Contrast], shown: Sequence[Contrast]
    ) -> None:
        names, design = list(trials.means(dataset, metric)), trials.dataset(dataset)
        self._rows = {name: row for row, name in enumerate(names)} | {"": _NO_CONDITION}
        self._planned = self._measurable(planned)
        self._family = self._measurable([*planned, *shown])
        self._plan, self._overlap, self._most_degrees = trials.plan, overlap(design), most_degrees(design)
        self._sign = -1 if trials.metric(metric).direction == "minimize" else 1
        # Each matrix has a row for each condition, with NaN where it has no value.
        values = [trials.values(name, dataset, metric) for name in names]
        failed = [trials.failed(name, dataset, metric) for name in names]
        seeds = sorted(set().union(*values, *failed))
        shape = (len(names), len(seeds))
        self._by_seed = np.array([[own.get(seed, np.nan) for seed in seeds] for own in values], float).reshape(shape)
        self._failed = np.array([[seed in own for seed in seeds] for own in failed], bool).reshape(shape)
        self._by_split = trials.by_split(dataset, metric, names) if splits_within_trials(design) else None

    def compare(self, condition: str, against: str) -> Comparison:
        pair = (condition, against)
        if pair not in self._compared:
            self._compared |= self._comparisons([pair])
        return self._compared[pair]

    @cached_property
    def _compared(self) -> dict[tuple[str, str], Comparison]:
        """It starts with the family's pairs, since testing them together takes as long as testing one."""
        pairs = [(contrast.condition, contrast.against) for contrast in self._family if contrast.against]
        return self._comparisons([*pairs, *((second, first) for first, second in pairs)]) if pairs else {}

    def _comparisons(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Comparison]:
        columns: dict[str, list[Any]] = {
            name: [defined(value) if isinstance(value, float) else value for value in column.tolist()]
            for name, column in self.columns(pairs).items()
        }
        return {
            pair: Comparison(**{name: column[row] for name, column in columns.items()})
            for row, pair in enumerate(pairs)
        }

    def columns(self, pairs: Sequence[tuple[str, str]]) -> dict[str, NDArray[Any]]:
        """The fields of `Comparison`, for many pairs at once."""
        contrasts = [Contrast(*pair) for pair in pairs]
        first, second = self._indices(contrasts)
        found, p = self._tested(contrasts)
        a, b = self._by_seed[first], self._by_seed[second]
        gain, noise = self._sign * (a - b), ROUNDING * np.maximum(np.abs(a), np.abs(b))
        diff, failed = found.beyond(0), self._failures(first, second)
        base = np.where(found.second, found.second, np.nan)
        half_width = np.where(np.isnan(p) | (failed > 0), np.nan, found.half_width())
        in_family = np.array([self._adjusted.get(contrast.unordered(), np.nan) for contrast in contrasts])
        return {
            "diff": diff,
            "relative": diff / np.abs(base),
            "ratio": found.first / base,
            "wins": np.sum(gain > noise, axis=1),
            "losses": np.sum(gain < -noise, axis=1),
            "ties": np.sum(np.abs(gain) <= noise, axis=1),
            "n": found.n.astype(int),
            "test": np.where(np.isnan(p), "none", found.test),
            "ci_low": diff - half_width,
            "ci_high": diff + half_width,
            "p": p,
            "p_adjusted": np.where(np.isnan(in_family), holm_beside(p, self._family_tests[1]), in_family),
            "effect_size": diff / np.where(half_width > 0, found.spread, np.nan),
            "failed": failed,
        }

    def result(self, contrast: Contrast) -> ContrastResult | None:
        """Of a planned contrast. None if one of its conditions has no values."""
        if contrast.unordered() not in self._planned:
            return None
        first, second = self._indices([contrast])
        found, p = self._estimates(first, second), defined(self._adjusted[contrast.unordered()])
        return ContrastResult(
            gap=float(found.beyond(contrast.value)[0]),
            test="none" if p is None else found.test[0].item(),
            p_adjusted=p,
            half_width=0 if self._plan.deterministic else defined(found.half_width()[0]),
            failed=int(self._failures(first, second)[0]),
        )

    @property
    def tests(self) -> set[Test]:
        """Those that the planned and shown contrasts got."""
        found, p = self._family_tests
        return set(found.test[~np.isnan(p)].tolist())

    def _measurable(self, contrasts: Sequence[Contrast]) -> dict[Contrast, None]:
        return {c.unordered(): None for c in contrasts if c.condition in self._rows and c.against in self._rows}

    @cached_property
    def _family_tests(self) -> tuple[Estimates, Floats]:
        return self._tested(list(self._family))

    @cached_property
    def _adjusted(self) -> dict[Contrast, float]:
        p, count = self._family_tests[1], len(self._planned)
        return dict(zip(self._family, [*holm(p[:count]), *holm(p)[count:]], strict=True))

    def _indices(self, contrasts: Sequence[Contrast]) -> tuple[Rows, Rows]:
        rows = np.array([(self._rows[c.condition], self._rows[c.against]) for c in contrasts], dtype=np.intp)
        first, second = rows.reshape(-1, 2).T
        return first, second

    def _failures(self, first: Rows, second: Rows) -> Rows:
        counts = self._failed.sum(axis=1)
        return np.asarray(counts[first] + np.where(second == _NO_CONDITION, 0, counts[second]))

    def _estimates(self, first: Rows, second: Rows) -> Estimates:
        alone = second == _NO_CONDITION

        def of(matrix: Floats) -> Estimates:
            others = np.where(alone[:, None], 0 * matrix[first], matrix[second])
            return estimate(matrix[first], others, paired=self._plan.paired, overlap=self._overlap)

        found = of(self._by_seed)
        if self._by_split is not None:
            found = replace(of(self._by_split), n=found.n, first=found.first, second=found.second)
        test = np.where(alone, "one-sample t", found.test)
        degrees = np.minimum(found.degrees, self._most_degrees)
        return replace(found, test=np.where(bool(self._overlap), "corrected resampled t", test), degrees=degrees)

    def _tested(self, contrasts: Sequence[Contrast]) -> tuple[Estimates, Floats]:
        """Two-sided p-values, or those of two one-sided tests where there is a margin."""
        first, second = self._indices(contrasts)
        found = self._estimates(first, second)
        if self._plan.deterministic:
            return found, np.full(len(contrasts), np.nan)
        value, margin = np.array([(c.value, c.margin or 0) for c in contrasts], dtype=float).reshape(-1, 2).T
        above, below = found.p_beyond(value - margin, 1), found.p_beyond(value + margin, -1)
        for index in np.flatnonzero((self._failures(first, second) > 0) & ~np.isnan(found.error)).tolist():
            worst = self._despite_failures(
                contrasts[index], paired=found.test[index] != "Welch t" and self._plan.paired
            )
            above[index], below[index] = np.fmax((above[index], below[index]), worst)
        two_sided = np.where((found.error == 0) & (found.beyond(value) == 0), 1, 2 * np.minimum(above, below))
        return found, np.where(margin > 0, np.maximum(above, below), np.minimum(1, two_sided))

    def _despite_failures(self, contrast: Contrast, paired: bool) -> tuple[float, float]:
        values, failed, margin = self._by_seed, self._failed, contrast.margin or 0
        own, other = self._rows[contrast.condition], self._rows[contrast.against]
        a, a_failed = values[own] - contrast.value, failed[own]
        b, b_failed = (values[other], failed[other]) if contrast.against else (np.zeros_like(a), a_failed)
        paired = paired or not contrast.against
        return (
            p_despite_failures(a + margin, b, a_failed, b_failed, paired),
            p_despite_failures(b, a - margin, b_failed, a_failed, paired),
        )
