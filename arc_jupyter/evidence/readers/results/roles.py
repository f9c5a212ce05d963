"""The role of every column: from the user, from what is known of the writer, from its name and from its values."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arc_jupyter.evidence.metrics import direction_of, words_of
from arc_jupyter.evidence.readers.results import names
from arc_jupyter.evidence.readers.results.names import REPLICATES, Role, deviation_of
from arc_jupyter.evidence.readers.results.rows_left_out import is_status
from arc_jupyter.evidence.readers.results.table import Column, Columns, Hint
from arc_jupyter.evidence.trials.frames import COLUMNS

_TIMESTAMP = r"\d{4}[-/]\d\d[-/]\d\d([ T_].*)?|\d\d?[./]\d\d?[./]\d{4}( .*)?"
_OUTPUT_FILE = r".*\.(png|jpe?g|pdf|svg|pt|pth|ckpt|h5|pkl|joblib|log|html)"
_LONGEST_LEVEL = 120
_LONE: tuple[Role, ...] = ("condition", "dataset", "metric", "split", "unit", "provenance")
Groups = NDArray[np.int64]
_CELL: tuple[Role, ...] = ("condition", "dataset", "factor")
_WITHIN_RUN: tuple[Role, ...] = ("metric", "split", "step", "unit")
_SERIAL = re.compile(r"(?i)(?<![a-z\d])(?=[a-z]*\d)[\da-z]{6,}(?![a-z\d])|\d+|[\W_]")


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


class Design:
    def __init__(self, columns: Columns, roles: dict[str, Hint | None]) -> None:
        self._columns, self.roles = columns, roles
        self._length = len(next(iter(columns.values())).cells)

    def having(self, *roles: Hint | None) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def groups(self, *roles: Role) -> Groups:
        return _refined(np.zeros(self._length, np.int64), (self._columns[name] for name in self.having(*roles)))

    def settle(self) -> dict[str, Role]:
        self._name_the_condition()
        self._drop_row_numbers()
        for name in sorted(self.having(None, "parameter"), key=lambda name: len(self._columns[name].distinct)):
            self.roles[name] = self._role_of(self._columns[name], self.roles[name] == "parameter")
        for name in self.having("run name", "serial"):
            self._place_run_name(self._columns[name], self.roles[name] == "serial")
        for name in self.having("deviation"):
            if not deviation_of(name, self.having("value")):
                self.roles[name] = "value"
        if self.having("fold"):
            self._drop_seeds_of_single_folds()
        return self.roles  # type: ignore[return-value]

    def _name_the_condition(self) -> None:
        """Failing a usual name, it is the first column of words that does not describe the case."""
        named = self.having("condition")
        if any(self._columns[name].varies for name in named):
            return
        worded = [
            name
            for name in self.having(None)
            if not self._columns[name].is_numeric and self._columns[name].varies and not names.describes_the_case(name)
            if not self._columns[name].is_blank.any() and not self._columns[name].all_match("true|false|yes|no")
        ]
        if worded := sorted(worded, key=lambda name: not any(map(names.is_method, self._columns[name].distinct))):
            self._make_condition(worded[0], named)

    def _make_condition(self, name: str, displaced: list[str]) -> None:
        self.roles.update(dict.fromkeys(displaced, "setting"))
        self.roles[name] = "condition"

    def _drop_row_numbers(self) -> None:
        """A run or trial beside a seed only names the row."""
        if self.having("seed") and self.having("replicate"):
            without = self.groups(*_CELL, *_WITHIN_RUN, "seed", "fold", "holdout")
            cells = self.groups(*_CELL, "seed")
            for name in self.having("replicate"):
                column = self._columns[name]
                if not _splits(without, column) or _count(_refined(cells, [column])) == len(column.distinct):
                    self.roles[name] = "serial"

    def _role_of(self, column: Column, is_parameter: bool) -> Role:
        cells, runs = self.groups(*_CELL), self.groups(*_CELL, *REPLICATES)
        rows = self.groups(*_CELL, *REPLICATES, *_WITHIN_RUN)
        if not _splits(cells, column):
            # In a random search the first parameter tells all rows apart, and the others were varied all the same.
            drawn = is_parameter and self.having("factor") and 2 * len(column.distinct) > _count(cells) > 3
            return "factor" if drawn else self._unvaried(column, is_parameter)
        if self.having("step") and _splits(runs, column) and not _splits(rows, column, ~column.is_blank):
            return "ignore" if is_parameter or not column.is_numeric else "value"
        if not is_parameter and not _splits(rows, column):
            return "factor" if self._has_own_seeds(column, cells, runs) else self._incidental(column)
        if is_parameter:
            return "ignore" if self.having("fold") and not _splits(rows, column) else "factor"
        if column.is_numeric:
            is_only_outcome = not self.having("value") and self.having(None)[-1:] == [column.name]
            return "value" if is_only_outcome else "factor"
        return "factor" if self.having("dataset") or names.describes_the_case(column.name) else self._worded(column)

    def _worded(self, column: Column) -> Role:
        """Words that every condition faces name the datasets."""
        conditions = self.groups("condition")
        is_crossed = _count(_refined(conditions, [column])) == _count(conditions) * len(column.distinct)
        is_switch = column.all_match("true|false|yes|no|on|off|none|with.*")
        return "dataset" if is_crossed and _count(conditions) > 1 and not is_switch else "factor"

    def _has_own_seeds(self, column: Column, cells: Groups, runs: Groups) -> bool:
        """Whether each level has several runs to itself."""
        if self.having("fold") or column.is_blank.any() or _splits(runs, column):
            return False
        per_level = pd.Series(runs).groupby(_refined(cells, [column])).nunique()
        is_chosen = not column.is_numeric or names.describes_the_case(column.name)
        return bool(is_chosen and per_level.min() > 1 and per_level.max() <= 2 * per_level.min())

    def _incidental(self, column: Column) -> Role:
        return "value" if column.is_numeric and not self.having("metric") else "ignore"

    def _unvaried(self, column: Column, is_parameter: bool) -> Role:
        if not column.is_numeric or is_parameter or self.having("metric"):
            return "setting"
        is_only_outcome = not self.having("value") and self.having(None)[-1:] == [column.name]
        is_chosen = names.describes_the_case(column.name) or not column.varies or bool(self.having("factor"))
        is_chosen |= column.name in takewhile(lambda name: self.roles[name] != "value", self.roles) and bool(
            self.having("value")
        )
        return "setting" if is_chosen and not is_only_outcome else "value"

    def _place_run_name(self, column: Column, is_serial: bool) -> None:
        cells = self.groups(*_CELL)
        self.roles[column.name] = "ignore"
        if not _splits(cells, column):
            return
        serial = Column(column.name, pd.Series(column.names).map(lambda name: _SERIAL.sub("", name)), ".")
        is_one_run = _count(_refined(cells, [column])) == len(column.levels.unique())
        is_a_seed = self._has_a_seed_each(column) and (is_serial or not _splits(cells, serial))
        if _count(self.groups("condition", "factor")) == 1 and not is_a_seed:
            self._make_condition(column.name, self.having("condition"))
        elif not _splits(self.groups(*_CELL, *REPLICATES), column):
            return
        elif is_serial or not _splits(cells, serial):
            self.roles[column.name] = "replicate"
        elif is_one_run and not self.having("dataset"):
            self._make_condition(column.name, self.having("condition", "factor"))
        else:
            self.roles[column.name] = "factor" if self.having("dataset") else "dataset"

    def _has_a_seed_each(self, column: Column) -> bool:
        runs = self.groups(*_CELL, *REPLICATES)
        return _count(runs) == len(column.distinct) and not _splits(runs, column)

    def _drop_seeds_of_single_folds(self) -> None:
        """Where each fold ran once, under whatever seed, it is the folds that conditions share."""
        rows = self.groups(*_CELL, *_WITHIN_RUN, "fold")
        for name in self.having("seed", "replicate"):
            if not _splits(rows, self._columns[name]):
                self.roles[name] = "ignore"


def _refined(groups: Groups, columns: Iterable[Column]) -> Groups:
    for column in columns:
        groups = pd.factorize(groups * len(column.levels.categories) + column.levels.codes)[0]
    return groups


def _count(groups: Groups | Collection[int]) -> int:
    return len(pd.unique(np.asarray(groups)))


def _splits(groups: Groups, column: Column, among: NDArray[np.bool_] | slice = slice(None)) -> bool:
    return _count(_refined(groups, [column])[among]) > _count(groups[among])
