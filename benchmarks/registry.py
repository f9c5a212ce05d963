"""Summarise a million measurements, beside a bare pandas groupby: `python benchmarks/registry.py`."""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Sweep
from arc_jupyter.skills.sweep_listing import briefing

SECONDS, MEGABYTES = 5, 1024
SHAPES = [(10, 10, 10, 1000), (50, 100, 10, 20)]
"""Conditions, datasets, metrics and seeds."""


def study(shape: tuple[int, int, int, int]) -> tuple[pd.DataFrame, Sweep]:
    conditions, datasets, metrics = ([f"{kind}{i}" for i in range(n)] for kind, n in zip("cdm", shape, strict=False))
    seeds = list(range(shape[-1]))
    index = pd.MultiIndex.from_product(
        [conditions, datasets, metrics, seeds], names=["condition", "dataset", "metric", "seed"]
    )
    frame = pd.DataFrame({"value": np.random.default_rng(0).normal(size=len(index))}, index=index).reset_index()
    return frame, Sweep(
        conditions=[Condition(name=name, label=name) for name in conditions],
        datasets=[Dataset(name=name, label=name) for name in datasets],
        metrics=[Metric(name=name, label=name, direction="maximize") for name in metrics],
        primary_metric=metrics[0],
        seeds=seeds,
    )


def summarise(registry: Trials) -> None:
    """Every summary, and the comparisons and collapse checks that a prompt holds."""
    for cell in product(registry.conditions, registry.datasets, registry.metrics):
        registry.summary(*cell)
    briefing(registry)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def show(measure: str, result: float, unit: str, target: int | None = None) -> bool:
    print(f"{measure:<58} target {f'{target} {unit}' if target else 'none':<8} result {result:.2f} {unit}")
    return target is None or result <= target


def measure(shape: tuple[int, int, int, int], path: Path) -> bool:
    frame, plan = study(shape)
    frame.to_csv(path, index=False)
    name = " × ".join(map(str, shape))
    bare = seconds(lambda: frame.groupby(["condition", "dataset", "metric"])["value"].agg(["mean", "std", "median"]))
    show(f"{name}: bare groupby, CPU", bare, "s")
    met = show(f"{name}: summarise, CPU", seconds(lambda: summarise(Trials(frame, plan))), "s", SECONDS)
    show(f"{name}: import a CSV file, CPU", seconds(lambda: import_results(path)), "s")
    return met


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(shape, Path(folder, "results.csv")) for shape in SHAPES]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return 0 if show("peak memory", peak, "MB", MEGABYTES) and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
