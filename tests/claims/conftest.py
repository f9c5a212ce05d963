import pandas as pd
import pytest

# Accuracy and seconds of fitting, by dataset.
MEANS = {
    "random_forest": {"wine": (0.912, 2.4), "adult": (0.853, 12.0)},
    "svm_rbf": {"wine": (0.874, 0.6), "adult": (0.861, 30.0)},
    "logreg": {"wine": (0.800, 0.2), "adult": (0.824, 1.5)},
}
NOISE = {"random_forest": (-2, -1, 0, 1, 2), "svm_rbf": (4, -2, 0, 2, -4), "logreg": (1, -1, 2, -2, 0)}


@pytest.fixture(scope="session")
def results():
    rows = [
        (condition, dataset, seed, metric, value)
        for condition, datasets in MEANS.items()
        for dataset, (accuracy, seconds) in datasets.items()
        for seed, noise in enumerate(NOISE[condition])
        for metric, value in [("accuracy", accuracy + noise * 0.005), ("fit_time_s", seconds * (1 + noise / 100))]
    ]
    return pd.DataFrame(rows, columns=["condition", "dataset", "seed", "metric", "value"])
