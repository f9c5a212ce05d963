"""Running TeX's programs."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.files import write_whole
from arc_jupyter.paper.venues import Kit

_SECONDS = 120
_ERROR = re.compile(
    r"^(?:\S+:\d+:|!) .*(?:\n.*){0,8}?\nl\.\d+.*|^(?:\S+:\d+:|!) .*|^I couldn't open.*|^.*---line \d+ of file.*",
    re.MULTILINE,
)
# A model wrote part of the text, so TeX gets no keys, runs no command, and opens nothing by an outside path.
_CONFINED = {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
_PASSED_ON = ("PATH", "HOME", "SYSTEMROOT", "TEXINPUTS", "TEXMFHOME")
_OPTIONS = ("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error")
_NO_GLYPH = re.compile(rb"No font has (U\+\w+)")


class LatexFailed(ArcError):
    """LaTeX or BibTeX stopped at an error."""


def has_tex() -> bool:
    return bool(shutil.which("pdflatex") and shutil.which("bibtex"))


def missing_for(kit: Kit) -> str:
    """What this machine lacks to set a paper with the kit; empty if nothing. Overleaf may have it all the same."""
    if not has_tex():
        return "TeX"
    if not kit.files and subprocess.run(["kpsewhich", kit.style.name], capture_output=True, check=False).returncode:
        return f"{kit.style.name} (on Debian, texlive-publishers)"
    return ""


def tex_error(program: str, file: str, folder: Path) -> str:
    """Run an engine, or bibtex, once. Its first error; empty if it has none."""
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _CONFINED
    try:
        done = subprocess.run(
            [program, file] if program == "bibtex" else [program, *_OPTIONS, f"./{file}"],
            cwd=folder,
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


def compile_latex(files: Mapping[str, bytes], engine: str) -> dict[str, bytes]:
    """`paper.pdf`, and `paper.bbl` if anything is cited."""
    if not shutil.which(engine):
        raise LatexFailed(
            f"The paper has characters that only {engine} prints, and that is not installed.",
            "On Debian: apt-get install texlive-xetex texlive-lang-chinese",
        )
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in files.items():
            write_whole(folder / name, content)
        for program in (engine, *(["bibtex", engine] if files["references.bib"] else []), engine):
            if error := tex_error(program, "paper", folder):
                raise LatexFailed(
                    f"{program} could not set paper.tex. {error}",
                    "Put the venue's whole kit beside style_file, and install the packages and fonts that it needs.",
                )
        if missing := _NO_GLYPH.search((folder / "paper.log").read_bytes()):
            raise LatexFailed(f"pdflatex has no font for the character {missing[1].decode()}.", "Write it another way.")
        return {name: (folder / name).read_bytes() for name in ("paper.pdf", "paper.bbl") if (folder / name).exists()}
