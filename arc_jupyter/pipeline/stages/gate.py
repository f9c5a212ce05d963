"""Stage 20: code checks the numbers, a fresh reviewer scores the paper, and stale audits are repeated."""

from collections.abc import Mapping, Sequence

from arc_jupyter.assurance.cascade import audit_evidence, cascade_inputs
from arc_jupyter.assurance.citation_record import citation_inputs
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.claims.objections import Checked
from arc_jupyter.assurance.final_audits import review_pdf, try_rejection
from arc_jupyter.assurance.ledger import claims_of_analysis
from arc_jupyter.assurance.paper_audit import audit_numbers, failed_captions, paper_hashes
from arc_jupyter.assurance.records import BLOCKING, objection, readiness_report
from arc_jupyter.assurance.reviewer import accepts
from arc_jupyter.assurance.submission import Submission
from arc_jupyter.journal.steps import both, together
from arc_jupyter.paper.export import export_paper
from arc_jupyter.pipeline.claims import claim_check
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.pipeline.review_round.auditing import audit_words
from arc_jupyter.pipeline.review_round.round import hear
from arc_jupyter.pipeline.review_round.study_paper import StudyPaper
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.review import AuditFinding, AuditRecord, Audits, LedgerEntry, QualityReport, Review, Revision

PASSING_SCORE = 5
MOST_REJECTIONS = 2
# Writing the paper again can cure these. It cannot cure a flawed experiment, a caption or a missing reviewer.
_CURED_BY_REWRITING = ("paper", "method", "proof", "rejection", "citation")


def _ledger_claims(paper_inputs: PaperInputs) -> list[LedgerEntry]:
    if not (paper_inputs.analysis and paper_inputs.registry):
        return []
    statements = {item.id: item.statement for item in paper_inputs.debate.hypotheses} if paper_inputs.debate else {}
    return claims_of_analysis(paper_inputs.analysis.findings, statements, paper_inputs.registry)


async def _audit(paper: StudyPaper, submission: Submission, claims: Sequence[LedgerEntry]) -> Audits:
    """Those of the revision are kept while they are current."""
    ctx, asker, paper_inputs, manuscript = paper.ctx, paper.asker, paper.paper_inputs, paper.manuscript

    async def look() -> AuditRecord:
        export_paper(manuscript, paper_inputs.registry, ctx.root, ctx.folder / "proof", ctx.settings)
        pdf = (ctx.folder / "proof" / "paper.pdf").read_bytes()
        return await review_pdf(asker, ctx.settings, pdf, submission.hashes("paper"))

    of_evidence, (of_words, final) = await both(
        audit_evidence(asker, ctx.settings, submission, claims, paper_inputs.unfinished_trials, paper.audits),
        both(
            audit_words(
                asker, ctx.settings, manuscript, paper_inputs.cards, submission, paper.run_script, paper.audits
            ),
            together([try_rejection(asker, submission), look()] if ctx.settings.for_submission else []),
        ),
    )
    return of_evidence.updated([*of_words, *final])


def _blockers(paper: StudyPaper, given: Review, audits: Audits, inputs: Mapping[str, Mapping[str, str]]) -> list[str]:
    executors = paper.executors
    found = [objection(record, inputs[record.name], executors) for record in audits.records]
    if not accepts(given):
        found.insert(0, f"The reviewer does not accept the paper: {given.score}/10, {given.readiness}.")
    if not given.cross_family:
        found.append("The review is not cross-family.")
    if not paper.ctx.settings.for_submission:
        found.insert(0, "Assurance is draft, so the rejection test and the visual review did not run.")
    return list(filter(None, found))


def _failures(ctx: StageContext, audits: Audits) -> list[AuditFinding]:
    names = ("numbers", *(_CURED_BY_REWRITING if ctx.settings.for_submission else ()))
    findings = [finding for record in audits.records if record.name in names for finding in record.findings]
    return [finding for finding in findings if finding.effect == "fail" and finding.kind != "caption"]


def _in_own_words(ctx: StageContext, checked: Checked, audits: Audits) -> list[str]:
    """What fails in sentences that a person typed, which no new draft would touch."""
    typed = set(ctx.own_sentences)
    found = [str(objection) for objection in checked.objections if objection.passage.source in typed]
    return found + [str(finding) for finding in _failures(ctx, audits) if finding.quote in typed]


def _rejection(ctx: StageContext, given: Review, audits: Audits) -> list[str]:
    """Why the paper cannot pass; empty if it can."""
    reasons = list(map(str, _failures(ctx, audits)))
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
    paper = StudyPaper.of(PaperInputs(ctx, cards, None, debate, evidence, analysis, None), revision, revision.audits)
    paper_inputs, manuscript, submission = paper.paper_inputs, paper.manuscript, paper.submission()
    claims = _ledger_claims(paper_inputs)
    reading = claim_check(paper_inputs).run(
        parts_of(manuscript, paper_inputs.registry), revision.readings, step="claims"
    )
    # For a draft the audits vouch for the numbers and the method, so the score needs only the paper.
    given, (audits, checked) = await both(
        hear(paper, "review", as_reader=not ctx.settings.for_submission),
        both(_audit(paper, submission, claims), reading),
    )
    audits.records.insert(0, audit_numbers(submission, checked.findings, checked.problems))
    inputs = cascade_inputs(submission, claims) | {
        "numbers": paper_hashes(submission),
        "citation": citation_inputs(manuscript),
        **{name: submission.hashes("paper") for name in ("proof", "rejection", "visual")},
    }
    blockers, reasons = _blockers(paper, given, audits, inputs), _rejection(ctx, given, audits)
    standing = "Rejected at the gate." if reasons else "Ready for submission."
    if blockers and not reasons:
        standing = "Not ready for submission." if ctx.settings.for_submission else "Passed as a draft."
    report = ctx.store("readiness.md", readiness_report(manuscript.title, standing, audits, blockers, given))
    ctx.signals["quality"] = given.score / 10
    if own := _in_own_words(ctx, checked, audits):
        ctx.needs_person = f"Sentences of yours do not pass, and only you may change them. {' '.join(own[:3])}"
    elif reasons and sum(back.cause == "gate" for back in ctx.returns) < MOST_REJECTIONS:
        ctx.going_back = GoBack(to="paper_outline", cause="gate", reason="\n".join(reasons))
    elif reasons:
        ctx.needs_person = f"The gate has sent the paper back {MOST_REJECTIONS} times. {reasons[0]} See {report.path}."
    elif captions := failed_captions(audits, manuscript):
        ctx.needs_person = f"The paper cannot be exported with a caption that failed its audit. {' '.join(captions)}"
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
