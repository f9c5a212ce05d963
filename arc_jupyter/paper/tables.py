"""Tables whose every number comes from the registry: that of any spec, and the ready-made ones of a sweep."""

from collections import defaultdict
from dataclasses import replace
from itertools import product

from arc_jupyter.evidence.formatting import without_p
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registered import MISSING
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import Pairing, main_pairings
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import STANDARD_ERROR, given_spread, standings
from arc_jupyter.evidence.trials.methods import SURVIVORS_NOTE, comparisons_note
from arc_jupyter.evidence.trials.selection import (
    NAMES,
    Selection,
    column_across,
    heading,
    level_label,
    level_title,
    metric_heading,
    select,
    shown_grid,
    varied,
)
from arc_jupyter.paper.tabular.cells import Table, TableCell
from arc_jupyter.paper.tabular.result_tables import MOST_ROWS, result_table
from arc_jupyter.paper.tabular.sources import naming, provenance_note
from arc_jupyter.schema.figures import ResultTableSpec, TableSpec

MOST_ACROSS = 6
_COLUMNS_THAT_FIT = 4
_MOST_SETTINGS = 40
_MISSING = TableCell(MISSING)
_NEEDS = {
    "comparisons": "two conditions that are compared",
    "signed_ranks": "two conditions on at least five datasets",
    "ranking": "a metric with a direction",
}


def build_table(spec: TableSpec, registry: Registry | None) -> Table:
    """Raises an `ArcError` if the spec names what was not measured."""
    if isinstance(spec, ResultTableSpec):
        with naming(f"Table {spec.id}: "):
            return result_table(spec, registry)
    trials = registry.trials if registry else None
    shown = select(trials, f"Table {spec.id}", spec.conditions, spec.datasets, spec.metrics)
    assert trials is not None
    table = _TABLES[spec.kind](trials, shown)
    if not table.rows:
        raise UnknownReference(
            f"Table {spec.id} would be empty.", f"A {spec.kind} table needs {_NEEDS.get(spec.kind, 'results')}."
        )
    cells = product(shown.metrics, shown.conditions, shown.datasets)
    how = provenance_note(
        (trials.label(m), found.provenance) for m, c, d in cells if (found := trials.summary(c, d, m))
    )
    return replace(table, note=f"{table.note} {how}".strip())


def _cell(trials: Trials, key: str, bold: bool = False) -> TableCell:
    return TableCell(without_p(trials.resolve(key).formatted), (key,), bold)


def _results(trials: Trials, shown: Selection) -> Table:
    panels = [(d, m) for m in shown.metrics for d in shown.datasets if trials.means(d, m)]
    columns = [_result_column(trials, shown.conditions, dataset, metric) for dataset, metric in panels]
    titles = [_panel_title(trials, shown, dataset, metric) for dataset, metric in panels]
    labels = [trials.label(name) for name in shown.conditions]
    note = _results_note(trials, shown, [cell for column in columns for cell in column])
    if len(titles) > max(_COLUMNS_THAT_FIT, len(labels)):
        corner = "Metric" if len(shown.datasets) == 1 and len(shown.metrics) > 1 else "Dataset"
        return Table(
            [corner, *labels], [[TableCell(t), *cells] for t, cells in zip(titles, columns, strict=True)], note
        )
    rows = [[TableCell(label), *cells] for label, *cells in zip(labels, *columns, strict=True)]
    return Table(["Condition", *titles], rows, note)


def _result_column(trials: Trials, conditions: list[str], dataset: str, metric: str) -> list[TableCell]:
    ranks = trials.ranks(dataset, metric)
    # Bold says "best", so it needs a rival that is worse, and holds among all conditions, shown or not.
    contested = len(set(ranks.values())) > 1
    spread = given_spread(trials, metric)
    deviations, cells = trials.means(dataset, spread), []
    for name in conditions:
        count = len(trials.values(name, dataset, metric))
        statistic = "mean_std" if count > 1 and not trials.plan.deterministic else "mean"
        key = trials.key(name, dataset, metric, statistic)
        cell = _cell(trials, key, contested and ranks.get(name) == 1) if count else _MISSING
        if count == 1 and name in deviations:
            given = trials.key(name, dataset, spread, "mean")
            cell = TableCell(f"{cell.text} ± {trials.resolve(given).formatted}", (key, given), cell.bold)
        shortfall = trials.shortfall(name, dataset, metric)
        cells.append(replace(cell, text=f"{cell.text} ({shortfall})") if shortfall else cell)
    return cells


