"""`arc attach`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import console
from arc_jupyter.journal.progress import Event
from arc_jupyter.study import Study


@shared.takes_settings("sandbox")
def attach(
    settings: shared.Given,
    directory: shared.Folder,
    notebook: Annotated[Path, typer.Argument(help="Your notebook, whose cells call register(name, value).")],
    data: Annotated[list[Path] | None, typer.Option(help="A further file or folder that it opens. Repeatable.")] = None,
) -> None:
    """Run your notebook afresh on the study's data, and add what it registers. Needs no model."""

    def show(event: Event) -> None:
        console.print(event.text, style="dim", markup=False)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the kernel's container is stopped too
    attachment = Study(directory, **settings).attach(notebook, data=data or (), on_event=show)
    console.print(repr(attachment), markup=False)
