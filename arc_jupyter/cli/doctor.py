"""`arc doctor`: what this machine can do, and how to get the rest. Only with --live does it ask a model."""

import io
import os
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer
from jupyter_core.paths import jupyter_path
from PIL import Image
from typer import Option

from arc_jupyter.cli.options import Given, takes_settings
from arc_jupyter.cli.progress import console
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.progress import Event
from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.literature.library import read_library
from arc_jupyter.literature.search import SEARCHES
from arc_jupyter.literature.services import crossref
from arc_jupyter.literature.web import Lookup, open_web
from arc_jupyter.models.pool import ModelPool, probe_model
from arc_jupyter.models.specs import family, parse_spec
from arc_jupyter.paper.pandoc import run_pandoc
from arc_jupyter.paper.tex import has_tex
from arc_jupyter.paper.typeset import compile_typst
from arc_jupyter.pipeline.preflight import PROBE_QUERY, check_home
from arc_jupyter.privacy.secrets import Redactor
from arc_jupyter.sandbox.backend_choice import check_sandbox, sandbox_spec
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.calls import Usage
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.views.wording import counted

_KNOWN_DOI = "10.1023/a:1010933404324"


class _Check(NamedTuple):
    name: str
    run: Callable[[Settings], str]
    is_essential: bool = False

    def report(self, settings: Settings) -> bool:
        """Print its line; false if it failed and is essential."""
        try:
            mark, style, text = "✓", "green", self.run(settings)
        except ArcError as error:
            mark, style, text = ("✗", "red", str(error)) if self.is_essential else ("!", "yellow", str(error))
        indented = Redactor(os.environ).scrub(text).replace("\n", "\n" + " " * 13)
        console.print(f"{mark} {self.name:11}{indented}", style=style)
        return mark != "✗"


@takes_settings("executor", "reviewer", "library", "sandbox")
def doctor(
    given: Given,
    live: Annotated[bool, Option("--live", help="Also make a tiny call to each model and literature service.")] = False,
) -> None:
    """Check models, sandbox and tools. Exits 1 only if not even the demo could run, or a live call failed."""
    settings = load_settings(**given)
    packages = ", ".join(f"{name} {version(name)}" for name in ("arc-jupyter", "anthropic", "openai", "docker"))
    console.print(f"{packages}; Python {platform.python_version()} on {platform.platform()}", style="dim")
    checks = [
        _Check("Models", _models),
        _Check("Sandbox", _sandbox),
        _Check("Hardware", lambda _: f"{detect_hardware().describe()}.", is_essential=True),
        _Check("Literature", _literature),
        _Check("PDF", _pdf, is_essential=True),
        _Check("Word", _word),
        _Check("Lab", _extension),
        _Check("Home", _home),
        *(_live_checks(settings) if live else ()),
    ]
    passed = [check.report(settings) for check in checks]
    raise typer.Exit(int(not all(passed)))


def _live_checks(settings: Settings) -> Iterator[_Check]:
    """One tiny call of each kind that a study makes."""
    yield _Check("Executor", partial(probe_model, "executor", ()), is_essential=True)
    if settings.reviewer not in ("", settings.executor):
        yield _Check("Reviewer", partial(probe_model, "reviewer", ()), is_essential=True)
    if settings.executor:
        yield _Check("Images", partial(probe_model, "reviewer", [_picture()]))
    if not settings.offline:
        for lookup in [*(search(PROBE_QUERY, 1) for search in SEARCHES), crossref.by_doi(_KNOWN_DOI)]:
            yield _Check("Service", partial(_look_up, lookup))
    yield _Check("Code", _run_code)


def _models(settings: Settings) -> str:
    pool = ModelPool(settings, Usage())
    pool.require()
    run_sync(pool.aclose())
    executor, reviewer = parse_spec(settings.executor), parse_spec(settings.reviewer or settings.executor)
    families = {family(executor.model), family(reviewer.model)}
    caveat = "" if len(families - {None}) == 2 else " Reviews will be labelled as not cross-family."
    return f"The executor is {executor} and the reviewer {reviewer}.{caveat}"


def _sandbox(settings: Settings) -> str:
    if settings.sandbox == "none":
        raise ArcError("You chose to run model-written code unisolated.")
    return run_sync(check_sandbox(sandbox_spec(settings.home, "doctor", settings)))


def _literature(settings: Settings) -> str:
    asked = (
        "Offline: no service is asked." if settings.offline else "arXiv, OpenAlex and Semantic Scholar will be asked."
    )
    problems: list[str] = []
    papers = read_library(settings.library, problems.append)
    found = f"{asked} Your library has {counted(len(papers), 'paper')}."
    if problems:
        raise ArcError("\n".join([found, *problems]))
    return found


def _pdf(_: Settings) -> str:
    compile_typst("arc-jupyter", {})
    return f"Typst builds PDFs. TeX, needed only for paper.tex and style_file, is {'' if has_tex() else 'not '}here."


def _word(_: Settings) -> str:
    return f"{run_pandoc('--version').decode(errors='replace').splitlines()[0]} reads and writes Word files."


def _extension(_: Settings) -> str:
    if not any((Path(folder) / "arc-jupyter" / "package.json").exists() for folder in jupyter_path("labextensions")):
        raise ArcError(
            "The sidebar was left out: Node was absent, or ARC_NO_LABEXTENSION set. Notebooks work without it.",
            "Install Node 20.19 or later, and install arc-jupyter again.",
        )
    return "The JupyterLab extension is installed."


def _home(settings: Settings) -> str:
    check_home(settings)
    return f"Lessons, the wiki and caches are in {settings.home}."


# name: (the check, whether even the demo needs it)


def _picture() -> bytes:
    Image.new("RGB", (64, 64), "white").save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _look_up(lookup: Lookup, settings: Settings) -> str:
    async def look() -> str:
        async with open_web(Journal(settings.home), settings, 0) as web:
            papers = await web.probe(lookup)
        if papers is None:
            raise ArcError(f"{lookup.service.name} is limiting requests{lookup.service.key_advice}.")
        return f"{lookup.service.name} answered with {counted(len(papers), 'paper')}."

    return run_sync(look())


def _run_code(settings: Settings) -> str:
    async def run(folder: Path) -> str:
        async with open_sandbox(folder, "doctor", settings, Journal(folder, listener=_show_note)) as sandbox:
            finished = await sandbox.run_script("import numpy", 120)
        if finished.exit_code:
            raise ArcError(f"A script failed in the sandbox: {finished.output.strip()[-500:]}")
        return f"A script ran ({sandbox.isolation})."

    with TemporaryDirectory() as folder:
        return run_sync(run(Path(folder)))


def _show_note(event: Event) -> None:
    """Building an image takes minutes, which must not pass in silence."""
    console.print(f"{'':13}{event.text}", style="dim")
