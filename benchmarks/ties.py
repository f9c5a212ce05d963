"""How often a true tie is called significant, and a true gap is found, in each design: `python benchmarks/ties.py`.

Two classifiers of one kind each see five features of their own. With equal signal in both sets they tie over all data
sets, though on any one of them one is ahead by luck, and resampling that data set cannot average the luck away.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq

from arc_jupyter.evidence.statistics import ALPHA, estimate
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.schema.sweep import Condition, Dataset, Metric, Resampling, Supervised, Sweep

SIMULATIONS, ROWS, FEATURES, SEEDS = 2000, 150, 5, 10
ROWS_OF_A_UNIT = 3
MOST_FALSE, LEAST_POWER = 0.10, 0.80
TIE, GAP = (0.8, 0.8), (0.9, 0.7)
"""The true accuracies."""

Array = NDArray[np.float64]
Rows = NDArray[np.intp]
Classifier = Callable[[Array, Rows, Rows], Array]
UNITS = np.arange(ROWS) // ROWS_OF_A_UNIT
LABELS = UNITS % 2


def nearest_mean(features: Array, train: Rows, test: Rows) -> Array:
    """Its accuracy in each simulation. It hardly depends on the training rows."""
    zero, one = (features[:, train[LABELS[train] == label]].mean(axis=1, keepdims=True) for label in (0, 1))
    predicted = ((features[:, test] - (zero + one) / 2) * (one - zero)).sum(axis=2) > 0
    return np.asarray((predicted == LABELS[test]).mean(axis=1))


def nearest_neighbour(features: Array, train: Rows, test: Rows) -> Array:
    known = features[:, train]
    closeness = features[:, test] @ known.transpose(0, 2, 1) - (known**2).sum(axis=2)[:, None] / 2
    return np.asarray((LABELS[train][closeness.argmax(axis=2)] == LABELS[test]).mean(axis=1))


@dataclass(frozen=True)
class Design:
    dataset: Dataset
    splits: list[tuple[int, str, Rows, Rows]]
    """Seed, unit, training rows and test rows."""

    @property
    def is_fresh(self) -> bool:
        return self.dataset.origin == "generated"

    def draw(self, signal: float, count: int, random: np.random.Generator) -> Array:
        noise = random.standard_normal((count, ROWS, FEATURES))
        if self.dataset.supervised and self.dataset.supervised.group:
            noise = (noise + random.standard_normal(noise.shape)[:, UNITS]) / np.sqrt(2)
        return np.asarray(noise + signal * LABELS[:, None])


def held_out(group: str = "", time: str = "", *, fresh: bool = False) -> Design:
    """The harness's own splits, at its default share."""
    supervised = Supervised(task="classification", group=group, time=time)
    frame = pd.DataFrame({"unit": UNITS, "day": np.arange(ROWS), "target": LABELS})
    table = LabelledTable(frame, supervised, "simulated")
    parts = [table.split(seed) for seed in range(SEEDS)]
    fixed = Dataset(name="d", label="d", origin="user", supervised=supervised)
    splits = [(seed, "", part["train"], part["test"]) for seed, part in enumerate(parts)]
    return Design(Dataset(name="d", label="d") if fresh else fixed, splits)


def cross_validated(folds: int, repeats: int) -> Design:
    random, splits = np.random.default_rng(1), []
    for seed in range(repeats):
        order = random.permutation(ROWS)
        order = order[np.argsort(LABELS[order], kind="stable")]
        for fold in range(folds):
            test = order[fold::folds]
            splits.append((seed, str(fold), np.setdiff1d(order, test), test))
    resampling = Resampling(scheme="cross_validation", held_out=1 / folds)
    return Design(Dataset(name="d", label="d", origin="user", resampling=resampling), splits)


def signal_for(accuracy: float, design: Design, classifier: Classifier) -> float:
    def excess(signal: float) -> float:
        features = design.draw(signal, 1000, np.random.default_rng(2))
        return float(classifier(features, *design.splits[0][2:]).mean()) - accuracy

    return float(brentq(excess, 0, 3, xtol=0.002))


def simulate(
    design: Design, classifier: Classifier, accuracies: tuple[float, float], count: int
) -> tuple[float, float]:
    """The share of simulations that the registry calls significant, and the share that a plain paired test would."""
    random, scores = np.random.default_rng(0), {}
    for name, accuracy in zip("ab", accuracies, strict=True):
        signal = signal_for(accuracy, design, classifier)
        features = design.draw(signal, count, random)
        scores[name] = np.column_stack(
            [
                classifier(design.draw(signal, count, random) if design.is_fresh else features, train, test)
                for _, _, train, test in design.splits
            ]
        )
    plain = estimate(scores["a"], scores["b"], paired=True).p_different() < ALPHA
    found = trials_of(design, scores).comparisons().query("condition == 'a'")
    return float(found["significant"].mean()), float(plain.mean())


def trials_of(design: Design, scores: dict[str, Array]) -> Trials:
    """Each simulation is a dataset of one sweep."""
    names = [f"d{number}" for number in range(len(scores["a"]))]
    rows = [
        pd.DataFrame({"condition": name, "dataset": names, "seed": seed, "unit": unit, "value": values[:, column]})
        for name, values in scores.items()
        for column, (seed, unit, _, _) in enumerate(design.splits)
    ]
    plan = Sweep(
        conditions=[Condition(name=name, label=name) for name in scores],
        datasets=[design.dataset.model_copy(update={"name": name}) for name in names],
        metrics=[Metric(name="accuracy", label="Accuracy", direction="maximize")],
        primary_metric="accuracy",
        seeds=sorted({seed for seed, *_ in design.splits}),
    )
    return Trials(pd.concat(rows).assign(metric="accuracy"), plan)


def main(count: int = SIMULATIONS) -> int:
    designs = {
        "fresh data": held_out(fresh=True),
        "holdout": held_out(),
        "5-fold": cross_validated(5, 1),
        "10-fold": cross_validated(10, 1),
        "repeated 5-fold": cross_validated(5, SEEDS),
        "grouped": held_out("unit"),
        "by time": held_out(time="day"),
        "grouped, by time": held_out("unit", "day"),
    }
    print(f"Of {count} simulations. Targets: ties at most {MOST_FALSE:.0%}, power at least {LEAST_POWER:.0%}.")
    missed = False
    for name, design in designs.items():
        for classifier in (nearest_mean, nearest_neighbour):
            (false, plain), (power, _) = (simulate(design, classifier, truth, count) for truth in (TIE, GAP))
            # A split by time only ever tests the last quarter of the rows, too few for any test to reach that power.
            by_time = design.dataset.supervised is not None and design.dataset.supervised.time != ""
            met = false <= MOST_FALSE and (by_time or power >= LEAST_POWER)
            missed |= not met
            figures = f"ties {false:6.1%} (uncorrected {plain:5.1%})  power {power:6.1%}"
            print(f"{name:<16} {classifier.__name__:<18} {figures}{'' if met else '  missed'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
