"""Reading where a study stands, and steering it: `arc status`, `show`, `decide`, `edit` and `discuss`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import yaml
from typer import Argument, Option

from arc_jupyter.cli.options import Folder, Json
from arc_jupyter.cli.progress import console, print_outlook
from arc_jupyter.errors import BadInput, for_study
from arc_jupyter.journal.decisions import Answer
from arc_jupyter.journal.files import as_yaml
from arc_jupyter.journal.history import History
from arc_jupyter.journal.status import read_status
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.study import Study
from arc_jupyter.views.wording import label, words
from arc_jupyter.workflows.opening import notice_for

_STYLES = {"done": "green", "failed": "red", "running": "cyan", "stale": "yellow", "awaiting_input": "bold cyan"}
StageName = Annotated[str, Argument(help="The stage's name or number.")]
_EDITED = "The edited output, as YAML or JSON. Start from: arc show DIR STAGE --yaml"


def status(directory: Folder, as_json: Json = False) -> None:
    """Show where a study stands. Exits 0 for any study that it can read."""
    current = read_status(directory.absolute())
    current.notice = notice_for(current.directory)
    if as_json:
        print(current.model_dump_json(indent=2))
        return
    console.print(f"{current.topic}\n{label(current.state)}", style="bold")
    for stage in current.stages:
        again = f" ({stage.attempts} attempts)" if stage.attempts > 1 else ""
        line = f"{stage.number:3} {stage.name:22} {words(stage.state)}{again}"
        console.print(line, style=_STYLES.get(stage.state, "dim"))
    if current.notice:
        console.print(current.notice, style="yellow")
    print_outlook(current)


def show(
    directory: Folder,
    stage: Annotated[str | None, Argument(help="A name or number. Default: the last stage with a result.")] = None,
    attempt: Annotated[int | None, Option(help="An earlier attempt.")] = None,
    in_yaml: Annotated[
        bool | None, Option("--yaml/--text", help="Default: text in a terminal, else YAML.", show_default=False)
    ] = None,
    unfold: Annotated[bool, Option("--all", help="Text, with the folded parts too, such as code.")] = False,
) -> None:
    """Read a stage's result. To change it, save its --yaml and hand that to `arc decide` or `arc edit`."""
    study = Study(directory)
    result = study.show(stage or _last_with_output(study), attempt)
    if in_yaml is None and not (unfold or sys.stdout.isatty()):
        # Scripts rely on `arc show DIR STAGE > edit.yaml`.
        in_yaml = True
        print("This is YAML, since it goes to no terminal. To read the stage, add --text.", file=sys.stderr)
    if in_yaml:
        _print_yaml(result)
        return
    from arc_jupyter.cli.terminal_view import as_terminal_text
    from arc_jupyter.views.static import stage_view

    console.print(as_terminal_text(stage_view(result), unfold=unfold), soft_wrap=False)
    if result.decision or result.state == "pending":
        console.print()
        print_outlook(study.status(), is_read=bool(result.decision))


def _last_with_output(study: Study) -> str:
    stages = History(study.directory).stages
    return next((at for at in reversed(stages) if at.current and at.current.has_output), stages[0]).name


def _print_yaml(result: StageResult) -> None:
    if result.output is None:
        raise BadInput(
            f"Stage {result.number} ({result.name}) has no output: it is {words(result.state)}.",
            "See where the study stands: arc status DIR",
        )
    for note in result.notes:
        print("#", *for_study(note, result.history.root).split())
    print(as_yaml(result.output), end="")


def decide(
    directory: Folder,
    decision_id: Annotated[str, Argument(metavar="ID", help="As `arc status` shows it.")],
    action: Annotated[str, Argument(help="approve, reject, guide, edit, rollback or abort.")],
    text: Annotated[str, Option("--reason", "--text", "-m", help="Your reason or guidance.")] = "",
    file: Annotated[Path | None, Option(exists=True, dir_okay=False, help=_EDITED)] = None,
    to: Annotated[str | None, Option(metavar="STAGE", help="Where a rollback returns to.")] = None,
    scripted: Annotated[bool, Option("--scripted", help="Log the answer as a script's, not a person's.")] = False,
) -> None:
    """Answer the decision that a study waits for. Runs nothing: `arc resume` does.

    approve   goes on. With -m, your words guide the later stages.
    guide     does this stage again, as -m says.
    reject    goes back to where the work began, for the reason in -m.
    edit      takes --file as the stage's output, and waits again.
    rollback  returns to the stage named by --to.
    abort     ends the study.
    """
    if action in ("guide", "reject") and not text.strip():
        remedy = f'arc decide DIR {decision_id} {action} -m "WHAT TO CHANGE"'
        raise BadInput(f"To {action}, say what should change.", remedy)
    study = Study(directory)
    edited = _read_edit(file, pending.stage if (pending := study.pending) else "STAGE") if file else None
    answer = study.decide(decision_id, action, text, edited=edited, to=to, by="scripted" if scripted else "human")
    _report(study, answer)


def edit(
    directory: Folder,
    stage: StageName,
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help=_EDITED)],
) -> None:
    """Replace a finished stage's output, after checking it. Later stages become stale."""
    study = Study(directory)
    _report(study, study.edit(stage, _read_edit(file, stage)))


def discuss(
    directory: Folder,
    stage: StageName,
    question: Annotated[str, Argument(help="What you want to know.")],
    role: Annotated[str, Option(help="One role of the stage's debate.")] = "",
) -> None:
    """Ask the model about a stage's result. Changes nothing."""
    console.print(Study(directory).discuss(stage, question, role=role))


def _read_edit(file: Path, stage: str | int) -> dict[str, Any]:
    remedy = f"Start from the present output: arc show DIR {stage} --yaml"
    try:
        content = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise BadInput(f"{file} is neither YAML nor JSON: {error}", remedy) from None
    if not isinstance(content, dict):
        raise BadInput(f"{file} does not hold a stage's output.", remedy)
    return content


def _report(study: Study, answer: Answer) -> None:
    if answer.diff:
        console.print(answer.diff)
    console.print(f"Recorded: {answer.action} at {answer.stage_name}.")
    print_outlook(study.status())
