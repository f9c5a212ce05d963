"""A document as Typst source. All of its text stands in string literals."""

from collections.abc import Iterable, Mapping, Sequence

from arc_jupyter.paper.document import Exhibit
from arc_jupyter.paper.figures import Picture
from arc_jupyter.paper.grids import Grid, TableBlock, spanners
from arc_jupyter.paper.maths import to_typst
from arc_jupyter.paper.typeset import compile_typst, typst_string
from arc_jupyter.paper.writer import PageWriter, breakable
from arc_jupyter.resources import TEMPLATES


def array(items: Iterable[str]) -> str:
    return f"({''.join(f'{item},' for item in items)})"


def ruled(panel: TableBlock) -> str:
    header, *rows = ([f"[{box.source}]" for box in row] for row in panel.rows)
    numeric = array(str(flag).lower() for flag in panel.numeric)
    shares = array(f"{share:.4f}" for share in panel.shares) if panel.shares else "none"
    spans = array(f"([{source}],{count})" for source, count in spanners(panel.rows[0]))
    return f"ruled({numeric},{shares},{spans},{array(header)},..{array(cell for row in rows for cell in row)})"


def compile_with(template: str, source: str, pictures: Mapping[str, Picture]) -> bytes:
    files = {name: (TEMPLATES / "paper" / name).read_bytes() for name in ("common.typ", template)}
    files |= {picture.path: picture.pdf for picture in pictures.values()}
    return compile_typst(f"#import {typst_string(template)}: *\n{source}", files)


class TypstWriter(PageWriter):
    FORMS = {
        "paragraph": "%s\n\n",
        "em": "#emph[%s]",
        "strong": "#strong[%s]",
        "blockquote": "#quote(block: true)[%s]\n\n",
        "placeholder": "#placeholder;",
        "softbreak": " ",
        "hardbreak": "#linebreak()",
        "hr": "#line(length: 100%, stroke: 0.4pt)\n\n",
    }

    def pdf(self, byline: str) -> bytes:
        manuscript = self.document.manuscript
        disclosure = self.text(manuscript.disclosure)
        entries = array(f"[{self.reference(paper)}]" for paper in self.document.bibliography)
        numbered = str(not self.document.author_year).lower()
        source = (
            f"#show: paper.with(title: [{self.line(manuscript.title)}], "
            f"authors: {array(map(typst_string, manuscript.front.authors))}, byline: [{self.text(byline)}], "
            f"affiliations: {array(f'[{self.text(place)}]' for place in manuscript.front.affiliations)}, "
            f"abstract: [{self.abstract()}{self.keywords()}], "
            f"columns: {self.venue.columns}, margin: {self.venue.margin}pt)\n"
            + self.sections(appendix=False)
            + (f"#disclosure[{disclosure}]\n" if disclosure else "")
            + "#place.flush()\n"
            + (f"#references(numbered: {numbered}, ..{entries})\n" if self.document.cited else "")
            + self.sections(appendix=True)
        )
        return compile_with("paper.typ", source, self.pictures)

    def escape(self, text: str) -> str:
        return f"#{typst_string(text)}" if text else ""

    def code(self, text: str, *, block: bool) -> str:
        return (
            f"#raw(block: true, {typst_string(breakable(text))})\n\n"
            if block
            else f"#raw({typst_string(breakable(text))})"
        )

    def formula(self, latex: str, *, display: bool) -> str:
        return f"#displayed($ {to_typst(latex)} $)" if display else f"${to_typst(latex)}$"

    def equation(self, latex: str, name: str, number: str) -> str:
        return f'#numbered("({number})", $ {to_typst(latex)} $)'

    def footnote(self, content: str) -> str:
        return f"#footnote[{content}];"

    def link(self, url: str, content: str) -> str:
        return f"#link({typst_string(url)})[{content}]"

    def heading(self, level: int, number: str, content: str) -> str:
        if level == 1 and not number:
            return f"#supplement[{content}]\n"
        return f"#section({level}, {typst_string(number)})[{content}]\n"

    def listing(self, items: Sequence[str], start: int | None) -> str:
        kind = "list(" if start is None else f"enum(start: {start}, "
        return f"#{kind}spacing: 0.85em, ..{array(f'[{item}]' for item in items)})\n\n"

    def cite(self, keys: Sequence[str]) -> str:
        numbers = sorted({self.document.cited[key] for key in keys})
        links = '#",\xa0"'.join(f'#link(<cited-{number}>, "{number}")' for number in numbers)
        return f'#"["{links}#"]"'

    def mention(self, exhibit: Exhibit) -> str:
        return f'#"{exhibit.kind.title()}\xa0"#link(<{exhibit.name}>, "{exhibit.number}")'

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        wide, blocks = self.fitted(grid, exhibit)
        pieces = list(map(ruled, blocks))
        if exhibit is None:
            return "".join(f"#small-table({piece})\n\n" for piece in pieces)
        captions = [self._label_and_caption(exhibit), *[f'"{exhibit.label}.", [(continued)]'] * (len(pieces) - 1)]
        notes = [*[""] * (len(pieces) - 1), note]
        return "".join(
            f"#table-exhibit({self._position(wide)}, {caption}, {piece}, [{below}])\n\n"
            for caption, piece, below in zip(captions, pieces, notes, strict=True)
        )

    def figure(self, exhibit: Exhibit) -> str:
        picture = self.pictures[exhibit.name]
        return (
            f"#figure-exhibit({self._position(picture.wide)}, {self._label_and_caption(exhibit)}, "
            f"{typst_string(picture.path)}, {picture.width:.1f}pt, {picture.height:.1f}pt)\n\n"
        )

    def _position(self, wide: bool) -> str:
        """In an appendix nothing may float up, where it would land among the references."""
        spans = wide and self.venue.columns > 1
        side = ("bottom" if spans else "none") if self.in_appendix else "auto"
        return f'(side: {side}, scope: "{"parent" if spans else "column"}")'

    def _label_and_caption(self, exhibit: Exhibit) -> str:
        return f"[{exhibit.label}.#metadata(none)<{exhibit.name}>], [{self.line(exhibit.caption)}]"
