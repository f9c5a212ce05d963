import shlex
import sys

import pytest

from arc_jupyter.errors import BadInput, DeadEnd, StageFailed
from arc_jupyter.experiment.generation import HAND_OFF, complexity_of
from arc_jupyter.pipeline.stages.experiments import code_generation
from arc_jupyter.schema.plan import Dataset, Demands
from tests.experiment.broken import BROKEN, WINE, returning
from tests.experiment.support import HONEST, after_draws, needs_sandbox, patch, plan_of

pytestmark = needs_sandbox

COMPLEX = plan_of(demands=Demands(components=list("abcde"), modules=list("abc"), techniques=list("ab")))
CRASHES = BROKEN["misspells a name"].code


def profile(folder, text):
    (folder / "field.toml").write_text(text)
    return str(folder / "field.toml")


def agent(folder, script):
    """A stand-in for a coding agent, which counts its runs."""
    path = folder / "agent.py"
    count = f"open({str(folder / 'runs')!r}, 'a').write('x')"
    path.write_text(f"import sys, time\nfrom pathlib import Path\n{count}\n{script}\n")
    return shlex.join([sys.executable, str(path)])


def delivers(code):
    return f"Path('experiment.py').write_text({code!r})"


@pytest.mark.parametrize(("plan", "provenance"), [(plan_of(), "self-reported"), (WINE, "harness-scored")])
def test_a_plan_becomes_evidence_with_three_model_calls(plan, provenance, new_study, model):
    study = new_study()
    evidence = study.evidence(plan)

    summary = study.registry(evidence).summary(plan.conditions[0].name, plan.datasets[0].name, plan.primary_metric)
    assert (summary.n, summary.provenance) == (3, provenance)
    assert (evidence.plan, evidence.history, evidence.isolation) == (plan, [], "bubblewrap")
    assert [(call.skill, call.role) for call in model.calls] == [
        ("code-blueprint", "executor"),
        ("code-file", "executor"),
        ("code-review", "reviewer"),
    ]
    assert (study.ctx.folder / "code" / "experiment.py").read_text() == evidence.project.files[0].text


def test_a_file_is_written_seeing_summaries_of_those_it_needs(new_study, model):
    design = {"purpose": "p", "pseudocode": "p"}
    files = [design | {"path": "experiment.py", "depends_on": ["tools.py"]}, design | {"path": "tools.py"}]
    model.once("code-blueprint", {"files": files})
    entry = HONEST.replace("statistics import", "tools import")
    model.once("code-file", {"text": "def fmean(values):\n    return sum(values) / len(values)"}, {"text": entry})

    implementation = new_study().run(code_generation, plan_of())

    assert [file.path for file in implementation.project.files] == ["tools.py", "experiment.py"]
    seen = model.asked("code-file")[1].material["finished_files"]
    assert "def fmean(values)" in seen
    assert "sum(" not in seen


def test_static_checks_the_smoke_run_and_the_review_each_get_their_fix(new_study, model):
    model.once("code-file", {"text": returning('{"error": 0.03}')})
    model.once("code-repair", patch(CRASHES), patch(HONEST.replace("abs(", "(")), patch(HONEST))
    model.once("code-review", {"defects": ["The error has a sign."]})

    implementation = new_study().run(code_generation, plan_of())

    shown = [call.material["failures"][0]["cause"] for call in model.asked("code-repair")]
    assert all(word in cause for word, cause in zip(("hard-coded", "NameError", "a sign"), shown, strict=True))
    assert implementation.project.files[0].text == HONEST
    assert len(implementation.history) == 3
    assert len(model.asked("code-review")) == 2


def test_a_concern_that_is_not_acted_on_stays_on_record(new_study, model):
    model.once("code-review", {"defects": ["The budgets differ."]})

    implementation = new_study().run(code_generation, plan_of())

    assert implementation.concerns == ["The budgets differ."]
    assert "The budgets differ." in implementation.history[-1]


def test_code_that_falls_back_to_random_data_is_blocked(new_study, model, tmp_path):
    (tmp_path / "draws.csv").write_text("a,b\n1,2\n3,4\n")
    plan = plan_of(datasets=[Dataset(name="draws", label="Draws", origin="user", location="draws.csv")])
    code = after_draws("try:", "    draws = loadtxt(case.path)", "except Exception:", "    draws = [rng.random()]")
    model.answers |= {"code-file": {"text": code}, "code-repair": patch(f"{code}\n")}

    with pytest.raises(StageFailed, match=r"generated data can take the place of the planned data \(draws\)"):
        new_study(data=tmp_path / "draws.csv").run(code_generation, plan)
    assert len(model.asked("code-repair")) == 4


