"""Rows that are no finished runs: unfinished ones, summaries of other rows, and blocks that were appended twice."""

import re

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import word_set
from arc_jupyter.evidence.readers.results.names import CELL, REPLICATES, Role, plain, usual_role
from arc_jupyter.evidence.readers.results.table import Column, ResultsTable
from arc_jupyter.evidence.statistics import Flags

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


def unfinished(table: ResultsTable) -> tuple[Flags, Flags]:
    """The runs that did not finish, and those of them that failed. The others are still to come, or were called off."""
    left_out, excused = np.zeros((2, len(table.cells)), dtype=bool)
    for column in table.having("status"):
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
            f"{_run(table, row)} ({column.levels[row].lower() or 'no status'})"
            for row in np.flatnonzero(stopped)[:1000].tolist()
        )
        if runs:
            table.known.notes.append(f"Only finished runs count. Left out: {listed(list(runs), 20)}.")
        left_out |= stopped
        excused |= column.levels.isin(["", *(level for level, state in states.items() if state in _NOT_AT_FAULT)])
    return left_out, left_out & ~excused


def restore_failures(table: ResultsTable, failed: pd.DataFrame) -> None:
    """Failed runs return with no finite value, to count against the survivors. One that was redone does not."""
    finished = table.cells
    if failed.empty or not set(finished.columns) <= set(failed.columns):
        return

    def among_finished(*roles: Role) -> Flags:
        keys = [column.name for column in table.having(*roles)]
        known = {tuple(map(str, row)) for row in finished[keys].to_numpy(dtype=object)}
        return np.array([tuple(map(str, row)) in known for row in failed[keys].to_numpy(dtype=object)], dtype=bool)

    counts = among_finished(*CELL)
    if table.having(*REPLICATES):
        counts &= ~among_finished(*CELL, *REPLICATES)
    if counts.any():
        no_value = {c.name: np.inf if pd.api.types.is_numeric_dtype(c.cells) else "inf" for c in table.having("value")}
        table.cells = pd.concat([finished, failed.loc[counts, finished.columns].assign(**no_value)])


def _run(table: ResultsTable, row: int) -> str:
    named = [column for column in table.having("run name", "serial") if not column.is_blank.any()]
    naming = named[:1] or table.having("condition", "dataset", *REPLICATES)
    parts = (
        f"{column.name} {column.levels[row]}" if column.is_numeric else str(column.levels[row]) for column in naming
    )
    return " ".join(parts).strip() or f"row {table.cells.index[row]}"


def summary_rows(table: ResultsTable) -> Flags:
    """A method may be called mean or median, so among conditions only the values can show a summary."""
    found = np.zeros(len(table.cells), dtype=bool)
    labels: list[str] = []
    for position, column in enumerate(table.columns.values()):
        role = usual_role(column.name)
        if not column.text_count or (position and role not in ("condition", "dataset", "step", *REPLICATES)):
            continue
        summaries = [level for level in column.names.categories if _SUMMARY.fullmatch(level)]
        if role in REPLICATES:
            summaries += [level for level in column.names.categories if level.lower() == "all"]
        if summaries and role not in ("dataset", "step", *REPLICATES) and not column.is_numeric:
            summaries = _borne_out(summaries, column, table)
        if summaries and len(column.distinct) > len(summaries) + (role not in REPLICATES):
            found |= np.asarray(column.names.isin(summaries))
            labels += summaries
    if labels:
        table.known.notes.append(f"Rows that summarise others were left out: {listed(list(dict.fromkeys(labels)))}.")
    return found


def _borne_out(summaries: list[str], column: Column, table: ResultsTable) -> list[str]:
    others = ~np.asarray(column.names.isin(summaries))
    measured = [other.numbers for other in table.columns.values() if other.is_numeric and others.any()]

    def is_mean(label: str) -> bool:
        own = np.asarray(column.names == label)
        filled = [values for values in measured if np.isfinite(values[own]).all() and np.isfinite(values[others]).all()]
        return bool(filled) and all(
            abs(values[own].mean() - values[others].mean()) <= 0.05 * values[others].std() + 1e-12 for values in filled
        )

    if any(map(is_mean, summaries)):
        return summaries
    return [label for label in summaries if label.lower().endswith("total")]


def appended_again(table: ResultsTable) -> Flags:
    """Runs may agree by chance, but not a whole stretch of them in the same order."""
    cells = table.cells.drop(columns=[column.name for column in table.having("ignore")])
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
    table.known.notes.append("A block of rows is repeated exactly, and was counted once.")
    return again if is_periodic else in_block
