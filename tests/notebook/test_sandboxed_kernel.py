"""The kernel that Lab lists for a model's notebook, started from its kernelspec by Jupyter's own client."""

import asyncio
import json
import shutil
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from arc_jupyter import Study
from arc_jupyter.analysis.draft import SANDBOXED_KERNELSPEC
from arc_jupyter.analysis.execution import notebook_files
from tests.sandbox.support import Sleeper, eventually
from tests.support.docker import docker_leftovers, docker_settings

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The kernelspec, where the wheel puts it."""
    build = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    source = "templates/kernel/kernel.json"
    target = tmp_path / build["targets"]["wheel"]["shared-data"][source]
    target.parent.mkdir(parents=True)
    shutil.copyfile(REPOSITORY / source, target)
    assert json.loads(target.read_text())["display_name"] == SANDBOXED_KERNELSPEC["display_name"]
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "share" / "jupyter"))


def run_all(folder, *sources):
    notebook = new_notebook(cells=list(map(new_code_cell, sources)), metadata={"kernelspec": SANDBOXED_KERNELSPEC})
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}}).execute()
    return [cell.outputs for cell in notebook.cells]


@contextmanager
def started(folder):
    manager = KernelManager(kernel_name=SANDBOXED_KERNELSPEC["name"], transport_encryption="required")
    manager.start_kernel(cwd=folder)
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(120)
        yield manager, client
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_run_all_sees_the_studys_data_and_no_key_even_where_the_study_chose_no_sandbox(tmp_path, monkeypatch):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    (tmp_path / "teeth.csv").write_text("lost\n3\n")
    study = Study(tmp_path / "study", "Who loses teeth?", data=tmp_path / "teeth.csv", sandbox="none")

    data, secrets, change, script = run_all(
        study.directory,
        "print(open('teeth.csv').read(), end='')",
        f"import os; 'dummy-key' in str(os.environ), os.path.exists({str(study.directory)!r})",
        "open('teeth.csv', 'w')",
        "from IPython.display import HTML; HTML('<script>run()</script><b>shown</b>')",
    )

    assert data[0].text == "lost\n3\n"
    assert secrets[0].data["text/plain"] == "(False, False)"
    assert "Read-only" in change[0].evalue
    assert script[0].data["text/html"] == "<b>shown</b>"


def test_in_docker_it_completes_asks_for_input_is_interrupted_and_leaves_nothing(tmp_path):
    study, sleeper, heard = Study(tmp_path / "study", "Who loses teeth?", **docker_settings()), Sleeper(), []

    with started(study.directory) as (manager, client):
        options = {"timeout": 120, "output_hook": heard.append}
        client.execute_interactive("answer = input()", stdin_hook=lambda _: client.input("42"), **options)
        assert client.complete("answ", reply=True, timeout=60)["content"]["matches"] == ["answer"]
        client.execute(f"{sleeper.start}.wait()", stop_on_error=False)
        eventually(sleeper.is_alive)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
        client.execute_interactive("print(answer)", **options)
        assert "42" in "".join(message["content"].get("text", "") for message in heard)
        study_id = tomllib.loads((study.directory / "study.toml").read_text())["id"]
        assert docker_leftovers(study_id)
        manager.shutdown_wait_time = 120

    assert docker_leftovers(study_id) == []


def test_without_a_sandbox_no_cell_runs_and_each_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setenv("PATH", str(tmp_path))

    outputs = run_all(tmp_path, "open('ran', 'w')", "1")

    assert ["Start Docker or install bubblewrap, then restart" in error.evalue for (error,) in outputs] == [True, True]
    assert not (tmp_path / "ran").exists()


def test_files_of_one_name_are_all_there():
    data = [Path("/a/results.csv"), Path("/a/x.csv.gz"), Path("/b/x.csv.gz"), Path("/a/x.csv.gz")]

    files = asyncio.run(notebook_files(None, data, None, Path("/study/rows.csv")))

    assert {name: str(path) for name, path in files.items()} == {
        "results.csv": "/study/rows.csv",
        "results-2.csv": "/a/results.csv",
        "x.csv.gz": "/a/x.csv.gz",
        "x-2.csv.gz": "/b/x.csv.gz",
    }
