"""What the results show, in sentences whose every number is a reference."""

from collections.abc import Iterator, Sequence

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import split_of, words_of
from arc_jupyter.evidence.statistics import ALPHA
from arc_jupyter.evidence.trials.across_datasets import AcrossDatasets
from arc_jupyter.evidence.trials.compared import Pairing
from arc_jupyter.evidence.trials.factors import ALL
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import given_spread, standings
from arc_jupyter.paper.markup import literal

_MOST_DATASETS = 8
_MANY_SETTINGS = 4


def label(registry: Trials, name: str) -> str:
    return literal(registry.label(name))


def labels(registry: Trials, names: Sequence[str]) -> str:
    return listed([label(registry, name) for name in names])


def reference(key: str) -> str:
    return f"{{{{{key}}}}}"


def findings(registry: Trials, metric: str) -> Iterator[str]:
    datasets = [name for name in registry.datasets if registry.means(name, metric)]
    if len(datasets) == 1:
        yield " ".join(filter(None, [leader(registry, datasets[0], metric), _peak(registry, datasets[0], metric)]))
        return
    if summary := overall(registry, metric):
        yield summary
    if len(datasets) <= _MOST_DATASETS and len(registry.conditions) > 1 and metric == registry.plan.primary_metric:
        yield "\n".join(f"- {leader(registry, dataset, metric)}" for dataset in datasets)


def overall(registry: Trials, metric: str) -> str:
    if across := registry.across_datasets(metric):
        return _over_many(registry, across, metric)
    places = standings(registry, metric)
    if len(places) < 2:
        return ""
    first = next(iter(places))
    best = places[first]
    leaders = [name for name, at in places.items() if (at.mean_rank, at.datasets) == (best.mean_rank, best.datasets)]
    verb = "has" if len(leaders) == 1 else "share"
    uneven = ""
    if any(at.datasets < best.datasets for at in places.values()):
        uneven = " among the conditions that cover the most datasets"
    rank = registry.key(first, "", metric, "mean_rank")
    subject = f"By {label(registry, metric)}, {labels(registry, leaders)}"
    return f"{subject} {verb} the best mean rank{uneven} ({{{{{rank}}}}})."


def _value(registry: Trials, condition: str, dataset: str, metric: str) -> str:
    statistic = "mean_std" if len(registry.values(condition, dataset, metric)) > 1 else "mean"
    unit = literal(registry.metric(metric).unit)
    text, spread = reference(registry.key(condition, dataset, metric, statistic)), given_spread(registry, metric)
    if statistic == "mean" and condition in registry.means(dataset, spread):
        text += f" ± {reference(registry.key(condition, dataset, spread, 'mean'))}"
    return text + (unit if unit in ("", "%") else f" {unit}")


def leader(registry: Trials, dataset: str, metric: str) -> str:
    ranking, survivors = registry.ranking(dataset, metric), registry.survivors_only(dataset, metric)
    complete = [name for name in ranking if name not in survivors]
    if not survivors:
        return _leader_among(registry, complete, dataset, metric)
    where = f" on {label(registry, dataset)}" if len(registry.datasets) > 1 else ""
    unranked = labels(registry, ranking[len(complete) :])
    left_out = f"Some values of {label(registry, metric)}{where} are missing for {unranked}, which cannot be ranked."
    if not complete:
        return left_out
    rest = _leader_among(registry, complete, dataset, metric)
    return f"{left_out} Among the rest, {rest[0].lower()}{rest[1:]}"


def _leader_among(registry: Trials, ranking: list[str], dataset: str, metric: str) -> str:
    first, *rest = ranking
    where = f"On {label(registry, dataset)}, the" if len(registry.datasets) > 1 else "The"
    measure, value = label(registry, metric), _value(registry, first, dataset, metric)
    if not rest:
        whose = "" if first == ALL else f" of {label(registry, first)}"
        return f"{where} {'final ' if registry.has_curves(metric) else ''}{measure}{whose} is {value}."
    extreme = "lowest" if registry.metric(metric).direction == "minimize" else "highest"
    means = registry.means(dataset, metric)
    ranks = registry.ranks(dataset, metric)
    if tied := [name for name in rest if means[name] == means[first] or ranks.get(name) == 1]:
        return f"{where} {extreme} {measure} is shared by {labels(registry, [first, *tied])}."
    return (
        f"{where} {extreme} {measure} is that of {label(registry, first)} ({value}), followed by "
        f"{label(registry, rest[0])} ({_value(registry, rest[0], dataset, metric)})."
        + _significance(registry, Pairing(first, rest[0], dataset, metric))
        + (
            f" The lowest is that of {label(registry, rest[-1])} ({_value(registry, rest[-1], dataset, metric)})."
            if rest[1:] and registry.metric(metric).direction == "none"
            else ""
        )
    )


