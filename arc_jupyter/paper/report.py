"""A report on results that needs no model: code writes the sentences, and every number is a reference."""

from collections.abc import Iterator, Sequence

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import split_of, words_of
from arc_jupyter.evidence.readers.results.metrics import prominence
from arc_jupyter.evidence.statistics import ALPHA
from arc_jupyter.evidence.trials.across_datasets import AcrossDatasets
from arc_jupyter.evidence.trials.factors import ALL
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.measurements import given_spread, measured_metrics, standings
from arc_jupyter.evidence.trials.methods import failures_in_words, how_tested
from arc_jupyter.paper.markup import literal
from arc_jupyter.paper.ready_made import imported_figures, label, report_figures, report_tables
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.evidence import CollapseFlag
from arc_jupyter.schema.figures import FigureSpec
from arc_jupyter.schema.manuscript import Manuscript, Section

_MOST_METRICS = 4
_OVER_DATASETS = (
    "Over the datasets, each counts once, with one value for each condition. Pairs are compared by Wilcoxon's "
    "signed-rank test, two-sided, with Holm's correction over all pairs."
)
_MOST_DATASETS = 8
_MANY_SETTINGS = 4


def report_manuscript(
    trials: Trials, flags: Sequence[CollapseFlag], title: str, own_figures: Sequence[StoredFile] = ()
) -> Manuscript:
    primary = trials.plan.primary_metric
    metrics = sorted(measured_metrics(trials), key=lambda name: (name != primary, prominence(trials.metric(name))))
    tables = report_tables(trials, metrics)
    figures: list[FigureSpec] = [*report_figures(trials, metrics), *imported_figures(own_figures)]
    names = {f"table:{table.id}": table.kind for table in tables} | {f"figure:{f.id}": f.kind for f in figures}
    tests = [_reference(name) for name, kind in names.items() if kind in ("comparisons", "differences")]
    over_datasets = [_reference(name) for name, kind in names.items() if kind in ("signed_ranks", "ranks")]
    values = [_reference(name) for name in names if _reference(name) not in (*tests, *over_datasets)]
    sections = {
        "Warnings": _warnings(flags),
        "Data": _data(trials, metrics),
        "Results": [
            *_findings(trials, metrics[0]),
            _selection_caveat(trials, metrics[0]),
            *(text for metric in metrics[1:_MOST_METRICS] for text in _findings(trials, metric)),
            f"The values are in {listed(values)}.",
        ],
        "Comparisons": [
            f"{_OVER_DATASETS} See {listed(over_datasets)}." if over_datasets else "",
            f"The differences are in {listed(tests)}. {_method(trials)}" if tests else "",
        ],
    }
    texts = {heading: "\n\n".join(filter(None, parts)) for heading, parts in sections.items()}
    return Manuscript(
        title=literal(title),
        abstract=_abstract(trials, metrics[0], flags),
        sections=[Section(heading=heading, text=text) for heading, text in texts.items() if text],
        tables=list(tables),
        figures=figures,
        disclosure="This report was written by code from imported results. No language model took part, and the "
        "experiments were not run again.",
    )


def _counted(trials: Trials, noun: str, printed: str = "") -> str:
    key = f"setting.n_{noun}s"
    return f"{_reference(key)} {printed or noun}{'' if trials.resolve(key).value == 1 else 's'}"


def _abstract(trials: Trials, metric: str, flags: Sequence[CollapseFlag]) -> str:
    scope = _counted(trials, "setting" if trials.crossing.factors["condition"] else "condition")
    if len(trials.plan.datasets) > 1:
        scope += f" on {_counted(trials, 'dataset')}"
    if factors := [literal(factor.label) for factor in trials.plan.factors]:
        scope += f", varying {listed(factors)}"
    sentences = [
        f"This report covers {scope}.",
        _leader(trials, trials.datasets[0], metric) if len(trials.datasets) == 1 else _overall(trials, metric),
        _selection_caveat(trials, metric),
        f"The results do not say whether a higher {label(trials, metric)} is better."
        if trials.metric(metric).direction == "none" and trials.conditions[1:]
        else "",
        "Read the warnings before relying on these results." if flags else "",
    ]
    return " ".join(filter(None, sentences))


def _warnings(flags: Sequence[CollapseFlag]) -> list[str]:
    return ["\n".join(f"- {'' if flag.effect == 'warn' else '**Serious.** '}{literal(flag.message)}" for flag in flags)]


def _data(trials: Trials, metrics: list[str]) -> list[str]:
    directions = {
        "maximize": "Higher is better for {}.",
        "minimize": "Lower is better for {}.",
        "none": "No direction is known for {}, so there is no ranking by that.",
    }
    conditions = [condition.name for condition in trials.plan.conditions if condition.name != ALL]
    datasets = [dataset.name for dataset in trials.plan.datasets]
    facts = [
        f"The conditions are {_labels(trials, conditions)}." if conditions[1:] else "",
        f"The datasets are {_labels(trials, datasets)}." if datasets[1:] else "",
        _replicates(trials, metrics[0]),
        literal(failures_in_words(trials)),
        f"The headline metric is {label(trials, metrics[0])}." if metrics[1:] else "",
        *(
            sentence.format(_labels(trials, names))
            for direction, sentence in directions.items()
            if (names := [name for name in metrics if trials.metric(name).direction == direction])
        ),
    ]
    return [literal(trials.plan.summary), " ".join(filter(None, facts))]


