"""`arc skills`, and `arc meta`, which improves them."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arc_jupyter.api import skills
from arc_jupyter.api.memory import patches, propose_patches
from arc_jupyter.cli.options import Dir, Given, Json, assignments, takes_settings
from arc_jupyter.cli.progress import console, print_listing, run_in_terminal, warn
from arc_jupyter.memory.meta.proposals import objection, patch_diff, patch_hash
from arc_jupyter.schema.memory import SkillProposal
from arc_jupyter.skills.loader import read_short_text
from arc_jupyter.skills.signatures import SkillEntry

skills_app = typer.Typer(help="List, edit and run skills. Every prompt is one.")
meta_app = typer.Typer(help="Improve skills from the journals of past studies.", no_args_is_help=True)
Hash = Annotated[str, Argument(metavar="HASH", help="The diff's whole hash.")]


def _line(entry: SkillEntry) -> str:
    hint = f"\n{'':34}{entry.signature.argument_hint}".rstrip() if entry.signature else ""
    return f"  {entry.name:22} {entry.source:8} {entry.problem or entry.description}{hint}"


@skills_app.callback(invoke_without_command=True)
def overview(context: typer.Context, as_json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_skills(as_json)


@skills_app.command("list")
def list_skills(as_json: Json = False) -> None:
    """Show every skill, and where it comes from."""
    entries = skills.list_skills()
    lines = [
        "Skills that run alone (arc skills run NAME --dir DIR):",
        *(_line(entry) for entry in entries if entry.signature),
        "\nPrompts of the stages:",
        *(_line(entry) for entry in entries if not entry.signature),
    ]
    print_listing(entries, lines, as_json)


@skills_app.command()
def show(name: str) -> None:
    """Print the copy of a skill that is in use."""
    print(read_short_text(skills.show_skill(name).path), end="")


@skills_app.command()
def copy(
    name: str, user: Annotated[bool, Option("--user", help="For all your projects, not only this one.")] = False
) -> None:
    """Copy a skill for editing. The copy is used from then on; an existing one is never replaced."""
    print(skills.copy_skill(name, "user" if user else "project"))


@skills_app.command()
def validate(
    names: Annotated[list[str] | None, Argument(help="Skills or workflow files. Default: every skill.")] = None,
) -> None:
    """Check skills and workflow files without running them. Exits with 1 if one has a problem."""
    if problems := skills.validate_skills(*names or []):
        warn(problems)
        raise typer.Exit(1)
    print("No problems.")


@skills_app.command()
@takes_settings("mode", "effort", "executor", "library", "max_tokens", "max_cost")
def run(
    settings: Given,
    name: Annotated[str, Argument(help="A skill, or a workflow file (.yaml).")],
    directory: Dir,
    parameters: Annotated[list[str] | None, Option("--param", "-p", metavar="NAME=VALUE", help="Repeatable.")] = None,
    study: Annotated[Path | None, Option(help="A finished study, whose results and papers may be used.")] = None,
) -> None:
    """Run a skill, or a workflow of them. The results are written to DIR/output."""
    opened = skills.run_skill(name, directory, assignments("--param", parameters), study=study, run=False, **settings)
    run_in_terminal(opened)
    for path in sorted((opened.directory / "output").iterdir()):
        console.print(f"  {path}")


def _headline(proposal: SkillProposal) -> str:
    return f"{patch_hash(proposal)}  {proposal.trouble.skill}  {proposal.state}  {proposal.score}/10  {proposal.caveat}"


def _in_full(proposal: SkillProposal) -> str:
    evidence = "\n".join(f"- {entry}" for entry in proposal.trouble.evidence)
    parts = [_headline(proposal), patch_diff(proposal), f"Why: {proposal.rationale}", f"Evidence:\n{evidence}"]
    parts += [f"Reviewer: {proposal.review}", proposal.trial.summary if proposal.trial else "It was not tried."]
    parts += filter(None, [objection(proposal), "\n".join(proposal.log)])
    if proposal.state == "proposed":
        parts.append(f"To apply this diff: arc meta approve {patch_hash(proposal)}")
    return "\n\n".join(parts)


@meta_app.command()
def propose(studies: Annotated[list[Path] | None, Argument(help="Default: all of yours.")] = None) -> None:
    """Draft, score and try patches for skills that fail, stall or get overridden. Applies nothing."""
    proposals = propose_patches(studies or [])
    print("\n\n".join(map(_in_full, proposals)) or "Nothing new to propose. `arc meta list` shows earlier ones.")


@meta_app.command("list")
def list_proposals(as_json: Json = False) -> None:
    """Show every proposal."""
    store = patches()
    proposals = store.all()
    records = [{"hash": patch_hash(proposal), **proposal.model_dump()} for proposal in proposals]
    print_listing(records, map(_headline, proposals), as_json, "No proposals yet.")
    warn(store.problems())


@meta_app.command("show")
def show_proposal(name: Hash) -> None:
    """Print a proposal's diff, evidence and review."""
    print(_in_full(patches().get(name)))


@meta_app.command()
def approve(name: Hash) -> None:
    """Apply exactly this diff to your copy of the skill."""
    print(_headline(patches().approve(name)))


@meta_app.command()
def rollback(name: Hash) -> None:
    """Undo an applied diff."""
    print(_headline(patches().rollback(name)))
