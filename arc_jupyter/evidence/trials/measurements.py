"""Every measured value of a sweep, with its summaries and ranks."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, wraps
from hashlib import sha256
from statistics import fmean
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args

import numpy as np
import pandas as pd

from arc_jupyter.evidence.formatting import NumberStyle, setting_text
from arc_jupyter.evidence.statistics import ROUNDING, Floats, Summary, defined, standard_error, t_quantile
from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.factors import Crossing, TrialName
from arc_jupyter.evidence.trials.resampling import most_degrees, overlap, splits_within_trials
from arc_jupyter.journal.files import digest
from arc_jupyter.schema.evidence import Provenance, TrialResult
from arc_jupyter.schema.plan import Dataset, Metric, Sweep

_STRONGEST_FIRST: tuple[Provenance, ...] = get_args(Provenance)
DEVIATION = "_given_deviation"
STANDARD_ERROR = "_given_standard_error"
"""Deviations that came with imported means, never tested. Each is a metric, named as its mean with this ending."""


Owner = TypeVar("Owner")
Kept = TypeVar("Kept")
Arguments = ParamSpec("Arguments")


def remembered(method: Callable[Concatenate[Owner, Arguments], Kept]) -> Callable[Concatenate[Owner, Arguments], Kept]:
    """As `functools.cache`, but what is kept goes with the object. Callers must not change what they get."""

    @wraps(method)
    def recall(owner: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Kept:
        kept: dict[object, Kept] = vars(owner).setdefault("_remembered", {})
        if (key := (method.__name__, *args, *kwargs.items())) not in kept:
            kept[key] = method(owner, *args, **kwargs)
        return kept[key]

    return recall


class Measurements:
    """Read-only. Statistics are computed when first asked for, and kept.

    A value is that of a trial's last step, on the test split or on none. Values that are not finite are left out.
    With factors, each combination of levels counts as a condition or a dataset of its own.
    """

    def __init__(self, frame: pd.DataFrame, plan: Sweep, failures: Iterable[TrialResult] = ()) -> None:
        self.plan = plan
        self.failures = [result for result in failures if result.status not in ("done", "not_run")]
        self.crossing = Crossing(plan)
        self._frame = frames.complete(frame, plan.factors)
        self._reportable = frames.reportable(self.crossing.cross(self._frame))

    @cached_property
    def conditions(self) -> list[str]:
        """Those that have values, in the plan's order. So are `datasets` and `metrics`."""
        return self.crossing.in_order("condition", list(self._finite.index.unique("condition")))

    @cached_property
    def datasets(self) -> list[str]:
        return self.crossing.in_order("dataset", list(self._finite.index.unique("dataset")))

    @cached_property
    def metrics(self) -> list[str]:
        present = set(self._finite.index.unique("metric"))
        planned = (metric.name for metric in self.plan.metrics)
        return [name for name in dict.fromkeys([*planned, *sorted(present)]) if name in present]

    @cached_property
    def baselines(self) -> list[str]:
        return self.in_role("baseline")

    def in_role(self, role: str) -> list[str]:
        planned = {condition.name for condition in self.plan.conditions if condition.role == role}
        return [name for name in self.conditions if self.crossing.variant("condition", name).base in planned]

    def dataset(self, name: str) -> Dataset | None:
        """As planned."""
        return self._planned_datasets.get(self.crossing.variant("dataset", name).base)

    def label(self, name: str) -> str:
        return self.crossing.label(name) or self._labels.get(name, name)

    def metric(self, name: str) -> Metric:
        """As planned. A metric that only the trials name has no direction."""
        planned = next((metric for metric in self.plan.metrics if metric.name == name), None)
        return planned or Metric(name=name, label=name, direction="none")

    def values(self, condition: str, dataset: str, metric: str) -> dict[int, float]:
        """By seed."""
        cell = self._cells.get((dataset, metric), {}).get(condition)
        return {} if cell is None else dict(self._by_seed[cell.stop - cell.n : cell.stop].tolist())

    def by_split(self, dataset: str, metric: str, conditions: list[str]) -> Floats:
        """A column for each seed and split. A condition that gave only a mean over its splits has no values."""
        if (positions := self._split_positions.get((dataset, metric))) is None:
            return np.full((len(conditions), 1), np.nan)
        wide = self._splits.iloc[positions].droplevel(["dataset", "metric"]).unstack(["seed", "unit"])
        return np.asarray(wide.reindex(conditions), dtype=float)

    def failed(self, condition: str, dataset: str, metric: str) -> set[int]:
        """The seeds whose trial failed, or whose value was blank or not finite."""
        seeds = set(self._blank_seeds.get((dataset, metric, condition), ()))
        return (
            seeds.union(self._failed_seeds.get(self.crossing.trial(condition, dataset), ())) if self.failures else seeds
        )

    def shortfall(self, condition: str, dataset: str, metric: str) -> str:
        """Such as "n = 4, 6 failed", to print beside a mean. Empty if it rests on as many seeds as any other."""
        count, failed = len(self.values(condition, dataset, metric)), len(self.failed(condition, dataset, metric))
        if failed:
            return f"n = {count}, {failed} failed"
        return f"n = {count}" if count not in (0, self.seed_count) else ""

    def summary(self, condition: str, dataset: str, metric: str) -> Summary | None:
        if (cell := self._cells.get((dataset, metric), {}).get(condition)) is None:
            return None
        std, sem, low, high = map(defined, (cell.std, cell.sem, cell.ci_low, cell.ci_high))
        failed = len(self.failed(condition, dataset, metric))
        return Summary(cell.n, cell.mean, std, sem, cell.median, cell.min, cell.max, low, high, cell.provenance, failed)

    def means(self, dataset: str, metric: str) -> dict[str, float]:
        """By condition."""
        return {name: cell.mean for name, cell in self._cells.get((dataset, metric), {}).items()}

    def ranking(self, dataset: str, metric: str) -> list[str]:
        """Best mean first; highest first if the metric has no direction. Means of survivors come last."""
        means, flattered = self.means(dataset, metric), self.survivors_only(dataset, metric)
        sign = 1 if self.metric(metric).direction == "minimize" else -1
        return sorted(means, key=lambda name: (name in flattered, sign * means[name]))

    @remembered
    def survivors_only(self, dataset: str, metric: str) -> set[str]:
        """The conditions that failed on a seed where another did not, so that their means do not compare."""
        failed = {name: self.failed(name, dataset, metric) for name in self._cells.get((dataset, metric), {})}
        common = set.intersection(*failed.values()) if failed else set()
        return {name for name, seeds in failed.items() if seeds != common}

    @remembered
    def ranks(self, dataset: str, metric: str) -> dict[str, int]:
        """From 1, best first, with equal means sharing a rank. None without a direction, or for survivors only."""
        if self.metric(metric).direction == "none":
            return {}
        means, flattered = self.means(dataset, metric), self.survivors_only(dataset, metric)
        ranks: dict[str, int] = {}
        rank, previous = 0, np.inf
        for position, name in enumerate(self.ranking(dataset, metric)[: len(means) - len(flattered)], 1):
            if abs(means[name] - previous) > ROUNDING * abs(means[name]):
                rank, previous = position, means[name]
            ranks[name] = rank
        return ranks

    def curve(self, condition: str, dataset: str, metric: str) -> pd.DataFrame:
        """The columns step, mean, std and n, with a row for each step. Empty if no steps were reported."""
        rows: pd.DataFrame = self._stepped.iloc[self._curves.get((dataset, metric, condition), [])]
        by_seed = rows.groupby(["step", "seed"])["value"].mean()
        return by_seed.groupby("step").agg(mean="mean", std="std", n="count").reset_index()

    @remembered
    def has_curves(self, metric: str) -> bool:
        return self._stepped["step"][self._stepped["metric"] == metric].nunique() > 1

    @property
    def replicate(self) -> str:
        """What a paper calls one seed."""
        return self.plan.replication_unit if self.plan.replication_unit in ("fold", "run", "subject") else "seed"

    @remembered
    def non_finite(self) -> list[tuple[str, str, str, int]]:
        """Dataset, metric, condition and seed of each value that was left out."""
        return self._final.index[self._final.isna()].tolist()

    @remembered
    def style(self, dataset: str, metric: str) -> NumberStyle:
        """How the paper prints values of this metric on this dataset."""
        metric = mean_of(metric)
        means = list(self.means(dataset, metric).values())
        whole = (self.seed_count == 1 or self.plan.deterministic) and all(mean.is_integer() for mean in means)
        # Single values are read across the levels of a grid, where two digits hide a trend.
        least = 3 if self.plan.factors and self.seed_count == 1 else 2
        return NumberStyle.suiting(means, unit_scale=self.metric(metric).unit_scale, whole=whole, least_digits=least)

    @cached_property
    def seed_count(self) -> int:
        """The most seeds that any condition has."""
        return max((cell.n for cells in self._cells.values() for cell in cells.values()), default=0)

    @cached_property
    def completed(self) -> list[tuple[str, str, int]]:
        """Condition, dataset and seed of each trial that gave a value."""
        rows = self._finite.index.to_frame(index=False)[["condition", "dataset", "seed"]].drop_duplicates()
        return sorted(rows.itertuples(index=False, name=None))

    def trial_keys(self) -> dict[tuple[str, str], list[str]]:
        """The trials behind each condition and dataset."""
        keys = self._reportable.groupby(["condition", "dataset"], observed=True)["trial"].unique()
        return {cell: list(own) for cell, own in zip(keys.index.tolist(), keys.tolist(), strict=True)}

    @cached_property
    def content_hash(self) -> str:
        """Unlike the fingerprint, it changes with any value or label."""
        rows = pd.util.hash_pandas_object(self._frame, index=False).to_numpy()
        return digest(self.plan, sha256(rows.tobytes()).hexdigest(), [result.key for result in self.failures])

    def to_frame(self) -> pd.DataFrame:
        """Every row, of all splits and steps."""
        frame = self._frame.astype(dict.fromkeys(self._frame.select_dtypes("category"), object))
        return frame.assign(**{factor.name: frames.typed(frame[factor.name], factor) for factor in self.plan.factors})

    @remembered
    def to_csv(self) -> str:
        return frames.to_csv(self._frame, self.plan.factors)

    @cached_property
    def _labels(self) -> dict[str, str]:
        plan = self.plan
        return {item.name: item.label for items in (plan.metrics, plan.datasets, plan.conditions) for item in items}

    @cached_property
    def _planned_datasets(self) -> dict[str, Dataset]:
        return {dataset.name: dataset for dataset in self.plan.datasets}

    @cached_property
    def _final(self) -> "pd.Series[float]":
        return frames.final_values(self._reportable)

    @cached_property
    def _finite(self) -> "pd.Series[float]":
        """Sorted, so the seeds of a cell lie together."""
        return self._final.dropna()

    @cached_property
    def _by_seed(self) -> np.ndarray:
        return np.rec.fromarrays([self._finite.index.get_level_values("seed"), self._finite])

    @cached_property
    def _cells(self) -> dict[tuple[str, str], dict[str, Any]]:
        """The rows of `_statistics` by dataset and metric, and then by condition in the plan's order."""
        order = {name: position for position, name in enumerate(self.conditions)}
        rows: Iterable[Any] = self._statistics().reset_index().itertuples(index=False)
        cells: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        for row in sorted(rows, key=lambda row: order[row.condition]):
            cells[row.dataset, row.metric][row.condition] = row
        return dict(cells)

    def _statistics(self) -> pd.DataFrame:
        """Of all cells in one pass: the fields of `Summary`, and where a cell's values stop in `_finite`."""
        table = _described(self._finite)
        datasets = table.index.get_level_values("dataset")
        draws = table[["n", "std"]].astype(float)
        if (inner := datasets.isin(self._with_splits)).any():
            draws.loc[inner] = _described(self._splits)[["n", "std"]].reindex(table.index[inner]).to_numpy(dtype=float)
        overlaps = datasets.map({name: overlap(self.dataset(name)) for name in self.datasets}).to_numpy(dtype=float)
        limits = datasets.map({name: most_degrees(self.dataset(name)) for name in self.datasets}).to_numpy(dtype=float)
        count, deviation = draws.to_numpy().T
        sem = standard_error(deviation**2, count, overlaps)
        margin = sem * t_quantile(np.minimum(count - 1, limits))
        weakness = self._reportable["provenance"].cat.set_categories(list(_STRONGEST_FIRST)).cat.codes
        weakest = weakness.groupby([self._reportable[name] for name in frames.CELL], observed=True).max()
        return table.assign(
            sem=sem,
            ci_low=table["mean"] - margin,
            ci_high=table["mean"] + margin,
            provenance=np.array(_STRONGEST_FIRST, dtype=object)[weakest.reindex(table.index).to_numpy(dtype=int)],
            stop=table["n"].cumsum(),
        )

    @cached_property
    def _with_splits(self) -> list[str]:
        return [name for name in self.datasets if splits_within_trials(self.dataset(name))]

    @cached_property
    def _splits(self) -> "pd.Series[float]":
        rows = self._reportable[self._reportable["dataset"].isin(self._with_splits)]
        values = frames.final_values(rows, "unit").dropna()
        return values[values.groupby([*frames.CELL, "seed"], observed=True).transform("size") > 1]

    @cached_property
    def _split_positions(self) -> dict[Any, Any]:
        return self._splits.groupby(["dataset", "metric"], observed=True).indices

    @cached_property
    def _failed_seeds(self) -> dict[TrialName, set[int]]:
        """A trial that failed counts for every metric, and for every level that it would have returned."""
        seeds = defaultdict(set)
        for result in self.failures:
            levels = {name: setting_text(level) for name, level in result.levels.items()}
            seeds[self.crossing.trial(result.condition, result.dataset, levels)].add(result.seed)
        return seeds

    @cached_property
    def _blank_seeds(self) -> dict[tuple[str, str, str], set[int]]:
        seeds = defaultdict(set)
        for dataset, metric, condition, seed in self.non_finite():
            seeds[dataset, metric, condition].add(seed)
        return seeds

    @cached_property
    def _stepped(self) -> pd.DataFrame:
        rows = self._reportable
        return rows[rows["step"].notna() & rows["value"].abs().lt(np.inf)]

    @cached_property
    def _curves(self) -> dict[Any, Any]:
        return self._stepped.groupby(frames.CELL, observed=True).indices


