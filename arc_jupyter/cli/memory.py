"""What outlives a study: `arc lessons` and `arc wiki`."""

from collections import Counter
from typing import Annotated

import typer
from typer import Argument, Option

from arc_jupyter.api.memory import lessons, wiki
from arc_jupyter.cli.options import Json
from arc_jupyter.cli.progress import print_listing, warn
from arc_jupyter.memory.lessons import checked_lesson
from arc_jupyter.schema.memory import WikiPage

lessons_app = typer.Typer(help="List, edit, pin and delete the lessons that studies have learned.")
Id = Annotated[str, Argument(help="As `arc lessons` shows it.")]
Stages = Annotated[list[str] | None, Option("--stage", help="A stage that it applies to; repeatable.")]
wiki_app = typer.Typer(help="Search and tend the research wiki: papers, ideas, experiments, claims and gaps.")
PageId = Annotated[str, Argument(help="An id, as `arc wiki list` shows it.")]
Kind = Annotated[str | None, Option(help="paper, idea, experiment, claim or gap.")]


@lessons_app.callback(invoke_without_command=True)
def lessons_overview(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_lessons(as_json=as_json)


@lessons_app.command("list")
def list_lessons(
    stage: Annotated[str, Option(help="Only those that this stage's prompt would get.")] = "",
    topic: Annotated[str, Option(help="The study's topic, with --stage.")] = "",
    as_json: Json = False,
) -> None:
    """Show lessons, the weightiest first."""
    store = lessons()
    found = store.relevant(stage, topic) if stage else store.list()
    lines = (
        f"{lesson.id}  weight {store.weight(lesson, stage):.2f}{' (pinned)' if lesson.pinned else ''}  "
        f"{lesson.category}  {', '.join(lesson.stages) or 'every stage'}\n  {lesson.advice}"
        for lesson in found
    )
    print_listing(found, lines, as_json, f"No lessons to show from {store.folder}.")
    warn(store.problems())


@lessons_app.command()
def add(
    problem: Annotated[str, Argument(help="What went wrong.")],
    mitigation: Annotated[str, Argument(help="What to do next time.")],
    stages: Stages = None,
    severity: Annotated[float, Option(help="From 0 to 1.")] = 0.6,
    category: Annotated[str, Option(help="The kind of problem.")] = "pipeline",
) -> None:
    """Write a lesson of your own."""
    lesson = checked_lesson(
        problem=problem, mitigation=mitigation, stages=stages or [], severity=severity, category=category
    )
    added = lessons().add(lesson)
    print(f"Added {added[0].id}." if added else "There is a lesson on that problem already; edit it instead.")


@lessons_app.command()
def edit(
    lesson: Id,
    problem: Annotated[str | None, Option(help="What went wrong.")] = None,
    mitigation: Annotated[str | None, Option(help="What to do next time.")] = None,
    stages: Stages = None,
    severity: Annotated[float | None, Option(help="From 0 to 1.")] = None,
    category: Annotated[str | None, Option(help="The kind of problem.")] = None,
) -> None:
    """Change a lesson's fields, and print the path of its file."""
    store = lessons()
    given = {"problem": problem, "mitigation": mitigation, "stages": stages, "severity": severity, "category": category}
    store.edit(lesson, **{name: value for name, value in given.items() if value is not None})
    print(store.folder / f"{lesson}.toml")


@lessons_app.command()
def pin(lesson: Id) -> None:
    """Keep a lesson from ageing, and put it first in its stages."""
    lessons().pin(lesson)
    print(f"Pinned {lesson}.")


@lessons_app.command()
def unpin(lesson: Id) -> None:
    """Let a lesson age again."""
    lessons().pin(lesson, pinned=False)
    print(f"Unpinned {lesson}.")


@lessons_app.command()
def delete(lesson: Id) -> None:
    """Remove a lesson. The studies that taught it cannot teach it again."""
    lessons().delete(lesson)
    print(f"Deleted {lesson}.")


def _print_pages(pages: list[WikiPage], as_json: bool, empty: str) -> None:
    lines = (f"{page.id}  ({page.status})\n  {page.title}\n  {page.reason}".rstrip() for page in pages)
    print_listing(pages, lines, as_json, empty)
    warn(wiki().problems())


@wiki_app.callback(invoke_without_command=True)
def wiki_overview(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        store = wiki()
        counts = Counter(f"{page.kind}s" for page in store.pages())
        summary = {"folder": store.folder, "pages": counts.total(), **counts}
        summary |= {"edges": len(store.edges()), "banned": len(store.bans())}
        print_listing(summary, (f"{name:12}{value}" for name, value in summary.items()), as_json)
        warn(store.problems())


@wiki_app.command("list")
def list_pages(kind: Kind = None, as_json: Json = False) -> None:
    """Show every page."""
    _print_pages(wiki().pages(kind), as_json, "No pages yet.")


@wiki_app.command()
def search(words: list[str], kind: Kind = None, limit: int = 20, as_json: Json = False) -> None:
    """Find pages, best first."""
    _print_pages(wiki().search(" ".join(words), kind, limit), as_json, "No page matches.")


@wiki_app.command()
def show(page: PageId) -> None:
    """Print a page."""
    store = wiki()
    print(store.path(store.page(page)).read_text(encoding="utf-8-sig"))


@wiki_app.command()
def bans(as_json: Json = False) -> None:
    """Show the ideas that failed, with the reasons."""
    _print_pages(wiki().bans(), as_json, "No idea is banned.")


@wiki_app.command()
def lift(idea: PageId) -> None:
    """Allow a banned idea again."""
    wiki().lift(idea)
    print(f"Lifted the ban on {idea}.")


@wiki_app.command()
def link(source: PageId, edge: str, target: PageId) -> None:
    """Add a typed edge, such as PAPER extends PAPER."""
    wiki().link(source, edge, target)
    print(f"{source} {edge} {target}")


@wiki_app.command()
def pack(topic: Annotated[str, Argument()] = "") -> None:
    """Print the digest that a prompt on this topic gets."""
    print(wiki().query_pack(topic) or "No pages yet.")


@wiki_app.command()
def graph() -> None:
    """Print the nodes and edges as JSON."""
    print(wiki().graph().model_dump_json(indent=1))


@wiki_app.command()
def lint(as_json: Json = False) -> None:
    """Show what needs attention. Exits with 1 if a file is damaged or an edge is invalid."""
    findings = wiki().lint()
    lines = (f"{finding.check:12}{finding.page}  {finding.message}" for finding in findings)
    print_listing(findings, lines, as_json, "Nothing needs attention.")
    if any(finding.check in ("damaged", "bad_edge") for finding in findings):
        raise typer.Exit(1)
