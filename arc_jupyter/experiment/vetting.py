"""What all code faces before the experiment runs, whoever wrote it: static checks, a smoke run and a review."""

from arc_jupyter.experiment.checks import static_failures
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.repair import ask_for_patch, record_patch
from arc_jupyter.experiment.runs import Run, dead_end, run_trials, trials_at_seeds
from arc_jupyter.experiment.source import ENTRY, listing
from arc_jupyter.experiment.user_code import abridged
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.experiment import Failure

STATIC_REPAIRS = 4
SMOKE_REPAIRS = 3
REVIEW_ROUNDS = 2
SMOKE_SECONDS = 60.0
SMOKE_SHARE = 0.1
"""Of a long budget. A trial that compiles or simulates for minutes would otherwise never be seen to its end."""
# One trial can show these by chance or by nature. The whole pass shows whether they need repair.
_TOLERATED_IN_PART = {"unstable_training"}


class CodeReview(Record):
    defects: list[Text]
    """Those that would make a reported value wrong or a comparison unfair. Empty if there are none."""


async def vet(context: ExperimentContext, setup: Setup) -> tuple[Run, list[str]]:
    """The last smoke run, and the reviewer's concerns that led to no change. Raises DeadEnd if the code cannot run."""
    run = await smoke(context, await _pass_static_checks(context, setup))
    for number in range(1, REVIEW_ROUNDS + 1):
        defects = await _review(context, f"review/{number}", run.setup)
        if not defects:
            break
        if all(file in context.own_code.files for file in run.setup.project.files):
            return run, _left_open(context, defects)
        patch, revised = await ask_for_patch(context, f"review/{number}/revision", run.setup, defects)
        record_patch(context, defects, patch, run.setup, revised)
        if patch.verdict != "fixed":
            return run, _left_open(context, defects)
        run = await smoke(context.within(f"review/{number}"), revised)
    return run, []


async def _review(context: ExperimentContext, step: str, setup: Setup) -> list[Failure]:
    hidden = context.unshared_paths()
    if ENTRY in hidden:
        return []
    shown = [file for file in setup.project.files if file.path not in hidden]
    material = context.briefing(setup.plan) | {
        "code": listing(file for file in shown if file not in context.own_code.files),
        "own_code": abridged([file for file in shown if file in context.own_code.files]),
        "withheld_files": sorted(hidden),
    }
    review = await context.asker.ask(step, "code-review", material, returns=CodeReview, role="reviewer")
    return [Failure(kind="invalid_code", signature=defect, cause=defect) for defect in review.defects]


def _left_open(context: ExperimentContext, defects: list[Failure]) -> list[str]:
    for defect in defects:
        context.announce(f"The code review left a concern open: {defect.cause}")
    return [defect.cause for defect in defects]


async def _pass_static_checks(context: ExperimentContext, setup: Setup) -> Setup:
    found = static_failures(setup.project, setup.plan, context.own_code.files)
    if not found:
        return setup
    patch, checked = await ask_for_patch(context, "static-repair", setup, found, retries=STATIC_REPAIRS - 1)
    record_patch(context, found, patch, setup, checked)
    # Twins that the model calls genuine go on, since the collapse checks will flag them.
    if patch.verdict != "fixed" and any(failure.kind != "identical_conditions" for failure in found):
        raise dead_end("The code fails its checks.", found)
    return checked


async def smoke(context: ExperimentContext, setup: Setup) -> Run:
    """Run the first seed of every condition and dataset, repairing until nothing fails. Slowness is no failure."""
    signatures: set[str] = set()
    repairs, budget = 0, context.settings.time_budget
    while True:
        first = trials_at_seeds(setup.plan, setup.plan.seeds[:1])
        run = await run_trials(context, setup, first, min(max(SMOKE_SECONDS, SMOKE_SHARE * budget), budget))
        found = [fault for fault in run.faults if not (run.done and fault.kind in _TOLERATED_IN_PART)]
        if not found:
            return run
        earlier, signatures = signatures, {failure.signature for failure in found}
        if repairs == SMOKE_REPAIRS or signatures == earlier:
            raise dead_end("The smoke run still fails after repair.", found)
        repairs += 1
        patch, setup = await ask_for_patch(context, f"smoke-repair/{repairs}", setup, found)
        record_patch(context, found, patch, run.setup, setup)
        if patch.verdict == "genuine" and run.done:
            return run
        if patch.verdict != "fixed":
            raise dead_end(f"The smoke run fails, and the model has no fix. {patch.fix}", found)
