"""Factors and declared resampling, from the plan through real trials to the tables."""

import pytest

from arc_jupyter.evidence.trials.frames import frame_of
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment.failures import missing_levels
from arc_jupyter.sandbox.sweep_checks import design_faults
from arc_jupyter.schema.plan import Factor, PlannedTest, Resampling, Supervised
from tests.sandbox.support import dataset, make_plan, metric, parameters, run_trials

SIZE = Factor(name="size", label="Size", levels=[10, 20])
DEPTH = Factor(name="depth", label="Depth", levels=[1, 2], on="conditions", only=["tree"])
ALPHA = Factor(name="alpha", label="Alpha", levels=[0.1, 0.2], within_trial=True)


def test_each_combination_runs_once_and_one_trial_serves_the_inner_levels(tmp_path):
    source = """
        def trial(condition, case, seed):
            fitted = case.size + 100 * condition.get("depth", 0)
            yield from ({"alpha": 1 - (1 - a), "score": fitted + a} for a in case.params["alpha"])
            if condition == "tree":
                yield {"leaves": 2**condition.depth}
    """
    plan = make_plan(["line", "tree"], metrics=["score", "leaves"], factors=[SIZE, DEPTH, ALPHA])

    results = run_trials(tmp_path, source, plan)

    assert len({result.key for result in results}) == plan.trial_count == 6
    table = Trials(frame_of(results), plan).summaries()
    scores = table[table["metric"] == "score"]
    assert len(scores) == 12
    assert scores["mean"].tolist() == pytest.approx(scores["size"] + 100 * scores["depth"].fillna(0) + scores["alpha"])
    assert table.loc[table["metric"] == "leaves", "mean"].tolist() == [2, 4, 2, 4]


def test_the_harness_scores_predictions_for_each_level(tmp_path):
    source = """
        def trial(condition, case, seed):
            level = case.y_train.mean()
            return [{"alpha": a, "predictions": [level * a] * len(case.X_test)} for a in case.alpha]
    """
    table = dataset(origin="bundled", location="sklearn:diabetes", supervised=Supervised(task="regression"))
    plan = make_plan(datasets=[table], metrics=[metric("rmse", "rmse", "minimize")], factors=[ALPHA])
    (result,) = run_trials(tmp_path, source, plan)
    assert [row.levels for row in result.rows] == [{"alpha": 0.1}, {"alpha": 0.2}]
    assert result.rows[0].value > result.rows[1].value


def test_rows_that_do_not_fit_the_design_are_refused_with_the_cause(tmp_path):
    source = """
        def trial(condition, case, seed):
            return {
                "stray": {"alpha": 0.3, "score": 1, "unit": 0},
                "all": {"alpha": case.alpha, "score": 1},
                "unnamed": [{"score": a} for a in case.alpha],
                "averaged": {"alpha": 0.1, "score": 1},
                "ignored": {"score": 1, "unit": 0},
            }[condition.name]
    """
    folds = dataset(resampling=Resampling(scheme="cross_validation", held_out=0.2))
    plan = make_plan(["stray", "all", "unnamed", "averaged", "ignored"], [folds], factors=[ALPHA])
    results = run_trials(tmp_path, source, plan)
    causes = ["levels are: 0.1, 0.2", "must be one level", "their level of alpha", "a dict for each split"]
    assert all(cause in result.error for cause, result in zip(causes, results[:4], strict=True))
    assert "each level of alpha" in next(missing_levels(plan, results)).cause


def planned(**fields):
    return [PlannedTest(**{"hypothesis": "H1", "metric": "score", "condition": "tree", "expect": "higher"} | fields)]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datasets": [dataset(origin="bundled", location="sklearn:iris")]}, "set its `resampling`"),
        ({"datasets": [dataset(resampling=Resampling(scheme="split"))]}, "`held_out`"),
        ({"tests": planned(against="line", expect="no_difference")}, "needs a `margin`"),
        ({"tests": planned(against="line", margin=0.1)}, "takes no `margin`"),
        ({"tests": planned(against="tree")}, "with itself"),
        ({"tests": planned(at=parameters(size=30))}, "no level of a factor"),
        ({"tests": planned(against="tree", against_at=parameters(size=20))}, "Put the factor on conditions"),
        ({"factors": [SIZE.model_copy(update={"name": "mean"})]}, "needs another name"),
        ({"factors": [SIZE.model_copy(update={"levels": [1, 1.0]})]}, "distinct"),
        ({"factors": [SIZE.model_copy(update={"levels": [1, "all"]})]}, "all numbers or all words"),
        ({"factors": [SIZE.model_copy(update={"only": ["tree"]})]}, "is none of them"),
        ({"factors": [SIZE.model_copy(update={"levels": list(range(20_000))})]}, "fewer levels"),
        ({"parameters": parameters(size=5)}, "both a factor and a parameter"),
    ],
)
def test_a_design_that_would_mislead_is_sent_back(fields, cause):
    (fault,) = design_faults(make_plan(["line", "tree"], **{"factors": [SIZE, DEPTH]} | fields))
    assert cause in fault


def test_a_sweep_needs_no_baseline_and_no_second_condition():
    tests = planned(value=0.9) + planned(against="tree", at=parameters(depth=2), against_at=parameters(depth=1))
    assert design_faults(make_plan(["tree"], factors=[SIZE, DEPTH], tests=tests)) == []
