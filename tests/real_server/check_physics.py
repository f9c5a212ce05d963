"""The physics profile with real MadGraph, Pythia8 and Delphes. Run it with `make test-physics`."""

import pytest

from arc_jupyter.sandbox.trials import StoredTrial
from tests.sandbox.support import values
from tests.support.answers.pipeline import plan as usual_plan
from tests.support.scripted import ScriptedModel
from tests.support.studies import new_study

EVENTS = 200


def drell_yan(material):
    conditions = [("run_1", "baseline", 7000), ("run_2", "proposed", 13000)]
    plan = usual_plan(material)
    return plan | {
        "conditions": [
            {"name": name, "label": name, "role": role, "parameters": [{"name": "energy_gev", "value": energy}]}
            for name, role, energy in conditions
        ],
        "datasets": [{"name": "muons", "label": "Muons", "parameters": [{"name": "events", "value": EVENTS}]}],
        "metrics": [{"name": n, "label": n, "direction": "maximize"} for n in ("cross_section_pb", "efficiency")],
        "primary_metric": "cross_section_pb",
        "tests": [t | {"metric": "cross_section_pb", "condition": "run_2", "against": "run_1"} for t in plan["tests"]],
    }


def example_in_the_advice(material):
    return {"text": material["environment"]["advice"].partition("```python")[2].partition("```")[0]}


@pytest.mark.timeout(3600)
def test_the_chain_that_models_are_shown_measures_drell_yan_production(tmp_path):
    model = ScriptedModel(experiment_plan=drell_yan, code_file=example_in_the_advice)
    study = new_study(tmp_path, model, profile="physics", sandbox="bubblewrap", seeds=1, time_budget=6000)

    study.step("code_generation")
    study.decide(study.pending.id, "approve")
    study.step("experiment_run")

    trials = [StoredTrial.model_validate_json(path.read_text()).result for path in tmp_path.glob("trials/*.json")]
    measured = {trial.condition: values(trial) for trial in trials}
    print(measured)
    # At leading order, above 50 GeV and within MadGraph's default cuts on the muons.
    assert 550 < measured["run_2"]["cross_section_pb"] < 800
    assert 1.4 < measured["run_2"]["cross_section_pb"] / measured["run_1"]["cross_section_pb"] < 2.2
    assert all(0.45 < result["efficiency"] < 0.85 for result in measured.values())
