"""A report on results that needs no model: code writes the sentences, and every number is a reference."""

from collections.abc import Iterator, Sequence

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.methods import failures_in_words, how_tested
from arc_jupyter.evidence.trials.standings import Pairing, standings
from arc_jupyter.paper.exhibits import default_exhibits
from arc_jupyter.paper.markup import literal
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.evidence import CollapseFlag
from arc_jupyter.schema.manuscript import Manuscript, Section

_MOST_DATASETS = 12
_MOST_METRICS = 4


def report_manuscript(
    registry: Trials, flags: Sequence[CollapseFlag], title: str, imported_figures: Sequence[StoredFile] = ()
) -> Manuscript:
    tables, figures = default_exhibits(Registry(registry), imported_figures)
    metrics = sorted(registry.metrics, key=lambda name: name != registry.plan.primary_metric)[:_MOST_METRICS]
    values = [f"{{{{table:{table.id}}}}}" for table in tables if table.kind != "comparisons"]
    tests = [f"{{{{table:{table.id}}}}}" for table in tables if table.kind == "comparisons"]
    pictures = [f"{{{{figure:{figure.id}}}}}" for figure in figures]
    sections = {
        "Warnings": _warnings(flags),
        "Data": _data(registry),
        "Results": [
            *(text for metric in metrics for text in _findings(registry, metric)),
            f"The values are in {listed(values)}, and are drawn in {listed(pictures)}.",
        ],
        "Comparisons": [f"{listed(tests)} gives the differences. {_method(registry)}"] if tests else [],
    }
    return Manuscript(
        title=literal(title),
        abstract=_abstract(registry, metrics[0], flags),
        sections=[Section(heading=heading, text="\n\n".join(parts)) for heading, parts in sections.items() if parts],
        tables=tables,
        figures=figures,
        disclosure="This report was written by code from imported results. No language model took part, and the "
        "experiments were not run again.",
    )


def _label(registry: Trials, name: str) -> str:
    return literal(registry.label(name))


def _listed(registry: Trials, names: Sequence[str]) -> str:
    return listed([_label(registry, name) for name in names])


def _counted(count: int, noun: str) -> str:
    return f"{{{{setting.n_{noun}s}}}} {noun}{'s' * (count != 1)}"


def _abstract(registry: Trials, metric: str, flags: Sequence[CollapseFlag]) -> str:
    scope = f" on {_counted(len(registry.datasets), 'dataset')}" * (len(registry.datasets) > 1)
    sentences = [f"This report covers {_counted(len(registry.conditions), 'condition')}{scope}."]
    if len(registry.datasets) == 1:
        sentences.append(_leader(registry, registry.datasets[0], metric))
    else:
        sentences.append(_overall(registry, metric))
    if flags:
        sentences.append("Read the warnings before relying on these results.")
    return " ".join(filter(None, sentences))


def _warnings(flags: Sequence[CollapseFlag]) -> list[str]:
    items = [f"- {'**Serious.** ' * (flag.effect != 'warn')}{literal(flag.message)}" for flag in flags]
    return ["\n".join(items)] if items else []


def _data(registry: Trials) -> list[str]:
    directions = {
        "maximize": "higher is better",
        "minimize": "lower is better",
        "none": "no direction is known, so it is not ranked",
    }
    counts = {
        len(registry.values(c, d, m))
        for d in registry.datasets
        for m in registry.metrics[:1]
        for c in registry.means(d, m)
    }
    seeds = "Each condition has a single run, so spread cannot be estimated and nothing is tested."
    if registry.seed_count > 1:
        seeds = f"Each condition has {'up to ' * (len(counts) > 1)}{_counted(registry.seed_count, 'seed')}."
    facts = [
        literal(registry.plan.summary),
        f"The conditions are {_listed(registry, registry.conditions)}." * (len(registry.conditions) > 1),
        f"The datasets are {_listed(registry, registry.datasets)}." * (len(registry.datasets) > 1),
        seeds,
        literal(failures_in_words(registry)),
        "The metrics are:",
    ]
    metrics = [
        f"- {_label(registry, name)}: {directions[registry.metric(name).direction]}." for name in registry.metrics
    ]
    return [" ".join(filter(None, facts)), "\n".join(metrics)]


