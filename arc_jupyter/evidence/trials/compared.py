"""A sweep's conditions held against each other: the comparisons that a study is about, and how its tests came out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.statistics import ALPHA, Comparison, step_up_limit
from arc_jupyter.evidence.trials.across_datasets import AcrossDatasets, across_datasets
from arc_jupyter.evidence.trials.contrasts import Contrast, ContrastFamily, ContrastResult
from arc_jupyter.evidence.trials.factors import LevelFilter, Side
from arc_jupyter.evidence.trials.measurements import Measurements, first_alike, remembered
from arc_jupyter.schema.plan import Parameter, PlannedTest

Result = Literal["met", "contradicted", "undecided"]


class PlannedContrast(NamedTuple):
    test: PlannedTest
    dataset: str
    contrast: Contrast


def _planned_contrasts(trials: Measurements) -> Iterator[PlannedContrast]:
    """Those whose trials all failed are among them."""
    for test in trials.plan.tests:
        at = _wanted(test.at)
        margin = test.margin if test.expect == "no_difference" else None
        contrasts = [Contrast(*pair, test.value, margin) for pair in _pairs(trials, test, at)]
        for base in test.datasets or [dataset.name for dataset in trials.plan.datasets]:
            for dataset in _variants(trials, "dataset", base, test.metric, at):
                yield from (PlannedContrast(test, dataset, contrast) for contrast in contrasts)


def named_contrasts(contrasts: list[Contrast], condition: str, against: str) -> dict[str, Contrast]:
    """Those of one pair that have a value or a margin, as keys name them: threshold, threshold_2, equivalence."""
    own = [c for c in dict.fromkeys(contrasts) if c[:2] == (condition, against) and not c.is_plain]
    kinds = {"threshold": [c for c in own if not c.margin], "equivalence": [c for c in own if c.margin]}
    return {
        kind if number == 1 else f"{kind}_{number}": contrast
        for kind, found in kinds.items()
        for number, contrast in enumerate(found, 1)
    }


def _wanted(levels: list[Parameter]) -> LevelFilter:
    wanted = defaultdict(list)
    for level in levels:
        wanted[level.name].append(setting_text(level.value))
    return wanted


def _pairs(trials: Measurements, test: PlannedTest, at: LevelFilter) -> Iterator[tuple[str, str]]:
    """The other condition is at the same levels as the first, unless the test says otherwise."""
    for name in _variants(trials, "condition", test.condition, test.metric, at):
        if not test.against:
            yield name, ""
            continue
        same = {factor: [level] for factor, level in trials.crossing.variant("condition", name).levels.items()}
        others = _variants(trials, "condition", test.against, test.metric, {**at, **same, **_wanted(test.against_at)})
        yield from ((name, other) for other in others if other != name)


def _variants(trials: Measurements, side: Side, base: str, metric: str, wanted: LevelFilter) -> list[str]:
    """A metric may be reported once for all levels of a factor within the trial, as the time of a shared fit is."""
    inner = {factor.name for factor in trials.crossing.factors[side] if factor.within_trial}
    if inner:
        cells = [(name, dataset) for dataset in trials.datasets for name in trials.means(dataset, metric)]
        measured = (trials.crossing.variant(side, cell[side == "dataset"]) for cell in cells)
        levels = [variant.levels for variant in measured if variant.base == base]
        inner = inner.difference(*levels) if levels else set()
    return trials.crossing.planned(side, base, wanted, without=inner)


class Pairing(NamedTuple):
    """The arguments of `Trials.compare`."""

    condition: str
    against: str
    dataset: str
    metric: str


class ComparedTrials(Measurements):
    @remembered
    def compare(self, condition: str, against: str, dataset: str, metric: str) -> Comparison | None:
        names = self._cells.get((dataset, metric), {})
        if condition == against or condition not in names or against not in names:
            return None
        return self.panel(dataset, metric).compare(condition, against)

    @cached_property
    def planned(self) -> list[PlannedContrast]:
        return list(_planned_contrasts(self))

    def planned_on(self, dataset: str, metric: str) -> list[Contrast]:
        return self._planned_by_panel.get((dataset, metric), [])

    @remembered
    def panel(self, dataset: str, metric: str) -> ContrastFamily:
        shown = [Contrast(*pairing[:2]) for pairing in main_pairings(self, metric, [dataset])]
        return ContrastFamily(self, dataset, metric, self.planned_on(dataset, metric), shown)

    @remembered
    def across_datasets(self, metric: str) -> AcrossDatasets | None:
        return across_datasets(self, metric)

    @cached_property
    def _planned_by_panel(self) -> dict[tuple[str, str], list[Contrast]]:
        found = defaultdict(list)
        for test, dataset, contrast in self.planned:
            found[dataset, test.metric].append(contrast)
        return found


def main_pairings(trials: ComparedTrials, metric: str, datasets: Sequence[str] = ()) -> list[Pairing]:
    """The planned comparisons, then each condition against the first baseline that is at the same levels.

    With no baseline, each dataset's leader stands against the others, or the first if the metric has no direction.
    """
    datasets = datasets or trials.datasets
    pairs = [(c.condition, c.against, dataset) for dataset in datasets for c in trials.planned_on(dataset, metric)]
    measured = {dataset: trials.means(dataset, metric) for dataset in datasets}
    for dataset, means in measured.items():
        baselines = [name for name in trials.baselines if name in means]
        has_leader = not baselines and trials.metric(metric).direction != "none"
        names = trials.ranking(dataset, metric) if has_leader else list(means)
        for name in names:
            other = first_alike(trials, name, baselines or names)
            pairs.append((name, other, dataset) if baselines else (other, name, dataset))
    distinct: dict[tuple[str, frozenset[str]], Pairing] = {}
    for first, second, dataset in pairs:
        if first != second and first in measured[dataset] and second in measured[dataset]:
            distinct.setdefault((dataset, frozenset((first, second))), Pairing(first, second, dataset, metric))
    return list(distinct.values())


@dataclass(frozen=True)
class ContrastOutcome:
    test: PlannedTest
    dataset: str
    contrast: Contrast
    """It names the test's conditions at their levels."""
    result: Result
    reason: str
    """A clause without numbers."""
    tested: ContrastResult | None


