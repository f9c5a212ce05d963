"""Audit records: code derives the state from the findings, knows when a record is stale, and sums them up."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import BaseModel

from arc_jupyter.assurance.submission import scope_of
from arc_jupyter.errors import ArcError, ProviderUnavailable, StageFailed
from arc_jupyter.literature.text import one_line
from arc_jupyter.models.asker import Asker, Check
from arc_jupyter.models.backend import ImagesRefused
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.paper.markup import inert_line
from arc_jupyter.schema.review import AuditFinding, AuditRecord, Audits, AuditState, Review
from arc_jupyter.settings import Settings

M = TypeVar("M", bound=BaseModel)
BLOCKING = ("FAIL", "BLOCKED", "ERROR")
ABOUT_CANDIDATES = (
    "These are candidate claims, listed before the paper was written. An invalidated one is a claim that the "
    "results do not support, and that the paper is not meant to make. The audits check what the paper itself says."
)
_SAME_FAMILY = " is not cross-family."
_MOST_LINES = 8
_LONGEST_LINE = 240


class Blocked(ArcError):
    """An audit lacks something that it needs."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def unchecked_references(keys: Sequence[str], offline: bool) -> Blocked:
    why = "The study is offline" if offline else f"No service could settle {', '.join(keys)}"
    count = "1 reference is" if len(keys) == 1 else f"{len(keys)} references are"
    return Blocked(f"{why}, so {count} unchecked. That allows a draft, but not a submission.", "unchecked")


def require_scope(settings: Settings, needed: str) -> None:
    """For an audit that must read more than the paper."""
    if scope_of(settings) == "document":
        raise Blocked(f"The review scope is document, so no reviewer read the {needed}.", "out_of_scope")


@dataclass
class Audit:
    """An audit in progress. What code has found stands, whatever becomes of the reviewer's part."""

    name: str
    inputs: Mapping[str, str]
    asker: Asker | None = None
    findings: list[AuditFinding] = field(default_factory=list)
    examined: list[str] = field(default_factory=list)
    reviewers: set[str] = field(default_factory=set)
    trace: list[str] = field(default_factory=list)

    async def ask(
        self,
        skill: str,
        material: Mapping[str, object],
        returns: type[M],
        check: Check[M] | None = None,
        images: Sequence[bytes] = (),
    ) -> M:
        """Each question goes to a fresh reviewer."""
        if self.asker is None:
            raise Blocked("No model is set, so only code has looked.", "no_model")
        asker, step = replace(self.asker, answered_by={}), skill.replace("-", "_")
        reply = await asker.ask(
            step, skill, material, returns=returns, role="reviewer", check=check, retries=1, images=images
        )
        self.reviewers |= asker.answered_by["reviewer"]
        self.trace.append(asker.journal.full_name(step))
        return reply

    async def conclude(self, reviewers_part: Callable[[], Awaitable[None]]) -> AuditRecord:
        try:
            await reviewers_part()
        except Blocked as lack:
            return self._unfinished("BLOCKED", lack.reason, lack.message)
        except ImagesRefused as refusal:
            return self._unfinished("BLOCKED", "no_vision", f"{refusal.message} {refusal.remedy}")
        except (ProviderUnavailable, StageFailed) as error:
            return self._unfinished("ERROR", "reviewer_failed", error.message)
        return self.record()

    def record(self) -> AuditRecord:
        failures = sum(finding.effect == "fail" for finding in self.findings)
        if not self.findings:
            return self._as("PASS", "clean", "Nothing was found.")
        summary = f"Disqualifying findings: {failures}. Warnings: {len(self.findings) - failures}."
        return self._as("FAIL" if failures else "WARN", "findings", summary)

    def not_applicable(self, why: str) -> AuditRecord:
        return self._as("NOT_APPLICABLE", "nothing_to_audit", why)

    def _unfinished(self, state: AuditState, reason: str, why: str) -> AuditRecord:
        so_far = self.record()
        if so_far.state == "FAIL":
            return self._as("FAIL", reason, f"{so_far.summary} {why}")
        return self._as(state, reason, why)

    def _as(self, state: AuditState, reason: str, summary: str) -> AuditRecord:
        return AuditRecord(
            name=self.name,
            state=state,
            reason=reason,
            summary=summary,
            findings=self.findings,
            inputs=dict(self.inputs),
            examined=self.examined,
            reviewers=sorted(self.reviewers),
            trace=self.trace,
        )


