"""`arc rebut`."""

from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import run_in_terminal


@shared.takes_settings(*shared.LIVE, "effort", "code", "data", "sandbox")
def rebut(
    settings: shared.Given,
    paper: Annotated[Path, typer.Argument(help="Markdown, LaTeX, or a finished study's folder.")],
    reviews: Annotated[list[Path], typer.Argument(help="Text files or e-mails with the reviews, as they came.")],
    directory: shared.Dir,
    limit: Annotated[int, typer.Option(help="The venue's limit on each reply.")],
    unit: Annotated[str, typer.Option(help="characters or words.")] = "characters",
    per_reviewer: Annotated[bool, typer.Option("--per-reviewer", help="One reply to each reviewer.")] = False,
    evidence: Annotated[list[Path] | None, typer.Option(help="Text with new results you confirm. Repeatable.")] = None,
    results: Annotated[Path | None, typer.Option(help="A table of new results that you confirm.")] = None,
    approve: Annotated[list[str] | None, typer.Option(help="A promise that the reply may make. Repeatable.")] = None,
    draft: Annotated[list[Path] | None, typer.Option(help="Your own reply, to be gated. One for each box.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="End after the issue board and the strategy.")] = False,
    run_requests: Annotated[bool, typer.Option("--run-requests", help="Run what the reviewers ask for.")] = False,
    after: Annotated[Path | None, typer.Option(help="The folder of your reply in the round before.")] = None,
) -> None:
    """Answer reviews within a limit: nothing invented, nothing over-promised, nothing left out."""
    from arc_jupyter.api import rebut as api

    settings = {"results": results} | settings
    study = api.rebut(
        paper,
        reviews,
        directory,
        limit=limit,
        unit=unit,
        per_reviewer=per_reviewer,
        evidence=evidence or (),
        approve=approve or (),
        draft=draft or (),
        quick=quick,
        run_requests=run_requests,
        after=after,
        run=False,
        **settings,
    )
    run_in_terminal(study)
