from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from arc_jupyter import report
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.notebook.reading import ReadingForm
from arc_jupyter.paper.exhibits import exhibit_problems
from arc_jupyter.paper.notebook_report import notebook_manuscript
from arc_jupyter.paper.report import report_manuscript
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.results import ExecutedNotebook, NotebookCell
from tests.figures.samples import study


def results(metrics=("test_acc",), **levels):
    frame = pd.DataFrame(product(*levels.values()), columns=list(levels))
    return frame.assign(**{name: np.random.default_rng(at).random(len(frame)) for at, name in enumerate(metrics)})


@pytest.mark.parametrize(
    ("frame", "kinds"),
    [
        (results(lr=[0.001, 0.01, 0.1], depth=[2, 4], seed=[0, 1]), "grid comparisons factor differences"),
        (results(("train_loss", "val_loss"), epoch=[1, 2, 3]), "results history"),
        (results(model="abc", dataset="uvwxyz"), "results signed_ranks ranks"),
    ],
    ids=["sweep", "log", "datasets"],
)
def test_the_exhibits_suit_the_results_and_can_be_drawn(frame, kinds):
    trials = import_results(frame)
    manuscript = report_manuscript(trials, [], "Title")
    specs = [*manuscript.tables, *manuscript.figures]
    assert " ".join(spec.kind for spec in specs) == kinds
    assert exhibit_problems(specs, Registry(trials)) == []


def test_tests_over_datasets_agree_with_scipy():
    frame = results(model="abc", dataset="mnopqrstuvwx")
    frame.loc[frame["model"] == "c", "test_acc"] -= 0.9
    wide, trials = frame.pivot_table("test_acc", "dataset", "model"), import_results(frame)
    assert trials.resolve("friedman.test_acc.p").value == pytest.approx(stats.friedmanchisquare(*wide.T.values).pvalue)
    assert trials.resolve("a.vs.b.test_acc.p").value == pytest.approx(stats.wilcoxon(wide["a"], wide["b"]).pvalue)
    assert [set(clique) for clique in trials.across_datasets("test_acc").cliques] == [{"a", "b"}]


def test_choosing_by_the_test_score_is_called_optimistic():
    frame = pd.DataFrame({"lr": [1, 2, 3, 4], "val_acc": [0.9, 0.5, 0.5, 0.5], "test_acc": [0.7, 0.8, 0.5, 0.5]})
    abstract = report_manuscript(import_results(frame), [], "Title").abstract
    assert "optimistic" in abstract
    assert "{{all__lr_1.all.test_acc.mean}} is the fair estimate" in abstract


def test_given_deviations_are_printed_and_not_tested():
    trials = import_results(pd.DataFrame({"model": ["a", "b"], "accuracy": ["0.91 ± 0.02", "0.80 ± 0.01"]}))
    table = build_table(report_manuscript(trials, [], "Title").tables[0], Registry(trials))
    assert [row[1].text for row in table.rows] == ["0.910 ± 0.020", "0.800 ± 0.010"]
    assert trials.compare("a", "b", "all", "accuracy").p is None


def test_the_form_corrects_a_role_of_several_files(tmp_path):
    for name, text in {"a": "size,loss\n1,1\n2,3", "b": "size,loss\n1,2\n2,6"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    form = ReadingForm(report([tmp_path / "a.csv", tmp_path / "b.csv"], tmp_path / "out", save_notebook=False))
    assert form.roles["size"].value == "factor"

    form.roles["size"].value = "replicate"
    form.apply.click()

    assert "4.00 ± 2.83" in (tmp_path / "out/paper/paper.md").read_text()


def test_settings_that_print_alike_keep_a_row_each():
    trials = import_results(pd.DataFrame({"lr": [0.1234111111, 0.1234222222, 0.5], "test_acc": [0.7, 0.8, 0.9]}))
    table = build_table(report_manuscript(trials, [], "Title").tables[0], Registry(trials))
    assert [row[-1].text for row in table.rows] == ["0.700", "0.800", "0.900"]


def test_a_table_that_is_registered_above_the_title_leaves_it_the_title():
    sources = [("code", "pass"), ("code", "register('fit', fit)"), ("markdown", "# Smoking\n\nWe fitted a model.")]
    cells = [NotebookCell(kind=kind, source=source, author="user") for kind, source in sources]
    notebook = ExecutedNotebook.model_construct(name="analysis.ipynb", cells=cells)
    manuscript = notebook_manuscript(notebook, Registry(results=[study().results["fit"]]), "", print)
    assert manuscript.title == "Smoking"
    assert "{{table:fit}}" in manuscript.sections[0].text
