"""Running the notebook while it is being written. Each cell is journaled under the code that led up to it."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import partial
from typing import Any

from arc_jupyter.analysis.editing import DraftCell
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.kernel.cells import Kernel
from arc_jupyter.schema.base import Record


class CellResult(Record):
    outputs: list[dict[str, Any]]
    seconds: float
    stopped: bool
    """The cell ran out of time or ended the kernel, so no later cell is run."""

    @property
    def failed(self) -> bool:
        return any(output["output_type"] == "error" for output in self.outputs)

    @property
    def pictures(self) -> list[bytes]:
        return [b64decode(png) for output in self.outputs if (png := output.get("data", {}).get("image/png"))]


class NotebookRunner:
    """What a cell gives is always what a run from the top would give: no variable outlives the code that made it."""

    def __init__(
        self, journal: Journal, open_kernel: Callable[[], AbstractAsyncContextManager[Kernel]], cell_seconds: float
    ) -> None:
        self._journal = journal
        self._open_kernel = open_kernel
        self._cell_seconds = cell_seconds
        self._stack = AsyncExitStack()
        self._kernel: Kernel | None = None
        self._has_run: list[str] = []

    async def run(
        self, cells: Sequence[DraftCell], on_cell: Callable[[DraftCell, CellResult], None]
    ) -> dict[str, CellResult]:
        """By id, for the code cells that were reached. A cell that fails does not keep the next from being tried."""
        results: dict[str, CellResult] = {}
        sources: list[str] = []
        code_so_far = ""
        for cell in cells:
            if cell.kind != "code":
                continue
            sources.append(cell.source)
            code_so_far = digest(code_so_far, cell.source)
            name = f"cell/{len(sources)}-{code_so_far[:12]}"
            results[cell.id] = await self._journal.step(name, "local", partial(self._run_last, sources), CellResult)
            on_cell(cell, results[cell.id])
            if results[cell.id].stopped:
                break
        return results

    async def aclose(self) -> None:
        self._kernel, self._has_run = None, []
        await self._stack.aclose()

    async def _run_last(self, sources: Sequence[str]) -> CellResult:
        if self._has_run != sources[:-1][: len(self._has_run)]:
            await self.aclose()
        if self._kernel is None:
            self._kernel = await self._stack.enter_async_context(self._open_kernel())
        for source in sources[len(self._has_run) :]:
            run = await self._kernel.run(source, self._cell_seconds)
            self._has_run.append(source)
            if run.died:
                await self.aclose()
                break
        return CellResult(outputs=run.outputs, seconds=round(run.seconds, 2), stopped=run.timed_out or run.died)
