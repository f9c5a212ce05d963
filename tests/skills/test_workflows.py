import pytest

from arc_jupyter import BadInput, run_skill, validate_skills

FLOW = """
format_version: 1
name: next-steps
parameters:
  claim: {type: text}
  notes: {type: file, default: notes.md}
steps:
  - skill: ablation-plan
    with: {claim: "${claim}", runs: 3}
    pause: true
  - skill: derivation
    name: power
    with: {goal: "${ablation-plan.analysis}", notes: "${notes}"}
    uses: [ablation-plan]
"""


@pytest.fixture
def flow(project):
    (project / "flows").mkdir()
    (project / "flows" / "notes.md").write_text("Pairs share a seed.")
    (path := project / "flows" / "next.yaml").write_text(FLOW)
    return path


@pytest.fixture
def paused(flow, measured, model):
    return run_skill(flow, "run", {"claim": "Sparsity helps."}, study=measured, model=model, save_notebook=False)


def test_a_workflow_pauses_and_then_hands_outputs_on(paused, model, measured):
    assert (paused.pending.stage_name, len(model.asked("ablation-plan"))) == ("ablation_plan", 1)
    assert model.calls[0].material["parameters"] == {"claim": "Sparsity helps.", "runs": 3}

    paused.decide(paused.pending.id, "approve")

    assert paused.run().state == "done"
    material = model.asked("derivation")[0].material
    assert measured.registry.resolve("lasso.diabetes.rmse.mean").formatted in material["parameters"]["goal"]
    assert material["parameters"]["notes"] == "Pairs share a seed."
    assert "ablations" in material["earlier_steps"]["ablation-plan"]
    assert "results" not in material, "derivation does not list the tool study"


def test_a_rejection_runs_the_step_again_and_keeps_a_changed_file(paused, model):
    (paused.directory / "output" / "ablation-plan.md").write_text("My remarks.")

    paused.decide(paused.pending.id, "reject", "Add a random control.")
    paused.run()

    assert model.asked("ablation-plan")[1].material["guidance"] == ["Add a random control."]
    assert [path.read_text() for path in paused.directory.glob("kept/output/*.md")] == ["My remarks."]


def test_an_edit_is_checked_like_a_reply_and_reaches_the_files(paused):
    result = paused.show(1).output

    def edit(text):
        edited = result.model_copy(update={"content": result.content | {"analysis": text}})
        paused.decide(paused.pending.id, "edit", edited=edited)

    with pytest.raises(BadInput, match=r"No result or setting is 12\.34"):
        edit("Ols has an RMSE of 12.34.")
    edit("Pair by seed.")

    assert "Pair by seed." in (paused.directory / "output" / "ablation-plan.md").read_text()


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("skill: derivation", "skill: derive", "no skill named 'derive'"),
        ("uses: [ablation-plan]", "uses: [power]", "not an earlier step"),
        ("ablation-plan.analysis", "ablation-plan.verdict", "not defined before it"),
        ('"${claim}"', '"Test ${claim}"', "inside a longer text"),
        ("name: power", "name: ablation_plan", "Two steps are named"),
        ("runs: 3", "runs: few", "not a number"),
        ("pause: true", "paws: true", "steps.0.paws"),
        ("format_version: 1", "format_version: 2", "format_version"),
        ("steps:", "steps: [", "not YAML"),
    ],
)
def test_a_faulty_workflow_is_refused_before_any_step_runs(flow, model, before, after, said):
    assert validate_skills(flow) == []
    flow.write_text(FLOW.replace(before, after))

    assert said in validate_skills(flow)[0]
    with pytest.raises(BadInput, match=said):
        run_skill(flow, "run", {"claim": "Sparsity helps."}, model=model)
    assert not model.calls
