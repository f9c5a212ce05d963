"""arXiv's Atom API."""

import re
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from arc_jupyter.literature.names import family_first
from arc_jupyter.literature.text import STOP_WORDS, find_arxiv_id, find_doi, from_latex, one_line
from arc_jupyter.literature.web import Lookup, Period, Service, search_terms
from arc_jupyter.schema.literature import Paper

SERVICE = Service("arXiv", "https://export.arxiv.org", default_interval=3, follows_redirects=True)
_ATOM = "{http://www.w3.org/2005/Atom}"
_ARXIV = "{http://arxiv.org/schemas/atom}"


def search(query: str, limit: int, period: Period | None = None) -> Lookup:
    # Every term must match, and the s of "Simpson's" is no word of the abstract. An empty query is an error.
    words = search_terms(re.sub(r"['’]s\b", "", query)).split()
    terms = " AND ".join(f"all:{word}" for word in [word for word in words if word not in STOP_WORDS] or words)
    if period:
        terms += f" AND submittedDate:[{period.first:%Y%m%d}0000 TO {period.last:%Y%m%d}2359]"
    return Lookup(SERVICE, "/api/query", _feed, {"search_query": terms, "sortBy": "relevance", "max_results": limit})


def by_id(arxiv_id: str) -> Lookup:
    return Lookup(SERVICE, "/api/query", _feed, {"id_list": arxiv_id})


def _feed(body: bytes) -> list[Paper]:
    feed = fromstring(body)
    entries = feed.findall(f"{_ATOM}entry")
    if feed.tag != f"{_ATOM}feed" or any("/api/errors" in entry.findtext(f"{_ATOM}id", "") for entry in entries):
        raise ValueError("not a feed of papers")
    return [_paper(entry) for entry in entries]


def _paper(entry: Element) -> Paper:
    arxiv_id = find_arxiv_id(entry.findtext(f"{_ATOM}id", ""))
    published = entry.findtext(f"{_ATOM}published", "")
    return Paper(
        key="",
        title=from_latex(entry.findtext(f"{_ATOM}title", "")),
        authors=[family_first(name.text or "") for name in entry.iterfind(f"{_ATOM}author/{_ATOM}name")],
        year=int(published[:4]) if published else None,
        venue="arXiv",
        doi=find_doi(entry.findtext(f"{_ARXIV}doi", "")),
        arxiv_id=arxiv_id,
        url=f"https://arxiv.org/abs/{arxiv_id}",
        abstract=one_line(entry.findtext(f"{_ATOM}summary", "")),
        pdf_url=next((link.get("href", "") for link in entry.iterfind(f"{_ATOM}link[@title='pdf']")), ""),
        sources=[SERVICE.name],
    )
