"""Columns that have roles, as one row for each value."""

import re
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import UNITS, words_of
from arc_jupyter.evidence.readers.results.design import factor_columns
from arc_jupyter.evidence.readers.results.names import REPLICATES, deviation_of
from arc_jupyter.evidence.readers.results.table import Column, ResultsTable
from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.factors import ALL
from arc_jupyter.evidence.trials.measurements import DEVIATION, STANDARD_ERROR

_ONLY_RUN = "the run"
_PLAIN_VALUES = ("value", "score", "result", "mean")


class LongRows:
    """Besides those of a study's results, rows have the columns fold, source, symbol, deviation and spread."""

    def __init__(self, table: ResultsTable) -> None:
        self._table, self._having, self._known = table, table.having, table.known
        self._index = table.cells.index
        self._factors = factor_columns(table)
        self._cell = ["condition", "dataset", *self._factors, "metric", "split"]

    def build(self) -> pd.DataFrame:
        keys = self._keys()
        parts = [self._values(keys, column) for column in self._having("value")]
        if not parts:
            raise BadInput(
                f"No column holds measurements: {', '.join(list(self._table.columns)[:40])}.",
                "Name each column of measured numbers with --column value=COLUMN.",
            )
        for name in ("metric", "source", "symbol", "spread"):
            levels = list(dict.fromkeys(level for part in parts for level in part[name].cat.categories))
            parts = [part.assign(**{name: part[name].cat.set_categories(levels)}) for part in parts]
        rows = self._without_gaps(pd.concat(parts))
        if not np.isfinite(rows["value"]).any():
            raise BadInput("The results hold no finite value.", "Check that the file is the one with the measurements.")
        return _name_other_splits(self._without_repeats(self._with_seeds(rows)))

    def _joined(self, columns: list[Column], otherwise: str = "") -> "pd.Categorical[str]":
        if len(columns) < 2:
            return columns[0].names if columns else _constant(otherwise, len(self._index))
        texts = [pd.Series(column.names).astype(object) for column in columns]
        return pd.Categorical(reduce(lambda first, second: first + " / " + second, texts))

    def _keys(self) -> pd.DataFrame:
        units = self._having("unit")
        symbols = [column for column in units if self._holds_symbols(column)]
        steps = self._having("step")
        lone = ALL if self._factors or self._having(*REPLICATES) else _ONLY_RUN
        keys = {
            "condition": self._joined(self._having("condition"), lone),
            "dataset": self._joined(self._having("dataset"), ALL),
            "seed": self._joined(self._having(*REPLICATES)),
            "split": self._joined(self._having("split")),
            "unit": self._joined([] if symbols else units),
            "symbol": self._joined(symbols),
            "fold": self._joined(self._having("fold")[-1:]),
            "provenance": self._joined(self._having("provenance")),
            "step": _numbers(steps[0]) if steps else np.nan,
        }
        levels = {name: column.levels for name, column in self._factors.items()}
        return pd.DataFrame(keys | levels, index=self._index)

    def _holds_symbols(self, column: Column) -> bool:
        """In a study's own results a unit is what was observed, such as a fold."""
        if self._having("provenance") or column.is_numeric:
            return False
        return any(level.lower() in UNITS for level in column.distinct) or not column.all_match(r".*\d")

    def _values(self, keys: pd.DataFrame, column: Column) -> pd.DataFrame:
        values, length = self._having("value"), len(keys)
        metric = _constant(column.name, length)
        plain = next((value for value in values if value.name.lower() in _PLAIN_VALUES), None)
        if (named := self._having("metric")) and (plain is None or plain is column):
            metric = self._joined(named)
            if plain is None and len(values) > 1:
                metric = metric.rename_categories(lambda name: f"{name} {column.name}")
        deviation, spread = column.part("deviation"), DEVIATION
        for other in self._having("deviation"):
            if deviation_of(other.name, [value.name for value in values]) == column.name:
                deviation = other.numbers
                spread = STANDARD_ERROR if {"se", "sem", "stderr"} & set(words_of(other.name)) else DEVIATION
        symbols = column.part("unit")
        part = keys.assign(
            metric=metric,
            source=_constant(column.name, length),
            value=_numbers(column),
            deviation=np.nan if deviation is None else deviation,
            spread=_constant(spread, length),
            symbol=keys["symbol"] if symbols is None or not symbols.any() else pd.Categorical(symbols),
        )
        # In a log a blank is a step at which this was not measured.
        return part[~column.is_blank] if self._having("step") and keys["step"].notna().any() else part

    def _without_gaps(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A gap stays only where it stands for a run that gave no value, beside others that did."""
        blanks = {role: rows[role] == "" for role in ("condition", "dataset", "metric")}
        if self._having(*REPLICATES) and (rows["seed"] != "").any():
            # A method that draws nothing may have no seed at all.
            is_blank = rows["seed"] == ""
            blanks["seed"] = is_blank & ~is_blank.groupby(rows["condition"].to_numpy()).transform("all")
        for role, blank in blanks.items():
            if (lost := blank & rows["value"].notna()).any():
                raise BadInput(
                    f"Row {lost.idxmax()} has a value but no {role}.", "Fill in every row, or delete that one."
                )
        rows = rows.loc[~reduce(lambda first, second: first | second, blanks.values())]
        if not rows["value"].hasnans:
            return rows
        finite = rows["value"].notna().to_numpy()
        # With replicates, a condition that lacks every value where others have theirs has failed there.
        beside = ["dataset", "metric", "split"] if self._having(*REPLICATES) else self._cell
        cells = rows.groupby(beside, observed=True).ngroup().to_numpy()
        keep: NDArray[np.bool_] = np.bincount(cells, finite)[cells] > 0
        if rows["step"].notna().any():
            runs = rows.groupby([*self._cell, "seed"], observed=True).ngroup().to_numpy()
            last = rows["step"].where(finite).groupby(runs).transform("max").to_numpy()
            is_sparse = np.bincount(runs, ~finite & (rows["step"].to_numpy() <= last))[runs] > 0
            keep &= finite | ~is_sparse
        if self._having("unit") and not self._having("provenance"):
            # A subject who missed one trial has not failed.
            runs = rows.groupby([*self._cell, "seed"], observed=True).ngroup().to_numpy()
            keep &= finite | (np.bincount(runs, finite)[runs] == 0)
        measured = set(rows["condition"][finite].unique())
        if lost_names := [name for name in rows["condition"].unique() if name not in measured]:
            self._known.notes.append(f"There is no value at all for {listed(lost_names)}.")
        return rows[keep]

    def _with_seeds(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whole numbers stay as they are. Other labels, such as fold_a, are numbered in order of appearance."""
        codes, given = pd.factorize(rows["seed"])
        labels = [label or "0" for label in given] if any(given) else list(given)
        if all(re.fullmatch(r"-?\d{1,18}([.,]0+)?", label) for label in labels):
            return rows.assign(seed=np.array([int(re.split("[.,]", label)[0]) for label in labels], np.int64)[codes])
        if self._having(*REPLICATES) or self._known.is_log:
            return rows.assign(seed=codes)
        counts = rows.groupby([*self._cell, "step", "unit"], dropna=False, sort=False, observed=True).cumcount()
        if counts.any():
            self._known.notes.append(
                "No column names the seed, so rows that repeat a condition count as independent runs."
            )
        return rows.assign(seed=counts.to_numpy())

    def _without_repeats(self, rows: pd.DataFrame) -> pd.DataFrame:
        identity = [*self._cell, "seed", "step", "unit"]
        if not rows.duplicated(identity).any():
            return rows
        if self._known.is_log:
            return rows.drop_duplicates(identity, keep="last")
        distinct = rows.drop_duplicates([*identity, "value"])
        clashes = distinct[distinct.duplicated(identity, keep=False)]
        if len(clashes):
            group = clashes.groupby(identity, dropna=False, sort=False, observed=True).ngroup()
            first, second = clashes.index[group == 0][:2]
            clash = clashes.iloc[0]
            unused = ", ".join(column.name for column in self._having("ignore", "value")[:8])
            raise BadInput(
                f"Rows {first} and {second} give different values of {clash['metric']} for {clash['condition']} "
                "with the same dataset and seed.",
                f"Delete one, or name the column that tells them apart ({unused}) with --column ROLE=COLUMN, "
                "where ROLE is dataset, factor, replicate, fold, split or step.",
            )
        self._known.notes.append("Rows that repeat another row exactly were counted once.")
        return distinct


def _constant(text: str, length: int) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([text]))


def _numbers(column: Column) -> np.ndarray:
    if column.text_count and column.all_match("true|false"):
        return np.where(column.is_blank, np.nan, pd.Series(column.names).str.lower() == "true")
    if column.text_count and (is_text := column.part("is_text")) is not None:
        row = int(is_text.argmax())
        raise BadInput(
            f'Row {column.cells.index[row]} has "{column.cells.iloc[row]}" in the column "{column.name}", '
            "which is not a number.",
            f'Give one number for each run, or leave the column out with --column "ignore={column.name}".',
        )
    return column.numbers


def _name_other_splits(rows: pd.DataFrame) -> pd.DataFrame:
    """A metric that has no test rows is reported under a name that says its split, such as validation_loss."""
    if (rows["split"] == "").all():
        return rows
    split, metric = rows["split"].map(frames.split_name).astype(object), rows["metric"].astype(object)
    lone = ~metric.isin(frames.reportable(rows.assign(split=split).reset_index())["metric"].unique())
    return rows.assign(metric=metric.mask(lone, split + "_" + metric), split=split.mask(lone, ""))
