"""Tables whose every number comes from the registry."""

from collections import defaultdict
from dataclasses import replace

from arc_jupyter.evidence.formatting import without_p
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import Pairing, main_pairings
from arc_jupyter.evidence.trials.factors import short_level
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import STANDARD_ERROR, given_spread, standings
from arc_jupyter.evidence.trials.methods import SURVIVORS_NOTE, comparisons_note
from arc_jupyter.evidence.trials.selection import (
    NAMES,
    Selection,
    column_across,
    grid_of,
    heading,
    metric_heading,
    select,
    varied,
)
from arc_jupyter.paper.tabular.cells import Table, TableCell
from arc_jupyter.paper.tabular.result_tables import MOST_ROWS, result_table
from arc_jupyter.paper.tabular.sources import naming, provenance_note
from arc_jupyter.schema.figures import ResultTableSpec, TableSpec

MOST_ACROSS = 6
_COLUMNS_THAT_FIT = 4
_MOST_SETTINGS = 40


_MISSING = TableCell("–")


def build_table(spec: TableSpec, evidence: Registry | None) -> Table:
    """Raises an `ArcError` if the spec names what was not measured."""
    if isinstance(spec, ResultTableSpec):
        with naming(f"Table {spec.id}: "):
            return result_table(spec, evidence)
    registry = evidence.trials if evidence else None
    shown = select(registry, f"Table {spec.id}", spec.conditions, spec.datasets, spec.metrics)
    assert registry is not None
    table = _TABLES[spec.kind](registry, shown)
    if not table.rows:
        needs = "two conditions that are compared" if spec.kind == "comparisons" else "a metric with a direction"
        raise UnknownReference(f"Table {spec.id} would be empty.", f"A {spec.kind} table needs {needs}.")
    return replace(table, note=f"{table.note} {_provenance(registry, shown)}".strip())


def _cell(registry: Trials, key: str, bold: bool = False) -> TableCell:
    return TableCell(registry.resolve(key).formatted, (key,), bold)


def _results(registry: Trials, shown: Selection) -> Table:
    panels = [(d, m) for m in shown.metrics for d in shown.datasets if registry.means(d, m)]
    columns = [_result_column(registry, shown.conditions, dataset, metric) for dataset, metric in panels]
    titles = [_panel_title(registry, shown, dataset, metric) for dataset, metric in panels]
    labels = [registry.label(name) for name in shown.conditions]
    note = _results_note(registry, shown, [cell for column in columns for cell in column])
    if len(titles) > max(_COLUMNS_THAT_FIT, len(labels)):
        corner = "Metric" if len(shown.datasets) == 1 and len(shown.metrics) > 1 else "Dataset"
        return Table(
            [corner, *labels], [[TableCell(t), *cells] for t, cells in zip(titles, columns, strict=True)], note
        )
    rows = [[TableCell(label), *cells] for label, *cells in zip(labels, *columns, strict=True)]
    return Table(["Condition", *titles], rows, note)


def _result_column(registry: Trials, conditions: list[str], dataset: str, metric: str) -> list[TableCell]:
    ranks = registry.ranks(dataset, metric)
    # Bold says "best", so it needs a rival that is worse, and holds among all conditions, shown or not.
    contested = len(set(ranks.values())) > 1
    spread = given_spread(registry, metric)
    deviations, cells = registry.means(dataset, spread), []
    for name in conditions:
        count = len(registry.values(name, dataset, metric))
        statistic = "mean_std" if count > 1 and not registry.plan.deterministic else "mean"
        key = registry.key(name, dataset, metric, statistic)
        cell = _cell(registry, key, contested and ranks.get(name) == 1) if count else _MISSING
        if count == 1 and name in deviations:
            given = registry.key(name, dataset, spread, "mean")
            cell = TableCell(f"{cell.text} ± {registry.resolve(given).formatted}", (key, given), cell.bold)
        shortfall = registry.shortfall(name, dataset, metric)
        cells.append(replace(cell, text=f"{cell.text} ({shortfall})") if shortfall else cell)
    return cells


def _panel_title(registry: Trials, shown: Selection, dataset: str, metric: str) -> str:
    if len(shown.datasets) == 1:
        return metric_heading(registry, metric)
    if len(shown.metrics) == 1:
        return registry.label(dataset)
    return f"{registry.label(dataset)}: {metric_heading(registry, metric)}"


