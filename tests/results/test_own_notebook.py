import shutil

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell

from arc_jupyter import ArcError, BadInput, Study, report
from arc_jupyter.analysis.requirements import local_modules, needed_packages
from arc_jupyter.assurance.integrity import code_for_audit
from arc_jupyter.assurance.records import Blocked
from arc_jupyter.assurance.submission import Code, Submission
from arc_jupyter.evidence.notebooks import current_attachments
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.settings import Settings
from arc_jupyter.views.static import registry_view, stage_view
from tests.pipeline.test_own_results import FRAME
from tests.support.docker import docker_settings
from tests.support.notebooks import markdown, notebook_of, save_notebook
from tests.support.studies import arc

TEETH = pd.DataFrame({"genus": ["Homo", "Pan"] * 20, "age": range(20, 60), "weight": range(700, 740)})
JUPYTERS_OWN = r"""
<h3>Model</h3> It cost $5 and $ a = b $ of CO<sub>2</sub>, in C:\Users. <ul><li>Listed</li></ul>

$$\begin{align} y &= x_{\rm ols} \nonumber \\ z &= y \tag{1} \end{align}$$"""
CELLS = [
    markdown("# Teeth\nWe saw <b>{{n}}</b> skulls, as @curator said. The first was {{rows.homo.20.weight}} g."),
    """
    import pandas as pd
    from arc_jupyter import register
    from lab.summaries import by_genus
    teeth = pd.read_csv("data/teeth.csv")
    register("n", len(teeth))
    register("rows", teeth)
    """,
    markdown("## 1. Ages\n*Pan* averages {{ages.pan:1}} years, with $n = {{n}}$ and p = {{test.p}}." + JUPYTERS_OWN),
    """
    register("ages", by_genus(teeth), caption="Mean age.")
    register("test", {"p": 1 / teeth.age.sum()})
    register("spread", teeth.age.plot.hist(title="Skulls by age"))
    """,
]


def project(folder):
    (folder / "data").mkdir(parents=True)
    TEETH.to_csv(folder / "data" / "teeth.csv", index=False)
    (folder / "lab").mkdir()
    (folder / "lab" / "summaries.py").write_text("def by_genus(teeth):\n    return teeth.groupby('genus').age.mean()\n")
    return save_notebook(folder / "teeth.ipynb", *CELLS)


def reported(folder, **settings):
    return report(
        folder / "teeth.ipynb", folder / "report", data=folder / "data" / "teeth.csv", save_notebook=False, **settings
    )


def printed(study):
    return " ".join(pdf_text((study.directory / "paper" / "paper.pdf").read_bytes()).split())


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    finished = arc(
        "report",
        project(folder).name,
        "--dir",
        "report",
        "--data",
        "data/teeth.csv",
        cwd=folder,
        env={"ARC_SAVE_NOTEBOOK": "0"},
    )
    assert finished.returncode == 0, finished.stderr
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "project")


def test_a_notebook_becomes_a_pdf_with_its_text_tables_and_figures(original):
    text = printed(Study(original / "report"))
    assert "We saw 40 skulls, as @curator said." in text
    assert "Pan averages 40.0 years" in text
    assert "and p < 0.001." in text
    assert all(part in text for part in ("1 Ages", "Table 1", "Mean age.", "Homo 39", "Skulls by age"))
    assert all(part in text for part in ("1.1 Model It cost $5 and", "in C:\\Users.", "• Listed", "ols"))
    assert "import pandas" not in text
    assert "Exploratory" not in text


def test_a_number_opens_its_cell(original):
    study = Study(original / "report")
    label = nbformat.read(study.directory / study.registry.notebooks[0].file.path, 4).cells[3].execution_count
    for html in (stage_view(study.show("write_report")), registry_view(study.registry)):
        assert f"Cell [{label}] of teeth.ipynb" in html
        assert "by_genus(teeth)" in html
    report = stage_view(study.show("write_report"))
    assert 'data-key="ages.pan:1"' in report
    assert "<mark>ages</mark>" in report


def test_new_text_is_printed_without_running_the_code_and_a_wrong_key_names_its_cell(folder):
    save_notebook(folder / "teeth.ipynb", markdown("There are {{m}}."), *CELLS[1:])
    with pytest.raises(ArcError, match=r"Cell 1 of teeth\.ipynb.*nearest names"):
        reported(folder)
    save_notebook(folder / "teeth.ipynb", *CELLS[:1], markdown("Or {{ages.homo:2}}."), *CELLS[1:])
    study = reported(folder)
    assert "not run again" in study.show(1).notes[0]
    assert "Or 39.00." in printed(study)
    assert study.registry.results["n"].origin.cell == 3


