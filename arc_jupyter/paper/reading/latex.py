"""LaTeX as plain text: a whole paper with its included files and simple macros, or a formula in Markdown."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from arc_jupyter.errors import BadInput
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

CELL, ROW, SPAN, END, CAPTION, HEADING, TABLE, END_TABLE, FLOAT = map(chr, range(0xE003, 0xE00C))

_TOKEN = re.compile(r"\\(?:[A-Za-z]+\*?|.)|[{}&~^_$]|-{2,3}|``|''", re.DOTALL)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_OPTION = re.compile(r"[ \t]*\[[^\[\]\n]{0,200}\]")
_TRIM = re.compile(r"\([lr]{1,2}\)")
_SUBSCRIPT_SPREAD = re.compile(r"\{\d*\.\d+\}")
_RAISED_MARK = re.compile(r"\^(?=[*†‡])")
_DEGREES = re.compile(r"(?<=\b[Ft])_\{([\d., ]+)\}(?=[$\s]*=)")
_SPACE = re.compile(r"\s{0,80}")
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

MOST_FILES = 500
MOST_MACRO_LEVELS = 8
MOST_EXPANDED_CHARACTERS = 2_000_000

_COMMENT = re.compile(
    r"(?P<kept>\\[\\%]|\\(?:url|href)\{[^{}]*\})"
    r"|(?P<verbatim>\\verb\*?(?P<mark>[^\w\s*]).*?(?P=mark)"
    r"|\\begin\{(?P<name>verbatim|lstlisting|minted|thebibliography)\*?\}(?s:.*?)(?:\\end\{(?P=name)\*?\}|\Z))"
    r"|(?<![^\n])[ \t]*%.*\n?|%.*"
)
_SWITCHED_OFF = re.compile(
    r"(?P<kept>\\let\s*\\\w+[\s=]*\\iffalse)|\\if(?:false| ?0(?=\s))\b.*?(?:\\(?:else|fi)\b|\Z)"
    r"|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)|(?:\\end\{document\}(?!\})|^\\endinput\b).*",
    re.DOTALL | re.MULTILINE,
)
_INPUT = re.compile(
    r"\\(?:input|include|(?P<subfile>subfile)|(?:sub)?import\*?\s*\{(?P<folder>[^{}]*)\})\s*\{(?P<name>[^{}]+)\}"
    r"|\\input +(?P<bare>[\w./-]+)"
)
_BODY = re.compile(r"\\begin\{document\}")
_PART_PREAMBLE = re.compile(r"\\documentclass\b.*?(?:\\begin\{document\}|\Z)", re.DOTALL)
# Some classes take the abstract in the preamble.
_PROSE = re.compile(r"\\begin\{(?:document|abstract)\}|\\abstract\s*\{")
_UNREAD = re.compile(
    r"\\begin\{(tikzpicture|algorithmic|equation|align|gather|multline|eqnarray)(\*?)\}.*?(?:\\end\{\1\2\}|\Z)",
    re.DOTALL,
)
_DEFINITION = re.compile(
    r"\\(?P<verb>(?:new|renew|provide)command\*?|DeclareRobustCommand|[egx]?def)\s*\{?\\(?P<name>[A-Za-z]+)\}?"
    r"(?:\[(?P<count>\d)\](?:\[(?P<default>[^\[\]]*)\])?|(?P<parameters>(?:#\d)*))"
)
_INTERNAL = re.compile(r"\\@[a-z]")
_CELL_OR_END = re.compile(r"(?<!\\)&|\\begin\{tabular|(?P<end>\\end\{tabular\})")
_LIVE_DEFINITION = re.compile(r"^\\arcdefine\{([^{}\n]+)\}\{(.*)\}[ \t]*$", re.MULTILINE)
_LIVE_NUMBER = re.compile(r"\\arcvalue\s*\{([^{}]+)\}")
_COMMAND = re.compile(r"\\([A-Za-z]+)")
_MATHS = re.compile(r"\\[\\$]|\$\$?((?:\\.|[^$\\]){1,2000})\$\$?|\\[(\[](.{1,2000}?)\\[)\]]", re.DOTALL)
_PART = re.compile(
    f"{HEADING}(\\d)([^{END}{HEADING}]*){END}?|{CAPTION}([^{END}{CAPTION}]*){END}?"
    f"|{TABLE}([^{END_TABLE}]*){END_TABLE}?|\n[ \t]*\n"
)
_STRUCTURE = re.compile(f"[{CELL}-{FLOAT}]")


class _Macro(NamedTuple):
    body: str
    parameters: int = 0
    default: str | None = None
    """Of the first argument, if that is optional."""


# AASTeX's deluxetable, in standard LaTeX.
_CLASS_MACROS = {
    "tablecaption": _Macro(r"\caption{#1}", 1),
    "tablehead": _Macro(r"\begin{tabular}{}#1\\", 1),
    "enddata": _Macro(r"\end{tabular}"),
}


class _Arguments:
    """Finds the arguments of commands. Braces are paired once, so no input takes quadratic time."""

    def __init__(self, source: Traced) -> None:
        self.source = source
        self.closing: dict[int, int] = {}
        opened = []
        for match in _BRACE.finditer(source.text):
            if match[0] == "{":
                opened.append(match.start())
            elif match[0] == "}" and opened:
                self.closing[opened.pop()] = match.start()

    def _skip(self, pattern: re.Pattern[str], at: int) -> int:
        return match.end() if (match := pattern.match(self.source.text, at)) else at

    def after_options(self, at: int) -> int:
        return self._skip(_TRIM, self._skip(_OPTION, self._skip(_OPTION, at)))

    def option(self, at: int, default: str) -> Traced:
        if end := self._skip(_OPTION, at) - at:
            return self.source[self.source.text.index("[", at) + 1 : at + end - 1]
        return Traced.standing_for(default, self.source.origins[at - 1])

    def opening(self, at: int) -> int:
        return self._skip(_SPACE, self.after_options(at))

    def take(self, at: int, count: int) -> tuple[list[Traced], int]:
        """So many arguments, the missing ones empty, and the position after them."""
        found = []
        for _ in range(count):
            start = self.opening(at)
            if start in self.closing:
                at = self.closing[start] + 1
                found.append(self.source[start + 1 : at - 1])
            else:
                at = start + self.source.text.startswith("*", start)
                found.append(Traced())
        return found, at


class _Renderer:
    def __init__(self, source: Traced) -> None:
        self.source = source
        self.arguments = _Arguments(source)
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


class LatexFiles:
    """A paper's files as one source, less what TeX skips: comments, text that is switched off, and all after an end."""

    def __init__(self, main: Path, read_text: Callable[[Path], str], *, verbatim: bool = False) -> None:
        """With `verbatim`, listings and a typed bibliography are kept."""
        self.main = main
        self.read_text = read_text
        self.verbatim = verbatim
        self.document = ParsedPaper()

    def as_written(self) -> Traced:
        return self._checked(self._load(self.main, (self.main.parent,), ()))

    def expanded(self) -> Traced:
        """A macro's text stands at the place where it is used. It may name a file, which may define others."""
        source = self._load(self.main, (self.main.parent,), ())
        macros = {"jobname": _Macro(self.main.stem), **_CLASS_MACROS}
        for _ in range(MOST_MACRO_LEVELS):
            source = _without_definitions(_with_live_numbers(source), macros)
            if not macros.keys() & set(_COMMAND.findall(source.text)):
                break
            source = self._with_inputs(Traced.join(_expand_once(source, macros)), (self.main.parent,), (self.main,))
        return self._checked(source)

    def _load(self, file: Path, folders: tuple[Path, ...], including: tuple[Path, ...]) -> Traced:
        if file in including or len(self.document.sources) >= MOST_FILES or len(including) > 20:
            raise BadInput(f"{file.name} includes itself, or too many other files.", "Check its \\input commands.")
        name = file.relative_to(self.main.parent).as_posix() if file.is_relative_to(self.main.parent) else file.name
        source = self.document.add_source(name if including else "", self.read_text(file))
        source = source.sub(_COMMENT, lambda match: match["kept"] or (self.verbatim and match["verbatim"]) or "")
        source = source.sub(_SWITCHED_OFF, lambda match: match["kept"] or "")
        return self._with_inputs(source, folders, (*including, file))

    def _with_inputs(self, source: Traced, folders: tuple[Path, ...], including: tuple[Path, ...]) -> Traced:
        """A command whose file is in none of the `folders` stays. A subfile or import adds its folder to them."""

        def included(command: re.Match[str]) -> Traced | str:
            name = _file_name(command)
            files = (folder / f"{name}{suffix}" for folder in folders for suffix in (".tex", ""))
            # TeX's own files have no folder in their names. Any other is asked for, and its reader says what is wrong.
            asked = self.main.parent / _as_file(name) if "/" in name and not _is_optional(name, source) else None
            if (file := next(filter(os.path.isfile, files), asked)) is None:
                return command[0]
            own = (file.parent,) if command["subfile"] or command["folder"] else ()
            return self._load(file, (*own, *folders), including)

        return source.sub(_INPUT, included)

    def _checked(self, source: Traced) -> Traced:
        """Without the preambles of its parts. A file that the preamble lacks may be TeX's own; the text's may not."""
        start = body.end() if (body := _BODY.search(source.text)) else 0
        if body:
            source = Traced.join([source[:start], source[start:].sub(_PART_PREAMBLE, "")])
        for command in _INPUT.finditer(source.text):
            name = _file_name(command)
            file = _as_file(name)
            if command.start() >= start and not _is_optional(name, source):
                raise BadInput(
                    f"{self.main.parent / file} cannot be read, and {self.main.name} includes it.",
                    "Put it there, or correct its name. Names start from the folder of the main file.",
                )
            self.document.notes.append(f"{file} is not in the paper's folder, so it was not read.")
        return source


