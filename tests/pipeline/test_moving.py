"""A study is its folder: it can be moved, and it knows which inputs its stages read."""

import asyncio
import shutil

import pytest

from arc_jupyter import BadInput, ReplayStopped, Study
from arc_jupyter.journal.location import following
from arc_jupyter.journal.manifest import read_manifest
from tests.support.studies import LIBRARY, new_study


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    shutil.copy(LIBRARY, folder / "refs.bib")
    (folder / "churn.csv").write_text("age,left\n" + "".join(f"{age},{age % 2}\n" for age in range(40)))
    return folder


def test_inputs_are_found_after_the_study_and_then_its_whole_project_have_moved(project, model):
    new_study(project / "study", library=project / "refs.bib").step("topic_init")
    (project / "runs").mkdir()
    Study((project / "study").rename(project / "runs" / "first"))
    moved = project.rename(project.with_name("renamed"))

    study = Study(moved / "runs" / "first", model=model, library=moved / "refs.bib")

    assert study.step("literature_collect").state == "done"
    assert not model.asked("scope")
    assert Study(moved.rename(project) / "runs" / "first").settings.library == [project / "refs.bib"]


def test_a_study_is_found_by_its_id_and_never_started_twice(project, monkeypatch):
    study_id = read_manifest(new_study(project / "study", max_tokens=1000).directory).id
    (project / "old").mkdir()
    moved = (project / "study").rename(project / "old" / "renamed")
    monkeypatch.setenv("ARC_MAX_TOKENS", "999999")

    found = Study(project / "study", id=study_id)

    assert (found.directory, found.settings.max_tokens) == (moved, 1000)
    shutil.copytree(moved, project / "copy")
    with pytest.raises(BadInput, match="there are copies"):
        Study(project / "study", id=study_id)
    assert not (project / "study").exists()


@pytest.mark.parametrize("moved", ["study", ""], ids=["the study", "its project"])
def test_a_running_study_follows_its_folder(project, model, moved):
    study = new_study(project / "study", model, library=project / "refs.bib")
    source = project / moved

    def move_once(event):
        if event.kind == "step_started" and event.stage == "problem_decompose" and not target.exists():
            source.rename(target)

    target = source.with_name("renamed")
    assert study.step("literature_collect", on_event=move_once).state == "done"

    assert study.directory.is_relative_to(target)
    assert not source.exists()
    assert [len(model.asked(step)) for step in ("scope", "questions")] == [1, 1]
    assert {stage.attempts for stage in study.status().stages[:4]} == {1}


def test_another_input_makes_the_stages_that_read_it_stale(project, model):
    study = new_study(project / "study", model)
    study.step("literature_screen")

    Study(study.directory, max_tokens=1_000_000, library=shutil.copy(LIBRARY, project))
    assert study.next_stage == "knowledge_extract"
    Study(study.directory, library=[LIBRARY, project / "refs.bib"])
    assert (study.next_stage, study.show(5).state) == ("literature_collect", "stale")
    with pytest.raises(BadInput, match="does not exist"):
        Study(study.directory, data=project / "typo.csv")
    assert study.next_stage == "literature_collect"

    Study(study.directory, data=project / "churn.csv")

    assert study.step().name == "topic_init"
    assert "churn.csv" in model.calls[-1].prompt


def test_a_replay_keeps_words_of_approval_as_a_note_and_can_take_a_rejection_back(tmp_path):
    new_study(tmp_path / "recorded").step("search_strategy")
    study = Study(tmp_path / "replay", recording=tmp_path / "recorded", mode="step-by-step")
    study.decide(study.run().decision.id, "approve", "Looks good")
    waiting = study.run().decision
    study.decide(waiting.id, "reject", "Too broad")
    with pytest.raises(ReplayStopped, match="Back to the recording"):
        study.run()

    kept = study.return_to_recording()

    assert study.pending == waiting
    assert "Too broad" in next(kept.rglob("*.answer.json")).read_text()
    assert study.show(1).answers[0].text == "Looks good"
    study.decide(waiting.id, "approve")
    assert study.run().decision.stage_name == "search_strategy"


def test_a_study_whose_manifest_is_away_for_a_moment_goes_on(tmp_path):
    """As when an editor saves it, or a synced drive replaces it."""
    manifest, away = tmp_path / "study.toml", tmp_path / "study.toml~"
    manifest.touch()
    (tmp_path / "stages").mkdir()
    runs = []

    async def work(root):
        runs.append(root)
        if len(runs) == 1:
            manifest.rename(away)
            try:
                await asyncio.Event().wait()
            finally:
                away.rename(manifest)

    asyncio.run(following(tmp_path, work))

    assert runs == [tmp_path, tmp_path]
    assert (tmp_path / "stages").is_dir()
