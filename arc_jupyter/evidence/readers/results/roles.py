"""The role of every column: from the user, from what is known of the writer, from its name and from its values."""

import re
from collections.abc import Mapping
from functools import reduce
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import direction_of, words_of
from arc_jupyter.evidence.readers.results import names
from arc_jupyter.evidence.readers.results.names import CELL, REPLICATES, Role
from arc_jupyter.evidence.readers.results.rows_left_out import is_status
from arc_jupyter.evidence.readers.results.table import Column, Hint, ResultsTable
from arc_jupyter.evidence.trials.frames import COLUMNS

_TIMESTAMP = r"\d{4}[-/]\d\d[-/]\d\d([ T_].*)?|\d\d?[./]\d\d?[./]\d{4}( .*)?"
_OUTPUT_FILE = r".*\.(png|jpe?g|pdf|svg|pt|pth|ckpt|h5|pkl|joblib|log|html)"
_LONGEST_LEVEL = 120
_LONE: tuple[Role, ...] = ("condition", "dataset", "metric", "split", "unit", "provenance")
Groups = NDArray[np.int64]
_WITHIN_RUN: tuple[Role, ...] = ("metric", "split", "step", "unit")
_SERIAL = re.compile(r"(?i)(?<![a-z\d])(?=[a-z]*\d)[\da-z]{6,}(?![a-z\d])|\d+|[\W_]")


def guess_roles(table: ResultsTable, choices: Mapping[str, Role]) -> None:
    """From what each column shows by itself."""
    columns, hints = table.columns, table.known.hints
    chosen = {name: role for name, role in choices.items() if name in columns}
    if list(columns)[: len(COLUMNS)] == COLUMNS:  # a study's results.csv, whose further columns are factors
        own: dict[str, Hint] = {name: names.usual_role(name) or "factor" for name in COLUMNS}
        hints = {name: "ignore" if name == "trial" else own.get(name, "factor") for name in columns}
    table.roles = {name: chosen.get(name) or _own_role(column, hints.get(name)) for name, column in columns.items()}
    table.assign("value", *(c for c in table.having("metric") if c.name in chosen and c.is_numeric))
    values = table.having("value")
    if any(names.is_outcome(column.name) for column in values):
        # People put what they chose before what they measured.
        before = takewhile(lambda column: not names.is_outcome(column.name), values)
        table.assign(None, *(c for c in before if c.name not in chosen and c.name not in hints and _is_round(c)))
    for role in _LONE:
        _keep_one(table, role, chosen)
    _keep_one_step(table, chosen)
    if table.having("metric"):
        _keep_one_value(table, chosen)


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
    role = names.usual_role(column.name)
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
    if names.may_be_time_point(name) and not hint and _is_round(column) and _recurs_evenly(column) and column.varies:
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


def _keep_one(table: ResultsTable, role: Role, chosen: Mapping[str, Role]) -> None:
    """The others may yet turn out to be factors."""
    rivals = [column for column in table.having(role) if column.name not in chosen]
    rivals.sort(key=lambda column: (not column.varies, names.usual_place(column.name)))
    table.assign("parameter" if role == "condition" else None, *(rivals if role in chosen.values() else rivals[1:]))


def _keep_one_step(table: ResultsTable, chosen: Mapping[str, Role]) -> None:
    """The finest count, unless it starts again within a coarser one."""
    rivals = [column for column in table.having("step") if column.name not in chosen]
    for column in rivals:
        table.assign("ignore" if column.varies else "setting", column)
    if "step" not in chosen.values():
        counting = sorted(filter(_counts_up, rivals), key=lambda c: (-len(c.distinct), names.usual_place(c.name)))
        if len(counting) > 1 and _starts_again(*counting[:2]):
            table.assign("unit", counting.pop(0))
        table.assign("step", *counting[:1])


