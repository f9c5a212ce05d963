import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.results.choices import AmbiguousResults
from arc_jupyter.evidence.readers.results.importing import import_results, results_of
from arc_jupyter.settings import load_settings


@pytest.fixture
def load(tmp_path):
    """One file's content, or a folder's files by name."""

    def imported(content, name="results.csv", **options):
        for place, text in (content if name == "" else {name: content}).items():
            (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / place).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        return import_results(tmp_path / name, **options)

    return imported


def means(trials, metric=""):
    metric = metric or trials.plan.primary_metric
    return {
        trials.label(name) + ("" if dataset == "all" else f" @ {trials.label(dataset)}"): round(mean, 9)
        for dataset in trials.datasets
        for name, mean in trials.means(dataset, metric).items()
    }


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("model,lr,acc\na,0.1,0.5\na,1,0.6\nb,0.1,0.7\nb,1,0.8", "condition factor value"),
        ("who,site,loss\na,x,1\na,y,2\nb,x,3\nb,y,4", "condition dataset value"),
        ("model,optimizer,loss\na,x,1\na,y,2\nb,x,3", "condition factor value"),
        ("model,lr,notes,loss\na,0.1,slow,1\nb,0.1,,2", "condition setting ignore value"),
        ("algo,zq,rows,time\na,1,10,1.1\na,1,20,2.3\na,2,10,1.7\na,2,20,3.9", "condition factor factor value"),
        (
            "model,seed,aug,acc\na,0,x,0.1\na,1,x,0.2\na,2,y,0.3\na,3,y,0.4\nb,4,x,.5\nb,5,x,.6",
            "condition seed factor value",
        ),
        ("model,epoch,lr,loss\na,1,0.1,3\na,2,0.05,2\na,3,0.01,1", "condition step ignore value"),
        ("model,fold,seed,acc\na,0,71,0.5\na,1,72,0.6\nb,0,73,0.7\nb,1,74,0.8", "condition fold ignore value"),
        ("cell,frames,acc\na,4,0.51\na,8,0.62\na,16,0.73\nb,8,0.84", "condition factor value"),
        ("lambda,acc,sparsity,plot\n1,0.5,0.312,a.png\n2,0.6,0.417,b.png", "factor value value ignore"),
        ("model,state,acc\na,Ohio,0.5\na,Utah,0.6\nb,Ohio,0.7\nb,Utah,0.8", "condition dataset value"),
    ],
)
def test_roles_follow_from_values_as_well_as_names(text, roles):
    reading = results_of(load_settings(), pd.read_csv(io.StringIO(text)))
    assert " ".join(reading.roles.values()) == roles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dataset,Zed,Ours\nx,1 ± 0.1,2 ± 0.2\nAverage,1,2\ny,3,4",
            {"Zed @ x": 1, "Ours @ x": 2, "Zed @ y": 3, "Ours @ y": 4},
        ),
        ("model,MNIST,SVHN,Avg\na,1,3,2", {"a @ MNIST": 1, "a @ SVHN": 3}),
        ("model,run1,run2,mean\na,1,3,2\nb,2,6,4", {"a": 2, "b": 4}),
        ("seed,svm_acc,knn_acc\n0,0.5,0.1\n1,0.7,0.3", {"svm": 0.6, "knn": 0.2}),
        ("Metric,A,B\naccuracy,0.5,0.6\nloss,2,1", {"A": 0.5, "B": 0.6}),
        ("name,acc\nknn_seed0,0.1\nknn_seed1,0.3\nsvm_seed0,0.5\nsvm_seed1,0.7", {"knn": 0.2, "svm": 0.6}),
        ("model,fold,acc\na,0,0.1\na,1,0.3\na,mean,0.2\na,std,0.14", {"a": 0.2}),
        ("method,mse\nmean,5\nmedian,1\ntrimmed,2", {"mean": 5, "median": 1, "trimmed": 2}),
        ("model,seed,loss\na,,1\nb,0,2\nb,1,4", {"a": 1, "b": 3}),
        ("problem,heap,merge,Total\nx,1.25,2.25,3.5", {"heap @ x": 1.25, "merge @ x": 2.25}),
        ("model,loss\na,1\nb,2\nTotal,3", {"a": 1, "b": 2}),
        ("method,latency\na,900 ms\nb,2.5 s", {"a": 900, "b": 2500}),
        ("method,metric,value,unit\na,latency,900,ms\nb,latency,2.5,s", {"a": 900, "b": 2500}),
        ("method,accuracy\na,85%\nb,0.9", {"a": 85, "b": 90}),
        ("method,seed,acc\na,0,**0.5**\na,1,tensor(0.7)\nb,0,OOM\nb,1,0.2", {"a": 0.6, "b": 0.2}),
        ("model,epoch,loss,val_acc\na,1,2,0.5\na,2,1,0.6\na,3,0.5,", {"a": 0.6}),
    ],
)
def test_tables_are_read_as_people_lay_them_out(load, text, expected):
    assert means(load(text)) == expected


