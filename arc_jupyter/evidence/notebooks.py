"""What executed notebooks registered: reading it from a study's folder, and telling whether another run agrees."""

import math
from collections.abc import Iterator
from pathlib import Path

from arc_jupyter.journal.files import DamagedFile, is_intact, read_record
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult, RegisteredResults, ResultColumn, Value

ATTACHED = "attached"
RECORD = "notebook.json"
_RELATIVE_NOISE = 1e-6
_ABSOLUTE_NOISE = 1e-10
# Rounding has edges where noise decides. They are moved off round numbers, on which results often fall exactly.
_OFF_ROUND_NUMBERS = 1.000137
_FINGERPRINT_DIGITS = 3
_MOST_FINGERPRINTED = 200


def attached_notebooks(root: Path) -> list[ExecutedNotebook]:
    """The user's own. They belong to the study and to no stage, so attaching one makes no finished work stale."""
    return [read_record(path, ExecutedNotebook) for path in sorted((root / ATTACHED).glob(f"*/{RECORD}"))]


def current_attachments(root: Path, evidence: Evidence | None) -> list[ExecutedNotebook]:
    """Without those that were computed from other rows of the sweep, as they were before a refinement."""
    rows = evidence.results.sha256 if evidence and evidence.results else ""
    return [notebook for notebook in attached_notebooks(root) if notebook.sweep_rows in ("", rows)]


def attached_places(root: Path) -> dict[str, str]:
    """Where each name that the user's notebooks registered stands. No other notebook may use these names."""
    return {name: notebook.name for notebook in attached_notebooks(root) for name in notebook.names}


def stored_results(root: Path, notebook: ExecutedNotebook) -> list[RegisteredResult]:
    path = root / notebook.results.path
    if not is_intact(root, notebook.results):
        raise DamagedFile(
            f"{path} is missing, or has changed since {notebook.name} was run.",
            "Restore it from a backup, or run the notebook again.",
        )
    return read_record(path, RegisteredResults).results


def essence(result: RegisteredResult) -> object:
    """What the result says, as another machine reproduces it. Of a figure only its name counts."""
    columns = [(column.key, _column_essence(column)) for column in (*result.columns, *result.overall)]
    return result.name, result.form, result.stated, result.rows, columns


def _column_essence(column: ResultColumn) -> object:
    """Each rounded value is one more chance to fall on an edge, so a long column of decimals counts by its sums."""
    decimals = [value for value in column.values if isinstance(value, float)]
    if len(decimals) <= _MOST_FINGERPRINTED:
        return [_rounded(value) for value in column.values]
    others = [value for value in column.values if not isinstance(value, float)]
    above, below = (math.fsum(value for value in decimals if value * sign > 0) for sign in (1, -1))
    return others, _rounded(above), _rounded(below), _rounded(math.fsum(n * abs(v) for n, v in enumerate(decimals)))


def _rounded(value: Value) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if abs(value) < _ABSOLUTE_NOISE:
        return 0
    # A whole number is exact, and may come back from another machine as 48.99999999999999.
    if abs(value) < 1e9 and math.isclose(value, round(value), rel_tol=1e-13):
        return round(value)
    return f"{value * _OFF_ROUND_NUMBERS:.{_FINGERPRINT_DIGITS}g}"


def differences(stored: RegisteredResult, fresh: RegisteredResult) -> Iterator[str]:
    """Each as a phrase such as "fit.age.estimate was 0.4 and is now 0.5"."""
    name = stored.name
    before, after = ([column.key for column in (*one.columns, *one.overall)] for one in (stored, fresh))
    if stored.form != fresh.form or before != after:
        yield f"{name} now has other columns"
    elif set(stored.rows) != set(fresh.rows):
        yield f"{name} had {len(stored.rows):,} rows and now has {len(fresh.rows):,}, with other keys"
    else:
        position = {key: row for row, key in enumerate(fresh.rows)}
        for old, new in zip(stored.columns, fresh.columns, strict=True):
            for row, value in zip(stored.rows, old.values, strict=True):
                if not _same(value, again := new.values[position[row]]):
                    key = ".".join(filter(None, [name, row, old.key if before != ["value"] else ""]))
                    yield f"{key} was {value} and is now {again}"
        for old, new in zip(stored.overall, fresh.overall, strict=True):
            if not _same(old.values[0], new.values[0]):
                yield f"{name}.{old.key} was {old.values[0]} and is now {new.values[0]}"


def _same(one: Value, other: Value) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float) and float in (type(one), type(other)):
        return math.isclose(one, other, rel_tol=_RELATIVE_NOISE, abs_tol=_ABSOLUTE_NOISE)
    return one == other