def test_code_that_never_runs_is_a_dead_end_that_raises_the_next_complexity_score(new_study, model):
    model.once("code-file", {"text": CRASHES})
    model.once("code-repair", patch(f"# Again.\n{CRASHES}"))
    study = new_study()

    with pytest.raises(DeadEnd, match="NameError"):
        study.run(code_generation, plan_of())

    assert len(model.asked("code-repair")) == 1
    assert study.run(code_generation, plan_of(), attempt=2).complexity == complexity_of(plan_of(), 1)


def test_missing_software_is_reported_before_any_code_is_written(new_study, model, tmp_path):
    field = profile(tmp_path, 'software = ["no_such_generator"]\ninstall_hint = "Ask for a licence."')

    with pytest.raises(BadInput, match=r"no_such_generator(?s:.*)Ask for a licence"):
        new_study(profile=field).run(code_generation, plan_of())
    assert not model.calls


def test_a_costly_profile_has_a_person_read_the_code(new_study, tmp_path):
    study = new_study(profile=profile(tmp_path, "gate_after_code = true"))
    study.run(code_generation, plan_of())

    assert "a person reads the code" in study.ctx.needs_person


def test_complexity_is_the_weighted_sum_of_saturating_counts():
    assert complexity_of(plan_of()).score == pytest.approx(0.15 * 3 / 8)
    assert complexity_of(COMPLEX, 9).score == pytest.approx(0.25 + 0.2 + 0.2 * 2 / 3 + 0.15 * 3 / 8 + 0.1, abs=1e-6)
    assert complexity_of(COMPLEX).score >= HAND_OFF


def test_a_complex_plan_goes_to_the_external_agent_once_and_its_code_is_checked(new_study, model, tmp_path):
    reads_task = "assert 'TASK.md' in sys.stdin.read() and '\"large\"' in Path('TASK.md').read_text()"
    study = new_study(code_agent=agent(tmp_path, f"{reads_task}\n{delivers(returning(str({'error': 0.03})))}"))

    implementation = study.run(code_generation, COMPLEX)
    resumed = study.run(code_generation, COMPLEX)

    assert implementation.author == "external agent"
    assert [call.skill for call in model.calls] == ["code-repair", "code-review"]
    assert resumed.project == implementation.project
    assert (tmp_path / "runs").read_text() == "x"


def test_a_simple_plan_never_reaches_the_external_agent(new_study, tmp_path):
    new_study(code_agent=agent(tmp_path, delivers(HONEST))).run(code_generation, plan_of())

    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "no code_agent is set"),
        ("sys.exit(4)", "exited with status 4"),
        ("pass", "wrote no experiment.py"),
        ("time.sleep(3600)", "did not finish in 0.3 s"),
        (delivers(CRASHES), "its code was not accepted"),
    ],
)
def test_the_built_in_agent_takes_over_visibly(script, said, new_study, model, tmp_path):
    model.answers["code-repair"] = patch(verdict="cannot_fix")
    field = profile(tmp_path, f"agent_seconds = {0.3 if 'finish' in said else 600}")
    study = new_study(code_agent=agent(tmp_path, script) if script else "", profile=field)

    implementation = study.run(code_generation, COMPLEX)

    assert implementation.author == "built-in agent"
    assert said in implementation.history[0]
    assert implementation.history[0] in study.notes


def test_an_agent_never_runs_with_its_permission_checks_disabled(new_study, tmp_path):
    command = f"{agent(tmp_path, delivers(HONEST))} --dangerously-skip-permissions"

    with pytest.raises(BadInput, match="permission checks disabled"):
        new_study(code_agent=command).run(code_generation, COMPLEX)
    assert not (tmp_path / "runs").exists()


def test_with_a_long_budget_the_smoke_run_waits_for_a_slow_trials_fault(new_study, model, monkeypatch):
    monkeypatch.setattr("arc_jupyter.experiment.vetting.SMOKE_SECONDS", 0.001)
    model.once("code-file", {"text": CRASHES})
    model.once("code-repair", patch(HONEST))

    implementation = new_study(time_budget=3000).run(code_generation, plan_of())

    assert implementation.project.files[0].text == HONEST
