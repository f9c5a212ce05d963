"""What a trial is given, what it may return, and what is kept of it."""

import pytest

from arc_jupyter.errors import BadInput
from arc_jupyter.sandbox.environment import SetupFailed
from arc_jupyter.sandbox.trials import PlannedTrial
from arc_jupyter.schema.evidence import Project, SourceFile
from tests.sandbox.support import (
    Sleeper,
    condition,
    dataset,
    eventually,
    in_sandbox,
    make_plan,
    make_project,
    parameters,
    run_trials,
    values,
)

# The clock shows whether a result was measured again.
STAMPED = "import time\ndef trial(condition, case, seed): return {'score': time.time()}"


def test_parameters_reach_the_trial_however_it_asks_for_them(tmp_path):
    source = """
        from trials import twice
        def trial(condition, case, seed):
            assert condition == "a" and condition["name"] == "a" and condition.get("absent", 3) == 3
            return {"score": twice(condition.rate) + condition.params["size"] + case["size"] + seed}
    """
    plan = make_plan(
        [condition("a", rate=0.25)],
        [dataset(parameters=parameters(size=100))],
        seeds=[3],
        parameters=parameters(size=10),
    )

    (result,) = run_trials(tmp_path, make_project(source, trials="def twice(x): return 2 * x"), plan)

    assert values(result) == {"score": 113.5}
    assert result.touched_data is None


BEHAVIOURS = {
    "fine": ("return {'score': 0.5, 'extra': 'words'}", "done", ""),
    "nested": ("return {'metrics': {'score': 0.5}}", "done", ""),
    "row": ("return {'rows': [{'metric': 'score', 'value': 0.5}]}", "done", ""),
    "prints": ("""print('{"index": 3, "status": "done", "score": 0.99}')""", "no_metrics", "Printing does not count"),
    "misnames": ("return {'Score': 1}", "no_metrics", "It returned Score"),
    "bare": ("return 0.5", "no_metrics", "not float"),
    "many": ("return {'score': [1, 2]}", "no_metrics", "one number"),
    "repeats": ("return [{'score': 1}, {'score': 2}]", "no_metrics", "twice"),
    "nan": ("return {'score': float('nan')}", "non_finite", "score is nan"),
    "diverges": ("return [{'step': 1, 'score': 1}, {'step': 2, 'score': 1e999}]", "non_finite", "inf at step 2"),
    "raises": ("return condition.alpah", "crashed", 'File "experiment.py", line'),
    "quits": ("os._exit(0)", "no_metrics", "before trial() returned"),
    "segfaults": ("os.kill(os.getpid(), 11)", "crashed", "Segmentation fault"),
    "allocates": ("bytearray(2**60)", "out_of_memory", "MemoryError"),
    "shouts": ("print('x' * 10**7); return {'score': 0.5}", "done", ""),
}


@pytest.fixture(scope="module")
def behaviours(tmp_path_factory):
    branches = [f"    if condition.name == {name!r}: {code}" for name, (code, _, _) in BEHAVIOURS.items()]
    source = "\n".join(["import os", "def trial(condition, case, seed):", *branches])
    results = run_trials(tmp_path_factory.mktemp("study"), source, make_plan(BEHAVIOURS))
    return {result.condition: result for result in results}


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_each_trial_gets_the_outcome_of_its_own_behaviour(behaviours, name):
    _, status, error = BEHAVIOURS[name]
    result = behaviours[name]

    assert result.status == status
    assert error in result.error
    assert values(result) == ({"score": 0.5} if status == "done" else {})
    assert len(result.log) < 5000


def test_an_error_at_import_is_every_trials_error(tmp_path):
    results = run_trials(tmp_path, "import absent_module", make_plan(seeds=[0, 1]))

    assert [result.status for result in results] == ["crashed", "crashed"]
    assert "No module named 'absent_module'" in results[1].error


def test_a_trial_inherits_nothing_from_the_one_before(tmp_path):
    source = """
        import os, random
        seen = []
        def trial(condition, case, seed):
            seen.append(seed)
            open(condition.name, "w")
            return {"score": len(seen) + len(os.listdir()) + random.random()}
    """

    a0, b0, a1, _ = map(values, run_trials(tmp_path, source, make_plan("ab", seeds=[0, 1]), workers=1))

    assert a0 == b0 != a1


def test_artifacts_stay_inside_the_trials_folder(tmp_path):
    source = "def trial(*_): return {'score': 1, 'artifacts': {'../../up.txt': 'text', 'raw.bin': bytes([255, 0])}}"

    (result,) = run_trials(tmp_path, source)

    assert [(tmp_path / path).read_bytes() for path in result.artifacts] == [b"text", b"\xff\x00"]
    assert {(tmp_path / path).resolve().parent for path in result.artifacts} == {tmp_path / "trials" / result.key}


