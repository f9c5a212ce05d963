"""Conditions and datasets crossed with the levels of their factors.

Each combination has a name of its own, such as ridge__alpha_0_1, and counts as one condition or dataset.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal

import pandas as pd

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.keys import unique_slugs
from arc_jupyter.schema.plan import Condition, Dataset, Factor, Level, Sweep

Side = Literal["condition", "dataset"]
SIDES: tuple[Side, ...] = ("condition", "dataset")
JOINT = "__"
ALL = "all"
"""The name of the only dataset, or the only condition, of results that name none."""
TrialName = tuple[str, str, frozenset[tuple[str, str]]]
"""The planned condition and dataset, and the levels."""
LevelFilter = Mapping[str, Collection[str]]
"""Levels as text, by factor."""


@dataclass(frozen=True)
class Variant:
    """A planned condition or dataset at one level of each of its factors."""

    base: str
    levels: dict[str, str]
    """As text, in the order of the plan's factors."""


class Crossing:
    def __init__(self, plan: Sweep) -> None:
        self.factors = {side: [factor for factor in plan.factors if factor.on == f"{side}s"] for side in SIDES}
        self.values: dict[str, dict[str, Level]] = {
            factor.name: {setting_text(level): level for level in factor.levels} for factor in plan.factors
        }
        self._planned: dict[Side, dict[str, Condition | Dataset]] = {
            "condition": {item.name: item for item in plan.conditions},
            "dataset": {item.name: item for item in plan.datasets},
        }
        self._places = {side: {name: place for place, name in enumerate(self._planned[side])} for side in SIDES}
        self._labels = {factor.name: factor.label for factor in plan.factors}
        self._within_trial = {factor.name for factor in plan.factors if factor.within_trial}
        stems = unique_slugs(self.values, "factor")
        self._suffixes = {
            name: {text: f"{JOINT}{stems[name]}_{slug}" for text, slug in _level_slugs(levels).items()}
            for name, levels in self.values.items()
        }
        self._variants: dict[Side, dict[str, Variant]] = {side: {} for side in SIDES}

    def name(self, side: Side, variant: Variant) -> str:
        name = variant.base + self.suffix(variant)
        self._variants[side][name] = variant
        return name

    def suffix(self, variant: Variant) -> str:
        return "".join(self._suffixes[factor][level] for factor, level in variant.levels.items())

    def levels_by_slug(self, factor: str) -> dict[str, Level]:
        return {slug: self.values[factor][text] for text, slug in _level_slugs(self.values[factor]).items()}

    def variant(self, side: Side, name: str) -> Variant:
        return self._variants[side].get(name) or Variant(name, {})

    def trial(self, condition: str, dataset: str, levels: Mapping[str, str] = {}) -> TrialName:
        """The trial that gives a combination's values. It returns all levels of a factor that varies within it."""
        method, case = self.variant("condition", condition), self.variant("dataset", dataset)
        every = {**method.levels, **case.levels, **levels}
        return method.base, case.base, frozenset(item for item in every.items() if item[0] not in self._within_trial)

    def cross(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The same rows, under the names of their combinations."""
        for side in filter(self.factors.get, SIDES):
            columns = [factor.name for factor in self.factors[side]]
            keys = frame[[side, *columns]]
            names = [
                self.name(side, Variant(base, {f: level for f, level in zip(columns, levels, strict=True) if level}))
                for base, *levels in keys.drop_duplicates().itertuples(index=False, name=None)
            ]
            codes = keys.groupby([side, *columns], observed=True, sort=False).ngroup().to_numpy()
            frame = frame.assign(**{side: pd.Categorical(names)[codes]})
        return frame

    def planned(self, side: Side, base: str, wanted: LevelFilter, without: Collection[str] = ()) -> list[str]:
        """The combinations that the plan foresees at the wanted levels, leaving out the factors in `without`."""
        factors = [f.name for f in self.factors[side] if f.applies_to(base, base) and f.name not in without]
        choices = [[text for text in self.values[name] if text in wanted.get(name, [text])] for name in factors]
        return [self.name(side, Variant(base, dict(zip(factors, each, strict=True)))) for each in product(*choices)]

    def in_order(self, side: Side, names: Collection[str]) -> list[str]:
        """As planned, and then by name."""

        def place(name: str) -> tuple[int, str, list[int]]:
            variant, places = self.variant(side, name), self._places[side]
            levels = [self._position(factor, variant) for factor in self.factors[side]]
            return places.get(variant.base, len(places)), variant.base, levels

        return sorted(names, key=place)

    def label(self, name: str) -> str:
        """Empty unless the name is that of a combination."""
        for side, planned in self._planned.items():
            if (variant := self.variant(side, name)).levels:
                levels = ", ".join(
                    f"{self._labels[name]} = {short_level(text)}" for name, text in variant.levels.items()
                )
                if list(planned) == [ALL]:
                    return levels
                return f"{planned[variant.base].label if variant.base in planned else variant.base} ({levels})"
        return ""

    def _position(self, factor: Factor, variant: Variant) -> int:
        level = variant.levels.get(factor.name)
        return -1 if level is None else list(self.values[factor.name]).index(level)


def short_level(level: str) -> str:
    """One that was drawn at random has more digits than anyone reads."""
    return f"{float(level):.4g}" if re.fullmatch(r"-?\d+\.\d{8,}(e-?\d+)?", level) else level


def _level_slugs(levels: Collection[str]) -> dict[str, str]:
    spelt = {text: f"minus {text}" if text.startswith("-") else text for text in levels}
    slugs = unique_slugs(spelt.values(), "level")
    return {text: slugs[spelling] for text, spelling in spelt.items()}


def any_order(slug: str) -> tuple[str, frozenset[str]]:
    """What is left of a combination's slug when the order of its factors does not count."""
    base, *levels = slug.split(JOINT)
    return base, frozenset(levels)
