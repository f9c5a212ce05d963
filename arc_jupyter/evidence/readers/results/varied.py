"""Which columns tell rows apart, and so are conditions or factors. Such rows are never replicates."""

import re
from collections.abc import Collection, Iterable
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arc_jupyter.evidence.readers.results import names
from arc_jupyter.evidence.readers.results.column import Column
from arc_jupyter.evidence.readers.results.names import REPLICATES, Role
from arc_jupyter.evidence.readers.results.raw import Hint
from arc_jupyter.evidence.readers.results.roles import Columns
from arc_jupyter.evidence.readers.results.shapes import deviation_of

Groups = NDArray[np.int64]
_CELL: tuple[Role, ...] = ("condition", "dataset", "factor")
_WITHIN_RUN: tuple[Role, ...] = ("metric", "split", "step", "unit")
_SERIAL = re.compile(r"(?i)(?<![a-z\d])(?=[a-z]*\d)[\da-z]{6,}(?![a-z\d])|\d+|[\W_]")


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
