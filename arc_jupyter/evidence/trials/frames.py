"""Measurements as a long table, and that table as the study's CSV file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.schema.evidence import TrialResult
from arc_jupyter.schema.plan import Factor

COLUMNS = ["condition", "dataset", "seed", "metric", "value", "split", "step", "unit", "provenance", "trial"]
CELL = ["dataset", "metric", "condition"]
_DEFAULTS: dict[str, str | float] = {
    "split": "",
    "step": np.nan,
    "unit": "",
    "provenance": "self-reported",
    "trial": "",
}
_NUMBERS = {"seed": "int64", "value": "float64", "step": "float64"}
_TEXTS = [column for column in COLUMNS if column not in _NUMBERS]
_SPLITS = {"val": "validation", "valid": "validation", "dev": "validation", "training": "train", "testing": "test"}
# A spreadsheet runs a cell that starts like this as a formula.
_FORMULA_START = re.compile(r"'*[=+\-@\t\r]")


def frame_of(results: Iterable[TrialResult]) -> pd.DataFrame:
    """The rows of the trials that finished. What a failed trial left behind is not evidence."""
    done = [result for result in results if result.status == "done"]
    records = [
        {"condition": result.condition, "dataset": result.dataset, "seed": result.seed, "trial": result.key} | vars(row)
        for result in done
        for row in result.rows
    ]
    levels = pd.DataFrame([result.levels | row.levels for result in done for row in result.rows])
    return pd.DataFrame(records, columns=COLUMNS).astype(_NUMBERS).join(levels)


def complete(frame: pd.DataFrame, factors: Sequence[Factor]) -> pd.DataFrame:
    """A copy with every column, and with text as categories, which keeps a million rows small and quick.

    Levels are text too, and empty where a row has none.
    """
    names = [factor.name for factor in factors]
    absent = {name: value for name, value in (_DEFAULTS | dict.fromkeys(names, "")).items() if name not in frame}
    frame = frame.assign(**absent)[[*COLUMNS, *names]]
    frame = frame.astype(_NUMBERS | dict.fromkeys(_TEXTS, "category")).reset_index(drop=True)
    frame["split"] = frame["split"].map(split_name).astype("category")
    for name in names:
        codes, levels = pd.factorize(frame[name])
        frame[name] = pd.Categorical([*map(setting_text, levels.tolist()), ""])[codes]
    return frame


def typed(texts: pd.Series, factor: Factor) -> pd.Series:
    """Levels as the numbers, truth values or words that the plan gives."""
    values = texts.astype(object).map({setting_text(level): level for level in factor.levels})
    kinds = set(map(type, factor.levels))
    if kinds == {bool}:
        return values.astype("boolean" if values.hasnans else bool)
    if kinds <= {int, float}:
        return values.astype("int64" if kinds == {int} and not values.hasnans else "float64")
    return values.astype(object)


def split_name(text: str) -> str:
    name = text.strip().lower()
    return _SPLITS.get(name, name)


def reportable(frame: pd.DataFrame) -> pd.DataFrame:
    """Test rows, rows of no split, and rows whose metric says which split it means, such as train_loss."""
    keep = frame["split"].isin(["", "test"])
    for split, metric in frame.loc[~keep, ["split", "metric"]].drop_duplicates().itertuples(index=False):
        if any(split_name(word) == split for word in metric.split("_")):
            keep |= (frame["split"] == split) & (frame["metric"] == metric)
    rows = frame[keep]
    if rows["split"].nunique() < 2:
        return rows
    is_test = rows["split"] == "test"
    return rows[is_test == is_test.groupby([rows[name] for name in CELL], observed=True).transform("max")]


def final_values(rows: pd.DataFrame, *finer: str) -> "pd.Series[float]":
    """One value for each cell, seed and `finer` column: that of the last step, and NaN if any there is not finite."""
    keys = [rows[name] for name in (*CELL, "seed", *finer)]
    if rows["step"].notna().any():
        step = rows["step"].fillna(np.inf)
        rows = rows[step == step.groupby(keys, observed=True).transform("max")]
    finite = np.isfinite(rows["value"])
    grouped = rows.assign(finite=finite).groupby([*CELL, "seed", *finer], observed=True)
    return grouped["value"].mean().where(grouped["finite"].all())


def to_csv(frame: pd.DataFrame, factors: Sequence[Factor]) -> str:
    texts = [*_TEXTS, *(factor.name for factor in factors if any(isinstance(level, str) for level in factor.levels))]
    inert = {name: frame[name].cat.rename_categories(_quoted(frame[name].cat.categories)) for name in texts}
    return frame.assign(**inert).to_csv(index=False, lineterminator="\r\n")


def from_csv(path: Path) -> pd.DataFrame:
    """Read back exactly what `to_csv` wrote. Left to pandas, the level 0.10 would become a number."""
    frame = pd.read_csv(path, dtype=object, na_filter=False)
    for name in frame.columns:
        if name in _NUMBERS:
            frame[name] = frame[name].mask(frame[name] == "", "nan")
        else:
            texts = frame[name].astype("category").cat
            frame[name] = texts.rename_categories(unquoted(texts.categories))
    return frame.astype(_NUMBERS)


def _quoted(names: Iterable[str]) -> list[str]:
    return [f"'{name}" if _FORMULA_START.match(name) else name for name in names]


def unquoted(names: Iterable[str]) -> list[str]:
    """Without the apostrophe that keeps a spreadsheet from running the text."""
    return [name.removeprefix("'") if _FORMULA_START.match(name) else name for name in names]
