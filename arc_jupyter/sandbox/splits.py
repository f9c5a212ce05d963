"""A table with a column to predict. It is split on the host, so that test labels need never enter a sandbox."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import read_table
from arc_jupyter.evidence.readers.spellings import folded
from arc_jupyter.sandbox.dependence import units_in_names
from arc_jupyter.sandbox.scorers import Array
from arc_jupyter.schema.plan import Supervised

MAX_LEVELS = 50
MAX_CLASSES = 1000
_SECONDS_IN_A_DAY = 86_400
_NATURAL_COPIES = 0.05
_SPLITS_KEPT = 32
# A stream of its own, so that a trial's default_rng(seed) is independent of its split.
_SPLIT_STREAM = 0x5B117
_LEAST_BLOCKS = 10
_MOST_BLOCKS = 40
_MOST_DRAWS = 50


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
        self.split = lru_cache(_SPLITS_KEPT)(self._splitter.split)
        """Row numbers by part, for a seed. Every trial of that seed is scored by them."""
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
            yield f"{name}={level}", (text == level).fillna(False).to_numpy(dtype=float)


@dataclass(frozen=True)
class Splitter:
    """Seeded splits of a table's rows: at random, by unit, by time, or by both."""

    supervised: Supervised
    classes: Array
    """Of each row, as a number from 0; all 0 in a regression. So are `units` and, in their order, `times`."""
    units: Array | None = None
    times: Array | None = None

    def split(self, seed: int) -> dict[str, Array]:
        """Row numbers by part. They are shuffled, since a file's order can betray its labels, and then put in time."""
        random = np.random.default_rng([_SPLIT_STREAM, seed])
        if self.times is None:
            parts = self._at_random(random)
        elif self.units is None:
            parts = self._periods(self.times)
            parts["test"] = self._half(parts["test"], self.times, random)
        else:
            parts = self._later_units(self.units, self.times, random)
        parts = {part: random.permutation(rows) for part, rows in parts.items()}
        if self.times is None:
            return parts
        return {part: rows[np.argsort(self.times[rows], kind="stable")] for part, rows in parts.items()}

    @property
    def _held_out(self) -> dict[str, float]:
        shares = {"test": self.supervised.test_fraction, "validation": self.supervised.validation_fraction}
        return {part: share for part, share in shares.items() if share}

    def _at_random(self, random: np.random.Generator) -> dict[str, Array]:
        order = _stratified_order(self.classes if self.units is None else self._unit_classes(self.units), random)
        test, validation = (round(len(order) * self._held_out.get(part, 0)) for part in ("test", "validation"))
        parts = {"test": order[:test], "train": order[test + validation :]}
        if "validation" in self._held_out:
            parts["validation"] = order[test : test + validation]
        if self.units is None:
            return parts
        return {part: np.flatnonzero(np.isin(self.units, units)) for part, units in parts.items()}

    def _unit_classes(self, units: Array) -> Array:
        """The rarest class that each unit has, so that every part gets its share of the units that have it."""
        by_rarity = np.argsort(np.argsort(np.bincount(self.classes), kind="stable"))
        return pd.Series(by_rarity[self.classes]).groupby(units).min().to_numpy()

    def _periods(self, times: Array) -> dict[str, Array]:
        """Each cut lies between two times, as near to the planned share of the rows as that allows."""
        rows_before = np.concatenate([[0], np.cumsum(np.bincount(times))])
        end, share_before = len(rows_before) - 1, 1.0
        parts: dict[str, Array] = {}
        for part, share in self._held_out.items():
            share_before -= share
            earliest = len(self._held_out) - len(parts)
            nearest = int(np.abs(rows_before - share_before * len(times)).argmin())
            start = min(max(nearest, earliest), end - 1)
            parts[part], end = np.flatnonzero((times >= start) & (times < end)), start
        return parts | {"train": np.flatnonzero(times < end)}

    def _half(self, rows: Array, times: Array, random: np.random.Generator) -> Array:
        """Were every seed scored on the same rows, any difference between two methods would be significant.

        Rows that are close in time are alike, so they are drawn in blocks where the period has enough times.
        """
        distinct, blocks = np.unique(times[rows], return_inverse=True)
        if len(distinct) < _LEAST_BLOCKS:
            blocks = np.arange(len(rows))
        elif len(distinct) > _MOST_BLOCKS:
            blocks = blocks * _MOST_BLOCKS // len(distinct)
        count = blocks.max(initial=0) + 1
        for _ in range(_MOST_DRAWS):
            half = rows[np.isin(blocks, random.permutation(count)[: max(1, count // 2)])]
            if set(self.classes[half]) == set(self.classes[rows]):
                break
        return half

    def _later_units(self, units: Array, times: Array, random: np.random.Generator) -> dict[str, Array]:
        """Each held-out part takes its share of the units of its period, and training has none of them."""
        periods, classes = self._periods(times), self._unit_classes(units)
        taken = np.zeros(len(classes), dtype=bool)
        parts = {}
        for part, share in self._held_out.items():
            present = np.unique(units[periods[part]])
            free = present[~taken[present]]
            chosen = free[_stratified_order(classes[free], random)[: max(1, round(share * len(present)))]]
            taken[chosen] = True
            parts[part] = periods[part][np.isin(units[periods[part]], chosen)]
        return parts | {"train": periods["train"][~taken[units[periods["train"]]]]}


def _stratified_order(classes: Array, random: np.random.Generator) -> Array:
    """A random order with each class spaced evenly along it, so that any stretch holds its share."""
    order = random.permutation(len(classes))
    shuffled = pd.Series(classes[order])
    place = (shuffled.groupby(shuffled).cumcount() + 0.5) / shuffled.map(shuffled.value_counts())
    return order[np.argsort(place.to_numpy(), kind="stable")]
