"""Text measured and wrapped in points, as it will be set."""

import re
from functools import lru_cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

SMALL = 7.5
"""The size of ticks and legends."""
LARGE = 8.5
"""The size of titles and of the labels of axes."""
LEADING = 1.25
# A line may end after a space, hyphen or slash, after any ideograph, and inside a very long word.
_PIECE = re.compile(r"[^\s/\-\u2e80-\u9fff]{1,28}[/\-]*\s*|.\s*")


def width_of(text: str, size: float = SMALL) -> float:
    return max((_line_width(line, size, tuple(rcParams["font.family"])) for line in text.splitlines()), default=0)


@lru_cache(maxsize=8192)
def _line_width(line: str, size: float, fonts: tuple[str, ...]) -> float:
    font = FontProperties(family=list(fonts), size=size)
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
