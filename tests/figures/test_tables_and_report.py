import re

import pandas as pd
import pytest

from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.plotting.sweep_charts import charted
from arc_jupyter.paper.ready_made import default_exhibits
from arc_jupyter.paper.report import report_manuscript
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.figures import SweepTableSpec
from arc_jupyter.settings import Settings
from tests.evidence.samples import SCORES, rows, swept


def table(registry, kind="results", metrics=("accuracy",)):
    return build_table(SweepTableSpec(id="t", kind=kind, caption="A table.", metrics=metrics), registry)


def test_the_best_is_bold_in_each_metrics_own_direction():
    found = table(swept(rows(SCORES) + rows(SCORES, "loss")), metrics=["accuracy", "loss"])
    assert found.header == ["Condition", "Accuracy ↑", "Loss ↓"]
    assert [cell.keys[0] for row in found.rows for cell in row if cell.bold] == [
        "base.iris.loss.mean_std",
        "ours.iris.accuracy.mean_std",
    ]
    assert "self-reported" in found.note


def test_many_datasets_become_rows():
    found = table(swept([row for name in "abcdefg" for row in rows(SCORES, dataset=name)]))
    assert found.header == ["Dataset", "base", "ours", "other"]


def test_comparisons_are_against_the_baseline_and_state_their_correction():
    found = table(swept(rows(SCORES)), "comparisons")
    assert [(row[0].text, row[-1].bold) for row in found.rows] == [("ours vs base", True), ("other vs base", False)]
    assert "Holm" in found.note


@pytest.mark.parametrize(("conditions", "datasets", "seeds"), [(1, 1, 1), (2, 1, 1), (3, 4, 3), (50, 45, 2)])
def test_default_exhibits_can_be_built_for_a_study_of_any_shape(conditions, datasets, seeds):
    scores = {f"m{i}": [(i + 1) / 60 + seed / 100 for seed in range(seeds)] for i in range(conditions)}
    registry = swept([row for d in range(datasets) for row in rows(scores, dataset=f"d{d}")])
    tables, figures = default_exhibits(registry)
    assert all(0 < len(build_table(spec, registry).rows) <= 40 for spec in tables)
    assert all(charted(spec, registry)[1].conditions for spec in figures)
    assert tables
    assert 1 <= len(figures) <= 4
    assert not any(re.search(r"\d", spec.caption) for spec in (*tables, *figures))


def test_the_report_prints_results_warnings_and_awkward_names_as_they_are(tmp_path):
    name = r"*new* \sc{x} $5 @me"
    scores = {"baseline": SCORES["base"], name: SCORES["ours"], "copy": SCORES["base"]}
    registry = import_results(pd.DataFrame(rows(scores)))
    manuscript = report_manuscript(registry, check_collapse(registry), "My <results>")
    export_paper(manuscript, Registry(registry), tmp_path, tmp_path / "paper", Settings())
    text = " ".join(pdf_text((tmp_path / "paper" / "paper.pdf").read_bytes()).split())
    assert all(part in text for part in ("My <results>", name, "0.715 ± 0.024", "identical values", "Figure 2"))
