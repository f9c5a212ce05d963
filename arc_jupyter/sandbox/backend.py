"""The contract that every sandbox backend keeps, and that one conformance suite holds them to.

A job is one Python script. Every backend promises that:

- the script starts in an empty, writable folder that holds a folder `out`, and is thrown away afterwards;
- each mount is the folder of that name beside `harness`, whose parent is the same for all of them;
- its environment holds `job_environment` and nothing of the runner's, so no key;
- at the deadline, and on cancellation, the script ends together with every process that it started;
- when its processes together pass the memory limit, the largest is killed;
- trouble that is not the script's raises `SandboxUnavailable`, and never looks like an exit code.

A backend that isolates also promises that:

- there is no network, not even the host's loopback, unless the job asks for it;
- the script is not root, and cannot change its mounts or its Python environment;
- the home folder, the study and other jobs are invisible;
- past its limit on disk or on processes the script is told by a signal, and ends unless it makes room;
- no process group keeps more cores busy than its limit;
- nothing runs past its deadline if the runner is killed.
"""

import asyncio
import json
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from arc_jupyter.errors import ArcError
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.results import Isolation
from arc_jupyter.settings import Settings

Sink = Callable[[bytes], None]

HARNESS = Path(__file__).parent / "harness"
TIMED_OUT = 124
KILLED = 137
DISK_FULL = 122
TOO_MANY_PROCESSES = 123
# Phases 0 and 1 run no experiment's code, and PyTorch or a download may be larger than any trial's scratch files.
SETUP_DISK_MB = 40 * 1024
OUTPUT_BYTES = 64_000

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
_NETWORK_SETTINGS = ("PIP_INDEX_URL", "PIP_TRUSTED_HOST", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class SandboxUnavailable(ArcError):
    """The sandbox could not be started, or was lost. The experiment's code is not at fault."""


@dataclass(frozen=True)
class Limits:
    memory_mb: int
    disk_mb: int
    processes: int
    """Threads count too."""
    cores: int | None
    """For each trial, or a kernel. None is all but one of the machine's."""

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(settings.memory_mb, settings.disk_mb, settings.max_processes, settings.cores)

    def passed(self, exit_code: int) -> str:
        """Which limit on disk or processes this exit code stands for, in words; empty if none."""
        return {
            DISK_FULL: f"the limit on disk space: {self.disk_mb:,} MB (the setting disk_mb), or 90% of what was free",
            TOO_MANY_PROCESSES: f"the limit of {self.processes:,} processes and threads (the setting max_processes)",
        }.get(exit_code, "")


@dataclass(frozen=True)
class SandboxSpec:
    """What a sandbox should be like, in a form that can be sent to another machine."""

    sandbox: Literal["auto", "docker", "bubblewrap", "none"]
    study_id: str
    limits: Limits
    trusted: bool = False
    private: Sequence[Path] = ()
    image: str = ""
    base_image: str = ""
    recipe: str = ""
    packages: Sequence[str] = ()
    run_id: str = field(default_factory=lambda: secrets.token_hex(8))
    """Tells this run's containers from those that an earlier run of the study left."""


@dataclass(frozen=True)
class Job:
    script: str
    """As MOUNT/FILE."""
    seconds: float
    arguments: Sequence[str] = ()
    mounts: Mapping[str, Path] = field(default_factory=dict)
    """Folders that do not change while the backend is open. One named `packages` goes on Python's path."""
    network: bool = False
    gpu: bool = False
    workers: int = 1
    """Trials that it runs at once, each with its own share of cores."""
    keep: Path | None = None
    """Where `out` goes if the script succeeds. It must not exist yet."""
    stdin: asyncio.Queue[bytes] | None = None
    """What the script reads, for as long as it runs. Its input ends if the runner dies. A cluster has none."""

    @property
    def folders(self) -> dict[str, Path]:
        return {"harness": HARNESS, **self.mounts}


class Backend(Protocol):
    @property
    def isolation(self) -> Isolation: ...

    @property
    def identity(self) -> str:
        """Changes when software that Python's packaging does not list may have changed."""

    @property
    def cores(self) -> int: ...

    @property
    def limits(self) -> Limits: ...

    async def run(self, job: Job, sink: Sink) -> int:
        """Pass on output as it comes. Returns the exit code: TIMED_OUT at the deadline, 128 + N after signal N."""


class Finished(Record):
    exit_code: int
    """124 if time ran out."""
    output: str
    """The end of what was printed."""


async def run_to_end(backend: Backend, job: Job) -> Finished:
    output = bytearray()

    def keep_tail(chunk: bytes) -> None:
        output.extend(chunk)
        del output[:-OUTPUT_BYTES]

    exit_code = await backend.run(job, keep_tail)
    return Finished(exit_code=exit_code, output=output.decode(errors="replace"))


def limited_command(job: Job, limits: Limits, *, own_user: bool) -> list[str]:
    """Python's arguments in an isolating sandbox. `own_user` says that no process outside counts as this user's."""
    order = {
        "seconds": job.seconds,
        "disk_mb": max(limits.disk_mb, SETUP_DISK_MB) if job.network else limits.disk_mb,
        "processes": limits.processes,
        "cores": limits.cores,
        "workers": job.workers,
        "own_user": own_user,
    }
    return ["-I", "-S", "/arc/harness/limits.py", json.dumps(order), f"/arc/{job.script}", *job.arguments]


def job_environment(job: Job, mounts: str, scratch: str) -> dict[str, str]:
    """Trials are the unit of parallelism, so each has one thread, and results do not vary with the machine's size."""
    environment = {
        **{f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS},
        "VECLIB_MAXIMUM_THREADS": "1",
        "LOKY_MAX_CPU_COUNT": "1",
        "HOME": scratch,
        "TMPDIR": scratch,
        "USER": "trial",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    if "packages" in job.mounts:
        environment["PYTHONPATH"] = f"{mounts}/packages"
    return environment | network_settings() if job.network else environment


def network_settings() -> dict[str, str]:
    """The user's package index and proxies."""
    return {name: value for name, value in os.environ.items() if name.upper() in _NETWORK_SETTINGS}
