"""Plans that are scaled to fit, refined or extended."""

import asyncio

import pytest

from arc_jupyter.errors import DeadEnd, Unacceptable
from arc_jupyter.experiment.amendments import Amendment, amend, scaled_equally
from arc_jupyter.experiment.generation import complexity_of
from arc_jupyter.experiment.refinement import refine
from arc_jupyter.experiment.scheduling import estimate
from arc_jupyter.pipeline.stages.experiments import resource_planning
from arc_jupyter.sandbox.hardware import DetectedHardware, Gpu
from arc_jupyter.schema.experiment import Implementation, TrialCost
from arc_jupyter.schema.plan import Dataset, Parameter
from tests.experiment.broken import BROKEN, IRIS, WINE, returning, unknown
from tests.experiment.support import HONEST, after_draws, needs_sandbox, patch, plan_of, project_of, sampling

pytestmark = needs_sandbox


def measured_at(seconds, plan, code=HONEST):
    costs = [TrialCost(condition=c.name, dataset="normal", seconds=seconds) for c in plan.conditions]
    return Implementation(
        plan=plan, project=project_of(code), author="user", complexity=complexity_of(plan), costs=costs
    )


def change(code=None, **fields):
    return {"summary": "A change.", "files": patch(code)["files"]} | fields


def with_validation(validation, test):
    rows = f'[{{"split": "validation", "error": {validation} * len(draws)}}, {{"error": {test} * abs(fmean(draws))}}]'
    return returning(rows)


def test_a_smoke_run_slowed_by_a_busy_machine_scales_nothing(new_study, model):
    schedule = new_study().run(resource_planning, measured_at(100, plan_of(seeds=list(range(20)))))

    assert (schedule.trials, schedule.history, model.calls) == (60, [], [])


def test_a_plan_that_needs_a_gpu_is_scheduled_one_trial_at_a_time(new_study, monkeypatch):
    card = DetectedHardware(cores=8, memory_mb=8000, gpus=[Gpu(name="A100", memory_mb=40_000)])
    monkeypatch.setattr("arc_jupyter.pipeline.stages.experiments.detect_hardware", lambda: card)

    schedule = new_study(workers=None).run(resource_planning, measured_at(1, plan_of(needs_gpu=True)))

    assert (schedule.gpus, schedule.workers, schedule.estimated_seconds) == (["A100"], 1, 9)


def test_the_estimate_spreads_trials_over_workers_but_never_splits_one():
    costs = measured_at(10, plan_of()).costs

    assert [estimate(plan_of(), costs, workers) for workers in (1, 2, 100)] == [90, 45, 10]


def test_a_plan_too_large_loses_seeds_for_all_conditions_alike(new_study, model):
    slow = measured_at(0.1, plan_of(seeds=list(range(5000))), "import time\n" + after_draws("time.sleep(0.1)"))
    study = new_study(time_budget=300)

    schedule = study.run(resource_planning, slow)

    assert 1000 < len(schedule.plan.seeds) <= 1200
    assert schedule.estimated_seconds < schedule.budget_seconds
    assert "seeds from 5000 to" in schedule.history[0]
    assert schedule.history[0] in study.notes
    assert not model.calls


def test_with_no_seed_to_spare_the_model_scales_all_conditions_equally(new_study, model):
    unfair = {"conditions": [sampling("large", 100)]}
    fair = {
        "conditions": [sampling("small", 5, "baseline"), sampling("medium", 50, "ablation"), sampling("large", 500)]
    }
    model.once("code-repair", patch(amendment=unfair), patch(amendment=fair))

    schedule = new_study().run(resource_planning, measured_at(1000, plan_of(seeds=[0])))

    assert "by the same factor" in model.calls[1].prompt.rpartition("not accepted")[2]
    assert "changed the condition large (size from 1000 to 500)" in schedule.history[-1]


def test_a_plan_that_cannot_fit_stops_before_it_starts(new_study, model):
    model.once("code-repair", patch(verdict="cannot_fix"))

    with pytest.raises(DeadEnd, match="does not fit its time budget"):
        new_study().run(resource_planning, measured_at(1000, plan_of(seeds=[0])))


