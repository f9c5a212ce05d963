"""The example notebooks, in real kernels and with no model."""

import ast
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import arc_jupyter
from arc_jupyter import Study
from arc_jupyter.api.papermill import OwnKernel

EXAMPLES = sorted((Path(__file__).parents[2] / "example_notebooks").glob("*.ipynb"))
STATES = {"03_debates": {"ready"}, "10_your_data": {"ready"}, "12_audit": set()}
# What the prose of an example promises to show.
PROMISED = {"04_batch": r"calibration:\\n[^…]*missing\.bib", "07_write": r"arc-sheet.*popovertarget"}
# Each of these replays the demo once more.
SLOW = ("02_copilot", "03_debates", "04_batch")
RUNS = [pytest.param(path, id=path.stem, marks=[pytest.mark.slow] if path.stem in SLOW else []) for path in EXAMPLES]


@pytest.mark.parametrize("path", RUNS)
def test_an_example_runs_with_no_key(path, tmp_path, monkeypatch):
    monkeypatch.setenv("ARC_SAVE_NOTEBOOK", "0")
    notebook = nbformat.read(path, 4)

    NotebookClient(notebook, kernel_manager_class=OwnKernel, resources={"metadata": {"path": tmp_path}}).execute()

    shown = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("text/html" in output.get("data", {}) for output in shown)
    assert re.search(PROMISED.get(path.stem, ""), str(shown))
    studies = [Study(manifest.parent) for manifest in tmp_path.rglob("study.toml")]
    assert {study.status().state for study in studies} == STATES.get(path.stem, {"done"})
    made = re.findall(r"\]\((runs/[^)]+)\)", notebook.cells[-1].source)
    assert made
    assert [link for link in made if not (tmp_path / link).is_file()] == []


def test_a_snippet_imports_what_it_calls():
    prose = [cell.source for path in EXAMPLES for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]
    snippets = re.findall(r"```python\n(.*?)```", "\n".join(prose), re.DOTALL)
    assert snippets
    for snippet in snippets:
        nodes = list(ast.walk(ast.parse(snippet)))
        imported = {name.name for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names}
        used = {node.id for node in nodes if isinstance(node, ast.Name)} - {"study"}
        assert used <= imported <= {*arc_jupyter.__all__}, snippet
