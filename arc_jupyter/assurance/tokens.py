"""The check of tokens in model-written text: its references resolve, and its typed numbers have a source."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from arc_jupyter.evidence.numerals import Numeral, numerals
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Card
from arc_jupyter.sentences import FORMULA

_REFERENCED_NAME = re.compile(r"\{\{\s*(?:table:|figure:)?(\w+)")
_LABEL = re.compile(
    r"\b(?:tables?|tab|figures?|figs?|sections?|secs?|appendix|eqs?|equations?|lemma|theorem|proposition|corollary"
    r"|algorithm|lines?|pages?|reviewers?|referees?|questions?|weakness|point)\.?[ ~]*[#(]?[A-Z]?\.?\d+(?:\.\d+)*"
    r"(?:(?: and |[-–])\d+\b(?![.,]?\d|\s?%))?|§ ?[\d.]+|^[ \t]*\(?\d{1,2}[.)](?= |$)|\[\d+(?:, ?\d+)*\]",
    re.IGNORECASE | re.MULTILINE,
)
_LEVEL = re.compile(
    r"(?<![\d.])(?:80|9[059])(?:\\[,;]|[ ~$])?\\?%\$?"
    r"(?=[ ~-]+(?:(?!of |for |in |and |with )[\w$-]+ ){0,2}(?:intervals?|CIs?|CrI|confidence|credible)\b)"
)
"""The level of an interval, which is no result."""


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


def _in_digits(text: str) -> list[Numeral]:
    return [numeral for numeral in numerals(text.replace("\\%", "%")) if not numeral.is_word]


def stated_numbers(text: str) -> list[Numeral]:
    """The numbers that state something, and so not those of a table, a reviewer or a list's item."""
    return _in_digits(_LABEL.sub(" ", text))


def unresolved(text: str, passages: Iterable[str], *, derived: bool = False) -> list[str]:
    """The numbers in `text` that no passage gives, even after rounding or as a percentage.

    With `derived`, the difference, ratio or relative change of two given numbers counts too.
    """
    given = {abs(numeral.value) for passage in passages for numeral in _in_digits(passage)}
    if derived:
        pairs = [(a, b) for a, b in permutations(given, 2) if b]
        given |= {value for a, b in pairs for value in (abs(a - b), a / b, abs(a - b) / b)}
    scales = (1, 100) if re.search(r"%|per ?cent|points?\b", text) else (1,)

    values = [value * scale for value in given for scale in scales]
    return list(dict.fromkeys(numeral.text for numeral in stated_numbers(text) if not numeral.rounds_any(values)))


def added_numbers(old: str, new: str, constants: Collection[float] = ()) -> list[str]:
    """A result may not be repeated unchecked. A count that the paper has may, and a formula may hold single digits."""

    def stated(text: str) -> list[str]:
        spared = re.sub(FORMULA, lambda m: re.sub(r"(?<![\d.])\d(?![\d\\%]|\.\d)", " ", m[0]), text, flags=re.DOTALL)
        numerals = stated_numbers(_LEVEL.sub(" ", spared))
        return [numeral.text for numeral in numerals if numeral.percent or numeral.value not in constants]

    counts = {numeral.text for numeral in stated_numbers(old) if numeral.step >= 1 and not numeral.percent}
    return [number for number in Counter(stated(new)) - Counter(stated(old)) if number not in counts]
