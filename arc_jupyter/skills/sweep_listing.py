"""A sweep as text for a model: how to refer to results, and what they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.compared import ContrastOutcome, Pairing, main_pairings, named_contrasts, outcomes
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import standings
from arc_jupyter.evidence.trials.methods import how_tested
from arc_jupyter.skills.loader import guide

_MOST_SUMMARIES = 160
_MOST_IN_PANEL = 20
_MOST_COMPARISONS = 40
_MOST_LINES = 60
_MOST_PLACES = 4
_MOST_GRID_VALUES = 900


def briefing(trials: Trials, *, primary_only: bool = False) -> str:
    """Bounded in length: the primary metric comes first, and what is left out can still be referred to.

    With `primary_only`, a grid over factors is listed for that metric alone, as when a notebook sums up the others.
    """
    if not trials.metrics:
        return "Nothing was measured."
    metrics = sorted(trials.metrics, key=lambda name: name != trials.plan.primary_metric)
    if primary_only and trials.plan.factors:
        metrics = metrics[:1]
    dataset = next(name for name in trials.datasets if trials.means(name, metrics[0]))
    example = trials.key(trials.ranking(dataset, metrics[0])[0], dataset, metrics[0], "mean")
    sections = {
        "Keys": [
            guide("sweep-keys").replace("EXAMPLE", example),
            *([guide("factor-keys")] if trials.plan.factors else []),
        ],
        "Names": _bounded(_names(trials), _MOST_LINES),
        "Settings": ["; ".join(_bounded(_settings(trials), _MOST_LINES))],
        **(
            {"Results (means; the best is starred)": _grids(trials, metrics)}
            if trials.plan.factors
            else {"Results (mean ± std, best first, or highest if there is no direction)": _results(trials, metrics)}
        ),
        "Over all datasets": _bounded(_standings(trials, metrics), _MOST_IN_PANEL),
        "Planned tests": _bounded(_outcomes(trials), _MOST_LINES),
        "Tests and intervals": [how_tested(trials)],
        "Comparisons": _bounded(_comparisons(trials, metrics), _MOST_COMPARISONS),
        "Warnings": _bounded((flag.message for flag in check_collapse(trials)), _MOST_IN_PANEL),
    }
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def _bounded(lines: Iterable[str], most: int) -> list[str]:
    shown = list(islice(lines, most + 1))
    return shown if len(shown) <= most else [*shown[:most], "(more are not shown)"]


def _names(trials: Trials) -> Iterator[str]:
    for name in trials.metrics:
        metric = trials.metric(name)
        direction = {"maximize": "higher is better", "minimize": "lower is better", "none": "no direction"}
        facts = [direction[metric.direction], metric.unit, "fraction" if metric.unit_scale else ""]
        facts.append("primary" if name == trials.plan.primary_metric else "")
        yield f'metric {trials.slug("metric", name)}: "{metric.label}", {", ".join(filter(None, facts))}'
    crossing = trials.crossing
    for factor in trials.plan.factors:
        levels = " ".join(_bounded(iter(crossing.levels_by_slug(factor.name)), _MOST_LINES))
        yield f'factor {factor.name}: "{factor.label}", on {", ".join(factor.only) or factor.on}, levels {levels}'
    measured = {crossing.variant("condition", name).base for name in trials.conditions}
    for condition in trials.plan.conditions:
        state = condition.role if condition.name in measured else "has no results"
        yield f'condition {trials.slug("condition", condition.name)}: "{condition.label}", {state}'
    for name in dict.fromkeys(crossing.variant("dataset", name).base for name in trials.datasets):
        yield f'dataset {trials.slug("dataset", name)}: "{trials.label(name)}"'


def _settings(trials: Trials) -> Iterator[str]:
    factors = tuple(f"{factor.name}." for factor in trials.plan.factors)
    settings = trials.parameters().items()
    return (f"{name}={setting_text(value)[:80]}" for name, value in settings if not name.startswith(factors))


def _results(trials: Trials, metrics: list[str]) -> list[str]:
    lines: list[str] = []
    room = _MOST_SUMMARIES
    for metric, dataset in ((metric, dataset) for metric in metrics for dataset in trials.datasets):
        if room <= 0:
            return [*lines, "(more are not shown)"]
        names = trials.ranking(dataset, metric)
        if names:
            cells = _bounded((_cell(trials, name, dataset, metric) for name in names), _MOST_IN_PANEL)
            lines.append(f"{trials.slug('dataset', dataset)}.{trials.slug('metric', metric)}: {'; '.join(cells)}")
            room -= len(cells)
    return lines


def _cell(trials: Trials, name: str, dataset: str, metric: str) -> str:
    count = len(trials.values(name, dataset, metric))
    value = trials.resolve(trials.key(name, dataset, metric, "mean_std" if count > 1 else "mean")).formatted
    rank = trials.ranks(dataset, metric).get(name)
    short = trials.shortfall(name, dataset, metric)
    return f"{f'#{rank} ' if rank else ''}{trials.slug('condition', name)} {value}{f' ({short})' if short else ''}"


def _grids(trials: Trials, metrics: list[str]) -> list[str]:
    """A table for each metric, with a row for each dataset. One that is too long shows evenly spaced rows."""
    lines, room = [], _MOST_GRID_VALUES
    for position, metric in enumerate(metrics):
        means = {dataset: found for dataset in trials.datasets if (found := trials.means(dataset, metric))}
        names = [name for name in trials.conditions if any(name in found for found in means.values())]
        share = room if position == len(metrics) - 1 else room // 2
        columns = _spaced(names, _MOST_IN_PANEL)
        rows = _spaced(list(means), share // len(columns))
        room -= len(rows) * len(columns)
        lines.append(" | ".join([trials.slug("metric", metric), *(trials.slug("condition", n) for n in columns)]))
        lines += [_grid_row(trials, columns, dataset, metric) for dataset in rows]
        if (len(rows), len(columns)) != (len(means), len(names)):
            lines.append("(more are not shown; the table summaries holds them all)")
    return lines


def _spaced(items: list[str], most: int) -> list[str]:
    if len(items) <= most:
        return items
    return [items[step * (len(items) - 1) // max(most - 1, 1)] for step in range(most)]


def _grid_row(trials: Trials, names: list[str], dataset: str, metric: str) -> str:
    means, ranks, style = (
        trials.means(dataset, metric),
        trials.ranks(dataset, metric),
        trials.style(dataset, metric),
    )

    def cell(name: str) -> str:
        short = trials.shortfall(name, dataset, metric)
        return style.plain(means[name]) + ("*" if ranks.get(name) == 1 else "") + (f" ({short})" if short else "")

    return " | ".join([trials.slug("dataset", dataset), *(cell(name) if name in means else "-" for name in names)])


def _standings(trials: Trials, metrics: list[str]) -> Iterator[str]:
    for metric in metrics if len(trials.datasets) > 1 else []:
        places = (
            f"{trials.slug('condition', name)} {standing.mean_rank:.2f}, {standing.datasets_won}"
            for name, standing in standings(trials, metric).items()
        )
        if shown := _bounded(places, _MOST_IN_PANEL):
            yield f"{trials.slug('metric', metric)} (mean_rank, datasets_won): {'; '.join(shown)}"


def _outcomes(trials: Trials) -> Iterator[str]:
    """A test at many levels gets a line for each result, with a count and the first few places."""
    for _, own in groupby(outcomes(trials), key=lambda outcome: id(outcome.test)):
        groups: dict[str, list[ContrastOutcome]] = defaultdict(list)
        for outcome in own:
            groups[f"{outcome.result.upper()} ({outcome.reason})"].append(outcome)
        total = sum(map(len, groups.values()))
        for result, found in groups.items():
            test = found[0].test
            target = f", held against {test.value:g}" if test.value or not test.against else ""
            margin = f", margin {test.margin:g}" if test.margin else ""
            places = ", ".join(_bounded((_place(trials, outcome) for outcome in found), _MOST_PLACES))
            expected = f"expected {test.expect}{target}{margin}"
            yield f"{test.hypothesis}: {expected}: {result} in {len(found)} of {total}: {places}"


def _place(trials: Trials, outcome: ContrastOutcome) -> str:
    """The stem of its keys, and the p-value of a test against a value or a margin."""
    contrast, dataset, metric = outcome.contrast, outcome.dataset, outcome.test.metric
    if outcome.tested is None:
        return f"{' vs '.join(filter(None, contrast[:2]))} on {dataset}"
    stem = trials.key(contrast.condition, dataset, metric, "", contrast.against)
    named = named_contrasts(trials.planned_on(dataset, metric), contrast.condition, contrast.against)
    key = next((f"{stem}p_{name}" for name, own in named.items() if own == contrast), "")
    return f"{key} ({trials.resolve(key).formatted})" if key and outcome.tested.p_adjusted is not None else stem[:-1]


def _comparisons(trials: Trials, metrics: list[str]) -> Iterator[str]:
    decisive = {trials.plan.primary_metric, *(test.metric for test in trials.plan.tests)}
    if trials.plan.factors and len(main_pairings(trials, metrics[0])) > _MOST_COMPARISONS:
        decisive = set()
    for metric in filter(decisive.__contains__, metrics):
        yield from (_comparison(trials, pairing) for pairing in main_pairings(trials, metric))
    for metric in (name for name in metrics if name not in decisive):
        yield from _significance(trials, metric)


def _significance(trials: Trials, metric: str) -> Iterator[str]:
    """A line for each pair, since the means are listed already."""
    pairs: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for pairing in main_pairings(trials, metric):
        if (comparison := trials.compare(*pairing)) and comparison.p_adjusted is not None:
            pair = ".vs.".join(trials.slug("condition", name) for name in (pairing.condition, pairing.against))
            side = "higher" if comparison.diff > 0 else "lower"
            verdict = f"significantly {side}" if comparison.significant else "not significant"
            pairs[pair][verdict].append(trials.slug("dataset", pairing.dataset))
    for pair, verdicts in pairs.items():
        where = "; ".join(f"{verdict} on {_few(datasets)}" for verdict, datasets in verdicts.items())
        yield f"{pair}, {trials.slug('metric', metric)}: {where}"


def _few(datasets: list[str]) -> str:
    return ", ".join(datasets) if len(datasets) <= _MOST_PLACES else f"{len(datasets)} datasets"


def _comparison(trials: Trials, pairing: Pairing) -> str:
    comparison = trials.compare(*pairing)
    assert comparison is not None
    stem = trials.key(pairing.condition, pairing.dataset, pairing.metric, "", pairing.against)
    verdict = "not tested"
    if comparison.p_adjusted is not None:
        p = trials.resolve(f"{stem}p_adjusted").formatted
        verdict = f"adjusted {p}, {'significant' if comparison.significant else 'not significant'}"
    diff = trials.resolve(f"{stem}diff").formatted
    shared = comparison.wins + comparison.losses + comparison.ties
    return f"{stem[:-1]}: diff {diff}, wins {comparison.wins}/{shared}, {verdict}"
