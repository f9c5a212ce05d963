"""How often a true tie is called significant, and a true gap is found, in each design: `python benchmarks/ties.py`.

Two classifiers of one kind each see five features of their own. With equal signal in both sets they tie over all data
sets, though on any one of them one is ahead by luck, and resampling that data set cannot average the luck away.

Name designs as arguments to run only those.

The oracle sees the same t statistics, and sets the critical value afterwards: the lowest at which none of the
classifiers has more than 5% of its ties called significant. No valid test of that statistic has more power.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq

from arc_jupyter.evidence.statistics import ALPHA, estimate
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.resampling import least_seeds, most_degrees, overlap
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Resampling, Supervised, Sweep

SIMULATIONS, ROWS, FEATURES, FRESH_SEEDS = 2000, 150, 5, 10
ROWS_OF_A_UNIT, THROUGH_THE_REGISTRY = 3, 5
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


def stump(features: Array, train: Rows, test: Rows) -> Array:
    """A tree of one cut. Which feature it cuts changes with the training rows."""
    known = features[:, train].transpose(0, 2, 1)
    order = known.argsort(axis=2)
    gain = (1 - 2 * LABELS[train])[order].cumsum(axis=2)[:, :, :-1]
    feature, place = np.divmod(gain.reshape(len(gain), -1).argmax(axis=1), len(train) - 1)
    each = np.arange(len(features))
    cut = sum(known[each, feature, order[each, feature, place + side]] for side in (0, 1)) / 2
    return np.asarray(((features[each, :, feature][:, test] > cut[:, None]) == LABELS[test]).mean(axis=1))


CLASSIFIERS = (nearest_mean, nearest_neighbour, stump)


@dataclass(frozen=True)
class Design:
    dataset: Dataset
    splits: list[tuple[int, str, Rows, Rows]]
    """Seed, unit, training rows and test rows."""
    too_little: str = ""
    """Why no valid test may have the power. That excuses a miss only where the oracle misses too."""

    @property
    def is_fresh(self) -> bool:
        return self.dataset.origin == "generated"

    def draw(self, signal: float, count: int, random: np.random.Generator) -> Array:
        noise = random.standard_normal((count, ROWS, FEATURES))
        if self.dataset.supervised and self.dataset.supervised.group:
            noise = (noise + random.standard_normal(noise.shape)[:, UNITS]) / np.sqrt(2)
        return np.asarray(noise + signal * LABELS[:, None])


def held_out(*, fresh: bool = False, **fields: str | float) -> Design:
    """The harness's own splits, with the fewest seeds that a plan may have."""
    supervised = Supervised.model_validate({"task": "classification", **fields})
    frame = pd.DataFrame({"unit": UNITS, "day": np.arange(ROWS), "target": LABELS})
    table = LabelledTable(frame, supervised, "simulated")
    fixed = Dataset(name="d", label="d", origin="user", supervised=supervised)
    parts = [table.split(100 + seed) for seed in range(FRESH_SEEDS if fresh else least_seeds(fixed))]
    splits = [(seed, "", part["train"], part["test"]) for seed, part in enumerate(parts)]
    return Design(Dataset(name="d", label="d") if fresh else fixed, splits)


def cross_validated(folds: int, repeats: int | None = None) -> Design:
    """By default, with the fewest repeats that a plan may have."""
    resampling = Resampling(scheme="cross_validation", held_out=1 / folds)
    dataset = Dataset(name="d", label="d", origin="user", resampling=resampling)
    random, splits = np.random.default_rng(101), []
    for seed in range(repeats or least_seeds(dataset)):
        order = random.permutation(ROWS)
        order = order[np.argsort(LABELS[order], kind="stable")]
        for fold in range(folds):
            test = order[fold::folds]
            splits.append((seed, str(fold), np.setdiff1d(order, test), test))
    return Design(dataset, splits)


def imported(folds: int, repeats: int) -> Design:
    """As a results file gives them: each fold is a seed."""
    resampling = Resampling(scheme="repeated_folds" if repeats > 1 else "split", held_out=1 / folds)
    splits = cross_validated(folds, repeats).splits
    return Design(
        Dataset(name="d", label="d", origin="user", resampling=resampling),
        [(seed, "", train, test) for seed, (_, _, train, test) in enumerate(splits)],
    )


