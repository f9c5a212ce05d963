"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from arc_jupyter.errors import BadInput
from arc_jupyter.settings import load_settings

Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]
Dir = Annotated[Path, Option("--dir", help="The study's folder. An existing study is resumed.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Given = dict[str, Any]

LIVE = ("mode", "executor", "reviewer", "max_tokens", "max_cost")
READING_RESULTS = ("columns", "minimize", "maximize")
_MODES = "full-auto, gate-only, copilot, thorough, step-by-step, pre-experiment or post-experiment."
_OPTIONS: dict[str, tuple[Any, Any]] = {
    "mode": (str, Option(help=_MODES)),
    "effort": (str, Option(help="lite, balanced, max or beast.")),
    "executor": (str, Option(help="The model that does the work, as PROVIDER:MODEL.")),
    "reviewer": (str, Option(help="The model that reviews, best from another family. Default: the executor.")),
    "library": (list[Path], Option(help="A BibTeX file, a PDF, or a folder of them. Repeatable.")),
    "sandbox": (str, Option(help="docker, bubblewrap, or none to run generated code unisolated.")),
    "max_tokens": (int, Option(help="Hard cap on the study's tokens.")),
    "max_cost": (float, Option(help="Hard cap on the study's cost, in US dollars.")),
    "data": (list[Path], Option(help="Your data file or folder. Repeatable.")),
    "code": (str, Option(help="Your code base, a file that defines trial(), or a script's command.")),
    "results": (Path, Option(help="Your finished results; no experiment runs.")),
    "figures": (list[Path], Option("--figure", help="A finished figure of yours. Repeatable.")),
    "columns": (list[str], Option("--column", help="ROLE=COLUMN in your results. Repeatable.")),
    "minimize": (list[str], Option(help="A metric where lower is better. Repeatable.")),
    "maximize": (list[str], Option(help="A metric where higher is better. Repeatable.")),
    "primary_metric": (str, Option(help="The metric that leads the report.")),
    "other": (list[str], Option("--set", metavar="NAME=VALUE", help="Any other setting. Repeatable.")),
}


def assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    values = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise BadInput(f"{option} {text} has no value.", f"Write it as {option} NAME=VALUE.")
        values[name.strip()] = value
    return values


def takes_settings(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each of these settings, and --set. What was given arrives as its first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(other: list[str] | None, **arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) not in (None, [])}
            given |= {name.replace("-", "_"): value for name, value in assignments("--set", other).items()}
            load_settings(**given)
            if "results" in given and "results" in arguments:  # the command has its own argument for them
                arguments["results"] = given.pop("results")
            command(given, **arguments)

        parameters = list(inspect.signature(command).parameters.values())[1:]
        for name in (*names, "other"):
            kind, option = _OPTIONS[name]
            annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
            parameters += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)]
        # Typer reads a command's options from these.
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