def is_finished(record: AuditRecord) -> bool:
    return record.reason in ("clean", "findings", "nothing_to_audit")


def is_current(record: AuditRecord, inputs: Mapping[str, str]) -> bool:
    """False if an input was changed, removed or added, or if the record cannot show what it rests on."""
    return bool(record.inputs) and record.inputs == inputs and bool(record.trace or not record.reviewers)


def objection(record: AuditRecord, inputs: Mapping[str, str], executors: Collection[str]) -> str:
    """Why this record cannot satisfy a submission; empty if it can."""
    if not is_current(record, inputs):
        return f"The {record.name} audit is STALE."
    if record.state in BLOCKING:
        return f"The {record.name} audit is {record.state}. {record.summary}"
    if record.reviewers and not is_cross_family(record.reviewers, executors):
        return f"The {record.name} audit{_SAME_FAMILY}"
    return ""


def explained(blockers: Sequence[str]) -> list[str]:
    """The blockers for a reader: those that are not cross-family share one line, which says what that means."""
    others = [line for line in blockers if not line.endswith(_SAME_FAMILY)]
    if affected := [line.removesuffix(_SAME_FAMILY).lower() for line in blockers if line not in others]:
        others.append(
            "The reviewer is not cross-family: it is not known to come from another maker than the model that wrote "
            f"the paper. Set a reviewer that does. This affects {', '.join(affected)}."
        )
    return others


def _plain(text: str) -> str:
    line = one_line(text)
    return inert_line(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…")


def _listed(title: str, lines: Iterable[str]) -> list[str]:
    items = [f"- {_plain(line)}" for line in lines]
    more = [f"- … and {len(items) - _MOST_LINES} more"] if len(items) > _MOST_LINES else []
    return ["\n".join([f"## {title}\n", *items[:_MOST_LINES], *more])] if items else []


def readiness_report(
    title: str, standing: str, audits: Audits, blockers: Sequence[str] = (), review: Review | None = None
) -> str:
    parts = [f"# Readiness: {_plain(title)}", f"**{standing}**"]
    if review:
        parts.append(f"Review: {review.score}/10, {review.readiness} ({review.label}). {_plain(review.summary)}")
    rows = [
        f"| {record.name} | {record.state} | {_plain(', '.join(record.reviewers)) or 'code'} "
        f"| {_plain(record.summary)} |"
        for record in audits.records
    ]
    parts.append("\n".join(["| Audit | State | By | Summary |", "|---|---|---|---|", *rows]))
    if counts := Counter(entry.verdict for entry in audits.ledger):
        parts.append(f"Claims: {', '.join(f'{count} {verdict}' for verdict, count in counts.items())}.")
        if review:  # only the gate has one, and its ledger is of the analysis, not of the paper's text
            parts.append(ABOUT_CANDIDATES)
    found = [(record.name, finding) for record in audits.records for finding in record.findings]
    found.sort(key=lambda item: item[1].effect != "fail")
    weaknesses = review.open_weaknesses if review else []
    parts += _listed("Before a submission", explained(blockers))
    parts += _listed("Findings", (f"{finding.effect.upper()}, {name}, {finding}" for name, finding in found))
    parts += _listed("Weaknesses", (f"{item.severity}, {item.location}: {item.problem}" for item in weaknesses))
    return "\n\n".join(parts) + "\n"


async def refreshed(
    earlier: AuditRecord | None, inputs: Mapping[str, str], audit: Callable[[], Awaitable[AuditRecord]]
) -> AuditRecord:
    return earlier if earlier and is_finished(earlier) and is_current(earlier, inputs) else await audit()
