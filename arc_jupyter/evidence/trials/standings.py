"""Which conditions lead, and which comparisons a study is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from arc_jupyter.evidence.trials.measured import Trials


@dataclass(frozen=True)
class Standing:
    mean_rank: float
    datasets_won: int
    """Shared first places included."""
    datasets: int


class Pairing(NamedTuple):
    """The arguments of `Trials.compare`."""

    condition: str
    against: str
    dataset: str
    metric: str


def standings(registry: "Trials", metric: str) -> dict[str, Standing]:
    """Over all datasets, best first. A condition that missed datasets follows those that faced more."""
    ranks = defaultdict(list)
    for dataset in registry.datasets:
        for name, rank in registry.ranks(dataset, metric).items():
            ranks[name].append(rank)
    order = sorted(ranks, key=lambda name: (-len(ranks[name]), fmean(ranks[name])))
    return {name: Standing(fmean(ranks[name]), ranks[name].count(1), len(ranks[name])) for name in order}


def planned_pairings(registry: "Trials", metric: str) -> list[Pairing]:
    return [
        Pairing(contrast.condition, contrast.against, dataset, metric)
        for test, dataset, contrast in registry.planned
        if test.metric == metric and contrast.against
    ]


def main_pairings(registry: "Trials", metric: str, datasets: Sequence[str] = ()) -> list[Pairing]:
    """The planned comparisons, then each condition against the first baseline that is at the same levels.

    With no baseline, each dataset's leader stands against the others, or the first if the metric has no direction.
    """
    datasets = datasets or registry.datasets
    pairs = [(c.condition, c.against, dataset) for dataset in datasets for c in registry.planned_on(dataset, metric)]
    measured = {dataset: registry.means(dataset, metric) for dataset in datasets}
    for dataset, means in measured.items():
        baselines = [name for name in registry.baselines if name in means]
        has_leader = not baselines and registry.metric(metric).direction != "none"
        names = registry.ranking(dataset, metric) if has_leader else list(means)
        for name in names:
            other = first_alike(registry, name, baselines or names)
            pairs.append((name, other, dataset) if baselines else (other, name, dataset))
    distinct: dict[tuple[str, frozenset[str]], Pairing] = {}
    for first, second, dataset in pairs:
        if first != second and first in measured[dataset] and second in measured[dataset]:
            distinct.setdefault((dataset, frozenset((first, second))), Pairing(first, second, dataset, metric))
    return list(distinct.values())


def first_alike(registry: "Trials", name: str, candidates: list[str]) -> str:
    """The first that is at the same level of every shared factor. A lone method has only its own levels to meet."""
    levels = registry.crossing.variant("condition", name).levels
    if len(registry.plan.conditions) == 1:
        return candidates[0]

    def alike(other: str) -> bool:
        theirs = registry.crossing.variant("condition", other).levels
        return all(levels.get(factor, level) == level for factor, level in theirs.items())

    return next(filter(alike, candidates), name)