def _file_name(command: re.Match[str]) -> str:
    return str(Path(command["folder"] or "", (command["name"] or command["bare"]).strip().replace('"', "")))


def _as_file(name: str) -> str:
    return name if Path(name).suffix else f"{name}.tex"


def _is_optional(name: str, source: Traced) -> bool:
    """A macro has yet to complete the name, or the paper asks first whether the file exists."""
    return "\\" in name or "#" in name or f"Exists{{{name}" in source.text


def without_latex_comments(text: str, filler: str = "") -> str:
    """A `filler` stands for each character of a comment, so that all else keeps its place."""
    return _COMMENT.sub(lambda match: match["kept"] or match["verbatim"] or filler * len(match[0]), text)


def prose_of(source: Traced) -> Traced:
    """Without the preamble."""
    return source[start.start() :] if (start := _PROSE.search(source.text)) else source


def read_latex(path: Path, read_text: Callable[[Path], str]) -> ParsedPaper:
    files = LatexFiles(path, read_text)
    body = prose_of(files.expanded()).sub(_UNREAD, "")
    text = render(body.sub(_MATHS, lambda m: formula(body.group(m, m.lastindex)) if m.lastindex else m[0]))
    files.document.blocks = [block for part in text.split(re.compile(FLOAT)) for block in _blocks(part)]
    return files.document


