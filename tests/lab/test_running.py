"""The routes that answer decisions, and run and stop a study."""

import shutil

import nbformat
import pytest

from arc_jupyter import ReplayStopped, Study
from arc_jupyter.journal.live import study_lock
from tests.lab.routes import live_study
from tests.support.studies import TOPIC, new_study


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
