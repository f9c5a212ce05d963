"""Whether cited works exist as cited: DOI at Crossref, title at OpenAlex, id at arXiv, title at Semantic Scholar."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import together
from arc_jupyter.literature.names import OTHERS, is_placeholder, is_preprint, names_a_venue, same_person, same_venue
from arc_jupyter.literature.services import arxiv, crossref, openalex, semanticscholar
from arc_jupyter.literature.text import is_arxiv_doi, same_title, title_similarity
from arc_jupyter.literature.web import CouldNotCheck, Lookup, Web, open_web
from arc_jupyter.schema.base import now
from arc_jupyter.schema.literature import CitationCheck, Paper
from arc_jupyter.settings import Settings

_AUTHORS_COMPARED = 50
"""Services cut longer lists short, and so do people."""

SAME_WORK, RESEMBLES = 0.8, 0.5
_SECONDS = 300
_AT_ONCE = 16
_INDEXED_KINDS = ("article", "inproceedings", "conference")


def _few(names: list[str]) -> str:
    return "; ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _implausibilities(cited: Paper) -> list[str]:
    """What is wrong on its face. Next year is allowed for work in press."""
    problems = []
    if cited.year and cited.year > now().year + 1:
        problems.append(f"The year {cited.year} lies in the future.")
    if placeholders := [name for name in cited.authors if is_placeholder(name)]:
        problems.append(f"The authors include a placeholder: {_few(placeholders)}.")
    return problems


def share_authors(cited: Paper, record: Paper) -> bool:
    """Whether most cited authors are on record. True if either names none."""
    names = [name for name in cited.authors[:_AUTHORS_COMPARED] if name != OTHERS]
    return not (names and record.authors) or 2 * len(_missing(names, record.authors)) <= len(names)


def _missing(names: list[str], among: list[str]) -> list[str]:
    return [name for name in names if not any(same_person(name, other) for other in among)]


def _author_problem(cited: Paper, record: Paper) -> str:
    names = [name for name in cited.authors if name != OTHERS]
    if not names or not record.authors:
        return ""
    if not same_person(names[0], record.authors[0]):
        return f"The first author is {record.authors[0]}, not {names[0]}."
    if max(len(names), len(record.authors)) > _AUTHORS_COMPARED:
        return ""
    if strangers := _missing(names, record.authors):
        return f"Not among the authors on record: {_few(strangers)}."
    if OTHERS not in cited.authors and len(names) < len(record.authors):
        return f"The record has {len(record.authors)} authors, but {len(names)} are cited without 'and others'."
    return ""


def _year_problem(cited: Paper, record: Paper) -> str:
    if not cited.year or not record.year:
        return ""
    # A preprint is revised, and published, in the years after its first version.
    latest = record.year + (3 if is_preprint(record) else 1)
    earliest = record.year - (3 if is_preprint(cited) and not is_preprint(record) else 1)
    return "" if earliest <= cited.year <= latest else f"The year is {record.year}, not {cited.year}."


def _venue_problem(cited: Paper, record: Paper) -> str:
    if names_a_venue(cited) and names_a_venue(record) and not same_venue(cited.venue, record.venue):
        return f"It appeared in {record.venue}, not in {cited.venue}."
    return ""


def _differences(cited: Paper, record: Paper) -> list[str]:
    """Other spellings of the same facts are no differences."""
    title = "" if same_title(cited.title, record.title) else f"The title on record is “{record.title}”."
    found = [title, _author_problem(cited, record), _year_problem(cited, record), _venue_problem(cited, record)]
    return [problem for problem in found if problem]


def _only_a_preprint(cited: Paper, record: Paper) -> bool:
    """Whether the citation claims a publication that this record does not show."""
    return (
        names_a_venue(cited)
        and is_preprint(record)
        and (not record.doi or is_arxiv_doi(record.doi) or not record.arxiv_id)
    )


@dataclass
class _Inquiry:
    """What the services have said so far of one cited work."""

    web: Web
    cited: Paper
    records: list[Paper] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    async def ask(self, lookup: Lookup) -> list[Paper] | None:
        """None if the service could not be asked."""
        try:
            found = await self.web.papers(lookup)
        except CouldNotCheck as gap:
            self.gaps.append(gap.message)
            return None
        self.records += found
        return found

    def similarity(self, record: Paper) -> float:
        return title_similarity(self.cited.title, record.title)

    def is_the_work(self, record: Paper) -> bool:
        if self.similarity(record) >= SAME_WORK:
            # Where a book is not listed, a review of it or a namesake often is.
            return _is_indexed(self.cited) or share_authors(self.cited, record)
        authored = bool(self.cited.authors and record.authors) and share_authors(self.cited, record)
        return authored and self.similarity(record) >= RESEMBLES

    @property
    def match(self) -> Paper | None:
        """Of the versions of the work, the one that the citation describes best."""
        cited = self.cited

        def distance(record: Paper) -> tuple[bool, int, bool, float]:
            faults = len(_differences(cited, record)) + _only_a_preprint(cited, record)
            return not share_authors(cited, record), faults, not names_a_venue(record), -self.similarity(record)

        return min(filter(self.is_the_work, self.records), key=distance, default=None)

    @property
    def confirmed(self) -> bool:
        match = self.match
        return match is not None and not _differences(self.cited, match) and not _only_a_preprint(self.cited, match)

    def weigh_identifier(self, label: str, found: list[Paper] | None) -> None:
        if found == []:
            self.conflicts.append(f"The {label} is not registered.")
        elif found and found[0].title and not self.is_the_work(found[0]):
            self.conflicts.append(f"The {label} names another paper, “{found[0].title}”.")

    async def look_up(self) -> None:
        cited = self.cited
        if cited.doi and not is_arxiv_doi(cited.doi):
            found = await self.ask(crossref.by_doi(cited.doi))
            if found == []:
                found = await self.ask(crossref.at_any_registry(cited.doi))
            self.weigh_identifier(f"DOI {cited.doi}", found)
        if not self.confirmed:
            await self.ask(openalex.by_title(cited.title))
        if cited.arxiv_id and not (self.confirmed and self._knows_arxiv_id()):
            self.weigh_identifier(f"arXiv id {cited.arxiv_id}", await self.ask(arxiv.by_id(cited.arxiv_id)))
        if not self.confirmed:
            await self.ask(semanticscholar.by_title(cited.title))

    def _knows_arxiv_id(self) -> bool:
        return any(record.arxiv_id == self.cited.arxiv_id and self.is_the_work(record) for record in self.records)

    async def is_retracted(self, match: Paper) -> bool:
        """Crossref and OpenAlex each miss some retractions, so the one that has not spoken is asked too."""
        if match.retracted or not match.doi or is_arxiv_doi(match.doi):
            return match.retracted
        for lookup in (crossref.by_doi(match.doi), openalex.by_doi(match.doi)):
            if not any(record.doi == match.doi and lookup.service.name in record.sources for record in self.records):
                await self.ask(lookup)
        return any(record.retracted for record in self.records if record.doi == match.doi)

    @property
    def unanswered(self) -> str:
        return "; ".join(dict.fromkeys(self.gaps))


async def _found(inquiry: _Inquiry, match: Paper) -> CitationCheck:
    cited = inquiry.cited
    problems = [*_implausibilities(cited), *inquiry.conflicts, *_differences(cited, match)]
    if _only_a_preprint(cited, match) and not inquiry.gaps:
        problems.append(f"It is cited as published in {cited.venue}, but only a preprint is on record.")
    if retracted := await inquiry.is_retracted(match):
        problems.insert(0, "It has been retracted.")
    detail = [*problems] or [f"Found at {match.sources[0]}."]
    if inquiry.gaps:
        detail.append(f"Not everything could be checked: {inquiry.unanswered}.")
    status = "suspicious" if problems else "verified"
    return CitationCheck(key=cited.key, status=status, detail=" ".join(detail), record=match, retracted=retracted)


def _is_indexed(cited: Paper) -> bool:
    """Whether the services can be expected to list the work, as they cannot a web page, a report or a manual."""
    return cited.kind in _INDEXED_KINDS or bool(cited.doi or cited.arxiv_id)


def _not_found(inquiry: _Inquiry) -> CitationCheck:
    cited = inquiry.cited
    problems = [*_implausibilities(cited), *inquiry.conflicts]
    nearest = max(inquiry.records, key=inquiry.similarity, default=None)
    if inquiry.gaps or not _is_indexed(cited):
        why = inquiry.unanswered or f"the services list few works of the kind @{cited.kind}, and not this one"
        detail = " ".join([*problems, f"Could not check: {why}."])
        return CitationCheck(
            key=cited.key, status="suspicious" if problems else "unchecked", detail=detail, conclusive=False
        )
    if nearest and inquiry.similarity(nearest) >= RESEMBLES:
        detail = " ".join([f"No service has this title; the nearest is “{nearest.title}”.", *problems])
        return CitationCheck(key=cited.key, status="suspicious", detail=detail)
    detail = " ".join(["Every service answered, and none has this work.", *problems])
    return CitationCheck(key=cited.key, status="hallucinated", detail=detail)


async def check_citations(journal: Journal, settings: Settings, papers: Sequence[Paper]) -> list[CitationCheck]:
    """A verdict for each paper, in order. An outage gives "unchecked", and is asked about again on the next run."""
    lanes = asyncio.Semaphore(_AT_ONCE)  # so that the deadline leaves finished verdicts, not many half-done ones
    async with open_web(journal, settings, _SECONDS) as web:

        async def check(paper: Paper) -> CitationCheck:
            if not paper.title:
                detail = "Could not check: the entry has no title."
                return CitationCheck(key=paper.key, status="unchecked", detail=detail, conclusive=False)
            inquiry = _Inquiry(web, paper)
            async with lanes:
                await inquiry.look_up()
                return await _found(inquiry, match) if (match := inquiry.match) else _not_found(inquiry)

        return await together(map(check, papers))
