"""The routes, over HTTP, on a real Jupyter server that was told nothing about the extension."""

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import httpx2
import nbformat
import pytest

from arc_jupyter import ReplayStopped, Study
from arc_jupyter.api.background import wait_for_runner
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.location import DEEPEST, MOST_FOLDERS
from tests.support.lab import serve_lab
from tests.support.model_server import KEY, Refusal, serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC, new_study

ACTIONS = ("notebook", "decide", "resume", "live", "stop", "settings", "recording", "manuscript", "export", "branch")
READINGS = ("studies", "new", "settings", "details", "manuscript", "comparison")
SETTING_UP = ("new", "readiness", "model", "test-model", "forget-key")
NO_EXECUTING = """
from jupyter_server.auth import Authorizer

class NoExecuting(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return (action, resource) != ("execute", "arc")

c.ServerApp.authorizer_class = NoExecuting
"""


@dataclass
class Server:
    root: Path
    http: httpx2.Client
    models: object

    def post(self, route, **body):
        return self.http.post(route, json=body)

    def listed(self, **query):
        return {study["path"]: study for study in self.http.get("studies", params=query).json()["studies"]}

    def wait_for(self, path, condition):
        while not condition(study := self.listed()[path]):
            time.sleep(0.1)
        return study

    def act(self, route, path):
        details = {"decide": {"id": "any", "action": "approve"}, "live": {"max_tokens": 1000}, "branch": {"after": "1"}}
        return self.post(route, path=path, **details.get(route, {}))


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


def live_study(server, name):
    executor = server.models.env["ARC_EXECUTOR"]
    return new_study(server.root / name, executor=executor, pause_after="topic_init", max_tokens=1_000_000)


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


def test_studies_are_found_in_subfolders_with_waiting_ones_first(server, waiting):
    new_study(server.root / "a new one")
    shutil.copytree(waiting, server.root / "runs" / "研究 & more")
    shutil.copytree(waiting, server.root / ".hidden" / "study")

    listed = server.listed(selected="runs/研究 & more")

    assert [(path, study["state"]) for path, study in listed.items()] == [
        ("runs/研究 & more", "awaiting_input"),
        ("a new one", "ready"),
    ]
    study = listed["runs/研究 & more"]
    assert (study["topic"], study["stages_done"], study["decision"]["stage"]) == (TOPIC, 2, 2)
    assert "2 calls" in study["progress"]
    assert len(study["map"]["stages"]) == 23


def test_a_study_below_the_searched_depth_is_listed_once_selected(server, waiting):
    path = "/".join(["deep"] * (DEEPEST + 1))
    shutil.copytree(waiting, server.root / path)
    assert server.listed() == {}
    assert list(server.listed(selected=path)) == [path]


def test_a_search_that_meets_its_limit_says_so(server):
    assert server.http.get("studies").json()["complete"]
    for number in range(MOST_FOLDERS):
        (server.root / str(number)).mkdir()
    assert not server.http.get("studies").json()["complete"]


@pytest.mark.parametrize("damaged", ["study.toml", "stages/01_topic_init/1/done.json"])
def test_a_damaged_study_is_named_and_hides_no_other(server, waiting, damaged):
    shutil.copytree(waiting, server.root / "sound")
    (shutil.copytree(waiting, server.root / "broken") / damaged).write_bytes(b"\xff{")

    listed = server.listed()

    assert (listed["sound"]["state"], listed["broken"]["state"]) == ("awaiting_input", "damaged")
    assert damaged in listed["broken"]["problem"]
    assert server.act("resume", "broken").status_code == 400


def test_an_answer_given_elsewhere_shows_in_a_study_that_had_long_been_still(server, waiting):
    study = Study(shutil.copytree(waiting, server.root / "study"))
    for path in [study.directory, *study.directory.iterdir()]:
        os.utime(path, (0, 0))
    assert server.listed()["study"]["state"] == "awaiting_input"
    study.decide(study.pending.id, "approve")
    assert server.listed()["study"]["state"] == "ready"


def test_the_first_answer_wins(server, waiting):
    decision = Study(shutil.copytree(waiting, server.root / "study")).pending.id
    waits = server.act("resume", "study")
    assert (waits.status_code, f"arc decide study {decision} approve" in waits.json()["message"]) == (409, True)
    assert server.post("decide", path="study", id=decision, action="approve").status_code == 200
    late = server.post("decide", path="study", id=decision, action="reject", text="Too broad.")
    assert late.status_code == 409
    assert "already answered" in late.json()["message"]


def test_a_rejection_needs_a_reason_and_shows_as_a_loop(server, waiting):
    answer = {"path": "study", "id": Study(shutil.copytree(waiting, server.root / "study")).pending.id}
    assert "say what should change" in server.post("decide", **answer, action="reject").json()["message"]
    assert server.post("decide", **answer, action="reject", text="Too broad.").status_code == 200
    assert server.listed(selected="study")["study"]["map"]["loops"] == [{"cause": "reject", "origin": 2, "to": 2}]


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


