"""Waiting for work: from a synchronous caller, for jobs side by side, and as long as a busy service asks."""

import asyncio
import contextvars
import math
import re
import threading
import time
from collections.abc import Awaitable, Coroutine, Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar, cast

from arc_jupyter.journal.progress import Event, Listener

T = TypeVar("T")
U = TypeVar("U")

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_NUMBER = r"\d{1,9}(?:\.\d+)?"
_SPAN = re.compile(rf"({_NUMBER}) ?(ms|[smh])")
# Gemini's and OpenAlex's fields, then the sentences of OpenAI, Groq and Azure.
_IN_FIELD = re.compile(rf"""retry(?:Delay|After)["']: ?["']?({_NUMBER})""")
_IN_SENTENCE = re.compile(rf"(?:try again in|retry in|retry after) ((?:{_SPAN.pattern})+)", re.IGNORECASE)


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """The one bridge from synchronous callers, a kernel included, to the asynchronous core.

    `work` runs on a loop of its own. An interrupt cancels it, waits for its clean-up and is raised again.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    finished = threading.Event()

    def drive() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(asyncio.wait([task]))
        finally:
            finished.set()

    # The copied context carries the kernel's notion of which cell is being displayed to.
    threading.Thread(target=contextvars.copy_context().run, args=(drive,), daemon=True).start()
    try:
        while not finished.wait(0.2):
            pass
    except BaseException:
        with suppress(RuntimeError):  # the loop has just closed
            loop.call_soon_threadsafe(task.cancel)
        finished.wait()
        raise
    return task.result()


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Run jobs at once. If one fails the rest still finish, so that what was paid for is journaled."""
    results: list[T] = []
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


async def both(first: Awaitable[T], second: Awaitable[U]) -> tuple[T, U]:
    """`together`, for two jobs of different types."""
    jobs: list[Awaitable[object]] = [first, second]
    return cast(tuple[T, U], tuple(await together(jobs)))


def asked_wait(headers: Mapping[str, str], body: str) -> float:
    """Seconds, or 0 if the service does not say."""
    if re.fullmatch(_NUMBER, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(_NUMBER, header := headers.get("retry-after", "")):
        return float(header)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    if found := _IN_FIELD.search(body):
        return float(found[1])
    if found := _IN_SENTENCE.search(body):
        return sum(float(count) * _SECONDS_IN[unit] for count, unit in _SPAN.findall(found[1].lower()))
    return 0


async def count_down(who: str, seconds: float, listener: Listener) -> None:
    end = time.monotonic() + seconds
    if seconds >= 1:
        listener(Event("note", text=f"{who} is limiting requests, so the study waits for it."))
    try:
        while (left := end - time.monotonic()) > 0:
            listener(Event("waiting", text=f"waiting {math.ceil(left)} s for {who}"))
            await asyncio.sleep(min(left, 1))
    finally:
        listener(Event("waiting"))
