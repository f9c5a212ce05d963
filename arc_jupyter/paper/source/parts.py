"""A manuscript as named parts, each of which has one author."""

from collections.abc import Mapping
from itertools import count

from arc_jupyter.errors import BadInput
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section

FILE = "manuscript.md"
TITLE, ABSTRACT, SECTION = "title", "abstract", "section:"
Part = str | Section | TableSpec | FigureSpec


class BadManuscript(BadInput):
    """The file cannot be read as a manuscript."""


def fault_at(line: int, message: str, remedy: str = "") -> BadManuscript:
    return BadManuscript(f"{FILE}, line {line}: {message}", remedy)


def name_of(part: Section | TableSpec | FigureSpec, taken: Mapping[str, object]) -> str:
    """A second section with the same heading is numbered."""
    if not isinstance(part, Section):
        return f"{'table' if isinstance(part, TableSpec) else 'figure'}:{part.id}"
    names = (SECTION + part.heading + (f" ({number})" if number > 1 else "") for number in count(1))
    return next(name for name in names if name not in taken)


def label_of(name: str) -> str:
    return name.removeprefix(SECTION) if name.startswith(SECTION) else f"the {name.replace(':', ' ')}"


def named_parts(manuscript: Manuscript) -> dict[str, Part]:
    parts: dict[str, Part] = {TITLE: manuscript.title, ABSTRACT: manuscript.abstract}
    for part in (*manuscript.sections, *manuscript.tables, *manuscript.figures):
        parts[name_of(part, parts)] = part
    return parts


def with_named_parts(manuscript: Manuscript, parts: Mapping[str, Part]) -> Manuscript:
    """The reverse of `named_parts`."""
    return manuscript.model_copy(
        update={
            "title": parts[TITLE],
            "abstract": parts[ABSTRACT],
            "sections": [part for part in parts.values() if isinstance(part, Section)],
            "tables": [part for part in parts.values() if isinstance(part, TableSpec)],
            "figures": [part for part in parts.values() if isinstance(part, FigureSpec)],
        }
    )


def words_of(part: Part | None) -> str:
    """Its text or caption."""
    if part is None or isinstance(part, str):
        return part or ""
    return part.text if isinstance(part, Section) else part.caption
