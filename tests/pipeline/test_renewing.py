"""`make record` and going live, through both SDKs and a loopback model, on the recording of a rebuttal."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from arc_jupyter import ArcError, BudgetExceeded, ReplayStopped, Study, rebut
from arc_jupyter.cli.renewing import check_recording, renew_recording
from arc_jupyter.notebook.progress import Board
from arc_jupyter.skills.loader import SkillLibrary
from tests.support.answers.review_workflows import strategy
from tests.support.model_server import Refusal, serve_model
from tests.support.scripted import ScriptedModel

STRATEGY, REPLY = "rebuttal_strategy/1/strategy", "rebuttal_reply/1/draft_1/reply"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rebuttal")
    (folder / "paper.md").write_text("# Ridge\n\nRidge has an error of 0.412.\n")
    (folder / "reviews.txt").write_text("There is no lasso.\nWhy so few seeds?\n")
    model = ScriptedModel()
    model.once("rebuttal-concerns", "Not JSON, so that the recording holds a retry.")
    files = folder / "paper.md", folder / "reviews.txt", folder / "study"
    rebut(*files, limit=300, model=model, effort="lite", save_notebook=False).record(folder / "recording")
    return folder / "recording"


@pytest.fixture
def recording(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "recording")


@pytest.fixture
def server(model, monkeypatch):
    with serve_model(model) as serving:
        for name, value in serving.env.items():
            monkeypatch.setenv(name, value)
        yield serving


def steps(recording):
    return json.loads((recording / "recording.json").read_text())["steps"]


def change_steps(recording, change):
    saved = json.loads((recording / "recording.json").read_text())
    change(saved["steps"])
    (recording / "recording.json").write_text(json.dumps(saved))


def renew(recording, **options):
    return renew_recording(str(recording), recording.parent / "work", **options)


def skills_asked(model):
    return [call.skill.removeprefix("rebuttal-") for call in model.calls]


def another_strategy(material):
    return strategy(material) | {"theme": "The study is narrow."}


def test_a_recording_that_fits_costs_nothing_and_loses_only_what_is_unused(recording, server):
    before = (recording / "recording.json").read_bytes()
    change_steps(recording, lambda steps: steps.update({"gone/1/step": steps[STRATEGY]}))

    assert renew(recording, prompts=True).dropped == ["gone/1/step"]
    assert not server.log
    assert (recording / "recording.json").read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda steps: steps.pop(STRATEGY),
        lambda steps: steps[STRATEGY]["reply"].update(text='{"of": "an older schema"}'),
        lambda steps: steps[STRATEGY].update(evidence="other measurements"),
    ],
    ids=["missing", "invalid", "evidence"],
)
def test_a_step_that_no_longer_fits_is_renewed_with_those_that_follow_from_it(recording, server, model, damage):
    before = steps(recording)
    change_steps(recording, damage)
    model.answers["rebuttal-strategy"] = another_strategy

    done = renew(recording)

    # The draft comes out the same, so its two reviews answer the same prompts as before.
    assert skills_asked(model) == ["strategy", "draft"]
    assert done.renewed == [STRATEGY, REPLY]
    assert {name: step for name, step in steps(recording).items() if step != before[name]}.keys() == {STRATEGY, REPLY}
    assert check_recording(str(recording)).other_prompts == []


def test_a_changed_prompt_is_reported_and_renewed_only_on_request(recording, server, model, arc_home):
    (skill := arc_home / "skills/rebuttal-strategy/SKILL.md").parent.mkdir(parents=True)
    skill.write_text(f"{SkillLibrary().get('rebuttal-strategy').path.read_text()}\nBe brief.\n")
    command = [sys.executable, "-m", "arc_jupyter.cli.renewing", recording, "--check"]

    report = subprocess.run(command, capture_output=True, text=True, check=True)

    assert report.stdout == f"recording: 1 replies answer another prompt: {STRATEGY}\n"
    assert renew(recording).renewed == []
    assert renew(recording, prompts=True).renewed == [STRATEGY]
    assert skills_asked(model) == ["strategy"]


def test_a_renewal_that_broke_off_pays_for_no_reply_twice(recording, server, model):
    before = steps(recording)
    model.answers["rebuttal-strategy"] = another_strategy
    server.refuse = lambda body: Refusal(401) if "Skill: rebuttal-draft" in json.dumps(body) else None
    with pytest.raises(ArcError, match="refused the key"):
        renew(recording, start="rebuttal_strategy")
    assert steps(recording) == before

    server.refuse = lambda _: None
    renew(recording, start="rebuttal_strategy")

    assert sorted(skills_asked(model)) == ["draft", "gates", "strategy", "stress"]
    renewed = steps(recording)[STRATEGY]
    assert "narrow" in renewed["reply"]["text"]
    assert (renewed["replayed"], renewed["messages"], renewed["reply"]["usage"]["calls"]) == (False, [], 1)


def test_a_reply_that_names_a_folder_of_this_machine_is_not_recorded(recording, server, model, tmp_path):
    before = steps(recording)
    model.once("rebuttal-strategy", lambda material: strategy(material) | {"theme": f"See {tmp_path}/work/notes."})
    with pytest.raises(ArcError, match="AGAIN=rebuttal_strategy"):
        renew(recording, start="2")
    assert steps(recording) == before

    renew(recording, again="rebuttal_strategy")

    assert str(tmp_path) not in (recording / "recording.json").read_text()


def test_a_replay_spends_nothing_until_the_user_chooses_and_then_keeps_the_cap(recording, server, model, monkeypatch):
    monkeypatch.setenv("ARC_LIVE", "1")
    change_steps(recording, lambda steps: steps.pop(REPLY))
    folder = recording.parent / "replay"
    with pytest.raises(ReplayStopped, match="--live"):
        Study(folder, recording=recording, save_notebook=False).run()
    board = Board(Study(folder).status())
    assert "replayed" in board.html()
    with pytest.raises(BudgetExceeded):
        Study(folder, live=True, max_tokens=100).run()
    assert not server.log

    status = Study(folder, max_tokens=100_000).run(on_event=board)

    assert (status.state, status.replayed, status.went_live, status.usage.calls) == ("done", False, True, 1)
    assert "live model calls" in board.html()
    assert "replayed" not in board.html()


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_call_that_is_interrupted_or_killed_counts_against_the_cap(recording, server, end):
    change_steps(recording, lambda steps: steps.pop(STRATEGY))
    study = Study(recording.parent / "replay", recording=recording, save_notebook=False, max_tokens=10_000)
    server.queued = ["hang"]
    with subprocess.Popen([sys.executable, "-m", "arc_jupyter", "resume", study.directory, "--live"]) as runner:
        while not server.log and runner.poll() is None:
            time.sleep(0.02)
        assert study.status().usage.tokens == 0
        getattr(runner, end)()

    usage = study.status().usage
    assert (usage.calls, usage.unfinished_calls, usage.tokens) == (0, 1, 10_000)
    with pytest.raises(BudgetExceeded):
        study.run()
    assert len(server.log) == 1
