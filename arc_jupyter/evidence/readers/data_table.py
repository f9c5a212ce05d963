"""A table of the user's, together with the pandas code that read it.

The code is run here line by line as it is written, so what a model is told to run cannot differ from what was profiled.
Only file names, column names and fixed words enter it, each through `repr`; the content of a cell never does.
"""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from arc_jupyter.errors import BadInput

_LEAST_ROWS = 200
FILE = "FILE"
"""Stands for the file's name in an opening line."""


@dataclass
class DataTable:
    opening: str
    """The line that opens the file."""
    frame: pd.DataFrame
    steps: list[str] = field(default_factory=list)
    sheet: str = ""
    decimal: str = ""
    """The decimal mark, where the file shows which it uses."""
    codes: set[str] = field(default_factory=set)
    """Columns of digits that are kept as text."""
    nested: set[str] = field(default_factory=set)
    """Columns whose cells are lists or objects."""
    unread_dates: set[str] = field(default_factory=set)
    """Columns of dates that were left as text."""
    cut_short: bool = False
    """True if `frame` holds only the first rows."""
    labels: dict[str, str] = field(default_factory=dict)
    """What the file says that each column is."""
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """What reading found in a column. They quote no cell."""
    comments: list[str] = field(default_factory=list)
    """The lines above the header."""
    doubts: dict[str, BadInput] = field(default_factory=dict)
    """Why a column was left as text. These quote cells, so they are for the user alone."""
    variables: dict[str, Any] = field(default_factory=dict)
    """What the opening line defines."""

    @classmethod
    def opened(cls, opening: str, path: Path) -> "DataTable":
        variables: dict[str, Any] = {"pd": pd, "json": json, "Path": Path}
        _run(naming(opening, str(path)), variables)
        return cls(opening, variables.pop("data"), variables=variables)

    def run(self, step: str) -> None:
        variables = self.variables | {"data": self.frame}
        _run(step, variables)
        self.frame = variables["data"]
        self.steps.append(step)

    def convert(self, expressions: Mapping[str, str], reason: str = "") -> None:
        """Replace each column by its expression in `data[column]`. Columns that are treated alike share a loop."""
        alike: dict[str, list[str]] = {}
        for column, expression in expressions.items():
            alike.setdefault(expression, []).append(column)
        comment = f"  # {reason}" if reason else ""
        for expression, columns in alike.items():
            if len(columns) == 1:
                self.run(f"data[column] = {expression}".replace("[column]", f"[{columns[0]!r}]") + comment)
            else:
                self.run(f"for column in {self._listed(columns)}:{comment}\n    data[column] = {expression}")

    def _listed(self, columns: Sequence[str]) -> str:
        others = self.frame.columns.difference(list(columns), sort=False).tolist()
        return f"data.columns.drop({others!r})" if len(columns) > len(others) + 10 else repr(columns)

    def note(self, column: str, text: str) -> None:
        self.notes.setdefault(column, []).append(text)

    def code(self, name: str) -> str:
        """Leaves the table in `data`, given pandas as `pd` and the file under that name."""
        return "\n".join([naming(self.opening, name), *self.steps])


def rows_within(most_cells: int | None, width: int) -> int | None:
    return max(_LEAST_ROWS, most_cells // max(1, width)) if most_cells else None


def call(function: str, **options: Any) -> str:
    return f"{function}({', '.join([FILE, *(f'{key}={value!r}' for key, value in options.items())])})"


def naming(opening: str, name: str) -> str:
    return opening.replace(f"({FILE}", f"({name!r}", 1)


def _run(source: str, variables: dict[str, Any]) -> None:
    with warnings.catch_warnings():
        # Of mixed types, fragmented frames and unknown workbook styles: later steps see to what matters.
        warnings.simplefilter("ignore")
        exec(source, variables)
