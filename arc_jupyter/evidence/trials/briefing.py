"""The registry as text for a model: how to refer to results, and what they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from arc_jupyter.evidence.formatting import setting_text
from arc_jupyter.evidence.statistics import FAMILY
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.outcomes import outcomes
from arc_jupyter.evidence.trials.standings import Pairing, main_pairings, standings

_MOST_SUMMARIES = 160
_MOST_IN_PANEL = 20
_MOST_COMPARISONS = 40
_MOST_LINES = 60

_GRAMMAR = """Never type a result. Write its key in double braces, and the value is printed there: {{{{{example}}}}}.
CONDITION.DATASET.METRIC.STAT, STAT: mean, median, min, max, n, rank; with several seeds std, sem, mean_std ("a ± b"), \
ci ("[a, b]"). For a metric marked fraction, add _pct (mean_pct prints "91.2%").
A.vs.B.DATASET.METRIC.STAT, for any two conditions, STAT: diff (A minus B), abs_diff, relative and abs_relative (print \
"4.2%" of B), ratio, wins, losses, ties, n (seeds); where tested ci, effect_size, p, p_adjusted (both print the whole \
"p = 0.012" or "p < 0.001"). For a fraction, abs_diff_points prints the number of percentage points. Use abs_ forms \
with words such as "lower by".
CONDITION.METRIC.mean_rank and CONDITION.METRIC.datasets_won cover all datasets. Ranks need a direction.
setting.NAME as listed below; add _pct to print a fraction as a percentage. Units are not printed."""


def briefing(registry: Trials) -> str:
    """Bounded in length: the primary metric comes first, and what is left out can still be referred to."""
    if not registry.metrics:
        return "Nothing was measured."
    metrics = sorted(registry.metrics, key=lambda name: name != registry.plan.primary_metric)
    dataset = next(name for name in registry.datasets if registry.means(name, metrics[0]))
    example = registry.key(registry.ranking(dataset, metrics[0])[0], dataset, metrics[0], "mean")
    sections = {
        "Keys": [_GRAMMAR.format(example=example)],
        "Names": _bounded(_names(registry), _MOST_LINES),
        "Settings": ["; ".join(_bounded(_settings(registry), _MOST_LINES))],
        "Results (mean ± std, best first, or highest if there is no direction)": _results(registry, metrics),
        "Over all datasets": _bounded(_standings(registry, metrics), _MOST_IN_PANEL),
        "Planned tests": _bounded(_outcomes(registry), _MOST_LINES),
        f"Comparisons ({how_tested(registry)})": _bounded(_comparisons(registry, metrics), _MOST_COMPARISONS),
        "Warnings": _bounded((flag.message for flag in check_collapse(registry)), _MOST_IN_PANEL),
    }
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def _bounded(lines: Iterable[str], most: int) -> list[str]:
    shown = list(islice(lines, most + 1))
    return shown if len(shown) <= most else [*shown[:most], "(more are not shown)"]


def how_tested(registry: Trials) -> str:
    if registry.plan.deterministic:
        return "deterministic, so there are no tests"
    return f"{'paired' if registry.plan.paired else 'Welch'} t tests; p_adjusted is Holm-corrected over {FAMILY}"


def _names(registry: Trials) -> Iterator[str]:
    for name in registry.metrics:
        metric = registry.metric(name)
        direction = {"maximize": "higher is better", "minimize": "lower is better", "none": "no direction"}
        facts = [direction[metric.direction], metric.unit, "fraction" * metric.unit_scale]
        facts.append("primary" * (name == registry.plan.primary_metric))
        yield f'metric {registry.slug("metric", name)}: "{metric.label}", {", ".join(filter(None, facts))}'
    for condition in registry.plan.conditions:
        state = condition.role if condition.name in registry.conditions else "has no results"
        yield f'condition {registry.slug("condition", condition.name)}: "{condition.label}", {state}'
    for name in registry.datasets:
        yield f'dataset {registry.slug("dataset", name)}: "{registry.label(name)}"'


def _settings(registry: Trials) -> Iterator[str]:
    return (f"{name}={setting_text(value)[:80]}" for name, value in registry.parameters().items())


def _results(registry: Trials, metrics: list[str]) -> list[str]:
    lines: list[str] = []
    room = _MOST_SUMMARIES
    for metric, dataset in ((metric, dataset) for metric in metrics for dataset in registry.datasets):
        if room <= 0:
            return [*lines, "(more are not shown)"]
        names = registry.ranking(dataset, metric)
        if names:
            cells = _bounded((_cell(registry, name, dataset, metric) for name in names), _MOST_IN_PANEL)
            lines.append(f"{registry.slug('dataset', dataset)}.{registry.slug('metric', metric)}: {'; '.join(cells)}")
            room -= len(cells)
    return lines


def _cell(registry: Trials, name: str, dataset: str, metric: str) -> str:
    count = len(registry.values(name, dataset, metric))
    value = registry.resolve(registry.key(name, dataset, metric, "mean_std" if count > 1 else "mean")).formatted
    rank = registry.ranks(dataset, metric).get(name)
    short = f" (n={count})" * (count != registry.seed_count)
    return f"{f'#{rank} ' if rank else ''}{registry.slug('condition', name)} {value}{short}"


def _standings(registry: Trials, metrics: list[str]) -> Iterator[str]:
    for metric in metrics if len(registry.datasets) > 1 else []:
        places = (
            f"{registry.slug('condition', name)} {standing.mean_rank:.2f}, {standing.datasets_won}"
            for name, standing in standings(registry, metric).items()
        )
        if shown := _bounded(places, _MOST_IN_PANEL):
            yield f"{registry.slug('metric', metric)} (mean_rank, datasets_won): {'; '.join(shown)}"


def _outcomes(registry: Trials) -> Iterator[str]:
    for outcome in outcomes(registry):
        test = outcome.test
        yield (
            f"{test.hypothesis}: {test.condition} vs {test.against}, {outcome.dataset}, {test.metric}, "
            f"expected {test.expect}: {outcome.result.upper()} ({outcome.reason})"
        )


def _comparisons(registry: Trials, metrics: list[str]) -> Iterator[str]:
    decisive = {registry.plan.primary_metric, *(test.metric for test in registry.plan.tests)}
    for metric in filter(decisive.__contains__, metrics):
        yield from (_comparison(registry, pairing) for pairing in main_pairings(registry, metric))
    for metric in (name for name in metrics if name not in decisive):
        yield from _significance(registry, metric)


def _significance(registry: Trials, metric: str) -> Iterator[str]:
    """A metric that decides nothing gets a line for each pair, since its means are listed already."""
    pairs: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for pairing in main_pairings(registry, metric):
        if (comparison := registry.compare(*pairing)) and comparison.p_adjusted is not None:
            pair = ".vs.".join(registry.slug("condition", name) for name in (pairing.condition, pairing.against))
            verdict = "significant" if comparison.significant else "not significant"
            pairs[pair][verdict].append(registry.slug("dataset", pairing.dataset))
    for pair, verdicts in pairs.items():
        where = "; ".join(f"{verdict} on {', '.join(datasets)}" for verdict, datasets in verdicts.items())
        yield f"{pair}, {registry.slug('metric', metric)}: {where}"


def _comparison(registry: Trials, pairing: Pairing) -> str:
    comparison = registry.compare(*pairing)
    assert comparison is not None
    stem = registry.key(pairing.condition, pairing.dataset, pairing.metric, "", pairing.against)
    verdict = "not tested"
    if comparison.p_adjusted is not None:
        p = registry.resolve(f"{stem}p_adjusted").formatted
        verdict = f"adjusted {p}, {'significant' if comparison.significant else 'not significant'}"
    diff = registry.resolve(f"{stem}diff").formatted
    return f"{stem[:-1]}: diff {diff}, wins {comparison.wins}/{comparison.n}, {verdict}"