def test_a_file_without_a_header_is_refused(load):
    with pytest.raises(BadInput, match="no header"):
        load("knn,0,0.5\nknn,1,0.6\nsvm,0,0.7")


def test_scores_by_class_inside_one_run_are_not_conditions(load):
    assert means(load({"accuracy": 0.5, "classes": {"x": {"f1": 0.1}, "y": {"f1": 0.2}}}, "r.json")) == {"the run": 0.5}


def test_a_run_that_diverged_does_not_keep_its_last_good_value(load):
    trials = load("model,seed,epoch,loss\na,0,1,2\na,0,2,nan\na,1,1,3\na,1,2,1")
    assert (trials.values("a", "all", "loss"), trials.failed("a", "all", "loss")) == ({1: 1}, {0})


def test_one_question_names_every_doubtful_column_and_its_answers_work(load):
    text = "method;seed;accuracy;latency_ms\na;0;71;1.204\na;1;72;1.310\nb;0;1;980\nb;1;1;950"
    with pytest.raises(AmbiguousResults, match=r'(?s)"latency_ms" has 1.204.*"accuracy" has 71 beside 1') as asked:
        load(text)
    trials = load(text, columns=asked.value.answers)
    assert (means(trials, "latency_ms"), means(trials)) == ({"a": 1257, "b": 965}, {"a": 0.715, "b": 1})
    other = load(text, columns=["decimals=latency_ms", "unscaled=accuracy"])
    assert (means(other, "latency_ms")["a"], means(other)["a"]) == (1.257, 71.5)


def test_a_block_that_was_appended_again_counts_once_and_equal_runs_do_not(load):
    assert load("method,acc\n" + "a,0.5\na,0.6\nb,0.7\nb,0.9\n" * 3).seed_count == 2
    assert load("method,acc\na,0.5\na,0.5\na,0.6\nb,0.7\nb,0.7\nb,0.7").seed_count == 3


@pytest.mark.parametrize(
    ("column", "offset", "test"), [("seed", 0, "paired t"), ("seed", 3, "Welch t"), ("replicate", 0, "Welch t")]
)
def test_numbers_that_merely_match_do_not_pair_runs(load, column, offset, test):
    rows = [f"a,{n},{n * n}\nb,{n + offset},{n + 0.5}" for n in range(4)]
    assert load("\n".join([f"method,{column},loss", *rows])).compare("a", "b", "all", "loss").test == test


def test_the_headline_is_held_out_quality_unless_the_user_chooses(load):
    text = "model,fit_time,train_acc,val_loss,test_acc\na,1,0.9,2,0.5\nb,2,0.8,1,0.6"
    assert load(text).plan.primary_metric == "test_acc"
    assert load(text, primary_metric="Val Loss").plan.primary_metric == "val_loss"


def test_negated_errors_are_best_near_zero(load):
    assert load("model,test_mse\na,-9\nb,-2").ranking("all", "test_mse") == ["b", "a"]


