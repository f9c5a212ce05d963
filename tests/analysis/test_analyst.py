"""The analysis notebook of a study, written by a scripted model and run in a real kernel."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from arc_jupyter import Study, write_paper
from arc_jupyter.analysis.assignment import with_new_sweep
from arc_jupyter.errors import StageFailed
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.evidence import CollapseFlag, Evidence
from tests.support.answers.pipeline import plan as sweep_plan
from tests.support.observational import CELLS, DONE, PLAN, fields, observational_model, turn
from tests.support.scripted import ScriptedModel
from tests.support.studies import new_study

QUICK_PLAN = {"analyses": [{"name": name, "hypothesis": f"H{n}", "method": "Sum."} for n, name in enumerate("ab", 1)]}
SUMS = 'import math\nregister("a", math.sqrt(2))\nregister("b", math.sqrt(3))'


def quick_study(folder, *turns):
    model = ScriptedModel(experiment_plan=QUICK_PLAN, analysis_notebook=DONE)
    model.once("analysis-notebook", *turns)
    return new_study(folder, model), model


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    slip = CELLS | {"soil": 'register("by_soil", data.groupby("ground").crop.mean())'}
    model = observational_model(turn(**slip), turn(done=True, soil=CELLS["soil"]))
    model.answers["paper-exhibits"] = lambda material: (
        {}
        if "your_choice" in material
        else {
            "figures": [
                {"kind": "registered", "id": "scatter", "caption": "Yield against rainfall."},
                {"kind": "plot", "id": "soils", "caption": "Mean yield.", "plots": [BARS]},
            ]
        }
    )
    model.answers["scope"] = model.answers["scope"] | {"profile": "observational"}
    study = new_study(folder / "study", model, data=fields(folder), memory=False)
    assert study.run().state == "done"
    return study, model


BARS = {"table": "by_soil", "mark": "bar", "x": "soil", "y": "mean", "y_axis": {"label": "Mean yield"}}


def test_a_study_without_a_sweep_reaches_a_paper_that_verifies(finished):
    study, _ = finished
    paper = (study.directory / "paper" / "paper.md").read_text()

    assert {study.show(number).state for number in (10, 11, 12)} == {"not_applicable"}
    assert f"Yield rose by {study.registry.format('rain_effect.estimate')}" in paper
    assert "figures/scatter.png" in paper
    assert "4 planned results and 1 exploratory result, and keeps 4 of the 5 code cells" in paper
    assert study.verify().ok


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_cells_added_to_the_models_notebook_can_be_attached_and_are_handed_on(finished, tmp_path):
    study = Study(shutil.copytree(finished[0].directory, tmp_path / "study"), sandbox="bubblewrap")
    notebook = nbformat.read(study.directory / "analysis.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell('register("wettest", data.rain.max())'))
    nbformat.write(notebook, study.directory / "analysis.ipynb")

    assert study.attach(study.directory / "analysis.ipynb").names == ["wettest"]
    assert study.registry.results["wettest"].origin.author == "user"
    assert study.verify().ok
    written = write_paper(study.directory, tmp_path / "again", model=finished[1], memory=False, run=False)
    written.step("iterative_refine")
    assert written.registry.format("wettest") == study.registry.format("wettest")


def test_the_analyst_is_told_of_its_failure_and_cannot_finish_before_it_has_seen_the_results(finished):
    _, second, third = (call.material for call in finished[1].asked("analysis-notebook"))

    assert second["problems"] == ["The cell soil failed."]
    assert "KeyError" in second["notebook"]
    assert second["pictures"] == ["scatter"]
    assert "n_fields = 80" in third["results"]
    assert "H1: rain_effect above 0: MET" in third["results"]


def test_the_notebook_is_clean_opens_in_the_sandbox_and_what_else_was_tried_stands_beside_it(finished):
    root = finished[0].directory
    clean, tried = (nbformat.read(root / name, 4) for name in ("analysis.ipynb", "analysis-tried.ipynb"))

    assert [cell.source for cell in clean.cells] == list(CELLS.values())
    assert [cell.execution_count for cell in clean.cells] == [1, 2, 3, 4]
    assert clean.metadata.kernelspec.name == tried.metadata.kernelspec.name == "arc-sandbox"
    assert [cell.outputs[0].ename for cell in tried.cells[1:]] == ["KeyError"]


def test_the_author_looks_at_a_figure_that_a_spec_drew(finished):
    assert [call.material["pictures"] for call in finished[1].asked("paper-exhibits")] == [["scatter"], ["soils"]]


@pytest.mark.parametrize(("settings", "profile"), [({}, "observational"), ({"profile": "ml"}, "ml")])
def test_the_planner_gets_the_advice_that_fits_the_question_unless_the_user_chose(tmp_path, settings, profile):
    model = ScriptedModel(experiment_plan=QUICK_PLAN)
    model.answers["scope"] = model.answers["scope"] | {"profile": "observational"}

    new_study(tmp_path, model, **settings).step("experiment_design")

    assert model.asked("experiment-plan")[0].material["domain"]["name"] == profile


def test_a_variable_does_not_outlive_the_cell_that_made_it(tmp_path):
    first = turn(setup="root = 2 ** 0.5", use=f"print(root)\n{SUMS}")
    study, model = quick_study(tmp_path, first, {"remove": ["setup"]}, turn(use=SUMS))

    study.step("iterative_refine")

    assert "NameError" in model.asked("analysis-notebook")[2].material["notebook"]


def test_values_that_a_second_run_does_not_give_are_sent_back(tmp_path):
    drawn = f'{SUMS}\nimport random\nregister("luck", random.random())'
    study, model = quick_study(tmp_path, turn(cell=drawn), DONE, turn(cell=SUMS))

    evidence = study.step("iterative_refine").output

    assert "other values for luck" in model.asked("analysis-notebook")[2].material["problems"][0]
    assert evidence.notebooks[0].names == ["a", "b"]


KILLED_AFTER_A_CELL = """
import os, signal, sys
from tests.analysis.test_analyst import SUMS, quick_study, turn

