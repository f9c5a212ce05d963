"""`arc doctor`: what this machine can do, and how to get the rest. It sends nothing to a model."""

import shutil
from collections.abc import Callable
from pathlib import Path

import typer

from arc_jupyter.cli import options as shared
from arc_jupyter.cli.progress import console
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.journal.files import write_whole
from arc_jupyter.schema.calls import Usage
from arc_jupyter.settings import Settings, load_settings


def _models(settings: Settings) -> str:
    from arc_jupyter.models.families import family
    from arc_jupyter.models.pool import ModelPool
    from arc_jupyter.models.specs import parse_spec

    pool = ModelPool(settings, Usage())
    pool.require()
    run_sync(pool.aclose())
    executor, reviewer = parse_spec(settings.executor), parse_spec(settings.reviewer or settings.executor)
    families = {family(executor.model), family(reviewer.model)}
    caveat = "" if len(families - {None}) == 2 else " Reviews will be labelled as not cross-family."
    return f"The executor is {executor} and the reviewer {reviewer}.{caveat}"


def _sandbox(settings: Settings) -> str:
    from arc_jupyter.sandbox.backend import Limits
    from arc_jupyter.sandbox.engine import connect
    from arc_jupyter.sandbox.local import Bubblewrap

    async def docker() -> None:
        async with connect():
            pass

    probes = {"docker": docker, "bubblewrap": Bubblewrap(Limits.of(settings), []).check}
    if settings.sandbox == "none":
        raise ArcError("You chose to run model-written code unisolated.")
    reasons = []
    for name in probes if settings.sandbox == "auto" else [settings.sandbox]:
        try:
            run_sync(probes[name]())
        except ArcError as error:
            reasons.append(error.message)
        else:
            return " ".join([*reasons, f"Experiments will run in {name}."])
    raise ArcError(" ".join(reasons), "For a live study, start Docker or install bubblewrap. The demo needs neither.")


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
    from arc_jupyter.paper.typeset import compile_typst

    compile_typst("arc-jupyter", {})
    return f"Typst builds PDFs. TeX, needed only for paper.tex, is {'' if shutil.which('pdflatex') else 'not '}here."


def _extension(_: Settings) -> str:
    from jupyter_core.paths import jupyter_path

    if not any((Path(folder) / "arc-jupyter" / "package.json").exists() for folder in jupyter_path("labextensions")):
        raise ArcError(
            "The sidebar was left out: Node was absent, or ARC_NO_LABEXTENSION set. Notebooks work without it.",
            "Install Node 20.19 or later, and install arc-jupyter again.",
        )
    return "The JupyterLab extension is installed."


def _home(settings: Settings) -> str:
    write_whole(settings.home / ".writable", "")
    return f"Lessons, the wiki and caches are in {settings.home}."


# name: (the check, whether even the demo needs it)
_CHECKS: dict[str, tuple[Callable[[Settings], str], bool]] = {
    "Models": (_models, False),
    "Sandbox": (_sandbox, False),
    "Hardware": (_hardware, True),
    "Literature": (_literature, False),
    "PDF": (_pdf, True),
    "Lab": (_extension, False),
    "Home": (_home, False),
}


def doctor(other: shared.Set = None) -> None:
    """Check models, sandbox and tools. Exits 1 only if not even the demo could run."""
    settings, broken = load_settings(**shared.settings_from(other)), False
    for name, (check, essential) in _CHECKS.items():
        try:
            console.print(f"✓ {name:11}{check(settings)}", style="green")
        except ArcError as error:
            broken |= essential
            indented = str(error).replace("\n", "\n" + " " * 13)
            console.print(f"{'✗' if essential else '!'} {name:11}{indented}", style="red" if essential else "yellow")
    raise typer.Exit(int(broken))