RAY = {"training_iteration": 1, "time_total_s": 2.0, "done": False, "pid": 7}
WRITTEN = {
    "Weights & Biases": (
        "r.csv",
        "Name,State,User,Created,Runtime,model,epoch,acc\nred-1,finished,me,,3,a,9,0.5\nblue-2,finished,me,,4,a,7,0.7\n"
        "tan-3,crashed,me,,1,a,1,0.1\nsky-4,finished,me,,5,b,8,0.9",
        {"a": 0.6, "b": 0.9},
    ),
    "Weights & Biases writes": (
        "r.csv",
        "Step,x - acc,x - acc__MIN,x - acc__MAX,y - acc,y - acc__MIN,y - acc__MAX\n0,.1,.1,.1,.2,.2,.2\n1,.5,.5,.5,,,",
        {"x": 0.5, "y": 0.2},
    ),
    "MLflow": (
        "r.csv",
        "run_id,status,metrics.acc,params.zq\nr1,FINISHED,0.5,1\nr2,FINISHED,0.6,2\nr3,FAILED,0.1,2",
        {"zq = 1": 0.5, "zq = 2": 0.6},
    ),
    "scikit-learn": (
        "r.csv",
        "mean_fit_time,param_C,split0_test_score,split1_test_score,mean_test_score,rank_test_score\n"
        "3,1,0.4,0.6,0.5,2\n2,10,0.6,0.8,0.7,1",
        {"C = 1": 0.5, "C = 10": 0.7},
    ),
    "Optuna": (
        "r.csv",
        "number,value,duration,params_x,state\n0,4,0 days,-2,COMPLETE\n1,1,0 days,1,COMPLETE\n2,0,0 days,3,PRUNED",
        {"x = -2": 4, "x = 1": 1},
    ),
    "Ray Tune": (
        "r.json",
        [
            RAY | {"trial_id": f"t{x}", "loss": x / n, "training_iteration": n, "config": {"x": x}}
            for x in (2, 4)
            for n in (1, 2)
        ],
        {"x = 2": 1, "x = 4": 2},
    ),
    "Lightning": ("r.csv", "epoch,step,train_loss,val_acc\n0,9,2,\n0,9,,0.5\n1,19,1,\n1,19,,0.7", {"the run": 0.7}),
    "Keras": (
        "r.json",
        {"loss": [2.0, 1.0], "acc": [0.8, 0.9], "val_loss": [3.0, 2.0], "val_acc": [0.5, 0.6]},
        {"the run": 0.6},
    ),
    "Ultralytics": (
        "r.csv",
        "  epoch,  train/box_loss,  metrics/mAP50(B),  metrics/mAP50-95(B),  lr/pg0\n1,2,0.5,0.2,0.1\n2,1,0.6,0.3,0.2",
        {"the run": 0.3},
    ),
    "Hugging Face": (
        "r.json",
        {
            "log_history": [
                {"loss": 2.0, "step": 5},
                {"eval_f1": 0.5, "step": 5},
                {"eval_f1": 0.6, "eval_runtime": 1.0, "step": 9},
            ]
        },
        {"the run": 0.6},
    ),
    "lm-eval": (
        "r.json",
        {"results": {"t": {"acc,none": 0.5, "acc_stderr,none": 0.1, "alias": "t"}}, "versions": {}, "model_name": "m"},
        {"m @ t": 0.5},
    ),
    "hyperfine": (
        "r.json",
        {
            "results": [
                {"command": f"zip -{n}", "times": [n, n + 2.0, 0], "exit_codes": [0, 0, 1], "parameters": {"q": str(n)}}
                for n in (1, 2)
            ]
        },
        {"zip -{q} (q = 1)": 2, "zip -{q} (q = 2)": 3},
    ),
    "pytest-benchmark": (
        "r.json",
        {
            "benchmarks": [
                {"name": name, "stats": {"mean": mean, "stddev": 0.1}} for name, mean in (("f", 1.5), ("g", 2.5))
            ]
        },
        {"f": 1.5, "g": 2.5},
    ),
}


@pytest.mark.parametrize("writer", WRITTEN)
def test_a_known_writer_is_named_and_understood(load, writer):
    name, content, expected = WRITTEN[writer]
    trials = load(content, name)
    assert writer in trials.plan.summary
    assert means(trials) == expected


def test_unfinished_runs_are_named(load):
    assert "tan-3 (crashed)" in load(WRITTEN["Weights & Biases"][1]).plan.summary


RUNS = [(model, seed, base + seed / 5) for model, base in (("knn", 0.1), ("svm", 0.5)) for seed in (0, 1)]
FOLDERS = {
    "in the files": {f"{i}/metrics.json": {"model": m, "seed": s, "acc": v} for i, (m, s, v) in enumerate(RUNS)},
    "in the names": {f"{m}_seed{s}/metrics.json": {"acc": v} for m, s, v in RUNS},
    "nested": {f"{m}/seed_{s}/log.csv": f"epoch,acc\n1,0\n2,{v}" for m, s, v in RUNS},
    "assignments": {f"model={m},seed={s}.json": {"metrics": {"acc": v}} for m, s, v in RUNS},
    "beside": {f"v{i}/metrics.csv": f"acc,loss\n{v},1" for i, (_, _, v) in enumerate(RUNS)}
    | {f"v{i}/hparams.yaml": f"model: {m}\nseed: {s}\nout_dir: v{i}" for i, (m, s, _) in enumerate(RUNS)},
    "one for each method": {f"{m}.csv": f"seed,acc\n0,{v}\n1,{v + 0.2}" for m, s, v in RUNS if not s},
    "mlruns": {
        f"0/{i:032x}/{name}": text
        for i, (m, s, v) in enumerate(RUNS)
        for name, text in {
            "meta.yaml": "status: 3",
            "params/model": m,
            "params/seed": str(s),
            "metrics/acc": f"1 0 0\n2 {v} 1",
        }.items()
    },
}


@pytest.mark.parametrize("layout", FOLDERS)
def test_a_folder_of_runs_is_one_table(load, layout):
    trials = load(FOLDERS[layout], "")
    assert (means(trials), trials.seed_count, trials.plan.paired) == ({"knn": 0.2, "svm": 0.6}, 2, True)


