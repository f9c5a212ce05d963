"""Whether the surviving ideas are new, and what a reviewer makes of them."""

from typing import Literal

from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.journal.files import digest
from arc_jupyter.literature.appraisal import most_promising, require_each_once
from arc_jupyter.literature.bibliographies import LIBRARY
from arc_jupyter.literature.library import read_library
from arc_jupyter.literature.merge import with_keys
from arc_jupyter.literature.search import latest_six_months, search
from arc_jupyter.literature.text import title_key
from arc_jupyter.models.asker import Asker
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.ideas import Candidate, Critique, Idea, IdeaBoard, Novelty
from arc_jupyter.schema.literature import Candidates, Paper
from arc_jupyter.workflows.ideas.board import accept_choice, survivors

_RESERVES = 2
"""Ideas that stay in the running beside those that can be piloted."""
_RECENT = 3
_SUMMARY_CHARACTERS = 600


class PriorWork(Record):
    id: str
    reason: Text
    closest: list[str]
    """Keys of the works that come closest."""
    verdict: Literal["novel", "incremental", "already done"]


class Comparisons(Record):
    comparisons: list[PriorWork]


class Critiques(Record):
    critiques: list[Critique]


def _substance(idea: Idea) -> dict[str, object]:
    """Without the proposer's own ratings, which would lead a judge."""
    return idea.model_dump(include={"id", "problem", "claim", "method", "prediction", "refutation"})


def case_for(candidate: Candidate) -> dict[str, object]:
    """What models are told of an idea. A pilot comes as code's verdict in words, so no model can retype its values."""
    pilot, novelty = candidate.pilot, candidate.novelty
    return _substance(candidate.idea) | {
        "pilot": pilot.model_dump(include={"signal", "reason"}) if pilot else "none was run",
        "novelty": novelty and novelty.verdict,
        "nearest_works": novelty and [paper.title for paper in novelty.nearest],
    }


def after_pilots(ctx: StageContext, board: IdeaBoard) -> Asker:
    return ctx.asker.seeing(digest({item.idea.id: item.pilot.signal for item in board.candidates if item.pilot}))


def _nearest(idea: Idea, papers: list[Paper], recent: list[Paper], count: int) -> tuple[list[Paper], set[str]]:
    """The closest in wording, and the keys of the recent among them. Those have places of their own."""
    words = f"{idea.query} {idea.claim}"
    close, titles = most_promising(papers, words, count), {title_key(paper.title) for paper in recent}
    known = {title_key(paper.title) for paper in close}
    others = [paper for paper in recent if title_key(paper.title) not in known]
    close += with_keys(most_promising(others, words, _RECENT), [paper.key for paper in close])
    return close, {paper.key for paper in close if title_key(paper.title) in titles}


def _novelty(comparison: PriorWork, nearest: list[Paper], searched: bool) -> Novelty:
    """A library can show that an idea is old. Only a search of the services can suggest that it is new."""
    nearest = sorted(nearest, key=lambda paper: paper.key not in comparison.closest)
    if searched or comparison.verdict == "already done":
        return Novelty(verdict=comparison.verdict, reason=comparison.reason, nearest=nearest)
    reason = f"No literature service returned a work for it. Against the papers at hand alone: {comparison.reason}"
    return Novelty(verdict="could not check", reason=reason, nearest=nearest)


@stage("novelty_check", "Check the ideas' novelty")
async def novelty_check(ctx: StageContext, board: IdeaBoard, surveyed: Candidates) -> IdeaBoard:
    standing, preset = survivors(board), ctx.settings.preset
    places = max(preset.pilots, ctx.inputs.get("pilots", 0)) + _RESERVES
    for candidate in standing[places:]:
        candidate.rejected = f"It was not among the {places} rated highest for impact and feasibility."
    finalists = {candidate.idea.id: candidate for candidate in standing[:places]}
    library = read_library(ctx.settings.library, ctx.note)
    period = await latest_six_months(ctx.journal)
    nearest, recent, searched = {}, {}, {}
    for name, candidate in finalists.items():
        journal, queries = ctx.journal.within(name), [candidate.idea.query]
        found = await search(journal, ctx.settings, queries, library=library)
        latest = await search(journal, ctx.settings, queries, period=period)
        searched[name] = any(paper.sources != [LIBRARY] for paper in [*found, *latest])
        nearest[name], recent[name] = _nearest(candidate.idea, found or surveyed.papers, latest, preset.nearest_works)

    def check(reply: Comparisons) -> None:
        require_each_once((item.id for item in reply.comparisons), finalists)
        for item in reply.comparisons:
            unknown = set(item.closest) - {paper.key for paper in nearest[item.id]}
            reject_if([f"{key} is not among the works given for {item.id}." for key in sorted(unknown)])
            if item.verdict != "novel" and not item.closest:
                raise Unacceptable(f"Name in `closest` the work that makes {item.id} {item.verdict}.")

    ideas = [
        _substance(candidate.idea) | {"works": [_glimpse(paper, recent[name]) for paper in nearest[name]]}
        for name, candidate in finalists.items()
    ]
    reply = await after_pilots(ctx, board).ask(
        "comparison", "idea-novelty", {"ideas": ideas}, returns=Comparisons, role="reviewer", check=check
    )
    for item in reply.comparisons:
        finalists[item.id].novelty = novelty = _novelty(item, nearest[item.id], searched[item.id])
        if novelty.verdict == "already done":
            finalists[item.id].rejected = f"It has been done: “{novelty.nearest[0].title}”. {novelty.reason}"
        elif novelty.verdict == "could not check":
            ctx.note(f"The novelty of {item.id} could not be checked: no literature service returned a work for it.")
    return board


def _glimpse(paper: Paper, recent: set[str]) -> dict[str, object]:
    summary = (paper.abstract or paper.note)[:_SUMMARY_CHARACTERS]
    return paper.model_dump(include={"key", "title", "year"}) | {"summary": summary, "recent": paper.key in recent}


def _merit(candidate: Candidate) -> tuple[bool, bool, int]:
    """A measurement outranks an opinion."""
    measured = candidate.pilot is not None and candidate.pilot.signal == "positive"
    return not candidate.rejected, measured, candidate.critique.score if candidate.critique else 0


@stage("idea_critique", "Critique and rank the ideas", accept_edit=accept_choice)
async def idea_critique(ctx: StageContext, board: IdeaBoard) -> IdeaBoard:
    standing = {candidate.idea.id: candidate for candidate in survivors(board)}
    reply = await after_pilots(ctx, board).ask(
        "critique",
        "idea-critique",
        {"topic": ctx.topic, "ideas": list(map(case_for, standing.values()))},
        returns=Critiques,
        role="reviewer",
        check=lambda reply: require_each_once((item.id for item in reply.critiques), standing),
    )
    for critique in reply.critiques:
        standing[critique.id].critique = critique
    ctx.signals["quality"] = max(critique.score for critique in reply.critiques) / 10
    return IdeaBoard(candidates=sorted(board.candidates, key=_merit, reverse=True))
