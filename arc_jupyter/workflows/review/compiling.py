"""Whether a user's LaTeX compiles, so that no revision which breaks it is handed back."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.journal.files import write_whole

_ENGINES = ("pdflatex", "xelatex")
_SECONDS = 120
_ERROR = re.compile(r"^(?:\S+:\d+:|!) .*(?:\n.*){0,8}?\nl\.\d+.*|^(?:\S+:\d+:|!) .*", re.MULTILINE)
# A model wrote part of the text, so TeX gets no keys, runs no command, and opens nothing by an outside path.
_CONFINED = {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
_PASSED_ON = ("PATH", "HOME", "SYSTEMROOT", "TEXINPUTS", "TEXMFHOME")


def first_error(engine: str, folder: Path, texts: Mapping[str, str]) -> str:
    """Of one pass over a copy of `folder` with these sources, the main one first. Empty if it compiles."""
    with TemporaryDirectory(prefix="arc-latex-") as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        for name, text in texts.items():
            write_whole(Path(scratch, name), text)
        options = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error"]
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _CONFINED
        try:
            done = subprocess.run(
                [engine, *options, f"./{next(iter(texts))}"],
                cwd=scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return f"It did not finish in {_SECONDS} seconds."
    if not done.returncode:
        return ""
    found = _ERROR.search(done.stdout.decode(errors="replace"))
    lines = found[0].splitlines() if found else ["TeX stopped without a message."]
    return " ".join(dict.fromkeys([lines[0], lines[-1]]))


def engine_for(folder: Path, texts: Mapping[str, str]) -> tuple[str, str]:
    """The engine that compiles the paper as it was given, or none; and a sentence for the researcher."""
    errors = []
    for engine in filter(shutil.which, _ENGINES):
        if not (error := first_error(engine, folder, texts)):
            return engine, f"The revised copy compiles with {engine}."
        errors.append(error)
    why = f"your original does not compile here: {errors[0]}" if errors else "TeX is not installed."
    return "", f"The revised copy was not compiled, since {why}"
