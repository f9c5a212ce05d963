"""Which rows and column of a results table a printed cell stands for."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from arc_jupyter.assurance.claims.catalogue import MOST_COLUMNS, is_factor
from arc_jupyter.assurance.claims.database import quoted
from arc_jupyter.assurance.unaided.labels import PrintedCell, named, pieced_together, says_no_more
from arc_jupyter.evidence.metrics import conversion

MOST_LEVELS = 500
MOST_OPEN_FACTORS = 6
_REPLICATE = re.compile(
    r"(?:^|[_ .])(?:seed|run|rep|repeat|repetition|replicate|fold|trial)(?:[_ .]?(?:id|no))?$", re.I
)
_IDENTIFIER = re.compile(r"(?:^|[_ .])(?:id|subject|participant|patient)(?:[_ .]?(?:id|no))?$", re.I)
_STATISTICS = {
    "median": r"\bmedian",
    "stddev": r"\A\W*(?:sd|std|stdev|std\.? dev|standard deviation)\W*\Z",
    "min": r"\A\W*min(?:imum)?\W*\Z",
    "max": r"\A\W*max(?:imum)?\W*\Z",
}
_IN_PANDAS = {"avg": "mean", "stddev": "std"}
_SCALES = (1.0, 100.0, 1000.0, 0.001, 1e-6)
_SURE_DIGITS = 4
"""Digits that must agree, beyond those that trying many candidates would match by chance."""


@dataclass(frozen=True)
class CellSelection:
    levels: Mapping[str, Any] = field(default_factory=dict)
    measure: str = ""
    statistic: str = "avg"
    scale: float = field(default=1.0, compare=False)
    is_settled: bool = field(default=False, compare=False)
    """It leaves no choice open."""

    @property
    def names(self) -> list[Any]:
        return [*self.levels.values(), *self.levels, self.measure]


Completion = tuple[tuple[tuple[str, Any], ...], str, float]
"""Further levels, the measure and the scale."""


class SearchedTable:
    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self.name, self.frame = name, frame
        columns = [column for column in frame.columns[:MOST_COLUMNS] if not _REPLICATE.search(column)]
        self.measures = [column for column in frame.select_dtypes("number") if column in columns]
        self.factors: dict[str, list[Any]] = {
            column: frame[column].dropna().unique().tolist()
            for column in columns
            if frame[column].nunique() <= MOST_LEVELS and self._groups_rows(column)
        }
        self._row_ids = {name for name in self.factors if _IDENTIFIER.search(name) and frame[name].is_unique}
        self._summaries: dict[tuple[tuple[str, ...], str], pd.DataFrame] = {}

    def _groups_rows(self, name: str) -> bool:
        column = self.frame[name]
        if name not in self.measures:
            return pd.api.types.is_string_dtype(column)
        return len(self.measures) > 1 and (is_factor(column) or name == self.frame.columns[0])

    def selection(self, cell: PrintedCell, captions: Sequence[str]) -> CellSelection:
        """By names alone. The row and the column come before the caption."""
        labels = [*cell.row_labels, *cell.heads]
        found: dict[str | None, Any] = {}
        for factor in (*self.factors, None):
            names = self.measures if factor is None else self.factors[factor]
            tries = [named(labels, names), *(named([caption], names, loosely=False) for caption in captions)]
            tries += [pieced_together(labels, caption, names) for caption in captions if factor is not None]
            if (name := next((name for name in tries if name is not None), None)) is not None:
                found[factor] = name
        levels = {factor: level for factor, level in found.items() if factor is not None}
        outcomes = [measure for measure in self.measures if measure not in self.factors]
        measure = found.get(None, "")
        if not measure or measure in levels:
            measure = outcomes[0] if len(outcomes) == 1 else ""
        statistics = (name for name, said in _STATISTICS.items() if any(re.search(said, x, re.I) for x in labels))
        of_medians = bool(captions) and "median" in captions[0].lower() and "mean" not in captions[0].lower()
        chosen = CellSelection(levels, measure, next(statistics, "median" if of_medians else "avg"))
        return replace(chosen, is_settled=bool(measure and levels) and not self._open_factors(chosen))

    def _open_factors(self, selection: CellSelection) -> list[str]:
        summary = self._rows_of(selection, tuple(self.factors))
        factors = [name for name in self.factors if name not in selection.levels and name != selection.measure]
        factors = [name for name in factors if name not in self._row_ids]
        if len(summary) == 0:
            return factors
        return [name for name in factors if summary.index.get_level_values(name).nunique() > 1]

    def _rows_of(self, selection: CellSelection, by: tuple[str, ...]) -> pd.DataFrame:
        if not by:
            return pd.DataFrame()
        if (by, selection.statistic) not in self._summaries:
            groups = self.frame[self.measures].groupby([self.frame[name] for name in by], dropna=False, observed=True)
            self._summaries[by, selection.statistic] = groups.agg(
                _IN_PANDAS.get(selection.statistic, selection.statistic)
            )
        summary = self._summaries[by, selection.statistic]
        keep = np.ones(len(summary), dtype=bool)
        for name, level in selection.levels.items():
            keep &= summary.index.get_level_values(name).isin([level])
        return summary[keep]

    def completions(self, cell: PrintedCell, selection: CellSelection) -> tuple[set[Completion], int]:
        """The ways to fill in what the labels leave open that give the printed number, and how many were tried."""
        free = [] if selection.is_settled else self._open_factors(selection)[:MOST_OPEN_FACTORS]
        measures = [selection.measure] if selection.measure else self.measures
        fitting: set[Completion] = set()
        tried = 0
        for extra in dict.fromkeys([(), *combinations(free, 1), *combinations(free, 2), tuple(free)]):
            by = tuple(name for name in self.factors if name in selection.levels or name in extra)
            summary = self._rows_of(selection, by)
            if summary.empty:
                continue
            values = summary[measures].to_numpy(dtype=float, na_value=np.nan)
            tried += values.size
            for scale in _SCALES:
                near = np.abs(values * scale - cell.numeral.value) <= 0.500001 * cell.numeral.step
                for row, column in np.argwhere(near)[:MOST_LEVELS]:
                    levels = tuple((name, summary.index.get_level_values(name)[row]) for name in extra)
                    if not any(pd.isna(level) for _, level in levels):
                        fitting.add((levels, measures[column], scale))
        return fitting, tried

    def sql(self, selection: CellSelection, expression: str = "") -> str:
        expression = expression or f"{selection.statistic}({quoted(selection.measure)})"
        scale = "" if selection.scale == 1 else f"{selection.scale:.12g} * "
        where = " AND ".join(f"{quoted(name)} = {_literal(level)}" for name, level in selection.levels.items())
        return f"SELECT {scale}{expression} FROM {quoted(self.name)} WHERE {where}"


def _literal(level: Any) -> str:
    return "'" + level.replace("'", "''") + "'" if isinstance(level, str) else str(level)


def selections(
    cells: Sequence[PrintedCell], table: SearchedTable, captions: Sequence[str], kilo: int
) -> dict[PrintedCell, CellSelection]:
    """Of the cells that can be named. What labels leave open is settled for a whole column or row, or not at all."""
    chosen = {cell: table.selection(cell, captions) for cell in cells}
    scaled: set[PrintedCell] = set()
    for cell, own in chosen.items():
        conversions = (conversion(str(name), cell.unit, kilo) for name in (own.measure, *own.levels.values()))
        if own.is_settled and (scale := next(filter(None, conversions), None)):
            chosen[cell] = replace(own, scale=scale)
            scaled.add(cell)
    for line in (*lines_of(cells, by_row=False), *lines_of(cells, by_row=True)):
        waiting = [cell for cell in line if cell not in scaled and (chosen[cell].levels or chosen[cell].measure)]
        # The cells of a line share a completion only if their labels leave the same things open.
        for shape in dict.fromkeys(_shape(chosen[cell], cell) for cell in waiting):
            alike = [cell for cell in waiting if _shape(chosen[cell], cell) == shape]
            if completion := _shared_completion(alike, chosen, table):
                filled = {cell: _completed(chosen[cell], completion) for cell in alike}
                # Numbers copied from a row that is named say nothing of whose they are.
                taken = [own for cell, own in chosen.items() if own.is_settled and cell not in filled]
                if all(chosen[cell].is_settled for cell in alike) or not all(own in taken for own in filled.values()):
                    chosen |= filled
                    scaled.update(alike)
    scales = {(chosen[cell].measure, cell.column, cell.unit): chosen[cell].scale for cell in scaled}
    settled = {}
    for line in lines_of(cells, by_row=False):
        exact = [chosen[cell] for cell in line if says_no_more(cell.row_labels, chosen[cell].names)]
        for cell in line:
            own = chosen[cell]
            # Beside a row "SVM", the row "SVM, tuned" is something else. An unknown unit refutes nothing.
            is_variant = own in exact and not says_no_more(cell.row_labels, own.names)
            scale = (
                own.scale
                if cell in scaled
                else scales.get((own.measure, cell.column, cell.unit), 0 if cell.unit else 1)
            )
            if own.is_settled and own.levels and scale and not is_variant:
                settled[cell] = replace(own, scale=scale)
    return settled


def _completed(own: CellSelection, completion: Completion) -> CellSelection:
    levels, measure, scale = completion
    return CellSelection({**own.levels, **dict(levels)}, own.measure or measure, own.statistic, scale, is_settled=True)


def _shape(selection: CellSelection, cell: PrintedCell) -> tuple[frozenset[str], bool, str]:
    return frozenset(selection.levels), bool(selection.measure), cell.unit


def lines_of(cells: Sequence[PrintedCell], *, by_row: bool) -> Iterator[list[PrintedCell]]:
    lines: dict[int, list[PrintedCell]] = {}
    for cell in cells:
        lines.setdefault(cell.passage.number if by_row else cell.column, []).append(cell)
    yield from lines.values()


def _shared_completion(
    cells: list[PrintedCell], chosen: Mapping[PrintedCell, CellSelection], table: SearchedTable
) -> Completion | None:
    votes: dict[Completion, list[PrintedCell]] = {}
    most_tried = 1
    for cell in cells:
        fitting, tried = table.completions(cell, chosen[cell])
        most_tried = max(most_tried, tried)
        for levels, measure, scale in fitting:
            votes.setdefault((levels, "" if chosen[cell].measure else measure, scale), []).append(cell)
    if not votes:
        return None
    best = min(votes, key=lambda each: (-len(votes[each]), len(each[0]), _SCALES.index(each[2]), str(each)))
    if all(chosen[cell].is_settled for cell in cells):
        return best if 2 * len(votes[best]) >= len(cells) and (best[2] in (1, 100) or len(votes[best]) > 1) else None
    printed = Counter(abs(round(cell.numeral.value / cell.numeral.step)) for cell in votes[best])
    digits = sum(math.log10(max(size, 1)) for size in printed)
    is_sure = len(printed) > 1 and digits >= _SURE_DIGITS + math.log10(most_tried)
    return best if is_sure and len(votes[best]) > len(cells) / 2 else None
