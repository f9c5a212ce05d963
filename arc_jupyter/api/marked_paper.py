"""A paper's text, cut where its findings stand, for a view to mark up."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from arc_jupyter.assurance.claims.passages import BOLD_MARK, Passage
from arc_jupyter.schema.base import Record


class Stretch(Record):
    text: str
    findings: list[int] = []
    """Places in the report's findings."""
    is_read: bool = True


class MarkedBlock(Record):
    kind: Literal["heading", "paragraph", "table"]
    rows: list[list[list[Stretch]]]
    """Rows of cells. A heading or a paragraph has a row of one cell for each sentence."""


def marked_up(paper: Sequence[Passage], spans: Sequence[tuple[Passage, range]], unread: set[int]) -> list[MarkedBlock]:
    """`spans` are in the order of the findings, and `unread` holds numbers of passages."""
    marks: dict[int, dict[int, range]] = {}
    for place, (passage, span) in enumerate(spans):
        marks.setdefault(passage.number, {})[place] = span
    blocks: dict[int, list[Passage]] = {}
    for passage in paper:
        blocks.setdefault(passage.block, []).append(passage)
    return [
        MarkedBlock(
            kind="table" if block[0].cells else "heading" if block[0].is_heading else "paragraph",
            rows=[
                [
                    list(_stretches(each.text, cell, marks.get(each.number, {}), each.number not in unread))
                    for cell in each.cells or [range(len(each.text))]
                ]
                for each in block
            ],
        )
        for block in blocks.values()
    ]


def _stretches(text: str, cell: range, marks: dict[int, range], is_read: bool) -> Iterator[Stretch]:
    edges = {edge for span in marks.values() for edge in (span.start, span.stop) if edge in cell}
    cuts = sorted({cell.start, *edges, cell.stop})
    for start, stop in pairwise(cuts):
        if words := text[start:stop].replace(BOLD_MARK, ""):
            yield Stretch(text=words, findings=[at for at, span in marks.items() if start in span], is_read=is_read)
