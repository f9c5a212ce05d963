"""Reading a PDF: its text, its pages as pictures, and its lines with where they stand."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

import pypdfium2

from arc_jupyter.errors import BadInput

_MOST_PAGES = 1000
_LONGER_SIDE = 1400
"""Pixels, of a page as a picture."""
# pdfium is not safe in two threads at once.
_PDFIUM = threading.RLock()

Region = Literal["body", "references", "appendix"]

# Line numbers in the margin of a submission can end up on either side of a heading.
_REFERENCES = re.compile(
    r"[\d.\s]*(references|bibliography|works cited|literature cited|参考文献)[\d\s]*", re.IGNORECASE
)
_APPENDIX = re.compile(r"[\d\s]*((?i:appendix|appendices|supplementary material)\b.{0,60}|A\.? [A-Z][^.,]{2,60})")


@dataclass(frozen=True)
class Word:
    text: str
    left: float
    right: float


@dataclass(frozen=True)
class Line:
    page: int
    """From 1."""
    region: Region
    words: list[Word]
    bottom: float
    top: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def is_prose(self) -> bool:
        return len(re.findall(r"\b[a-z]{2,}\b|[\u3040-\u9fff]{3}", self.text)) >= max(5, len(self.words) / 2)


@contextmanager
def open_pdf(pdf: bytes | Path, *, any_length: bool = False) -> Iterator[pypdfium2.PdfDocument]:
    name = str(pdf) if isinstance(pdf, Path) else "The PDF"
    try:
        with _PDFIUM, pypdfium2.PdfDocument(pdf) as document:
            if len(document) > _MOST_PAGES and not any_length:
                raise BadInput(f"{name} has more than {_MOST_PAGES} pages.", "Give the paper alone.")
            yield document
    except (pypdfium2.PdfiumError, OSError) as error:
        raise BadInput(f"{name} cannot be read: {error}", "Give a whole PDF with no password.") from error


def page_texts(pdf: bytes | Path, first: int | None = None) -> list[str]:
    """Of every page, or of the `first` few of a PDF of any length."""
    with open_pdf(pdf, any_length=first is not None) as document:
        # pdfium marks a hyphen at the end of a line with one of two control characters.
        return [re.sub("[\r\x02\ufffe]", "", page.get_textpage().get_text_range()) for page in islice(document, first)]


def pdf_text(pdf: bytes | Path) -> str:
    """Pages are separated by form feeds."""
    return "\n\f".join(page_texts(pdf))


def page_images(pdf: bytes | Path) -> list[bytes]:
    """One PNG for each page."""
    images = []
    with open_pdf(pdf) as document:
        for page in document:
            png = io.BytesIO()
            page.render(scale=_LONGER_SIDE / max(page.get_size())).to_pil().save(png, "PNG")
            images.append(png.getvalue())
    return images


def read_lines(document: pypdfium2.PdfDocument) -> list[Line]:
    lines = []
    region: Region = "body"
    for number, page in enumerate(document, 1):
        for words, bottom, top in _page_lines(page.get_textpage()):
            text = " ".join(word.text for word in words)
            if region == "body" and _REFERENCES.fullmatch(text):
                region = "references"
            elif region == "references" and _APPENDIX.fullmatch(text):
                region = "appendix"
            lines.append(Line(number, region, words, bottom, top))
    return lines


def without_line_numbers(lines: list[Line]) -> list[Line]:
    """A page without the numbers that a submission prints in its margin."""
    for edge, kept in ((0, slice(1, None)), (-1, slice(-1))):
        numbers = [int(text) for line in lines if re.fullmatch("[0-9]{1,4}", text := line.words[edge].text)]
        if sum(second == first + 1 for first, second in pairwise(numbers)) > max(10, len(lines) / 2):
            return [
                replace(line, words=line.words[kept]) if line.words[edge].text.isdigit() else line for line in lines
            ]
    return lines


def _page_lines(page: pypdfium2.PdfTextPage) -> Iterator[tuple[list[Word], float, float]]:
    text = "".join(chr(pypdfium2.raw.FPDFText_GetUnicode(page, index)) for index in range(page.count_chars()))
    # pdfium writes a hyphen at the end of a line as \x02, and no line break after it.
    for line in re.finditer(r"[^\r\n\x02]+\x02?", text):
        words, heights = [], []
        for word in re.finditer(r"\S+", line[0]):
            left, bottom, _, top = page.get_charbox(line.start() + word.start(), loose=True)
            right = page.get_charbox(line.start() + word.end() - 1, loose=True)[2]
            words.append(Word(word[0].replace("\x02", "-"), left, right))
            heights += [bottom, top]
        if words:
            yield words, min(heights), max(heights)
