"""Studies that were analysed before the design chose the tests: whether that matters, and how to recompute."""

from collections.abc import Iterator
from math import comb
from pathlib import Path

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.formatting import listed, p_relation
from arc_jupyter.evidence.metrics import direction_of
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.readers.results.names import plain
from arc_jupyter.evidence.statistics import ALPHA
from arc_jupyter.evidence.trials.compared import main_pairings
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.resampling import overlap
from arc_jupyter.journal.history import History, StageHistory
from arc_jupyter.pipeline.contract import Process
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.settings import Settings

_Cause = tuple[str, bool]
"""What was wrong, and whether mending it needs a new plan or import rather than only a new analysis."""


def statistics_notice(process: Process, history: History, settings: Settings) -> str:
    """Empty unless current outputs rest on format 1's statistics, and today's would print something else."""
    finished = [stage for stage in history.stages if stage.current and stage.current.has_output]
    sources = [stage for stage in finished if issubclass(process[stage.name].output_type, Evidence)]
    later = [stage for stage in finished if sources and stage.number > sources[-1].number]
    if not (later and later[0].is_of_format_1 and sources[-1].current):
        return ""
    try:
        evidence = sources[-1].current.output(Evidence)
        trials = Trials.load(history.root, evidence)
    except ArcError:
        return ""  # the damage is reported by whatever needs the files
    causes = dict(_import_causes(trials, settings) if evidence.isolation == "imported" else _plan_causes(trials))
    causes |= dict(_analysis_causes(trials))
    if not causes:
        return ""
    stage = _planning_stage(history, sources[-1]) if any(causes.values()) else later[0]
    return (
        f"An earlier arc-jupyter analysed this study, and its tests are affected: {'; '.join(causes)}. "
        "What it exported keeps its numbers, while the registry computes today's. "
        f"To recompute the verdicts and the paper: arc resume DIR --rerun {stage.name}"
    )


def _planning_stage(history: History, source: StageHistory) -> StageHistory:
    planning = (stage for stage in history.stages if stage.name == "experiment_design" and stage.state == "done")
    return next(planning, source)


def _plan_causes(trials: Trials) -> Iterator[_Cause]:
    plan = trials.plan
    if any(test.expect == "no_difference" for test in plan.tests) and not plan.deterministic:
        yield "a difference that was not significant counted as none, where a margin is needed", True
    fixed = any(dataset.origin != "generated" and not dataset.supervised for dataset in plan.datasets)
    if fixed and trials.seed_count > 1 and not plan.deterministic:
        yield (
            "its plan does not say whether trials resample their data, and if they do its p-values are too small",
            True,
        )


def _import_causes(trials: Trials, settings: Settings) -> Iterator[_Cause]:
    chosen = set(map(plain, (*settings.minimize, *settings.maximize)))
    ranked = (
        metric for metric in trials.plan.metrics if metric.direction != "none" and plain(metric.name) not in chosen
    )
    if guessed := [metric.name for metric in ranked if metric.direction != direction_of(metric.name)]:
        yield f"the direction of {listed(guessed)} was guessed", True
    if trials.seed_count > 1 and _may_have_folds(settings.results, settings):
        yield "folds of a cross-validation counted as independent, if the results have any", True


def _may_have_folds(results: Path | None, settings: Settings) -> bool:
    """The study's copy numbers its folds as seeds, so only the user's own file can tell."""
    try:
        return results is None or any(map(overlap, import_results(results, columns=settings.columns).plan.datasets))
    except ArcError:
        return True


def _had_a_leader_without_direction(trials: Trials) -> bool:
    """The table of differences now starts from the first condition, which the paper's text would not describe."""
    metric = trials.plan.primary_metric
    if trials.baselines or trials.metric(metric).direction != "none":
        return False
    return any(
        trials.ranking(dataset, metric)[:1] != list(trials.means(dataset, metric))[:1] for dataset in trials.datasets
    )


def _analysis_causes(trials: Trials) -> Iterator[_Cause]:
    if trials.failures or trials.non_finite():
        yield "failed trials were left out of tests and ranks", False
    if _had_a_leader_without_direction(trials):
        yield "the condition with the highest mean was compared with the others, though higher may not be better", False
    if trials.plan.deterministic or trials.seed_count < 2:
        return
    if any(map(overlap, trials.plan.datasets)):
        yield "splits of one data set counted as independent, which made p-values too small", False
    for first, second, dataset, metric in (p for name in trials.metrics for p in main_pairings(trials, name)):
        seeds = [trials.values(name, dataset, metric).keys() for name in (first, second)]
        if trials.plan.paired and seeds[0] != seeds[1] and seeds[0] & seeds[1]:
            yield "differences covered only the seeds that both conditions have", False
        found = trials.compare(first, second, dataset, metric)
        if found and found.p is not None and found.p_adjusted is not None:
            most = min(1, found.p * comb(len(trials.means(dataset, metric)), 2))
            if p_relation(most, ALPHA) != p_relation(found.p_adjusted, ALPHA):
                yield "p-values were corrected over all pairs, which may have hidden differences", False
