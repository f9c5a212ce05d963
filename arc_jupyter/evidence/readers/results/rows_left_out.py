"""Rows that are no finished runs: unfinished ones, summaries of other rows, and blocks that were appended twice."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import word_set
from arc_jupyter.evidence.readers.results.names import REPLICATES, plain, usual_role
from arc_jupyter.evidence.readers.results.table import Column, Hint

Flags = NDArray[np.bool_]
_FINISHED = word_set("finished complete completed done success succeeded successful ok terminated passed pass")
_NOT_AT_FAULT = word_set("running pending waiting queued scheduled pruned cancelled canceled preempted skipped paused")
_UNFINISHED = _NOT_AT_FAULT | word_set(
    "crashed crash failed fail failure killed error errored aborted timeout timedout oom interrupted incomplete "
    "diverged"
)
_SUMMARY = re.compile(
    r"(?i)(mean|avg|average|geomean|median|std|stdev|sd|std[ ._]?dev\w*|standard deviation|sem?|min|max|sum"
    r"|(grand )?total|overall|summary)\.?( ?(±|\+/-|\(|of |over |rank).*)?"
)
_SHORTEST_BLOCK = 4


def _state(level: str) -> str:
    return plain(level.rpartition(".")[2])


def is_status(column: Column, *, named: bool = True) -> bool:
    states = set(map(_state, column.distinct))
    if not named:
        return states <= _FINISHED | _UNFINISHED and bool(states & _FINISHED)
    return bool(states & (_FINISHED | _UNFINISHED)) or plain(column.name).endswith("code")


def unfinished(columns: Mapping[str, Column], roles: Mapping[str, Hint | None], notes: list[str]) -> Flags:
    length = len(next(iter(columns.values())).cells)
    left_out = np.zeros(length, dtype=bool)
    naming = [
        name for name, role in roles.items() if role in ("run name", "serial") and not columns[name].is_blank.any()
    ][:1]
    naming = naming or [name for name, role in roles.items() if role in ("condition", "dataset", *REPLICATES)]
    for column in (columns[name] for name, role in roles.items() if role == "status"):
        states = {level: _state(level) for level in column.distinct}
        good = _FINISHED | {"0", "true", "yes"}
        knows_the_good = not good.isdisjoint(states.values()) or column.is_numeric
        bad = [
            level for level, state in states.items() if state in _UNFINISHED or (knows_the_good and state not in good)
        ]
        stopped = np.asarray(column.levels.isin([*bad, ""] if knows_the_good else bad))
        if stopped.all():
            raise BadInput(
                f'No run has finished: "{column.name}" says {listed(bad)}.',
                f'To read them as they stand, add --column "ignore={column.name}".',
            )
        runs = dict.fromkeys(
            f"{_run(columns, naming, row)} ({column.levels[row].lower() or 'no status'})"
            for row in np.flatnonzero(stopped)[:1000].tolist()
        )
        if runs:
            notes.append(f"Only finished runs count. Left out: {listed(list(runs), 20)}.")
        left_out |= stopped
    return left_out


def at_fault(columns: Mapping[str, Column], roles: Mapping[str, Hint | None], stopped: Flags) -> Flags:
    """Those of the unfinished runs that failed. The others are still to come, or were called off."""
    failed = stopped.copy()
    for column in (columns[name] for name, role in roles.items() if role == "status"):
        failed &= ~np.asarray(column.levels.isin(["", *(s for s in column.distinct if _state(s) in _NOT_AT_FAULT)]))
    return failed


def with_failures(finished: pd.DataFrame, failed: pd.DataFrame, roles: Mapping[str, str]) -> pd.DataFrame:
    """Failed runs return with no finite value, to count against the survivors. One that was redone does not."""

    def among_finished(*wanted: str) -> Flags:
        keys = [name for name in finished.columns if roles.get(name) in wanted]
        known = set(map(tuple, finished[keys].astype(str).to_numpy()))
        return np.array([tuple(row) in known for row in failed[keys].astype(str).to_numpy()], dtype=bool)

    cell = ("condition", "dataset", "factor")
    counts = among_finished(*cell)
    if not set(roles.values()).isdisjoint(REPLICATES):
        counts &= ~among_finished(*cell, *REPLICATES)
    values = [name for name in finished.columns if roles.get(name) == "value"]
    no_value = {name: np.inf if pd.api.types.is_numeric_dtype(finished[name]) else "inf" for name in values}
    return pd.concat([finished, failed[counts].assign(**no_value)]) if counts.any() else finished


def _run(columns: Mapping[str, Column], naming: list[str], row: int) -> str:
    parts = ((columns[name], str(columns[name].levels[row])) for name in naming)
    name = " ".join(f"{column.name} {level}" if column.is_numeric else level for column, level in parts).strip()
    return name or f"row {next(iter(columns.values())).cells.index[row]}"


def summary_rows(columns: Mapping[str, Column], notes: list[str]) -> Flags:
    """A method may be called mean or median, so among conditions only the values can show a summary."""
    found = np.zeros(len(next(iter(columns.values())).cells), dtype=bool)
    labels: list[str] = []
    for position, column in enumerate(columns.values()):
        role = (usual_role(column.name) or ("",))[0]
        if not column.text_count or (position and role not in ("condition", "dataset", "step", *REPLICATES)):
            continue
        summaries = [level for level in column.names.categories if _SUMMARY.fullmatch(level)]
        if role in REPLICATES:
            summaries += [level for level in column.names.categories if level.lower() == "all"]
        if role not in ("dataset", "step", *REPLICATES) and not column.is_numeric:
            summaries = _borne_out(summaries, column, columns)
        if summaries and len(column.distinct) > len(summaries) + (role not in REPLICATES):
            found |= np.asarray(column.names.isin(summaries))
            labels += summaries
    if labels:
        notes.append(f"Rows that summarise others were left out: {listed(list(dict.fromkeys(labels)))}.")
    return found


def _borne_out(summaries: list[str], column: Column, columns: Mapping[str, Column]) -> list[str]:
    others = ~np.asarray(column.names.isin(summaries))
    measured = [other.numbers for other in columns.values() if other.is_numeric] if summaries and others.any() else []

    def is_mean(label: str) -> bool:
        own = np.asarray(column.names == label)
        filled = [values for values in measured if np.isfinite(values[own]).all() and np.isfinite(values[others]).all()]
        return bool(filled) and all(
            abs(values[own].mean() - values[others].mean()) <= 0.05 * values[others].std() + 1e-12 for values in filled
        )

    if any(map(is_mean, summaries)):
        return summaries
    return [label for label in summaries if label.lower().endswith("total")]


def appended_again(cells: pd.DataFrame, notes: list[str]) -> Flags:
    """Runs may agree by chance, but not a whole stretch of them in the same order."""
    if cells.empty:
        return np.zeros(len(cells), dtype=bool)
    codes = pd.factorize(pd.util.hash_pandas_object(cells, index=False))[0]
    again = pd.Series(codes).duplicated().to_numpy()
    period = int(codes.max()) + 1
    stretch = np.cumsum(~(again & (np.diff(codes, prepend=-2) == 1)))
    in_block = again & (np.bincount(stretch)[stretch] >= _SHORTEST_BLOCK)
    is_periodic = period > 1 and len(codes) % period == 0 and (codes == np.arange(len(codes)) % period).all()
    if not again.any() or not (is_periodic or in_block.sum() >= 0.8 * again.sum()):
        return np.zeros_like(again)
    notes.append("A block of rows is repeated exactly, and was counted once.")
    return again if is_periodic else in_block
