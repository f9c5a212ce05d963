"""Which columns of a table name its subjects."""

import re

import numpy as np
import pandas as pd

from arc_jupyter.evidence.metrics import word_set
from arc_jupyter.privacy.texts import Phrase, header_words

_SUBJECTS = word_set(
    "animal applicant author case child client customer donor employee household individual member mouse "
    "participant patient person pupil rat respondent specimen student subj subject user volunteer worker"
)
_PERSONAL = word_set(
    "address caseid email firstname fullname guid iban lastname mrn passport patid patientid phone seqn ssn "
    "subjid surname telephone userid username usubjid uuid"
)
_KEYS = word_set("code id identifier key name no nr num number")
_GROUPINGS = word_set(
    "age arm batch category city class condition country county day diagnosis district dose drug genus grade "
    "group hour industry item level method model month period product province quarter question region round "
    "season sector session site size species stage state step time treatment trial type visit wave week year"
)
_MEASURES = word_set("amount bmi cost count duration education height income length price score wage weight")
_FULL_NAME = re.compile(r"[^\W\d_a-z][^\W\d_]*[.,]?(?:[ '-][^\W\d_a-z][^\W\d_]*\.?){1,3}")
_DATE = re.compile(r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}(?:[ T].*)?|\d{4}[-/ ]?[QWM]?\d{1,2}")
_MANY_LEVELS = 15
_LEVELS_SAMPLED = 500
_PAIRS_COMPARED = 30


def identifier_columns(table: pd.DataFrame) -> list[str]:
    """By header or by shape; then every text that goes with nearly one subject each, such as a name beside an id."""
    found = [name for name in table.columns if _is_identifier(table, name)]
    repeated = [name for name in found if table[name].nunique() <= len(table) / 2]
    return found + [
        name
        for name in table.select_dtypes(["object", "string", "category"]).columns
        if name not in found and any(_follows(table, name, subject) for subject in repeated)
    ]


def names_subjects(header: str) -> bool:
    return not (_SUBJECTS | _PERSONAL).isdisjoint(header_words(header))


def subject_words(header: str) -> Phrase:
    """`CowID` gives cow."""
    return tuple(word for word in header_words(header) if word not in _KEYS)


def _follows(table: pd.DataFrame, name: str, subject: str) -> bool:
    return table[name].nunique() > max(2, 0.8 * table[subject].nunique()) and _determines(table, subject, name)


def constant_within(table: pd.DataFrame, key: str) -> list[str]:
    """The columns that vary between the key's values but within none."""
    # A few pairs of rows with one key rule out most columns, which matters in a wide table.
    keys = pd.factorize(table[key])[0]
    later = np.flatnonzero(pd.Series(keys).duplicated() & (keys >= 0))[:_PAIRS_COMPARED]
    earlier = np.array([np.argmax(keys == keys[row]) for row in later], dtype=np.intp)
    one, other = (table.iloc[rows].to_numpy(dtype=object, na_value=np.nan) for rows in (earlier, later))
    agree = ((one == other) | pd.isna(one) | pd.isna(other)).all(axis=0)
    candidates = (name for name in table.columns[agree] if name != key)
    return [name for name in candidates if table[name].nunique() > 1 and _determines(table, key, name)]


def _determines(table: pd.DataFrame, key: str, other: str) -> bool:
    return bool(table.groupby(key, observed=True)[other].nunique().max() <= 1)


def _is_identifier(table: pd.DataFrame, name: str) -> bool:
    values = table[name].dropna()
    levels = values.nunique()
    numeric = pd.api.types.is_numeric_dtype(values)
    if levels < 3 or pd.api.types.is_datetime64_any_dtype(values) or (numeric and (values % 1 != 0).any()):
        return False
    header = header_words(name)
    stem = subject_words(name)
    if _PERSONAL.intersection(header[-1:]) or (stem and stem[-1] in _SUBJECTS and stem[0] not in ("n", "per", "total")):
        return True
    if (_GROUPINGS | _MEASURES).intersection(header):
        return False
    if header and header[-1] in ("id", "identifier", "name", "pid"):
        return not stem or stem[-1] in ("first", "last", "full", "family", "given") or levels >= _MANY_LEVELS
    if levels < _MANY_LEVELS and levels < len(values):
        return False
    if numeric:
        return not values.between(1800, 2100).all() and _marks_units(table, name, values)
    texts = pd.Series(values.unique()[:_LEVELS_SAMPLED]).astype(str)
    if texts.str.fullmatch(_DATE).mean() > 0.8:
        return False
    if texts.str.fullmatch(_FULL_NAME).mean() > 0.8 or texts.str.contains("@").mean() > 0.8:
        return True
    coded = (texts.str.contains(r"\d") & (texts.str.count(" ") <= 1)).mean() > 0.8
    return bool(coded) and (levels > len(values) / 2 or _marks_units(table, name, values))


def _marks_units(table: pd.DataFrame, name: str, values: pd.Series) -> bool:
    """A unit's rows stand together, are equally many, or share a trait. A measurement's do none of these."""
    counts = values.value_counts()
    if len(counts) > len(values) / 2:
        return False
    if (values != values.shift()).sum() == len(counts) or counts.nunique() == 1:
        return True
    return counts.max() <= 3 * counts.median() and bool(constant_within(table, name))
