"""Whether a data set is split in a way that its rows allow."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.data_files import read_table, read_tables
from arc_jupyter.sandbox.data import find_user_data
from arc_jupyter.sandbox.dependence import outer_columns, repeated_units, time_columns
from arc_jupyter.sandbox.splits import find_column
from arc_jupyter.schema.sweep import Dataset, Sweep


def split_faults(sweep: Sweep, user_data: Sequence[Path]) -> Iterator[str]:
    """Of the user's tables. A download is checked when it arrives."""
    for dataset in sweep.datasets:
        if dataset.supervised and dataset.origin == "bundled" and (dataset.supervised.group or dataset.supervised.time):
            yield f"Data set {dataset.name} has no units and no dates. Leave `group` and `time` empty."
        if dataset.origin == "user" and (dataset.supervised or dataset.resampling):
            faults = table_split_faults if dataset.supervised else _resampling_faults
            try:
                yield from faults(dataset, find_user_data(dataset, user_data))
            except BadInput as error:
                yield f"Data set {dataset.name}: {error.message}"


def table_split_faults(dataset: Dataset, path: Path) -> Iterator[str]:
    """They name columns and counts, and quote no cell, so a model may read them."""
    assert dataset.supervised
    supervised, name = dataset.supervised, f"Data set {dataset.name}"
    if path.is_dir():
        yield f"{name} is supervised, so its location must be one table and not a folder."
        return
    table = read_table(path, holding=supervised.target)
    target, group, time = (
        column and find_column(table.frame, column, dataset.location)
        for column in (supervised.target, supervised.group, supervised.time)
    )
    for code in supervised.missing_codes:
        find_column(table.frame, code.name, dataset.location)
    frame = table.frame[list(dict.fromkeys([*outer_columns(table.frame), *filter(None, [group, target])]))]
    units = [unit for unit in repeated_units(frame) if unit != target]
    # A split by hospital also keeps each patient on one side. One by patient need not keep hospitals apart.
    crossing = [unit for unit in units if not group or (unit != group and _straddles(frame, unit, group))]
    telling = [unit for unit in crossing if not group and _gives_away(frame, unit, target)]
    if telling:
        yield (
            f"In data set {dataset.name}, all rows of one {telling[0]} have the same {target}, so a model that "
            "recognises the unit knows the answer. No reason allows that: set `supervised.group`."
        )
    elif crossing and not supervised.why_not_group.strip():
        counted = listed([f"{unit} ({frame[unit].nunique():,} units)" for unit in crossing])
        yield (
            f"{name} has {len(frame):,} rows, and several for one value of {counted}. A model that is tested on units "
            "it was trained on can score by recognising them. Set `supervised.group` to the unit that predictions are "
            "for, and say in `why_not_group` why any other may be on both sides."
        )
    times = [column for column in time_columns(table) if column != target]
    if times and not time and not supervised.why_not_time.strip():
        yield (
            f"{name} has times in {listed(times)}. A random split lets a model learn from the future. Set "
            "`supervised.time` to the column that orders the rows, or say in `why_not_time` why order does not matter."
        )


def _resampling_faults(dataset: Dataset, path: Path) -> Iterator[str]:
    """Trials that split for themselves can leak in the same ways. The code is written and reviewed by the answer."""
    if not dataset.resampling or dataset.resampling.scheme == "none" or dataset.resampling.dependence.strip():
        return
    for table in read_tables(path):
        if columns := [*repeated_units(table.frame[outer_columns(table.frame)]), *time_columns(table)]:
            yield (
                f"The rows of data set {dataset.name} depend on each other through {listed(columns)}. Say in "
                "`resampling.dependence` how resamples keep units together and respect time, or why they need not."
            )


def _gives_away(frame: pd.DataFrame, unit: str, target: str) -> bool:
    """A few repeats can agree by chance, so most rows must share their unit with another."""
    return bool(frame[unit].duplicated(keep=False).mean() > 0.5) and not _straddles(frame, unit, target)


def _straddles(frame: pd.DataFrame, unit: str, other: str) -> bool:
    return bool(frame.groupby(unit, observed=True)[other].nunique().max() > 1)
