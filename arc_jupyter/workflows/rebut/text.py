"""Quotations, numbers and lengths in pasted text."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import permutations

from arc_jupyter.evidence.numerals import Numeral, numerals
from arc_jupyter.schema.rebuttal import Unit

_MAIL_MARKS = re.compile(r"^[ \t]*(?:>[ \t]?)+", re.MULTILINE)
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---", "*_`\\$")
_LABEL = re.compile(
    r"\b(?:tables?|tab|figures?|figs?|sections?|secs?|appendix|eqs?|equations?|lemma|theorem|proposition|corollary"
    r"|algorithm|lines?|pages?|reviewers?|referees?|questions?|weakness|point)\.?[ ~]*[#(]?[A-Z]?\.?\d+(?:\.\d+)*"
    r"(?:(?: and |[-–])\d+\b(?![.,]?\d|\s?%))?|§ ?[\d.]+|^[ \t]*\(?\d{1,2}[.)](?= |$)|\[\d+(?:, ?\d+)*\]",
    re.IGNORECASE | re.MULTILINE,
)


def _comparable(text: str) -> str:
    plain = _MAIL_MARKS.sub("", unicodedata.normalize("NFKC", text)).translate(_TYPOGRAPHY)
    return "".join(plain.casefold().split())


def is_verbatim(quote: str, text: str) -> bool:
    """Apart from case, line breaks, emphasis, typographic quotation marks and an e-mail's `>`. Digits count."""
    wanted = _comparable(quote)
    return bool(wanted) and wanted in _comparable(text)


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


def length_of(text: str, unit: Unit) -> int:
    return len(text.split()) if unit == "words" else len(text)
