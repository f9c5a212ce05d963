"""Run a batch of trials, each in a process of its own, and write a line of JSON as each one ends.

The experiment is imported once and then forked, so a trial starts quickly and inherits nothing from another.
Whatever the experiment prints goes to a log, never to the stream that carries results.
"""

from __future__ import annotations

import errno
import gc
import importlib
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from trials import DatasetCase, NotAResult, Parameters, Report

LOG_BYTES = 4000
# A signal about the last trial's excess may still be on its way, and must not hit the next.
SETTLE_SECONDS = 0.3
HARNESS = Path(__file__).parent
MOUNTS = HARNESS.parent
CODE = MOUNTS / "job" / "code"
SCRATCH = Path.cwd()
# limits.py sends these signals for as long as a limit is passed.
LIMITS = {
    signal.SIGUSR1: "The trial passed the sandbox's limit on disk space (the setting disk_mb).",
    signal.SIGUSR2: "The trial passed the sandbox's limit on processes and threads (the setting max_processes).",
}


class OutOfTime(BaseException):
    """Not an Exception, so that the experiment's own handlers let it through."""


def failure(error: BaseException) -> dict[str, Any]:
    if isinstance(error, NotAResult):
        return {"status": "no_metrics", "error": str(error)}
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith((str(HARNESS), "<frozen"))]
    text = "".join(trace.format()).replace(f"{CODE}/", "")
    if isinstance(error, OSError) and error.errno == errno.EFBIG:
        text += LIMITS[signal.SIGUSR1]
    exhausted = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return {"status": "out_of_memory" if exhausted else "crashed", "error": text[-2 * LOG_BYTES :]}


def death(wait_status: int) -> dict[str, Any]:
    code = os.waitstatus_to_exitcode(wait_status)
    if code == -signal.SIGKILL:
        return {"status": "out_of_memory", "error": "The trial was killed for passing the sandbox's memory limit."}
    cause = f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
    return {"status": "crashed" if code else "no_metrics", "error": f"The trial {cause} before trial() returned."}


def log_to(path: Path) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def tail(path: Path) -> str:
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - LOG_BYTES))
        return file.read(LOG_BYTES).decode(errors="replace")
    return ""


def seed_everything(seed: int) -> None:
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


