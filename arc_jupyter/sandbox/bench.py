"""The bench: where a study's experiments are prepared and run."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest, write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.backend import Backend, Finished, Isolation, Job, Wanted, run_to_end
from arc_jupyter.sandbox.batches import Cell, Experiment, planned_cells
from arc_jupyter.sandbox.choosing import open_backend
from arc_jupyter.sandbox.cluster import open_cluster
from arc_jupyter.sandbox.data import Data, bundled_data, find_user_data, stored_data
from arc_jupyter.sandbox.environment import Environment, SetupFailed, fetch, inspect, install
from arc_jupyter.sandbox.guide import plan_problems
from arc_jupyter.sandbox.profiles import Profile, load_profile
from arc_jupyter.sandbox.requirements import unmet
from arc_jupyter.sandbox.running import Pass
from arc_jupyter.sandbox.store import TrialStore
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.plan import Dataset, Sweep
from arc_jupyter.schema.trials import Project, TrialResult
from arc_jupyter.settings import Settings

__all__ = ["Bench", "Cell", "Finished", "Prepared", "SetupFailed", "open_bench", "planned_cells"]


class Prepared(Record):
    packages: list[str]
    """As NAME==VERSION."""
    data_hashes: dict[str, str]


class Bench:
    def __init__(
        self, root: Path, settings: Settings, journal: Journal, profile: Profile, backend: Backend, staging: Path
    ) -> None:
        self._root = root
        self._settings = settings
        self._journal = journal
        self._profile = profile
        self._backend = backend
        self._staging = staging
        self._environments: dict[frozenset[str], Environment] = {}
        self._data: dict[str, Data] = {}
        self._preparing = asyncio.Lock()
        self.workers = settings.workers or backend.cores
        """Trials that run at once."""

    @property
    def isolation(self) -> Isolation:
        return self._backend.isolation

    async def missing_software(self) -> list[str]:
        """What the profile needs and the sandbox lacks."""
        inventory = (await self._environment()).inventory
        absent = [name for name in self._profile.software if name not in inventory.found]
        return unmet(self._profile.packages, inventory.packages) + absent

    async def prepare(self, project: Project, plan: Sweep) -> Prepared:
        """Phases 0 and 1. Raises SetupFailed, or BadInput for a plan or a file of the user's that cannot be used."""
        experiment = await self._experiment(project, plan)
        hashes = {name: data.sha256 for name, data in experiment.data.items() if data.sha256}
        return Prepared(packages=experiment.environment.packages, data_hashes=hashes)

    async def run(
        self, project: Project, plan: Sweep, cells: Sequence[Cell] | None = None, budget: float | None = None
    ) -> list[TrialResult]:
        """One result for each cell, in their order. Prepares what is not yet prepared, and reuses finished trials."""
        experiment = await self._experiment(project, plan)
        chosen = planned_cells(plan) if cells is None else [Cell(*cell) for cell in cells]
        seconds = self._settings.time_budget if budget is None else budget
        workers = self.workers
        if plan.needs_gpu and not (self._settings.workers or self._settings.scheduler):
            workers = 1  # trials would compete for the card's memory
        trials = Pass(experiment, TrialStore(self._root, self._journal), chosen, seconds)
        return await trials.run(workers, spread=bool(self._settings.scheduler))

    async def run_script(self, source: str, seconds: float) -> Finished:
        """Run one Python script as trials are run: confined, and with no network."""
        with TemporaryDirectory(dir=self._staging) as folder:
            write_whole(Path(folder, "script.py"), source)
            return await run_to_end(self._backend, Job("job/script.py", seconds, mounts={"job": Path(folder)}))

    async def _experiment(self, project: Project, plan: Sweep) -> Experiment:
        if problems := plan_problems(plan):
            raise BadInput(" ".join(["The plan cannot be run.", *problems]), "Edit the plan.")
        async with self._preparing:
            environment = await self._environment(frozenset(plan.requirements + project.requirements))
            data = {dataset.name: await self._dataset(dataset) for dataset in plan.datasets}
        return Experiment(project, plan, self._backend, environment, data, self._profile.variables)

    async def _environment(self, requirements: frozenset[str] = frozenset()) -> Environment:
        if requirements not in self._environments:
            self._environments[requirements] = await (
                install(
                    self._backend, await self._environment(), sorted(requirements), self._settings.home / "packages"
                )
                if requirements
                else inspect(self._backend, {}, self._profile.software)
            )
        return self._environments[requirements]

    async def _dataset(self, dataset: Dataset) -> Data:
        key = digest(dataset.origin, dataset.location, dataset.supervised)[:12]
        if key not in self._data:
            data = self._data[key] = await self._load(dataset, self._staging / f"data-{key}")
            if data.labelled and (count := data.labelled.unlabelled_rows):
                self._journal.note(f"Rows of {dataset.location} with no value to predict were left out: {count}.")
        return self._data[key]

    async def _load(self, dataset: Dataset, staging: Path) -> Data:
        if dataset.origin == "generated":
            return Data()
        if dataset.origin == "bundled":
            return bundled_data(dataset, staging)
        if dataset.origin == "user":
            return stored_data(dataset, find_user_data(dataset, self._settings.data), staging)
        return stored_data(dataset, await fetch(self._backend, dataset.location, self._root / "downloads"), staging)


@asynccontextmanager
async def open_bench(
    root: Path, study_id: str, settings: Settings, journal: Journal, trusted: bool = False
) -> AsyncIterator[Bench]:
    """`trusted` is for code that ships with the package: it needs no image, and may run where there is no sandbox."""
    profile = load_profile(settings)
    wanted = Wanted(
        sandbox=settings.sandbox,
        study_id=study_id,
        memory_mb=settings.memory_mb,
        trusted=trusted,
        private=[path.expanduser().absolute() for path in (root, settings.home, *settings.data)],
        image=settings.image,
        base_image=settings.base_image,
        recipe=profile.recipe.read_text(encoding="utf-8-sig"),
        packages=profile.packages,
    )
    opening = (
        open_cluster(settings.scheduler, wanted, journal.note)
        if settings.scheduler
        else open_backend(wanted, journal.note)
    )
    with TemporaryDirectory(prefix="arc-bench-") as staging:
        async with opening as backend:
            yield Bench(root, settings, journal, profile, backend, Path(staging))
