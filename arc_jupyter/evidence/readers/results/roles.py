"""The role of every column: from the user, from what is known of the writer, from its name and from its values."""

import re
from collections.abc import Mapping
from itertools import takewhile

import numpy as np
import pandas as pd

from arc_jupyter.evidence.directions import direction_of, words_of
from arc_jupyter.evidence.readers.results import names
from arc_jupyter.evidence.readers.results.column import Column
from arc_jupyter.evidence.readers.results.names import Role
from arc_jupyter.evidence.readers.results.raw import Hint
from arc_jupyter.evidence.readers.results.rows_left_out import is_status
from arc_jupyter.evidence.trials.frames import COLUMNS

_TIMESTAMP = r"\d{4}[-/]\d\d[-/]\d\d([ T_].*)?|\d\d?[./]\d\d?[./]\d{4}( .*)?"
_OUTPUT_FILE = r".*\.(png|jpe?g|pdf|svg|pt|pth|ckpt|h5|pkl|joblib|log|html)"
_LONGEST_LEVEL = 120
_LONE: tuple[Role, ...] = ("condition", "dataset", "metric", "split", "unit", "provenance")
Columns = Mapping[str, Column]


def first_roles(columns: Columns, chosen: Mapping[str, Role], hints: Mapping[str, Hint]) -> dict[str, Hint | None]:
    """What each column shows by itself. None where that depends on which rows it tells apart."""
    if list(columns)[: len(COLUMNS)] == COLUMNS:  # a study's results.csv, whose further columns are factors
        own: dict[str, Hint] = {name: (names.usual_role(name) or ("factor",))[0] for name in COLUMNS}
        hints = {name: "ignore" if name == "trial" else own.get(name, "factor") for name in columns}
    roles = {name: chosen.get(name) or _own_role(column, hints.get(name)) for name, column in columns.items()}
    for name, role in chosen.items():
        if role == "metric" and columns[name].is_numeric:
            roles[name] = "value"
    outcomes = [name for name in roles if roles[name] == "value" and names.is_outcome(name)]
    # People put what they chose before what they measured.
    for name in takewhile(lambda name: name != outcomes[0], list(roles)) if outcomes else []:
        if roles[name] == "value" and name not in chosen and name not in hints and _is_round(columns[name]):
            roles[name] = None
    for role in _LONE:
        _keep_one(role, roles, columns, chosen)
    _keep_one_step(roles, columns, chosen)
    if "metric" in roles.values():
        _one_value_column(roles, chosen)
    return roles


def _own_role(column: Column, hint: Hint | None) -> Hint | None:
    if hint not in (None, "parameter", "logged"):
        return hint
    if column.is_blank.all():
        return "ignore"
    if role := _named_role(column):
        return role
    name = column.name
    if names.names_runs(name) and not hint:
        return "ignore" if column.is_numeric and not column.text_count else _role_of_texts(column) or "run name"
    if names.is_note(name) and not (hint == "logged" and column.is_numeric):
        return "ignore"
    if hint == "parameter":
        return hint
    if column.is_numeric or (direction_of(name) != "none" and not np.isnan(column.numbers).all()):
        return _role_of_numbers(column, hint)
    if direction_of(name) != "none" and column.all_match("true|false"):
        return "value"
    if hint or column.all_match(_TIMESTAMP) or max(map(len, column.distinct), default=0) > _LONGEST_LEVEL:
        return "ignore"
    if set(words_of(name)) & {"error", "exception", "traceback"} or column.all_match(_OUTPUT_FILE):
        return "ignore"
    return _role_of_texts(column) or ("parameter" if names.is_hyperparameter(name) else None)


def _named_role(column: Column) -> Role | None:
    """That of a usual name, if the values bear it out."""
    role = (names.usual_role(column.name) or (None,))[0]
    if role == "split":
        if column.all_match(r"(split|fold)?[ _]?\d+"):
            return "fold" if names.plain(column.name).startswith(("split", "partition")) else None
        return role if any(level.lower() in names.SPLITS for level in column.distinct) else None
    if role in ("seed", "replicate") and column.all_match(r"(split|fold)[ _-]?\w+"):
        return "fold"
    if role == "replicate" and not (column.is_numeric or column.all_match(r"[a-z]{0,10}[ _#-]?\d+|[a-z]|[\da-f-]{8,}")):
        return None
    if role in ("value", "step"):
        return role if column.is_numeric else None
    if role == "status":
        return role if is_status(column) else None
    if role == "metric" and column.is_numeric:
        return "value"
    return role


