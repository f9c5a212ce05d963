import io
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.imports import import_results
from arc_jupyter.evidence.known_metrics import describe_metric
from arc_jupyter.evidence.tables import read_table, to_numbers
from arc_jupyter.evidence.trials.collapse import check_collapse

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
    pd.testing.assert_frame_equal(read_table(tmp_path / "r.xlsx"), frame)


def test_a_studys_own_results_file_can_be_imported(load):
    registry = load(CLEAN.replace("svm", "=svm"))
    assert everything(load(registry.to_csv())) == everything(registry)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("method", "who"), "--column condition=COLUMN"),
        ("model,optimizer,loss\na,x,1\nb,y,2\n", '--column "condition=model"'),
        ("model,site,loss\na,x,1\na,y,2\n", '--column "ROLE=site"'),
        (CLEAN + "knn,1,0.7,2.75\n", "Rows 5 and 6"),
        (CLEAN.replace("0.85", "0.85 ± 0.01"), 'Row 4 has "0.85 ± 0.01"'),
        (CLEAN.replace("0.85", "85%"), "percent sign"),
        (CLEAN.replace("svm,1", ",1"), "Row 3 has a value but no condition"),
        ("model\tevals\na\t1,234\n", "decimals or thousands"),
        ("model,loss,loss\na,1,2\n", "two columns"),
        ("model,loss\na,1\nb,2\nTotal,3\n", "Row 4 is a total"),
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
    ],
)
def test_well_known_names_give_direction_and_unit(name, direction, unit):
    metric = describe_metric(name, 0, 100)
    assert (metric.direction, metric.unit) == (direction, unit)


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5), st.sampled_from(".,"))
def test_any_number_is_read_exactly_with_either_decimal_mark(values, mark):
    numbers, _ = to_numbers(pd.Series([repr(value).replace(".", mark) for value in values]), mark)
    assert numbers.tolist() == values
