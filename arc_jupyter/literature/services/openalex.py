"""OpenAlex. Only works are read from a reply: its `meta` can hold text aimed at models."""

import json
import re
from typing import Any
from urllib.parse import quote

from arc_jupyter.literature.names import family_first
from arc_jupyter.literature.text import find_arxiv_id, find_doi, from_html
from arc_jupyter.literature.web import Lookup, Period, Service, header_from, search_terms
from arc_jupyter.schema.literature import Paper

SERVICE = Service(
    "OpenAlex",
    "https://api.openalex.org",
    default_interval=0.1,
    connections=4,
    follows_redirects=True,
    headers=lambda: header_from("OPENALEX_API_KEY", "Authorization", "Bearer "),
    key_variable="OPENALEX_API_KEY",
)
_FIELDS = (
    "title,doi,type,publication_year,authorships,primary_location,best_oa_location,biblio,"
    "abstract_inverted_index,cited_by_count,is_retracted"
)
_KINDS = {
    "article": "article",
    "review": "article",
    "conference-paper": "inproceedings",
    "book": "book",
    "book-chapter": "incollection",
    "dissertation": "phdthesis",
}


def search(query: str, limit: int, period: Period | None = None) -> Lookup:
    params: dict[str, str | int] = {"search": search_terms(query), "per_page": limit, "select": _FIELDS}
    if period:
        params["filter"] = f"from_publication_date:{period.first},to_publication_date:{period.last}"
    return Lookup(SERVICE, "/works", _works, params)


def by_title(title: str) -> Lookup:
    params: dict[str, str | int] = {"filter": f"title.search:{search_terms(title)}", "per_page": 10, "select": _FIELDS}
    return Lookup(SERVICE, "/works", _works, params)


def by_doi(doi: str) -> Lookup:
    path = f"/works/doi:{quote(doi)}"
    return Lookup(SERVICE, path, lambda body: [_paper(json.loads(body))], {"select": _FIELDS}, names_one_work=True)


def _works(body: bytes) -> list[Paper]:
    return [_paper(work) for work in json.loads(body)["results"]]


def _abstract(index: dict[str, list[int]] | None) -> str:
    placed = sorted((position, word) for word, positions in (index or {}).items() for position in positions)
    return from_html(" ".join(word for _, word in placed))


def _venue(location: dict[str, Any], arxiv_id: str) -> str:
    source = location.get("source") or {}
    if source.get("type") == "repository":  # a university's archive is not where a work was published
        return "arXiv" if arxiv_id else ""
    return from_html(source.get("display_name") or location.get("raw_source_name"))


def _paper(work: dict[str, Any]) -> Paper:
    location, biblio = work.get("primary_location") or {}, work.get("biblio") or {}
    doi, url = find_doi(work.get("doi") or ""), location.get("landing_page_url") or ""
    pdf_url = (work.get("best_oa_location") or {}).get("pdf_url") or ""
    arxiv_id = find_arxiv_id(doi, url, pdf_url)
    names = [(entry.get("author") or {}).get("display_name") for entry in work.get("authorships") or []]
    return Paper(
        key="",
        title=re.sub(r"^RETRACTED(?: ARTICLE)?:\s*", "", from_html(work.get("title"))),
        authors=[family_first(name) for name in names if name],
        year=work.get("publication_year"),
        venue=_venue(location, arxiv_id),
        kind=_KINDS.get(work.get("type", ""), "misc"),
        volume=biblio.get("volume") or "",
        pages="-".join(dict.fromkeys(filter(None, [biblio.get("first_page"), biblio.get("last_page")]))),
        doi=doi,
        arxiv_id=arxiv_id,
        url=url,
        abstract=_abstract(work.get("abstract_inverted_index")),
        citation_count=work.get("cited_by_count"),
        retracted=bool(work.get("is_retracted")),
        pdf_url=pdf_url,
        sources=[SERVICE.name],
    )
