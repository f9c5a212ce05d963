"""The Docker backend. Files enter and leave by volume and archive, so the engine may be on another machine."""

import asyncio
import io
import os
import secrets
import socket
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import docker
import psutil
from docker.credentials import StoreError
from docker.errors import DockerException, ImageNotFound, NotFound
from docker.types import DeviceRequest, LogConfig, Mount
from urllib3.exceptions import HTTPError

from arc_jupyter.journal.files import digest
from arc_jupyter.sandbox.backend import (
    TIMED_OUT,
    Job,
    SandboxSpec,
    SandboxUnavailable,
    Sink,
    job_environment,
    limited_command,
    network_settings,
)
from arc_jupyter.sandbox.folders import keep_output, pack
from arc_jupyter.schema.results import Isolation

T = TypeVar("T")
# Each running container holds a thread and a connection.
MAX_CONNECTIONS = 512
CONNECT_SECONDS = 20
CALL_SECONDS = 600
STUDY_LABEL = "arc-jupyter.study"
RUN_LABEL = "arc-jupyter.run"
OWNER_LABEL = "arc-jupyter.owner"
PROCESS_LABEL = "arc-jupyter.process"
# The container keeps its own deadline; this is how much longer the engine may take to say so.
PATIENCE_SECONDS = 30

_open_owners: set[str] = set()


class BrokenCredentialStore(SandboxUnavailable):
    """Docker Desktop leaves its helper's name in the configuration when it is removed."""


