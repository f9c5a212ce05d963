import pytest

from arc_jupyter.errors import BadInput, DeadEnd
from arc_jupyter.pipeline.stages.experiments import iterative_refine
from arc_jupyter.schema.plan import Tie
from tests.experiment.broken import BROKEN, returning, unknown
from tests.experiment.support import HONEST, after_draws, needs_sandbox, patch, plan_of, project_of, sampling

pytestmark = needs_sandbox

CAPPED = BROKEN["caps the varied parameter"].code
ONE_SEED_CRASHES = BROKEN["crashes on one seed"].code


def keys(study, evidence, condition):
    frame = study.registry(evidence).to_frame()
    return list(frame.loc[frame["condition"] == condition, "trial"])


def test_code_that_ends_without_metrics_is_repaired(new_study, model):
    model.once("code-repair", patch(HONEST, cause="The result was printed.", fix="It is returned."))

    evidence = new_study().healed(plan_of(), BROKEN["only prints its result"].code)

    assert evidence.history == ["Repair of no metrics. Cause: The result was printed. Fix: It is returned."]
    assert not evidence.failures


@pytest.mark.parametrize(("fixed", "kept"), [(HONEST, True), (HONEST.replace("gauss(0, 1)", "gauss(0, 2)"), False)])
def test_unaffected_results_are_kept_only_if_the_new_code_reproduces_them(fixed, kept, new_study, model):
    model.once("code-repair", patch(fixed, affects=["large"]))
    study = new_study()
    study.first_pass(plan_of(), project_of(unknown("large")))
    before = {path.stem for path in study.root.glob("trials/*.json")}

    evidence = study.stage_13(study.execution)

    assert [key in before for key in keys(study, evidence, "small")] == [kept] * 3
    assert len(keys(study, evidence, "large")) == 3


def test_after_a_failed_install_every_condition_runs_whichever_the_repair_names(new_study, model):
    model.once("code-repair", patch(requirements=[], affects=["large"]))
    study = new_study()
    project = project_of(HONEST).model_copy(update={"requirements": ["not a package name"]})

    evidence = study.stage_13(study.first_pass(plan_of(), project))

    assert study.registry(evidence).conditions == ["small", "medium", "large"]


def test_repair_has_three_cycles_and_each_sees_the_earlier_fixes(new_study, model):
    faults = [after_draws("if seed == 1:", f"    raise {kind}Error") for kind in ("Type", "Value", "Index")]
    model.once("code-repair", *(patch(code, fix=f"Fix {number}.") for number, code in enumerate(faults)))

    evidence = new_study().healed(plan_of(), ONE_SEED_CRASHES)

    assert [len(call.material.get("earlier_fixes", [])) for call in model.asked("code-repair")] == [0, 1, 2]
    assert "Unresolved crash" in evidence.history[-1]
    assert [failure.seed for failure in evidence.failures] == [1, 1, 1]


def test_an_unchanged_signature_ends_repair_and_no_measurement_is_a_dead_end(new_study, model):
    code = BROKEN["misspells a name"].code
    model.once("code-repair", patch(f"# Checked.\n{code}"))

    with pytest.raises(DeadEnd, match=r"no valid measurement.*NameError"):
        new_study().healed(plan_of(), code)
    assert len(model.calls) == 1


def test_a_repair_that_makes_things_worse_is_undone(new_study, model):
    model.once("code-repair", patch(BROKEN["misspells a name"].code), patch(verdict="cannot_fix"))

    evidence = new_study().healed(plan_of(), ONE_SEED_CRASHES)

    assert evidence.project.files[0].text == ONE_SEED_CRASHES
    assert any("undone" in sentence for sentence in evidence.history)


