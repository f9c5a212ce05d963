"""The cascade's second stage: each claim with its verdict, which only ever moves down."""

import html
from collections.abc import Mapping, Sequence

from arc_jupyter.assurance.records import Audit, is_finished, require_scope
from arc_jupyter.assurance.submission import Submission
from arc_jupyter.errors import Unacceptable
from arc_jupyter.evidence.expectations import results_by_hypothesis
from arc_jupyter.evidence.registered import ResultEntry
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.markup import fill, references
from arc_jupyter.schema.analysis import Findings
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.results import Origin
from arc_jupyter.schema.review import AuditFinding, AuditRecord, ClaimVerdict, Confidence, LedgerEntry
from arc_jupyter.schema.writing import Finding
from arc_jupyter.settings import Settings

_VERDICTS: tuple[ClaimVerdict, ...] = ("invalidated", "partial", "supported")
_OF_HYPOTHESIS: dict[str, ClaimVerdict] = {
    "supported": "supported",
    "inconclusive": "partial",
    "refuted": "invalidated",
}
_SEEDS_FOR_HIGH_CONFIDENCE = 5


class ClaimJudgement(Record):
    id: str
    verdict: ClaimVerdict
    missing_evidence: str = ""
    rewording: str = ""


class ClaimJudgements(Record):
    claims: list[ClaimJudgement]


def _confidence(registry: Registry, origins: Sequence[Origin]) -> Confidence:
    """Of a notebook's results by whether they were planned, and of a sweep's by its repetitions."""
    trials = registry.trials
    if trials and not trials.plan.deterministic and trials.seed_count < _SEEDS_FOR_HIGH_CONFIDENCE:
        return "medium" if trials.seed_count > 1 else "low"
    return "high" if (trials or origins) and all(origin.planned for origin in origins) else "medium"


def _entry(registry: Registry, name: str, wording: str, verdict: ClaimVerdict, grounds: str = "") -> LedgerEntry:
    keys, trials = references(f"{wording}\n\n{grounds}"), registry.trials
    origins = [entry.origin for key in keys if isinstance(entry := registry.resolve(key), ResultEntry)]
    evaluations = {"planned analysis" if origin.planned else "exploratory analysis" for origin in origins}
    if trials:
        evaluations |= set(map(str, registry.tables["measurements"]["provenance"].unique()))
    return LedgerEntry(
        id=name,
        wording=wording,
        grounds=grounds,
        keys=keys,
        seeds=trials.seed_count if trials else 0,
        evaluation=", ".join(sorted(evaluations)),
        verdict=verdict,
        confidence=_confidence(registry, origins),
    )


def claims_of_analysis(findings: Findings, hypotheses: Mapping[str, str], registry: Registry) -> list[LedgerEntry]:
    """A hypothesis counts as supported only if every test that was planned for it was met."""
    entries, tested = [], results_by_hypothesis(registry)
    for found in findings.verdicts:
        name = found.hypothesis
        entry = _entry(registry, name, hypotheses.get(name, name), _OF_HYPOTHESIS[found.verdict], found.reasoning)
        if entry.verdict == "supported" and tested.get(name, set()) - {"met"}:
            entry.verdict = "partial"
            entry.caveats.append("Some of its planned tests were not met.")
        if found.verdict == "inconclusive":
            entry.confidence = "low"
        entries.append(entry)
    for number, claim in enumerate([*findings.supported_claims, *findings.unsupported_claims], 1):
        verdict: ClaimVerdict = "supported" if number <= len(findings.supported_claims) else "invalidated"
        entries.append(_entry(registry, f"C{number}", claim, verdict))
    return entries


def claims_of_text(findings: Sequence[Finding], registry: Registry) -> list[LedgerEntry]:
    """One claim for each passage in which the reader found any."""
    passages: dict[str, list[Finding]] = {}
    for finding in findings:
        passages.setdefault(finding.text, []).append(finding)
    entries = []
    for number, (text, found) in enumerate(passages.items(), 1):
        verdicts = {finding.verdict for finding in found}
        verdict = _VERDICTS[0 if "unsupported" in verdicts else 1 if "unverifiable" in verdicts else 2]
        entries.append(_entry(registry, f"C{number}", text, verdict))
        entries[-1].caveats = [item.explanation for item in found if item.verdict != "supported" and item.explanation]
    return entries


