"""Phase 2: trials are keyed, grouped into sandboxes, and run within a time budget."""

import asyncio
import json
import math
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest, file_digest, write_whole
from arc_jupyter.journal.progress import Event
from arc_jupyter.sandbox.backend import HARNESS, KILLED, TIMED_OUT, Backend, Job, Limits
from arc_jupyter.sandbox.data import Data
from arc_jupyter.sandbox.environment import Environment
from arc_jupyter.sandbox.trial_reports import HarnessLine, Refusal, accepted_rows
from arc_jupyter.sandbox.trials import PlannedTrial, TrialStore, design_of
from arc_jupyter.schema.evidence import Project, Provenance, TrialResult, TrialStatus
from arc_jupyter.schema.plan import Parameter, Sweep

# The harness ends trials at the deadline and reports them; the backend's own deadline is the backstop.
GRACE_SECONDS = 5
# Results of one version of this code are never mixed with those of another.
_MEASURING_CODE = (*sorted(HARNESS.glob("*.py")), HARNESS.with_name("splits.py"), HARNESS.with_name("scorers.py"))
STOP_FRACTION = 0.8
MAX_NON_FINITE = 5
# Enough to even out slow trials and to lose little with a worker; few enough to repay starting a sandbox.
BATCHES_PER_WORKER = 4
MAX_REPORT_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Experiment:
    """Everything that decides what a trial gives."""

    project: Project
    plan: Sweep
    backend: Backend
    environment: Environment
    data: Mapping[str, Data]
    variables: Mapping[str, str]

    @property
    def data_hashes(self) -> dict[str, str]:
        return {name: data.sha256 for name, data in self.data.items() if data.sha256}

    def key(self, trial: PlannedTrial) -> str:
        if trial.condition not in self._conditions or trial.dataset not in self._datasets:
            raise BadInput(f"The plan has no trial of {trial.condition} on {trial.dataset}.", "Check the names.")
        condition, dataset = self._conditions[trial.condition], self._dataset_keys[trial.dataset]
        return digest(self._shared_key, condition, dataset, trial, self._factors(trial))[:32]

    def batches(self, planned: Sequence[PlannedTrial], size: int) -> list[list[PlannedTrial]]:
        """One seed's training rows are another's test rows, so a split with withheld labels has its own sandbox."""
        groups: dict[tuple[str, int] | None, list[PlannedTrial]] = {}
        for trial in planned:
            split = (trial.dataset, trial.seed) if trial.dataset in self.withheld else None
            groups.setdefault(split, []).append(trial)
        return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]

    def lay_out(self, planned: Sequence[PlannedTrial], folder: Path) -> list[dict[str, Any]]:
        """Write the code and the splits of a batch, and describe its trials."""
        for source in self.project.files:
            path = PurePosixPath(source.path)
            if path.is_absolute() or ".." in path.parts or not path.parts:
                raise BadInput(f"The experiment's file {source.path!r} lies outside its folder.", "Rename it.")
            write_whole(folder / "code" / path, source.text)
        files = {}
        for number, (dataset, seed) in enumerate(dict.fromkeys((trial.dataset, trial.seed) for trial in planned)):
            files[dataset, seed] = self.data[dataset].files
            if labelled := self.data[dataset].labelled:
                labelled.write(seed, folder / str(number), tables=self._uses_tables)
                files[dataset, seed] = {f.stem: f"job/{number}/{f.name}" for f in (folder / str(number)).iterdir()}
        return [
            trial.fields() | self._factors(trial) | {"files": files[trial.dataset, trial.seed]} for trial in planned
        ]

    def job(self, trials: list[dict[str, Any]], folder: Path, workers: int, stop_after: float, seconds: float) -> Job:
        datasets = {trial["dataset"] for trial in trials}
        has_data = any(trial["files"] for trial in trials)
        order = {
            "trials": trials,
            "conditions": self._conditions,
            "datasets": {name: {"params": self._datasets[name], "facts": self.data[name].facts} for name in datasets},
            "design": design_of(self.plan),
            "metrics": [metric.name for metric in self.plan.metrics],
            "preload": (["numpy", "pandas"] if self._uses_tables else ["numpy"]) if has_data else [],
            "variables": self.variables,
            "workers": workers,
            "stop_after": stop_after,
            "seconds": seconds,
        }
        write_whole(folder / "job.json", json.dumps(order))
        mounts = {mount: path for name in datasets for mount, path in self.data[name].mounts.items()}
        mounts |= {"job": folder, **self.environment.mounts}
        limit = seconds + GRACE_SECONDS
        return Job("harness/supervise.py", limit, mounts=mounts, gpu=self.plan.needs_gpu, workers=workers)

    def _factors(self, trial: PlannedTrial) -> dict[str, Any]:
        """As the trial's parameters: its own level of a factor, or all levels of one that varies within it."""
        inner = {f.name: f.levels for f in self.plan.factors_of(trial.condition, trial.dataset, within_trial=True)}
        return {"factors": dict(trial.levels) | inner, "within": list(inner)}

    def _params(self, own: Iterable[Parameter]) -> dict[str, Any]:
        return {parameter.name: parameter.value for parameter in (*self.plan.parameters, *own)}

    @cached_property
    def _conditions(self) -> dict[str, dict[str, Any]]:
        return {condition.name: self._params(condition.parameters) for condition in self.plan.conditions}

    @cached_property
    def _datasets(self) -> dict[str, dict[str, Any]]:
        return {dataset.name: self._params(dataset.parameters) for dataset in self.plan.datasets}

    @cached_property
    def _uses_tables(self) -> bool:
        """Writing tables as text is slow, and most code reads only the arrays."""
        return any("table" in source.text or "DataFrame" in source.text for source in self.project.files)

    @cached_property
    def withheld(self) -> set[str]:
        """The data sets whose test labels no sandbox holds.

        scikit-learn carries the bundled labels into every sandbox, and a user's code base may carry their table.
        """
        if self.backend.isolation == "unisolated":
            return set()
        carried = {PurePosixPath(source.path).name for source in self.project.files}
        return {
            dataset.name
            for dataset in self.plan.datasets
            if dataset.supervised
            and dataset.origin != "bundled"
            and PurePosixPath(dataset.location).name not in carried
        }

    @cached_property
    def _dataset_keys(self) -> dict[str, str]:
        return {
            d.name: digest(self.data[d.name].sha256, d.supervised, d.resampling, self._datasets[d.name])
            for d in self.plan.datasets
        }

    @cached_property
    def _shared_key(self) -> str:
        return digest(
            sorted((source.path, source.text) for source in self.project.files),
            [file_digest(path) for path in _MEASURING_CODE],
            (self.backend.isolation, self.backend.identity, self.environment.inventory.python),
            self.environment.packages,
            sorted((metric.name, metric.scorer) for metric in self.plan.metrics),
            self.variables,
            self.plan.needs_gpu,
        )


