from types import SimpleNamespace

import pytest

from arc_jupyter import Study
from arc_jupyter.api.batch import read_entries
from arc_jupyter.experiment.user_code import describe_code, users_code
from arc_jupyter.sandbox.harness import script_trial
from arc_jupyter.sandbox.trial_reports import Refusal, _written_values
from arc_jupyter.schema.plan import Factor
from arc_jupyter.settings import load_settings, to_stored
from tests.sandbox.support import make_plan, run_trials
from tests.support.studies import new_study

SCRIPT = """
import argparse, json, os
from scoring import BASE
parser = argparse.ArgumentParser()
parser.add_argument("--model")
parser.add_argument("--batch-size", type=int, default=1)
parser.add_argument("--seed", type=int)
given = parser.parse_args()
score = BASE[given.model] + 10 * given.batch_size + given.seed
os.makedirs(f"logs/{given.model}")
json.dump({"model": given.model, "seed": given.seed, "test": {"score": score}}, open(f"logs/{given.model}/m.json", "w"))
"""


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    (tmp_path / "scoring.py").write_text("BASE = {'knn': 100, 'tree': 200}")
    (tmp_path / "unrelated.py").write_text("")
    return load_settings(code=f"python {tmp_path / 'train.py'} --model knn --seed 3")


def test_a_command_is_stored_and_described_with_only_the_code_that_it_uses(settings):
    again = load_settings(to_stored(settings, ["code"]))
    assert [file.path for file in users_code(again).files] == ["train.py", "scoring.py", "experiment.py"]
    assert "`train.py --model knn --seed 3`" in describe_code(again)


def test_a_script_runs_as_it_is_for_each_condition_level_and_seed(settings, tmp_path):
    factors = [Factor(name="batch_size", label="Batch", levels=[2, 4], on="conditions")]
    plan = make_plan(("knn", "tree", "absent"), metrics=("test_score",), seeds=(0, 1), factors=factors)
    results = run_trials(tmp_path / "study", users_code(settings), plan)
    values = sorted(row.value for result in results for row in result.rows)
    assert values == [120, 121, 140, 141, 220, 221, 240, 241]
    assert ["KeyError" in result.log for result in results if result.condition == "absent"] == [True] * 4


@pytest.mark.parametrize(
    ("typed", "params", "expected"),
    [
        ("data.csv --lr 0.1 --fast", {"lr": -1, "fast": False}, "data.csv --lr=-1 --seed=7"),
        ("model=a optim.lr=1 seed=0", {"optim_lr": 2}, "model=a optim.lr=2 seed=7"),
        ("model=a seed=0 +x=1", {}, "model=mine seed=7 +x=1"),
        ("-s 3 data.csv", {"augment": False, "layers": "8, 4"}, "-s 7 data.csv --no-augment --layers 8 4"),
        ("-k 3 --set a=b --random-state 1", {"k": 5}, "-k 5 --set a=b --random-state=7"),
    ],
)
def test_the_plan_sets_options_however_they_are_spelt(monkeypatch, typed, params, expected):
    monkeypatch.setattr(script_trial, "ARGUMENTS", typed.split())
    condition, case = SimpleNamespace(name="mine", params=params), SimpleNamespace(name="all", params={"unknown": 1})
    code = "add('-s', '--seed'); add('--augment', action=BooleanOptionalAction); add('--layers', nargs='+')"
    assert " ".join(script_trial.command_for(condition, case, 7, code)) == expected


def test_a_parameter_of_a_condition_is_never_dropped():
    condition, case = SimpleNamespace(name="fast", params={"lr": 1}), SimpleNamespace(name="all", params={})
    with pytest.raises(ValueError, match="no option for the condition's lr"):
        script_trial.command_for(condition, case, 7, "")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_script_in_a_repository_gets_its_package_and_configuration_and_gives_its_final_value(tmp_path):
    script = """
import json, os
from src.options import given
score = json.load(open("configs/base.json"))["score"] + given.seed
os.mkdir("checkpoint-1")
for name, value in {"checkpoint-1/m.json": 1, "dev.json": 2, given.out: score}.items():
    json.dump({"score": value}, open(name, "w"))
"""
    options = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--out')\n"
    options += "p.add_argument('--seed', type=int, default=0)\ngiven = p.parse_args()"
    needed = {"configs/base.json": '{"score": 10}', "src/options.py": options, "last.json": '{"score": 3}'}
    pinned = "numpy>=1 \\\n    --hash=sha256:00\nmkl @ file:///croot/mkl"
    write(tmp_path, {"scripts/train.py": script, "requirements.txt": pinned, "data/rows.json": "[]", **needed})

    project = users_code(load_settings(code=f"{tmp_path}/scripts/train.py \\\n --out last.json > log.txt"))
    results = run_trials(tmp_path / "study", project, make_plan(seeds=(0, 1)))

    assert {file.path for file in project.files} == {"scripts/train.py", "requirements.txt", "experiment.py", *needed}
    assert project.requirements == ["numpy>=1"]
    assert [row.value for result in results for row in result.rows] == [10, 11]


def test_files_that_disagree_on_a_metric_are_not_chosen_between():
    with pytest.raises(Refusal, match=r"a\.json, b\.json"):
        list(_written_values({"a.json": b'{"score": 1}', "b.json": b'{"score": 2}'}, make_plan().metrics))


def test_a_file_with_a_trial_gets_the_modules_that_it_imports(tmp_path):
    write(tmp_path, {"mine.py": "import tools\ndef trial(*_): return {}", "tools.py": "", "other.py": ""})

    files = users_code(load_settings(code=tmp_path / "mine.py")).files

    assert [file.path for file in files] == ["mine.py", "tools.py", "experiment.py"]


def test_a_command_in_a_batch_starts_from_the_folder_of_its_file(tmp_path):
    write(tmp_path, {"batch.yaml": "- topic: Why?\n  code: python train.py --out a/"})

    [entry] = read_entries(tmp_path / "batch.yaml")

    assert entry.settings == {"code": str(tmp_path / "train.py"), "code_arguments": "--out a/"}


def test_code_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.py").write_text("def trial(*_): return {}")

    assert [file.path for file in users_code(load_settings(code="~/mine.py")).files] == ["experiment.py"]


def test_a_recording_holds_the_command_and_the_files_that_it_needs(settings, tmp_path):
    study = new_study(tmp_path / "study", code=f"python {tmp_path / 'train.py'} --model knn --seed 3")

    replay = Study(tmp_path / "replay", recording=study.record(tmp_path / "recording").folder)

    assert replay.settings.code == tmp_path / "recording/code/train.py"
    assert users_code(replay.settings) == users_code(settings)
    assert not (tmp_path / "recording/code/unrelated.py").exists()


def test_another_command_for_the_same_script_is_other_code(settings, tmp_path):
    study = new_study(tmp_path / "study", code=f"python {tmp_path / 'train.py'} --model knn")
    study.step("topic_init")

    assert Study(study.directory, code=f"python {tmp_path / 'train.py'} --model tree").next_stage == "topic_init"
