"""The user's finished results, in whatever shape, as trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.results import shapes
from arc_jupyter.evidence.readers.results.choices import Ambiguity, RoleChoices, ask
from arc_jupyter.evidence.readers.results.design import add_resampling, add_settings, sweep_of
from arc_jupyter.evidence.readers.results.long_rows import LongRows
from arc_jupyter.evidence.readers.results.metrics import headline, metrics_in, on_one_scale
from arc_jupyter.evidence.readers.results.names import REPLICATES, Role, plain
from arc_jupyter.evidence.readers.results.roles import Design, first_roles
from arc_jupyter.evidence.readers.results.rows_left_out import (
    appended_again,
    at_fault,
    summary_rows,
    unfinished,
    with_failures,
)
from arc_jupyter.evidence.readers.results.sources import read_raw
from arc_jupyter.evidence.readers.results.table import Column, Hint, RawResults
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.settings import Settings

Source = Path | pd.DataFrame
_TOLD: dict[str, tuple[Role, ...]] = {
    "Conditions": ("condition",),
    "Factors": ("factor",),
    "Datasets": ("dataset",),
    "Replicates": REPLICATES,
    "Steps": ("step",),
    "Settings": ("setting",),
    "Not used": ("ignore",),
}


@dataclass(frozen=True)
class ImportedResults:
    trials: Trials
    roles: dict[str, Role]
    """Of each column in the file that the user can give another role."""


def results_of(settings: Settings, source: Source | None = None) -> Trials:
    """Read as the settings say. The source is by default the setting `results`."""
    return reading_of(settings, source).trials


def reading_of(settings: Settings, source: Source | None = None) -> ImportedResults:
    given = settings.results if source is None else source
    assert given is not None
    return _read(given, settings.columns, settings.minimize, settings.maximize, settings.primary_metric, {})


def import_results(
    source: Source,
    *,
    columns: Sequence[str] = (),
    minimize: Sequence[str] = (),
    maximize: Sequence[str] = (),
    primary_metric: str = "",
    config: Mapping[str, Any] | None = None,
) -> Trials:
    """`columns` are ROLE=COLUMN; `minimize` and `maximize` name metrics; `config` holds the settings of the runs.

    The plan's summary says how the results were read, and what in them was left out.
    """
    return _read(source, columns, minimize, maximize, primary_metric, config or {}).trials


def _read(
    source: Source,
    options: Sequence[str],
    minimize: Sequence[str],
    maximize: Sequence[str],
    primary_metric: str,
    config: Mapping[str, Any],
) -> ImportedResults:
    raw = read_raw(source)
    in_file, known = list(raw.cells.columns), raw.known
    choices = RoleChoices.parse(options, in_file)
    metrics_named = set(map(plain, filter(None, [*minimize, *maximize, primary_metric])))
    choices.roles |= {name: "value" for name in in_file if plain(name) in metrics_named and name not in choices.roles}
    table = _Table(raw, choices)
    of_columns = table.doubts()
    roles = table.settled_roles()
    doubts = [doubt for name, doubt in of_columns.items() if roles.get(name, "value") in ("value", "factor", "step")]
    rows = on_one_scale(LongRows(table.columns, roles, known).build(), choices.notations, known, doubts)
    if doubts:
        raise ask(doubts)
    metrics = metrics_in(rows, known, minimize, maximize)
    primary = headline(metrics, primary_metric, known)
    plan, rows = sweep_of(rows, table.columns, roles, metrics, primary, known)
    add_settings(plan, config)
    add_resampling(plan, rows, roles, known.notes)
    plan.summary = " ".join([_how_read(roles, known.writer), *dict.fromkeys(known.notes)])
    return ImportedResults(
        Trials(rows.assign(provenance="imported"), plan), {name: roles.get(name, "method") for name in in_file}
    )


class _Table:
    """The cells, while rows are left out and columns are stacked."""

    def __init__(self, raw: RawResults, choices: RoleChoices) -> None:
        self._raw, self._choices = raw, choices
        self.columns = self._columns()

    def doubts(self) -> dict[str, Ambiguity]:
        return {
            name: Ambiguity(
                f'"{name}" has {number}. Does the mark in it separate thousands?',
                f"thousands={name}",
                f"decimals={name}",
                f'it marks decimals in "{name}"',
            )
            for name, column in self.columns.items()
            if (number := column.doubtful_number())
        }

    def settled_roles(self) -> dict[str, Role]:
        raw, notes = self._raw, self._raw.known.notes
        self._leave_out(summary_rows(self.columns, notes))
        roles = self._roles()
        stopped = unfinished(self.columns, roles, notes)
        faulty = at_fault(self.columns, roles, stopped)
        if faulty.any() and shapes.unpack_run_names(raw, self.columns, roles):
            self.columns = self._columns()
        failed = raw.cells[faulty]
        self._leave_out(stopped)
        roles = self._roles()
        if set(roles.values()).isdisjoint({*REPLICATES, "step", "run name", "serial"}):
            self._leave_out(appended_again(raw.cells[[name for name in roles if roles[name] != "ignore"]], notes))
        for reshape in (shapes.unpack_run_names, shapes.stack_replicates, shapes.stack_methods):
            if reshape(raw, self.columns, roles):
                self.columns = self._columns()
                roles = self._roles()
        settled = Design(self.columns, roles).settle()
        if len(failed) and set(raw.cells.columns) <= set(failed.columns):
            raw.cells = with_failures(raw.cells, failed[raw.cells.columns], settled)
            self.columns = self._columns()
        return settled

    def _roles(self) -> dict[str, Hint | None]:
        chosen = {name: role for name, role in self._choices.roles.items() if name in self.columns}
        return first_roles(self.columns, chosen, self._raw.known.hints)

    def _leave_out(self, rows: np.ndarray) -> None:
        if rows.any():
            self._raw.cells = self._raw.cells[~rows]
            self.columns = self._columns()

    def _columns(self) -> dict[str, Column]:
        raw = self._raw
        for name, said in self._choices.notations.items():
            if name in raw.cells and raw.cells[name].dtype == object and said & {"thousands", "decimals"}:
                mark = "" if "thousands" in said else "."
                raw.cells = raw.cells.assign(**{name: raw.cells[name].replace(r"[.,]", mark, regex=True)})
        settled = {name for name, said in self._choices.notations.items() if said & {"thousands", "decimals"}}
        return {
            name: Column(name, raw.cells[name], "." if name in settled else raw.decimal) for name in raw.cells.columns
        }


def _how_read(roles: Mapping[str, Role], writer: str) -> str:
    sentences = [f"The results were imported{f' as {writer} writes them' if writer else ''}."]
    for heading, told in _TOLD.items():
        if names := [name for name, role in roles.items() if role in told]:
            sentences.append(f"{heading}: {listed(names)}.")
    return " ".join(sentences)
