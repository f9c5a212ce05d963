"""The flaws that code can see in any paper's PDF."""

import ctypes
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import pypdfium2

from arc_jupyter.errors import BadInput
from arc_jupyter.paper.pdf import Line, Region, Word, open_pdf, read_lines
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import Settings

Check = Literal["page_limit", "font", "reference", "placeholder", "anonymity", "overflow", "distant_float"]

_LEFTOVERS: dict[Check, tuple[re.Pattern[str], str]] = {
    "reference": (
        re.compile(r"(?<![^\s(\[])\?\?|\[(?:[\d, ]*\?)[\d, ?]*\]|\(\?(?:, \?)*\)"),
        "an unresolved reference",
    ),
    "placeholder": (
        re.compile(
            r"\b(?:TODO|TBD|FIXME|XXX)\b|(?i:\[(?:unverified|verify|citation needed)\]|lorem ipsum)|\{\{\S+\}\}"
        ),
        "a placeholder",
    ),
}
_EXHIBIT = re.compile(r"\b(Table|Figure) (\d+)\b([.:]?)")
_FARTHEST_FLOAT = 2

# Points by which a line may overflow. Typesetters hang punctuation a little way into the margin on purpose.
_ALLOWED: dict[Region, float] = {"body": 3, "appendix": 10, "references": 20}
_FEWEST_LINE_NUMBERS = 20
_THICKEST_RULE = 3
_BESIDE = 16


class PdfFlaw(Record):
    check: Check
    page: int
    """From 1; 0 for the file as a whole."""
    message: str
    blocking: bool = True


class Overflow(NamedTuple):
    what: str
    points: float


def inspect_pdf(pdf: bytes | Path, settings: Settings) -> list[PdfFlaw]:
    """Flaws in page order. The settings give the page limit, whether the paper is anonymous, and its authors."""
    with open_pdf(pdf) as document:
        lines = read_lines(document)
        if not lines:
            raise BadInput("The PDF has no text, so it cannot be checked.", "Give the typeset paper, not a scan.")
        flaws = [
            *_past_the_page_limit(lines, settings.page_limit),
            *_unembedded_fonts(document),
            *_leftovers(lines),
            *(_identities(document, lines, settings.authors) if settings.anonymous else ()),
            *_overflows(document, lines),
            *_distant_floats(lines),
        ]
    return sorted(flaws, key=lambda flaw: flaw.page)


def _past_the_page_limit(lines: Sequence[Line], limit: int | None) -> Iterator[PdfFlaw]:
    body = [line for line in lines if line.region == "body" and not line.text.isdigit()]
    openings = {line.page: line.text for line in reversed(body)}
    headers = {text for text in openings.values() if list(openings.values()).count(text) > 1}
    pages = max((line.page for line in body if line.text not in headers), default=0)
    if limit and pages > limit:
        message = f"The paper takes {pages} pages before its references, and the limit is {limit}."
        yield PdfFlaw(check="page_limit", page=pages, message=message)


def _unembedded_fonts(document: pypdfium2.PdfDocument) -> Iterator[PdfFlaw]:
    raw = pypdfium2.raw
    first_pages: dict[str, int] = {}
    for number, page in enumerate(document, 1):
        for item in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            font, size = item.get_font(), ctypes.c_size_t()
            # A Type 3 font is drawn by the PDF itself: pdfium calls it unembedded, yet loads no substitute.
            if not raw.FPDFFont_GetIsEmbedded(font) and raw.FPDFFont_GetFontData(font, None, 0, size) and size.value:
                first_pages.setdefault(font.get_base_name(), number)
    for name, number in first_pages.items():
        yield PdfFlaw(check="font", page=number, message=f"The font {name} is not embedded.")


def _leftovers(lines: Sequence[Line]) -> Iterator[PdfFlaw]:
    for line in lines:
        for check, (pattern, what) in _LEFTOVERS.items():
            if pattern.search(line.text):
                yield PdfFlaw(check=check, page=line.page, message=f"The line “{line.text}” holds {what}.")


