"""From your results and your text to a paper, with no model: `arc report`, `attach`, `export` and `suggestions`."""

import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arc_jupyter.cli.options import READING_RESULTS, Dir, Folder, Given, Json, takes_settings
from arc_jupyter.cli.progress import console, run_in_terminal
from arc_jupyter.paper.source.parts import label_of
from arc_jupyter.study import Study

_SENTENCES_SHOWN = 10
_COLOURS = {"+": "green", "-": "red"}


@takes_settings("data", "sandbox", "figures", *READING_RESULTS, "primary_metric")
def report(
    settings: Given,
    results: Annotated[list[Path], Argument(help="Your notebook, or your results: files or a folder.")],
    directory: Dir,
    title: Annotated[str, Option(help="The report's title.")] = "",
) -> None:
    """Turn your notebook, or a table of results, into a PDF with tables and figures. Needs no model."""
    from arc_jupyter.api.report import report as open_report
    from arc_jupyter.evidence.readers.results.choices import AmbiguousResults

    try:
        study = open_report(results, directory, title=title, run=False, **settings)
    except AmbiguousResults as error:
        raise error.for_command(shlex.join(["arc", *sys.argv[1:]])) from None
    run_in_terminal(study)


@takes_settings("sandbox")
def attach(
    settings: Given,
    directory: Folder,
    notebook: Annotated[Path, Argument(help="Your notebook, whose cells call register(name, value).")],
    data: Annotated[list[Path] | None, Option(help="A further file or folder that it opens. Repeatable.")] = None,
) -> None:
    """Run your notebook afresh on the study's data, and add what it registers. Needs no model."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the kernel's container is stopped too
    study = Study(directory, **settings)
    attachment = study.attach(notebook, data=data or (), on_event=lambda event: console.print(event.text, style="dim"))
    console.print(repr(attachment))


@takes_settings("reviewer")
def export(
    settings: Given,
    directory: Folder,
    to: Annotated[list[str] | None, Option(metavar="FORMAT", help="Also zip, docx or html. Repeatable.")] = None,
    read: Annotated[bool, Option("--read", help="First have the reviewer read the new sentences.")] = False,
    as_json: Json = False,
) -> None:
    """Build paper/ from manuscript.md. Needs no model, and makes no stage stale."""
    report = Study(directory, **settings).export(to or (), read=read)
    if as_json:
        print(report.model_dump_json(indent=2))
        return
    console.print(f"Exported {directory / 'paper' / 'paper.pdf'}: {report.pages} pages, {report.words:,} words.")
    for file in report.files:
        if file.path.endswith((".zip", ".docx", ".html")):
            console.print(f"Exported {directory / file.path}.")
    if read and not report.unread:
        console.print("Every sentence has been read.")
    for note in report.notes:
        console.print(f"! {note}", style="yellow")
    _list("Numbers that you typed, printed and not traced:", report.untraced, len(report.untraced))
    _list("Unread sentences, whose claims are unchecked until you export with --read:", report.unread, _SENTENCES_SHOWN)


def _list(heading: str, items: list[str], most: int) -> None:
    if items:
        more = [f"and {len(items) - most} more; --json lists all"] if items[most:] else []
        console.print(heading, style="yellow")
        console.print("\n".join(f"  {item}" for item in (*items[:most], *more)))


def suggestions(
    directory: Folder,
    accept: Annotated[list[int] | None, Option(metavar="ID", help="Put it into manuscript.md.")] = None,
    refuse: Annotated[list[int] | None, Option(metavar="ID", help="Keep your version.")] = None,
    returned: Annotated[
        Path | None,
        Option("--from", exists=True, dir_okay=False, help="A co-author's copy of paper.docx or manuscript.md."),
    ] = None,
) -> None:
    """Show the changes that a model or a co-author suggests for your text, and accept or refuse them."""
    manuscript = Study(directory).manuscript
    if returned:
        left = manuscript.take_back(returned)
        _list("Changes that cannot be suggested. Make them yourself, if you want them:", left, len(left))
    for answer, done, numbers in ((manuscript.accept, "Accepted", accept), (manuscript.refuse, "Refused", refuse)):
        for number in numbers or ():
            answer(number)
            console.print(f"{done} {number}.")
    waiting = manuscript.suggestions
    for suggestion in waiting:
        console.print(f"\n{suggestion.id}. {suggestion.by} would change {label_of(suggestion.part)}", style="bold")
        for line in suggestion.diff.splitlines()[3:]:
            console.print(line, style=_COLOURS.get(line[:1], "dim"))
    console.print("\nAnswer with --accept ID or --refuse ID." if waiting else "No suggestion is waiting.")
