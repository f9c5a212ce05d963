"""What stops a part of a manuscript from being printed, and on which line."""

from collections.abc import Iterator
from pathlib import Path

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibits_of, labels_of
from arc_jupyter.paper.figures import draw
from arc_jupyter.paper.markup import parse
from arc_jupyter.paper.problems import MISPLACED_FOOTNOTE, has_footnote, markup_problems
from arc_jupyter.paper.source.parts import FILE, Part, named_parts, words_of
from arc_jupyter.paper.source.reading import ManuscriptSource
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.figures import FigureSpec, ImportedFigure, TableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section


def part_problems(
    part: Part, manuscript: Manuscript, registry: Registry | None, root: Path
) -> Iterator[tuple[str, str]]:
    """Why it cannot be printed, each reason with the words that it is about."""
    citable = [paper.key for paper in manuscript.bibliography]
    exhibits, labels = list(exhibits_of(manuscript)), labels_of(manuscript)

    def faults(text: str) -> list[str]:
        return markup_problems(text, registry=registry, citable=citable, exhibits=exhibits, labels=labels)

    for text in (part.heading, part.text) if isinstance(part, Section) else (words_of(part),):
        for fault in faults(text):
            yield fault, next((line for line in text.split("\n") if fault in faults(line)), "")
    if not isinstance(part, str | Section) and has_footnote(parse(part.caption)):
        yield MISPLACED_FOOTNOTE, "^["
    try:
        if isinstance(part, TableSpec):
            build_table(part, registry)
        elif isinstance(part, ImportedFigure) and not part.file.sha256:
            yield f"There is no file {part.file.path} in the study's folder.", ""
        elif isinstance(part, FigureSpec):
            draw(part, registry, root)
    except ArcError as error:
        yield f"{error.message} {error.remedy}".strip(), ""


def located_problems(
    manuscript: Manuscript, source: ManuscriptSource, registry: Registry | None, root: Path
) -> list[str]:
    return [
        f"{FILE}, line {source.line_of(name, words)}: {fault}"
        for name, part in named_parts(manuscript).items()
        for fault, words in part_problems(part, manuscript, registry, root)
    ]


def problems_for_models(
    manuscript: Manuscript, source: ManuscriptSource, registry: Registry | None, root: Path
) -> list[str]:
    """An author may print what is held back from models, but no model may then be shown the paper."""
    if (problems := located_problems(manuscript, source, registry, root)) or not (registry and registry.held_back):
        return problems
    return [
        f"{problem.partition(': ')[0]}: This shows a result that is held back from models. "
        f"Set share_data, or add it after the last review. Held back: {', '.join(registry.held_back)}."
        for problem in located_problems(manuscript, source, registry.for_models(), root)
    ]
