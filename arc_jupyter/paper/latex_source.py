"""A document as LaTeX that needs only the base and recommended packages of TeX Live."""

import re
import textwrap
from collections.abc import Sequence

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arc_jupyter.paper import latex_text
from arc_jupyter.paper.bibliography import bibtex_key, to_bibtex
from arc_jupyter.paper.document import Exhibit
from arc_jupyter.paper.figures import TALLEST
from arc_jupyter.paper.grids import Grid, TableBlock, spanners
from arc_jupyter.paper.venues import Kit
from arc_jupyter.paper.writer import PageWriter
from arc_jupyter.resources import TEMPLATES

_HEADINGS = {1: "section", 2: "subsection", 3: "subsubsection*"}
_SUPPLEMENT_NUMBERS = "".join(
    f"\\setcounter{{{kind}}}{{0}}\\renewcommand{{\\the{kind}}}{{S\\arabic{{{kind}}}}}\\def\\theH{kind}{{\\the{kind}}}\n"
    for kind in ("figure", "table")
)
_UNDER_XELATEX = b"$pdf_mode = 1;\n$pdflatex = 'xelatex %O %S';\n"
"""Overleaf runs latexmk, and asks it for pdflatex until its menu says otherwise."""
_CODE_BREAK = re.compile(r"[^_./ ]{1,20}[_./ ]?|.")