def signal_for(accuracy: float, design: Design, classifier: Classifier) -> float:
    noise = design.draw(0, 1000, np.random.default_rng(2))

    def excess(signal: float) -> float:
        features = noise + signal * LABELS[:, None]
        return float(classifier(features, *design.splits[0][2:]).mean()) - accuracy

    return float(brentq(excess, 0, 4, xtol=0.002))


@dataclass(frozen=True)
class Outcome:
    significant: float
    """The share of simulations, as the registry tests them."""
    uncorrected: float
    """The same by a plain paired test."""
    t: Array


def simulate(design: Design, classifier: Classifier, accuracies: tuple[float, float], count: int) -> Outcome:
    random, scores = np.random.default_rng(100), {}
    signals = {accuracy: signal_for(accuracy, design, classifier) for accuracy in set(accuracies)}
    for name, signal in zip("ab", (signals[accuracy] for accuracy in accuracies), strict=True):
        features = design.draw(signal, count, random)
        scores[name] = np.column_stack(
            [
                classifier(design.draw(signal, count, random) if design.is_fresh else features, train, test)
                for _, _, train, test in design.splits
            ]
        )
    plain = estimate(scores["a"], scores["b"], paired=True)
    corrected = estimate(scores["a"], scores["b"], paired=True, overlap=overlap(design.dataset))
    p = replace(corrected, degrees=np.minimum(corrected.degrees, most_degrees(design.dataset))).p_different()
    # The registry takes milliseconds for each data set, so it tests only a few, and must agree on those.
    few = trials_of(design, {name: values[:THROUGH_THE_REGISTRY] for name, values in scores.items()})
    printed = few.comparisons().query("condition == 'a'")["p_adjusted"]
    np.testing.assert_allclose(printed.to_numpy(dtype=float), p[:THROUGH_THE_REGISTRY], atol=1e-9)
    t = np.abs(plain.beyond(0)) / np.where(plain.error, plain.error, np.inf)
    return Outcome(float((p < ALPHA).mean()), float((plain.p_different() < ALPHA).mean()), t)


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


def main(*chosen: str, count: int = SIMULATIONS) -> int:
    designs = {
        "fresh data": held_out(fresh=True),
        "holdout": held_out(),
        "5-fold, twice": cross_validated(5),
        "10-fold, thrice": cross_validated(10),
        "5-fold, ten times": cross_validated(5, 10),
        "file, 5-fold, ten times": imported(5, 10),
        "file, 10-fold, thrice": imported(10, 3),
        "file, 10-fold, once": replace(imported(10, 1), too_little="there are ten numbers"),
        "grouped": held_out(group="unit"),
        "by time": held_out(time="day"),
        "grouped, by time": replace(held_out(group="unit", time="day"), too_little="13 units are tested"),
        "5-fold, once": replace(cross_validated(5, 1), too_little="there are five numbers"),
        "10-fold, once": replace(cross_validated(10, 1), too_little="there are ten numbers"),
        "grouped, a quarter": replace(held_out(group="unit", test_fraction=0.25), too_little="12 units are tested"),
    }
    print(f"Of {count} simulations. Targets: ties at most {MOST_FALSE:.0%}, power at least {LEAST_POWER:.0%}.")
    missed = False
    for name in chosen or designs:
        design = designs[name]
        ties, gaps = ([simulate(design, each, truth, count) for each in CLASSIFIERS] for truth in (TIE, GAP))
        critical = max(np.quantile(tie.t, 1 - ALPHA) for tie in ties)
        for classifier, tie, gap in zip(CLASSIFIERS, ties, gaps, strict=True):
            oracle = float((gap.t > critical).mean())
            weak = gap.significant < LEAST_POWER
            excused = weak and design.too_little != "" and oracle < LEAST_POWER
            failed = tie.significant > MOST_FALSE or (weak and not excused)
            missed |= failed
            note = "missed" if failed else f"out of reach: {design.too_little}" if excused else ""
            print(
                f"{name:<24} {classifier.__name__:<18} ties {tie.significant:5.1%} (uncorrected {tie.uncorrected:5.1%})"
                f"  power {gap.significant:6.1%} (oracle {oracle:6.1%})  {note}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
