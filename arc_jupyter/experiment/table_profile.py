"""A table for a model: how to read it, what a row is, and each column by itself, never in relation to another."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.readers.data_table import DataTable
from arc_jupyter.experiment.file_profile import showable_lines
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.privacy.identifiers import constant_within, identifier_columns
from arc_jupyter.privacy.texts import LEAST_COUNT
from arc_jupyter.sandbox.dependence import outer_columns, repeated_units, time_columns

_MOST_CHARACTERS_OF_NAMES = 6_000
_MOST_CHARACTERS_OF_COMMENTS = 2_000
_MOST_UNITS = 4
_MOST_LEVELS = 60
_COMMONEST_LEVELS = 10
_MOST_NUMBERS_LISTED = 12
_LONGEST_LEVEL = 80
_LONGEST_LABEL = 200
_CODE = re.compile(r"-?9{2,}(\.9+)?|-?9+[78]|-?(7{2,}|8{2,})|-[1-9]|[789]")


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


def describe_column(table: DataTable, name: str, consent: DataConsent, *, identifier: bool) -> str:
    cells = table.frame[name]
    present = cells.dropna()
    label = f" ({' '.join(table.labels[name].split())[:_LONGEST_LABEL]})" if name in table.labels else ""
    if present.empty:
        parts = ["empty"]
    elif name in table.nested:
        parts = ["each cell holds a list or an object"]
    elif identifier:
        parts = [f"an identifier ({'numbers' if is_numeric_dtype(cells) else 'text'}), {present.nunique():,} distinct"]
    elif is_datetime64_any_dtype(cells):
        parts = [_dates(present, consent)]
    elif is_timedelta64_dtype(cells):
        parts = [f"durations, {present.nunique():,} distinct"]
    elif is_numeric_dtype(cells) and not is_bool_dtype(cells):
        parts = list(_numbers(present.astype(float), table.value_labels.get(name, {}), consent))
    else:
        parts = list(_texts(present, consent))
    if len(present) > 1 and present.nunique() == 1:
        parts.append("constant")
    if 0 < len(present) < len(cells):
        parts.append(f"{len(cells) - len(present):,} missing")
    return f"- {name}{label}: {'; '.join([*parts, *table.notes.get(name, [])])}"


def missing_codes(numbers: "pd.Series[float]") -> list[float]:
    """Values such as -999 or 99 that lie apart from all the others, as a code for "no answer" does."""
    values = np.sort(numbers[np.isfinite(numbers)].unique())
    suspects = [float(v) for v in np.unique([*values[:4], *values[-4:]]) if _CODE.fullmatch(f"{v:.10g}")]
    # A single digit is a code only beside a short scale, and is part of the scale beside a longer one.
    rest = np.setdiff1d(values, suspects)
    if len(rest) < 2:
        return []
    low, high = rest[0], rest[-1]

    def lies_apart(value: float) -> bool:
        if value < 0:
            apart = low - value > high - low
            return bool(value < low and (apart or (low >= 0 and (value < -1 or len(rest) > 3))))
        if value < 10:
            return bool(high <= 5 and high + 1 not in values and (rest % 1 == 0).all())
        return bool(value - high > max(0.25 * (high - low), 3 * np.diff(rest[-10:]).max()))

    codes = [value for value in suspects if lies_apart(value)]
    # -3, -2 and -1 beside 0 to 3 are a scale.
    return [code for code in codes if not (-10 < code < 0 and -1 in values and low == 0 and -values[0] == values[-1])]


def _enough(count: int, consent: DataConsent) -> bool:
    """Of fewer values, the range and the mean would give the values away."""
    return count >= LEAST_COUNT or not consent.restricted


def _dates(present: pd.Series, consent: DataConsent) -> str:
    distinct = present.drop_duplicates().sort_values()
    kind = "dates" if (distinct == distinct.dt.normalize()).all() else "dates with times"
    span = f" from {distinct.iloc[0]:%Y-%m} to {distinct.iloc[-1]:%Y-%m}" if _enough(len(present), consent) else ""
    days = (distinct.diff().median() / pd.Timedelta(days=1)) if len(distinct) > 2 else 0
    step = f"{days:.3g} days" if days >= 1 else f"{days * 24:.3g} hours" if days >= 1 / 24 else f"{days * 86400:.3g} s"
    return f"{kind}{span}, {len(distinct):,} distinct{f', typically {step} apart' if days else ''}"


def _numbers(present: "pd.Series[float]", labels: dict[float, str], consent: DataConsent) -> Iterator[str]:
    codes = missing_codes(present)
    usual = present[np.isfinite(present) & ~present.isin(codes)]
    counts = usual.value_counts().sort_index()
    kind = "whole numbers" if (usual % 1 == 0).all() else "numbers"
    if not _enough(len(usual), consent) or usual.empty:
        yield kind
    elif len(counts) <= _MOST_NUMBERS_LISTED and _enough(counts.min(), consent):
        yield f"{kind} {', '.join(f'{value:.10g} ({count:,})' for value, count in counts.items())}"
    else:
        low, high = (f"{value:.{7 if kind != 'numbers' else 4}g}" for value in (usual.min(), usual.max()))
        zeros = f", {counts[0]:,} zeros" if counts.get(0, 0) >= max(LEAST_COUNT, len(usual) / 10) else ""
        centre = f"median {usual.median():.4g}, mean {usual.mean():.4g}"
        yield f"{kind} from {low} to {high}, {centre}, {len(counts):,} distinct{zeros}"
    if codes:
        listed = ", ".join(f"{code:.10g} ({(present == code).sum():,})" for code in codes)
        yield f"apart from these {listed}: likely a code for a missing value, and still a number after reading"
    if infinite := int(np.isinf(present).sum()):
        yield f"{infinite:,} infinite"
    named = [(value, text) for value, text in labels.items() if _enough(int((present == value).sum()), consent)]
    if named := [(value, text) for value, text in named[:_MOST_LEVELS] if not consent.held_back_text([text])]:
        yield f"the file labels {', '.join(f'{value:g} as {text!r}' for value, text in named)}"


def _texts(present: pd.Series, consent: DataConsent) -> Iterator[str]:
    ordered = isinstance(present.dtype, pd.CategoricalDtype)
    counts = present.value_counts(sort=False) if ordered else present.astype(str).value_counts().sort_index()
    counts = counts[counts > 0].set_axis(counts[counts > 0].index.astype(str))
    kind = "True or False" if pd.api.types.infer_dtype(present) == "boolean" else "categories" if ordered else "text"
    if listed := _levels(counts, str(present.name), consent):
        yield f"{kind}, {len(counts):,} level{'s' if len(counts) > 1 else ''}: {listed}"
    else:
        length = np.median(counts.index.str.len())
        yield f"{kind}, {len(counts):,} distinct, of typical length {length:.0f}"
    for separator in ";|,":
        if items := _items(counts, separator, str(present.name), consent):
            yield items
            break


def _levels(counts: "pd.Series[int]", name: str, consent: DataConsent) -> str:
    common = counts.nlargest(_MOST_LEVELS if len(counts) <= _MOST_LEVELS else _COMMONEST_LEVELS)
    common = common[[_enough(count, consent) for count in common]]
    shown = counts[counts.index.isin(consent.showable_levels(pd.Series(common.index, name=name)))]
    if shown.empty:
        return ""
    listed = ", ".join(f"{str(level)[:_LONGEST_LEVEL]!r} ({count:,})" for level, count in shown.items())
    more = len(counts) - len(shown)
    return f"{listed}, and {more:,} not named here ({counts.sum() - shown.sum():,} in all)" if more else listed


def _items(counts: "pd.Series[int]", separator: str, name: str, consent: DataConsent) -> str:
    """Of cells that list several values, as "tick all that apply" gives them."""
    several = counts.index.str.contains(separator, regex=False)
    if counts[several].sum() < max(2, 0.02 * counts.sum()):
        return ""
    cells = pd.DataFrame({"item": counts.index.str.split(separator), "count": counts.to_numpy()}).explode("item")
    by_item = cells.groupby(cells["item"].str.strip())["count"]
    items = by_item.sum()
    # The parts of "Smith, Ann" or of a sentence seldom come up again by themselves or in other company.
    if (by_item.size() > 1).mean() < 0.3:
        return ""
    listed = _levels(items, name, consent)
    summary = f"{counts[several].sum():,} cells list several values, separated by {separator!r}"
    return f"{summary}, of {len(items):,} items{f': {listed}' if listed else ''}"