def _results_note(registry: Trials, shown: Selection, cells: list[TableCell]) -> str:
    cut = [registry.shortfall(c, d, m) for c in shown.conditions for d in shown.datasets for m in shown.metrics]
    named = len(shown.metrics) == 1 and len(shown.datasets) > 1
    are_errors = any(given_spread(registry, metric).endswith(STANDARD_ERROR) for metric in shown.metrics)
    given = "standard errors" if are_errors else "deviations"
    sentences = {
        f"Cells give {metric_heading(registry, shown.metrics[0])}.": named,
        f"Mean ± sample standard deviation over {registry.replicate}s.": any(
            "±" in cell.text and len(cell.keys) == 1 for cell in cells
        ),
        f"The {given} after ± are as given in the results.": any(len(cell.keys) > 1 for cell in cells),
        f"Cells cover {registry.seed_count} {registry.replicate}s unless n is given.": any(cut),
        SURVIVORS_NOTE: any(registry.survivors_only(d, m) for d in shown.datasets for m in shown.metrics),
        "Bold marks the best mean.": any(cell.bold for cell in cells),
        "A dash marks a missing result.": _MISSING in cells,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _grid(registry: Trials, shown: Selection) -> Table:
    """A column for each factor. With one metric, the levels of one factor stand side by side if they can."""
    grid = grid_of(registry, shown.metrics)
    grid = grid[grid[NAMES[0]].isin(shown.conditions) & grid[NAMES[1]].isin(shown.datasets)]
    across = "" if shown.metrics[1:] else column_across(grid, MOST_ACROSS)
    note = f"Cells give {metric_heading(registry, shown.metrics[0])}." if across and len(shown.datasets) == 1 else ""
    if not across and len(shown.datasets) == 1 and len(grid) > _MOST_SETTINGS:
        leading = registry.ranking(shown.datasets[0], shown.metrics[0])[:_MOST_SETTINGS]
        grid = grid.set_index(NAMES[0]).reindex([name for name in leading if name in shown.conditions]).reset_index()
        note = f"Only the leading settings by {registry.label(shown.metrics[0])} are shown."
    naming = [name for name in varied(grid) if name != across]
    cells: dict[tuple[str, ...], dict[str, TableCell]] = defaultdict(dict)
    for dataset, own in grid.groupby(NAMES[1], sort=False):
        for metric in shown.metrics:
            values = _result_column(registry, own[NAMES[0]].tolist(), str(dataset), metric)
            for row, cell in zip(own.to_dict("records"), values, strict=True):
                title = _level(registry, across, row[across], True) if across else metric_heading(registry, metric)
                cells[tuple(_level(registry, name, row[name], False) for name in naming)][title] = cell
    titles = list(dict.fromkeys(title for row in cells.values() for title in row))
    rows = [[*map(TableCell, names), *(row.get(title, _MISSING) for title in titles)] for names, row in cells.items()]
    notes = [note, _results_note(registry, shown, [cell for row in rows for cell in row[len(naming) :]])]
    notes.append("Later rows are left out." if rows[MOST_ROWS:] else "")
    header = [*(heading(registry, name) for name in naming), *titles]
    return Table(header, rows[:MOST_ROWS], " ".join(filter(None, notes)), [], max(1, len(naming)))


def _level(registry: Trials, column: str, level: str, titled: bool) -> str:
    if column in ("condition", "dataset"):
        return registry.label(level)
    text = short_level(level) or "–"
    return f"{heading(registry, column)} = {text}" if titled else text


def _signed_ranks(registry: Trials, shown: Selection) -> Table:
    metric, rows = shown.metrics[0], []
    if across := registry.across_datasets(metric):
        for first, second in (pair for pair in across.pairs if set(pair) <= set(shown.conditions)):
            *counts, p = (registry.key(first, "", metric, s, second) for s in ("wins", "ties", "losses", "p_adjusted"))
            text = without_p(registry.resolve(p).formatted)
            pair = TableCell(f"{registry.label(first)} vs {registry.label(second)}")
            rows.append(
                [pair, *(_cell(registry, key) for key in counts), TableCell(text, (p,), across.differ(first, second))]
            )
    ends = ("Higher", "Equal", "Lower") if registry.metric(metric).direction == "none" else ("Wins", "Ties", "Losses")
    note = "Counts are of datasets. p is from Wilcoxon's signed-rank test, with Holm's correction over all pairs."
    return Table(["Comparison", *ends, "Adjusted p"], rows, f"{note} Bold marks what is significant.")


def _comparisons(registry: Trials, shown: Selection) -> Table:
    pairings = [
        pairing
        for metric in shown.metrics
        for pairing in main_pairings(registry, metric)
        if pairing.dataset in shown.datasets and {pairing.condition, pairing.against} <= set(shown.conditions)
    ]
    found = [comparison for pairing in pairings if (comparison := registry.compare(*pairing))]
    tests = sorted({comparison.test for comparison in found} - {"none"})
    columns = {
        "Comparison": [TableCell(f"{registry.label(p.condition)} vs {registry.label(p.against)}") for p in pairings],
    }
    if len(registry.datasets) > 1:
        columns["Dataset"] = [TableCell(registry.label(p.dataset)) for p in pairings]
    if len(shown.metrics) > 1:
        columns["Metric"] = [TableCell(metric_heading(registry, p.metric)) for p in pairings]
    firsts = {pairing.condition for pairing in pairings}
    leader = registry.label(firsts.pop()) if registry.plan.factors and len(firsts) == 1 < len(pairings) else ""
    if leader:
        del columns["Comparison"]
        columns = {"Against": [TableCell(registry.label(pairing.against)) for pairing in pairings]} | columns
    if any(comparison.failed for comparison in found):
        columns["Failed trials"] = [TableCell(str(comparison.failed)) for comparison in found]
    statistics = {"Difference": "diff"}
    statistics |= {"Interval": "ci", "d": "effect_size", "Adjusted p": "p_adjusted"} if tests else {"Ratio": "ratio"}
    columns |= {title: [_compared(registry, p, statistic) for p in pairings] for title, statistic in statistics.items()}
    columns = {title: cells for title, cells in columns.items() if cells}
    subject = f" in {metric_heading(registry, shown.metrics[0])}" if len(shown.metrics) == 1 else ""
    first = f"the mean of {leader}" if leader else "the first condition's mean"
    note = f"Differences{subject} are {first} minus the other's."
    if tests:
        note += f" {comparisons_note(tests, any(c.failed for c in found))} Bold marks what is significant."
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], note)


