"""Finding out which part of a method that worked made it work."""

from arc_jupyter.analysis.assignment import (
    publish_notebook,
    with_further_analysis,
    with_new_sweep,
)
from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.evidence.trials.compared import outcomes
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment.amendments import Amendment, amend
from arc_jupyter.experiment.refinement import refine
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import code_listing
from arc_jupyter.pipeline.stages.design import sweep_faults
from arc_jupyter.pipeline.stages.imported import accept_explanation
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.ideas import Ablations
from arc_jupyter.schema.plan import Plan, PlannedTest, Sweep
from arc_jupyter.skills.sweep_listing import briefing

_REQUEST = "Implement the new ablations. Every other condition must give exactly the values that it gave before."
_NEW_ROWS = "The sweep has new rows, of ablations. Keep each planned result to the conditions that it was planned for."


def _implied_tests(trials: Trials) -> list[PlannedTest]:
    """A plan without tests still hopes that what it proposes beats its baselines."""
    metric = trials.metric(trials.plan.primary_metric)
    return [
        PlannedTest(
            hypothesis="",
            metric=metric.name,
            condition=condition.name,
            against=baseline.name,
            expect="higher" if metric.direction == "maximize" else "lower",
        )
        for condition in trials.plan.conditions
        for baseline in trials.plan.conditions
        if (condition.role, baseline.role) == ("proposed", "baseline") and metric.direction != "none"
    ]


def _winners(trials: Trials) -> list[str]:
    """The proposed conditions that showed a difference which the plan expected."""
    plan = trials.plan
    tested = trials
    if not plan.tests:
        tested = Trials(trials.to_frame(), plan.model_copy(update={"tests": _implied_tests(trials)}), trials.failures)
    met = [item.test for item in outcomes(tested) if item.result == "met" and item.test.expect != "no_difference"]
    involved = {name for test in met for name in (test.condition, test.against)}
    return [item.name for item in plan.conditions if item.role == "proposed" and item.name in involved]


def _amendment(planned: Ablations, plan: Sweep) -> Amendment:
    return Amendment(
        conditions=[item.condition.model_copy(update={"role": "ablation"}) for item in planned.ablations],
        factors=[
            factor.model_copy(update={"only": [*factor.only, *heirs]})
            for factor in plan.factors
            if (heirs := [item.condition.name for item in planned.ablations if item.of in factor.only])
        ],
        tests=[
            PlannedTest(
                hypothesis=f"A{number}",
                metric=plan.primary_metric,
                condition=item.condition.name,
                against=item.of,
                expect=item.expect,
            )
            for number, item in enumerate(planned.ablations, 1)
        ],
    )


def _checked(planned: Ablations, plan: Sweep) -> Ablations:
    names = [condition.name for condition in (*plan.conditions, *(item.condition for item in planned.ablations))]
    reject_if([f"The name {name} is taken." for name in names if names.count(name) > 1])
    faults = sweep_faults(amend(plan, _amendment(planned, plan)), None)
    reject_if([fault for fault in faults if fault not in sweep_faults(plan, None)])
    return planned


def _accept_ablations(_ctx: StageContext, edited: Ablations, _current: Ablations, evidence: Evidence) -> Ablations:
    return _checked(edited, evidence.required_plan)


def _why_none(evidence: Evidence, winners: list[str], room: int) -> str:
    if evidence.blocks:
        return "A collapse check blocks the measurements."
    if not winners:
        return "No proposed condition gave a positive result."
    return "" if room > 0 else "The plan already holds as many as this effort allows."


@stage("ablation_plan", "Plan the ablations", accept_edit=_accept_ablations, needs_sweep=True)
async def ablation_plan(ctx: StageContext, evidence: Evidence) -> Ablations:
    trials, plan = Trials.load(ctx.root, evidence), evidence.required_plan
    winners = _winners(trials)
    room = ctx.settings.preset.ablations - sum(condition.role == "ablation" for condition in plan.conditions)
    if reason := _why_none(evidence, winners, room):
        ctx.note(f"No ablation was added. {reason}")
        return Ablations(reason=reason, ablations=[])

    def check(planned: Ablations) -> None:
        if len(planned.ablations) > room or any(item.of not in winners for item in planned.ablations):
            raise Unacceptable(f"Give at most {room} ablations, each of one of: {', '.join(winners)}.")
        _checked(planned, plan)

    material = {
        "plan": plan,
        "code": code_listing(evidence),
        "results": briefing(trials),
        "winners": winners,
        "most_ablations": room,
    }
    asker = ctx.asker.seeing(trials.fingerprint())
    return await asker.ask("ablations", "ablation-design", material, returns=Ablations, check=check)


@stage("ablation_run", "Run the ablations", accept_edit=accept_explanation, needs_sweep=True)
async def ablation_run(ctx: StageContext, evidence: Evidence, planned: Ablations, plan: Plan) -> Evidence:
    if not planned.ablations:
        return evidence
    async with ctx.open_experiment() as context:
        extended = await refine(context, evidence, _REQUEST, _amendment(planned, evidence.required_plan))
        if evidence.notebooks and extended.results != evidence.results:
            extended = with_new_sweep(context, evidence, extended)
            brief = {"topic": ctx.topic, "request": _NEW_ROWS}
            extended = await with_further_analysis(context.within("analysis"), extended, plan, brief, new_rows=True)
            publish_notebook(ctx.root, extended, ctx.note)
        elif evidence.notebooks:
            extended = evidence.model_copy(update={"history": extended.history})
    measured = set(Trials.load(ctx.root, extended).summaries()["condition"])
    if missing := [item.condition.name for item in planned.ablations if item.condition.name not in measured]:
        ctx.note(f"These ablations could not be measured: {', '.join(missing)}.")
    return extended
