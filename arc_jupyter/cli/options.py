"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from arc_jupyter.errors import BadInput

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Dir = Annotated[Path, typer.Option("--dir", help="The study's folder. An existing study is resumed.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Mode = Annotated[
    str | None,
    typer.Option(help="full-auto, gate-only, copilot, thorough, step-by-step, pre-experiment or post-experiment."),
]
Effort = Annotated[str | None, typer.Option(help="lite, balanced, max or beast.")]
Executor = Annotated[str | None, typer.Option(help="The model that does the work, as PROVIDER:MODEL.")]
Reviewer = Annotated[str | None, typer.Option(help="The model that reviews it, best from another family.")]
Library = Annotated[list[Path] | None, typer.Option(help="A BibTeX file, a PDF, or a folder of them. Repeatable.")]
Sandbox = Annotated[str | None, typer.Option(help="docker, bubblewrap, or none to run generated code unisolated.")]
MaxTokens = Annotated[int | None, typer.Option(help="Hard cap on the study's tokens.")]
MaxCost = Annotated[float | None, typer.Option(help="Hard cap on the study's cost, in US dollars.")]
Data = Annotated[list[Path] | None, typer.Option(help="Your data file or folder. Repeatable.")]
Code = Annotated[str | None, typer.Option(help="Your code base, a file that defines trial(), or a script's command.")]
Results = Annotated[Path | None, typer.Option(help="Your finished results; no experiment runs.")]
Figures = Annotated[list[Path] | None, typer.Option("--figure", help="A finished figure of yours. Repeatable.")]
Columns = Annotated[list[str] | None, typer.Option("--column", help="ROLE=COLUMN in your results. Repeatable.")]
Minimize = Annotated[list[str] | None, typer.Option(help="A metric where lower is better. Repeatable.")]
Maximize = Annotated[list[str] | None, typer.Option(help="A metric where higher is better. Repeatable.")]
PrimaryMetric = Annotated[str | None, typer.Option(help="The metric that leads the report.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting. Repeatable.")]
Given = dict[str, Any]

LIVE = ("mode", "executor", "reviewer", "max_tokens", "max_cost")
_OPTIONS: dict[str, object] = {
    "mode": Mode,
    "effort": Effort,
    "executor": Executor,
    "reviewer": Reviewer,
    "library": Library,
    "sandbox": Sandbox,
    "max_tokens": MaxTokens,
    "max_cost": MaxCost,
    "data": Data,
    "code": Code,
    "results": Results,
    "figures": Figures,
    "columns": Columns,
    "minimize": Minimize,
    "maximize": Maximize,
    "primary_metric": PrimaryMetric,
}


def settings_from(assignments: list[str] | None, **options: Any) -> dict[str, Any]:
    """The settings that were really given."""
    from arc_jupyter.settings import load_settings

    given = {name: value for name, value in options.items() if value not in (None, [])}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise BadInput(f"--set {assignment} has no value.", "Write it as --set NAME=VALUE.")
        given[name.strip().replace("-", "_")] = value
    load_settings(**given)
    return given


def takes_settings(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each of these settings, and --set. What was given arrives as its first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def run(other: list[str] | None, **arguments: Any) -> None:
            command(settings_from(other, **{name: arguments.pop(name) for name in names}), **arguments)

        options = {name: _OPTIONS[name] for name in names} | {"other": Set}
        parameters = [
            *list(inspect.signature(command).parameters.values())[1:],
            *(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
                for name, kind in options.items()
            ),
        ]
        # Typer reads a command's options from these.
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__doc__ = command.__doc__
        return run

    return decorate
