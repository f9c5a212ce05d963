import csv
import json

import papermill
import pytest
import yaml

from arc_jupyter import BadInput, discover_ideas, estimate, run_experiment
from arc_jupyter.api.starting import start_workflow
from arc_jupyter.resources import TEMPLATES
from tests.support.answers import pipeline
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC, arc

QUICK = {"effort": "lite", "sandbox": "none", "save_notebook": False}
PLAN = pipeline.plan({"limits": {"least_seeds": 3}, "hypotheses": []})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("experiment"), ScriptedModel()
    (folder / "plan.YML").write_text(f"\ufeff{yaml.safe_dump(PLAN)}", newline="\r\n")
    return run_experiment(folder / "plan.YML", folder / "study", model=model, **QUICK), model


def test_a_positive_result_is_ablated_and_every_run_is_tracked(finished):
    study, model = finished
    with (study.directory / "runs.csv").open() as tracker:
        runs = list(csv.DictReader(tracker))

    assert study.registry.trials.conditions == ["plain", "shrunk", "bagged", "stripped"]
    assert [(run["status"], run["role"]) for run in runs if run["condition"] == "stripped"] == [
        ("done", "ablation")
    ] * 3
    assert len(runs) == 12
    assert "stripped" in (study.directory / "code" / "experiment.py").read_text()
    assert (study.directory / "results.csv").read_text().startswith("condition,dataset,seed,metric,value")
    assert {call.role for call in model.asked("code-review")} == {"reviewer"}
    assert study.verify(rerun=True).ok
    assert estimate("experiment", effort="lite").calls[0] == len(model.calls)


def test_the_same_call_takes_up_a_study_whose_plan_was_stored_in_format_1(tmp_path):
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps(PLAN))
    stored = json.dumps({"plan": PLAN}).encode()
    start_workflow("experiment", tmp_path / "study", TOPIC, documents={"handover.json": stored})

    run_experiment(plan, tmp_path / "study", topic=TOPIC, run=False)

    assert (tmp_path / "study/inputs/handover.json").read_bytes() == stored
    plan.write_text(json.dumps(PLAN | {"seeds": [7, 8, 9]}))
    with pytest.raises(BadInput, match="already holds another study"):
        run_experiment(plan, tmp_path / "study", topic=TOPIC, run=False)


def test_a_negative_result_is_reported_and_not_ablated(tmp_path, model):
    metric = PLAN["metrics"][0] | {"direction": "minimize"}
    (tmp_path / "plan.json").write_text(json.dumps(PLAN | {"metrics": [metric]}))
    study = run_experiment(tmp_path / "plan.json", tmp_path / "study", model=model, **QUICK)

    assert study.status().state == "done"
    assert "No proposed condition gave a positive result" in study.show("ablation_plan").notes[0]
    assert not model.asked("ablation-design")


def test_prose_is_turned_into_a_plan_that_waits_at_the_gate(tmp_path, model):
    (tmp_path / "plan.md").write_text("# Does bagging help?\n\nCompare it with the plain estimator.")
    study = run_experiment(tmp_path / "plan.md", tmp_path / "study", model=model, mode="gate-only", **QUICK)

    assert (study.topic, study.pending.stage_name) == ("Does bagging help?", "experiment_design")
    assert "Compare it with the plain estimator." in model.asked("experiment-plan")[0].prompt
    again = run_experiment(tmp_path / "plan.md", tmp_path / "study", model=model)
    assert again.settings.mode == "gate-only"


def test_an_ideas_folder_hands_on_its_edited_plan_and_its_budget_once_it_is_finished(tmp_path, model):
    ideas = discover_ideas(
        TOPIC, tmp_path / "ideas", pilots=0, run=False, model=model, library=LIBRARY, time_budget=77, **QUICK
    )
    with pytest.raises(BadInput, match="not finished"):
        run_experiment(ideas.directory, tmp_path / "study", model=model, **QUICK)
    ideas.run()
    file = ideas.directory / "plan.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"seeds": [7, 8]}))

    study = run_experiment(ideas.directory, tmp_path / "study", run=False, model=model, **QUICK)

    assert study.step("experiment_design").output.sweep.seeds == [7, 8]
    assert (study.topic, study.settings.time_budget) == (TOPIC, 77)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("plan.json", "{", "cannot be parsed"),
        ("plan.yaml", "just words", "is not a plan"),
        ("plan.json", json.dumps(PLAN | {"primary_metric": "other"}), "the metric other"),
        ("plan.md", " \n", "has 0 characters"),
    ],
)
def test_a_plan_that_cannot_be_used_is_refused_before_a_folder_is_made(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        run_experiment(tmp_path / name, tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_the_command_takes_up_a_finished_study_without_a_model(finished):
    folder = finished[0].directory
    done = arc("experiment", folder.parent / "plan.YML", "--dir", folder)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_template_replays_a_recording(finished, tmp_path):
    finished[0].record(tmp_path / "recording")
    parameters = {"directory": str(tmp_path / "study"), "recording": str(tmp_path / "recording"), "settings": QUICK}
    papermill.execute_notebook(TEMPLATES / "experiment.ipynb", tmp_path / "out.ipynb", parameters, progress_bar=False)
    assert "stripped" in (tmp_path / "study" / "results.csv").read_text()
