"""The Semantic Scholar graph API."""

import json
from typing import Any

from arc_jupyter.literature.names import family_first
from arc_jupyter.literature.text import find_doi, from_html, one_line
from arc_jupyter.literature.web import Lookup, Period, Service, header_from, search_terms
from arc_jupyter.schema.literature import Paper

SERVICE = Service(
    "Semantic Scholar",
    "https://api.semanticscholar.org/graph/v1",
    default_interval=1.1,
    headers=lambda: header_from("SEMANTIC_SCHOLAR_API_KEY", "x-api-key"),
    key_variable="SEMANTIC_SCHOLAR_API_KEY",
)
_MOST_HITS = 100
_FIELDS = "title,authors,year,venue,journal,publicationTypes,externalIds,url,abstract,citationCount,openAccessPdf"


def search(query: str, limit: int, period: Period | None = None) -> Lookup:
    params: dict[str, str | int] = {"query": search_terms(query), "limit": min(limit, _MOST_HITS), "fields": _FIELDS}
    if period:
        params["publicationDateOrYear"] = f"{period.first}:{period.last}"
    return Lookup(SERVICE, "/paper/search", _papers, params)


def by_title(title: str) -> Lookup:
    params = {"query": search_terms(title), "fields": _FIELDS}
    return Lookup(SERVICE, "/paper/search/match", _papers, params, names_one_work=True)


def _papers(body: bytes) -> list[Paper]:
    reply = json.loads(body)
    return [] if reply.get("total") == 0 else [_paper(work) for work in reply["data"]]


def _paper(work: dict[str, Any]) -> Paper:
    ids, journal = work.get("externalIds") or {}, work.get("journal") or {}
    kinds = work.get("publicationTypes") or []
    return Paper(
        key="",
        title=from_html(work.get("title")),
        authors=[family_first(author["name"]) for author in work.get("authors") or [] if author.get("name")],
        year=work.get("year"),
        venue=from_html(work.get("venue") or journal.get("name")),
        kind="inproceedings" if "Conference" in kinds else "article" if "JournalArticle" in kinds else "misc",
        volume="" if (volume := journal.get("volume") or "").startswith("abs/") else one_line(volume),
        pages="".join((journal.get("pages") or "").split()),
        doi=find_doi(ids.get("DOI") or ""),
        arxiv_id=ids.get("ArXiv") or "",
        url=work.get("url") or "",
        abstract=from_html(work.get("abstract")),
        citation_count=work.get("citationCount"),
        pdf_url=(work.get("openAccessPdf") or {}).get("url") or "",
        sources=[SERVICE.name],
    )
