"""Splits are made, and predictions scored, where the experiment cannot reach."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from arc_jupyter.errors import BadInput
from arc_jupyter.sandbox.scorers import SCORERS
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.schema.plan import Supervised
from tests.sandbox.support import dataset, make_plan, metric, run_trials, values

CLASSIFY = Supervised(task="classification", target="outcome")
ACCURACY = [metric("accuracy", "accuracy")]
TABLE = pd.DataFrame(
    {"dose": np.arange(40) / 2, "site": ["north", "south"] * 20, "outcome": ["ill"] * 30 + ["well"] * 10}
)
HONEST = "def trial(_, case, seed): return {'predictions': case.X_test[:, 0] > 12}"


def run_on_table(tmp_path, source, *, text=None, supervised=CLASSIFY, plan=None, **settings):
    path = tmp_path / "patients.csv"
    path.write_bytes((text or TABLE.to_csv(index=False)).encode())
    datasets = [dataset(origin="user", location=path.name, supervised=supervised)]
    plan = make_plan(**{"datasets": datasets, "metrics": ACCURACY, **(plan or {})})
    return run_trials(tmp_path / "study", source, plan, data=[path], **settings)


ATTEMPTS = {
    "honest": ("return {'predictions': case.X_test[:, 0] >= 15}", "done", ""),
    "constant": ("return {'probabilities': np.full(len(case.X_test), 0.1)}", "done", ""),
    "blind": ("return {'predictions': [0] * 10}", "done", ""),
    "claims": ("return {'accuracy': 0.99}", "no_metrics", "own value for accuracy is refused"),
    "claims_too": ("return {'accuracy': 0.99, 'predictions': [0] * 10}", "no_metrics", "is refused"),
    "peeks": ("return {'predictions': case.y_test}", "crashed", "y_test is withheld"),
    "short": ("return {'predictions': [0]}", "no_metrics", "there are 10 rows"),
    "scores": ("return {'predictions': [0.3] * 10}", "no_metrics", "classes from 0 to 1"),
    "names": ("return {'predictions': ['ill'] * 10}", "no_metrics", "arrays of numbers"),
    "logits": ("return {'probabilities': [[2, 5]] * 10}", "no_metrics", "sum to 1"),
    "nan": ("return {'predictions': [np.nan] * 10}", "non_finite", "NaN"),
}


def test_only_predictions_become_scores(tmp_path):
    branches = [f"    if condition.name == {name!r}: {code}" for name, (code, _, _) in ATTEMPTS.items()]
    source = "\n".join(["import numpy as np", "def trial(condition, case, seed):", *branches])

    results = {r.condition: r for r in run_on_table(tmp_path, source, plan={"conditions": ATTEMPTS})}

    for name, (_, status, error) in ATTEMPTS.items():
        assert results[name].status == status, name
        assert error in results[name].error
    assert values(results["honest"]) == {"accuracy": 1}
    assert values(results["constant"])["accuracy"] in (0.7, 0.8)
    assert (results["honest"].touched_data, results["blind"].touched_data) == (True, False)


def test_a_sandbox_holds_the_labels_of_one_seeds_training_rows_and_no_others(tmp_path, bubblewrap):
    source = """
        from pathlib import Path
        def trial(condition, case, seed):
            print(*sorted(p.name for p in Path("/arc").rglob("*") if p.is_file() and p.suffix != ".py"))
            return {"predictions": [0] * len(case.X_test), "seen": len(case.y_train)}
    """

    results = run_on_table(tmp_path, source, plan={"seeds": [0, 1], "metrics": [*ACCURACY, "seen"]})

    assert len(results) == 2
    for result in results:
        assert [name for name in result.log.split() if not name.endswith(".pyc")] == [
            "X_test.npy",
            "X_train.npy",
            "figures.mplstyle",
            "job.json",
            "y_train.npy",
        ]
        assert values(result)["seen"] == 30
        assert {row.metric: row.provenance for row in result.rows} == {
            "accuracy": "labels withheld",
            "seen": "self-reported",
        }


def test_labels_are_not_called_withheld_without_a_sandbox(tmp_path):
    (result,) = run_on_table(tmp_path, HONEST, sandbox="none")

    assert result.rows[0].provenance == "harness-scored"


def test_a_table_saved_in_another_style_gives_the_same_scores(tmp_path):
    styled = TABLE.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")

    (clean,) = run_on_table(tmp_path, HONEST)
    (other,) = run_on_table(tmp_path, HONEST, text=f"\ufeffTrial of 2024;;\r\n;;\r\n{styled};;\r\n")

    assert other.rows == clean.rows
    assert other.key != clean.key


def test_a_model_is_asked_in_the_form_that_it_was_fitted_on(tmp_path):
    source = """
        import pandas as pd
        class Rule:
            def fit(self, table):
                self.feature_names_in_ = list(table.columns)
                return self
            def predict(self, rows):
                assert rows.shape[1] == len(self.feature_names_in_)
                return pd.DataFrame(rows).iloc[:, 0] >= 15
        def trial(condition, case, seed):
            encoded = pd.DataFrame(case.X_train, columns=case.feature_names)
            tables = {"raw": case.table_train, "part": case.table_train[["dose"]], "encoded": encoded}
            return {"model": Rule().fit(tables[condition.name])}
    """

    results = run_on_table(tmp_path, source, plan={"conditions": ["raw", "part", "encoded"]})

    assert [values(result) for result in results] == [{"accuracy": 1}] * 3


def test_an_unsupervised_table_is_offered_whole(tmp_path):
    source = """
        def trial(condition, case, seed):
            return {"score": case.table.dose.sum() + len(case.path.read_text().splitlines())}
    """

    (result,) = run_on_table(tmp_path, source, supervised=None, plan={"metrics": ["score"]})

    assert values(result) == {"score": 390 + 41}


@pytest.mark.parametrize("location", ["other.csv", "../secret.csv", "data/../secret.csv"])
def test_a_plan_can_name_only_data_that_the_user_gave(tmp_path, location):
    (tmp_path / "data").mkdir()
    (tmp_path / "secret.csv").write_text("a\n1")
    plan = make_plan(datasets=[dataset(origin="user", location=location)])

    with pytest.raises(BadInput, match="not among your data"):
        run_trials(tmp_path / "study", HONEST, plan, data=[tmp_path / "data"])


@pytest.mark.parametrize(
    ("table", "supervised", "cause"),
    [
        (TABLE, Supervised(task="classification", target="result"), "no column 'result'"),
        (TABLE, Supervised(task="regression", target="outcome"), "more than numbers"),
        (TABLE[:30], CLASSIFY, "1 classes"),
        (TABLE[29:31], CLASSIFY, "too few rows"),
        (TABLE[["outcome"]], CLASSIFY, "no features"),
    ],
)
def test_a_table_that_cannot_be_split_is_refused_with_the_cause(table, supervised, cause):
    with pytest.raises(BadInput, match=cause):
        LabelledTable(table, supervised, "patients.csv")


def test_text_and_dates_become_numbers_and_identifiers_do_not():
    table = TABLE.assign(id=[f"p{n}" for n in range(40)], day=pd.date_range("1970-01-02", periods=40))
    table.loc[0, ["dose", "site"]] = None

    labelled = LabelledTable(table, CLASSIFY, "patients.csv")

    assert labelled.feature_names == ["dose", "site=north", "site=south", "day"]
    np.testing.assert_array_equal(labelled.matrix[:2], [[np.nan, 0, 0, 1], [0.5, 0, 1, 2]])


@given(st.lists(st.integers(8, 60), min_size=2, max_size=4), st.integers(0, 2**32 - 1))
def test_a_split_uses_each_row_once_and_keeps_the_shares_of_classes(sizes, seed):
    labels = np.repeat(range(len(sizes)), sizes)
    supervised = Supervised(task="classification", test_fraction=0.25, validation_fraction=0.2)
    labelled = LabelledTable(pd.DataFrame({"x": labels, "target": labels}), supervised, "table")

    parts = labelled.split(seed)

    assert sorted(np.concatenate(list(parts.values()))) == list(range(len(labels)))
    assert np.abs(np.bincount(labels[parts["test"]]) - np.array(sizes) / 4).max() < 1.5
    assert np.array_equal(parts["train"], labelled.split(seed)["train"])
    assert not np.array_equal(parts["train"], labelled.split(seed + 1)["train"])


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_scorers_agree_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    truth, chances = random.integers(classes, size=200), random.dirichlet(np.ones(classes), size=200)
    points, scores = chances.argmax(axis=1), chances[:, 1] if classes == 2 else chances
    average = "binary" if classes == 2 else "macro"
    expected = {
        "accuracy": metrics.accuracy_score(truth, points),
        "error_rate": metrics.zero_one_loss(truth, points),
        "f1": metrics.f1_score(truth, points, average=average),
        "f1_weighted": metrics.f1_score(truth, points, average="weighted"),
        "precision": metrics.precision_score(truth, points, average=average),
        "roc_auc": metrics.roc_auc_score(truth, scores, multi_class="ovr"),
        "average_precision": metrics.average_precision_score(truth, scores),
        "log_loss": metrics.log_loss(truth, chances),
        "brier": metrics.brier_score_loss(truth, scores),
    }

    for name, value in expected.items():
        scorer = SCORERS[name]
        assert scorer.score(truth, chances if scorer.needs_probabilities else points, classes) == pytest.approx(value)


def test_calibration_error_weighs_each_bins_gap_by_its_size():
    chances = np.array([[0.05, 0.95]] * 2 + [[0.65, 0.35]] * 6)
    truth = np.array([1, 1, 0, 0, 0, 1, 1, 1])

    assert SCORERS["ece"].score(truth, chances, 2) == pytest.approx(0.25 * 0.05 + 0.75 * 0.15)
