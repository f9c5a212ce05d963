"""What the stages that gather evidence share."""

from contextlib import AbstractAsyncContextManager

from arc_jupyter.experiment.amendments import release_flags
from arc_jupyter.experiment.context import ExperimentContext, open_experiment
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.trials import Project


def experiment_of(ctx: StageContext) -> AbstractAsyncContextManager[ExperimentContext]:
    return open_experiment(ctx.root, ctx.study_id, ctx.settings, ctx.asker, ctx.trusted_code, ctx.sandboxes)


def store_code(ctx: StageContext, project: Project) -> None:
    for file in project.files:
        ctx.store(f"code/{file.path}", file.text)


def accept_explanation(ctx: StageContext, edited: Evidence, current: Evidence, **_inputs: object) -> Evidence:
    return release_flags(ctx.root, edited, current)