def test_a_shared_parameter_scales_all_conditions_equally():
    assert scaled_equally(plan_of(), amend(plan_of(), Amendment(parameters=[Parameter(name="steps", value=5)])))


@pytest.mark.parametrize(
    ("plan", "dataset", "said"),
    [
        (IRIS, Dataset(name="iris", label="Iris"), "cannot become generated"),
        (WINE, WINE.datasets[0].model_copy(update={"supervised": None}), "must stay supervised"),
        (IRIS, Dataset(name="cats", label="Cats", origin="bundled", location="sklearn:cats"), "not bundled"),
    ],
)
def test_an_amendment_cannot_weaken_the_data(plan, dataset, said):
    with pytest.raises(Unacceptable, match=said):
        amend(plan, Amendment(datasets=[dataset]))


def test_a_refine_adds_seeds_and_the_model_sees_no_test_score(new_study, model):
    study = new_study()
    first = study.healed(plan_of(), HONEST)

    second = study.refined(first)

    old, new = (study.registry(evidence).values("small", "normal", "error") for evidence in (first, second))
    assert list(new) == [0, 1, 2, 3, 4]
    assert old.items() <= new.items()
    assert "seeds from 3 to 5" in second.history[1]
    (call,) = model.calls
    assert str(study.registry(first).summary("small", "normal", "error").mean)[:5] not in call.prompt


def test_evidence_is_extended_with_a_condition_that_the_code_lacked(new_study, model):
    study = new_study()
    first = study.healed(plan_of(), unknown("huge"))
    model.once("experiment-refine", change(HONEST, affects=["huge"]))

    async def extend():
        async with study.context("ablation").open_experiment() as context:
            return await refine(context, first, amendment=Amendment(conditions=[sampling("huge", 2000, "ablation")]))

    second = asyncio.run(extend())

    assert study.registry(second).conditions == ["small", "medium", "large", "huge"]
    assert "added the condition huge" in second.history[1]
    assert [call.skill for call in model.calls] == ["experiment-refine", "code-review"]


def test_attempts_are_chosen_on_validation_values_until_two_bring_no_gain(new_study, model):
    attempts = [with_validation(3, 3), with_validation(2, 4), with_validation(5, 1), with_validation(6, 2)]
    model.once("experiment-refine", *(change(code, another_round=True) for code in attempts))
    study = new_study()

    evidence = study.refined(study.healed(plan_of(), HONEST))

    assert evidence.project.files[0].text == attempts[1]
    assert evidence.history[-1] == "Refinement stopped because two attempts brought no gain."


def test_three_refinements_without_measurements_leave_the_earlier_results(new_study, model):
    model.answers["experiment-refine"] = change(BROKEN["misspells a name"].code)
    model.answers["code-repair"] = patch(verdict="cannot_fix")
    study = new_study()
    first = study.healed(plan_of(), HONEST)

    second = study.refined(first)

    assert (second.results, second.project) == (first.results, first.project)
    assert "three attempts gave no measurement" in second.history[-1]


def test_a_refinement_cannot_manufacture_a_difference_either(new_study, model):
    case = BROKEN["ignores the varied parameter"]
    model.once("code-repair", patch(verdict="genuine"))
    study = new_study()
    first = study.healed(case.plan, case.code)
    model.once("experiment-refine", change(case.code.replace("Random(seed)", "Random(condition.name)")), change())
    model.once("repair-audit", {"reason": "Each condition gets its own draws.", "manufactured": True})

    second = study.refined(first)

    assert (second.results, second.flags) == (first.results, first.flags)
    assert "would manufacture a difference" in second.history[-2]
    assert "no further change was proposed" in second.history[-1]


def test_a_loss_that_falls_a_thousandfold_is_quarantined(new_study, model):
    model.once("experiment-refine", change(returning('{"error": abs(fmean(draws)) / 10**5}')))
    study = new_study()

    evidence = study.refined(study.healed(plan_of(), HONEST))

    assert [flag.effect for flag in evidence.flags] == ["quarantine"]
