"""A manuscript as HTML, for notebooks and as `paper.html`: escaped, self-contained and free of scripts.

Drafts are shown too, so what could not be exported is marked, with the reason, and does not raise.
"""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registered import ResultEntry
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import Document, Exhibit, blocks_of
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.grids import Grid, numeric_columns, spanners, without_repeats
from arc_jupyter.paper.markup import MATHS, keys_in
from arc_jupyter.paper.maths import to_typst
from arc_jupyter.paper.registered import shown_results
from arc_jupyter.paper.typeset import mathml
from arc_jupyter.paper.writer import Writer
from arc_jupyter.privacy.code import study_redactor
from arc_jupyter.privacy.secrets import masked
from arc_jupyter.schema.figures import ImportedFigure, TableSpec
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.settings import Settings

# The last two classes keep Jupyter's MathJax from reading dollar signs in the text as maths.
_FRAME = '<div class="arc-paper tex2jax_ignore mathjax_ignore">{}</div>'
_RULE = "1px solid currentColor"

_MOST_TRIALS = 200
_STYLE = """
body{font:17px/1.55 Georgia,serif;max-width:46em;margin:2em auto;padding:0 1em}
a.value{color:#1a4480;text-decoration:underline dotted}
table{border-collapse:collapse;font-size:.85em}td,th{padding:.15em .6em}pre{white-space:pre-wrap}
aside{display:none;position:fixed;inset:auto 0 0;max-height:45vh;overflow:auto;padding:.5em 2em 1em;
background:#f4f6fa;border-top:2px solid #1a4480;font:15px/1.4 sans-serif}
aside:target{display:block}aside>a{float:right}
"""
_LEFT_OUT = "<mark>[left out: this may show rows of the data]</mark>"


def to_html(manuscript: Manuscript, registry: Registry | None, root: Path) -> str:
    """Numbers carry `data-key` and citations `data-cite`."""
    return _FRAME.format(HtmlWriter(Document(manuscript, registry, root)).page())


def text_to_html(text: str, registry: Registry | None) -> str:
    """A passage on its own: citations and exhibits show their names, since nothing numbers them."""
    empty = Manuscript.model_construct(title="", abstract="", sections=[])
    writer = HtmlWriter(Document(empty, registry, Path()))
    return _FRAME.format(writer.write(blocks_of(text)) + writer.notes())


class HtmlWriter(Writer):
    FORMS = {
        "paragraph": "<p>%s</p>\n",
        "em": "<em>%s</em>",
        "strong": "<strong>%s</strong>",
        "blockquote": "<blockquote>%s</blockquote>\n",
        "placeholder": "<mark>[unverified]</mark>",
        "softbreak": "\n",
        "hardbreak": "<br>",
        "hr": "<hr>\n",
    }

    def page(self) -> str:
        manuscript = self.document.manuscript
        disclosure = self.wrap("paragraph", self.wrap("em", self.text(manuscript.disclosure)))
        entries = "".join(
            f'<li data-cite="{escape(paper.key)}">{self.reference(paper)}</li>\n'
            for paper in self.document.bibliography
        )
        tag = "ul" if self.document.author_year else "ol"
        byline = filter(None, [", ".join(manuscript.front.authors), *manuscript.front.affiliations])
        return (
            f"<h1>{self.line(manuscript.title)}</h1>\n"
            + "".join(self.wrap("paragraph", self.text(line)) for line in byline)
            + f"<h2>Abstract</h2>\n{self.abstract()}{self.keywords()}"
            + self.sections(appendix=False)
            + (disclosure if manuscript.disclosure else "")
            + (f"<h2>References</h2>\n<{tag}>{entries}</{tag}>\n" if entries else "")
            + self.sections(appendix=True)
            + self.notes()
        )

    def notes(self) -> str:
        return f"<hr><small>{self.listing(self.footnotes, 1)}</small>" if self.footnotes else ""

    def node(self, node: SyntaxTreeNode) -> str:
        if node.type in ("exhibit", "exhibit_block") and node.content not in self.document.exhibits:
            name = f"<code>{escape(node.content)}</code>"
            return name if node.type == "exhibit" else self.wrap("paragraph", name)
        try:
            return super().node(node)
        except ArcError as error:
            return f'<mark title="{escape(error.message)}">{escape(node.content or error.message)}</mark>'

    def escape(self, text: str) -> str:
        return escape(text)

    def value(self, content: str, keys: Sequence[str]) -> str:
        if not keys:
            return content
        return f'<span data-key="{escape(keys[0])}" title="{escape(", ".join(keys))}">{content}</span>'

    def code(self, text: str, *, block: bool) -> str:
        return f"<pre><code>{escape(text)}</code></pre>\n" if block else f"<code>{escape(text)}</code>"

    def formula(self, latex: str, *, display: bool) -> str:
        return mathml(to_typst(latex), display=display)

    def equation(self, latex: str, name: str, number: str) -> str:
        formula = f'<div style="flex:1">{self.formula(latex, display=True)}</div>'
        return f'<div style="display:flex;align-items:center">{formula}({number})</div>\n'

    def footnote(self, content: str) -> str:
        self.footnotes.append(content)
        return f"<sup>{len(self.footnotes)}</sup>"

    def link(self, url: str, content: str) -> str:
        return f'<a href="{escape(url)}" rel="noopener noreferrer">{content}</a>'

    def heading(self, level: int, number: str, content: str) -> str:
        return f"<h{level + 1}>{f'{number} {content}'.strip()}</h{level + 1}>\n"

    def listing(self, items: Sequence[str], start: int | None) -> str:
        body = "".join(f"<li>{item}</li>\n" for item in items)
        return f"<ul>{body}</ul>\n" if start is None else f'<ol start="{start}">{body}</ol>\n'

    def cite(self, keys: Sequence[str]) -> str:
        cited, papers = self.document.cited, self.document.papers
        marks = (
            f'<span data-cite="{escape(key)}" title="{escape(papers[key].title if key in papers else key)}">'
            f"{cited.get(key) or escape(key)}</span>"
            for key in sorted(keys, key=lambda key: cited.get(key, 0))
        )
        return f"[{', '.join(marks)}]"

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        sides = ["right" if numeric else "left" for numeric in numeric_columns(grid)]
        header, *rows = (
            "".join(
                f'<{tag} style="text-align:{side}">{box.source}</{tag}>' for box, side in zip(row, sides, strict=True)
            )
            for tag, row in zip(["th", *["td"] * (len(grid) - 1)], without_repeats(grid), strict=True)
        )
        above = "".join(
            f'<th colspan="{count}" style="text-align:center">{source}</th>' for source, count in spanners(grid[0])
        )
        header = f"{above}</tr><tr>{header}" if above else header
        return (
            f'{self.caption(exhibit) if exhibit else ""}<div style="overflow-x:auto">'
            f'<table style="border-top:{_RULE};border-bottom:{_RULE}"><thead><tr>{header}</tr></thead>'
            f"<tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table></div>\n"
            + (f"<p><small>{note}</small></p>\n" if note else "")
        )

    def figure(self, exhibit: Exhibit) -> str:
        assert not isinstance(exhibit.spec, TableSpec)
        png = b64encode(render_figure(exhibit.spec, self.document.registry, self.document.root, "png")).decode()
        width = 40 * exhibit.spec.width / 100 if isinstance(exhibit.spec, ImportedFigure) else 40
        style = f"max-width:100%;width:{width:g}em"
        image = f'<img src="data:image/png;base64,{png}" alt="{exhibit.label}" style="{style}">'
        return self.wrap("paragraph", image) + self.caption(exhibit)

    def caption(self, exhibit: Exhibit) -> str:
        return self.wrap("paragraph", super().caption(exhibit))


