"""The open sandbox, where a study's experiments are prepared and run."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest, write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.backend import Backend, Finished, Job, SandboxSpec, run_to_end
from arc_jupyter.sandbox.backend_choice import open_backend, sandbox_spec
from arc_jupyter.sandbox.batches import Experiment, Pass
from arc_jupyter.sandbox.cluster import open_cluster
from arc_jupyter.sandbox.data import Data, bundled_data, find_user_data, given_addresses, stored_data
from arc_jupyter.sandbox.environment import Environments, SetupFailed, fetch, unmet
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.sandbox.kernel.cells import Kernel
from arc_jupyter.sandbox.kernel.connection import KernelConnection, connect_kernel
from arc_jupyter.sandbox.kernel.files import StagedFiles, file_states
from arc_jupyter.sandbox.profiles import Profile, load_profile
from arc_jupyter.sandbox.sweep_checks import plan_problems, table_split_faults
from arc_jupyter.sandbox.trials import PlannedTrial, TrialStore, planned_trials
from arc_jupyter.schema.evidence import Project, TrialResult
from arc_jupyter.schema.plan import Dataset, Sweep
from arc_jupyter.schema.results import Isolation
from arc_jupyter.settings import Settings


@dataclass(frozen=True)
class Sandbox:
    root: Path
    settings: Settings
    journal: Journal
    profile: Profile
    # The rest is slow to set up, and is shared by every stage that asks for the same kind of sandbox.
    _spec: SandboxSpec
    _backend: Backend
    _environments: Environments
    _staging: Path
    _kernel_files: StagedFiles
    _data: dict[str, Data] = field(default_factory=dict)
    _preparing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def isolation(self) -> Isolation:
        return self._backend.isolation

    @property
    def workers(self) -> int:
        """Trials that run at once."""
        return self.settings.workers or self._backend.cores

    def workers_for(self, plan: Sweep) -> int:
        """Trials on one card would compete for its memory."""
        return 1 if plan.needs_gpu and not (self.settings.workers or self.settings.scheduler) else self.workers

    async def missing_software(self) -> list[str]:
        """What the profile needs and the sandbox lacks."""
        inventory = (await self._environments.providing()).inventory
        absent = [name for name in self.profile.software if name not in inventory.found]
        return unmet(self.profile.packages, inventory.packages) + absent

    async def prepare(self, project: Project, plan: Sweep) -> Experiment:
        """Phases 0 and 1. Raises SetupFailed, or BadInput for a plan or a file of the user's that cannot be used."""
        if problems := plan_problems(plan):
            raise BadInput(" ".join(["The plan cannot be run.", *problems]), "Edit the plan.")
        async with self._preparing:
            environment = await self._environments.providing(plan.requirements + project.requirements)
            data = {dataset.name: await self._dataset(dataset) for dataset in plan.datasets}
        if plan.needs_gpu and not await self._may_have_gpu():  # Docker refuses to start where it is asked for one
            plan = plan.model_copy(update={"needs_gpu": False})
        return Experiment(project, plan, self._backend, environment, data, self.profile.variables)

    async def run(
        self, project: Project, plan: Sweep, planned: Sequence[PlannedTrial] | None = None, budget: float | None = None
    ) -> list[TrialResult]:
        """One result for each trial, in their order. Prepares what is not yet prepared, and reuses finished trials."""
        experiment = await self.prepare(project, plan)
        chosen = planned_trials(plan) if planned is None else planned
        seconds = self.settings.time_budget if budget is None else budget
        trials = Pass(experiment, TrialStore(self.root, self.journal), chosen, seconds)
        return await trials.run(self.workers_for(plan), spread=bool(self.settings.scheduler))

    async def download(self, url: str) -> Path:
        """Phase 1: the file at this address, fetched once and kept in the study. Raises SetupFailed."""
        return await fetch(self._backend, url, self.root / "downloads", given=url in given_addresses(self.root))

    async def run_script(self, source: str, seconds: float) -> Finished:
        """Run one Python script as trials are run: confined, and with no network."""
        with TemporaryDirectory(dir=self._staging) as folder:
            write_whole(Path(folder, "script.py"), source)
            return await run_to_end(self._backend, Job("job/script.py", seconds, mounts={"job": Path(folder)}))

    @asynccontextmanager
    async def open_kernel(
        self, files: Mapping[str, Path] | None = None, requirements: Sequence[str] = ()
    ) -> AsyncIterator[Kernel]:
        """A fresh Python kernel, confined as trials are. Its working folder shows `files`, read-only, by their keys."""
        # Outputs are read with nbformat, whose import takes as long as the kernel's start.
        importing = asyncio.create_task(asyncio.to_thread(import_module, "nbformat"))
        async with self.connect_kernel(files or {}, requirements) as connection:
            await importing
            yield Kernel(connection)

    @asynccontextmanager
    async def connect_kernel(
        self, files: Mapping[str, Path], requirements: Sequence[str]
    ) -> AsyncIterator[KernelConnection]:
        """The same kernel, for a caller that speaks Jupyter's protocol itself."""
        async with AsyncExitStack() as stack:
            environments = self._environments
            if self.settings.scheduler:
                # A Dask task cannot be spoken to while it runs, and the user's whole data need not travel.
                backend = await stack.enter_async_context(open_backend(self._spec, self.journal.note))
                environments = Environments(backend, self.settings.home / "packages")
            mounts = self._kernel_files.mounts(files, may_be_written=environments.backend.isolation == "unisolated")
            yield await stack.enter_async_context(connect_kernel(environments, mounts, requirements))

    async def _may_have_gpu(self) -> bool:
        elsewhere = self.settings.scheduler or os.environ.get("DOCKER_HOST", "").startswith(("ssh:", "tcp:"))
        return bool(elsewhere or (await asyncio.to_thread(detect_hardware)).gpus)

    async def _dataset(self, dataset: Dataset) -> Data:
        name = digest(dataset.origin, dataset.location, dataset.supervised)[:12]
        # The user may change their file between two stages of a run.
        own = dataset.origin == "user"
        key = digest(name, file_states(find_user_data(dataset, self.settings.data)) if own else None)
        if key not in self._data:
            self._data[key] = await self._load(dataset, Path(mkdtemp(dir=self._staging), f"data-{name}"))
        data = self._data[key]
        if data.labelled and (count := data.labelled.rows_left_out):
            needed = " or ".join(data.labelled.needed)
            self.journal.note(f"Rows of {dataset.location} with no value for {needed} were left out: {count}.")
        return data

    async def _load(self, dataset: Dataset, staging: Path) -> Data:
        if dataset.origin == "generated":
            return Data()
        if dataset.origin == "bundled":
            return bundled_data(dataset, staging)
        if dataset.origin == "user":
            return stored_data(dataset, find_user_data(dataset, self.settings.data), staging)
        path = await self.download(dataset.location)
        # No plan could have seen this file, so a repair gets the chance to amend the split.
        if dataset.supervised and (faults := list(table_split_faults(dataset, path))):
            raise SetupFailed(1, " ".join(faults))
        return stored_data(dataset, path, staging)


