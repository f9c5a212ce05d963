"""A paper against itself. Agreement here is no support from the results, so only contradictions are reported."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from typing import Literal

from arc_jupyter.assurance.claims.passages import Passage
from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.numerals import Numeral
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.schema.writing import Finding

_KEY = re.compile(r"\{\{\s*(\w[^\s{}]*\.[^\s{}]+)\s*\}\}")
# Patterns run over a copy of the text in which each numeral is a run of "#", so that they need not read numbers.
_TEST = re.compile(
    r"(?<![\w.])(?:(?P<name>[tFr]|(?:[χ𝜒X]|[Cc]hi)[- ]?(?:\^?[2#]|²|squared?))\s?[(\[]\s?(?:df ?= ?)?(?P<first>#+)"
    r"(?:[,;] ?(?:[Nn] ?= ?#+|(?P<second>#+)))?[)\]]"
    r"|(?P<bare>[tzZ]|F(?P<lowered>\d+, ?#+)|[χ𝜒](?:\^?[2#]|²)))"
    r" ?= ?(?P<value>#+)(?:[,;] ?d\.?f\.? ?= ?(?P<after>#+))?"
    r"(?=(?:[,;] ?(?![tFrzZpP]\b)[^\s=#,;]{1,8} ?= ?#+){0,2}[,;]? ?\(?[pP](?:[- ]value)? ?[=<>≤≥]=? ?(?P<p>#+))"
)
_P_VALUE = re.compile(r"(?<![\w.])[pP](?P<named>[- ]values?)? ?(?:[=<≤]|of|was) ?(?P<p>#+)(?= ?(?:[^\w\s/°×]|$)|\s\w)")
_UNIT = re.compile(r"\s?(?:[nµμmckMG]?(?:m|s|g|W|Pa|Hz|V|N|J|L)|bar|atm|psi|dBm?|mmHg|D|[×x/°^])(?![a-z])")
_P_HEAD = re.compile(r"\**(?:p|[pP][- ]val(?:ue)?s?|Sig\.)\**")
_OF_A_TEST = re.compile(r"signific|\btests?\b|correlat|ANOVA|\b[tFr] ?\(|χ|\bCI\b", re.IGNORECASE)
_ONE_SIDED = re.compile(r"(?:one|single|1)[- ](?:sided|tailed)|directional", re.IGNORECASE)
_ADJUSTED = re.compile(
    r"Bonferroni|Holm|Tukey|[SŠ]id[aá]k|Dunnett|Scheff|Benjamini|FDR|Greenhouse|Huynh|adjusted|corrected|permutation|bootstrap"
)
_BOUNDS = r"(?P<low>#+) ?(?:,|;|to|–|—|-) ?(?P<high>#+)"
_INTERVAL = re.compile(
    r"(?P<estimate>#+)(?: [^\s#(,;]{1,12}){0,2}[,;]? ?[(\[]?(?:#+ )?(?:CI|CrI|(?:confidence|credible) interval)"
    rf"(?: [(\[]CI[)\]])?[:,]? ?(?:= ?|of |from )?[(\[]?{_BOUNDS}"
)
_CELL_INTERVAL = re.compile(rf"\**(?P<estimate>#+) ?[(\[]{_BOUNDS}[)\]]\**")
_NAMES_INTERVAL = re.compile(r"\bCI\b|\bCrI\b|\bIQR\b|(?:confidence|credible) interval")
_NO_ESTIMATE = re.compile(r"(?:\b(?:[tFzZpPnNd]|df|SD|SEM?)|\)) ?[=<>] ?\Z|± ?\Z|\b(?:Table|Figure|Fig\.|at|in|per) \Z")
_FRACTION = r"(?P<count>#+)(?: ?/ ?|(?: [a-z]+)? (?:out )?of (?:the |all )?)(?P<total>#+)"
_SHARES = [
    re.compile(rf"(?<![/#]){_FRACTION}(?:(?: [a-z-]+){{0,2}} ?[(\[]|[,;] )(?P<share>#+)(?=[)\];,])"),
    re.compile(rf"(?P<share>#+) ?[(\[](?:[nN] ?= ?)?{_FRACTION}(?: [a-z]+)?[)\];,]"),
    re.compile(r"(?P<count>#+)(?: [a-z]+)? \((?P<share>#+)\) (?:out )?of (?:the |all )?(?P<total>#+)"),
]
_PLACEHOLDER = re.compile(
    r"(?<![\w.])(?:X{1,3}\.X{1,4}|xx\.x{1,2}|x\.xx+|\d*\.(?:XX+|xx+)|(?:XX+|xx+|NN|\?\?+)(?= ?%))(?![\w]|\.\w)%?"
    r"|\[(?i:TODO|TBD|insert|citation needed)\b[^\]]{0,60}\]|\bTODO:|(?:(?<=[=|] )|(?<=\bis )|(?<=\bwas ))TBD\b"
    r"|\b(?:Table|Figure|Fig\.|Section|Eq\.|Equation|Appendix) \(?\?\?|\[\?\]"
)


@dataclass(frozen=True)
class Remark:
    passage: Passage
    span: range
    kind: str
    explanation: str
    computed: str = ""
    verdict: Literal["supported", "unsupported", "unverifiable"] = "unsupported"

    def finding(self, document: ParsedPaper) -> Finding:
        return self.passage.finding(
            document,
            self.span.start,
            verdict=self.verdict,
            kind=self.kind,
            claim=self.passage.text[self.span.start : self.span.stop],
            measured=self.computed,
            explanation=self.explanation,
        )


def references(paper: Sequence[Passage], printed: Callable[[str], str]) -> Iterator[Remark]:
    """`printed` gives a key's value, or raises UnknownReference."""
    for passage in paper:
        for match in _KEY.finditer(passage.text):
            span = range(*match.span())
            try:
                value = printed(match[1])
            except UnknownReference as error:
                yield Remark(passage, span, "reference", error.message)
            except ArcError as error:
                yield Remark(passage, span, "reference", error.message, verdict="unverifiable")
            else:
                yield Remark(passage, span, "reference", "The results hold this key.", value, "supported")