def _panel_title(trials: Trials, shown: Selection, dataset: str, metric: str) -> str:
    if len(shown.datasets) == 1:
        return metric_heading(trials, metric)
    if len(shown.metrics) == 1:
        return trials.label(dataset)
    return f"{trials.label(dataset)}: {metric_heading(trials, metric)}"


def _results_note(trials: Trials, shown: Selection, cells: list[TableCell]) -> str:
    cut = [trials.shortfall(c, d, m) for c in shown.conditions for d in shown.datasets for m in shown.metrics]
    named = len(shown.metrics) == 1 and len(shown.datasets) > 1
    are_errors = any(given_spread(trials, metric).endswith(STANDARD_ERROR) for metric in shown.metrics)
    given = "standard errors" if are_errors else "deviations"
    sentences = {
        f"Cells give {metric_heading(trials, shown.metrics[0])}.": named,
        f"Mean ± sample standard deviation over {trials.replicate}s.": any(
            "±" in cell.text and len(cell.keys) == 1 for cell in cells
        ),
        f"The {given} after ± are as given in the results.": any(len(cell.keys) > 1 for cell in cells),
        f"Cells cover {trials.seed_count} {trials.replicate}s unless n is given.": any(cut),
        SURVIVORS_NOTE: any(trials.survivors_only(d, m) for d in shown.datasets for m in shown.metrics),
        "Bold marks the best mean.": any(cell.bold for cell in cells),
        "A dash marks a missing result.": _MISSING in cells,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _grid(trials: Trials, shown: Selection) -> Table:
    """A column for each factor. With one metric, the levels of one factor stand side by side if they can."""
    grid = shown_grid(trials, shown)
    across = "" if shown.metrics[1:] else column_across(grid, MOST_ACROSS)
    note = f"Cells give {metric_heading(trials, shown.metrics[0])}." if across and len(shown.datasets) == 1 else ""
    if not across and len(shown.datasets) == 1 and len(grid) > _MOST_SETTINGS:
        leading = trials.ranking(shown.datasets[0], shown.metrics[0])[:_MOST_SETTINGS]
        grid = grid.set_index(NAMES[0]).reindex([name for name in leading if name in shown.conditions]).reset_index()
        note = f"Only the leading settings by {trials.label(shown.metrics[0])} are shown."
    naming = [name for name in varied(grid) if name != across]
    cells: dict[tuple[str, ...], dict[str, TableCell]] = defaultdict(dict)
    for dataset, own in grid.groupby(NAMES[1], sort=False):
        for metric in shown.metrics:
            values = _result_column(trials, own[NAMES[0]].tolist(), str(dataset), metric)
            for row, cell in zip(own.to_dict("records"), values, strict=True):
                cells[tuple(row[name] for name in naming)][row[across] if across else metric] = cell
    sides = list(dict.fromkeys(side for row in cells.values() for side in row))
    titles = [level_title(trials, across, side) if across else metric_heading(trials, side) for side in sides]
    rows = [
        [TableCell(level_label(trials, *pair)) for pair in zip(naming, levels, strict=True)]
        + [row.get(side, _MISSING) for side in sides]
        for levels, row in cells.items()
    ]
    notes = [note, _results_note(trials, shown, [cell for row in rows for cell in row[len(naming) :]])]
    notes.append("Later rows are left out." if rows[MOST_ROWS:] else "")
    header = [*(heading(trials, name) for name in naming), *titles]
    return Table(header, rows[:MOST_ROWS], " ".join(filter(None, notes)), [], max(1, len(naming)))


def _signed_ranks(trials: Trials, shown: Selection) -> Table:
    metric, rows = shown.metrics[0], []
    if across := trials.across_datasets(metric):
        for first, second in (pair for pair in across.pairs if set(pair) <= set(shown.conditions)):
            counts = [_cell(trials, trials.key(first, "", metric, end, second)) for end in ("wins", "ties", "losses")]
            p = _cell(trials, trials.key(first, "", metric, "p_adjusted", second), across.differ(first, second))
            rows.append([TableCell(f"{trials.label(first)} vs {trials.label(second)}"), *counts, p])
    ends = ("Higher", "Equal", "Lower") if trials.metric(metric).direction == "none" else ("Wins", "Ties", "Losses")
    note = "Counts are of datasets. p is from Wilcoxon's signed-rank test, with Holm's correction over all pairs."
    return Table(["Comparison", *ends, "Adjusted p"], rows, f"{note} Bold marks what is significant.")


def _comparisons(trials: Trials, shown: Selection) -> Table:
    pairings = [
        pairing
        for metric in shown.metrics
        for pairing in main_pairings(trials, metric)
        if pairing.dataset in shown.datasets and {pairing.condition, pairing.against} <= set(shown.conditions)
    ]
    found = [comparison for pairing in pairings if (comparison := trials.compare(*pairing))]
    tests = sorted({comparison.test for comparison in found} - {"none"})
    firsts = {pairing.condition for pairing in pairings}
    leader = trials.label(firsts.pop()) if trials.plan.factors and len(firsts) == 1 < len(pairings) else ""
    if leader:
        columns = {"Against": [TableCell(trials.label(p.against)) for p in pairings]}
    else:
        columns = {
            "Comparison": [TableCell(f"{trials.label(p.condition)} vs {trials.label(p.against)}") for p in pairings]
        }
    if len(trials.datasets) > 1:
        columns["Dataset"] = [TableCell(trials.label(p.dataset)) for p in pairings]
    if len(shown.metrics) > 1:
        columns["Metric"] = [TableCell(metric_heading(trials, p.metric)) for p in pairings]
    if any(comparison.failed for comparison in found):
        columns["Failed trials"] = [TableCell(str(comparison.failed)) for comparison in found]
    statistics = {"Difference": "diff"}
    statistics |= {"Interval": "ci", "d": "effect_size", "Adjusted p": "p_adjusted"} if tests else {"Ratio": "ratio"}
    columns |= {title: [_compared(trials, p, statistic) for p in pairings] for title, statistic in statistics.items()}
    subject = f" in {metric_heading(trials, shown.metrics[0])}" if len(shown.metrics) == 1 else ""
    first = f"the mean of {leader}" if leader else "the first condition's mean"
    note = f"Differences{subject} are {first} minus the other's."
    if tests:
        note += f" {comparisons_note(tests, any(c.failed for c in found))} Bold marks what is significant."
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], note)


