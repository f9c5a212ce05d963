"""Running Typst, which sees only the files that it is handed."""

import re
import tempfile
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.files import write_whole

if TYPE_CHECKING:
    import typst

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class TypesetFailed(ArcError):
    """Typst could not set the document."""


class MissingGlyph(TypesetFailed):
    """No font on this machine can print a character."""


def typst_string(text: str) -> str:
    """Nothing in it is markup or code."""
    escaped = _CONTROLS.sub("", text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


@cache
def _fonts() -> "typst.Fonts":
    import typst

    return typst.Fonts()


def _compile(source: str, files: Mapping[str, bytes], **options: Any) -> bytes:
    import typst

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, content in {**files, "main.typ": source.encode()}.items():
            write_whole(root / name, content)
        try:
            output = typst.Compiler(root / "main.typ", root=root, font_paths=_fonts()).compile(timestamp=0, **options)
        except typst.TypstError as error:
            raise TypesetFailed(f"Typst could not set the document: {error.message}.") from error
    assert isinstance(output, bytes)
    return output


def _printable(characters: str) -> bool:
    # Only under an archival standard does Typst refuse to print an empty box.
    try:
        _compile(f"#{typst_string(' '.join(characters))}", {}, pdf_standards="a-2b")
    except TypesetFailed:
        return False
    return True


def require_glyphs(text: str) -> None:
    """Raise `MissingGlyph` for the first character that would print as an empty box."""
    unusual = "".join(c for c in dict.fromkeys(text) if c > "\u017f" and unicodedata.category(c) != "Cf")
    if not unusual or _printable(unusual):
        return
    missing = next(character for character in unusual if not _printable(character))
    raise MissingGlyph(
        f"No installed font has the character {missing} (U+{ord(missing):04X} {unicodedata.name(missing, 'unnamed')}).",
        "Remove it, or install a font that has it (for Chinese, Japanese and Korean: Noto CJK) and restart.",
    )


def compile_typst(source: str, files: Mapping[str, bytes]) -> bytes:
    """A PDF that depends only on the arguments and the fonts."""
    require_glyphs(source)
    return _compile(source, files)


def mathml(formula: str, *, display: bool) -> str:
    """Typst maths as a `<math>` element, which browsers show without scripts."""
    page = _compile(f"$ {formula} $" if display else f"${formula}$", {}, format="html").decode()
    return page[page.index("<math", page.index("<body>")) : page.rindex("</math>")] + "</math>"
