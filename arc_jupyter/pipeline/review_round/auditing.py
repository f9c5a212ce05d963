"""The audits of a manuscript's words, and what they give its author to correct."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from arc_jupyter.assurance.citation_record import audit_cited, citation_inputs, failed_keys
from arc_jupyter.assurance.paper_audit import audit_method, audit_paper, method_inputs, paper_hashes
from arc_jupyter.assurance.proofs import RunScript, check_proofs
from arc_jupyter.assurance.records import is_current, refreshed
from arc_jupyter.assurance.submission import Submission, sentences_of
from arc_jupyter.journal.steps import together
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.markup import citations
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import AuditRecord, Audits, Comment
from arc_jupyter.settings import Settings
from arc_jupyter.writing.revising import audit_comments


async def audit_words(
    asker: Asker,
    settings: Settings,
    manuscript: Manuscript,
    cards: Cards | None,
    submission: Submission,
    run_script: RunScript,
    earlier: Audits,
) -> list[AuditRecord]:
    """Side by side. A record that is still current is kept, and the paper audit reads only what is new."""

    async def cited() -> AuditRecord:
        """Offline, a second look would find the references unchecked again."""
        record, inputs = earlier.get("citation"), citation_inputs(manuscript)
        if record and settings.offline and record.reason == "unchecked" and is_current(record, inputs):
            return record
        return await refreshed(record, inputs, lambda: audit_cited(asker, settings, manuscript, cards))

    def audited(name: str, inputs: dict[str, str], run: Callable[[], Awaitable[AuditRecord]]) -> Awaitable[AuditRecord]:
        return refreshed(earlier.get(name), inputs, run)

    known = None if settings.for_submission else earlier.get("paper")
    audits = [audited("paper", paper_hashes(submission), lambda: audit_paper(asker, settings, submission, known))]
    # The check of claims holds the method against the code. A submission gets a second, independent reading.
    if settings.for_submission:
        audits.append(audited("method", method_inputs(submission), lambda: audit_method(asker, settings, submission)))
    proofs = audited("proof", submission.hashes("paper"), lambda: check_proofs(asker, submission, run_script))
    return await together([*audits, cited(), proofs])


def _citation_comments(record: AuditRecord, submission: Submission) -> Iterator[Comment]:
    """One for each sentence that rests on a citation that failed."""
    failed = {finding.place: finding.message for finding in record.findings if finding.place in failed_keys(record)}
    sentences = sentences_of([*submission.sections, *submission.captions])
    dependent = [(item, key) for item in sentences for key in citations(item.text) if key in failed]
    for number, (sentence, key) in enumerate(dependent, 1):
        yield Comment(
            id=f"citation.{number}", text=f"Do not cite {key} anywhere. {failed[key]}", sentence=sentence.text
        )


def to_correct(records: Sequence[AuditRecord], submission: Submission) -> list[Comment]:
    """Warnings alone are not worth a correction, so they go along only with their audit's failures."""
    return [
        comment
        for record in records
        if record.state == "FAIL"
        for comment in (_citation_comments(record, submission) if record.name == "citation" else audit_comments(record))
    ]
