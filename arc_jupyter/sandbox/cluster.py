"""The Dask backend: each job goes to a worker with its files, and runs in a sandbox of the worker's own."""

import asyncio
import io
import secrets
import signal
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest
from arc_jupyter.sandbox.backend import Backend, Job, SandboxSpec, SandboxUnavailable, Sink
from arc_jupyter.sandbox.backend_choice import open_backend
from arc_jupyter.sandbox.environment import probe
from arc_jupyter.sandbox.folders import keep_output, pack, unpack
from arc_jupyter.schema.results import Isolation

# A batch system may keep workers queued, and each may have an image to build.
PATIENCE_SECONDS = 1800
MAX_FOLDER_BYTES = 2 * 2**30
TERMINATED = 128 + signal.SIGTERM
TRIES_WHEN_TERMINATED = 3
_REMEDY = "Check the scheduler and its workers, then resume. Finished trials are kept."
MAX_OUTPUT_BYTES = 2**30

# Dask cannot interrupt a task that has started, so jobs watch for their names here.
_cancelled: set[str] = set()


@dataclass(frozen=True)
class Offer:
    """The sandbox that a worker has."""

    isolation: Isolation
    fingerprint: str
    notes: list[str]


@dataclass(frozen=True)
class RemoteOutcome:
    exit_code: int
    output: bytes
    kept: bytes
    """An archive of `out`, if the job asked for it and succeeded."""


class Cluster:
    def __init__(self, client: Any, spec: SandboxSpec, offer: Offer, cores: int) -> None:
        self.isolation = offer.isolation
        self.identity = offer.fingerprint
        self.cores = cores
        self.limits = spec.limits
        self._client = client
        self._spec = spec
        self._archives: dict[tuple[str, Path], Any] = {}

    async def run(self, job: Job, sink: Sink) -> int:
        # A batch system ends a worker by signalling all its processes, and the sandbox may be the first to go.
        for _ in range(TRIES_WHEN_TERMINATED):
            outcome = await self._submit(job)
            if outcome.exit_code != TERMINATED:
                break
        sink(outcome.output)
        if job.keep and outcome.kept:
            keep_output(io.BytesIO(outcome.kept), job.keep)
        return outcome.exit_code

    async def _submit(self, job: Job) -> RemoteOutcome:
        name = f"arc-job-{secrets.token_hex(8)}"
        # Workers hold an archive for as long as we hold its future, and each batch has a folder of its own.
        self._archives = {key: archive for key, archive in self._archives.items() if key[1].exists()}
        archives = {mount: self._send(mount, folder) for mount, folder in job.mounts.items()}
        future = self._client.submit(run_job, name, self._spec, self.identity, job, archives, key=name)
        try:
            outcome: RemoteOutcome = await _result(future, job.seconds + PATIENCE_SECONDS)
        except asyncio.CancelledError:
            with suppress(OSError):  # the job still has its own deadline
                await asyncio.wait_for(self._client.run(cancel_job, name, on_error="ignore"), 10)
            raise
        finally:
            future.release()
        return outcome

    def _send(self, mount: str, folder: Path) -> Any:
        """A task, not scattered data: the scheduler can make it again when a worker dies with the only copy."""
        if (mount, folder) not in self._archives:
            if sum(path.lstat().st_size for path in folder.rglob("*")) > MAX_FOLDER_BYTES:
                raise BadInput(
                    f"{folder} is over {MAX_FOLDER_BYTES // 2**30} GB, too large to send through the scheduler.",
                    "Run without a scheduler, or put it in the workers' image or environment.",
                )
            archive = io.BytesIO()
            pack(folder, mount, archive)
            self._archives[mount, folder] = self._client.submit(bytes, archive.getvalue(), pure=False)
        return self._archives[mount, folder]


@asynccontextmanager
async def open_cluster(address: str, spec: SandboxSpec, note: Callable[[str], None]) -> AsyncIterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise BadInput("A scheduler is set, but Dask is not installed.", "pip install 'dask[distributed]'") from None
    try:
        client = await Client(address, asynchronous=True, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SandboxUnavailable(f"No Dask scheduler answers at {address}: {error}", _REMEDY) from error
    try:
        if not await client.nthreads():
            note(f"Waiting for a worker to join the scheduler at {address}.")
        offer: Offer = await _result(client.submit(make_offer, spec, pure=False), PATIENCE_SECONDS)
        threads = await client.nthreads()
        note(f"Trials run on the Dask cluster at {address}.")
        for sentence in offer.notes:
            note(f"On the workers: {sentence}")
        yield Cluster(client, spec, offer, max(1, sum(threads.values())))
    finally:
        await client.close()


async def _result(future: Any, seconds: float) -> Any:
    from distributed import KilledWorker

    try:
        return await asyncio.wait_for(future, seconds)
    except TimeoutError:
        raise SandboxUnavailable(f"No worker finished the job within {seconds:.0f} seconds.", _REMEDY) from None
    except (KilledWorker, CancelledError, OSError) as error:
        raise SandboxUnavailable(f"The cluster lost a job: {error}", _REMEDY) from error
    except ImportError as error:
        raise SandboxUnavailable(f"A worker lacks a package: {error}.", "Install arc-jupyter on each.") from error


# What follows runs on the workers.


def make_offer(spec: SandboxSpec) -> Offer:
    async def look() -> Offer:
        notes: list[str] = []
        async with open_backend(spec, notes.append) as backend:
            return Offer(backend.isolation, await _fingerprint(backend), notes)

    return asyncio.run(look())


def run_job(name: str, spec: SandboxSpec, fingerprint: str, job: Job, archives: Mapping[str, bytes]) -> RemoteOutcome:
    async def watch(folder: Path) -> RemoteOutcome:
        work = asyncio.create_task(_run(spec, fingerprint, job, folder))
        while not (await asyncio.wait([work], timeout=0.2))[0]:
            if name in _cancelled:
                raise SandboxUnavailable("The job was cancelled.")  # leaving the loop cancels the work
        return work.result()

    with TemporaryDirectory(prefix="arc-worker-") as folder:
        for archive in archives.values():
            unpack(io.BytesIO(archive), Path(folder))
        return asyncio.run(watch(Path(folder)))


def cancel_job(name: str) -> None:
    _cancelled.add(name)


async def _run(spec: SandboxSpec, fingerprint: str, job: Job, folder: Path) -> RemoteOutcome:
    local = replace(job, mounts={name: folder / name for name in job.mounts}, keep=job.keep and folder / "out")
    output, kept = io.BytesIO(), io.BytesIO()

    def collect(chunk: bytes) -> None:
        if output.tell() < MAX_OUTPUT_BYTES:
            output.write(chunk)

    # The first worker's offer has told the user about this kind of sandbox.
    async with open_backend(spec, lambda _: None) as backend:
        if await _fingerprint(backend) != fingerprint:
            raise SandboxUnavailable(
                "The cluster's workers differ in sandbox, Python or packages, so results would not be comparable.",
                "Give every worker the same environment, or the same Docker image.",
            )
        exit_code = await backend.run(local, collect)
    if local.keep and exit_code == 0:
        pack(local.keep, "out", kept)
    return RemoteOutcome(exit_code, output.getvalue(), kept.getvalue())


async def _fingerprint(backend: Backend) -> str:
    return digest(backend.isolation, backend.identity, (await probe(backend, {})).inventory)
