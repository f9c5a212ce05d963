"""Deviations that came with imported means. They are shown beside the means, and never tested."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arc_jupyter.evidence.trials.measured import Trials

DEVIATION = "_given_deviation"
STANDARD_ERROR = "_given_standard_error"
"""Each is stored as a metric, whose name is that of the mean with this ending."""


def given_spread(trials: "Trials", metric: str) -> str:
    """Empty if the metric came with none."""
    return next((metric + ending for ending in (DEVIATION, STANDARD_ERROR) if metric + ending in trials.metrics), "")


def mean_of(metric: str) -> str:
    """The metric itself, unless it is a given spread."""
    return metric.removesuffix(DEVIATION).removesuffix(STANDARD_ERROR)


def measured_metrics(trials: "Trials") -> list[str]:
    return [name for name in trials.metrics if mean_of(name) == name]
