"""Idea discovery: from a topic to ranked ideas, one refined proposal and its experiment plan."""

from dataclasses import replace
from typing import Any

from arc_jupyter.errors import DeadEnd, Unacceptable
from arc_jupyter.experiment.context import planning_guide
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.pipeline import research
from arc_jupyter.pipeline.contract import Process, StageContext, stage
from arc_jupyter.pipeline.material import own_work
from arc_jupyter.pipeline.stages import design
from arc_jupyter.schema.discovery import Goal
from arc_jupyter.schema.ideas import Deliverables, IdeaBoard, Method, MethodReview, Proposal, RefinementRound
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import Settings
from arc_jupyter.workflows.ideas.board import idea_filter, idea_generation, remember_ideas, survivors
from arc_jupyter.workflows.ideas.critique import after_pilots, case_for, idea_critique, novelty_check
from arc_jupyter.workflows.ideas.pilots import idea_pilots
from arc_jupyter.workflows.ideas.report import proposal_markdown
from arc_jupyter.workflows.plan_file import plan_text

ACCEPTED_AT = 9
_AFTER_A_PILOT = (
    "The idea was chosen after a pilot analysis of the same data, so these analyses do not confirm it independently."
)


def _numbered(method: Method) -> None:
    if [item.id for item in method.hypotheses] != [f"H{n}" for n in range(1, len(method.hypotheses) + 1)]:
        raise Unacceptable("Number the hypotheses H1, H2 and so on.")


def _is_accepted(review: MethodReview) -> bool:
    return review.score >= ACCEPTED_AT and review.readiness == "ready" and not review.drift


def _independence(asker: Asker) -> str:
    reviewers = sorted(asker.answered_by["reviewer"])
    independent = is_cross_family(reviewers, asker.answered_by["executor"])
    return f"{', '.join(reviewers)} ({'another model family' if independent else 'not an independent review'})"


@stage("proposal_refinement", "Refine the proposal")
async def proposal_refinement(ctx: StageContext, goal: Goal, board: IdeaBoard) -> Proposal:
    """Each review starts fresh: it sees the problem and this round's method, and no account of what changed."""
    chosen = survivors(board)[0]
    problem, asker = chosen.idea.problem, after_pilots(ctx, board)
    shared = {"frozen_problem": problem, "hardware": goal.hardware, "seconds_for_all_trials": ctx.settings.time_budget}
    brief = {
        "harness": planning_guide(),
        "idea": case_for(chosen),
        "critique": chosen.critique,
        **own_work(ctx.settings),
    }
    rounds: list[RefinementRound] = []
    stopped = "the limit on rounds was reached"
    for number in range(1, ctx.settings.preset.refinement_rounds + 1):
        material = shared | brief | {"last_round": rounds[-1] if rounds else None}
        method = await asker.ask(f"{number}/method", "proposal-method", material, returns=Method, check=_numbered)
        shown = method.model_dump(exclude={"hypotheses": {"__all__": {"novelty", "feasibility", "impact"}}})
        review = await asker.ask(
            f"{number}/review", "proposal-review", shared | {"method": shown}, returns=MethodReview, role="reviewer"
        )
        rounds.append(RefinementRound(method=method, review=review))
        if _is_accepted(review):
            stopped = "the reviewer accepted it"
            break
    faithful = [(number, item.review) for number, item in enumerate(rounds, 1) if not item.review.drift]
    if not faithful:
        raise DeadEnd(f"Every round drifted from the problem: {problem}", "Resume to try afresh, or add guidance.")
    kept, review = max(faithful, key=lambda item: (_is_accepted(item[1]), item[1].score, item[0]))
    if not _is_accepted(review):
        ctx.note(f"The reviewer did not accept the proposal. Its best score was {review.score} of 10.")
    ctx.signals["quality"] = review.score / 10
    return Proposal(
        voices=[],
        hypotheses=rounds[kept - 1].method.hypotheses,
        idea=chosen.idea.id,
        problem=problem,
        rounds=rounds,
        kept=kept,
        stopped_because=stopped,
        reviewer=_independence(asker),
    )


async def plan_proposal(ctx: StageContext, goal: Goal, debate: Proposal, board: IdeaBoard) -> Plan:
    ctx.tell(method=debate.best.method.approach, open_weaknesses=debate.best.review.weaknesses)
    plan = Plan.model_validate(await design.experiment_design.run(ctx, goal=goal, debate=debate))
    piloted = [item.pilot.evidence for item in board.candidates if item.pilot and item.pilot.evidence]
    has_seen_data = any(evidence.notebooks and not evidence.plan for evidence in piloted)
    if has_seen_data and _AFTER_A_PILOT not in plan.summary:
        plan.summary = f"{plan.summary} {_AFTER_A_PILOT}".strip()
    return plan


@stage("proposal_export", "Write the proposal")
async def proposal_export(
    ctx: StageContext, board: IdeaBoard, proposal: Proposal, plan: Plan, cards: Cards
) -> Deliverables:
    remember_ideas(ctx, board, cards)
    files = {
        "proposal.md": proposal_markdown(ctx.root, ctx.topic, board, proposal, plan, cards),
        "plan.json": plan_text(plan),
    }
    return Deliverables(files=[ctx.publish(name, text.encode()) for name, text in files.items()])


def process(_settings: Settings, inputs: dict[str, Any]) -> Process:
    return Process(
        name="ideas",
        stages=(
            *research.SURVEY,
            idea_generation,
            idea_filter,
            idea_pilots,
            novelty_check,
            idea_critique,
            proposal_refinement,
            replace(design.experiment_design, run=plan_proposal, applies=lambda _: True),
            proposal_export,
        ),
        gates={
            "idea_filter": "idea_generation",
            "idea_critique": "idea_generation",
            "experiment_design": "proposal_refinement",
        },
        given={idea_pilots.name: None} if inputs.get("pilots") == 0 else {},
        briefs=dict.fromkeys(("topic_init", "problem_decompose"), "brief"),
    )
