"""A sweep's results as the rest of the package reads them: compared, tabulated and addressed by key."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import fields
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter.evidence.statistics import ALPHA, Comparison, Summary
from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.compared import Pairing, main_pairings, outcomes
from arc_jupyter.evidence.trials.factors import Side
from arc_jupyter.evidence.trials.measurements import remembered
from arc_jupyter.evidence.trials.references import KeyedTrials
from arc_jupyter.journal.files import DamagedFile, digest, is_intact
from arc_jupyter.schema.evidence import Evidence

# Every stage and view loads the same trials, whose statistics are then worked out once.
_LAST_LOADED: dict[str, "Trials"] = {}
MOST_COMPARISONS = 50_000
"""Past this many pairs, the table keeps to those that were planned or are shown."""
RESERVED_COLUMNS = frozenset(
    {*frames.COLUMNS, "against", "rank", "significant", "planned", "shown"}
    | {field.name for record in (Summary, Comparison) for field in fields(record)} - {"n"}
)
"""No factor may take these names. One named n displaces the count of seeds to `n_seeds`."""
_SUMMARY = ["n", "failed", "mean", "std", "sem", "median", "min", "max", "ci_low", "ci_high"]
# Processors and linear algebra libraries disagree in the last digits, and iteration magnifies that.
_RELATIVE_NOISE = 1e-6
_ABSOLUTE_NOISE = 1e-12


class Trials(KeyedTrials):
    @classmethod
    def load(cls, root: Path, evidence: Evidence) -> "Trials":
        path = root / evidence.required_results.path
        if not is_intact(root, evidence.required_results):
            raise DamagedFile(
                f"{path} is missing, or has changed since it was measured.",
                "Restore it from a backup, or run the stage that wrote it again.",
            )
        key = digest(evidence.required_results.sha256, evidence.required_plan, evidence.failures)
        if (trials := _LAST_LOADED.get(key)) is None:
            trials = cls(frames.from_csv(path), *deepcopy((evidence.required_plan, evidence.failures)))
            _LAST_LOADED.clear()
            _LAST_LOADED[key] = trials
        return trials

    def on_split(self, split: str) -> "Trials":
        """The rows of another split, such as "validation", as a registry of their own."""
        rows = self._frame[self._frame["split"] == frames.split_name(split)]
        return Trials(rows.assign(split=""), self.plan, self.failures)

    def without_imported(self) -> "Trials":
        """A review can measure more beside the user's own values, which came from no trial."""
        return Trials(self._frame[self._frame["provenance"] != "imported"], self.plan, self.failures)

    @remembered
    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        return self.to_frame(), self.summaries(), self.comparisons()

    def summaries(self) -> pd.DataFrame:
        """A row for each condition, dataset, level and metric, with the fields of `Summary` and the rank."""
        records = [
            {"condition": name, "dataset": dataset, "metric": metric, "rank": self.ranks(dataset, metric).get(name)}
            | {field: getattr(summary, field) for field in [*_SUMMARY, "provenance"]}
            for metric, dataset in product(self.metrics, self.datasets)
            for name in self.means(dataset, metric)
            if (summary := self.summary(name, dataset, metric))
        ]
        table = pd.DataFrame(records, columns=["condition", "dataset", "metric", *_SUMMARY, "rank", "provenance"])
        kinds = dict.fromkeys(_SUMMARY, "float64") | {"n": "int64", "failed": "int64", "rank": "Int64"}
        return _with_factors(self, table.astype(kinds), ["condition", "dataset"])

    def comparisons(self) -> pd.DataFrame:
        """A row for each ordered pair of conditions on a dataset and metric, with the fields of `Comparison`."""
        parts = list(_panels(self))
        names = ["condition", "against", "dataset", "metric", *(field.name for field in fields(Comparison))]
        columns = {
            name: np.concatenate([part[name] for part in parts]) if parts else np.empty(0)
            for name in [*names, "planned", "shown"]
        }
        table = pd.DataFrame(columns).astype(dict.fromkeys([*names[:4], "test"], object))
        table.insert(len(names), "significant", table["p_adjusted"] < ALPHA)
        return _with_factors(self, table, names[:3])

    @remembered
    def fingerprint(self) -> str:
        """A hash of what the evidence says, which a rerun on another machine reproduces.

        That is: trials completed, collapse flags, signs of comparisons and test outcomes. No timing, and no raw value.
        """
        timed = {metric.name for metric in self.plan.metrics if metric.timing}
        flags = sorted(
            (flag.check, sorted(flag.conditions), flag.dataset, flag.metric)
            for flag in check_collapse(self)
            if flag.effect != "warn" and flag.metric not in timed
        )
        pairings = [pairing for metric in self.metrics if metric not in timed for pairing in _pairings(self, metric)]
        results = [
            one.result
            for one in outcomes(self)
            if one.test.metric not in timed
            if not one.contrast.is_plain or _sign(self, Pairing(*one.contrast[:2], one.dataset, one.test.metric))
        ]
        return digest(self.completed, flags, [(pairing, _sign(self, pairing)) for pairing in pairings], results)


