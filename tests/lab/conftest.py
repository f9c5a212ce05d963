"""A real Jupyter server that was told nothing about the extension."""

import shutil

import httpx2
import pytest

from arc_jupyter.api.background import wait_for_runner
from tests.lab.routes import Server
from tests.support.lab import serve_lab
from tests.support.model_server import serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import new_study


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (root := folder / "root").mkdir()
    with serve_model(ScriptedModel()) as models:
        addresses = {name: value for name, value in models.env.items() if not name.startswith(("ARC_", "OPENAI_"))}
        addresses |= {"XDG_CONFIG_HOME": str(folder / "config"), "ARC_SANDBOX": "none"}
        with (
            serve_lab(root, folder / "jupyter", addresses | {"ARC_MAX_TOKENS": "1"}) as (url, token),
            httpx2.Client(base_url=f"{url}arc/", headers={"Authorization": f"token {token}"}, timeout=None) as http,
        ):
            yield Server(root, http, models)


@pytest.fixture
def server(running_server):
    yield running_server
    running_server.models.delay = 0
    for entry in running_server.root.iterdir():
        if entry.is_dir():
            wait_for_runner(entry)
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    """A study that waits after its second stage."""
    study = new_study(tmp_path_factory.mktemp("studies") / "waiting", pause_after="problem_decompose")
    study.run()
    return study.directory
