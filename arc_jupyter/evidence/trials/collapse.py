"""Signs that a run succeeded and measured nothing.

They are judged over all levels of a condition or dataset, since methods may rightly meet at some: ridge regression
without a penalty is least squares. Flags name conditions and datasets as the plan does.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.trials.compared import ComparedTrials
from arc_jupyter.evidence.trials.factors import ALL, SIDES, Side
from arc_jupyter.evidence.trials.measurements import first_alike
from arc_jupyter.schema.evidence import CollapseFlag

_EQUAL_DIGITS = 10
_NEAR_BOUND = 0.001
_NEARLY_EQUAL = 0.01
_INERT_ABLATION = 0.02
_IMPLAUSIBLE_GAIN = 1000


def check_collapse(trials: ComparedTrials, earlier: Sequence[ComparedTrials] = ()) -> list[CollapseFlag]:
    """Ties and bounds that the plan declares pass. `earlier` holds other attempts at the same experiment."""
    if trials.plan.primary_metric not in trials.metrics:
        message = f"There is no finite test value of the primary metric, {trials.plan.primary_metric}."
        return [CollapseFlag(check="no_measurements", effect="block", message=message)]
    uniform = list(_uniform_primary(trials))
    return [
        *uniform,
        *_identical_conditions(trials),
        *_inert_factors(trials),
        *_saturated(trials),
        *([] if uniform else _nearly_equal(trials)),
        *_inert_ablations(trials),
        *_constant_seeds(trials),
        *_implausible_gain(trials, earlier),
        *_non_finite(trials),
    ]


def _listed(trials: ComparedTrials, names: Sequence[str]) -> str:
    return listed([trials.label(name) for name in names])


def _by_base(trials: ComparedTrials, names: Iterable[str], side: Side = "condition") -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for name in names:
        grouped[trials.crossing.variant(side, name).base].append(name)
    return grouped


def _bases(trials: ComparedTrials, names: Iterable[str]) -> list[str]:
    return list(_by_base(trials, names))


def _steady_metrics(trials: ComparedTrials) -> list[str]:
    """Timings differ even where nothing else does, so they would hide a collapse."""
    return [name for name in trials.metrics if not trials.metric(name).timing]


def _tied(trials: ComparedTrials, names: Collection[str]) -> bool:
    """Whether declared ties, alone or in a chain, join all of these conditions."""
    joined = {next(iter(names))}
    for _ in trials.plan.ties:
        joined.update(*(tie.conditions for tie in trials.plan.ties if joined & set(tie.conditions)))
    return joined >= set(names)


def _is_bounded(trials: ComparedTrials, metric: str) -> bool:
    return any(bound.metric == metric for bound in trials.plan.bounds)


def _rounded(value: float) -> str:
    return f"{value:z.{_EQUAL_DIGITS}e}"


def _uniform_primary(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    """Equal on every dataset it blocks; on only some, those may simply be too easy."""
    metric = trials.plan.primary_metric
    compared = {d: means for d in trials.datasets if len(_bases(trials, means := trials.means(d, metric))) > 1}

    def is_uniform(dataset: str) -> bool:
        means = compared[dataset]
        return (
            len(set(map(_rounded, means.values()))) == 1
            # Means of a coarse score can meet by chance.
            and len({_values(trials, name, dataset, metric) for name in means}) < len(means)
            and not _tied(trials, _bases(trials, means))
            and not (_is_bounded(trials, metric) and set(means.values()) <= {0.0, 1.0})
        )

    cases = _by_base(trials, compared, "dataset")
    if uniform := [base for base, datasets in cases.items() if all(map(is_uniform, datasets))]:
        yield CollapseFlag(
            check="uniform_primary",
            effect="block" if len(uniform) == len(cases) else "warn",
            message=f"Every condition has the same {trials.label(metric)} on {_listed(trials, uniform)}.",
            conditions=_bases(trials, trials.conditions),
            dataset=uniform[0] if len(uniform) == 1 else "",
            metric=metric,
        )


def _identical_conditions(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    panels = [(dataset, metric) for dataset in trials.datasets for metric in _steady_metrics(trials)]
    variants = _by_base(trials, trials.conditions)
    groups = [[base for base, names in variants.items() if any(trials.values(n, *at) for n in names for at in panels)]]
    for panel in panels:
        parts = defaultdict(list)
        for number, base in ((number, base) for number, group in enumerate(groups) for base in group):
            parts[number, frozenset(_values(trials, name, *panel) for name in variants[base]) - {()}].append(base)
        groups = [part for part in parts.values() if len(part) > 1]
    for group in groups:
        if len(group) > 1 and not _tied(trials, group):
            yield CollapseFlag(
                check="identical_conditions",
                effect="block_comparison",
                message=f"{_listed(trials, group)} have identical values on every seed and metric, timings aside.",
                conditions=group,
            )


def _values(trials: ComparedTrials, name: str, dataset: str, metric: str) -> tuple[tuple[int, str], ...]:
    return tuple((seed, _rounded(value)) for seed, value in trials.values(name, dataset, metric).items())


def _inert_factors(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    for side in SIDES:
        for factor in trials.crossing.factors[side]:
            if _is_inert(trials, side, factor.name):
                message = f"Every level of {factor.label} gave the same values, so the code may not use it."
                yield CollapseFlag(check="inert_factor", effect="warn", message=message)


def _is_inert(trials: ComparedTrials, side: Side, factor: str) -> bool:
    seen: dict[object, object] = {}
    repeated = False
    for metric, dataset in product(_steady_metrics(trials), trials.datasets):
        for name in trials.means(dataset, metric):
            own, other = (name, dataset) if side == "condition" else (dataset, name)
            variant = trials.crossing.variant(side, own)
            rest = (variant.base, other, metric, *(level for level in variant.levels.items() if level[0] != factor))
            repeated, values = repeated or rest in seen, _values(trials, name, dataset, metric)
            if seen.setdefault(rest, values) != values:
                return False
    return repeated


def _saturated(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    for metric in _steady_metrics(trials):
        means = np.array([mean for dataset in trials.datasets for mean in trials.means(dataset, metric).values()])
        at_bound = (
            (means <= _NEAR_BOUND) | (means >= 1 - _NEAR_BOUND) if trials.metric(metric).unit_scale else means == 0
        )
        if not _is_bounded(trials, metric) and at_bound.all():
            yield CollapseFlag(
                check="saturated",
                effect="block" if metric == trials.plan.primary_metric else "warn",
                message=f"Every result for {trials.label(metric)} lies at a bound of its scale.",
                conditions=_bases(trials, trials.conditions),
                metric=metric,
            )


def _within(means: Collection[float], share: float) -> bool:
    return max(means) - min(means) <= share * max(map(abs, means))


def _nearly_equal(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    panels = (trials.means(dataset, metric) for metric in _steady_metrics(trials) for dataset in trials.datasets)
    close = [_within(means.values(), _NEARLY_EQUAL) for means in panels if len(_bases(trials, means)) > 1]
    expected = any(test.expect == "no_difference" for test in trials.plan.tests)
    if close and all(close) and not expected and not _tied(trials, _bases(trials, trials.conditions)):
        yield CollapseFlag(
            check="nearly_equal",
            effect="warn",
            message="The conditions barely differ on any metric, so the experiment may not tell them apart.",
            conditions=_bases(trials, trials.conditions),
        )


def _inert_ablations(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    metric = trials.plan.primary_metric
    panels = [trials.means(dataset, metric) for dataset in trials.datasets]

    ablations, baselines = _by_base(trials, trials.in_role("ablation")), _by_base(trials, trials.baselines)

    def inert(ablation: str, baseline: str) -> bool:
        names = [(name, first_alike(trials, name, baselines[baseline])) for name in ablations[ablation]]
        pairs = [(means[a], means[b]) for means in panels for a, b in names if a != b and a in means and b in means]
        close = bool(pairs) and all(_within(pair, _INERT_ABLATION) for pair in pairs)
        return close and not _tied(trials, (ablation, baseline))

    idle = [name for name in ablations if any(inert(name, baseline) for baseline in baselines)]
    if 2 * len(idle) > len(ablations):
        yield CollapseFlag(
            check="inert_ablations",
            effect="refine",
            message=f"Most ablations barely differ from the baseline: {_listed(trials, idle)}.",
            conditions=idle,
            metric=metric,
        )


def _constant_seeds(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    if trials.plan.deterministic:
        return
    metrics = [metric for metric in _steady_metrics(trials) if not _is_bounded(trials, metric)]

    def constant(names: list[str]) -> bool:
        summaries = (trials.summary(*cell) for cell in product(names, trials.datasets, metrics))
        spreads = (summary.std for summary in summaries if summary and summary.std is not None)
        return next(spreads, None) == 0 and not any(spreads)

    if names := [base for base, own in _by_base(trials, trials.conditions).items() if constant(own)]:
        yield CollapseFlag(
            check="no_seed_variation",
            effect="warn",
            message=f"Every seed gave the same values for {_listed(trials, names)}, so the seed may go unused.",
            conditions=names,
        )


def _implausible_gain(trials: ComparedTrials, earlier: Sequence[ComparedTrials]) -> Iterator[CollapseFlag]:
    metric = trials.plan.primary_metric
    if trials.metric(metric).direction != "minimize" or _is_bounded(trials, metric):
        return
    for dataset in trials.datasets:
        own = trials.means(dataset, metric)
        others = [mean for attempt in earlier for mean in attempt.means(dataset, metric).values()]
        if own and others and 0 <= min(own.values()) * _IMPLAUSIBLE_GAIN < min(others):
            yield CollapseFlag(
                check="implausible_gain",
                effect="quarantine",
                message=f"The best {trials.label(metric)} on {trials.label(dataset)} is orders of magnitude below "
                "that of any other attempt, which suggests a leak or a changed measure.",
                conditions=_bases(trials, trials.ranking(dataset, metric)[:1]),
                dataset=trials.crossing.variant("dataset", dataset).base,
                metric=metric,
            )


def _non_finite(trials: ComparedTrials) -> Iterator[CollapseFlag]:
    """One flag for each metric, or one for all where whole runs gave nothing, as those do that crashed."""
    runs: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
    for dataset, metric, condition, seed in trials.non_finite():
        runs[metric].append((condition, dataset, seed))
    if len(runs) > 1 and set(runs) == set(trials.metrics) and len(set(map(frozenset, runs.values()))) == 1:
        runs = {"": runs[trials.plan.primary_metric]}
    for metric, own in runs.items():
        names = _bases(trials, (condition for condition, _, _ in own))
        what = (
            f"Blank or non-finite values of {trials.label(metric)}" if metric else "Runs that failed or gave no value"
        )
        whose = "" if names == [ALL] else f" for {_listed(trials, names)}"
        message = f"{what} were left out{whose}, so the remaining seeds may flatter the result."
        yield CollapseFlag(check="missing_values", effect="warn", message=message, conditions=names, metric=metric)