def _panels(trials: Trials) -> Iterator[dict[str, np.ndarray]]:
    panels = {(d, metric): list(trials.means(d, metric)) for metric in trials.metrics for d in trials.datasets}
    every_pair = sum(len(names) * (len(names) - 1) for names in panels.values()) <= MOST_COMPARISONS
    planned = {(d, test.metric, frozenset(contrast[:2])) for test, d, contrast in trials.planned}
    for (dataset, metric), names in panels.items():
        shown = [(pairing.condition, pairing.against) for pairing in main_pairings(trials, metric, [dataset])]
        shown += [(second, first) for first, second in shown]
        if pairs := list(permutations(names, 2)) if every_pair else shown:
            is_shown = set(shown).__contains__
            yield trials.panel(dataset, metric).columns(pairs) | {
                "condition": np.array([pair[0] for pair in pairs], dtype=object),
                "against": np.array([pair[1] for pair in pairs], dtype=object),
                "dataset": np.full(len(pairs), dataset, dtype=object),
                "metric": np.full(len(pairs), metric, dtype=object),
                "planned": np.array([(dataset, metric, frozenset(pair)) in planned for pair in pairs]),
                "shown": np.array(list(map(is_shown, pairs))),
            }


def _with_factors(trials: Trials, table: pd.DataFrame, named: Sequence[str]) -> pd.DataFrame:
    """Names of combinations become the plan's names, and their levels follow them in columns."""
    crossing, bases, levels = trials.crossing, {}, {}
    for column in named:
        side: Side = "dataset" if column == "dataset" else "condition"
        variants = {name: crossing.variant(side, name) for name in table[column].unique()}
        bases[column] = table[column].map({name: variant.base for name, variant in variants.items()})
        for factor in crossing.factors[side]:
            texts = table[column].map({name: variant.levels.get(factor.name, "") for name, variant in variants.items()})
            levels[f"against_{factor.name}" if column == "against" else factor.name] = frames.typed(texts, factor)
    rest = table.drop(columns=list(named)).rename(columns={"n": "n_seeds"} if "n" in levels else {})
    return pd.concat([pd.DataFrame(bases | levels), rest], axis=1)


def _pairings(trials: Trials, metric: str) -> list[Pairing]:
    """Chosen by the plan alone, since noise could change a choice by rank."""
    anchor = (trials.baselines or trials.conditions)[0]
    planned = [(*c[:2], dataset) for test, dataset, c in trials.planned if test.metric == metric and c.against]
    anchored = [(name, anchor, dataset) for dataset in trials.datasets for name in trials.conditions]
    return [Pairing(*names, metric) for names in planned + anchored]


def _sign(trials: Trials, pairing: Pairing) -> int:
    means = trials.means(pairing.dataset, pairing.metric)
    if pairing.condition not in means or pairing.against not in means:
        return 0
    diff = means[pairing.condition] - means[pairing.against]
    noise = _ABSOLUTE_NOISE + _RELATIVE_NOISE * max(map(abs, means.values()))
    return (diff > noise) - (diff < -noise)
