"""Stand-alone skills as a process, a stage for each. One skill alone is a workflow of one step."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic import BaseModel

from arc_jupyter.errors import DeadEnd, Unacceptable, reject_if
from arc_jupyter.journal.history import History
from arc_jupyter.pipeline.contract import Process, Stage, StageContext
from arc_jupyter.pipeline.material import card_notes
from arc_jupyter.pipeline.memory import earlier_work
from arc_jupyter.pipeline.stages import literature
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.discovery import QuestionTree
from arc_jupyter.schema.literature import Card, Cards
from arc_jupyter.settings import Settings
from arc_jupyter.skills.loader import read_short_text
from arc_jupyter.skills.workflow_file import SkillStep, stage_name
from arc_jupyter.workflows.skills.output import SkillOutput, SkillResult, title_of
from arc_jupyter.workflows.skills.snapshot import Snapshot, open_snapshot

_GIVEN = ("parameters", "hypotheses", "plan", "earlier_steps", "wiki")
_LONGEST_SUBJECT = 2000


def process(_settings: Settings, inputs: Mapping[str, Any]) -> Process:
    steps = [SkillStep.model_validate(step) for step in inputs["steps"]]
    gates = {stage_name(step.name): stage_name(step.name) for step in steps if step.pause}
    return Process(name="skills", stages=[_stage(step) for step in steps], gates=gates)


def _stage(step: SkillStep) -> Stage:
    async def run(ctx: StageContext) -> SkillResult:
        snapshot = open_snapshot(ctx, step.signature)
        material, cards = await _gather(ctx, step, snapshot)
        output = SkillOutput(ctx, step, snapshot, cards, search_gaps=list(ctx.journal.notes))
        asker = ctx.asker.seeing(output.registry.fingerprint()) if output.registry else ctx.asker

        claims = output.claim_check(asker, {name: material.get(name) for name in _GIVEN})
        tries, known = count(1), list[Reading]()

        async def check(reply: BaseModel) -> None:
            content = output.checked(reply)
            output.render(content)
            checked = await claims.run(output.parts(content), known, step=f"claims_{next(tries)}")
            known[:] = checked.readings
            reject_if(checked.problems)

        reply = await asker.ask("reply", step.skill, material, returns=output.reply_type, check=check)
        return output.publish(reply)

    def accept_edit(ctx: StageContext, edited: SkillResult, current: SkillResult) -> SkillResult:
        if edited.model_copy(update={"content": current.content}) != current:
            raise Unacceptable("Only `content` can be edited.", "Leave the rest as it was.")
        output = SkillOutput(ctx, step, open_snapshot(ctx, step.signature), current.cards, current.search_gaps)
        reply = output.reply_type.model_validate(edited.content)
        parts = output.parts(output.checked(reply))
        reject_if(output.claim_check(ctx.asker, {}).untraceable(parts, output.parts(current.content)))
        return output.publish(reply)

    return Stage(stage_name(step.name), title_of(step.name), run, accept_edit)


def document_name(step: SkillStep, parameter: str) -> str:
    """Where under `inputs/` the text of a file parameter is kept."""
    return f"parameters/{step.name}/{parameter}.txt"


async def _gather(
    ctx: StageContext, step: SkillStep, snapshot: Snapshot | None
) -> tuple[dict[str, object], list[Card]]:
    """The prompt's material, and the papers that the reply may cite."""
    tools = step.signature.allowed_tools
    earlier = {name: _result(ctx, name) for name in [*step.uses, *(name for name, _ in step.links.values())]}
    parameters = {name: _value(ctx, step, name, earlier) for name in step.signature.parameters}
    about = replace(ctx, topic=str(next(iter(parameters.values()), "") or ctx.topic)[:_LONGEST_SUBJECT])
    searched = await _read_literature(about) if "literature" in tools else []
    inherited = [card for result in earlier.values() for card in result.cards]
    by_key = {card.paper.key: card for card in [*(snapshot.cards if snapshot else []), *searched, *inherited]}
    material: dict[str, object] = {
        "format": ctx.asker.skills.get("output-format").instructions,
        **(snapshot.material(with_exhibits=bool(step.signature.pdf)) if snapshot else {}),
        "papers": card_notes(Cards(cards=list(by_key.values()))),
        "search_gaps": list(ctx.journal.notes),
        "wiki": await earlier_work(about) if "wiki" in tools else "",
        "earlier_steps": {name: earlier[name].filled for name in step.uses},
        "parameters": parameters,
    }
    return material, list(by_key.values())


def _result(ctx: StageContext, step: str) -> SkillResult:
    attempt = History(ctx.root)[stage_name(step)].current
    assert attempt is not None
    return attempt.output(SkillResult)


def _value(ctx: StageContext, step: SkillStep, name: str, earlier: dict[str, SkillResult]) -> object:
    if name in step.links:
        source, field = step.links[name]
        return earlier[source].filled[field]
    if step.signature.parameters[name].type == "file" and step.values[name]:
        return read_short_text(ctx.root / "inputs" / document_name(step, name))
    return step.values[name]


async def _read_literature(ctx: StageContext) -> list[Card]:
    """Stages 3 to 6 of a study, about this skill's subject."""
    ctx = replace(ctx, asker=ctx.asker.within("literature"), guidance=())
    tree = QuestionTree.model_construct(questions=[])
    try:
        candidates = await literature.literature_collect.run(ctx, await literature.search_strategy.run(ctx, tree))
        shortlist = await literature.literature_screen.run(ctx, tree, candidates)
    except DeadEnd as error:
        remedy = "Resume when a literature service can be asked, or add your own papers with --library FILE.bib."
        raise DeadEnd(error.message, remedy) from error
    cards = await literature.knowledge_extract.run(ctx, shortlist)
    assert isinstance(cards, Cards)
    return cards.cards
