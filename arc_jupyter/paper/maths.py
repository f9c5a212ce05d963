"""LaTeX formulas as Typst maths.

The reader is as strict as TeX, so that what it accepts compiles in both, and it writes only what
`symbols` lists and escaped characters, so no formula can run Typst code.
"""

import re
import unicodedata
from collections.abc import Collection

from arc_jupyter.errors import ArcError
from arc_jupyter.paper import symbols
from arc_jupyter.paper.typeset import typst_string

MAX_LENGTH = 4000
MAX_DEPTH = 30

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.")
_NUMBERING = re.compile(r"\\(?:label|tag\*?)\{[^{}]*\}|\\no(?:number|tag)\b|\\(?:begin|end)\{equation\*?\}")
_OLD_FONT = re.compile(r"\\(rm|bf|it|cal|sf|tt)(?![A-Za-z])\s*((?:[^{}&\\]|\\(?!\\|end|right\b).|\{[^{}]*\})*)")
_END = ""
_CLOSERS = (_END, "}", "&", "\\\\", "\\end", "\\right")
_SCRIPTS = {"^": "t", "_": "b"}
_SIDES = {"\\lvert": "opening", "\\lVert": "opening", "\\rvert": "closing", "\\rVert": "closing"}
_OPERATOR = re.compile(r"\\[∑∏∐∫∬∭∮⋃⋂⨁⨂⋀⋁]|min|max|inf|sup|lim\w*|det|Pr|op\(.*")
_LIMITS = {"\\limits": "limits", "\\nolimits": "scripts"}
# What TeX takes as an argument without braces: one symbol, and in a script these too.
_BARE_IN_SCRIPTS = {
    f"\\{name}" for name in ("text", "frac", "mathrm", "mathbf", "mathit", "mathcal", "mathbb", "mathsf")
}
_CHARACTERS = {"-": "−", "*": "∗"}
_KNOWN_CHARACTERS = {*symbols.SYMBOLS.values(), *symbols.DELIMITERS.values(), "−", "·"}
_IN_TEXT = {f"\\{mark}": mark for mark in "%&#_${} "} | {"\\,": "\u2009", "\\;": " ", "~": " ", "{": "", "}": ""}
# Typst prints some spaces between atoms, which TeX never does; a comment separates them without one.
_JOIN = "/**/"


class BadFormula(ArcError):
    """A formula uses a command that is not allowed, or TeX would reject it."""


def to_typst(latex: str) -> str:
    """What goes between Typst's dollar signs."""
    if len(latex) > MAX_LENGTH:
        raise BadFormula(f"it is longer than {MAX_LENGTH} characters")
    return _Reader(latex).row_until(_END)


def as_manuscript_formula(latex: str) -> str:
    """A formula from a LaTeX paper or a notebook, in the spelling of a manuscript, which numbers it itself."""
    return in_plain_amsmath(_NUMBERING.sub("", latex))


def in_plain_amsmath(latex: str) -> str:
    """With the commands and environments that every format knows in place of their equals."""
    latex = _OLD_FONT.sub(r"\\math\1{\2}", latex)
    latex = re.sub(r"(\\(?:begin|end))\{(?:align|eqnarray|split)\*?\}", r"\1{aligned}", latex)
    return " ".join(re.sub(r"(\\(?:begin|end))\{gather\*?\}", r"\1{gathered}", latex).split())


def _glyph(character: str) -> str:
    if character in "|‖":
        return f'class("normal",\\{character})'
    if "Α" <= character <= "Ω":
        return f"upright({character})"
    return character if character.isalnum() else f"\\{character}"


