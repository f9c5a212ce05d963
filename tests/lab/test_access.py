"""Who may call a route, and which paths and requests it takes."""

import os
import shutil

import httpx2
import pytest

from arc_jupyter import Study
from tests.lab.routes import ACTIONS, READINGS, SETTING_UP, Server
from tests.support.lab import serve_lab

NO_EXECUTING = """
from jupyter_server.auth import Authorizer

class NoExecuting(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return (action, resource) != ("execute", "arc")

c.ServerApp.authorizer_class = NoExecuting
"""


@pytest.mark.parametrize(
    "route", [*(f"GET {name}" for name in READINGS), *(f"POST {name}" for name in (*SETTING_UP, *ACTIONS))]
)
def test_every_route_refuses_a_request_with_no_token(server, waiting, route):
    shutil.copytree(waiting, server.root / "study")
    method, name = route.split()
    # The cookie and header pass Jupyter's check against forged requests, so that only the token is missing.
    headers = {"Cookie": "_xsrf=abcd", "X-XSRFToken": "abcd"}
    reply = httpx2.request(method, f"{server.http.base_url}{name}", headers=headers, json={"path": "study"})
    assert reply.status_code == 403
    assert [path.name for path in server.root.iterdir()] == ["study"]


def test_who_may_not_execute_can_answer_a_decision_and_cannot_make_the_study_run(tmp_path, waiting):
    study = Study(shutil.copytree(waiting, tmp_path / "root" / "study"))
    (configuration := tmp_path / "jupyter" / "config").mkdir(parents=True)
    (configuration / "jupyter_server_config.py").write_text(NO_EXECUTING)
    with (
        serve_lab(tmp_path / "root", tmp_path / "jupyter") as (url, token),
        httpx2.Client(base_url=f"{url}arc/", headers={"Authorization": f"token {token}"}, timeout=None) as http,
    ):
        server = Server(tmp_path / "root", http, None)
        refused = {route for route in (*SETTING_UP, *ACTIONS) if server.post(route).status_code == 403}
        assert refused == {"resume", "live", "stop", "readiness", "test-model"}
        server.post("decide", path="study", id=study.pending.id, action="approve", then_run=True)
        assert (server.listed()["study"]["state"], http.get("stop").status_code) == ("ready", 405)


@pytest.mark.parametrize("route", ACTIONS)
def test_no_path_leads_out_of_the_root(server, waiting, route):
    (server.root / "link").symlink_to(waiting)
    for path in (str(waiting), os.path.relpath(waiting, server.root), "link", "missing", "", "nul\0", "x" * 5000):
        assert server.act(route, path).status_code == 404, path
        assert server.listed(selected=path) == {}


@pytest.mark.parametrize("part", ["study.toml", "decisions", "stages/02_problem_decompose"])
def test_a_study_whose_own_files_link_out_of_the_root_is_left_alone(server, waiting, part):
    link = shutil.copytree(waiting, server.root / "study") / part
    shutil.rmtree(link) if link.is_dir() else link.unlink()
    link.symlink_to(waiting / part)

    reply = server.post("decide", path="study", id=Study(waiting).pending.id, action="approve")

    assert "leaves the server's root" in reply.json()["message"]
    assert Study(waiting).pending
    assert server.listed()["study"]["state"] == "damaged"


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"path": 3}', b"\xff"])
def test_a_malformed_request_is_the_callers_error(server, body):
    assert {server.http.post(route, content=body).status_code for route in ("new", *ACTIONS)} == {400}
