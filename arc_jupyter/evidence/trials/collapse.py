"""Signs that a run succeeded and measured nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.schema.evidence import CollapseFlag

if TYPE_CHECKING:
    from arc_jupyter.evidence.trials.measured import Trials

_EQUAL_DIGITS = 10
_NEAR_BOUND = 0.001
_NEARLY_EQUAL = 0.01
_INERT_ABLATION = 0.02
_IMPLAUSIBLE_GAIN = 1000


def check_collapse(registry: "Trials", earlier: Sequence["Trials"] = ()) -> list[CollapseFlag]:
    """Ties and bounds that the plan declares pass. `earlier` holds other attempts at the same experiment."""
    if registry.plan.primary_metric not in registry.metrics:
        message = f"There is no finite test value of the primary metric, {registry.plan.primary_metric}."
        return [CollapseFlag(check="no_measurements", effect="block", message=message)]
    uniform = list(_uniform_primary(registry))
    return [
        *uniform,
        *_identical_conditions(registry),
        *_saturated(registry),
        *([] if uniform else _nearly_equal(registry)),
        *_inert_ablations(registry),
        *_constant_seeds(registry),
        *_implausible_gain(registry, earlier),
        *_non_finite(registry),
    ]


def _listed(registry: "Trials", names: Sequence[str]) -> str:
    return listed([registry.label(name) for name in names])


def _steady_metrics(registry: "Trials") -> list[str]:
    """Timings differ even where nothing else does, so they would hide a collapse."""
    return [name for name in registry.metrics if not registry.metric(name).timing]


def _tied(registry: "Trials", names: Collection[str]) -> bool:
    """Whether declared ties, alone or in a chain, join all of these conditions."""
    joined = {next(iter(names))}
    for _ in registry.plan.ties:
        joined.update(*(tie.conditions for tie in registry.plan.ties if joined & set(tie.conditions)))
    return joined >= set(names)


def _rounded(value: float) -> str:
    return f"{value:z.{_EQUAL_DIGITS}e}"


def _uniform_primary(registry: "Trials") -> Iterator[CollapseFlag]:
    """Equal on every dataset it blocks; on only some, those may simply be too easy."""
    metric = registry.plan.primary_metric
    bounded = any(bound.metric == metric for bound in registry.plan.bounds)
    compared = {d: means for d in registry.datasets if len(means := registry.means(d, metric)) > 1}
    uniform = [
        dataset
        for dataset, means in compared.items()
        if len(set(map(_rounded, means.values()))) == 1
        and _equal_parts(registry, list(means), dataset, metric)  # means of a coarse score can meet by chance
        and not _tied(registry, means)
        and not (bounded and set(means.values()) <= {0.0, 1.0})
    ]
    if uniform:
        yield CollapseFlag(
            check="uniform_primary",
            effect="block" if len(uniform) == len(compared) else "warn",
            message=f"Every condition has the same {registry.label(metric)} on {_listed(registry, uniform)}.",
            conditions=registry.conditions,
            dataset=uniform[0] if len(uniform) == 1 else "",
            metric=metric,
        )


def _identical_conditions(registry: "Trials") -> Iterator[CollapseFlag]:
    metrics = _steady_metrics(registry)
    groups = [registry.conditions] if metrics else []
    for dataset, metric in ((dataset, metric) for dataset in registry.datasets for metric in metrics):
        groups = [part for group in groups for part in _equal_parts(registry, group, dataset, metric)]
    for group in groups:
        if not _tied(registry, group):
            yield CollapseFlag(
                check="identical_conditions",
                effect="block_comparison",
                message=f"{_listed(registry, group)} have identical values on every seed and metric, timings aside.",
                conditions=group,
            )


def _equal_parts(registry: "Trials", names: list[str], dataset: str, metric: str) -> list[list[str]]:
    parts = defaultdict(list)
    for name in names:
        values = registry.values(name, dataset, metric)
        parts[tuple((seed, _rounded(value)) for seed, value in values.items())].append(name)
    return [part for part in parts.values() if len(part) > 1]


def _all_means(registry: "Trials", metric: str) -> list[float]:
    return [mean for dataset in registry.datasets for mean in registry.means(dataset, metric).values()]


def _saturated(registry: "Trials") -> Iterator[CollapseFlag]:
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
                conditions=registry.conditions,
                metric=metric,
            )


def _within(means: Collection[float], share: float) -> bool:
    return max(means) - min(means) <= share * max(map(abs, means))


def _nearly_equal(registry: "Trials") -> Iterator[CollapseFlag]:
    panels = (registry.means(dataset, metric) for metric in _steady_metrics(registry) for dataset in registry.datasets)
    close = [_within(means.values(), _NEARLY_EQUAL) for means in panels if len(means) > 1]
    if close and all(close) and not _tied(registry, registry.conditions):
        yield CollapseFlag(
            check="nearly_equal",
            effect="warn",
            message="The conditions barely differ on any metric, so the experiment may not tell them apart.",
            conditions=registry.conditions,
        )


def _inert_ablations(registry: "Trials") -> Iterator[CollapseFlag]:
    metric = registry.plan.primary_metric
    panels = [registry.means(dataset, metric) for dataset in registry.datasets]

    def inert(name: str, baseline: str) -> bool:
        pairs = [(means[name], means[baseline]) for means in panels if name in means and baseline in means]
        close = bool(pairs) and all(_within(pair, _INERT_ABLATION) for pair in pairs)
        return close and not _tied(registry, (name, baseline))

    ablations = [c.name for c in registry.plan.conditions if c.role == "ablation" and c.name in registry.conditions]
    idle = [name for name in ablations if any(inert(name, baseline) for baseline in registry.baselines)]
    if 2 * len(idle) > len(ablations):
        yield CollapseFlag(
            check="inert_ablations",
            effect="refine",
            message=f"Most ablations barely differ from the baseline: {_listed(registry, idle)}.",
            conditions=idle,
            metric=metric,
        )


def _constant_seeds(registry: "Trials") -> Iterator[CollapseFlag]:
    if registry.plan.deterministic:
        return
    declared = {bound.metric for bound in registry.plan.bounds}
    metrics = [metric for metric in _steady_metrics(registry) if metric not in declared]

    def constant(name: str) -> bool:
        summaries = (registry.summary(name, dataset, metric) for dataset in registry.datasets for metric in metrics)
        spreads = (summary.std for summary in summaries if summary and summary.std is not None)
        return next(spreads, None) == 0 and not any(spreads)

    if names := [name for name in registry.conditions if constant(name)]:
        yield CollapseFlag(
            check="no_seed_variation",
            effect="warn",
            message=f"Every seed gave the same values for {_listed(registry, names)}, so the seed may go unused.",
            conditions=names,
        )


def _implausible_gain(registry: "Trials", earlier: Sequence["Trials"]) -> Iterator[CollapseFlag]:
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
                conditions=registry.ranking(dataset, metric)[:1],
                dataset=dataset,
                metric=metric,
            )


def _non_finite(registry: "Trials") -> Iterator[CollapseFlag]:
    affected: dict[str, dict[str, None]] = defaultdict(dict)
    for _, metric, condition, _ in registry.non_finite():
        affected[metric][condition] = None
    for metric, names in affected.items():
        yield CollapseFlag(
            check="missing_values",
            effect="warn",
            message=f"Blank or non-finite values of {registry.label(metric)} were left out for "
            f"{_listed(registry, list(names))}, so the remaining seeds may flatter the result.",
            conditions=list(names),
            metric=metric,
        )
