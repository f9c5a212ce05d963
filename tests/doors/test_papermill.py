"""Templates, stage-by-stage runs and batches, in real kernels."""

import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from functools import partial

import nbformat
import pytest
from papermill import execute_notebook

from arc_jupyter import BadInput, Study, batch
from arc_jupyter.api.batch import read_entries
from arc_jupyter.api.papermill import execute_template, replacing_run
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.settings import load_settings
from arc_jupyter.workflows.catalog import process_for
from tests.support.model_server import serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC, arc, new_study


@pytest.fixture
def server(monkeypatch):
    with serve_model(ScriptedModel()) as served:
        for name, value in (served.env | {"ARC_SAVE_NOTEBOOK": "0"}).items():
            monkeypatch.setenv(name, value)
        yield served


def papermill(output, **parameters):
    options = [part for name, value in parameters.items() for part in ("-p", name, str(value))]
    command = [sys.executable, "-m", "papermill", TEMPLATES / "study.ipynb", output, *options]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


def test_the_template_has_a_cell_for_every_stage():
    cells = nbformat.read(TEMPLATES / "study.ipynb", 4).cells[3:-1]
    assert [(cell.metadata.arc_stage, cell.source) for cell in cells if cell.cell_type == "code"] == [
        (stage.name, f'study.step("{stage.name}")') for stage in process_for("research", load_settings(), {}).stages
    ]


def test_braces_in_a_folder_are_not_taken_for_parameters(tmp_path, monkeypatch):
    monkeypatch.setattr("papermill.execute_notebook", partial(execute_notebook, prepare_only=True))
    output = tmp_path / "{run} {directory}" / "stage.ipynb"

    assert execute_template("stage", output, {"directory": "study"}) == ""
    assert 'directory = "study"' in "".join(cell.source for cell in nbformat.read(output, 4).cells)


def test_plain_papermill_stops_at_a_gate_and_finishes_when_run_again(tmp_path, server):
    study = new_study(tmp_path / "study", pause_after="9")

    waiting = papermill(tmp_path / "first.ipynb", topic=TOPIC, directory=study.directory)
    assert (waiting.returncode, "AwaitingDecision" in waiting.stderr) == (1, True)
    study.decide(study.pending.id, "approve")
    done = papermill(tmp_path / "second.ipynb", topic=TOPIC, directory=study.directory)

    assert (done.returncode, study.status().state) == (0, "done")
    assert len(server.model.asked("scope")) == 1
    assert server.env["OPENAI_API_KEY"] not in (tmp_path / "second.ipynb").read_text()


def test_a_failing_stage_fails_papermill(tmp_path, server, monkeypatch):
    monkeypatch.setenv("ARC_LIBRARY", str(LIBRARY))
    monkeypatch.setenv("ARC_SANDBOX", "none")
    server.model.answers["scope"] = "junk"
    failed = papermill(tmp_path / "out.ipynb", topic=TOPIC, directory=tmp_path / "study")
    assert (failed.returncode, "topic_init" in failed.stderr) == (1, True)


@pytest.mark.slow
def test_stage_by_stage_leaves_a_notebook_for_each_attempt(tmp_path, server):
    study = new_study(tmp_path, pause_after="2")
    assert arc("stages", "--dir", tmp_path).returncode == 3
    study.decide(study.pending.id, "guide", "Ask about variance.")
    assert arc("stages", "--dir", tmp_path).returncode == 3

    notebooks = sorted((tmp_path / "notebooks").iterdir())
    assert [path.stem for path in notebooks] == ["01_topic_init_1", "02_problem_decompose_1", "02_problem_decompose_2"]
    assert "Which?" in notebooks[-1].read_text()


