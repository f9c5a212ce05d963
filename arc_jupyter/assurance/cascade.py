"""The evidence-to-claim cascade: integrity, the ledger, and the paper against results and code."""

from collections.abc import Sequence

from arc_jupyter.assurance.integrity import audit_integrity, integrity_inputs
from arc_jupyter.assurance.ledger import downgraded, judge_claims, ledger_inputs
from arc_jupyter.assurance.paper_audit import audit_method, audit_paper, method_inputs, paper_hashes
from arc_jupyter.assurance.records import is_finished, refreshed
from arc_jupyter.assurance.submission import Submission
from arc_jupyter.journal.waits import both, together
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.review import AuditRecord, Audits, LedgerEntry
from arc_jupyter.settings import Settings


def cascade_inputs(submission: Submission, claims: Sequence[LedgerEntry]) -> dict[str, dict[str, str]]:
    """By audit, what a current record must rest on."""
    return {
        "integrity": integrity_inputs(submission),
        "ledger": ledger_inputs(submission, claims),
        "paper": paper_hashes(submission),
        "method": method_inputs(submission),
    }


async def audit_evidence(
    asker: Asker | None,
    settings: Settings,
    submission: Submission,
    claims: Sequence[LedgerEntry],
    unfinished: Sequence[str],
    earlier: Audits,
) -> Audits:
    """The integrity audit and the ledger. Records in `earlier` are kept while current."""
    entries: list[LedgerEntry] | None = None

    async def judge() -> AuditRecord:
        nonlocal entries
        record, entries = await judge_claims(asker, settings, submission, claims)
        return record

    known = earlier.get("integrity")
    integrity, ledger = await both(
        refreshed(
            known, integrity_inputs(submission), lambda: audit_integrity(asker, settings, submission, unfinished)
        ),
        refreshed(
            earlier.get("ledger") if known and is_finished(known) else None, ledger_inputs(submission, claims), judge
        ),
    )
    if entries is None or submission.registry is None:
        return Audits(records=[integrity, ledger], ledger=earlier.ledger)
    return Audits(
        records=[integrity, ledger], ledger=[downgraded(item, integrity, submission.registry) for item in entries]
    )


async def run_cascade(
    asker: Asker | None,
    settings: Settings,
    submission: Submission,
    claims: Sequence[LedgerEntry],
    unfinished: Sequence[str] = (),
) -> Audits:
    """All audits at once, since none may see another's verdict."""
    of_evidence, of_words = await both(
        audit_evidence(asker, settings, submission, claims, unfinished, Audits()),
        together([audit_paper(asker, settings, submission), audit_method(asker, settings, submission)]),
    )
    return of_evidence.updated(of_words)
