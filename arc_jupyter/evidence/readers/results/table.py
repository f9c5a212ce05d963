"""Results as they were found: their cells, each column read as names and as measurements, and what is known of them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.metrics import UNITS, Direction
from arc_jupyter.evidence.readers.results.names import Role
from arc_jupyter.evidence.readers.spellings import (
    NO_NUMBER,
    bare,
    decimal_mark,
    distinct_texts,
    first_spellings,
    number,
)
from arc_jupyter.evidence.trials import frames

Hint = Role | Literal["parameter", "logged", "run name", "serial"]
"""A parameter was chosen before the run, and what is logged came out of it. A run name may say what was run,
where a serial is often made up by the writer. The values decide the rest."""
Record = dict[str, Any]
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f]")
_EMPHASIS = re.compile(r"\\(text|math)(bf|it)|\\underline|[{}*$†‡]|^(tensor|np\.float\d+|array)\(|(, device=.*)?\)$")
_NUMBER = r"[-+−]?[\d.,][\d.,' \u00a0\u202f]*(?:e[-+]?\d+)?"
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_MEASUREMENT = re.compile(
    rf"({_NUMBER})\s*({_UNIT})?\s*(?:(?:\(?\s*(?:±|\+/?-|\\pm)|\()\s*({_NUMBER})\s*({_UNIT})?)?", re.IGNORECASE
)
_FAILURE = re.compile(r"(?i)oom|out of memory|time ?out|t/?o|dnf|fail(ed|ure)?|error|crash(ed)?|diverged|killed")
_DOUBTFUL = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")


class ParsedCells(NamedTuple):
    value: float = np.nan
    deviation: float = np.nan
    unit: str = ""
    is_text: bool = False


@dataclass(eq=False)
class Column:
    name: str
    cells: pd.Series
    decimal: str
    """As the whole file shows it."""

    @cached_property
    def _distinct(self) -> tuple[NDArray[np.intp], list[str]]:
        return distinct_texts(self.cells)

    @cached_property
    def _parsed(self) -> tuple[NDArray[np.float64], list[ParsedCells] | None]:
        """The value of each distinct text, and more unless all are plain numbers."""
        texts = self._distinct[1]
        mark = decimal_mark(texts[:200]) or self.decimal or "."
        if mark == "." and "_" not in "".join(texts):
            try:
                return np.array([text or "nan" for text in texts], dtype=float), None
            except ValueError:
                pass
        parsed = [_parse(text, mark) for text in texts]
        return np.array([item.value for item in parsed], dtype=float), parsed

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        if self.cells.dtype.kind in "fiu":
            return self.cells.to_numpy(dtype=float, na_value=np.nan)
        return self._parsed[0][self._distinct[0]]

    def part(self, field: str) -> np.ndarray | None:
        """A field of `ParsedCells` for each row. None if the column holds only plain numbers."""
        if self.cells.dtype.kind in "fiu" or (parsed := self._parsed[1]) is None:
            return None
        return np.array([getattr(item, field) for item in parsed])[self._distinct[0]]

    @cached_property
    def is_blank(self) -> NDArray[np.bool_]:
        if self.cells.dtype.kind in "fiu":
            return np.isnan(self.numbers)
        codes, texts = self._distinct
        return np.array([not text for text in texts], dtype=bool)[codes]

    @cached_property
    def text_count(self) -> int:
        return 0 if (is_text := self.part("is_text")) is None else int(is_text.sum())

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly, that is."""
        count = int((~np.isnan(self.numbers)).sum())
        return count > 0 and count >= self.text_count

    @cached_property
    def names(self) -> "pd.Categorical[str]":
        codes, texts = self._distinct
        tidy = [" ".join(_CONTROLS.sub(" ", text).split()) for text in frames.unquoted(texts)]
        return _categories(first_spellings(tidy), codes)

    @cached_property
    def levels(self) -> "pd.Categorical[str]":
        """As `names`, but 0.10 and 1e-1 are one level."""
        units = self.part("unit")
        if not self.is_numeric or self.text_count or (units is not None and units.any()):
            return self.names
        codes, values = pd.factorize(self.numbers)
        if self.cells.dtype.kind != "f" and np.nanmax(np.abs(values)) >= 1e12:
            return self.names
        return _categories([*map(setting_text, values.tolist()), ""], codes)

    @cached_property
    def distinct(self) -> list[str]:
        """The levels that are not blank."""
        return [level for level in self.levels.unique() if level]

    @property
    def varies(self) -> bool:
        return len(self.levels.unique()) > 1

    def all_match(self, pattern: str) -> bool:
        return bool(self.distinct) and all(re.fullmatch(pattern, level, re.IGNORECASE) for level in self.distinct)

    def doubtful_number(self) -> str:
        """One such as 1.204 or 1,204, if nothing shows whether its mark is for decimals or for thousands."""
        if self.decimal or self.cells.dtype.kind in "fiu" or decimal_mark(self._distinct[1]):
            return ""
        texts = list(map(bare, self._distinct[1]))
        beside_hundreds = any(re.fullmatch(r"-?\d{3}", text) for text in texts)
        marked = (found for text in texts if (found := _DOUBTFUL.fullmatch(text)))
        return next((found[0] for found in marked if found[1] == "," or beside_hundreds), "")


