"""`arc audit`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_jupyter.cli import options

if TYPE_CHECKING:
    from arc_jupyter.api.audit import AuditReport

_COLOURS = {"unsupported": "bold red", "unverifiable": "yellow", "supported": "green"}


def audit(
    paper: Annotated[Path, typer.Argument(help="The paper: Markdown, LaTeX, a notebook, PDF or Word.")],
    results: Annotated[
        list[Path] | None, typer.Option(help="The measurements: CSV, Excel, Parquet, JSON and more. Repeatable.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="The settings of the runs, as JSON.")] = None,
    column: options.Columns = None,
    minimize: options.Minimize = None,
    maximize: options.Maximize = None,
    reviewer: Annotated[str | None, typer.Option(help="The model that reads the paper, as PROVIDER:MODEL.")] = None,
    executor: Annotated[str | None, typer.Option(help="The model that reads it if no reviewer is set.")] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List the supported claims too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check a paper's claims against its results and each other. Exits with 1 if any is unsupported."""
    from arc_jupyter.api.audit import audit as audit_paper

    settings = options.settings_from(
        None, columns=column, minimize=minimize, maximize=maximize, executor=executor, reviewer=reviewer
    )
    report = audit_paper(paper, results or [], config, **settings)
    if as_json:
        print(report.model_dump_json(indent=1, exclude={"sources"}))
    else:
        _show(report, show_all)
    raise typer.Exit(0 if report.passed else 1)


def _show(report: "AuditReport", show_all: bool) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
    for verdict in ("supported", "unverifiable", "unsupported") if show_all else ("unverifiable", "unsupported"):
        for _, alike in groupby(report.with_verdict(verdict), key=lambda each: each.model_dump(exclude={"claim"})):
            finding, *others = alike
            claims = [each.claim for each in (finding, *others)]
            place = f"{finding.file or report.paper}:{finding.line}: "
            console.print(Text.assemble(place, (verdict, _COLOURS[verdict])))
            sentence = Text(f"  {finding.text}")
            sentence.highlight_words(claims, _COLOURS[verdict])
            console.print(sentence)
            details = {
                "claimed:  ": ", ".join(claims),
                "measured: " if finding.query else "computed: ": finding.measured,
                "query:    ": finding.query,
                "": finding.explanation,
            }
            console.print("".join(f"  {label}{text}\n" for label, text in details.items() if text))
    for note in report.notes:
        console.print(note)
    counts = ", ".join(f"{len(report.with_verdict(verdict))} {verdict}" for verdict in _COLOURS)
    console.print(f"{counts}." if report.findings or report.unread else "The paper makes no claim that can be checked.")
