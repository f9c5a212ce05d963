"""`arc report NOTEBOOK`: the user's notebook, run afresh, as a PDF. No model."""

from typing import Any

from arc_jupyter.analysis.attachment import own_job, run_own
from arc_jupyter.analysis.execution import store_run
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.notebook_report import notebook_manuscript
from arc_jupyter.pipeline.contract import Process, StageContext, stage
from arc_jupyter.pipeline.stages.publishing import export_publish
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings


@stage("run_notebook", "Run your notebook")
async def run_notebook(ctx: StageContext) -> Evidence:
    job = own_job(ctx.root.resolve() / ctx.inputs["notebook"], ctx.settings.data, None, ctx.root)
    # A copy of the notebook opens the data by the paths that led there from the original.
    job.files = {**job.files, **{at: job.files[name] for at, name in ctx.inputs.get("data_places", {}).items()}}
    is_own = ctx.journal.replay is None or ctx.trusted_code
    earlier = ctx.previous.notebooks[0] if isinstance(ctx.previous, Evidence) else None
    run, ran = await run_own(job, earlier, ctx.root, ctx.study_id, ctx.settings, ctx.journal, trusted=is_own)
    if not ran:
        ctx.note(f"The code and data of {job.name} are unchanged, so it was not run again.")
    if not run.results:
        raise BadInput(f"{job.name} registers nothing.", 'Add a cell such as register("mean_age", data.age.mean()).')
    notebook = store_run(job, run, ctx.root, ctx.folder)
    return Evidence(notebooks=[notebook], isolation=run.isolation, packages=run.packages, data_hashes=job.data_hashes)


@stage("write_report", "Fill in the text")
async def write_report(ctx: StageContext, evidence: Evidence) -> Draft:
    registry = Registry.load(ctx.root, evidence)
    return Draft(manuscript=notebook_manuscript(evidence.notebooks[0], registry, ctx.inputs["title"], ctx.note))


def process(_settings: Settings, _inputs: dict[str, Any]) -> Process:
    return Process("notebook_report", (run_notebook, write_report, export_publish), needs_model=False)
