"""Trying the best ideas for real, each on a tiny plan: a short analysis of the data, or a few trials."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from arc_jupyter.analysis.assignment import with_notebook
from arc_jupyter.errors import StageFailed
from arc_jupyter.evidence.expectations import analysis_outcomes
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import Result, outcomes
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.generation import implement
from arc_jupyter.experiment.repair import heal
from arc_jupyter.experiment.runs import as_evidence, run_trials
from arc_jupyter.experiment.scheduling import fit_to_budget
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import hypothesis_notes
from arc_jupyter.pipeline.stages.design import experiment_design
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.schema.discovery import Goal, Hypothesis, HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.ideas import Idea, IdeaBoard, Pilot, Signal
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.plan import Plan, Sweep
from arc_jupyter.workflows.ideas.board import remember_ideas, survivors

SHARE_OF_BUDGET = 0.2
_SHORT_NOTEBOOK = "This is only a pilot. Carry out the planned analyses in a few cells, and add no others."
_TINY = (
    "This plan is only a pilot, so these limits come first. If the idea is about existing data: one analysis that "
    "decides it, and no figure or sweep. If it needs trials: the fewest conditions that decide it, one data set, one "
    "or two metrics, no ablation, no timing metric, trials of a second or less, and a test in place of an analysis."
)


async def _pilot(ctx: StageContext, context: ExperimentContext, goal: Goal, idea: Idea) -> Evidence:
    """Stages 9 to 13, in small, with no referee of the plan and no debate."""
    lite = ctx.settings.model_copy(update={"effort": "lite"})
    ctx = replace(ctx, settings=lite, asker=ctx.asker.within(idea.id), previous=None, signals={})
    ctx.tell(pilot=_TINY)
    hypothesis = Hypothesis(
        id="H1", statement=idea.claim, rationale=idea.method, prediction=idea.prediction, refutation=idea.refutation
    )
    debate = HypothesisDebate(voices=[], hypotheses=[hypothesis])
    plan = Plan.model_validate(await experiment_design.run(ctx, goal=goal, debate=debate))
    swept = await _measure(context, plan.sweep) if plan.sweep else None
    if swept and not plan.analyses:
        return swept
    brief = {"topic": ctx.topic, "hypotheses": hypothesis_notes(debate), "request": _SHORT_NOTEBOOK}
    return await with_notebook(context, plan, swept, brief, None, 0, debated=False)


async def _measure(context: ExperimentContext, plan: Sweep) -> Evidence:
    code = await implement(context, plan)
    gpus = [gpu.name for gpu in detect_hardware().gpus]
    schedule = await fit_to_budget(context, Setup(code.plan, code.project), code.costs, gpus)
    return as_evidence(context, await heal(context, await run_trials(context, Setup(schedule.plan, schedule.project))))


def _verdicts(registry: Registry) -> Iterator[tuple[Result, str]]:
    """Of each planned test and expectation, with a sentence that holds no measured value."""
    if trials := registry.trials:
        for item in outcomes(trials):
            yield (
                item.result,
                (
                    f"{trials.label(item.contrast.condition)} against "
                    f"{trials.label(item.contrast.against) or item.test.value} in "
                    f"{trials.label(item.test.metric)} on {trials.label(item.dataset)}, "
                    f"expected {item.test.expect.replace('_', ' ')}: {item.reason}."
                ),
            )
    for analysed in analysis_outcomes(registry):
        key, expect = analysed.analysis.key, analysed.analysis.expect
        where = "near" if expect.direction == "within" else expect.direction
        yield analysed.result, f"The estimate {key}, expected {where} {expect.value:g}: {analysed.reason}."


def _judged(root: Path, evidence: Evidence) -> Pilot:
    if evidence.failures or any(flag.effect != "warn" for flag in evidence.flags):
        reason = "Some of it failed or collapsed, so its results decide nothing."
        return Pilot(signal="inconclusive", reason=reason, evidence=evidence)
    verdicts = list(_verdicts(Registry.load(root, evidence)))
    results = {result for result, _ in verdicts}
    signal: Signal = "positive" if results == {"met"} else "inconclusive"
    if "contradicted" in results:
        signal = "mixed" if "met" in results else "negative"
    reason = " ".join(sentence for _, sentence in verdicts) or "It described the data, and tested no expectation."
    return Pilot(signal=signal, reason=reason, evidence=evidence)


@stage("idea_pilots", "Pilot the best ideas")
async def idea_pilots(ctx: StageContext, goal: Goal, board: IdeaBoard, cards: Cards) -> IdeaBoard:
    """Pilots run one after another, so that none is slowed, and then scaled down, by the others."""
    chosen = survivors(board)[: ctx.inputs.get("pilots", ctx.settings.preset.pilots)]
    capped = ctx.settings.model_copy(update={"time_budget": SHARE_OF_BUDGET * ctx.settings.time_budget})
    small = replace(ctx, settings=capped)
    async with small.open_experiment() as context:
        for candidate in chosen:
            idea = candidate.idea
            try:
                evidence = await _pilot(small, context.within(idea.id).continuing([]), goal, idea)
            except StageFailed as error:
                candidate.pilot = Pilot(signal="failed", reason=error.message)
                ctx.note(f"The pilot of {idea.id} failed, which says nothing about the idea. {error.message}")
                continue
            candidate.pilot = pilot = _judged(ctx.root, evidence)
            if pilot.signal in ("negative", "mixed"):
                candidate.rejected = f"Its pilot was {pilot.signal}. {pilot.reason}"
    remember_ideas(ctx, board, cards)
    return board
