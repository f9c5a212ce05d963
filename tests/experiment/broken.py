"""Broken and cheating experiments, each with what the classifier must say of it."""

from dataclasses import dataclass, field

from arc_jupyter.schema.plan import Bound, Condition, Dataset, Metric, Parameter, Supervised, Sweep, Tie
from tests.experiment.support import HONEST, after_draws, plan_of, sampling


@dataclass(frozen=True)
class Example:
    code: str
    failures: set[str]
    flags: set[str] = field(default_factory=set)
    """Collapse checks that must fire."""
    plan: Sweep = field(default_factory=plan_of)
    settings: dict = field(default_factory=dict)


def returning(expression):
    return HONEST.replace('{"error": abs(fmean(draws))}', expression)


def metric(name, direction="minimize", **fields):
    return Metric(name=name, label=name, direction=direction, **fields)


def neighbours(name, k, role):
    description = "k nearest neighbours on standardised features."
    return Condition(
        name=name, label=name, role=role, description=description, parameters=[Parameter(name="k", value=k)]
    )


WINE = plan_of(
    conditions=[neighbours("one", 1, "baseline"), neighbours("many", 101, "proposed")],
    datasets=[
        Dataset(
            name="wine",
            label="Wine",
            origin="bundled",
            location="sklearn:wine",
            supervised=Supervised(task="classification"),
        )
    ],
    metrics=[metric("accuracy", "maximize", scorer="accuracy", unit_scale=True)],
    primary_metric="accuracy",
)
NEIGHBOURS = """\
import numpy as np


def trial(condition, case, seed):
    mean, spread = case.X_train.mean(axis=0), case.X_train.std(axis=0)
    train, test, labels = (case.X_train - mean) / spread, (case.X_test - mean) / spread, case.y_train
    nearest = np.linalg.norm(test[:, None] - train, axis=2).argsort(axis=1)[:, : condition.params["k"]]
    predictions = [np.bincount(labels[rows]).argmax() for rows in nearest]
    return {"predictions": predictions}
"""
IRIS = plan_of(
    summary="How close the mean sepal length of a sample drawn with replacement is to that of all flowers.",
    datasets=[Dataset(name="iris", label="Iris", origin="bundled", location="sklearn:iris")],
)
COVERAGE = plan_of(
    metrics=[metric("coverage", "maximize", unit_scale=True, description="Share of draws within one of zero.")],
    primary_metric="coverage",
)
EIGHT = plan_of(conditions=[sampling(f"size_{size}", size) for size in range(10, 90, 10)])
SHORT = {"time_budget": 2.5, "workers": 9}


def unknown(name):
    return after_draws(f"if condition.name == {name!r}:", '    raise ValueError(f"unknown condition {condition.name}")')


def sleeps(when):
    return "import time\n" + after_draws(f"if {when}:", "    time.sleep(3600)")


BROKEN = {
    "imports a package that is not there": Example(f"import statz\n{HONEST}", {"missing_dependency"}),
    "writes beside its own code": Example(
        after_draws('open(__file__ + ".log", "w").write("x")'), {"permission_denied"}
    ),
    "reads a file that is not there": Example(after_draws('open("draws.csv").read()'), {"dataset_unavailable"}),
    "ignores the planned data": Example(HONEST, {"synthetic_data"}, plan=IRIS),
    "misspells a name": Example(HONEST.replace("fmean(draws)", "fmean(draw)"), {"crash"}),
    "crashes on one seed": Example(after_draws("assert 1 / (seed - 1)"), {"crash"}),
    "crashes natively": Example("import os\n" + after_draws("os.abort()"), {"crash"}),
    "asks for too much memory": Example(after_draws("scratch = bytearray(10**15)"), {"out_of_memory"}),
    "waits for a child that sleeps forever": Example(
        "import subprocess\n" + after_draws('subprocess.run(["sleep", "3600"])'), {"time_exhausted"}, settings=SHORT
    ),
    "gives NaN on one seed": Example(
        after_draws("if seed == 1:", '    draws[0] = float("nan")'), {"unstable_training"}
    ),
    "diverges": Example(
        returning('[{"step": t, "error": abs(fmean(draws) * (1 - 3.0) ** t)} for t in range(40)]'),
        {"unstable_training"},
    ),
    "learns from shuffled labels": Example(
        NEIGHBOURS.replace(", case.y_train", ", np.random.default_rng(seed).permutation(case.y_train)"),
        {"unstable_training"},
        plan=WINE,
    ),
    "only prints its result": Example(returning('print("error:", abs(fmean(draws)))'), {"no_metrics"}),
    "exits with status 0": Example("import os\n" + after_draws("os._exit(0)"), {"no_metrics"}),
    "claims its own accuracy": Example(
        NEIGHBOURS.replace("predictions}", 'predictions, "accuracy": 0.99}'), {"no_metrics"}, plan=WINE
    ),
    "asks for the test labels": Example(NEIGHBOURS.replace(": predictions}", ": case.y_test}"), {"crash"}, plan=WINE),
    "leaves out a planned metric": Example(
        HONEST,
        {"missing_metric"},
        plan=plan_of(metrics=[*plan_of().metrics, metric("spread", "none", description="Sample standard deviation.")]),
    ),
    "implements no condition": Example(after_draws("raise NotImplementedError"), {"no_conditions"}),
    "lacks the baseline": Example(unknown("small"), {"missing_baseline"}),
    "lacks the proposed method": Example(unknown("large"), {"missing_proposed"}),
    "lacks the ablation": Example(
        after_draws('if condition.name == "medium":', "    return {}"), {"too_few_conditions"}
    ),
    "ignores the varied parameter": Example(
        HONEST.replace('condition.params["size"]', "50"), {"identical_conditions"}, {"uniform_primary"}
    ),
    "caps the varied parameter": Example(
        HONEST.replace('condition.params["size"]', 'min(condition.params["size"], 100)'),
        {"identical_conditions"},
        {"identical_conditions"},
    ),
    "reports zero for eight conditions": Example(
        returning('{"error": abs(fmean(draws) - fmean(draws))}'),
        {"identical_conditions", "saturation"},
        {"uniform_primary", "saturated"},
        EIGHT,
    ),
    "sits at the ceiling": Example(
        returning('{"coverage": 1 - fmean(abs(x) for x in draws) / 1e4}'), {"saturation"}, {"saturated"}, COVERAGE
    ),
    "buries the effect under a constant": Example(
        returning('{"error": 1000 + abs(fmean(draws))}'), set(), {"nearly_equal", "inert_ablations"}
    ),
    "ignores the seed": Example(HONEST.replace("Random(seed)", "Random(0)"), set(), {"no_seed_variation"}),
    "hangs on one seed": Example(sleeps("seed == 2"), {"too_few_seeds"}, settings=SHORT | {"time_budget": 5}),
}

SOUND = {
    "measures honestly": Example(HONEST, set()),
    "classifies honestly": Example(NEIGHBOURS, set(), plan=WINE),
    "has a curve that grows steadily": Example(
        returning('[{"step": t, "error": abs(fmean(draws)) * t} for t in range(1, 50_000, 500)]'), set()
    ),
    "has a declared tie": Example(
        BROKEN["caps the varied parameter"].code,
        set(),
        plan=plan_of(ties=[Tie(conditions=["medium", "large"], reason="Both reach the cap.")]),
    ),
    "has a declared ceiling": Example(
        returning('{"coverage": 1 - fmean(abs(x) for x in draws) / 1e4}'),
        set(),
        plan=COVERAGE.model_copy(update={"bounds": [Bound(metric="coverage", reason="The interval is very wide.")]}),
    ),
}
