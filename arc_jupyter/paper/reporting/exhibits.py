"""The tables and figures that suit a set of results. A figure shows what no table does."""

from collections.abc import Iterator
from typing import Any

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.selection import column_across, grid_of, heading, numeric_factors, select
from arc_jupyter.paper.exhibits import sweep_charts, sweep_tables
from arc_jupyter.paper.markup import literal
from arc_jupyter.paper.plotting.sweep_charts import differences, family_of
from arc_jupyter.paper.reporting.findings import label
from arc_jupyter.paper.tables import MOST_ACROSS
from arc_jupyter.schema.figures import ChartSpec, SweepTableSpec

_MOST_GRIDS = 4
_MOST_COLUMNS = 6
_MOST_CURVES = 3
_MOST_DIFFERENCES = 30
_MOST_PAIRS = 66
_FEW_VALUES = 6


def report_tables(trials: Trials, metrics: list[str]) -> list[SweepTableSpec]:
    primary = metrics[0]
    usual = list(sweep_tables(trials, metrics))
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
    for position, metric in enumerate(metrics[:_MOST_GRIDS]):
        name = f"results_{trials.slug('metric', metric)}" if position else "results"
        yield SweepTableSpec(id=name, kind="grid", caption=f"Grid of {label(trials, metric)}.", metrics=[metric])


def report_figures(trials: Trials, metrics: list[str]) -> list[ChartSpec]:
    """The first is called main."""
    usual = {chart.id: chart for chart in sweep_charts(trials, metrics)}
    found = [*_ranks(trials, metrics[0]), *_over_factors(trials, metrics[0]), *_learning_curves(trials, metrics)]
    is_plain = not found and not trials.plan.factors
    if is_plain and "spread" in usual:
        found.append(usual["spread"])
    found += _differences(trials, usual["main"])
    if "tradeoff" in usual and _is_a_tradeoff(trials, usual["tradeoff"]):
        found.append(usual["tradeoff"])
    if not found and sum(len(trials.means(name, metrics[0])) for name in trials.datasets) >= _FEW_VALUES:
        found += [usual["main"]] if len(trials.conditions) > 1 else []
    return [chart if place else chart.model_copy(update={"id": "main"}) for place, chart in enumerate(found)]


def _chart(name: str, caption: str, metric: str, **fields: Any) -> ChartSpec:
    return ChartSpec(id=name, caption=caption, metric=metric, **fields)


def _ranks(trials: Trials, metric: str) -> Iterator[ChartSpec]:
    if (across := trials.across_datasets(metric)) and across.friedman_p is not None:
        caption = (
            f"Critical-difference diagram of the mean ranks by {label(trials, metric)}. A bar joins conditions that "
            "Wilcoxon's test, with Holm's correction, cannot tell apart."
        )
        yield _chart("ranks", caption, metric, kind="ranks")


def _over_factors(trials: Trials, metric: str) -> Iterator[ChartSpec]:
    grid = grid_of(trials, [metric])
    factors = numeric_factors(trials, grid)
    # With two factors in a grid, one figure holds every value.
    is_whole = column_across(grid, MOST_ACROSS) and grid.shape[1] <= 5
    for factor in factors[: 1 if is_whole else _MOST_CURVES]:
        caption = f"How {label(trials, metric)} depends on {literal(heading(trials, factor))}."
        caption += " A band, where drawn, is one standard deviation." if trials.seed_count > 1 else ""
        yield _chart(f"over_{factor}", caption, metric, kind="factor", factor=factor)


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
            yield _chart(name, caption, metric, kind="history")
        else:
            usual = next(chart for chart in sweep_charts(trials, [metric]) if chart.id == "curves")
            yield usual.model_copy(update={"id": name})


def _differences(trials: Trials, main: ChartSpec) -> Iterator[ChartSpec]:
    shown = select(trials, "", main.conditions, [], [main.metric])
    if trials.seed_count > 1 and 0 < len(differences(trials, shown)) <= _MOST_DIFFERENCES:
        caption = f"Differences in {label(trials, main.metric)}, each with its own confidence interval."
        caption += " Only the leading conditions are shown." if main.conditions else ""
        yield _chart("differences", caption, main.metric, kind="differences", conditions=main.conditions)


def _is_a_tradeoff(trials: Trials, chart: ChartSpec) -> bool:
    is_a_cost = trials.metric(chart.x_metric).timing and not trials.metric(chart.metric).timing
    return is_a_cost and len(trials.conditions) > 2
