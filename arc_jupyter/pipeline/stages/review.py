"""Stages 18 to 20: reviews side by side, the revision that answers them, and the gate.

At the gate code checks the numbers, a fresh reviewer scores the paper, and stale audits are repeated.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from arc_jupyter.analysis.assignment import publish_notebook
from arc_jupyter.assurance.cascade import audit_evidence, cascade_inputs
from arc_jupyter.assurance.citation_record import citation_inputs
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.claims.objections import Checked
from arc_jupyter.assurance.final_audits import review_pdf, try_rejection
from arc_jupyter.assurance.integrity import audit_integrity
from arc_jupyter.assurance.ledger import claims_of_analysis
from arc_jupyter.assurance.paper_audit import audit_numbers, failed_captions, paper_hashes
from arc_jupyter.assurance.records import BLOCKING, objection, readiness_report
from arc_jupyter.assurance.reviewer import accepts, reason_to_stop
from arc_jupyter.assurance.submission import Submission, scope_of, sections_of
from arc_jupyter.errors import reject_if
from arc_jupyter.journal.waits import both, together
from arc_jupyter.paper.export import export_paper
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.pipeline.review_round.round import Answered, answer, audit_words, hear, requests_of
from arc_jupyter.pipeline.review_round.study_paper import StudyPaper
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.review import (
    AuditFinding,
    AuditRecord,
    Audits,
    LedgerEntry,
    PeerReview,
    QualityReport,
    Review,
    Revision,
)
from arc_jupyter.schema.writing import Draft
from arc_jupyter.writing.revising import audit_comments, new_exhibit_problems, review_comments

_FOCUSES = {
    "soundness": (
        "Whether the design, the code and the statistics bear the conclusions, and which further analysis would most "
        "deepen them. Another referee covers the writing and the exhibits."
    ),
    "clarity": (
        "Whether a reader gets a full answer to the question, with its surprises explained, from the text and a few "
        "good exhibits. Another referee covers robustness and statistics."
    ),
    "significance": "What the paper adds to the work that it cites, and for whom.",
}

PASSING_SCORE = 5
MOST_REJECTIONS = 2
# Writing the paper again can cure these. It cannot cure a flawed experiment, a caption or a missing reviewer.
_CURED_BY_REWRITING = ("paper", "method", "proof", "rejection", "citation")


@stage("peer_review", "Review the paper")
async def peer_review(
    ctx: StageContext,
    draft: Draft,
    cards: Cards | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
) -> PeerReview:
    paper = StudyPaper.of(PaperInputs(ctx, cards, debate=debate, evidence=evidence, analysis=analysis), draft)
    settings = ctx.settings
    submission, names = paper.submission(), list(_FOCUSES)[: 3 if settings.effort in ("max", "beast") else 2]
    reviews, integrity = await both(
        together(hear(paper, name, _FOCUSES[name], as_reader=name != "soundness") for name in names),
        audit_integrity(paper.asker, settings, submission, paper.paper_inputs.unfinished_trials),
    )
    if not all(given.cross_family for given in reviews):
        ctx.note("The reviewer is not known to be of another model family, so its reviews count for a draft only.")
    shared = submission.code.shareable(settings, own=scope_of(settings) == "repository")
    if left_out := len(submission.code.files) - len(shared):
        ctx.note(
            f"{left_out} source files were kept from the reviews. Your own need review_scope=repository, "
            "and share_code if the reviewer is remote; files of secrets are never sent."
        )
    ctx.signals["quality"] = min(given.score for given in reviews) / 10
    return PeerReview(reviews=reviews, audits=Audits(records=[integrity]))


def _accept_revision(
    ctx: StageContext,
    edited: Revision,
    current: Revision,
    draft: Draft,
    reviewed: PeerReview,
    plan: Plan | None,
    evidence: Evidence | None,
    **inputs: Any,
) -> Revision:
    """A person writes the words and chooses the exhibits. The evidence and the audits stay as they were made."""
    ours = current.manuscript
    words = {name: getattr(edited.manuscript, name) for name in ("title", "abstract", "sections", "tables", "figures")}
    paper_inputs = PaperInputs(ctx, evidence=current.evidence or evidence, **inputs)
    paper = StudyPaper.of(paper_inputs, Draft(manuscript=ours.model_copy(update=words)))
    reject_if(new_exhibit_problems(ours, paper.manuscript, paper.paper_inputs.sources))
    paper.banned = frozenset(current.removed_citations)
    reject_if([fault for part in sections_of(paper.manuscript) for fault in paper.examine(part.heading, part.text)[1]])
    return current.model_copy(update=dict(paper.paper_inputs.edited_draft(paper.manuscript, current)))


async def _rounds(paper: StudyPaper, reviewed: PeerReview) -> tuple[list[Review], list[Answered]]:
    """The deciding review of each round, and what was done about them."""
    preset, reviews = paper.ctx.settings.preset, reviewed.reviews
    comments = [item for n, given in enumerate(reviews, 1) for item in review_comments(given, f"R{n}")]
    comments += [item for record in reviewed.audits.records for item in audit_comments(record)]
    heard = [min(reviews, key=lambda given: given.score)]
    answers = [await answer(paper, comments, requests_of(reviews, preset.fixes_per_round), "round_1")]
    while not reason_to_stop(heard, preset.revision_rounds):
        name = f"round_{len(heard) + 1}"
        heard.append(await hear(paper, f"{name}/review"))
        if not accepts(heard[-1]):
            requests = requests_of(heard[-1:], preset.fixes_per_round)
            answers.append(await answer(paper, review_comments(heard[-1], name), requests, name))
    return heard, answers


@stage("paper_revision", "Revise the paper", accept_edit=_accept_revision)
async def paper_revision(
    ctx: StageContext,
    draft: Draft,
    reviewed: PeerReview,
    cards: Cards | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
    synthesis: Synthesis | None = None,
    decision: ResearchDecision | None = None,
    plan: Plan | None = None,
) -> Revision:
    paper_inputs = PaperInputs(ctx, cards, synthesis, debate, evidence, analysis, decision)
    paper = StudyPaper.of(paper_inputs, draft, reviewed.audits, plan)
    heard, answers = await _rounds(paper, reviewed)
    removed = sorted(paper.banned - {item.key for item in paper.manuscript.bibliography})
    if removed:
        ctx.note(f"These citations failed the audit and were removed: {', '.join(removed)}.")
    ctx.needs_person = " ".join(paper.reasons_to_pause)
    extended = None if paper.further.evidence is evidence else paper.further.evidence
    if extended or (isinstance(ctx.previous, Revision) and ctx.previous.evidence):
        publish_notebook(ctx.root, paper.further.evidence, ctx.note)
    return Revision(
        **dict(paper.finished(evidence)),
        comments=[comment for done in answers for comment in done.comments],
        responses=[response for done in answers for response in done.responses],
        changes=[change for done in answers for change in done.changes],
        removed_citations=removed,
        scores=[given.score for given in heard],
        audits=paper.audits,
        further_work=[done.further_work for done in answers if done.further_work],
        evidence=extended,
    )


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
    paper = StudyPaper.of(
        PaperInputs(ctx, cards, debate=debate, evidence=evidence, analysis=analysis), revision, revision.audits
    )
    paper_inputs, manuscript, submission = paper.paper_inputs, paper.manuscript, paper.submission()
    claims = _ledger_claims(paper_inputs)
    reading = paper_inputs.claim_check.run(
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
