"""What a user waits for: `python -m benchmarks.study [RECORDING]`. It needs two idle cores.

The study is the bundled demo, or another recording. It runs live, through both SDKs, against a loopback model that
gives the recorded replies at once.
"""

import asyncio
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz

import arc_jupyter
from arc_jupyter.api.starting import start_workflow
from arc_jupyter.journal.recording import Recording, load_recording
from arc_jupyter.models.provider import Request
from arc_jupyter.schema.calls import Exchange, Reply
from benchmarks.trials import HEAVY_TRIALS, harness_seconds, heavy, pool_seconds
from tests.support.model_server import serve_model

REPEATS = 3
LIBRARIES = "import pandas, scipy.stats, matplotlib.pyplot, typst, pydantic"
SMALL_FILE = "condition,seed,accuracy\n" + "".join(
    f"{name},{seed},{level + (seed * step % 5) / 100:.2f}\n"
    for name, level, step in (("ridge", 0.8, 1), ("lasso", 0.78, 2), ("forest", 0.88, 3))
    for seed in range(5)
)
# `arc`, with notes taken. Each drawing is noted by its bytes, so a figure that is drawn again is seen.
WATCHED_ARC = """
import atexit, hashlib, json, sys
from arc_jupyter.cli.main import main
from arc_jupyter.paper import figures
from arc_jupyter.sandbox import session
from arc_jupyter.sandbox.kernel.cells import Kernel

seen = {"drawings": [], "sandboxes": [], "cells": []}
open_backend, run_cell = session.open_backend, Kernel.run

def noting(draw):
    def noted(*arguments):
        drawn = draw(*arguments)
        seen["drawings"].append(hashlib.sha256(drawn).hexdigest())
        return drawn
    return noted

def noted_backend(spec, note):
    seen["sandboxes"].append(spec.sandbox)
    return open_backend(spec, note)

async def noted_cell(*arguments):
    run = await run_cell(*arguments)
    seen["cells"].append(run.seconds)
    return run

figures._as_pdf = noting(figures._as_pdf)
session.open_backend, Kernel.run = noted_backend, noted_cell
notes = open(sys.argv.pop(), "w")
atexit.register(lambda: print(json.dumps(seen), file=notes, flush=True))
main()
"""


class RecordedModel:
    """An endpoint never learns a step's name, so a first pass in this process ties each prompt to its reply."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.replies: dict[str, dict[str, Reply]] = {}

    async def complete(self, request: Request, _on_text: object) -> Reply:
        reply = Exchange.model_validate(self.recording.steps[request.step]).reply
        self.replies.setdefault(request.system, {})["\n".join(m.text for m in request.messages)] = reply
        return reply

    def answer(self, system: str, texts: list[str]) -> Reply:
        known = next(replies for start, replies in self.replies.items() if system.startswith(start))
        asked = "\n".join(texts)
        return known[asked if asked in known else max(known, key=lambda prompt: fuzz.ratio(prompt, asked))]


def covered(spans: Iterable[tuple[float, float]]) -> float:
    """The time that lies in at least one of the spans."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def seconds_of(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def best_in_turns(ours: Callable[[int], float], theirs: Callable[[], float]) -> str:
    mine, other = map(min, zip(*((ours(number), theirs()) for number in range(REPEATS)), strict=True))
    return f"{mine / other:.2f} ({mine:.1f} s over {other:.1f} s)"


def show(measure: str, target: str, result: str) -> None:
    print(f"{measure:60}{target:10}{result}", flush=True)


def measure_report(scratch: Path) -> None:
    (results := scratch / "results.csv").write_text(SMALL_FILE)
    ratio = best_in_turns(
        lambda number: seconds_of("-m", "arc_jupyter", "report", results, "--dir", scratch / f"report-{number}"),
        lambda: seconds_of("-c", LIBRARIES),
    )
    show("arc report on a small file, over importing its libraries", "<= 2", ratio)


def measure_trials() -> None:
    ratio = best_in_turns(
        lambda _: asyncio.run(harness_seconds(heavy, HEAVY_TRIALS, "bubblewrap")),
        lambda: pool_seconds(heavy, HEAVY_TRIALS),
    )
    show("Trials on two cores, over a bare pool of two", "1.02", ratio)


def measure_study(scratch: Path, recording: Recording) -> None:
    model, folder, notes = RecordedModel(recording), scratch / "timed", scratch / "notes.json"
    settings: dict[str, Any] = {**recording.settings, "mode": "full-auto", "sandbox": "bubblewrap"}
    settings["inputs"] = recording.inputs
    start_workflow(recording.workflow, scratch / "first", recording.topic, model=model, **settings).run()
    start_workflow(recording.workflow, folder, recording.topic, **settings)
    with serve_model(model) as server:
        os.environ.update(server.env)
        wall = seconds_of("-c", WATCHED_ARC, "resume", folder, notes)
    seen = json.loads(notes.read_bytes())
    calls = covered((entry.started, entry.ended or entry.started) for entry in server.log)
    each_trial = (json.loads(path.read_bytes())["result"]["seconds"] for path in folder.glob("trials/*.json"))
    trials, cells = sum(each_trial) / len(os.sched_getaffinity(0)), sum(seen["cells"])
    detail = f"of {wall:.1f} s; {len(server.log)} calls {calls:.1f} s, trials {trials:.1f} s, cells {cells:.1f} s"
    beyond = wall - calls - trials - cells
    show("A study's time beyond its model calls and its experiments", "<= 10 s", f"{beyond:.1f} s ({detail})")
    drawn = f"{len(seen['drawings'])} drawings of {len(set(seen['drawings']))} figures"
    show("Figures drawn, and sandboxes opened, in that study", "once", f"{drawn}; {len(seen['sandboxes'])} opened")


def main(scratch: Path, recording: str = "demo") -> None:
    os.environ.update(ARC_OFFLINE="1", ARC_HOME=str(scratch / "home"), ARC_MEMORY="0")
    # As an installation does. The libraries that we are compared with are compiled too.
    compileall.compile_dir(Path(arc_jupyter.__file__).parent, quiet=1)
    measure_report(scratch)
    measure_trials()
    measure_study(scratch, load_recording(recording))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), *sys.argv[1:])
