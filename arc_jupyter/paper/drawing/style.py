"""One look and one lettering for all figures, whatever the user's matplotlib settings. Lengths are in points."""

import io
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import matplotlib.style
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.typing import ColorType

INK = "#222222"
STYLE_FILE = Path(__file__).parents[2] / "sandbox" / "harness" / "figures.mplstyle"
"""The notebook's kernel uses it too."""
# Markers and dashes repeat what colour says, for print in grey.
_MARKERS = "os^DvPX<>p*h"
_DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))]
_CJK_FONTS = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Hiragino Sans", "Microsoft YaHei", "WenQuanYi")
# Without hinting, text is as wide on a screen as it is measured and printed.
_SETTINGS = {"figure.dpi": 200, "text.parse_math": False, "text.hinting": "no_hinting"}
# Matplotlib's settings belong to the whole process.
_drawing = threading.Lock()
SMALL = 7.5
"""The size of ticks and legends."""
LARGE = 8.5
"""The size of titles and of the labels of axes."""
LEADING = 1.25
# A line may end after a space, hyphen or slash, after any ideograph, and inside a very long word.
_PIECE = re.compile(r"[^\s/\-\u2e80-\u9fff]{1,28}[/\-]*\s*|.\s*")


def render(draw: Callable[[Figure], None], format: Literal["pdf", "png"]) -> bytes:
    """The file does not depend on the time."""
    with _drawing, matplotlib.style.context(["default", STYLE_FILE, _SETTINGS | {"font.family": _fonts()}]):
        figure = Figure()
        draw(figure)
        file = io.BytesIO()
        figure.savefig(file, format=format, metadata={"CreationDate": None})
    return file.getvalue()


@cache
def _fonts() -> list[str]:
    installed = sorted({font.name for font in fontManager.ttflist if font.name.startswith(_CJK_FONTS)})
    return ["DejaVu Sans", *installed[:1]]


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dashes: Any


def look(place: int) -> Look:
    """How the series at this place in the palette is drawn."""
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key()["color"]
    return Look(colours[place % len(colours)], _MARKERS[place % len(_MARKERS)], _DASHES[place % len(_DASHES)])


def ink_on(background: ColorType) -> str:
    """The colour of text that can be read on it."""
    red, green, blue = to_rgb(background)
    return "white" if 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.52 else INK


def width_of(text: str, size: float = SMALL) -> float:
    return max((_line_width(line, size) for line in text.splitlines()), default=0)


@lru_cache(maxsize=8192)
def _line_width(line: str, size: float) -> float:
    font = FontProperties(family=_fonts(), size=size)
    return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


def height_of(text: str, size: float = SMALL) -> float:
    return len(text.splitlines()) * size * LEADING


def fitted(text: str, width: float, size: float = SMALL) -> str:
    """Wrapped, and never shortened: two labels could differ only in their ends."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines.append("")
        for piece in _PIECE.findall(paragraph):
            if lines[-1] and width_of((lines[-1] + piece).rstrip(), size) > width:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def with_minus(text: str) -> str:
    return re.sub(r"(?<![^\s(\[=])-(?=[\d.∞])", "−", text)
