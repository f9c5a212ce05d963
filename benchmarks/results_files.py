"""Read a million rows and a folder of 10,000 runs, and export a grid search: `python -m benchmarks.results_files`."""

import json
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter import report
from arc_jupyter.evidence.readers.results.importing import import_results
from benchmarks.registry import seconds, show

READING_SECONDS, EXPORT_SECONDS, MEGABYTES = 10, 20, 1024
RANDOM = np.random.default_rng(0)


def training_log(path: Path) -> Path:
    levels = [[f"model_{n}" for n in range(10)], [0.001, 0.01, 0.1, 1], range(25), range(1000)]
    index = pd.MultiIndex.from_product(levels, names=["model", "lr", "seed", "epoch"])
    pd.DataFrame({"val_accuracy": RANDOM.random(len(index))}, index=index).to_csv(path)
    return path


def folder_of_runs(folder: Path) -> Path:
    for model, seed in np.ndindex(100, 100):
        run = folder / f"model{model}_seed{seed}"
        run.mkdir(parents=True)
        (run / "config.json").write_text(json.dumps({"model": f"model{model}", "seed": seed}))
        (run / "metrics.json").write_text(json.dumps({"accuracy": RANDOM.random(), "loss": RANDOM.random()}))
    return folder


def grid_search(path: Path) -> Path:
    levels = [[0.01, 0.1, 1, 10, 100, 1000], [0.001, 0.01, 0.1, 1], ["rbf", "poly", "sigmoid"]]
    index = pd.MultiIndex.from_product(levels, names=["param_C", "param_gamma", "param_kernel"])
    folds = pd.DataFrame({f"split{n}_test_score": RANDOM.uniform(0.7, 0.9, len(index)) for n in range(5)}, index=index)
    folds.assign(mean_test_score=folds.mean(axis=1)).to_csv(path)
    return path


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log, runs, grid = (
            training_log(folder / "log.csv"),
            folder_of_runs(folder / "runs"),
            grid_search(folder / "cv.csv"),
        )
        met = [
            show("a million rows: read, CPU", seconds(lambda: import_results(log)), "s", READING_SECONDS),
            show("a folder of 10,000 runs: read, CPU", seconds(lambda: import_results(runs)), "s", READING_SECONDS),
        ]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        met.append(show("peak memory", peak, "MB", MEGABYTES))
        exported = seconds(lambda: report(grid, folder / "report", save_notebook=False))
        met.append(show("a grid search of 72 settings: report, CPU", exported, "s", EXPORT_SECONDS))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
