"""The revised copy of a LaTeX paper: it must still compile, and has `\\arcvalue{KEY}` for each new reference."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import write_whole
from arc_jupyter.paper.latex_text import escape
from arc_jupyter.paper.live_numbers import defining
from arc_jupyter.paper.tex import tex_error

_ENGINES = ("pdflatex", "xelatex")
NUMBERS = "review-numbers.tex"
_BEGIN = re.compile(r"^[ \t]*\\begin\{document\}", re.MULTILINE)
REFERENCE = re.compile(r"\{\{\s*(\w[\w.-][\w.:%-]*)\s*\}\}")
"""Of two characters or more, since LaTeX may hold a single symbol in double braces."""
_LATEX_SIGNS = str.maketrans({"±": r"\ensuremath{\pm}", "<": r"\ensuremath{<}", "−": "-", "×": r"\ensuremath{\times}"})


def first_error(engine: str, folder: Path, texts: Mapping[str, str]) -> str:
    """Of one pass over a copy of `folder` with these sources, the main one first. Empty if it compiles."""
    with TemporaryDirectory(prefix="arc-latex-") as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        for name, text in texts.items():
            write_whole(Path(scratch, name), text)
        return tex_error(engine, next(iter(texts)), Path(scratch))


def engine_for(folder: Path, texts: Mapping[str, str]) -> tuple[str, str]:
    """The engine that compiles the paper as it was given, or none; and a sentence for the researcher."""
    errors = []
    for engine in filter(shutil.which, _ENGINES):
        if not (error := first_error(engine, folder, texts)):
            return engine, f"The revised copy compiles with {engine}."
        errors.append(error)
    why = f"your original does not compile here: {errors[0]}" if errors else "TeX is not installed."
    return "", f"The revised copy was not compiled, since {why}"


def with_macros(
    texts: Mapping[str, str], referring: Mapping[str, list[str]], registry: Registry, earlier: str
) -> dict[str, str]:
    """The changed files, if any. `texts` has the main file first, and `earlier` is the last review's `NUMBERS`.

    A sentence that was changed again, or whose results were, stays as the reviewer read it.
    """
    changed, main = dict(texts), next(iter(texts))
    values: dict[str, str] = {}
    for name, sentence in ((file, each) for file in texts for each in referring.get(file, ())):
        with suppress(UnknownReference):
            used = {key: registry.format(key) for key in REFERENCE.findall(sentence)}
            filled = REFERENCE.sub(lambda match: latex_value(registry.format(match[1])), sentence)
            whole = re.compile(rf"(?<!\S){re.escape(filled)}(?!\S)")
            if len(found := list(whole.finditer(changed[name]))) == 1:
                live = REFERENCE.sub(lambda match: "\\arcvalue{{{}}}".format(match[1].replace("%", "\\%")), sentence)
                changed[name] = changed[name][: found[0].start()] + live + changed[name][found[0].end() :]
                values |= used
    if not (values and (begin := _BEGIN.search(changed[main]))):
        return {}
    if (line := f"\\input{{{NUMBERS}}}\n") not in changed[main]:
        changed[main] = changed[main][: begin.start()] + line + changed[main][begin.start() :]
    files = {name: text for name, text in changed.items() if text != texts[name]}
    return files | {NUMBERS: earlier + defining(values)}


def latex_value(printed: str) -> str:
    return escape(printed).translate(_LATEX_SIGNS)
