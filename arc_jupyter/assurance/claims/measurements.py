"""What was measured for a reading: a number, or whether a comparison holds. None where nothing was."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from math import sqrt
from statistics import fmean, median, pstdev, stdev, variance

from arc_jupyter.assurance.claims.claim import AVERAGE, EVERY, Reading
from arc_jupyter.evidence.statistics import ALPHA, p_values
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.standings import standings

TESTS = ("paired t", "Welch t", "Wilcoxon", "adjusted")
ASSERTIONS = (
    "direction", "not ahead", "rank", "dataset rank", "order", "not clearly beaten",
    "significant", "not significant", "ran",
)  # fmt: skip


class Measurements:
    def __init__(self, registry: Trials) -> None:
        self.registry = registry
        self.settings = registry.parameters()
        self.directions: dict[str, str] = {}
        """As the paper gives them. They count only for metrics that have none."""
        self._means: dict[tuple[str, str], dict[str, float]] = {}
        self._tests: dict[tuple[tuple[str, ...], bool], dict[str, float]] = {}

    def means(self, dataset: str, metric: str) -> dict[str, float]:
        if (dataset, metric) not in self._means:
            if dataset == AVERAGE:
                each = [found for name in self.registry.datasets if (found := self.means(name, metric))]
                names = dict.fromkeys(name for found in each for name in found)
                means = {name: fmean(found[name] for found in each if name in found) for name in names}
            else:
                means = self.registry.means(dataset, metric)
            self._means[dataset, metric] = means
        return self._means[dataset, metric]

    def seeds(self, condition: str, dataset: str, metric: str) -> dict[int, float]:
        if dataset != AVERAGE:
            return self.registry.values(condition, dataset, metric)
        each = [found for name in self.registry.datasets if (found := self.seeds(condition, name, metric))]
        return {seed: fmean(f[seed] for f in each) for seed in (each or [{}])[0] if all(seed in f for f in each)}

    def direction(self, metric: str) -> str:
        planned = self.registry.metric(metric).direction
        return self.directions.get(metric, planned) if planned == "none" else planned

    def sign(self, reading: Reading) -> int | None:
        """1 if the reading's sense means a higher value, -1 if a lower one."""
        if reading.sense in ("higher", "lower"):
            return 1 if reading.sense == "higher" else -1
        direction = self.direction(reading.metric)
        if reading.sense is None or direction == "none":
            return None
        return 1 if (reading.sense == "better") == (direction == "maximize") else -1

    def value(self, reading: Reading) -> float | None:
        statistic = reading.statistic
        if statistic == "setting":
            setting = self.settings.get(reading.setting)
            return None if setting is None or isinstance(setting, str | bool) else float(setting)
        if statistic in ("seeds won", "datasets won"):
            return self._wins(reading)
        if statistic in ("lowest mean", "highest mean"):
            return self._extreme(reading)
        if statistic == "mean rank":
            standing = standings(self.registry, reading.metric).get(reading.condition)
            return standing.mean_rank if standing else None
        means = self.means(reading.dataset, reading.metric)
        if reading.condition not in means or (reading.against and reading.against not in means):
            return None
        if reading.elsewhere:
            there = self.means(reading.elsewhere, reading.metric).get(reading.condition)
            return None if there is None else self._compared(reading, means[reading.condition], there)
        if reading.against:
            return self._compared(reading, means[reading.condition], means[reading.against])
        if statistic == "place":
            return self._place(reading, means)
        if statistic == "mean":
            return means[reading.condition]
        return self._summarised(reading, list(self.seeds(reading.condition, reading.dataset, reading.metric).values()))

    def _summarised(self, reading: Reading, values: list[float]) -> float | None:
        if not values:
            return None
        best, worst = (min, max) if self.direction(reading.metric) == "minimize" else (max, min)
        picks = {"median": median, "min": min, "max": max, "best seed": best, "worst seed": worst, "n": len}
        if reading.statistic in picks:
            return float(picks[reading.statistic](values))  # type: ignore[operator]
        if len(values) < 2:
            return None
        mean, std = fmean(values), stdev(values)
        sem = std / sqrt(len(values))
        if reading.statistic.startswith("ci"):
            margin = sem * _t_quantile(len(values) - 1, reading.level)
            return {"ci low": mean - margin, "ci high": mean + margin, "ci margin": margin}[reading.statistic]
        return {"std": std, "sem": sem, "population std": pstdev(values)}.get(reading.statistic)

    def _compared(self, reading: Reading, first: float, second: float) -> float | None:
        sign = self.sign(reading)
        gap = abs(first - second) if sign is None else sign * (first - second)
        match reading.statistic:
            case "difference":
                return gap
            case "relative":
                return gap / abs(second) if second else None
            case "relative to itself":
                return gap / abs(first) if first else None
            case "ratio":
                above, below = (second, first) if sign == -1 else (first, second)
                return above / below if below else None
            case "p":
                return self._p(reading)
            case "t":
                return self._t(reading)
        comparison = self.registry.compare(reading.condition, reading.against, reading.dataset, reading.metric)
        if comparison is None or comparison.effect_size is None:
            return None
        ends = {"ci low": comparison.ci_low, "ci high": comparison.ci_high, "effect size": comparison.effect_size}
        return ends.get(reading.statistic)

    def _p(self, reading: Reading) -> float | None:
        pair = (reading.condition, reading.against, reading.dataset, reading.metric)
        if reading.test == "adjusted":
            comparison = self.registry.compare(*pair)
            return comparison.p_adjusted if comparison else None
        ranked = reading.test == "Wilcoxon"
        if (pair, ranked) not in self._tests:
            first, second = (self.seeds(name, reading.dataset, reading.metric) for name in pair[:2])
            self._tests[pair, ranked] = p_values(first, second, ranked=ranked)
        return self._tests[pair, ranked].get(reading.test)

    def _t(self, reading: Reading) -> float | None:
        first, second = (
            self.seeds(name, reading.dataset, reading.metric) for name in (reading.condition, reading.against)
        )
        paired = [[first[seed] - second[seed] for seed in first if seed in second]]
        samples = paired if reading.test == "paired t" else [list(first.values()), [-each for each in second.values()]]
        if min(map(len, samples)) < 2:
            return None
        error = sqrt(sum(variance(sample) / len(sample) for sample in samples))
        return sum(map(fmean, samples)) / error if error else None

    def _extreme(self, reading: Reading) -> float | None:
        datasets = self.registry.datasets if reading.dataset == EVERY else [reading.dataset]
        means = [
            mean
            for dataset in datasets
            for name, mean in self.means(dataset, reading.metric).items()
            if reading.condition in (name, AVERAGE) and (not reading.among or name in reading.among)
        ]
        return (min if reading.statistic == "lowest mean" else max)(means) if len(means) > 1 else None

    def _place(self, reading: Reading, values: Mapping[str, float]) -> int | None:
        """From 1. Conditions that tie share the better place."""
        sign = self.sign(reading)
        if sign is None or reading.condition not in values:
            return None
        own = values[reading.condition]
        rivals = (values[name] for name in reading.among or values if name in values)
        return 1 + sum(sign * (rival - own) > 1e-12 * abs(own) for rival in rivals)

    def _leads(self, reading: Reading, values: Mapping[str, float]) -> bool | None:
        if not reading.against:
            place = self._place(reading, values)
            return None if place is None else place in reading.places
        sign = self.sign(reading)
        if sign is None or reading.condition not in values or reading.against not in values:
            return None
        return sign * (values[reading.condition] - values[reading.against]) > 0

    def _wins(self, reading: Reading) -> int | None:
        if reading.statistic == "datasets won":
            rounds = [self.means(dataset, reading.metric) for dataset in self.registry.datasets]
        else:
            names = [reading.condition, reading.against] if reading.against else self.registry.conditions
            seeds = {name: self.seeds(name, reading.dataset, reading.metric) for name in names}
            rounds = [
                {n: own[seed] for n, own in seeds.items() if seed in own} for seed in seeds.get(reading.condition, {})
            ]
        outcomes = [won for values in rounds if (won := self._leads(reading, values)) is not None]
        return sum(outcomes) if outcomes else None

    def holds(self, reading: Reading) -> bool | None:
        """For the readings in ASSERTIONS, which state no number."""
        if reading.statistic == "ran":
            return reading.condition in self.registry.conditions
        if reading.dataset == EVERY:
            each = [self.holds(replace(reading, dataset=name)) for name in self.registry.datasets]
            return all(known) if (known := [held for held in each if held is not None]) else None
        if reading.statistic.endswith("significant"):
            p = self._p(reading)
            return None if p is None else (p < ALPHA) == (reading.statistic == "significant")
        means = self.means(reading.dataset, reading.metric)
        if reading.statistic == "not clearly beaten":
            duels = (replace(reading, condition=name, against=reading.condition, test="adjusted") for name in means)
            return all((self._p(duel) or 0) >= ALPHA for duel in duels if self._leads(duel, means))
        if reading.statistic == "order":
            steps = [self._leads(replace(reading, condition=a, against=b), means) for a, b in pairwise(reading.among)]
            return None if None in steps else all(steps)
        if reading.statistic == "rank" and self.sign(reading) is None and reading.condition in means:
            # Whichever way the metric runs, a condition in the middle is not first.
            ends = (self._leads(replace(reading, sense=sense), means) for sense in ("higher", "lower"))
            return None if any(ends) else False
        across = reading.elsewhere or reading.statistic == "dataset rank"
        leads = self._leads_across(reading) if across else self._leads(reading, means)
        return None if leads is None else leads != (reading.statistic == "not ahead")

    def _leads_across(self, reading: Reading) -> bool | None:
        """One condition's datasets compete as conditions otherwise do."""
        each = {name: self.means(name, reading.metric) for name in self.registry.datasets}
        own = {name: means[reading.condition] for name, means in each.items() if reading.condition in means}
        return self._leads(replace(reading, condition=reading.dataset, against=reading.elsewhere), own)


def _t_quantile(degrees: int, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + level) / 2))
