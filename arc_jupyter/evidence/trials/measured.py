"""Every measured value of a study, and all that follows from those values."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from arc_jupyter.evidence.formatting import NumberStyle
from arc_jupyter.evidence.statistics import ROUNDING, Comparison, Family, Summary, defined, seed_matrix, t_quantile
from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.fingerprint import fingerprint
from arc_jupyter.evidence.trials.references import Entry, Kind, References, UnknownReference
from arc_jupyter.journal.files import DamagedFile, digest, file_digest
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.plan import Metric, Sweep
from arc_jupyter.schema.trials import Provenance

__all__ = ["Comparison", "Entry", "Summary", "Trials", "UnknownReference"]

_STRONGEST_FIRST: tuple[Provenance, ...] = get_args(Provenance)


class Trials:
    """Read-only. Statistics are computed when first asked for, and kept.

    A value is that of a trial's last step, on the test split or on none. Values that are not finite are left out.
    """

    def __init__(self, frame: pd.DataFrame, plan: Sweep) -> None:
        self.plan = plan
        self._frame = frames.complete(frame)
        self._families: dict[tuple[str, str], Family] = {}
        self._styles: dict[tuple[str, str], NumberStyle] = {}

    @classmethod
    def load(cls, root: Path, evidence: Evidence) -> "Trials":
        path = root / evidence.required_results.path
        if not path.is_file() or file_digest(path) != evidence.required_results.sha256:
            raise DamagedFile(
                f"{path} is missing, or has changed since it was measured.",
                "Restore it from a backup, or run the stage that wrote it again.",
            )
        return cls(frames.from_csv(path), evidence.required_plan)

    def on_split(self, split: str) -> "Trials":
        """The rows of another split, such as "validation", as a registry of their own."""
        rows = self._frame[self._frame["split"] == frames.split_name(split)]
        return Trials(rows.assign(split=""), self.plan)

    @cached_property
    def conditions(self) -> list[str]:
        """Those that have values, in the plan's order. So are `datasets` and `metrics`."""
        return self._measured("condition", (condition.name for condition in self.plan.conditions))

    @cached_property
    def datasets(self) -> list[str]:
        return self._measured("dataset", (dataset.name for dataset in self.plan.datasets))

    @cached_property
    def metrics(self) -> list[str]:
        return self._measured("metric", (metric.name for metric in self.plan.metrics))

    @cached_property
    def baselines(self) -> list[str]:
        return [c.name for c in self.plan.conditions if c.role == "baseline" and c.name in self.conditions]

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    def metric(self, name: str) -> Metric:
        """As planned. A metric that only the trials name has no direction."""
        planned = next((metric for metric in self.plan.metrics if metric.name == name), None)
        return planned or Metric(name=name, label=name, direction="none")

    def values(self, condition: str, dataset: str, metric: str) -> dict[int, float]:
        """By seed."""
        cell = self._cells.get((dataset, metric), {}).get(condition)
        if cell is None:
            return {}
        stop = self._columns["stop"][cell]
        part = slice(stop - self._columns["count"][cell], stop)
        return dict(zip(self._seeds[part].tolist(), self._finite.to_numpy()[part].tolist(), strict=True))

    def summary(self, condition: str, dataset: str, metric: str) -> Summary | None:
        cell = self._cells.get((dataset, metric), {}).get(condition)
        if cell is None:
            return None
        row = {name: column[cell] for name, column in self._columns.items()}
        return Summary(
            n=row["count"],
            mean=row["mean"],
            std=defined(row["std"]),
            sem=defined(row["sem"]),
            median=row["median"],
            min=row["min"],
            max=row["max"],
            ci_low=defined(row["mean"] - row["margin"]),
            ci_high=defined(row["mean"] + row["margin"]),
            provenance=_STRONGEST_FIRST[row["weakness"]],
        )

    def means(self, dataset: str, metric: str) -> dict[str, float]:
        """By condition."""
        return {name: self._columns["mean"][cell] for name, cell in self._cells.get((dataset, metric), {}).items()}

    def compare(self, condition: str, against: str, dataset: str, metric: str) -> Comparison | None:
        names = list(self._cells.get((dataset, metric), ()))
        if condition == against or condition not in names or against not in names:
            return None
        if (dataset, metric) not in self._families:
            self._families[dataset, metric] = Family(
                seed_matrix([self.values(name, dataset, metric) for name in names]),
                paired=self.plan.paired,
                tested=not self.plan.deterministic,
                minimize=self.metric(metric).direction == "minimize",
            )
        return self._families[dataset, metric].compare(names.index(condition), names.index(against))

    def ranking(self, dataset: str, metric: str) -> list[str]:
        """Best mean first; highest first if the metric has no direction."""
        means = self.means(dataset, metric)
        return sorted(means, key=means.__getitem__, reverse=self.metric(metric).direction != "minimize")

    def ranks(self, dataset: str, metric: str) -> dict[str, int]:
        """From 1, best first, with equal means sharing a rank. Empty if the metric has no direction."""
        if self.metric(metric).direction == "none":
            return {}
        means = self.means(dataset, metric)
        ranks: dict[str, int] = {}
        rank, previous = 0, np.inf
        for position, name in enumerate(self.ranking(dataset, metric), 1):
            if abs(means[name] - previous) > ROUNDING * abs(means[name]):
                rank, previous = position, means[name]
            ranks[name] = rank
        return ranks

    def curve(self, condition: str, dataset: str, metric: str) -> pd.DataFrame:
        """The columns step, mean, std and n, with a row for each step. Empty if no steps were reported."""
        rows = self._stepped.iloc[self._curves.get((dataset, metric, condition), [])]
        by_seed = rows.groupby(["step", "seed"])["value"].mean()
        return by_seed.groupby("step").agg(mean="mean", std="std", n="count").reset_index()

    def has_curves(self, metric: str) -> bool:
        return bool(self._stepped.loc[self._stepped["metric"] == metric, "step"].nunique() > 1)

    def non_finite(self) -> list[tuple[str, str, str, int]]:
        """Dataset, metric, condition and seed of each value that was left out."""
        return self._final.index[self._final.isna()].tolist()

    def style(self, dataset: str, metric: str) -> NumberStyle:
        """How the paper prints values of this metric on this dataset."""
        if (dataset, metric) not in self._styles:
            means = list(self.means(dataset, metric).values())
            whole = (self.seed_count == 1 or self.plan.deterministic) and all(mean.is_integer() for mean in means)
            fraction = self.metric(metric).unit_scale
            self._styles[dataset, metric] = NumberStyle.suiting(means, unit_scale=fraction, whole=whole)
        return self._styles[dataset, metric]

    @cached_property
    def seed_count(self) -> int:
        """The most seeds that any condition has."""
        return max(self._columns["count"], default=0)

    @cached_property
    def completed(self) -> list[tuple[str, str, int]]:
        """Condition, dataset and seed of each trial that gave a value."""
        rows = self._finite.index.to_frame(index=False)[["condition", "dataset", "seed"]].drop_duplicates()
        return sorted(rows.itertuples(index=False, name=None))

    def parameters(self) -> dict[str, bool | int | float | str]:
        """The settings, by what follows `setting.` in their keys."""
        return dict(self._references.settings)

    def key(self, condition: str, dataset: str, metric: str, statistic: str, against: str = "") -> str:
        """The reference key for these names. The dataset is empty for a statistic over all of them."""
        return self._references.key(condition, dataset, metric, statistic, against)

    def slug(self, kind: Kind, name: str) -> str:
        """The name as keys spell it."""
        return self._references.slugs[kind][name]

    def resolve(self, key: str) -> Entry:
        return self._references.resolve(key)

    def fingerprint(self) -> str:
        """A hash of what the evidence says, which a rerun on another machine reproduces."""
        return self._fingerprint

    @cached_property
    def content_hash(self) -> str:
        """Unlike the fingerprint, it changes with any value or label."""
        rows = pd.util.hash_pandas_object(self._frame, index=False).to_numpy()
        return digest(self.plan, sha256(rows.tobytes()).hexdigest())

    def to_frame(self) -> pd.DataFrame:
        """Every row, of all splits and steps."""
        return self._frame.astype(dict.fromkeys(self._frame.select_dtypes("category"), object))

    def to_csv(self) -> str:
        return frames.to_csv(self._frame)

    def _measured(self, level: str, planned: Iterable[str]) -> list[str]:
        present = set(self._finite.index.unique(level))
        return [name for name in dict.fromkeys([*planned, *sorted(present)]) if name in present]

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self)

    @cached_property
    def _references(self) -> References:
        return References(self)

    @cached_property
    def _labels(self) -> dict[str, str]:
        plan = self.plan
        return {item.name: item.label for items in (plan.metrics, plan.datasets, plan.conditions) for item in items}

    @cached_property
    def _reportable(self) -> pd.DataFrame:
        return frames.reportable(self._frame)

    @cached_property
    def _final(self) -> "pd.Series[float]":
        return frames.final_values(self._reportable)

    @cached_property
    def _finite(self) -> "pd.Series[float]":
        """Sorted, so the seeds of a cell lie together."""
        return self._final.dropna()

    @cached_property
    def _seeds(self) -> np.ndarray:
        return self._finite.index.get_level_values("seed").to_numpy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        """The statistics of every cell, in one pass."""
        grouped = self._finite.groupby(frames.CELL, observed=True)
        table: pd.DataFrame = grouped.agg(["count", "mean", "std", "median", "min", "max"])
        table["std"] = table["std"].mask(table["std"] <= ROUNDING * table["mean"].abs(), 0.0)
        table["sem"] = table["std"] / np.sqrt(table["count"])
        table["margin"] = table["sem"] * t_quantile(table["count"].to_numpy(dtype=float) - 1)
        table["stop"] = table["count"].cumsum()
        weakness = self._reportable["provenance"].cat.set_categories(list(_STRONGEST_FIRST)).cat.codes
        weakest = weakness.groupby([self._reportable[name] for name in frames.CELL], observed=True).max()
        return table.assign(weakness=weakest.reindex(table.index))

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        return {name: self._table[name].tolist() for name in self._table.columns}

    @cached_property
    def _cells(self) -> dict[tuple[str, str], dict[str, int]]:
        """Where each condition's statistics are, by dataset and metric."""
        order = {name: position for position, name in enumerate(self.conditions)}
        cells: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for position, (dataset, metric, name) in sorted(enumerate(self._table.index), key=lambda at: order[at[1][2]]):
            cells[dataset, metric][name] = position
        return dict(cells)

    @cached_property
    def _stepped(self) -> pd.DataFrame:
        rows = self._reportable
        return rows[rows["step"].notna() & rows["value"].abs().lt(np.inf)]

    @cached_property
    def _curves(self) -> dict[tuple[str, str, str], list[int]]:
        return cast("dict[tuple[str, str, str], list[int]]", self._stepped.groupby(frames.CELL, observed=True).indices)
