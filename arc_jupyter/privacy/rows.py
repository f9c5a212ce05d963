"""Whether a table or a text gives single observations or subjects away, judged by its values and not its headers."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.privacy.identifiers import subject_words
from arc_jupyter.privacy.texts import LEAST_COUNT, header_words

_ROWS_COMPARED = 12
_COLUMNS_COMPARED = 24
_SHORT_TABLE = 30
_CHANCE = 0.01
"""A row counts as copied when the data would hold so close a match less often than this by accident."""
_CHANCE_OF_EACH = 0.1
"""The same, where several rows must all match."""
_STATISTIC = r"count|mean|std|sd|median|mode|min(?:imum)?|max(?:imum)?|[qp]\d+|[\d.]+%|0\.\d+|1\.0"
_ROW_NUMBERS = ("index", "level_0", "row", "obs", "observation", "idx", "label", "")
_REMEDY = "Register a summary instead, such as counts or means by group, or a fitted model."
_WHOLE = re.compile(r"#?(\d{1,15})(?:\.0)?")
_DECIMAL = re.compile(r"\d+\.\d+")
_LEAST_TICKS = 3
_LEAST_LISTED = 8
"""More than a summary has of the values that somebody really has: extremes, quartiles and a mode."""
_CHANCE_OF_TICKS = 0.001


@dataclass(frozen=True, eq=False)
class PrivateColumn:
    name: str
    numbers: np.ndarray | None
    texts: "pd.Categorical[Any] | None"

    @classmethod
    def of(cls, name: object, values: pd.Series) -> "PrivateColumn":
        present = values.notna()
        if not pd.api.types.is_bool_dtype(values) and not pd.api.types.is_datetime64_any_dtype(values):
            numbers = pd.to_numeric(values.astype(object) if values.dtype == "category" else values, errors="coerce")
            if numbers.notna().sum() == present.sum():
                return cls(str(name), numbers.to_numpy(dtype=float, na_value=np.nan), None)
        return cls(str(name), None, pd.Categorical(values.astype(str).str.strip().str.casefold().where(present)))

    @cached_property
    def values(self) -> pd.Series:
        return pd.Series(self.texts if self.numbers is None else self.numbers)

    @cached_property
    def _rounding(self) -> float:
        """How far rounding may have moved the numbers."""
        values = self.values[np.isfinite(self.values)]
        digits = next((n for n in range(7) if np.allclose(values, values.round(n), rtol=0, atol=1e-10)), 6)
        return 0.5000001 * 10.0**-digits

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions in order of value, and the values in that order."""
        values = np.asarray(self.numbers if self.texts is None else self.texts.codes, dtype=float)
        order = np.argsort(values)
        return order, values[order]

    def matches(self, row: int, source: "PrivateColumn") -> np.ndarray:
        """The positions in `source` that this column's value in `row` may have come from."""
        if self.texts is not None and source.texts is not None and self.texts[row] in source.texts.categories:
            value, tolerance = float(source.texts.categories.get_indexer(pd.Index([self.texts[row]]))[0]), 0.5
        elif self.numbers is not None and source.numbers is not None and math.isfinite(self.numbers[row]):
            value, tolerance = self.numbers[row], self._rounding
        else:
            return np.array([], dtype=int)
        order, ordered = source._sorted
        return order[ordered.searchsorted(value - tolerance) : ordered.searchsorted(value + tolerance, "right")]


@dataclass(frozen=True)
class Units:
    """A file's observations, or its subjects with their means."""

    noun: str
    count: int
    columns: list[PrivateColumn]
    identifiers: frozenset[str]


def units_of(table: pd.DataFrame, identifiers: Sequence[str]) -> list[Units]:
    frames = {"observation": table}
    for name in identifiers:
        if table[name].nunique() < table[name].count():
            summary = {
                other: "mean" if pd.api.types.is_numeric_dtype(table[other]) else "first" for other in table.columns
            }
            frames[f'subject (column "{name}")'] = table.groupby(table[name].to_numpy()).agg(summary)
    return [Units(noun, len(frame), _columns(frame), frozenset(identifiers)) for noun, frame in frames.items()]


