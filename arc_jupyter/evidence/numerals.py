"""Numbers as they are printed in a text, each with the precision that its digits promise."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Relation = Literal["=", "~", "<", ">"]

ABOUT = 0.05
"""The relative error that "about" allows."""

_SMALL = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_WORDS = {word: value for value, word in enumerate([*_SMALL, *_TEENS])} | {
    word: 10 * value for value, word in enumerate(_TENS, 2)
}
_DIGIT = "|".join(_SMALL)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−–", "0123456789-+--")
_POWER = r"(?:\^\(?[-+−–]?\d{1,3}\)?|[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3})"
_NUMERAL = re.compile(
    r"(?<![^\W\d])(?<![\d^])(?<!\d\.)"
    r"(?:(?P<sign>(?<![\w%)\]\-−–])(?<![\d%] )[-–]|(?<![\w%])−)?"
    rf"(?:10(?P<power>{_POWER})"
    r"|(?P<digits>(?:[1-9]\d{0,2}(?:[,\u2009\u202f]\d{3}(?!\d))+|\d+)(?:\.\d+)?|(?<![.)\]])\.\d+)"
    rf"(?:e(?P<exponent>[-+−]?\d{{1,3}})(?!\d)|\s?[×x·*]\s?10(?P<times>{_POWER}))?)"
    rf"|(?P<words>(?:(?:{'|'.join(_TENS)})(?:[- ](?:{_DIGIT}))?|{'|'.join([*_TEENS, *_SMALL])})"
    rf"(?: point(?: (?:{_DIGIT}))+)?)\b)"
    r"(?P<percent>\s?(?:%|per ?cent\b))?",
    re.IGNORECASE,
)
_NAME_BEFORE = re.compile(r"[^\W\d][-‑@]\Z")
_RELATION_BEFORE = re.compile(r"([<≤>≥≈~∼])=?\s{0,2}\Z")
RELATIONS: dict[str, Relation] = {"<": "<", "≤": "<", ">": ">", "≥": ">", "≈": "~", "~": "~", "∼": "~"}


@dataclass(frozen=True)
class Numeral:
    start: int
    end: int
    text: str
    value: float
    """As printed: 87.4 for "87.4%"."""
    step: float
    """What the last digit is worth."""
    percent: bool = False
    spelled: bool = False
    relation: Relation = "="
    """From a symbol before it, as in "p < 0.001"."""

    @property
    def is_word(self) -> bool:
        """Such as "one" or "five", which prose uses for much besides results."""
        return self.spelled and not self.percent and self.step == 1

    def agrees(self, measured: float, relation: Relation = "=") -> bool:
        """Whether the measured value may be printed so. `relation` comes from words such as "over"."""
        relation = relation if self.relation == "=" else self.relation
        noise = 1e-6 * self.step + 1e-12 * abs(self.value)
        if relation == "<":
            return measured <= self.value + noise
        if relation == ">":
            return measured >= self.value - noise
        slack = max(self.step / 2, ABOUT * abs(self.value)) if relation == "~" else self.step / 2
        return abs(measured - self.value) <= slack + noise

    def rounds_any(self, sizes: Iterable[float]) -> bool:
        """Whether, signs aside, one of these prints as it does."""
        return any(abs(abs(self.value) - abs(size)) <= 0.500001 * self.step for size in sizes)

    def like(self, measured: float) -> str:
        """The measured value, with one digit more than was printed."""
        decimals = max(0, 1 - round(math.log10(self.step)))
        if decimals > 7 or 0 < abs(measured) < self.step / 10 or abs(measured) >= 1e15:
            text = f"{measured:.3g}"
        else:
            text = f"{measured:.{0 if measured.is_integer() and self.step >= 1 else decimals}f}"
        return f"{text}%" if self.percent else text


def numerals(text: str) -> list[Numeral]:
    """In digits of any script or in English words. Digits within a name, such as F1 or CIFAR-10, are none."""
    found = []
    for match in _NUMERAL.finditer(text):
        before = text[max(0, match.start() - 4) : match.start()]
        whole = (match["digits"] or "").isdigit() and not match["percent"] and not match["exponent"]
        if whole and _NAME_BEFORE.search(before):
            continue
        value, step = _spelled(match["words"]) if match["words"] else _in_digits(match)
        if not (math.isfinite(value) and 0 < step < math.inf):
            continue
        symbol = _RELATION_BEFORE.search(before)
        found.append(
            Numeral(
                *match.span(),
                text=match[0],
                value=-value if match["sign"] else value,
                step=step,
                percent=bool(match["percent"]),
                spelled=bool(match["words"]),
                relation=RELATIONS[symbol[1]] if symbol else "=",
            )
        )
    return found


def _in_digits(match: re.Match[str]) -> tuple[float, float]:
    digits = re.sub(r"[^\d.]", "", match["digits"] or "1")
    power = match["power"] or match["exponent"] or match["times"] or "0"
    exponent = int(power.translate(_SUPERSCRIPTS).strip("^()"))
    return float(f"{digits}e{exponent}"), float(f"1e{exponent - len(digits.partition('.')[2])}")


def _spelled(words: str) -> tuple[float, float]:
    whole, _, fraction = words.casefold().partition(" point ")
    decimals = "".join(str(_WORDS.get(word, 0)) for word in fraction.split())
    units = sum(_WORDS.get(word, 0) for word in re.split("[- ]", whole))
    return float(f"{units}.{decimals}"), 10.0 ** -len(decimals)
