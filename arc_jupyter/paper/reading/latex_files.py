"""A LaTeX paper's files, read as one source."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.paper.reading.blocks import ParsedPaper, Traced
from arc_jupyter.paper.reading.latex_macros import with_macros_expanded

MOST_FILES = 500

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
        source = self._load(self.main, (self.main.parent,), ())
        with_inputs = partial(self._with_inputs, folders=(self.main.parent,), including=(self.main,))
        return self._checked(with_macros_expanded(source, self.main.stem, with_inputs))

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
