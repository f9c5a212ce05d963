"""The two backends that use this machine's own Python: bubblewrap, and no isolation at all."""

import asyncio
import os
import shutil
import signal
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from arc_jupyter.sandbox.backend import (
    TIMED_OUT,
    Job,
    Limits,
    SandboxUnavailable,
    Sink,
    job_environment,
    limited_command,
    run_to_end,
)
from arc_jupyter.sandbox.hardware import usable_cores
from arc_jupyter.schema.results import Isolation

_APPARMOR_RESTRICTS = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = ("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/localtime", "/sys/devices/system/cpu")
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/tls/certs")
_TRUSTED_AUTHORITIES = ("/etc/ssl/cert.pem", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust/extracted")
_CERTIFICATE_SETTINGS = ("PIP_CERT", "SSL_CERT_FILE")
_ENVIRONMENT_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg")
# Where venv, pip, conda and Jupyter keep an environment's variables and passwords, and conda its other environments.
_MAY_HOLD_KEYS = (
    *(".*", "pip.conf", "bin/*activate*", "conda-meta/state", "envs"),
    *("etc/conda", "etc/jupyter", "share/jupyter/kernels"),
)
WATCH_SECONDS = 0.2


@dataclass(frozen=True)
class Unisolated:
    limits: Limits
    isolation: Isolation = "unisolated"
    identity: str = ""
    cores: int = field(default_factory=usable_cores)

    async def run(self, job: Job, sink: Sink) -> int:
        with _workspace() as space:
            for name, folder in job.folders.items():
                # A link to the harness would be followed when Python works out where a script is.
                if name in ("harness", "job"):
                    shutil.copytree(folder, space / name)
                else:
                    (space / name).symlink_to(folder.absolute())
            scratch = space / "scratch"
            command = [sys.executable, str(space / job.script), *job.arguments]
            environment = _environment(job, str(space), str(scratch))
            code = await _run_limited(command, environment, scratch, job, self.limits.memory_mb, sink)
            return _keep_output(job, scratch, code)


@dataclass(frozen=True)
class Bubblewrap:
    limits: Limits
    private: Sequence[Path]
    """Hidden even where they lie inside the system's or Python's folders."""
    isolation: Isolation = "bubblewrap"
    identity: str = ""
    cores: int = field(default_factory=usable_cores)

    async def check(self) -> None:
        if sys.platform != "linux":
            raise SandboxUnavailable("bubblewrap runs only on Linux.")
        if not shutil.which("bwrap"):
            raise SandboxUnavailable("bubblewrap is not installed.", "Install bubblewrap.")
        finished = await run_to_end(self, Job("harness/__init__.py", seconds=60))
        if finished.exit_code:
            raise SandboxUnavailable(
                f"bubblewrap cannot start a sandbox here: {finished.output.strip()}", _how_to_allow_namespaces()
            )

    async def run(self, job: Job, sink: Sink) -> int:
        with _workspace() as space:
            (space / "shm").mkdir()
            command = [
                *(shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--die-with-parent"),
                *("--uid", "65534", "--gid", "65534", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"),
                *("--bind", str(space / "scratch"), "/tmp", "--bind", str(space / "shm"), "/dev/shm"),
                *self._views(job),
                *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/tmp", "--as-pid-1"),
                *(sys.executable, *limited_command(job, self.limits, own_user=True)),
            ]
            environment = _environment(job, "/arc", "/tmp")
            code = await _run_limited(command, environment, space, job, self.limits.memory_mb, sink)
            return _keep_output(job, space / "scratch", code)

    def _views(self, job: Job) -> Iterator[str]:
        private = {path.resolve() for path in (Path.home(), *self.private) if path.exists()}
        shown = {*map(Path, _SYSTEM + _SYSTEM_SETTINGS), *_python_folders(private)}
        private |= set(_settings_in_python_folders()) - {path.resolve() for path in shown}
        if job.network:
            yield "--share-net"
            shown |= set(map(Path, (*_NETWORK_FILES, *_TRUSTED_AUTHORITIES, *_certificates().values())))
        if job.gpu:
            shown.add(Path("/sys"))
            for device in Path("/dev").glob("nvidia*"):
                yield from ("--dev-bind", str(device), str(device))
        views: dict[Path, tuple[str, ...]] = {path: ("--ro-bind", str(path)) for path in shown if path.exists()}
        for folder, real in [(folder, folder.resolve()) for folder in views]:
            for path in private:
                if path.is_relative_to(real):
                    views[folder / path.relative_to(real)] = (
                        ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
                    )
        # Parents come before their children, so the most specific rule wins.
        for path in sorted(views):
            covered = next((views[parent][0] for parent in path.parents if parent in views), "") == "--ro-bind"
            if not (covered and views[path] == ("--ro-bind", str(path))):
                yield from (*views[path], str(path))
        for path, view in views.items():
            if view == ("--tmpfs",):  # or a mask would be room to write in, outside every limit
                yield from ("--remount-ro", str(path))
        for name, folder in job.folders.items():
            yield from ("--ro-bind", str(folder.absolute()), f"/arc/{name}")


def _how_to_allow_namespaces() -> str:
    if _APPARMOR_RESTRICTS.exists() and _APPARMOR_RESTRICTS.read_text().strip() == "1":
        return (
            "AppArmor denies bubblewrap its user namespace, as on Ubuntu 24.04. Have an administrator install "
            "apparmor-profiles, link /usr/share/apparmor/extra-profiles/bwrap-userns-restrict into /etc/apparmor.d, "
            "and reload AppArmor."
        )
    return "Have an administrator allow unprivileged user namespaces, which containers mostly forbid."


def _python_folders(private: set[Path]) -> Iterator[Path]:
    """The interpreter and its packages, but not the checkouts that editable installs point to."""
    executable = Path(sys.executable)
    linked = executable.parent / executable.readlink() if executable.is_symlink() else executable
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), executable.resolve().parents[1]}
    for prefix in prefixes | {prefix.resolve() for prefix in prefixes}:
        if prefix.resolve() in private or prefix == prefix.parent:
            yield from (prefix / part for part in _ENVIRONMENT_PARTS)
        else:
            yield prefix
    while linked.is_symlink() and any(linked.is_relative_to(prefix) for prefix in prefixes):
        linked = linked.parent / linked.readlink()
    if not any(linked.is_relative_to(prefix) for prefix in prefixes):
        yield linked
    yield from map(Path, _user_packages())


def _settings_in_python_folders() -> Iterator[Path]:
    for prefix in {Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}:
        for pattern in _MAY_HOLD_KEYS:
            yield from (path for path in prefix.glob(pattern) if not path.is_symlink())


def _user_packages() -> list[str]:
    return [site.getusersitepackages()] if site.ENABLE_USER_SITE else []


def _certificates() -> dict[str, str]:
    return {name: os.environ[name] for name in _CERTIFICATE_SETTINGS if os.environ.get(name)}


def _environment(job: Job, mounts: str, scratch: str) -> dict[str, str]:
    environment = job_environment(job, mounts, scratch)
    environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), "/usr/local/bin", "/usr/bin", "/bin"])
    if sys.platform == "darwin" and not job.network:
        # Trials are forks, in which a look at the system's proxies, or a first use of Objective-C, ends the process.
        environment |= {"no_proxy": "*", "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"}
    if _user_packages():
        environment["PYTHONUSERBASE"] = site.getuserbase()
    if job.gpu and "CUDA_VISIBLE_DEVICES" in os.environ:
        environment["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]
    return environment | _certificates() if job.network else environment


@contextmanager
def _workspace() -> Iterator[Path]:
    with TemporaryDirectory(prefix="arc-job-", ignore_cleanup_errors=True) as folder:
        Path(folder, "scratch", "out").mkdir(parents=True)
        yield Path(folder).resolve()


def _keep_output(job: Job, scratch: Path, code: int) -> int:
    if job.keep and code == 0:
        if (scratch / "out").is_symlink():
            raise SandboxUnavailable("The job replaced its output folder with a link, so nothing was kept.")
        shutil.move(scratch / "out", job.keep)
    return code


async def _run_limited(
    command: Sequence[str], environment: Mapping[str, str], folder: Path, job: Job, memory_mb: int, sink: Sink
) -> int:
    """Hold the process, and all that it starts, to the job's deadline and to a memory limit."""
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
    family = _Family(process)
    watcher = asyncio.create_task(family.watch(memory_mb * 2**20))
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
        family.kill()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 5)
    return code if code >= 0 else 128 - code


