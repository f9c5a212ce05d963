"""`arc report`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import run_in_terminal


@shared.takes_settings("data", "sandbox", "figures", "columns", "minimize", "maximize", "primary_metric")
def report(
    settings: shared.Given,
    results: Annotated[list[Path], typer.Argument(help="Your notebook, or your results: files or a folder.")],
    directory: shared.Dir,
    title: Annotated[str, typer.Option(help="The report's title.")] = "",
) -> None:
    """Turn your notebook, or a table of results, into a PDF with tables and figures. Needs no model."""
    from arc_jupyter.api.report import open_report
    from arc_jupyter.evidence.readers.results.choices import AmbiguousResults

    try:
        study = open_report(results, directory, title, settings)
    except AmbiguousResults as error:
        raise error.for_command(shlex.join(["arc", *sys.argv[1:]])) from None
    run_in_terminal(study)
