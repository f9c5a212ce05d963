"""A study that an earlier version analysed keeps its exports, and says when its tests were wrong."""

import json
import zipfile
from pathlib import Path

import pytest

from arc_jupyter import StageFailed, Study, report
from arc_jupyter.server.messages import Target
from arc_jupyter.server.root import Root
from arc_jupyter.server.studies import details
from arc_jupyter.views.static import stage_view

STORED = Path(__file__).parents[1] / "fixtures" / "v1" / "study.zip"


def as_format_1(root):
    for path in root.glob("stages/*/*/done.json"):
        outcome = json.loads(path.read_text())
        del outcome["format"]
        path.write_text(json.dumps(outcome))


def test_a_stored_study_whose_tests_hold_opens_without_a_word(tmp_path, caplog):
    zipfile.ZipFile(STORED).extractall(tmp_path)
    study = Study(tmp_path)
    assert (study.status().notice, caplog.text) == ("", "")
    assert study.verify().ok


def test_a_stored_report_on_folds_says_how_to_recompute_and_is_quiet_afterwards(tmp_path, caplog):
    results, root = tmp_path / "folds.csv", tmp_path / "study"
    lines = (f"{name},{fold},{0.8 + 0.01 * fold * (name == 'svm')}" for name in ("svm", "knn") for fold in range(5))
    results.write_text("\n".join(["model,fold,accuracy", *lines]))
    report(results, directory=root)
    assert Study(root).status().notice == ""
    as_format_1(root)
    exported = (root / "paper" / "paper.md").read_text()

    study = Study(root)

    assert "folds of a cross-validation" in caplog.text
    assert study.status().notice.endswith(f"arc resume {root} --rerun import_evidence")
    assert details(Root(root), Target(path="")).notice == study.status().notice
    view = stage_view(study.show("write_report"))
    assert "its tests are affected" in view
    assert next(line for line in exported.splitlines() if line.startswith("| svm |")) in view
    assert study.verify().ok
    assert (root / "paper" / "paper.md").read_text() == exported
    study.rerun("import_evidence")
    assert study.run().notice == ""


def test_a_stored_report_is_not_exported_with_other_comparisons_than_its_text_describes(tmp_path):
    (tmp_path / "results.csv").write_text("model,wobble\nsvm,1\nknn,2\nforest,3\n")
    study = report(tmp_path / "results.csv", tmp_path / "study", save_notebook=False)
    as_format_1(study.directory)

    with pytest.raises(StageFailed, match=r"higher may not be better.*--rerun write_report"):
        study.export()
