"""One pass over a plan's trials, and what can be said of it without a model."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from arc_jupyter.errors import DeadEnd
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.evidence.trials.frames import frame_of
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment import failures
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.source import listing
from arc_jupyter.journal.files import DamagedFile, is_intact, read_record, stored_file, write_whole
from arc_jupyter.privacy.consent import data_consent, safe_result
from arc_jupyter.sandbox.environment import SetupFailed
from arc_jupyter.sandbox.trials import PlannedTrial, planned_trials
from arc_jupyter.schema.base import Record, StoredFile
from arc_jupyter.schema.evidence import CollapseFlag, Evidence, TrialResult
from arc_jupyter.schema.experiment import Failure, Tally
from arc_jupyter.schema.plan import Sweep


class MeasuredRun(Record):
    version: Literal[1] = 1
    results: list[TrialResult] = []
    packages: list[str] = []
    data_hashes: dict[str, str] = {}
    chance: dict[str, float] = {}
    setup_failure: Failure | None = None
    seconds: float = 0


@dataclass(frozen=True)
class Run:
    setup: Setup
    measured: MeasuredRun

    @property
    def results(self) -> list[TrialResult]:
        return self.measured.results

    @cached_property
    def done(self) -> list[TrialResult]:
        return [result for result in self.results if result.status == "done"]

    @cached_property
    def registry(self) -> Trials:
        return Trials(frame_of(self.done), self.setup.plan, self.results)

    @property
    def is_valid(self) -> bool:
        return bool(self.done) and self.setup.plan.primary_metric in self.registry.metrics

    def require_valid(self) -> None:
        if not self.is_valid:
            raise dead_end("The experiment gave no valid measurement.", self.failures)

    @cached_property
    def flags(self) -> list[CollapseFlag]:
        return check_collapse(self.registry) if self.done else []

    @cached_property
    def faults(self) -> list[Failure]:
        """The failures that even a few trials reveal."""
        if self.measured.setup_failure:
            return [self.measured.setup_failure]
        plan = self.setup.plan
        return [
            *failures.trial_failures(plan, self.setup.project, self.results),
            *failures.missing_metrics(plan, self.results),
            *failures.missing_levels(plan, self.results),
        ]

    @cached_property
    def failures(self) -> list[Failure]:
        """All failures of a whole pass."""
        return [
            *self.faults,
            *failures.time_failures(self.setup.plan, self.results),
            *(failures.at_chance(self.registry, self.measured.chance) if self.done else []),
            *failures.collapse_failures(self.flags),
        ]

    @cached_property
    def tallies(self) -> list[Tally]:
        plan = self.setup.plan
        done = Counter((result.condition, result.dataset) for result in self.done)
        planned = Counter((trial.condition, trial.dataset) for trial in planned_trials(plan))
        pairs = [(condition.name, dataset.name) for condition in plan.conditions for dataset in plan.datasets]
        return [Tally(condition=c, dataset=d, done=done[c, d], failed=planned[c, d] - done[c, d]) for c, d in pairs]

    @cached_property
    def completeness(self) -> tuple[bool, int, bool, int, int]:
        """Greater is better. It never looks at which condition scored how much."""
        blocked = any(flag.effect == "block" for flag in self.flags)
        replicated = sum(min(tally.done, 2) for tally in self.tallies)
        return self.is_valid, replicated, not blocked, -len(self.failures), len(self.done)


def trials_at_seeds(plan: Sweep, seeds: Sequence[int]) -> list[PlannedTrial]:
    return planned_trials(plan.model_copy(update={"seeds": list(seeds)}))


async def run_trials(
    context: ExperimentContext, setup: Setup, planned: Sequence[PlannedTrial] | None = None, budget: float | None = None
) -> Run:
    """Run these trials, or all. A trial that has run before under the same key is not run again."""
    try:
        prepared = await context.sandbox.prepare(setup.project, setup.plan)
    except SetupFailed as error:
        return Run(setup, MeasuredRun(setup_failure=failures.setup_failure(error.phase, error.log)))
    started = time.monotonic()
    results = await context.sandbox.run(setup.project, setup.plan, planned, budget)
    return Run(
        setup,
        MeasuredRun(
            results=list(map(failures.without_unplanned_data, _without_private_output(context, setup, results))),
            packages=prepared.environment.packages,
            data_hashes=prepared.data_hashes,
            chance=failures.chance_levels(prepared),
            seconds=time.monotonic() - started,
        ),
    )


def _without_private_output(
    context: ExperimentContext, setup: Setup, results: Sequence[TrialResult]
) -> list[TrialResult]:
    """Failures reach prompts, lessons and later studies, so what a trial printed stays behind in `logs/`."""
    consent = data_consent(context.settings, setup.project.files)
    code = f"{listing(setup.project.files)}\n{setup.plan.model_dump_json()}"
    safe = [safe_result(result, consent, code) for result in results]
    for whole, shown in zip(results, safe, strict=True):
        if whole != shown and whole.status != "done":
            heading = f"{whole.condition} on {whole.dataset}, seed {whole.seed}"
            write_whole(context.root / "logs" / f"{whole.key[:16]}.log", f"{heading}\n{whole.log}\n{whole.error}")
            context.asker.journal.note("Models are not shown what failed trials printed. You can read it in logs/.")
    return safe


async def run_the_rest(context: ExperimentContext, setup: Setup, kept: Sequence[TrialResult]) -> Run:
    """A whole pass, in which the `kept` results stand for their trials."""
    planned = planned_trials(setup.plan)
    known = {PlannedTrial.of(result): result for result in kept}
    fresh = await run_trials(context, setup, [trial for trial in planned if trial not in known])
    if fresh.measured.setup_failure:
        return fresh
    known |= {PlannedTrial.of(result): result for result in fresh.results}
    return Run(setup, fresh.measured.model_copy(update={"results": [known[trial] for trial in planned]}))


async def rerun(context: ExperimentContext, before: Run, setup: Setup, affected: Collection[str]) -> Run:
    """Run a changed setup. An empty `affected` means that any condition's values may change.

    Another condition keeps its results only if it was complete, the plan defines it as before, and the new code
    reproduces its first seed on every dataset. So all values of a condition come from code that behaves alike.
    """
    old, new = before.setup.plan, setup.plan
    same_cases = (old.parameters, old.factors) == (new.parameters, new.factors)
    same_cases = same_cases and old.datasets == new.datasets[: len(old.datasets)]
    if not (affected and same_cases and old.metrics == new.metrics):
        return await run_trials(context, setup)
    names = {condition.name for condition in old.conditions if condition in new.conditions}
    names &= {result.condition for result in before.done}
    names -= {*affected, *(r.condition for r in before.results if r.status != "done" or r.stopped_early)}
    probes = [trial for trial in trials_at_seeds(old, old.seeds[:1]) if trial.condition in names]
    earlier = {PlannedTrial.of(result): result for result in before.done}
    for probe in (await run_trials(context, setup, probes)).results:
        if _values(probe, new) != _values(earlier[PlannedTrial.of(probe)], new):
            names.discard(probe.condition)
    return await run_the_rest(context, setup, [result for result in before.done if result.condition in names])


def _values(result: TrialResult, plan: Sweep) -> object:
    timings = {metric.name for metric in plan.metrics if metric.timing}
    return result.status, [row for row in result.rows if row.metric not in timings]


def store_trials(context: ExperimentContext, run: Run) -> StoredFile:
    write_whole(context.folder / "trials.json", run.measured.model_dump_json())
    return stored_file(context.root, context.folder / "trials.json")


def load_trials(root: Path, stored: StoredFile) -> MeasuredRun:
    path = root / stored.path
    if not is_intact(root, stored):
        raise DamagedFile(f"{path} is missing, or has changed since it was measured.", "Run experiment_run again.")
    return read_record(path, MeasuredRun)


def as_evidence(context: ExperimentContext, run: Run, earlier: Sequence[Trials] = ()) -> Evidence:
    """Store the run's measurements. Raises DeadEnd if none is valid."""
    run.require_valid()
    for failure in run.failures:
        context.announce(f"Unresolved {failure.kind.replace('_', ' ')}: {failure.cause}")
    path = context.folder / "results.csv"
    write_whole(path, run.registry.to_csv())
    return Evidence(
        plan=run.setup.plan,
        results=stored_file(context.root, path),
        project=run.setup.project,
        failures=[result for result in run.results if result.status != "done"],
        flags=check_collapse(run.registry, earlier) if earlier else run.flags,
        isolation=context.sandbox.isolation,
        packages=run.measured.packages,
        data_hashes=run.measured.data_hashes,
        history=context.history,
        artifacts=[path for trial in run.results if trial.seed == run.setup.plan.seeds[0] for path in trial.artifacts],
    )


def dead_end(what: str, found: Sequence[Failure]) -> DeadEnd:
    causes = " ".join(f"{failure.kind.replace('_', ' ').capitalize()}: {failure.cause}" for failure in found[:3])
    return DeadEnd(f"{what} {causes}", "Resume to try afresh, add guidance, or change the plan or the time budget.")
