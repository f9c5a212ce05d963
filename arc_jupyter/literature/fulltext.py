"""A paper's full text, from the user's library or from where a service says that it is open, and passages in it."""

from __future__ import annotations

import asyncio
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from arc_jupyter.errors import BadInput, Unacceptable
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import together
from arc_jupyter.literature.services import arxiv, openalex, semanticscholar
from arc_jupyter.literature.text import STOP_WORDS, best_first, one_line, words
from arc_jupyter.literature.web import OFFLINE, CachedResponse, CouldNotCheck, Web, open_web, wait_turn
from arc_jupyter.paper.pdf import page_texts
from arc_jupyter.sandbox.harness.fetch import is_public_https
from arc_jupyter.schema.literature import Paper, Quote
from arc_jupyter.settings import Settings

if TYPE_CHECKING:
    import httpx2  # slow to import, and an export downloads nothing


_PASSAGE_CHARACTERS = 800
_SHORTEST_QUOTE = 15
_REFERENCES = re.compile(r"^\s*(?:\d+\.? )?(?:references|bibliography)\s*$", re.IGNORECASE | re.MULTILINE)

MAX_PDF_BYTES = 30 * 2**20
_MOST_PAGES = 300
_REDIRECTS = 5
_SECONDS, _SECONDS_PER_PAPER = 30, 2
_PUBLIC_INTERVAL = 1.0


def _comparable(text: str) -> str:
    """Line breaks, hyphenation, ligatures and quotation marks vary in PDFs; numbers, signs and wording may not."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return "".join(re.findall(r"[^\W_]|[-.,](?=\d)|[<>=%≤≥]", folded))


@dataclass(frozen=True)
class CitedSource:
    paper: Paper
    pages: Sequence[str] = ()

    @property
    def basis(self) -> Literal["full text", "abstract only", "library notes", "title only"]:
        if self.pages:
            return "full text"
        if self.paper.abstract:
            return "abstract only"
        return "library notes" if self.paper.note else "title only"

    @property
    def summary(self) -> str:
        return self.paper.abstract or self.paper.note

    def excerpt(self, about: str, characters: int) -> str:
        """The opening and the passages nearest to `about`, in reading order. A short text is given whole."""
        if not self.pages:
            return self.summary[:characters]
        passages = [
            (number, passage)
            for number, page in enumerate(self.pages, 1)
            for passage in textwrap.wrap(
                one_line(_REFERENCES.split(page)[0]), _PASSAGE_CHARACTERS, break_on_hyphens=False
            )
        ]
        chosen = []
        for index in dict.fromkeys([*range(len(passages))[:2], *best_first(about, [text for _, text in passages])]):
            if (characters := characters - len(passages[index][1])) < 0:
                break
            chosen.append(index)
        parts = []
        for index in sorted(chosen):
            page, text = passages[index]
            continues = index - 1 in chosen and passages[index - 1][0] == page
            parts.append(f" {text}" if continues else f"\n[page {page}] {text}")
        return "".join(parts).strip()

    def locate(self, passage: str) -> Quote:
        """The passage with its page. A model that quotes what the source does not say is refused."""
        wanted = _comparable(passage)
        places: list[tuple[int | None, str]] = [*enumerate(self.pages, 1), (None, self.summary)]
        if len(wanted) >= _SHORTEST_QUOTE:
            for page, text in places:
                if wanted in _comparable(text):
                    return Quote(text=one_line(passage), page=page)
        raise Unacceptable(
            f"The text of {self.paper.key} does not hold the passage {passage!r}.",
            "Copy five or more consecutive words from one page exactly, leaving nothing out.",
        )


async def read_sources(journal: Journal, settings: Settings, papers: Sequence[Paper]) -> list[CitedSource]:
    """Each paper with its pages where they can be had. A PDF that could not be read is noted."""
    async with open_web(journal, settings, _SECONDS + _SECONDS_PER_PAPER * len(papers)) as web:

        async def source(paper: Paper) -> CitedSource:
            try:
                pages = await _pages(web, paper)
            except CouldNotCheck as gap:
                if gap.message != OFFLINE:
                    journal.note(f"The full text of {paper.key} was not read: {gap.message}.")
                return CitedSource(paper)
            if len(pages) == _MOST_PAGES:
                journal.note(f"Only the first {_MOST_PAGES} pages of {paper.key} were read.")
            return CitedSource(paper, pages)

        return await together(map(source, papers))


async def _pages(web: Web, paper: Paper) -> list[str]:
    if paper.file:
        return _text_of(Path(paper.file))
    if not paper.pdf_url:
        return []

    async def fetch() -> CachedResponse:
        return CachedResponse(pages=_text_of(await _download(web.client, paper.pdf_url)))

    pages = (await web.answer(f"text-{digest(paper.pdf_url)[:16]}", "its host", paper.pdf_url, fetch)).pages
    title = set(words(paper.title)) - STOP_WORDS
    if 2 * len(title & set(words(" ".join(pages[:2])))) < len(title):
        raise CouldNotCheck("its link leads to another document")
    return pages


def _text_of(pdf: Path | bytes) -> list[str]:
    try:
        pages = page_texts(pdf, _MOST_PAGES)
    except BadInput:
        raise CouldNotCheck("the PDF is missing, damaged or locked") from None
    if not any(page.strip() for page in pages):
        raise CouldNotCheck("the PDF holds no text, so it may be a scan that needs OCR")
    return pages


async def _download(client: httpx2.AsyncClient, link: str) -> bytes:
    import httpx2

    try:
        url = httpx2.URL(link)
        for _ in range(_REDIRECTS + 1):
            url = _secured(url)
            await _admit(url)
            async with client.stream("GET", url) as response:
                if not response.has_redirect_location:
                    return await _body(response)
                url = url.join(response.headers["Location"])
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        raise CouldNotCheck(f"its host could not be reached ({type(error).__name__})") from None
    raise CouldNotCheck("its link redirects too often")


def _secured(url: httpx2.URL) -> httpx2.URL:
    """OpenAlex lists many links, arXiv's among them, as http, and their hosts answer on https too."""
    return url.copy_with(scheme="https") if url.scheme == "http" and url.port is None else url


async def _admit(url: httpx2.URL) -> None:
    """Links come from outside, so none may lead into the user's own network, at any hop."""
    import httpx2

    for service in (arxiv.SERVICE, openalex.SERVICE, semanticscholar.SERVICE):
        own = httpx2.URL(service.url)
        if (url.scheme, url.netloc) == (own.scheme, own.netloc):
            return await wait_turn(service.host, service.interval)
    if not await asyncio.to_thread(is_public_https, url.scheme, url.host):
        raise CouldNotCheck("its link is not an https link to a public host")
    return await wait_turn(url.host, _PUBLIC_INTERVAL)


async def _body(response: httpx2.Response) -> bytes:
    if response.status_code != 200:
        raise CouldNotCheck(f"its host answered HTTP {response.status_code}")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_PDF_BYTES:
            raise CouldNotCheck(f"it is larger than {MAX_PDF_BYTES // 2**20} MB")
    return bytes(body)
