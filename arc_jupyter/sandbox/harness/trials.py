"""The `condition` and `case` that a trial receives, and what it returns as plain data for the host."""

from __future__ import annotations

import base64
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

MAX_ARTIFACT_BYTES = 32 * 2**20
PREFIXES = {"test": "", "validation": "validation_"}


class Parameters:
    """A name, and the plan's parameters as attributes, as items and in `params`."""

    def __init__(self, name: str, params: dict[str, Any]) -> None:
        self.name = name
        self.params = params

    def get(self, key: str, default: Any = None) -> Any:
        return self.params.get(key, self.name if key == "name" else default)

    def __getitem__(self, key: str) -> Any:
        return self.params[key] if key in self.params else getattr(self, key)

    def __contains__(self, key: str) -> bool:
        return key in self.params

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "params":  # copy and pickle ask before there are any parameters
            raise AttributeError(key)
        if key in self.params:
            return self.params[key]
        raise AttributeError(f"{self.name} has no {key!r}. It has: {', '.join(self._offered())}.")

    def __eq__(self, other: object) -> bool:
        """`condition == "ridge"` would otherwise be quietly false, and every condition take the same branch."""
        return self.name == (other.name if isinstance(other, Parameters) else other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def _offered(self) -> list[str]:
        return ["name", "params", *self.params]


class DatasetCase(Parameters):
    """Data is loaded when it is first asked for, which is how the harness knows that it was."""

    # Of the whole sweep, for the trial that runs a script: see `design_of` on the host.
    _design: dict[str, Any]

    def __init__(
        self, name: str, params: dict[str, Any], files: dict[str, Path], facts: dict[str, Any], stop_at: float
    ) -> None:
        super().__init__(name, params)
        vars(self).update(facts)
        self._files = files
        self._facts = facts
        self._stop_at = stop_at
        self._touched = False
        self._told_to_stop = False

    def should_stop(self) -> bool:
        self._told_to_stop = time.monotonic() >= self._stop_at
        return self._told_to_stop

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        if key in self._files:
            self._touched = True
            setattr(self, key, self._files[key] if key == "path" else _load(self._files[key]))
            return getattr(self, key)
        if key in ("y_test", "y_validation") and "X_test" in self._files:
            raise AttributeError(f"case.{key} is withheld. Return a fitted model or predictions to have them scored.")
        return super().__getattr__(key)

    def _offered(self) -> list[str]:
        return [*super()._offered(), *self._facts, *self._files]

    def _peek(self, key: str) -> Any:
        """Data for the harness's own use: pristine, and not counted as read by the trial."""
        return _load(self._files[key])


def _load(path: Path) -> Any:
    if path.suffix == ".npy":
        import numpy

        return numpy.load(path)
    import pandas

    return pandas.read_csv(path, float_precision="round_trip", keep_default_na=False, na_values=[""])


class NotAResult(Exception):
    """What the trial returned cannot be used. The text says why."""


class Report:
    def __init__(self, case: DatasetCase, factors: list[str]) -> None:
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
            raise NotAResult(f"trial() must return a dict or a list of dicts, not {type(returned).__name__}.")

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
            raise NotAResult('"model" needs a supervised data set, and a fitted object that has predict().')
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
            raise NotAResult(f"The artifact {name} must be text, bytes or a Path, not {type(content).__name__}.")
        self.artifacts[name] = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
        if sum(map(len, self.artifacts.values())) * 3 // 4 > MAX_ARTIFACT_BYTES:
            raise NotAResult(f"A trial's artifacts may hold {MAX_ARTIFACT_BYTES // 2**20} MB in all.")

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
        raise NotAResult(
            f"{name} must be one number, not {value!r:.80}. Return one dict for each step or unit."
        ) from None


def _level(name: str, value: Any) -> Any:
    level = value.tolist() if hasattr(value, "tolist") else value
    if level is None or isinstance(level, (bool, int, float, str)):
        return level
    raise NotAResult(f"{name} must be one level, not {value!r:.80}. Return one dict for each level.")


def _plain(values: Any) -> Any:
    if values is None:
        return None
    import numpy

    try:
        return numpy.asarray(values, dtype=float).tolist()
    except (TypeError, ValueError) as error:
        raise NotAResult(f"Predictions and probabilities must be arrays of numbers: {error}") from None
