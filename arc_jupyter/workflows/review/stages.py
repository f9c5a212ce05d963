"""The review workflow's stages."""

import asyncio
from base64 import b64encode
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from arc_jupyter.analysis.assignment import publish_notebook
from arc_jupyter.assurance.claims.objections import judge_manuscript
from arc_jupyter.assurance.ledger import claims_of_text
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.assurance.reviewer import ACCEPTING_SCORE, accepts
from arc_jupyter.assurance.submission import sections_of, with_sections
from arc_jupyter.errors import StageFailed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import read_if_present, read_record, read_text
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.paper.drawing.style import render
from arc_jupyter.pipeline.contract import Process, StageContext, stage
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.pipeline.review_round.further_work import Experiments
from arc_jupyter.pipeline.review_round.study_paper import StudyPaper
from arc_jupyter.pipeline.stages.experiments import iterative_refine
from arc_jupyter.pipeline.stages.imported import import_evidence
from arc_jupyter.pipeline.stages.literature import knowledge_extract
from arc_jupyter.pipeline.stages.publishing import export_publish, publish_evidence
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.claims import Readings
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.ideas import Deliverables
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review import Audits, ReviewLoop, Round
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings
from arc_jupyter.workflows.handover import received, taken_over
from arc_jupyter.workflows.review.latex import NUMBERS, engine_for, with_macros
from arc_jupyter.workflows.review.loop import Loop, deciding
from arc_jupyter.workflows.review.own_paper import OwnPaper

MANUSCRIPT = "manuscript.json"
READINGS = "readings.json"
ORIGINAL = "paper"
"""The folder in `inputs/` that holds the copy of a user's paper."""


def _manuscript(ctx: StageContext) -> Manuscript:
    return read_record(ctx.root / "inputs" / MANUSCRIPT, Manuscript)


def _paper(ctx: StageContext, evidence: Evidence | None, cards: Cards | None) -> StudyPaper | OwnPaper:
    if names := ctx.inputs.get("sources"):
        sections = [Section(heading=name, text=read_text(ctx.root / "inputs" / ORIGINAL / name)) for name in names]
        return OwnPaper(ctx, Experiments.of(ctx, evidence), sections, folder=ctx.root / "inputs" / ORIGINAL)
    given, read = received(ctx), read_if_present(ctx.root / "inputs" / READINGS, Readings)
    paper_inputs = PaperInputs(ctx, cards, given.synthesis, given.debate, evidence)
    paper = StudyPaper.of(paper_inputs, Draft(manuscript=_manuscript(ctx), readings=read.readings if read else []))
    return replace(paper, further=Experiments.of(ctx, evidence, given.plan))


def _chart(rounds: list[Round]) -> bytes:
    def draw(figure: Figure) -> None:
        figure.set_size_inches(4.5, 2)
        figure.set_layout_engine("constrained")
        axes, numbers = figure.subplots(), [done.number for done in rounds]
        axes.plot(numbers, [done.review.score for done in rounds], marker="o")
        axes.axhline(ACCEPTING_SCORE, color="grey", linestyle=":")
        axes.set(xlabel="Round", ylabel="Score", xticks=numbers, ylim=(0.5, 10.5))

    return render(draw, "png")


def _blockers(last: Round, loop: Loop) -> list[str]:
    found = [f"{item.location}: {item.problem}" for item in last.review.open_weaknesses if item.severity != "minor"]
    for record in last.audits:
        if record.state in BLOCKING:
            failures = [str(finding) for finding in record.findings if finding.effect == "fail"]
            found += failures or [f"The {record.name} audit is {record.state}."]
    if loop.unreported:
        found.append("The paper does not report the values that were measured for the reviewer.")
    return found


def _save(ctx: StageContext, done: Round) -> list[StoredFile]:
    stem = ctx.root / "review" / f"round-{done.number}"
    files = {".json": done.model_dump_json(indent=1)} | ({".diff": done.diff} if done.diff else {})
    return [ctx.publish(stem.with_suffix(suffix), f"{text}\n".encode()) for suffix, text in files.items()]