class LatexWriter(PageWriter):
    FORMS = {
        "paragraph": "%s\n\n",
        "em": "\\emph{%s}",
        "strong": "\\textbf{%s}",
        "blockquote": "\\begin{quote}\n%s\\end{quote}\n\n",
        "placeholder": "\\colorbox{yellow!40}{[unverified]}",
        "softbreak": "\n",
        "hardbreak": "\\newline\n",
        "hr": "\\noindent\\hrulefill\n\n",
    }

    def files(self, byline: str, kit: Kit | None) -> tuple[dict[str, bytes], str]:
        """All that TeX needs to set the paper, and the engine that can print its characters."""
        manuscript, author_year = self.document.manuscript, self.document.author_year
        authors = [self.text(name) for name in manuscript.front.authors or filter(None, [byline])]
        places = [self.text(place) for place in manuscript.front.affiliations]
        parts = {
            "title": self.line(manuscript.title),
            "byline": self.text(byline),
            "disclosure": self.text(manuscript.disclosure),
            "abstract": self.abstract().strip(),
            "body": self.sections(appendix=False).strip(),
            "appendices": self.sections(appendix=True).strip(),
        }
        keywords = [self.text(word) for word in manuscript.front.keywords]
        bibtex = to_bibtex(self.document.bibliography)
        text = "".join([*parts.values(), *places, *keywords, bibtex])
        engine = latex_text.engine_for(text)
        jinja = Environment("<%", "%>", "<<", ">>", "<#", "#>", trim_blocks=True, undefined=StrictUndefined)
        jinja.loader = FileSystemLoader(TEMPLATES / "paper")
        default = "plainnat" if author_year else "unsrtnat"
        one_each = [([name], [place]) for name, place in zip(authors, places, strict=False)]
        values = {
            "affiliations": places,
            "groups": one_each if len(authors) == len(places) else [(authors, places)],
            "keywords": keywords,
            "declarations": latex_text.declarations(text),
            "engine": engine,
            "venue": self.venue,
            "style": kit and kit.style,
            "publisher": kit and kit.publisher,
            "options": f"[{','.join(kit.options)}]" if kit and kit.options else "",
            "cited": self.document.cited,
            "author_year": author_year,
            "bibliography_style": kit.bibliography_style(default, author_year=author_year) if kit else default,
        }
        files = {
            "paper.tex": (jinja.get_template("paper.tex.jinja").render(**parts, **values) + "\n").encode(),
            "references.bib": bibtex.encode(),
            **(kit.files if kit else {}),
            **{picture.path: picture.pdf for picture in self.pictures.values()},
        }
        return files | ({"latexmkrc": _UNDER_XELATEX} if engine == "xelatex" else {}), engine

    def escape(self, text: str) -> str:
        return latex_text.escape(text).replace("\xa0", "~").replace("\u200b", "\\allowbreak{}")

    def code(self, text: str, *, block: bool) -> str:
        if not block:
            return "\\texttt{" + "\\allowbreak{}".join(map(self.escape, _CODE_BREAK.findall(text))) + "}"
        # Not verbatim, which code that holds \end{verbatim} could leave.
        width = self.venue.column_characters * 4 // 5
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, width) or [""]]
        body = "\\\\\n".join("\\mbox{}" + self.escape(line).replace(" ", "~") for line in lines)
        return f"\\begin{{flushleft}}\\small\\ttfamily\n{body}\n\\end{{flushleft}}\n\n"

    def formula(self, latex: str, *, display: bool) -> str:
        latex += " " if latex.endswith("\\") else ""
        return f"\\[\\fitted{{$\\displaystyle {latex}$}}\\]\n" if display else f"${latex}$"

    def equation(self, latex: str, name: str, number: str) -> str:
        return f"\\begin{{equation}}\\label{{{name}}}\n{latex}\n\\end{{equation}}\n"

    def footnote(self, content: str) -> str:
        return f"\\protect\\footnote{{{content}}}"

    def cross_reference(self, word: str, name: str, number: str) -> str:
        return f"{word}~\\ref{{{name if word == 'Equation' else f'section:{number}'}}}"

    def link(self, url: str, content: str) -> str:
        bare = content in (self.escape(url), self.text(url))
        address = re.sub("[%#&]", r"\\\g<0>", url)
        return f"\\url{{{address}}}" if bare else f"\\href{{{address}}}{{{content}}}"

    def heading(self, level: int, number: str, content: str) -> str:
        if level == 1 and not number and not self.in_appendix:
            return f"\\section*{{{content}}}\n\n"
        if level == 1 and not number:
            return f"\\clearpage\n\\section*{{{content}}}\n{_SUPPLEMENT_NUMBERS}\n"
        label = f"\\label{{section:{number}}}" if number else ""
        return f"\\{_HEADINGS[level]}{{{content}}}{label}\n\n"

    def listing(self, items: Sequence[str], start: int | None) -> str:
        kind = "itemize" if start is None else "enumerate"
        marks = ["{}" if start is None else f"[{start + index}.]" for index in range(len(items))]
        body = "".join(f"\\item{mark} {item}\n" for mark, item in zip(marks, items, strict=True))
        return f"\\begin{{{kind}}}\n{body}\\end{{{kind}}}\n\n"

    def cite(self, keys: Sequence[str]) -> str:
        return f"\\citep{{{','.join(map(bibtex_key, keys))}}}"

    def cite_with_notes(self, keys: Sequence[str], lead: str, place: str) -> str:
        return self.cite(keys).replace("{", f"[{self.text(lead)}][{self.text(place)}]{{", 1)

    def cite_by_name(self, keys: Sequence[str], *, in_text: bool) -> str:
        return f"\\citet{{{bibtex_key(keys[0])}}}" if in_text else self.cite(keys)

    def mention(self, exhibit: Exhibit) -> str:
        return f"{exhibit.kind.title()}~\\ref{{{exhibit.name}}}"

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        wide, blocks = self.fitted(grid, exhibit)
        pieces = [f"\\fitted{{\\small\n{tabular(block)}}}\n" for block in blocks]
        if exhibit is None:
            return "".join(f"\\begin{{center}}\n{piece}\\end{{center}}\n\n" for piece in pieces)
        if note:
            pieces[-1] += f"\\par\\smallskip{{\\footnotesize {note}\\par}}\n"
        continued = f"{{\\small\\textbf{{{self.mention(exhibit)}.}} (continued)\\par\\medskip}}\n"
        captions = [self.caption(exhibit), *[continued] * (len(pieces) - 1)]
        return "".join(self._float("table", wide, top + piece) for top, piece in zip(captions, pieces, strict=True))

    def figure(self, exhibit: Exhibit) -> str:
        picture = self.pictures[exhibit.name]
        limit = "[height=0.82\\textheight]" if picture.height > TALLEST else ""
        image = f"\\fitted{{\\includegraphics{limit}{{{picture.path}}}}}\n"
        return self._float("figure", picture.wide, image + self.caption(exhibit))

    def caption(self, exhibit: Exhibit) -> str:
        return f"\\caption{{{self.line(exhibit.caption)}}}\\label{{{exhibit.name}}}\n"

    def _float(self, kind: str, wide: bool, body: str) -> str:
        name, places = (
            (f"{kind}*", "!tp") if wide and self.venue.columns > 1 else (kind, "!htbp" if self.in_appendix else "htbp")
        )
        return f"\\begin{{{name}}}[{places}]\n\\centering\n{body}\\end{{{name}}}\n\n"


def tabular(panel: TableBlock) -> str:
    if panel.shares:
        columns = "".join(
            f">{{\\ragged{'left' if numeric else 'right'}\\arraybackslash}}"
            f"p{{\\dimexpr{share:.3f}\\linewidth-2\\tabcolsep}}"
            for numeric, share in zip(panel.numeric, panel.shares, strict=True)
        )
    else:
        columns = "".join("r" if numeric else "l" for numeric in panel.numeric)
    # A bracket or star that starts a row would be read as an option of the rule or break before it.
    header, *rows = (re.sub(r"^(?=[\[*])", "{}", " & ".join(box.source for box in row)) + " \\\\" for row in panel.rows)
    lines = ["\\toprule", *_spanners(panel), header, "\\midrule", *rows, "\\bottomrule"]
    return "\n".join([f"\\begin{{tabular}}{{{columns}}}", *lines, "\\end{tabular}"])


def _spanners(panel: TableBlock) -> list[str]:
    cells, rules, start = [], "", 1
    for source, count in spanners(panel.rows[0]):
        cells.append(f"\\multicolumn{{{count}}}{{c}}{{{source}}}")
        rules += f"\\cmidrule(lr){{{start}-{start + count - 1}}}" if source else ""
        start += count
    return [" & ".join(cells) + " \\\\", rules] if cells else []
