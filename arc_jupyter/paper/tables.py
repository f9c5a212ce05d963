"""Tables whose every number comes from the registry."""

from dataclasses import replace

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.references import UnknownReference
from arc_jupyter.evidence.trials.resampling import SURVIVORS_NOTE, comparisons_note
from arc_jupyter.evidence.trials.selection import Selection, metric_heading, select
from arc_jupyter.evidence.trials.standings import Pairing, main_pairings, standings
from arc_jupyter.paper.tabular.cells import Cell, Table
from arc_jupyter.paper.tabular.result_tables import result_table
from arc_jupyter.paper.tabular.sources import naming, provenance_note
from arc_jupyter.schema.figures import ResultTableSpec, TableSpec

_COLUMNS_THAT_FIT = 4


_MISSING = Cell("–")


def build_table(spec: TableSpec, evidence: Registry | None) -> Table:
    """Raises an `ArcError` if the spec names what was not measured."""
    if isinstance(spec, ResultTableSpec):
        with naming(f"Table {spec.id}: "):
            return result_table(spec, evidence)
    registry = evidence.trials if evidence else None
    shown = select(registry, f"Table {spec.id}", spec.conditions, spec.datasets, spec.metrics)
    assert registry is not None
    table = {"results": _results, "comparisons": _comparisons, "ranking": _ranking}[spec.kind](registry, shown)
    if not table.rows:
        needs = "two conditions that are compared" if spec.kind == "comparisons" else "a metric with a direction"
        raise UnknownReference(f"Table {spec.id} would be empty.", f"A {spec.kind} table needs {needs}.")
    return Table(table.header, table.rows, f"{table.note} {_provenance(registry, shown)}".strip())


def _cell(registry: Trials, key: str, bold: bool = False) -> Cell:
    return Cell(registry.resolve(key).formatted, (key,), bold)


def _results(registry: Trials, shown: Selection) -> Table:
    panels = [(d, m) for m in shown.metrics for d in shown.datasets if registry.means(d, m)]
    columns = [_result_column(registry, shown.conditions, dataset, metric) for dataset, metric in panels]
    titles = [_panel_title(registry, shown, dataset, metric) for dataset, metric in panels]
    labels = [registry.label(name) for name in shown.conditions]
    note = _results_note(registry, shown, [cell for column in columns for cell in column])
    if len(titles) > max(_COLUMNS_THAT_FIT, len(labels)):
        corner = "Metric" if len(shown.datasets) == 1 and len(shown.metrics) > 1 else "Dataset"
        return Table([corner, *labels], [[Cell(t), *cells] for t, cells in zip(titles, columns, strict=True)], note)
    rows = [[Cell(label), *cells] for label, *cells in zip(labels, *columns, strict=True)]
    return Table(["Condition", *titles], rows, note)


def _result_column(registry: Trials, conditions: list[str], dataset: str, metric: str) -> list[Cell]:
    ranks = registry.ranks(dataset, metric)
    # Bold says "best", so it needs a rival that is worse, and holds among all conditions, shown or not.
    contested = len(set(ranks.values())) > 1
    cells = []
    for name in conditions:
        count = len(registry.values(name, dataset, metric))
        statistic = "mean_std" if count > 1 and not registry.plan.deterministic else "mean"
        key = registry.key(name, dataset, metric, statistic)
        cell = _cell(registry, key, contested and ranks.get(name) == 1) if count else _MISSING
        shortfall = registry.shortfall(name, dataset, metric)
        cells.append(replace(cell, text=f"{cell.text} ({shortfall})") if shortfall else cell)
    return cells


def _panel_title(registry: Trials, shown: Selection, dataset: str, metric: str) -> str:
    if len(shown.datasets) == 1:
        return metric_heading(registry, metric)
    if len(shown.metrics) == 1:
        return registry.label(dataset)
    return f"{registry.label(dataset)}: {metric_heading(registry, metric)}"


def _results_note(registry: Trials, shown: Selection, cells: list[Cell]) -> str:
    cut = [registry.shortfall(c, d, m) for c in shown.conditions for d in shown.datasets for m in shown.metrics]
    named = len(shown.metrics) == 1 and len(shown.datasets) > 1
    sentences = {
        f"Cells give {metric_heading(registry, shown.metrics[0])}.": named,
        "Mean ± sample standard deviation over seeds.": any("±" in cell.text for cell in cells),
        f"Cells cover {registry.seed_count} seeds unless n is given.": any(cut),
        SURVIVORS_NOTE: any(registry.survivors_only(d, m) for d in shown.datasets for m in shown.metrics),
        "Bold marks the best mean.": any(cell.bold for cell in cells),
        "A dash marks a missing result.": _MISSING in cells,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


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
        "Comparison": [Cell(f"{registry.label(p.condition)} vs {registry.label(p.against)}") for p in pairings],
        "Dataset": [Cell(registry.label(p.dataset)) for p in pairings] * (len(registry.datasets) > 1),
        "Metric": [Cell(metric_heading(registry, p.metric)) for p in pairings] * (len(shown.metrics) > 1),
    }
    if any(comparison.failed for comparison in found):
        columns["Failed trials"] = [Cell(str(comparison.failed)) for comparison in found]
    statistics = {"Difference": "diff"}
    statistics |= {"Interval": "ci", "d": "effect_size", "Adjusted p": "p_adjusted"} if tests else {"Ratio": "ratio"}
    columns |= {title: [_compared(registry, p, statistic) for p in pairings] for title, statistic in statistics.items()}
    columns = {title: cells for title, cells in columns.items() if cells}
    subject = f" in {metric_heading(registry, shown.metrics[0])}" if len(shown.metrics) == 1 else ""
    note = f"Differences{subject} are the first condition's mean minus the other's."
    if tests:
        note += f" {comparisons_note(tests, any(c.failed for c in found))} Bold marks what is significant."
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], note)


def _compared(registry: Trials, pairing: Pairing, statistic: str) -> Cell:
    comparison = registry.compare(*pairing)
    if comparison is None or getattr(comparison, "ci_low" if statistic == "ci" else statistic) is None:
        return _MISSING
    key = registry.key(pairing.condition, pairing.dataset, pairing.metric, statistic, pairing.against)
    text = registry.resolve(key).formatted.removeprefix("p ").removeprefix("= ")
    return Cell(text, (key,), statistic == "p_adjusted" and comparison.significant)


def _ranking(registry: Trials, shown: Selection) -> Table:
    places = {metric: found for metric in shown.metrics if (found := standings(registry, metric))}
    ranked = [name for name in dict.fromkeys(n for found in places.values() for n in found) if name in shown.conditions]
    header, rows = ["Condition"], [[Cell(registry.label(name))] for name in ranked]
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
