"""A manuscript as files to circulate: PDF, Markdown, LaTeX with BibTeX, and on request a bundle and Word."""

import re
from collections.abc import Collection
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import stored_file, write_whole
from arc_jupyter.paper.bibliography import to_bibtex
from arc_jupyter.paper.bundle import zipped
from arc_jupyter.paper.document import Document
from arc_jupyter.paper.inspection import open_pdf
from arc_jupyter.paper.latex_source import LatexWriter
from arc_jupyter.paper.live_numbers import live_files
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.numbering import is_acknowledgements
from arc_jupyter.paper.pictures import draw_all
from arc_jupyter.paper.typst_source import TypstWriter
from arc_jupyter.paper.venues import find_venue
from arc_jupyter.paper.word.returning import remember_sent
from arc_jupyter.paper.word.writing import WordWriter
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.writing import Export
from arc_jupyter.settings import Settings

_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]*[^\W\u3040-\u9fff][^\s\u3040-\u9fff]*")
FORMATS = ("pdf", "md", "tex", "zip", "docx")
"""What `to=` may name. The first three are always built."""


def check_paper_settings(settings: Settings) -> None:
    """Raise `BadInput` now for what would stop the export at the end of a study."""
    find_venue(settings.venue)
    _style_files(settings.style_file)


def export_paper(
    manuscript: Manuscript,
    registry: Registry | None,
    root: Path,
    folder: Path,
    settings: Settings,
    formats: Collection[str] = (),
) -> Export:
    """Write into `folder`, which lies inside the study `root`. Nothing is written unless every format succeeds."""
    if unknown := [name for name in formats if name not in FORMATS]:
        raise BadInput(f"There is no format {unknown[0]!r}.", f"Choose from: {', '.join(FORMATS)}.")
    venue = find_venue(manuscript.front.venue or settings.venue)
    files = _style_files(settings.style_file)
    document = Document(_anonymous(manuscript) if settings.anonymous else manuscript, registry, root)
    document.check()
    pictures = draw_all(document)
    authors = [] if settings.anonymous else manuscript.front.authors or settings.authors
    byline = "Anonymous authors" if settings.anonymous else ", ".join(authors)
    pdf = TypstWriter(document, venue, pictures).pdf(authors, byline)
    markdown = MarkdownWriter(document).source(byline)
    latex = {
        "paper.tex": LatexWriter(document, venue, pictures).source(byline, settings.style_file).encode(),
        "references.bib": to_bibtex(document.bibliography).encode(),
        **files,
        **{picture.path: picture.pdf for picture in pictures.values()},
        **dict(live_files(document, venue)),
    }
    images = {picture.path.removesuffix("pdf") + "png": picture.png() for picture in pictures.values()}
    files = {"paper.pdf": pdf, "paper.md": markdown.encode(), **latex, **images}
    if "zip" in formats:
        files["paper.zip"] = zipped(latex)
    if "docx" in formats:
        files["paper.docx"] = WordWriter(document, pictures).docx(byline, images)
    for name, content in files.items():
        write_whole(folder / name, content)
    if "docx" in formats:
        remember_sent(document, folder / "paper.docx")
    with open_pdf(pdf) as pages:
        stored = [stored_file(root, folder / name) for name in files]
        return Export(files=stored, pages=len(pages), words=len(_WORD.findall(markdown)))


def _anonymous(manuscript: Manuscript) -> Manuscript:
    front = manuscript.front.model_copy(update={"authors": [], "affiliations": []})
    sections = [section for section in manuscript.sections if not is_acknowledgements(section)]
    return manuscript.model_copy(update={"front": front, "sections": sections})


def _style_files(path: Path | None) -> dict[str, bytes]:
    if path is None:
        return {}
    if not re.fullmatch(r"[-A-Za-z0-9_.]+\.(sty|cls)", path.name):
        raise BadInput(
            f"LaTeX cannot load the style file {path.name!r}.",
            "Give a .sty or .cls file whose name has only letters, digits, dots, hyphens and underscores.",
        )
    try:
        return {path.name: path.read_bytes()}
    except OSError as error:
        raise BadInput(f"The style file {path} cannot be read: {error.strerror}.", "Correct style_file.") from error
