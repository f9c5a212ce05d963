"""LaTeX as plain text: a whole paper, or a formula in Markdown."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from arc_jupyter.paper.reading.blocks import (
    BOLD,
    CITATION,
    FORMULA,
    Block,
    Heading,
    Paragraph,
    ParsedPaper,
    ParsedTable,
    Traced,
)
from arc_jupyter.paper.reading.latex_files import LatexFiles, prose_of
from arc_jupyter.paper.reading.latex_macros import Arguments

CELL, ROW, SPAN, END, CAPTION, HEADING, TABLE, END_TABLE, FLOAT = map(chr, range(0xE003, 0xE00C))

_TOKEN = re.compile(r"\\(?:[A-Za-z]+\*?|.)|[{}&~^_$]|-{2,3}|``|''", re.DOTALL)
_SUBSCRIPT_SPREAD = re.compile(r"\{\d*\.\d+\}")
_RAISED_MARK = re.compile(r"\^(?=[*†‡])")
_DEGREES = re.compile(r"(?<=\b[Ft])_\{([\d., ]+)\}(?=[$\s]*=)")
_ALGEBRA = re.compile(
    r"\\(?:[dt]?frac|sum|prod|int|sqrt|log|ln|exp|mathcal|mathbb|[lr]?[Vv]ert|nabla|partial|[lc]?dots|in|to)(?![a-z])"
    r"|[A-Za-z]\((?![\d.]+\))|[A-Za-z})] ?[-+*/] ?\d|\d ?[-+*/] ?[A-Za-z\\(]|(?<![\d.])\d+(?!e[-+]?\d)[A-Za-z]\b|\|"
)

_TEXT = {"{": "", "}": "", "^": "^", "_": "", "$": "", "~": " ", "&": CELL, "--": "–", "---": "—", "``": '"', "''": '"'}
_SYMBOLS = (
    {"pm": "±", "textpm": "±", "times": "×", "texttimes": "×", "cdot": "×", "approx": "≈", "sim": "≈", "simeq": "≈"}
    | {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ll": "<", "lt": "<", "gt": ">", "textless": "<"}
    | {"textgreater": ">", "uparrow": "↑", "downarrow": "↓", "rightarrow": "→", "to": "→", "Delta": "Δ", "mu": "µ"}
    | {"percent": "%", "second": "s", "milli": "m", "micro": "µ", "minute": "min", "hour": "h", "textminus": "−"}
    | {"textendash": "–", "par": "\n\n", "item": "\n\n", "tabularnewline": ROW, "\\": ROW, "ell": "l"}
    | {"dagger": "†", "dag": "†", "ddagger": "‡", "ast": "*", "star": "*"}
    | dict.fromkeys(("textbf", "mathbf", "bm", "boldsymbol", "bfseries", "bf", "boldmath"), BOLD)
    | dict.fromkeys((";", ":", " ", "\n", "quad", "qquad", "newline", "xspace"), " ")
    | {",": "\N{THIN SPACE}"}
    | {mark: mark for mark in "%&_#$"}
    | {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "varepsilon": "ε", "eta": "η"}
    | {"lambda": "λ", "sigma": "σ", "tau": "τ", "rho": "ρ", "theta": "θ", "kappa": "κ", "chi": "χ"}
    | {"omega": "ω", "nu": "ν", "phi": "φ", "psi": "ψ", "xi": "ξ", "zeta": "ζ", "pi": "π"}
)
_DROPPED_ARGUMENTS = (
    dict.fromkeys(("label", "includegraphics", "bibliography", "bibliographystyle", "vspace", "hspace", "url"), 1)
    | dict.fromkeys(("cmidrule", "cline", "rowcolor", "cellcolor", "color", "textcolor", "colorbox", "href"), 1)
    | dict.fromkeys(("author", "date", "thanks", "phantom", "hphantom", "scalebox", "rotatebox", "sisetup"), 1)
    | dict.fromkeys(("usepackage", "documentclass", "captionsetup", "parbox", "tnote", "textsuperscript"), 1)
    | {"raisebox": 1, "sout": 1, "specialrule": 3, "input": 1, "IfFileExists": 1}
    | {"tablewidth": 1, "tablecolumns": 1, "tablenotemark": 1}
    | dict.fromkeys(("resizebox", "setlength", "addtolength", "multirow", "rule", "setcounter", "fontsize"), 2)
    | dict.fromkeys(("addlinespace", "toprule", "midrule", "bottomrule", "item", "makecell", "shortstack"), 0)
)
_LEVELS = {"title": 0, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_TABLES = {"tabular": 1, "longtable": 1, "tblr": 1, "NiceTabular": 1}
_TABLES |= dict.fromkeys(("tabular*", "tabularx", "tabulary", "xltabular"), 2)
_CROSS_REFERENCES = ("ref", "eqref", "cref", "Cref", "autoref", "pageref")
_UNREAD = re.compile(
    r"\\begin\{(tikzpicture|algorithmic|equation|align|gather|multline|eqnarray)(\*?)\}.*?(?:\\end\{\1\2\}|\Z)",
    re.DOTALL,
)
_CELL_OR_END = re.compile(r"(?<!\\)&|\\begin\{tabular|(?P<end>\\end\{tabular\})")
_MATHS = re.compile(r"\\[\\$]|\$\$?((?:\\.|[^$\\]){1,2000})\$\$?|\\[(\[](.{1,2000}?)\\[)\]]", re.DOTALL)
_PART = re.compile(
    f"{HEADING}(\\d)([^{END}{HEADING}]*){END}?|{CAPTION}([^{END}{CAPTION}]*){END}?"
    f"|{TABLE}([^{END_TABLE}]*){END_TABLE}?|\n[ \t]*\n"
)
_STRUCTURE = re.compile(f"[{CELL}-{FLOAT}]")


class _Renderer:
    def __init__(self, source: Traced) -> None:
        self.source = source
        self.arguments = Arguments(source)
        self.closers: dict[int, str] = {}
        self.in_cell_until = 0

    def render(self) -> Traced:
        source, parts, at = self.source, [], 0
        while match := _TOKEN.search(source.text, at):
            parts.append(source[at : match.start()])
            if match[0].startswith("\\"):
                text, at = self._command(match[0][1:].rstrip("*"), match.end())
            elif match[0] == "_" and _SUBSCRIPT_SPREAD.match(source.text, match.end()) and self._follows_digit(match):
                text, at = "±", match.end()
            else:
                text, at = self.closers.get(match.start(), _TEXT[match[0]]), match.end()
            parts.append(Traced.standing_for(text, source.origins[match.start()]))
        return Traced.join([*parts, source[at:]])

    def _follows_digit(self, match: re.Match[str]) -> bool:
        return self.source.text[max(0, match.start() - 4) : match.start()].rstrip("}$")[-1:].isdigit()

    def _close_with(self, at: int, text: str) -> int:
        """Print `text` where the next argument ends. Gives the start of that argument."""
        start = self.arguments.opening(at)
        if start in self.arguments.closing:
            self.closers[self.arguments.closing[start]] = text
        return start

    def _command(self, name: str, at: int) -> tuple[str, int]:
        take = self.arguments.take
        if name in ("begin", "end"):
            (environment,), at = take(at, 1)
            return self._environment(environment.text, name == "begin", at)
        if name in _LEVELS or name == "caption":
            return CAPTION if name == "caption" else f"{HEADING}{_LEVELS[name]}", self._close_with(at, END)
        if "cite" in name.lower():
            return CITATION, take(at, 1)[1]
        if name in _CROSS_REFERENCES:
            return FORMULA, take(at, 1)[1]
        if name == "multicolumn":
            (count, _), at = take(at, 2)
            return SPAN * (int(count.text) - 1 if re.fullmatch(r"\d\d?", count.text) else 0), at
        if name in ("SI", "qty", "SIrange", "qtyrange", "numrange", "num", "tablenum", "footnote"):
            closer = "–" if "range" in name else "" if "num" in name else " "
            return " " if name == "footnote" else "", self._close_with(at, closer)
        if name in ("makecell", "shortstack", "thead"):
            self.in_cell_until = self.arguments.closing.get(self.arguments.opening(at), 0)
        if name == "\\":
            return " " if at < self.in_cell_until else ROW, self._after_length(at)
        if name in _DROPPED_ARGUMENTS:
            return _SYMBOLS.get(name, ""), take(self.arguments.after_options(at), _DROPPED_ARGUMENTS[name])[1]
        return _SYMBOLS.get(name, ""), at

    def _after_length(self, at: int) -> int:
        return self.arguments.after_options(at) if self.source.text.startswith("[", at) else at

    def _environment(self, name: str, begins: bool, at: int) -> tuple[str, int]:
        if name == "tabular" and begins and (next_ := _CELL_OR_END.search(self.source.text, at)) and next_["end"]:
            self.in_cell_until = next_.end()  # one column: the lines of a cell in another table
        if name in _TABLES and at <= self.in_cell_until:
            return "", self.arguments.take(at, begins)[1]
        if name in _TABLES:
            return (TABLE, self.arguments.take(at, _TABLES[name])[1]) if begins else (END_TABLE, at)
        if begins:
            count = 1 if name.rstrip("*") in ("minipage", "subtable", "adjustbox", "deluxetable") else 0
            at = self.arguments.take(self.arguments.after_options(at), count)[1]
        if name == "abstract":
            return f"{HEADING}2{'Abstract' if begins else ''}{END}", at
        return FLOAT if re.search("table|figure", name) else "\n\n", at


def render(source: Traced) -> Traced:
    with_degrees = source.sub(_DEGREES, lambda match: f"({match[1]})")
    return _Renderer(with_degrees).render().sub(_RAISED_MARK, "")


def formula(source: Traced) -> Traced:
    """Maths that states a value stays. Algebra becomes one mark, since its constants are not results."""
    if _ALGEBRA.search(source.text) and not re.search(r"\d\.\d\d|\d ?\\?%|\de[-+]\d", source.text):
        return Traced.standing_for(FORMULA, source.origins[0])
    return source


def read_latex(path: Path, read_text: Callable[[Path], str]) -> ParsedPaper:
    files = LatexFiles(path, read_text)
    body = prose_of(files.expanded()).sub(_UNREAD, "")
    text = render(body.sub(_MATHS, lambda m: formula(body.group(m, m.lastindex)) if m.lastindex else m[0]))
    files.document.blocks = [block for part in text.split(re.compile(FLOAT)) for block in _blocks(part)]
    return files.document


def _blocks(text: Traced) -> Iterator[Block]:
    """Of one float, or of the text between two. A float's caption serves all its tables."""
    parts = list(_PART.finditer(text.text))
    caption = next((_prose(text.group(part, 3)) for part in parts if part[3]), Traced())
    done = 0
    for part in parts:
        yield Paragraph(_prose(text[done : part.start()]))
        done = part.end()
        if part[1]:
            yield Heading(int(part[1]), _prose(text.group(part, 2)))
        elif part[3]:
            yield Paragraph(_prose(text.group(part, 3)), caption=True)
        elif part[4]:
            yield ParsedTable([_cells(row) for row in text.group(part, 4).split(re.compile(ROW))], caption)
    yield Paragraph(_prose(text[done:]))


def _cells(row: Traced) -> list[Traced]:
    cells = row.split(re.compile(CELL))
    return [spanned for cell in cells for spanned in [_prose(cell)] * (1 + cell.text.count(SPAN))]


def _prose(text: Traced) -> Traced:
    return text.sub(_STRUCTURE, " ")
