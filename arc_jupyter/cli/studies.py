"""Running studies: `arc demo`, `run`, `resume`, `stop`, `record`, `branch`, `compare`, `batch`, `stages` and `mcp`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from arc_jupyter.cli.options import LIVE, READING_RESULTS, Dir, Folder, Given, takes_settings
from arc_jupyter.cli.progress import console, finish, run_in_terminal
from arc_jupyter.errors import AwaitingDecision, as_argument
from arc_jupyter.study import Study


@takes_settings("mode", "sandbox")
def demo(
    settings: Given,
    directory: Dir = Path("runs/demo"),
    recording: Annotated[str, Option(help="Another recording: a bundled one's name, or a path.")] = "demo",
) -> None:
    """Replay a recorded study with no key, network or Docker. Its experiments really run."""
    run_in_terminal(Study(directory, recording=recording, **settings))


@takes_settings(*LIVE, "effort", "library", "sandbox", "data", "code", "results", "figures", *READING_RESULTS)
def run(settings: Given, topic: Annotated[str, Argument(help="The research question.")], directory: Dir) -> None:
    """Take a question through all 23 stages, to the end or to the next decision."""
    run_in_terminal(Study(directory, topic, **settings))


@takes_settings(*LIVE, "library", "sandbox")
def resume(
    settings: Given,
    directory: Folder,
    rerun: Annotated[str | None, Option(metavar="STAGE", help="Do this stage, and those after it, again.")] = None,
    guidance: Annotated[str, Option(help="What the stage named by --rerun should do differently.")] = "",
    live: Annotated[bool, Option("--live", help="Pay a live model to go on where a replay stops.")] = False,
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


def stop(directory: Folder) -> None:
    """Ask the process that runs a study to stop. Finished work is kept."""
    console.print("Asked the study to stop." if Study(directory).stop() else "The study is not running.")


def record(directory: Folder, to: Annotated[Path, Argument(help="A folder for the recording.")]) -> None:
    """Save a study's model replies, literature replies and decisions, for `arc demo --recording`."""
    console.print(str(Study(directory).record(to)))


def branch(
    directory: Folder,
    new: Annotated[Path, Argument(help="A new folder for the branch.")],
    after: Annotated[str, Option(metavar="STAGE", help="The last stage that both share, by name or number.")],
) -> None:
    """Start a second study that shares this one's work up to a stage. Runs nothing and asks no model."""
    Study(directory).branch(new, after=after)
    console.print(f"{new} shares the work up to stage {after}. Go on with: arc resume {as_argument(new)}")


def compare(directories: Annotated[list[Path], Argument(help="Two studies or more.")]) -> None:
    """Show studies side by side: their hypotheses, verdicts and headline results."""
    from arc_jupyter.api.comparing import compare_studies

    compared = compare_studies(*directories)
    table = Table(show_lines=True)
    for name in ("", *compared.columns):
        table.add_column(Text(name), overflow="fold")
    for row in compared.itertuples():
        table.add_row(*map(Text, row))
    console.print(table)


def batch(
    file: Annotated[Path, Argument(help="Topics and settings, as YAML or CSV.")],
    directory: Annotated[Path, Option("--dir", help="The batch's folder. An existing batch is resumed.")],
    jobs: Annotated[int, Option("--jobs", "-j", help="Studies at once.")] = 2,
    scheduler: Annotated[str, Option(envvar="ARC_SCHEDULER", help="A Dask scheduler to run them on.")] = "",
) -> None:
    """Run many studies under papermill: one executed notebook each, and a summary that compares them."""
    from arc_jupyter.api.batch import batch as run_batch

    def announce(name: str, error: str) -> None:
        console.print(f"✗ {name}: {error}" if error else f"✓ {name}", style="red" if error else "green")

    states = list(run_batch(file, directory, jobs=jobs, scheduler=scheduler, on_done=announce)["state"])
    console.print(f"{states.count('done')} of {len(states)} studies done: {directory / 'summary.ipynb'}", style="bold")
    if set(states) - {"done"}:
        raise typer.Exit(1 if set(states) - {"done", "awaiting_input"} else AwaitingDecision.exit_status)


@takes_settings("mode", "library")
def stages(
    settings: Given,
    directory: Dir,
    topic: Annotated[str | None, Argument(help="The research question of a new study.")] = None,
    recording: Annotated[str | None, Option(help="A recording to replay: demo, or a path.")] = None,
) -> None:
    """Run a study stage by stage under papermill, leaving one executed notebook for each attempt."""
    from arc_jupyter.api.papermill import run_stage_by_stage

    study = Study(directory, topic, recording=recording, **settings)
    run_stage_by_stage(study, lambda notebook: console.print(f"✓ {notebook}", style="green"))
    finish(study.status())


def mcp(
    root: Annotated[Path, Option(exists=True, file_okay=False, help="What is served. No path may leave it.")] = Path(),
) -> None:
    """Serve studies, decisions, audits and the wiki to an agent, over standard input and output."""
    from arc_jupyter.mcp.server import build_server

    build_server(root.resolve()).run()