def _replicates(trials: Trials, metric: str) -> str:
    counts = {len(trials.values(c, d, metric)) for d in trials.datasets for c in trials.means(d, metric)}
    if trials.seed_count > 1:
        seeds = _counted(trials, "seed", trials.replicate)
        return f"Each condition has {'up to ' if len(counts) > 1 else ''}{seeds}."
    if trials.across_datasets(metric):
        return "Each condition has one value on a dataset, so tests are made over the datasets."
    if given_spread(trials, metric):
        return "Means come with their spread but without the runs behind them, so they are shown and not tested."
    return "Each condition has a single run, so spread cannot be estimated and nothing is tested."


def _method(trials: Trials) -> str:
    against = "Each condition is compared with the baseline."
    if not trials.baselines:
        is_ranked = trials.metric(trials.plan.primary_metric).direction != "none"
        against = f"The {'leader' if is_ranked else 'first condition'} is compared with each other condition."
    if trials.seed_count < 2 or trials.plan.deterministic:
        return f"{against} Without repeated runs these differences cannot be tested."
    design = (
        f"Runs that share a {trials.replicate} are paired."
        if trials.plan.paired
        else "Runs are taken to be independent."
    )
    return (
        f"{against} {design} {how_tested(trials)} The significance level is "
        "{{setting.significance_level}} and the confidence level of intervals is {{setting.confidence_level_pct}}. "
        "A difference that is not significant does not show that the conditions are equal."
    )


def _labels(trials: Trials, names: Sequence[str]) -> str:
    return listed([label(trials, name) for name in names])


def _reference(key: str) -> str:
    return f"{{{{{key}}}}}"


def _findings(trials: Trials, metric: str) -> Iterator[str]:
    datasets = [name for name in trials.datasets if trials.means(name, metric)]
    if len(datasets) == 1:
        yield " ".join(filter(None, [_leader(trials, datasets[0], metric), _peak(trials, datasets[0], metric)]))
        return
    if summary := _overall(trials, metric):
        yield summary
    if len(datasets) <= _MOST_DATASETS and len(trials.conditions) > 1 and metric == trials.plan.primary_metric:
        yield "\n".join(f"- {_leader(trials, dataset, metric)}" for dataset in datasets)


def _overall(trials: Trials, metric: str) -> str:
    if across := trials.across_datasets(metric):
        return _over_many(trials, across, metric)
    places = standings(trials, metric)
    if len(places) < 2:
        return ""
    first = next(iter(places))
    best = places[first]
    leaders = [name for name, at in places.items() if (at.mean_rank, at.datasets) == (best.mean_rank, best.datasets)]
    verb = "has" if len(leaders) == 1 else "share"
    uneven = ""
    if any(at.datasets < best.datasets for at in places.values()):
        uneven = " among the conditions that cover the most datasets"
    rank = trials.key(first, "", metric, "mean_rank")
    subject = f"By {label(trials, metric)}, {_labels(trials, leaders)}"
    return f"{subject} {verb} the best mean rank{uneven} ({_reference(rank)})."


def _value(trials: Trials, condition: str, dataset: str, metric: str) -> str:
    statistic = "mean_std" if len(trials.values(condition, dataset, metric)) > 1 else "mean"
    unit = literal(trials.metric(metric).unit)
    text, spread = _reference(trials.key(condition, dataset, metric, statistic)), given_spread(trials, metric)
    if statistic == "mean" and condition in trials.means(dataset, spread):
        text += f" ± {_reference(trials.key(condition, dataset, spread, 'mean'))}"
    return text + (unit if unit in ("", "%") else f" {unit}")


def _leader(trials: Trials, dataset: str, metric: str) -> str:
    ranking, survivors = trials.ranking(dataset, metric), trials.survivors_only(dataset, metric)
    complete = [name for name in ranking if name not in survivors]
    if not survivors:
        return _leader_among(trials, complete, dataset, metric)
    where = f" on {label(trials, dataset)}" if len(trials.datasets) > 1 else ""
    unranked = _labels(trials, ranking[len(complete) :])
    left_out = f"Some values of {label(trials, metric)}{where} are missing for {unranked}, which cannot be ranked."
    if not complete:
        return left_out
    rest = _leader_among(trials, complete, dataset, metric)
    return f"{left_out} Among the rest, {rest[0].lower()}{rest[1:]}"


