"""`arc branch`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import console
from arc_jupyter.study import Study


def branch(
    directory: shared.Folder,
    new: Annotated[Path, typer.Argument(help="A new folder for the branch.")],
    after: Annotated[str, typer.Option(metavar="STAGE", help="The last stage that both share, by name or number.")],
) -> None:
    """Start a second study that shares this one's work up to a stage. Runs nothing and asks no model."""
    Study(directory).branch(new, after=after)
    console.print(f"{new} shares the work up to {after}. Go on with: arc resume {shlex.quote(str(new))}", markup=False)