@pytest.mark.parametrize(
    "content",
    [
        {"knn": {"acc": [0.1, 0.3]}, "svm": {"acc": [0.5, 0.7]}},
        {"knn": {"seed0": {"acc": 0.1}, "seed1": {"acc": 0.3}}, "svm": {"seed0": {"acc": 0.5}, "seed1": {"acc": 0.7}}},
        {"title": "x", "runs": [{"config": {"model": m, "seed": s}, "metrics": {"acc": v}} for m, s, v in RUNS]},
        {"knn": [0.1, 0.3], "svm": [0.5, 0.7]},
        pd.DataFrame(RUNS, columns=["model", "seed", "acc"]).to_json(),
    ],
)
def test_json_is_read_however_it_is_nested(load, content):
    assert means(load(content, "r.json")) == {"knn": 0.2, "svm": 0.6}


def test_sheets_of_one_layout_are_joined_and_others_are_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "r.xlsx") as book:
        for site, shift in (("north", 0), ("south", 2)):
            pd.DataFrame({"model": ["a", "b"], "loss": [1 + shift, 2 + shift]}).to_excel(
                book, sheet_name=site, index=False
            )
        pd.DataFrame({"term": ["x"], "meaning": ["y"]}).to_excel(book, sheet_name="key", index=False)
    trials = import_results(tmp_path / "r.xlsx")
    assert means(trials) == {"a @ north": 1, "b @ north": 2, "a @ south": 3, "b @ south": 4}
    assert "not read: key" in trials.plan.summary


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 3), st.integers(1, 3), st.sampled_from(["lr", "zq", "n_rows"]))
def test_every_value_of_a_shuffled_grid_lands_in_its_own_cell(seed, levels, seeds, factor):
    random = np.random.default_rng(seed)
    cells = pd.MultiIndex.from_product(
        [["a", "b"], 2 ** np.arange(levels), range(seeds)], names=["model", factor, "seed"]
    )
    frame = cells.to_frame(index=False).assign(accuracy=random.random(len(cells)))
    found = import_results(frame.sample(frac=1, random_state=seed)[random.permutation(frame.columns)]).summaries()
    expected = frame.groupby(["model", factor])["accuracy"].mean()
    assert found.set_index(["condition", factor])["mean"].to_dict() == pytest.approx(expected.to_dict())


NAMES = st.sampled_from(
    ["model", "seed", "acc", "epoch", "config", "results", "loss", "x", "status", "benchmarks", "log_history"]
)
LEAVES = st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from([0.5, 1.5, "a", "", "mean", "failed", "1 s"])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner, max_size=4)))
def test_any_json_is_read_or_refused_with_a_remedy(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(content))
    try:
        outcome = import_results(path).metrics
    except BadInput as error:
        outcome = error.remedy
    assert outcome


@pytest.mark.parametrize("suffix", ["csv", "excel", "parquet"])
def test_a_grouped_table_is_read_as_pandas_saves_it(suffix, tmp_path):
    runs = pd.DataFrame({"model": list("aaaabbbb"), "dataset": list("xxyy") * 2, "acc": np.arange(8) / 10, "f1": 0.5})
    path = tmp_path / f"grouped.{suffix.replace('excel', 'xlsx')}"
    getattr(runs.groupby(["model", "dataset"]).agg(["mean", "std"]), f"to_{suffix}")(path)
    assert means(import_results(path), "acc mean") == {"a @ x": 0.05, "a @ y": 0.25, "b @ x": 0.45, "b @ y": 0.65}


def test_comments_units_and_closing_notes_are_no_results(load):
    trials = load(
        "# Ward 2, March, v2\nMouse,Diet,Mass\n,,g\nM1,fat,30.5\nM2,fat,31.5\nM3,lean,20.5\n,,\nWeighed by us,,"
    )
    assert means(trials, "Mass (g)") == {"fat": 31, "lean": 20.5} and len(trials.plan.conditions) == 2


def test_the_trials_of_a_participant_are_no_further_participants(load):
    rows = "1,a,1,400\n1,a,2,410\n1,a,3,420\n2,a,1,500\n2,a,2,\n2,a,3,520"
    trials = load(f"participant,condition,trial,rt\n{rows}")
    assert means(trials) == {"a": 460} and trials.plan.seeds == [1, 2]


def test_the_points_of_a_time_course_are_no_replicates(load):
    trials = load("Time (h),Strain,OD\n0,a,0.11\n0,b,0.12\n4,a,0.53\n4,b,0.94")
    assert trials.roles["Time (h)"] == "factor"
