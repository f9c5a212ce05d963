"""Slides and posters as PDFs, with every number taken from the registry.

Both raise `Unprintable` for faulty text and `TypesetFailed` for a page that holds too much. Either message
names the place and can go back to the model that wrote it.
"""

from collections.abc import Sequence
from pathlib import Path

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import Document, Exhibit, Unprintable, blocks_of, exhibit_name, with_exhibits
from arc_jupyter.paper.figures import draw_all
from arc_jupyter.paper.grids import Grid, panels
from arc_jupyter.paper.typeset import typst_string
from arc_jupyter.paper.typst_source import TypstWriter, array, compile_with, ruled
from arc_jupyter.paper.venues import Venue
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Paper
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Deck, Poster, PosterBlock, Slide

DISCLOSURE = "Machine-drafted with arc-jupyter."

_SOURCES_PER_SLIDE = 6
_SLIDE = Venue(columns=1, margin=0, table_characters=110)
_POSTER_COLUMN = Venue(columns=1, margin=0, table_characters=90)
# A figure flatter than this goes under the text, where it has the slide's whole width.
_FLATTEST_BESIDE_TEXT = 2


def render_slides(
    deck: Deck,
    registry: Registry | None,
    root: Path,
    *,
    exhibits: Sequence[TableSpec | FigureSpec] = (),
    papers: Sequence[Paper] = (),
    authors: Sequence[str] = (),
) -> bytes:
    """A title slide, the deck's slides, and the papers that they cite."""
    manuscript = _as_manuscript(deck.title, deck.subtitle, deck.slides, exhibits, papers)
    writer = _ShowWriter(Document(manuscript, registry, root), _SLIDE)
    lines = [f"#show: deck.with({writer.head(authors)}, subtitle: [{writer.line(deck.subtitle)}])"]
    for number, slide in enumerate(deck.slides, 1):
        beside = str(writer.fits_beside_text(slide)).lower()
        lines.append(
            f"#slide({typst_string(f'Slide {number} ({slide.heading})')}, {writer.arguments(slide)}, {beside})"
        )
    sources = writer.sources()
    for start in range(0, len(sources), _SOURCES_PER_SLIDE):
        listed = "".join(sources[start : start + _SOURCES_PER_SLIDE])
        lines.append(f'#slide("The references", [References], text(0.75em)[{listed}], none, false)')
    return compile_with("slides.typ", "\n".join(lines), writer.pictures)


def render_poster(
    poster: Poster,
    registry: Registry | None,
    root: Path,
    *,
    exhibits: Sequence[TableSpec | FigureSpec] = (),
    papers: Sequence[Paper] = (),
    authors: Sequence[str] = (),
) -> bytes:
    """One A0 page in landscape, in the largest type that fits."""
    manuscript = _as_manuscript(poster.title, poster.takeaway, poster.blocks, exhibits, papers)
    writer = _ShowWriter(Document(manuscript, registry, root), _POSTER_COLUMN)
    blocks = array(f"poster-block({writer.arguments(block)})" for block in poster.blocks)
    source = (
        f"#poster({writer.head(authors)}, takeaway: [{writer.line(poster.takeaway)}], "
        f"sources: [{''.join(writer.sources())}], ..{blocks})"
    )
    return compile_with("slides.typ", source, writer.pictures)


def _as_manuscript(
    title: str,
    lead: str,
    pages: Sequence[Slide | PosterBlock],
    exhibits: Sequence[TableSpec | FigureSpec],
    papers: Sequence[Paper],
) -> Manuscript:
    # Slides have no supplement: an exhibit stands on the page that names it.
    named = {page.exhibit: _find(page, exhibits) for page in pages if page.exhibit}
    shown = {name: spec.model_copy(update={"supplement": False}) for name, spec in named.items()}
    placements = {name: f"{{{{{exhibit_name(spec)}}}}}\n\n" for name, spec in shown.items()}
    manuscript = Manuscript.model_construct(
        title=title,
        abstract=lead,
        sections=[
            Section.model_construct(heading=page.heading, text=placements.get(page.exhibit, "") + page.text)
            for page in pages
        ],
        bibliography=list(papers),
    )
    return with_exhibits(manuscript, list(shown.values()))


def _find(page: Slide | PosterBlock, exhibits: Sequence[TableSpec | FigureSpec]) -> TableSpec | FigureSpec:
    for spec in exhibits:
        if page.exhibit in (spec.id, exhibit_name(spec)):
            return spec
    raise Unprintable(
        f"{page.heading}: there is no table or figure with the id {page.exhibit!r}.",
        f"Choose from: {', '.join(spec.id for spec in exhibits) or 'none'}.",
    )


class _ShowWriter(TypstWriter):
    """Nothing floats or links: each exhibit stays with its text."""

    def __init__(self, document: Document, venue: Venue) -> None:
        document.check()
        super().__init__(document, venue, draw_all(document))

    def head(self, authors: Sequence[str]) -> str:
        title, byline = self.line(self.document.manuscript.title), self.text(", ".join(authors))
        return f"title: [{title}], byline: [{byline}], disclosure: [{self.text(DISCLOSURE)}]"

    def arguments(self, page: Slide | PosterBlock) -> str:
        words = self.write(block for block in blocks_of(page.text) if block.type != "exhibit_block")
        shown = self.exhibit(self.document.exhibits[self._name(page)]) if page.exhibit else "none"
        return f"[{self.line(page.heading)}], [{words}], {shown}"

    def fits_beside_text(self, slide: Slide) -> bool:
        picture = self.pictures.get(self._name(slide)) if slide.exhibit else None
        return picture is not None and picture.width < _FLATTEST_BESIDE_TEXT * picture.height

    def sources(self) -> list[str]:
        return [f"{self.cite([paper.key])} {self.reference(paper)}\n\n" for paper in self.document.bibliography]

    def heading(self, level: int, number: str, content: str) -> str:
        return self.wrap("paragraph", self.wrap("strong", content))

    def cite(self, keys: Sequence[str]) -> str:
        return self.escape(self.cited_numbers(keys))

    def mention(self, exhibit: Exhibit) -> str:
        return self.escape(exhibit.label)

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        room = self.venue.table_characters
        pieces = [
            f"roomy({room}, {ruled(panel)})" if panel.shares else ruled(panel)
            for panel in panels(grid, characters=room, lines=self.venue.table_lines)
        ]
        if exhibit is None:
            return "".join(f"#text(0.8em, {piece})\n\n" for piece in pieces)
        return f"shown-table({array(pieces)}, [{self.caption(exhibit)} {note}])"

    def figure(self, exhibit: Exhibit) -> str:
        picture = self.pictures[exhibit.name]
        aspect = picture.width / picture.height
        return f"shown-figure({typst_string(picture.path)}, {aspect:.3f}, [{self.caption(exhibit)}])"

    def _name(self, page: Slide | PosterBlock) -> str:
        return exhibit_name(_find(page, [exhibit.spec for exhibit in self.document.exhibits.values()]))
