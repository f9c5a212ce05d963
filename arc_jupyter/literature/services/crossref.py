"""Crossref, and doi.org for DOIs that are registered elsewhere, such as at DataCite. Both answer in CSL JSON."""

import json
import re
from typing import Any
from urllib.parse import quote

from arc_jupyter.literature.names import family_first
from arc_jupyter.literature.text import find_doi, from_html
from arc_jupyter.literature.web import Lookup, Service, header_from
from arc_jupyter.schema.literature import Paper

SERVICE = Service(
    "Crossref",
    "https://api.crossref.org",
    default_interval=0.25,
    follows_redirects=True,
    headers=lambda: header_from("CROSSREF_MAILTO", "User-Agent", "arc-jupyter mailto:"),
)
RESOLVER = Service(
    "DOI",
    "https://doi.org",
    default_interval=0.25,
    follows_redirects=True,
    headers=lambda: {"Accept": "application/vnd.citationstyles.csl+json"},
)
_KINDS = {
    "journal-article": "article",
    "article-journal": "article",
    "proceedings-article": "inproceedings",
    "paper-conference": "inproceedings",
    "book-chapter": "incollection",
    "book": "book",
    "monograph": "book",
}
_RETRACTED = re.compile(r"^(?:retracted|withdrawn|removed)(?: article)?:\s*", re.IGNORECASE)
# Of Crossmark's kinds of update, those after which nothing of the work stands.
_RETRACTIONS = ("retraction", "withdrawal", "removal")


def by_doi(doi: str) -> Lookup:
    def parse(body: bytes) -> list[Paper]:
        return [_paper(json.loads(body)["message"], SERVICE)]

    return Lookup(SERVICE, f"/works/{quote(doi, safe='')}", parse, names_one_work=True)


def at_any_registry(doi: str) -> Lookup:
    return Lookup(RESOLVER, f"/{quote(doi)}", lambda body: [_paper(json.loads(body), RESOLVER)], names_one_work=True)


def _last(value: str | list[str] | None) -> str:
    """Crossref gives lists, with a book series before the volume's own title; DataCite gives text."""
    return from_html("".join(value[-1:]) if isinstance(value, list) else value)


def _author(person: dict[str, Any]) -> str:
    if person.get("family"):
        return from_html(", ".join(filter(None, [person["family"], person.get("given")])))
    return from_html(person.get("name")) or family_first(person.get("literal", ""))


def _paper(work: dict[str, Any], service: Service) -> Paper:
    titles = work.get("title")
    title, marked = _RETRACTED.subn("", _last(titles[:1] if isinstance(titles, list) else titles))
    date = (work.get("published-print") or work.get("issued") or {}).get("date-parts") or [[]]
    return Paper(
        key="",
        title=": ".join(filter(None, [title, _last(work.get("subtitle"))])),
        authors=[name for name in map(_author, work.get("author") or []) if name],
        year=next(iter(date[0]), None),
        venue=_last(work.get("container-title")) or ("Preprint" if work.get("type") == "posted-content" else ""),
        kind=_KINDS.get(work.get("type", ""), "misc"),
        volume=str(work.get("volume") or ""),
        pages=str(work.get("page") or ""),
        doi=find_doi(work.get("DOI", "")),
        abstract=from_html(work.get("abstract")),
        citation_count=work.get("is-referenced-by-count"),
        retracted=bool(marked) or any(update.get("type") in _RETRACTIONS for update in work.get("updated-by") or []),
        sources=[service.name],
    )
