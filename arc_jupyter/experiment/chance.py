"""Classifiers that have learnt nothing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.sandbox.bundled import load_bundled
from arc_jupyter.sandbox.data import find_user_data
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.schema.experiment import Failure
from arc_jupyter.schema.sweep import Sweep

_MARGIN = 0.02
_CLEARLY_LEARNT = 0.3


def chance_levels(plan: Sweep, user_data: Sequence[Path]) -> dict[str, float]:
    """The accuracy of always naming the commonest class, for each dataset whose labels are at hand."""
    levels = {}
    for dataset in plan.datasets if _accuracy(plan) else []:
        if dataset.supervised and dataset.supervised.task == "classification" and dataset.origin != "download":
            if dataset.origin == "bundled":
                labels = LabelledTable(load_bundled(dataset.location), dataset.supervised, dataset.location).labels
            else:
                path = find_user_data(dataset, user_data)
                labels = LabelledTable.read(path, dataset.supervised, dataset.location).labels
            levels[dataset.name] = float(np.bincount(labels).max() / len(labels))
    return levels


def at_chance(registry: Trials, levels: dict[str, float]) -> list[Failure]:
    """A baseline or an ablation may be meant to guess, so only the proposed conditions count, at their best level."""
    plan = registry.plan
    best: dict[tuple[str, str], float] = {}
    for dataset in registry.datasets:
        for name, mean in registry.means(dataset, _accuracy(plan)).items():
            planned = (
                registry.crossing.variant("condition", name).base,
                registry.crossing.variant("dataset", dataset).base,
            )
            best[planned] = max(mean, best.get(planned, mean))

    # Chance can be the right answer on the user's data. It is a fault only where another method shows it is not.
    learnable = {dataset.name for dataset in plan.datasets if dataset.origin == "bundled"}
    learnable |= {
        dataset
        for (_, dataset), mean in best.items()
        if dataset in levels and mean > levels[dataset] + _CLEARLY_LEARNT * (1 - levels[dataset])
    }
    levels = {dataset: level for dataset, level in levels.items() if dataset in learnable}

    def guesses(name: str) -> bool:
        return all(
            best.get((name, dataset), np.inf) <= level + _MARGIN * (1 - level) for dataset, level in levels.items()
        )

    names = [
        condition.name for condition in plan.conditions if condition.role == "proposed" and guesses(condition.name)
    ]
    if not (levels and names):
        return []
    cause = f"The accuracy of {', '.join(names)} is no better than chance."
    return [Failure(kind="unstable_training", signature=f"unstable_training: {cause}", cause=cause, conditions=names)]


def _accuracy(plan: Sweep) -> str:
    return next((metric.name for metric in plan.metrics if metric.scorer == "accuracy"), "")
