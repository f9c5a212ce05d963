"""A table of the registry, with the names, kinds, keys and printed text that an exhibit needs."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import Digits, number_text, setting_text, without_p
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registered import MISSING, ResultTable
from arc_jupyter.evidence.registry import SWEEP_TABLES, Registry
from arc_jupyter.evidence.trials.factors import Side, Variant
from arc_jupyter.evidence.trials.methods import SURVIVORS_NOTE, comparisons_note, interval_name
from arc_jupyter.schema.results import ValueKind

_MOST_LISTED = 40
_SWEEP_NAMES = ("condition", "against", "dataset", "metric")
_PROVENANCE = {
    "labels withheld": "scored by the harness on labels that were withheld from the experiment",
    "harness-scored": "scored by the harness",
    "self-reported": "self-reported by the experiment's code",
    "imported": "imported from the authors' own results",
}
_HEADINGS = {
    "se": "SE",
    "sd": "SD",
    "df": "df",
    "n_seeds": "Seeds",
    "p_adjusted": "Adjusted p",
    "std": "SD",
    "sem": "SE",
    "diff": "Difference",
    "ci_low": "Lower limit",
    "ci_high": "Upper limit",
}


class BadExhibit(BadInput):
    """A table or figure cannot be made as its spec says, or would mislead."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where a fault lies."""
    try:
        yield
    except (BadExhibit, UnknownReference) as error:
        raise BadExhibit(place + error.message, error.remedy) from error


def listing(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_LISTED} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + more or "none"


def spelling(value: Any) -> str:
    """A level as text, the same for 1 and 1.0. Empty for a missing value."""
    return "" if pd.isna(value) else setting_text(value.item() if hasattr(value, "item") else value)


def in_words(name: str) -> str:
    if name in _HEADINGS:
        return _HEADINGS[name]
    words = name.replace("_", " ").strip()
    is_symbol = len(words.partition(" ")[0]) < 2 or not words[0].isascii()
    return words.capitalize() if words.islower() and not is_symbol else words


@dataclass
class TableSource:
    """The frame's index counts its rows from 0."""

    name: str
    frame: pd.DataFrame
    headings: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, ValueKind] = field(default_factory=dict)
    row_names: list[str] = field(default_factory=list)
    """The columns that say which row this is."""
    level_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    intervals: dict[str, tuple[str, str]] = field(default_factory=dict)

    def key(self, row: int, column: str) -> str:
        """The reference to a cell; empty if it has none."""
        return ""

    def remark(self, row: int, column: str) -> str:
        """What must be printed beside a value."""
        return ""

    def may_be_best(self, row: int) -> bool:
        return True

    def note(self, rows: pd.DataFrame, columns: Collection[str]) -> str:
        """What must be said under a table of these rows and columns."""
        return ""

    def text(self, row: int, column: str, digits: Digits) -> str:
        value: Any = self.frame[column].iloc[row]
        kind = self.kinds.get(column, "number")
        if pd.isna(value):
            return MISSING
        return spelling(value) if kind == "text" else number_text(float(value), kind, None, digits)


class _RegisteredSource(TableSource):
    def __init__(self, name: str, table: ResultTable) -> None:
        columns = table.columns
        super().__init__(
            name,
            table.frame,
            {key: in_words(column.label) for key, column in columns.items()},
            {key: column.kind for key, column in columns.items()},
            [key for key, column in columns.items() if column.names_rows],
            intervals=table.intervals,
        )
        self._table = table

    def key(self, row: int, column: str) -> str:
        return "" if column in self.row_names else self._table.key(row, column)

    def text(self, row: int, column: str, digits: Digits) -> str:
        return self._table.text(row, column, digits)


