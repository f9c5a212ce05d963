"""A further analysis for a paper that is written already. It adds exploratory results, and changes none."""

from collections.abc import Mapping

from arc_jupyter.analysis.agent import Analyst, Continuation
from arc_jupyter.analysis.assignment import assignment
from arc_jupyter.analysis.inspecting import NOTEBOOK
from arc_jupyter.evidence.notebooks import stored_results
from arc_jupyter.experiment.context import ExperimentContext
from arc_jupyter.schema.evidence import NOTEBOOK_CHECKS, Evidence
from arc_jupyter.schema.plan import Plan, planned_names
from arc_jupyter.schema.results import ExecutedNotebook

_TURNS = 4


def own_notebook(evidence: Evidence | None) -> ExecutedNotebook | None:
    """The one that the study's analyst wrote."""
    notebooks = evidence.notebooks if evidence else []
    return next((notebook for notebook in notebooks if notebook.name == NOTEBOOK and notebook.needs_sandbox), None)


async def with_further_analysis(
    context: ExperimentContext,
    evidence: Evidence | None,
    plan: Plan | None,
    brief: Mapping[str, object],
    *,
    new_rows: bool = False,
) -> Evidence:
    """`brief` holds the `request`. With `new_rows` the sweep has grown, so what the notebook made of it may change."""
    earlier = own_notebook(evidence)
    registered = stored_results(context.root, earlier) if earlier else []
    names = {result.name for result in registered}
    # An analysis that was given up stays so: it could not be called planned once the other results are known.
    carried_out = [item for item in (evidence.analyses if evidence else []) if {item.name, item.key} - {""} <= names]
    plan = (plan or Plan(summary=evidence.summary if evidence else "")).model_copy(update={"analyses": carried_out})
    swept = evidence if evidence and evidence.plan else None
    job, brief = await assignment(context, plan, swept, brief, earlier.cells_tried if earlier else 0)
    others = [notebook for notebook in (evidence.notebooks if evidence else []) if notebook is not earlier]
    job.taken = {**job.taken, **{name: notebook.name for notebook in others for name in notebook.names}}
    job.planned = names & planned_names(evidence.analyses if evidence else [])
    finished = await Analyst(context, job, carried_out, brief, Continuation(registered, _TURNS, new_rows)).work(earlier)
    notebook = finished.notebook
    evidence = evidence or Evidence(isolation=notebook.isolation, packages=notebook.packages)
    kept = [flag for flag in evidence.flags if flag.check == "not_carried_out" or flag.check not in NOTEBOOK_CHECKS]
    return evidence.model_copy(
        update={"notebooks": [notebook, *others], "labels_seen": True, "flags": [*kept, *finished.flags]}
    )
