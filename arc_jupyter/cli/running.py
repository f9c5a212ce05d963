"""`arc demo`, `run`, `resume` and `stop`."""

from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import console, run_in_terminal
from arc_jupyter.study import Study


def demo(
    directory: shared.Dir = Path("runs/demo"),
    mode: shared.Mode = None,
    sandbox: shared.Sandbox = None,
    recording: Annotated[str, typer.Option(help="Another recording: a bundled one's name, or a path.")] = "demo",
    other: shared.Set = None,
) -> None:
    """Replay a recorded study with no key, network or Docker. Its experiments really run."""
    run_in_terminal(Study(directory, recording=recording, **shared.settings_from(other, mode=mode, sandbox=sandbox)))


@shared.takes_settings(
    *shared.LIVE,
    "effort",
    "library",
    "sandbox",
    "data",
    "code",
    "results",
    "figures",
    "columns",
    "minimize",
    "maximize",
)
def run(
    settings: shared.Given,
    topic: Annotated[str, typer.Argument(help="The research question.")],
    directory: shared.Dir,
) -> None:
    """Take a question through all 23 stages, to the end or to the next decision."""
    run_in_terminal(Study(directory, topic, **settings))


@shared.takes_settings(*shared.LIVE, "library", "sandbox")
def resume(
    settings: shared.Given,
    directory: shared.Folder,
    rerun: Annotated[
        str | None, typer.Option(metavar="STAGE", help="Do this stage, and those after it, again.")
    ] = None,
    guidance: Annotated[str, typer.Option(help="What the stage named by --rerun should do differently.")] = "",
    live: Annotated[bool, typer.Option("--live", help="Pay a live model to go on where a replay stops.")] = False,
) -> None:
    """Go on with a study. No finished call or trial is repeated."""
    if guidance and not rerun:
        raise typer.BadParameter("--guidance needs --rerun STAGE.")
    if live:
        settings["live"] = True
    study = Study(directory, **settings)
    if rerun:
        study.rerun(rerun, guidance)
    run_in_terminal(study)


def stop(directory: shared.Folder) -> None:
    """Ask the process that runs a study to stop. Finished work is kept."""
    console.print("Asked the study to stop." if Study(directory).stop() else "The study is not running.")
