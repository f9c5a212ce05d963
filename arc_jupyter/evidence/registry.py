"""All the evidence of a study: what a sweep measured and what notebooks registered, as named tables."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import Digits, number_text, with_p
from arc_jupyter.evidence.keys import Entry, UnknownReference, nearest
from arc_jupyter.evidence.notebooks import current_attachments, essence, stored_results
from arc_jupyter.evidence.registered import ResultTable
from arc_jupyter.evidence.statistics import Comparison, Summary
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import remembered
from arc_jupyter.journal.files import digest
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.plan import PlannedAnalysis
from arc_jupyter.schema.results import ExecutedNotebook, Origin, RegisteredResult, ValueKind

SWEEP_TABLES = ("measurements", "summaries", "comparisons")
T = TypeVar("T")


class Registry:
    """Read-only."""

    def __init__(
        self,
        trials: Trials | None = None,
        results: Iterable[RegisteredResult] = (),
        notebooks: Sequence[ExecutedNotebook] = (),
        analyses: Sequence[PlannedAnalysis] = (),
    ) -> None:
        self.trials = trials
        self.notebooks = list(notebooks)
        self.analyses = list(analyses)
        self.results: dict[str, RegisteredResult] = {}
        for result in results:
            if earlier := self.results.get(result.name):
                raise BadInput(
                    f'"{result.name}" is registered twice: in {earlier.origin.place} and in {result.origin.place}.',
                    "Give one of them another name.",
                )
            self.results[result.name] = result
        self.figures = {name: result for name, result in self.results.items() if result.drawing}
        self.registered = {name: ResultTable(result) for name, result in self.results.items() if not result.drawing}
        """Values and tables, with the key and the printed text of each cell."""

    @classmethod
    def load(cls, root: Path, evidence: Evidence | None) -> "Registry":
        """With the notebooks that the user attached to the study."""
        notebooks = [*(evidence.notebooks if evidence else []), *current_attachments(root, evidence)]
        results = [result for notebook in notebooks for result in stored_results(root, notebook)]
        trials = Trials.load(root, evidence) if evidence and evidence.plan else None
        return cls(trials, results, notebooks, evidence.analyses if evidence else ())

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """A value is a table of one row. What belongs to a whole table NAME, such as a fit's n, is NAME__overall."""
        tables: dict[str, pd.DataFrame] = {}
        if trials := self.trials:
            tables = {name: table.copy() for name, table in zip(SWEEP_TABLES, trials.tables(), strict=True)}
        for name, table in self.registered.items():
            tables[name] = table.frame
            if table.overall:
                tables[f"{name}__overall"] = table.overall.frame
        return tables

    def table(self, name: str) -> pd.DataFrame:
        """A copy, which the caller may change."""
        if name in self.registered:
            return self.registered[name].frame.copy()
        if name not in self.tables:
            near = ", ".join(nearest(name, self.tables)) or "none"
            raise UnknownReference(f'There is no table "{name}".', f"The nearest tables are: {near}.")
        return self.tables[name].copy()

    def resolve(self, key: str) -> Entry:
        """A `ResultEntry` if a notebook registered it."""
        bare, digits = Digits.split(key)
        name, _, path = bare.lower().partition(".")
        # A result may share its name with a condition, whose keys have other parts.
        if name in self.registered:
            try:
                return self.registered[name].resolve(key, path, digits)
            except UnknownReference:
                if name not in self._sweep_names or not path:
                    raise
        if self.trials and (name in self._sweep_names or not self.results):
            return _with_digits(self.trials, key, bare, digits)
        if name in self.figures:
            raise UnknownReference(f"{key} names a figure, not a value.", f"Write {{{{figure:{name}}}}}.")
        near = ", ".join(nearest(name, [*self.registered, *self._sweep_names])) or "none"
        raise UnknownReference(f'{key} names "{name}", which was not registered.', f"The nearest names are: {near}.")

    def format(self, key: str) -> str:
        return self.resolve(key).formatted

    def registered_in(self, notebook: str, cell: int) -> list[RegisteredResult]:
        return [item for item in self.results.values() if (item.origin.notebook, item.origin.cell) == (notebook, cell)]

    def cell_source(self, origin: Origin) -> str:
        cells = next((notebook.cells for notebook in self.notebooks if notebook.name == origin.notebook), [])
        return cells[origin.cell - 1].source if origin.cell <= len(cells) else ""

    @property
    def held_back(self) -> dict[str, str]:
        """Why no model may see a result, by its name."""
        return {name: result.held_back for name, result in self.results.items() if result.held_back}

    @property
    def has_no_plan(self) -> bool:
        """True of a report of the user's own notebook, where nobody knows what was planned."""
        return bool(self.notebooks) and not (self.trials or any(one.needs_sandbox for one in self.notebooks))

    def for_models(self) -> "Registry":
        """Without the results that are held back."""
        shown = [result for result in self.results.values() if not result.held_back]
        return Registry(self.trials, shown, self.notebooks, self.analyses) if self.held_back else self

    @remembered
    def fingerprint(self) -> str:
        """A hash of what the evidence says, which a rerun on another machine reproduces."""
        swept = self.trials.fingerprint() if self.trials else ""
        return digest(swept, [essence(self.results[name]) for name in sorted(self.results)]) if self.results else swept

    @cached_property
    def content_hash(self) -> str:
        """Unlike the fingerprint, it changes with any value or label."""
        swept = self.trials.content_hash if self.trials else ""
        return digest(swept, [r.model_dump_json() for r in self.results.values()]) if self.results else swept

    @property
    def required_trials(self) -> Trials:
        if self.trials is None:
            raise BadInput(
                "This study has no sweep, so it has no conditions, datasets or seeds.",
                "Use registry.tables, registry.table(name) or registry.resolve(key).",
            )
        return self.trials

    def to_frame(self) -> pd.DataFrame:
        return self.required_trials.to_frame()

    def summaries(self) -> pd.DataFrame:
        return self.required_trials.summaries()

    def comparisons(self) -> pd.DataFrame:
        return self.required_trials.comparisons()

    def on_split(self, split: str) -> Trials:
        return self.required_trials.on_split(split)

    def ranking(self, dataset: str, metric: str) -> list[str]:
        return self.required_trials.ranking(dataset, metric)

    def summary(self, condition: str, dataset: str, metric: str) -> Summary | None:
        return self.required_trials.summary(condition, dataset, metric)

    def compare(self, condition: str, against: str, dataset: str, metric: str) -> Comparison | None:
        return self.required_trials.compare(condition, against, dataset, metric)

    @cached_property
    def _sweep_names(self) -> list[str]:
        trials = self.trials
        return ["setting", *(trials.slug("condition", name) for name in trials.conditions)] if trials else []


