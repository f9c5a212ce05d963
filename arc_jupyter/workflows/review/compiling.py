"""Whether a user's LaTeX compiles, so that no revision which breaks it is handed back."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.journal.files import write_whole
from arc_jupyter.paper.tex import tex_error

_ENGINES = ("pdflatex", "xelatex")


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