class Supervisor:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.stop_at = time.monotonic() + job["stop_after"]
        self.results = os.fdopen(os.dup(1), "w")
        self.waiting = deque(range(len(job["trials"])))
        self.running: dict[int, tuple[int, float]] = {}
        self.crowded_out: dict[int, dict[str, Any]] = {}
        """Trials that passed a shared limit beside others, and so may not be to blame."""
        self.stopped: dict[int, tuple[str, bool]] = {}
        """Of each process that was killed at a limit: why, and whether it ran beside others."""

    def run(self) -> None:
        log_to(SCRATCH / "import.log")
        signal.signal(signal.SIGALRM, self.ring)
        signal.setitimer(signal.ITIMER_REAL, self.job["seconds"])
        try:
            trial = self.load()
        except OutOfTime:
            self.fail_all({"status": "timeout", "error": "Importing experiment.py took the whole time budget."})
        except BaseException as error:  # noqa: BLE001 - whatever the experiment raises is its result
            self.fail_all(failure(error))
        else:
            for number in LIMITS:
                signal.signal(number, self.make_room)
            try:
                self.work(trial, self.job["workers"])
                self.retry_alone(trial)
                signal.alarm(0)
            except OutOfTime:
                for pid in list(self.running):
                    self.finish(pid, {"status": "timeout", "error": "The trial was still running at the deadline."})
        for outcome in self.crowded_out.values():
            self.send(outcome)
        self.results.close()

    def ring(self, *_: object) -> NoReturn:
        raise OutOfTime

    def make_room(self, number: int, _: object) -> None:
        for pid in self.running:
            self.stopped.setdefault(pid, (LIMITS[signal.Signals(number)], len(self.running) > 1))
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)

    def load(self) -> Callable[..., Any]:
        del sys.modules["trials"]  # the experiment may have a module of that name
        sys.path[0] = str(CODE)
        os.environ.update({name: text.replace("{prefix}", sys.prefix) for name, text in self.job["variables"].items()})
        for name in self.job["preload"]:
            with suppress(ImportError):  # the trial that needs it will say so
                importlib.import_module(name)
        seed_everything(0)
        trial: Callable[..., Any] = importlib.import_module("experiment").trial
        seed_everything(0)  # loads numpy.random once, not in every trial
        gc.freeze()
        return trial

    def fail_all(self, outcome: dict[str, Any]) -> None:
        signal.alarm(0)
        for index in self.waiting:
            self.send({**outcome, "index": index, "log": tail(SCRATCH / "import.log")})

    def retry_alone(self, trial: Callable[..., Any]) -> None:
        while self.crowded_out and time.monotonic() < self.stop_at:
            self.waiting.append(self.crowded_out.popitem()[0])
            self.work(trial, 1)

    def work(self, trial: Callable[..., Any], workers: int) -> None:
        while self.waiting or self.running:
            if self.waiting and len(self.running) < workers and not self.stopped:
                self.start(trial, self.waiting.popleft())
                continue
            pid, wait_status = os.wait()
            if pid in self.running:
                # The alarm must not cut a result's line in two.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
                report = SCRATCH / f"{self.running[pid][0]}.json"
                self.finish(pid, json.loads(report.read_bytes()) if report.exists() else death(wait_status))
                signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])

    def start(self, trial: Callable[..., Any], index: int) -> None:
        if time.monotonic() >= self.stop_at:
            self.send({"index": index, "status": "not_run", "error": "The time budget ran out before its turn."})
        elif pid := os.fork():
            self.running[pid] = index, time.monotonic()
        else:
            try:
                self.be_trial(trial, index)
                os._exit(0)
            finally:
                os._exit(1)

    def be_trial(self, trial: Callable[..., Any], index: int) -> None:
        os.setpgid(0, 0)
        os.close(self.results.fileno())
        for number in (signal.SIGALRM, *LIMITS):
            signal.signal(number, signal.SIG_DFL)
        with suppress(OSError):  # where the kernel ends a process for want of memory, let it be a trial
            Path("/proc/self/oom_score_adj").write_text("1000")
        folder = SCRATCH / str(index)
        folder.mkdir()
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = str(folder)  # so that temporary files go with the trial
        log_to(SCRATCH / f"{index}.log")
        try:
            outcome = self.measure(trial, self.job["trials"][index])
        except BaseException as error:  # noqa: BLE001 - whatever the experiment raises is its result
            outcome = failure(error)
        partial = SCRATCH / f"{index}.partial"
        partial.write_text(json.dumps(outcome))
        partial.replace(partial.with_suffix(".json"))

    def measure(self, trial: Callable[..., Any], spec: dict[str, Any]) -> dict[str, Any]:
        condition = Parameters(spec["condition"], {**self.job["conditions"][spec["condition"]], **spec["factors"]})
        files = {name: MOUNTS / path for name, path in spec["files"].items()}
        dataset = self.job["datasets"][spec["dataset"]]
        params = {**dataset["params"], **spec["factors"]}
        case = DatasetCase(spec["dataset"], params, files, dataset["facts"], self.stop_at)
        case._design = self.job["design"]
        seed_everything(spec["seed"])
        report = Report(case, spec["within"])
        report.add(trial(condition, case, spec["seed"]))
        return {
            "status": "done",
            "touched_data": case._touched if files else None,
            "stopped_early": case._told_to_stop,
            **report.content(self.job["metrics"]),
        }

    def finish(self, pid: int, outcome: dict[str, Any]) -> None:
        index, started = self.running.pop(pid)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        log = SCRATCH / f"{index}.log"
        outcome = {**outcome, "index": index, "seconds": round(time.monotonic() - started, 4), "log": tail(log)}
        is_crowded = outcome["status"] == "out_of_memory" and bool(self.running)
        if (stop := self.stopped.pop(pid, None)) and outcome["status"] != "done":
            outcome["status"], (outcome["error"], is_crowded) = "crashed", stop
        if is_crowded:
            self.crowded_out[index] = outcome
        else:
            self.send(outcome)
        log.unlink(missing_ok=True)
        log.with_suffix(".json").unlink(missing_ok=True)
        shutil.rmtree(SCRATCH / str(index), ignore_errors=True)
        if stop:
            time.sleep(SETTLE_SECONDS)

    def send(self, outcome: dict[str, Any]) -> None:
        print(json.dumps(outcome), file=self.results, flush=True)


if __name__ == "__main__":
    Supervisor(json.loads((MOUNTS / "job" / "job.json").read_bytes())).run()
    os._exit(0)  # threads and exit handlers that the experiment left are not waited for
