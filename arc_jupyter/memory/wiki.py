"""The research wiki: a folder of linked Markdown pages. Code adds to a page's text and never rewrites it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import DamagedFile, digest, write_whole
from arc_jupyter.memory.pages import (
    KINDS,
    RELATIONS,
    IndexedPage,
    edge_problem,
    inert,
    lint_pages,
    page_id,
    page_text,
    read_page,
)
from arc_jupyter.memory.store import FileStore, shortened, terms, writing
from arc_jupyter.schema.base import now
from arc_jupyter.schema.memory import Graph, GraphEdge, GraphNode, LintFinding, PageKind, Status, WikiPage

# With the headings and the count of omitted failures, these stay under 8,000 characters.
_BUDGETS = {
    "Direction": 300,
    "Gaps": 1200,
    "Clusters": 1600,
    "Failed ideas": 1400,
    "Papers": 1800,
    "Relations": 900,
    "Unknowns": 500,
}
_GIVE_WAY_TO_FAILURES = ("Papers", "Clusters", "Relations")
_RELATIONS_FIRST: tuple[PageKind, ...] = ("experiment", "idea", "paper", "claim", "gap")


@lru_cache(maxsize=8)
def _shelves(folder: Path) -> dict[str, FileStore[IndexedPage]]:
    return {kind: FileStore(folder / f"{kind}s", ".md", read_page) for kind in KINDS}


class Wiki:
    def __init__(self, home: Path) -> None:
        self.folder = home.expanduser().absolute() / "wiki"
        self._shelves = _shelves(self.folder)

    def pages(self, kind: str | None = None) -> list[WikiPage]:
        return sorted((item.page for item in self._indexed(kind)), key=lambda page: page.id)

    def page(self, name: str) -> WikiPage:
        for shelf in self._shelves.values():
            path = shelf.folder / f"{name}.md"
            if path.parent == shelf.folder and path.is_file():
                return shelf.load(path).page
        raise BadInput(f"The wiki has no page {name!r}.", "`arc wiki search WORDS` shows ids.")

    def path(self, page: WikiPage) -> Path:
        return self._shelves[page.kind].folder / f"{page.id}.md"

    def problems(self) -> list[str]:
        """A sentence for each file that is left out."""
        return [problem for shelf in self._shelves.values() for problem in shelf.problems()]

    def edges(self) -> list[GraphEdge]:
        return _valid_edges(self.pages())

    def bans(self, exclude_study: str = "") -> list[WikiPage]:
        return [page for page in self.pages("idea") if page.banned and page.judged_by != (exclude_study or None)]

    def search(self, query: str, kind: str | None = None, limit: int = 20) -> list[WikiPage]:
        """Pages that hold any of the words, best first. Rare words and words in the title count for more."""
        wanted, everything = terms(query), self._indexed(kind)
        # Pages that match alike are scored once, which is four times as fast in a large wiki.
        matches: dict[tuple[frozenset[str], frozenset[str]], list[WikiPage]] = defaultdict(list)
        for item in everything:
            if found := wanted & item.terms:
                matches[found, found & item.title_terms].append(item.page)
        holders: Counter[str] = Counter()
        for (found, _), pages in matches.items():
            holders.update(dict.fromkeys(found, len(pages)))
        rarity = {term: math.log(1 + len(everything) / count) for term, count in holders.items()}

        def rank(match: tuple[frozenset[str], frozenset[str]]) -> tuple[float, list[str], list[str]]:
            found, in_title = match
            score = math.fsum(rarity[term] * (1.5 if term in in_title else 1) for term in found)
            return -score, sorted(found), sorted(in_title)

        best = (page for match in sorted(matches, key=rank) for page in sorted(matches[match], key=lambda p: p.id))
        return list(islice(best, max(limit, 0)))

    def query_pack(self, topic: str = "", exclude_study: str = "") -> str:
        """What the wiki knows, in at most 8,000 characters for a prompt. Empty if it knows nothing."""
        wanted = terms(topic)
        by_kind = {}
        for kind in KINDS:
            items = sorted(self._indexed(kind), key=lambda item: (-len(wanted & item.terms), -item.created))
            by_kind[kind] = [item.page for item in items if not exclude_study or item.page.studies != [exclude_study]]
        return _query_pack(topic, by_kind)

    def lint(self) -> list[LintFinding]:
        damaged = [LintFinding(check="damaged", message=problem) for problem in self.problems()]
        return damaged + lint_pages(self.pages())

    def graph(self) -> Graph:
        pages = self.pages()
        nodes = [GraphNode(id=p.id, kind=p.kind, title=p.title, status=p.status, banned=p.banned) for p in pages]
        return Graph(nodes=nodes, edges=_valid_edges(pages))

    def write(
        self,
        kind: PageKind,
        title: str,
        text: str = "",
        *,
        study: str = "",
        scope: str = "",
        status: Status = "open",
        reason: str = "",
        themes: Sequence[str] = (),
    ) -> str:
        """Add an entry to the page with this title, creating it if need be, and return its id.

        An entry that the page has had already changes nothing, so a person's later edits stand.
        """
        if not title.strip():
            raise BadInput("A wiki page needs a title.", "Give one.")
        page = WikiPage(id=page_id(kind, title, scope), kind=kind, title=" ".join(title.split()))
        entry = digest(text, study, status, reason, themes)[:10]
        with writing(self.folder):
            try:
                page = self.page(page.id) if self.path(page).exists() else page
            except DamagedFile:  # it may hold a person's edit, and `problems` reports it
                return page.id
            if entry in page.recorded:
                return page.id
            page.recorded.append(entry)
            if (addition := inert(text.strip())) not in page.body:
                page.body = f"{page.body}\n\n{addition}".lstrip("\n")
            page.themes = list(dict.fromkeys([*page.themes, *themes]))
            page.studies = sorted({*page.studies, study} - {""})
            if _replaces(page, status, study):
                page.status, page.reason, page.judged_by = status, reason, study
            self._save(page, f"recorded as {page.status}" + (f" by study {study}" if study else ""))
        return page.id

    def link(self, source: str, relation: str, target: str) -> None:
        if relation not in RELATIONS:
            raise BadInput(f"There is no edge named {relation!r}.", f"Edges: {', '.join(RELATIONS)}.")
        with writing(self.folder):
            page = self.page(source)
            if problem := edge_problem(page, relation, self.page(target)):
                raise BadInput(problem, "Choose another edge, or other pages.")
            if target not in (targets := page.links.setdefault(relation, [])):
                targets.append(target)
                self._save(page, f"{relation} [[{target}]]")

    def lift(self, name: str) -> None:
        """Allow a banned idea again. Its page keeps the outcome and the reason."""
        with writing(self.folder):
            page = self.page(name)
            if not page.banned:
                raise BadInput(f"{name} is not banned.", "`arc wiki bans` lists the ideas that are.")
            page.lifted = True
            self._save(page, "ban lifted")

    def _indexed(self, kind: str | None = None) -> list[IndexedPage]:
        if kind and kind not in KINDS:
            raise BadInput(f"There is no kind of page named {kind!r}.", f"Kinds: {', '.join(KINDS)}.")
        return [item for name in ([kind] if kind else KINDS) for item in self._shelves[name].items()]

    def _save(self, page: WikiPage, change: str) -> None:
        path = self.path(page)
        write_whole(path, page_text(page, path.read_text(encoding="utf-8-sig") if path.exists() else ""))
        with (self.folder / "log.md").open("a", encoding="utf-8") as log:
            log.write(f"- {now():%Y-%m-%d %H:%M:%S} UTC [[{page.id}]] {change}\n")


def _replaces(page: WikiPage, status: Status, study: str) -> bool:
    """A study may revise its own verdict, but it takes a measured outcome to replace another's."""
    measured = ("positive", "negative", "mixed")
    return status != "open" and (status in measured or page.status not in measured or page.judged_by == study)


