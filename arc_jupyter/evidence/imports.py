"""The user's finished results, long or wide, as a registry."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.columns import Layout, find_layout, find_name
from arc_jupyter.evidence.config import add_settings
from arc_jupyter.evidence.directions import direction_of
from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.imported_design import add_resampling, factor_columns, factors_in
from arc_jupyter.evidence.known_metrics import describe_metric
from arc_jupyter.evidence.readers.cells import read_cells, with_named_index
from arc_jupyter.evidence.readers.numerals import distinct_texts, to_numbers
from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Sweep

MOST_CONDITIONS = 2000
ONLY_DATASET = "all"
"""The name of the dataset in a file that names none."""
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f]")
_IDENTITY = ["condition", "dataset", "seed", "metric", "split", "step", "unit"]


def import_results(
    source: Path | pd.DataFrame,
    *,
    columns: Sequence[str] = (),
    minimize: Sequence[str] = (),
    maximize: Sequence[str] = (),
    config: Mapping[str, Any] | None = None,
) -> Trials:
    """`columns` are ROLE=COLUMN; `minimize` and `maximize` name metrics; `config` holds the settings of the runs.

    The plan's summary says how the file was read, and what in it was left out.
    """
    table = with_named_index(source) if isinstance(source, pd.DataFrame) else read_cells(Path(source))
    layout = find_layout(table, columns)
    notes: list[str] = []
    rows = _without_repeats(_long_rows(table, layout, notes), layout, notes)
    if not np.isfinite(rows["value"]).any():
        raise BadInput("The results hold no finite value.", "Check that the file is the one with the measurements.")
    rows = _name_lone_splits(rows)
    paired = "seed" in layout.roles and bool(rows.groupby("seed")["condition"].nunique().max() > 1)
    plan = _plan(rows, _metrics(rows, minimize, maximize), paired)
    plan.factors = factors_in(rows, layout)
    add_settings(plan, config or {})
    add_resampling(plan, rows, layout, notes)
    plan.summary = " ".join(["The results were imported.", *notes])
    return Trials(rows.assign(provenance="imported"), plan)


def _identity(layout: Layout) -> list[str]:
    return [*_IDENTITY, *factor_columns(layout)]


def _long_rows(table: pd.DataFrame, layout: Layout, notes: list[str]) -> pd.DataFrame:
    roles = layout.roles
    for role in ("condition", "value") if "metric" in roles else ("condition",):
        if role not in roles:
            raise BadInput(
                f"None of the columns is known to hold the {role}: {', '.join(table.columns[:40])}.",
                f"Name it with --column {role}=COLUMN.",
            )
    measured = roles["value"][:1] if "metric" in roles else _metric_columns(table, layout, notes)
    keys = pd.DataFrame({role: _text(table, roles.get(role, [])) for role in ("condition", "dataset", "split", "unit")})
    keys["step"] = _numbers(table, roles["step"][0]) if "step" in roles else np.nan
    keys["seed"] = _text(table, roles.get("seed", []))
    keys["fold"], keys["provenance"] = (_text(table, roles.get(role, [])[-1:]) for role in ("fold", "provenance"))
    for name, column in factor_columns(layout).items():
        numbers, unread = to_numbers(table[column], table.attrs.get("decimal", "."))
        keys[name] = (
            _text(table, [column]) if unread.any() else numbers.map(setting_text, na_action="ignore").fillna("")
        )
    parts = [
        keys.assign(
            metric=_text(table, roles["metric"]) if "metric" in roles else column,
            value=_numbers(table, column),
            percent=_percent_signs(table[column]),
        )
        for column in measured
    ]
    rows = pd.concat(parts)
    named = [role for role in ("condition", "dataset", "metric", "seed") if role in roles]
    rows = rows[rows["value"].notna() | rows[named].astype(bool).all(axis=1)]
    for role in named:
        if (blank := ~rows[role].astype(bool)).any():
            raise BadInput(f"Row {blank.idxmax()} has a value but no {role}.", "Fill in every row, or delete that one.")
    if len(rows) and rows["condition"].iloc[-1].lower() in ("total", "grand total"):
        raise BadInput(f"Row {rows.index[-1]} is a total, not a condition.", "Delete that row.")
    if "dataset" not in roles:
        rows = rows.assign(dataset=ONLY_DATASET)
    seeds = _seed_numbers(rows["seed"]) if "seed" in roles else _count_repeats(rows, layout, notes)
    return rows.assign(seed=seeds)


def _metric_columns(table: pd.DataFrame, layout: Layout, notes: list[str]) -> list[str]:
    """In a wide table, those that mostly hold numbers. A saved index has no name, and is none of them."""

    def numeric(name: str) -> bool:
        numbers, unread = to_numbers(table[name], table.attrs.get("decimal", "."))
        return bool(
            numbers.notna().sum() > 0 and (numbers.notna().sum() >= unread.sum() or direction_of(name) != "none")
        )

    named = [name for name in layout.others if not re.fullmatch(r"(?i)column \d+|unnamed: \d+|index|id", name)]
    metrics = [name for name in named if numeric(name)]
    if not metrics:
        raise BadInput(
            f"No column holds measurements as plain numbers: {', '.join(table.columns[:40])}.",
            "Give each metric a column of numbers, or name two columns with --column metric=COLUMN and "
            "--column value=COLUMN.",
        )
    if unused := [name for name in named if name not in metrics]:
        notes.append(f"Columns without numbers were not used: {', '.join(unused)}.")
    return metrics


def _text(table: pd.DataFrame, columns: list[str]) -> "pd.Series[str]":
    """The columns joined. Names that differ only in letter case or spacing are one name, spelt as it first was."""
    if not columns:
        return pd.Series("", index=table.index)
    if columns[1:]:
        return _text(table, columns[:1]) + " / " + _text(table, columns[1:])
    codes, names = distinct_texts(table[columns[0]])
    tidy = [" ".join(_CONTROLS.sub(" ", name).split()) for name in frames.unquoted(names)]
    first: dict[str, str] = {}
    spelt = [first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name) for name in tidy]
    return pd.Series(np.array(spelt, dtype=object)[codes], index=table.index)


def _numbers(table: pd.DataFrame, column: str) -> "pd.Series[float]":
    numbers, unread = to_numbers(table[column], table.attrs.get("decimal", ""))
    if unread.any():
        row, text = unread.idxmax(), table[column][unread].iloc[0]
        raise BadInput(
            f'Row {row} has "{text}" in the column "{column}", which is not a number.',
            f'Give one plain number for each run, or leave the column out with --column "ignore={column}".',
        )
    return numbers


def _percent_signs(cells: pd.Series) -> "pd.Series[bool] | bool":
    if pd.api.types.is_numeric_dtype(cells):
        return False
    return pd.Series([str(cell).endswith("%") for cell in cells.tolist()], index=cells.index)


def _seed_numbers(labels: "pd.Series[str]") -> np.ndarray:
    """Whole numbers stay as they are. Other labels, such as fold_a, are numbered in order of appearance."""
    codes, names = pd.factorize(labels)
    if all(re.fullmatch(r"-?\d{1,18}([.,]0+)?", name) for name in names):
        return np.array([int(re.split("[.,]", name)[0]) for name in names], dtype=np.int64)[codes]
    return codes


def _count_repeats(rows: pd.DataFrame, layout: Layout, notes: list[str]) -> "pd.Series[int]":
    """With no seed column, rows that repeat a condition are its runs, unless another column tells them apart."""
    counts = rows.groupby([name for name in _identity(layout) if name != "seed"], dropna=False, sort=False).cumcount()
    if counts.any():
        if unexplained := [name for name in layout.others if name not in set(rows["metric"])]:
            raise BadInput(
                f"Row {counts.gt(0).idxmax()} repeats a condition, and no column is known to hold the seed.",
                f'Say what "{unexplained[0]}" is with --column "ROLE={unexplained[0]}", where ROLE is seed, dataset, '
                "condition or ignore.",
            )
        notes.append("No column names the seed, so rows that repeat a condition count as independent runs.")
    return counts


def _without_repeats(rows: pd.DataFrame, layout: Layout, notes: list[str]) -> pd.DataFrame:
    identity = _identity(layout)
    if not rows.duplicated(identity).any():
        return rows
    distinct = rows.drop_duplicates([*identity, "value"])
    clashes = distinct[distinct.duplicated(identity, keep=False)]
    if len(clashes):
        group = clashes.groupby(identity, dropna=False, sort=False).ngroup()
        first, second = clashes.index[group == 0][:2]
        clash = clashes.iloc[0]
        candidates = f" ({', '.join(layout.others[:8])})" if layout.others else ""
        raise BadInput(
            f"Rows {first} and {second} give different values of {clash['metric']} for {clash['condition']} "
            "with the same dataset and seed.",
            f"Delete one, or name the column that tells them apart{candidates} with --column ROLE=COLUMN, "
            "where ROLE is dataset, factor, seed, fold, split or step.",
        )
    notes.append("Rows that repeat another row exactly were counted once.")
    return distinct


def _name_lone_splits(rows: pd.DataFrame) -> pd.DataFrame:
    """A metric that has no test rows is reported under a name that says its split, such as validation_loss."""
    if not rows["split"].astype(bool).any():
        return rows
    split = rows["split"].map(frames.split_name)
    lone = ~rows["metric"].isin(frames.reportable(rows.assign(split=split).reset_index())["metric"].unique())
    return rows.assign(metric=rows["metric"].mask(lone, split + "_" + rows["metric"]), split=split.mask(lone, ""))


def _metrics(rows: pd.DataFrame, minimize: Sequence[str], maximize: Sequence[str]) -> list[Metric]:
    metrics = {}
    for name, group in rows[np.isfinite(rows["value"])].groupby("metric", sort=False):
        if group["percent"].nunique() > 1:
            raise BadInput(
                f"Row {group['percent'].idxmax()} gives {name} with a percent sign, and row "
                f"{group['percent'].idxmin()} without.",
                "Write all its values in the same way.",
            )
        unit = "%" if group["percent"].all() else ""
        metrics[str(name)] = describe_metric(str(name), group["value"].min(), group["value"].max(), unit)
    lower, higher = ({find_name(name, metrics, "metric") for name in names} for names in (minimize, maximize))
    if both := lower & higher:
        raise BadInput(f"{min(both)} is given to both --minimize and --maximize.", "Choose one.")
    for name in lower | higher:
        metrics[name].direction = "minimize" if name in lower else "maximize"
    return list(metrics.values())


def _plan(rows: pd.DataFrame, metrics: list[Metric], paired: bool) -> Sweep:
    names = rows["condition"].unique()
    if len(names) > MOST_CONDITIONS:
        raise BadInput(
            f"The results name {len(names)} conditions; the limit is {MOST_CONDITIONS}.",
            "If that column names runs, choose another with --column condition=COLUMN.",
        )
    primary = min(metrics, key=lambda metric: (metric.direction == "none", metric.timing))
    return Sweep(
        conditions=[
            Condition(name=name, label=name, role="baseline" if _is_baseline(name) else "proposed") for name in names
        ],
        datasets=[Dataset(name=name, label=name, origin="user") for name in rows["dataset"].unique()],
        metrics=metrics,
        primary_metric=primary.name,
        seeds=sorted(rows["seed"].unique().tolist()),
        paired=paired,
    )


def _is_baseline(name: str) -> bool:
    return bool(re.search(r"(?i)baseline|^control$", name))
