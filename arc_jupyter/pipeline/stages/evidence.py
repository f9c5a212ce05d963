"""Stage 13, the one source of evidence: the sweep is repaired or refined, and then the notebook is written."""

from arc_jupyter.analysis.agent import TRIED
from arc_jupyter.analysis.assignment import after_labels_were_seen, with_notebook
from arc_jupyter.analysis.inspecting import NOTEBOOK
from arc_jupyter.evidence.notebooks import attached_notebooks
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.refinement import refine
from arc_jupyter.experiment.repair import heal
from arc_jupyter.experiment.runs import Run, as_evidence, load_trials
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.experiments import accept_explanation, experiment_of, store_code
from arc_jupyter.pipeline.material import hypothesis_notes
from arc_jupyter.pipeline.outputs import publish
from arc_jupyter.pipeline.stages.experiment import runs_experiments
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.experiment import Execution
from arc_jupyter.schema.plan import Plan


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
    if before and evidence.results == before.results:
        return evidence
    seen = (before and before.labels_seen) or attached_notebooks(ctx.root)
    return after_labels_were_seen(context, evidence) if seen else evidence


def _publish_notebook(ctx: StageContext, evidence: Evidence) -> None:
    publish(ctx, ctx.root / NOTEBOOK, (ctx.root / evidence.notebooks[0].file.path).read_bytes())
    if (tried := ctx.folder / TRIED).exists():
        publish(ctx, ctx.root / "analysis-tried.ipynb", tried.read_bytes())


@stage("iterative_refine", "Repair and analysis", accept_edit=accept_explanation, applies=runs_experiments)
async def iterative_refine(
    ctx: StageContext, execution: Execution | None, plan: Plan, debate: HypothesisDebate | None
) -> Evidence:
    last = _continued(ctx)
    earlier = last.notebooks[0] if last and last.notebooks else None
    async with experiment_of(ctx) as context:
        swept = await _swept(ctx, context, execution) if execution else None
        if swept and not (plan.analyses or earlier):
            return swept
        brief = {"topic": ctx.topic, "brief": ctx.inputs.get("brief"), "hypotheses": hypothesis_notes(debate)}
        before = ctx.previous.notebooks if isinstance(ctx.previous, Evidence) else []
        evidence = await with_notebook(context, plan, swept, brief, earlier, sum(item.cells_tried for item in before))
    _publish_notebook(ctx, evidence)
    return evidence
