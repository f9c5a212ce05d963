"""What a study takes from earlier ones and leaves for later ones, in lessons and in the wiki."""

from collections.abc import Mapping
from contextlib import suppress

from pydantic import BaseModel

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.expectations import results_by_hypothesis
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.attempts import Attempt
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.history import History
from arc_jupyter.journal.steps import read_steps
from arc_jupyter.memory.bans import screen_ideas
from arc_jupyter.memory.wiki import Wiki
from arc_jupyter.memory.wiki_entries import Recorder
from arc_jupyter.paper.markup import fill
from arc_jupyter.pipeline.contract import StageContext, latest_output
from arc_jupyter.pipeline.session import Session
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Exchange
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.memory import MENDED_STEP, Lesson, MendedCell


def lessons_for(session: Session, stage: str) -> list[str]:
    if not session.settings.memory:
        return []
    manifest = session.manifest
    return [lesson.advice for lesson in session.lessons.relevant(stage, manifest.topic, exclude_study=manifest.id)]


def remember_failure(session: Session, stage: str, error: ArcError) -> None:
    if session.settings.memory:
        with suppress(ArcError):  # the stage's own failure is the one to report
            session.lessons.add(*session.learner.from_failure(stage, error.message))


def remember_attempt(
    session: Session, history: History, attempt: Attempt, ctx: StageContext, output: BaseModel
) -> None:
    """Memory is advice, so a store that cannot be written is reported and does not stop the study."""
    if not session.settings.memory:
        return
    try:
        session.lessons.add(*_lessons_of(session, attempt, ctx, output))
        _record(session, history, output)
    except ArcError as error:
        ctx.note(f"The lessons and the wiki were not updated: {error.message}")


def _lessons_of(session: Session, attempt: Attempt, ctx: StageContext, output: BaseModel) -> list[Lesson]:
    learner = session.learner
    lessons = [lesson for problem in _rejections(attempt) for lesson in learner.from_rejection(attempt.stage, problem)]
    lessons += _from_mended_cells(session, attempt)
    if ctx.going_back:
        lessons += learner.from_going_back(ctx.going_back)
    if isinstance(output, Evidence):
        lessons += learner.from_evidence(output)
    return lessons


def _from_mended_cells(session: Session, attempt: Attempt) -> list[Lesson]:
    steps = (step for step in read_steps(attempt.folder) if step.kind == "local" and f"/{MENDED_STEP}/" in step.name)
    cells = (MendedCell.model_validate(step.result) for step in steps)
    return [lesson for cell in cells for lesson in session.learner.from_mended_cell(attempt.stage, cell)]


def _rejections(attempt: Attempt) -> list[str]:
    """The first problem for which each skill's reply was sent back."""
    exchanges = (Exchange.model_validate(step.result) for step in read_steps(attempt.folder) if step.kind == "model")
    corrections = {exchange.skill: exchange.messages[-1].text for exchange in exchanges if len(exchange.messages) > 1}
    return [text.splitlines()[1] for text in corrections.values()]


def _record(session: Session, history: History, output: BaseModel) -> None:
    recorder = Recorder(Wiki(session.settings.home), session.manifest.id, MemoryFilter(session.settings))
    process = session.process
    if isinstance(output, Cards):
        recorder.cards(output)
    elif isinstance(output, Synthesis) and (cards := latest_output(process, history, Cards)):
        recorder.synthesis(output, cards)
    elif isinstance(output, HypothesisDebate):
        recorder.hypotheses(output)
    elif isinstance(output, Evidence):
        recorder.experiment(output)
    elif isinstance(output, Analysis) and (evidence := latest_output(process, history, Evidence)):
        registry = Registry.load(session.root, evidence)
        mixed = [name for name, seen in results_by_hypothesis(registry).items() if {"met", "contradicted"} <= seen]
        debate = latest_output(process, history, HypothesisDebate)
        recorder.analysis(output, evidence, debate, lambda text: fill(text, registry), mixed)


class Recalled(Record):
    pack: str = ""
    banned: dict[str, str] = {}


async def earlier_work(ctx: StageContext) -> str:
    """The wiki's query pack. It is journaled, as the wiki may change before a resume."""

    async def read() -> Recalled:
        wiki = Wiki(ctx.settings.home)
        return Recalled(pack=wiki.query_pack(ctx.topic, ctx.study_id) if ctx.settings.memory else "")

    return (await ctx.journal.step("wiki", "local", read, Recalled)).pack


async def banned_ideas(ctx: StageContext, ideas: Mapping[str, str]) -> dict[str, str]:
    """The reason, by id, for each idea that an earlier study refuted.

    Recorded like a literature reply: a replay has another wiki, and must turn the same ideas away.
    """
    name = f"bans/{digest(ideas)[:8]}"

    async def screen() -> Recalled:
        if not ctx.settings.memory:
            return Recalled()
        wiki = Wiki(ctx.settings.home)
        return Recalled(banned=await screen_ideas(ctx.asker.within(name), wiki, ideas, exclude_study=ctx.study_id))

    banned = (await ctx.journal.step(name, "literature", screen, Recalled)).banned
    for idea, reason in banned.items():
        ctx.note(f"Turned away: “{ideas[idea]}” {reason}")
    return banned
