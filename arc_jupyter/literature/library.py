"""The user's own library: BibTeX, RIS, MEDLINE and CSL-JSON files, PDFs, and folders of them."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from arc_jupyter.errors import BadInput
from arc_jupyter.literature.bibliographies import (
    LIBRARY,
    Note,
    parse_bibtex,
    parse_csl_json,
    parse_medline,
    parse_ris,
    read_source,
)
from arc_jupyter.literature.merge import deduplicate, with_keys
from arc_jupyter.literature.names import read_authors
from arc_jupyter.literature.text import find_arxiv_id, find_doi, from_latex, one_line, title_key
from arc_jupyter.paper.markup import with_citation_keys
from arc_jupyter.paper.pdf import open_pdf, page_texts
from arc_jupyter.schema.literature import Paper

_PARSERS = {".ris": parse_ris, ".nbib": parse_medline, ".json": parse_csl_json}
BIBLIOGRAPHY_SUFFIXES = (".bib", ".bibtex", ".biblatex", *_PARSERS)
_TITLE_ZONE = 400
"""A title is printed within this many characters of the top; further down, it is a mention of another paper."""


def read_library(paths: Iterable[Path], note: Note = warnings.warn) -> list[Paper]:
    """Every paper once, under a unique key. `note` hears of entries and PDFs that cannot be used."""
    files = [file for path in paths for file in _files(path.expanduser())]
    pdfs = [file.resolve() for file in files if file.suffix.lower() == ".pdf"]
    papers = [paper for file in files if file.suffix.lower() != ".pdf" for paper in read_entries(file, note)]
    papers = _titled(papers, note)
    attached = {paper.file for paper in papers}
    unattached = {title_key(paper.title): paper for paper in papers if not paper.file}
    first_pages: dict[str, str] = {}
    for pdf in pdfs:
        if str(pdf) in attached:
            continue
        try:
            first_pages[str(pdf)] = "".join(page_texts(pdf, first=1))
            papers.append(_paper_of(pdf, first_pages[str(pdf)], unattached))
        except BadInput:
            note(f"{pdf.name} was left out: the PDF is missing, damaged or locked.")
    return with_keys(deduplicate(_without_banners(papers, first_pages)))


def _without_banners(papers: list[Paper], first_pages: dict[str, str]) -> list[Paper]:
    """A line that heads different PDFs is their publisher's, and would join them. Their files' names stand in."""
    headed: dict[str, set[str]] = defaultdict(set)
    for paper in (paper for paper in papers if not paper.key):
        headed[title_key(paper.title)].add(first_pages[paper.file])
    return [
        paper
        if paper.key or len(headed[title_key(paper.title)]) == 1
        else paper.model_copy(update={"title": Path(paper.file).stem})
        for paper in papers
    ]


def with_library_keys(text: str, bibliographies: Iterable[Path], library: list[Paper]) -> str:
    """Markdown that cites by an alias, a duplicate's key or one that no export can hold, with the library's keys."""
    keys = {(title_key(paper.title), paper.year): paper.key for paper in library}
    entries = (entry for file in bibliographies for entry in read_entries(file, lambda _: None))
    renamed = {entry.key: key for entry in entries if (key := keys.get((title_key(entry.title), entry.year)))}
    return with_citation_keys(text, renamed | {paper.key: paper.key for paper in library})


def papers_from_bibtex(text: str) -> list[Paper]:
    """Papers from pasted BibTeX. Any broken entry refuses the whole, so that the person can mend it at once."""
    problems: list[str] = []
    papers = _titled(parse_bibtex(text, "The pasted text", problems.append), problems.append)
    if problems or not papers:
        raise BadInput(
            " ".join(problems) or "The pasted text holds no BibTeX entry.",
            "Paste entries such as @article{key, title = {…}, author = {…}, year = {…}}.",
        )
    return with_keys(deduplicate(paper.model_copy(update={"file": ""}) for paper in papers))


def _titled(papers: list[Paper], note: Note) -> list[Paper]:
    for paper in papers:
        if not paper.title:
            note(f"{paper.key} has no title and was left out.")
    return [paper for paper in papers if paper.title]


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise BadInput(f"The library {path} does not exist.", "Name a BibTeX file, a PDF or a folder of them.")
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in (*BIBLIOGRAPHY_SUFFIXES, ".pdf"))
    if not files:
        raise BadInput(
            f"The library folder {path} holds no .bib, .ris, .nbib, .json or .pdf file.",
            "Export your library as BibTeX.",
        )
    return files


def read_entries(file: Path, note: Note) -> list[Paper]:
    """One bibliography as it stands: every entry under its own key, with its PDF if that is found."""
    papers = _PARSERS.get(file.suffix.lower(), parse_bibtex)(read_source(file), file.name, note)
    if not papers:
        note(f"{file.name} holds no usable entry. Export the library as BibTeX, or as RIS in a file named .ris.")
    keyed = iter(with_keys([paper for paper in papers if not paper.key], taken=(paper.key for paper in papers)))
    papers = [paper if paper.key else next(keyed) for paper in papers]
    return [paper.model_copy(update={"file": _attachment(paper.file, file.parent)}) for paper in papers]


def _attachment(field: str, folder: Path) -> str:
    """The first PDF that exists in a `file` field, which Zotero and JabRef write as `label:path:type;…`."""
    for part in re.split(r"(?<!\\)[:;]", field):
        name = re.sub(r"\\([:;_&\\])", r"\1", part.strip())
        # Mendeley writes an address, or LaTeX without the first slash.
        for path in (folder / name, Path("/", unquote(name).lstrip("/")), Path("/", from_latex(part))):
            if path.suffix.lower() == ".pdf" and path.is_file():
                return str(path.resolve())
    return ""


def _paper_of(pdf: Path, first_page: str, entries: dict[str, Paper]) -> Paper:
    """The entry that the PDF is named after or whose title heads it; failing that, a record of its own."""
    top = title_key(first_page[:_TITLE_ZONE])
    named = [paper for paper in entries.values() if paper.key.lower() == pdf.stem.lower()]
    titled = [paper for title, paper in entries.items() if top.startswith(title) or (len(title) > 25 and title in top)]
    if entry := max(named or titled, key=lambda paper: len(paper.title), default=None):
        return entry.model_copy(update={"file": str(pdf)})
    return _described(pdf, first_page)


def _described(path: Path, first_page: str) -> Paper:
    """A record from the PDF alone. Its stored title counts only if it is printed, as many are left over from drafts."""
    with open_pdf(path, any_length=True) as document:
        stored = document.get_metadata_dict()
    title = one_line(stored.get("Title", ""))
    trusted = bool(title_key(title)) and title_key(title) in title_key(first_page)
    first_line = next((one_line(line) for line in first_page.splitlines() if title_key(line)), path.stem)
    return Paper(
        key="",
        title=title if trusted else first_line[:200],
        authors=read_authors(stored.get("Author", "")) if trusted else [],
        doi=find_doi(first_page),
        arxiv_id=find_arxiv_id(first_page),
        sources=[LIBRARY],
        file=str(path),
    )
