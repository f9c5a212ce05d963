"""The citation audit: existence, metadata and retraction by code; relevance and support by a reviewer."""

from collections.abc import Sequence

from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import both
from arc_jupyter.literature.appraisal import RELEVANT, judge_support, rate_relevance
from arc_jupyter.literature.citations import SAME_WORK, check_citations, share_authors
from arc_jupyter.literature.citing import CitingText
from arc_jupyter.literature.fulltext import read_sources
from arc_jupyter.literature.text import title_similarity
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.literature import AuditedCitation, CitationAudit, CitationCheck, Paper, Support
from arc_jupyter.settings import Settings

_SEVERITY = ("KEEP", "FIX", "REPLACE", "REMOVE")


async def audit_citations(
    journal: Journal,
    settings: Settings,
    papers: Sequence[Paper],
    text: CitingText | None = None,
    asker: Asker | None = None,
) -> CitationAudit:
    """Audit all of `papers`, or those that `text` cites. Relevance and support need both `text` and `asker`."""
    cited = [paper for paper in papers if text is None or paper.key in text.sentences]
    checks = await check_citations(journal, settings, cited)
    support: dict[str, list[Support]] = {}
    notes = []
    if text and asker:
        real = [_with_text(p, check) for p, check in zip(cited, checks, strict=True) if check.status != "hallucinated"]
        relevance, support = await _review(asker, settings, text, real)
        checks = [check.model_copy(update={"relevance": relevance.get(check.key)}) for check in checks]
        notes += _limits_of_review(real, support)
    elif text:
        notes.append("No model is set, so relevance and support for the citing sentences were not judged.")
    citations = [_verdict(p, check, support.get(p.key, [])) for p, check in zip(cited, checks, strict=True)]
    known = {paper.key for paper in papers}
    citations += [_dangling(key) for key in (text.sentences if text else ()) if key not in known]
    audit = CitationAudit(citations=citations, notes=notes)
    if audit.unchecked:
        why = "the offline setting is on" if settings.offline else "no service could settle them"
        audit.notes.append(f"{len(audit.unchecked)} of {len(cited)} references are unchecked, because {why}.")
    return audit


def _with_text(paper: Paper, check: CitationCheck) -> Paper:
    """The abstract on record is better evidence than one that came with the citation."""
    record = check.record
    if record is None or title_similarity(paper.title, record.title) < SAME_WORK or not share_authors(paper, record):
        return paper
    return paper.model_copy(
        update={"abstract": record.abstract or paper.abstract, "pdf_url": paper.pdf_url or record.pdf_url}
    )


async def _review(
    asker: Asker, settings: Settings, text: CitingText, papers: Sequence[Paper]
) -> tuple[dict[str, float], dict[str, list[Support]]]:
    async def judge() -> dict[str, list[Support]]:
        return await judge_support(asker, text.sentences, await read_sources(asker.journal, settings, papers))

    return await both(rate_relevance(asker, text, papers), judge())


def _limits_of_review(papers: Sequence[Paper], support: dict[str, list[Support]]) -> list[str]:
    noted = [
        paper.key
        for paper in papers
        if not paper.abstract and any(item.quote and item.quote.page is None for item in support[paper.key])
    ]
    notes = [f"Support was judged from library notes, not the papers, for {len(noted)} references."] if noted else []
    if uncertain := sum(item.verdict == "uncertain" for items in support.values() for item in items):
        notes.append(f"The text at hand neither bears out nor contradicts {uncertain} of the citing sentences.")
    return notes


def _verdict(paper: Paper, check: CitationCheck, support: list[Support]) -> AuditedCitation:
    findings = [(_action_on_record(check), check.detail)]
    if check.relevance is not None and check.relevance < RELEVANT:
        findings.append(("REMOVE", f"Its relevance to the paper was rated {check.relevance:g}, below {RELEVANT}."))
    for item in support:
        if item.verdict == "wrong":
            findings.append(("REPLACE", f"It does not support “{item.sentence}” {item.reason}"))
        elif item.verdict == "weak":
            findings.append(("FIX", f"It only partly supports “{item.sentence}” {item.reason}"))
    action = max((action for action, _ in findings), key=_SEVERITY.index)
    reasons = [reason for _, reason in findings]
    return AuditedCitation(
        key=paper.key, title=paper.title, action=action, reasons=reasons, check=check, support=support
    )


def _action_on_record(check: CitationCheck) -> str:
    if check.status == "hallucinated":
        return "REMOVE"
    if check.retracted or (check.record is None and check.conclusive and check.status == "suspicious"):
        return "REPLACE"
    return "FIX" if check.status == "suspicious" else "KEEP"


def _dangling(key: str) -> AuditedCitation:
    check = CitationCheck(key=key, status="suspicious", detail="It is cited, but the bibliography has no such entry.")
    return AuditedCitation(key=key, title="", action="REMOVE", reasons=[check.detail], check=check)