def _counts_up(column: Column) -> bool:
    """The epoch at which each run happened to stop does not."""
    steps = column.numbers[~np.isnan(column.numbers)]
    changes, count = np.diff(steps), len(pd.unique(steps))
    return count > 1 and bool(2 * count <= len(steps) or (changes >= 0).mean() > 0.75 or (changes <= 0).all())


def _starts_again(fine: Column, coarse: Column) -> bool:
    return bool(((np.diff(fine.numbers) < 0) & (np.diff(coarse.numbers) > 0)).any())


def _keep_one_value(table: ResultsTable, chosen: Mapping[str, Role]) -> None:
    """Beside a column that names the metric, one called value holds the numbers, and others are not metrics."""
    values = table.having("value")
    if kept := [c for c in values if c.name in chosen] or [c for c in values if names.usual_role(c.name) == "value"]:
        others = (column for column in values if column is not kept[0])
        table.assign(None, *(column for column in others if not re.search(r"(?i)time|duration|memory", column.name)))


def settle_roles(table: ResultsTable, chosen: Mapping[str, Role]) -> None:
    """By which rows a column tells apart. Rows that a condition or a factor tells apart are never replicates."""
    _name_the_condition(table)
    if table.having("seed") and table.having("replicate"):
        _drop_row_numbers(table)
    for column in sorted(table.having(None, "parameter"), key=lambda column: len(column.distinct)):
        table.assign(_role_by_rows(table, column), column)
    for column in table.having("run name", "serial"):
        _place_run_name(table, column)
    for column in table.having("deviation"):
        if not names.deviation_of(column.name, [value.name for value in table.having("value")]):
            table.assign("value", column)
    if table.having("fold"):
        # Where each fold ran once, under whatever seed, it is the folds that conditions share.
        rows = _groups(table, *CELL, *_WITHIN_RUN, "fold")
        table.assign("ignore", *(column for column in table.having("seed", "replicate") if not _splits(rows, column)))
    _nest_in_subjects(table, chosen)


def _nest_in_subjects(table: ResultsTable, chosen: Mapping[str, Role]) -> None:
    """A participant's trials are no further participants."""
    replicates = table.having("seed", "replicate")
    subjects = [column for column in replicates if names.names_subjects(column.name) and column.varies]
    if not subjects or table.having("unit"):
        return
    runs = reduce(_refined, subjects, _groups(table, *CELL, *_WITHIN_RUN))
    if within := [column for column in replicates if column.name not in chosen and _splits(runs, column)]:
        table.assign("unit", *within)
        table.known.notes.append(f"Values were averaged over {listed([c.name for c in within])} within each subject.")


def _name_the_condition(table: ResultsTable) -> None:
    """Failing a usual name, it is the first column of words that does not describe the case."""
    if any(column.varies for column in table.having("condition")):
        return
    worded = [
        column
        for column in table.having(None)
        if not column.is_numeric and column.varies and not names.describes_the_case(column.name)
        if not column.is_blank.any() and not column.all_match("true|false|yes|no")
    ]
    if worded:
        table.assign("setting", *table.having("condition"))
        table.assign("condition", max(worded, key=lambda column: any(map(names.is_method, column.distinct))))


def _drop_row_numbers(table: ResultsTable) -> None:
    """A run or trial beside a seed only names the row."""
    without, cells = _groups(table, *CELL, *_WITHIN_RUN, "seed", "fold", "holdout"), _groups(table, *CELL, "seed")
    for column in table.having("replicate"):
        if not _splits(without, column) or _count(_refined(cells, column)) == len(column.distinct):
            table.assign("serial", column)


