"""`study.ipynb`: the finished study, one executed cell to a stage."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.files import digest, write_whole
from arc_jupyter.journal.generated import Tell, keep_if_edited
from arc_jupyter.journal.history import History

if TYPE_CHECKING:
    from nbformat import NotebookNode

# Jupyter's libraries are imported where they are used: most runs end at a decision and never need them.

_NAME, _MARK, _FINISHED = "study.ipynb", "arc_jupyter_shows", "finished"
_OPENING = 'from arc_jupyter import Study\n\nstudy = Study(".")'
_INTRODUCTION = """# The study, stage by stage

Each cell shows a finished stage from this folder. Running one again calls no model."""


def python_notebook(cells: list["NotebookNode"], **metadata: object) -> "NotebookNode":
    from nbformat.v4 import new_notebook

    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook: NotebookNode = new_notebook(cells=cells, metadata={"kernelspec": kernel, **metadata})
    return notebook


def own_kernel() -> type:
    """A kernel manager whose python3 is this very interpreter, whatever kernels the user has installed."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class OwnKernel(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            self.transport_encryption = "auto"

    return OwnKernel


class NotebookSaver:
    """Jupyter's libraries, a kernel and the figures take seconds, so a process of its own can get them ready early."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._process: Process | None = None

    async def get_ready(self) -> Process:
        if self._process is None:
            command = (sys.executable, "-P", "-m", __name__, str(self._root))
            self._process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=DEVNULL, stderr=PIPE, start_new_session=True
            )
        return self._process

    async def save(self, history: History, tell: Tell) -> None:
        """Execute and save the notebook, unless the one there shows these attempts already, or is the user's own."""
        path = self._root / _NAME
        if path.exists() and (_shown(history).encode() in (saved := path.read_bytes()) or _MARK.encode() not in saved):
            return
        saved_cells = _saved_cells(path)
        if saved_cells is None:
            keep_if_edited(self._root, path, tell)
        process = await self.get_ready()
        _, complaints = await process.communicate(_FINISHED.encode())
        if process.returncode:
            cause = complaints.decode(errors="replace").strip().rpartition("\n")[2]
            raise ArcError(f"The study is finished, but {_NAME} could not be executed: {cause}")
        generated = _sources(history)
        if own := sum(_text(cell) not in generated for cell in saved_cells or []):
            tell(f"{_NAME} is up to date. The cells that you added or changed ({own}) stay in it, and were not run.")

    async def aclose(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                saver = psutil.Process(self._process.pid)
                for process in (saver, *saver.children()):
                    process.kill()
            await self._process.wait()


def _shown(history: History) -> str:
    return digest([stage.mark for stage in history.stages])


def _sources(history: History) -> list[str]:
    """Of the generated cells: the introduction, the opening, and one for each stage."""
    return [_INTRODUCTION, f"{_OPENING}\nstudy.topic", *(f'study.show("{stage.name}")' for stage in history.stages)]


def _text(cell: dict[str, Any]) -> str:
    return "".join(cell["source"]).strip()


def _saved_cells(path: Path) -> list[dict[str, Any]] | None:
    """None if there is no notebook that can be read, as after a merge conflict."""
    try:
        return list(json.loads(path.read_bytes())["cells"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _brought_up_to_date(path: Path, fresh: "NotebookNode") -> "NotebookNode":
    """The saved notebook as its reader left it, with new outputs under the generated cells."""
    import nbformat

    if _saved_cells(path) is None:
        return fresh
    saved: NotebookNode = nbformat.read(path, 4)
    executed = {cell.source: cell for cell in fresh.cells if cell.cell_type == "code"}
    for cell in saved.cells:
        if cell.cell_type == "code" and (new := executed.get(_text(cell))):
            cell.outputs, cell.execution_count = new.outputs, new.execution_count
    saved.metadata[_MARK] = fresh.metadata[_MARK]
    return saved


async def _execute(root: Path) -> None:
    import nbformat
    from nbclient import NotebookClient
    from nbformat.v4 import new_code_cell, new_markdown_cell

    history = History(root)
    stages = history.stages
    introduction, opening, *showing = _sources(history)
    cells = [
        new_markdown_cell(introduction),
        new_code_cell(opening),
        *(new_code_cell(source, metadata={"arc_stage": at.name}) for source, at in zip(showing, stages, strict=True)),
    ]
    notebook = python_notebook(cells)
    resources = {"metadata": {"path": root}}
    client = NotebookClient(notebook, kernel_manager_class=own_kernel(), resources=resources, store_widget_state=False)
    async with client.async_setup_kernel(stderr=DEVNULL):
        # Showing what is finished draws the figures once. Nothing of this is kept in the notebook.
        views = (f'display(study.show("{stage.name}"))' for stage in stages if stage.mark)
        kernel: Any = client.kc
        await kernel.execute_interactive("\n".join([_OPENING, *views]), silent=True, output_hook=lambda _: None)
        # The input ends early if the study's process has died.
        if sys.stdin.read() == _FINISHED:
            notebook.metadata[_MARK] = _shown(History(root))
            await client.async_execute(cleanup_kc=False)
            write_whole(root / _NAME, nbformat.writes(_brought_up_to_date(root / _NAME, notebook)))


if __name__ == "__main__":
    asyncio.run(_execute(Path(sys.argv[1])))
