"""Seeded splits of a table's rows: at random, by unit, by time, or by both."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from arc_jupyter.sandbox.scorers import Array
from arc_jupyter.schema.sweep import Supervised

# A stream of its own, so that a trial's default_rng(seed) is independent of its split.
_SPLIT_STREAM = 0x5B117
_LEAST_BLOCKS = 10
_MOST_BLOCKS = 40
_MOST_DRAWS = 50


@dataclass(frozen=True)
class Splitter:
    supervised: Supervised
    classes: Array
    """Of each row, as a number from 0; all 0 in a regression. So are `units` and, in their order, `times`."""
    units: Array | None = None
    times: Array | None = None

    def split(self, seed: int) -> dict[str, Array]:
        """Row numbers by part. They are shuffled, since a file's order can betray its labels, and then put in time."""
        random = np.random.default_rng([_SPLIT_STREAM, seed])
        if self.times is None:
            parts = self._at_random(random)
        elif self.units is None:
            parts = self._periods(self.times)
            parts["test"] = self._half(parts["test"], self.times, random)
        else:
            parts = self._later_units(self.units, self.times, random)
        parts = {part: random.permutation(rows) for part, rows in parts.items()}
        if self.times is None:
            return parts
        return {part: rows[np.argsort(self.times[rows], kind="stable")] for part, rows in parts.items()}

    @property
    def _held_out(self) -> dict[str, float]:
        shares = {"test": self.supervised.test_fraction, "validation": self.supervised.validation_fraction}
        return {part: share for part, share in shares.items() if share}

    def _at_random(self, random: np.random.Generator) -> dict[str, Array]:
        order = _stratified_order(self.classes if self.units is None else self._unit_classes(self.units), random)
        test, validation = (round(len(order) * self._held_out.get(part, 0)) for part in ("test", "validation"))
        parts = {"test": order[:test], "train": order[test + validation :]}
        if "validation" in self._held_out:
            parts["validation"] = order[test : test + validation]
        if self.units is None:
            return parts
        return {part: np.flatnonzero(np.isin(self.units, units)) for part, units in parts.items()}

    def _unit_classes(self, units: Array) -> Array:
        """The rarest class that each unit has, so that every part gets its share of the units that have it."""
        by_rarity = np.argsort(np.argsort(np.bincount(self.classes), kind="stable"))
        return pd.Series(by_rarity[self.classes]).groupby(units).min().to_numpy()

    def _periods(self, times: Array) -> dict[str, Array]:
        """Each cut lies between two times, as near to the planned share of the rows as that allows."""
        rows_before = np.concatenate([[0], np.cumsum(np.bincount(times))])
        end, share_before = len(rows_before) - 1, 1.0
        parts: dict[str, Array] = {}
        for part, share in self._held_out.items():
            share_before -= share
            earliest = len(self._held_out) - len(parts)
            nearest = int(np.abs(rows_before - share_before * len(times)).argmin())
            start = min(max(nearest, earliest), end - 1)
            parts[part], end = np.flatnonzero((times >= start) & (times < end)), start
        return parts | {"train": np.flatnonzero(times < end)}

    def _half(self, rows: Array, times: Array, random: np.random.Generator) -> Array:
        """Were every seed scored on the same rows, any difference between two methods would be significant.

        Rows that are close in time are alike, so they are drawn in blocks where the period has enough times.
        """
        distinct, blocks = np.unique(times[rows], return_inverse=True)
        if len(distinct) < _LEAST_BLOCKS:
            blocks = np.arange(len(rows))
        elif len(distinct) > _MOST_BLOCKS:
            blocks = blocks * _MOST_BLOCKS // len(distinct)
        count = blocks.max(initial=0) + 1
        for _ in range(_MOST_DRAWS):
            half = rows[np.isin(blocks, random.permutation(count)[: max(1, count // 2)])]
            if set(self.classes[half]) == set(self.classes[rows]):
                break
        return half

    def _later_units(self, units: Array, times: Array, random: np.random.Generator) -> dict[str, Array]:
        """Each held-out part takes its share of the units of its period, and training has none of them."""
        periods, classes = self._periods(times), self._unit_classes(units)
        taken = np.zeros(len(classes), dtype=bool)
        parts = {}
        for part, share in self._held_out.items():
            present = np.unique(units[periods[part]])
            free = present[~taken[present]]
            chosen = free[_stratified_order(classes[free], random)[: max(1, round(share * len(present)))]]
            taken[chosen] = True
            parts[part] = periods[part][np.isin(units[periods[part]], chosen)]
        return parts | {"train": periods["train"][~taken[units[periods["train"]]]]}


def _stratified_order(classes: Array, random: np.random.Generator) -> Array:
    """A random order with each class spaced evenly along it, so that any stretch holds its share."""
    order = random.permutation(len(classes))
    shuffled = pd.Series(classes[order])
    place = (shuffled.groupby(shuffled).cumcount() + 0.5) / shuffled.map(shuffled.value_counts())
    return order[np.argsort(place.to_numpy(), kind="stable")]
