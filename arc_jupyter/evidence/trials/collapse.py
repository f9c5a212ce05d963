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
from arc_jupyter.evidence.trials.factors import SIDES, Side
from arc_jupyter.evidence.trials.measurements import first_alike
from arc_jupyter.schema.evidence import CollapseFlag

_EQUAL_DIGITS = 10
_NEAR_BOUND = 0.001
_NEARLY_EQUAL = 0.01
_INERT_ABLATION = 0.02
_IMPLAUSIBLE_GAIN = 1000


def check_collapse(registry: ComparedTrials, earlier: Sequence[ComparedTrials] = ()) -> list[CollapseFlag]:
    """Ties and bounds that the plan declares pass. `earlier` holds other attempts at the same experiment."""
    if registry.plan.primary_metric not in registry.metrics:
        message = f"There is no finite test value of the primary metric, {registry.plan.primary_metric}."
        return [CollapseFlag(check="no_measurements", effect="block", message=message)]
    uniform = list(_uniform_primary(registry))
    return [
        *uniform,
        *_identical_conditions(registry),
        *_inert_factors(registry),
        *_saturated(registry),
        *([] if uniform else _nearly_equal(registry)),
        *_inert_ablations(registry),
        *_constant_seeds(registry),
        *_implausible_gain(registry, earlier),
        *_non_finite(registry),
    ]


def _listed(registry: ComparedTrials, names: Sequence[str]) -> str:
    return listed([registry.label(name) for name in names])


def _by_base(registry: ComparedTrials, names: Iterable[str], side: Side = "condition") -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for name in names:
        grouped[registry.crossing.variant(side, name).base].append(name)
    return grouped


def _bases(registry: ComparedTrials, names: Iterable[str]) -> list[str]:
    return list(_by_base(registry, names))


def _steady_metrics(registry: ComparedTrials) -> list[str]:
    """Timings differ even where nothing else does, so they would hide a collapse."""
    return [name for name in registry.metrics if not registry.metric(name).timing]


def _tied(registry: ComparedTrials, names: Collection[str]) -> bool:
    """Whether declared ties, alone or in a chain, join all of these conditions."""
    joined = {next(iter(names))}
    for _ in registry.plan.ties:
        joined.update(*(tie.conditions for tie in registry.plan.ties if joined & set(tie.conditions)))
    return joined >= set(names)


def _rounded(value: float) -> str:
    return f"{value:z.{_EQUAL_DIGITS}e}"