def _compared(trials: Trials, pairing: Pairing, statistic: str) -> TableCell:
    comparison = trials.compare(*pairing)
    if comparison is None or getattr(comparison, "ci_low" if statistic == "ci" else statistic) is None:
        return _MISSING
    key = trials.key(pairing.condition, pairing.dataset, pairing.metric, statistic, pairing.against)
    return _cell(trials, key, statistic == "p_adjusted" and comparison.significant)


def _ranking(trials: Trials, shown: Selection) -> Table:
    places = {metric: found for metric in shown.metrics if (found := standings(trials, metric))}
    ranked = [name for name in dict.fromkeys(n for found in places.values() for n in found) if name in shown.conditions]
    header, rows = ["Condition"], [[TableCell(trials.label(name))] for name in ranked]
    for metric, found in places.items():
        header += [f"Mean rank, {trials.label(metric)}", f"Datasets won, {trials.label(metric)}"]
        best = next(iter(found.values()))
        for name, row in zip(ranked, rows, strict=True):
            rank, won = (trials.key(name, "", metric, statistic) for statistic in ("mean_rank", "datasets_won"))
            leads = name in found and found[name].mean_rank == best.mean_rank
            row += [_cell(trials, rank, leads), _cell(trials, won)] if name in found else [_MISSING, _MISSING]
    return Table(header, rows, "Ranks cover every dataset on which a condition has results; equal means share a rank.")


_TABLES = {
    "results": _results,
    "grid": _grid,
    "comparisons": _comparisons,
    "signed_ranks": _signed_ranks,
    "ranking": _ranking,
}
