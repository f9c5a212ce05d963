"""Running the bundled notebooks under papermill."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.generated import regenerating
from arc_jupyter.journal.history import History
from arc_jupyter.journal.live import request_stop
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.study import Study

POLL_SECONDS = 0.1
_INJECTED = re.compile(r'# Parameters\ndirectory = [\s(]*".*"[\s)]*')


class OwnKernel(AsyncKernelManager):
    """Its python3 is this very interpreter, whatever kernels the user has installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.transport_encryption = "auto"


def execute_template(name: str, output: Path, parameters: Mapping[str, Any]) -> str:
    """Run a bundled notebook under papermill. Returns the error that stopped it, or nothing."""
    output.parent.mkdir(parents=True, exist_ok=True)
    # papermill reads both paths as format strings.
    source, target = (str(path).replace("{", "{{").replace("}", "}}") for path in (TEMPLATES / f"{name}.ipynb", output))
    try:
        papermill.execute_notebook(source, target, dict(parameters), progress_bar=False, kernel_manager_class=OwnKernel)
    except papermill.PapermillExecutionError as error:
        return f"{error.ename}: {error.evalue}"
    except DeadKernelError as error:
        return f"The kernel died: {error}"
    return ""


@contextmanager
def replacing_run(root: Path, notebook: Path, template: str) -> Iterator[None]:
    """A notebook that says only what its template does holds no edit, even if nothing records who wrote it."""
    with suppress(OSError, ValueError, AttributeError, nbformat.ValidationError):
        if _written_cells(notebook) == _written_cells(TEMPLATES / f"{template}.ipynb"):
            notebook.unlink()
    with regenerating(root, notebook, print):
        yield


def _written_cells(path: Path) -> list[str]:
    """Without those that papermill adds: the folder as a parameter, and its marks of an error."""
    return [
        cell.source
        for cell in nbformat.read(path, as_version=4).cells
        if "papermill-error-cell-tag" not in cell.metadata.get("tags", ()) and not _INJECTED.fullmatch(cell.source)
    ]


def run_stage_by_stage(study: Study, on_notebook: Callable[[Path], None]) -> None:
    """Run `stage.ipynb` for whichever stage is next, until the study is finished or waits."""
    while (name := study.next_stage) and not study.pending:
        running = study.directory / "notebooks" / "running.ipynb"
        error = execute_template("stage", running, {"directory": str(study.directory)})
        stage = History(study.directory)[name]
        saved = running.with_name(f"{stage.number:02}_{name}_{len(stage.attempts) or 1}.ipynb")
        with replacing_run(study.directory, saved, "stage"):
            running.replace(saved)
        if error:
            raise ArcError(error, f"The executed notebook is {saved}.")
        on_notebook(saved)


def run_until_stopped(is_unwanted: Callable[[], bool], root: Path, notebook: Path) -> str:
    """The error that ended it, if any. The request is repeated: a kernel that starts or changes stage hears none."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(execute_template, "study", notebook, {"directory": str(root)})
        while wait([running], POLL_SECONDS).not_done:
            if is_unwanted():
                request_stop(root)
        return running.result()
