import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.metrics import describe_metric
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.readers.spellings import to_numbers
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.methods import failures_in_words
from tests.evidence.test_factors import TRIALS

CLEAN = "method,seed,accuracy,loss\nsvm,0,0.91,1.5\nsvm,1,0.93,1.25\nknn,0,0.85,2.5\nknn,1,0.8,2.75\n"
SAVED = {
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Results, final\n\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "empty rows and a note": CLEAN.replace("knn,0", "\n,,,\nknn,0") + "\nExported on Monday\n",
    "spaces and case": CLEAN.replace("method,seed", "Method Name , SEED").replace("svm,1", " SVM ,1"),
    "saved index": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "joined files": CLEAN.replace("knn,0", "method,seed,accuracy,loss\nknn,0"),
    "repeated row": CLEAN + "knn,1,0.8,2.75\n",
    "long": pd.read_csv(io.StringIO(CLEAN)).melt(["method", "seed"], var_name="metric").to_csv(index=False),
}


@pytest.fixture
def load(tmp_path):
    def imported(text, **options):
        (tmp_path / "results.csv").write_text(text, encoding="utf-8", newline="")
        return import_results(tmp_path / "results.csv", **options)

    return imported


def everything(registry):
    return {(c, m): registry.values(c, "all", m) for c in registry.conditions for m in registry.metrics}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(load, form):
    found = everything(load(SAVED[form]))
    assert found == everything(load(CLEAN))
    assert found["svm", "loss"] == {0: 1.5, 1: 1.25}


def test_excel_parquet_and_frames_give_the_same_result(load, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN))
    frame.to_excel(tmp_path / "r.xlsx", index=False, startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "r.parquet")
    for source in (tmp_path / "r.xlsx", tmp_path / "r.parquet", frame, frame.set_index(["method", "seed"])):
        assert everything(import_results(source)) == everything(load(CLEAN))


def test_a_studys_own_results_file_can_be_imported(load):
    registry = load(CLEAN.replace("svm", "=svm"))
    assert everything(load(registry.to_csv())) == everything(registry)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "knn,1,0.7,2.75\n", "Rows 5 and 6"),
        (CLEAN.replace("svm,1", ",1"), "Row 3 has a value but no condition"),
        ("model\tevals\na\t1,234\n", "--column thousands=evals"),
        (CLEAN.replace("0.85", "about 0.85"), 'Row 4 has "about 0.85"'),
        ("model,loss,loss\na,1,2\n", "two columns"),
        ("", "no table"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(load, text, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        load(text)


def test_options_settle_columns_and_directions(load):
    text = "who,site,depth,Wobble\na,x,3,1\nb,x,4,2\n"
    options = {"columns": ["condition=WHO", "dataset=site", "ignore=depth"]}
    assert load(text, **options).ranks("x", "Wobble") == {}
    assert load(text, **options, minimize=["wobble"]).ranks("x", "Wobble") == {"a": 1, "b": 2}
    with pytest.raises(BadInput, match="Wobble"):
        load(text, **options, maximize=["wibble"])


def test_rows_without_seeds_are_independent_runs(load):
    registry = load("model,accuracy\na,91%\na,93%\nb,80%\nb,85%\n")
    assert registry.compare("a", "b", "all", "accuracy").test == "Welch t"
    assert (registry.summary("a", "all", "accuracy").mean, registry.metric("accuracy").unit) == (92, "%")


def test_blanks_and_repeats_are_reported(load):
    registry = load(CLEAN.replace("0.85", "NaN") + "svm,0,0.91,1.5\n")
    assert "counted once" in registry.plan.summary
    assert [flag.conditions for flag in check_collapse(registry) if flag.check == "missing_values"] == [["knn"]]


def test_validation_results_are_never_reported_as_test_results(load):
    assert load("model,split,loss\na,val,1\nb,val,2\n").metrics == ["validation_loss"]


def test_nested_settings_belong_to_the_condition_that_they_name(load):
    config = {"svm": {"C": 4.0}, "neighbours": {"knn": 7}, "train": {"epochs": 3}, "n_seeds": 10}
    expected = {"svm.c": 4.0, "knn.neighbours": 7, "train_epochs": 3, "n_seeds": 2}
    assert load(CLEAN, config=config).parameters().items() >= expected.items()


@pytest.mark.parametrize(
    ("name", "direction", "unit"),
    [
        ("Top-1 Accuracy (%)", "maximize", "%"),
        ("valLoss", "minimize", ""),
        ("fit_time_s", "minimize", "s"),
        ("tokens_per_sec", "maximize", ""),
        ("R²", "maximize", ""),
        ("neg_log_loss", "none", ""),
        ("accuracy_std", "none", ""),
        ("bias", "none", ""),
        ("Growth (mm/h)", "none", ""),
    ],
)
def test_well_known_names_give_direction_and_unit(name, direction, unit):
    metric = describe_metric(name, 0, 100)
    assert (metric.direction, metric.unit) == (direction, unit)


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5), st.sampled_from(".,"))
def test_any_number_is_read_exactly_with_either_decimal_mark(values, mark):
    numbers, _ = to_numbers(pd.Series([repr(value).replace(".", mark) for value in values]), mark)
    assert numbers.tolist() == values


