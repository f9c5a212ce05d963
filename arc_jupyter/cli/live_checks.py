"""`arc doctor --live`: one tiny call of each kind that a study makes."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from arc_jupyter.cli.progress import console
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.journal.progress import Event
from arc_jupyter.journal.steps import Journal
from arc_jupyter.literature.search import SEARCHES
from arc_jupyter.literature.services import crossref
from arc_jupyter.literature.web import Lookup, open_web
from arc_jupyter.models.pool import probe_model
from arc_jupyter.pipeline.preflight import PROBE_QUERY
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.settings import Settings

_KNOWN_DOI = "10.1023/a:1010933404324"


def live_checks(settings: Settings) -> Iterator[tuple[str, Callable[[Settings], str], bool]]:
    """Each with its name, and whether a study cannot do without it."""
    yield "Executor", partial(probe_model, "executor", ()), True
    if settings.reviewer not in ("", settings.executor):
        yield "Reviewer", partial(probe_model, "reviewer", ()), True
    if settings.executor:
        yield "Images", partial(probe_model, "reviewer", [_picture()]), False
    if not settings.offline:
        for lookup in [*(search(PROBE_QUERY, 1) for search in SEARCHES), crossref.by_doi(_KNOWN_DOI)]:
            yield "Service", partial(_look_up, lookup), False
    yield "Code", _run_code, False


def _picture() -> bytes:
    Image.new("RGB", (64, 64), "white").save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _look_up(lookup: Lookup, settings: Settings) -> str:
    async def look() -> str:
        async with open_web(Journal(settings.home), settings, 0) as web:
            papers = await web.probe(lookup)
        if papers is None:
            raise ArcError(f"{lookup.service.name} is limiting requests{lookup.service.key_advice}.")
        return f"{lookup.service.name} answered with {len(papers)} paper{'' if len(papers) == 1 else 's'}."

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
