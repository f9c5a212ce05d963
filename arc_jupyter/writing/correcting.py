"""Claims that fail their check go back to the writer, with the finding, until they hold or the rounds are spent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from arc_jupyter.assurance.claim_check import ClaimCheck
from arc_jupyter.assurance.claims.manuscripts import parts_of, with_parts
from arc_jupyter.assurance.claims.objections import Checked, Objection
from arc_jupyter.assurance.sentences import sentences_of
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import Change, Comment
from arc_jupyter.writing.revising import Examine, revise

MOST_CORRECTIONS = 2
_PROBLEMS_NAMED = 3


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


async def corrected(
    check: ClaimCheck,
    manuscript: Manuscript,
    known: Sequence[Reading],
    material: Mapping[str, object],
    examine: Examine,
) -> Corrected:
    """`material` is what the writer may draw on. A person's locked sections are checked, and never changed."""
    parts = parts_of(manuscript, check.registry)
    changes: list[Change] = []
    for number in count(1):
        checked = await check.run(parts, known, step=f"claims_{number}")
        locked = {sentence.number for sentence in sentences_of(parts) if parts[sentence.section].locked}
        objections = [objection for objection in checked.objections if objection.passage.number not in locked]
        if not objections or number > MOST_CORRECTIONS:
            return Corrected(with_parts(manuscript, parts, check.registry), checked, changes)
        comments = claim_comments(objections)
        revised = await revise(check.asker, parts, comments, material, examine, step=f"correction_{number}")
        doubted = {objection.passage.key for objection in objections if not objection.is_false}
        known = [reading for reading in checked.readings if reading.passage not in doubted]
        # A section's heading is part of its sentences' keys, so an edited one must be in place before they are read.
        parts = parts_of(with_parts(manuscript, revised.sections, check.registry), check.registry)
        changes += revised.changes
    raise AssertionError("unreachable")
