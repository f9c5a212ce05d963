"""A model's changes to the code or the plan, the rules that each must keep, and the loop that repairs a run."""

from collections.abc import Collection, Sequence
from difflib import unified_diff
from typing import Literal

from arc_jupyter.errors import Unacceptable
from arc_jupyter.experiment.amendments import Amendment, amend, amendment_record, scaled_equally
from arc_jupyter.experiment.checks import static_failures
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.failures import unfinished
from arc_jupyter.experiment.runs import Run, rerun, run_the_rest
from arc_jupyter.experiment.source import path_problem, with_files
from arc_jupyter.journal.files import digest
from arc_jupyter.privacy.code import shown_text
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.experiment import Failure, FailureClass
from arc_jupyter.schema.plan import Sweep

COLLAPSE: frozenset[FailureClass] = frozenset({"identical_conditions", "saturation"})
_FAILURES_SHOWN = 8
REPAIR_CYCLES = 3


class CodeChange(Record):
    files: list[SourceFile] = []
    """The whole new text of each file that changes."""
    requirements: list[str] | None = None
    """The whole new list of extra packages, if it changes."""
    amendment: Amendment | None = None
    affects: list[str] = []
    """The conditions whose values can change. Empty for all."""


class Patch(CodeChange):
    cause: Text
    """The root cause, in one sentence."""
    fix: Text
    """What was changed, or why nothing was, in one sentence."""
    verdict: Literal["fixed", "genuine", "cannot_fix"] = "fixed"


class RepairAudit(Record):
    reason: Text
    manufactured: bool


async def heal(context: ExperimentContext, run: Run) -> Run:
    """The most complete run that repair reaches. A clean run costs no model call."""
    best = run = await _finish(context, run)
    for cycle in range(1, REPAIR_CYCLES + 1):
        found = run.failures
        if not found:
            break
        patch, setup = await ask_for_patch(context, f"repair/{cycle}", run.setup, found)
        breaks_tie = patch.verdict == "fixed" and any(failure.kind in COLLAPSE for failure in found)
        if breaks_tie and (reason := await manufactured_difference(context, f"repair/{cycle}/audit", run.setup, setup)):
            context.announce(f"A change meant to break a tie was refused. Change: {patch.fix} Reason: {reason}")
            continue
        record_patch(context, found, patch, run.setup, setup)
        if patch.verdict != "fixed":
            break
        affected = {*patch.affects, *(name for failure in found for name in failure.conditions)}
        run = await _finish(context, await rerun(context, run, setup, affected if patch.affects else ()))
        best = max(run, best, key=lambda attempt: attempt.completeness)
        if {failure.signature for failure in run.failures} == {failure.signature for failure in found}:
            context.announce("Repair ended early, since the same failure came back.")
            break
    if best is not run:
        context.announce("An earlier attempt was more complete, so the repairs and amendments after it were undone.")
    return best


async def _finish(context: ExperimentContext, run: Run) -> Run:
    """Give one more pass to the trials that time cut off, unless the plan as a whole is too large."""
    late = {result.key for result in unfinished(run.results)}
    if not late or any(failure.kind == "time_exhausted" for failure in run.failures):
        return run
    context.history.append(
        f"Too few seeds finished in one pass, so the remaining {len(late)} trials were given another."
    )
    return await run_the_rest(context, run.setup, [result for result in run.results if result.key not in late])


def apply_change(
    context: ExperimentContext, setup: Setup, change: CodeChange, to_fix: Collection[Failure] = ()
) -> Setup:
    """Raises Unacceptable if the result fails a static check that it passed before, or one of those `to_fix`."""
    known = {file.path for file in setup.project.files}
    problems = [problem for file in change.files if file.path not in known and (problem := path_problem(file.path))]
    if problems:
        raise Unacceptable(" ".join(problems))
    plan = amend(setup.plan, change.amendment) if change.amendment else setup.plan
    project = with_files(setup.project, change.files)
    if change.requirements is not None:
        project = project.model_copy(update={"requirements": change.requirements})
    own = context.own_code.files
    tolerated = {old.signature for old in static_failures(setup.project, setup.plan, own) if old not in to_fix}
    if problems := [new.cause for new in static_failures(project, plan, own) if new.signature not in tolerated]:
        raise Unacceptable(f"The code fails its checks. {' '.join(problems[:_FAILURES_SHOWN])}")
    return Setup(plan, project)


