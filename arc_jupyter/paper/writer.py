"""The walk over a document that all formats share. A format says how each kind of thing is spelled."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from markdown_it.tree import SyntaxTreeNode

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.bibliography import reference, safe_url, short_authors
from arc_jupyter.paper.document import Document, Exhibit, PrintedSection, Unprintable
from arc_jupyter.paper.figures import Picture
from arc_jupyter.paper.grids import Box, Grid, TableBlock, natural_width, panels
from arc_jupyter.paper.markup import MATHS_REFERENCE, parse_line
from arc_jupyter.paper.maths import in_plain_amsmath
from arc_jupyter.paper.tables import build_table
from arc_jupyter.paper.tabular.cells import TableCell
from arc_jupyter.paper.venues import Venue
from arc_jupyter.schema.figures import TableSpec
from arc_jupyter.schema.literature import Paper

_LONG_WORD = re.compile(r"[!-~]{28}(?=[!-~])")
_RELATION = re.compile(r"[=<]\s*$")
_RESTATED_P = re.compile(r"[=<]\s*\{\\text\{p ([=<]) ([\d.]+)\}\}")
_MINUS = re.compile(r"(?<![^\s(\[=,])-(?=\.?\d)")
_OPENING_QUOTE = re.compile(r"(?<![^\s(\[—–])[\"'](?=\w)|(?<=[\s(\[])[\"'](?![\s.,;:)])")


def typographic(text: str) -> str:
    """Real minus signs and curly quotes."""
    opened = _OPENING_QUOTE.sub(lambda match: "“" if match[0] == '"' else "‘", _MINUS.sub("−", text))
    return opened.replace('"', "”").replace("'", "’")


def breakable(text: str) -> str:
    """A hash or a long identifier may break anywhere rather than run into the margin."""
    return _LONG_WORD.sub("\\g<0>\u200b", text)


def _is_displayed(formula: SyntaxTreeNode) -> bool:
    """A cell, heading or caption has no room for a displayed formula."""
    block = formula.parent and formula.parent.parent
    in_paragraph = block is not None and block.type == "paragraph"
    return formula.type == "math_block" or (formula.type == "math_inline_double" and in_paragraph)


class Writer(ABC):
    FORMS: ClassVar[Mapping[str, str]]
    """For paragraph, em, strong, blockquote, placeholder, softbreak, hardbreak and hr; `%s` is the content."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.in_appendix = False
        self.footnotes: list[str] = []
        self._section = ""
        self._subsections = 0

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def code(self, text: str, *, block: bool) -> str: ...

    @abstractmethod
    def formula(self, latex: str, *, display: bool) -> str: ...

    @abstractmethod
    def equation(self, latex: str, name: str, number: str) -> str: ...

    @abstractmethod
    def footnote(self, content: str) -> str:
        """A format that has no foot of a page adds it to `footnotes`."""

    @abstractmethod
    def link(self, url: str, content: str) -> str: ...

    @abstractmethod
    def heading(self, level: int, number: str, content: str) -> str:
        """Level 1 is a section and 2 a subsection; 3 has no number."""

    @abstractmethod
    def listing(self, items: Sequence[str], start: int | None) -> str:
        """Bullets if `start` is None."""

    @abstractmethod
    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        """With no exhibit, a Markdown table that stays where it was written."""

    @abstractmethod
    def figure(self, exhibit: Exhibit) -> str: ...

    def cite(self, keys: Sequence[str]) -> str:
        return self.cited_numbers(keys)

    def mention(self, exhibit: Exhibit) -> str:
        return exhibit.label

    def caption(self, exhibit: Exhibit) -> str:
        return f"{self.wrap('strong', f'{exhibit.label}.')} {self.line(exhibit.caption)}"

    def cross_reference(self, word: str, name: str, number: str) -> str:
        return self.text(f"{word}\xa0{number}")

    def keywords(self) -> str:
        """A paragraph, or nothing."""
        words = self.text(", ".join(self.document.manuscript.front.keywords))
        return self.wrap("paragraph", f"{self.wrap('strong', self.text('Keywords:'))} {words}") if words else ""

    def value(self, content: str, keys: Sequence[str]) -> str:
        """Printed results, with the registry keys that they came from."""
        return content

    @property
    def registry(self) -> Registry:
        if self.document.registry is None:
            raise Unprintable("The text refers to results, but there are none.", "Remove the reference or the table.")
        return self.document.registry

    def text(self, text: str) -> str:
        return self.escape(typographic(text))

    def wrap(self, form: str, content: str = "") -> str:
        return self.FORMS[form].replace("%s", content)

    def cited_numbers(self, keys: Sequence[str]) -> str:
        return f"[{', '.join(map(str, sorted({self.document.cited[key] for key in keys})))}]"

    def cite_by_name(self, keys: Sequence[str], *, in_text: bool) -> str:
        return self.text(self._cited_names(keys, "{} ({})") if in_text else f"({self._cited_names(keys)})")

    def cite_with_notes(self, keys: Sequence[str], lead: str, place: str) -> str:
        """As in "[see 1, p. 3]"."""
        before, after = lead and f"{lead} ", place and f", {place}"
        if self.document.author_year:
            return self.text(f"({before}{self._cited_names(keys)}{after})")
        return self.text(f"[{before}{self.cited_numbers(keys).strip('[]')}{after}]")

    def _cited_names(self, keys: Sequence[str], form: str = "{}, {}") -> str:
        cited = (paper for paper in self.document.bibliography if paper.key in keys)
        return "; ".join(form.format(short_authors(paper), self.document.years[paper.key]) for paper in cited)

    def line(self, markdown: str) -> str:
        """A title, heading or caption."""
        return self.write(SyntaxTreeNode(parse_line(markdown)).children)

    def abstract(self) -> str:
        return self.write(block for block in self.document.abstract if block.type != "exhibit_block")

    def sections(self, *, appendix: bool) -> str:
        self.in_appendix = appendix
        return "".join(self._part(part) for part in self.document.parts if part.appendix == appendix)

    def reference(self, paper: Paper) -> str:
        parts = reference(paper, self.document.years.get(paper.key, ""))
        venue = self.wrap("em", self.text(parts.venue)) if parts.venue else ""
        link = self.escape(" ") + self.link(parts.link, self.escape(parts.link)) if parts.link else ""
        return self.text(parts.before) + venue + self.text(parts.after) + link

    def write(self, nodes: Iterable[SyntaxTreeNode]) -> str:
        return "".join(self.node(node) for node in nodes)

    def node(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "text":
                return self.text(
                    _RELATION.sub("", node.content) if self._restates_p(node.next_sibling) else node.content
                )
            case "inline":
                return self.write(node.children)
            case "code_inline" | "code_block" | "fence":
                return self.code(node.content.rstrip("\n"), block=node.type != "code_inline")
            case "math_block" if node.info in self.document.labels:
                return self.equation(self._filled(node.content), node.info, self.document.labels[node.info])
            case "cross_reference":
                number = self.document.labels.get(node.content, "?")
                word = "Appendix" if number[:1].isalpha() else node.content.partition(":")[0].title()
                return self.cross_reference(word, node.content, number)
            case "footnote":
                return self.footnote(self.write(node.children))
            case "math_inline" | "math_inline_double" | "math_block":
                return self.formula(self._filled(node.content), display=_is_displayed(node))
            case "reference":
                printed = self.registry.resolve(node.content).formatted
                return self.value(self.text(printed[2:] if self._restates_p(node) else printed), [node.content])
            case "citation" if node.meta["lead"] or node.meta["place"]:
                return self.cite_with_notes(node.meta["keys"], node.meta["lead"], node.meta["place"])
            case "citation":
                return self._citation(node.meta["keys"], in_text=node.meta["in_text"])
            case "exhibit":
                return self.mention(self.document.exhibits[node.content])
            case "exhibit_block":
                return self.exhibit(self.document.exhibits[node.content])
            case "link":
                url, content = safe_url(str(node.attrs["href"])), self.write(node.children)
                return self.link(url, content) if url else content
            case "heading":
                return self._subheading(node)
            case "bullet_list" | "ordered_list":
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                return self.listing([self.write(item.children).strip() for item in node.children], start)
            case "table":
                return self.table(
                    [list(map(self._box, row.children)) for part in node.children for row in part.children]
                )
        return self.wrap(node.type, self.write(node.children))

    def exhibit(self, exhibit: Exhibit) -> str:
        if not isinstance(exhibit.spec, TableSpec):
            return self.figure(exhibit)
        table = build_table(exhibit.spec, self.document.registry)
        groups = table.groups or [""] * len(table.header)
        grid = [
            [
                Box(self.text(title), title, Box(self.text(group), group) if group else None, at < table.label_columns)
                for at, (title, group) in enumerate(zip(table.header, groups, strict=True))
            ]
        ]
        grid += [list(map(self._cell, row)) for row in table.rows]
        return self.table(grid, exhibit, self.text(table.note) if table.note else "")

    def _cell(self, cell: TableCell) -> Box:
        def source(*lines: str) -> str:
            content = self.value(self.wrap("hardbreak").join(map(self.text, lines)), cell.keys)
            return self.wrap("strong", content) if cell.bold else content

        lines = re.split(r" (?=\[)", cell.text, maxsplit=1)
        stacked = Box(source(*lines), max(lines, key=len)) if cell.keys and lines[1:] else None
        return Box(source(cell.text), cell.text, stacked=stacked)

    def _restates_p(self, node: SyntaxTreeNode | None) -> bool:
        """A p-value prints its own "p =" or "p <", so "p = {{fit.age.p}}" keeps only the author's p."""
        before = node.previous_sibling if node and node.type == "reference" else None
        if not (node and before and before.type == "text" and _RELATION.search(before.content)):
            return False
        return self.registry.resolve(node.content).formatted.startswith(("p =", "p <"))

    def _part(self, part: PrintedSection) -> str:
        self._section, self._subsections = part.number, 0
        return self.heading(1, part.number, self.line(part.heading)) + self.write(part.blocks)

    def _subheading(self, node: SyntaxTreeNode) -> str:
        if node.tag > "h3" or not self._section:
            return self.heading(3, "", self.write(node.children))
        self._subsections += 1
        return self.heading(2, f"{self._section}.{self._subsections}", self.write(node.children))

    def _citation(self, keys: Sequence[str], *, in_text: bool) -> str:
        if self.document.author_year:
            return self.cite_by_name(keys, in_text=in_text)
        paper = self.document.papers.get(keys[0])
        return (self.text(f"{short_authors(paper)}\xa0") if in_text and paper else "") + self.cite(keys)

    def _filled(self, latex: str) -> str:
        def printed(match: re.Match[str]) -> str:
            value = self.registry.resolve(match[1]).formatted.replace("−", "-")
            if re.fullmatch(r"[-+<\d. ]+", value):
                return f"{{{value}}}"
            escaped = re.sub(r"[%&#_${}]", r"\\\g<0>", re.sub(r"[\\^~]", " ", typographic(value)))
            return f"{{\\text{{{escaped}}}}}"

        return in_plain_amsmath(_RESTATED_P.sub(r"\1 {\2}", MATHS_REFERENCE.sub(printed, latex)))

    def _box(self, cell: SyntaxTreeNode) -> Box:
        return Box(self.write(cell.children), "".join(map(self._plain, cell.walk())))

    def _plain(self, node: SyntaxTreeNode) -> str:
        if node.type == "reference" and self.document.registry:
            return self.registry.resolve(node.content).formatted
        if node.type.startswith("math"):
            return re.sub(r"\\[A-Za-z]+", "x", re.sub(r"[{}^_ ]", "", node.content))
        if node.children:
            return ""
        return node.content or (node.markup if node.type == "citation" else "")


class PageWriter(Writer):
    """For a format that is set on pages of a known width."""

    def __init__(self, document: Document, venue: Venue, pictures: Mapping[str, Picture]) -> None:
        super().__init__(document)
        self.venue = venue
        self.pictures = pictures

    def text(self, text: str) -> str:
        return super().text(breakable(text))

    def fitted(self, grid: Grid, exhibit: Exhibit | None) -> tuple[bool, list[TableBlock]]:
        """Whether the table takes the whole width of the page, and its pieces."""
        wide = exhibit is not None and natural_width(grid) > self.venue.column_characters
        room = self.venue.table_characters if wide else self.venue.column_characters
        return wide, list(panels(grid, characters=room, lines=self.venue.table_lines))
