"""A table with a column to predict. It is split on the host, so that test labels need never enter a sandbox."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import read_table
from arc_jupyter.evidence.readers.spellings import folded
from arc_jupyter.sandbox.dependence import units_in_names
from arc_jupyter.sandbox.partitions import Splitter
from arc_jupyter.sandbox.scorers import Array
from arc_jupyter.schema.sweep import Supervised

MAX_LEVELS = 50
MAX_CLASSES = 1000
_SECONDS_IN_A_DAY = 86_400
_NATURAL_COPIES = 0.05


class LabelledTable:
    def __init__(self, table: pd.DataFrame, supervised: Supervised, name: str, *, curated: bool = True) -> None:
        """Unless the table is `curated`, as a bundled one is, a row may have been entered twice."""
        self.supervised = supervised
        table = _without_codes(table, supervised, name)
        target = find_column(table, supervised.target, name)
        group, time = (column and find_column(table, column, name) for column in (supervised.group, supervised.time))
        if target in (group, time):
            raise BadInput(
                f"In {name}, {target} is to be predicted, so it cannot also split the rows.", "Edit the plan."
            )
        self.needed = list(filter(None, (target, group, time)))
        """A row with no value in one of these columns is left out."""
        labelled = table.dropna(subset=self.needed)
        self.rows_left_out = len(table) - len(labelled)
        self.features = labelled.drop(columns=[target, group] if group else target)
        if self.features.empty:
            raise BadInput(f"{name} has no features, or no row with a value for {target}.", "Check the file.")
        self.labels, self.classes = _encode_target(labelled[target], supervised, name)
        encoded = dict(pair for column, values in self.features.items() for pair in _encode(str(column), values))
        self.feature_names = list(encoded)
        self.matrix = np.column_stack(list(encoded.values())) if encoded else np.empty((len(labelled), 0))
        units = pd.factorize(labelled[group].astype(str).map(folded))[0] if group else None
        if not (group or time or curated):
            named = units_in_names(labelled, target)
            units = _copies(self.matrix) if named is None else pd.factorize(named)[0]
        self._splitter = Splitter(
            supervised,
            self.labels if self.classes else np.zeros(len(labelled), dtype=int),
            units,
            _in_order(labelled[time], name) if time else None,
        )
        if not all(len(rows) for rows in self.split(0).values()):
            counts = [f"{labelled[column].nunique()} values of {column}" for column in self.needed[1:]]
            has = ", ".join([str(len(labelled)), *counts])
            raise BadInput(f"{name} has too few rows ({has}) to be split as planned.", "Give more rows.")

    @classmethod
    def read(cls, path: Path, supervised: Supervised, name: str) -> "LabelledTable":
        """Numbers or dates that had to stay text are refused, since they would silently become levels."""
        table = read_table(path, holding=supervised.target)
        frame, target = table.frame, find_column(table.frame, supervised.target, name)
        as_text = [supervised.group, *([target] if supervised.task == "classification" else [])]
        for column, doubt in table.doubts.items():
            if folded(column) not in map(folded, as_text):
                raise BadInput(f"{name} cannot be used as it is. {doubt.message}", doubt.remedy)
        if supervised.task == "regression" and target in table.value_labels and not is_numeric_dtype(frame[target]):
            codes = {label: code for code, label in table.value_labels[target].items()}
            frame = frame.assign(**{target: frame[target].astype(object).map(codes)})
        return cls(frame, supervised, name, curated=False)

    def split(self, seed: int) -> dict[str, Array]:
        return self._splitter.split(seed)

    def write(self, seed: int, folder: Path, *, tables: bool) -> None:
        """Everything that a trial may see, in files named after the attributes of `case`."""
        folder.mkdir(parents=True)
        parts = self.split(seed)
        np.save(folder / "y_train.npy", self.labels[parts["train"]])
        if self.supervised.group and (units := self._splitter.units) is not None:
            # Numbered afresh, since the order of units in a file can betray their labels too.
            np.save(folder / "groups_train.npy", pd.factorize(units[parts["train"]])[0])
        for part, rows in parts.items():
            np.save(folder / f"X_{part}.npy", self.matrix[rows])
            if tables:
                self.features.iloc[rows].to_csv(folder / f"table_{part}.csv", index=False)


def find_column(table: pd.DataFrame, wanted: str, name: str) -> str:
    matches = [column for column in table.columns if folded(str(column)) == folded(wanted)]
    if wanted in table.columns or len(matches) == 1:
        return wanted if wanted in table.columns else matches[0]
    raise BadInput(f"{name} has no column {wanted!r}.", f"Columns: {', '.join(map(str, table.columns[:200]))}.")


def _without_codes(table: pd.DataFrame, supervised: Supervised, name: str) -> pd.DataFrame:
    for code in supervised.missing_codes:
        column = find_column(table, code.name, name)
        value = pd.to_numeric(code.value, errors="coerce") if is_numeric_dtype(table[column]) else str(code.value)
        table = table.assign(**{column: table[column].mask(table[column] == value)})
    return table


def _copies(matrix: Array) -> Array | None:
    """A number for each distinct row, so that its copies stay on one side. None if there are none, or by nature."""
    if not matrix.size:
        return None
    frame = pd.DataFrame(matrix)
    rows, distinct = pd.factorize(pd.util.hash_pandas_object(frame, index=False))
    if len(distinct) == len(rows):
        return None
    # Two people can give the same few answers, but hardly the same measurements.
    chance_of_a_match = np.prod([(frame[at].value_counts(normalize=True, dropna=False) ** 2).sum() for at in frame])
    return rows if chance_of_a_match * len(rows) < _NATURAL_COPIES else None


def _in_order(times: pd.Series, name: str) -> Array:
    if not (is_numeric_dtype(times) or is_datetime64_any_dtype(times) or is_timedelta64_dtype(times)):
        raise BadInput(
            f"In {name}, {times.name} holds neither dates nor numbers, so it cannot put the rows in order.",
            "Save dates as year-month-day, such as 2024-01-31, or choose another column.",
        )
    return pd.factorize(times, sort=True)[0]


def _encode_target(values: pd.Series, supervised: Supervised, name: str) -> tuple[Array, list[str]]:
    if supervised.task == "regression":
        if not is_numeric_dtype(values) or not np.isfinite(values.to_numpy(dtype=float)).all():
            raise BadInput(f"In {name}, {values.name} holds more than numbers.", "Plan classification, or clean it.")
        return values.to_numpy(dtype=float), []
    ordered = is_numeric_dtype(values) or isinstance(values.dtype, pd.CategoricalDtype)
    codes, classes = pd.factorize(values if ordered else values.astype(str), sort=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise BadInput(
            f"In {name}, {values.name} has {len(classes)} classes; classification takes 2 to {MAX_CLASSES}.",
            "Choose another target, or plan regression.",
        )
    return codes, [f"{label:.15g}" if isinstance(label, float) else str(label) for label in classes]


def _encode(name: str, values: pd.Series) -> Iterator[tuple[str, Array]]:
    """Numbers stay, dates become days since 1970, and text gets a column for each common value that recurs."""
    if is_datetime64_any_dtype(values):
        values = values - pd.Timestamp(0, tz=values.dt.tz)
    if is_timedelta64_dtype(values):
        yield name, pd.to_timedelta(values).dt.total_seconds().to_numpy(dtype=float) / _SECONDS_IN_A_DAY
    elif is_numeric_dtype(values):
        yield name, values.to_numpy(dtype=float, na_value=np.nan)
    else:
        text = values.astype("string")
        counts = text.value_counts().sort_index()
        for level in sorted(counts[counts > 1].nlargest(MAX_LEVELS).index):
            yield f"{name}={level}", (text == level).to_numpy(dtype=float, na_value=0)
