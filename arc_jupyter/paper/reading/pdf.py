"""A PDF's text as blocks. A table is a run of lines whose words stand far apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.paper.pdf import Line, open_pdf, read_lines, without_line_numbers
from arc_jupyter.paper.reading.blocks import Block, Heading, ParsedPaper, ParsedTable, Traced
from arc_jupyter.paper.reading.markdown import paragraph, with_captions

_CELL_GAP = 0.7
"""Of the line's height. The spaces of justified text stay below it."""
_HEADING = re.compile(
    r"(?:\d{1,2}(?:\.\d{1,2})*\.? [A-Z][^.\d]{2,60}|Abstract|Introduction|Methods|Results|Discussion)"
)
_BROKEN_WORD = re.compile(r"(?<=[a-z])- (?=[a-z])")
_POWER = re.compile(r"(?<=[×·] 10)\s?[−–-]|(?<=[×·]10)\s?[−–-]|(?<=[<=] 10)\s?−")


@dataclass(frozen=True)
class _Piece:
    text: Traced
    left: float
    right: float


@dataclass(frozen=True)
class _Row:
    line: Line
    text: Traced
    pieces: list[_Piece]


def read_pdf(path: Path) -> ParsedPaper:
    """Each page is a source, so that a finding names its page and the line on it."""
    with open_pdf(path) as pdf:
        lines = [line for line in read_lines(pdf) if line.region != "references" and not line.text.isdigit()]
    if not lines:
        raise BadInput(f"{path} holds no text, and may be a scan.", "Give the paper's source, or run OCR on it first.")
    document = ParsedPaper()
    rows: list[_Row] = []
    for page, group in groupby(lines, key=lambda line: line.page):
        on_page = without_line_numbers(list(group))
        source = document.add_source(f"page {page}", "\n".join(line.text for line in on_page))
        rows += [
            _Row(line, text, _pieces(line, text))
            for line, text in zip(on_page, source.split(re.compile("\n")), strict=True)
        ]
    document.blocks = with_captions(list(_blocks(rows)))
    return document


def _pieces(line: Line, text: Traced) -> list[_Piece]:
    pieces: list[_Piece] = []
    start = at = 0
    for word in line.words:
        if pieces and word.left - pieces[-1].right < _CELL_GAP * (line.top - line.bottom):
            pieces[-1] = _Piece(text[start : at + len(word.text)], pieces[-1].left, word.right)
        else:
            start = at
            pieces.append(_Piece(text[at : at + len(word.text)], word.left, word.right))
        at += len(word.text) + 1
    return pieces


def _blocks(rows: list[_Row]) -> Iterator[Block]:
    prose: list[_Row] = []
    for is_spaced, group in groupby(
        rows, key=lambda row: len(row.pieces) > 1 and not _HEADING.fullmatch(row.text.text)
    ):
        run = list(group)
        if is_spaced and len(run) > 1 and not all(row.line.is_prose for row in run):
            yield from _paragraphs(prose)
            prose = []
            yield ParsedTable(list(_aligned(run)))
        else:
            prose += run
    yield from _paragraphs(prose)


def _aligned(rows: list[_Row]) -> Iterator[list[Traced]]:
    """In a row with cells missing, each goes under the nearest column of the fullest row."""
    columns = max(reversed(rows), key=lambda row: len(row.pieces)).pieces
    for row in rows:
        cells = [piece.text for piece in row.pieces]
        if len(cells) < len(columns):
            cells = [Traced()] * len(columns)
            for piece in row.pieces:
                distances = [abs(column.left + column.right - piece.left - piece.right) for column in columns]
                at = distances.index(min(distances))
                cells[at] = _joined([cells[at], piece.text])
        yield cells


def _paragraphs(rows: list[_Row]) -> Iterator[Block]:
    lines: list[Traced] = []
    for above, row in zip([None, *rows], rows, strict=False):
        is_heading = bool(_HEADING.fullmatch(row.text.text))
        is_apart = above is not None and above.line.bottom - row.line.top > 0.5 * (row.line.top - row.line.bottom)
        if lines and (is_heading or (is_apart and not row.text.text[0].islower() and lines[-1].text[-1] not in "=<,")):
            yield paragraph(_joined(lines))
            lines = []
        if is_heading:
            yield Heading(1, row.text)
        else:
            lines.append(row.text)
    if lines:
        yield paragraph(_joined(lines))


def _joined(lines: list[Traced]) -> Traced:
    spaced = (part for line in lines if line.text for part in (line, Traced.standing_for(" ", line.origins[-1])))
    return Traced.join(spaced)[:-1].sub(_BROKEN_WORD, "").sub(_POWER, "^-")