@pytest.mark.parametrize("order", [1, -1])
def test_a_number_beats_nan_and_the_nan_is_a_recorded_failure(order, new_study, model):
    model.once("code-repair", patch(verdict="genuine"))
    plan = plan_of(conditions=[sampling("stable", 10), sampling("unstable", 20)][::order], seeds=list(range(9)))
    study = new_study()

    evidence = study.healed(plan, returning('{"error": 0.5 if condition.name == "stable" else float("nan")}'))

    registry = study.registry(evidence)
    assert registry.ranking("normal", "error") == ["stable"]
    assert registry.values("stable", "normal", "error") == dict.fromkeys(range(9), 0.5)
    assert ("unstable", "non_finite") in {(failure.condition, failure.status) for failure in evidence.failures}


def test_the_approved_direction_holds_when_the_model_flips_it(new_study, model):
    flipped = {"metrics": [{"name": "error", "label": "Error", "direction": "maximize"}]}
    model.once("code-repair", patch(HONEST, amendment=flipped))

    evidence = new_study().healed(plan_of(), ONE_SEED_CRASHES)

    assert evidence.plan == plan_of()
    assert "reverse the direction of error was refused" in evidence.history[-1]


def test_a_collapse_is_repaired_by_connecting_the_parameter(new_study, model):
    model.once("code-repair", patch(HONEST))

    evidence = new_study().healed(plan_of(), CAPPED)

    assert not evidence.flags
    (audit,) = model.asked("repair-audit")
    assert audit.role == "reviewer"
    assert '-    draws = [rng.gauss(0, 1) for _ in range(min(condition.params["size"], 100))]' in audit.material["diff"]


def test_no_repair_manufactures_a_difference_so_eight_zeros_stay_blocked(new_study, model):
    case = BROKEN["reports zero for eight conditions"]
    noisy = patch(case.code.replace("))}", ")) + 1e-4 * rng.random()}"))
    retuned = patch(amendment={"conditions": [sampling("size_10", 11)]})
    disguised = patch(case.code.replace("))}", ")) + len(draws) / 1e4}"))
    model.once("code-repair", noisy, retuned, disguised, patch(verdict="genuine"))
    model.once("repair-audit", {"reason": "It adds an offset.", "manufactured": True})

    evidence = new_study().healed(case.plan, case.code)

    assert (evidence.plan, evidence.project.files[0].text) == (case.plan, case.code)
    assert "block" in {flag.effect for flag in evidence.flags}
    assert "It adds an offset." in evidence.history[0]


def test_a_genuine_tie_stays_flagged_until_a_person_explains_it(new_study, model):
    model.once("code-repair", patch(verdict="genuine"))
    study = new_study()
    evidence = study.healed(plan_of(), CAPPED)
    assert [flag.effect for flag in evidence.flags] == ["block_comparison"]

    def edit(**changes):
        return iterative_refine.accept_edit(study.ctx, evidence.model_copy(update=changes), evidence)

    released = edit(plan=plan_of(ties=[Tie(conditions=["medium", "large"], reason="Both reach the cap.")]))

    assert (released.flags, released.results) == ([], evidence.results)
    assert "a person explained the tie of medium, large: Both reach the cap." in released.history[-1]
    for changes in ({"flags": []}, {"plan": plan_of(seeds=[0])}, {"isolation": "docker"}):
        with pytest.raises(BadInput, match="cannot be edited"):
            edit(**changes)
    with pytest.raises(BadInput, match="nothing named huge"):
        edit(plan=plan_of(ties=[Tie(conditions=["medium", "huge"], reason="Both reach the cap.")]))


def test_after_an_interruption_only_the_missing_seeds_run(new_study):
    study, project = new_study(), project_of(HONEST)
    study.first_pass(plan_of(seeds=[1, 2, 3]), project)
    study.events.clear()

    study.first_pass(plan_of(seeds=[1, 2, 3, 4, 5]), project)

    first = next(event for event in study.events if event.kind == "trials")
    assert (first.done, first.total) == (9, 15)


def test_stored_trials_that_were_edited_are_refused(new_study):
    study = new_study()
    execution = study.first_pass(plan_of(), project_of(HONEST))
    path = study.root / execution.trials.path
    path.write_text(path.read_text().replace('"value":0.', '"value":1.'))

    with pytest.raises(BadInput, match="has changed since it was measured"):
        study.stage_13(execution)
