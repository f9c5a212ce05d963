"""The notebook while the model writes it: named cells that are edited a turn at a time, and run under the journal."""

from base64 import b64decode
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from arc_jupyter.errors import Unacceptable
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.kernel.cells import Kernel
from arc_jupyter.schema.base import Record, Text

MOST_CELLS = 200

SANDBOXED_KERNELSPEC = {"name": "arc-sandbox", "display_name": "Python 3 (arc sandbox)", "language": "python"}
"""For a notebook's `metadata.kernelspec`."""

if TYPE_CHECKING:
    from nbformat import NotebookNode  # slow to import, and most commands open no notebook

_TRIED = (
    "# What else was tried\n\nThese cells were run while the analysis was written, and then changed or taken out. "
    "Each is shown with what it gave. Together they are a record, and do not run from top to bottom."
)


class DraftCell(Record):
    id: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    """A short name such as load or main_model. A cell with an id that exists replaces that cell where it stands."""
    kind: Literal["markdown", "code"]
    source: Text


class CellEdit(DraftCell):
    after: str = ""
    """For a new cell: the id of the cell that it follows. Empty for the end of the notebook."""


class NotCarriedOut(Record):
    name: Text
    reason: Text


class Turn(Record):
    cells: list[CellEdit] = []
    remove: list[str] = []
    """Ids of cells to take out."""
    cannot_do: list[NotCarriedOut] = []
    """Planned analyses that the data do not allow in any sound form, which the paper will say; and checks of the debate
    that cannot be run, or that another result settles: name it."""
    done: bool = False
    """True if, with these edits, the notebook is finished."""


def edited(cells: Sequence[DraftCell], turn: Turn) -> list[DraftCell]:
    """Raises Unacceptable for an edit that does not fit these cells."""
    if repeated := [name for name, times in Counter(edit.id for edit in turn.cells).items() if times > 1]:
        raise Unacceptable(f"Two cells have the id {', '.join(repeated)}.")
    order, by_id = [cell.id for cell in cells], {cell.id: cell for cell in cells}
    if unknown := [name for name in turn.remove if name not in by_id]:
        raise Unacceptable(f"There is no cell {', '.join(unknown)} to remove.")
    for edit in turn.cells:
        if edit.id not in by_id:
            if edit.after and edit.after not in by_id:
                raise Unacceptable(f"The cell {edit.id} should follow {edit.after}, and there is no such cell.")
            order.insert(order.index(edit.after) + 1 if edit.after else len(order), edit.id)
        by_id[edit.id] = DraftCell(id=edit.id, kind=edit.kind, source=edit.source)
    kept = [by_id[name] for name in order if name not in turn.remove]
    if len(kept) > MOST_CELLS:
        raise Unacceptable(f"A notebook may have {MOST_CELLS} cells, and this one would have {len(kept)}.")
    return kept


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
    """What a cell gives is always what a run from the top would give: no variable outlives the code that made it.

    Each cell is journaled under the code that led up to it.
    """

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


def as_notebook(cells: Sequence[DraftCell]) -> "NotebookNode":
    """It opens with the sandboxed kernel, since a model wrote its code."""
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    makers = {"code": new_code_cell, "markdown": new_markdown_cell}
    nodes = [makers[cell.kind](cell.source, id=cell.id, metadata={"arc_author": "model"}) for cell in cells]
    metadata = {"kernelspec": SANDBOXED_KERNELSPEC, "language_info": {"name": "python"}}
    notebook: NotebookNode = new_notebook(cells=nodes, metadata=metadata)
    return notebook


def tried_notebook(tried: Sequence[tuple[DraftCell, CellResult]]) -> str:
    import nbformat

    opening = DraftCell(id="about", kind="markdown", source=_TRIED)
    numbered = [cell.model_copy(update={"id": f"tried-{number}"}) for number, (cell, _) in enumerate(tried, 1)]
    notebook = as_notebook([opening, *numbered])
    for node, (_, run) in zip(notebook.cells[1:], tried, strict=True):
        node.outputs = nbformat.from_dict(run.outputs)
    return f"{nbformat.writes(notebook)}\n"


def cells_of(path: Path) -> list[DraftCell]:
    """Of a notebook that `as_notebook` made."""
    import nbformat

    return [DraftCell(id=cell.id, kind=cell.cell_type, source=cell.source) for cell in nbformat.read(path, 4).cells]
