"""A whole table: how to read it, what a row is, and its columns. No column is related to another's values."""

from collections.abc import Iterator

import pandas as pd

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.data_table import DataTable
from arc_jupyter.experiment.data_profile.columns import describe_column
from arc_jupyter.experiment.data_profile.documents import showable_lines
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.privacy.identifiers import constant_within, identifier_columns
from arc_jupyter.sandbox.dependence import outer_columns, repeated_units, time_columns

_MOST_CHARACTERS_OF_NAMES = 6_000
_MOST_CHARACTERS_OF_COMMENTS = 2_000
_MOST_UNITS = 4


def describe_table(table: DataTable, name: str, consent: DataConsent) -> str:
    frame = table.frame[outer_columns(table.frame)]
    sheet = f", sheet {table.sheet!r}" if table.sheet else ""
    size = f"{'more than ' if table.cut_short else ''}{len(frame):,} rows and {table.frame.shape[1]:,} columns"
    lines = [f"{name}{sheet}: a table of {size}"]
    if table.cut_short:
        lines.append("All that follows is of those first rows only. Later rows may hold other levels and oddities.")
    if comments := showable_lines(table.comments, consent)[:_MOST_CHARACTERS_OF_COMMENTS]:
        lines += ["Above its rows the file says:", comments]
    lines += ["This code reads it as it is described here:", "```python", table.code(name), "```"]
    identifiers = identifier_columns(frame)
    lines += [describe_column(table, column, consent, identifier=column in identifiers) for column in frame.columns]
    if others := table.frame.columns.difference(frame.columns, sort=False).tolist():
        names = ", ".join(others)
        cut = " ..." if len(names) > _MOST_CHARACTERS_OF_NAMES else ""
        lines.append(f"{len(others):,} columns are not described: {names[:_MOST_CHARACTERS_OF_NAMES]}{cut}")
    return "\n".join([*lines, *_structure(table, frame)])


def _structure(table: DataTable, frame: pd.DataFrame) -> Iterator[str]:
    times = [name for name in time_columns(table) if name in frame.columns]
    for unit in repeated_units(frame)[:_MOST_UNITS]:
        yield _unit(frame, unit)
    if times:
        yield f"Time: {listed(times)}."
    if repeats := int(table.frame.duplicated().sum()):
        yield f"Rows that repeat an earlier row in every column: {repeats:,}."
    if incomplete := int(table.frame.isna().any(axis=1).sum()):
        yield f"Rows with a missing value: {incomplete:,}."


def _unit(frame: pd.DataFrame, unit: str) -> str:
    sizes = frame.groupby(unit, observed=True).size()
    rows = f"{sizes.min():,}" if sizes.nunique() == 1 else f"{sizes.min():,} to {sizes.max():,}"
    text = f"Repeated unit: {unit}, {len(sizes):,} units with {rows} rows each."
    if traits := constant_within(frame, unit):
        text += f" Constant within a unit: {', '.join(traits)}."
    # Such as the visit or the body part: it takes few values, and none twice for one unit.
    occasions = (name for name in frame.columns if name != unit and frame[name].nunique() <= 2 * sizes.max())
    if occasion := next((name for name in occasions if not frame.duplicated([unit, name]).any()), None):
        text += f" There is one row for each {unit} and {occasion}."
    return text
