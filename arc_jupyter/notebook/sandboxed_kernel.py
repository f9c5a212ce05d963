"""What Jupyter starts as "Python 3 (arc sandbox)": a kernel in the sandbox, with the data of the study it is in."""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from arc_jupyter.analysis.execution import notebook_files
from arc_jupyter.journal.manifest import MANIFEST, read_manifest
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.backend_choice import NoSandbox
from arc_jupyter.sandbox.kernel.connection import KernelConnection
from arc_jupyter.sandbox.kernel.frontend import FrontEnd
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.study import Study

_REMEDY = (
    "Start Docker or install bubblewrap, then restart this kernel. "
    "Any other kernel would run the notebook's code with your keys and files."
)


@dataclass(frozen=True)
class NotebookStudy:
    root: Path
    id: str
    settings: Settings
    plan: Plan | None = None
    evidence: Evidence | None = None

    @property
    def sandbox(self) -> str:
        """Never none, whatever the study chose; and where it left the choice open, the one that its analysis had."""
        if self.settings.sandbox in ("docker", "bubblewrap"):
            return self.settings.sandbox
        had_bubblewrap = self.evidence and any(run.isolation == "bubblewrap" for run in self.evidence.notebooks)
        return "bubblewrap" if had_bubblewrap and shutil.which("bwrap") else "auto"

    @property
    def requirements(self) -> list[str]:
        of_notebooks = [name for run in self.evidence.notebooks for name in run.requirements] if self.evidence else []
        return sorted({*of_notebooks, *(self.plan.requirements if self.plan else [])})


def find_study(folder: Path) -> NotebookStudy:
    """The study that holds the folder. Outside any, the kernel has only what `ARC_DATA` names."""
    root = next((place for place in (folder, *folder.parents) if (place / MANIFEST).is_file()), None)
    if root is None:
        return NotebookStudy(folder, "notebook", load_settings())
    study = Study(root)
    return NotebookStudy(root, read_manifest(root).id, study.settings, study.latest(Plan), study.latest(Evidence))


@asynccontextmanager
async def _open_kernel() -> AsyncIterator[KernelConnection]:
    study = await asyncio.to_thread(find_study, Path.cwd())
    settings = study.settings.model_copy(update={"sandbox": study.sandbox, "scheduler": ""})
    journal = Journal(study.root, listener=lambda event: print(event.text, file=sys.stderr))
    async with AsyncExitStack() as stack:
        try:
            sandbox = await stack.enter_async_context(open_sandbox(study.root, study.id, settings, journal))
        except NoSandbox as error:
            raise NoSandbox(error.message, _REMEDY) from error
        rows = study.root / study.evidence.results.path if study.evidence and study.evidence.results else None
        files = await notebook_files(sandbox, settings.data, study.plan, rows)
        yield await stack.enter_async_context(sandbox.connect_kernel(files, study.requirements))


async def _serve(connection_file: Path) -> None:
    """Until told to stop, or until whoever started this process is gone."""
    parent = os.getppid()
    serving = asyncio.create_task(FrontEnd(connection_file).serve(_open_kernel))
    loop = asyncio.get_running_loop()
    # Windows has no add_signal_handler.
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(serving.cancel))
    while not (await asyncio.wait([serving], timeout=0.5))[0]:
        if os.getppid() != parent and not serving.cancelling():
            serving.cancel()
    with suppress(asyncio.CancelledError):
        serving.result()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1])))
