"""A document as the numbered sentences, headings and table rows that a reader is shown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from arc_jupyter.evidence.numerals import Numeral, numerals
from arc_jupyter.journal.files import digest
from arc_jupyter.paper.reading.blocks import BOLD, CITATION, FORMULA, Heading, ParsedPaper, ParsedTable, Traced
from arc_jupyter.schema.writing import Finding
from arc_jupyter.sentences import sentence_spans

BOLD_MARK = "**"
_MARKS = {CITATION: "[cited]", FORMULA: "…", BOLD: ""}
_MARK = re.compile(f"[{''.join(_MARKS)}]")
_THOUSANDS = re.compile(r"\A[-−]?[1-9]\d{0,2}(?: \d{3})+(?!\d)")
"""At the start of a cell, "2 048" is one number."""
_SPACES = re.compile(r"[^\S\u2009\u202f]{2,}|[^\S \u2009\u202f]")
_EDGES = re.compile(r"\A\s+|(?<!\s)\s+\Z")
_SECTION_NUMBER = re.compile(r"\A\d{1,2}(?:\.\d{1,2})*\.?\s")
_BAR = " | "


@dataclass(frozen=True)
class Passage:
    number: int
    block: int
    """The paragraph or table that holds it."""
    heading: str
    printed: Traced
    is_heading: bool = False
    cells: tuple[range, ...] = ()
    """Where each cell of a table's row stands in the text."""
    source: str = ""
    """For a manuscript, the same words with their references, which new results do not change."""
    references: Mapping[int, str] = field(default_factory=dict)
    """The key of each reference, by its origin."""
    formulas: tuple[range, ...] = ()
    """The origins of a manuscript's formulas, whose single digits are algebra."""
    repeat: int = 0
    """How often the same words stand earlier under the same heading, where they may mean something else."""

    @property
    def text(self) -> str:
        return self.printed.text

    @cached_property
    def key(self) -> str:
        return digest(self.heading, self.source or self.text, self.repeat)[:16]

    @cached_property
    def numerals(self) -> list[Numeral]:
        return numerals(self.text)

    @property
    def to_account_for(self) -> list[int]:
        """The numerals that must be claimed or set aside."""
        return [
            place for place, numeral in enumerate(self.numerals) if not (numeral.is_word or self._is_algebra(numeral))
        ]

    def _is_algebra(self, numeral: Numeral) -> bool:
        in_formula = any(self.printed.origins[numeral.start] in formula for formula in self.formulas)
        return in_formula and len(numeral.text.lstrip("-−")) == 1 and not self.reference(numeral)

    def reference(self, numeral: Numeral) -> str:
        """The key that printed it; empty if it was typed."""
        return self.references.get(self.printed.origins[numeral.start], "")

    def finding(self, document: ParsedPaper, start: int, **said: str) -> Finding:
        """About what stands at `start` in its text. `said` holds the verdict and the finding's other fields."""
        file, line = document.locate(self.printed.origins[start])
        return Finding(file=file, line=line, section=self.heading, text=self.text.replace(BOLD_MARK, ""), **said)

    def numerals_in(self, span: range) -> list[int]:
        return [place for place, numeral in enumerate(self.numerals) if numeral.start in span]

    def find(self, quote: str) -> range | None:
        """Where these words stand, whatever their spacing and letter case."""
        if (letters := "".join(quote.split())) and (start := self.text.find(quote.strip())) >= 0:
            return range(start, start + len(quote.strip()))  # compiling a pattern for each quote is slow
        match = re.search(r"\s?".join(map(re.escape, letters)), self.text, re.IGNORECASE) if letters else None
        if match is None and self.references and letters:
            # A rerun prints its own digits for the same references.
            pieces = re.findall(r"\d[\d.,]*\d|.", letters)
            pattern = r"\s?".join(r"\d[\d.,]*+" if piece[0].isdigit() else re.escape(piece) for piece in pieces)
            match = re.search(pattern, self.text, re.IGNORECASE)
        return range(*match.span()) if match else None


def passages_of(document: ParsedPaper) -> list[Passage]:
    found: list[Passage] = []
    heading = ""
    for place, block in enumerate(document.blocks):
        if isinstance(block, ParsedTable):
            for row in block.rows:
                if any(cell.text.strip() for cell in row):
                    printed, cells = _row(row)
                    found.append(Passage(len(found) + 1, place, heading, printed, cells=cells))
        elif isinstance(block, Heading):
            printed = _tidy(block.text).sub(_SECTION_NUMBER, "")
            heading = printed.text
            if heading:
                found.append(Passage(len(found) + 1, place, heading, printed, is_heading=True))
        else:
            printed = _tidy(block.text)
            for start, sentence in sentence_spans(printed.text):
                found.append(Passage(len(found) + 1, place, heading, printed[start : start + len(sentence)]))
    return told_apart(found)


def told_apart(passages: Iterable[Passage]) -> list[Passage]:
    """With a key of its own for each."""
    seen: Counter[str] = Counter()
    distinct = []
    for passage in passages:
        distinct.append(replace(passage, repeat=seen[passage.key]))
        seen[passage.key] += 1
    return distinct


def _tidy(text: Traced) -> Traced:
    return text.sub(_MARK, lambda match: _MARKS[match[0]]).sub(_SPACES, " ").sub(_EDGES, "")


def _row(row: list[Traced]) -> tuple[Traced, tuple[range, ...]]:
    texts = [_tidy(cell).sub(_THOUSANDS, lambda match: match[0].replace(" ", "\u2009")) for cell in row]
    origin = next(cell.origins[0] for cell in (*texts, *row) if cell.text.strip())
    cells = [
        Traced.join([Traced.standing_for(BOLD_MARK if BOLD in cell.text else "", (text.origins or [origin])[0]), text])
        for cell, text in zip(row, texts, strict=True)
    ]
    starts = accumulate((len(cell.text) + len(_BAR) for cell in cells), initial=0)
    printed = Traced.join(part for cell in cells for part in (cell, Traced.standing_for(_BAR, origin)))
    spans = tuple(range(start, start + len(cell.text)) for start, cell in zip(starts, cells, strict=False))
    return printed[: -len(_BAR)], spans


def shown(passages: Iterable[Passage], *, numbered: bool = True) -> str:
    """Under their headings, a paragraph to a line."""
    return "".join(_pieces(passages, numbered)).strip()


def _pieces(passages: Iterable[Passage], numbered: bool) -> Iterator[str]:
    heading, block = "", None
    for passage in passages:
        label = f"[{passage.number}] " if numbered else ""
        if passage.is_heading:
            yield f"\n## {label}{passage.text}"
        else:
            if passage.heading != heading:
                yield f"\n## {passage.heading}"
            if passage.cells and passage.block != block:
                yield f"\nTable, columns {_BAR.join(map(str, range(1, len(passage.cells) + 1)))}"
            space = " " if passage.block == block and not passage.cells else "\n"
            yield f"{space}{label}{passage.text}"
        heading, block = passage.heading, passage.block
