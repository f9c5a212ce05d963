"""Cited papers, as BibTeX and as the entries of a reference list."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from unicodedata import normalize
from urllib.parse import quote

from arc_jupyter.paper import latex_text
from arc_jupyter.schema.literature import Paper

_MOST_AUTHORS = 10
_VENUE_FIELDS = {
    "article": "journal",
    "inproceedings": "booktitle",
    "incollection": "booktitle",
    "book": "publisher",
    "phdthesis": "school",
    "mastersthesis": "school",
    "techreport": "institution",
}


@dataclass(frozen=True)
class Reference:
    """Printed as: `before` *`venue`* `after` `link`."""

    before: str
    venue: str
    after: str
    link: str


def safe_url(url: str) -> str:
    """The address with nothing in it that a format could read as markup; empty unless it is a web address."""
    return quote(url, safe="/:?=&%#@+,;") if re.match(r"https?://", url, re.IGNORECASE) else ""


def bibtex_key(key: str) -> str:
    """natbib takes a key's first byte apart from the rest, so under pdflatex only ASCII may start one."""
    return re.sub(r"\A[^!-~]|[^-\w:./+]", lambda match: f"u{ord(match[0]):x}", key)


def short_authors(paper: Paper) -> str:
    """How a sentence names the paper: "Hoerl and Kennard", "Pedregosa et al."."""
    names = [author.partition(",")[0].strip() for author in paper.authors]
    if len(names) > 2 or "others" in names:
        return f"{names[0]} et al."
    return " and ".join(names) or paper.title


def alphabetical(paper: Paper) -> tuple[list[str], int, str]:
    names = [normalize("NFKD", name).casefold() for name in paper.authors or [paper.title]]
    return names, paper.year or 0, paper.title.casefold()


def cited_years(papers: Sequence[Paper]) -> dict[str, str]:
    """By key. Papers that would be cited alike get letters: 2020a, 2020b."""
    names = [(short_authors(paper), paper.year) for paper in papers]
    totals, seen, years = Counter(names), Counter[object](), {}
    for paper, name in zip(papers, names, strict=True):
        turns, letter = divmod(seen[name], len(ascii_lowercase))
        years[paper.key] = f"{paper.year or 'n.d.'}{ascii_lowercase[letter] * (turns + 1) if totals[name] > 1 else ''}"
        seen[name] += 1
    return years


def reference(paper: Paper, year: str = "") -> Reference:
    before = " ".join(_sentence(part) for part in (_author_list(paper), paper.title) if part)
    venue = _venue(paper)
    if venue and _VENUE_FIELDS.get(paper.kind) == "booktitle":
        before += " In"
    pages = re.sub(r"\s*[-–]+\s*", "–", paper.pages)
    place = ":".join(filter(None, (paper.volume, pages))) if paper.volume or not pages else f"pages {pages}"
    after = ", ".join(filter(None, (place, year or str(paper.year or ""))))
    if venue:
        return Reference(f"{before} ", venue, f", {after}." if after else ".", _link(paper))
    return Reference(before, "", f" {after}." if after else "", _link(paper))


def to_bibtex(papers: Iterable[Paper]) -> str:
    return "\n".join(_entry(paper) for paper in papers)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "。")) else f"{text}."


def _author_list(paper: Paper) -> str:
    names = [" ".join(reversed(author.split(", ", 1))) for author in paper.authors if author != "others"]
    if len(names) > _MOST_AUTHORS or "others" in paper.authors:
        return f"{', '.join(names[:_MOST_AUTHORS])}, et al."
    return " and ".join(names) if len(names) < 3 else f"{', '.join(names[:-1])}, and {names[-1]}"


def _venue(paper: Paper) -> str:
    return paper.venue or (f"arXiv:{paper.arxiv_id}" if paper.arxiv_id else "")


def _link(paper: Paper) -> str:
    if paper.doi:
        return safe_url(f"https://doi.org/{paper.doi}")
    return safe_url(f"https://arxiv.org/abs/{paper.arxiv_id}" if paper.arxiv_id else paper.url)


def _bibtex_name(author: str) -> str:
    """Braces keep BibTeX from splitting a name that is not "Family, Given", such as an organisation's."""
    name = latex_text.escape(author)
    return name if author == "others" or (author.count(",") == 1 and " and " not in author) else f"{{{name}}}"


def _entry(paper: Paper) -> str:
    venue = _venue(paper)
    kind = paper.kind if venue and paper.kind in _VENUE_FIELDS else "misc"
    fields = {
        "author": " and ".join(map(_bibtex_name, paper.authors)),
        "title": f"{{{latex_text.escape(paper.title)}}}",
        _VENUE_FIELDS.get(kind, "howpublished"): latex_text.escape(venue),
        "volume": latex_text.escape(paper.volume),
        "pages": re.sub(r"\s*(?:[-–]|\{\})+\s*", "--", latex_text.escape(paper.pages)),
        "year": str(paper.year or ""),
        "doi": quote(paper.doi, safe="/:;()<>[]+,=@*"),
        "url": "" if paper.doi else _link(paper),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{bibtex_key(paper.key)},\n{lines}}}\n"