async def ask_for_patch(
    context: ExperimentContext, step: str, setup: Setup, failures: Sequence[Failure], retries: int = 2
) -> tuple[Patch, Setup]:
    """The model's answer, and what it leads to. Only a verdict of "fixed" changes anything."""
    kinds = {failure.kind for failure in failures}

    def patched(patch: Patch) -> Setup:
        if patch.verdict != "fixed":
            return setup
        after = apply_change(context, setup, patch, failures)
        if after == setup:
            raise Unacceptable('It changes nothing. Send the changed files, or another verdict than "fixed".')
        if problem := _beyond_a_repair(setup.plan, after.plan, kinds, context.least_seeds(setup.plan)):
            raise Unacceptable(problem)
        return after

    material = context.briefing(setup.plan) | {
        "code": context.code_listing(setup.project, " ".join(failure.detail for failure in failures)),
        "requirements": setup.project.requirements,
        "failures": [failure.model_dump(exclude={"signature"}) for failure in failures[:_FAILURES_SHOWN]],
        "earlier_fixes": context.history,
    }
    asker = context.asker.seeing(digest(sorted(kinds)))
    patch = await asker.ask(step, "code-repair", material, returns=Patch, check=patched, retries=retries)
    return patch, patched(patch)


def _beyond_a_repair(plan: Sweep, amended: Sweep, kinds: set[FailureClass], least_seeds: int) -> str | None:
    def sources(of: Sweep) -> list[tuple[str, str]]:
        return [(dataset.origin, dataset.location) for dataset in of.datasets]

    if any(len(getattr(plan, part)) != len(getattr(amended, part)) for part in ("conditions", "datasets", "tests")):
        return "A repair adds no condition, dataset or test."
    if sources(plan) != sources(amended) and "dataset_unavailable" not in kinds:
        return "A dataset is replaced only when it is unavailable."
    if len(amended.seeds) < least_seeds:
        return f"Keep at least {least_seeds} seeds."
    if plan.conditions != amended.conditions and kinds & COLLAPSE:
        return "Conditions that tie keep their planned parameters. Connect those parameters in the code."
    if "time_exhausted" in kinds and not scaled_equally(plan, amended):
        return "Scale a parameter by the same factor in every condition that has it."
    return None


def record_patch(
    context: ExperimentContext, failures: Sequence[Failure], patch: Patch, before: Setup, after: Setup
) -> None:
    kinds = ", ".join(dict.fromkeys(failure.kind.replace("_", " ") for failure in failures))
    opening = {
        "fixed": "Repair of",
        "genuine": "No repair, as the model judged it genuine, of",
        "cannot_fix": "No fix for",
    }
    context.history.append(f"{opening[patch.verdict]} {kinds}. Cause: {patch.cause} Fix: {patch.fix}")
    record_change(context, patch, before, after)


def record_change(context: ExperimentContext, change: CodeChange, before: Setup, after: Setup) -> None:
    """Tell the researcher of whatever departs from what they approved or wrote."""
    sentences = amendment_record(before.plan, after.plan)
    directions = {metric.name: metric.direction for metric in before.plan.metrics}
    sentences += [
        f"A request to reverse the direction of {metric.name} was refused; the approved plan's direction holds."
        for metric in (change.amendment.metrics if change.amendment else [])
        if directions.get(metric.name, metric.direction) != metric.direction
    ]
    sentences += [
        f"The study's copy of your {file.path} was changed; your original was not."
        for file in context.own_code.files
        if file in before.project.files and file not in after.project.files
    ]
    for sentence in sentences:
        context.announce(sentence)


async def manufactured_difference(context: ExperimentContext, step: str, before: Setup, after: Setup) -> str | None:
    """Why a change that answers a tie cannot be accepted, if it cannot."""
    old = {file.path: shown_text(file) for file in before.project.files}
    changed = [file for file in after.project.files if file not in before.project.files]
    if context.unshared_paths() & {file.path for file in changed}:
        return "It changes your own code, which the reviewer may not read without share_code."
    diff = "".join(
        line
        for file in changed
        for line in unified_diff(old.get(file.path, "").splitlines(True), shown_text(file).splitlines(True), n=20)
    )
    material = {"plan_before": before.plan, "plan_after": after.plan if after.plan != before.plan else "", "diff": diff}
    audit = await context.asker.ask(step, "repair-audit", material, returns=RepairAudit, role="reviewer")
    return audit.reason if audit.manufactured else None
