"""The review loop: review, audit, experiment and revise a copy, until code says to stop."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from arc_jupyter.assurance.claims.objections import judge_manuscript
from arc_jupyter.assurance.documents.reading import read_text
from arc_jupyter.assurance.ledger import claims_of_text
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.assurance.reviewer import ACCEPTING_SCORE, accepts, is_cross_family, reason_to_stop
from arc_jupyter.assurance.work import sections_of, with_sections
from arc_jupyter.errors import BudgetExceeded
from arc_jupyter.journal.files import read_if_present, read_record
from arc_jupyter.paper.drawing.style import render
from arc_jupyter.pipeline.contract import Process, StageContext, stage
from arc_jupyter.pipeline.outputs import publish, publish_evidence
from arc_jupyter.pipeline.stages.imported import import_evidence
from arc_jupyter.pipeline.stages.publishing import export_publish
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.claims import Readings
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.ideas import Deliverables
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review_loop import ReviewLoop, Round
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings
from arc_jupyter.workflows.handover import given_cards
from arc_jupyter.workflows.review_papers import ClaimReport, OwnPaper, Paper, StudyPaper
from arc_jupyter.workflows.review_rounds import Loop, deciding
from arc_jupyter.workflows.review_runs import Experiments
from arc_jupyter.workflows.write import given_evidence

MANUSCRIPT = "manuscript.json"
READINGS = "readings.json"
ORIGINAL = "paper"
"""The folder in `inputs/` that holds the copy of a user's paper."""


def _manuscript(ctx: StageContext) -> Manuscript:
    return read_record(ctx.root / "inputs" / MANUSCRIPT, Manuscript)


def _paper(ctx: StageContext, experiments: Experiments, cards: Cards | None) -> Paper:
    if names := ctx.inputs.get("sources"):
        texts = {name: read_text(ctx.root / "inputs" / ORIGINAL / name) for name in names}
        sections = [Section(heading=name, text=text) for name, text in texts.items()]
        return OwnPaper(sections, experiments.registry)
    manuscript = _manuscript(ctx)
    return StudyPaper(sections_of(manuscript), experiments.registry, manuscript, cards.cards if cards else [], ctx.root)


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
        failures = [str(finding) for finding in record.findings if finding.effect == "fail"]
        found += (failures or [f"The {record.name} audit is {record.state}."]) * (record.state in BLOCKING)
    return found + ["The paper does not report the values that were measured for the reviewer."] * loop.unreported


def _save(ctx: StageContext, done: Round) -> list[StoredFile]:
    stem = ctx.root / "review" / f"round-{done.number}"
    files = {".json": done.model_dump_json(indent=1)} | ({".diff": done.diff} if done.diff else {})
    return [publish(ctx, stem.with_suffix(suffix), f"{text}\n".encode()) for suffix, text in files.items()]


async def _next_round(loop: Loop, rounds: list[Round]) -> str:
    """Adds a round, and gives the reason to stop if there is one."""
    rounds.append(await loop.judge(len(rounds) + 1))
    if stop := reason_to_stop(list(map(deciding, rounds)), loop.ctx.settings.preset.review_rounds):
        return stop
    rounds[-1] = await loop.answer(rounds[-1])
    return "" if rounds[-1].diff else "The revision changed nothing."


@stage("review_loop", "Review and revise")
async def review_loop(ctx: StageContext, evidence: Evidence | None, cards: Cards | None) -> ReviewLoop:
    experiments = Experiments(ctx, evidence, evidence if evidence and evidence.project else None)
    read = read_if_present(ctx.root / "inputs" / READINGS, Readings)
    loop = Loop(ctx, _paper(ctx, experiments, cards), experiments, ClaimReport(read.readings if read else ()))
    rounds: list[Round] = []
    saved, stop = {}, ""
    while not stop:
        # A round that is cut short may hold new results beside old words, so all of its changes are dropped.
        settled = replace(loop, experiments=replace(loop.experiments))
        try:
            stop = await _next_round(loop, rounds)
        except BudgetExceeded as cap:
            if not rounds:
                raise
            loop, stop = settled, f"The spending cap ended the loop. {cap.message}"
            stop += " No reviewer has read the last revision." * bool(rounds[-1].diff)
        saved[len(rounds)] = _save(ctx, rounds[-1])
    last, files = rounds[-1], [file for files in saved.values() for file in files]
    independent = is_cross_family({name for done in rounds for name in done.review.models}, loop.executors)
    blockers, registry, chart = _blockers(last, loop), loop.paper.registry, _chart(rounds)
    scores = ", ".join(str(done.review.score) for done in rounds)
    lines = [f"Scores by round: {scores}. {stop}", *(f"Still open: {blocker}" for blocker in blockers)]
    lines.append(f"The reviews are machine-written, and {'' if independent else 'not '}cross-family.")
    lines += ["No results were given, so the paper's own numbers were not checked."] * (registry is None)
    for line in lines:
        ctx.note(line)
    report = {"summary.md": "\n\n".join(["# Review", *lines, ""]).encode(), "scores.png": chart}
    return ReviewLoop(
        rounds=rounds,
        accepted=accepts(deciding(last)),
        stop_reason=stop,
        blockers=blockers,
        cross_family=independent,
        ledger=claims_of_text(loop.claims.findings, registry) if registry else [],
        sections=list(loop.paper.sections),
        readings=list(loop.claims.readings),
        evidence=loop.experiments.evidence,
        chart=b64encode(chart).decode(),
        files=[*files, *(publish(ctx, ctx.root / "review" / name, content) for name, content in report.items())],
    )


@stage("final_results", "Results after the review")
async def final_results(ctx: StageContext, loop: ReviewLoop) -> Evidence:
    return Evidence.model_validate(loop.evidence)


@stage("revised_paper", "The revised paper")
async def revised_paper(ctx: StageContext, loop: ReviewLoop) -> Draft:
    manuscript = with_sections(_manuscript(ctx), loop.sections)
    if _measured_anew(loop):
        manuscript.disclosure += " Experiments were added after a machine-written review of the first results."
    checked = judge_manuscript(manuscript, loop.readings, Experiments(ctx, loop.evidence).registry)
    return Draft(manuscript=manuscript, findings=checked.findings, readings=checked.readings)


def _measured_anew(loop: ReviewLoop) -> bool:
    rows = loop.evidence.results if loop.evidence else None
    return rows is not None and not rows.path.startswith("inputs/")


@stage("export_publish", "Export the revised copy")
async def export_copy(ctx: StageContext, loop: ReviewLoop) -> Deliverables:
    original = ctx.root / "inputs" / ORIGINAL
    contents = {p.relative_to(original).as_posix(): p.read_bytes() for p in original.rglob("*") if p.is_file()}
    for section in loop.sections:
        if section.text != read_text(original / section.heading).strip():
            contents[section.heading] = f"{section.text}\n".encode()
    files = [publish(ctx, ctx.root / "paper" / name, contents[name]) for name in sorted(contents)]
    return Deliverables(files=[*files, *(publish_evidence(ctx, loop.evidence) if loop.evidence else ())])


def process(_settings: Settings, inputs: dict[str, Any]) -> Process:
    if "sources" in inputs:
        stages = [import_evidence, review_loop, replace(final_results, applies=import_evidence.applies), export_copy]
    else:
        measured = "evidence" in inputs["given"]
        stages = [given_cards] * ("cards" in inputs["given"]) + [given_evidence] * measured
        stages += [review_loop, *[final_results] * measured, revised_paper, export_publish]
    return Process(name="review", stages=stages, gates={"review_loop": "review_loop"})
