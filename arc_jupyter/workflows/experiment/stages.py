"""The experiment bridge: from a plan to its analyses, its measurements and their ablations."""

import csv
import io
from dataclasses import astuple, dataclass, fields
from typing import Any

import pandas as pd
from pydantic import Field

from arc_jupyter.errors import Unacceptable
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.pipeline import research
from arc_jupyter.pipeline.contract import Process, StageContext, as_edited, stage
from arc_jupyter.pipeline.stages import design, discovery, experiments
from arc_jupyter.pipeline.stages.publishing import publish_evidence
from arc_jupyter.sandbox.trials import PlannedTrial, TrialStore, planned_trials
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.discovery import Hypothesis, HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.experiment import Implementation
from arc_jupyter.schema.ideas import Deliverables
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import Settings
from arc_jupyter.workflows.experiment.ablations import ablation_plan, ablation_run
from arc_jupyter.workflows.handover import taken_over
from arc_jupyter.workflows.plan_file import plan_text

_LEAST_SLOW_SECONDS = 1
"""Shorter trials double their time by chance."""


@dataclass(frozen=True)
class _Run:
    condition: str
    dataset: str
    seed: int
    role: str
    status: str
    seconds: float | None
    estimated_seconds: float | None
    slow: bool
    levels: str


def _runs(ctx: StageContext, evidence: Evidence, implementation: Implementation) -> list[_Run]:
    store = TrialStore(ctx.root, ctx.journal)
    frame = Trials.load(ctx.root, evidence).to_frame()
    between = [factor.name for factor in evidence.required_plan.factors if not factor.within_trial]
    keys = {}
    for row in frame.drop_duplicates(["condition", "dataset", "seed", *between]).to_dict("records"):
        levels = tuple((name, row[name]) for name in between if pd.notna(row[name]))
        keys[PlannedTrial(row["condition"], row["dataset"], row["seed"], levels)] = row["trial"]
    failed = {PlannedTrial.of(trial): trial for trial in evidence.failures}
    roles = {condition.name: condition.role for condition in evidence.required_plan.conditions}
    estimates = {
        (cost.condition, cost.dataset, *cost.levels.items()): round(cost.seconds, 3) for cost in implementation.costs
    }
    runs = []
    for cell in planned_trials(evidence.required_plan):
        trial = failed.get(cell) or store.get(keys.get(cell, ""))
        # Only a trial that was told to stop early has measurements and no stored result.
        status, seconds = (trial.status, round(trial.seconds, 3)) if trial else ("stopped_early", None)
        estimate = estimates.get((cell.condition, cell.dataset, *cell.levels))
        slow = seconds is not None and estimate is not None and seconds > max(2 * estimate, _LEAST_SLOW_SECONDS)
        at = ", ".join(f"{name} = {level}" for name, level in cell.levels)
        runs.append(_Run(*cell[:3], roles[cell.condition], status, seconds, estimate, slow, at))
    return runs


def _tracker(ctx: StageContext, evidence: Evidence, implementation: Implementation) -> str:
    runs = _runs(ctx, evidence, implementation)
    if slow := sum(run.slow for run in runs):
        ctx.note(f"{slow} of {len(runs)} trials took more than twice their estimate. They are marked in runs.csv.")
    tracker = io.StringIO()
    csv.writer(tracker).writerows([[field.name for field in fields(_Run)], *map(astuple, runs)])
    return tracker.getvalue()


@stage("results_export", "Export results and code")
async def results_export(
    ctx: StageContext, evidence: Evidence, plan: Plan, implementation: Implementation | None
) -> Deliverables:
    texts = {"runs.csv": _tracker(ctx, evidence, implementation)} if implementation else {}
    texts["plan.json"] = plan_text(plan.model_copy(update={"sweep": evidence.plan}))
    for flag in evidence.flags:
        ctx.note(flag.message)
    files = [ctx.publish(name, text.encode()) for name, text in texts.items()]
    return Deliverables(files=[*files, *publish_evidence(ctx, evidence)])


class Stated(Record):
    hypotheses: list[Hypothesis] = Field(min_length=1, max_length=4)


@stage("hypothesis_gen", "State the hypotheses", accept_edit=as_edited)
async def stated_hypotheses(ctx: StageContext) -> HypothesisDebate:
    def check(stated: Stated) -> None:
        if len({item.id for item in stated.hypotheses}) < len(stated.hypotheses):
            raise Unacceptable("Number the hypotheses H1, H2 and so on.")

    material = {"researchers_plan": ctx.inputs["researchers_plan"]}
    stated = await ctx.asker.ask("hypotheses", "plan-hypotheses", material, returns=Stated, check=check)
    return HypothesisDebate(voices=[], hypotheses=stated.hypotheses)


def process(_settings: Settings, inputs: dict[str, Any]) -> Process:
    given = [] if "researchers_plan" in inputs else inputs.get("given", ["plan"])
    planning = [discovery.topic_init] if not given else []
    planning += [stated_hypotheses] if not given or "debate" in given else []
    return Process(
        name="experiment",
        stages=(
            *planning,
            design.experiment_design,
            *research.SWEEP,
            experiments.iterative_refine,
            ablation_plan,
            ablation_run,
            results_export,
        ),
        gates={name: name for name in ("experiment_design", "code_generation", "ablation_plan")},
        given=taken_over(given),
        briefs=dict.fromkeys(("topic_init", "experiment_design"), "researchers_plan"),
    )
