from types import SimpleNamespace

import pytest

from arc_jupyter import Study
from arc_jupyter.api.batch import _in_their_folders, read_entries
from arc_jupyter.errors import BadInput
from arc_jupyter.experiment.user_code import describe_code, users_code
from arc_jupyter.sandbox.harness import script_trial
from arc_jupyter.sandbox.trial_reports import Refusal, _written_values
from arc_jupyter.sandbox.trials import design_of
from arc_jupyter.schema.plan import Factor, Parameter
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


def case_of(params, plan=None):
    return SimpleNamespace(name="all", params=params, _design=design_of(plan or make_plan(("mine",), seeds=(0,))))


@pytest.mark.parametrize(
    ("typed", "params", "expected"),
    [
        ("data.csv --lr 0.1 --fast", {"lr": -1, "fast": False}, "data.csv --lr=-1 --seed=7"),
        ("model=a optim.lr=1 seed=0", {"optim_lr": 2}, "model=a optim.lr=2 seed=7"),
        ("model=a seed=0 +x=1", {}, "model=mine seed=7 +x=1"),
        ("-s 3 data.csv", {"augment": False, "layers": "8, 4"}, "-s 7 data.csv --no-augment --layers 8 4"),
        ("-k 3 --set a=b --random-state 1", {"k": 5}, "-k 5 --set a=b --random-state=7"),
        ("{model} {seed} optim.lr={lr}", {"lr": 2}, "mine 7 optim.lr=2"),
    ],
)
def test_the_plan_sets_options_however_they_are_spelt(monkeypatch, typed, params, expected):
    monkeypatch.setattr(script_trial, "ARGUMENTS", typed.split())
    condition, case = SimpleNamespace(name="mine", params=params), case_of({"unknown": 1})
    code = "add('-s', '--seed'); add('--augment', action=BooleanOptionalAction); add('--layers', nargs='+')"
    assert " ".join(script_trial.command_for(condition, case, 7, code)) == expected


def test_a_parameter_of_a_condition_is_never_dropped():
    condition, case = SimpleNamespace(name="fast", params={"lr": 1}), case_of({})
    with pytest.raises(ValueError, match="no option for the plan's lr"):
        script_trial.command_for(condition, case, 7, "")


@pytest.mark.parametrize(
    ("typed", "lost"),
    [
        ("--size 1 --seed 0 --epochs 1", "condition"),
        ("--model a --seed 0 --epochs 1", "size"),
        ("--model a --size 1 --epochs 1", "seed"),
        ("--model a --size 1 --seed 0", "epochs"),
    ],
)
def test_a_trial_fails_if_the_script_would_not_get_what_the_plan_says(monkeypatch, typed, lost):
    monkeypatch.setattr(script_trial, "ARGUMENTS", typed.split())
    plan = make_plan(("a", "b"), seeds=(0, 1), factors=[Factor(name="size", label="Size", levels=[2, 4])])
    plan.parameters = [Parameter(name="epochs", value=50), Parameter(name="folds", value=5)]
    params = {"size": 2, "epochs": 50, "folds": 5}
    code = "def main(model: str, size: int, seed: int, epochs: int = 10, folds: int = 5): ..."
    with pytest.raises(ValueError, match=f"the plan's {lost}. Write {{{lost}}}"):
        script_trial.command_for(SimpleNamespace(name="a", params=params), case_of(params, plan), 1, code, code)


def test_a_parameter_of_a_dataset_replaces_the_shared_one(monkeypatch):
    monkeypatch.setattr(script_trial, "ARGUMENTS", ["n=1"])
    case = case_of({"n": 20})
    case._design["shared"] = {"n": 10}
    assert script_trial.command_for(SimpleNamespace(name="a", params={"n": 10}), case, 1, "") == ["n=20"]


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


def test_a_module_runs_in_its_package_and_finds_its_empty_output_folder(tmp_path, monkeypatch):
    script = "import sys\nfrom .base import BASE\nopen('out/m.csv', 'w').write(f'score\\n{BASE + int(sys.argv[1])}')"
    write(tmp_path, {"pkg/train.py": script, "pkg/base.py": "BASE = 10", "out/.gitkeep": ""})
    monkeypatch.chdir(tmp_path)
    command = "python -m pkg.train {seed}"

    project = users_code(load_settings(code=command))
    results = run_trials(tmp_path / "trials", project, make_plan(seeds=(0, 1)))
    recording = new_study(tmp_path / "study", code=command).record(tmp_path / "recording").folder

    assert [row.value for result in results for row in result.rows] == [10, 11]
    assert users_code(Study(tmp_path / "replay", recording=recording).settings) == project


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


@pytest.mark.parametrize("is_from_release", [False, True])
def test_an_unnamed_study_of_a_batch_goes_on_under_a_higher_cap(tmp_path, is_from_release):
    def listed(*settings):
        write(tmp_path, {"batch.yaml": "".join(f"- {{topic: Why is it so, {each}}}\n" for each in settings)})
        return read_entries(tmp_path / "batch.yaml")

    def begin(entries):
        for entry in entries:
            Study(tmp_path / entry.name, entry.topic, mode="full-auto", **entry.settings)
        return [entry.name for entry in entries]

    first = listed("max_tokens: 5000, effort: lite", "max_cost: 5")
    names = begin(first if is_from_release else list(_in_their_folders(first, tmp_path)))
    for cap in (6000, 7000):
        raised = listed(f"max_tokens: {cap}, effort: max", f"max_cost: {cap}", f"max_tokens: {cap}, effort: lite")
        new, *old = begin(list(_in_their_folders(raised, tmp_path)))
        assert old == names[::-1]
        assert new not in names


@pytest.mark.parametrize(
    ("name", "text"),
    [("b.yaml", "- {topic: Why, max_tokens: 300.000}"), ("b.csv", "topic,Max tokens\nWhy,300.000\nHow,\n")],
)
def test_a_cap_that_can_be_read_in_two_ways_is_refused(tmp_path, name, text):
    write(tmp_path, {name: text})
    with pytest.raises(BadInput, match="decimals or thousands"):
        read_entries(tmp_path / name)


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
