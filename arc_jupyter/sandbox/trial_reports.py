"""Decide what a trial's report is worth. Nothing that comes out of a sandbox is trusted, provenance least of all."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Base64Bytes, BaseModel, Field

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.keys import slug
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.readers.results.sources import read_raw
from arc_jupyter.evidence.trials.resampling import splits_within_trials
from arc_jupyter.sandbox.scorers import SCORERS, Array
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.sandbox.trials import PlannedTrial
from arc_jupyter.schema.evidence import Provenance, Row, TrialStatus
from arc_jupyter.schema.plan import Level, Metric, Sweep

_SPLIT_SPELLINGS = {"val": "validation", "valid": "validation", "training": "train"}
_INTERIM = re.compile(r"(?i)(?<![a-z])(checkpoint|ckpt|train|val|valid|validation|dev)s?(?![a-z])")


class PlaceInTrial(BaseModel):
    step: float | None
    unit: str
    levels: dict[str, Level] = {}


class ReportedValue(PlaceInTrial):
    metric: str
    value: float
    split: str


class Predicted(PlaceInTrial):
    split: Literal["test", "validation"]
    predictions: Any
    probabilities: Any


class HarnessLine(BaseModel):
    """One line from the harness."""

    index: int = Field(ge=0)
    status: TrialStatus
    error: str = ""
    log: str = ""
    seconds: float = Field(0, allow_inf_nan=False)
    rows: list[ReportedValue] = []
    unplanned: list[str] = []
    predictions: list[Predicted] = []
    artifacts: dict[str, Base64Bytes] = {}
    results_files: dict[str, Base64Bytes] = {}
    touched_data: bool | None = None
    stopped_early: bool = False


class Refusal(Exception):
    def __init__(self, message: str, status: TrialStatus = "no_metrics") -> None:
        super().__init__(message)
        self.status = status


def accepted_rows(
    report: HarnessLine, plan: Sweep, trial: PlannedTrial, labelled: LabelledTable | None, provenance: Provenance
) -> list[Row]:
    """`provenance` is that of scores made here. Raises Refusal unless the whole report can be used."""
    metrics = plan.metrics
    written = _written_values(report.results_files, metrics)
    rows = list(_self_reported([*report.rows, *written], {metric.name: metric for metric in metrics}))
    if labelled:
        rows += _scored(report, metrics, labelled, trial.seed, provenance)
    if not rows:
        returned = f" It returned {', '.join(report.unplanned)}." if report.unplanned else ""
        if report.results_files:
            returned += f" They are not in the files that the script wrote: {', '.join(report.results_files)}."
        planned = ", ".join(metric.name for metric in metrics)
        raise Refusal(f"trial() returned none of the planned metrics ({planned}).{returned} Printing does not count.")
    factors = {
        factor.name: {setting_text(level): level for level in factor.levels}
        for factor in plan.factors_of(trial.condition, trial.dataset, within_trial=True)
    }
    for row in rows:
        row.levels = {name: _planned_level(factors.get(name, {}), name, level) for name, level in row.levels.items()}
    if len({(row.metric, row.split or "test", row.step, row.unit, *row.levels.items()) for row in rows}) < len(rows):
        levels = f", or their level of {' and '.join(factors)}" if factors else ""
        raise Refusal(f'trial() returned a metric twice. Give repeated values a "step" or a "unit" each{levels}.')
    dataset = next(dataset for dataset in plan.datasets if dataset.name == trial.dataset)
    if splits_within_trials(dataset) and not any(row.unit for row in rows):
        raise Refusal(
            f'The plan cross-validates {trial.dataset}, so trial() must return a dict for each split, with "unit" set '
            "to the split's number. A mean over splits cannot be tested."
        )
    return rows


def _planned_level(planned: dict[str, Level], name: str, level: Level) -> Level:
    """As the plan writes it, so that 1 - 0.9 is the level 0.1."""
    if setting_text(level) not in planned:
        raise Refusal(f"trial() returned a level of {name} that the plan lacks. Its levels are: {', '.join(planned)}.")
    return planned[setting_text(level)]


def _self_reported(rows: Sequence[ReportedValue], metrics: dict[str, Metric]) -> Iterator[Row]:
    for row in rows:
        if row.metric not in metrics:
            raise Refusal(f"{row.metric} is not a planned metric.")
        split = _SPLIT_SPELLINGS.get(row.split.lower(), row.split.lower())
        if metrics[row.metric].scorer and split != "train":
            raise Refusal(
                f"The trial's own value for {row.metric} is refused, since the harness scores that metric. "
                'Return "model" or "predictions" in its place.'
            )
        yield _row(row.metric, row.value, split, row, "self-reported")


def _scored(
    report: HarnessLine, metrics: Sequence[Metric], labelled: LabelledTable, seed: int, provenance: Provenance
) -> Iterator[Row]:
    task, parts = labelled.supervised.task, labelled.split(seed)
    scorers = {m.name: SCORERS[m.scorer] for m in metrics if m.scorer and SCORERS[m.scorer].task == task}
    if not any(predicted.split == "test" for predicted in report.predictions):
        raise Refusal(f'trial() returned no "model" or "predictions", so {", ".join(scorers)} cannot be scored.')
    for predicted in report.predictions:
        if predicted.split not in parts:
            raise Refusal("trial() returned validation predictions, but the plan has no validation rows.")
        truth, classes = labelled.labels[parts[predicted.split]], len(labelled.classes)
        chances = _probabilities(predicted, len(truth), classes)
        points = _points(predicted, chances, len(truth), classes)
        for name, scorer in scorers.items():
            given = chances if scorer.needs_probabilities else points
            if given is None:
                needed = '"probabilities", or a model that has predict_proba()' if classes else '"predictions"'
                raise Refusal(f"To score {name}, trial() must return {needed}.")
            yield _row(name, scorer.score(truth, given, classes), predicted.split, predicted, provenance)


def _points(predicted: Predicted, chances: Array | None, count: int, classes: int) -> Array | None:
    if predicted.predictions is None:
        return None if chances is None else chances.argmax(axis=1)
    points = _array(predicted.predictions, "predictions")
    if points.shape not in ((count,), (count, 1)):
        raise Refusal(f"The {predicted.split} predictions have the shape {points.shape}; there are {count} rows.")
    if classes and not np.isin(points, np.arange(classes)).all():
        raise Refusal(f'Predictions must be classes from 0 to {classes - 1}. Return scores as "probabilities".')
    return points.ravel().astype(int if classes else float)


def _probabilities(predicted: Predicted, count: int, classes: int) -> Array | None:
    if predicted.probabilities is None or not classes:
        return None
    chances = _array(predicted.probabilities, "probabilities")
    if classes == 2 and chances.shape in ((count,), (count, 1)):
        chances = np.column_stack([1 - chances, chances])
    if chances.shape != (count, classes):
        raise Refusal(f"The {predicted.split} probabilities have the shape {chances.shape}, not {(count, classes)}.")
    if chances.min() < -1e-6 or not np.allclose(chances.sum(axis=1), 1, atol=1e-3):
        raise Refusal("Probabilities must not be negative, and each row of them must sum to 1.")
    return chances


def _array(values: object, name: str) -> Array:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise Refusal(f"The {name} must be an array of numbers.") from None
    if not np.isfinite(array).all():
        raise Refusal(f"The {name} hold NaN or infinity.", "non_finite")
    return array


def _row(metric: str, value: float, split: str, place: PlaceInTrial, provenance: Provenance) -> Row:
    if not (math.isfinite(value) and math.isfinite(place.step or 0)):
        where = "" if place.step is None else f" at step {place.step:g}"
        raise Refusal(f"{metric} is {value}{where}, and only finite values are accepted.", "non_finite")
    return Row(
        metric=metric,
        value=value,
        split=split,
        step=place.step,
        unit=place.unit,
        levels=place.levels,
        provenance=provenance,
    )


def _written_values(files: Mapping[str, bytes], metrics: Sequence[Metric]) -> Iterator[ReportedValue]:
    """Each metric comes from the file with its final value. Several values in one file are units, such as folds."""
    wanted = {slug(metric.name): metric.name for metric in metrics}
    found: dict[str, dict[str, pd.DataFrame]] = {}
    for name, content in files.items():
        for metric, own in _measurements(content, PurePosixPath(name).suffix, wanted).groupby("metric", sort=False):
            if planned := wanted.get(slug(str(metric))):
                found.setdefault(planned, {}).setdefault(name, own)
    for planned, by_file in found.items():
        own = _final(planned, by_file)
        has_units = own["seed"].nunique() > 1
        for row in own.to_dict("records"):
            step, unit = None if pd.isna(row["step"]) else row["step"], str(row["seed"]) if has_units else ""
            yield ReportedValue(metric=planned, value=row["value"], split=row["split"], step=step, unit=unit)


def _final(metric: str, by_file: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Checkpoints, splits other than the test and curves give way. Between other files nothing is guessed."""
    ranks = {name: (len(_INTERIM.findall(name)), own["step"].nunique() > 1) for name, own in by_file.items()}
    best = {name: by_file[name] for name, rank in ranks.items() if rank == min(ranks.values())}
    first, *others = best.values()
    if any(len(own) != len(first) or not np.allclose(own["value"], first["value"], 1e-3) for own in others):
        raise Refusal(f"The script wrote different values of {metric} to {', '.join(best)}. Return only one of them.")
    return first


def _measurements(content: bytes, suffix: str, wanted: Mapping[str, str]) -> pd.DataFrame:
    """Empty for a file that holds no results, such as one of predictions or settings."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "results").with_suffix(suffix if suffix in (".json", ".jsonl", ".tsv") else ".csv")
        path.write_bytes(content)
        try:
            columns = [f"value={name}" for name in read_raw(path).cells if slug(str(name)) in wanted]
            return import_results(path, columns=columns).to_frame()
        except BadInput:
            return pd.DataFrame({"metric": []})