def _described(values: "pd.Series[float]") -> pd.DataFrame:
    grouped = values.groupby(frames.CELL, observed=True)
    table: pd.DataFrame = grouped.agg(["count", "mean", "std", "median", "min", "max"]).rename(columns={"count": "n"})
    return table.assign(std=table["std"].mask(table["std"] <= ROUNDING * table["mean"].abs(), 0.0))


def given_spread(trials: Measurements, metric: str) -> str:
    """Empty if the metric came with none."""
    return next((metric + ending for ending in (DEVIATION, STANDARD_ERROR) if metric + ending in trials.metrics), "")


def mean_of(metric: str) -> str:
    """The metric itself, unless it is a given spread."""
    return metric.removesuffix(DEVIATION).removesuffix(STANDARD_ERROR)


def measured_metrics(trials: Measurements) -> list[str]:
    return [name for name in trials.metrics if mean_of(name) == name]


@dataclass(frozen=True)
class Standing:
    mean_rank: float
    datasets_won: int
    """Shared first places included."""
    datasets: int


def standings(trials: Measurements, metric: str) -> dict[str, Standing]:
    """Over all datasets, best first. A condition that missed datasets follows those that faced more."""
    ranks = defaultdict(list)
    for dataset in trials.datasets:
        for name, rank in trials.ranks(dataset, metric).items():
            ranks[name].append(rank)
    order = sorted(ranks, key=lambda name: (-len(ranks[name]), fmean(ranks[name])))
    return {name: Standing(fmean(ranks[name]), ranks[name].count(1), len(ranks[name])) for name in order}


def first_alike(trials: Measurements, name: str, candidates: list[str]) -> str:
    """The first that is at the same level of every shared factor. A lone method has only its own levels to meet."""
    levels = trials.crossing.variant("condition", name).levels
    if len(trials.plan.conditions) == 1:
        return candidates[0]

    def alike(other: str) -> bool:
        theirs = trials.crossing.variant("condition", other).levels
        return all(levels.get(factor, level) == level for factor, level in theirs.items())

    return next(filter(alike, candidates), name)
