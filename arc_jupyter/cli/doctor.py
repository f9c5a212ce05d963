"""`arc doctor`: what this machine can do, and how to get the rest. Only with --live does it ask a model."""

import os
import platform
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import console
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.privacy.secrets import Redactor
from arc_jupyter.schema.calls import Usage
from arc_jupyter.settings import Settings, load_settings


def _models(settings: Settings) -> str:
    from arc_jupyter.models.pool import ModelPool
    from arc_jupyter.models.specs import family, parse_spec

    pool = ModelPool(settings, Usage())
    pool.require()
    run_sync(pool.aclose())
    executor, reviewer = parse_spec(settings.executor), parse_spec(settings.reviewer or settings.executor)
    families = {family(executor.model), family(reviewer.model)}
    caveat = "" if len(families - {None}) == 2 else " Reviews will be labelled as not cross-family."
    return f"The executor is {executor} and the reviewer {reviewer}.{caveat}"


def _sandbox(settings: Settings) -> str:
    from arc_jupyter.sandbox.backend_choice import check_sandbox, sandbox_spec

    if settings.sandbox == "none":
        raise ArcError("You chose to run model-written code unisolated.")
    return run_sync(check_sandbox(sandbox_spec(settings.home, "doctor", settings)))


def _hardware(_: Settings) -> str:
    from arc_jupyter.sandbox.hardware import detect_hardware

    return f"{detect_hardware().describe()}."


def _literature(settings: Settings) -> str:
    from arc_jupyter.literature.library import read_library

    services = (
        "Offline: no service is asked." if settings.offline else "arXiv, OpenAlex and Semantic Scholar will be asked."
    )
    return f"{services} Your library has {len(read_library(settings.library))} papers."


def _pdf(_: Settings) -> str:
    from arc_jupyter.paper.tex import has_tex
    from arc_jupyter.paper.typeset import compile_typst

    compile_typst("arc-jupyter", {})
    return f"Typst builds PDFs. TeX, needed only for paper.tex and style_file, is {'' if has_tex() else 'not '}here."


def _word(_: Settings) -> str:
    from arc_jupyter.paper.pandoc import run_pandoc

    return f"{run_pandoc('--version').decode(errors='replace').splitlines()[0]} reads and writes Word files."


def _extension(_: Settings) -> str:
    from jupyter_core.paths import jupyter_path

    if not any((Path(folder) / "arc-jupyter" / "package.json").exists() for folder in jupyter_path("labextensions")):
        raise ArcError(
            "The sidebar was left out: Node was absent, or ARC_NO_LABEXTENSION set. Notebooks work without it.",
            "Install Node 20.19 or later, and install arc-jupyter again.",
        )
    return "The JupyterLab extension is installed."


def _home(settings: Settings) -> str:
    from arc_jupyter.pipeline.preflight import check_home

    check_home(settings)
    return f"Lessons, the wiki and caches are in {settings.home}."


# name: (the check, whether even the demo needs it)
_CHECKS: dict[str, tuple[Callable[[Settings], str], bool]] = {
    "Models": (_models, False),
    "Sandbox": (_sandbox, False),
    "Hardware": (_hardware, True),
    "Literature": (_literature, False),
    "PDF": (_pdf, True),
    "Word": (_word, False),
    "Lab": (_extension, False),
    "Home": (_home, False),
}


Live = Annotated[bool, typer.Option("--live", help="Also make one tiny call to each model and literature service.")]


def _report(name: str, check: Callable[[Settings], str], settings: Settings, essential: bool) -> bool:
    """Print the check's line; false if it failed and is essential."""
    try:
        mark, style, text = "✓", "green", check(settings)
    except ArcError as error:
        mark, style, text = ("✗", "red", str(error)) if essential else ("!", "yellow", str(error))
    console.print(f"{mark} {name:11}" + Redactor(os.environ).scrub(text).replace("\n", "\n" + " " * 13), style=style)
    return mark != "✗"


def doctor(live: Live = False, other: shared.Set = None) -> None:
    """Check models, sandbox and tools. Exits 1 only if not even the demo could run, or a live call failed."""
    settings = load_settings(**shared.settings_from(other))
    packages = ", ".join(f"{name} {version(name)}" for name in ("arc-jupyter", "anthropic", "openai", "docker"))
    console.print(f"{packages}; Python {platform.python_version()} on {platform.platform()}", style="dim")
    passed = [_report(name, check, settings, essential) for name, (check, essential) in _CHECKS.items()]
    if live:
        from arc_jupyter.cli.live_checks import live_checks

        passed += [_report(name, check, settings, essential) for name, check, essential in live_checks(settings)]
    raise typer.Exit(int(not all(passed)))
