"""A venue's own LaTeX files, and the PDF that TeX sets with them."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.files import write_whole

MOST_SECONDS = 120
_COMPANIONS = (".bst", ".sty", ".cls", ".clo", ".cfg", ".def")
_LOADABLE = re.compile(r"[-A-Za-z0-9_.]+")
_SETS_BIBLIOGRAPHY_STYLE = re.compile(rb"^[^%\n]*(?<!\\def)\\bibliographystyle\s*\{[^#}]", re.MULTILINE)
_LATEX = ("pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper")
_UNDATED = {"SOURCE_DATE_EPOCH": "315532800", "max_print_line": "1000"}
_ERROR = re.compile(r"^!.*(?:\n.+){0,5}|^I couldn't open.*|^.*---line \d+ of file.*", re.MULTILINE)


class LatexFailed(ArcError):
    """LaTeX or BibTeX stopped at an error."""


@dataclass(frozen=True)
class Kit:
    style: PurePath
    files: dict[str, bytes]

    def bibliography_style(self, default: str) -> str:
        """Empty if the kit sets its own, since BibTeX refuses a second."""
        if _SETS_BIBLIOGRAPHY_STYLE.search(self.files[self.style.name]):
            return ""
        styles = [name.removesuffix(".bst") for name in self.files if name.endswith(".bst")]
        return self.style.stem if self.style.stem in styles else styles[0] if len(styles) == 1 else default


def read_kit(path: Path | None) -> Kit | None:
    """The style file, with the LaTeX support files that lie beside it."""
    if path is None:
        return None
    if path.suffix not in (".sty", ".cls") or not _LOADABLE.fullmatch(path.name):
        raise BadInput(
            f"LaTeX cannot load the style file {path.name!r}.",
            "Give a .sty or .cls file whose name has only letters, digits, dots, hyphens and underscores.",
        )
    try:
        beside = [file for file in sorted(path.parent.iterdir()) if file.suffix in _COMPANIONS and file.is_file()]
        return Kit(path, {file.name: file.read_bytes() for file in (path, *beside) if _LOADABLE.fullmatch(file.name)})
    except OSError as error:
        raise BadInput(f"The style file {path} cannot be read: {error.strerror}.", "Correct style_file.") from error


def has_tex() -> bool:
    return bool(shutil.which("pdflatex") and shutil.which("bibtex"))


def compile_latex(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """`paper.pdf`, and `paper.bbl` if anything is cited."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in files.items():
            write_whole(folder / name, content)
        for command in (_LATEX, *([("bibtex", "paper"), _LATEX] if files["references.bib"] else []), _LATEX):
            _run(command, folder)
        return {name: (folder / name).read_bytes() for name in ("paper.pdf", "paper.bbl") if (folder / name).exists()}


def _run(command: tuple[str, ...], folder: Path) -> None:
    remedy = "Put the venue's whole kit beside style_file and install the packages that it needs, or unset style_file."
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | _UNDATED,
            input=b"",
            capture_output=True,
            timeout=MOST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise LatexFailed(f"{command[0]} did not finish paper.tex in {MOST_SECONDS} s.", remedy) from None
    if done.returncode:
        said = done.stdout.decode(errors="replace")
        error = _ERROR.search(said)
        raise LatexFailed(
            f"{command[0]} stopped at an error in paper.tex:\n{error[0] if error else said[-500:]}", remedy
        )
