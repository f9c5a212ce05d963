"""A document as plain Markdown, in the dialect that GitHub shows."""

import re
from collections.abc import Sequence
from textwrap import indent

from markdown_it.tree import SyntaxTreeNode

from arc_jupyter.paper.document import Exhibit
from arc_jupyter.paper.grids import Grid, numeric_columns
from arc_jupyter.paper.writer import Writer

_SPECIAL = re.compile(r"[\\`*$~]|(?<![^\W_])_|_(?![^\W_])|<(?![\s\d])|&(?=#?\w+;)|(?<=\])\(")
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?= )|(?<!\d)(?:[#>]|[-+](?= )))")


class MarkdownWriter(Writer):
    FORMS = {
        "paragraph": "%s\n\n",
        "em": "*%s*",
        "strong": "**%s**",
        "placeholder": "**[unverified]**",
        "softbreak": " ",
        "hardbreak": "\\\n",
        "hr": "---\n\n",
    }

    def source(self, byline: str) -> str:
        manuscript = self.document.manuscript
        head = [f"# {self.line(manuscript.title)}", self.text(byline)]
        if byline:  # reviewers get neither
            head += map(self.text, manuscript.front.affiliations)
        disclosure = self.text(" ".join(manuscript.disclosure.split()))
        entries = [
            f"{'-' if self.document.author_year else f'{number}.'} {self.reference(paper)}\n"
            for number, paper in enumerate(self.document.bibliography, 1)
        ]
        text = (
            "".join(f"{block}\n\n" for block in head if block)
            + f"## Abstract\n\n{self.abstract()}{self.keywords()}"
            + self.sections(appendix=False)
            + (f"> {disclosure}\n\n" if disclosure else "")
            + (f"## References\n\n{''.join(entries)}\n" if entries else "")
            + self.sections(appendix=True)
        )
        text += "".join(f"[^{number}]: {note}\n\n" for number, note in enumerate(self.footnotes, 1))
        return text.rstrip() + "\n"

    def node(self, node: SyntaxTreeNode) -> str:
        if node.type == "blockquote":
            return indent(self.write(node.children).strip(), "> ", lambda _: True) + "\n\n"
        text = super().node(node)
        if node.type == "math_block":
            return text.lstrip()
        return _BLOCK_MARK.sub(r"\1\\\2", text.lstrip()) if node.type == "paragraph" else text

    def escape(self, text: str) -> str:
        return _SPECIAL.sub(r"\\\g<0>", re.sub(r"[\r\n\xa0]", " ", text))

    def code(self, text: str, *, block: bool) -> str:
        ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        padding = " " if "`" in text else ""
        return f"``{ticks}\n{text}\n``{ticks}\n\n" if block else f"{ticks}{padding}{text}{padding}{ticks}"

    def formula(self, latex: str, *, display: bool) -> str:
        # Where maths is not understood, "<b" would open a tag.
        latex = re.sub(r"<(?=[A-Za-z/!?])", "< ", latex)
        return f"\n\n$$\n{latex}\n$$\n\n" if display else f"${latex}$"

    def equation(self, latex: str, name: str, number: str) -> str:
        return self.formula(f"{latex} \\qquad ({number})", display=True)

    def footnote(self, content: str) -> str:
        self.footnotes.append(content)
        return f"[^{len(self.footnotes)}]"

    def link(self, url: str, content: str) -> str:
        return f"<{url}>" if content == self.escape(url) else f"[{content}]({url})"

    def heading(self, level: int, number: str, content: str) -> str:
        return f"{'#' * (level + 1)} {f'{number} {content}'.strip()}\n\n"

    def listing(self, items: Sequence[str], start: int | None) -> str:
        marks = ["- " if start is None else f"{start + index}. " for index in range(len(items))]
        lines = (mark + indent(item, " " * len(mark)).lstrip() for mark, item in zip(marks, items, strict=True))
        return "\n".join(lines) + "\n\n"

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        # Markdown has one row of headings.
        sources = ([f"{box.group.source}: {box.source}" if box.group else box.source for box in row] for row in grid)
        header, *rows = ([source.replace("|", "\\|") for source in row] for row in sources)
        rule = ["---:" if numeric else ":---" for numeric in numeric_columns(grid)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "".join(f"{block}\n\n" for block in (self.caption(exhibit) if exhibit else "", table, note) if block)

    def figure(self, exhibit: Exhibit) -> str:
        return f"![{exhibit.label}](figures/{exhibit.spec.id}.png)\n\n{self.caption(exhibit)}\n\n"
