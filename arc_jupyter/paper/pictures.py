"""Figures as files, drawn once for all the formats that show them."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import Document
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.pdf import open_pdf
from arc_jupyter.schema.figures import FigureSpec, TableSpec

# Points. Anything wider would be hard to read once shrunk into one of two columns.
_WIDEST_IN_A_COLUMN = 320
_TALLEST_VIEWED = 1400
TALLEST = 540
"""Points. A taller picture is shrunk, to leave room on the page for its caption."""


@dataclass(frozen=True)
class Picture:
    path: str
    pdf: bytes
    width: float
    height: float

    @property
    def wide(self) -> bool:
        return self.width > _WIDEST_IN_A_COLUMN


def picture_path(spec: FigureSpec, format: str = "pdf") -> str:
    return f"figures/{spec.id}.{format}"


def draw(spec: FigureSpec, registry: Registry | None, root: Path) -> Picture:
    pdf = render_figure(spec, registry, root, "pdf")
    with open_pdf(pdf) as pages:
        return Picture(picture_path(spec), pdf, *pages.get_page_size(0))


def for_viewing(png: bytes, width: int = 1400, colours: int | None = None) -> bytes:
    """At a size that a model or a screen takes in whole."""
    opened, smaller = Image.open(BytesIO(png)), BytesIO()
    picture = opened.convert("RGBA") if colours else opened
    picture.thumbnail((width, _TALLEST_VIEWED))
    (picture.quantize(colours) if colours else picture).save(smaller, "png")
    return smaller.getvalue()


def png_files(document: Document) -> dict[str, bytes]:
    """By path."""
    figures = (exhibit.spec for exhibit in document.exhibits.values() if not isinstance(exhibit.spec, TableSpec))
    return {picture_path(spec, "png"): render_figure(spec, document.registry, document.root, "png") for spec in figures}


def draw_all(document: Document) -> dict[str, Picture]:
    """By the exhibit's name."""
    return {
        name: draw(exhibit.spec, document.registry, document.root)
        for name, exhibit in document.exhibits.items()
        if not isinstance(exhibit.spec, TableSpec)
    }
