import json
import re
import shutil
import zipfile
from types import SimpleNamespace
from unittest.mock import Mock

import nbformat
import pytest
from nbclient import NotebookClient

from arc_jupyter import BadInput, ReplayStopped, Study
from arc_jupyter.api.papermill import OwnKernel
from arc_jupyter.evidence.registry import Memo
from arc_jupyter.paper.drawing import style
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.sandbox import session
from tests.support.answers.experiment import working_code
from tests.support.scripted import ScriptedModel
from tests.support.studies import TOPIC, finished_study


@pytest.fixture(scope="module")
def spies():
    """On the drawing of figures and the opening of sandboxes."""
    return SimpleNamespace(draw=Mock(wraps=style.render), open=Mock(wraps=session.open_backend))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, spies):
    model = ScriptedModel(scope={**ScriptedModel().answers["scope"], "limits": ["See Zzyzx (2031) [@zzyzx2031]."]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("arc_jupyter.paper.figures._DRAWN", Memo(64))
        patch.setattr(style, "render", spies.draw)
        patch.setattr(session, "open_backend", spies.open)
        return finished_study(tmp_path_factory.mktemp("a study") / "研究", model, save_notebook=True)


@pytest.fixture
def moved(finished, tmp_path):
    return Study(shutil.copytree(finished.directory, tmp_path / "moved"), model=ScriptedModel(), save_notebook=False)


def test_a_question_goes_through_23_stages_to_a_paper_in_three_formats(finished):
    assert [stage.state for stage in finished.status().stages] == ["done"] * 23
    mean = finished.registry.resolve("bagged.waves.score.mean").formatted
    paper = finished.directory / "paper"
    for text in (pdf_text(paper / "paper.pdf"), (paper / "paper.md").read_text(), (paper / "paper.tex").read_text()):
        assert mean in text
        assert "drafted by a language model" in " ".join(text.split())
        assert "Not all of its references have passed the citation audit" in " ".join(text.split())
    assert (finished.directory / "results.csv").read_text().startswith("condition,dataset,seed,metric,value")
    assert len(finished.registry.to_frame()) == 9


def test_a_paper_that_the_model_made_up_while_scoping_never_reaches_the_bibliography(finished):
    assert "zzyzx" in finished.show(1).output.model_dump_json()
    for name in ("paper.md", "paper.tex", "references.bib"):
        assert "zzyzx" not in (finished.directory / "paper" / name).read_text().lower()


def test_each_figure_is_drawn_once_and_the_sandbox_opened_once(finished, spies):
    assert spies.draw.call_count == len(list((finished.directory / "paper" / "figures").glob("*.pdf"))) == 2
    assert spies.open.call_count == 1


def test_a_figure_that_takes_a_ready_made_ones_id_is_sent_back(measured, model):
    mine = {"kind": "registered", "id": "main", "caption": "Mine."}
    model.once("paper-exhibits", {"ready_made": [{"name": "figure:main", "caption": "Scores."}], "figures": [mine]})

    measured.step("result_analysis")

    assert "figure:main is ready-made too" in model.asked("paper-exhibits")[1].prompt


def test_the_saved_notebook_shows_for_every_stage_what_a_kernel_gives(finished):
    def views(notebook):
        stages = [cell for cell in notebook.cells if "arc_stage" in cell.metadata]
        frames = (re.search(r"(?s)<style>.*</div>", f"{cell.outputs[0].data['text/html']}")[0] for cell in stages)
        # Ids are random, and a panel puts a box of its own around the view.
        return [re.sub(r"source-\w{8}|(</div>\s*)+$", "", frame) for frame in frames]

    notebook = nbformat.read(finished.directory / "study.ipynb", 4)
    nbformat.validate(notebook)
    saved = views(notebook)

    place = {"metadata": {"path": finished.directory}}
    NotebookClient(notebook, kernel_manager_class=OwnKernel, resources=place).execute()

    assert len(saved) == 23
    assert saved == views(notebook)


def test_the_archive_holds_code_seeds_and_environment(finished):
    with zipfile.ZipFile(finished.directory / finished.show("knowledge_archive").output.bundle.path) as bundle:
        index = json.loads(bundle.read("index.json"))
        assert b"def trial" in bundle.read("code/experiment.py")
    assert index["seeds"] == [0, 1, 2]
    assert any(package.startswith("numpy==") for package in index["packages"])


def test_running_a_finished_study_again_asks_nothing(finished):
    model = ScriptedModel()
    again = Study(finished.directory, TOPIC, model=model)
    assert again.step("paper_draft").state == "done"
    assert again.run().state == "done"
    assert model.calls == []


def test_another_topic_cannot_take_over_the_folder(finished):
    with pytest.raises(BadInput, match="already holds another study"):
        Study(finished.directory, "Something else")


def test_a_moved_study_verifies_and_its_trials_repeat(moved):
    verification = moved.verify(rerun=True)
    assert verification.problems == []
    assert any("Repeating the trials" in line for line in verification.passed)


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "paper/paper.md",
            "paper/paper.tex",
            "paper/paper.pdf",
            "results.csv",
            "code/experiment.py",
            "trials/**/*.json",
        ),
        *("stages/13_*/1/results.csv", "stages/09_*/1/output.json", "stages/23_*/1/output.json"),
    ],
)
def test_verify_names_any_edited_output_or_measurement(moved, pattern):
    path = next(moved.directory.glob(pattern))
    path.write_bytes(path.read_bytes() + b" ")
    assert any(path.name in problem for problem in moved.verify().problems)


