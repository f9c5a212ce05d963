"""A sweep's results as the rest of the package reads them: compared, tabulated and addressed by key."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import fields
from functools import cached_property
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter.evidence.keys import Entry
from arc_jupyter.evidence.statistics import ALPHA, Comparison, Summary
from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.compared import ComparedTrials, Pairing, main_pairings, outcomes, planned_pairings
from arc_jupyter.evidence.trials.factors import Side
from arc_jupyter.evidence.trials.references import Kind, References
from arc_jupyter.journal.files import DamagedFile, digest, file_digest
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


class Trials(ComparedTrials):
    @classmethod
    def load(cls, root: Path, evidence: Evidence) -> "Trials":
        path = root / evidence.required_results.path
        if not path.is_file() or file_digest(path) != evidence.required_results.sha256:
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

    def summaries(self) -> pd.DataFrame:
        """A row for each condition, dataset, level and metric, with the fields of `Summary` and the rank."""
        return summaries(self)

    def printed_values(self) -> Iterator[tuple[str, str]]:
        return self._references.printed_values()

    def comparisons(self) -> pd.DataFrame:
        """A row for each ordered pair of conditions on a dataset and metric, with the fields of `Comparison`."""
        return comparisons(self)

    def parameters(self) -> dict[str, bool | int | float | str]:
        """The settings, by what follows `setting.` in their keys."""
        return dict(self._references.settings)

    def key(self, condition: str, dataset: str, metric: str, statistic: str, against: str = "") -> str:
        """The reference key for these names. The dataset is empty for a statistic over all of them."""
        return self._references.key(condition, dataset, metric, statistic, against)

    def slug(self, kind: Kind, name: str) -> str:
        """The name as keys spell it."""
        return self._references.slug(kind, name)

    def resolve(self, key: str) -> Entry:
        return self._references.resolve(key)

    def fingerprint(self) -> str:
        """A hash of what the evidence says, which a rerun on another machine reproduces."""
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self)

    @cached_property
    def _references(self) -> References:
        return References(self)


def summaries(trials: ComparedTrials) -> pd.DataFrame:
    records = [
        (name, dataset, metric, *(getattr(summary, field) for field in _SUMMARY), ranks.get(name), summary.provenance)
        for metric in trials.metrics
        for dataset in trials.datasets
        for ranks in [trials.ranks(dataset, metric)]
        for name in trials.means(dataset, metric)
        if (summary := trials.summary(name, dataset, metric))
    ]
    table = pd.DataFrame(records, columns=["condition", "dataset", "metric", *_SUMMARY, "rank", "provenance"])
    kinds = dict.fromkeys(_SUMMARY, "float64") | {"n": "int64", "failed": "int64", "rank": "Int64"}
    return _with_factors(trials, table.astype(kinds), ["condition", "dataset"])


def comparisons(trials: ComparedTrials) -> pd.DataFrame:
    parts = list(_panels(trials))
    names = ["condition", "against", "dataset", "metric", *(field.name for field in fields(Comparison))]
    columns = {
        name: np.concatenate([part[name] for part in parts]) if parts else np.empty(0)
        for name in [*names, "planned", "shown"]
    }
    table = pd.DataFrame(columns).astype(dict.fromkeys([*names[:4], "test"], object))
    table.insert(len(names), "significant", table["p_adjusted"] < ALPHA)
    return _with_factors(trials, table, names[:3])


def _panels(trials: ComparedTrials) -> Iterator[dict[str, np.ndarray]]:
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


def _with_factors(trials: ComparedTrials, table: pd.DataFrame, named: Sequence[str]) -> pd.DataFrame:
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


def fingerprint(registry: ComparedTrials) -> str:
    """Trials completed, collapse flags, signs of comparisons and test outcomes. No timing, and no raw value."""

    def timed(metric: str) -> bool:
        return bool(metric) and registry.metric(metric).timing

    flags = sorted(
        (flag.check, sorted(flag.conditions), flag.dataset, flag.metric)
        for flag in check_collapse(registry)
        if flag.effect != "warn" and not timed(flag.metric)
    )
    signs = [
        (pairing, _sign(registry, pairing))
        for metric in registry.metrics
        if not timed(metric)
        for pairing in _pairings(registry, metric)
    ]
    results = [
        outcome.result
        for outcome in outcomes(registry)
        if not timed(outcome.test.metric)
        and (
            not outcome.contrast.is_plain
            or _sign(registry, Pairing(*outcome.contrast[:2], outcome.dataset, outcome.test.metric))
        )
    ]
    return digest(registry.completed, flags, signs, results)


def _pairings(registry: ComparedTrials, metric: str) -> list[Pairing]:
    """Chosen by the plan alone, since noise could change a choice by rank."""
    anchor = (registry.baselines or registry.conditions)[0]
    anchored = [Pairing(name, anchor, dataset, metric) for dataset in registry.datasets for name in registry.conditions]
    return planned_pairings(registry, metric) + anchored


def _sign(registry: ComparedTrials, pairing: Pairing) -> int:
    means = registry.means(pairing.dataset, pairing.metric)
    if pairing.condition not in means or pairing.against not in means:
        return 0
    diff = means[pairing.condition] - means[pairing.against]
    noise = _ABSOLUTE_NOISE + _RELATIVE_NOISE * max(map(abs, means.values()))
    return (diff > noise) - (diff < -noise)
