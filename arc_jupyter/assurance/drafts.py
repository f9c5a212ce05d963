"""The check of tokens, which any model-written text about results must pass before it is kept."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Card

_REFERENCED_NAME = re.compile(r"\{\{\s*(?:table:|figure:)?(\w+)")


@dataclass(frozen=True)
class Sources:
    """All that a text may refer to."""

    registry: Registry | None
    cards: Sequence[Card] = ()
    exhibits: Sequence[TableSpec | FigureSpec] = ()
    labels: Mapping[str, str] | None = None

    def problems(self, text: str) -> list[str]:
        """Of its tokens alone: references resolve, citations exist, and the markup can be set."""
        citable = [card.paper.key for card in self.cards]
        names = [exhibit_name(exhibit) for exhibit in self.exhibits]
        # Reviewers read the paper as it is printed, so what is held back may not be printed either.
        held = self.registry.held_back if self.registry else {}
        if used := [name for name in _REFERENCED_NAME.findall(text.lower()) if name in held]:
            return [f'"{name}" is held back, and can be printed only with share_data. {held[name]}' for name in used]
        return markup_problems(text, registry=self._shown, citable=citable, exhibits=names, labels=self.labels)

    @cached_property
    def _shown(self) -> Registry | None:
        return self.registry.for_models() if self.registry else None

    def examine(self, heading: str, text: str) -> tuple[str, list[str]]:
        """For a revision, which may print the text as it is."""
        return text, [f"{heading}: {problem}" for problem in self.problems(text)]