class _Masked:
    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.numerals = {numeral.start: numeral for numeral in passage.numerals}
        letters = list(passage.text.replace("#", " "))
        for numeral in passage.numerals:
            letters[numeral.start : numeral.end] = "#" * len(numeral.text)
        self.text = re.sub(r"\s", " ", "".join(letters))

    def at(self, match: re.Match[str], group: str) -> Numeral | None:
        return self.numerals.get(match.start(group))

    def against(self, numeral: Numeral, kind: str, explanation: str, computed: str = "") -> Remark:
        return Remark(self.passage, range(numeral.start, numeral.end), kind, explanation, computed)


def contradictions(paper: Sequence[Passage]) -> list[Remark]:
    whole = " ".join(passage.text for passage in paper)
    one_sided, adjusted = bool(_ONE_SIDED.search(whole)), bool(_ADJUSTED.search(whole))
    found: list[Remark] = []
    for _, group in groupby(paper, key=lambda passage: passage.block):
        block = list(group)
        heads = [block[0].text[cell.start : cell.stop] for cell in block[0].cells]
        for text in map(_Masked, block):
            found += [*_impossible_p(text), *_tests(text, one_sided, adjusted), *_shares(text), *_cells(text, heads)]
            found += [wrong for match in _INTERVAL.finditer(text.text) for wrong in _outside(text, match)]
            found += [
                Remark(text.passage, range(*match.span()), "placeholder", "A placeholder was left in the text.")
                for match in _PLACEHOLDER.finditer(text.passage.text)
            ]
    return list({(each.passage.number, each.span.start): each for each in reversed(found)}.values())


def _impossible_p(text: _Masked) -> Iterator[Remark]:
    for match in _P_VALUE.finditer(text.text):
        p = text.at(match, "p")
        if p is None or p.percent or p.step >= 1 or _UNIT.match(text.passage.text, p.end):
            continue
        # A bare p may be a probability, a power or a pressure.
        if match["named"] or (abs(p.value) < 1 and (p.step < 0.005 or _OF_A_TEST.search(text.passage.text))):
            yield from _out_of_range(text, p)


def _out_of_range(text: _Masked, p: Numeral) -> Iterator[Remark]:
    if not 0 <= p.value <= 1:
        yield text.against(p, "p_value", "A p-value lies between 0 and 1.")
    elif p.value == 0 and p.step < 0.05:
        yield text.against(p, "p_value", f"A p-value is never zero. Write p < {p.step:g}.")