class _TooManyNonFinite(Exception):
    """Ends the pass and every sandbox in it."""


class Pass:
    """One pass over some trials. Those that the store holds are not run again."""

    def __init__(
        self, experiment: Experiment, store: TrialStore, planned: Sequence[PlannedTrial], budget: float
    ) -> None:
        self.experiment = experiment
        self.store = store
        self.keys = {trial: experiment.key(trial) for trial in planned}
        self.results = {trial: result for trial, key in self.keys.items() if (result := store.get(key))}
        self.non_finite = sum(result.status == "non_finite" for result in self.results.values())
        self.stop_at = time.monotonic() + budget * STOP_FRACTION
        self.deadline = time.monotonic() + budget

    async def run(self, workers: int, *, spread: bool) -> list[TrialResult]:
        """`spread` gives each worker sandboxes of its own, as a cluster needs; otherwise workers share them."""
        self._announce()
        reason = "The time budget ran out before its turn."
        if waiting := [trial for trial in self.keys if trial not in self.results]:
            try:
                self._check_stability()
                size = math.ceil(len(waiting) / (workers * BATCHES_PER_WORKER)) if spread else len(waiting)
                batches = deque(self.experiment.batches(waiting, size))
                await self._run_batches(batches, min(workers, len(batches)) if spread else workers)
            except _TooManyNonFinite:
                reason = f"The run was aborted after {MAX_NON_FINITE} trials gave non-finite values."
        return [self.results.get(trial) or self._result(trial, "not_run", reason) for trial in self.keys]

    async def _run_batches(self, batches: deque[list[PlannedTrial]], workers: int) -> None:
        async def lane(share: int) -> None:
            while batches and time.monotonic() < self.stop_at:
                await self._run_batch(batches.popleft(), share)

        count = min(workers, len(batches))
        try:
            async with asyncio.TaskGroup() as lanes:
                for number in range(count):
                    lanes.create_task(lane(len(range(number, workers, count))))
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _run_batch(self, planned: list[PlannedTrial], workers: int) -> None:
        with TemporaryDirectory(prefix="arc-batch-") as folder:
            trials = self.experiment.lay_out(planned, Path(folder))
            now = time.monotonic()
            if now < self.stop_at:
                job = self.experiment.job(trials, Path(folder), workers, self.stop_at - now, self.deadline - now)
                await self._follow(job, planned)

    async def _follow(self, job: Job, planned: list[PlannedTrial]) -> None:
        unfinished_line, noise = bytearray(), deque[str](maxlen=20)

        def receive(chunk: bytes) -> None:
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                unfinished_line.extend(end)
                try:
                    report = HarnessLine.model_validate_json(unfinished_line)
                except ValidationError:
                    noise.append(unfinished_line[:300].decode(errors="replace"))
                else:
                    if report.index < len(planned) and planned[report.index] not in self.results:
                        self._commit(planned[report.index], report)
                unfinished_line.clear()
            if len(unfinished_line) < MAX_REPORT_BYTES:
                unfinished_line.extend(rest)

        status, error = _ending(await self.experiment.backend.run(job, receive), self.experiment.backend.limits)
        for trial in planned:
            if trial not in self.results:
                self.results[trial] = self._result(trial, status, "\n".join([error, *noise]))
        self._announce()

    def _commit(self, trial: PlannedTrial, report: HarnessLine) -> None:
        result = self._result(trial, report.status, report.error)
        result.log, result.seconds = report.log, report.seconds
        result.touched_data, result.stopped_early = report.touched_data, report.stopped_early
        if report.status == "done":
            self._judge(trial, report, result)
        self.store.put(result)
        self.results[trial] = result
        self.non_finite += result.status == "non_finite"
        self._announce()
        self._check_stability()

    def _judge(self, trial: PlannedTrial, report: HarnessLine, result: TrialResult) -> None:
        experiment = self.experiment
        provenance: Provenance = "labels withheld" if trial.dataset in experiment.withheld else "harness-scored"
        labelled = experiment.data[trial.dataset].labelled
        try:
            result.rows = accepted_rows(report, experiment.plan, trial, labelled, provenance)
        except Refusal as refusal:
            result.status, result.error = refusal.status, str(refusal)
        result.artifacts = self.store.put_artifacts(result.key, report.artifacts)
        if report.unplanned:
            result.log += f"\nDropped, as the plan has no such metric: {', '.join(report.unplanned)}."

    def _check_stability(self) -> None:
        if self.non_finite >= MAX_NON_FINITE:
            raise _TooManyNonFinite

    def _announce(self) -> None:
        self.store.journal.emit(Event("trials", done=len(self.results), total=len(self.keys)))

    def _result(self, trial: PlannedTrial, status: TrialStatus, error: str) -> TrialResult:
        return TrialResult(key=self.keys[trial], status=status, error=error, **trial.fields())


def _ending(exit_code: int, limits: Limits) -> tuple[TrialStatus, str]:
    """What became of trials that the harness never reported."""
    if exit_code == TIMED_OUT:
        return "timeout", "The sandbox was still running at the deadline."
    if exit_code == KILLED:
        return "out_of_memory", "The whole sandbox was killed, as happens when imports alone pass the memory limit."
    if limit := limits.passed(exit_code):
        return "crashed", f"The whole sandbox was stopped for passing {limit}."
    if exit_code == 0:
        return "not_run", "The harness gave no report: time ran out, the import exited, or the report passed 256 MB."
    return "crashed", f"The sandbox ended with status {exit_code} before the trial reported."
