"""Reviews, audits and revisions, and the rounds of the review loop."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from arc_jupyter.schema.base import Record, StoredFile, Text, now
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft

ReviewScope = Literal["document", "artifacts", "repository"]
AuditState = Literal["PASS", "WARN", "NOT_APPLICABLE", "FAIL", "BLOCKED", "ERROR"]
ClaimVerdict = Literal["supported", "partial", "invalidated"]
Confidence = Literal["high", "medium", "low"]


class Weakness(Record):
    severity: Literal["critical", "major", "minor"]
    location: Text
    problem: Text
    remedy: Text
    """The smallest change that would do."""
    experiment: str = ""
    """New trials that the remedy needs; empty if it needs none."""
    analysis: str = ""
    """What must be worked out from the data or measurements that exist; empty if words suffice."""

    @property
    def request(self) -> str:
        return f"{self.experiment} {self.analysis}".strip()


class Assessment(Record):
    summary: Text
    weaknesses: list[Weakness]
    """The most serious first."""
    score: int = Field(ge=1, le=10)
    readiness: Literal["ready", "almost", "not_ready"]


class Ruling(Record):
    """The reviewer's answer to the executor's challenge of one weakness."""

    weakness: int
    ruling: Literal["upheld", "narrowed", "rejected"]
    note: Text


class Review(Assessment):
    """As the reviewer gave it. Rulings are added to it and never change it."""

    focus: str = ""
    scope: ReviewScope
    models: list[str]
    """Those that really answered."""
    cross_family: bool
    rulings: list[Ruling] = []
    machine_written: Literal[True] = True

    @property
    def label(self) -> str:
        return f"machine-written by {', '.join(self.models)}; {'' if self.cross_family else 'not '}cross-family"

    @property
    def open_weaknesses(self) -> list[Weakness]:
        rulings = {ruling.weakness: ruling for ruling in self.rulings}
        standing = []
        for number, weakness in enumerate(self.weaknesses, 1):
            ruling = rulings.get(number)
            if ruling is None or ruling.ruling == "upheld":
                standing.append(weakness)
            elif ruling.ruling == "narrowed":
                standing.append(weakness.model_copy(update={"problem": ruling.note}))
        return standing


class AuditFinding(Record):
    effect: Literal["fail", "warn"]
    kind: str
    message: str
    place: str = ""
    """A section, a page, or FILE:LINE."""
    quote: str = ""
    """The sentence or line as its source has it."""
    metric: str = ""
    """Set if only the claims about this metric are affected."""
    by: Literal["code", "model"] = "code"

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class AuditRecord(Record):
    version: Literal[1] = 1
    name: str
    state: AuditState
    reason: str
    """A code, such as `clean`, `findings` or `no_consent`."""
    summary: str
    findings: list[AuditFinding] = []
    inputs: dict[str, str]
    """SHA-256 of everything that the verdict rests on."""
    examined: list[str] = []
    """Hashes of the sentences that a reviewer has judged."""
    reviewers: list[str] = []
    trace: list[str] = []
    """Where the journal holds the reviewers' exchanges."""
    time: datetime = Field(default_factory=now)


class LedgerEntry(Record):
    id: str
    wording: str
    """Markdown, with results as references."""
    grounds: str = ""
    keys: list[str] = []
    seeds: int
    evaluation: str
    """Who scored the runs, and on what data."""
    verdict: ClaimVerdict
    confidence: Confidence
    status: Literal["audited", "provisional", "pending"] = "provisional"
    """Provisional until an integrity audit has passed over it; pending until a reviewer has judged its wording."""
    integrity: AuditState | None = None
    caveats: list[str] = []
    missing_evidence: str = ""
    rewording: str = ""


class Audits(Record):
    records: list[AuditRecord] = []
    ledger: list[LedgerEntry] = []

    def get(self, name: str) -> AuditRecord | None:
        return next((record for record in self.records if record.name == name), None)

    def updated(self, records: Sequence[AuditRecord]) -> "Audits":
        """With these records in place of those of the same names."""
        by_name = {record.name: record for record in (*self.records, *records)}
        return Audits(records=list(by_name.values()), ledger=self.ledger)


class PeerReview(Record):
    reviews: list[Review] = Field(min_length=2)
    audits: Audits


class Comment(Record):
    """Something that a revision must answer."""

    id: str
    text: str
    sentence: str = ""
    """If given, this sentence may not stay as it is."""


class Response(Record):
    comment: str
    """The comment's id."""
    action: Literal["resolved", "partly_resolved", "rebutted"]
    explanation: Text


class Change(Record):
    section: str
    before: str
    after: str


class Revision(Draft):
    comments: list[Comment] = []
    responses: list[Response] = []
    changes: list[Change] = []
    removed_citations: list[str] = []
    scores: list[int] = []
    """Of each round's review, the lowest where there were several."""
    audits: Audits = Audits()
    further_work: list[str] = []
    """What came of each further analysis that was asked for."""
    evidence: Evidence | None = None
    """Set if one was run. From here on it stands in place of stage 13's, whose results it holds unchanged."""


class QualityReport(Record):
    review: Review
    audits: Audits
    passed: bool
    """The numbers verify and the score suffices."""
    ready: bool
    """Fit for submission. Never true under draft assurance."""
    blockers: list[str]
    """What stands between the paper and a submission."""
    report: StoredFile
    readings: list[Reading] = []
    """Of sentences that the revision's own readings lack, as after a person's edit."""


class Round(Record):
    number: int
    review: Review
    audits: list[AuditRecord]
    experiment: str = ""
    """What came of the runs that the review asked for."""
    responses: list[Response] = []
    diff: str = ""


class ReviewLoop(Record):
    rounds: list[Round]
    accepted: bool
    stop_reason: str
    blockers: list[str]
    cross_family: bool
    ledger: list[LedgerEntry]
    sections: list[Section]
    """As the last round's reviewer read them. Of a user's paper, one for each file."""
    referring: dict[str, list[str]] = {}
    """Of a user's LaTeX, by file: sentences of the revisions, with their references."""
    manuscript: Manuscript | None = None
    """Of a study's paper, with its tables and figures as revised."""
    readings: list[Reading] = []
    evidence: Evidence | None
    chart: str
    """The score by round, as a PNG in base64."""
    files: list[StoredFile]