class Engine:
    """The blocking SDK made awaitable, and the images that jobs run in."""

    def __init__(self, client: docker.DockerClient, threads: ThreadPoolExecutor) -> None:
        self.client = client
        self._threads = threads

    async def call(self, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """A cancelled call is still waited for, so that clean-up finds whatever it made."""
        work = asyncio.wrap_future(self._threads.submit(_guarded, function, *arguments, **options))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            await asyncio.gather(work, return_exceptions=True)
            raise

    async def follow(self, stream: Iterator[T]) -> AsyncIterator[T]:
        while (item := await asyncio.wrap_future(self._threads.submit(_guarded, next, stream, None))) is not None:
            yield item

    async def open_network(self, note: Callable[[str], None]) -> str:
        """The network for building images, installing packages and fetching data."""
        # Podman lists its own under this name, but no filter by name finds it.
        if any(network.name == "bridge" for network in await self.call(self.client.networks.list)):
            return "bridge"
        note("This Docker engine has no bridge network, so installs and downloads use the host's. Trials have none.")
        return "host"

    async def image(self, spec: SandboxSpec, note: Callable[[str], None]) -> str:
        """The id of the user's image, pulled if need be, or the tag of the profile's, built if need be."""
        if spec.image:
            if not await self.call(self._has, spec.image):
                note(f"Pulling the image {spec.image}.")
                pull = partial(self.client.api.pull, spec.image, stream=True)
                await self._watch(f"The image {spec.image} could not be pulled", pull)
            return str((await self.call(self.client.images.get, spec.image)).id)
        arguments = {"PACKAGES": " ".join(spec.packages)}
        if spec.base_image:
            arguments["BASE_IMAGE"] = spec.base_image
        tag = f"arc-jupyter:{digest(spec.recipe, arguments)[:16]}"
        if not await self.call(self._has, tag):
            note("Building the profile's Docker image. This is done once, and takes a few minutes.")
            await self._watch(
                "The profile's image could not be built",
                self.client.api.build,
                fileobj=io.BytesIO(spec.recipe.encode()),
                tag=tag,
                buildargs=arguments | {k: v for k, v in network_settings().items() if k.upper().endswith("_PROXY")},
                network_mode=await self.open_network(note),
                rm=True,
                forcerm=True,
            )
        return tag

    def _has(self, image: str) -> bool:
        try:
            self.client.images.get(image)
        except ImageNotFound:
            return False
        return True

    async def _watch(self, failed: str, start: Callable[..., Any], **options: Any) -> None:
        log = deque[str](maxlen=10)
        remedy = "Check the network, set image or base_image to an image that you have, or choose bubblewrap."
        try:
            async for message in self.follow(await self.call(start, decode=True, **options)):
                log.append(message.get("stream", ""))
                if "error" in message:
                    raise SandboxUnavailable("".join([*log, message["error"]]))
        except BrokenCredentialStore:
            raise
        except SandboxUnavailable as error:
            raise SandboxUnavailable(f"{failed}. {error.message}", remedy) from error


@asynccontextmanager
async def connect() -> AsyncIterator[Engine]:
    try:
        client = await asyncio.to_thread(docker.from_env, timeout=CONNECT_SECONDS, max_pool_size=MAX_CONNECTIONS)
    except DockerException as error:
        if "PermissionError" in str(error):
            raise SandboxUnavailable(
                "You may not use Docker's socket.",
                "Join its group (sudo usermod -aG docker $USER) and log in again, or use rootless Docker.",
            ) from error
        raise SandboxUnavailable(
            "No Docker engine answers.", "Start Docker, or set DOCKER_HOST to its socket or Podman's."
        ) from error
    client.api.timeout = CALL_SECONDS
    threads = ThreadPoolExecutor(MAX_CONNECTIONS, thread_name_prefix="docker")
    try:
        with closing(client):
            yield Engine(client, threads)
    finally:
        threads.shutdown(wait=False)


def _guarded(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    try:
        return function(*arguments, **options)
    except (DockerException, HTTPError, OSError, StoreError) as error:
        if isinstance(error, StoreError) or isinstance(error.__cause__, StoreError):
            raise BrokenCredentialStore(
                f"Docker's credential helper failed: {error}",
                'Remove "credsStore" or "credHelpers" from ~/.docker/config.json, or install that helper. Then resume.',
            ) from error
        cause = getattr(error, "explanation", None) or error
        raise SandboxUnavailable(
            f"Docker failed: {cause}", "Check that the engine is running, then resume. Finished trials are kept."
        ) from error


class Containers:
    isolation: Isolation = "docker"

    def __init__(
        self, engine: Engine, spec: SandboxSpec, image: str, about: dict[str, Any], note: Callable[[str], None]
    ) -> None:
        self.identity = image
        self.cores: int = about["NCPU"]
        self.limits = spec.limits
        self.labels = {
            STUDY_LABEL: spec.study_id,
            RUN_LABEL: spec.run_id,
            OWNER_LABEL: secrets.token_hex(8),
            PROCESS_LABEL: f"{socket.gethostname()}:{os.getpid()}",
        }
        self._engine = engine
        self._api: Any = engine.client.api
        self._memory = spec.limits.memory_mb * 2**20
        wanted = {
            "MemoryLimit": ("mem_limit", self._memory),
            "SwapLimit": ("memswap_limit", self._memory),
            # The backstop: harness/limits.py acts first, and says why.
            "PidsLimit": ("pids_limit", 2 * self.limits.processes),
        }
        # A rootless engine may lack a controller, and may then refuse a container that asks for it.
        self._cgroup_limits = dict(limit for ability, limit in wanted.items() if about.get(ability))
        self._note = note
        self._volumes: dict[Path, str] = {}
        self._uploading = asyncio.Lock()

    async def run(self, job: Job, sink: Sink) -> int:
        call, name = self._engine.call, _fresh_name()
        async with self._uploading:
            await call(self._upload, [folder for folder in job.folders.values() if folder not in self._volumes])
        network = await self._engine.open_network(self._note) if job.network else "none"
        try:
            await call(self._create, name, job, network)
            output = await call(self._api.attach, name, stream=True)
            async with self._feeding(name, job), asyncio.timeout(job.seconds + PATIENCE_SECONDS):
                await call(self._api.start, name)
                async for chunk in self._engine.follow(output):
                    sink(chunk)
                exit_code = int((await call(self._api.wait, name))["StatusCode"])
            if job.keep and exit_code == 0:
                await call(self._download, name, job.keep)
        except TimeoutError:
            return TIMED_OUT
        finally:
            await call(_remove_container, self._api, name)
        return exit_code

    @asynccontextmanager
    async def _feeding(self, name: str, job: Job) -> AsyncIterator[None]:
        if job.stdin is None:
            yield
            return
        # Unless told not to, Podman sends the output here too, where nobody reads it, and the job stalls.
        streams = {"stdin": 1, "stdout": 0, "stderr": 0, "stream": 1}
        connection = await self._engine.call(self._api.attach_socket, name, streams)
        # Over TLS and SSH the SDK gives a socket; otherwise a read-only file around one.
        send = getattr(connection, "_sock", connection).sendall

        async def feed(stdin: asyncio.Queue[bytes]) -> None:
            with suppress(SandboxUnavailable):  # the container has ended, and its exit code says why
                while True:
                    await self._engine.call(send, await stdin.get())

        feeder = asyncio.create_task(feed(job.stdin))
        try:
            yield
        finally:
            feeder.cancel()
            connection._response.close()

    def _create(self, name: str, job: Job, network: str) -> None:
        mounts = [Mount(f"/arc/{at}", self._volumes[folder], read_only=True) for at, folder in job.folders.items()]
        self._api.create_container(
            self.identity,
            name=name,
            entrypoint=["python3"],
            command=limited_command(job, self.limits, own_user=False),
            environment=job_environment(job, "/arc", "/tmp"),
            stdin_open=job.stdin is not None,
            user="65534:65534",
            working_dir="/tmp",
            labels=self.labels,
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,
            host_config=self._api.create_host_config(
                # A nameless volume is on disk, can be read after the end, and is removed with the container.
                mounts=[*mounts, Mount("/tmp", None)],
                network_mode=network,
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                init=False,
                shm_size=self._memory,
                device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])] if job.gpu else None,
                log_config=LogConfig(type="none"),
                **self._cgroup_limits,
            ),
        )

    def _upload(self, folders: list[Path]) -> None:
        """Volumes are filled through a container that never starts, since a job's own mounts are read-only."""
        if not folders:
            return
        volumes = {folder: self._api.create_volume(_fresh_name(), labels=self.labels)["Name"] for folder in folders}
        mounts = self._api.create_host_config(mounts=[Mount(f"/{name}", name) for name in volumes.values()])
        carrier = self._api.create_container(self.identity, "true", labels=self.labels, host_config=mounts)["Id"]
        try:
            for folder, name in volumes.items():
                with TemporaryFile() as archive:
                    pack(folder, ".", archive)
                    self._api.put_archive(carrier, f"/{name}", archive)
        finally:
            _remove_container(self._api, carrier)
        self._volumes |= volumes

    def _download(self, name: str, destination: Path) -> None:
        with TemporaryFile() as archive:
            archive.writelines(self._api.get_archive(name, "/tmp/out")[0])
            keep_output(archive, destination)


