"""A figure's file, from its spec. The same spec, values and fonts give the same bytes."""

from pathlib import Path
from typing import Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.memo import Memo
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.selection import Selection, select
from arc_jupyter.schema.figures import ChartSpec, DiagramSpec, FigureSpec, ImportedFigure

MOST_CONDITIONS = 40
MOST_PANELS = 12
MOST_COLUMNS = 40
_CHARTS = Memo[bytes](64)


def render_figure(
    spec: FigureSpec, registry: Registry | None, root: Path, format: Literal["pdf", "svg", "png"]
) -> bytes:
    from arc_jupyter.paper.drawing import charts, diagrams, imported, style

    if isinstance(spec, ImportedFigure):
        return imported.convert(spec.file, root, format)
    if isinstance(spec, DiagramSpec):
        return style.render(lambda figure: diagrams.diagram(figure, spec), format)
    shown = charted(spec, registry)
    assert registry is not None

    def drawn() -> bytes:
        return style.render(lambda figure: charts.CHARTS[spec.kind](figure, registry.required_trials, shown), format)

    return _CHARTS.get(drawn, registry, spec.model_dump(exclude={"caption"}), format)


def charted(spec: ChartSpec, registry: Registry | None) -> Selection:
    """What the chart shows. Raises an `ArcError` if it cannot be drawn, without the cost of drawing it."""
    name = f"Figure {spec.id}"
    if spec.kind == "scatter" and not spec.x_metric:
        raise BadInput(f"{name} is a scatter chart without an x_metric.", "Name the metric for its horizontal axis.")
    metrics = [spec.metric, spec.x_metric] if spec.kind == "scatter" else [spec.metric]
    shown = select(registry.trials if registry else None, name, spec.conditions, spec.datasets, metrics)
    assert registry is not None
    one_panel = spec.kind == "heatmap" or (
        spec.kind == "line" and not registry.required_trials.has_curves(shown.metrics[0])
    )
    most_datasets = MOST_COLUMNS if one_panel else MOST_PANELS
    if len(shown.conditions) > MOST_CONDITIONS or len(shown.datasets) > most_datasets:
        raise BadInput(
            f"{name} would not be legible: it can show {MOST_CONDITIONS} conditions and {most_datasets} datasets.",
            "List the conditions and datasets that it should show.",
        )
    return shown
