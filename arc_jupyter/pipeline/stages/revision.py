"""Stage 19: bad citations go, each comment is resolved or rebutted, and the ledger is appended."""

from collections.abc import Collection, Sequence
from typing import Any

from arc_jupyter.assurance.citation_record import audit_cited, failed_keys
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.drafts import reject_if
from arc_jupyter.assurance.ledger import ledger_appendix
from arc_jupyter.assurance.reviewer import reason_to_stop, review
from arc_jupyter.assurance.sentences import sentences_of
from arc_jupyter.assurance.work import sections_of, with_sections
from arc_jupyter.journal.steps import both
from arc_jupyter.paper.markup import citations
from arc_jupyter.pipeline.claims import claim_check, edited_draft
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.reviewing import Desk
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.review import AuditRecord, Audits, Comment, LedgerEntry, PeerReview, Revision
from arc_jupyter.schema.writing import Draft
from arc_jupyter.writing.correcting import claim_comments, corrected
from arc_jupyter.writing.editing import polish
from arc_jupyter.writing.revising import Examine, Revised, audit_comments, review_comments, revise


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


def _with_ledger(revision: Revision) -> Revision:
    """With a fresh ledger as its last section, and without the references that failed their audit."""
    manuscript, entries = revision.manuscript, revision.audits.ledger
    sections = [*sections_of(manuscript), *([ledger_appendix(entries)] if entries else [])]
    kept = [paper for paper in manuscript.bibliography if paper.key not in revision.removed_citations]
    whole = with_sections(manuscript, sections).model_copy(update={"bibliography": kept})
    return revision.model_copy(update={"manuscript": whole})


async def _checked_ledger(desk: Desk, entries: Sequence[LedgerEntry]) -> list[LedgerEntry]:
    """The ledger quotes the analysis, whose words no reader has met yet."""
    quoted = [entry for entry in entries if entry.grounds or entry.verdict != "invalidated"]
    parts = [Section(heading=f"Claim {entry.id}", text=entry.grounds or entry.wording) for entry in quoted]
    failed = await claim_check(desk).failing(parts, step="ledger")
    failed |= {part.heading for part in parts if desk.sources.problems(part.text)}
    return [entry.model_copy(update={"quotable": f"Claim {entry.id}" not in failed}) for entry in entries]


def _accept_revision(
    ctx: StageContext, edited: Revision, current: Revision, draft: Draft, reviewed: PeerReview, **inputs: Any
) -> Revision:
    """A person writes the words. The audits and the ledger stay as they were made."""
    words = {name: getattr(edited.manuscript, name) for name in ("title", "abstract", "sections")}
    desk, manuscript = Desk.of(ctx, **inputs), current.manuscript.model_copy(update=words)
    examine = _examiner(desk, current.removed_citations)
    reject_if([problem for section in sections_of(manuscript) for problem in examine(section.heading, section.text)[1]])
    return _with_ledger(current.model_copy(update=dict(edited_draft(desk, manuscript, current))))


def _record(revision: Revision, revised: Revised, comments: Sequence[Comment] = ()) -> None:
    revision.manuscript = with_sections(revision.manuscript, revised.sections)
    revision.comments += comments
    revision.responses += revised.responses
    revision.changes += revised.changes


async def _answer(desk: Desk, revision: Revision, comments: Sequence[Comment], removed: Collection[str]) -> None:
    material = {"results": desk.material.get("results")}
    sections, step = sections_of(revision.manuscript), f"round_{len(revision.scores)}"
    revised = await revise(desk.asker, sections, comments, material, _examiner(desk, removed), step=step)
    _record(revision, revised, comments)


async def _further_rounds(desk: Desk, revision: Revision, reviewed: PeerReview, removed: Collection[str]) -> None:
    settings = desk.ctx.settings
    rounds = [min(reviewed.reviews, key=lambda given: given.score)]
    while not reason_to_stop(rounds, settings.preset.revision_rounds):
        name, work = f"review_{len(rounds) + 1}", desk.work(revision.manuscript)
        given, checked = await both(
            review(desk.asker, settings, work, desk.executors, step=name),
            claim_check(desk).run(
                parts_of(revision.manuscript, desk.registry), revision.readings, step=f"{name}_claims"
            ),
        )
        rounds.append(given)
        revision.scores.append(given.score)
        revision.readings = checked.readings
        await _answer(desk, revision, [*claim_comments(checked.objections), *review_comments(given, name)], removed)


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
        readings=draft.readings,
        removed_citations=sorted(set(failed) - locked),
        scores=[min(given.score for given in reviewed.reviews)],
        audits=Audits(records=[*reviewed.audits.records, cited], ledger=reviewed.audits.ledger),
    )
    _record(revision, polished)
    await _answer(desk, revision, [*_citation_comments(cited, polished.sections), *comments], failed)
    await _further_rounds(desk, revision, reviewed, failed)
    if revision.removed_citations:
        ctx.note(f"These citations failed the audit and were removed: {', '.join(revision.removed_citations)}.")
    material = {"results": desk.material.get("results")}
    done, revision.audits.ledger = await both(
        corrected(
            claim_check(desk),
            revision.manuscript,
            revision.readings,
            material,
            _examiner(desk, revision.removed_citations),
        ),
        _checked_ledger(desk, revision.audits.ledger),
    )
    ctx.needs_person = f"{ctx.needs_person} {done.reason_to_pause}".strip()
    revision.manuscript, revision.findings, revision.readings = (
        done.manuscript,
        done.checked.findings,
        done.checked.readings,
    )
    revision.changes += done.changes
    return _with_ledger(revision)
