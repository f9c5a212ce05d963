"""Stages 1, 2, 7 and 8: from a topic to its questions, and from what is known to what is worth testing."""

from collections.abc import Mapping, Sequence

from arc_jupyter.errors import Unacceptable
from arc_jupyter.journal.waits import together
from arc_jupyter.models.asker import Asker, Check
from arc_jupyter.pipeline.contract import StageContext, as_edited, stage
from arc_jupyter.pipeline.material import card_notes, hypothesis_notes, own_work
from arc_jupyter.pipeline.memory import banned_ideas, earlier_work
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.schema.discovery import (
    Goal,
    Hardware,
    Hypotheses,
    Hypothesis,
    HypothesisDebate,
    Position,
    QuestionTree,
    Scope,
    Synthesis,
    Voice,
)
from arc_jupyter.schema.literature import Cards


def this_machine() -> Hardware:
    found = detect_hardware()
    return Hardware(cores=found.cores, memory_gb=round(found.memory_mb / 1024), gpus=[gpu.name for gpu in found.gpus])


@stage("topic_init", "Scope the topic", accept_edit=as_edited)
async def topic_init(ctx: StageContext) -> Goal:
    hardware = this_machine()
    material = {
        "topic": ctx.topic,
        "hardware": hardware,
        "seconds_for_all_trials": ctx.settings.time_budget,
        **own_work(ctx.settings),
    }
    return Goal(
        topic=ctx.topic, scope=await ctx.asker.ask("scope", "scope", material, returns=Scope), hardware=hardware
    )


@stage("problem_decompose", "Break down the problem", accept_edit=as_edited)
async def problem_decompose(ctx: StageContext, goal: Goal) -> QuestionTree:
    material = {"topic": goal.topic, "scope": goal.scope}
    return await ctx.asker.ask("questions", "questions", material, returns=QuestionTree)


async def hear_debate(
    asker: Asker,
    roles: Sequence[str],
    material: Mapping[str, object],
    check: Check[Position] | None = None,
    only_for: Mapping[str, Mapping[str, object]] | None = None,
) -> list[Voice]:
    """Each role is a skill and a step of the same name. A role that gives no answer fails the stage."""

    async def voice(role: str) -> Voice:
        own = {**material, **(only_for or {}).get(role, {})}
        return Voice(role=role, position=await asker.ask(role, role, own, returns=Position, check=check))

    return await together(map(voice, roles))


def _traced(synthesis: Synthesis, cards: Cards) -> Synthesis:
    cited = {key for theme in synthesis.themes for key in theme.papers}
    cited |= {key for gap in synthesis.gaps for key in gap.papers}
    if unknown := sorted(cited - {card.paper.key for card in cards.cards}):
        raise Unacceptable(f"No card has the key {', '.join(unknown)}.", "Name only the keys of the cards.")
    return synthesis


@stage("synthesis", "Find themes and gaps", accept_edit=lambda _ctx, edited, _current, cards: _traced(edited, cards))
async def synthesis(ctx: StageContext, cards: Cards) -> Synthesis:
    material = {"topic": ctx.topic, "cards": card_notes(cards)}
    return await ctx.asker.ask("synthesis", "synthesis", material, returns=Synthesis, check=lambda s: _traced(s, cards))


def _require_distinct_ids(hypotheses: list[Hypothesis]) -> None:
    if len({hypothesis.id for hypothesis in hypotheses}) < len(hypotheses):
        raise Unacceptable("Two hypotheses have the same id.", "Number them H1, H2 and so on.")


def _accept_hypotheses(
    _ctx: StageContext, edited: HypothesisDebate, current: HypothesisDebate, **_inputs: object
) -> HypothesisDebate:
    _require_distinct_ids(edited.hypotheses)
    if edited.voices != current.voices:
        raise Unacceptable("What the debaters said is a record, and cannot be changed.", "Edit the hypotheses.")
    return edited


@stage("hypothesis_gen", "Debate the hypotheses", accept_edit=_accept_hypotheses)
async def hypothesis_gen(ctx: StageContext, goal: Goal, synthesis: Synthesis) -> HypothesisDebate:
    """Argue over the literature's gaps until refutable hypotheses remain."""
    material = {
        "topic": goal.topic,
        "scope": goal.scope.model_dump(exclude={"success_criteria"}),
        "hardware": goal.hardware,
        "seconds_for_all_trials": ctx.settings.time_budget,
        "gaps": synthesis.gaps,
        **own_work(ctx.settings),
        "earlier_studies": await earlier_work(ctx),
        "ruled_out": [back.reason for back in ctx.returns if back.cause == "pivot"],
        "last_hypotheses": hypothesis_notes(ctx.previous) if isinstance(ctx.previous, HypothesisDebate) else None,
    }
    voices = await hear_debate(ctx.asker, ("innovator", "pragmatist", "contrarian"), material)

    async def check(merged: Hypotheses) -> None:
        _require_distinct_ids(merged.hypotheses)
        if banned := await banned_ideas(ctx, {item.id: item.statement for item in merged.hypotheses}):
            raise Unacceptable("\n".join(f"{name}: {reason}" for name, reason in banned.items()), "Replace it.")

    merged = await ctx.asker.ask(
        "synthesizer", "hypotheses", material | {"debate": voices}, returns=Hypotheses, check=check
    )
    scale = 10 * len(merged.hypotheses)
    ctx.signals["quality"] = sum(item.feasibility + item.impact for item in merged.hypotheses) / scale / 2
    ctx.signals["novelty_risk"] = 1 - sum(item.novelty for item in merged.hypotheses) / scale
    if merged.confidence is not None:
        ctx.signals["self_confidence"] = merged.confidence
    return HypothesisDebate(voices=voices, hypotheses=merged.hypotheses, disagreements=merged.disagreements)
