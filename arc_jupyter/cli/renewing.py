"""`make record`: bringing a recording up to date, by asking a live model for only the replies that no longer fit.

Each try replays from the start, in a new study, with the replies that earlier tries paid for. So the
recording that comes out holds one clean run under today's code, however often it was interrupted.
It is for maintainers, so `arc` lacks it.
"""

import json
import shutil
import signal
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from typer import Argument, Option

from arc_jupyter.errors import ArcError, BadInput, as_argument, for_study
from arc_jupyter.journal.decisions import read_answers
from arc_jupyter.journal.files import read_record, write_whole
from arc_jupyter.journal.history import History, stage_number
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.progress import Event, Listener, unheard
from arc_jupyter.journal.recording import Recording, Replayer, folder_of, is_bundled, load_recording
from arc_jupyter.journal.steps import read_steps
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.pipeline.runner import Runner
from arc_jupyter.pipeline.session import Session
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.study import Study
from arc_jupyter.views.saved_notebook import save_notebook

_TRIES, _FINISHED = "tries", "study"


@dataclass(frozen=True)
class Renewal:
    kept: list[str]
    renewed: list[str]
    dropped: list[str]
    study: Path
    """The run that the recording now holds."""


@dataclass(frozen=True)
class Fit:
    other_prompts: list[str]
    """Steps whose reply answers another prompt than today's."""
    unknown_prompts: list[str]
    """Steps whose reply has no hash of its prompt."""
    stopped: str
    """Why the replay did not reach the end; empty if it did."""


def check_recording(name: str) -> Fit:
    """Replay it with no model, and compare the prompts."""
    recording, stopped = load_recording(name), ""
    with TemporaryDirectory() as scratch:
        study = Study(scratch, recording=name, save_notebook=False)
        replay = Replayer(study.directory, [recording], live=False, bundled=is_bundled(name))
        try:
            _run(study._session(), replay, unheard)
        except ArcError as error:
            stopped = error.message
    unknown = [step for step in replay.other_prompts if not recording.steps[step].get("prompt")]
    return Fit([step for step in replay.other_prompts if step not in unknown], unknown, stopped)


def renew_recording(
    name: str, work: Path, *, prompts: bool = False, start: str = "", again: str = "", listener: Listener = unheard
) -> Renewal:
    """`work` holds what has been paid for until the recording is written.

    With `prompts`, replies to other prompts than today's are renewed too. From the stage `start` on, no recorded
    reply is used, and from the stage `again` on, none that an earlier try paid for either.
    """
    file, work = folder_of(name) / "recording.json", work.absolute()
    recorded = load_recording(name)
    if not file.is_file():
        raise BadInput(
            f"{name} is a study, not a saved recording.", f"Save it: arc record {as_argument(file.parent)} FOLDER"
        )
    (work / _TRIES).mkdir(parents=True, exist_ok=True)
    with study_lock(work):
        tries = sorted((work / _TRIES).glob("[0-9]*"))
        folder = work / _TRIES / f"{int(tries[-1].name) + 1 if tries else 1:03}"
        session = Study(folder, recording=file.parent, live=True, save_notebook=False)._session()
        session.models.require()
        stages = list(session.manifest.stages)
        unwanted = {*_from(start, stages), *_from(again, stages)}
        for stage in _from(again, stages):
            for paid in work.glob(f"{_TRIES}/*/stages/[0-9][0-9]_{stage}"):
                shutil.rmtree(paid)
        usable = {step: result for step, result in recorded.steps.items() if step.partition("/")[0] not in unwanted}
        sources = [recorded.model_copy(update={"steps": usable}), *(_paid_for(path, recorded) for path in tries)]
        _run(session, Replayer(folder, sources, live=True, same_prompts_only=prompts), listener)

        fresh = _as_first_given(load_recording(str(folder)), sources)
        _require_portable(fresh, work)
        write_whole(
            file, read_record(file, Recording).model_copy(update={"steps": fresh.steps, "answers": fresh.answers})
        )
        shutil.rmtree(work / _FINISHED, ignore_errors=True)
        folder.rename(work / _FINISHED)
        shutil.rmtree(work / _TRIES)
    kept = [step for step, result in fresh.steps.items() if recorded.steps.get(step) == result]
    return Renewal(
        kept=kept,
        renewed=[step for step in fresh.steps if step not in kept],
        dropped=[step for step in recorded.steps if step not in fresh.steps],
        study=work / _FINISHED,
    )