def outcomes(trials: ComparedTrials) -> list[ContrastOutcome]:
    """One for each planned test, dataset and level. A test that is made in many places is not met in one by luck."""
    found = []
    for _, group in groupby(trials.planned, key=lambda planned: id(planned.test)):
        places = [(each, trials.panel(each.dataset, each.test.metric).result(each.contrast)) for each in group]
        limit = step_up_limit([tested.p_adjusted for _, tested in places if tested and tested.p_adjusted is not None])
        for (test, dataset, contrast), tested in places:
            result, reason = _judge(test, contrast, tested, limit)
            found.append(ContrastOutcome(test, dataset, contrast, result, reason, tested))
    return found


def _judge(test: PlannedTest, contrast: Contrast, tested: ContrastResult | None, limit: float) -> tuple[Result, str]:
    if tested is None:
        return "undecided", "one of the conditions has no values"
    if tested.p_adjusted is not None and limit < tested.p_adjusted < ALPHA:
        return "undecided", "it is significant by itself, but not among all the places where this test was made"
    significant = tested.p_adjusted is not None and tested.p_adjusted < ALPHA
    if tested.failed and not significant:
        return "undecided", "trials failed, and with those counted against it the result is not significant"
    if tested.half_width is None:
        return "undecided", "a test needs several seeds, or a value for each split of a cross-validation"
    if contrast.margin:
        return _within(contrast.margin, tested, tested.half_width, significant)
    if not significant and tested.half_width:
        if test.expect == "no_difference":
            return "undecided", "no difference was found, but without a margin that does not show equivalence"
        return "undecided", "the difference is not significant"
    if not tested.gap:
        return ("met" if test.expect == "no_difference" else "contradicted"), "the values are equal"
    seen = "higher" if tested.gap > 0 else "lower"
    than = "" if contrast.is_plain else " than the planned value"
    reason = f"it is {seen}{than}, {'significantly' if significant else 'without variation'}"
    return ("met" if seen == test.expect else "contradicted"), reason


def _within(margin: float, tested: ContrastResult, half_width: float, significant: bool) -> tuple[Result, str]:
    if significant:
        return "met", "it lies within the margin, by two one-sided tests"
    if abs(tested.gap) - half_width > margin:
        return "contradicted", "its whole interval lies outside the margin"
    if not half_width:
        return "met", "it lies within the margin, without variation"
    return "undecided", "it is shown to lie neither within the margin nor outside it"
