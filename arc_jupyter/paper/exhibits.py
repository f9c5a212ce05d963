"""Choosing tables and figures: the ready-made ones of a sweep, a guide to specs, and the faults of a spec."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import main_pairings
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import measured_metrics, standings
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.exhibit_labels import label_problems
from arc_jupyter.paper.figures import TALLEST, draw
from arc_jupyter.paper.markup import literal
from arc_jupyter.paper.plotting.sweep_charts import MOST_DATASET_COLUMNS, MOST_DATASET_PANELS
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.paper.tables import build_table
from arc_jupyter.paper.tabular.result_tables import MOST_ROWS
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import find_source, listing
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.figures import (
    ChartSpec,
    FigureSpec,
    ImportedFigure,
    PlotSpec,
    ResultTableSpec,
    SweepTableSpec,
    TableSpec,
)
from arc_jupyter.skills.loader import guide

_MOST_METRIC_TABLES = 4
_MOST_CHARTS = 4
_MOST_ROWS = 40
_MOST_SERIES = 12
_MOST_BARS = 72
# Shrunk further than this, the smallest lettering falls below six points.
_MOST_SHRINKING = 1.25


def exhibit_problems(
    specs: Sequence[TableSpec | FigureSpec], registry: Registry, citable: Collection[str] = ()
) -> list[str]:
    """One message for each fault, with its remedy; empty if all can be printed. What is held back does not exist."""
    registry = registry.for_models()
    names = [exhibit_name(spec) for spec in specs]
    problems = [f"Several specs are {name}. Give each its own id." for name, n in Counter(names).items() if n > 1]
    for spec, name in zip(specs, names, strict=True):
        place = name.replace(":", " ").capitalize()
        faults = markup_problems(spec.caption, registry=registry, citable=citable, exhibits=names)
        problems += [f"{place}, caption: {fault}" for fault in faults]
        try:
            problems += [f"{place}: {fault}" for fault in _faults(spec, registry)]
        except ArcError as error:
            problems.append(f"{error.message} {error.remedy}".strip())
    return problems


def _faults(spec: TableSpec | FigureSpec, registry: Registry) -> Iterator[str]:
    if isinstance(spec, TableSpec):
        build_table(spec, registry)
    elif not isinstance(spec, ImportedFigure):
        height = draw(spec, registry, Path()).height
        if isinstance(spec, PlotSpec) and height > _MOST_SHRINKING * TALLEST:
            yield f"it would be {height / TALLEST:.1f} pages tall. Show fewer rows, series or panels, or split it."
    if isinstance(spec, PlotSpec | ResultTableSpec):
        yield from label_problems(spec, registry)


def exhibit_guide(registry: Registry) -> str:
    """For the prompt of a model that writes specs: how to, and what there is to show."""
    registry = registry.for_models()
    lines = [guide("exhibits"), "\n### What can be shown"]
    for name, frame in registry.tables.items():
        if frame.size > 1:
            rows = Rows(find_source(registry, name), [])
            columns = [_described(rows, column) for column in frame.columns]
            lines.append(f"- table `{name}`, {len(frame):,} rows: {'; '.join(columns)}")
    lines += [f"- figure `{name}`: {result.caption}".rstrip(": ") for name, result in registry.figures.items()]
    if registry.trials:
        lines.append(
            "`measurements` has a row for each seed, `summaries` their statistics, and `comparisons` each pair of "
            "conditions in both orders. Fix `metric` in `where`, or make it the `panel` or `across`."
        )
    return "\n".join(lines)


def _described(rows: Rows, column: str) -> str:
    is_named = column in rows.row_names or not rows.is_numeric(column)
    if is_named and column not in ("seed", "step", "trial"):
        return f"{column} ({listing(level or '(missing)' for level in rows.levels(column))})"
    return column


def default_exhibits(
    evidence: Registry, imported: Sequence[StoredFile] = ()
) -> tuple[list[TableSpec], list[FigureSpec]]:
    """Captions hold no results, so they stay true when the experiment is run again.

    The ids `results` and `main` are the table and the chart of the primary metric.
    """
    figures: list[FigureSpec] = []
    tables: list[TableSpec] = []
    if (registry := evidence.trials) and registry.metrics:
        tested = {test.metric for test in registry.plan.tests}
        metrics = sorted(
            measured_metrics(registry), key=lambda name: (name != registry.plan.primary_metric, name not in tested)
        )
        tables = list(sweep_tables(registry, metrics))
        figures += list(sweep_charts(registry, metrics))[:_MOST_CHARTS]
    return tables, [*figures, *imported_figures(imported)]


def imported_figures(files: Sequence[StoredFile]) -> list[ImportedFigure]:
    return [
        ImportedFigure(id=f"imported_{position}", caption=_file_caption(file), file=file)
        for position, file in enumerate(files, 1)
    ]


def _file_caption(file: StoredFile) -> str:
    words = " ".join(word for word in re.split(r"[\W_]+", PurePosixPath(file.path).stem) if word.isalpha())
    return f"Figure supplied by the authors{f': {words}' if words else ''}."


def _leading(registry: Trials, metric: str, most: int) -> list[str]:
    """Empty, which means all, unless there are too many. Baselines are always among them."""
    if len(registry.conditions) <= most:
        return []
    return list(dict.fromkeys([*registry.baselines[:2], *standings(registry, metric), *registry.conditions]))[:most]


def _first(registry: Trials, metric: str, most: int) -> list[str]:
    measured = [name for name in registry.datasets if registry.means(name, metric)]
    return measured[:most] if len(measured) > most else []


def _caption(text: str, conditions: list[str], datasets: list[str]) -> str:
    cuts = [words for words, kept in (("the leading conditions", conditions), ("the first datasets", datasets)) if kept]
    return f"{text[0].upper()}{text[1:]}." + (f" Only {' and '.join(cuts)} are shown." if cuts else "")


def sweep_tables(registry: Trials, metrics: list[str]) -> Iterator[SweepTableSpec]:
    def table(
        name: str, kind: Literal["results", "comparisons", "ranking"], text: str, shown: list[str], most: int
    ) -> SweepTableSpec:
        conditions = _leading(registry, shown[0], _MOST_SERIES if kind == "comparisons" else _MOST_ROWS)
        datasets = _first(registry, shown[0], most)
        caption = _caption(text, conditions, datasets)
        return SweepTableSpec(
            id=name, kind=kind, caption=caption, metrics=shown, conditions=conditions, datasets=datasets
        )

    primary = literal(registry.label(metrics[0]))
    most = MOST_ROWS if len(registry.conditions) <= _MOST_SERIES else _MOST_SERIES
    if len(registry.datasets) == 1:
        yield table("results", "results", "results by condition", metrics[:_MOST_ROWS], most)
    else:
        for position, metric in enumerate(metrics[:_MOST_METRIC_TABLES]):
            name = f"results_{registry.slug('metric', metric)}" if position else "results"
            yield table(name, "results", f"{literal(registry.label(metric))} by condition and dataset", [metric], most)
    if main_pairings(registry, metrics[0]):
        rows = min(len(registry.conditions), _MOST_SERIES) - 1
        yield table("comparisons", "comparisons", f"differences in {primary}", metrics[:1], _MOST_ROWS // rows)
    if len(registry.datasets) > 2 and len(standings(registry, metrics[0])) > 2:
        yield table("ranking", "ranking", f"ranks by {primary} over the datasets", metrics[:1], len(registry.datasets))


def sweep_charts(registry: Trials, metrics: list[str]) -> Iterator[ChartSpec]:
    """The most telling first."""

    def chart(
        name: str, kind: Literal["bar", "line", "scatter", "box", "heatmap"], text: str, metric: str, x_metric: str = ""
    ) -> ChartSpec:
        conditions = _leading(registry, metric, 2 * _MOST_SERIES if kind == "heatmap" else _MOST_SERIES)
        panels = min(MOST_DATASET_PANELS, _MOST_BARS // len(conditions or registry.conditions))
        datasets = _first(registry, metric, MOST_DATASET_COLUMNS if kind == "heatmap" else panels)
        return ChartSpec(
            id=name,
            kind=kind,
            caption=_caption(text, conditions, datasets),
            metric=metric,
            x_metric=x_metric,
            conditions=conditions,
            datasets=datasets,
        )

    labels = {name: literal(registry.label(name)) for name in metrics}
    primary, others = metrics[0], metrics[1:]
    many = len(registry.datasets) > 6
    yield chart("main", "heatmap" if many else "bar", f"{labels[primary]} of each condition", primary)
    if stepped := next((name for name in metrics if registry.has_curves(name)), None):
        yield chart("curves", "line", f"{labels[stepped]} at each {literal(registry.plan.step_name)}", stepped)
    if registry.seed_count > 2 and not registry.plan.deterministic:
        yield chart("spread", "box", f"spread of {labels[primary]} over {registry.replicate}s", primary)
    elif len(registry.datasets) > 1:
        yield chart("overview", "bar" if many else "heatmap", f"{labels[primary]} by dataset", primary)
    if others:
        cost = next((name for name in others if registry.metric(name).timing), others[0])
        if len(registry.conditions) > 1 and any(
            registry.means(d, cost) and registry.means(d, primary) for d in registry.datasets
        ):
            yield chart("tradeoff", "scatter", f"{labels[primary]} against {labels[cost]}", primary, cost)
        yield chart("secondary", "heatmap" if many else "bar", f"{labels[others[0]]} of each condition", others[0])
