"""Stage 9: the plan that binds the experiments."""

from arc_jupyter.assurance.drafts import reject_if
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import own_work
from arc_jupyter.pipeline.plan_checks import completeness, plan_faults
from arc_jupyter.sandbox.guide import planning_guide
from arc_jupyter.sandbox.profiles import load_profile
from arc_jupyter.schema.discovery import Goal, HypothesisDebate
from arc_jupyter.schema.plan import Sweep


def _accept_plan(
    _ctx: StageContext, edited: Sweep, _current: Sweep, debate: HypothesisDebate, **_inputs: object
) -> Sweep:
    """A person may choose a smaller study than a model may, but not an inconsistent one."""
    reject_if(plan_faults(edited, debate))
    return edited


@stage("experiment_design", "Design the experiments", accept_edit=_accept_plan, applies=lambda s: s.results is None)
async def experiment_design(ctx: StageContext, goal: Goal, debate: HypothesisDebate) -> Sweep:
    settings, profile = ctx.settings, load_profile(ctx.settings)
    least_seeds = settings.seeds or settings.preset.seeds
    material = {
        "harness": planning_guide(),
        "domain": profile.model_dump(include={"name", "guidance", "packages", "baselines", "metrics"}),
        "topic": goal.topic,
        "scope": goal.scope,
        "brief": ctx.inputs.get("brief"),
        "hardware": goal.hardware,
        "limits": {
            "seconds_for_all_trials": settings.time_budget,
            "least_seeds": least_seeds,
            "aim_for_baselines": settings.preset.baselines,
            "aim_for_at_most": {"datasets": settings.preset.datasets, "metrics": settings.preset.metrics},
            "most_ablations": settings.preset.ablations,
        },
        **own_work(settings),
        "hypotheses": [item.model_dump(exclude={"novelty", "feasibility", "impact"}) for item in debate.hypotheses],
        "last_plan": ctx.previous,
    }

    def check(plan: Sweep) -> None:
        unmet = [item.remedy for item in completeness(plan, debate, least_seeds) if item.required and not item.met]
        reject_if([*plan_faults(plan, debate), *unmet])

    plan = await ctx.asker.ask("plan", "experiment-plan", material, returns=Sweep, check=check)
    checklist = completeness(plan, debate, least_seeds)
    ctx.signals["quality"] = sum(item.met for item in checklist) / len(checklist)
    return plan