def _with_digits(trials: Trials, reference: str, key: str, digits: Digits) -> Entry:
    entry = trials.resolve(key)
    if digits == Digits() or isinstance(entry.value, str | bool):
        return entry
    stem, _, last = key.lower().rpartition(".")
    statistic = last.removesuffix("_pct").removesuffix("_points")
    kind: ValueKind = (
        "proportion" if entry.formatted.rstrip("]").endswith("%") or last.endswith("_points") else "number"
    )
    kind = "p" if entry.formatted.startswith("p ") else kind

    def printed(part: str) -> str:
        value = entry.value if part == statistic else trials.resolve(f"{stem}.{part}").value
        text = number_text(float(value), kind, None, digits)
        return text.removesuffix("%") if last.endswith("_points") else text

    if statistic == "ci":
        text = f"[{printed('ci_low')}, {printed('ci_high')}]"
    elif statistic == "mean_std":
        text = f"{printed('mean').removesuffix('%')} ± {printed('std')}"
    else:
        text = with_p(printed(statistic)) if kind == "p" else printed(statistic)
    return replace(entry, key=reference, formatted=text)


class Memo(Generic[T]):
    """Slow work on a registry, kept by content: each stage and each view loads the same registry afresh."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: OrderedDict[str, T] = OrderedDict()
        self._lock = Lock()

    def get(self, work: Callable[[], T], registry: Registry | Trials | None, *inputs: object) -> T:
        """`work` may depend on nothing but the registry and the inputs."""
        key = digest(registry and registry.content_hash, inputs)
        if (kept := self._kept.get(key)) is not None:
            return kept
        result = work()
        with self._lock:
            self._kept[key] = result
            if len(self._kept) > self._size:
                self._kept.popitem(last=False)
        return result
