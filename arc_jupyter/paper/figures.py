"""Figures as files, drawn once for all that show them. The same spec, values and fonts give the same bytes."""

import re
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Literal

from PIL import Image

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Memo, Registry
from arc_jupyter.journal.files import DamagedFile, digest, is_intact
from arc_jupyter.paper.document import Document
from arc_jupyter.paper.pdf import open_pdf
from arc_jupyter.paper.plotting.panels import subplots_of
from arc_jupyter.paper.plotting.sweep_charts import chart_subplot, charted
from arc_jupyter.paper.tabular.sources import BadExhibit, listing, naming
from arc_jupyter.paper.typeset import compile_typst
from arc_jupyter.paper.venues import PAGE_WIDTH
from arc_jupyter.schema.figures import (
    CellFigure,
    ChartSpec,
    DiagramSpec,
    FigureSpec,
    ImportedFigure,
    PlotSpec,
    TableSpec,
)

TALLEST = 540
"""Points. A taller picture is shrunk, to leave room on the page for its caption."""
# Points. Anything wider would be hard to read once shrunk into one of two columns.
_WIDEST_IN_A_COLUMN = 320
_TALLEST_VIEWED = 1400
_DOTS_PER_POINT = 3
_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf", ".gif", ".webp")
_DRAWN = Memo[bytes](64)


@dataclass(frozen=True)
class Picture:
    path: str
    pdf: bytes
    width: float
    height: float

    @property
    def wide(self) -> bool:
        return self.width > _WIDEST_IN_A_COLUMN


def render_figure(spec: FigureSpec, registry: Registry | None, root: Path, format: Literal["pdf", "png"]) -> bytes:
    if isinstance(spec, ImportedFigure):
        _require_placeable(spec, root)
    key = drawing_key(spec, registry)
    pdf = _DRAWN.get(lambda: _as_pdf(spec, registry, root), None, key, "pdf")
    return pdf if format == "pdf" else _DRAWN.get(lambda: _as_png(pdf), None, key, "png")


def drawing_key(spec: FigureSpec, registry: Registry | None) -> str:
    """Two figures with the same key look the same.

    It covers only the results that the spec names, so a notebook that gains cells leaves its other figures as drawn.
    """
    look = spec.model_dump_json(exclude={"caption", "supplement"})
    named = [
        result.model_dump_json(exclude={"origin", "caption"})
        for name, result in (registry.results if registry else {}).items()
        if re.search(rf"\b{re.escape(name)}(__overall)?\b", look, re.IGNORECASE)
    ]
    trials = registry.trials if registry and isinstance(spec, ChartSpec | PlotSpec) else None
    return digest(version("arc-jupyter"), look, named, trials and trials.content_hash)


def reuse_drawing(spec: FigureSpec, registry: Registry | None, format: str, drawing: bytes) -> None:
    """Take a file that was drawn under the same key, in place of drawing it again."""
    _DRAWN.get(lambda: drawing, None, drawing_key(spec, registry), format)


def picture_path(spec: FigureSpec, format: str = "pdf") -> str:
    return f"figures/{spec.id}.{format}"


def draw(spec: FigureSpec, registry: Registry | None, root: Path) -> Picture:
    pdf = render_figure(spec, registry, root, "pdf")
    return Picture(picture_path(spec), pdf, *_size(pdf))


def draw_all(document: Document) -> dict[str, Picture]:
    """By the exhibit's name."""
    return {name: draw(spec, document.registry, document.root) for name, spec in _figures(document).items()}


def png_files(document: Document) -> dict[str, bytes]:
    """By path."""
    specs = _figures(document).values()
    return {picture_path(spec, "png"): render_figure(spec, document.registry, document.root, "png") for spec in specs}


@lru_cache(maxsize=64)
def for_viewing(png: bytes, width: int = 1400, colours: int | None = None) -> bytes:
    """At a size that a model or a screen takes in whole."""
    opened, smaller = Image.open(BytesIO(png)), BytesIO()
    picture = opened.convert("RGBA") if colours else opened
    picture.thumbnail((width, _TALLEST_VIEWED))
    (picture.quantize(colours) if colours else picture).save(smaller, "png")
    return smaller.getvalue()


def _figures(document: Document) -> dict[str, FigureSpec]:
    return {name: each.spec for name, each in document.exhibits.items() if not isinstance(each.spec, TableSpec)}


def _require_placeable(spec: ImportedFigure, root: Path) -> None:
    file, path = spec.file, (root / spec.file.path).resolve()
    if not path.is_relative_to(root.resolve()) or not is_intact(root, file):
        raise DamagedFile(f"The figure {file.path} is missing from the study, or has changed.", "Import it again.")
    if path.suffix.lower() not in _SUFFIXES:
        raise BadInput(f"{file.path} is not a picture that a paper can hold.", f"Save it as {', '.join(_SUFFIXES)}.")


def _as_pdf(spec: FigureSpec, registry: Registry | None, root: Path) -> bytes:
    if isinstance(spec, ImportedFigure):
        path = (root / spec.file.path).resolve()
        return _on_a_page(path.read_bytes(), path.suffix.lower(), PAGE_WIDTH * 72 * spec.width / 100)
    if isinstance(spec, CellFigure):
        name, figures = spec.figure or spec.id, registry.figures if registry else {}
        if name not in figures or not (drawing := figures[name].drawing):
            raise BadExhibit(
                f'Figure {spec.id}: no cell registered a figure "{name}".', f"The figures are: {listing(figures)}."
            )
        return _on_a_page(drawing.pdf, ".pdf", min(_size(drawing.pdf)[0], PAGE_WIDTH * 72))
    from arc_jupyter.paper.drawing import diagrams, plots, style  # matplotlib is slow to import

    if isinstance(spec, DiagramSpec):
        return style.render(lambda figure: diagrams.draw_diagram(figure, spec), "pdf")
    if isinstance(spec, PlotSpec):
        with naming(f"Figure {spec.id}: "):
            subplots = subplots_of(spec, registry)
            return style.render(lambda figure: plots.draw_plots(figure, subplots), "pdf")
    trials, shown = charted(spec, registry)
    with naming(f"Figure {spec.id}: "):
        if spec.kind == "ranks":
            return style.render(lambda figure: diagrams.draw_ranks(figure, trials, shown.metrics[0]), "pdf")
        chart = chart_subplot(spec, trials, shown)
        return style.render(lambda figure: plots.draw_plots(figure, [chart]), "pdf")


def _on_a_page(picture: bytes, suffix: str, width: float) -> bytes:
    """What was drawn elsewhere is set on a new page, so that no script or link inside it reaches a browser."""
    source = (
        "#set document(date: none)\n"
        f'#set page(width: {width:.1f}pt, height: auto, margin: 0pt)\n#image("figure{suffix}", width: 100%)'
    )
    return compile_typst(source, {f"figure{suffix}": picture})


def _as_png(pdf: bytes) -> bytes:
    """Several times quicker than drawing the figure again."""
    file = BytesIO()
    with open_pdf(pdf) as pages:
        pages[0].render(scale=_DOTS_PER_POINT).to_pil().save(file, "png")
    return file.getvalue()


def _size(pdf: bytes) -> tuple[float, float]:
    with open_pdf(pdf) as pages:
        width, height = pages.get_page_size(0)
    return width, height
