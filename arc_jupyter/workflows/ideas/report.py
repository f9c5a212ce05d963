"""`proposal.md`. Code lays it out, and takes every pilot value from that pilot's registry."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.markup import inert_line
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.figures import ResultTableSpec, SweepTableSpec, TableSpec
from arc_jupyter.schema.ideas import Candidate, IdeaBoard, Proposal
from arc_jupyter.schema.literature import Cards, Paper
from arc_jupyter.schema.plan import Plan

_DISCLOSURE = (
    "> Drafted by a language model with arc-jupyter. The tables of pilot results were measured and filled in by code. "
    "Everything else is a proposal or a model's opinion."
)


def proposal_markdown(root: Path, topic: str, board: IdeaBoard, proposal: Proposal, plan: Plan, cards: Cards) -> str:
    papers = {card.paper.key: card.paper for card in cards.cards}
    rejected = [candidate for candidate in board.candidates if candidate.rejected]
    blocks = [
        f"# {inert_line(board.standing[0].idea.title)}",
        _DISCLOSURE,
        _facts(Topic=topic, Problem=proposal.problem),
        *_method(proposal),
        *_plan(plan),
        "## Ranked ideas",
        *(block for n, item in enumerate(board.standing, 1) for block in _candidate(root, f"{n}. ", item, papers)),
        *(["## Rejected ideas"] if rejected else []),
        *(block for item in rejected for block in _candidate(root, "", item, papers)),
    ]
    return "\n\n".join(blocks) + "\n"


def _facts(**facts: str) -> str:
    return "\n".join(f"- **{name.replace('_', ' ')}:** {inert_line(text)}" for name, text in facts.items() if text)


def _list(title: str, items: Sequence[str]) -> list[str]:
    return [f"### {title}", "\n".join(f"- {inert_line(item)}" for item in items)] if items else []


def _table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """The rows are Markdown already."""
    lines = [list(map(inert_line, header)), ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _titles(papers: Iterable[Paper]) -> str:
    return "; ".join(f"{paper.title} ({paper.year or 'no date'})" for paper in papers)


def _method(proposal: Proposal) -> list[str]:
    method, review = proposal.best.method, proposal.best.review
    return [
        "## Method",
        *map(inert_line, method.approach),
        *_list("Hypotheses", [f"{h.id}: {h.statement} Refutation: {h.refutation}" for h in proposal.hypotheses]),
        *_list("Risks", method.risks),
        "### Review",
        _facts(
            Reviewer=proposal.reviewer,
            Scores_by_round=", ".join(
                f"{r.review.score}{' (drifted)' if r.review.drift else ''}" for r in proposal.rounds
            ),
            Shown_above=f"round {proposal.kept}, {review.readiness.replace('_', ' ')}",
            Stopped_because=proposal.stopped_because,
        ),
        *_list("Open weaknesses", review.weaknesses),
    ]


def _plan(plan: Plan) -> Iterator[str]:
    yield "## Plan"
    yield _facts(Design=plan.summary, Files=", ".join(source.location for source in plan.data))
    if plan.analyses:
        rows = (map(inert_line, (item.name, item.hypothesis, item.method)) for item in plan.analyses)
        yield _table(["Analysis", "For", "Method"], rows)
    if sweep := plan.sweep:
        yield _facts(
            Data=", ".join(dataset.label for dataset in sweep.datasets),
            Metrics=", ".join(metric.label for metric in sweep.metrics),
            Seeds=str(len(sweep.seeds)),
        )
        rows = (map(inert_line, (item.label, item.role, item.description)) for item in sweep.conditions)
        yield _table(["Condition", "Role", "Description"], rows)
    yield "The whole plan is in `plan.json`. To run it, give this folder to `arc experiment`."


def _candidate(root: Path, rank: str, candidate: Candidate, papers: dict[str, Paper]) -> Iterator[str]:
    idea, pilot, novelty, critique = candidate.idea, candidate.pilot, candidate.novelty, candidate.critique
    yield f"### {rank}{inert_line(idea.title)} ({idea.id})"
    yield _facts(
        Claim=idea.claim,
        Rejected=candidate.rejected,
        Method=idea.method,
        Builds_on=_titles(papers[key] for key in idea.papers),
        Novelty=f"{novelty.verdict}. {novelty.reason}" if novelty else "",
        Nearest_works=_titles(novelty.nearest) if novelty else "",
        Reviewer=f"{critique.score} of 10. {critique.objection} Remedy: {critique.remedy}" if critique else "",
        Pilot=f"{pilot.signal}. {pilot.reason}" if pilot else "none was run.",
    )
    if pilot and pilot.evidence:
        yield from _measurements(Registry.load(root, pilot.evidence), pilot.evidence)


def _measurements(registry: Registry, evidence: Evidence) -> Iterator[str]:
    """The sweep's means, and the estimate or table that each planned analysis turns on."""
    specs: list[TableSpec] = []
    if registry.trials:
        specs.append(SweepTableSpec(id="pilot", caption="Trials", metrics=registry.trials.metrics))
    names = (item.key or item.name for item in evidence.analyses)
    shown = registry.for_models().registered
    specs += [ResultTableSpec(id="pilot", caption=name, table=name) for name in names if name in shown]
    for spec in specs:
        try:
            table = build_table(spec, registry)
        except ArcError:  # too large to print; the file below has it
            continue
        rows = (
            [f"**{inert_line(cell.text)}**" if cell.bold else inert_line(cell.text) for cell in row]
            for row in table.rows
        )
        yield f"{inert_line(spec.caption)}. {inert_line(table.note)}".strip()
        yield _table(table.header, rows)
    files = [*filter(None, [evidence.results]), *(notebook.file for notebook in evidence.notebooks)]
    yield f"Measurements: {', '.join(f'`{file.path}`' for file in files)}."
