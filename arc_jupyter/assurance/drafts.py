"""The checks that any model-written text about results must pass before it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from arc_jupyter.assurance.verifier import verify_section
from arc_jupyter.errors import Unacceptable
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Card

_MOST_PROBLEMS_SHOWN = 12


def reject_if(problems: Sequence[str]) -> None:
    if problems:
        raise Unacceptable("\n".join(list(dict.fromkeys(problems))[:_MOST_PROBLEMS_SHOWN]))


@dataclass(frozen=True)
class Sources:
    """All that a text may refer to."""

    registry: Registry | None
    cards: Sequence[Card] = ()
    exhibits: Sequence[TableSpec | FigureSpec] = ()

    def examine(self, heading: str, text: str) -> tuple[str, list[str]]:
        """The text as it may be printed under this heading, and the problems that forbid printing it."""
        citable = [card.paper.key for card in self.cards]
        names = [exhibit_name(exhibit) for exhibit in self.exhibits]
        if problems := markup_problems(text, registry=self.registry, citable=citable, exhibits=names):
            return text, problems
        verified = verify_section(heading, text, self.registry, self.cards)
        return verified.text, list(verified.problems)

    def checked(self, heading: str, text: str) -> str:
        """The text as it may be printed. Raises Unacceptable, for the model to try again."""
        printable, problems = self.examine(heading, text)
        reject_if(problems)
        return printable
