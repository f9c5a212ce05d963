"""The user's finished results, in whatever shape, as trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.results import shapes
from arc_jupyter.evidence.readers.results.choices import Ambiguity, RoleChoices, ask
from arc_jupyter.evidence.readers.results.design import add_configuration, add_resampling, sweep_of
from arc_jupyter.evidence.readers.results.long_rows import LongRows
from arc_jupyter.evidence.readers.results.metrics import headline, metrics_in, on_one_scale
from arc_jupyter.evidence.readers.results.names import REPLICATES, Role, plain
from arc_jupyter.evidence.readers.results.roles import guess_roles, settle_roles
from arc_jupyter.evidence.readers.results.rows_left_out import (
    appended_again,
    restore_failures,
    summary_rows,
    unfinished,
)
from arc_jupyter.evidence.readers.results.sources import read_raw
from arc_jupyter.evidence.readers.results.table import Hint, ResultsTable
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.settings import Settings

_TOLD: dict[str, tuple[Role, ...]] = {
    "Conditions": ("condition",),
    "Factors": ("factor",),
    "Datasets": ("dataset",),
    "Replicates": REPLICATES,
    "Steps": ("step",),
    "Settings": ("setting",),
    "Not used": ("ignore",),
}


class ImportedTrials(Trials):
    roles: dict[str, Hint | None]
    """Of each column in the file that the user can give another role."""


def results_of(settings: Settings, source: Path | pd.DataFrame | None = None) -> ImportedTrials:
    """Read as the settings say. The source is by default the setting `results`."""
    given = settings.results if source is None else source
    assert given is not None
    return import_results(given, **settings.model_dump(include={"columns", "minimize", "maximize", "primary_metric"}))


def import_results(
    source: Path | pd.DataFrame,
    *,
    columns: Sequence[str] = (),
    minimize: Sequence[str] = (),
    maximize: Sequence[str] = (),
    primary_metric: str = "",
    config: Mapping[str, Any] | None = None,
) -> ImportedTrials:
    """`columns` are ROLE=COLUMN; `minimize` and `maximize` name metrics; `config` holds the settings of the runs.

    The plan's summary says how the results were read, and what in them was left out.
    """
    table = read_raw(source)
    in_file, known = list(table.cells.columns), table.known
    choices = RoleChoices.parse(columns, in_file)
    metrics_named = set(map(plain, filter(None, [*minimize, *maximize, primary_metric])))
    choices.roles |= {name: "value" for name in in_file if plain(name) in metrics_named and name not in choices.roles}
    marks = _settle_marks(table, choices.notations)
    _find_roles(table, choices.roles)
    doubts = [doubt for name, doubt in marks.items() if table.roles.get(name, "value") in ("value", "factor", "step")]
    rows = on_one_scale(LongRows(table).build(), choices.notations, known, doubts)
    if doubts:
        raise ask(doubts)
    metrics = metrics_in(rows, known, minimize, maximize)
    plan, rows = sweep_of(rows, table, metrics, headline(metrics, primary_metric, known))
    add_configuration(plan, config or {})
    add_resampling(plan, rows, table)
    plan.summary = _how_read(table)
    trials = ImportedTrials(rows.assign(provenance="imported"), plan)
    trials.roles = {name: table.roles.get(name, "method") for name in in_file}
    return trials


def _settle_marks(table: ResultsTable, notations: Mapping[str, set[str]]) -> dict[str, Ambiguity]:
    """The mark in a number such as 1.204 is read as the user said. For other columns that have one, the question."""
    for name, said in notations.items():
        if said & {"thousands", "decimals"}:
            table.decimals[name] = "."
            if pd.api.types.is_string_dtype(table.cells[name].dtype):
                plainly = table.cells[name].replace(r"[.,]", "" if "thousands" in said else ".", regex=True)
                table.cells = table.cells.assign(**{name: plainly})
    return {
        name: Ambiguity(
            f'"{name}" has {number}. Does the mark in it separate thousands?',
            f"thousands={name}",
            f"decimals={name}",
            f'it marks decimals in "{name}"',
        )
        for name, column in table.columns.items()
        if (number := column.doubtful_number())
    }


def _find_roles(table: ResultsTable, chosen: Mapping[str, Role]) -> None:
    """Roles are guessed anew whenever rows have been left out or columns stacked."""
    table.leave_out(summary_rows(table))
    guess_roles(table, chosen)
    stopped, at_fault = unfinished(table)
    if at_fault.any():
        shapes.unpack_run_names(table)
    failed = table.cells[at_fault]
    table.leave_out(stopped)
    guess_roles(table, chosen)
    if not table.having(*REPLICATES, "step", "run name", "serial"):
        table.leave_out(appended_again(table))
    for reshape in (shapes.unpack_run_names, shapes.stack_replicates, shapes.stack_methods):
        if reshape(table):
            guess_roles(table, chosen)
    settle_roles(table, chosen)
    restore_failures(table, failed)


def _how_read(table: ResultsTable) -> str:
    writer = table.known.writer
    sentences = [f"The results were imported{f' as {writer} writes them' if writer else ''}."]
    for heading, roles in _TOLD.items():
        if columns := table.having(*roles):
            sentences.append(f"{heading}: {listed([column.name for column in columns])}.")
    return " ".join([*sentences, *dict.fromkeys(table.known.notes)])