def _significance(registry: Trials, pairing: Pairing) -> str:
    comparison = registry.compare(*pairing)
    if comparison is None or comparison.p is None:
        return ""
    key = registry.key(pairing.condition, pairing.dataset, pairing.metric, "p_adjusted", pairing.against)
    return f" The difference is {'' if comparison.significant else 'not '}significant (adjusted {{{{{key}}}}})."


def _over_many(registry: Trials, across: AcrossDatasets, metric: str) -> str:
    first, *rest = across.mean_ranks
    friedman = f"friedman.{registry.slug('metric', metric)}"
    rank = reference(registry.key(first, "", metric, "friedman_rank"))
    tied = [name for name in rest if across.mean_ranks[name] == across.mean_ranks[first]]
    place = (
        "has the highest values by mean rank"
        if registry.metric(metric).direction == "none"
        else "has the best mean rank"
    )
    scope = "datasets" if len(across.datasets) == len(registry.datasets) else "datasets with complete results"
    sentences = [
        f"By {label(registry, metric)} over {reference(f'{friedman}.n')} {scope}, {labels(registry, [first, *tied])} "
        f"{'share the first mean rank' if tied else place} ({rank})."
    ]
    if left_out := [name for name in registry.conditions if name not in across.mean_ranks]:
        sentences.append(f"For lack of results this leaves out {labels(registry, left_out)}.")
    if across.friedman_p is None:
        p = reference(registry.key(first, "", metric, "p", rest[0]))
        verdict = "significant" if across.differ(first, rest[0]) else "not significant"
        return " ".join([*sentences, f"The difference is {verdict} by Wilcoxon's signed-rank test ({p})."])
    found = "finds that the conditions differ" if across.friedman_p < ALPHA else "finds no significant difference"
    sentences.append(f"Friedman's test {found} ({reference(f'{friedman}.p')}).")
    if across.friedman_p < ALPHA:
        apart = [name for name in rest if across.differ(first, name)]
        alike = [name for name in rest if name not in apart]
        parts = [f"differs from {labels(registry, apart)}"] if apart else []
        parts += [f"cannot be told apart from {labels(registry, alike)}"] if alike else []
        sentences.append(f"In pairwise Wilcoxon tests, {label(registry, first)} {', and '.join(parts)}.")
    return " ".join(sentences)


def _peak(registry: Trials, dataset: str, metric: str) -> str:
    """Of a lone condition, if its best step was not its last."""
    if len(registry.conditions) > 1 or not registry.has_curves(metric) or registry.metric(metric).direction == "none":
        return ""
    name = registry.conditions[0]
    peak, step = (registry.key(name, dataset, metric, statistic) for statistic in ("peak", "peak_step"))
    if (
        split_of(metric) == "train"
        or registry.resolve(peak).value == registry.curve(name, dataset, metric)["mean"].iloc[-1]
    ):
        return ""
    return f"It was best at {literal(registry.plan.step_name)} {reference(step)} ({reference(peak)})."


def selection_caveat(registry: Trials, metric: str) -> str:
    """The best of many settings owes part of its score to luck."""
    is_a_search = registry.crossing.factors["condition"] and len(registry.conditions) >= _MANY_SETTINGS
    if not is_a_search or registry.metric(metric).timing or registry.metric(metric).direction == "none":
        return ""
    score = "test score" if split_of(metric) == "test" and registry.replicate != "fold" else "score"
    caveat = (
        f"The best of {{{{setting.n_settings}}}} settings was selected by the same {score} that is reported for it, "
        "so that score is optimistic."
    )
    measure = [word for word in words_of(metric) if not split_of(word)]
    twins = [
        name
        for name in registry.metrics
        if split_of(name) == "validation" and [word for word in words_of(name) if not split_of(word)] == measure
    ]
    dataset = registry.datasets[0]
    if split_of(metric) != "test" or not twins or registry.datasets[1:]:
        return caveat
    chosen = registry.ranking(dataset, twins[0])[0]
    if chosen not in registry.means(dataset, metric):
        return caveat
    if chosen == registry.ranking(dataset, metric)[0]:
        return f"Selecting by {label(registry, twins[0])}, and not by the test score, gives the same setting."
    return (
        f"{caveat} Selecting by {label(registry, twins[0])} gives {label(registry, chosen)}, whose "
        f"{label(registry, metric)} of {_value(registry, chosen, dataset, metric)} is the fair estimate."
    )