def _leader_among(trials: Trials, ranking: list[str], dataset: str, metric: str) -> str:
    first, *rest = ranking
    where = f"On {label(trials, dataset)}, the" if len(trials.datasets) > 1 else "The"
    measure, value = label(trials, metric), _value(trials, first, dataset, metric)
    if not rest:
        whose = "" if first == ALL else f" of {label(trials, first)}"
        return f"{where} {'final ' if trials.has_curves(metric) else ''}{measure}{whose} is {value}."
    extreme = "lowest" if trials.metric(metric).direction == "minimize" else "highest"
    means = trials.means(dataset, metric)
    ranks = trials.ranks(dataset, metric)
    if tied := [name for name in rest if means[name] == means[first] or ranks.get(name) == 1]:
        return f"{where} {extreme} {measure} is shared by {_labels(trials, [first, *tied])}."

    def named(condition: str) -> str:
        return f"{label(trials, condition)} ({_value(trials, condition, dataset, metric)})"

    text = f"{where} {extreme} {measure} is that of {named(first)}, followed by {named(rest[0])}."
    if (comparison := trials.compare(first, rest[0], dataset, metric)) and comparison.p is not None:
        p = _reference(trials.key(first, dataset, metric, "p_adjusted", rest[0]))
        text += f" The difference is {'' if comparison.significant else 'not '}significant (adjusted {p})."
    if rest[1:] and trials.metric(metric).direction == "none":
        text += f" The lowest is that of {named(rest[-1])}."
    return text


def _over_many(trials: Trials, across: AcrossDatasets, metric: str) -> str:
    first, *rest = across.mean_ranks
    friedman = f"friedman.{trials.slug('metric', metric)}"
    rank = _reference(trials.key(first, "", metric, "friedman_rank"))
    tied = [name for name in rest if across.mean_ranks[name] == across.mean_ranks[first]]
    place = (
        "has the highest values by mean rank" if trials.metric(metric).direction == "none" else "has the best mean rank"
    )
    scope = "datasets" if len(across.datasets) == len(trials.datasets) else "datasets with complete results"
    sentences = [
        f"By {label(trials, metric)} over {_reference(f'{friedman}.n')} {scope}, {_labels(trials, [first, *tied])} "
        f"{'share the first mean rank' if tied else place} ({rank})."
    ]
    if left_out := [name for name in trials.conditions if name not in across.mean_ranks]:
        sentences.append(f"For lack of results this leaves out {_labels(trials, left_out)}.")
    if across.friedman_p is None:
        p = _reference(trials.key(first, "", metric, "p", rest[0]))
        verdict = "significant" if across.differ(first, rest[0]) else "not significant"
        return " ".join([*sentences, f"The difference is {verdict} by Wilcoxon's signed-rank test ({p})."])
    found = "finds that the conditions differ" if across.friedman_p < ALPHA else "finds no significant difference"
    sentences.append(f"Friedman's test {found} ({_reference(f'{friedman}.p')}).")
    if across.friedman_p < ALPHA:
        apart = [name for name in rest if across.differ(first, name)]
        alike = [name for name in rest if name not in apart]
        parts = [f"differs from {_labels(trials, apart)}"] if apart else []
        parts += [f"cannot be told apart from {_labels(trials, alike)}"] if alike else []
        sentences.append(f"In pairwise Wilcoxon tests, {label(trials, first)} {', and '.join(parts)}.")
    return " ".join(sentences)


def _peak(trials: Trials, dataset: str, metric: str) -> str:
    """Of a lone condition, if its best step was not its last."""
    if len(trials.conditions) > 1 or not trials.has_curves(metric) or trials.metric(metric).direction == "none":
        return ""
    name = trials.conditions[0]
    peak, step = (trials.key(name, dataset, metric, statistic) for statistic in ("peak", "peak_step"))
    if (
        split_of(metric) == "train"
        or trials.resolve(peak).value == trials.curve(name, dataset, metric)["mean"].iloc[-1]
    ):
        return ""
    return f"It was best at {literal(trials.plan.step_name)} {_reference(step)} ({_reference(peak)})."


def _selection_caveat(trials: Trials, metric: str) -> str:
    """The best of many settings owes part of its score to luck."""
    is_a_search = trials.crossing.factors["condition"] and len(trials.conditions) >= _MANY_SETTINGS
    if not is_a_search or trials.metric(metric).timing or trials.metric(metric).direction == "none":
        return ""
    score = "test score" if split_of(metric) == "test" and trials.replicate != "fold" else "score"
    caveat = (
        f"The best of {{{{setting.n_settings}}}} settings was selected by the same {score} that is reported for it, "
        "so that score is optimistic."
    )
    measure = [word for word in words_of(metric) if not split_of(word)]
    twins = [
        name
        for name in trials.metrics
        if split_of(name) == "validation" and [word for word in words_of(name) if not split_of(word)] == measure
    ]
    dataset = trials.datasets[0]
    if split_of(metric) != "test" or not twins or trials.datasets[1:]:
        return caveat
    chosen = trials.ranking(dataset, twins[0])[0]
    if chosen not in trials.means(dataset, metric):
        return caveat
    if chosen == trials.ranking(dataset, metric)[0]:
        return f"Selecting by {label(trials, twins[0])}, and not by the test score, gives the same setting."
    return (
        f"{caveat} Selecting by {label(trials, twins[0])} gives {label(trials, chosen)}, whose "
        f"{label(trials, metric)} of {_value(trials, chosen, dataset, metric)} is the fair estimate."
    )
