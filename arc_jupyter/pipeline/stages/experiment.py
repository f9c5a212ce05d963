"""Stages 10 to 12: a sweep's code, its schedule and its first pass."""

from arc_jupyter.errors import DeadEnd
from arc_jupyter.experiment.context import Setup
from arc_jupyter.experiment.generation import implement
from arc_jupyter.experiment.runs import run_trials, store_trials
from arc_jupyter.experiment.scheduling import fit_to_budget
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.experiments import experiment_of, store_code
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.schema.experiment import Execution, Implementation, Schedule
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import Settings

_FAILED_GENERATION = "failed_generation.txt"


def runs_experiments(settings: Settings) -> bool:
    return settings.results is None


@stage("code_generation", "Code generation", applies=runs_experiments, needs_sweep=True)
async def code_generation(ctx: StageContext, plan: Plan) -> Implementation:
    """Code for the plan that passes the static checks, a smoke run and a review."""
    failed_before = len(list(ctx.folder.parent.glob(f"*/{_FAILED_GENERATION}")))
    async with experiment_of(ctx) as context:
        try:
            implementation = await implement(context, plan.required_sweep, failed_before)
        except DeadEnd as error:
            ctx.store(_FAILED_GENERATION, error.message)
            raise
    store_code(ctx, implementation.project)
    if context.profile.gate_after_code:
        ctx.needs_person = (
            f"In the profile {context.profile.name}, a person reads the code before it runs at full size."
        )
    return implementation


@stage("resource_planning", "Resource planning", applies=runs_experiments, needs_sweep=True)
async def resource_planning(ctx: StageContext, implementation: Implementation) -> Schedule:
    """Scale the plan, if need be, so that one pass fits the time budget."""
    setup = Setup(implementation.plan, implementation.project)
    # Detected afresh, since a study can be resumed on another machine.
    gpus = [gpu.name for gpu in detect_hardware().gpus]
    async with experiment_of(ctx) as context:
        return await fit_to_budget(context.continuing(implementation.history), setup, implementation.costs, gpus)


@stage("experiment_run", "Experiment run", applies=runs_experiments, needs_sweep=True)
async def experiment_run(ctx: StageContext, schedule: Schedule) -> Execution:
    """Give every planned trial a measurement or a recorded failure."""
    async with experiment_of(ctx) as context:
        run = await run_trials(context, Setup(schedule.plan, schedule.project))
    return Execution(
        plan=schedule.plan,
        project=schedule.project,
        trials=store_trials(context, run),
        tallies=run.tallies,
        failures=run.failures,
        flags=run.flags,
        isolation=context.sandbox.isolation,
        history=schedule.history,
    )
