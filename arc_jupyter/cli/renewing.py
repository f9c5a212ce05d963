"""`make record`: renewing one recording, or reporting how well it fits. It is for maintainers, so `arc` lacks it."""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.api.renewing import check_recording, renew_recording
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.progress import Event
from arc_jupyter.journal.recording import folder_of


def record(
    name: Annotated[str, typer.Argument(help="A bundled recording's name, or a recording's folder.")],
    check: Annotated[bool, typer.Option("--check", help="Only report what no longer fits. Needs no model.")] = False,
    prompts: Annotated[bool, typer.Option("--prompts", help="Also renew replies whose prompt has changed.")] = False,
    start: Annotated[str, typer.Option("--from", metavar="STAGE", help="Renew every reply from here on.")] = "",
    again: Annotated[str, typer.Option(metavar="STAGE", help="The same, and forget what earlier tries got.")] = "",
    work: Annotated[Path, typer.Option(help="Where paid replies wait until the end.")] = Path("runs/record"),
) -> None:
    """Ask the live model for the replies of a recording that no longer fit. Run it again to resume."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    label = folder_of(name).name
    try:
        if check:
            _report(name, label)
            return
        done = renew_recording(
            name, work / label, prompts=prompts, start=start, again=again, listener=partial(_show, label)
        )
    except ArcError as error:
        _say(label, f"NOT RENEWED. {error}\nWhat was paid for is kept: run this command again, in place of arc resume.")
        raise typer.Exit(error.exit_status) from None
    counts = f"{len(done.kept)} steps kept, {len(done.renewed)} renewed, {len(done.dropped)} dropped"
    _say(label, f"WRITTEN: {counts}. The run is in {done.study}")


def _report(name: str, label: str) -> None:
    fit = check_recording(name)
    if fit.other_prompts:
        _say(label, f"{len(fit.other_prompts)} replies answer another prompt: {', '.join(fit.other_prompts)}")
    if fit.unknown_prompts:
        _say(label, f"{len(fit.unknown_prompts)} replies have no hash of their prompt.")
    if fit.stopped:
        _say(label, fit.stopped)
    elif not fit.other_prompts and not fit.unknown_prompts:
        _say(label, "Every reply answers today's prompt.")


def _show(label: str, event: Event) -> None:
    if event.kind == "step_started" and event.live:
        _say(label, f"asking for {event.step}")
    elif event.kind == "stage_done":
        _say(label, f"✓ {event.stage}")
    elif event.kind == "note":
        _say(label, event.text)


def _say(label: str, text: str) -> None:
    """Each line names its recording, since several are renewed side by side."""
    print("".join(f"{label}: {line}\n" for line in text.splitlines()), end="", flush=True)


if __name__ == "__main__":
    typer.run(record)
