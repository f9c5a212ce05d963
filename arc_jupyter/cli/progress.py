"""What commands print: a study's progress as it runs, what its user can do next, and listings."""

import signal
import time
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from pydantic_core import to_json
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from arc_jupyter.errors import ArcError, AwaitingDecision, as_argument, for_study
from arc_jupyter.journal.generated import KEPT
from arc_jupyter.journal.history import History
from arc_jupyter.journal.live import Tracker
from arc_jupyter.journal.location import holds_study
from arc_jupyter.journal.progress import Event, step_label
from arc_jupyter.journal.status import Status

if TYPE_CHECKING:
    from arc_jupyter.study import Study

console = Console(markup=False, highlight=False, soft_wrap=True, emoji=False)


class _Display:
    def __init__(self, status: Status) -> None:
        self._stages = {stage.name: f"{stage.number:2}/{len(status.stages)} {stage.title}" for stage in status.stages}
        self._folder = status.directory
        self._tracker = Tracker(status.usage)
        self._started: float | None = None
        self._told: set[str] = set()
        self.spinner = Spinner("dots")

    def __call__(self, event: Event) -> None:
        self._tracker(event)
        progress = self._tracker.progress
        if event.kind == "stage_started":
            self._started = time.monotonic()
        elif event.kind == "note" and event.text not in self._told:
            self._told.add(event.text)
            place = self._stages.get(progress.stage, "")[:5]
            console.print(f"  {place:5} {for_study(event.text, self._folder)}", style="yellow")
        elif event.kind == "stage_done":
            took = "not applicable" if self._started is None else f"{time.monotonic() - self._started:.1f} s"
            console.print(Text.assemble(("✓ ", "green"), f"{self._stages[event.stage]:44}", (took, "dim")))
            self._started = None
        details = [", ".join(map(step_label, progress.steps[:4])), progress.summary]
        self.spinner.update(
            text=Text.assemble(self._stages.get(progress.stage, ""), "  ", (" · ".join(filter(None, details)), "dim"))
        )


def run_in_terminal(study: "Study") -> None:
    """Run to the end or the next decision, and exit with the status that says which."""
    # A scheduler's or supervisor's request to end must stop containers too, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = study.status()
    console.print(status.topic, style="bold")
    if status.replayed:
        console.print("Replaying model-written replies from a recorded run. The experiments really run.", style="cyan")
    elif status.went_live:
        console.print("This study began as a replay, and goes on with a live model.", style="cyan")
    elif not status.usage.calls and study.settings.executor:
        from arc_jupyter.api.estimate import estimate_line

        if line := estimate_line(study):
            console.print(line, style="dim")
    display = _Display(status)
    try:
        with Live(display.spinner, console=console, transient=True) if console.is_terminal else nullcontext():
            status = study.run(on_event=display)
    except KeyboardInterrupt:
        console.print(f"Stopped. Finished work is kept: arc resume {as_argument(status.directory)}")
        raise typer.Exit(130) from None
    except ArcError as error:
        if holds_study(study.directory) and study.status().state == "failed":
            error.remedy = _with_way_on(error.remedy, study.directory)
        raise
    finish(status)


def _with_way_on(remedy: str, study: Path) -> str:
    return remedy if "arc resume" in remedy else f"{remedy}\nThen go on with: arc resume {as_argument(study)}".strip()


def finish(status: Status) -> None:
    print_outlook(status)
    if status.decision:
        raise typer.Exit(AwaitingDecision.exit_status)


def print_outlook(status: Status, *, is_read: bool = False) -> None:
    """What was spent, and what the user can do next."""
    folder = as_argument(status.directory)
    if status.usage.summary:
        console.print(f"Spent{' live, after the replay' if status.went_live else ''}: {status.usage.summary}")
    if status.kept:
        console.print(f"Files that you edited are kept in {status.directory / KEPT}.")
    if decision := status.decision:
        console.print(f"Stage {decision.stage} ({decision.title}) waits for you. {decision.reason}", style="bold")
        answer = f"arc decide {folder} {decision.id}"
        if not is_read:
            console.print(f"  Read it:       arc show {folder} {decision.stage}")
        console.print(f"  Approve it:    {answer} approve")
        console.print(f'  Or redo it:    {answer} guide -m "WHAT TO CHANGE"')
        console.print("                 For reject, edit, rollback and abort: arc decide --help", style="dim")
        console.print(f"  Then go on:    arc resume {folder}")
    elif status.state == "failed" and status.failure:
        console.print(f"{status.failure.message}\n{_with_way_on(status.failure.remedy, status.directory)}", style="red")
    elif status.state == "aborted" and (stage := History(status.directory).frontier):
        console.print(f"The study was aborted. To take it up again: arc resume {folder} --rerun {stage.name}")
    elif status.state == "running":
        console.print(f"Another process is running it. To stop it: arc stop {folder}")
    elif status.state == "ready":
        console.print(f"Go on with: arc resume {folder}")
    else:
        done = sum(stage.state == "done" for stage in status.stages)
        console.print(f"{done} stages done: {status.paper or status.directory}", style="bold green")


def print_listing(records: object, lines: Iterable[str], as_json: bool, empty: str = "") -> None:
    print(to_json(records, indent=1).decode() if as_json else "\n".join(lines) or empty)


def warn(problems: Iterable[str]) -> None:
    for problem in problems:
        typer.echo(problem, err=True)