def _categories(texts: list[str], codes: NDArray[np.intp]) -> "pd.Categorical[str]":
    own, distinct = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(own[codes], pd.Index(distinct))


def _parse(text: str, mark: str) -> ParsedCells:
    stripped = bare(text)
    if stripped in NO_NUMBER or _FAILURE.fullmatch(text):
        return ParsedCells()
    if (value := number(stripped, mark)) is not None:
        return ParsedCells(value, unit="%" if text.endswith("%") else "")
    found = _MEASUREMENT.fullmatch(_EMPHASIS.sub("", text).strip())
    if not found or (value := number(bare(found[1]), mark)) is None:
        return ParsedCells(is_text=True)
    unit, other = (UNITS[name.lower()] if name else None for name in (found[2], found[4]))
    deviation = number(bare(found[3]), mark) if found[3] else None
    if deviation is not None and unit and other:
        deviation *= other.size / unit.size
    shown = unit or other
    return ParsedCells(value, np.nan if deviation is None else deviation, shown.symbol if shown else "")


@dataclass
class Known:
    """What the program that wrote the results is known to mean by them."""

    writer: str = ""
    hints: dict[str, Hint] = field(default_factory=dict)
    directions: dict[str, Direction] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    headline: str = ""
    is_log: bool = False
    """A later row for the same step then replaces an earlier one, as after resuming."""
    notes: list[str] = field(default_factory=list)


class ResultsTable:
    """The cells, while rows are left out, columns are stacked and roles are found."""

    def __init__(self, cells: pd.DataFrame, known: Known, name: str = "", decimal: str = ".") -> None:
        """`name` is that of the file, without its ending. `decimal` is empty where the file does not show its mark."""
        self.cells, self.known, self.name = cells, known, name
        self.decimals: dict[str, str] = defaultdict(lambda: decimal)
        self.roles: dict[str, Hint | None] = {}
        """None while it depends on which rows the column tells apart."""

    @property
    def cells(self) -> pd.DataFrame:
        """The index holds each row's number in its file."""
        return self._cells

    @cells.setter
    def cells(self, cells: pd.DataFrame) -> None:
        self._cells = cells
        vars(self).pop("columns", None)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {name: Column(name, self.cells[name], self.decimals[name]) for name in self.cells.columns}

    def having(self, *roles: Hint | None) -> list[Column]:
        return [self.columns[name] for name, role in self.roles.items() if role in roles]

    def assign(self, role: Hint | None, *columns: Column) -> None:
        self.roles |= {column.name: role for column in columns}

    def has(self, *names: str) -> bool:
        return all(name in self.cells for name in names)

    def starting(self, *prefixes: str) -> list[str]:
        return [name for name in self.cells.columns if name.startswith(prefixes)]

    def hint(self, hint: Hint, *names: str) -> None:
        self.known.hints |= {name: hint for name in names if name in self.cells}

    def add(self, name: str, cells: pd.Series | np.ndarray, hint: Hint) -> None:
        while name in self.cells:
            name += "_"
        self.cells = self.cells.assign(**{name: cells})
        self.hint(hint, name)

    def leave_out(self, rows: NDArray[np.bool_]) -> None:
        if rows.any():
            self.cells = self.cells[~rows]

    def stack(self, places: Mapping[str, tuple[str, str]], name: str, hint: Hint) -> None:
        """`places` gives each column's level of the new column `name`, and the column that its numbers go to."""
        kept = self.cells.drop(columns=list(places))
        by_level: dict[str, dict[str, pd.Series]] = {}
        for column, (level, target) in places.items():
            by_level.setdefault(level, {})[target] = self.cells[column]
        self.cells = pd.concat([kept.assign(**targets) for targets in by_level.values()])
        for _, target in places.values():
            self.hint("deviation" if target.endswith("_std") else "value", target)
        self.add(name, np.repeat(list(by_level), len(kept)), hint)

    def without_prefixes(self, prefixes: Mapping[str, Hint]) -> None:
        """Columns such as params.lr take the hint of their prefix, and lose it unless two would then be alike."""
        names: dict[str, str] = {}
        for name in self.cells.columns:
            if prefix := next((prefix for prefix in prefixes if name.startswith(prefix) and name != prefix), ""):
                short = name.removeprefix(prefix)
                is_taken = short in self.cells or short in names.values() or prefixes[prefix] == "ignore"
                names[name] = name if is_taken else short
                self.known.hints.setdefault(names[name], self.known.hints.get(name, prefixes[prefix]))
        self.cells = self.cells.rename(columns=names)
