"""`arc skills`."""

from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.api import skills
from arc_jupyter.cli import options as shared
from arc_jupyter.cli.listing import print_listing, warn
from arc_jupyter.errors import BadInput
from arc_jupyter.skills.loader import read_short_text
from arc_jupyter.skills.signatures import SkillEntry

app = typer.Typer(help="List, edit and run skills. Every prompt is one.")


def _line(entry: SkillEntry) -> str:
    hint = f"\n{'':34}{entry.signature.argument_hint}".rstrip() if entry.signature else ""
    return f"  {entry.name:22} {entry.source:8} {entry.problem or entry.description}{hint}"


@app.callback(invoke_without_command=True)
def overview(context: typer.Context, as_json: shared.Json = False) -> None:
    if context.invoked_subcommand is None:
        list_skills(as_json)


@app.command("list")
def list_skills(as_json: shared.Json = False) -> None:
    """Show every skill, and where it comes from."""
    entries = skills.list_skills()
    lines = [
        "Skills that run alone (arc skills run NAME --dir DIR):",
        *(_line(entry) for entry in entries if entry.signature),
        "\nPrompts of the stages:",
        *(_line(entry) for entry in entries if not entry.signature),
    ]
    print_listing(entries, lines, as_json, "")


@app.command()
def show(name: str) -> None:
    """Print the copy of a skill that is in use."""
    typer.echo(read_short_text(skills.show_skill(name).path), nl=False)


@app.command()
def copy(
    name: str, user: Annotated[bool, typer.Option("--user", help="For all your projects, not only this one.")] = False
) -> None:
    """Copy a skill for editing. The copy is used from then on; an existing one is never replaced."""
    typer.echo(skills.copy_skill(name, "user" if user else "project"))


@app.command()
def validate(
    names: Annotated[list[str] | None, typer.Argument(help="Skills or workflow files. Default: every skill.")] = None,
) -> None:
    """Check skills and workflow files without running them. Exits with 1 if one has a problem."""
    if problems := skills.validate_skills(*names or []):
        warn(problems)
        raise typer.Exit(1)
    typer.echo("No problems.")


@app.command()
def run(
    name: Annotated[str, typer.Argument(help="A skill, or a workflow file (.yaml).")],
    directory: shared.Dir,
    parameters: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="NAME=VALUE", help="A parameter. Repeatable.")
    ] = None,
    study: Annotated[Path | None, typer.Option(help="A finished study, whose results and papers may be used.")] = None,
    mode: shared.Mode = None,
    effort: shared.Effort = None,
    executor: shared.Executor = None,
    library: shared.Library = None,
    max_tokens: shared.MaxTokens = None,
    max_cost: shared.MaxCost = None,
    other: shared.Set = None,
) -> None:
    """Run a skill, or a workflow of them. The results are written to DIR/output."""
    from arc_jupyter.cli.progress import console, run_in_terminal

    settings = shared.settings_from(
        other, mode=mode, effort=effort, executor=executor, library=library, max_tokens=max_tokens, max_cost=max_cost
    )
    opened = skills.open_skill_run(name, directory, dict(map(_assignment, parameters or [])), study=study, **settings)
    run_in_terminal(opened)
    for path in sorted((opened.directory / "output").iterdir()):
        console.print(f"  {path}")


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise BadInput(f"--param {text} has no value.", "Write it as --param NAME=VALUE.")
    return name.strip(), value
