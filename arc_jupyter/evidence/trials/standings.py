"""Which conditions lead, and which comparisons a study is about."""

from collections import defaultdict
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
        Pairing(test.condition, test.against, dataset, metric)
        for test in registry.plan.tests
        if test.metric == metric
        for dataset in test.datasets or registry.datasets
    ]


def main_pairings(registry: "Trials", metric: str) -> list[Pairing]:
    """The planned comparisons, then each condition against the first baseline.

    With no baseline, the leader on each dataset stands against the others.
    """
    pairings = planned_pairings(registry, metric)
    for dataset in registry.datasets:
        ranking = registry.ranking(dataset, metric)
        baseline = next((name for name in registry.baselines if name in ranking), None)
        if baseline:
            pairings += [Pairing(name, baseline, dataset, metric) for name in registry.means(dataset, metric)]
        else:
            pairings += [Pairing(ranking[0], name, dataset, metric) for name in ranking[1:]]
    distinct: dict[tuple[str, frozenset[str]], Pairing] = {}
    for pairing in pairings:
        pair = frozenset((pairing.condition, pairing.against))
        if len(pair) == 2 and all(registry.summary(name, pairing.dataset, metric) for name in pair):
            distinct.setdefault((pairing.dataset, pair), pairing)
    return list(distinct.values())
