"""What makes the rows of a table depend on each other: units that repeat, and time."""

from collections import Counter

import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from arc_jupyter.evidence.readers.data_table import DataTable
from arc_jupyter.privacy.identifiers import constant_within, identifier_columns, names_subjects
from arc_jupyter.privacy.texts import header_words

_CLUSTERS = frozenset(
    header_words(
        """batch cage center centre classroom clinic cluster company device doctor family farm firm hospital lab litter
        machine plate player plot rater school session site speaker station store teacher team village"""
    )
)
_KEYS = frozenset(("id", "code", "name", "no", "nr", "number"))
_PERIODS = frozenset(("year", "yr", "timestamp", "date", "datetime", "epoch", "period", "quarter", "wave"))
_MOMENTS = frozenset(header_words("time ts t unix unixtime utc at created updated day week month"))
_LEAST_UNITS = 5
_LEAST_UNNAMED_UNITS = 10
_LEAST_REPEATS = 20
_MOST_COLUMNS = 150
_LAST_COLUMNS = 10
_MOST_INNER = 30


def outer_columns(frame: pd.DataFrame) -> list[str]:
    """Those that are looked at: of a wide table the first, the last, and any that stand out from its measurements."""
    names = list(frame.columns)
    if len(names) <= _MOST_COLUMNS:
        return names
    first, inner = names[: _MOST_COLUMNS - _LAST_COLUMNS], names[_MOST_COLUMNS - _LAST_COLUMNS : -_LAST_COLUMNS]
    numeric = set(frame.select_dtypes("number").columns)
    named = [name for name in inner if _may_name_units(name)]
    texts = [name for name in inner if name not in numeric]
    # Measurements come in numbered series, such as site_1 to site_900.
    series = Counter(map(header_words, inner))
    odd = set(sorted(dict.fromkeys([*named, *texts]), key=lambda name: series[header_words(name)])[:_MOST_INNER])
    return [*first, *(name for name in inner if name in odd), *names[-_LAST_COLUMNS:]]


def _may_name_units(header: str) -> bool:
    return names_subjects(header) or not (_CLUSTERS | _KEYS).isdisjoint(header_words(header))


def repeated_units(frame: pd.DataFrame) -> list[str]:
    """Columns that name a subject or a cluster with several rows; those with the most units first."""
    identifiers = identifier_columns(frame)
    found = [name for name in frame.columns if _repeats(frame[name]) and (name in identifiers or _is_unit(frame, name))]
    return sorted(found, key=lambda name: -frame[name].nunique())


def time_columns(table: DataTable) -> list[str]:
    """Dates, read or not, and numbers whose header makes them years or periods. Birth does not order observations."""
    return [
        name
        for name, cells in table.frame.items()
        if isinstance(name, str)
        and not {"birth", "dob", "born", "birthday", "birthdate"}.intersection(header_words(name))
        and (is_datetime64_any_dtype(cells) or name in table.unread_dates or _counts_periods(name, cells))
        and cells.nunique() > 1
    ]


def _counts_periods(name: str, cells: pd.Series) -> bool:
    words = header_words(name)
    if not is_numeric_dtype(cells) or not words or "per" in words:
        return False
    if words[-1] in _PERIODS:
        return True
    # These words name durations too, which neither order a file nor count from 1970.
    known = cells.dropna()
    is_unix_time = any(known.between(low, 4 * low).all() for low in (5e8, 5e11))
    return words[-1] in _MOMENTS and (is_unix_time or known.is_monotonic_increasing)


def units_in_names(frame: pd.DataFrame, target: str) -> pd.Series | None:
    """The subject in names such as P017_slice3.png, where it gives the target away and has no column of its own."""
    for name in frame[outer_columns(frame)].select_dtypes(["object", "string"]).columns:
        if frame[name].is_unique:
            units = frame[name].astype(str).str.extract(r"^(\D*\d+)[\W_]", expand=False)
            least = max(_LEAST_UNNAMED_UNITS, 2 * frame[target].nunique())
            is_repeated = units.notna().all() and least <= units.nunique() <= len(frame) / 2
            if is_repeated and frame[target].groupby(units).nunique().max() == 1:
                return units
    return None


def _repeats(cells: pd.Series) -> bool:
    if is_datetime64_any_dtype(cells) or is_bool_dtype(cells):
        return False
    if is_numeric_dtype(cells) and (cells.dropna() % 1 != 0).any():
        return False
    return 3 <= cells.nunique() <= 0.98 * cells.count()


def _is_unit(frame: pd.DataFrame, name: str) -> bool:
    cells, words = frame[name].dropna(), header_words(name)
    levels, stem = cells.nunique(), [word for word in words if word not in _KEYS]
    if levels >= _LEAST_UNITS and (words[-1:] == ("id",) or (stem and stem[-1] in _CLUSTERS)):
        return True
    if not _LEAST_UNNAMED_UNITS <= levels <= len(cells) / 2 or _counts_periods(name, cells):
        return False
    # Whatever it is called, a unit's rows stand together, or they share a trait.
    together = (cells != cells.shift()).sum() == levels
    numbered = not is_numeric_dtype(cells) or (cells.min() in (0, 1) and cells.max() < 2 * levels)
    if together and numbered:
        return True
    traits = constant_within(frame, name) if len(cells) - levels >= _LEAST_REPEATS else []
    return any(_is_trait(frame, name, trait) for trait in traits)


def _is_trait(frame: pd.DataFrame, unit: str, other: str) -> bool:
    """Not so a column that is computed from the first, as an age group is from age, or one that hardly varies."""
    values = frame.groupby(unit, observed=True)[other].first().dropna()
    runs = (values != values.shift()).sum()
    monotonic = is_numeric_dtype(values) and (values.is_monotonic_increasing or values.is_monotonic_decreasing)
    binned = not is_numeric_dtype(values) and runs == values.nunique()
    return not (monotonic or binned) and runs >= len(values) / 4
