"""`arc status`, `show`, `verify` and `record`."""

from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli.options import Folder, Json
from arc_jupyter.cli.progress import console, print_outlook
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import as_yaml
from arc_jupyter.journal.status import read_status
from arc_jupyter.study import Study
from arc_jupyter.workflows.opening import notice_for

_STYLES = {"done": "green", "failed": "red", "running": "cyan", "stale": "yellow"}


def status(directory: Folder, as_json: Json = False) -> None:
    """Show where a study stands. Exits 0 for any study that it can read."""
    current = read_status(directory.absolute())
    current.notice = notice_for(current.directory)
    if as_json:
        print(current.model_dump_json(indent=2))
        return
    console.print(f"{current.topic}\n{current.state.replace('_', ' ')}", style="bold")
    for stage in current.stages:
        again = f" ({stage.attempts} attempts)" if stage.attempts > 1 else ""
        line = f"{stage.number:3} {stage.name:22} {stage.state.replace('_', ' ')}{again}"
        console.print(line, style=_STYLES.get(stage.state, "dim"))
    if current.notice:
        console.print(current.notice, style="yellow")
    print_outlook(current)


def show(
    directory: Folder,
    stage: Annotated[str, typer.Argument(help="The stage's name or number.")],
    attempt: Annotated[int | None, typer.Option(help="An earlier attempt.")] = None,
) -> None:
    """Print a stage's output as YAML. Save it, change it, and hand it back with `arc decide ... edit --file`."""
    result = Study(directory).show(stage, attempt)
    if result.output is None:
        raise BadInput(f"Stage {result.number} ({result.name}) has no output: it is {result.state}.")
    for note in result.notes:
        print("#", *note.split())
    print(as_yaml(result.output), end="")


def verify(
    directory: Folder,
    rerun: Annotated[bool, typer.Option("--rerun", help="Also repeat the trials, and compare.")] = False,
    as_json: Json = False,
) -> None:
    """Recompute a finished study's hashes and checks. Exits 1 and names whatever is stale."""
    verification = Study(directory).verify(rerun=rerun)
    if as_json:
        print(verification.model_dump_json(indent=2))
    else:
        for line in verification.passed:
            console.print(f"✓ {line}", style="green")
        for line in verification.problems:
            console.print(f"✗ {line}", style="red")
        for line in verification.notes:
            console.print(f"! {line}", style="yellow")
    raise typer.Exit(0 if verification.ok else 1)


def record(directory: Folder, to: Annotated[Path, typer.Argument(help="A folder for the recording.")]) -> None:
    """Save a study's model replies, literature replies and decisions, for `arc demo --recording`."""
    console.print(str(Study(directory).record(to)), markup=False)
