"""The routes that make a study, its notebook or a branch, and change settings and keys."""

import shutil

import nbformat
import pytest

from arc_jupyter import Study
from tests.support.model_server import KEY, Refusal
from tests.support.studies import LIBRARY, TOPIC, new_study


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


def test_a_study_from_the_command_line_gets_a_notebook_and_keeps_it(server, waiting):
    shutil.copytree(waiting, server.root / "study")
    notebook = server.root / server.act("notebook", "study").json()["notebook"]
    assert 'study.step(\\"problem_decompose\\")' in notebook.read_text()
    notebook.write_text("edited")
    assert server.act("notebook", "study").json()["notebook"] == notebook.name
    assert notebook.read_text() == "edited"


def test_a_renamed_study_keeps_its_notebook(server, monkeypatch):
    made = server.post("new", question=TOPIC).json()
    (server.root / made["path"]).rename(server.root / "renamed")

    assert server.act("notebook", "renamed").json()["notebook"] == made["notebook"]
    monkeypatch.chdir(server.root)
    exec(nbformat.read(made["notebook"], as_version=4).cells[1].source, names := {})
    assert names["study"].directory == server.root / "renamed"
    assert list(server.listed()) == ["renamed"]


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
