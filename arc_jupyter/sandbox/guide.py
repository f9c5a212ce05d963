"""What a model must know to plan for the harness and to write for it, and the rules that a plan must keep."""

from collections.abc import Iterator

from arc_jupyter.sandbox.bundled import BUNDLED
from arc_jupyter.sandbox.requirements import requirement_problems
from arc_jupyter.sandbox.scorers import SCORERS
from arc_jupyter.schema.sweep import Dataset, Metric, Sweep

MAX_TRIALS = 100_000
RESERVED_METRICS = ("step", "split", "unit", "rows", "metrics", "model", "artifacts", "predictions", "probabilities")

_HARNESS = """\
`experiment.py` defines `trial(condition, case, seed)`. The harness calls it once for each condition, data set, seed
and combination of levels of the factors, in a fresh process with one thread, no network and an empty working folder
(the only writable place). Import at the top of the file; write no loop over conditions or seeds, and no main block.
Printed numbers never count.

Arguments
- `condition.name` and `case.name` are the plan's names. `condition.params` and `case.params` are dicts of their
  parameters, each with the plan's shared parameters; `condition.alpha` and `condition.get("alpha", 1)` work too.
- Each of the plan's `factors` that applies is in both dicts under its name: this trial's level or, for a factor that is
  `within_trial`, the list of all its levels. `condition.name` and `case.name` never include a level.
- `seed` is an int: take all randomness from it, as in `np.random.default_rng(seed)` and `random_state=seed`.
  Draw data and splits first, from the seed and the case alone, so that every condition meets the same ones.
- `case.should_stop()` turns true at 80% of the time budget: leave a long loop and return what you have.

Data. Read planned data only through `case`; results of a trial that does not are discarded.
- Supervised data set, already split by the seed: `case.X_train`, `case.y_train`, `case.X_test`, and `case.X_validation`
  if planned, all NumPy arrays. Text columns are one-hot encoded (`case.feature_names`), and missing values are NaN.
  Classes are 0..k-1 (`case.classes` names them; empty for regression). `case.task` is "classification" or "regression".
  `case.table_train`, `case.table_test` and `case.table_validation` hold the unencoded features as DataFrames.
  There is no y_test or y_validation: tune on a part of the training rows. Dates are days since 1970 in X. With a
  planned `group`, that column is in neither X nor the tables; `case.groups_train` numbers the unit of each training
  row, so tune with GroupKFold. With a planned `time`, rows are in order of time, so tune with TimeSeriesSplit.
- Other bundled data set: `case.X`, `case.y`, `case.table`, `case.task`. Other user's or downloaded data: `case.path`
  (read-only file or folder) and, for a table, `case.table` (DataFrame).
- Generated data set: make the data from `case.params` and `seed`.

Return a dict
- `{"metric_name": number}` for each planned metric that has no scorer and applies to this trial; leave the others out.
  Values must be finite. Other names are dropped.
- For metrics that have a scorer, `"model": fitted` (the harness calls `predict`, and `predict_proba` if there is one,
  on the test and validation rows, so keep preprocessing inside it), or else `"predictions"` for the rows of
  `case.X_test` and, if a scorer needs them, `"probabilities"` (rows by classes); with validation rows also
  `"validation_predictions"` and `"validation_probabilities"`. A value of your own for such a metric is refused, unless
  its `"split"` is "train".
- Optionally `"artifacts": {"file_name.txt": text or bytes}`.
For a curve or repeated measurements, return a list of such dicts (or yield them), each with `"step"` (a number; the
last step is the trial's result) or `"unit"` (a fold, a subject), and optionally `"split"`
("train", "validation" or "test"). A `"unit"` that names a private subject is stored under a stand-in.
For a `within_trial` factor, do the shared work once and return a dict for each level, which names it:
`[{"alpha": a, "coverage": ...} for a in case.params["alpha"]]`. A metric that does not depend on it goes in a dict
without it. If a data set's `resampling` is cross_validation, return every metric for each split, with the split's
number as `"unit"`, and not their mean: the tests need the single splits.

```python
def trial(condition, case, seed):
    model = make_pipeline(StandardScaler(), Ridge(alpha=condition.params["alpha"])).fit(case.X_train, case.y_train)
    return {"model": model, "coefficient_norm": np.linalg.norm(model[-1].coef_)}
```"""

