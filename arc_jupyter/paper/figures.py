"""A figure's file, from its spec. The same spec, values and fonts give the same bytes."""

from importlib.metadata import version
from pathlib import Path
from typing import Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Memo, Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.selection import Selection, select
from arc_jupyter.journal.files import digest
from arc_jupyter.paper.drawing import imported
from arc_jupyter.paper.plotting.charts import chart_subplot
from arc_jupyter.paper.plotting.panels import subplots_of
from arc_jupyter.paper.tabular.sources import BadExhibit, listing, naming
from arc_jupyter.schema.figures import CellFigure, ChartSpec, DiagramSpec, FigureSpec, ImportedFigure, PlotSpec
from arc_jupyter.schema.results import Drawing

MOST_CONDITIONS = 40
MOST_PANELS = 12
MOST_COLUMNS = 40
_CHARTS = Memo[bytes](64)


def render_figure(
    spec: FigureSpec, registry: Registry | None, root: Path, format: Literal["pdf", "svg", "png"]
) -> bytes:
    if isinstance(spec, ImportedFigure):
        return imported.convert(spec, root, format)

    def drawn() -> bytes:
        if format == "png":
            return imported.as_png(render_figure(spec, registry, root, "pdf"))
        from arc_jupyter.paper.drawing import diagrams, plots, style

        if isinstance(spec, DiagramSpec):
            return style.render(lambda figure: diagrams.diagram(figure, spec), format)
        if isinstance(spec, CellFigure):
            return imported.convert_drawing(_drawing(spec, registry), format)
        if isinstance(spec, PlotSpec):
            with naming(f"Figure {spec.id}: "):
                subplots = subplots_of(spec, registry)
                return style.render(lambda figure: plots.draw_plots(figure, subplots), format)
        shown = charted(spec, registry)
        assert registry is not None
        if spec.kind == "ranks":
            return _rank_diagram(spec, registry.required_trials, shown.metrics[0], format)
        with naming(f"Figure {spec.id}: "):
            chart = chart_subplot(spec, registry.required_trials, shown)
        return style.render(lambda figure: plots.draw_plots(figure, [chart]), format)

    return _CHARTS.get(drawn, registry, _look(spec), format)


def drawing_key(spec: FigureSpec, registry: Registry | None) -> str:
    """Two figures with the same key look the same."""
    return digest(version("arc-jupyter"), registry and registry.content_hash, _look(spec))


def reuse_drawing(spec: FigureSpec, registry: Registry | None, format: str, drawing: bytes) -> None:
    """Take a file that was drawn under the same key, in place of drawing it again."""
    _CHARTS.get(lambda: drawing, registry, _look(spec), format)


def _look(spec: FigureSpec) -> dict[str, object]:
    return spec.model_dump(exclude={"caption", "supplement"})


def _rank_diagram(spec: ChartSpec, trials: Trials, metric: str, format: Literal["pdf", "svg", "png"]) -> bytes:
    from arc_jupyter.paper.drawing import ranks, style

    if (across := trials.across_datasets(metric)) is None:
        raise BadExhibit(f"Figure {spec.id} needs two conditions on at least five datasets.", "Remove it.")
    labels = {name: trials.label(name) for name in across.mean_ranks}
    title = f"Mean rank, where 1 is the {'highest' if trials.metric(metric).direction == 'none' else 'best'}"
    return style.render(
        lambda figure: ranks.rank_diagram(figure, across.mean_ranks, across.cliques, labels, title), format
    )


def _drawing(spec: CellFigure, registry: Registry | None) -> Drawing:
    name, figures = spec.figure or spec.id, registry.figures if registry else {}
    if name not in figures or not (drawing := figures[name].drawing):
        raise BadExhibit(
            f'Figure {spec.id}: no cell registered a figure "{name}".', f"The figures are: {listing(figures)}."
        )
    return drawing


def charted(spec: ChartSpec, registry: Registry | None) -> Selection:
    """What the chart shows. Raises an `ArcError` if it cannot be drawn, without the cost of drawing it."""
    name = f"Figure {spec.id}"
    if spec.kind == "scatter" and not spec.x_metric:
        raise BadInput(f"{name} is a scatter chart without an x_metric.", "Name the metric for its horizontal axis.")
    metrics = [spec.metric, spec.x_metric] if spec.kind == "scatter" else [spec.metric]
    shown = select(registry.trials if registry else None, name, spec.conditions, spec.datasets, metrics)
    assert registry is not None
    if spec.kind in ("factor", "ranks", "differences"):
        return shown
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
