"""Stage 19: bad citations go, each comment is resolved or rebutted, and the ledger is appended."""

from collections.abc import Collection, Sequence
from typing import Any

from arc_jupyter.assurance.citation_record import audit_cited, failed_keys
from arc_jupyter.assurance.drafts import reject_if
from arc_jupyter.assurance.editing import polish
from arc_jupyter.assurance.ledger import ledger_appendix
from arc_jupyter.assurance.reviewer import reason_to_stop, review
from arc_jupyter.assurance.revising import Examine, Revised, audit_comments, review_comments, revise
from arc_jupyter.assurance.sentences import sentences_of
from arc_jupyter.assurance.verifier import verify_manuscript
from arc_jupyter.assurance.work import sections_of, with_sections
from arc_jupyter.errors import DeadEnd, Unacceptable
from arc_jupyter.evidence.briefing import briefing
from arc_jupyter.journal.steps import both
from arc_jupyter.paper.markup import citations
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.reviewing import Desk
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review import AuditRecord, Audits, Comment, PeerReview, Revision
from arc_jupyter.schema.writing import Draft


def _examiner(desk: Desk, removed: Collection[str]) -> Examine:
    def examine(heading: str, text: str) -> tuple[str, list[str]]:
        printable, problems = desk.sources.examine(heading, text)
        return printable, problems + [f"{heading} may not cite {key}." for key in citations(text) if key in removed]

    return examine


def _citation_comments(record: AuditRecord, sections: Sequence[Section]) -> list[Comment]:
    """One for each sentence that rests on a citation that failed."""
    failed = {finding.place: finding.message for finding in record.findings if finding.effect == "fail"}
    dependent = [(item, key) for item in sentences_of(sections) for key in citations(item.text) if key in failed]
    return [
        Comment(id=f"citation.{number}", text=f"Do not cite {key} anywhere. {failed[key]}", sentence=sentence.text)
        for number, (sentence, key) in enumerate(dependent, 1)
    ]


def _verified(desk: Desk, manuscript: Manuscript, revision: Revision) -> Revision:
    """`revision` with this text and a fresh ledger, if all of it verifies."""
    sections, examine = sections_of(manuscript), _examiner(desk, revision.removed_citations)
    reject_if([problem for section in sections for problem in examine(section.heading, section.text)[1]])
    if revision.audits.ledger:
        sections.append(ledger_appendix(revision.audits.ledger, desk.sources))
    kept = [paper for paper in manuscript.bibliography if paper.key not in revision.removed_citations]
    whole = with_sections(manuscript, sections).model_copy(update={"bibliography": kept})
    draft, problems = verify_manuscript(whole, desk.registry, desk.sources.cards)
    reject_if(problems)
    return revision.model_copy(update=dict(draft))


def _accept_revision(
    ctx: StageContext, edited: Revision, current: Revision, draft: Draft, reviewed: PeerReview, **inputs: Any
) -> Revision:
    """A person writes the words. The audits and the ledger stay as they were made."""
    words = {name: getattr(edited.manuscript, name) for name in ("title", "abstract", "sections")}
    return _verified(Desk.of(ctx, **inputs), current.manuscript.model_copy(update=words), current)


def _record(revision: Revision, revised: Revised, comments: Sequence[Comment] = ()) -> None:
    revision.manuscript = with_sections(revision.manuscript, revised.sections)
    revision.comments += comments
    revision.responses += revised.responses
    revision.changes += revised.changes


async def _answer(desk: Desk, revision: Revision, comments: Sequence[Comment], removed: Collection[str]) -> None:
    material = {"results": briefing(desk.registry) if desk.registry else None}
    sections, step = sections_of(revision.manuscript), f"round_{len(revision.scores)}"
    revised = await revise(desk.asker, sections, comments, material, _examiner(desk, removed), step=step)
    _record(revision, revised, comments)


async def _further_rounds(desk: Desk, revision: Revision, reviewed: PeerReview, removed: Collection[str]) -> None:
    settings = desk.ctx.settings
    rounds = [min(reviewed.reviews, key=lambda given: given.score)]
    while not reason_to_stop(rounds, settings.preset.revision_rounds):
        name, work = f"review_{len(rounds) + 1}", desk.work(revision.manuscript)
        rounds.append(await review(desk.asker, settings, work, desk.executors, step=name))
        revision.scores.append(rounds[-1].score)
        await _answer(desk, revision, review_comments(rounds[-1], name), removed)


@stage("paper_revision", "Revise the paper", accept_edit=_accept_revision)
async def paper_revision(
    ctx: StageContext,
    draft: Draft,
    reviewed: PeerReview,
    cards: Cards | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
) -> Revision:
    desk, sections = Desk.of(ctx, cards, debate, evidence, analysis), sections_of(draft.manuscript)
    comments = [item for n, given in enumerate(reviewed.reviews, 1) for item in review_comments(given, f"R{n}")]
    comments += [item for record in reviewed.audits.records for item in audit_comments(record)]
    # Polishing a sentence that an audit has judged would hide it from the revision, or make that audit stale.
    judged = {item.sentence for item in comments} | {s.text for s in sentences_of(sections) if citations(s.text)}
    cited, polished = await both(
        audit_cited(desk.asker, ctx.settings, draft.manuscript, cards),
        polish(desk.asker, ctx.settings, sections, desk.sources.examine, leave=judged),
    )
    failed = failed_keys(cited)
    locked = {key for section in sections if section.locked for key in citations(section.text) if key in failed}
    if locked:
        ctx.needs_person = f"A locked section cites {', '.join(sorted(locked))}, which failed the citation audit."
    revision = Revision(
        manuscript=draft.manuscript,
        removed_citations=sorted(set(failed) - locked),
        scores=[min(given.score for given in reviewed.reviews)],
        audits=Audits(records=[*reviewed.audits.records, cited], ledger=reviewed.audits.ledger),
    )
    _record(revision, polished)
    await _answer(desk, revision, [*_citation_comments(cited, polished.sections), *comments], failed)
    await _further_rounds(desk, revision, reviewed, failed)
    if revision.removed_citations:
        ctx.note(f"These citations failed the audit and were removed: {', '.join(revision.removed_citations)}.")
    try:
        return _verified(desk, revision.manuscript, revision)
    except Unacceptable as problem:
        raise DeadEnd(f"The revision does not verify. {problem.message}", "Resume to revise again.") from None
