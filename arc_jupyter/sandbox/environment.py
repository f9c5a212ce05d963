"""The two phases that have a network, and no experiment code: installing packages (0) and fetching data (1)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.files import digest
from arc_jupyter.sandbox.backend import TIMED_OUT, Backend, Job, SandboxUnavailable, run_to_end
from arc_jupyter.schema.base import Record

PHASE_SECONDS = 1800
_SCRIPT = "harness/environment.py"
_INSTALL_REMEDY = (
    "Correct them, or check access to the package index. "
    "Install a package that has no wheel yourself, in this Python environment or in the image."
)


class SetupFailed(ArcError):
    """A requirement could not be installed (phase 0), or a data set fetched (phase 1)."""

    def __init__(self, phase: int, log: str) -> None:
        work, remedy = (
            ("Installing the experiment's requirements", _INSTALL_REMEDY),
            ("Fetching the planned data", "Check the address, or download the file and give it as your data."),
        )[phase]
        super().__init__(f"{work} failed:\n{log[-1500:].strip()}", remedy)
        self.phase, self.log = phase, log
        self.args = (phase, log)


def requirement_problems(requirements: Iterable[str]) -> list[str]:
    """Requirements are names and versions: never a URL, a path or an option for pip."""
    return [
        f"The requirement {text!r} must be a package's name, with a version if needed."
        for text in requirements
        if not _is_plain(text)
    ]


def _is_plain(text: str) -> bool:
    try:
        return Requirement(text).url is None
    except InvalidRequirement:
        return False


def unmet(requirements: Iterable[str], installed: Mapping[str, str]) -> list[str]:
    versions = {canonicalize_name(name): version for name, version in installed.items()}

    def is_met(requirement: Requirement) -> bool:
        version = versions.get(canonicalize_name(requirement.name))
        return version is not None and requirement.specifier.contains(version, prereleases=True)

    return sorted({str(wanted) for wanted in map(Requirement, requirements) if not is_met(wanted)})


class Inventory(Record):
    python: str
    packages: dict[str, str]
    found: list[str]
    """Of the modules and programs that were looked for."""


@dataclass(frozen=True)
class Environment:
    inventory: Inventory
    mounts: dict[str, Path]

    @property
    def packages(self) -> list[str]:
        return sorted((f"{name}=={version}" for name, version in self.inventory.packages.items()), key=str.lower)


async def probe(backend: Backend, mounts: dict[str, Path], software: Sequence[str] = ()) -> Environment:
    finished = await run_to_end(backend, Job(_SCRIPT, 120, ["probe", *software], mounts))
    if finished.exit_code:
        raise SandboxUnavailable(
            f"Python does not run in the sandbox: {finished.output[-1500:].strip()}",
            "An image needs python3, version 3.9 or later, on its path.",
        )
    return Environment(Inventory.model_validate_json(finished.output.splitlines()[-1]), mounts)


class Environments:
    """One backend's Python, with each set of requirements that has been asked for."""

    def __init__(self, backend: Backend, cache: Path, software: Sequence[str] = ()) -> None:
        self.backend = backend
        self._cache = cache
        self._software = software
        self._known: dict[frozenset[str], Environment] = {}

    async def providing(self, requirements: Iterable[str] = ()) -> Environment:
        wanted = frozenset(requirements)
        if wanted not in self._known:
            self._known[wanted] = await (
                self._install(sorted(wanted)) if wanted else probe(self.backend, {}, self._software)
            )
        return self._known[wanted]

    async def _install(self, requirements: list[str]) -> Environment:
        base = await self.providing()
        if problems := requirement_problems(requirements):
            raise SetupFailed(0, "\n".join(problems))
        if not unmet(requirements, base.inventory.packages):
            return base
        folder = self._cache / digest(self.backend.identity, base.inventory.python, base.packages, requirements)[:24]
        await _produce(self.backend, 0, Job(_SCRIPT, PHASE_SECONDS, ["install", *requirements], network=True), folder)
        return await probe(self.backend, {"packages": folder})

    async def font_list(self, environment: Environment) -> Path:
        """Matplotlib's list of fonts, which takes seconds to make. No model's code has had a hand in it."""
        folder = self._cache / digest("fonts", self.backend.isolation, self.backend.identity, environment.packages)[:24]
        await _produce(self.backend, 0, Job(_SCRIPT, PHASE_SECONDS, ["fonts"], environment.mounts), folder)
        return folder


async def fetch(backend: Backend, url: str, cache: Path, *, given: bool) -> Path:
    """`given` says that the address is the user's. Any other must be https on a public host, at every redirect."""
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(urlsplit(url).path).name).lstrip(".")[-100:] or "data"
    folder = cache / digest(url)[:24]
    arguments = [url, name, "given"] if given else [url, name]
    await _produce(backend, 1, Job("harness/fetch.py", PHASE_SECONDS, arguments, network=True), folder)
    return folder / name


async def _produce(backend: Backend, phase: int, job: Job, folder: Path) -> None:
    """The folder appears whole or not at all, so one that exists is finished."""
    if folder.is_dir():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".partial-") as partial:
        finished = await run_to_end(backend, replace(job, keep=Path(partial, "out")))
        if finished.exit_code:
            late = f"\nStopped after {job.seconds:.0f} seconds." if finished.exit_code == TIMED_OUT else ""
            raise SetupFailed(phase, finished.output + late)
        try:
            Path(partial, "out").rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another study came first
                raise
