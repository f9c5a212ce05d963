import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imsave

from arc_jupyter.errors import BadInput
from arc_jupyter.experiment.user_code import read_code
from arc_jupyter.experiment.user_data import describe_data
from arc_jupyter.pipeline.stages.experiments import code_generation
from arc_jupyter.pipeline.stages.imported import import_evidence
from arc_jupyter.schema.plan import Dataset, Supervised
from tests.experiment.broken import BROKEN, WINE
from tests.experiment.support import HONEST, needs_sandbox, plan_of

LIBRARY = "def fmean(values):\n    trade_secret = len(values)\n    return sum(values) / trade_secret\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def patients():
    dose = np.random.default_rng(0).normal(size=80).round(2)
    return pd.DataFrame(
        {"name": [f"Person {n}" for n in range(80)], "dose": dose, "outcome": np.where(dose > 0, "well", "ill")}
    )


@pytest.mark.parametrize("describe", [read_code, lambda path: describe_data([path])])
def test_a_path_that_does_not_exist_is_named(describe, tmp_path):
    with pytest.raises(BadInput, match="nowhere"):
        describe(tmp_path / "nowhere")


def test_a_code_base_is_read_without_secrets_or_environments(tmp_path):
    clutter = dict.fromkeys([".env", ".git/hook.py", "env/pyvenv.cfg", "env/lib.py", "weights.bin"], "")
    write(tmp_path, {"pkg/tools.py": LIBRARY, "requirements.txt": "# pinned\nnumpy>=2  # arrays\n-e .\n"} | clutter)

    project = read_code(tmp_path)

    assert [file.path for file in project.files] == ["requirements.txt", "pkg/tools.py"]
    assert project.requirements == ["numpy>=2"]


@needs_sandbox
def test_the_test_labels_of_own_data_are_withheld(patients, new_study, model, tmp_path):
    patients.to_csv(tmp_path / "trial.csv", index=False)
    supervised = Supervised(task="classification", target="outcome")
    dataset = Dataset(name="trial", label="Trial", origin="user", location="trial.csv", supervised=supervised)
    study = new_study(data=tmp_path / "trial.csv")

    evidence = study.evidence(WINE.model_copy(update={"datasets": [dataset]}))

    assert study.registry(evidence).summary("many", "trial", "accuracy").provenance == "labels withheld"
    assert "dose: numbers from" in model.asked("code-file")[0].material["data"]


@needs_sandbox
@pytest.mark.parametrize("given", ["mine/my_trial.py", "mine"])
def test_an_own_trial_function_runs_as_it_is_and_stays_off_a_remote_reviewer(given, new_study, model, tmp_path):
    write(tmp_path, {"mine/my_trial.py": HONEST, "mine/tools.py": LIBRARY})
    study = new_study(code=tmp_path / given, reviewer="anthropic:some-model")

    evidence = study.evidence(plan_of())

    assert study.registry(evidence).summary("large", "normal", "error").n == 3
    assert study.implementation.author == "user"
    assert not model.calls
    assert any("share_code" in note for note in study.notes)


@needs_sandbox
@pytest.mark.parametrize("share_code", [False, True])
def test_a_code_base_is_imported_and_reaches_a_remote_reviewer_only_by_consent(share_code, new_study, model, tmp_path):
    model.once("code-file", {"text": HONEST.replace("statistics import", "pkg.tools import")})
    folder = write(tmp_path / "mine", {"pkg/tools.py": LIBRARY})

    new_study(code=folder, reviewer="anthropic:some-model", share_code=share_code).run(code_generation, plan_of())

    assert not model.asked("code-repair")
    assert ("trade_secret" in model.asked("code-review")[0].prompt) == share_code


@needs_sandbox
def test_a_repair_changes_only_the_copy_and_says_so(new_study, tmp_path):
    original = BROKEN["misspells a name"].code
    path = write(tmp_path / "mine", {"experiment.py": original}) / "experiment.py"

    implementation = new_study(code=path).run(code_generation, plan_of())

    assert path.read_text() == original
    assert "your original was not" in implementation.history[-1]


def test_finished_results_and_figures_enter_with_no_experiment(new_study, model, tmp_path):
    write(tmp_path, {"runs.csv": "method,seed,accuracy\na,0,0.7\na,1,0.8\nb,0,0.9\nb,1,0.95\n", "plots/notes.txt": ""})
    imsave(tmp_path / "plots" / "Curve.png", np.eye(4))
    study = new_study(results=tmp_path / "runs.csv", figures=tmp_path / "plots")

    evidence = study.run(import_evidence)

    assert import_evidence.applies(study.settings)
    assert not code_generation.applies(study.settings)
    summary = study.registry(evidence).summary("a", "all", "accuracy")
    assert (summary.mean, summary.provenance) == (0.75, "imported")
    assert [(study.root / file.path).read_bytes() for file in evidence.figures] == [
        (tmp_path / "plots/Curve.png").read_bytes()
    ]
    assert not model.calls
    with pytest.raises(BadInput, match="holds no figure"):
        new_study(results=tmp_path / "runs.csv", figures=tmp_path / "runs.csv").run(import_evidence)
