"""`arc doctor --live`: one tiny call of each kind that a study makes."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from arc_jupyter.cli.progress import console
from arc_jupyter.errors import ArcError, Unacceptable
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.journal.progress import Event
from arc_jupyter.journal.steps import Journal
from arc_jupyter.literature.search import SEARCHES
from arc_jupyter.literature.services import crossref
from arc_jupyter.literature.services.base import Lookup
from arc_jupyter.literature.web import open_web
from arc_jupyter.models.faults import Retries
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.prompts import parse_reply
from arc_jupyter.models.provider import Request
from arc_jupyter.pipeline.preflight import PROBE_QUERY
from arc_jupyter.sandbox.bench import open_bench
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Message, Role, Usage
from arc_jupyter.settings import Settings

_KNOWN_DOI = "10.1023/a:1010933404324"
_IMPATIENT = Retries(tries=2, stubborn_tries=1, patience=0)
_SYSTEM = 'Skill: doctor\n\nThis is a test of the connection. Reply with this JSON object only: {"ready": true}'


class _Readiness(Record):
    ready: bool


def live_checks(settings: Settings) -> Iterator[tuple[str, Callable[[Settings], str], bool]]:
    """Each with its name, and whether a study cannot do without it."""
    yield "Executor", partial(_ask, "executor", ()), True
    if settings.reviewer not in ("", settings.executor):
        yield "Reviewer", partial(_ask, "reviewer", ()), True
    if settings.executor:
        yield "Images", partial(_ask, "reviewer", [_picture()]), False
    if not settings.offline:
        for lookup in [*(search(PROBE_QUERY, 1) for search in SEARCHES), crossref.by_doi(_KNOWN_DOI)]:
            yield "Service", partial(_look_up, lookup), False
    yield "Code", _run_code, False


def _picture() -> bytes:
    Image.new("RGB", (64, 64), "white").save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _ask(role: Role, images: Sequence[bytes], settings: Settings) -> str:
    async def ask() -> str:
        question, schema = [Message(role="user", text="Are you ready?")], _Readiness.model_json_schema()
        async with aclosing(ModelPool(settings, Usage(), retries=_IMPATIENT)) as pool:
            started = time.monotonic()
            reply = await pool.complete(Request("doctor", role, _SYSTEM, question, schema, images), lambda _: None)
        answered = f"{reply.model} answered in {time.monotonic() - started:.1f} s: {reply.usage.summary}."
        try:
            parse_reply(reply, _Readiness)
        except Unacceptable as problem:
            raise ArcError(" ".join([answered, "The reply cannot be used.", problem.message, *reply.notes])) from None
        return " ".join([answered, *reply.notes])

    return run_sync(ask())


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
        async with open_bench(folder, "doctor", settings, Journal(folder, listener=_show_note)) as bench:
            finished = await bench.run_script("import numpy", 120)
        if finished.exit_code:
            raise ArcError(f"A script failed in the sandbox: {finished.output.strip()[-500:]}")
        return f"A script ran ({bench.isolation})."

    with TemporaryDirectory() as folder:
        return run_sync(run(Path(folder)))


def _show_note(event: Event) -> None:
    """Building an image takes minutes, which must not pass in silence."""
    console.print(f"{'':13}{event.text}", style="dim")
