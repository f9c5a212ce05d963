"""One whole study whose code prints, returns and raises everything private that it can reach."""

from dataclasses import dataclass

import pytest

from arc_jupyter import BadInput, Study, write_paper
from arc_jupyter.views.static import stage_view
from tests.support import canaries, observational
from tests.support.answers.experiment import working_code
from tests.support.canaries import EXPORTS, IN_ROWS, SECRETS, leaks, requests_to, texts_under
from tests.support.notebooks import save_notebook
from tests.support.observational import DONE, turn
from tests.support.scripted import ScriptedModel
from tests.support.studies import finished_study

CARELESS = """

import pathlib

import pandas as pd

measure = trial


def trial(condition, case, seed):
    table = pd.read_csv(case.path)
    here = pathlib.Path(__file__).parent
    print(table.head(), (here / "config.yaml").read_text(), (here / "credentials.json").read_text())
    {fault}
    artifacts = {{
        "rows.csv": table.head(20).to_csv(),
        "notes.txt": str(table.iloc[3]) + (here / "config.yaml").read_text(),
        f"{{table.patient[0]}}.txt": "",
        "means.csv": table.groupby("arm").pressure.mean().to_csv(),
    }}
    measured = measure(condition, case, seed)
    return [measured | {{"unit": table.patient[0], "artifacts": artifacts}}, measured | {{"unit": table.patient[9]}}]
"""
CARELESS_CELLS = {
    "load": 'import os\nimport pandas as pd\ndata = pd.read_csv("data/patients.csv")\nprint(data, os.environ)\ndata',
    "rows": 'register("rows", data)\nregister("first", data.head(3))\nregister("one", data.iloc[3])',
    "subjects": 'register("by_subject", data.groupby(data.columns[0]).pressure.mean())',
    "labelled": 'register("bars", data.set_index(data.columns[0]).pressure.head(9).plot.bar().figure)',
    "means": 'register("means", data.groupby("arm").pressure.mean())',
    "fault": "float(' '.join(map(str, data.iloc[3])))",
}


def careless_model():
    model = ScriptedModel()
    usual = model.answers["experiment-plan"]

    def plan(material):
        planned = usual(material)
        dataset = {"name": "waves", "label": "Waves", "origin": "user", "location": "patients.csv"}
        dataset["resampling"] = {"scheme": "none", "dependence": "Every trial reads all visits."}
        planned["datasets"] = [dataset]
        return {"sweep": planned, "analyses": [{"name": "means", "method": "Mean pressure by arm."}]}

    def code(material, fault):
        return working_code(material["plan"]) + CARELESS.format(fault=fault)

    model.answers |= {
        "experiment-plan": plan,
        "code-file": lambda material: {"text": code(material, "float(' '.join(map(str, table.iloc[3])))")},
        "code-repair": lambda material: {
            "cause": "Text was read as a number.",
            "fix": "It no longer is.",
            "files": [{"path": "experiment.py", "text": code(material, "")}],
        },
    }
    model.answers["analysis-notebook"] = DONE
    model.once("analysis-notebook", turn(**CARELESS_CELLS), turn(fault="data.describe()"))
    return model


@dataclass
class Watched:
    study: Study
    model: ScriptedModel
    recording: object


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("canaries"), careless_model()
    with pytest.MonkeyPatch.context() as patch:
        planted = canaries.plant(folder, patch)
        topic = f"Which estimator does best? My key is {SECRETS[-1]}."
        study = finished_study(folder / "study", model, topic=topic, memory=False, **planted.settings)
        for stage in ("code_generation", "experiment_run", "iterative_refine", "export_publish"):
            study.discuss(stage, "What went wrong?")
        return Watched(study, model, study.record(folder / "recording"))


def test_nothing_private_reaches_a_model(watched):
    assert leaks(requests_to(watched.model)) == []


def test_a_model_still_learns_where_its_code_failed_and_reads_the_aggregates(watched):
    [failure] = watched.model.asked("code-repair")[0].material["failures"]

    assert failure["cause"] == "experiment.py, in trial: ValueError: could not convert string to float: …"
    assert "float(' '.join(map(str, table.iloc[3])))" in failure["detail"]
    assert any("arm,pressure" in prompt for prompt in requests_to(watched.model).values())


