"""Stage 9: the plan that binds the experiments, and whether it is consistent and enough."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic import Field

from arc_jupyter.errors import reject_if
from arc_jupyter.evidence.trials.resampling import least_seeds
from arc_jupyter.experiment.context import planning_guide
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import own_work
from arc_jupyter.sandbox.environment import requirement_problems
from arc_jupyter.sandbox.profiles import load_profile
from arc_jupyter.sandbox.sweep_checks import design_faults, plan_problems, split_faults
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.discovery import Goal, HypothesisDebate
from arc_jupyter.schema.plan import Plan, Sweep, planned_names
from arc_jupyter.settings import Settings

_IDENTIFIER = re.compile(r"[a-z][a-z0-9_]{0,59}")


@dataclass(frozen=True)
class Criterion:
    title: str
    met: bool
    remedy: str
    required: bool = True


def completeness(plan: Plan, debate: HypothesisDebate | None, settings: Settings) -> list[Criterion]:
    sweep = plan.sweep
    covered = {item.hypothesis for item in plan.analyses} | {test.hypothesis for test in (sweep.tests if sweep else [])}
    left_out = [item.id for item in (debate.hypotheses if debate else []) if item.id not in covered]
    remedy = f"Add an analysis or a test for {', '.join(left_out)}."
    criteria = [Criterion("An analysis or a test for each hypothesis", not left_out, remedy)]
    if sweep:
        for_resampling = max(map(least_seeds, sweep.datasets))
        least = settings.seeds or max(settings.preset.seeds, for_resampling)
        binding = bool(settings.seeds) or len(sweep.seeds) < for_resampling
        enough_seeds = sweep.deterministic or len(sweep.seeds) >= least
        has_baseline = any(condition.role == "baseline" for condition in sweep.conditions)
        criteria += [
            # The effort's number is advice. The user's is binding, and so is what a test of resamples needs.
            Criterion(f"At least {least} seeds", enough_seeds, f"Use at least {least} seeds.", binding),
            Criterion("A baseline", has_baseline, "Give a condition the role baseline.", required=False),
        ]
    return criteria


def plan_faults(plan: Plan, debate: HypothesisDebate | None, settings: Settings) -> list[str]:
    if plan.sweep is None and not plan.analyses:
        return ["The plan needs analyses, a sweep, or both."]
    return [
        *(sweep_faults(plan.sweep, debate) if plan.sweep else []),
        *(split_faults(plan.sweep, settings.data) if plan.sweep else []),
        *_analysis_faults(plan, debate),
        *_source_faults(plan, settings),
        *requirement_problems(plan.requirements),
    ]


def sweep_only_faults(plan: Plan) -> list[str]:
    return [] if plan.sweep and not plan.analyses else ["This plan must have a sweep, and no analyses."]


def sweep_faults(sweep: Sweep, debate: HypothesisDebate | None) -> list[str]:
    return [*_naming_faults(sweep), *_dangling_names(sweep, debate), *plan_problems(sweep), *design_faults(sweep)]


def _analysis_faults(plan: Plan, debate: HypothesisDebate | None) -> Iterator[str]:
    for name in sorted(planned_names(plan.analyses)):
        if not _IDENTIFIER.fullmatch(name):
            yield f"{name!r} cannot be a name: use lower-case letters, digits and underscores, starting with a letter."
    names = (name for item in plan.analyses for name in {item.name, item.key, *item.also_registers} if name)
    yield from (f"Two analyses register {name}." for name, times in Counter(names).items() if times > 1)
    hypotheses = {item.id for item in debate.hypotheses} if debate else set()
    for item in plan.analyses:
        if debate and item.hypothesis and item.hypothesis not in hypotheses:
            yield f"The analysis {item.name} is for {item.hypothesis}, and there is no such hypothesis."
        if item.expect.direction != "descriptive" and not item.key:
            yield f"The analysis {item.name} expects something, so `key` must name the estimate that decides it."
        if item.expect.direction == "within" and (item.expect.margin or 0) <= 0:
            yield f"The analysis {item.name} expects no difference, so it needs a margin above zero."


def _source_faults(plan: Plan, settings: Settings) -> Iterator[str]:
    given = [path.name for path in settings.data]
    for source in plan.data:
        if not source.is_download and source.location.split("/")[0] not in given:
            yield (
                f"{source.location!r} is neither a URL nor one of the user's files ({', '.join(given) or 'none'}). "
                "Data that code generates or a package ships needs no entry in `data`."
            )


def _naming_faults(plan: Sweep) -> Iterator[str]:
    names = [item.name for group in (plan.conditions, plan.datasets, plan.metrics) for item in group]
    for name, times in Counter(names).items():
        if not _IDENTIFIER.fullmatch(name) or name in ("setting", "vs"):
            yield f"{name!r} cannot be a name: use lower-case letters, digits and underscores, starting with a letter."
        if times > 1:
            yield f"The name {name} is used twice."
    for label, times in Counter(condition.label.casefold() for condition in plan.conditions).items():
        if times > 1:
            yield f"Two conditions have the label {label!r}."
    if len(set(plan.seeds)) < len(plan.seeds) or not all(0 <= seed < 2**31 for seed in plan.seeds):
        yield "Seeds must be distinct whole numbers from 0 to 2147483647."


def _dangling_names(plan: Sweep, debate: HypothesisDebate | None) -> Iterator[str]:
    used = {
        "condition": [name for test in plan.tests for name in (test.condition, test.against) if name]
        + [name for tie in plan.ties for name in tie.conditions],
        "data set": [name for test in plan.tests for name in test.datasets],
        "metric": [
            plan.primary_metric,
            *(test.metric for test in plan.tests),
            *(bound.metric for bound in plan.bounds),
        ],
        "hypothesis": [test.hypothesis for test in plan.tests] if debate else [],
    }
    known = {
        "condition": {item.name for item in plan.conditions},
        "data set": {item.name for item in plan.datasets},
        "metric": {item.name for item in plan.metrics},
        "hypothesis": {item.id for item in debate.hypotheses} if debate else set(),
    }
    for kind, names in used.items():
        yield from (
            f"The plan refers to the {kind} {name}, and has none of that name."
            for name in names
            if name not in known[kind]
        )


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