study, _ = quick_study(sys.argv[1], turn(root="root = 2 ** 0.5", first=f"assert root\\n{SUMS}"))
study.run(on_event=lambda event: event.kind == "cell" and os.kill(os.getpid(), signal.SIGKILL))
"""


def test_a_kill_between_cells_costs_no_turn_twice_and_guidance_continues_the_notebook(tmp_path):
    command = [sys.executable, "-c", KILLED_AFTER_A_CELL, tmp_path]
    assert subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode == -signal.SIGKILL
    study, model = quick_study(tmp_path)

    study.step("iterative_refine")
    assert [call.step for call in model.asked("analysis-notebook")] == ["iterative_refine/1/turn/2"]

    model.once("analysis-notebook", turn(second='register("c", math.sqrt(5))'))
    study.rerun("iterative_refine", "Add the root of five.")
    [notebook] = study.step("iterative_refine").output.notebooks

    assert (notebook.names, notebook.cells_tried) == (["a", "b", "c"], 3)
    assert not study.registry.results["c"].origin.planned


def test_a_planned_result_that_never_comes_stops_the_stage_and_a_resume_gives_more_turns(tmp_path):
    study, model = quick_study(tmp_path, turn(cell='import math\nregister("a", math.sqrt(2))'))
    with pytest.raises(StageFailed, match=r"not finished after 5 turns\. The planned result b is not registered"):
        study.step("iterative_refine")

    model.once("analysis-notebook", DONE | {"cannot_do": [{"name": "b", "reason": "Nothing measures it."}]})
    [flag] = study.step("iterative_refine").output.flags

    assert flag.message == "The planned analysis b was not carried out: Nothing measures it."


def test_a_verdict_needs_the_planned_estimate_on_its_side(tmp_path):
    model = observational_model(turn(load=CELLS["load"], model=CELLS["model"], soil=CELLS["soil"]))
    near_zero = PLAN["analyses"][0] | {"expect": {"direction": "within", "margin": 2}}
    model.answers["experiment-plan"] = PLAN | {"analyses": [near_zero, PLAN["analyses"][1]]}

    with pytest.raises(StageFailed, match="H1 cannot be supported"):
        new_study(tmp_path / "study", model, data=fields(tmp_path)).step("result_analysis")


def test_a_notebook_analyses_a_sweeps_rows_and_ends_the_claim_that_labels_were_withheld(tmp_path):
    def plan(material):
        sweep = sweep_plan(material) | {
            "datasets": [
                {
                    "name": "fields",
                    "label": "Fields",
                    "origin": "user",
                    "location": "fields.csv",
                    "supervised": {"task": "regression", "target": "crop"},
                }
            ],
            "metrics": [{"name": "score", "label": "Score", "direction": "minimize", "scorer": "rmse"}],
            "seeds": list(range(10)),
        }
        return {"sweep": sweep, "analyses": [{"name": "rows", "method": "Count the measurements."}]}

    code = (
        "from sklearn.linear_model import Ridge\n\n\ndef trial(condition, case, seed):\n"
        '    strength = {"plain": 0.1, "shrunk": 300, "bagged": 30}[condition.name]\n'
        '    return {"model": Ridge(alpha=strength, random_state=seed).fit(case.X_train, case.y_train)}\n'
    )
    model = ScriptedModel(experiment_plan=plan, code_file={"text": code}, analysis_notebook=DONE)
    count_rows = turn(rows='import pandas as pd\nregister("rows", len(pd.read_csv("results.csv")))')
    model.once("analysis-notebook", count_rows)
    study = new_study(tmp_path / "study", model, data=fields(tmp_path), sandbox="bubblewrap")

    study.step("iterative_refine")
    assert (study.registry.format("rows"), set(study.registry.to_frame().provenance)) == ("30", {"labels withheld"})

    model.once("analysis-notebook", count_rows)
    study.rerun("iterative_refine")
    study.step("iterative_refine")
    assert set(study.registry.to_frame().provenance) == {"labels withheld"}

    model.answers["experiment-refine"] = {"summary": "More seeds.", "amendment": {"seed_count": 11}}
    study.rerun("iterative_refine", "Use eleven seeds.")
    study.step("iterative_refine")
    assert (study.registry.format("rows"), set(study.registry.to_frame().provenance)) == ("33", {"harness-scored"})


def test_a_last_look_shows_what_changed_and_everything_on_request(tmp_path):
    first, last = turn(sums=SUMS, more='register("c", math.e)'), turn(done=True, more='register("c", math.pi)')
    study, model = quick_study(tmp_path, first, last, {"done": False})

    study.step("iterative_refine")

    _, _, look, whole = (call.material for call in model.asked("analysis-notebook"))
    assert "math.pi" in look["notebook"] and "c = 3.14" in look["results"]
    assert "math.sqrt(2)" not in look["notebook"] and "Unchanged: a, b" in look["results"]
    assert "math.sqrt(2)" in whole["notebook"] and "a = 1.41" in whole["results"]


def test_a_branch_has_the_notebook_only_if_it_shares_the_stage_that_wrote_it(finished, tmp_path):
    study, names = finished[0], ["analysis-tried.ipynb", "analysis.ipynb"]

    late, early = (study.branch(tmp_path / f"after-{stage}", after=stage).directory for stage in (14, 9))

    assert sorted(path.name for path in late.glob("*.ipynb")) == names
    assert (late / names[1]).read_bytes() == (study.directory / names[1]).read_bytes()
    assert list(early.glob("*.ipynb")) == []


def test_the_notebook_of_a_plan_that_was_given_up_does_not_stay_beside_the_new_results(tmp_path):
    study, model = quick_study(tmp_path, turn(sums=SUMS))
    study.step("iterative_refine")
    assert (tmp_path / "analysis.ipynb").exists()

    model.answers["experiment-plan"] = ScriptedModel().answers["experiment-plan"]
    study.rerun("experiment_design")
    study.step("iterative_refine")

    assert not (tmp_path / "analysis.ipynb").exists()


def test_further_trials_leave_standing_that_a_planned_analysis_was_not_carried_out():
    given_up, old, new = (
        CollapseFlag(check=check, effect="warn", message=check) for check in ("not_carried_out", "old_tie", "new_tie")
    )
    before, swept = (Evidence(isolation="unisolated", flags=flags) for flags in ([old, given_up], [new]))

    assert with_new_sweep(None, before, swept).flags == [new, given_up]


def test_verify_repeats_the_work_in_the_profile_that_the_scope_chose(finished, monkeypatch):
    study, opened = finished[0], []

    def watched(root, study_id, settings, *others):
        opened.append(settings.profile)
        return open_sandbox(root, study_id, settings, *others)

    monkeypatch.setattr("arc_jupyter.pipeline.verification.open_sandbox", watched)

    assert study.verify(rerun=True).ok
    assert opened == ["observational"]