def test_a_new_study_gets_a_folder_and_a_notebook_that_opens_it(server, monkeypatch):
    (server.root / "work").mkdir()
    shutil.copy(LIBRARY, server.root / "my papers.bib")
    question = 'Is "ridge" better\nthan lasso?'
    wanted = {
        "folder": "work",
        "question": question,
        "mode": "copilot",
        "max_cost": "$2.5",
        "max_tokens": "500,000",
        "library": "my papers.bib",
    }

    first, second = (server.post("new", **wanted).json() for _ in range(2))

    assert first == {"path": "work/is-ridge-better-than-lasso", "notebook": "work/is-ridge-better-than-lasso.ipynb"}
    assert second["path"] == "work/is-ridge-better-than-lasso-2"
    cells = nbformat.read(server.root / first["notebook"], as_version=4).cells
    assert sum("arc_stage" in cell.metadata for cell in cells) == 23
    monkeypatch.chdir(server.root / "work")
    exec(next(cell.source for cell in cells if cell.cell_type == "code"), names := {})
    study = names["study"]
    assert (study.directory, study.topic) == (server.root / first["path"], question)
    assert (study.settings.mode, study.settings.max_cost, study.settings.max_tokens) == ("copilot", 2.5, 500_000)
    assert study.settings.library[0].samefile(server.root / "my papers.bib")


@pytest.mark.parametrize(
    ("wanted", "status", "named"),
    [
        ({"question": " "}, 400, "State a question"),
        ({"mode": "autopilot"}, 400, "Mode: choose"),
        ({"max_cost": -1}, 400, "Budget in US dollars: give more than 0"),
        ({"max_cost": "5,50"}, 400, "Budget in US dollars: give a number"),
        ({"max_tokens": "many"}, 400, "Budget in tokens: give a whole number"),
        ({"executor": "gpt"}, 400, "PROVIDER:MODEL"),
        ({"home": "elsewhere"}, 400, "Home"),
        ({"folder": ".."}, 404, ".."),
        ({"library": str(LIBRARY)}, 404, "library.bib"),
    ],
)
def test_a_refused_study_names_the_cause_and_leaves_nothing(server, wanted, status, named):
    reply = server.post("new", **{"question": TOPIC} | wanted)
    assert reply.status_code == status
    assert named in reply.json()["message"]
    assert list(server.root.iterdir()) == []


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"path": 3}', b"\xff"])
def test_a_malformed_request_is_the_callers_error(server, body):
    assert {server.http.post(route, content=body).status_code for route in ("new", *ACTIONS)} == {400}


def test_a_study_from_the_command_line_gets_a_notebook_and_keeps_it(server, waiting):
    shutil.copytree(waiting, server.root / "study")
    notebook = server.root / server.act("notebook", "study").json()["notebook"]
    assert 'study.step(\\"problem_decompose\\")' in notebook.read_text()
    notebook.write_text("edited")
    assert server.act("notebook", "study").json()["notebook"] == notebook.name
    assert notebook.read_text() == "edited"


def test_a_resumed_study_runs_under_its_own_cap_and_can_be_stopped_and_resumed(server):
    live_study(server, "study")
    server.models.delay = 300
    assert server.act("resume", "study").status_code == 200
    assert server.act("resume", "study").status_code == 409
    assert server.wait_for("study", lambda study: study["steps"] or study["problem"])["state"] == "running"

    assert server.act("stop", "study").status_code == 200

    assert server.wait_for("study", lambda study: study["state"] == "stopped")["problem"] == ""
    assert server.act("stop", "study").status_code == 400
    server.models.delay = 0
    server.act("resume", "study")
    assert server.wait_for("study", lambda study: study["decision"] or study["problem"])["decision"]["stage"] == 1


def test_a_replay_goes_live_only_through_its_own_route_and_is_then_listed_as_live(server, waiting):
    study = Study(server.root / "study", recording=waiting, pause_after="search_strategy")
    with pytest.raises(ReplayStopped):
        study.run()
    stopped = server.listed()["study"]
    assert (stopped["needs_live"], stopped["replayed"], stopped["went_live"]) == (True, True, False)
    assert server.post("live", path="study", max_tokens=90_000).status_code == 400
    assert not study.settings.live

    server.post("live", path="study", executor=server.models.env["ARC_EXECUTOR"], max_tokens="90000")

    live = server.wait_for("study", lambda study: study["decision"] or study["problem"])
    assert (live["needs_live"], live["replayed"], live["went_live"]) == (False, False, True)
    assert live["progress"].startswith("1 call")
    assert study.settings.max_tokens == 90_000


def test_a_study_can_be_stopped_while_its_process_starts(server):
    live_study(server, "study")
    server.models.delay = 300
    server.act("resume", "study")
    server.act("stop", "study")
    assert server.wait_for("study", lambda study: study["state"] == "stopped")["problem"] == ""
    with study_lock(server.root / "study"):
        assert Study(server.root / "study").status().usage.calls == 0


def test_a_study_that_cannot_start_says_why_until_it_is_worked_on(server):
    study = new_study(server.root / "study")
    server.act("resume", "study")
    assert "ARC_EXECUTOR" in server.wait_for("study", lambda study: study["state"] == "failed")["problem"]
    study.step()
    assert server.listed()["study"]["problem"] == ""


