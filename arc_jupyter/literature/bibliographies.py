"""Reading BibTeX, BibLaTeX, RIS, MEDLINE and CSL-JSON. A broken entry is reported and costs no other."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bibtexparser.entrypoint import parse_string
from bibtexparser.model import Entry, ParsingFailedBlock, String

from arc_jupyter.journal.files import read_text
from arc_jupyter.literature.names import read_authors
from arc_jupyter.literature.text import find_arxiv_id, find_doi, from_html, from_latex, one_line
from arc_jupyter.schema.literature import Paper

Note = Callable[[str], None]
LIBRARY = "library"
_LONGEST_VALUE = 200_000
_VENUE_FIELDS = ("journal", "journaltitle", "booktitle", "eventtitle", "school", "institution", "publisher")
_INHERITED = ("booktitle", "year", "date", "publisher", "volume")

# We report each broken entry ourselves, with its file.
logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)

_COMMENT_LINES = re.compile(r"(?:^[ \t]*%.*\n)+", re.MULTILINE)
_RIS_TAG = re.compile(r"\ufeff?([A-Z][A-Z0-9]) {1,2}-(?: +(.*))?")
_MEDLINE_TAG = re.compile(r"^([A-Z]{2,4}) *-", re.MULTILINE)
_MEDLINE_AS_RIS = {"PMID": "TY  - JOUR\nID", "TI": "TI", "BTI": "T1", "FAU": "AU", "CN": "AU", "DP": "PY", "JT": "JF"}
_MEDLINE_AS_RIS |= {"VI": "VL", "PG": "SP", "AB": "AB", "LID": "DO", "AID": "DO"}
_KINDS = {
    "article": ("JOUR", "EJOUR", "JFULL", "MGZN", "article-journal", "article-magazine"),
    "inproceedings": ("CONF", "CPAPER", "paper-conference"),
    "incollection": ("CHAP", "ECHAP", "chapter"),
    "book": ("BOOK", "EBOOK", "EDBOOK", "book"),
    "phdthesis": ("THES", "thesis"),
    "techreport": ("RPRT", "report"),
}


def read_source(path: Path) -> str:
    """The text of a bibliography or a paper."""
    return read_text(path, 100, "Export only the part you need.")


def parse_bibtex(text: str, origin: str, note: Note) -> list[Paper]:
    """The entries under their own keys. `note` hears of each one that cannot be used."""
    entries: list[Entry] = []
    strings: dict[str, str] = {}
    for block in parse_string(_COMMENT_LINES.sub(_blank_unless_text, text), parse_stack=[]).blocks:
        if isinstance(block, String):
            strings[block.key.lower()] = _joined(block.value, strings)
        elif isinstance(block, Entry):
            entries.append(block)
        elif isinstance(block, ParsingFailedBlock) and isinstance(repeated := block.ignore_error_block, Entry):
            # An entry with a repeated key or field is set aside by the parser.
            entries.append(repeated)
        elif isinstance(block, ParsingFailedBlock):
            start = (block.raw or "").strip().partition("\n")[0][:60]
            note(f"{origin}, line {(block.start_line or 0) + 1}: {start} is not valid BibTeX and was left out.")
    by_key = {entry.key.lower(): entry for entry in entries if entry.key}
    papers = []
    for entry in entries:
        fields = _fields(entry, strings)
        if parent := by_key.get(fields.get("crossref", "").lower()):
            inherited = {"booktitle": _fields(parent, strings).get("title", ""), **_fields(parent, strings)}
            fields = {name: inherited[name] for name in _INHERITED if name in inherited} | fields
        paper = _from_bibtex(entry, fields)
        if paper.title or paper.volume or paper.doi or paper.arxiv_id:  # physics and chemistry cite without titles
            aliases = re.findall(r"[^,\s]+", fields.get("ids", ""))
            papers += [paper, *(paper.model_copy(update={"key": alias}) for alias in aliases)]
        else:
            note(f"{origin}, line {(entry.start_line or 0) + 1}: {entry.key} has no title and was left out.")
    return papers


def _blank_unless_text(lines: re.Match[str]) -> str:
    """A line of a wrapped value may start with % too, and its closing brace is needed."""
    return "\n" * lines[0].count("\n") if lines[0].count("{") == lines[0].count("}") else lines[0]


def _fields(entry: Entry, strings: Mapping[str, str]) -> dict[str, str]:
    return {field.key.lower(): _joined(str(field.value), strings).strip() for field in entry.fields}


def _joined(value: str, strings: Mapping[str, str]) -> str:
    """A value such as `"Proc. " # icml`. The limit stops strings that are made of strings from growing without end."""
    texts = (
        part[1:-1] if part[:1] + part[-1:] in ('""', "{}") else strings.get(part.lower(), part)
        for part in map(str.strip, _operands(value))
    )
    return "".join(texts)[:_LONGEST_VALUE]


def _operands(value: str) -> Iterator[str]:
    depth, is_quoted, start = 0, False, 0
    for mark in re.finditer(r'\\.|[{}"#]', value) if "#" in value else ():
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0 and mark[0] == '"':
            is_quoted = not is_quoted
        elif depth == 0 and mark[0] == "#" and not is_quoted:
            yield value[start : mark.start()]
            start = mark.end()
    yield value[start:]


def _from_bibtex(entry: Entry, fields: dict[str, str]) -> Paper:
    def first(*names: str) -> str:
        return next((fields[name] for name in names if fields.get(name)), "")

    url = re.sub(r"\\url|[\\{}]", "", first("url") or (first("howpublished") if "://" in first("howpublished") else ""))
    doi = find_doi(first("doi")) or (find_doi(url) if "doi.org/" in url else "")
    eprint = first("eprint") if first("archiveprefix", "eprinttype").lower() in ("", "arxiv") else ""
    year = re.search(r"\d{4}", first("year", "date"))
    return Paper(
        key=entry.key,
        title=": ".join(from_latex(fields[name]) for name in ("title", "subtitle") if fields.get(name)),
        authors=read_authors(first("author", "editor")),
        year=int(year[0]) if year else None,
        venue=from_latex(first(*_VENUE_FIELDS)),
        kind=entry.entry_type.lower(),
        volume=from_latex(first("volume")),
        pages=re.sub(r"\s*[-–—]+\s*", "-", from_latex(first("pages"))),
        doi=doi,
        arxiv_id=find_arxiv_id(f"arxiv:{eprint}", eprint, doi, url, first("journal"), first("volume"), first("note")),
        url=one_line(url).partition(" ")[0],
        abstract=from_latex(first("abstract")),
        note=from_latex(first("annote", "annotation", "comment", "review")),
        sources=[LIBRARY],
        file=first("file", "pdf"),
    )


def parse_ris(text: str, origin: str, note: Note) -> list[Paper]:
    return _titled(map(_from_ris, _ris_entries(text)), origin, note)


def parse_medline(text: str, origin: str, note: Note) -> list[Paper]:
    """PubMed's export, which is RIS under other tags."""
    return parse_ris(_MEDLINE_TAG.sub(lambda tag: f"{_MEDLINE_AS_RIS.get(tag[1], 'ZZ')}  -", text), origin, note)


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
        " ".join(every("DO")),
        key=first("ID"),
        title=from_html(first("TI", "T1")),
        authors=[name.rstrip(",") for name in every("AU", "A1", "ED", "A2")],
        venue=first("JF", "T2", "JO", "BT", "JA", "PB"),
        volume=first("VL"),
        url=first("UR").partition(" ")[0],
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
