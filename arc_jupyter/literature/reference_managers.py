"""Reading RIS and CSL-JSON, which reference managers export. A broken entry is reported and costs no other."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from arc_jupyter.literature.bibtex import LIBRARY, Note
from arc_jupyter.literature.identifiers import find_arxiv_id, find_doi
from arc_jupyter.literature.text import from_html, one_line
from arc_jupyter.schema.literature import Paper

_RIS_TAG = re.compile(r"\ufeff?([A-Z][A-Z0-9]) {1,2}-(?: +(.*))?")
_KINDS = {
    "article": ("JOUR", "EJOUR", "JFULL", "MGZN", "article-journal", "article-magazine"),
    "inproceedings": ("CONF", "CPAPER", "paper-conference"),
    "incollection": ("CHAP", "ECHAP", "chapter"),
    "book": ("BOOK", "EBOOK", "EDBOOK", "book"),
    "phdthesis": ("THES", "thesis"),
    "techreport": ("RPRT", "report"),
}


def parse_ris(text: str, origin: str, note: Note) -> list[Paper]:
    return _titled(map(_from_ris, _ris_entries(text)), origin, note)


def parse_csl_json(text: str, origin: str, note: Note) -> list[Paper]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError) as error:
        note(f"{origin} is not valid JSON and was left out: {error}.")
        return []
    entries = [item for item in (items if isinstance(items, list) else [items]) if isinstance(item, dict)]
    return _titled((_from_csl(entry) for entry in entries if {"id", "type"} & entry.keys()), origin, note)


def _titled(papers: Iterable[Paper], origin: str, note: Note) -> list[Paper]:
    kept = []
    for number, paper in enumerate(papers, 1):
        if paper.title:
            kept.append(paper)
        else:
            note(f"{origin}: entry {number} has no title and was left out.")
    return kept


def _ris_entries(text: str) -> Iterator[dict[str, list[str]]]:
    entry: dict[str, list[str]] = defaultdict(list)
    tag = ""
    for line in [*text.splitlines(), "ER  -"]:
        if found := _RIS_TAG.fullmatch(line.rstrip()):
            tag = found[1]
            if tag in ("TY", "ER"):
                yield from [entry] if "TY" in entry else []
                entry = defaultdict(list)
            entry[tag].append(found[2] or "")
        elif tag:
            entry[tag][-1] += f" {line.strip()}"


def _from_ris(entry: dict[str, list[str]]) -> Paper:
    def every(*tags: str) -> list[str]:
        return next((found for tag in tags if (found := list(filter(None, map(one_line, entry.get(tag, [])))))), [])

    def first(*tags: str) -> str:
        return "".join(every(*tags)[:1])

    return _paper(
        first("TY"),
        first("PY", "Y1", "DA"),
        "-".join(filter(None, [first("SP"), first("EP")])),
        first("DO"),
        key=first("ID"),
        title=from_html(first("TI", "T1")),
        authors=[name.rstrip(",") for name in every("AU", "A1", "ED", "A2")],
        venue=first("JF", "T2", "JO", "BT", "JA", "PB"),
        volume=first("VL"),
        url=first("UR"),
        abstract=from_html(first("AB", "N2")),
        note=from_html(" ".join(every("N1"))),
        file=first("L1"),
    )


def _from_csl(entry: dict[str, Any]) -> Paper:
    def first(*names: str) -> str:
        values = (value[0] if isinstance(value, list) and value else value for value in map(entry.get, names))
        return next((from_html(str(value)) for value in values if value and isinstance(value, str | int)), "")

    people = entry.get("author") or entry.get("editor")
    return _paper(
        first("type"),
        str(entry.get("issued", "")),
        first("page"),
        str(entry.get("DOI", "")),
        key=first("citation-key", "id"),
        title=first("title"),
        authors=list(filter(None, map(_csl_name, people))) if isinstance(people, list) else [],
        venue=first("container-title", "event-title", "publisher"),
        volume=first("volume"),
        url=str(entry.get("URL") or ""),
        abstract=first("abstract"),
        note=first("annote"),
    )


def _csl_name(person: object) -> str:
    if not isinstance(person, dict):
        return ""
    family = " ".join(str(person[part]) for part in ("non-dropping-particle", "family", "literal") if person.get(part))
    return ", ".join(filter(None, [family, str(person.get("given") or "")]))


def _paper(kind: str, date: str, pages: str, doi: str, **fields: Any) -> Paper:
    """An id that is a row's number or a web address is the manager's own, and no citation key."""
    year, url = re.search(r"\d{4}", date), fields["url"]
    doi = find_doi(doi) or (find_doi(url) if "doi.org/" in url else "")
    fields["key"] = "" if fields["key"].isdigit() or "://" in fields["key"] else fields["key"]
    return Paper(
        kind=next((name for name, kinds in _KINDS.items() if kind in kinds), "misc"),
        year=int(year[0]) if year else None,
        pages=re.sub(r"\s*[-–—]+\s*", "-", pages),
        doi=doi,
        arxiv_id=find_arxiv_id(doi, url, fields["venue"]),
        sources=[LIBRARY],
        **fields,
    )
