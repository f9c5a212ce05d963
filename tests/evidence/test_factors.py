"""Factorial sweeps, from rows to tables, references and planned tests."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from arc_jupyter.evidence.trials import frames
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.compared import outcomes
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.evidence import TrialResult
from arc_jupyter.schema.plan import Condition, Dataset, Factor, Metric, Parameter, PlannedTest, Sweep
from arc_jupyter.skills.sweep_listing import briefing

SIZES, ALPHAS, NOISES = [20, 100, 1000], [0.05, 0.1], ["normal", "=heavy"]
PLAN = Sweep(
    conditions=[Condition(name="split", label="Split", role="baseline"), Condition(name="cqr", label="CQR")],
    datasets=[Dataset(name="sim", label="Simulated")],
    factors=[
        Factor(name="size", label="Size", levels=SIZES),
        Factor(name="noise", label="Noise", levels=NOISES),
        Factor(name="alpha", label="Alpha", levels=ALPHAS, on="conditions", within_trial=True),
        Factor(name="clipped", label="Clipped", levels=[False, True], on="conditions", only=["cqr"]),
    ],
    metrics=[
        Metric(name="coverage", label="Coverage", direction="none", unit_scale=True),
        Metric(name="width", label="Width", direction="minimize"),
        Metric(name="seconds", label="Time", direction="minimize", timing=True),
    ],
    primary_metric="width",
    seeds=list(range(8)),
)


def measured() -> pd.DataFrame:
    rng, records = np.random.default_rng(0), []
    methods = [("split", None), ("cqr", False), ("cqr", True)]
    for (name, clipped), size, noise, seed in product(methods, SIZES, NOISES, PLAN.seeds):
        trial = {"condition": name, "dataset": "sim", "seed": seed, "size": size, "noise": noise, "clipped": clipped}
        records.append(trial | {"metric": "seconds", "value": (name == "cqr") + rng.uniform(1, 1.1)})
        for alpha in ALPHAS:
            values = {"coverage": 1 - alpha, "width": 3 - (name == "cqr") - alpha + 10 / size}
            records += [
                trial | {"alpha": alpha, "metric": metric, "value": value + rng.normal(0, 0.004)}
                for metric, value in values.items()
            ]
    return pd.DataFrame(records)


ROWS = measured()
TRIALS = Trials(ROWS, PLAN)


def decided(failures=(), rows=ROWS, at=(), against_at=(), **test):
    levels = {
        field: [Parameter(name=name, value=value) for name, value in given]
        for field, given in {"at": at, "against_at": against_at}.items()
    }
    plan = PLAN.model_copy(update={"tests": [PlannedTest(hypothesis="H1", **levels, **test)]})
    trials = Trials(rows, plan, failures)
    return trials, outcomes(trials)


def test_summaries_have_a_typed_column_for_each_factor():
    table = TRIALS.summaries()
    kinds = table.dtypes.astype(str)[["size", "alpha", "clipped", "noise", "n"]].tolist()
    assert kinds == ["int64", "float64", "boolean", "object", "int64"]
    widths = table.query("metric == 'width' and condition == 'split' and alpha == 0.1 and noise == 'normal'")
    assert widths["size"].tolist() == SIZES
    assert widths["mean"].tolist() == pytest.approx([3.4, 3.0, 2.91], abs=0.01)
    assert table.query("metric == 'seconds'")["alpha"].isna().unique().tolist() == [True]


def test_comparisons_agree_with_single_ones_and_show_like_against_like():
    table = TRIALS.comparisons().query("metric == 'width' and size == 20 and noise == 'normal'")
    assert len(table) == 6 * 5
    shown = table[table["shown"]]
    assert len(shown) == 2 * 4 and (shown["alpha"] == shown["against_alpha"]).all()
    row = shown.query("condition == 'cqr' and alpha == 0.1 and clipped").iloc[0]
    one = TRIALS.compare("cqr__alpha_0_1__clipped_true", "split__alpha_0_1", "sim__size_20__noise_normal", "width")
    assert (row["diff"], row["p_adjusted"], row["significant"]) == (one.diff, one.p_adjusted, True)


def test_the_results_file_keeps_its_first_columns_and_reads_back(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text(TRIALS.to_csv(), newline="")
    header = list(pd.read_csv(path).columns)
    assert header[:5] == ["condition", "dataset", "seed", "metric", "value"]
    assert header[-4:] == ["size", "noise", "alpha", "clipped"]
    assert ",=heavy" not in path.read_text()
    assert Trials(frames.from_csv(path), PLAN).content_hash == TRIALS.content_hash
    assert Trials(TRIALS.to_frame(), PLAN).content_hash == TRIALS.content_hash


def test_references_name_levels_in_any_order():
    entry = TRIALS.resolve("split__alpha_0_1.sim__noise_normal__size_100.width.mean")
    assert entry.formatted == "3.00"
    assert TRIALS.label(entry.dataset) == "Simulated (Size = 100, Noise = normal)"
    settings = [TRIALS.resolve(f"setting.{name}").formatted for name in ("size", "alpha.0_05", "n_conditions")]
    assert settings == ["20, 100 and 1000", "0.05", "2"]


def test_a_planned_test_runs_at_each_level_that_it_does_not_name():
    at = [("size", 20), ("size", 100), ("clipped", False)]
    _, found = decided(metric="width", condition="cqr", against="split", expect="lower", at=at)
    assert [outcome.result for outcome in found] == ["met"] * (2 * len(NOISES) * len(ALPHAS))
    assert found[0].contrast[:2] == ("cqr__alpha_0_05__clipped_false", "split__alpha_0_05")


def test_a_condition_is_tested_against_itself_at_another_level():
    levels = {"at": [("alpha", 0.1)], "against_at": [("alpha", 0.05)]}
    _, found = decided(metric="coverage", condition="split", against="split", expect="lower", **levels)
    assert {outcome.result for outcome in found} == {"met"}


def test_a_metric_that_is_reported_once_for_all_levels_is_tested_once():
    _, found = decided(metric="seconds", condition="cqr", against="split", expect="higher", at=[("clipped", True)])
    assert [outcome.result for outcome in found] == ["met"] * (len(SIZES) * len(NOISES))


def test_a_level_is_held_against_a_value_and_its_p_can_be_printed():
    test = {"metric": "coverage", "condition": "split", "expect": "no_difference", "value": 0.9, "margin": 0.01}
    trials, found = decided(at=[("alpha", 0.1)], **test)
    assert {outcome.result for outcome in found} == {"met"}
    stem = "split__alpha_0_1.sim__size_20__noise_normal.coverage"
    assert trials.resolve(f"{stem}.margin").formatted == "0.01"
    assert "two one-sided tests" in trials.resolve(f"{stem}.p_equivalence").method


def test_a_failed_trial_counts_at_its_own_levels_only():
    levels = {"size": 20, "noise": "normal"}
    failure = TrialResult(key="k", condition="split", dataset="sim", seed=0, levels=levels, status="crashed")
    lost = ROWS.eval("condition == 'split' and size == 20 and noise == 'normal' and seed == 0")
    table = Trials(ROWS[~lost], PLAN, [failure]).summaries().query("failed > 0")
    assert table[["condition", "size", "noise", "n"]].drop_duplicates().values.tolist() == [["split", 20, "normal", 7]]


def test_a_level_whose_trials_all_failed_leaves_its_test_undecided():
    rows = ROWS[ROWS["size"] != 1000]
    trials, found = decided(rows=rows, metric="width", condition="cqr", against="split", expect="lower")
    assert {outcome.result for outcome in found if "size_1000" in outcome.dataset} == {"undecided"}
    assert "UNDECIDED" in briefing(trials)


def test_levels_that_make_no_difference_do_not_block_a_factorial_design():
    unclipped = ROWS[ROWS["clipped"].eq(False)]
    rows = pd.concat([ROWS[~ROWS["clipped"].eq(True)], unclipped.assign(clipped=True)])
    assert check_collapse(TRIALS) == []
    assert [(flag.check, flag.effect) for flag in check_collapse(Trials(rows, PLAN))] == [("inert_factor", "warn")]
