"""The command line, in real processes, with both SDKs over loopback HTTP."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
import typer
from typer.testing import CliRunner

from arc_jupyter.cli.main import app
from tests.support.answers.pipeline import sections
from tests.support.model_server import serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC, arc

OPTIONS = ("--library", LIBRARY, "--effort", "lite", "--sandbox", "none")
KEY = "sk-dummy-0123456789abcdef"


def status(directory):
    done = arc("status", directory, "--json")
    assert done.returncode == 0
    return json.loads(done.stdout)


def test_with_no_model_a_live_run_exits_2_and_names_the_ways_to_set_one(tmp_path):
    done = arc("run", TOPIC, "--dir", tmp_path)
    assert done.returncode == 2
    assert all(way in done.stderr for way in ("ARC_EXECUTOR", "anthropic:", "ollama:"))
    assert "Traceback" not in done.stderr


def test_a_failing_stage_exits_1_and_nothing_waits(tmp_path):
    with serve_model(ScriptedModel(scope="junk")) as server:
        done = arc("run", TOPIC, "--dir", tmp_path, *OPTIONS, env=server.env)
    assert done.returncode == 1
    assert "topic_init" in done.stderr
    assert status(tmp_path)["state"] == "failed"


def test_a_gate_exits_3_and_can_be_read_edited_and_approved(tmp_path):
    study = tmp_path / "study"
    with serve_model(ScriptedModel()) as server:
        assert arc("run", TOPIC, "--dir", study, "--set", "pause_after=2", *OPTIONS, env=server.env).returncode == 3
    decision = status(study)["decision"]
    assert decision["stage"] == 2
    (tmp_path / "edit.yaml").write_text(arc("show", study, 2).stdout.replace("Which?", "Which one?"))

    edited = arc("decide", study, decision["id"], "edit", "--file", tmp_path / "edit.yaml")

    assert "+- question: Which one?" in edited.stdout
    assert arc("decide", study, decision["id"], "approve").returncode == 2
    assert arc("decide", study, status(study)["decision"]["id"], "approve").returncode == 0
    assert status(study)["state"] == "ready"


@pytest.mark.slow
def test_killed_while_drafting_the_study_resumes_pays_nothing_twice_and_stores_no_key(tmp_path, arc_home):
    drafting, killed = threading.Event(), threading.Event()

    def slow_last_section(material):
        if len(model.asked("paper-section")) == 2:
            drafting.set()
            killed.wait(60)
        return sections()(material)

    model = ScriptedModel(paper_section=slow_last_section)
    with serve_model(model) as server:
        env = server.env | {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
        arguments = ("run", TOPIC, "--dir", tmp_path, "--mode", "full-auto", *OPTIONS)
        with subprocess.Popen(
            [sys.executable, "-m", "arc_jupyter", *map(str, arguments)], env=os.environ | env
        ) as first:
            assert drafting.wait(200)
            first.send_signal(signal.SIGKILL)
        killed.set()
        before = len(model.calls)
        assert status(tmp_path)["state"] == "ready"
        done = arc(*arguments, env=env)

    assert done.returncode == 0, done.stderr
    again = Counter(call.skill for call in model.calls[before:])
    assert again["paper-section"] == 1
    assert not again.keys() & {"scope", "hypotheses", "code-file", "findings", "paper-outline"}
    assert arc("record", tmp_path, tmp_path / "recording").returncode == 0
    files = [path for folder in (tmp_path, arc_home) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
    assert KEY not in done.stdout + done.stderr

    assert arc("verify", tmp_path).returncode == 0
    (tmp_path / "results.csv").write_text("condition,dataset,seed,metric,value\n")
    stale = arc("verify", tmp_path)
    assert (stale.returncode, "results.csv was changed" in stale.stdout) == (1, True)
    assert "numbers were not checked" in stale.stdout


def test_json_stays_json_on_a_terminal_that_knows_only_ascii(tmp_path):
    (tmp_path / "results.csv").write_text("condition,seed,accuracy\nridge,0,0.8\nridge,1,0.9\n")
    (tmp_path / "±.md").write_text("Ridge has an accuracy of 0.85 ± 0.07.", encoding="utf-8")

    done = arc("audit", "±.md", "--results", "results.csv", "--json", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})

    assert "±" in json.loads(done.stdout)["paper"]


@pytest.mark.parametrize("command", ["status", "resume", "verify"])
def test_a_folder_that_holds_no_study_exits_2(tmp_path, command):
    done = arc(command, tmp_path)
    assert (done.returncode, "holds no study" in done.stderr) == (2, True)


def test_doctor_says_what_is_missing_and_reads_the_library_that_a_run_would_get(tmp_path):
    (tmp_path / "scan.pdf").write_text("no PDF")
    done = arc("doctor", "--library", LIBRARY, "--library", tmp_path)
    assert re.search(r"Your library has [1-9]\d* papers.\s+scan.pdf was left out", done.stdout)
    assert done.returncode == 0, done.stderr
    assert "No model is set" in done.stdout
    assert "Typst builds PDFs" in done.stdout


def test_every_command_loads_and_its_help_names_no_python_type():
    root = typer.main.get_command(app)
    pages = [[]]
    for name in list(root.commands):
        command = root.resolve_command(typer.Context(root), [name])[1]
        pages += [[name], *([name, inner] for inner in getattr(command, "commands", ()))]
    assert ["wiki", "link"] in pages

    for words in pages:
        shown = CliRunner().invoke(app, [*words, "--help"])
        assert (shown.exit_code, re.findall(r"<\w[^>]*>|\{\w+\}", shown.output)) == (0, []), words