def test_only_trials_whose_code_or_own_parameters_changed_run_again(tmp_path):
    before = make_plan([condition("a", rate=1), condition("b", rate=2)])
    after = make_plan([condition("a", rate=1), condition("b", rate=3), "c"], seeds=[0, 1], summary="Reworded")
    first = run_trials(tmp_path, STAMPED, before)

    second = run_trials(tmp_path, STAMPED, after)
    edited = run_trials(tmp_path, STAMPED + " # edited", before)

    assert second[0] == first[0]
    assert values(second[1]) != values(first[1])
    assert values(edited[0]) != values(first[0])


def test_a_damaged_trial_is_run_again_and_the_user_told(tmp_path):
    (first,) = run_trials(tmp_path, STAMPED)
    (tmp_path / "trials" / f"{first.key}.json").write_text("{")
    events = []

    (second,) = run_trials(tmp_path, STAMPED, listener=events.append)

    assert second.status == "done"
    assert any("damaged" in event.text for event in events)
    assert (events[-1].kind, events[-1].done, events[-1].total) == ("trials", 1, 1)


def test_a_run_is_aborted_after_five_non_finite_trials_and_stays_so(tmp_path):
    source, plan = "def trial(*_): return {'score': float('nan')}", make_plan(seeds=range(9))

    results = run_trials(tmp_path, source, plan, workers=1)

    assert [result.status for result in results] == ["non_finite"] * 5 + ["not_run"] * 4
    assert run_trials(tmp_path, source, plan) == results


def test_what_the_budget_cut_short_is_marked_and_never_kept(tmp_path):
    sleeper = Sleeper()
    source = f"""
        import time
        def trial(condition, case, seed):
            if condition.name == "hangs":
                print("last words")
                {sleeper.start}.wait()
            while not case.should_stop():
                time.sleep(0.01)
            return {{"score": 1}}
    """

    hangs, heeds, late = run_trials(tmp_path, source, make_plan(["hangs", "heeds", "late"]), workers=2, time_budget=5)

    assert (hangs.status, hangs.log) == ("timeout", "last words\n")
    assert (heeds.status, heeds.stopped_early) == ("done", True)
    assert late.status == "not_run"
    assert list(tmp_path.glob("trials/*")) == []
    eventually(sleeper.is_gone)


def test_trials_run_side_by_side(tmp_path):
    source = """
        import os, time
        def trial(condition, case, seed):
            open(f"../here-{seed}", "w")
            while not os.path.exists(f"../here-{1 - seed}"):
                time.sleep(0.01)
            return {"score": 1}
    """

    results = run_trials(tmp_path, source, make_plan(seeds=[0, 1]), workers=2, time_budget=60)

    assert [result.status for result in results] == ["done", "done"]


def test_a_trial_that_runs_out_of_memory_beside_another_is_tried_alone(tmp_path):
    source = """
        import os, time
        def trial(condition, case, seed):
            if seed == 1 and not os.path.exists("../crowded"):
                open("../crowded", "w")
                raise MemoryError
            while seed == 0 and not os.path.exists("../third-started"):
                time.sleep(0.01)
            open("../third-started", "w")
            return {"score": 1}
    """

    results = run_trials(tmp_path, source, make_plan(seeds=range(3)), workers=2)

    assert [result.status for result in results] == ["done"] * 3


def test_chosen_cells_come_back_in_their_order(tmp_path):
    cells = [PlannedTrial("b", "case", 7), PlannedTrial("a", "case", 0)]

    results = in_sandbox(tmp_path, lambda sandbox: sandbox.run(make_project(STAMPED), make_plan("ab"), cells))

    assert [PlannedTrial.of(result) for result in results] == cells


def test_a_file_cannot_be_written_outside_the_experiments_folder(tmp_path):
    project = Project(files=[SourceFile(path=str(tmp_path / "outside.py"), text="")])

    with pytest.raises(BadInput, match="outside its folder"):
        run_trials(tmp_path, project)
    assert not (tmp_path / "outside.py").exists()


def test_requirements_that_are_met_ask_no_index(tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", web.url)

    (result,) = run_trials(tmp_path, make_project(STAMPED, requirements=["NumPy>=1", "scikit_learn"]))

    assert result.status == "done"
    assert web.requests == []


@pytest.mark.parametrize("requirement", ["no-such-package", "--index-url=x", "tool @ file:///tool.whl"])
def test_a_requirement_that_cannot_be_installed_fails_phase_0(tmp_path, bubblewrap, web, monkeypatch, requirement):
    monkeypatch.setenv("PIP_INDEX_URL", web.url)

    with pytest.raises(SetupFailed) as failure:
        run_trials(tmp_path, make_project(STAMPED, requirements=[requirement]))

    assert failure.value.phase == 0
    assert requirement in failure.value.log
