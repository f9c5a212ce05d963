"""Stage 20: code checks the numbers, a fresh reviewer scores the paper, and stale audits are repeated."""

from collections.abc import Mapping

from arc_jupyter.assurance.cascade import cascade_inputs, refreshed
from arc_jupyter.assurance.citation_record import audit_cited, citation_inputs
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.paper_audit import audit_numbers, paper_inputs
from arc_jupyter.assurance.proofs import check_proofs
from arc_jupyter.assurance.readiness import readiness_report
from arc_jupyter.assurance.records import BLOCKING, is_current, objection
from arc_jupyter.assurance.rejection import try_rejection
from arc_jupyter.assurance.reviewer import accepts, review
from arc_jupyter.assurance.visual import review_pdf
from arc_jupyter.assurance.work import Work
from arc_jupyter.journal.steps import both, together
from arc_jupyter.paper.export import export_paper
from arc_jupyter.pipeline.claims import claim_check
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.reviewing import Desk
from arc_jupyter.sandbox.backend import Finished
from arc_jupyter.sandbox.bench import open_bench
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.review import AuditRecord, Audits, QualityReport, Review, Revision

PASSING_SCORE = 5
MOST_REJECTIONS = 2
# Writing the paper again can cure these. It cannot cure a flawed experiment, a caption or a missing reviewer.
_CURED_BY_REWRITING = ("paper", "method", "proof", "rejection", "citation")


async def _audit(desk: Desk, revision: Revision, work: Work) -> Audits:
    ctx, manuscript, settings, earlier = desk.ctx, revision.manuscript, desk.ctx.settings, revision.audits

    async def citations() -> AuditRecord:
        """Offline, a second look would find the references unchecked again."""
        record, inputs = earlier.get("citation"), citation_inputs(manuscript)
        if record and settings.offline and record.reason == "unchecked" and is_current(record, inputs):
            return record
        return await refreshed(record, inputs, lambda: audit_cited(desk.asker, settings, manuscript, desk.cards))

    async def run_script(source: str, seconds: float) -> Finished:
        async with open_bench(ctx.root, ctx.study_id, settings, ctx.journal) as bench:
            return await bench.run_script(source, seconds)

    async def look() -> AuditRecord:
        export_paper(manuscript, desk.registry, ctx.root, ctx.folder / "proof", settings)
        pdf = (ctx.folder / "proof" / "paper.pdf").read_bytes()
        return await review_pdf(desk.asker, settings, pdf, work.hashes("paper"))

    jobs = [citations(), check_proofs(desk.asker, work, run_script)]
    if settings.for_submission:
        jobs += [try_rejection(desk.asker, work), look()]
    cascade, others = await both(desk.cascade(work, earlier), together(jobs))
    return Audits(records=[*cascade.records, *others], ledger=cascade.ledger)


def _blockers(desk: Desk, given: Review, audits: Audits, inputs: Mapping[str, Mapping[str, str]]) -> list[str]:
    found = [objection(record, inputs[record.name], desk.executors) for record in audits.records]
    if not accepts(given):
        found.insert(0, f"The reviewer does not accept the paper: {given.score}/10, {given.readiness}.")
    if not given.cross_family:
        found.append("The review is not cross-family.")
    if not desk.ctx.settings.for_submission:
        found.insert(0, "Assurance is draft, so the rejection test and the visual review did not run.")
    return list(filter(None, found))


def _rejection(ctx: StageContext, given: Review, audits: Audits) -> list[str]:
    """Why the paper must be written again; empty if it need not."""
    names = ("numbers", *(_CURED_BY_REWRITING if ctx.settings.for_submission else ()))
    findings = [finding for record in audits.records if record.name in names for finding in record.findings]
    reasons = [str(finding) for finding in findings if finding.effect == "fail" and finding.kind != "caption"]
    if given.score < PASSING_SCORE:
        reasons.append(f"The review gave {given.score}/10, and the gate needs {PASSING_SCORE}.")
        reasons += [f"{item.location}: {item.problem} {item.remedy}" for item in given.weaknesses]
    return reasons


@stage("quality_gate", "Quality gate")
async def quality_gate(
    ctx: StageContext,
    revision: Revision,
    cards: Cards | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
) -> QualityReport:
    desk, manuscript = Desk.of(ctx, cards, debate, evidence, analysis), revision.manuscript
    work = desk.work(manuscript)
    claims = claim_check(desk).run(parts_of(manuscript, desk.registry), revision.readings, step="claims")
    given, (audits, checked) = await both(
        review(desk.asker, ctx.settings, work, desk.executors, step="review"),
        both(_audit(desk, revision, work), claims),
    )
    audits.records.insert(0, audit_numbers(work, checked.findings, checked.problems))
    inputs = cascade_inputs(work, desk.claims) | {
        "numbers": paper_inputs(work),
        "citation": citation_inputs(manuscript),
        **{name: work.hashes("paper") for name in ("proof", "rejection", "visual")},
    }
    blockers, reasons = _blockers(desk, given, audits, inputs), _rejection(ctx, given, audits)
    standing = "Rejected at the gate." if reasons else "Ready for submission."
    if blockers and not reasons:
        standing = "Not ready for submission." if ctx.settings.for_submission else "Passed as a draft."
    report = ctx.store("readiness.md", readiness_report(manuscript.title, standing, audits, blockers, given))
    ctx.signals["quality"] = given.score / 10
    if reasons and sum(back.cause == "gate" for back in ctx.returns) < MOST_REJECTIONS:
        ctx.going_back = GoBack(to="paper_outline", cause="gate", reason="\n".join(reasons))
    elif reasons:
        ctx.needs_person = f"The gate has sent the paper back {MOST_REJECTIONS} times. {reasons[0]} See {report.path}."
    elif blockers and ctx.settings.for_submission:
        ctx.needs_person = f"{standing} {' '.join(blockers)} See {report.path}. Approving exports it as a draft."
    elif troubled := [record for record in audits.records if record.state in BLOCKING]:
        told = (f"The {it.name} audit {'failed' if it.state == 'FAIL' else 'could not finish'}." for it in troubled)
        ctx.note(f"{' '.join(told)} The paper goes on as a draft; {report.path} in the study says why.")
    return QualityReport(
        review=given,
        audits=audits,
        passed=not reasons,
        ready=not blockers,
        blockers=blockers,
        report=report,
        readings=[reading for reading in checked.readings if reading not in revision.readings],
    )
