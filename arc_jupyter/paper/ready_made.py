"""The tables and figures that suit a sweep. Captions hold no results, so they stay true when it is run again."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, Literal

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import main_pairings
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import measured_metrics, standings
from arc_jupyter.evidence.trials.selection import column_across, grid_of, heading, numeric_factors, select
from arc_jupyter.paper.markup import literal
from arc_jupyter.paper.plotting.sweep_charts import MOST_DATASET_COLUMNS, MOST_DATASET_PANELS, differences, family_of
from arc_jupyter.paper.tables import MOST_ACROSS
from arc_jupyter.paper.tabular.result_tables import MOST_ROWS
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.figures import ChartSpec, FigureSpec, ImportedFigure, SweepTableSpec, TableSpec

_MOST_METRIC_TABLES = 4
_MOST_CHARTS = 4
_MOST_ROWS = 40
_MOST_SERIES = 12
_MOST_BARS = 72
_MOST_COLUMNS = 6
_MOST_CURVES = 3
_MOST_DIFFERENCES = 30
_MOST_PAIRS = 66
_FEW_VALUES = 6


def default_exhibits(
    registry: Registry, imported: Sequence[StoredFile] = ()
) -> tuple[list[TableSpec], list[FigureSpec]]:
    """What an author is offered. The ids `results` and `main` are the table and the chart of the primary metric."""
    trials, own = registry.trials, imported_figures(imported)
    if not trials or not trials.metrics:
        return [], [*own]
    tested = {test.metric for test in trials.plan.tests}
    metrics = sorted(
        measured_metrics(trials), key=lambda name: (name != trials.plan.primary_metric, name not in tested)
    )
    return [*_usual_tables(trials, metrics)], [*islice(_usual_charts(trials, metrics), _MOST_CHARTS), *own]


def label(trials: Trials, name: str) -> str:
    """As Markdown."""
    return literal(trials.label(name))


def imported_figures(files: Sequence[StoredFile]) -> list[ImportedFigure]:
    return [
        ImportedFigure(id=f"imported_{position}", caption=_file_caption(file), file=file)
        for position, file in enumerate(files, 1)
    ]


def _file_caption(file: StoredFile) -> str:
    words = " ".join(word for word in re.split(r"[\W_]+", PurePosixPath(file.path).stem) if word.isalpha())
    return f"Figure supplied by the authors{f': {words}' if words else ''}."


def _leading(trials: Trials, metric: str, most: int) -> list[str]:
    """Empty, which means all, unless there are too many. Baselines are always among them."""
    if len(trials.conditions) <= most:
        return []
    return list(dict.fromkeys([*trials.baselines[:2], *standings(trials, metric), *trials.conditions]))[:most]


def _first(trials: Trials, metric: str, most: int) -> list[str]:
    measured = [name for name in trials.datasets if trials.means(name, metric)]
    return measured[:most] if len(measured) > most else []


def _caption(text: str, conditions: list[str], datasets: list[str]) -> str:
    cuts = [words for words, kept in (("the leading conditions", conditions), ("the first datasets", datasets)) if kept]
    return f"{text[0].upper()}{text[1:]}." + (f" Only {' and '.join(cuts)} are shown." if cuts else "")


def _usual_tables(trials: Trials, metrics: list[str]) -> Iterator[SweepTableSpec]:
    def table(
        name: str, kind: Literal["results", "comparisons", "ranking"], text: str, shown: list[str], most: int
    ) -> SweepTableSpec:
        conditions = _leading(trials, shown[0], _MOST_SERIES if kind == "comparisons" else _MOST_ROWS)
        datasets = _first(trials, shown[0], most)
        caption = _caption(text, conditions, datasets)
        return SweepTableSpec(
            id=name, kind=kind, caption=caption, metrics=shown, conditions=conditions, datasets=datasets
        )

    primary = label(trials, metrics[0])
    most = MOST_ROWS if len(trials.conditions) <= _MOST_SERIES else _MOST_SERIES
    if len(trials.datasets) == 1:
        yield table("results", "results", "results by condition", metrics[:_MOST_ROWS], most)
    else:
        for position, metric in enumerate(metrics[:_MOST_METRIC_TABLES]):
            name = f"results_{trials.slug('metric', metric)}" if position else "results"
            yield table(name, "results", f"{label(trials, metric)} by condition and dataset", [metric], most)
    if main_pairings(trials, metrics[0]):
        rows = min(len(trials.conditions), _MOST_SERIES) - 1
        yield table("comparisons", "comparisons", f"differences in {primary}", metrics[:1], _MOST_ROWS // rows)
    if len(trials.datasets) > 2 and len(standings(trials, metrics[0])) > 2:
        yield table("ranking", "ranking", f"ranks by {primary} over the datasets", metrics[:1], len(trials.datasets))


def _usual_charts(trials: Trials, metrics: list[str]) -> Iterator[ChartSpec]:
    """The most telling first."""

    def chart(
        name: str, kind: Literal["bar", "line", "scatter", "box", "heatmap"], text: str, metric: str, x_metric: str = ""
    ) -> ChartSpec:
        conditions = _leading(trials, metric, 2 * _MOST_SERIES if kind == "heatmap" else _MOST_SERIES)
        panels = min(MOST_DATASET_PANELS, _MOST_BARS // len(conditions or trials.conditions))
        datasets = _first(trials, metric, MOST_DATASET_COLUMNS if kind == "heatmap" else panels)
        cuts: dict[str, Any] = {"conditions": conditions, "datasets": datasets}
        return ChartSpec(id=name, kind=kind, caption=_caption(text, **cuts), metric=metric, x_metric=x_metric, **cuts)

    labels = {name: label(trials, name) for name in metrics}
    primary, others = metrics[0], metrics[1:]
    many = len(trials.datasets) > 6
    yield chart("main", "heatmap" if many else "bar", f"{labels[primary]} of each condition", primary)
    if stepped := next((name for name in metrics if trials.has_curves(name)), None):
        yield chart("curves", "line", f"{labels[stepped]} at each {literal(trials.plan.step_name)}", stepped)
    if trials.seed_count > 2 and not trials.plan.deterministic:
        yield chart("spread", "box", f"spread of {labels[primary]} over {trials.replicate}s", primary)
    elif len(trials.datasets) > 1:
        yield chart("overview", "bar" if many else "heatmap", f"{labels[primary]} by dataset", primary)
    if others:
        cost = next((name for name in others if trials.metric(name).timing), others[0])
        if len(trials.conditions) > 1 and any(
            trials.means(d, cost) and trials.means(d, primary) for d in trials.datasets
        ):
            yield chart("tradeoff", "scatter", f"{labels[primary]} against {labels[cost]}", primary, cost)
        yield chart("secondary", "heatmap" if many else "bar", f"{labels[others[0]]} of each condition", others[0])


def report_tables(trials: Trials, metrics: list[str]) -> list[SweepTableSpec]:
    primary = metrics[0]
    usual = list(_usual_tables(trials, metrics))
    is_grid = bool(trials.plan.factors) or len(trials.conditions) == 1 < len(trials.datasets)
    tables = list(_grids(trials, metrics)) if is_grid else [table for table in usual if table.kind == "results"]
    across = trials.across_datasets(primary)
    if trials.seed_count > 1 or len(trials.datasets) == 1:
        tables += [table for table in usual if table.kind == "comparisons"]
    if across and len(across.pairs) <= _MOST_PAIRS:
        caption = f"Pairs of conditions over the datasets, by {label(trials, primary)}."
        tables.append(SweepTableSpec(id="pairs", kind="signed_ranks", caption=caption, metrics=[primary]))
    return tables + [table for table in usual if table.kind == "ranking" and not across]


def _grids(trials: Trials, metrics: list[str]) -> Iterator[SweepTableSpec]:
    if not column_across(grid_of(trials, metrics[:1]), MOST_ACROSS):
        what = "setting" if trials.plan.factors else "dataset"
        yield SweepTableSpec(id="results", kind="grid", caption=f"Results by {what}.", metrics=metrics[:_MOST_COLUMNS])
        return
    for position, metric in enumerate(metrics[:_MOST_METRIC_TABLES]):
        name = f"results_{trials.slug('metric', metric)}" if position else "results"
        yield SweepTableSpec(id=name, kind="grid", caption=f"Grid of {label(trials, metric)}.", metrics=[metric])


def report_figures(trials: Trials, metrics: list[str]) -> list[ChartSpec]:
    """Those that show what no table of a report does. The first is called main."""
    usual = {chart.id: chart for chart in _usual_charts(trials, metrics)}
    found = [*_ranks(trials, metrics[0]), *_over_factors(trials, metrics[0]), *_learning_curves(trials, metrics)]
    if not found and not trials.plan.factors and "spread" in usual:
        found.append(usual["spread"])
    found += _differences(trials, usual["main"])
    if "tradeoff" in usual and _is_a_tradeoff(trials, usual["tradeoff"]):
        found.append(usual["tradeoff"])
    values = sum(len(trials.means(name, metrics[0])) for name in trials.datasets)
    if not found and len(trials.conditions) > 1 and values >= _FEW_VALUES:
        found.append(usual["main"])
    return [chart if place else chart.model_copy(update={"id": "main"}) for place, chart in enumerate(found)]


def _ranks(trials: Trials, metric: str) -> Iterator[ChartSpec]:
    if (across := trials.across_datasets(metric)) and across.friedman_p is not None:
        caption = (
            f"Critical-difference diagram of the mean ranks by {label(trials, metric)}. A bar joins conditions that "
            "Wilcoxon's test, with Holm's correction, cannot tell apart."
        )
        yield ChartSpec(id="ranks", kind="ranks", caption=caption, metric=metric)


def _over_factors(trials: Trials, metric: str) -> Iterator[ChartSpec]:
    grid = grid_of(trials, [metric])
    factors = numeric_factors(trials, grid)
    # With two factors in a grid, one figure holds every value.
    is_whole = column_across(grid, MOST_ACROSS) and grid.shape[1] <= 5
    for factor in factors[: 1 if is_whole else _MOST_CURVES]:
        caption = f"How {label(trials, metric)} depends on {literal(heading(trials, factor))}."
        caption += " A band, where drawn, is one standard deviation." if trials.seed_count > 1 else ""
        yield ChartSpec(id=f"over_{factor}", kind="factor", caption=caption, metric=metric, factor=factor)


def _learning_curves(trials: Trials, metrics: list[str]) -> Iterator[ChartSpec]:
    stepped = [name for name in metrics if trials.has_curves(name)]
    losses = [name for name in stepped if "loss" in name.lower()]
    is_one_run = len(trials.conditions) == len(trials.datasets) == 1
    drawn: dict[str, list[str]] = {}
    for metric in dict.fromkeys([*stepped[:1], *losses]):
        if len(drawn) < _MOST_CURVES and not any(metric in family for family in drawn.values()):
            drawn[metric] = family_of(trials, metric) if is_one_run else []
    for place, (metric, family) in enumerate(drawn.items()):
        name = f"curves_{trials.slug('metric', metric)}" if place else "curves"
        if is_one_run:
            caption = f"Learning curves of {listed([label(trials, name) for name in family])}."
            yield ChartSpec(id=name, kind="history", caption=caption, metric=metric)
        else:
            usual = next(chart for chart in _usual_charts(trials, [metric]) if chart.id == "curves")
            yield usual.model_copy(update={"id": name})


def _differences(trials: Trials, main: ChartSpec) -> Iterator[ChartSpec]:
    shown = select(trials, "", main.conditions, [], [main.metric])
    if trials.seed_count > 1 and 0 < len(differences(trials, shown)) <= _MOST_DIFFERENCES:
        caption = f"Differences in {label(trials, main.metric)}, each with its own confidence interval."
        caption += " Only the leading conditions are shown." if main.conditions else ""
        yield main.model_copy(update={"id": "differences", "kind": "differences", "caption": caption, "datasets": []})


def _is_a_tradeoff(trials: Trials, chart: ChartSpec) -> bool:
    is_a_cost = trials.metric(chart.x_metric).timing and not trials.metric(chart.metric).timing
    return is_a_cost and len(trials.conditions) > 2