async def remove_abandoned(engine: Engine, spec: SandboxSpec) -> None:
    """The containers and volumes that the study's killed runs left."""

    def is_abandoned(labels: dict[str, str]) -> bool:
        return labels.get(RUN_LABEL) != spec.run_id and not _is_in_use(labels)

    await engine.call(_sweep, engine.client.api, f"{STUDY_LABEL}={spec.study_id}", is_abandoned)


@asynccontextmanager
async def open_containers(engine: Engine, spec: SandboxSpec, note: Callable[[str], None]) -> AsyncIterator[Containers]:
    api, study = engine.client.api, f"{STUDY_LABEL}={spec.study_id}"
    await remove_abandoned(engine, spec)
    about = await engine.call(api.info)
    if not about["MemoryLimit"]:
        note("This Docker engine cannot limit memory, so trials run without that limit.")
    containers = Containers(engine, spec, await engine.image(spec, note), about, note)
    owner = containers.labels[OWNER_LABEL]
    _open_owners.add(owner)
    try:
        yield containers
    finally:
        _open_owners.remove(owner)
        try:
            await engine.call(_sweep, api, study, lambda labels: labels.get(OWNER_LABEL) == owner)
        except SandboxUnavailable:
            note("Docker could not remove this run's containers and volumes. The study's next run removes them.")


def _is_in_use(labels: dict[str, str]) -> bool:
    """A study may have several sandboxes open: a run's, and a kernel for each notebook in JupyterLab."""
    host, _, process = labels.get(PROCESS_LABEL, "").rpartition(":")
    if host != socket.gethostname():
        return False
    return labels[OWNER_LABEL] in _open_owners if int(process) == os.getpid() else psutil.pid_exists(int(process))


def _sweep(api: Any, label: str, is_unwanted: Callable[[dict[str, str]], bool]) -> None:
    for container in api.containers(all=True, filters={"label": label}):
        if is_unwanted(container["Labels"]):
            _remove_container(api, container["Id"])
    for volume in api.volumes(filters={"label": label})["Volumes"] or []:
        if is_unwanted(volume["Labels"]):
            with suppress(NotFound):
                api.remove_volume(volume["Name"])


def _remove_container(api: Any, name: str) -> None:
    with suppress(NotFound):
        api.remove_container(name, v=True, force=True)


def _fresh_name() -> str:
    return f"arc-{secrets.token_hex(8)}"
