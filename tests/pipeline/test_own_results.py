"""Studies and reports that start from the user's finished results."""

import pandas as pd
import pytest

from arc_jupyter import BadInput, Study, report
from arc_jupyter.paper.pdf import pdf_text
from tests.support.studies import arc, finished_study, new_study

ROWS = [
    (method, seed, round(base + 0.004 * ((seed * 7 + shift) % 5), 3))
    for method, base, shift in (("ridge", 0.81, 0), ("lasso", 0.74, 2), ("forest", 0.90, 3))
    for seed in range(4)
]
FRAME = pd.DataFrame(ROWS, columns=["Method", "Seed", "accuracy"])
FOREST = f"{FRAME[FRAME.Method == 'forest'].accuracy.mean():.3f}"


def test_a_report_needs_no_model_and_reads_a_file_as_a_spreadsheet_saves_it(tmp_path):
    saved = "\ufeffMy results;;\r\n\r\n" + FRAME.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    (tmp_path / "saved.csv").write_text(saved, newline="")

    done = arc("report", tmp_path / "saved.csv", "--dir", tmp_path / "report", env={"ARC_SAVE_NOTEBOOK": "0"})

    assert done.returncode == 0, done.stderr
    assert FOREST in pdf_text(tmp_path / "report/paper/paper.pdf")
    assert arc("verify", tmp_path / "report").returncode == 0


def test_a_report_follows_its_results_when_they_change_and_warns_of_collapse(tmp_path):
    study = report(FRAME, tmp_path, save_notebook=False)
    assert report(FRAME, tmp_path).status().stages[0].attempts == 1

    report(FRAME.assign(accuracy=0.5), tmp_path)

    assert "Warnings" in (tmp_path / "paper/paper.md").read_text()
    assert study.registry.summary("forest", "all", "accuracy").mean == 0.5


def test_results_that_cannot_be_read_leave_no_folder(tmp_path):
    (tmp_path / "notes.csv").write_text("just some words\n")
    with pytest.raises(BadInput):
        report(tmp_path / "notes.csv", tmp_path / "report")
    assert not (tmp_path / "report").exists()


def test_with_finished_results_no_experiment_runs_and_the_paper_cites_them(tmp_path, model):
    from matplotlib.figure import Figure

    FRAME.to_csv(tmp_path / "mine.csv", index=False)
    Figure().savefig(tmp_path / "my curve.png")

    study = finished_study(tmp_path / "study", model, results=tmp_path / "mine.csv", figures=tmp_path / "my curve.png")

    assert [stage.number for stage in study.status().stages if stage.state == "not_applicable"] == [9, 10, 11, 12]
    assert not any(call.skill.startswith("code-") for call in model.calls)
    paper = (study.directory / "paper/paper.md").read_text()
    assert FOREST in paper
    assert "imported" in paper
    assert any(figure.kind == "imported" for figure in study.show("paper_draft").output.manuscript.figures)


def test_a_dataframe_given_as_data_is_kept_in_the_study_and_described_to_the_planner(tmp_path, model):
    new_study(tmp_path, model, data=FRAME).step("topic_init")

    assert "accuracy" in model.calls[0].material["user_data"]
    assert pd.read_parquet(Study(tmp_path).settings.data[0]).equals(FRAME)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: [*lines, "Total,18,9.9"], "a table of 12 rows"),
        (lambda lines: [lines[0], "name,,fraction", *lines[1:]], "in 1 of its cells, first in row 1"),
    ],
)
def test_a_row_of_totals_or_units_is_left_out_or_pointed_at(tmp_path, model, change, cause):
    (tmp_path / "data.csv").write_text("\n".join(change(FRAME.to_csv(index=False).splitlines())))

    new_study(tmp_path / "study", model, data=tmp_path / "data.csv").step()

    assert cause in model.asked("scope")[0].material["user_data"]


def test_a_study_reads_its_results_again_when_told_that_lower_is_better(tmp_path, model):
    study = new_study(tmp_path, model, results=FRAME, memory=False)
    study.step("iterative_refine")
    assert study.registry.ranking("all", "accuracy")[0] == "forest"

    Study(tmp_path, minimize="accuracy")
    study.step("iterative_refine")

    assert study.registry.ranking("all", "accuracy")[0] == "lasso"
    assert len(model.asked("scope")) == 1


def test_a_recording_keeps_the_metric_that_leads(tmp_path):
    study = report(FRAME.assign(f1=FRAME.accuracy / 2), tmp_path / "report", primary_metric="f1", run=False)

    assert Study(tmp_path / "replay", recording=study.directory).settings.primary_metric == "f1"