def _role_by_rows(table: ResultsTable, column: Column) -> Role:
    is_parameter = table.roles[column.name] == "parameter"
    is_only_outcome = not table.having("value") and table.having(None)[-1:] == [column]
    cells, runs = _groups(table, *CELL), _groups(table, *CELL, *REPLICATES)
    rows = _groups(table, *CELL, *REPLICATES, *_WITHIN_RUN)
    if not _splits(cells, column):
        # In a random search the first parameter tells all rows apart, and the others were varied all the same.
        if is_parameter and table.having("factor") and 2 * len(column.distinct) > _count(cells) > 3:
            return "factor"
        may_be_value = column.is_numeric and not is_parameter and not table.having("metric")
        return "value" if may_be_value and (is_only_outcome or not _seems_chosen(table, column)) else "setting"
    if table.having("step") and _splits(runs, column) and not _splits(rows, column, ~column.is_blank):
        return "ignore" if is_parameter or not column.is_numeric else "value"
    if is_parameter:
        return "ignore" if table.having("fold") and not _splits(rows, column) else "factor"
    if not _splits(rows, column):
        if not table.having("fold") and _has_own_seeds(column, cells, runs):
            return "factor"
        return "value" if column.is_numeric and not table.having("metric") else "ignore"
    if column.is_numeric:
        return "value" if is_only_outcome else "factor"
    return "dataset" if _names_datasets(table, column) else "factor"


def _seems_chosen(table: ResultsTable, column: Column) -> bool:
    """Of numbers that are the same within each cell."""
    order = table.having("value", None)
    comes_first = table.having("value") and order.index(column) < order.index(table.having("value")[0])
    return bool(comes_first or names.describes_the_case(column.name) or not column.varies or table.having("factor"))


def _has_own_seeds(column: Column, cells: Groups, runs: Groups) -> bool:
    """Whether each level has several runs to itself."""
    if column.is_blank.any() or _splits(runs, column):
        return False
    per_level = pd.Series(runs).groupby(_refined(cells, column)).nunique()
    is_chosen = not column.is_numeric or names.describes_the_case(column.name)
    return bool(is_chosen and per_level.min() > 1 and per_level.max() <= 2 * per_level.min())


def _names_datasets(table: ResultsTable, column: Column) -> bool:
    """Words that every condition faces do."""
    is_switch = column.all_match("true|false|yes|no|on|off|none|with.*")
    if is_switch or table.having("dataset") or names.describes_the_case(column.name):
        return False
    conditions = _groups(table, "condition")
    return _count(conditions) > 1 and _count(_refined(conditions, column)) == _count(conditions) * len(column.distinct)


def _place_run_name(table: ResultsTable, column: Column) -> None:
    is_serial = table.roles[column.name] == "serial"
    table.assign("ignore", column)
    cells, runs = _groups(table, *CELL), _groups(table, *CELL, *REPLICATES)
    if not _splits(cells, column):
        return
    stems = Column(column.name, pd.Series(column.names).map(lambda name: _SERIAL.sub("", name)), ".")
    is_serial = is_serial or not _splits(cells, stems)
    is_a_seed = is_serial and _count(runs) == len(column.distinct) and not _splits(runs, column)
    is_one_run = _count(_refined(cells, column)) == len(column.levels.unique())
    if _count(_groups(table, "condition", "factor")) == 1 and not is_a_seed:
        table.assign("setting", *table.having("condition"))
        table.assign("condition", column)
    elif not _splits(runs, column):
        return
    elif is_serial:
        table.assign("replicate", column)
    elif is_one_run and not table.having("dataset"):
        table.assign("setting", *table.having("condition", "factor"))
        table.assign("condition", column)
    else:
        table.assign("factor" if table.having("dataset") else "dataset", column)


def _groups(table: ResultsTable, *roles: Role) -> Groups:
    """A number for each row, the same for rows that agree in the columns of these roles."""
    return reduce(_refined, table.having(*roles), np.zeros(len(table.cells), np.int64))


def _refined(groups: Groups, column: Column) -> Groups:
    return pd.factorize(groups * len(column.levels.categories) + column.levels.codes)[0]


def _count(groups: Groups) -> int:
    return len(pd.unique(groups))


def _splits(groups: Groups, column: Column, among: NDArray[np.bool_] | slice = slice(None)) -> bool:
    return _count(_refined(groups, column)[among]) > _count(groups[among])
