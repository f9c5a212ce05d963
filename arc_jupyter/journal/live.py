"""A running study as other processes see it: its lock, its progress, and the request to stop."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from arc_jupyter.errors import ArcError, StudyBusy, as_argument
from arc_jupyter.journal.files import read_if_present, write_failure, write_whole
from arc_jupyter.journal.progress import Event
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage

_LOCK, _PROGRESS, _STOP = ".lock", ".progress.json", ".stop"
_HEARTBEAT_SECONDS = 0.25
_STREAM_TAIL = 4000


class Progress(Record):
    stage: str = ""
    steps: list[str] = []
    trials_done: int = 0
    trials_total: int = 0
    seconds_left: float | None = None
    """Of the running trials, at their pace so far."""
    waiting: str = ""
    """The countdown of a rate limit."""
    usage: Usage = Usage()

    @property
    def summary(self) -> str:
        trials = f"{self.trials_done} of {self.trials_total} trials" if self.trials_total else ""
        left = f"about {self.seconds_left:.0f} s left" if self.seconds_left else ""
        return " · ".join(filter(None, [self.waiting, trials, left, self.usage.summary]))


class Tracker:
    """A listener that folds events into the present state."""

    def __init__(self, usage: Usage) -> None:
        self.progress = Progress(usage=usage)
        self.streams: dict[str, str] = {}
        """The end of what each step of this stage has streamed."""
        self._pace_from = (time.monotonic(), 0)

    def __call__(self, event: Event) -> None:
        progress = self.progress
        match event.kind:
            case "stage_started":
                self.progress, self.streams = Progress(stage=event.stage, usage=progress.usage), {}
            case "step_started":
                progress.steps = [*progress.steps, event.step]
            case "step_done":
                progress.steps = [step for step in progress.steps if step != event.step]
                progress.usage += event.usage or Usage()
            case "text":
                self.streams[event.step] = (self.streams.get(event.step, "") + event.text)[-_STREAM_TAIL:]
            case "waiting":
                progress.waiting = event.text
            case "trials":
                self._count_trials(event.done, event.total)

    def _count_trials(self, done: int, total: int) -> None:
        progress, clock = self.progress, time.monotonic()
        if total != progress.trials_total or done < progress.trials_done:
            self._pace_from = (clock, done)
        since, before = self._pace_from
        progress.trials_done, progress.trials_total = done, total
        progress.seconds_left = (clock - since) / (done - before) * (total - done) if done > before else None


@contextmanager
def study_lock(root: Path) -> Iterator[None]:
    # The short wait outlasts a status check, which takes the lock for an instant.
    lock = FileLock(root / _LOCK, timeout=1)
    try:
        lock.acquire()
    except Timeout:
        remedy = f"Wait for it, or stop it with: arc stop {as_argument(root)}"
        raise StudyBusy(f"Another process is running {root}.", remedy) from None
    except OSError as error:
        raise write_failure(root, error) from None
    try:
        yield
    finally:
        lock.release()


def read_progress(root: Path) -> Progress | None:
    """None unless a runner holds the study now. A killed runner leaves its file, but not its lock."""
    progress = read_if_present(root / _PROGRESS, Progress)
    if progress is not None:
        try:
            with FileLock(root / _LOCK, timeout=0):
                return None
        except OSError:  # Timeout is one; in a read-only folder the lock cannot be tried
            pass
    return progress


def was_killed(root: Path) -> bool:
    """For a study that is not running: only a killed runner leaves its progress behind."""
    return (root / _PROGRESS).exists()


def request_stop(root: Path) -> bool:
    """Ask the runner, wherever it is, to stop. False if none is running."""
    running = read_progress(root) is not None
    if running:
        write_whole(root / _STOP, "")
    return running


@asynccontextmanager
async def running(root: Path, tracker: Tracker) -> AsyncIterator[None]:
    """Publish progress while the body runs, and cancel it on request. The caller holds the lock."""
    body = asyncio.current_task()
    assert body is not None

    async def heartbeat() -> None:
        shown = None
        while not (root / _STOP).exists():
            if (latest := tracker.progress.model_dump_json()) != shown:
                with suppress(ArcError):  # a full disk is reported by the next write that matters
                    write_whole(root / _PROGRESS, shown := latest)
            await asyncio.sleep(_HEARTBEAT_SECONDS)
        body.cancel()

    (root / _STOP).unlink(missing_ok=True)
    beating = asyncio.create_task(heartbeat())
    await asyncio.sleep(0)
    try:
        yield
    except asyncio.CancelledError:
        if not beating.done():
            raise
        body.uncancel()
        raise ArcError("The study was stopped on request.", "Resume it to go on; finished work is kept.") from None
    finally:
        beating.cancel()
        (root / _PROGRESS).unlink(missing_ok=True)
        (root / _STOP).unlink(missing_ok=True)
