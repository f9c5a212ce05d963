"""Commands that messages offer are pasted as they stand, and must work on the study that the message is about."""

import ast
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer

import arc_jupyter
from arc_jupyter import ArcError, AwaitingDecision, Study, report
from arc_jupyter.api.estimate import _USUAL_INPUTS
from arc_jupyter.cli.main import app, main
from arc_jupyter.journal.history import History
from arc_jupyter.settings import load_settings
from arc_jupyter.workflows.catalog import process_for
from tests.support.model_server import serve_model
from tests.support.studies import new_study

COMMAND = re.compile(r"(?:^|[:`] *|\b(?:to|of) )(arc [a-z]+\b[^`)\n]*?)(?=[`)\n]|[.,] |\.?$)")


@pytest.fixture
def paste(monkeypatch, capsys, tmp_path):
    """Runs a command line in this process. Gives its exit status, and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def gate(tmp_path, model, monkeypatch):
    """A study that waits at stage 2, in a folder whose name needs quoting."""
    with serve_model(model) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        study = new_study(tmp_path / "Ada's study", model, pause_after=["2", "3"])
        study.run()
        yield study


@pytest.fixture(scope="module")
def made_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "runs.csv").write_text("condition,seed,accuracy\nridge,0,0.8\nridge,1,0.83\ntree,0,0.9\ntree,1,0.88\n")
    return report(folder / "runs.csv", folder / "report").directory


@pytest.fixture
def reported(made_report, tmp_path):
    return Study(shutil.copytree(made_report, tmp_path / "my report"))


def offered(printed):
    return [found for line in printed.splitlines() for found in COMMAND.findall(line.strip())]


def test_at_a_gate_a_person_can_read_redo_approve_and_go_on(gate, paste):
    status = f"arc status {shlex.quote(gate.directory.name)}"
    read, _, redo, more, go_on = offered(paste(status)[1])

    code, shown = paste(f"{read} --text")
    assert (code, "Which?" in shown, "question:" in shown, "study.decide" in shown) == (0, True, False, False)
    assert [read, *offered(shown)] == offered(paste(status)[1])
    assert "- question: Which?" in paste(f"{read} --yaml")[1]
    assert paste(more)[0] == 0
    assert offered(paste(redo)[1]) == [go_on]
    code, printed = paste(go_on)
    assert (code, gate.pending.attempt) == (3, 2)
    assert paste(offered(printed)[1])[0] == 0
    assert (paste(go_on)[0], gate.pending.stage) == (3, 3)


def test_a_terminal_gets_text_and_a_file_gets_yaml(gate, paste, monkeypatch):
    line = f"arc show {shlex.quote(gate.directory.name)}"
    assert "questions:" in paste(line)[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "Stage 2 of 23" in paste(line)[1]


@pytest.mark.parametrize("asked", ["status", "resume"])
def test_an_aborted_study_is_taken_up_again(gate, paste, asked):
    gate.decide(gate.pending.id, "abort")

    [remedy] = offered(paste(f"arc {asked} {shlex.quote(str(gate.directory))}")[1])

    assert (paste(remedy)[0], gate.pending.stage, gate.pending.attempt) == (3, 2, 2)


def test_a_failed_stage_goes_on(gate, paste, model):
    gate.decide(gate.pending.id, "approve")
    folder = shlex.quote(gate.directory.name)
    model.once("search-strategy", *["junk"] * 3)
    code, printed = paste(f"arc resume {folder}")
    assert (code, offered(printed)) == (1, offered(paste(f"arc status {folder}")[1]))

    assert (paste(offered(printed)[0])[0], gate.pending.stage) == (3, 3)


def test_an_error_in_python_names_the_folder_too(gate, paste):
    with pytest.raises(AwaitingDecision) as waiting:
        gate.step(3)
    assert paste(offered(str(waiting.value))[0])[0] == 0
    gate.rerun(2)
    gate.run()
    gate.decide(gate.pending.id, "abort")
    with pytest.raises(ArcError) as aborted:
        gate.run()

    assert (paste(offered(aborted.value.remedy)[0])[0], gate.pending.attempt) == (3, 3)


def test_a_damaged_output_is_made_again(reported, paste):
    (History(reported.directory)["write_report"].current.folder / "output.json").write_text("{")

    [remedy] = offered(paste("arc show 'my report' write_report")[1])

    assert (paste(remedy)[0], reported.verify().problems) == (0, [])


@pytest.mark.parametrize(
    "line", ["write 'my report' --dir new", "review 'my report' --dir new", "compare 'my report' 'my report'"]
)
def test_a_remedy_names_the_damaged_study_and_not_the_one_that_builds_on_it(reported, paste, line):
    (History(reported.directory).stages[0].current.folder / "output.json").write_text("{")

    [remedy] = offered(paste(f"arc {line}")[1])

    assert (paste(remedy)[0], reported.verify().problems) == (0, [])


@pytest.mark.parametrize("name", ["paper/paper.tex", "manuscript.md", "results.csv"])
def test_what_verify_offers_makes_the_study_verify(reported, paste, name):
    path = reported.directory / name
    path.write_text(path.read_text().replace("The conditions are", "The methods are") + "\n")

    [remedy] = offered(paste("arc verify 'my report'")[1])
    assert offered("\n".join(reported.verify().problems)) == [remedy]

    assert (paste(remedy)[0], reported.verify().problems) == (0, [])


def test_a_refused_export_names_the_stage_that_writes_in_this_workflow(reported, paste, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("arc_jupyter.pipeline.stages.publishing.judge_manuscript", lambda *_: Refusal)
        [remedy] = offered(paste("arc resume 'my report' --rerun export_publish")[1])

    assert (paste(remedy)[0], reported.status().state) == (0, "done")


class Refusal:
    problems = ("A claim is false.",)


def commands_in_the_source():
    """With X for each value that is filled in."""
    for path in Path(arc_jupyter.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        pieces = {id(piece) for node in nodes if isinstance(node, ast.JoinedStr) for piece in node.values}
        for node in nodes:
            if isinstance(node, ast.JoinedStr | ast.Constant) and id(node) not in pieces:
                text = "".join(
                    str(part.value) if isinstance(part, ast.Constant) else "X"
                    for part in getattr(node, "values", [node])
                )
                yield from ((path, command) for command in offered(text))


def test_every_command_that_the_source_names_exists_with_its_options():
    root = typer.main.get_command(app)
    context, found, unknown = root.make_context("arc", ["demo"]), list(commands_in_the_source()), []
    for file, line in found:
        _, name, *words = line.split()
        command = root.resolve_command(context, [name])[1] if name in root.commands else None
        if words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands.get(words[0])
        options = (
            {option for item in command.get_params(context) for option in (*item.opts, *item.secondary_opts)}
            if command
            else set()
        )
        if not command or {word for word in words if word.startswith("-")} - options:
            unknown.append((file, line))
    assert len(found) > 50
    assert unknown == []


def test_every_stage_that_a_remedy_names_is_one_of_its_own_workflow():
    named = [
        (path, stage) for path, line in commands_in_the_source() for stage in re.findall(r"--rerun ([a-z_]+)", line)
    ]
    assert len(named) >= 4
    for path, stage in named:
        workflow = path.parent.name if path.parent.parent.name == "workflows" else "research"
        assert stage in [each.name for each in process_for(workflow, load_settings(), _USUAL_INPUTS[workflow]).stages]
