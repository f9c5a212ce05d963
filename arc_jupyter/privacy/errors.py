"""Errors and logs with the data taken out. A word stays only if it is known to come from somewhere else."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from arc_jupyter.privacy.texts import TextIndex, is_number, library_words, ordinary_words, words_of

GAP = "…"
GAPS = re.compile(rf"{GAP}(?:[\s,.;:@/-]*{GAP})+")
# Two digits or more, unless they belong to a name such as cp1252 or utf-16.
NUMBER = re.compile(r"(?<!\w)(?<![A-Za-z]-)\d(?:[.,:/-]?\d)+")
_LONGEST_MESSAGE = 600
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_PIECE = re.compile(r"""(?<!\w)'[^'\n]*'|"[^"\n]*"|\w+(?:[.:/-]\d\w*)*""")
_SIZE = re.compile(r"\b(?:shapes?|lengths?|size|elements|dimensions?|arguments?|unpack|samples|columns passed)\b", re.I)
_KIND = r"(?:[a-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception|Warning|Interrupt|Exit|Iteration|Infeasible|error)"
_RAISED = re.compile(rf"({_KIND})(?:: ?(.*))?")
_WARNED = re.compile(rf"(\S+):(\d+): ({_KIND}): (.*)")
_FRAME = re.compile(r'\s*File "[^"\n]+(?:\.pyx?|\.pxi|>)", line \d+(?:, in [\w<>.]+)?')
_CELL_LINE = re.compile(r"Cell In ?\[\d*\], line (\d+)")
_LIBRARY_LINE = re.compile(r"^(?:-+> *| +)\d+ (.*)$", re.M)
_TRACEBACK = "Traceback (most recent call last):"


def without_colours(text: str) -> str:
    return _COLOURS.sub("", text)


class MessageFilter:
    def __init__(self, indexes: Sequence[TextIndex], code: str) -> None:
        self._indexes = indexes
        self._code_lines = {line.strip() for line in code.splitlines()}
        self._own = {*words_of(code), *(word for index in indexes for word in index.headers)}

    def message(self, text: str, library_source: str = "") -> str:
        """The first lines, with a gap for each value."""
        text = "\n".join(text.strip()[:_LONGEST_MESSAGE].splitlines()[:3])
        library = library_words() | set(words_of(library_source))
        numbers = [word for word in words_of(text) if is_number(word)]
        sizes = _SIZE.search(text) is not None and len(numbers) <= 6

        def known(word: str, quoted: bool) -> bool:
            if is_number(word):
                return (quoted and word in self._own) or (sizes and not quoted and word.isdigit() and len(word) < 8)
            in_data = any(word in index.word_counts for index in self._indexes)
            if word in self._own:
                return True
            if word in ordinary_words():
                return not (quoted and in_data)
            return word in library and not in_data and not quoted

        def kept(piece: re.Match[str]) -> str:
            quoted = piece[0][0] in "'\""
            return piece[0] if all(known(word, quoted) for word in words_of(piece[0])) else GAP

        return GAPS.sub(GAP, _PIECE.sub(kept, text))

    def error(self, output: Mapping[str, Any]) -> str:
        """Of a notebook's error output."""
        traceback = without_colours("\n".join(output.get("traceback", [])))
        message = self.message(output.get("evalue", ""), " ".join(_LIBRARY_LINE.findall(traceback)))
        line = _CELL_LINE.search(traceback)
        place = f" at line {line[1]} of the cell" if line else ""
        return f"{output['ename']}{place}: {message}".removesuffix(": ")

    def warnings(self, text: str) -> list[str]:
        found = (_WARNED.fullmatch(line) for line in without_colours(text).splitlines())
        return list(dict.fromkeys(self._warning(warning) for warning in found if warning))

    def _warning(self, warning: re.Match[str]) -> str:
        place = f" at line {warning[2]} of the cell" if re.search(r"ipykernel_\d+", warning[1]) else ""
        return f"{warning[3]}{place}: {self.message(warning[4])}"

    def _raised_own(self, line: str) -> re.Match[str] | None:
        """An exception of a class that the code defines, whatever its name."""
        raised = re.fullmatch(r"((?:\w+\.)*\w+)(?:: (.*))?", line)
        defined = raised and any(code.startswith(f"class {raised[1].rpartition('.')[2]}(") for code in self._code_lines)
        return raised if defined else None

    def log(self, text: str) -> str:
        """Tracebacks and warnings; nothing that was printed."""
        kept: list[str] = []
        left_out = False
        for line in without_colours(text).splitlines():
            is_source = bool(kept and _FRAME.fullmatch(kept[-1]) and line.strip() and line.strip() in self._code_lines)
            if line == _TRACEBACK or _FRAME.fullmatch(line) or is_source:
                kept.append(line)
            elif raised := _RAISED.fullmatch(line) or self._raised_own(line):
                kept.append(f"{raised[1]}: {self.message(raised[2] or '')}".removesuffix(": "))
            elif _WARNED.fullmatch(line):
                kept.extend(warning for warning in self.warnings(line) if warning not in kept)
            elif line.strip(" ^~") and not (kept and _FRAME.fullmatch(kept[-1]) and line.startswith("    ")):
                left_out = True
        if left_out:
            kept.insert(0, "(Printed lines are left out, since they may hold the researcher's data.)")
        return "\n".join(kept)
