"""Turn what a trial returns into plain data for the host."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

MAX_ARTIFACT_BYTES = 32 * 2**20
PREFIXES = {"test": "", "validation": "validation_"}


class Refused(Exception):
    """The trial returned something that is not a result."""


class Report:
    def __init__(self, case: Any, factors: list[str]) -> None:
        self.case = case
        self.factors = factors
        """Those that vary within the trial, so that a record may name its level of each."""
        self.rows: list[dict[str, Any]] = []
        self.predictions: list[dict[str, Any]] = []
        self.artifacts: dict[str, str] = {}
        self.results_files: dict[str, str] = {}
        """What a script wrote, which the host reads."""

    def add(self, returned: Any) -> None:
        if isinstance(returned, Mapping):
            self._add_record(dict(returned))
        elif isinstance(returned, (list, tuple, Iterator)):
            for record in returned:
                self.add(record)
        elif returned is not None:
            raise Refused(f"trial() must return a dict or a list of dicts, not {type(returned).__name__}.")

    def _add_record(self, record: dict[str, Any]) -> None:
        step, unit, split = record.pop("step", None), record.pop("unit", ""), record.pop("split", "")
        self.add(record.pop("rows", None))
        record.update(record.pop("metrics", None) or {})
        levels = {name: _level(name, record.pop(name, None)) for name in self.factors}
        place = {
            "step": None if step is None else _number("step", step),
            "unit": str(unit),
            "levels": {name: level for name, level in levels.items() if level is not None},
        }
        for name, content in (record.pop("artifacts", None) or {}).items():
            self._add_artifact(str(name), content)
        for path in record.pop("results_files", None) or []:
            if path.stat().st_size + sum(map(len, self.results_files.values())) <= MAX_ARTIFACT_BYTES:
                self.results_files[path.as_posix()] = base64.b64encode(path.read_bytes()).decode()
        if (model := record.pop("model", None)) is not None:
            record.update(self._predict(model))
        for part, prefix in PREFIXES.items():
            found = {kind: _plain(record.pop(prefix + kind, None)) for kind in ("predictions", "probabilities")}
            if any(values is not None for values in found.values()):
                self.predictions.append({**place, "split": part, **found})
        if "metric" in record and "value" in record:
            name = record.pop("metric")
            record[name] = record.pop("value")
        for name, value in record.items():
            self.rows.append({**place, "split": str(split), "metric": str(name), "value": value})

    def _predict(self, model: Any) -> dict[str, Any]:
        if not hasattr(model, "predict") or "X_test" not in self.case._files:
            raise Refused('"model" needs a supervised data set, and a fitted object that has predict().')
        found = {}
        for part, prefix in PREFIXES.items():
            if f"X_{part}" in self.case._files:
                features = self._features(model, part)
                found[f"{prefix}predictions"] = model.predict(features)
                if self.case.classes and hasattr(model, "predict_proba"):
                    found[f"{prefix}probabilities"] = _for_every_class(model, features, len(self.case.classes))
        return found

    def _features(self, model: Any, part: str) -> Any:
        """A model that was fitted on named columns of the table is asked about those columns."""
        columns = list(getattr(model, "feature_names_in_", ()))
        if columns and f"table_{part}" in self.case._files:
            table = self.case._peek(f"table_{part}")
            if set(columns) <= set(table.columns):
                return table[columns]
        return self.case._peek(f"X_{part}")

    def _add_artifact(self, name: str, content: Any) -> None:
        if isinstance(content, Path):
            content = content.read_bytes()
        if not isinstance(content, (str, bytes)):
            raise Refused(f"The artifact {name} must be text, bytes or a Path, not {type(content).__name__}.")
        self.artifacts[name] = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
        if sum(map(len, self.artifacts.values())) * 3 // 4 > MAX_ARTIFACT_BYTES:
            raise Refused(f"A trial's artifacts may hold {MAX_ARTIFACT_BYTES // 2**20} MB in all.")

    def content(self, planned: list[str]) -> dict[str, Any]:
        return {
            "rows": [{**r, "value": _number(r["metric"], r["value"])} for r in self.rows if r["metric"] in planned],
            "unplanned": sorted({row["metric"] for row in self.rows}.difference(planned)),
            "predictions": self.predictions,
            "artifacts": self.artifacts,
            "results_files": self.results_files,
        }


def _for_every_class(model: Any, features: Any, classes: int) -> Any:
    """A model that was fitted on a subsample may not have met every class."""
    import numpy

    given = numpy.asarray(model.predict_proba(features))
    if given.ndim != 2 or given.shape[1] >= classes or not hasattr(model, "classes_"):
        return given
    full = numpy.zeros((len(given), classes))
    full[:, numpy.asarray(model.classes_, dtype=int)] = given
    return full


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise Refused(f"{name} must be one number, not {value!r:.80}. Return one dict for each step or unit.") from None


def _level(name: str, value: Any) -> Any:
    level = value.tolist() if hasattr(value, "tolist") else value
    if level is None or isinstance(level, (bool, int, float, str)):
        return level
    raise Refused(f"{name} must be one level, not {value!r:.80}. Return one dict for each level.")


def _plain(values: Any) -> Any:
    if values is None:
        return None
    import numpy

    try:
        return numpy.asarray(values, dtype=float).tolist()
    except (TypeError, ValueError) as error:
        raise Refused(f"Predictions and probabilities must be arrays of numbers: {error}") from None
