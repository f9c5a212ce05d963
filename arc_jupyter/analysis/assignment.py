"""A study's analysis notebook: what its analyst is told, and what it adds to the evidence, at first and on request."""

import asyncio
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from arc_jupyter.analysis.agent import Analyst, Continuation
from arc_jupyter.analysis.debate import debate_results
from arc_jupyter.analysis.draft import as_notebook
from arc_jupyter.analysis.execution import SWEEP_ROWS, NotebookJob, notebook_files
from arc_jupyter.analysis.inspection import NOTEBOOK
from arc_jupyter.evidence.notebooks import attached_places, stored_results
from arc_jupyter.evidence.readers.data_files import reading_requirements
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment.context import ExperimentContext
from arc_jupyter.experiment.user_data import describe_files
from arc_jupyter.journal.files import stored_file, write_whole
from arc_jupyter.journal.generated import Tell, remove_generated, write_generated
from arc_jupyter.schema.evidence import NOTEBOOK_CHECKS, Evidence
from arc_jupyter.schema.plan import Plan, planned_names
from arc_jupyter.schema.results import ExecutedNotebook
from arc_jupyter.skills.sweep_listing import briefing

PUBLISHED_TRIED = "analysis-tried.ipynb"
_PACKAGES = ("pandas", "scipy", "statsmodels", "scikit-learn", "matplotlib", "seaborn")
_ROWS = (
    f"pd.read_csv({SWEEP_ROWS!r}) has a row for each measured value: condition, dataset, seed, metric, value, split, "
    "step, unit, provenance, trial, and a column for each factor, which is empty where the factor does not apply."
)

_TURNS_TO_CONTINUE = 4


async def assignment(
    context: ExperimentContext, plan: Plan, swept: Evidence | None, brief: Mapping[str, object], tried_before: int
) -> tuple[NotebookJob, dict[str, object]]:
    """All that the analyst works with but the cells, and `brief` with what the analyst is told of it."""
    settings, rows = context.settings, context.root / swept.required_results.path if swept else None
    files = await notebook_files(context.sandbox, settings.data, plan, rows)
    given = {path.expanduser().absolute() for path in settings.data}
    private = {name: path for name, path in files.items() if path in given}
    public = {name: path for name, path in files.items() if path not in given and path != rows}
    profiles = [
        await asyncio.to_thread(describe_files, private, settings.share_data),
        await asyncio.to_thread(describe_files, public, True),
    ]
    requirements = list(dict.fromkeys([*_PACKAGES, *reading_requirements(list(files.values())), *plan.requirements]))
    job = NotebookJob(
        NOTEBOOK,
        as_notebook([]),
        files,
        requirements=requirements,
        planned=planned_names(plan.analyses),
        taken=attached_places(context.root),
        cells_tried=tried_before,
    )
    return job, {
        **brief,
        "plan": plan.model_dump(include={"summary", "data", "analyses"}),
        "packages": requirements,
        "files": "\n\n".join(filter(None, [*profiles, _ROWS if swept else ""])),
        "sweep": swept.required_plan.model_dump(exclude={"demands", "needs_gpu"}) if swept else None,
        "sweep_code": context.code_listing(swept.project) if swept and swept.project else None,
        "sweep_results": briefing(Trials.load(context.root, swept), primary_only=True) if swept else None,
    }


async def with_notebook(
    context: ExperimentContext,
    plan: Plan,
    swept: Evidence | None,
    brief: Mapping[str, object],
    earlier: ExecutedNotebook | None,
    tried_before: int,
    *,
    debated: bool = True,
) -> Evidence:
    """The sweep's evidence, if there is any, with a notebook that is written afresh or continues `earlier`."""
    job, brief = await assignment(context, plan, swept, brief, tried_before)
    convene = partial(debate_results, context.asker, brief, Trials.load(context.root, swept) if swept else None)
    finished = await Analyst(context, job, plan.analyses, brief, convene=convene if debated else None).work(earlier)
    notebook = finished.notebook
    evidence = swept or Evidence(isolation=notebook.isolation, packages=notebook.packages)
    added = {
        "summary": plan.summary,
        "analyses": plan.analyses,
        "notebooks": [notebook],
        "debate": finished.debate,
        "labels_seen": True,
        "flags": [*(flag for flag in evidence.flags if flag.check not in NOTEBOOK_CHECKS), *finished.flags],
    }
    return evidence.model_copy(update=added)


def publish_notebook(root: Path, evidence: Evidence | None, tell: Tell) -> None:
    """Put the study's notebook where users look for it. If the evidence has none, an earlier one is taken away."""
    if notebook := own_notebook(evidence):
        write_generated(root, root / NOTEBOOK, (root / notebook.file.path).read_bytes(), tell)
    else:
        remove_generated(root, root / NOTEBOOK)
        remove_generated(root, root / PUBLISHED_TRIED)


def with_new_sweep(context: ExperimentContext, before: Evidence, swept: Evidence) -> Evidence:
    """`before` with the trials of `swept` in place of its own. All that its notebooks gave stays."""
    if before.labels_seen or before.notebooks:
        swept = after_labels_were_seen(context, swept)
    kept = {name: getattr(before, name) for name in ("summary", "analyses", "notebooks", "debate", "figures")}
    of_sweep = (flag for flag in swept.flags if flag.check not in NOTEBOOK_CHECKS)
    flags = [*of_sweep, *(flag for flag in before.flags if flag.check in NOTEBOOK_CHECKS)]
    return swept.model_copy(update=kept | {"flags": flags})


def after_labels_were_seen(context: ExperimentContext, swept: Evidence) -> Evidence:
    """Trials whose code was written after a notebook had the whole table are scored by the harness, but not blind."""
    frame = Trials.load(context.root, swept).to_frame()
    withheld = frame["provenance"] == "labels withheld"
    seen = swept.model_copy(update={"labels_seen": True})
    if not withheld.any():
        return seen
    frame["provenance"] = frame["provenance"].astype(str).mask(withheld, "harness-scored")
    path = context.folder / "results.csv"
    write_whole(path, Trials(frame, swept.required_plan).to_csv())
    sentence = "These trials were run after a notebook had seen the data, so their test labels were not withheld."
    context.asker.journal.note(sentence)
    return seen.model_copy(update={"results": stored_file(context.root, path), "history": [*swept.history, sentence]})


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
    """For a paper that is written already: it adds the exploratory results of the `request` in `brief`.

    No result changes, unless with `new_rows` the sweep has grown.
    """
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
    finished = await Analyst(
        context, job, carried_out, brief, Continuation(registered, _TURNS_TO_CONTINUE, new_rows)
    ).work(earlier)
    notebook = finished.notebook
    evidence = evidence or Evidence(isolation=notebook.isolation, packages=notebook.packages)
    kept = [flag for flag in evidence.flags if flag.check == "not_carried_out" or flag.check not in NOTEBOOK_CHECKS]
    return evidence.model_copy(
        update={"notebooks": [notebook, *others], "labels_seen": True, "flags": [*kept, *finished.flags]}
    )