def _uniform_primary(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    """Equal on every dataset it blocks; on only some, those may simply be too easy."""
    metric = registry.plan.primary_metric
    bounded = any(bound.metric == metric for bound in registry.plan.bounds)
    compared = {d: means for d in registry.datasets if len(_bases(registry, means := registry.means(d, metric))) > 1}

    def is_uniform(dataset: str) -> bool:
        means = compared[dataset]
        return (
            len(set(map(_rounded, means.values()))) == 1
            # Means of a coarse score can meet by chance.
            and len({_values(registry, name, dataset, metric) for name in means}) < len(means)
            and not _tied(registry, _bases(registry, means))
            and not (bounded and set(means.values()) <= {0.0, 1.0})
        )

    cases = _by_base(registry, compared, "dataset")
    if uniform := [base for base, datasets in cases.items() if all(map(is_uniform, datasets))]:
        yield CollapseFlag(
            check="uniform_primary",
            effect="block" if len(uniform) == len(cases) else "warn",
            message=f"Every condition has the same {registry.label(metric)} on {_listed(registry, uniform)}.",
            conditions=_bases(registry, registry.conditions),
            dataset=uniform[0] if len(uniform) == 1 else "",
            metric=metric,
        )


def _identical_conditions(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    panels = [(dataset, metric) for dataset in registry.datasets for metric in _steady_metrics(registry)]
    variants = _by_base(registry, registry.conditions)
    groups = [
        [base for base, names in variants.items() if any(registry.values(n, *at) for n in names for at in panels)]
    ]
    for panel in panels:
        parts = defaultdict(list)
        for number, base in ((number, base) for number, group in enumerate(groups) for base in group):
            parts[number, frozenset(_values(registry, name, *panel) for name in variants[base]) - {()}].append(base)
        groups = [part for part in parts.values() if len(part) > 1]
    for group in groups:
        if len(group) > 1 and not _tied(registry, group):
            yield CollapseFlag(
                check="identical_conditions",
                effect="block_comparison",
                message=f"{_listed(registry, group)} have identical values on every seed and metric, timings aside.",
                conditions=group,
            )


def _values(registry: ComparedTrials, name: str, dataset: str, metric: str) -> tuple[tuple[int, str], ...]:
    return tuple((seed, _rounded(value)) for seed, value in registry.values(name, dataset, metric).items())


def _inert_factors(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    for side in SIDES:
        for factor in registry.crossing.factors[side]:
            if _is_inert(registry, side, factor.name):
                message = f"Every level of {factor.label} gave the same values, so the code may not use it."
                yield CollapseFlag(check="inert_factor", effect="warn", message=message)


def _is_inert(registry: ComparedTrials, side: Side, factor: str) -> bool:
    seen: dict[object, object] = {}
    repeated = False
    for metric, dataset in product(_steady_metrics(registry), registry.datasets):
        for name in registry.means(dataset, metric):
            own, other = (name, dataset) if side == "condition" else (dataset, name)
            variant = registry.crossing.variant(side, own)
            rest = (variant.base, other, metric, *(level for level in variant.levels.items() if level[0] != factor))
            repeated, values = repeated or rest in seen, _values(registry, name, dataset, metric)
            if seen.setdefault(rest, values) != values:
                return False
    return repeated


def _all_means(registry: ComparedTrials, metric: str) -> list[float]:
    return [mean for dataset in registry.datasets for mean in registry.means(dataset, metric).values()]


def _saturated(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    declared = {bound.metric for bound in registry.plan.bounds}
    for metric in _steady_metrics(registry):
        means = np.array(_all_means(registry, metric))
        at_bound = (
            (means <= _NEAR_BOUND) | (means >= 1 - _NEAR_BOUND) if registry.metric(metric).unit_scale else means == 0
        )
        if metric not in declared and at_bound.all():
            yield CollapseFlag(
                check="saturated",
                effect="block" if metric == registry.plan.primary_metric else "warn",
                message=f"Every result for {registry.label(metric)} lies at a bound of its scale.",
                conditions=_bases(registry, registry.conditions),
                metric=metric,
            )


def _within(means: Collection[float], share: float) -> bool:
    return max(means) - min(means) <= share * max(map(abs, means))


def _nearly_equal(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    panels = (registry.means(dataset, metric) for metric in _steady_metrics(registry) for dataset in registry.datasets)
    close = [_within(means.values(), _NEARLY_EQUAL) for means in panels if len(_bases(registry, means)) > 1]
    expected = any(test.expect == "no_difference" for test in registry.plan.tests)
    if close and all(close) and not expected and not _tied(registry, _bases(registry, registry.conditions)):
        yield CollapseFlag(
            check="nearly_equal",
            effect="warn",
            message="The conditions barely differ on any metric, so the experiment may not tell them apart.",
            conditions=_bases(registry, registry.conditions),
        )


def _inert_ablations(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    metric = registry.plan.primary_metric
    panels = [registry.means(dataset, metric) for dataset in registry.datasets]

    ablations, baselines = _by_base(registry, registry.in_role("ablation")), _by_base(registry, registry.baselines)

    def inert(ablation: str, baseline: str) -> bool:
        names = [(name, first_alike(registry, name, baselines[baseline])) for name in ablations[ablation]]
        pairs = [(means[a], means[b]) for means in panels for a, b in names if a != b and a in means and b in means]
        close = bool(pairs) and all(_within(pair, _INERT_ABLATION) for pair in pairs)
        return close and not _tied(registry, (ablation, baseline))

    idle = [name for name in ablations if any(inert(name, baseline) for baseline in baselines)]
    if 2 * len(idle) > len(ablations):
        yield CollapseFlag(
            check="inert_ablations",
            effect="refine",
            message=f"Most ablations barely differ from the baseline: {_listed(registry, idle)}.",
            conditions=idle,
            metric=metric,
        )


def _constant_seeds(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    if registry.plan.deterministic:
        return
    declared = {bound.metric for bound in registry.plan.bounds}
    metrics = [metric for metric in _steady_metrics(registry) if metric not in declared]

    def constant(names: list[str]) -> bool:
        summaries = (registry.summary(*cell) for cell in product(names, registry.datasets, metrics))
        spreads = (summary.std for summary in summaries if summary and summary.std is not None)
        return next(spreads, None) == 0 and not any(spreads)

    if names := [base for base, own in _by_base(registry, registry.conditions).items() if constant(own)]:
        yield CollapseFlag(
            check="no_seed_variation",
            effect="warn",
            message=f"Every seed gave the same values for {_listed(registry, names)}, so the seed may go unused.",
            conditions=names,
        )


def _implausible_gain(registry: ComparedTrials, earlier: Sequence[ComparedTrials]) -> Iterator[CollapseFlag]:
    metric = registry.plan.primary_metric
    if registry.metric(metric).direction != "minimize" or any(bound.metric == metric for bound in registry.plan.bounds):
        return
    for dataset in registry.datasets:
        own = registry.means(dataset, metric)
        others = [mean for attempt in earlier for mean in attempt.means(dataset, metric).values()]
        if own and others and 0 <= min(own.values()) * _IMPLAUSIBLE_GAIN < min(others):
            yield CollapseFlag(
                check="implausible_gain",
                effect="quarantine",
                message=f"The best {registry.label(metric)} on {registry.label(dataset)} is orders of magnitude below "
                "that of any other attempt, which suggests a leak or a changed measure.",
                conditions=_bases(registry, registry.ranking(dataset, metric)[:1]),
                dataset=registry.crossing.variant("dataset", dataset).base,
                metric=metric,
            )


def _non_finite(registry: ComparedTrials) -> Iterator[CollapseFlag]:
    affected: dict[str, dict[str, None]] = defaultdict(dict)
    for _, metric, condition, _ in registry.non_finite():
        affected[metric][registry.crossing.variant("condition", condition).base] = None
    for metric, names in affected.items():
        yield CollapseFlag(
            check="missing_values",
            effect="warn",
            message=f"Blank or non-finite values of {registry.label(metric)} were left out for "
            f"{_listed(registry, list(names))}, so the remaining seeds may flatter the result.",
            conditions=list(names),
            metric=metric,
        )