def _tests(text: _Masked, one_sided: bool, adjusted: bool) -> Iterator[Remark]:
    for match in _TEST.finditer(text.text):
        statistic, p = text.at(match, "value"), text.at(match, "p")
        name = (match["name"] or match["bare"])[0]
        if name == "F" and not match["second"]:  # "F(2,117)" reads as one number, and so does "F2,117"
            both = match.span("first" if match["first"] else "lowered")
            degrees = [float(part) for part in re.findall(r"[\d.]+", text.passage.text[slice(*both)])]
        else:
            degrees = [found.value for part in ("first", "second", "after") if (found := text.at(match, part))]
        if not (statistic and p and 0 < p.value <= 1) or p.percent or _UNIT.match(text.passage.text, p.end):
            continue
        if len(degrees) != {"F": 2, "z": 0, "Z": 0}.get(name, 1) or min(degrees, default=1) <= 0:
            continue
        size, half = abs(statistic.value), statistic.step / 2
        least, most = (_p_of(name, value, degrees) for value in (size + half, max(size - half, 0)))
        halved = name in "trzZ" and (_allows(p, least / 2, most / 2) or _allows(p, 1 - most / 2, 1 - least / 2))
        if _allows(p, least, most) or (halved and one_sided):
            continue
        said = text.passage.text[match.start() : match.end()]
        wrong = text.against(p, "test", f"{said} gives another p-value.", p.like(_p_of(name, size, degrees)))
        if halved and p.relation == "=":
            yield replace(wrong, verdict="unverifiable", explanation="It fits a one-sided test, and none is named.")
        elif _ADJUSTED.search(text.passage.text) or (adjusted and p.value > most):
            yield replace(wrong, verdict="unverifiable", explanation="It may have been adjusted.")
        else:
            yield wrong


def _allows(p: Numeral, least: float, most: float) -> bool:
    return p.agrees(min(max(p.value, least), most))


def _p_of(name: str, size: float, degrees: list[float]) -> float:
    """Two-sided."""
    from scipy import special

    if name == "r":
        name, size = "t", size * math.sqrt(degrees[0] / (1 - size**2)) if size < 1 else math.inf
    if name == "t":
        return float(2 * special.stdtr(degrees[0], -size))
    if name == "F":
        return float(special.fdtrc(degrees[0], degrees[1], size))
    return math.erfc(size / math.sqrt(2)) if name in "zZ" else float(special.chdtrc(degrees[0], size))


def _outside(text: _Masked, match: re.Match[str], since: int = 0) -> Iterator[Remark]:
    estimate, low, high = (text.at(match, part) for part in ("estimate", "low", "high"))
    if not (estimate and low and high) or estimate.spelled:
        return
    if _NO_ESTIMATE.search(text.text[max(0, estimate.start - 12) : estimate.start]):
        return
    slack = (estimate.step + max(low.step, high.step)) / 2
    least, most = min(low.value, high.value) - slack, max(low.value, high.value) + slack
    # The interval may belong to an earlier number of the clause, or to a difference of two.
    since = max(since, estimate.start - 80, text.text.rfind("CI", 0, estimate.start))
    since = max(since, text.text.rfind(")", since, estimate.start) if "CI" in text.text[since : since + 2] else 0)
    earlier = [each.value for start, each in text.numerals.items() if since <= start <= estimate.start]
    sizes = [*earlier, *(a - b for a, b in combinations(earlier, 2))]
    if estimate.percent != high.percent:
        sizes.append(estimate.value / 100 if estimate.percent else estimate.value * 100)
    # "A fall of 3 (95% CI −5 to −1)" carries its sign in a word.
    signed = [*sizes, *(-size for size in sizes if size > 0 or size != estimate.value)]
    if not any(least <= size <= most for size in signed):
        yield text.against(estimate, "interval", f"It lies outside its own interval, {low.text} to {high.text}.")


def _shares(text: _Masked) -> Iterator[Remark]:
    for match in (match for pattern in _SHARES for match in pattern.finditer(text.text)):
        count, total, share = (text.at(match, part) for part in ("count", "total", "share"))
        if not (count and total and share and share.percent) or count.percent or total.percent:
            continue
        if count.step == total.step == 1 and 0 <= count.value <= total.value and total.value:
            exact = 100 * count.value / total.value
            if not (share.agrees(exact) or 0 <= exact - share.value < share.step):  # some cut digits off
                explanation = f"{count.text} of {total.text} is another percentage."
                yield text.against(share, "percentage", explanation, share.like(exact))


def _cells(text: _Masked, heads: list[str]) -> Iterator[Remark]:
    for head, cell in zip(heads, text.passage.cells, strict=False):
        inside = [text.passage.numerals[place] for place in text.passage.numerals_in(cell)]
        if _P_HEAD.fullmatch(head) and len(inside) == 1 and inside[0].step < 0.005 and inside[0].value <= 0:
            yield from _out_of_range(text, inside[0])
        if _NAMES_INTERVAL.search(head) and (match := _CELL_INTERVAL.fullmatch(text.text, cell.start, cell.stop)):
            yield from _outside(text, match, cell.start)