def test_a_renamed_study_keeps_its_notebook(server, monkeypatch):
    made = server.post("new", question=TOPIC).json()
    (server.root / made["path"]).rename(server.root / "renamed")

    assert server.act("notebook", "renamed").json()["notebook"] == made["notebook"]
    monkeypatch.chdir(server.root)
    exec(nbformat.read(made["notebook"], as_version=4).cells[1].source, names := {})
    assert names["study"].directory == server.root / "renamed"
    assert list(server.listed()) == ["renamed"]


def test_no_background_run_ignores_settings_that_were_typed_into_the_notebook(server):
    made = server.post("new", question=TOPIC).json()
    (server.root / "churn.csv").write_text("age,left\n30,1\n")
    notebook = nbformat.read(server.root / made["notebook"], as_version=4)
    notebook.cells[1].source = notebook.cells[1].source.removesuffix(")") + "data=['churn.csv'], max_tokens=1000)"
    nbformat.write(notebook, server.root / made["notebook"])

    assert "sets data and max_tokens" in server.act("resume", made["path"]).json()["message"]

    server.post("settings", path=made["path"], data=["churn.csv"], max_tokens="1,000")
    assert server.act("resume", made["path"]).status_code == 200
    server.act("stop", made["path"])
    server.wait_for(made["path"], lambda study: study["state"] not in ("running", "starting"))


def test_settings_are_changed_in_the_folder_and_another_input_makes_its_stages_stale(server, waiting):
    study = Study(shutil.copytree(waiting, server.root / "study"), max_cost=3)
    (server.root / "churn.csv").write_text("age,left\n30,1\n")
    options = server.http.get("settings", params={"path": "study"}).json()["options"]

    assert server.post("settings", path="study", **options | {"max_cost": "", "effort": "max"}).status_code == 200
    assert (study.settings.max_cost, study.settings.effort, study.pending.stage) == (None, "max", 2)
    assert "no library" in server.post("settings", path="study", library=["churn.csv"]).json()["message"]

    server.post("settings", path="study", data=["churn.csv"])
    stages = server.listed(selected="study")["study"]["map"]["stages"]
    assert [stage["state"] for stage in stages[:3]] == ["pending", "stale", "pending"]
    assert study.settings.library == [LIBRARY]


def test_a_refused_branch_or_comparison_names_the_cause_and_leaves_nothing(server, waiting):
    shutil.copytree(waiting, server.root / "study")
    assert "is not finished" in server.post("branch", path="study", after="synthesis").json()["message"]
    for other, status in {"study": 400, str(waiting): 404}.items():
        assert server.http.get("comparison", params={"path": "study", "other": other}).status_code == status
    assert list(server.listed()) == ["study"]
    assert server.post("branch", path="study", after="1", name="../../out").json() == {"path": "out"}


def test_a_key_is_kept_for_the_user_alone_and_serves_background_runs(server):
    executor, url = "openai:gpt-scripted", server.models.env["OPENAI_BASE_URL"]
    assert "No model is chosen" in server.post("readiness", executor="").json()["missing"][0]
    assert "needs a key" in server.post("readiness", executor=executor).json()["missing"][0]

    replies = [server.post("model", executor=executor, key=KEY, url=url), server.http.get("new")]
    server.models.queued = [Refusal(401, f"Incorrect key {KEY}")]
    replies += [server.post("test-model", name=executor), server.post("readiness", executor=executor)]
    study = new_study(server.root / "study", executor=executor, pause_after="topic_init", max_tokens=1_000_000)
    server.act("resume", "study")

    assert server.wait_for("study", lambda study: study["decision"] or study["problem"])["decision"]
    assert server.models.log[-1].headers["authorization"] == f"Bearer {KEY}"
    assert replies[1].json()["options"]["executor"] == executor
    assert "Incorrect key" in replies[2].json()["message"]
    assert replies[3].json()["missing"] == []
    assert not any(KEY in reply.text for reply in replies)
    assert not any(KEY.encode() in path.read_bytes() for path in study.directory.rglob("*") if path.is_file())
    (kept,) = (server.root.parent / "config").rglob("models.json")
    assert (kept.stat().st_mode & 0o777, KEY in kept.read_text()) == (0o600, True)
    server.post("model", executor=executor, url=f"{url}/elsewhere")
    assert KEY not in kept.read_text()
    server.post("forget-key", name="openai")


def test_a_decision_says_what_it_is_about_and_its_answer_runs_on(server):
    study = live_study(server, "study")
    Study(study.directory, pause_after=["literature_screen", "knowledge_extract"])
    decision = study.run().decision

    brief = server.http.get("details", params={"path": "study"}).json()
    server.post("decide", path="study", id=decision.id, action="approve", then_run=True)

    assert brief["question"] == "Are these the papers to read and cite?"
    assert study.show(5).output.kept[0].paper.title in brief["essence"]
    assert "back to stage 4" in brief["on_reject"]
    assert server.wait_for("study", lambda study: study["decision"] or study["problem"])["decision"]["stage"] == 6