def ledger_inputs(submission: Submission, claims: Sequence[LedgerEntry]) -> dict[str, str]:
    """The code is among them, so that the ledger goes stale with the integrity audit."""
    return submission.hashes("results", "code") | {"claims": digest([claim.wording for claim in claims])}


async def judge_claims(
    asker: Asker | None, settings: Settings, submission: Submission, claims: Sequence[LedgerEntry]
) -> tuple[AuditRecord, list[LedgerEntry]]:
    """A reviewer, who is not told the verdicts, judges whether each wording follows from the results."""
    audit = Audit("ledger", ledger_inputs(submission, claims), asker)
    if not claims:
        return audit.not_applicable("The paper makes no claim about results of its own."), []
    entries = [claim.model_copy(deep=True) for claim in claims]
    standing = {entry.id: entry for entry in entries if entry.verdict != "invalidated"}

    def check(reply: ClaimJudgements) -> None:
        if sorted(claim.id for claim in reply.claims) != sorted(standing):
            raise Unacceptable(f"Judge each of these once: {', '.join(standing)}.")

    async def judge() -> None:
        require_scope(settings, "results")
        # The paper may lean on analyses that are later than the claims.
        keys = [key for entry in standing.values() for key in entry.keys]
        keys += [key for section in submission.sections for key in references(section.text)]
        results = submission.results_behind(keys if submission.has_references else None)
        material = {**results, "claims": {name: submission.shown(entry.wording) for name, entry in standing.items()}}
        for judged in (await audit.ask("claim-ledger", material, ClaimJudgements, check)).claims:
            entry = standing[judged.id]
            entry.missing_evidence, entry.rewording = judged.missing_evidence, judged.rewording
            if _VERDICTS.index(judged.verdict) < _VERDICTS.index(entry.verdict):
                entry.verdict = judged.verdict
                if entry.confidence == "high":
                    entry.confidence = "medium"
                message = f"“{submission.shown(entry.wording)}” is {entry.verdict}. {judged.missing_evidence}".strip()
                audit.findings.append(
                    AuditFinding(effect="warn", kind=entry.verdict, message=message, place=entry.id, by="model")
                )

    record = await audit.conclude(judge) if standing else audit.record()
    for entry in standing.values() if not is_finished(record) else ():
        entry.status = "pending"
    return record, entries


def downgraded(entry: LedgerEntry, integrity: AuditRecord, registry: Registry) -> LedgerEntry:
    """A claim that names no metric is affected by every finding."""
    entry = entry.model_copy(deep=True)
    metrics = {registry.resolve(key).metric for key in entry.keys} - {"", None}
    found = [item for item in integrity.findings if not (item.metric and metrics) or item.metric in metrics]
    entry.caveats += [str(finding) for finding in found]
    if any(finding.effect == "fail" for finding in found):
        entry.integrity, entry.confidence = "FAIL", "low"
        entry.verdict = min(entry.verdict, "partial", key=_VERDICTS.index)
    elif is_finished(integrity):
        entry.integrity = "WARN" if found else "PASS"
    if entry.integrity and entry.status == "provisional":
        entry.status = "audited"
    return entry


def ledger_page(entries: Sequence[LedgerEntry], registry: Registry) -> str:
    """Markdown, for a file beside the paper. It gives each claim's verdict and the values that it rests on."""
    parts = [
        "# Claim ledger",
        "Code compiled this ledger from the analysis, the integrity audit and a machine-written review. It lists "
        "the hypotheses (H) and the claims (C) as the analysis worded them, before the paper was written, and "
        "whether the results support them. What the study asserts is in the paper.",
    ]
    for entry in entries:
        remarks = [entry.verdict, f"{entry.confidence} confidence", entry.status, entry.evaluation]
        remarks += {"FAIL": ["integrity audit failed"], "WARN": ["with caveats"]}.get(entry.integrity or "", [])
        wording = " ".join(fill(entry.wording, registry).split())
        values = "\n".join(f"- `{key}`: {registry.resolve(key).formatted}" for key in dict.fromkeys(entry.keys))
        parts += [f"**{entry.id}** ({', '.join(filter(None, remarks))}). {html.escape(wording, quote=False)}", values]
    return "\n\n".join(filter(None, parts)) + "\n"
