"""Fitting a plan to its time budget before it starts, from what single trials were measured to cost."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from arc_jupyter.experiment.amendments import amendment_record
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.repair import ask_for_patch, record_patch
from arc_jupyter.experiment.runs import dead_end, run_trials, trials_at_seeds
from arc_jupyter.experiment.vetting import smoke
from arc_jupyter.sandbox.batches import STOP_FRACTION
from arc_jupyter.schema.evidence import TrialResult
from arc_jupyter.schema.experiment import Failure, Schedule, TrialCost
from arc_jupyter.schema.plan import Sweep

SCALING_ROUNDS = 3
TARGET_SHARE = 0.6
"""Of the budget. A scaled plan aims well below the point at which trials are asked to stop."""


def costs_of(results: Iterable[TrialResult]) -> list[TrialCost]:
    """For a trial that was cut off, this is a lower bound."""
    return [
        TrialCost(condition=result.condition, dataset=result.dataset, levels=result.levels, seconds=result.seconds)
        for result in results
        if result.status != "not_run"
    ]


def estimate(plan: Sweep, costs: Sequence[TrialCost], workers: int) -> float:
    """Seconds for one pass. Of repeated timings the least counts: imports and a busy machine only add time."""
    least = {_trial_name(cost): cost.seconds for cost in sorted(costs, key=lambda cost: -cost.seconds)}
    if not least:
        return 0
    return max(fmean(least.values()) * plan.trial_count / workers, *least.values())


def _trial_name(cost: TrialCost) -> str:
    levels = "".join(f", {name} = {level}" for name, level in cost.levels.items())
    return f"{cost.condition} on {cost.dataset}{levels}"


async def fit_to_budget(context: ExperimentContext, setup: Setup, costs: list[TrialCost], gpus: list[str]) -> Schedule:
    """Seeds go first, since dropping them changes no method. Raises DeadEnd if the plan cannot be made to fit."""
    budget, workers = context.settings.time_budget, context.sandbox.workers_for(setup.plan)
    if setup.plan.needs_gpu and not gpus:
        context.announce("The plan asks for a GPU, but none was found here.")
    rounds = 0
    while (seconds := await _careful_estimate(context, setup, costs, workers)) > STOP_FRACTION * budget:
        plan = setup.plan
        seeds = max(int(len(plan.seeds) * TARGET_SHARE * budget / seconds), context.least_seeds(plan))
        if seeds < len(plan.seeds):
            setup = Setup(plan.model_copy(update={"seeds": plan.seeds[:seeds]}), setup.project)
            context.announce(f"The plan did not fit its time budget. {amendment_record(plan, setup.plan)[0]}")
            continue
        rounds += 1
        setup, costs = await _scale_down(context.within(f"scaling/{rounds}"), setup, costs, seconds, rounds)
    plan = setup.plan
    return Schedule(
        plan=plan,
        project=setup.project,
        trials=plan.trial_count,
        workers=workers,
        gpus=gpus if plan.needs_gpu else [],
        estimated_seconds=round(seconds, 1),
        budget_seconds=budget,
        history=context.history,
    )


async def _careful_estimate(context: ExperimentContext, setup: Setup, costs: list[TrialCost], workers: int) -> float:
    """Before a plan is called too large, time two more seeds. The full pass reuses them."""
    plan, budget = setup.plan, context.settings.time_budget
    if estimate(plan, costs, workers) > STOP_FRACTION * budget and len(plan.seeds) > 1:
        again = await run_trials(context, setup, trials_at_seeds(plan, plan.seeds[1:3]), budget / 4)
        costs = costs + costs_of(result for result in again.done if not result.stopped_early)
    return estimate(plan, costs, workers)


async def _scale_down(
    context: ExperimentContext, setup: Setup, costs: list[TrialCost], seconds: float, number: int
) -> tuple[Setup, list[TrialCost]]:
    budget = context.settings.time_budget
    slowest = sorted(costs, key=lambda cost: -cost.seconds)[:12]
    too_slow = [
        Failure(
            kind="time_exhausted",
            signature="time_exhausted",
            cause=f"One pass would take at least {seconds:.0f} s of a budget of {budget:g} s.",
            detail="\n".join(f"{_trial_name(cost)}: {cost.seconds:.1f} s a trial" for cost in slowest),
        )
    ]
    if number > SCALING_ROUNDS:
        raise dead_end("The plan does not fit its time budget, even scaled down.", too_slow)
    patch, scaled = await ask_for_patch(context, "repair", setup, too_slow)
    record_patch(context, too_slow, patch, setup, scaled)
    if patch.verdict != "fixed":
        raise dead_end(f"The plan does not fit its time budget. {patch.fix}", too_slow)
    run = await smoke(context, scaled)
    return run.setup, costs_of(run.results)
