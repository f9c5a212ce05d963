"""Page layouts: our own, the publishers' classes that come with TeX Live, and a venue's own LaTeX files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from arc_jupyter.errors import BadInput
from arc_jupyter.settings import Settings

PAGE_WIDTH = 6.3
"""Inches, of a figure across the page."""

_COMPANIONS = (".bst", ".sty", ".cls", ".clo", ".cfg", ".def")
_LOADABLE = re.compile(r"[-A-Za-z0-9_.]+")
_OPTION = re.compile(r"[-A-Za-z0-9_.= ]+")
_SETS_BIBLIOGRAPHY_STYLE = re.compile(rb"^[^%\n]*(?<!\\def)\\bibliographystyle\s*\{[^#}]", re.MULTILINE)
_SETS_TWO_COLUMNS = re.compile(rb"^[^%\n]*\\twocolumn\b", re.MULTILINE)
_CITES_BY_NAME = re.compile(rb"^[^%\n]*\\setcitestyle\s*\{[^}]*authoryear|^[^%\n]*\{\w+_natbib\}", re.MULTILINE)
_TWO_COLUMN_OPTIONS = {"twocolumn", "sigconf", "sigplan", "acmtog", "5p", "reprint"}


@dataclass(frozen=True)
class Venue:
    columns: int
    margin: float
    """Left and right, in points, on US Letter paper."""
    table_characters: int
    """What one line of a table holds across the page."""
    table_lines: int = 38

    @property
    def column_characters(self) -> int:
        return self.table_characters if self.columns == 1 else self.table_characters // 2 - 2


@dataclass(frozen=True)
class Publisher:
    """A class with a title block of its own, which `templates/paper/title_blocks.tex.jinja` fills."""

    options: tuple[str, ...]
    """Unless `style_options` gives others."""
    numeric: str
    author_year: str
    """The bibliography style for each kind of citation."""


VENUES = {"article": Venue(1, 80, 100), "two-column": Venue(2, 54, 112)}
PUBLISHERS = {
    "acmart": Publisher(("sigconf", "nonacm"), "ACM-Reference-Format", "ACM-Reference-Format"),
    "IEEEtran": Publisher(("conference",), "IEEEtranN", "IEEEtranSN"),
    "llncs": Publisher((), "splncs04", "plainnat"),
    "elsarticle": Publisher(("preprint",), "elsarticle-num", "elsarticle-harv"),
}


def _find_venue(name: str) -> str:
    """Its name as LaTeX spells it."""
    names = {known.casefold(): known for known in (*VENUES, *PUBLISHERS)}
    if name.casefold() not in names:
        raise BadInput(
            f"There is no venue named {name!r}.",
            f"Choose from {', '.join(names.values())}, or give your venue's LaTeX style as style_file.",
        )
    return names[name.casefold()]


@dataclass(frozen=True)
class Kit:
    style: PurePath
    files: dict[str, bytes]
    """Empty for a class that TeX Live has."""
    options: Sequence[str]

    @property
    def publisher(self) -> str:
        return self.style.stem if self.style.suffix == ".cls" and self.style.stem in PUBLISHERS else ""

    @property
    def has_two_columns(self) -> bool:
        if self.publisher == "IEEEtran":
            return "onecolumn" not in self.options
        asked = any(option.removeprefix("format=") in _TWO_COLUMN_OPTIONS for option in self.options)
        return asked or (self.style.suffix == ".sty" and self._says(_SETS_TWO_COLUMNS))

    @property
    def cites_by_name(self) -> bool:
        return not self.publisher and self._says(_CITES_BY_NAME)

    def bibliography_style(self, default: str, *, author_year: bool) -> str:
        """Empty if the kit sets its own, since BibTeX refuses a second."""
        if known := PUBLISHERS.get(self.publisher):
            return known.author_year if author_year else known.numeric
        if self._says(_SETS_BIBLIOGRAPHY_STYLE):
            return ""
        styles = [name.removesuffix(".bst") for name in self.files if name.endswith(".bst")]
        return self.style.stem if self.style.stem in styles else styles[0] if len(styles) == 1 else default

    def _says(self, pattern: re.Pattern[bytes]) -> bool:
        return bool(pattern.search(self.files.get(self.style.name, b"")))


def find_layout(settings: Settings, venue: str = "") -> tuple[Venue, Kit | None]:
    """`venue` is the front matter's."""
    name = _find_venue(venue or settings.venue)
    if wrong := [option for option in settings.style_options if not _OPTION.fullmatch(option)]:
        raise BadInput(f"{wrong[0]!r} cannot be an option of a LaTeX style.", "Give words such as review or 11pt.")
    if settings.style_file is None and name in VENUES:
        return VENUES[name], None
    style = settings.style_file or Path(f"{name}.cls")
    usual = PUBLISHERS[style.stem].options if style.stem in PUBLISHERS else ()
    kit = Kit(style, _read_kit(style) if settings.style_file else {}, settings.style_options or usual)
    has_two = kit.has_two_columns or (name == "two-column" and not kit.publisher)
    return VENUES["two-column" if has_two else "article"], kit


def _read_kit(path: Path) -> dict[str, bytes]:
    """The style file, with the LaTeX support files that lie beside it."""
    if path.suffix not in (".sty", ".cls") or not _LOADABLE.fullmatch(path.name):
        raise BadInput(
            f"LaTeX cannot load the style file {path.name!r}.",
            "Give a .sty or .cls file whose name has only letters, digits, dots, hyphens and underscores.",
        )
    try:
        beside = [file for file in sorted(path.parent.iterdir()) if file.suffix in _COMPANIONS and file.is_file()]
        return {file.name: file.read_bytes() for file in (path, *beside) if _LOADABLE.fullmatch(file.name)}
    except OSError as error:
        raise BadInput(f"The style file {path} cannot be read: {error.strerror}.", "Correct style_file.") from error
