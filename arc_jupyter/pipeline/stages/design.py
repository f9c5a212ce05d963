"""Stage 9: the plan that binds the experiments and says which analyses were planned."""

from dataclasses import replace

from pydantic import Field

from arc_jupyter.errors import reject_if
from arc_jupyter.experiment.context import planning_guide
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import own_work
from arc_jupyter.pipeline.plan_checks import completeness, plan_faults, sweep_only_faults
from arc_jupyter.sandbox.profiles import load_profile
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.discovery import Goal, HypothesisDebate
from arc_jupyter.schema.plan import Plan


class DesignReview(Record):
    changes: list[Text] = Field([], max_length=5)
    """The most valuable first. Empty if the plan can stand."""


async def _ask_for_plan(ctx: StageContext, goal: Goal, debate: HypothesisDebate, sweep_only: bool) -> Plan:
    settings, profile = ctx.settings, load_profile(ctx.settings)
    material = {
        "harness": planning_guide(),
        "domain": profile.model_dump(include={"name", "guidance", "packages", "baselines", "metrics"}),
        "topic": goal.topic,
        "scope": goal.scope,
        "brief": ctx.inputs.get("brief"),
        "hardware": goal.hardware,
        "limits": {
            "sweep_only": sweep_only or None,
            "seconds_for_all_trials": settings.time_budget,
            "seconds_for_the_notebook": None if sweep_only else settings.time_budget,
            "least_seeds": settings.seeds or settings.preset.seeds,
            "aim_for_baselines": settings.preset.baselines,
            "most_ablations": settings.preset.ablations,
        },
        **own_work(settings),
        "hypotheses": [item.model_dump(exclude={"novelty", "feasibility", "impact"}) for item in debate.hypotheses],
        "objections": [
            point for voice in debate.voices if voice.role == "contrarian" for point in voice.position.points
        ],
        "last_plan": ctx.previous,
    }

    def check(plan: Plan) -> None:
        unmet = [item.remedy for item in completeness(plan, debate, settings) if item.required and not item.met]
        reject_if([*plan_faults(plan, debate, settings), *(sweep_only_faults(plan) if sweep_only else []), *unmet])

    plan = await ctx.asker.ask("plan", "experiment-plan", material, returns=Plan, check=check)
    # A plan that follows a person's guidance is theirs to judge.
    if settings.effort != "lite" and not (sweep_only or ctx.guidance):
        shown = {
            name: material.get(name) for name in ("topic", "brief", "hardware", "limits", "user_data", "hypotheses")
        }
        draft = {"draft_plan": plan.model_dump(exclude_defaults=True)}
        review = await ctx.asker.ask("review", "design-review", shown | draft, returns=DesignReview, role="reviewer")
        if review.changes:
            again = material | draft | {"referee": review.changes}
            plan = await ctx.asker.ask("revised_plan", "experiment-plan", again, returns=Plan, check=check)
    checklist = completeness(plan, debate, settings)
    ctx.signals["quality"] = sum(item.met for item in checklist) / len(checklist)
    return plan


def _accept_plan(ctx: StageContext, edited: Plan, _current: Plan, debate: HypothesisDebate, **_inputs: object) -> Plan:
    """A person may choose a smaller study than a model may, but not an inconsistent one."""
    reject_if(plan_faults(edited, debate, ctx.settings))
    return edited


def accept_sweep(
    ctx: StageContext, edited: Plan, _current: Plan, debate: HypothesisDebate | None = None, **_inputs: object
) -> Plan:
    reject_if([*sweep_only_faults(edited), *plan_faults(edited, debate, ctx.settings)])
    return edited


@stage("experiment_design", "Design the study", accept_edit=_accept_plan, applies=lambda s: s.results is None)
async def experiment_design(ctx: StageContext, goal: Goal, debate: HypothesisDebate) -> Plan:
    return await _ask_for_plan(ctx, goal, debate, sweep_only=False)


async def plan_sweep(ctx: StageContext, goal: Goal, debate: HypothesisDebate) -> Plan:
    return await _ask_for_plan(ctx, goal, debate, sweep_only=True)


sweep_design = replace(experiment_design, title="Design the experiments", run=plan_sweep, accept_edit=accept_sweep)
"""For workflows whose later stages work on trials alone."""
