"""The check of tokens, which any model-written text about results must pass before it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    def problems(self, text: str) -> list[str]:
        """Of its tokens alone: references resolve, citations exist, and the markup can be set."""
        citable = [card.paper.key for card in self.cards]
        names = [exhibit_name(exhibit) for exhibit in self.exhibits]
        return markup_problems(text, registry=self.registry, citable=citable, exhibits=names)

    def examine(self, heading: str, text: str) -> tuple[str, list[str]]:
        """For a revision, which may print the text as it is."""
        return text, [f"{heading}: {problem}" for problem in self.problems(text)]
