"""A manuscript as files to circulate: PDF, Markdown, LaTeX with BibTeX, and on request a bundle, Word and HTML."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import stored_file, write_whole, zipped
from arc_jupyter.journal.generated import Tell
from arc_jupyter.paper.document import Document, is_acknowledgements
from arc_jupyter.paper.figures import draw_all, png_files
from arc_jupyter.paper.html import ReaderPage
from arc_jupyter.paper.latex_source import LatexWriter
from arc_jupyter.paper.live_numbers import live_files
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.pdf import open_pdf
from arc_jupyter.paper.tex import compile_latex, missing_for
from arc_jupyter.paper.typst_source import TypstWriter
from arc_jupyter.paper.venues import find_layout
from arc_jupyter.paper.word import WordWriter, remember_sent
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.writing import Export
from arc_jupyter.settings import Settings

_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]*[^\W\u3040-\u9fff][^\s\u3040-\u9fff]*")
FORMATS = ("pdf", "md", "tex", "zip", "docx", "html")
"""What `to=` may name. The first three are always built."""


def export_paper(
    manuscript: Manuscript,
    registry: Registry | None,
    root: Path,
    folder: Path,
    settings: Settings,
    formats: Collection[str] = (),
) -> Export:
    """Write into `folder`, which lies inside the study `root`. Nothing is written unless every format succeeds."""
    files = paper_files(manuscript, registry, root, settings, formats)
    for name, content in files.items():
        write_whole(folder / name, content)
    return describe_export(files, [stored_file(root, folder / name) for name in files])


def describe_export(files: Mapping[str, bytes], stored: list[StoredFile]) -> Export:
    with open_pdf(files["paper.pdf"]) as pages:
        return Export(files=stored, pages=len(pages), words=len(_WORD.findall(files["paper.md"].decode())))


def paper_files(
    manuscript: Manuscript,
    registry: Registry | None,
    root: Path,
    settings: Settings,
    formats: Collection[str] = (),
    tell: Tell = lambda _: None,
) -> dict[str, bytes]:
    """By their paths in the paper's folder."""
    if unknown := [name for name in formats if name not in FORMATS]:
        raise BadInput(f"There is no format {unknown[0]!r}.", f"Choose from: {', '.join(FORMATS)}.")
    venue, kit = find_layout(settings, manuscript.front.venue)
    signed = manuscript.front.model_copy(update={"authors": manuscript.front.authors or settings.authors})
    manuscript = _anonymous(manuscript) if settings.anonymous else manuscript.model_copy(update={"front": signed})
    author_year = settings.citation_style == "author-year" or bool(kit and kit.cites_by_name)
    document = Document(manuscript, registry, root, author_year=author_year)
    document.check()
    pictures = draw_all(document)
    byline = "Anonymous authors" if settings.anonymous else ", ".join(manuscript.front.authors)
    latex, engine = LatexWriter(document, venue, pictures).files(byline, kit)
    latex |= live_files(document, venue)
    if kit and (missing := missing_for(kit)):
        tell(f"{missing} is not installed, so paper.pdf does not have the layout of {kit.style.name}.")
    elif kit:
        latex |= compile_latex(latex, engine)
    pdf = latex.pop("paper.pdf", None) or TypstWriter(document, venue, pictures).pdf(byline)
    images = png_files(document)
    files = {"paper.pdf": pdf, "paper.md": MarkdownWriter(document).source(byline).encode(), **latex, **images}
    if "html" in formats:
        files["paper.html"] = ReaderPage(document, settings).html().encode()
    if "zip" in formats:
        files["paper.zip"] = zipped(latex)
    if "docx" in formats:
        files["paper.docx"] = WordWriter(document, pictures).docx(byline, images)
        remember_sent(document, files["paper.docx"])
    return files


def _anonymous(manuscript: Manuscript) -> Manuscript:
    front = manuscript.front.model_copy(update={"authors": [], "affiliations": []})
    sections = [section for section in manuscript.sections if not is_acknowledgements(section)]
    return manuscript.model_copy(update={"front": front, "sections": sections})
