"""Observations as the bins of a histogram or the steps of a cumulative distribution."""

import math

import numpy as np
import pandas as pd

_FEWEST_BINS = 5
_MOST_BINS = 50
_BLANK = {"low": np.nan, "high": np.nan, "text": ""}


def binned(data: pd.DataFrame, *, log: bool, shares: bool, by_panel: bool) -> pd.DataFrame:
    """Series share their bins, so that they can be compared. Empty bins are left out."""
    shared = _edges(data["value"].to_numpy(), log)
    parts: list[pd.DataFrame] = []
    for panel, own in data.groupby("panel", sort=False):
        edges = _edges(own["value"].to_numpy(), log) if by_panel else shared
        for series, values in own.groupby("series", sort=False)["value"]:
            counts = np.histogram(values, edges)[0] / (len(values) if shares else 1)
            middles = np.clip((edges[:-1] + edges[1:]) / 2, values.min(), values.max())
            bins = {"at": middles, "at_low": edges[:-1], "at_high": edges[1:], "value": counts}
            parts.append(pd.DataFrame({**bins, "series": series, "panel": panel, **_BLANK})[counts > 0])
    return pd.concat(parts, ignore_index=True)


def _edges(values: np.ndarray, log: bool) -> np.ndarray:
    low, high = float(values.min()), float(values.max())
    count = int(np.clip(2 * len(values) ** (1 / 3), _FEWEST_BINS, _MOST_BINS))
    if log:
        return np.geomspace(low, high, count + 1) if low < high else np.array([low / 1.1, high * 1.1])
    if (values == values.round()).all():
        # Bins that hold unequal numbers of integers would show peaks that are not there.
        width = 1 if high - low < _MOST_BINS / 2 else math.ceil((high - low + 1) / count)
        return low - 0.5 + width * np.arange((high - low) // width + 2)
    return np.histogram_bin_edges(values, count)


def cumulated(data: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for (panel, series), values in data.groupby(["panel", "series"], sort=False)["value"]:
        at, counts = np.unique(values, return_counts=True)
        steps = {"at": at, "value": counts.cumsum() / len(values)}
        parts.append(pd.DataFrame({**steps, "series": series, "panel": panel, **_BLANK}))
    return pd.concat(parts, ignore_index=True)
