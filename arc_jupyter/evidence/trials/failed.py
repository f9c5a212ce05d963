"""The seeds on which a condition failed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.trials.factors import SIDES, Crossing
from arc_jupyter.schema.trials import TrialResult

_TrialName = tuple[str, str, frozenset[tuple[str, str]]]


class FailedSeeds:
    """A trial that failed counts for every metric, and for every level that it would have returned."""

    def __init__(
        self, crossing: Crossing, failures: Iterable[TrialResult], non_finite: Iterable[tuple[str, str, str, int]]
    ) -> None:
        self._crossing = crossing
        self._inner = {factor.name for side in SIDES for factor in crossing.factors[side] if factor.within_trial}
        self._trials: dict[_TrialName, set[int]] = defaultdict(set)
        self._values: dict[tuple[str, str, str], set[int]] = defaultdict(set)
        for result in failures:
            levels = {name: setting_text(level) for name, level in result.levels.items()}
            self._trials[self._trial(result.condition, result.dataset, levels)].add(result.seed)
        for dataset, metric, condition, seed in non_finite:
            self._values[condition, dataset, metric].add(seed)

    def of(self, condition: str, dataset: str, metric: str) -> set[int]:
        seeds = set(self._values.get((condition, dataset, metric), ()))
        if self._trials:
            method, case = self._crossing.variant("condition", condition), self._crossing.variant("dataset", dataset)
            seeds.update(self._trials.get(self._trial(method.base, case.base, method.levels | case.levels), ()))
        return seeds

    def _trial(self, condition: str, dataset: str, levels: Mapping[str, str]) -> _TrialName:
        return condition, dataset, frozenset(item for item in levels.items() if item[0] not in self._inner)
