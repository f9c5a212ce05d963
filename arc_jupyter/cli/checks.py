"""`arc verify`, `audit`, `citations`, `cascade` and `bench`. Each exits with 1 if its check fails."""

import json
from collections import Counter
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from arc_jupyter.cli.options import READING_RESULTS, Folder, Given, Json, takes_settings
from arc_jupyter.cli.progress import console, run_in_terminal
from arc_jupyter.schema.literature import CitationAudit
from arc_jupyter.settings import load_settings
from arc_jupyter.study import Study

if TYPE_CHECKING:
    from arc_jupyter.api.audit import AuditReport

_COLOURS = {"unsupported": "bold red", "unverifiable": "yellow", "supported": "green"}


def verify(
    directory: Folder,
    rerun: Annotated[bool, Option("--rerun", help="Also repeat the trials, and compare.")] = False,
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


@takes_settings("reviewer", "executor", *READING_RESULTS)
def audit(
    settings: Given,
    paper: Annotated[Path, Argument(help="The paper: Markdown, LaTeX, a notebook, PDF or Word.")],
    results: Annotated[
        list[Path] | None, Option(help="The measurements: CSV, Excel, Parquet, JSON and more. Repeatable.")
    ] = None,
    config: Annotated[Path | None, Option(help="The settings of the runs, as JSON.")] = None,
    show_all: Annotated[bool, Option("--all", help="List the supported claims too.")] = False,
    as_json: Json = False,
) -> None:
    """Check a paper's claims against its results and each other. Exits with 1 if any is unsupported."""
    from arc_jupyter.api.audit import audit as audit_paper

    report = audit_paper(paper, results or [], config, **settings)
    if as_json:
        print(report.model_dump_json(indent=1, exclude={"sources"}))
    else:
        _print_audit(report, show_all)
    raise typer.Exit(0 if report.passed else 1)


def _print_audit(report: "AuditReport", show_all: bool) -> None:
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


def citations(
    file: Annotated[Path, Argument(help="A BibTeX file, or a Markdown or LaTeX paper.")],
    bibliography: Annotated[Path | None, Option(help="The paper's BibTeX file, if it names none.")] = None,
    as_json: Json = False,
) -> None:
    """Check that references exist as cited, are not retracted, and support the sentences that cite them."""
    from arc_jupyter.api.checks import audit_references

    audit = audit_references(file, bibliography=bibliography)
    print(audit.model_dump_json(indent=1) if as_json else _citation_report(audit))
    if audit.failed or (audit.unchecked and load_settings().for_submission):
        raise typer.Exit(1)


def _citation_report(audit: CitationAudit) -> str:
    lines = []
    totals: Counter[str] = Counter()
    for citation in audit.citations:
        label = "UNCHECKED" if citation.action == "KEEP" and citation.check.status == "unchecked" else citation.action
        totals[label] += 1
        if label != "KEEP":
            lines += [f"{label} {citation.key}: {citation.title}", *(f"    {reason}" for reason in citation.reasons)]
    summary = ", ".join(f"{count} {label.lower()}" for label, count in totals.items())
    return "\n".join([*lines, *audit.notes, f"References: {summary}."])


def cascade(
    paper: Annotated[Path, Argument(help="A Markdown or LaTeX paper, or a notebook.")],
    results: Annotated[Path, Option(help="The results that it reports.")],
    directory: Annotated[Path, Option("--dir", help="Where the records and the report go.")],
    code: Annotated[Path | None, Option(help="The code that made the results.")] = None,
    share_code: Annotated[bool, Option("--share-code", help="Let a remote reviewer read that code.")] = False,
) -> None:
    """Audit the experiment's integrity, each claim, and the paper sentence by sentence."""
    from arc_jupyter.api.checks import cascade as run_cascade
    from arc_jupyter.assurance.records import BLOCKING

    given = {name: value for name, value in {"code": code, "share_code": share_code}.items() if value}
    audits = run_cascade(paper, results, directory, model=None, **given)
    for record in audits.records:
        print(f"{record.state} {record.name}: {record.summary}", *(f"    {item}" for item in record.findings), sep="\n")
    print(f"Report: {directory / 'readiness.md'}")
    if any(record.state in BLOCKING for record in audits.records):
        raise typer.Exit(1)


@takes_settings("mode", "sandbox")
def bench(
    settings: Given,
    folder: Annotated[Path, Argument(help="A folder of ARC-Bench manifests and rubrics.")],
    directory: Annotated[Path, Option("--dir", help="Where the studies and grades go.")] = Path("runs/bench"),
    topics: Annotated[list[str] | None, Option("--topic", help="A topic's id. Repeatable; default: all.")] = None,
    judge: Annotated[str, Option(help="The model that grades, as PROVIDER:MODEL. Default: the reviewer.")] = "",
    judges: Annotated[int, Option(min=1, max=5, help="Independent gradings of each topic.")] = 1,
    as_json: Json = False,
) -> None:
    """Run ARC-Bench topics and have a model grade them by their rubrics, which the studies never see."""
    from arc_jupyter.arc_bench.running import run_bench

    console.stderr = as_json
    reports = run_bench(folder, directory, topics or [], run_in_terminal, judge=judge, judges=judges, **settings)
    if as_json:
        print(json.dumps([report.model_dump() for report in reports], indent=2))
    else:
        columns = list(dict.fromkeys(name for report in reports for name in report.scores))
        table = Table("Topic", *columns, title="Model-judged scores")
        for label, group in [*((report.topic, [report]) for report in reports), ("Mean", reports)]:
            scores = ([score for report in group if (score := report.scores.get(name)) is not None] for name in columns)
            table.add_row(label, *(f"{fmean(known):.3f}" if known else "" for known in scores))
        console.print(table)
        for report in reports:
            review = f"The judges differ on {', '.join(report.needs_review)}." if report.needs_review else ""
            if report.failure or review:
                console.print(f"{report.topic}: {report.failure or review}", style="yellow")
    raise typer.Exit(int(any(report.failure for report in reports)))