class ReaderPage(HtmlWriter):
    """`paper.html`: one page for readers, on which each number opens the code or the trials behind it."""

    def __init__(self, document: Document, settings: Settings) -> None:
        super().__init__(document)
        self._settings = settings
        self._redactor = study_redactor(settings)
        self._held_back = document.registry.held_back if document.registry else {}
        self._origins: dict[str, int] = {}

    def html(self) -> str:
        body = self.page()
        panels = "".join(
            f'<aside id="origin-{number}"><a href="#closed">Close</a>{origin}</aside>\n'
            for origin, number in self._origins.items()
        )
        return (
            '<!DOCTYPE html>\n<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
            f"<title>{escape(self._title())}</title><style>{_STYLE}</style></head>\n<body>{body}{panels}</body></html>\n"
        )

    def node(self, node: SyntaxTreeNode) -> str:
        keys = keys_in(node)
        if any(getattr(self.registry.resolve(key), "result", "") in self._held_back for key in keys):
            return _LEFT_OUT
        return self.value(super().node(node), keys) if node.type in MATHS else super().node(node)

    def exhibit(self, exhibit: Exhibit) -> str:
        if any(name.removesuffix("__overall") in self._held_back for name in shown_results(exhibit.spec)):
            return self.wrap("paragraph", f"{self.wrap('strong', exhibit.label)} {_LEFT_OUT}")
        return super().exhibit(exhibit)

    def value(self, content: str, keys: Sequence[str]) -> str:
        if not keys:
            return content
        number = self._origins.setdefault("".join(dict.fromkeys(map(self._origin, keys))), len(self._origins) + 1)
        return f'<a class="value" href="#origin-{number}" title="{escape(", ".join(keys))}">{content}</a>'

    def _title(self) -> str:
        return "".join(
            self._plain(node) for block in blocks_of(self.document.manuscript.title) for node in block.walk()
        )

    def _origin(self, key: str) -> str:
        entry = self.registry.resolve(key)
        if isinstance(entry, ResultEntry):
            code = self._redactor.scrub(masked(self.registry.cell_source(entry.origin), "cell.py"))
            return f"<p>Registered by {escape(entry.origin.place)}:</p>{self.code(code, block=True)}"
        if entry.statistic == "setting":
            return "<p>A setting of the experiment.</p>"
        if self._settings.results:
            return "<p>Computed from results that the authors imported.</p>"
        if not entry.dataset:
            return f"<p>Computed from every dataset's mean. {escape(entry.method)}</p>"
        names = filter(None, [entry.condition, entry.against])
        method = f"<p>Method: {escape(entry.method)}.</p>" if entry.method else ""
        return "".join(self._trials(name, entry.dataset, entry.metric) for name in names) + method

    def _trials(self, condition: str, dataset: str, metric: str) -> str:
        values = list(self.registry.required_trials.values(condition, dataset, metric).items())
        shown = "; ".join(f"seed {seed}: {value:.6g}" for seed, value in values[:_MOST_TRIALS])
        more = f"; and {len(values) - _MOST_TRIALS} more" if values[_MOST_TRIALS:] else ""
        return f"<p><b>{escape(f'Trials of {condition} on {dataset}, {metric}')}</b><br>{escape(shown)}{more}</p>"