@stage("review_loop", "Review and revise")
async def review_loop(ctx: StageContext, evidence: Evidence | None, cards: Cards | None) -> ReviewLoop:
    given, on_compiling = _paper(ctx, evidence, cards), ""
    if isinstance(given, OwnPaper) and given.is_latex:
        given.engine, on_compiling = await asyncio.to_thread(engine_for, given.folder, given.texts())
    loop = Loop(given)
    saved: dict[int, list[StoredFile]] = {}
    stop = await loop.run(lambda done: saved.update({done.number: _save(ctx, done)}))
    paper, rounds = loop.paper, loop.rounds
    last, files = rounds[-1], [file for files in saved.values() for file in files]
    independent = is_cross_family({name for done in rounds for name in done.review.models}, paper.executors)
    blockers, registry, chart = _blockers(last, loop), paper.further.registry, _chart(rounds)
    draft = paper.finished(evidence) if isinstance(paper, StudyPaper) else None
    if paper.further.evidence is not evidence:
        publish_notebook(ctx.root, paper.further.evidence, ctx.note)
    scores = ", ".join(str(done.review.score) for done in rounds)
    lines = [f"Scores by round: {scores}. {stop}", *(f"Still open: {blocker}" for blocker in blockers)]
    lines.append(f"The reviews are machine-written, and {'' if independent else 'not '}cross-family.")
    if evidence is None:
        lines.append("No results were given, so the paper's own numbers were not checked.")
    if on_compiling:
        lines.append(on_compiling)
    for line in lines:
        ctx.note(line)
    report = {"summary.md": "\n\n".join(["# Review", *lines, ""]).encode(), "scores.png": chart}
    return ReviewLoop(
        rounds=rounds,
        accepted=accepts(deciding(last)),
        stop_reason=stop,
        blockers=blockers,
        cross_family=independent,
        ledger=claims_of_text(paper.findings, registry) if registry else [],
        sections=list(paper.sections) if isinstance(paper, OwnPaper) else sections_of(paper.manuscript),
        referring=paper.referring if isinstance(paper, OwnPaper) and paper.is_latex else {},
        manuscript=draft.manuscript if draft else None,
        readings=list(paper.readings) if isinstance(paper, OwnPaper) else paper.draft.readings,
        evidence=paper.further.evidence,
        chart=b64encode(chart).decode(),
        files=[*files, *(ctx.publish(f"review/{name}", content) for name, content in report.items())],
    )


@stage("final_results", "Results after the review")
async def final_results(ctx: StageContext, loop: ReviewLoop) -> Evidence:
    return Evidence.model_validate(loop.evidence)


@stage("revised_paper", "The revised paper")
async def revised_paper(ctx: StageContext, loop: ReviewLoop) -> Draft:
    manuscript = loop.manuscript or with_sections(_manuscript(ctx), loop.sections)
    if captions := failed_captions(Audits(records=loop.rounds[-1].audits), manuscript):
        raise StageFailed(
            f"The paper is not exported with a caption that failed its audit. {' '.join(captions)}",
            "Have it revised again: arc resume DIR --rerun review_loop",
        )
    registry = Registry.load(ctx.root, loop.evidence) if loop.evidence else None
    checked = judge_manuscript(manuscript, loop.readings, registry)
    return Draft(manuscript=manuscript, findings=checked.findings, readings=checked.readings)


def _saved_like(original: bytes, text: str) -> bytes:
    """With its line ends, and the blank lines around it, which in an included file end a paragraph."""
    written = original.decode("utf-8-sig").strip()
    if written.splitlines() == text.splitlines():
        return original
    return original.replace(
        written.encode(), text.strip().replace("\n", "\r\n" if b"\r\n" in original else "\n").encode(), 1
    )


@stage("export_publish", "Export the revised copy")
async def export_copy(ctx: StageContext, loop: ReviewLoop) -> Deliverables:
    original = ctx.root / "inputs" / ORIGINAL
    contents = {p.relative_to(original).as_posix(): p.read_bytes() for p in original.rglob("*") if p.is_file()}
    texts = {section.heading: section.text for section in loop.sections}
    if loop.referring and loop.evidence:
        earlier = contents.get(NUMBERS, b"").decode()
        texts |= with_macros(texts, loop.referring, Registry.load(ctx.root, loop.evidence), earlier)
    contents |= {name: _saved_like(contents.get(name, b"\n"), text) for name, text in texts.items()}
    files = [ctx.publish(f"paper/{name}", contents[name]) for name in sorted(contents)]
    return Deliverables(files=[*files, *(publish_evidence(ctx, loop.evidence) if loop.evidence else ())])


def process(_settings: Settings, inputs: dict[str, Any]) -> Process:
    if "sources" in inputs:
        stages = [import_evidence, review_loop, replace(final_results, applies=import_evidence.applies), export_copy]
    else:
        measured = "evidence" in inputs["given"]
        stages = [knowledge_extract] if "cards" in inputs["given"] else []
        stages += [iterative_refine, review_loop, final_results] if measured else [review_loop]
        stages += [revised_paper, export_publish]
    given = taken_over({"cards", "evidence"}.intersection(inputs.get("given", [])))
    return Process(name="review", stages=stages, gates={"review_loop": "review_loop"}, given=given)