def _folded(text: str) -> str:
    """Without case, accents and punctuation; TeX's older fonts print an accent as a character of its own."""
    letters = unicodedata.normalize("NFKD", re.sub("[´`¨ˆ˜¸ˇ] ?", "", text)).casefold().replace("ı", "i")
    return " ".join(re.findall(r"[^\W\d_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def _mentions(text: str, name: str) -> bool:
    if not (parts := _folded(name).split()):
        return False
    first, last = parts[0], parts[-1]
    forms = [" ?".join(parts), *([rf"{first}(?: \w)* {last}", f"{last} {first}"] if len(parts) > 1 else [])]
    return bool(re.search(rf"(?<![a-z])(?:{'|'.join(forms)})(?![a-z])", _folded(text)))


def _identities(document: pypdfium2.PdfDocument, lines: Sequence[Line], authors: Sequence[str]) -> Iterator[PdfFlaw]:
    """The reference list is left out, since authors may cite their own work."""
    for field, value in document.get_metadata_dict(skip_empty=True).items():
        signed = field == "Author" and value.strip() and "anonym" not in value.lower()
        if signed or any(_mentions(value, name) for name in authors):
            yield PdfFlaw(check="anonymity", page=0, message=f"The PDF's {field} field reads “{value}”.")
    pages: dict[int, list[str]] = {}
    for line in lines:
        if line.region != "references":
            pages.setdefault(line.page, []).append(line.text)
    for number, texts in pages.items():
        for name in authors:
            if _mentions(" ".join(texts), name):
                yield PdfFlaw(check="anonymity", page=number, message=f"The anonymous paper names {name}.")


def _distant_floats(lines: Sequence[Line]) -> Iterator[PdfFlaw]:
    captions: dict[str, Line] = {}
    mentions: dict[str, int] = {}
    for line in lines:
        for match in _EXHIBIT.finditer(line.text):
            if match.start() == 0 and match[3]:
                captions.setdefault(f"{match[1]} {match[2]}", line)
            else:
                mentions.setdefault(f"{match[1]} {match[2]}", line.page)
    for label, line in captions.items():
        if line.region != "appendix" and abs(line.page - mentions.get(label, line.page)) > _FARTHEST_FLOAT:
            message = f"{label} stands far from its first mention, on page {mentions[label]}."
            yield PdfFlaw(check="distant_float", page=line.page, message=message, blocking=False)


def _overflows(document: pypdfium2.PdfDocument, lines: Sequence[Line]) -> Iterator[PdfFlaw]:
    """The worst on each page. The text block is inferred from where lines of prose begin and end."""
    size = document.get_page_size(0)
    margin, gutter = _text_block([line for line in lines if line.is_prose], size[0])
    by_page = defaultdict(list)
    for line in lines:
        by_page[line.page].append(line)
    for number, page in enumerate(document, 1):
        # A landscape page has a block of its own, and too little prose to infer it from.
        right = margin if page.get_size() == size else max(page.get_size())
        found = [
            *_past_the_margin(by_page[number], right),
            *_drawn_past_the_margin(page, by_page[number], right),
            *(_into_the_next_column(by_page[number], *gutter) if gutter else ()),
            *(Overflow(_quote(line), -line.bottom) for line in by_page[number] if line.bottom < 0),
        ]
        if found:
            what, points = max(found, key=lambda overflow: overflow.points)
            yield PdfFlaw(check="overflow", page=number, message=f"{what} runs {points:.0f} pt out of the text block.")


def _shared_edges(positions: Sequence[float]) -> list[float]:
    """Where at least a seventh of the lines, and three or more, agree."""
    near = defaultdict(list)
    for position in positions:
        for mark in range(round(position) - 1, round(position) + 2):
            near[mark].append(position)
    groups = [sorted(group) for group in near.values() if len(group) >= max(3, len(positions) / 7)]
    return sorted(group[len(group) // 2] for group in groups)


def _text_block(prose: Sequence[Line], width: float) -> tuple[float, tuple[float, float] | None]:
    """Its right edge, and the two edges of the gutter if there are two columns."""
    spans = [[word for word in line.words if not word.text.isdigit()] for line in prose]
    lefts = _shared_edges([words[0].left for words in spans])
    rights = _shared_edges([words[-1].right for words in spans])
    mirrored = width - min(lefts or [min((words[0].left for words in spans), default=0)])
    second_column = [edge for edge in lefts if edge > 0.45 * width]
    first_column = [edge for edge in rights if edge < 0.55 * width]
    justified = [edge for edge in rights if edge >= 0.55 * width]
    ends = [words[-1].right for words in spans]
    # Ragged text has no edge that a third of its lines reach, so its margins are taken to be equal.
    flush = bool(justified) and sum(abs(end - justified[-1]) < 2 for end in ends) >= len(ends) / 3
    right = justified[-1] if flush else max([mirrored, *justified])
    return right, (first_column[-1], second_column[0]) if first_column and second_column else None


def _quote(line: Line) -> str:
    return f"The line “{line.text[:60]}”"


def _past_the_margin(lines: Sequence[Line], right: float) -> Iterator[Overflow]:
    def is_number(word: Word) -> bool:
        return word.text.isdigit() and word.left > right

    numbered = sum(is_number(word) for line in lines for word in line.words) >= _FEWEST_LINE_NUMBERS
    for line in lines:
        end = max((word.right for word in line.words if not (numbered and is_number(word))), default=0)
        if end - right > _ALLOWED[line.region]:
            yield Overflow(_quote(line), end - right)


def _drawn_past_the_margin(page: pypdfium2.PdfPage, lines: Sequence[Line], right: float) -> Iterator[Overflow]:
    raw = pypdfium2.raw
    for item in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, end, top = item.get_bounds()
        is_image = item.type == raw.FPDF_PAGEOBJ_IMAGE
        nearest = min(lines, key=lambda line: abs(line.top - top), default=None)
        allowed = _ALLOWED[nearest.region if nearest else "body"]
        if (is_image or top - bottom < _THICKEST_RULE) and left < right < end - allowed:
            yield Overflow("An image" if is_image else "A table or rule", end - right)


def _into_the_next_column(lines: Sequence[Line], edge: float, next_edge: float) -> Iterator[Overflow]:
    """A float may span both columns, but then no prose of the second column stands beside it."""
    beside = [line for line in lines if line.is_prose and abs(line.words[0].left - next_edge) < 2]
    for line in lines:
        excess = line.words[-1].right - edge
        crosses = line.words[0].left < edge and excess > _ALLOWED[line.region]
        if crosses and any(abs(other.top - line.top) < _BESIDE for other in beside):
            yield Overflow(_quote(line), excess)