class _Reader:
    def __init__(self, latex: str) -> None:
        self._ahead = _TOKEN.findall(" ".join(latex.split()))[::-1]
        self._depth = 0

    def row_until(self, closer: str) -> str:
        row = self._row((closer,))
        self._expect(closer)
        return row

    def _peek(self) -> str:
        while self._ahead and self._ahead[-1] == " ":
            self._ahead.pop()
        return self._ahead[-1] if self._ahead else _END

    def _take(self) -> str:
        return self._ahead.pop() if self._peek() else _END

    def _skip(self, token: str) -> bool:
        return self._peek() == token and bool(self._take())

    def _adjacent(self, token: str) -> bool:
        """Take the token only if no space comes before it."""
        return self._ahead[-1:] == [token] and bool(self._take())

    def _expect(self, wanted: str) -> None:
        found = self._take()
        if found in ("&", "\\\\") and found != wanted:
            raise BadFormula(f"{found} may stand only directly inside aligned, cases or a matrix")
        if found != wanted:
            raise BadFormula(f"{wanted} is missing" if wanted else f"{found} closes nothing")

    def _row(self, closers: Collection[str] = ()) -> str:
        atoms: list[str] = []
        while self._peek() not in (*_CLOSERS, *closers):
            atoms.append(self._with_scripts('""' if self._peek() in (*_SCRIPTS, "'") else self._number_or_atom()))
        return _JOIN.join(atoms) or '""'

    def _number_or_atom(self) -> str:
        number = ""
        while re.fullmatch(r"[0-9]", self._peek()):
            number += self._take()
        return number or self._atom()

    def _with_scripts(self, base: str) -> str:
        if self._peek() in _LIMITS:
            if not _OPERATOR.fullmatch(base):
                raise BadFormula(f"{self._peek()} must follow an operator")
            base = f"{_LIMITS[self._take()]}({base})"
        scripts: dict[str, str] = {}
        while self._peek() in (*_SCRIPTS, "'"):
            primes = 0
            while self._adjacent("'"):
                primes += 1
            side = "t" if primes else _SCRIPTS[self._take()]
            if side in scripts:
                raise BadFormula("it has a double superscript or subscript; group one with braces")
            if primes:
                scripts[side] = _JOIN.join(
                    ["\\′"] * primes + ([self._argument(script=True)] if self._adjacent("^") else [])
                )
            else:
                scripts[side] = self._argument(script=True)
        return f"attach({base},{','.join(f'{side}:{row}' for side, row in scripts.items())})" if scripts else base

    def _argument(self, *, script: bool = False) -> str:
        token = self._peek()
        if token in (*_CLOSERS, *_SCRIPTS):
            raise BadFormula("an argument is missing")
        is_symbol = token in symbols.SYMBOLS or token in symbols.DELIMITERS or token[0] not in "\\~'"
        if symbols.COMPOSITES.fullmatch(token) or not (is_symbol or (script and token in _BARE_IN_SCRIPTS)):
            raise BadFormula(f"{token} needs braces around it here")
        return self._atom()

    def _atom(self) -> str:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise BadFormula(f"it is nested more than {MAX_DEPTH} deep")
        token = self._take()
        atom = self._command(token) if token.startswith("\\") or token == "~" else self._character(token)
        self._depth -= 1
        return atom

    def _character(self, token: str) -> str:
        if token == "{":
            row = self.row_until("}")
            # Braces take the spacing from an operator or a comma, as in 1{,}000.
            return f'class("normal",{row})' if len(row) == 2 and row.startswith("\\") else row
        if token in "%#$":
            raise BadFormula(f"{token} must be written as \\{token}")
        if not (token.isascii() and token.isprintable()) and token not in _KNOWN_CHARACTERS:
            raise BadFormula(f"{token!r} must be written as a command or inside \\text{{...}}")
        return _glyph(_CHARACTERS.get(token, token))

    def _command(self, name: str) -> str:
        if name in _SIDES:
            return f'class("{_SIDES[name]}",\\{symbols.DELIMITERS[name]})'
        if character := symbols.SYMBOLS.get(name) or symbols.DELIMITERS.get(name):
            return _glyph(character)
        if name in symbols.OPERATORS:
            return symbols.OPERATORS[name]
        if form := symbols.FUNCTIONS.get(name):
            return form.format(*(self._argument() for _ in range(form.count("{"))))
        if name == "\\operatorname" and self._skip("*"):
            return f"op({typst_string(self._text())},limits:#true)"
        if name in symbols.TEXTS:
            return symbols.TEXTS[name].format(
                self._text_with_maths() if name == "\\text" else typst_string(self._text())
            )
        if name in symbols.STYLES:
            return f"{symbols.STYLES[name]}({self._row()})"
        if name in symbols.SIZES:
            return f"stretch({self._delimiter()},size:#{symbols.SIZES[name]}em)"
        return self._structure(name)

    def _structure(self, name: str) -> str:
        match name:
            case "\\sqrt" if self._skip("["):
                return f"root({self.row_until(']')},{self._argument()})"
            case "\\sqrt":
                return f"sqrt({self._argument()})"
            case "\\left":
                return self._fenced()
            case "\\not":
                return self._negated()
            case "\\substack":
                self._expect("{")
                return " \\ ".join(row[0] for row in self._rows("}", columns=1))
            case "\\begin":
                return self._environment()
        raise BadFormula(f"{name} is not among the allowed commands; use plain amsmath, or \\operatorname{{...}}")

    def _negated(self) -> str:
        token = self._take()
        struck = unicodedata.normalize("NFC", symbols.SYMBOLS.get(token, token) + "\u0338")
        if len(struck) > 1 or not token:
            raise BadFormula(f"\\not cannot negate {token or 'nothing'}; put a relation after it")
        return _glyph(struck)

    def _delimiter(self) -> str:
        token = self._take()
        if token != "." and token not in symbols.DELIMITERS:
            raise BadFormula(f"{token or 'the end'} stands where a bracket is needed")
        return '""' if token == "." else f"\\{symbols.DELIMITERS[token]}"

    def _fenced(self) -> str:
        parts = [self._delimiter(), self._row(("\\middle",))]
        while self._skip("\\middle"):
            parts += [f"mid({self._delimiter()})", self._row(("\\middle",))]
        self._expect("\\right")
        return f"lr({_JOIN.join([*parts, self._delimiter()])})"

    def _characters(self, closers: Collection[str]) -> str:
        text, depth = "", 0
        while self._ahead and (depth or self._ahead[-1] not in closers):
            token = self._ahead.pop()
            depth += (token == "{") - (token == "}")
            if token not in _IN_TEXT and token[0] in "\\%&#_$^":
                raise BadFormula(f"{token} cannot stand in text inside a formula; escape it or move it outside")
            text += _IN_TEXT.get(token, token)
        return text

    def _text(self) -> str:
        self._expect("{")
        text = self._characters("}")
        self._expect("}")
        return text

    def _text_with_maths(self) -> str:
        self._expect("{")
        parts = [f"upright({typst_string(self._characters('}$'))})"]
        while self._skip("$"):
            parts += [self.row_until("$"), f"upright({typst_string(self._characters('}$'))})"]
        self._expect("}")
        return _JOIN.join(parts)

    def _rows(self, closer: str, columns: int) -> list[list[str]]:
        rows = [[self._row()]]
        while self._peek() in ("&", "\\\\"):
            if self._take() == "\\\\":
                rows.append([])
                if self._adjacent("["):
                    self._row_gap()
            rows[-1].append(self._row())
            if len(rows[-1]) > columns:
                raise BadFormula(f"a row has more than {columns} columns")
        self._expect(closer)
        return rows[:-1] if len(rows) > 1 and rows[-1] == ['""'] else rows

    def _row_gap(self) -> None:
        if not re.fullmatch(r"-?\d*\.?\d+ ?(pt|em|ex|mm)", self._characters("]")):
            raise BadFormula("a bracket directly after \\\\ must hold a length, such as [2pt]")
        self._expect("]")

    def _environment(self) -> str:
        name = self._text()
        if name not in symbols.ENVIRONMENTS:
            raise BadFormula(f"the environment {name} is not one of {', '.join(symbols.ENVIRONMENTS)}")
        columns = {"cases": 2, "gathered": 1}.get(name, 10)
        if name == "array":
            if not re.fullmatch("[lcr]+", layout := self._text()):
                raise BadFormula("the columns of an array must be l, c or r")
            columns = len(layout)
        rows = self._rows("\\end", columns)
        if self._text() != name:
            raise BadFormula(f"\\end{{{name}}} is missing")
        if name in symbols.MATRICES:
            return f"mat(delim:{symbols.MATRICES[name]},{' ; '.join(','.join(row) for row in rows)})"
        if name == "cases":
            return f"cases({','.join(' & quad '.join(row) for row in rows)})"
        return " \\ ".join(" & ".join(row) for row in rows)
