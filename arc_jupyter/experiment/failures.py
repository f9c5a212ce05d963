"""Naming what went wrong in a run. Code decides the class; a model only proposes the fix."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.sandbox.batches import MAX_NON_FINITE, Experiment
from arc_jupyter.schema.evidence import CollapseFlag, Project, TrialResult
from arc_jupyter.schema.experiment import Failure, FailureClass
from arc_jupyter.schema.plan import Sweep

DIVERGENCE = 1000
"""A loss that ends this many times above where it started has diverged."""
_DETAIL_CHARACTERS = 1500
_DATA_UNREAD = "The trial never read the planned data through `case`, so its results were discarded."
_EXCEPTION = re.compile(r"^[\w.]*(?:Error|Exception|Exit|error|Warning|Interrupt|Iteration)\b.*", re.MULTILINE)
_FRAME = re.compile(r'File "([^"]+)", line \d+, in (\S+)')
_VOLATILE = re.compile(r"0x[0-9a-f]+|(?<!\w)/[^\s'\"]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?")
_BY_MESSAGE: dict[FailureClass, re.Pattern[str]] = {
    "missing_dependency": re.compile(r"^ModuleNotFoundError|^ImportError.*(install|optional dep|shared object)", re.I),
    "permission_denied": re.compile(r"^PermissionError|Read-only file system"),
    "out_of_memory": re.compile(r"MemoryError|out of memory|Cannot allocate memory"),
    "dataset_unavailable": re.compile(
        r"^FileNotFoundError|URLError|HTTPError|Connection\w*Error|gaierror|Network is unreachable"
    ),
    "unstable_training": re.compile(r"^(FloatingPoint|Overflow)Error|non-finite|diverged"),
}
_UNHANDLED = re.compile(r"^NotImplementedError|^(Key|Attribute)Error|unknown|unsupported|unexpected|not impl", re.I)
_MARGIN = 0.02
_CLEARLY_LEARNT = 0.3


def _failure(kind: FailureClass, cause: str, same_as: str = "", **about: Any) -> Failure:
    """Its signature is its class and its cause, or `same_as` where the cause's words vary from run to run."""
    return Failure(kind=kind, signature=f"{kind}: {same_as or cause}", cause=cause, **about)


def setup_failure(phase: int, log: str) -> Failure:
    kind: FailureClass = "missing_dependency" if phase == 0 else "dataset_unavailable"
    last = _last_error(log)
    work = "The requirements could not be installed" if phase == 0 else "The data could not be prepared"
    return _failure(kind, f"{work}: {last}", _stable(last), detail=log[-_DETAIL_CHARACTERS:])


def without_unplanned_data(result: TrialResult) -> TrialResult:
    """Values that were not computed from the planned data are no measurements."""
    if result.status == "done" and result.touched_data is False:
        return result.model_copy(update={"status": "no_metrics", "rows": [], "error": _DATA_UNREAD})
    return result


def trial_failures(plan: Sweep, project: Project, results: Sequence[TrialResult]) -> list[Failure]:
    """Faults of single trials, one for each signature. Trials that time cut short are not among them."""
    unhandled = _unhandled_conditions(results)
    found = [
        failure
        for result in results
        if result.condition not in unhandled and (failure := _fault(result, plan, project))
    ]
    evidence = next((result.error for result in results if result.condition in unhandled), "")
    return [*_absent(plan, unhandled, "the code does not handle", evidence), *_merged(found)]


def _last_error(text: str) -> str:
    lines = _EXCEPTION.findall(text) or text.strip().splitlines() or ["no message"]
    return str(lines[-1])[:300]


def _stable(text: str) -> str:
    return _VOLATILE.sub("#", text)


def _fault(result: TrialResult, plan: Sweep, project: Project) -> Failure | None:
    kind: FailureClass
    place = ""
    match result.status:
        case "out_of_memory":
            kind, cause = "out_of_memory", "The trial ran out of memory."
        case "non_finite":
            kind, cause = "unstable_training", "The trial gave a value that is not finite."
        case "no_metrics":
            kind, cause = "synthetic_data" if result.error == _DATA_UNREAD else "no_metrics", _last_error(result.error)
        case "crashed":
            cause, place = _last_error(result.error), _place(result.error, project)
            kind = next((name for name, pattern in _BY_MESSAGE.items() if pattern.search(cause)), "crash")
        case "done" if diverged := _diverged(result, plan):
            kind, cause = "unstable_training", f"The curve of {diverged} diverged."
        case _:
            return None
    detail = f"{result.log[-400:]}\n{result.error}".strip()[-_DETAIL_CHARACTERS:]
    return _failure(
        kind,
        place + cause,
        place + _stable(cause),
        detail=detail,
        conditions=[result.condition],
        datasets=[result.dataset],
    )