def _role_of_numbers(column: Column, hint: Hint | None) -> Hint | None:
    name, words = column.name, set(words_of(column.name))
    if words & names.SPREADS and not names.is_hyperparameter(name) and "noise" not in words:
        return "deviation"
    if names.is_hyperparameter(name):
        return "parameter"
    if names.describes_the_case(name) and not hint and (_is_round(column) or _recurs_evenly(column)):
        return None
    return "value" if hint or names.is_outcome(name) or not (_is_round(column) and _recurs_evenly(column)) else None


def _is_round(column: Column) -> bool:
    """Whole numbers, or numbers of one or two digits such as 0.25."""
    values = pd.unique(column.numbers[np.isfinite(column.numbers)])[:1000].tolist()
    deviations = column.part("deviation")
    is_plain = deviations is None or bool(np.isnan(deviations).all())
    return is_plain and all(value.is_integer() or float(f"{value:.2g}") == value for value in values)


def _recurs_evenly(column: Column) -> bool:
    counts = pd.Series(column.numbers).value_counts()
    return bool(len(counts) <= 100 and counts.min() > 1 and counts.max() <= 2 * counts.min())


def _role_of_texts(column: Column) -> Role | None:
    levels = column.distinct
    if len(levels) > 200 or not levels:
        return None
    if all(level.lower() in names.SPLITS for level in levels):
        return "split"
    for role, word in (("fold", "fold|split"), ("seed", "seed"), ("replicate", "run|rep|replicate|repeat|trial")):
        if column.all_match(rf"({word})[ _=-]?\d+"):
            return role  # type: ignore[return-value]
    if 2 * sum(direction_of(level) != "none" and not names.is_method(level) for level in levels) > len(levels):
        return "metric"
    if 2 * sum(map(names.is_dataset, levels)) > len(levels) and not any(map(names.is_method, levels)):
        return "dataset"
    return "status" if is_status(column, named=False) else None


def _keep_one(role: Role, roles: dict[str, Hint | None], columns: Columns, chosen: Mapping[str, Role]) -> None:
    """The others may yet turn out to be factors."""
    rivals = [name for name in roles if roles[name] == role and name not in chosen]

    def claim(name: str) -> tuple[bool, int]:
        return not columns[name].varies, (names.usual_role(name) or (role, 99))[1]

    kept = None if role in chosen.values() else min(rivals, key=claim, default=None)
    for name in rivals:
        if name != kept:
            roles[name] = "parameter" if role == "condition" else None


def _keep_one_step(roles: dict[str, Hint | None], columns: Columns, chosen: Mapping[str, Role]) -> None:
    """The finest count, unless it starts again within a coarser one."""
    rivals = [name for name in roles if roles[name] == "step" and name not in chosen]
    counting = sorted(
        (name for name in rivals if _counts_up(columns[name])),
        key=lambda name: (-len(columns[name].distinct), (names.usual_role(name) or ("step", 99))[1]),
    )
    if "step" in chosen.values():
        counting = []
    elif len(counting) > 1 and _starts_again(columns[counting[0]], columns[counting[1]]):
        roles[counting[0]] = "unit"
        rivals.remove(counting.pop(0))
    for name in rivals:
        if name not in counting[:1]:
            roles[name] = "ignore" if columns[name].varies else "setting"


def _counts_up(column: Column) -> bool:
    """The epoch at which each run happened to stop does not."""
    steps = column.numbers[~np.isnan(column.numbers)]
    changes, count = np.diff(steps), len(pd.unique(steps))
    return count > 1 and bool(2 * count <= len(steps) or (changes >= 0).mean() > 0.75 or (changes <= 0).all())


def _starts_again(fine: Column, coarse: Column) -> bool:
    return bool(((np.diff(fine.numbers) < 0) & (np.diff(coarse.numbers) > 0)).any())


def _one_value_column(roles: dict[str, Hint | None], chosen: Mapping[str, Role]) -> None:
    """Beside a column that names the metric, one called value holds the numbers, and others are not metrics."""
    values = [name for name in roles if roles[name] == "value"]
    usual = [name for name in values if (names.usual_role(name) or ("",))[0] == "value"]
    for kept in ([name for name in values if name in chosen] or usual)[:1]:
        for name in values:
            if name != kept and not re.search(r"(?i)time|duration|memory", name):
                roles[name] = None
