"""What a person wrote in a generated file is kept, and the run says where."""

import shutil
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output

from arc_jupyter import Study, rebut
from arc_jupyter.journal.generated import kept_files, write_generated
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.stages.publishing import publish_evidence
from arc_jupyter.schema.evidence import Evidence, Project, SourceFile
from arc_jupyter.views.templating import render
from tests.support.scripted import make_asker
from tests.support.studies import arc

STORED = Path(__file__).parents[1] / "fixtures" / "v1" / "study.zip"


def test_edits_to_the_exports_of_a_version_1_study_fail_verify_and_survive_the_next_export(tmp_path):
    shutil.unpack_archive(STORED, tmp_path)
    edited = ["code/experiment.py", "paper/paper.md", "paper/paper.tex"]
    for name in edited:
        (tmp_path / name).write_text(f"My {name}")
    (tmp_path / "paper/cover-letter.txt").write_text("Dear editor")
    study = Study(tmp_path, save_notebook=False, authors=["Another byline"])
    assert all(any(name in problem for problem in study.verify().problems) for name in edited)

    done = arc("resume", tmp_path, "--rerun", "export_publish", "--executor", "ollama:never-asked")

    assert done.returncode == 0, done.stderr
    assert [path.read_text() for path in study.status().kept] == [f"My {name}" for name in edited]
    assert all(f"kept as kept/{name}" in done.stdout for name in edited)
    assert "kept/paper/paper.tex" in render("status.html", status=study.status())
    assert (tmp_path / "paper/cover-letter.txt").read_text() == "Dear editor"
    assert study.verify().ok


def test_every_edit_is_kept_once_and_no_generated_version_is(tmp_path):
    path, told = tmp_path / "report.md", []
    for number, edit in enumerate([None, "first edit", None, "second edit", "first edit"]):
        write_generated(tmp_path, path, f"version {number}".encode(), told.append)
        if edit:
            path.write_text(edit)
    write_generated(tmp_path, path, b"last version", told.append)

    assert {kept.name: kept.read_text() for kept in kept_files(tmp_path)} == {
        "report.md": "first edit",
        "report-2.md": "second edit",
    }
    assert [sentence.split()[-1] for sentence in told] == ["kept/report.md.", "kept/report-2.md.", "kept/report.md."]


def test_running_and_saving_a_notebook_is_no_edit_but_a_new_cell_is(tmp_path):
    path, told = tmp_path / "analysis.ipynb", []

    def generate(source):
        write_generated(
            tmp_path, path, nbformat.writes(new_notebook(cells=[new_code_cell(source)])).encode(), told.append
        )
        return nbformat.read(path, 4)

    run = generate("x = 1\nx")
    run.cells[0].update(execution_count=7, outputs=[new_output("stream", text="1")])
    run.metadata["language_info"] = {"name": "python"}
    nbformat.write(run, path)
    added = generate("x = 2")
    assert told == []

    added.cells.append(new_code_cell("mine"))
    nbformat.write(added, path)
    generate("x = 3")

    assert nbformat.read(tmp_path / "kept/analysis.ipynb", 4).cells[1].source == "mine"


def test_cells_added_to_the_studys_notebook_stay_in_it_and_are_not_run(tmp_path, model):
    (tmp_path / "paper.md").write_text("# Ridge\n\nRidge has an error of 0.412.\n")
    (tmp_path / "reviews.txt").write_text("There is no lasso.\n")
    files = tmp_path / "paper.md", tmp_path / "reviews.txt", tmp_path / "study"
    study = rebut(*files, limit=300, quick=True, model=model)
    path, events = study.directory / "study.ipynb", []
    before = nbformat.read(path, 4)
    before.cells[0].source += "\n\nMy remark."
    before.cells.insert(2, new_code_cell("raise SystemExit", outputs=[new_output("stream", text="My output")]))
    nbformat.write(before, path)

    study.rerun("rebuttal_export")
    study.run(on_event=events.append)

    after = nbformat.read(path, 4)
    assert after.cells[0] == before.cells[0]
    assert after.cells[2] == before.cells[2]
    assert [cell.source for cell in after.cells] == [cell.source for cell in before.cells]
    assert "Attempt 2 of 2" in str(after.cells[-1].outputs)
    assert any("added or changed (2) stay in it" in event.text for event in events)
    assert study.status().kept == []


def test_code_that_the_experiment_no_longer_has_is_removed_unless_it_was_edited(tmp_path, model):
    def publish(*names):
        project = Project(files=[SourceFile(path=name, text="pass") for name in names])
        publish_evidence(ctx, Evidence(isolation="unisolated", project=project))

    ctx = StageContext(tmp_path, "0", "A topic", None, make_asker(tmp_path, model))
    publish("experiment.py", "old.py", "edited.py")
    (tmp_path / "code/edited.py").write_text("mine = 1")

    publish("experiment.py")

    assert sorted(path.name for path in (tmp_path / "code").iterdir()) == ["edited.py", "experiment.py"]