_PLANNING = """\
One trial runs for each condition, data set, seed and combination of levels, with one thread and no network.

Origins of a data set
- generated: the code makes it from the parameters and the seed. It cannot be `supervised`.
- user: `location` is the name of a file or folder that the user gave.
- download: `location` is the URL of one file: https on a public host, unless the researcher gave it.
- bundled: `location` is one of these, whose target column is "target":
{bundled}

Factors. Whatever is varied over levels is one of `factors`, never a list of near-copies: 3 methods x 6 sizes x 8 noise
levels is 3 conditions, 1 data set and 2 factors. Each factor becomes a column of the results, which tables, figures and
analyses can put on an axis. Put it `on` conditions if it is a setting of a method or if a test compares its levels, and
else on datasets; `only` limits it to some of them. Set `within_trial` where one fit or one sample serves all levels, or
where each would take under a tenth of a second.

Resampling. Splits of the same rows are not independent, so the tests are corrected for them. The harness knows its own
splits. For any other fixed data (bundled, user, download, or generated once for all seeds) set `resampling`. More seeds
cannot make up for few rows, and a large `held_out` share widens the intervals: keep it near 0.2 if you can.

Tests. A test holds `condition` less `against`, or `condition` alone if `against` is empty, against `value`: so no
condition is needed to stand for a nominal level or a threshold. `no_difference` needs a `margin`, and is met only if
the estimate is shown to lie within it. A test is made at each data set and level unless `datasets` and `at` narrow it,
and `against` is taken at the same levels unless `against_at` gives others. Narrow it to where the hypothesis speaks.

Set `supervised` on a table when a trial is one fit and one prediction: the harness then splits it by the seed, keeps
the test labels and scores the predictions. Leave it out when trials need all the labels, as in studies of resampling or
clustering, and leave `scorer` empty: the trial then reports the metric. If any metric has a scorer, every data set must
be supervised; a supervised data set needs a metric with a scorer for its task. Scorers, with their required direction:
{scorers}
f1, precision and recall score class 1 of two, and are macro averages otherwise.
No metric may be named {reserved}. Requirements are plain pip names, with versions if needed."""


def harness_guide() -> str:
    return _HARNESS


def planning_guide() -> str:
    groups: dict[str, list[str]] = {}
    for name, scorer in SCORERS.items():
        needs = ", from probabilities" if scorer.needs_probabilities else ""
        groups.setdefault(f"{scorer.task}{needs}, {scorer.direction}", []).append(name)
    return _PLANNING.format(
        bundled="\n".join(f"  - {name}: {data.task}, {data.description}" for name, data in BUNDLED.items()),
        scorers="\n".join(f"- {group}: {', '.join(names)}" for group, names in groups.items()),
        reserved=", ".join(RESERVED_METRICS),
    )


def plan_problems(plan: Sweep) -> list[str]:
    """Why the harness could not run this plan, in words that the planner can act on."""
    problems = [problem for dataset in plan.datasets for problem in _dataset_problems(dataset, plan)]
    problems += [problem for metric in plan.metrics for problem in _metric_problems(metric, plan)]
    if (trials := plan.trial_count) > MAX_TRIALS:
        problems.append(f"The plan has {trials:,} trials; the most is {MAX_TRIALS:,}. Do more within each trial.")
    if not all(0 <= seed < 2**32 for seed in plan.seeds):
        problems.append("Seeds must lie between 0 and 4294967295.")
    return problems + requirement_problems(plan.requirements)


def _dataset_problems(dataset: Dataset, plan: Sweep) -> Iterator[str]:
    name, supervised = f"Data set {dataset.name}", dataset.supervised
    scorers = [SCORERS[metric.scorer] for metric in plan.metrics if metric.scorer in SCORERS]
    if dataset.origin == "bundled" and dataset.location not in BUNDLED:
        yield f"{name}: {dataset.location!r} is not bundled. Choose from {', '.join(BUNDLED)}."
    if dataset.origin == "download" and not dataset.location.lower().startswith(("http://", "https://")):
        yield f"{name}: the location of a download must be an http(s) URL."
    if dataset.origin == "user" and not dataset.location:
        yield f"{name}: the location must name a file or folder that the user gave."
    if supervised is None:
        if scorers:
            yield f"{name} is not supervised, so it cannot be scored. Set `supervised`, or leave every scorer empty."
        return
    if dataset.origin == "generated":
        yield f"{name} is generated, so the harness cannot split it. Remove `supervised`, and leave scorers empty."
    bundled = BUNDLED.get(dataset.location) if dataset.origin == "bundled" else None
    if bundled and (supervised.task, supervised.target) != (bundled.task, "target"):
        yield f'{name}: the task of {dataset.location} is {bundled.task}, and its target is "target".'
    if supervised.test_fraction + supervised.validation_fraction > 0.95:
        yield f"{name}: the test and validation fractions leave too few rows to train on."
    if not any(scorer.task == supervised.task for scorer in scorers):
        yield f"{name} is supervised, so a metric must have a {supervised.task} scorer."


def _metric_problems(metric: Metric, plan: Sweep) -> Iterator[str]:
    if metric.name in RESERVED_METRICS:
        yield f"No metric may be named {metric.name}."
    if not metric.scorer:
        return
    if (scorer := SCORERS.get(metric.scorer)) is None:
        yield f"Metric {metric.name}: there is no scorer {metric.scorer!r}. Choose from {', '.join(SCORERS)}, or none."
        return
    if metric.direction != scorer.direction:
        yield f"Metric {metric.name}: the direction of {metric.scorer} is {scorer.direction}."
    if not any(dataset.supervised and dataset.supervised.task == scorer.task for dataset in plan.datasets):
        yield f"Metric {metric.name}: {metric.scorer} needs a supervised {scorer.task} data set."