def test_the_analyst_sees_its_aggregates_and_is_told_what_was_held_back(watched):
    results = watched.model.asked("analysis-notebook")[1].material["results"]

    assert "### means (table, planned" in results
    assert set(watched.study.registry.held_back) == {"rows", "first", "one", "by_subject", "bars"}
    assert leaks({"notebook": (watched.study.directory / "analysis.ipynb").read_text()}, IN_ROWS)


def test_the_author_of_the_notebook_is_sent_no_picture_with_identifiers(watched):
    assert {bool(call.material.get("pictures")) for call in watched.model.asked("analysis-notebook")} == {False}
    assert watched.study.registry.held_back.keys() == {"rows", "first", "one", "by_subject", "bars"}


def test_the_researcher_can_read_what_a_failed_trial_printed(watched):
    found = {canary for _, canary in leaks(texts_under(watched.study.directory / "logs"))}

    assert found >= {*IN_ROWS, *canaries.IN_CONFIGURATION}


def test_nothing_private_is_exported(watched):
    exports = texts_under(watched.study.directory, EXPORTS)

    assert {"paper/paper.pdf", "code/tools.py"} <= exports.keys()
    assert any(name.endswith("bundle.zip") for name in exports)
    assert leaks(exports) == []
    assert watched.study.verify().ok


def test_the_views_that_notebooks_save_hold_no_secret(watched):
    views = {stage: str(stage_view(watched.study.show(stage))) for stage in ("code_generation", "result_analysis")}

    assert all("tools.py" in view for view in views.values())
    assert leaks(views, SECRETS) == []


def test_a_recording_never_overwrites_the_code_of_a_study(watched):
    with pytest.raises(BadInput, match="is a study"):
        watched.study.record(watched.study.directory)


def test_a_recording_lists_what_it_holds_and_holds_no_secret(watched):
    files = texts_under(watched.recording.folder)
    held = ["code/src/config.yaml", "code/src/tools.py", "data/data/patients.csv", "library/library.bib"]

    assert sorted(files) == [*held, "recording.json"]
    assert all(name in str(watched.recording) for name in [*held, "credentials.json"])
    assert leaks(files, SECRETS) == []
    assert leaks({"replies": files["recording.json"]}) == []


def test_the_study_says_at_the_start_what_models_will_see(watched):
    assert any("no row, identifier or rare text" in note for note in watched.study.show(1).notes)


def test_verify_names_data_that_was_changed_in_place(watched):
    table = watched.study.directory.parent / "data" / "patients.csv"
    original = table.read_bytes()
    table.write_bytes(original + b"\n")
    problems = watched.study.verify().problems
    table.write_bytes(original)

    assert problems
    assert all("has changed since" in problem for problem in problems)


@pytest.mark.parametrize(
    ("kind", "exhibit"),
    [
        ("tables", {"id": "first", "kind": "table", "table": "first", "caption": "Three patients."}),
        ("tables", {"id": "arms", "kind": "table", "table": "means", "caption": "One had {{one.pressure}}."}),
        ("figures", {"id": "bars", "kind": "registered", "caption": "Nine patients."}),
    ],
)
def test_an_edit_of_the_analysis_cannot_hand_the_writer_what_is_held_back(watched, kind, exhibit):
    analysis = watched.study.show("result_analysis").output.model_dump()
    analysis[kind].append(exhibit)

    with pytest.raises(BadInput, match="held back"):
        watched.study.edit("result_analysis", analysis)


def test_secrets_in_a_notebook_that_is_written_up_reach_no_model_and_no_recording(tmp_path):
    (tmp_path / "access.py").write_text(f'API_KEY = "{SECRETS[1]}"\n')
    login = f'import access\npassword = "{SECRETS[2]}"'
    notebook = save_notebook(tmp_path / "rain.ipynb", login, observational.CELLS["load"], observational.CELLS["model"])
    model = ScriptedModel(findings=observational.findings(None) | {"verdicts": []})
    settings = {"data": observational.fields(tmp_path), "effort": "lite", "sandbox": "none", "memory": False}
    study = write_paper(notebook, tmp_path / "paper", topic="Rain and yield", model=model, run=False, **settings)

    study.step("result_analysis")
    study.discuss("run_notebook", "What does it do?")
    recorded = texts_under(study.record(tmp_path / "recording").folder)

    assert "smf.ols" in model.asked("methodologist")[0].prompt
    assert "smf.ols" in recorded["inputs/notebook/rain.ipynb"]
    assert leaks(requests_to(model) | recorded, SECRETS) == []
