"""One record and one citation key for each paper."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from arc_jupyter.literature.bibliographies import LIBRARY
from arc_jupyter.literature.names import is_preprint, surname
from arc_jupyter.literature.text import STOP_WORDS, title_key, words
from arc_jupyter.paper.markup import CITATION_KEY
from arc_jupyter.schema.literature import Paper

_LONGEST_KEY = 150
"""Once quoted, as it is in the name of a journal's file."""
_DISTINCTIVE_TITLE = 40
"""Shorter titles, such as "Deep learning", are shared by different works."""
_PUBLICATION = ("venue", "kind", "volume", "pages")


def _identities(paper: Paper) -> list[str]:
    title = title_key(paper.title)
    author = surname(paper.authors[0]) if paper.authors and len(title) < _DISTINCTIVE_TITLE else ""
    # Chapters often carry the DOI of their book, so a DOI identifies only together with the title's start.
    found = {"doi": paper.doi and f"{paper.doi} {title[:8]}", "arxiv": paper.arxiv_id, "title": f"{title} {author}"}
    return [f"{kind} {value}" for kind, value in found.items() if value.strip()]


def deduplicate(papers: Iterable[Paper]) -> list[Paper]:
    """Join records that share an identifier or a title, directly or through a third, in order of first appearance."""
    records = list(papers)
    parents = list(range(len(records)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_seen: dict[str, int] = {}
    for index, paper in enumerate(records):
        for identity in _identities(paper):
            parents[root(index)] = root(first_seen.setdefault(identity, index))
    groups: dict[int, list[Paper]] = {}
    for index, paper in enumerate(records):
        groups.setdefault(root(index), []).append(paper)
    return [_merged(edition) for group in groups.values() for edition in _editions(group)]


def _editions(group: list[Paper]) -> list[list[Paper]]:
    """What the user's library holds under several years is several works. Other records join the first."""
    years = [paper.year if LIBRARY in paper.sources else None for paper in group]
    editions: dict[int | None, list[Paper]] = {}
    for year, paper in zip(years, group, strict=True):
        editions.setdefault(year or next(filter(None, years), None), []).append(paper)
    return list(editions.values())


def _merged(group: list[Paper]) -> Paper:
    """The user's own entry leads, then a published version; the others fill what it lacks."""
    if len(group) == 1:
        return group[0]
    ordered = sorted(group, key=lambda paper: (not (LIBRARY in paper.sources and paper.key), is_preprint(paper)))
    filled = {name: value for paper in reversed(ordered) for name, value in paper if value}
    published = next((paper for paper in ordered if paper.venue), ordered[0])
    filled |= {name: getattr(published, name) for name in _PUBLICATION}
    filled["sources"] = list(dict.fromkeys(source for paper in ordered for source in paper.sources))
    return ordered[0].model_copy(update=filled)


def _readable_key(paper: Paper) -> str:
    author = surname(paper.authors[0]) if paper.authors else ""
    word = next((word for word in words(paper.title) if word not in STOP_WORDS), "")
    key = re.sub(r"[^a-z0-9]", "", f"{author}{paper.year or ''}{word}")[:50]
    return key if key[:1].isalpha() else f"paper{key}"


def _is_usable(key: str) -> bool:
    return len(quote(key)) <= _LONGEST_KEY and re.fullmatch(CITATION_KEY, key) is not None


def with_keys(papers: Sequence[Paper], taken: Iterable[str] = ()) -> list[Paper]:
    """A paper keeps its key if every export format can hold it; others get one such as `breiman2001random`."""
    used = {key.lower() for key in taken}
    repeats: Counter[str] = Counter()
    keyed = []
    for paper in papers:
        key = stem = paper.key if _is_usable(paper.key) else _readable_key(paper)
        while key.lower() in used:
            repeats[stem] += 1
            key = f"{stem}-{repeats[stem] + 1}"
        used.add(key.lower())
        keyed.append(paper.model_copy(update={"key": key}))
    return keyed