def _place(traceback: str, project: Project) -> str:
    """The innermost frame in the project's own files."""
    paths = {file.path for file in project.files}
    for path, function in reversed(_FRAME.findall(traceback)):
        if path in paths:
            return f"{path}, in {function}: "
    return ""


def _diverged(result: TrialResult, plan: Sweep) -> str | None:
    """A curve that grows steadily, such as cumulative regret, is no divergence; one that keeps doubling is."""
    for metric in (metric.name for metric in plan.metrics if metric.direction == "minimize" and not metric.timing):
        curves = defaultdict(list)
        for row in result.rows:
            if row.metric == metric and row.step is not None:
                curves[row.split, *row.levels.items()].append((row.step, row.value))
        for curve in map(sorted, curves.values()):
            first, middle, last = curve[0][1], curve[len(curve) // 2][1], curve[-1][1]
            if 0 < first < middle and last > DIVERGENCE * middle:
                return metric
    return None


def _merged(failures: Iterable[Failure]) -> list[Failure]:
    merged: dict[str, Failure] = {}
    for failure in failures:
        kept = merged.setdefault(failure.signature, failure)
        kept.conditions = list(dict.fromkeys(kept.conditions + failure.conditions))
        kept.datasets = list(dict.fromkeys(kept.datasets + failure.datasets))
    return list(merged.values())


def _unhandled_conditions(results: Sequence[TrialResult]) -> set[str]:
    """Those whose every trial says that the code does not know them, or returns nothing while others measure."""
    any_done = any(result.status == "done" for result in results)

    def unhandled(result: TrialResult) -> bool:
        if result.status != "crashed":
            return result.status == "no_metrics" and any_done and "none of the planned" in result.error
        error = _last_error(result.error)
        named = re.search(rf"\b{re.escape(result.condition)}\b", error) or error.startswith("NotImplementedError")
        return bool(named and _UNHANDLED.search(error))

    ran = [result for result in results if result.status != "not_run"]
    return {result.condition for result in ran} - {result.condition for result in ran if not unhandled(result)}


def _absent(plan: Sweep, names: set[str], reason: str, detail: str = "") -> Iterator[Failure]:
    by_role: dict[str, FailureClass] = {"baseline": "missing_baseline", "proposed": "missing_proposed"}
    absent: dict[FailureClass, list[str]] = defaultdict(list)
    for condition in plan.conditions:
        if len(names) == len(plan.conditions):
            absent["no_conditions"].append(condition.name)
        elif condition.name in names:
            absent[by_role.get(condition.role, "too_few_conditions")].append(condition.name)
    for kind, conditions in absent.items():
        cause = f"There is no measurement, since {reason} {', '.join(conditions)}."
        yield _failure(kind, cause, detail=detail[-_DETAIL_CHARACTERS:], conditions=conditions)


def unfinished(results: Sequence[TrialResult]) -> list[TrialResult]:
    """Trials that were cut short or never started, except those of the conditions that made the harness abort."""
    unstable = {result.condition for result in results if result.status == "non_finite"} if _aborted(results) else ()
    late = (result for result in results if result.status in ("timeout", "not_run") or result.stopped_early)
    return [result for result in late if result.condition not in unstable]


def _aborted(results: Sequence[TrialResult]) -> bool:
    return sum(result.status == "non_finite" for result in results) >= MAX_NON_FINITE


def time_failures(plan: Sweep, results: Sequence[TrialResult]) -> list[Failure]:
    """What it means that some trials did not finish. A condition is unfinished if most of its trials are."""
    late = Counter(result.condition for result in unfinished(results))
    each = Counter(result.condition for result in results)
    cause = f"{late.total()} of {len(results)} trials did not run to their end."
    if sum(2 * count > each[name] for name, count in late.items()) > len(plan.conditions) / 2 and not _aborted(results):
        return [Failure(kind="time_exhausted", signature="time_exhausted", cause=cause, conditions=list(late))]
    never = late.keys() - {result.condition for result in results if result.status == "done"}
    failures = list(_absent(plan, never, "time ran out for"))
    if partly := [name for name in late if name not in never]:
        failures.append(Failure(kind="too_few_seeds", signature="too_few_seeds", cause=cause, conditions=partly))
    return failures


def missing_metrics(plan: Sweep, results: Sequence[TrialResult]) -> Iterator[Failure]:
    """Planned metrics that no finished trial reports. One that is not tested may apply to some conditions only."""
    reported: dict[str, set[str]] = defaultdict(set)
    for result in results:
        if result.status == "done":
            reported[result.condition] |= {row.metric for row in result.rows}
    needed = {(name, test.metric) for test in plan.tests for name in (test.condition, test.against)}
    for metric in (metric.name for metric in plan.metrics):
        without = [name for name, metrics in reported.items() if metric not in metrics]
        if lacking := [name for name in without if len(without) == len(reported) or (name, metric) in needed]:
            yield _failure(
                "missing_metric", f"The planned metric {metric} is not reported.", metric, conditions=lacking
            )


def missing_levels(plan: Sweep, results: Sequence[TrialResult]) -> Iterator[Failure]:
    """Factors that vary within a trial, and of which no finished trial names a level."""
    done = [result for result in results if result.status == "done"]
    for factor in (factor for factor in plan.factors if factor.within_trial):
        own = [result for result in done if factor.applies_to(result.condition, result.dataset)]
        if own and not any(factor.name in row.levels for result in own for row in result.rows):
            cause = f'No trial returns a dict for each level of {factor.name}, with "{factor.name}" set to it.'
            conditions = list(dict.fromkeys(result.condition for result in own))
            yield _failure("missing_metric", cause, f"levels of {factor.name}", conditions=conditions)


def collapse_failures(flags: Iterable[CollapseFlag]) -> list[Failure]:
    return _merged(
        _failure(
            "saturation" if flag.check == "saturated" else "identical_conditions",
            flag.message,
            f"{flag.check} {' '.join(flag.conditions)}",
            conditions=flag.conditions,
            datasets=[flag.dataset] if flag.dataset else [],
        )
        for flag in flags
        if flag.effect in ("block", "block_comparison") and flag.check != "no_measurements"
    )


def chance_levels(experiment: Experiment) -> dict[str, float]:
    """The accuracy of always naming the commonest class, for each bundled or given table of classes."""
    if not _accuracy(experiment.plan):
        return {}
    levels = {}
    for dataset in experiment.plan.datasets:
        table = experiment.data[dataset.name].labelled
        if table and table.classes and dataset.origin != "download":
            levels[dataset.name] = float(np.bincount(table.labels).max() / len(table.labels))
    return levels


def at_chance(registry: Trials, levels: dict[str, float]) -> list[Failure]:
    """Classifiers that have learnt nothing.

    A baseline or an ablation may be meant to guess, so only the proposed conditions count, at their best level.
    """
    if not levels:
        return []
    plan = registry.plan
    best: dict[tuple[str, str], float] = {}
    for dataset in registry.datasets:
        for name, mean in registry.means(dataset, _accuracy(plan)).items():
            planned = (
                registry.crossing.variant("condition", name).base,
                registry.crossing.variant("dataset", dataset).base,
            )
            best[planned] = max(mean, best.get(planned, mean))

    # Chance can be the right answer on the user's data. It is a fault only where another method shows it is not.
    learnable = {dataset.name for dataset in plan.datasets if dataset.origin == "bundled"}
    learnable |= {
        dataset
        for (_, dataset), mean in best.items()
        if dataset in levels and mean > levels[dataset] + _CLEARLY_LEARNT * (1 - levels[dataset])
    }
    levels = {dataset: level for dataset, level in levels.items() if dataset in learnable}

    def guesses(name: str) -> bool:
        return all(
            best.get((name, dataset), np.inf) <= level + _MARGIN * (1 - level) for dataset, level in levels.items()
        )

    names = [
        condition.name for condition in plan.conditions if condition.role == "proposed" and guesses(condition.name)
    ]
    if not (levels and names):
        return []
    cause = f"The accuracy of {', '.join(names)} is no better than chance."
    return [_failure("unstable_training", cause, conditions=names)]


def _accuracy(plan: Sweep) -> str:
    return next((metric.name for metric in plan.metrics if metric.scorer == "accuracy"), "")
