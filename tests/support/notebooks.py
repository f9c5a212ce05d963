"""Notebooks for tests, and what their cells register."""

import sys
from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from textwrap import dedent

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from traitlets.config import Config

from arc_jupyter.analysis.results import read_results
from arc_jupyter.evidence.registry import Registry


def markdown(text):
    return new_markdown_cell(dedent(text).strip())


def notebook_of(*cells):
    """Text is a code cell."""
    return new_notebook(
        cells=[new_code_cell(dedent(cell).strip()) if isinstance(cell, str) else cell for cell in cells]
    )


def save_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook_of(*cells), path)
    return path


@cache
def _shell():
    """Slow to make, so there is one. It is the running shell only inside `run_here`."""
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    shell.restore_sys_module_state()
    return shell


def run_here(*cells, **variables):
    """The cells with their outputs, from IPython in this process, which is quicker than a kernel. Errors are raised."""
    shell, notebook, main = _shell(), notebook_of(*cells), sys.modules["__main__"]
    InteractiveShell._instance = shell
    try:
        for name in [name for name in shell.user_ns if name not in shell.user_ns_hidden and name[0] != "_"]:
            del shell.user_ns[name]
        shell.user_ns["_ih"] = shell.history_manager.input_hist_parsed = [""]
        sys.modules["__main__"] = shell.user_module
        shell.user_ns.update(variables)
        shell.run_cell("from arc_jupyter import register; import numpy as np, pandas as pd", store_history=True)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                with capture_output() as captured, redirect_stdout(StringIO()):
                    outcome = shell.run_cell(cell.source, store_history=True)
                outcome.raise_error()
                cell.outputs = [{"output_type": "display_data", "data": shown.data} for shown in captured.outputs]
    finally:
        InteractiveShell._instance, sys.modules["__main__"] = None, main
    return notebook.cells


def registered(*cells, planned=(), consent=None, trials=None, **variables):
    """A registry of what the cells register. `variables` are defined for them, and count as computed."""
    results = read_results(run_here(*cells, **variables), "analysis.ipynb", planned=planned, consent=consent)
    return Registry(trials, results)
