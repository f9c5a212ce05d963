"""The trials that a plan calls for, and the finished ones under a study's `trials` folder."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

from arc_jupyter.journal.files import DamagedFile, read_if_present, write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.evidence import TrialResult
from arc_jupyter.schema.plan import Condition, Dataset, Level, Sweep


class PlannedTrial(NamedTuple):
    condition: str
    dataset: str
    seed: int
    levels: tuple[tuple[str, Level], ...] = ()
    """Of the factors that vary between trials."""

    @classmethod
    def of(cls, result: TrialResult) -> "PlannedTrial":
        return cls(result.condition, result.dataset, result.seed, tuple(result.levels.items()))

    def fields(self) -> dict[str, Any]:
        return self._asdict() | {"levels": dict(self.levels)}


def planned_trials(plan: Sweep) -> list[PlannedTrial]:
    """Seed by seed, so that a run cut short has treated all conditions alike."""
    combinations = [
        (c.name, d.name, levels)
        for d in plan.datasets
        for c in plan.conditions
        for levels in product(
            *([(f.name, level) for level in f.levels] for f in plan.factors_of(c.name, d.name, within_trial=False))
        )
    ]
    return [PlannedTrial(name, dataset, seed, levels) for seed in plan.seeds for name, dataset, levels in combinations]


def design_of(plan: Sweep) -> dict[str, object]:
    """The shared parameters, what varies between trials, and the conditions and datasets that differ only in name."""
    shared = {parameter.name: parameter.value for parameter in plan.parameters}
    varied = {factor.name for factor in plan.factors if not factor.within_trial}
    varied |= {"seed"} if len(plan.seeds) > 1 and not plan.deterministic else set()
    twins = {}
    sides: dict[str, Sequence[Condition | Dataset]] = {"condition": plan.conditions, "dataset": plan.datasets}
    for kind, items in sides.items():
        values = [shared | {parameter.name: parameter.value for parameter in item.parameters} for item in items]
        varied |= {name for name in set().union(*values) if len({each.get(name) for each in values}) > 1}
        files = [item.location if isinstance(item, Dataset) and item.origin != "generated" else "" for item in items]
        looks = [(file, frozenset(each.items())) for file, each in zip(files, values, strict=True)]
        times = Counter(looks)
        twins[kind] = [item.name for item, look in zip(items, looks, strict=True) if times[look] > 1]
    return {"shared": shared, "varied": sorted(varied), "twins": twins}


class StoredTrial(Record):
    format: Literal[1] = 1
    result: TrialResult


@dataclass(frozen=True)
class TrialStore:
    root: Path
    journal: Journal

    def get(self, key: str) -> TrialResult | None:
        try:
            stored = read_if_present(self.root / "trials" / f"{key}.json", StoredTrial)
        except DamagedFile:
            self.journal.note("A stored trial was damaged, so it was run again.")
            return None
        return stored.result if stored else None

    def put(self, result: TrialResult) -> None:
        """Keep what the code alone decided. A crash may be a full disk's, and running out of time is the budget's."""
        if result.status in ("done", "non_finite", "no_metrics") and not result.stopped_early:
            write_whole(self.root / "trials" / f"{result.key}.json", StoredTrial(result=result))

    def put_artifacts(self, key: str, artifacts: Mapping[str, bytes]) -> list[str]:
        named = {
            re.sub(r"[^\w.-]", "_", name)[-60:].lstrip(".") or "artifact": data for name, data in artifacts.items()
        }
        for name, content in named.items():
            write_whole(self.root / "trials" / key / name, content)
        return [f"trials/{key}/{name}" for name in named]