def _compared(registry: Trials, pairing: Pairing, statistic: str) -> TableCell:
    comparison = registry.compare(*pairing)
    if comparison is None or getattr(comparison, "ci_low" if statistic == "ci" else statistic) is None:
        return _MISSING
    key = registry.key(pairing.condition, pairing.dataset, pairing.metric, statistic, pairing.against)
    text = without_p(registry.resolve(key).formatted)
    return TableCell(text, (key,), statistic == "p_adjusted" and comparison.significant)


def _ranking(registry: Trials, shown: Selection) -> Table:
    places = {metric: found for metric in shown.metrics if (found := standings(registry, metric))}
    ranked = [name for name in dict.fromkeys(n for found in places.values() for n in found) if name in shown.conditions]
    header, rows = ["Condition"], [[TableCell(registry.label(name))] for name in ranked]
    for metric, found in places.items():
        header += [f"Mean rank, {registry.label(metric)}", f"Datasets won, {registry.label(metric)}"]
        best = next(iter(found.values()))
        for name, row in zip(ranked, rows, strict=True):
            rank, won = (registry.key(name, "", metric, statistic) for statistic in ("mean_rank", "datasets_won"))
            leads = name in found and found[name].mean_rank == best.mean_rank
            row += [_cell(registry, rank, leads), _cell(registry, won)] if name in found else [_MISSING, _MISSING]
    return Table(header, rows, "Ranks cover every dataset on which a condition has results; equal means share a rank.")


def _provenance(registry: Trials, shown: Selection) -> str:
    cells = [(c, d, metric) for metric in shown.metrics for c in shown.conditions for d in shown.datasets]
    return provenance_note(
        (registry.label(cell[2]), found.provenance) for cell in cells if (found := registry.summary(*cell))
    )


_TABLES = {
    "results": _results,
    "grid": _grid,
    "comparisons": _comparisons,
    "signed_ranks": _signed_ranks,
    "ranking": _ranking,
}
