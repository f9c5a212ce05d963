"""`arc report`."""

from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import run_in_terminal


@shared.takes_settings("data", "sandbox", "figures", "columns", "minimize", "maximize")
def report(
    settings: shared.Given,
    results: Annotated[Path, typer.Argument(help="Your notebook, or your results as CSV, Parquet or Excel.")],
    directory: shared.Dir,
    title: Annotated[str, typer.Option(help="The report's title.")] = "",
) -> None:
    """Turn your notebook, or a table of results, into a PDF with tables and figures. Needs no model."""
    from arc_jupyter.api.report import open_report

    run_in_terminal(open_report(results, directory, title, settings))
