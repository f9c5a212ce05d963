"""Proposing ideas, turning the hopeless ones away, and keeping all of them in the wiki."""

from arc_jupyter.errors import ArcError, DeadEnd, Unacceptable, reject_if
from arc_jupyter.experiment.context import planning_guide
from arc_jupyter.memory.wiki import Wiki
from arc_jupyter.memory.wiki_entries import Recorder
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import card_notes, own_work
from arc_jupyter.pipeline.memory import banned_ideas, earlier_work
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.schema.discovery import Goal, Synthesis
from arc_jupyter.schema.ideas import Candidate, Idea, IdeaBoard, Ideas
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.memory import IdeaNote, Status

LEAST_FEASIBILITY = 5


def _traced(ideas: Ideas, cards: Cards) -> Ideas:
    unknown = {key for idea in ideas.ideas for key in idea.papers} - {card.paper.key for card in cards.cards}
    problems = [f"No card has the key {key}." for key in sorted(unknown)]
    if len({idea.id for idea in ideas.ideas}) < len(ideas.ideas):
        problems.append("Two ideas have the same id. Number them I1, I2 and so on.")
    reject_if(problems)
    return ideas


@stage("idea_generation", "Generate ideas", accept_edit=lambda _ctx, edited, _old, cards, **_: _traced(edited, cards))
async def idea_generation(ctx: StageContext, goal: Goal, synthesis: Synthesis, cards: Cards) -> Ideas:
    count = ctx.settings.preset.ideas
    material = {
        "harness": planning_guide(),
        "topic": goal.topic,
        "brief": ctx.inputs.get("brief"),
        "scope": goal.scope,
        "hardware": goal.hardware,
        "seconds_for_all_trials": ctx.settings.time_budget,
        "cards": card_notes(cards, brief=True),
        "gaps": synthesis.gaps,
        **own_work(ctx.settings),
        "earlier_studies": await earlier_work(ctx),
        "last_ideas": [idea.claim for idea in ctx.previous.ideas] if isinstance(ctx.previous, Ideas) else None,
        "idea_count": count,
    }

    def check(ideas: Ideas) -> None:
        if len(ideas.ideas) != count:
            raise Unacceptable(f"Give {count} ideas, not {len(ideas.ideas)}.")
        _traced(ideas, cards)

    return await ctx.asker.ask("ideas", "idea-generation", material, returns=Ideas, check=check)


def accept_choice(_ctx: StageContext, edited: IdeaBoard, current: IdeaBoard, **_inputs: object) -> IdeaBoard:
    """A person orders, rejects and restores ideas. What was proposed, measured and said of each is a record."""

    def records(board: IdeaBoard) -> list[str]:
        return sorted(candidate.model_dump_json(exclude={"rejected"}) for candidate in board.candidates)

    if records(edited) != records(current):
        raise Unacceptable(
            "Only the order of the ideas and their `rejected` reasons can be changed here.",
            "To reword or add an idea, edit idea_generation.",
        )
    return edited


def _obstacle(idea: Idea, budget: float) -> str:
    if idea.feasibility < LEAST_FEASIBILITY:
        return f"Its feasibility was rated {idea.feasibility} of 10."
    if idea.seconds > budget:
        return f"Its computing was estimated at {idea.seconds:g} s, and the time budget is {budget:g} s."
    return ""


@stage("idea_filter", "Filter the ideas", accept_edit=accept_choice)
async def idea_filter(ctx: StageContext, ideas: Ideas) -> IdeaBoard:
    banned = await banned_ideas(ctx, {idea.id: idea.claim for idea in ideas.ideas})
    return IdeaBoard(
        candidates=[
            Candidate(idea=idea, rejected=banned.get(idea.id) or _obstacle(idea, ctx.settings.time_budget))
            for idea in sorted(ideas.ideas, key=lambda idea: -(idea.impact + idea.feasibility))
        ]
    )


def survivors(board: IdeaBoard) -> list[Candidate]:
    """The standing ideas. Raises DeadEnd if there is none."""
    if not board.standing:
        reasons = " ".join(f"{item.idea.id}: {item.rejected}" for item in board.candidates)
        raise DeadEnd(
            f"Every idea was turned away. {reasons}",
            "Ask for others: arc resume DIR --rerun idea_generation --guidance TEXT",
        )
    return board.standing


def _wiki_note(candidate: Candidate) -> IdeaNote:
    idea, pilot = candidate.idea, candidate.pilot
    status: Status = "rejected" if candidate.rejected else "open"
    reason = candidate.rejected
    if pilot and pilot.signal != "failed":
        status, reason = pilot.signal, f"In a pilot: {pilot.reason}"
    return IdeaNote(statement=idea.claim, detail=idea.method, status=status, reason=reason, papers=idea.papers)


def remember_ideas(ctx: StageContext, board: IdeaBoard, cards: Cards) -> None:
    """Memory is advice, so a wiki that cannot be written is reported and does not stop the study."""
    if not ctx.settings.memory:
        return
    try:
        recorder = Recorder(Wiki(ctx.settings.home), ctx.study_id, MemoryFilter(ctx.settings))
        recorder.ideas(map(_wiki_note, board.candidates), cards)
    except ArcError as error:
        ctx.note(f"The ideas were not written to the wiki: {error.message}")