def _valid_edges(pages: Iterable[WikiPage]) -> list[GraphEdge]:
    by_id = {page.id: page for page in pages}
    return [
        GraphEdge(source=page.id, relation=relation, target=target)
        for page in by_id.values()
        for relation, targets in page.links.items()
        for target in targets
        if target in by_id and not edge_problem(page, relation, by_id[target])
    ]


def _query_pack(topic: str, pages: Mapping[PageKind, Sequence[WikiPage]]) -> str:
    """The pages of each kind come most relevant first. Entries are dropped whole, and failed ideas go last."""
    if not any(pages.values()):
        return ""
    failures = [
        f"{shortened(page.title, 200)} — {shortened(page.reason, 200)}" for page in pages["idea"] if page.banned
    ]
    entries: dict[str, Iterable[str]] = {
        "Direction": [shortened(topic, 290)] if topic.strip() else [],
        "Gaps": (shortened(page.title, 240) for page in pages["gap"]),
        "Clusters": _clusters(pages["paper"]),
        "Failed ideas": failures,
        "Papers": (shortened(page.title, 200) for page in pages["paper"]),
        "Relations": _relations(pages),
        "Unknowns": (shortened(page.title, 240) for page in (*pages["idea"], *pages["claim"]) if _unsettled(page)),
    }
    budgets = _budgets(sum(len(_line(failure)) for failure in failures))
    sections = {name: list(_fitting(entries[name], budget)) for name, budget in budgets.items()}
    if omitted := len(failures) - len(sections["Failed ideas"]):
        sections["Failed ideas"].append(_line(f"({omitted} more are left out; they are banned too)"))
    return "\n".join(f"## {name}\n{''.join(lines)}" for name, lines in sections.items() if lines)


def _budgets(failures_size: int) -> dict[str, int]:
    budgets = dict(_BUDGETS)
    for name in _GIVE_WAY_TO_FAILURES:
        given = min(budgets[name], max(0, failures_size - budgets["Failed ideas"]))
        budgets[name] -= given
        budgets["Failed ideas"] += given
    return budgets


def _line(entry: str) -> str:
    return f"- {entry}\n"


def _fitting(entries: Iterable[str], budget: int) -> Iterator[str]:
    for line in map(_line, entries):
        budget -= len(line)
        if budget < 0:
            return
        yield line


def _unsettled(page: WikiPage) -> bool:
    return page.status in ("open", "inconclusive")


def _clusters(pages: Sequence[WikiPage]) -> Iterator[str]:
    titles = defaultdict(list)
    for page in pages:
        for theme in page.themes:
            titles[theme].append(page.title)
    for theme, members in titles.items():
        yield f"{shortened(theme, 100)} ({len(members)}): {'; '.join(shortened(title, 80) for title in members[:3])}"


def _relations(pages: Mapping[PageKind, Sequence[WikiPage]]) -> Iterator[str]:
    titles = {page.id: page.title for kind in pages for page in pages[kind]}
    for page in chain.from_iterable(pages[kind] for kind in _RELATIONS_FIRST):
        for relation, targets in page.links.items():
            for target in filter(titles.__contains__, targets):
                yield f"{shortened(page.title, 80)} → {relation} → {shortened(titles[target], 80)}"
