"""Figures that were drawn elsewhere, by the user or by a notebook's cell, in the format that an export needs."""

import base64
from io import BytesIO
from pathlib import Path
from typing import Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import DamagedFile, file_digest
from arc_jupyter.paper.pdf import open_pdf
from arc_jupyter.paper.typeset import compile_typst
from arc_jupyter.paper.venues import PAGE_WIDTH
from arc_jupyter.schema.figures import ImportedFigure
from arc_jupyter.schema.results import Drawing

Format = Literal["pdf", "svg", "png"]

_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf", ".gif", ".webp")
_DOTS_PER_POINT = 3


def convert(spec: ImportedFigure, root: Path, format: Format) -> bytes:
    file, points = spec.file, PAGE_WIDTH * 72 * spec.width / 100
    path = (root / file.path).resolve()
    if not path.is_relative_to(root.resolve()) or not path.is_file() or file_digest(path) != file.sha256:
        raise DamagedFile(f"The figure {file.path} is missing from the study, or has changed.", "Import it again.")
    if path.suffix.lower() not in _SUFFIXES:
        raise BadInput(f"{file.path} is not a picture that a paper can hold.", f"Save it as {', '.join(_SUFFIXES)}.")
    return _converted(f"figure{path.suffix.lower()}", path.read_bytes(), points, format)


def convert_drawing(drawing: Drawing, format: Format) -> bytes:
    """At the size at which it was drawn, if the page is that wide."""
    with open_pdf(drawing.pdf) as pages:
        width = pages.get_page_size(0)[0]
    return _converted("figure.pdf", drawing.pdf, min(width, PAGE_WIDTH * 72), format)


def as_png(pdf: bytes) -> bytes:
    """Several times quicker than drawing the figure again."""
    file = BytesIO()
    with open_pdf(pdf) as pages:
        pages[0].render(scale=_DOTS_PER_POINT).to_pil().save(file, "png")
    return file.getvalue()


def _converted(name: str, picture: bytes, points: float, format: Format) -> bytes:
    """Always through a PDF page, so that no script or link inside a picture reaches a browser."""
    source = (
        "#set document(date: none)\n"
        f'#set page(width: {points:.1f}pt, height: auto, margin: 0pt)\n#image("{name}", width: 100%)'
    )
    pdf = compile_typst(source, {name: picture})
    if format == "pdf":
        return pdf
    png = as_png(pdf)
    if format == "png":
        return png
    with open_pdf(pdf) as pages:
        width, height = pages.get_page_size(0)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.1f}pt" height="{height:.1f}pt">'
        f'<image width="100%" height="100%" href="data:image/png;base64,{base64.b64encode(png).decode()}"/>'
        "</svg>"
    ).encode()