def test_a_rerun_reproduces_the_values_and_names_the_cell_when_the_data_changed(folder):
    study = Study(folder / "report")
    verification = study.verify(rerun=True)
    assert list(study.registry.held_back) == ["rows"]
    assert verification.ok
    assert "teeth.ipynb again" in verification.passed[-1]
    TEETH.assign(age=TEETH.age.replace(59, 99)).to_csv(folder / "data" / "teeth.csv", index=False)
    problems = study.verify(rerun=True).problems
    assert "has changed since cell 2 of teeth.ipynb read it" in problems[0]
    assert "In cell 4 of teeth.ipynb, ages.pan.age was 40.0 and is now 42.0." in problems
    assert not any(" n was" in problem for problem in problems)


def test_the_integrity_audit_reads_the_users_cells_only_with_consent(original):
    study = Study(original / "report")
    work = Submission.of_manuscript(
        study.show("write_report").output.manuscript, study.registry, study.directory, Code()
    )
    with pytest.raises(Blocked, match="share_code"):
        code_for_audit(Settings(reviewer="anthropic:claude"), work)
    files = code_for_audit(Settings(reviewer="anthropic:claude", share_code=True), work)
    assert [file.path.partition("/")[2] for file in files] == ["cell_2.py", "cell_4.py", "lab/summaries.py"]


def test_a_changed_module_runs_again_and_reaches_docker(folder):
    (folder / "lab" / "summaries.py").write_text("by_genus = lambda teeth: teeth.groupby('genus').age.max()")
    study = reported(folder, **docker_settings())
    assert study.registry.notebooks[0].isolation == "docker"
    assert "Pan averages 59.0 years" in printed(study)


def test_attaching_after_the_export_adds_results_and_loses_nothing(tmp_path):
    study = report(FRAME, tmp_path / "study", save_notebook=False)
    paper = (study.directory / "paper" / "paper.pdf").read_bytes()
    cell = "import csv\nregister('n_rows', len(list(csv.DictReader(open('results.csv')))))"
    notebook = save_notebook(tmp_path / "extra.ipynb", cell)
    assert study.attach(notebook).ran
    assert not study.attach(notebook).ran
    assert study.registry.resolve("n_rows").value == len(study.registry.to_frame())

    with pytest.raises(BadInput, match=r"cell 1 of extra\.ipynb and again in cell 2 of other\.ipynb"):
        study.attach(save_notebook(tmp_path / "other.ipynb", markdown("Again."), cell))
    failed = arc("attach", study.directory, save_notebook(notebook, "x = 0.42", "register('effect', x)"))
    assert failed.returncode == 1
    assert "cell 2 of extra.ipynb" in failed.stderr
    assert "was typed" in failed.stderr

    assert list(study.registry.results) == ["n_rows"]
    assert study.status().state == "done"
    assert study.verify().ok
    assert (study.directory / "paper" / "paper.pdf").read_bytes() == paper

    other_rows = study.show(1).output.model_copy(deep=True)
    other_rows.results.sha256 = "0" * 64
    assert current_attachments(study.directory, other_rows) == []


def test_without_a_sandbox_only_the_users_own_cells_run(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    study, trace = Study(folder / "report"), tmp_path / "ran"
    source = f"register('written', open({str(trace)!r}, 'w').write('yes'))"
    theirs = save_notebook(tmp_path / "theirs.ipynb", new_code_cell(source, metadata={"arc_author": "model"}))
    for sandbox in ("none", "auto"):
        with pytest.raises(ArcError, match="sandbox"):
            Study(study.directory, sandbox=sandbox).attach(theirs)
    assert not trace.exists()
    assert study.attach(save_notebook(tmp_path / "mine.ipynb", source)).notebook.isolation == "unisolated"


def test_what_is_no_python_notebook_is_refused_before_a_folder_is_made(tmp_path):
    notebook = notebook_of("x <- 1")
    notebook.metadata.kernelspec = {"name": "ir", "display_name": "R", "language": "R"}
    nbformat.write(notebook, tmp_path / "r.ipynb")
    with pytest.raises(BadInput, match="kernel for R"):
        report(tmp_path / "r.ipynb", tmp_path / "out")
    for content in ("", "[]", '{"cells": 3, "nbformat": 4}', '{"nbformat": 4, "metadata": {}, "cells": [{}]}'):
        (tmp_path / "bad.ipynb").write_text(content)
        with pytest.raises(BadInput, match="not a Jupyter notebook"):
            report(tmp_path / "bad.ipynb", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_only_what_is_imported_goes_with_a_notebook(tmp_path):
    files = {"notes/tools.py": "import shared, sklearn", "src/shared.py": "import absent", "notes/keys.py": "KEY = 1"}
    for name, text in (files | {"notes/requirements.txt": "numpy==1.0\nabsent-package>=2  # ours"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    cells = [
        "%pip install -q -r more.txt 'lifelines>=0.29'\nimport sys; sys.path.append('../src')",
        "%%time\nimport tools",
    ]
    modules = local_modules(cells, tmp_path / "notes")
    assert list(modules) == ["shared.py", "tools.py"]
    assert needed_packages(cells, modules, tmp_path / "notes") == [
        "absent-package>=2",
        "lifelines>=0.29",
        "scikit-learn",
    ]
