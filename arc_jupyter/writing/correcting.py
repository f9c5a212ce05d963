"""Claims that fail their check go back to the writer, with the finding, until they hold or the rounds are spent."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from arc_jupyter.assurance.claim_check import ClaimCheck
from arc_jupyter.assurance.claims.manuscripts import parts_of, with_parts
from arc_jupyter.assurance.claims.objections import Checked, Objection
from arc_jupyter.assurance.submission import sentences_of
from arc_jupyter.journal.waits import both
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import Change, Comment
from arc_jupyter.writing.revising import Examine, revise

MOST_CORRECTIONS = 2
MOST_PROOF_REPAIRS = 3
_PROBLEMS_NAMED = 3

Audit = Callable[[Manuscript, str], Awaitable[list[Comment]]]
"""From a manuscript and the name of a step to what else must be corrected in it."""


@dataclass(frozen=True)
class Corrected:
    manuscript: Manuscript
    checked: Checked
    changes: list[Change]

    @property
    def reason_to_pause(self) -> str:
        """Empty if every claim holds."""
        problems = self.checked.problems
        if not problems:
            return ""
        return (
            f"{len(problems)} of the paper's claims are still unsupported or unreadable, and it cannot be exported "
            f"with them. Edit them, or give guidance. {' '.join(problems[:_PROBLEMS_NAMED])}"
        )


def claim_comments(objections: Sequence[Objection]) -> list[Comment]:
    """A false sentence must change. One that could not be read may stay, and is read again."""
    return [
        Comment(
            id=f"claim.{number}",
            text=f"{objection} It was read as: {objection.query}" if objection.query else str(objection),
            sentence=objection.passage.source if objection.is_false else "",
        )
        for number, objection in enumerate(objections, 1)
    ]


async def _no_audit(_manuscript: Manuscript, _step: str) -> list[Comment]:
    return []


def is_due(comments: Sequence[Comment], number: int) -> bool:
    """Whether a correction of this number is made. A faulty proof gets more of them than a faulty sentence."""
    of_proofs = any(comment.id.startswith("proof.") for comment in comments)
    return bool(comments) and number <= (MOST_PROOF_REPAIRS if of_proofs else MOST_CORRECTIONS)


async def corrected(
    check: ClaimCheck,
    manuscript: Manuscript,
    known: Sequence[Reading],
    material: Mapping[str, object],
    examine: Examine,
    audit: Audit = _no_audit,
) -> Corrected:
    """`material` is what the writer may draw on. A person's locked sections are checked, and never changed."""
    changes: list[Change] = []
    for number in count(1):
        parts = parts_of(manuscript, check.registry)
        checked, audited = await both(
            check.run(parts, known, step=f"claims_{number}"), audit(manuscript, f"audits_{number}")
        )
        locked = {item.number: item.text for item in sentences_of(parts) if parts[item.section].locked}
        objections = [objection for objection in checked.objections if objection.passage.number not in locked]
        comments = [*claim_comments(objections), *(item for item in audited if item.sentence not in locked.values())]
        if not is_due(comments, number):
            return Corrected(manuscript, checked, changes)
        revised = await revise(check.asker, parts, comments, material, examine, step=f"correction_{number}")
        if not (revised.changes or objections):
            return Corrected(manuscript, checked, changes)
        doubted = {objection.passage.key for objection in objections if not objection.is_false}
        known = [reading for reading in checked.readings if reading.passage not in doubted]
        manuscript = with_parts(manuscript, revised.sections, check.registry)
        changes += revised.changes
    raise AssertionError("unreachable")
