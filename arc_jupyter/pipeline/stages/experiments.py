"""Stages 10 to 13: a sweep's code, schedule and first pass; then its repair and the notebook, which give evidence."""

from arc_jupyter.analysis.agent import TRIED
from arc_jupyter.analysis.assignment import PUBLISHED_TRIED, after_labels_were_seen, publish_notebook, with_notebook
from arc_jupyter.errors import DeadEnd
from arc_jupyter.evidence.notebooks import attached_notebooks
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.generation import implement
from arc_jupyter.experiment.refinement import refine
from arc_jupyter.experiment.repair import heal
from arc_jupyter.experiment.runs import Run, as_evidence, load_trials, run_trials, store_trials
from arc_jupyter.experiment.scheduling import fit_to_budget
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import hypothesis_notes
from arc_jupyter.pipeline.stages.imported import accept_explanation
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence, Project
from arc_jupyter.schema.experiment import Execution, Implementation, Schedule
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import Settings

_FAILED_GENERATION = "failed_generation.txt"


def store_code(ctx: StageContext, project: Project) -> None:
    for file in project.files:
        ctx.store(f"code/{file.path}", file.text)


def runs_experiments(settings: Settings) -> bool:
    return settings.results is None


@stage("code_generation", "Code generation", applies=runs_experiments, needs_sweep=True)
async def code_generation(ctx: StageContext, plan: Plan) -> Implementation:
    """Code for the plan that passes the static checks, a smoke run and a review."""
    failed_before = len(list(ctx.folder.parent.glob(f"*/{_FAILED_GENERATION}")))
    async with ctx.open_experiment() as context:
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
    async with ctx.open_experiment() as context:
        return await fit_to_budget(context.continuing(implementation.history), setup, implementation.costs, gpus)


@stage("experiment_run", "Experiment run", applies=runs_experiments, needs_sweep=True)
async def experiment_run(ctx: StageContext, schedule: Schedule) -> Execution:
    """Give every planned trial a measurement or a recorded failure."""
    async with ctx.open_experiment() as context:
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


def _continued(ctx: StageContext) -> Evidence | None:
    """The last evidence, when the study has come back here to improve on it."""
    asked = ctx.cause in ("refine", "guide", "reject") or (ctx.cause == "rollback" and ctx.guidance)
    return ctx.previous if isinstance(ctx.previous, Evidence) and asked else None


async def _swept(ctx: StageContext, context: ExperimentContext, execution: Execution) -> Evidence:
    if last := _continued(ctx):
        evidence = await refine(context, last)
    else:
        context = context.continuing(execution.history)
        first = Run(Setup(execution.plan, execution.project), load_trials(ctx.root, execution.trials))
        evidence = as_evidence(context, await heal(context, first))
    if evidence.project:
        store_code(ctx, evidence.project)
    before = ctx.previous if isinstance(ctx.previous, Evidence) else None
    if before and before.results and before.results.sha256 == evidence.required_results.sha256:
        return evidence.model_copy(update={"labels_seen": before.labels_seen})  # the same trials, as blind as they were
    seen = (before and before.labels_seen) or attached_notebooks(ctx.root)
    return after_labels_were_seen(context, evidence) if seen else evidence


@stage("iterative_refine", "Repair and analysis", accept_edit=accept_explanation, applies=runs_experiments)
async def iterative_refine(
    ctx: StageContext, execution: Execution | None, plan: Plan, debate: HypothesisDebate | None
) -> Evidence:
    last = _continued(ctx)
    earlier = last.notebooks[0] if last and last.notebooks else None
    async with ctx.open_experiment() as context:
        swept = await _swept(ctx, context, execution) if execution else None
        if swept and not (plan.analyses or earlier):
            evidence = swept
        else:
            brief = {"topic": ctx.topic, "brief": ctx.inputs.get("brief"), "hypotheses": hypothesis_notes(debate)}
            before = ctx.previous.notebooks if isinstance(ctx.previous, Evidence) else []
            tried_before = sum(notebook.cells_tried for notebook in before)
            evidence = await with_notebook(context, plan, swept, brief, earlier, tried_before)
    publish_notebook(ctx.root, evidence, ctx.note)
    if (tried := ctx.folder / TRIED).exists():
        ctx.publish(PUBLISHED_TRIED, tried.read_bytes())
    return evidence