def _run(session: Session, replay: Replayer, listener: Listener) -> None:
    run_sync(Runner(session, listener, replay).advance(lambda _: False, save_notebook))
    if decision := History(session.root).pending:
        error = decision.as_error()
        raise type(error)(f"{decision.reason} {for_study(error.message, session.root)}")


def _from(stage: str, stages: list[str]) -> list[str]:
    return stages[stage_number(stage, stages) - 1 :] if stage else []


def _paid_for(study: Path, recorded: Recording) -> Recording:
    """The live replies and the decisions of an earlier try."""
    steps: dict[str, dict[str, Any]] = {
        step.name: step.result | {"messages": []}
        for attempt in study.glob("stages/*/*")
        for step in read_steps(attempt)
        if step.kind == "model" and not step.result["replayed"]
    }
    return recorded.model_copy(update={"steps": steps, "answers": read_answers(study)})


def _as_first_given(run: Recording, sources: list[Recording]) -> Recording:
    """A replay journals a reply as free and replayed. The recording holds it as the model gave it."""
    given = {step: result for source in sources for step, result in source.steps.items()}
    steps = {step: given[step] if result.get("replayed") else result for step, result in run.steps.items()}
    return run.model_copy(update={"steps": steps})


def _require_portable(recording: Recording, work: Path) -> None:
    folders = {work, Path.cwd(), Path.home(), Path(sys.prefix), TEMPLATES.parent}
    own = [json.dumps(f"{folder}/")[1:-1] for folder in folders if len(folder.parts) > 1 and folder != Path("/usr")]
    parts = recording.steps | {
        f"{answer.stage_name}/answer": answer.model_dump(mode="json") for answer in recording.answers
    }
    for step, result in parts.items():
        if path := next((path for path in own if path in json.dumps(result)), None):
            raise ArcError(
                f"The recording was not written: {step} names {path}, a folder of this machine.",
                f"Keep the path out of that prompt, and renew with AGAIN={step.partition('/')[0]}.",
            )


def record(
    name: Annotated[str, Argument(help="A bundled recording's name, or a recording's folder.")],
    check: Annotated[bool, Option("--check", help="Only report what no longer fits. Needs no model.")] = False,
    prompts: Annotated[bool, Option("--prompts", help="Also renew replies whose prompt has changed.")] = False,
    start: Annotated[str, Option("--from", metavar="STAGE", help="Renew every reply from here on.")] = "",
    again: Annotated[str, Option(metavar="STAGE", help="The same, and forget what earlier tries got.")] = "",
    work: Annotated[Path, Option(help="Where paid replies wait until the end.")] = Path("runs/record"),
) -> None:
    """Ask the live model for the replies of a recording that no longer fit. Run it again to resume."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    label = folder_of(name).name
    try:
        if check:
            _report(name, label)
            return
        done = renew_recording(
            name, work / label, prompts=prompts, start=start, again=again, listener=partial(_show, label)
        )
    except ArcError as error:
        _say(label, f"NOT RENEWED. {error}\nWhat was paid for is kept: run this command again, in place of arc resume.")
        raise typer.Exit(error.exit_status) from None
    counts = f"{len(done.kept)} steps kept, {len(done.renewed)} renewed, {len(done.dropped)} dropped"
    _say(label, f"WRITTEN: {counts}. The run is in {done.study}")


def _report(name: str, label: str) -> None:
    fit = check_recording(name)
    if fit.other_prompts:
        _say(label, f"{len(fit.other_prompts)} replies answer another prompt: {', '.join(fit.other_prompts)}")
    if fit.unknown_prompts:
        _say(label, f"{len(fit.unknown_prompts)} replies have no hash of their prompt.")
    if fit.stopped:
        _say(label, fit.stopped)
    elif not fit.other_prompts and not fit.unknown_prompts:
        _say(label, "Every reply answers today's prompt.")


def _show(label: str, event: Event) -> None:
    if event.kind == "step_started" and event.live:
        _say(label, f"asking for {event.step}")
    elif event.kind == "stage_done":
        _say(label, f"✓ {event.stage}")
    elif event.kind == "note":
        _say(label, event.text)


def _say(label: str, text: str) -> None:
    """Each line names its recording, since several are renewed side by side."""
    print("".join(f"{label}: {line}\n" for line in text.splitlines()), end="", flush=True)


if __name__ == "__main__":
    typer.run(record)