def test_an_edit_makes_later_stages_stale_and_keeps_their_attempts(moved):
    questions = moved.show("problem_decompose").output
    questions.questions[0].question = "Which, exactly?"
    answer = moved.edit("problem_decompose", questions)

    assert "+- question: Which, exactly?" in answer.diff
    assert [stage.state for stage in moved.status().stages] == ["done"] * 2 + ["stale"] * 21
    assert moved.show("problem_decompose", attempt=1).output.questions[0].question == "Which?"
    assert not moved.verify().ok


def test_nobody_can_edit_a_measurement(moved):
    with pytest.raises(BadInput, match="cannot be edited"):
        moved.edit("experiment_run", moved.show("experiment_run").output)
    evidence = moved.show("iterative_refine").output
    evidence.results.sha256 = "0" * 64
    with pytest.raises(BadInput):
        moved.edit("iterative_refine", evidence)


@pytest.fixture
def recording(finished, tmp_path):
    finished.record(tmp_path / "recording")
    return tmp_path / "recording"


def replay(tmp_path, recording, **options):
    return Study(tmp_path / "replay", recording=recording, sandbox="none", save_notebook=False, **options)


def test_a_recording_replays_to_the_same_paper_with_no_model(finished, recording, tmp_path):
    study = replay(tmp_path, recording)
    status = study.run()

    assert (status.state, status.usage.tokens) == ("done", 0)
    assert (study.directory / "paper/paper.md").read_text() == (finished.directory / "paper/paper.md").read_text()
    assert list((study.directory / "trials").rglob("*.json"))
    assert str(finished.directory) not in (recording / "recording.json").read_text()


def test_replay_stops_when_fresh_measurements_tell_another_story(finished, recording, tmp_path):
    file = recording / "recording.json"
    saved = json.loads(file.read_text())
    plan = finished.show("experiment_design").output.sweep.model_dump()
    reversed_code = working_code(plan | {"conditions": plan["conditions"][::-1]})
    step = next(step for step in saved["steps"].values() if step.get("skill") == "code-file")
    step["reply"]["text"] = json.dumps({"text": reversed_code})
    file.write_text(json.dumps(saved))

    with pytest.raises(ReplayStopped, match="measurements differ"):
        replay(tmp_path, recording).run()


@pytest.mark.parametrize("other", [{"topic": "Does peeking matter?"}, {"inputs": {"brief": "Peek."}}])
def test_a_replay_takes_no_reply_from_a_recording_that_now_holds_another_study(recording, tmp_path, other):
    study, file = replay(tmp_path, recording), recording / "recording.json"
    study.step()
    file.write_text(json.dumps(json.loads(file.read_text()) | other))

    with pytest.raises(ReplayStopped, match="now holds another study"):
        study.step()


def test_a_rejection_that_the_recording_lacks_needs_a_live_model(recording, tmp_path):
    study = replay(tmp_path, recording, pause_after="problem_decompose")
    study.decide(study.run().decision.id, "reject", "Ask about variance.")
    with pytest.raises(ReplayStopped, match="without your answer"):
        study.run()

    model = ScriptedModel()
    result = Study(study.directory, model=model, live=True).step()

    assert "Ask about variance." in model.calls[0].prompt
    assert any("live model" in note for note in result.notes)


def test_a_live_model_tops_up_only_the_step_that_a_recording_lacks(recording, tmp_path):
    file = recording / "recording.json"
    saved = json.loads(file.read_text())
    del saved["steps"]["hypothesis_gen/1/contrarian"]
    file.write_text(json.dumps(saved))
    model = ScriptedModel()

    replay(tmp_path, recording, model=model, live=True).step("experiment_design")

    assert [call.step for call in model.calls] == ["hypothesis_gen/1/contrarian"]


def test_a_study_of_a_newer_format_is_refused_with_a_remedy(moved):
    manifest = moved.directory / "study.toml"
    manifest.write_text(manifest.read_text().replace("format_version = 1", "format_version = 2"))
    with pytest.raises(BadInput, match="Upgrade"):
        Study(moved.directory)
