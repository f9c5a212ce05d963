"""Improving or extending finished evidence. Attempts are chosen on completeness and validation data only."""

from dataclasses import dataclass
from statistics import fmean

from arc_jupyter.errors import BadInput, DeadEnd, Unacceptable
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment.amendments import Amendment, amend, amendment_record
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.repair import (
    COLLAPSE,
    CodeChange,
    apply_change,
    heal,
    manufactured_difference,
    record_change,
)
from arc_jupyter.experiment.runs import Run, as_evidence, rerun, run_trials
from arc_jupyter.experiment.vetting import vet
from arc_jupyter.schema.base import Text
from arc_jupyter.schema.evidence import Evidence

MOST_ITERATIONS = 10
MOST_WITHOUT_GAIN = 2
MOST_WITHOUT_METRICS = 3
MOST_BUDGETS = 3


class Refinement(CodeChange):
    summary: Text
    """What changes and why, in one sentence."""
    another_round: bool = False
    """True to see the validation results and tune further."""


@dataclass
class _Effort:
    without_gain: int = 0
    without_metrics: int = 0
    seconds: float = 0

    def exhausted(self, budget: float) -> str | None:
        if self.without_gain == MOST_WITHOUT_GAIN:
            return "two attempts brought no gain"
        if self.without_metrics == MOST_WITHOUT_METRICS:
            return "three attempts gave no measurement"
        return "three times the time budget was spent" if self.seconds > MOST_BUDGETS * budget else None


async def refine(
    context: ExperimentContext, evidence: Evidence, request: str = "", amendment: Amendment | None = None
) -> Evidence:
    """New evidence that does what `request` and the asker's guidance say, as far as it can be made to run.

    An `amendment` is made to the plan first, and the code is extended to cover it. If no attempt is as complete as
    `evidence`, that is returned with a history that says so.
    """
    if evidence.project is None:
        raise BadInput("These results were imported, so there is no experiment to run again.")
    context = context.continuing(evidence.history)
    original = Trials.load(context.root, evidence)
    start = await run_trials(context, Setup(evidence.required_plan, evidence.project))
    best, stopped = await _improve(context, start, request, amendment)
    if best is start:
        context.announce(f"Refinement stopped because {stopped}. The earlier results stand.")
        return evidence.model_copy(update={"history": context.history})
    context.history.append(f"Refinement stopped because {stopped}.")
    return as_evidence(context, best, [original])


async def _improve(
    context: ExperimentContext, start: Run, request: str, amendment: Amendment | None
) -> tuple[Run, str]:
    """The best run, and the stopping rule that fired."""
    best, effort = start, _Effort()
    for number in range(1, min(MOST_ITERATIONS, context.settings.preset.refinement_rounds) + 1):
        # What an attempt changed enters the history only if the attempt is kept.
        scratch = context.within(f"refine/{number}").continuing(context.history)
        refinement, setup = await _propose(scratch, best, request, amendment if best is start else None)
        if setup == best.setup:
            return best, f"no further change was proposed ({refinement.summary.rstrip('.')})"
        try:
            run = await _carry_out(scratch, best, refinement, setup)
        except DeadEnd as error:
            effort.without_metrics += 1
            context.announce(f"A refinement was dropped: {refinement.summary} {error.message}")
        else:
            effort.seconds += run.measured.seconds
            if _is_gain(run, best, first=best is start):
                best, effort.without_gain = run, 0
                context.history[:] = scratch.history
                if not (refinement.another_round and _validation(run)):
                    return best, "the request was met"
            else:
                effort.without_gain += 1
                context.announce(f"A refinement was dropped: {refinement.summary} It brought no gain.")
        if rule := effort.exhausted(context.settings.time_budget):
            return best, rule
    return best, "the limit on iterations was reached"


async def _propose(
    context: ExperimentContext, best: Run, request: str, amendment: Amendment | None
) -> tuple[Refinement, Setup]:
    before = best.setup
    wanted = Setup(amend(before.plan, amendment), before.project) if amendment else before

    def refined(reply: Refinement) -> Setup:
        setup = apply_change(context, wanted, reply)
        if len(setup.plan.seeds) < len(before.plan.seeds):
            raise Unacceptable("A refinement drops no seed.")
        return setup

    material = context.briefing(wanted.plan) | {
        "code": context.code_listing(before.project),
        "request": request,
        "new_in_plan": amendment_record(before.plan, wanted.plan),
        "last_pass_seconds": round(sum(result.seconds for result in best.results)),
        "flags": [flag.message for flag in best.flags],
        "validation": _validation(best),
        "history": context.history,
    }
    asker = context.asker.seeing(best.registry.fingerprint())
    refinement = await asker.ask("change", "experiment-refine", material, returns=Refinement, check=refined)
    return refinement, refined(refinement)


async def _carry_out(context: ExperimentContext, best: Run, refinement: Refinement, setup: Setup) -> Run:
    """Raises DeadEnd if the change leads to no valid measurement."""
    before, affected = best.setup, refinement.affects
    changes_methods = (setup.project, setup.plan.conditions) != (before.project, before.plan.conditions)
    breaks_tie = changes_methods and any(failure.kind in COLLAPSE for failure in best.failures)
    if breaks_tie and (reason := await manufactured_difference(context, "audit", before, setup)):
        raise DeadEnd(f"It would manufacture a difference. {reason}")
    context.history.append(f"Refinement: {refinement.summary}")
    record_change(context, refinement, before, setup)
    if changes_methods:
        smoked, _ = await vet(context, setup)
        setup, affected = smoked.setup, affected if smoked.setup == setup else []
    run = await heal(context, await rerun(context, best, setup, affected))
    run.require_valid()
    return run


def _validation(run: Run) -> dict[str, dict[str, float]]:
    """Mean validation values of the primary metric, by dataset and condition. Empty if there are none."""
    held_out, metric = run.registry.on_split("validation"), run.setup.plan.primary_metric
    return {dataset: means for dataset in held_out.datasets if (means := held_out.means(dataset, metric))}


def _is_gain(run: Run, best: Run, *, first: bool) -> bool:
    """The first change was asked for, and may rightly lower the scores, as closing a leak does."""
    if first or run.completeness != best.completeness:
        return run.completeness >= best.completeness
    new, old = _validation(run), _validation(best)
    pairs = [(value, old[d][c]) for d, means in new.items() for c, value in means.items() if c in old.get(d, {})]
    changes = [(after - before) / (abs(after) + abs(before) or 1) for after, before in pairs]
    sign = {"maximize": 1, "minimize": -1, "none": 0}[run.registry.metric(run.setup.plan.primary_metric).direction]
    return bool(changes) and sign * fmean(changes) > 0
