"""The audit of what a study's manuscript cites, and its record."""

from collections.abc import Collection
from dataclasses import replace

from arc_jupyter.assurance.citation_audit import audit_citations
from arc_jupyter.assurance.records import Audit, unchecked_references
from arc_jupyter.assurance.submission import captions_of, sections_of
from arc_jupyter.journal.files import digest
from arc_jupyter.literature.citing import CitingText, citing_markdown
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.literature import Cards, CitationAudit
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import AuditFinding, AuditRecord
from arc_jupyter.settings import Settings

MOST_REFERENCES = 60


def _citing(manuscript: Manuscript) -> CitingText:
    parts = [*sections_of(manuscript), *captions_of(manuscript)]
    return citing_markdown("\n\n".join([manuscript.title, *(part.text for part in parts)]))


def citation_inputs(manuscript: Manuscript) -> dict[str, str]:
    citing = _citing(manuscript).sentences
    return {"citations": digest(citing, [paper for paper in manuscript.bibliography if paper.key in citing])}


async def audit_cited(asker: Asker, settings: Settings, manuscript: Manuscript, cards: Cards | None) -> AuditRecord:
    """Each finding's place is a citation key."""
    audit = Audit("citation", citation_inputs(manuscript))
    if not _citing(manuscript).sentences:
        return audit.not_applicable("The paper cites nothing.")
    asker = replace(asker.within("citations"), answered_by={})

    async def look_up() -> None:
        found = await audit_manuscript(asker, settings, manuscript, cards or Cards(cards=[]))
        audit.reviewers = asker.answered_by.get("reviewer", set())
        audit.trace.append(asker.journal.full_name(""))
        audit.findings += [
            AuditFinding(
                effect="fail" if item in found.failed else "warn",
                kind=item.action,
                message=" ".join(item.reasons),
                place=item.key,
            )
            for item in found.citations
            if item.action != "KEEP"
        ]
        if found.unchecked:
            raise unchecked_references([item.key for item in found.unchecked], settings.offline)

    return await audit.conclude(look_up)


def failed_keys(record: AuditRecord) -> Collection[str]:
    return {finding.place for finding in record.findings if finding.effect == "fail"}


async def audit_manuscript(asker: Asker, settings: Settings, manuscript: Manuscript, cards: Cards) -> CitationAudit:
    """Audit what a study's manuscript cites. The caller takes out `failed` and revises the sentences that cite them."""
    papers = {card.paper.key: card.paper for card in cards.cards} | {p.key: p for p in manuscript.bibliography}
    audit = await audit_citations(asker.journal, settings, list(papers.values()), _citing(manuscript), asker)
    standing = [citation for citation in audit.citations if citation.action in ("KEEP", "FIX")]
    for citation in sorted(standing, key=lambda item: item.check.relevance or 0, reverse=True)[MOST_REFERENCES:]:
        citation.action = "REMOVE"
        citation.reasons.append(f"It is not among the {MOST_REFERENCES} most relevant references.")
    for note in audit.notes:
        asker.journal.note(note)
    return audit
