"""Hold a process on this machine, and all that it starts, to a deadline and a memory limit."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from arc_jupyter.sandbox.backend import TIMED_OUT, Job, Sink

WATCH_SECONDS = 0.2


async def run_limited(
    command: Sequence[str], environment: Mapping[str, str], folder: Path, job: Job, memory_mb: int, sink: Sink
) -> int:
    process = await asyncio.create_subprocess_exec(
        *command,
        env=environment,
        cwd=folder,
        stdin=asyncio.subprocess.PIPE if job.stdin else asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    family: set[psutil.Process] = set()
    watcher = asyncio.create_task(_watch(process, family, memory_mb * 2**20))
    feeder = asyncio.create_task(_feed(process, job))
    try:
        async with asyncio.timeout(job.seconds):
            while chunk := await process.stdout.read(2**16):
                sink(chunk)
            code = await process.wait()
    except TimeoutError:
        return TIMED_OUT
    finally:
        watcher.cancel()
        feeder.cancel()
        _kill(process, family)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 5)
    return code if code >= 0 else 128 - code


async def _feed(process: asyncio.subprocess.Process, job: Job) -> None:
    with suppress(ConnectionError):  # the script has ended, and its exit code says why
        while job.stdin and process.stdin:
            process.stdin.write(await job.stdin.get())
            await process.stdin.drain()


async def _watch(process: asyncio.subprocess.Process, family: set[psutil.Process], limit: int) -> None:
    while process.returncode is None:
        _update(process, family)
        _enforce_memory(family, limit)
        await asyncio.sleep(WATCH_SECONDS)
    _kill(process, family)  # an orphan would hold the pipe open


def _update(process: asyncio.subprocess.Process, family: set[psutil.Process]) -> None:
    """Members are remembered, since an orphan can no longer be found through its parent."""
    family -= {member for member in family if not member.is_running()}
    if process.returncode is None:
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(process.pid)
            family.update([leader, *leader.children(recursive=True)])


def _enforce_memory(family: set[psutil.Process], limit: int) -> None:
    # Resident sizes count shared pages once for each fork, but the exact figure is slow to get.
    if sum(_memory(member, exact=False) for member in family) <= limit:
        return
    sizes = {member: _memory(member, exact=True) for member in family}
    if sum(sizes.values()) > limit:
        with suppress(psutil.NoSuchProcess):
            max(sizes, key=sizes.__getitem__).kill()


def _memory(member: psutil.Process, *, exact: bool) -> int:
    with suppress(psutil.NoSuchProcess):
        with suppress(psutil.AccessDenied):
            if exact:
                full = member.memory_full_info()
                return int(getattr(full, "pss", full.uss))
        return member.memory_info().rss
    return 0


def _kill(process: asyncio.subprocess.Process, family: set[psutil.Process]) -> None:
    _update(process, family)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
