"""The review loop's rounds, and how it ended."""

from arc_jupyter.schema.base import Record, StoredFile
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review import AuditRecord, LedgerEntry, Response, Review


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
