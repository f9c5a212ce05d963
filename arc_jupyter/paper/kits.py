"""A venue's own LaTeX files, and the PDF that TeX sets with them."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.files import write_whole
from arc_jupyter.paper.tex import tex_error

_COMPANIONS = (".bst", ".sty", ".cls", ".clo", ".cfg", ".def")
_LOADABLE = re.compile(r"[-A-Za-z0-9_.]+")
_SETS_BIBLIOGRAPHY_STYLE = re.compile(rb"^[^%\n]*(?<!\\def)\\bibliographystyle\s*\{[^#}]", re.MULTILINE)
_NO_GLYPH = re.compile(rb"No font has (U\+\w+)")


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
        for program in ("pdflatex", *(["bibtex", "pdflatex"] if files["references.bib"] else []), "pdflatex"):
            if error := tex_error(program, "paper", folder):
                raise LatexFailed(
                    f"{program} could not set paper.tex. {error}",
                    "Put the venue's whole kit beside style_file, and install the packages that it needs.",
                )
        if missing := _NO_GLYPH.search((folder / "paper.log").read_bytes()):
            raise LatexFailed(
                f"pdflatex has no font for the character {missing[1].decode()}.",
                "Unset style_file, export, and set paper.tex with the kit under XeLaTeX.",
            )
        return {name: (folder / name).read_bytes() for name in ("paper.pdf", "paper.bbl") if (folder / name).exists()}
