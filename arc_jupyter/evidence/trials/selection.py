"""The part of the registry that a table or chart names."""

from collections.abc import Sequence
from dataclasses import dataclass

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.references import Kind, UnknownReference


@dataclass(frozen=True)
class Selection:
    conditions: list[str]
    datasets: list[str]
    metrics: list[str]


def select(
    registry: Trials | None, exhibit: str, conditions: Sequence[str], datasets: Sequence[str], metrics: Sequence[str]
) -> Selection:
    """Names may be spelt as in keys, and an empty list means all. What has no value among the rest is left out."""
    if registry is None:
        raise UnknownReference(f"{exhibit} shows results, but there are none.", "Remove it.")

    def names(kind: Kind, wanted: Sequence[str], measured: list[str]) -> list[str]:
        known = {registry.slug(kind, name): name for name in measured} | {name: name for name in measured}
        if unknown := [name for name in wanted if name not in known]:
            raise UnknownReference(
                f'{exhibit} names the {kind} "{unknown[0]}", which has no results.',
                f"The {kind}s are: {', '.join(measured[:40])}.",
            )
        return list(dict.fromkeys(known[name] for name in wanted)) or measured

    rows = names("condition", conditions, registry.conditions)
    measures = names("metric", metrics, registry.metrics)
    present = {
        dataset: {name for metric in measures for name in registry.means(dataset, metric)} & set(rows)
        for dataset in names("dataset", datasets, registry.datasets)
    }
    shown = set().union(*present.values())
    if not shown:
        raise UnknownReference(f"{exhibit} would be empty: nothing that it names was measured together.", "Remove it.")
    return Selection([name for name in rows if name in shown], [name for name in present if present[name]], measures)


def metric_heading(registry: Trials, name: str) -> str:
    """Label, unit, and an arrow that points the better way."""
    metric = registry.metric(name)
    arrow = {"maximize": " ↑", "minimize": " ↓", "none": ""}[metric.direction]
    return metric.label + (f" ({metric.unit})" if metric.unit else "") + arrow
