"""Wiki pages as Markdown files, the edges that may join them, and what in them needs attention."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, get_args

import yaml

from arc_jupyter.journal.files import comments_in, digest
from arc_jupyter.memory.store import VERSION, normalized, require_version, terms
from arc_jupyter.schema.base import now
from arc_jupyter.schema.memory import LintFinding, PageKind, Relation, WikiPage

KINDS: tuple[PageKind, ...] = get_args(PageKind)
_ENDS: dict[Relation, tuple[tuple[PageKind, ...], tuple[PageKind, ...]]] = {
    "extends": (("paper",), ("paper",)),
    "contradicts": (("paper",), ("paper",)),
    "supersedes": (("paper",), ("paper",)),
    "addresses_gap": (("paper", "idea"), ("gap",)),
    "inspired_by": (("idea",), ("paper",)),
    "tested_by": (("idea", "claim"), ("experiment",)),
    "supports": (("experiment",), ("claim", "idea")),
    "invalidates": (("experiment",), ("claim", "idea")),
}
RELATIONS = tuple(_ENDS)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$(.*)\Z", re.DOTALL | re.MULTILINE)
_UNRESOLVED_DAYS = 14
_SPARSE_CHARACTERS = 40
_NEW_PAPERS = 5
_NEW_FAILURES = 3


class IndexedPage(NamedTuple):
    page: WikiPage
    title_terms: frozenset[str]
    terms: frozenset[str]
    created: float
    """Sorts much faster than the page's own date."""


def page_id(kind: PageKind, title: str, scope: str = "") -> str:
    """The same for the same title, whichever study writes it, unless `scope` sets it apart."""
    slug = "-".join(re.findall(r"[^\W_]+", normalized(title)))[:40].rstrip("-")
    return f"{kind}-{slug}-{digest(normalized(title), scope)[:8]}"


def edge_problem(source: WikiPage, relation: Relation, target: WikiPage) -> str:
    """Why these pages cannot have this edge; empty if they can."""
    sources, targets = _ENDS[relation]
    if source.id == target.id:
        return f"{source.id} cannot be linked to itself."
    if source.kind in sources and target.kind in targets:
        return ""
    return (
        f"{relation} leads from {' or '.join(sources)} to {' or '.join(targets)}, not {source.kind} to {target.kind}."
    )


def inert(text: str) -> str:
    """Text that Markdown viewers show as it is, with no HTML, link, embedded image or runnable block."""
    return re.sub(r"([\\<\[`~])", r"\\\1", text)


def read_page(path: Path) -> IndexedPage:
    """A note without front matter is a page too, titled by its file name."""
    text = path.read_text(encoding="utf-8-sig")
    parts = _FRONT_MATTER.match(text)
    front = (yaml.safe_load(parts[1]) or {}) if parts else {}
    if not isinstance(front, dict):
        raise ValueError("its front matter is not a list of properties")
    require_version(path, front.pop("version", VERSION))
    links = {relation: _targets(front.pop(relation)) for relation in RELATIONS if relation in front}
    page = WikiPage.model_validate(
        {"title": path.stem, "created": path.stat().st_mtime}
        # Obsidian leaves a cleared property as null.
        | {name: value for name, value in front.items() if value is not None or name not in WikiPage.model_fields}
        | {"id": path.stem, "kind": path.parent.name.removesuffix("s"), "links": links}
        | {"body": (parts[2] if parts else text).strip("\n")}
    )
    everything = " ".join([page.title, page.body, page.reason, *page.themes])
    return IndexedPage(page, terms(page.title), terms(everything), page.created.timestamp())


def _targets(links: object) -> list[str]:
    """Ids from `"[[folder/id|label]]"`, or from the nested list that YAML makes of it when it is not quoted."""
    if isinstance(links, list):
        return [target for link in links for target in _targets(link)]
    return [re.split(r"[|#]", str(links).strip("[] "))[0].rpartition("/")[2]] if links else []


def page_text(page: WikiPage, before: str = "") -> str:
    """`before` is the text that it replaces, whose comments stay."""
    parts = _FRONT_MATTER.match(before)
    comments = comments_in(parts[1], yaml.safe_load) if parts else ""
    front: dict[str, object] = {"version": VERSION, "status": page.status}
    front |= page.model_dump(exclude={"id", "kind", "body", "links"}, exclude_defaults=True)
    for relation, targets in page.links.items():
        front[relation] = [f"[[{target}]]" for target in targets]
    return f"---\n{comments}{yaml.safe_dump(front, allow_unicode=True, sort_keys=False)}---\n\n{page.body}\n"


def lint_pages(pages: Sequence[WikiPage]) -> list[LintFinding]:
    by_id = {page.id: page for page in pages}
    incoming: dict[str, set[str]] = defaultdict(set)
    findings = []
    for page in pages:
        for relation, targets in page.links.items():
            for target in targets:
                if problem := edge_problem(page, relation, by_id[target]) if target in by_id else f"No page {target}.":
                    findings.append(LintFinding(check="bad_edge", page=page.id, message=problem))
                else:
                    incoming[target].add(relation)
    for page in pages:
        findings += _page_findings(page, incoming[page.id])
    return [*findings, *_ideation(pages)]


def _page_findings(page: WikiPage, incoming: set[str]) -> Iterator[LintFinding]:
    if not incoming and not any(page.links.values()):
        yield LintFinding(check="orphan", page=page.id, message="No edge leads to or from it.")
    unresolved = page.kind == "claim" and page.status in ("open", "inconclusive")
    if unresolved and now() - page.created > timedelta(days=_UNRESOLVED_DAYS):
        yield LintFinding(check="stale_claim", page=page.id, message=f"Unresolved for over {_UNRESOLVED_DAYS} days.")
    if {"supports", "invalidates"} <= incoming:
        yield LintFinding(check="conflict", page=page.id, message="It is both supported and invalidated.")
    if page.kind == "idea" and page.status == "open" and not page.links.get("tested_by"):
        yield LintFinding(check="untested", page=page.id, message="No experiment has tested it.")
    if page.kind != "claim" and len(page.body) < _SPARSE_CHARACTERS:
        yield LintFinding(check="sparse", page=page.id, message="It has almost no text.")


def _ideation(pages: Sequence[WikiPage]) -> Iterator[LintFinding]:
    """Counts what has come since the newest idea that has not failed."""
    latest = max((page.created for page in pages if page.kind == "idea" and not page.banned), default=None)
    recent = [page for page in pages if latest is None or page.created > latest]
    papers, failures = sum(page.kind == "paper" for page in recent), sum(page.banned for page in recent)
    if papers >= _NEW_PAPERS or failures >= _NEW_FAILURES:
        yield LintFinding(check="ideate", message=f"{papers} new papers and {failures} failed ideas: try `arc ideas`.")
