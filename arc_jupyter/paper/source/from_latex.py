"""An author's LaTeX draft as Markdown of the manuscript's kind, by way of pandoc's syntax tree."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase
from textwrap import indent
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.keys import slug
from arc_jupyter.journal.files import read_text
from arc_jupyter.paper.markup import CITATION, CITATION_KEY, label_name, literal
from arc_jupyter.paper.maths import as_manuscript_formula
from arc_jupyter.paper.pandoc import PandocFailed, pipe_table, run_pandoc
from arc_jupyter.paper.reading.latex_files import LatexFiles
from arc_jupyter.paper.source.front_matter import dump_yaml

_AROUND = {"Emph": "*", "Strong": "**"}
_SCRIPTS = {"Superscript": "^", "Subscript": "_"}
_LABEL = re.compile(r"\\label\{([^{}]+)\}")
_REFERENCE = re.compile(r"\\(?:eq|auto|[cC])?ref\*?\{([^{}]+)\}")
# In a float, any of these would make pandoc lose the caption.
_TYPE_SETTING = re.compile(
    r"\\(?:centering|noindent|small|footnotesize|scriptsize|hfill)(?![a-z])"
    r"|\\(?:[hv]space\*?|cmidrule(?:\([lr]*\))?|cline)\{[^{}]*\}"
)
_WIDE_FLOAT = re.compile(r"(\\(?:begin|end)\{(?:figure|table))\*")
_FIGURE = re.compile(r"(\\begin\{figure\}.*?)\\end\{figure\}", re.DOTALL)
_OF_PACKAGES = r"""
\newcommand{\resizebox}[3]{#3} \newcommand{\scalebox}[2]{#2} \newcommand{\hl}[1]{#1} \newcommand{\sout}[1]{}
\newcommand{\thanks}[1]{} \newcommand{\tnoteref}[1]{} \newcommand{\IEEEPARstart}[2]{#1#2}
\newcommand{\IEEEauthorblockN}[1]{#1} \newcommand{\subfloat}[2][]{#2}
\newenvironment{adjustbox}[1]{}{} \newenvironment{threeparttable}{}{} \newenvironment{subequations}{}{}
\newenvironment{frontmatter}{}{} \newenvironment{acks}{\section{Acknowledgements}}{}
"""
"""What pandoc does not know, in terms that it does."""
_LAYOUT = re.compile(
    r"\\(?:maketitle|label|bibliographystyle|printbibliography|tableofcontents|newpage|clearpage|appendix|xspace"
    r"|(?:small|med|big)skip|(?:re)?newcommand|def|[be]group)\b"
)
_MARKED_WORDS = re.compile(r"\\(?!todo|keywords|email|ead|affil|institute|address)[A-Za-z]+\{([^{}\\$]*)\}")


def latex_as_markdown(path: Path) -> str:
    """With its included files, and its macros expanded. A command that has no equal here stays, as a comment."""
    source = _TYPE_SETTING.sub("", LatexFiles(path, read_text, verbatim=True).as_written().text)
    source = _OF_PACKAGES + _FIGURE.sub(_keeping_captions, _WIDE_FLOAT.sub(r"\1", source))
    source += "\n\\end{document}" if "\\begin{document}" in source else ""
    try:
        tree = json.loads(run_pandoc("--from=latex+raw_tex", "--to=json", source=source.encode(), folder=path.parent))
    except PandocFailed as error:
        raise BadInput(f"{path} cannot be read as LaTeX. {error}", "Check that it compiles.") from None
    meta, writer = tree["meta"], _Writer(tree["blocks"])
    front = {
        "title": writer.line(meta.get("title")),
        "authors": [writer.line(_first_line(name)) for name in meta.get("author", {}).get("c", [])],
        "bibliography": [_plain(file) for file in meta.get("bibliography", {}).get("c", [])],
        "abstract": writer.text(meta.get("abstract")).strip(),
    }
    return f"---\n{dump_yaml(front, flow=False)}---\n\n{writer.text(tree['blocks'])}"


def _keeping_captions(figure: re.Match[str]) -> str:
    """pandoc keeps only the captions of single pictures. That of several, or of a drawing, follows as text."""
    body = figure[1].replace("{minipage}", "{subfigure}")
    before, found, caption = body.rpartition("\\caption{")
    if found and "\\end{" not in caption and re.search(r"\\caption|\\begin\{tikzpicture", before):
        return f"{before}\\end{{figure}}\n\n{{{caption}\n\n"
    return f"{body}\\end{{figure}}" if "\\caption" in before else figure[0].replace("{subfigure}", "{minipage}")


def _nodes(node: Any, kind: str) -> Iterator[Any]:
    """The content of each node of this kind."""
    if isinstance(node, dict) and node.get("t") == kind:
        yield node.get("c")
    for child in node if isinstance(node, list) else node.values() if isinstance(node, dict) else ():
        yield from _nodes(child, kind)


def _plain(node: Any) -> str:
    return " ".join(_nodes(node, "Str"))


def _label(content: Any) -> str:
    """Of a picture or an environment, whose caption or first line may hold it."""
    commands = (raw for kind in ("RawBlock", "RawInline") for _, raw in _nodes(content, kind))
    return str(content[0][0] or next((found[1] for raw in commands if (found := _LABEL.fullmatch(raw))), ""))


def _first_line(author: Any) -> list[Any]:
    """The name, without the address below it or the note beside it."""
    ends = [at for at, node in enumerate(author["c"]) if node["t"] in ("LineBreak", "Note", "RawInline")]
    return list(author["c"][: min(ends, default=None)])


def _name(label: str) -> str:
    return re.sub(r"\A(?![a-z])", "n", slug(label.partition(":")[2] or label))


class _Writer:
    def __init__(self, blocks: list[Any]) -> None:
        self._in_appendix = False
        pictures = [_label(item) for kind in ("Image", "Figure") for item in _nodes(blocks, kind)]
        tables = [label for (label, _, _), inner in _nodes(blocks, "Div") if list(_nodes(inner, "Table"))]
        tables += [table[0][0] for table in _nodes(blocks, "Table")]
        # Numbers go to the tables that code fills.
        self._letters = dict(zip(filter(None, tables), ascii_uppercase, strict=False))
        self._pointers: dict[str, str] = dict(self._letters)
        for labels in (_LABEL.findall(formula) for _, formula in _nodes(blocks, "Math")):
            self._pointers |= {label: f"{{{{equation:{_name(labels[0])}}}}}" for label in labels}
        for environment in _nodes(blocks, "Div"):
            if theorem := re.fullmatch(r".* ([\d.]+)", _plain(next(_nodes(environment, "Strong"), ""))):
                self._pointers.setdefault(_label(environment), theorem[1])
        self._pointers |= {label: f"{{{{figure:{_name(label)}}}}}" for label in pictures}
        headings = [(level, at[0], self.line(words)) for level, at, words in _nodes(blocks, "Header")]
        names = Counter(label_name("section", words) for _, _, words in headings)
        for level, label, words in headings:
            plain = " ".join(re.findall(r"[^\W_]+", words))
            has_number = level <= 2 and names[label_name("section", words)] == 1
            self._pointers[label] = f"{{{{section:{plain}}}}}" if has_number else f"“{words}”"

    def line(self, node: Any) -> str:
        return " ".join(self.text(node).split())

    def text(self, node: Any, label: str = "") -> str:
        """`label` is that of the float around it."""
        if isinstance(node, list):
            return "".join(self.text(child, label) for child in node)
        if not isinstance(node, dict):
            return ""
        kind, content = node.get("t", ""), node.get("c", "")
        return self._inline(kind, content) or self._block(kind, content, label)

    def _inline(self, kind: str, content: Any) -> str:
        match kind:
            case "Str":
                return re.sub(r"\S+", lambda word: literal(word[0]), content)
            case "Space" | "SoftBreak" | "LineBreak":
                return " "
            case "Emph" | "Strong":
                return f"{_AROUND[kind]}{self.line(content)}{_AROUND[kind]}"
            case "Superscript" | "Subscript":
                return f"${{}}{_SCRIPTS[kind]}{{\\text{{{_plain(content)}}}}}$"
            case "Quoted":
                return ("“{}”" if content[0]["t"] == "DoubleQuote" else "‘{}’").format(self.line(content[1]))
            case "Code":
                return f"`` {content[1]} ``" if "`" in content[1] else f"`{content[1]}`"
            case "Math":
                return _formula(content[1], displayed=content[0]["t"] == "DisplayMath")
            case "Note":
                return f"^[{self.line(content)}]"
            case "Link":
                return f"[{self.line(content[1])}](<{content[2][0]}>)"
            case "Cite":
                return self._citation(content[0])
            case "RawInline":
                return self._command(content[1])
        return ""

    def _block(self, kind: str, content: Any, label: str) -> str:
        match kind:
            case "Para" | "Plain":
                return re.sub(r" *\n *", "\n", self.text(content)).strip() + "\n\n"
            case "Header":
                mark = " {.appendix}" if self._in_appendix and content[0] == 1 else ""
                return f"{'#' * (content[0] + 1)} {self.line(content[2])}{mark}\n\n"
            case "BulletList" | "OrderedList":
                mark, items = ("-   ", content) if kind == "BulletList" else ("1.  ", content[1])
                return "".join(f"{mark}{indent(self.text(item), '    ').strip()}\n" for item in items) + "\n"
            case "DefinitionList":
                return "".join(f"**{self.line(term)}** {self.text(meaning)}" for term, meaning in content)
            case "BlockQuote":
                return indent(self.text(content).strip(), "> ", lambda _: True) + "\n\n"
            case "CodeBlock":
                return f"~~~~\n{content[1]}\n~~~~\n\n"
            case "RawBlock":
                return f"{self._command(content[1])}\n\n"
            case "Div":
                return self.text(content[1], content[0][0])
            case "Image":
                return self._figure(_label(content), content[1], content[2][0])
            case "Figure":
                files = [image[2][0] for image in _nodes(content[2], "Image")]
                figures = (
                    self._figure("" if at else _label(content), content[1], file) for at, file in enumerate(files)
                )
                return "".join(figures) or self.text(content[1:])
            case "Table":
                return self._table(content, label or content[0][0])
        return self.text(content)

    def _citation(self, cited: list[Any]) -> str:
        ids = (item["citationId"] for item in cited)
        keys = "; ".join(f"@{key}" if re.fullmatch(CITATION_KEY, key) else f"@{{{key}}}" for key in ids)
        in_text = len(cited) == 1 and cited[0]["citationMode"]["t"] == "AuthorInText"
        before, after = self.line(cited[0]["citationPrefix"]), self.line(cited[-1]["citationSuffix"])
        if not in_text and CITATION.fullmatch(whole := f"[{before and before + ' '}{keys}{after and ', ' + after}]"):
            return whole
        return f"{before} {keys if in_text else f'[{keys}]'} {f'({after})' if after else ''}".strip()

    def _command(self, source: str) -> str:
        self._in_appendix |= source.strip() == "\\appendix"
        if pointer := _REFERENCE.fullmatch(source):
            return ", ".join(
                self._pointers.get(label.strip(), f"?? <!-- {label} -->") for label in pointer[1].split(",")
            )
        if _LAYOUT.match(source):
            return ""
        words = _MARKED_WORDS.fullmatch(source)
        return literal(words[1]) if words else f"<!-- {source.replace('-->', '-- >')} -->"

    def _figure(self, label: str, caption: Any, file: str) -> str:
        return f"\n\n![{self.line(caption)}]({file}){f'{{#fig:{_name(label)}}}' if label else ''}\n\n"

    def _table(self, content: Any, label: str) -> str:
        title = f"Table {self._letters[label]}. " if label in self._letters else ""
        return f"{title}{self.line(content[1])}\n\n{pipe_table(content, self._cell)}\n\n".lstrip()

    def _cell(self, content: Any) -> str:
        """A bar would end the cell, even in a formula."""
        return re.sub(r"\$[^$]+\$", lambda maths: maths[0].replace("|", "\\|"), self.line(content))


def _formula(source: str, *, displayed: bool) -> str:
    formula, label = as_manuscript_formula(source), _LABEL.search(source)
    if not displayed:
        return f"${formula}$"
    return f"\n$${formula}$${f' {{#equation:{_name(label[1])}}}' if label else ''}\n"