class Sandboxes:
    """Those of one run. Each is opened when a stage first needs it, and stays open until `aclose`."""

    def __init__(self) -> None:
        self._stack = AsyncExitStack()
        self._opened: dict[str, Sandbox] = {}
        self._opening = asyncio.Lock()
        self._journal: Journal

    async def get(self, root: Path, study_id: str, settings: Settings, journal: Journal, trusted: bool) -> Sandbox:
        """`trusted` is for the user's own code and the package's: it needs no image, and may run without a sandbox."""
        profile, spec = load_profile(settings), sandbox_spec(root, study_id, settings, trusted)
        kind = repr((replace(spec, run_id=""), settings.scheduler, profile.software))
        async with self._opening:
            self._journal = journal
            if kind not in self._opened:
                staging = Path(self._stack.enter_context(TemporaryDirectory(prefix="arc-staging-")))
                backend = await self._open(spec, settings.scheduler)
                environments = Environments(backend, settings.home / "packages", profile.software)
                self._opened[kind] = Sandbox(
                    root, settings, journal, profile, spec, backend, environments, staging, StagedFiles(staging)
                )
        return replace(self._opened[kind], root=root, settings=settings, journal=journal, profile=profile)

    async def _open(self, spec: SandboxSpec, scheduler: str) -> Backend:
        def note(sentence: str) -> None:
            self._journal.note(sentence)  # of the stage that uses the sandbox by then

        opening = open_cluster(scheduler, spec, note) if scheduler else open_backend(spec, note)
        return await self._stack.enter_async_context(opening)

    async def aclose(self) -> None:
        self._opened.clear()
        await self._stack.aclose()


@asynccontextmanager
async def open_sandbox(
    root: Path, study_id: str, settings: Settings, journal: Journal, trusted: bool = False
) -> AsyncIterator[Sandbox]:
    """One that is needed for a single piece of work."""
    async with aclosing(Sandboxes()) as sandboxes:
        yield await sandboxes.get(root, study_id, settings, journal, trusted)
