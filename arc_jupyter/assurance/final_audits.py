"""The audits that a paper meets just before submission: the rejection test, and the visual review of its PDF."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from arc_jupyter.assurance.proofs import count_statements
from arc_jupyter.assurance.records import Audit, Blocked
from arc_jupyter.assurance.submission import Submission
from arc_jupyter.errors import Unacceptable
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.pdf import page_images
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.review import AuditFinding, AuditRecord
from arc_jupyter.settings import Settings

_MANY_STATEMENTS = 5
_HEADLINE_CHARACTERS = 2500
_BROAD = re.compile(
    r"\b(?:state.of.the.art|universal\w*|always|in general|the first|guarantee\w*|consistently|optimal|outperforms all"
    r"|(?:all|any|every) (?:settings?|tasks?|domains?|data ?sets?|models?|problems?))\b",
    re.IGNORECASE,
)
MOST_PAGES = 40


class RejectionPoint(Record):
    objection: Text
    severity: Literal["critical", "major", "minor"]


class RejectionCase(Record):
    points: list[RejectionPoint] = Field(min_length=1, max_length=7)


class PointAnswer(Record):
    point: int
    status: Literal["answered", "partly", "unresolved"]
    reason: Text


class Answers(Record):
    rulings: list[PointAnswer]


async def try_rejection(asker: Asker, submission: Submission) -> AuditRecord:
    audit = Audit("rejection", submission.hashes("paper"), asker)
    if count_statements(submission.printed) < _MANY_STATEMENTS and not _BROAD.search(
        submission.printed[:_HEADLINE_CHARACTERS]
    ):
        return audit.not_applicable("The paper has few formal results and no broad headline claim.")

    async def argue() -> None:
        points = dict(
            enumerate((await audit.ask("rejection-case", {"paper": submission.printed}, RejectionCase)).points, 1)
        )

        def check(reply: Answers) -> None:
            if sorted(answer.point for answer in reply.rulings) != list(points):
                raise Unacceptable(f"Rule once on each of the points 1 to {len(points)}.")

        material = {"paper": submission.printed, "points": points}
        for answer in (await audit.ask("rejection-ruling", material, Answers, check)).rulings:
            point, unresolved = points[answer.point], answer.status == "unresolved"
            if unresolved or (answer.status == "partly" and point.severity != "minor"):
                effect = "fail" if unresolved and point.severity == "critical" else "warn"
                message = f"{point.objection} {answer.reason}"
                audit.findings.append(AuditFinding(effect=effect, kind=answer.status, message=message, by="model"))

    return await audit.conclude(argue)


class Flaw(Record):
    page: int
    problem: Text
    unreadable: bool


class Flaws(Record):
    flaws: list[Flaw]


async def review_pdf(asker: Asker | None, settings: Settings, pdf: bytes, inputs: Mapping[str, str]) -> AuditRecord:
    """`inputs` are the hashes of what the PDF was set from."""
    audit = Audit("visual", inputs, asker)
    for found in inspect_pdf(pdf, settings):
        effect, place = "fail" if found.blocking else "warn", f"page {found.page}" if found.page else ""
        audit.findings.append(AuditFinding(effect=effect, kind=found.check, message=found.message, place=place))
    if not settings.for_submission:
        return audit.record()

    async def look() -> None:
        if len(images := page_images(pdf)) > MOST_PAGES:
            raise Blocked(f"The PDF has more than the {MOST_PAGES} pages that a reviewer is shown.", "too_long")
        for flaw in (await audit.ask("visual-review", {"pages": len(images)}, Flaws, images=images)).flaws:
            effect, place = "fail" if flaw.unreadable else "warn", f"page {flaw.page}"
            audit.findings.append(
                AuditFinding(effect=effect, kind="layout", message=flaw.problem, place=place, by="model")
            )

    return await audit.conclude(look)
