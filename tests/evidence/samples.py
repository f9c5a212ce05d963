"""Registries written out by hand, for the tests of statistics, tables and figures."""

import pandas as pd

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Sweep

ACCURACY = Metric(name="accuracy", label="Accuracy", direction="maximize", unit_scale=True)
LOSS = Metric(name="loss", label="Loss", direction="minimize")
SECONDS = Metric(name="seconds", label="Time", direction="minimize", unit="s", timing=True)
SCORES = {"base": [0.70, 0.74, 0.69, 0.73], "ours": [0.80, 0.85, 0.78, 0.84], "other": [0.72, 0.71, 0.75, 0.70]}


def rows(values, metric="accuracy", dataset="iris", **columns):
    return [
        {"condition": name, "dataset": dataset, "seed": seed, "metric": metric, "value": value, **columns}
        for name, seeds in values.items()
        for seed, value in enumerate(seeds)
    ]


def swept(records, **plan):
    return Registry(registry_of(records, **plan))


def registry_of(records, **plan):
    """A condition called base is the baseline, and one that starts with no_ is an ablation."""
    frame = pd.DataFrame(records)
    roles = {name: "ablation" if name.startswith("no_") else "proposed" for name in frame["condition"].unique()}
    return Trials(
        frame,
        Sweep(
            conditions=[Condition(name=n, label=n, role="baseline" if n == "base" else r) for n, r in roles.items()],
            datasets=[Dataset(name=name, label=name) for name in frame["dataset"].unique()],
            metrics=[ACCURACY, LOSS, SECONDS],
            primary_metric=frame["metric"][0],
            seeds=[0],
            **plan,
        ),
    )