@pytest.mark.parametrize(
    ("direction", "names"),
    [
        (
            "none",
            "survival_time time_to_failure weight_loss accuracy_rank 1-accuracy -loss 1/rmse reaction_time "
            "hearing_loss episode_duration battery_runtime return_rate "
            "sleep_duration memory_score wind_speed hr drug_auc rmse_ratio_vs_baseline attack_success_rate fitness "
            "error_reduction std_error cells_per_second kernel_bandwidth loss_aversion cost_savings Δacc uptime_hours",
        ),
        (
            "maximize",
            "memory_bandwidth val/acc cifar10_accuracy macro_f1 roc_auc recall@10 mAP50 episode_return success_rate "
            "throughput_gb_s f1_score average_precision metrics.test_acc",
        ),
        (
            "minimize",
            "top1_err forecast_rmse mean_fit_time p99_latency_ms peak_memory_mb mean_absolute_error log_loss seconds "
            "train_seconds ms_per_token word_error_rate mse_loss wall_clock_time brier_score error_rate",
        ),
    ],
)
def test_a_metric_is_ranked_only_if_its_whole_name_is_understood(direction, names):
    assert [name for name in names.split() if describe_metric(name, 0, 1).direction != direction] == []


def test_a_time_that_is_an_outcome_is_no_timing():
    assert [describe_metric(name, 0, 9).timing for name in ("survival_time", "fit_time")] == [False, True]


@pytest.mark.parametrize("run", ["{0},{1}", "{0}_seed{1},x"])
@pytest.mark.parametrize(("state", "failed"), [("FAILED", 5), ("oom", 5), ("queued", 0)])
def test_runs_that_a_status_calls_crashed_count_against_the_survivors(load, run, state, failed):
    lines = [f"{run.format('old', n)},finished,{0.6 + n / 97}" for n in range(9)]
    lines += [f"{run.format('new', n)},{state if n < 5 else 'finished'},{0.8 + n / 53}" for n in range(9)]
    header = "model,seed" if run == "{0},{1}" else "run_name,user"
    trials = load("\n".join([f"{header},state,f1", *lines]))

    assert trials.summary("new", "all", "f1").failed == failed
    assert trials.compare("new", "old", "all", "f1").significant == (not failed)


def test_a_crashed_run_is_reported_once_and_names_no_stand_in_condition(load):
    lines = [
        f"{'crashed' if n == 1 else 'finished'},{n // 3 + 1},{n % 3},{0.5 + n / 97},{2 + n / 53}" for n in range(6)
    ]
    trials = load("\n".join(["state,lr,seed,accuracy,loss", *lines]))

    assert [flag.message for flag in check_collapse(trials) if flag.check == "missing_values"] == [
        "Runs that failed or gave no value were left out, so the remaining seeds may flatter the result."
    ]
    assert failures_in_words(trials) == "Failed trials are left out of the means: 1 of 6."


def folds(header, cell, count=10):
    lines = (f"{name},{cell(n)},{0.8 + 0.01 * (n % 3) * (name == 'a')}" for name in "ab" for n in range(count))
    return "\n".join([f"model,{header},accuracy", *lines])


@pytest.mark.parametrize(
    ("text", "options", "share"),
    [
        (folds("Fold", str), {}, 0.1),
        (folds("repeat,fold_id", lambda n: f"{n // 5},{n % 5}"), {}, 0.2),
        (folds("split", str, 4), {}, 0.25),
        (folds("run", lambda n: f"fold_{n}", 5), {}, 0.2),
        (folds("part", str, 5), {"columns": ["fold=part"]}, 0.2),
        (folds("fold", str, 50), {}, 0.2),
        (folds("fold", str, 50), {"config": {"cv": {"n_splits": 10}}}, 0.1),
        (folds("seed,provenance", lambda n: f"{n},harness-scored"), {}, 0.25),
        (folds("seed", str), {"columns": ["holdout=seed"]}, 0.25),
    ],
    ids=range(9),
)
def test_folds_get_the_corrected_test(load, text, options, share):
    trials = load(text, **options)
    assert trials.dataset("all").resampling.held_out == share
    assert trials.compare("a", "b", "all", "accuracy").test == "corrected resampled t"


@pytest.mark.parametrize(
    ("fold_count", "repeats", "overlap", "degrees"), [(10, 1, 1 / 9, 9), (5, 4, 1 / 4, 10), (10, 2, 9 / 41, 19)]
)
def test_repeated_folds_are_tested_as_a_plans_own_are(load, fold_count, repeats, overlap, degrees):
    count = fold_count * repeats
    trials = load(folds("repeat,fold", lambda n: f"{n // fold_count},{n % fold_count}", count))
    gaps = 0.01 * (np.arange(count) % 3)
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / count + overlap))
    assert trials.compare("a", "b", "all", "accuracy").p == pytest.approx(2 * stats.t.sf(t, degrees))


def test_seeds_are_independent_runs(load):
    assert load(folds("seed", str)).compare("a", "b", "all", "accuracy").test == "paired t"


def test_a_factorial_studys_results_file_is_read_with_its_factors(load):
    again = load(TRIALS.to_csv()).summaries()
    keys = ["condition", "metric", "size", "noise", "alpha"]
    assert again.groupby(keys)["mean"].mean().to_dict() == pytest.approx(
        TRIALS.summaries().groupby(keys)["mean"].mean().to_dict()
    )
    assert len(again) == len(TRIALS.summaries())


def test_a_column_can_be_named_as_a_factor(load):
    trials = load("model;Train size;loss\na;0,5;1\na;10;2\nb;0,5;3\nb;10;4\n", columns=["factor=train size"])
    assert trials.summaries()["train_size"].tolist() == [0.5, 0.5, 10, 10]