def flattened(table: pd.DataFrame) -> pd.DataFrame:
    """With the index as columns."""
    flat = table.set_axis([" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in table.columns], axis=1)
    return flat.reset_index(allow_duplicates=True)


def row_level_reason(table: pd.DataFrame, units: Sequence[Units]) -> str | None:
    """`table` is flattened. The reason is worded for the model that must mend it."""
    if table.empty:
        return None
    every = _columns(table)
    numbering = [column for column in every if _numbers_rows(column)]
    columns = [column for column in every if column not in numbering]
    if not columns:
        return None
    for unit in units:
        if _lists(columns, len(table), unit) or _lists_sideways(table, unit):
            return f"It has a row or column for each {unit.noun}, or for some of them. {_REMEDY}"
    # Row numbers with gaps were picked from a longer table, such as the largest residuals.
    picked = any(column.values.max() > len(table) for column in numbering)
    keys = [c for c in columns if c.texts is not None or (not picked and _can_be_key(c, len(columns)))]
    if len(table) > 1 and not _tell_apart(keys):
        return f"Its rows have no labels of their own, so they may be single observations. Name each row. {_REMEDY}"
    if _numbers_columns(table, units):
        return f"Its columns are only numbered, so they may be single observations. Name each column. {_REMEDY}"
    most = max([_SHORT_TABLE, *(unit.count // LEAST_COUNT for unit in units)])
    if len(table) > most and not _tell_apart([key for key in keys if key.values.nunique() <= len(table) / 2]):
        return f"Its {len(table)} rows are too many to stand for five observations each. Use at most {most} groups."
    return None


def _columns(table: pd.DataFrame) -> list[PrivateColumn]:
    return [PrivateColumn.of(name, values) for name, values in table.items()]


def _numbers_rows(column: PrivateColumn) -> bool:
    """Unnamed whole numbers, unless they are years or round settings in order."""
    if column.name.casefold() not in _ROW_NUMBERS or column.numbers is None:
        return False
    values = column.values
    chosen = values.between(1800, 2100).all() or (values.between(1, 9) | (values % 5 == 0)).all()
    return bool((values % 1 == 0).all() and not (chosen and values.is_monotonic_increasing and values.iloc[0] > 0))


def _tell_apart(columns: Sequence[PrivateColumn]) -> bool:
    return bool(columns) and not pd.concat([c.values for c in columns], axis=1, ignore_index=True).duplicated().any()


def _can_be_key(column: PrivateColumn, width: int) -> bool:
    """Numbers that somebody chose: whole, round, repeated or on a grid."""
    values = column.values.dropna()
    digits = 3 if values.is_monotonic_increasing else 2
    is_round = all(math.isclose(float(f"{value:.{digits}g}"), value) for value in values.head(_SHORT_TABLE))
    is_grid = _evenly_spaced(values) or ((values > 0).all() and _evenly_spaced(values.map(math.log)))
    return width > 1 and bool(is_round or is_grid or (values % 1 == 0).all() or values.nunique() <= len(values) / 2)


def _evenly_spaced(values: pd.Series) -> bool:
    steps = values.diff().dropna()
    return len(steps) > 1 and bool(np.allclose(steps, steps.mean(), rtol=0.05, atol=0))


def _lists(columns: Sequence[PrivateColumn], length: int, unit: Units) -> bool:
    return (
        _as_many(columns, length, unit)
        or _keyed_by_identifier(columns, unit)
        or _copies(columns, length, unit)
        or any(_is_excerpt(column, unit) for column in columns[:_COLUMNS_COMPARED])
    )


def _is_excerpt(column: PrivateColumn, unit: Units) -> bool:
    """One variable's values as they follow each other in the data. Levels, which come in order, are no excerpt."""
    values = column.values.head(_ROWS_COMPARED)
    if column.numbers is None or values.is_monotonic_increasing or values.is_monotonic_decreasing:
        return False
    rows = np.arange(len(values))
    for source in _sources(column, rows, unit):
        matches = [column.matches(row, source) - row for row in rows.tolist()]
        chance = unit.count * math.prod(len(found) / unit.count for found in matches)
        if chance < _CHANCE and len(reduce(np.intersect1d, matches)) and not are_levels(values.to_numpy(), unit):
            return True
    return False


def are_levels(numbers: np.ndarray, unit: Units) -> bool:
    """Whether all are values of one variable that groups the rows."""
    return any(
        np.isin(numbers, source.numbers).all() and source.values.nunique() <= max(2, unit.count / LEAST_COUNT)
        for source in unit.columns
        if source.numbers is not None and source.name not in unit.identifiers
    )


def _numbers_columns(table: pd.DataFrame, units: Sequence[Units]) -> bool:
    """Headers that are row numbers or numeric identifiers, as after transposing or pivoting."""
    body = table.iloc[:, 1:].select_dtypes("number")
    numbers = pd.to_numeric(pd.Series(body.columns), errors="coerce").dropna()
    if len(numbers) < max(3, table.shape[1] - 2) or not _numbers_rows(PrivateColumn.of("", numbers)):
        return False
    return not any(are_levels(numbers.to_numpy(), unit) for unit in units)


def _lists_sideways(table: pd.DataFrame, unit: Units) -> bool:
    """A transposed table: its headers are the labels, and its first column may name the variables."""
    body = table.head(_COLUMNS_COMPARED)
    body = body.iloc[:, [not _numbers_rows(column) for column in _columns(body)]]
    if body.shape[1] > 1 and PrivateColumn.of("", body.iloc[:, 0]).numbers is None:
        body = body.iloc[:, 1:]
    columns = _columns(body.T.reset_index(drop=True))
    headers = PrivateColumn.of("", pd.Series(body.columns))
    return _lists([headers, *columns], body.shape[1], unit)


def _as_many(columns: Sequence[PrivateColumn], length: int, unit: Units) -> bool:
    """Equal numbers are a coincidence where each row has a name in words, or is a level that many rows share."""
    if length != unit.count or length < LEAST_COUNT:
        return False
    names = [
        PrivateColumn.of("", column.values.astype(str).str.replace(r"(?<=[a-z])[ _]?\d+$", "", regex=True))
        for column in columns
        if column.texts is not None
    ]
    return length > _SHORT_TABLE or not any(_tell_apart([column]) for column in names)


def _keyed_by_identifier(columns: Sequence[PrivateColumn], unit: Units) -> bool:
    """Numeric identifiers only: the others are found as text. Small counts look like them, so it takes more."""
    labelled = _tell_apart([column for column in columns if column.texts is not None])
    numeric = [source for source in unit.columns if source.numbers is not None]
    for position, column in enumerate(columns):
        if column.numbers is None or (labelled and position > 0):
            continue
        values = column.values.dropna().drop_duplicates()
        holders = [source for source in numeric if len(values) and values.isin(source.values).all()]
        for source in holders:
            if source.name not in unit.identifiers:
                continue
            if position == 0 and source.name.casefold() == column.name.casefold():
                return True
            alone = all(holder.name in unit.identifiers for holder in holders)
            if alone and len(values) >= max(LEAST_COUNT, 0.8 * source.values.nunique()):
                return True
    return False


def _copies(columns: Sequence[PrivateColumn], length: int, unit: Units) -> bool:
    """Most rows agree with one row of the data each, in more cells than chance explains."""
    rows = np.unique(np.linspace(0, length - 1, _ROWS_COMPARED).astype(int))
    labels = [column for column in columns if column.texts is not None]
    # A group's median is some member's value, so a group's label is no evidence.
    grouped = len(labels) <= 2 and _tell_apart(labels)
    chance = _CHANCE if grouped or len(rows) < 4 else _CHANCE_OF_EACH
    compared = [(column, _sources(column, rows, unit)) for column in columns[:_COLUMNS_COMPARED]]
    compared = [(column, sources) for column, sources in compared if sources]
    if len(compared) < 2:
        return False
    evidence = [(column, sources) for column, sources in compared if not grouped or column.texts is None]
    fewest = 3 if grouped and length > 1 else 2
    whole = [] if _labels_a_summary(columns[0], unit) else compared
    copied = sum(_is_whole_row(whole, row, unit, fewest) or _singles_out(evidence, row, unit, chance) for row in rows)
    return copied > len(rows) / 2


def _labels_a_summary(first: PrivateColumn, unit: Units) -> bool:
    """Statistics, or every level of a variable once. In a large survey, somebody gave all the median answers."""
    labels = first.values
    if len(labels) < 2 or not labels.is_unique:
        return False
    if labels.astype(str).str.fullmatch(_STATISTIC).all():
        return first.texts is not None or first.name in _ROW_NUMBERS
    return any(
        set(labels) == set(source.values.dropna().unique()) for source in unit.columns if source.name == first.name
    )


def _is_whole_row(
    compared: Sequence[tuple[PrivateColumn, list[PrivateColumn]]], row: int, unit: Units, fewest: int
) -> bool:
    """Where all values are common, as in a questionnaire, no row is singled out; but it is still a row."""
    variables = [source for source in unit.columns if source.name not in unit.identifiers]
    if not fewest <= len(variables) <= len(compared):
        return False
    agrees = np.ones(unit.count, dtype=bool)
    for source in variables:
        found = source.values.isna().to_numpy(copy=True)
        for column, sources in compared:
            if source in sources:
                found[column.matches(row, source)] = True
        agrees &= found
        if not agrees.any():
            return False
    return len({column.values.iloc[row] for column, _ in compared}) > 1


def _singles_out(
    compared: Sequence[tuple[PrivateColumn, list[PrivateColumn]]], row: int, unit: Units, chance: float
) -> bool:
    cells = {column.values.iloc[row]: (column, sources) for column, sources in compared}
    surprise, agreeing = np.zeros(unit.count), np.zeros(unit.count, dtype=int)
    for column, sources in cells.values():
        matches = pd.unique(np.concatenate([column.matches(row, source) for source in sources]))
        if len(matches):
            agreeing[matches] += 1
            surprise[matches] += math.log(unit.count / len(matches))
    ways = np.log([math.comb(len(cells), count) for count in range(len(cells) + 1)])
    found = (surprise - ways[agreeing] > math.log(unit.count / chance)) & (agreeing > 1)
    return bool(0 < found.sum() < LEAST_COUNT)


def _sources(column: PrivateColumn, rows: np.ndarray, unit: Units) -> list[PrivateColumn]:
    """The data's columns that hold every sampled value; the one of the same name, if it is among them."""
    filled = rows[column.values.iloc[rows].notna().to_numpy()]
    found = [s for s in unit.columns if len(filled) and all(len(column.matches(row, s)) for row in filled)]
    return [source for source in found if source.name == column.name] or found


def named_subjects(texts: Collection[str], units: Sequence[Units]) -> Iterator[str]:
    """The identifier columns that a text cites, as in "Patient 17"."""
    for _, column in _numeric_identifiers(units):
        noun = " ".join(subject_words(column.name)) or "id"
        cited = re.compile(
            rf"(?<!per )(?<!each )\b{re.escape(noun)}(?:[ _]?(?:id|no\.?|number))?[ _#]*(\d+)(?![.,]?\d|%)", re.I
        )
        if column.values.isin([float(number) for text in texts for number in cited.findall(text)]).any():
            yield column.name


def ticked_subjects(texts: Collection[str], units: Sequence[Units]) -> Iterator[str]:
    """The identifier columns whose values label a figure: by the title of an axis, or more of them than by chance."""
    from scipy.special import bdtrc

    whole = {float(match[1]) for text in texts if (match := _WHOLE.fullmatch(text.strip()))}
    numbers = np.array([number for number in whole if number % 5])  # any axis has round ticks
    titles = {subject_words(text) for text in texts if header_words(text)}
    for unit, column in _numeric_identifiers(units):
        known = column.values.dropna().unique()
        found = numbers[np.isin(numbers, known)]
        if len(found) < _LEAST_TICKS:
            continue
        tried = np.sum((numbers >= known.min()) & (numbers <= known.max()))
        chance = bdtrc(len(found) - 1, tried, min(1, len(known) / (abs(known.max()) + 1)))
        if subject_words(column.name) in titles or (chance < _CHANCE_OF_TICKS and not are_levels(found, unit)):
            yield column.name


def lists_values(text: str, units: Sequence[Units]) -> bool:
    """As a printed table or list does, when it is put into a cell or a caption."""
    numbers = np.unique([float(number) for number in _DECIMAL.findall(text)])
    if len(numbers) < _LEAST_LISTED:
        return False
    # pandas prints six decimals.
    measured = [np.abs(c.numbers).round(6) for unit in units for c in unit.columns if c.numbers is not None]
    return bool(measured) and bool(np.isin(numbers.round(6), np.concatenate(measured)).mean() > 0.9)


def _numeric_identifiers(units: Sequence[Units]) -> Iterator[tuple[Units, PrivateColumn]]:
    for unit in units:
        yield from ((unit, c) for c in unit.columns if c.name in unit.identifiers and c.numbers is not None)
