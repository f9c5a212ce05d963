"""The rows that an exhibit shows, and the order and printed names of their levels."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.evidence.registered import MISSING
from arc_jupyter.paper.tabular.sources import BadExhibit, TableSource, in_words, listing, spelling
from arc_jupyter.schema.figures import Levels
from arc_jupyter.schema.results import ValueKind

_SNAKE_CASE = re.compile(r"[^\W_]+(?:_[^\W_]+)+")


def _loose(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _matching(wanted: str, names: dict[str, str]) -> str | None:
    """The one name that is meant. It may be given by its label, in another case, or as a key spells it."""
    if wanted in names:
        return wanted
    # Punctuation is what tells 0.1 from -0.1 and 1.5 from 15.
    loosen = _loose if re.search(r"[^\W\d_]", wanted) else _as_number
    found = [name for name, label in names.items() if loosen(wanted) in (loosen(name), loosen(label))]
    return found[0] if len(found) == 1 else None


def _as_number(text: str) -> str:
    return spelling(float(text)) if re.fullmatch(r"-?\d*\.?\d+", text) else text


class Rows:
    """The frame keeps the source's row numbers as its index."""

    def __init__(self, source: TableSource, where: Sequence[Levels], stack: Sequence[str] = ()) -> None:
        self.source = source
        self.frame = source.frame
        self.row_names = list(source.row_names)
        self._headings = dict(source.headings)
        self._kinds = dict(source.kinds)
        self._labels = {column: dict(labels) for column, labels in source.level_labels.items()}
        self._orders: dict[str, list[str]] = {}
        if stack:
            self._stack([self.numeric(name, "stack") for name in stack])
        self._whole = self.frame
        for levels in where:
            self._narrow(levels)
        if self.frame.empty:
            raise BadExhibit(f"no row of {source.name} is left to show.", "Loosen `where`.")

    def column(self, name: str, role: str) -> str:
        """The key of the column that a spec names in the field `role`."""
        found = _matching(name, {column: self.heading(column) for column in self.frame.columns}) if name else None
        if found is None:
            fault = f'is "{name}", which is not a column of {self.source.name}' if name else "is missing"
            raise BadExhibit(f"`{role}` {fault}.", f"The columns are: {listing(self.frame.columns)}.")
        return found

    def numeric(self, name: str, role: str) -> str:
        column = self.column(name, role)
        if not self.is_numeric(column):
            numbers = listing(filter(self.is_numeric, self.frame.columns))
            raise BadExhibit(f"`{role}` needs numbers, but {column} holds text.", f"Columns of numbers: {numbers}.")
        return column

    def is_numeric(self, column: str) -> bool:
        return self.frame[column].dtype.kind in "iuf"

    def kind(self, column: str) -> ValueKind:
        return self._kinds.get(column, "number")

    def heading(self, column: str) -> str:
        return self._headings.get(column) or in_words(column)

    def numbers(self, column: str) -> np.ndarray:
        return self.frame[column].to_numpy(dtype=float, na_value=np.nan)

    def spelt(self, column: str) -> "pd.Series[str]":
        return _spelt(self.frame[column])

    def levels(self, column: str) -> list[str]:
        """Those among the rows: as `keep` orders them, else numbers by size and words as they come."""
        present = self._in_order(self.frame, column)
        return [level for level in self._orders[column] if level in present] if column in self._orders else present

    def every_level(self, column: str) -> list[str]:
        """Also those that `where` left out."""
        return self._in_order(self._whole, column)

    def is_ordered_by_hand(self, column: str) -> bool:
        return column in self._orders

    def label(self, column: str, level: str) -> str:
        plain = level.replace("_", " ") if _SNAKE_CASE.fullmatch(level) else level
        return self._labels.get(column, {}).get(level) or plain or MISSING

    def titled(self, column: str, level: str) -> str:
        """A label that stands alone, where a bare 0.1 or "true" would say nothing."""
        label = self.label(column, level)
        is_bare = label == level and (self.is_numeric(column) or level in ("true", "false"))
        return f"{self.heading(column)} = {label}" if is_bare else label

    def labelled(self, column: str) -> "pd.Series[str]":
        return self.spelt(column).map({level: self.label(column, level) for level in self.levels(column)})

    def require_one_row_each(self, columns: Sequence[str], what: str, remedy: str) -> None:
        named = list(dict.fromkeys(columns))
        repeated = self.frame.duplicated(named, keep=False) if named else self.frame.index.notna()
        clash = self.frame[repeated]
        if len(clash) < 2:
            return
        for column in named:
            clash = clash[_spelt(clash[column]) == spelling(clash[column].iloc[0])]
        place = ", ".join(f"{column} = {spelling(clash[column].iloc[0])}" for column in named)
        differing = [column for column in clash.columns if clash[column].nunique(dropna=False) > 1]
        naming = [column for column in differing if column in self.row_names or not self.is_numeric(column)]
        raise BadExhibit(
            f"{len(clash)} rows fall on one {what}{f' ({place})' if place else ''}; "
            f"they differ in: {listing(naming or differing)}.",
            remedy,
        )

    def _in_order(self, frame: pd.DataFrame, column: str) -> list[str]:
        values = frame[column].drop_duplicates()
        return list(dict.fromkeys(map(spelling, values.sort_values() if self.is_numeric(column) else values)))

    def _stack(self, columns: list[str]) -> None:
        kept = [column for column in self.frame.columns if column not in (*columns, "variable", "value")]
        self.frame = pd.concat(self.frame[kept].assign(variable=name, value=self.frame[name]) for name in columns)
        kinds = {self.kind(column) for column in columns}
        self._kinds |= {"variable": "text", "value": kinds.pop() if len(kinds) == 1 else "number"}
        self._labels["variable"] = {column: self.heading(column) for column in columns}
        self.row_names.append("variable")

    def _narrow(self, levels: Levels) -> None:
        column = self.column(levels.column, "where")
        if levels.heading:
            self._headings[column] = levels.heading
        if levels.labels and len(levels.labels) != len(levels.keep):
            raise BadExhibit(
                f"`where` has {len(levels.labels)} labels for {len(levels.keep)} kept values of {column}.",
                "List the values in `keep`, and one label for each.",
            )
        if levels.keep:
            self._orders[column] = list(dict.fromkeys(kept := self._known(column, levels.keep)))
            self._relabel(column, dict(zip(kept, levels.labels, strict=False)))
            self.frame = self.frame[self.spelt(column).isin(kept)]
        if levels.drop:
            self.frame = self.frame[~self.spelt(column).isin(self._known(column, levels.drop))]
        if levels.at_least is not None:
            self.frame = self.frame[self.frame[self.numeric(column, "at_least")] >= levels.at_least]
        if levels.at_most is not None:
            self.frame = self.frame[self.frame[self.numeric(column, "at_most")] <= levels.at_most]

    def _known(self, column: str, values: Sequence[str | float | bool]) -> list[str]:
        labels = {level: self.label(column, level) for level in self.every_level(column)}
        found = []
        for value in map(spelling, values):
            if (level := _matching(value, labels)) is None:
                raise BadExhibit(f'{column} has no value "{value}".', f"Its values are: {listing(labels)}.")
            found.append(level)
        return found

    def _relabel(self, column: str, labels: dict[str, str]) -> None:
        names = {self.label(column, level).casefold(): level for level in self.every_level(column)}
        for level, label in labels.items():
            if names.get(label.casefold(), level) != level:
                raise BadExhibit(
                    f'"{level}" of {column} is labelled "{label}", which is the name of another of its values.',
                    "Give `labels` in the order of `keep`.",
                )
        self._labels.setdefault(column, {}).update(labels)


def _spelt(values: "pd.Series[Any]") -> "pd.Series[str]":
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    texts: list[str] = np.array([spelling(value) for value in distinct], dtype=object)[codes].tolist()
    return pd.Series(texts, index=values.index, dtype=str)