class _SweepSource(TableSource):
    def __init__(self, name: str, registry: Registry) -> None:
        self._registry, self._trials = registry, registry.required_trials
        frame = registry.tables[name].reset_index(drop=True)
        factors = {f"{side}{f.name}": f.label for f in self._trials.plan.factors for side in ("", "against_")}
        named = [column for column in _SWEEP_NAMES if column in frame]
        super().__init__(
            name,
            frame,
            factors,
            {column: _sweep_kind(column, frame[column]) for column in frame.columns},
            [column for column in frame.columns if column in (*named, *factors, "seed", "split", "step")],
            {column: {level: self._trials.label(level) for level in frame[column].unique()} for column in named},
            {"ci": ("ci_low", "ci_high")} if "ci_low" in frame else {},
        )
        units = {metric.name: metric.unit for metric in self._trials.plan.metrics if metric.unit}
        metrics = self.level_labels["metric"]
        metrics |= {name: f"{label} ({units[name]})" for name, label in metrics.items() if name in units}

    def key(self, row: int, column: str) -> str:
        if self.name == "measurements" or column in self.row_names:
            return ""
        cells = self.frame.iloc[row]
        against = self._crossed(cells, "against") if "against" in cells else ""
        condition, dataset = self._crossed(cells, "condition"), self._crossed(cells, "dataset")
        key = self._trials.key(condition, dataset, cells["metric"], column.removesuffix("_seeds"), against)
        try:
            self._registry.resolve(key)
        except UnknownReference:
            # Such as the name of a test, which no sentence refers to.
            return ""
        return key

    def text(self, row: int, column: str, digits: Digits) -> str:
        if key := self.key(row, column):
            return without_p(self._registry.format(key + suffix(digits)))
        return super().text(row, column, digits)

    def remark(self, row: int, column: str) -> str:
        cells = self.frame.iloc[row]
        if self.name == "summaries" and column in ("mean", "median"):
            return self._trials.shortfall(*self._cell(row))
        return f"{cells['failed']} failed" if column == "diff" and cells["failed"] else ""

    def may_be_best(self, row: int) -> bool:
        if self.name == "summaries":
            condition, dataset, metric = self._cell(row)
            return condition not in self._trials.survivors_only(dataset, metric)
        return "failed" not in self.frame or not self.frame["failed"].iloc[row]

    def note(self, rows: pd.DataFrame, columns: Collection[str]) -> str:
        summaries = self._registry.tables["summaries"]
        scored = rows if "provenance" in rows else summaries.merge(rows[["metric", "dataset"]].drop_duplicates())
        sources = scored[["metric", "provenance"]].drop_duplicates().itertuples(index=False)
        how = provenance_note((self._trials.label(metric), source) for metric, source in sources)
        return f"{self._inference_note(rows, columns)} {how}".strip()

    def _inference_note(self, rows: pd.DataFrame, columns: Collection[str]) -> str:
        if self.name == "measurements":
            return ""
        inferred = not {"ci_low", "sem", "p", "p_adjusted", "significant"}.isdisjoint(columns)
        if self.name == "comparisons":
            return comparisons_note(set(rows["test"]), bool(rows["failed"].any())) if inferred else ""
        kinds = dict.fromkeys(interval_name(self._trials.dataset(name)) for name in rows["dataset"].unique())
        sentences = [f"Uncertainty is from {' or '.join(kinds)}."] if inferred else []
        return " ".join(sentences if all(map(self.may_be_best, rows.index)) else [*sentences, SURVIVORS_NOTE])

    def _cell(self, row: int) -> tuple[str, str, str]:
        cells = self.frame.iloc[row]
        return self._crossed(cells, "condition"), self._crossed(cells, "dataset"), cells["metric"]

    def _crossed(self, cells: "pd.Series[Any]", column: str) -> str:
        side: Side = "dataset" if column == "dataset" else "condition"
        prefix, crossing = "against_" if column == "against" else "", self._trials.crossing
        levels = {factor.name: spelling(cells[prefix + factor.name]) for factor in crossing.factors[side]}
        return crossing.name(side, Variant(cells[column], {name: text for name, text in levels.items() if text}))


def provenance_note(metrics: Iterable[tuple[str, str]]) -> str:
    """How values were obtained, from each metric's label and provenance."""
    sources: dict[str, dict[str, None]] = {}
    for label, provenance in metrics:
        sources.setdefault(_PROVENANCE[provenance], {})[label] = None
    if len(sources) == 1:
        return f"Values were {next(iter(sources))}."
    return " ".join(f"Values of {', '.join(labels)} were {source}." for source, labels in sources.items())


def suffix(digits: Digits) -> str:
    """What makes a reference print with these digits."""
    asked = ("" if digits.decimals is None else str(digits.decimals)) + ("%" if digits.percent else "")
    return f":{asked}" if asked else ""


def _sweep_kind(name: str, values: "pd.Series[Any]") -> ValueKind:
    if name in ("p", "p_adjusted"):
        return "p"
    kinds: dict[str, ValueKind] = {"i": "count", "f": "number"}
    return kinds.get(values.dtype.kind, "text")


def find_source(registry: Registry | None, name: str) -> TableSource:
    if registry is None:
        raise BadExhibit("it shows results, but there are none.", "Remove it.")
    if name in registry.registered:
        return _RegisteredSource(name, registry.registered[name])
    whole = registry.registered.get(name.removesuffix("__overall"))
    if whole and whole.overall:
        return _RegisteredSource(name, whole.overall)
    if name in SWEEP_TABLES and registry.trials:
        return _SweepSource(name, registry)
    if name in registry.figures:
        raise BadExhibit(f'"{name}" is a figure, not a table.', 'Place it with a spec of the kind "registered".')
    raise BadExhibit(f'there is no table "{name}".', f"The tables are: {listing(registry.tables)}.")