async def _feed(process: asyncio.subprocess.Process, job: Job) -> None:
    with suppress(ConnectionError):  # the script has ended, and its exit code says why
        while job.stdin and process.stdin:
            process.stdin.write(await job.stdin.get())
            await process.stdin.drain()


class _Family:
    """A process and all that it starts. They are remembered, since an orphan cannot be found through its parent."""

    def __init__(self, leader: asyncio.subprocess.Process) -> None:
        self._leader = leader
        self._members: set[psutil.Process] = set()

    async def watch(self, memory_bytes: int) -> None:
        known: list[int] = []
        while self._leader.returncode is None:
            await asyncio.sleep(WATCH_SECONDS)
            # Finding children reads every process of the machine, which is wasted while none has begun or ended.
            if (pids := psutil.pids()) != known or not all(member.is_running() for member in self._members):
                known = pids
                self._find_members()
            self._hold_to(memory_bytes)
        self.kill()  # an orphan would hold the pipe open

    def kill(self) -> None:
        self._find_members()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._leader.pid, signal.SIGKILL)
        for member in self._members:
            with suppress(psutil.Error):
                member.kill()

    def _find_members(self) -> None:
        self._members = {member for member in self._members if member.is_running()}
        if self._leader.returncode is None:
            with suppress(psutil.NoSuchProcess):
                leader = psutil.Process(self._leader.pid)
                self._members.update([leader, *leader.children(recursive=True)])

    def _hold_to(self, memory_bytes: int) -> None:
        # Resident sizes count shared pages once for each fork, but the exact figure is slow to get.
        if sum(_memory(member, exact=False) for member in self._members) <= memory_bytes:
            return
        sizes = {member: _memory(member, exact=True) for member in self._members}
        if sum(sizes.values()) > memory_bytes:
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