def test_one_failure_does_not_stop_a_batch_and_a_rerun_resumes(tmp_path, server):
    rows = [f"{name};{name} topic;lite;none;{LIBRARY};3" for name in ("good", "bad")]
    (tmp_path / "batch.csv").write_text("\n".join(["Name;Topic;Effort;Sandbox;Library;Pause after", "", *rows]))
    scope = server.model.answers["scope"]
    server.model.answers["scope"] = lambda material: "junk" if material["topic"] == "bad topic" else scope

    first = arc("batch", tmp_path / "batch.csv", "--dir", tmp_path / "out")
    assert first.returncode == 1, first.stderr
    assert "topic_init" in (tmp_path / "out/summary.ipynb").read_text()
    server.model.answers["scope"] = scope
    table = batch(tmp_path / "batch.csv", tmp_path / "out")

    assert table[["state", "stages_done"]].to_numpy().tolist() == [["awaiting_input", 3]] * 2
    assert len(server.model.asked("questions")) == 2
    assert sorted(path.name for path in (tmp_path / "out/notebooks").iterdir()) == ["bad.ipynb", "good.ipynb"]


@pytest.mark.slow
def test_a_batch_on_dask_sends_its_files_and_brings_the_study_back(tmp_path, server):
    from distributed import LocalCluster

    (tmp_path / "refs.bib").write_bytes(LIBRARY.read_bytes())
    (tmp_path / "batch.yaml").write_text("- {name: far, topic: Which estimator, library: refs.bib, pause_after: 4}")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        table = batch(tmp_path / "batch.yaml", tmp_path / "out", scheduler=cluster.scheduler_address)

    study = Study(tmp_path / "out/studies/far")
    assert table.loc["far", "state"] == "awaiting_input"
    assert len(study.show(4).output.papers) == 6
    assert study.settings.library == [tmp_path / "refs.bib"]
    assert str(tmp_path / "out") not in (tmp_path / "out/notebooks/far.ipynb").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("on_dask", [False, True])
def test_an_interrupt_stops_a_batchs_studies_and_keeps_their_work(tmp_path, server, on_dask):
    from distributed import LocalCluster

    over, questions = threading.Event(), server.model.answers["questions"]

    def interrupting(_material):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        over.wait(60)
        return questions

    server.model.answers["questions"] = interrupting
    (tmp_path / "batch.yaml").write_text(f"defaults: {{library: {LIBRARY}, pause_after: 4}}\nstudies: [One, Two]")
    with ExitStack() as stack:
        stack.callback(over.set)
        options = {"jobs": 1}
        if on_dask:
            cluster = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
            options = {"jobs": 2, "scheduler": stack.enter_context(cluster).scheduler_address}
        with pytest.raises(KeyboardInterrupt):
            batch(tmp_path / "batch.yaml", tmp_path / "out", **options)

    assert [call.skill for call in server.model.calls] == ["scope", "questions"]
    assert "problem_decompose" in [Study(root).next_stage for root in (tmp_path / "out/studies").iterdir()]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("studies: []", "lists 0 studies"),
        ("- effort: lite", "has no topic"),
        ("- Same\n- Same", "would share the folder"),
        ("topics: [A]", "must hold a list of studies"),
        ("- [unclosed", "not valid YAML"),
    ],
)
def test_a_batch_file_that_cannot_be_used_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "batch.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_entries(tmp_path / "batch.yaml")


def test_a_batch_table_keeps_a_last_row_that_has_only_a_topic(tmp_path):
    (tmp_path / "batch.csv").write_text("topic,sandbox,seeds\nShort,none,3\nAlso short,none,4\nA much longer one,,\n")
    settings = [entry.settings for entry in read_entries(tmp_path / "batch.csv")]
    assert settings == [{"sandbox": "none", "seeds": 3}, {"sandbox": "none", "seeds": 4}, {}]


@pytest.mark.parametrize("edit", ["", "print(directory)"])
def test_a_run_that_nothing_records_is_kept_only_if_it_was_edited(tmp_path, edit):
    path = tmp_path / "summary.ipynb"
    notebook = execute_notebook(TEMPLATES / path.name, path, {"directory": str(tmp_path)}, prepare_only=True)
    notebook.cells[2].source += edit
    nbformat.write(notebook, path)
    with replacing_run(tmp_path, path, "summary"):
        path.write_text("{}")
    assert (tmp_path / "kept" / path.name).exists() == bool(edit)