def _findings(registry: Trials, metric: str) -> Iterator[str]:
    datasets = [name for name in registry.datasets if registry.means(name, metric)]
    leaders = [_leader(registry, dataset, metric) for dataset in datasets[:_MOST_DATASETS]]
    if len(leaders) == 1:
        yield leaders[0]
    else:
        yield _overall(registry, metric) or f"The values of {_label(registry, metric)} differ by dataset as follows."
        yield "\n".join(f"- {sentence}" for sentence in leaders)


def _overall(registry: Trials, metric: str) -> str:
    places = standings(registry, metric)
    if len(places) < 2:
        return ""
    first = next(iter(places))
    best = places[first]
    leaders = [name for name, at in places.items() if (at.mean_rank, at.datasets) == (best.mean_rank, best.datasets)]
    verb = "has" if len(leaders) == 1 else "share"
    uneven = " among the conditions that cover the most datasets" * any(
        at.datasets < best.datasets for at in places.values()
    )
    rank = registry.key(first, "", metric, "mean_rank")
    subject = f"By {_label(registry, metric)}, {_listed(registry, leaders)}"
    return f"{subject} {verb} the best mean rank{uneven} ({{{{{rank}}}}})."


def _value(registry: Trials, condition: str, dataset: str, metric: str) -> str:
    statistic = "mean_std" if len(registry.values(condition, dataset, metric)) > 1 else "mean"
    unit = literal(registry.metric(metric).unit)
    return f"{{{{{registry.key(condition, dataset, metric, statistic)}}}}}{' ' * (unit not in ('', '%'))}{unit}"


def _leader(registry: Trials, dataset: str, metric: str) -> str:
    ranking, survivors = registry.ranking(dataset, metric), registry.survivors_only(dataset, metric)
    complete = [name for name in ranking if name not in survivors]
    if not survivors:
        return _leader_among(registry, complete, dataset, metric)
    where = f" on {_label(registry, dataset)}" if len(registry.datasets) > 1 else ""
    unranked = _listed(registry, ranking[len(complete) :])
    left_out = f"Some values of {_label(registry, metric)}{where} are missing for {unranked}, which cannot be ranked."
    if not complete:
        return left_out
    rest = _leader_among(registry, complete, dataset, metric)
    return f"{left_out} Among the rest, {rest[0].lower()}{rest[1:]}"


def _leader_among(registry: Trials, ranking: list[str], dataset: str, metric: str) -> str:
    first, *rest = ranking
    where = f"On {_label(registry, dataset)}, the" if len(registry.datasets) > 1 else "The"
    measure, value = _label(registry, metric), _value(registry, first, dataset, metric)
    if not rest:
        return f"{where} {measure} of {_label(registry, first)} is {value}."
    extreme = "lowest" if registry.metric(metric).direction == "minimize" else "highest"
    means = registry.means(dataset, metric)
    ranks = registry.ranks(dataset, metric)
    if tied := [name for name in rest if means[name] == means[first] or ranks.get(name) == 1]:
        return f"{where} {extreme} {measure} is shared by {_listed(registry, [first, *tied])}."
    return (
        f"{where} {extreme} {measure} is that of {_label(registry, first)} ({value}), followed by "
        f"{_label(registry, rest[0])} ({_value(registry, rest[0], dataset, metric)})."
        + _significance(registry, Pairing(first, rest[0], dataset, metric))
    )


def _significance(registry: Trials, pairing: Pairing) -> str:
    comparison = registry.compare(*pairing)
    if comparison is None or comparison.p is None:
        return ""
    key = registry.key(pairing.condition, pairing.dataset, pairing.metric, "p_adjusted", pairing.against)
    return f" The difference is {'not ' * (not comparison.significant)}significant (adjusted {{{{{key}}}}})."


def _method(registry: Trials) -> str:
    against = "Each condition is compared with the baseline."
    if not registry.baselines:
        is_ranked = registry.metric(registry.plan.primary_metric).direction != "none"
        against = f"The {'leader' if is_ranked else 'first condition'} is compared with each other condition."
    if registry.seed_count < 2 or registry.plan.deterministic:
        return f"{against} Without repeated runs these differences cannot be tested."
    design = (
        "Runs that share a seed are taken to share their random draws, so they are paired."
        if registry.plan.paired
        else "Runs are taken to be independent."
    )
    return (
        f"{against} {design} {how_tested(registry)} The significance level is "
        "{{setting.significance_level}} and the confidence level of intervals is {{setting.confidence_level_pct}}. "
        "A difference that is not significant does not show that the conditions are equal."
    )
