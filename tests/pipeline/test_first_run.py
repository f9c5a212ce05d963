"""A first run fails before it pays, or gets through what real services do to it."""

import errno
import os

import pytest
from typer.testing import CliRunner

from arc_jupyter import Study
from arc_jupyter.cli.main import app
from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.files import write_once
from arc_jupyter.literature.library import read_library
from arc_jupyter.schema.calls import Reply
from tests.support.model_server import KEY, Refusal, serve_model
from tests.support.refusals import GRAMMAR_TOO_LARGE, gemini_limit
from tests.support.scholarly import SERVICES, serve_scholarly
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, QUICK, new_study


@pytest.fixture
def services():
    with serve_scholarly(read_library([LIBRARY])) as stand_in:
        yield stand_in


@pytest.fixture
def server(monkeypatch):
    with serve_model(ScriptedModel(doctor={"ready": True})) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setenv("PATH", str(tmp_path))


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


def test_with_no_sandbox_nothing_is_paid_until_the_user_chooses(tmp_path, model, no_sandbox):
    with pytest.raises(ArcError, match=r"(?s)no sandbox.*--sandbox none"):
        new_study(tmp_path / "study", model, sandbox="auto").run()
    assert not model.calls
    Study(tmp_path / "study", model=model, sandbox="none").step()
    assert len(model.calls) == 1


def test_finished_results_need_no_sandbox_and_their_figures_are_checked_first(tmp_path, model, no_sandbox):
    (tmp_path / "results.csv").write_text("method,seed,accuracy\na,0,0.7\na,1,0.72\nb,0,0.8\nb,1,0.83\n")
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "a.docx").write_text("no picture")
    study = new_study(
        tmp_path / "s", model, sandbox="auto", results=tmp_path / "results.csv", figures=tmp_path / "figures"
    )
    with pytest.raises(BadInput, match="no figure"):
        study.run()
    assert not model.calls
    Study(study.directory, model=model, figures=[]).step()
    assert model.calls


def test_with_no_source_of_papers_nothing_is_paid(tmp_path, model, services):
    with pytest.raises(BadInput, match=r"(?s)no papers.*Unset offline.*--library"):
        new_study(tmp_path / "offline", model, library=[], offline=True).run()
    services.canned = dict.fromkeys(SERVICES, (403, "Blocked by your proxy"))
    with pytest.raises(BadInput, match=r"(?s)OpenAlex refused.*arXiv refused.*--library"):
        new_study(tmp_path / "blocked", model, library=[]).run()
    assert not model.calls


@pytest.mark.parametrize("topic", ["Your research topic here", "<TOPIC>", "[insert your_question]", "...", "TODO"])
def test_a_placeholder_is_no_topic(tmp_path, topic):
    with pytest.raises(BadInput, match="placeholder"):
        new_study(tmp_path / "study", topic=topic)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("topic", ["Topic models", "Question answering here and abroad", "睡眠と記憶"])
def test_a_short_topic_is_taken(tmp_path, topic):
    assert new_study(tmp_path, topic=topic).topic == topic


def test_a_study_finishes_through_throttling_a_refused_schema_and_a_limit_spent_on_thinking(
    tmp_path, server, services, monkeypatch
):
    monkeypatch.setattr(os, "link", failing(errno.EPERM))  # and on a drive without hard links
    busy = [(429, {"error": "Rate limit exceeded", "retryAfter": 0.2})] * 3
    services.canned["openalex"] = lambda _: busy.pop() if busy else None
    server.queued = [gemini_limit("0.2s")] * 2
    server.refuse = lambda body: GRAMMAR_TOO_LARGE if "needs_gpu" in str(body.get("output_config")) else None
    server.model.once("scope", Reply(text="", model="m", stop="length"))

    study = Study(tmp_path, "Random forests regression on small samples", **QUICK | {"library": []})

    assert study.run().state == "done"
    to_executor = [entry for entry in server.log if "system" in entry.body]
    assert GRAMMAR_TOO_LARGE in [entry.fault for entry in to_executor]
    assert ("output_config" in to_executor[-1].body, to_executor[-1].body["max_tokens"]) == (True, 64_000)
    assert not busy
    assert any("OpenAlex" in paper.sources for paper in study.show("literature_collect").output.papers)


def test_without_hard_links_the_first_writer_still_wins(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.ENOTSUP))
    assert [write_once(tmp_path / "answer", text) for text in ("first", "second")] == [True, False]
    assert (tmp_path / "answer").read_text() == "first"


def test_a_study_in_a_read_only_folder_can_be_read_and_says_why_it_cannot_run(tmp_path, monkeypatch):
    new_study(tmp_path).step()
    monkeypatch.setattr(os, "open", failing(errno.EROFS))  # permissions would not stop root
    study = Study(tmp_path)
    assert study.status().stages[0].state == "done"
    with pytest.raises(ArcError, match=r"(?s)Read-only file system.*folder that you can write to"):
        study.run()


def test_the_live_doctor_makes_one_call_of_each_kind_and_shows_no_key(server, services):
    server.refuse = lambda body: Refusal(401, f"Bad key {KEY}") if body["model"] == "claude-scripted" else None
    services.canned["semanticscholar"] = (429, "")

    done = CliRunner().invoke(app, ["doctor", "--live", "--set", "sandbox=none"])

    assert done.exit_code == 1, done.output
    for said in (
        "refused the key",
        "gpt-scripted answered",
        "OpenAlex answered",
        "SEMANTIC_SCHOLAR_API_KEY",
        "A script ran",
    ):
        assert said in done.output
    assert KEY not in done.output
    assert (len(server.log), len(services.asked)) == (3, 4)