def _with_live_numbers(source: Traced) -> Traced:
    """Each `\\arcvalue{KEY}` as the `numbers.tex` that the paper includes defines it."""
    values = dict(_LIVE_DEFINITION.findall(source.text))
    if not values:
        return source
    return source.sub(_LIVE_DEFINITION, "").sub(_LIVE_NUMBER, lambda match: values.get(match[1], ""))


def _without_definitions(source: Traced, macros: dict[str, _Macro]) -> Traced:
    """Adds them to `macros`, but for one made of TeX's internals, which restyles a command and holds no text."""
    arguments, kept, at = _Arguments(source), [], 0
    while match := _DEFINITION.search(source.text, at):
        kept.append(source[at : match.start()])
        (body,), at = arguments.take(match.end(), 1)
        if not (_INTERNAL.search(body.text) or ("provide" in match["verb"] and match["name"] in macros)):
            count = int(match["count"] or len(match["parameters"]) // 2)
            macros[match["name"]] = _Macro(body.text.replace("\\xspace", ""), count, match["default"])
    return Traced.join([*kept, source[at:]])


def _expand_once(source: Traced, macros: dict[str, _Macro]) -> Iterator[Traced]:
    arguments, done, size = _Arguments(source), 0, len(source.text)
    for match in _COMMAND.finditer(source.text):
        if match[1] not in macros or match.start() < done:
            continue
        yield source[done : match.start()]
        body, count, default = macros[match[1]]
        optional = [] if default is None else [arguments.option(match.end(), default)]
        given, done = arguments.take(match.end(), count - len(optional))
        given = optional + given
        if optional:
            done = max(done, arguments.after_options(match.end()))
        for index, piece in enumerate(re.split(r"#([1-9])", body)):
            if index % 2:
                part = Traced.join(given[int(piece) - 1 : int(piece)])
            else:
                part = Traced.standing_for(piece, source.origins[match.start()])
            if (size := size + len(part.text)) > MOST_EXPANDED_CHARACTERS:
                raise BadInput(f"The macro \\{match[1]} makes the paper too long to check.", "Does it call itself?")
            yield part
    yield source[done:]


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
