"""The further analyses and experiments that a review asks for, run with a study's code or with the user's `trial`."""

import math
from dataclasses import dataclass, field
from itertools import product

import pandas as pd

from arc_jupyter.analysis.assignment import own_notebook, with_further_analysis, with_new_sweep
from arc_jupyter.errors import DeadEnd, StageFailed, reject_if
from arc_jupyter.evidence.keys import slug
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment.context import ExperimentContext, Setup, planning_guide
from arc_jupyter.experiment.refinement import refine
from arc_jupyter.experiment.runs import as_evidence, run_trials
from arc_jupyter.experiment.user_code import has_own_trial, users_code
from arc_jupyter.journal.files import stored_file, write_whole
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.material import own_work
from arc_jupyter.sandbox.backend import SandboxUnavailable
from arc_jupyter.sandbox.environment import SetupFailed
from arc_jupyter.sandbox.sweep_checks import plan_problems
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.plan import Plan, Sweep

_TERMS = (
    "The paper is written. Results that are registered already must keep their names and values, though a figure may "
    "be drawn anew. Requests that overlap are one analysis. Add few cells, and register few, small results: those that "
    "could change or explain a finding, one for each request. Redraw a figure under its name rather than add one. "
    "Leave out what the results already answer or the data do not allow. No caption speaks of the review."
)

_NEW_ROWS = "The sweep has new rows. Check that each result and figure takes them in properly."
_ROUNDING = 1e-3
_ROLES = ("condition", "dataset", "metric")


@dataclass(frozen=True)
class Requests:
    analyses: list[str] = field(default_factory=list)
    experiments: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.analyses or self.experiments)


@dataclass(frozen=True)
class FurtherResults:
    is_new: bool
    account: str
    """What happened, for the author and the researcher."""


@dataclass
class FurtherWork:
    ctx: StageContext
    evidence: Evidence | None
    """What the paper is held to. It grows with each run."""
    plan: Plan | None = None
    _loaded: tuple[Evidence, Registry] | None = None

    @property
    def registry(self) -> Registry | None:
        if self.evidence is None:
            return None
        if self._loaded is None or self._loaded[0] is not self.evidence:
            self._loaded = self.evidence, Registry.load(self.ctx.root, self.evidence)
        return self._loaded[1]

    @property
    def can_analyse(self) -> bool:
        has_rows = self.evidence is not None and self.evidence.plan is not None
        return bool(has_rows or own_notebook(self.evidence) or self.ctx.settings.data)

    @property
    def can_run(self) -> str:
        """For prompts; empty if nothing can be run."""
        return "An `analysis` of the study's data or measurements, in a notebook." if self.can_analyse else ""

    async def run(self, step: str, requests: Requests, paper: str) -> FurtherResults:
        """`paper` is the text that the requests are about."""
        if not self.can_analyse:
            return FurtherResults(False, "The request was not run: there are no data or measurements to work on.")
        return await self._analyse(step, [*requests.analyses, *requests.experiments], paper)

    async def _analyse(self, step: str, requests: list[str], paper: str, *, new_rows: bool = False) -> FurtherResults:
        earlier = own_notebook(self.evidence)
        # A notebook says for itself what was done. Without one, only the paper does.
        asked = {"asked_by_a_review": requests, "terms": _TERMS}
        brief = {"topic": self.ctx.topic, "paper": None if earlier else paper, "request": asked}
        try:
            async with self.ctx.open_experiment() as context:
                extended = await with_further_analysis(
                    context.within(f"{step}/analysis"), self.evidence, self.plan, brief, new_rows=new_rows
                )
        except (StageFailed, SandboxUnavailable, SetupFailed) as error:
            return FurtherResults(False, f"The further analysis was not run to its end. {error.message}")
        notebook = extended.notebooks[0]
        if earlier and notebook.cells == earlier.cells and not new_rows:
            return FurtherResults(False, "The further analysis was not run: the analyst found nothing to add.")
        account = "The notebook's cells were run again, with changes."
        if added := [name for name in notebook.names if not (earlier and name in earlier.names)]:
            account = f"A further analysis added the exploratory results {', '.join(added)}."
        self.evidence = extended.model_copy(update={"history": [*extended.history, account]})
        return FurtherResults(True, account)


@dataclass
class Experiments(FurtherWork):
    """New trials too, beside the analyses that the pipeline can run."""

    runnable: Evidence | None = None
    """What the code itself has measured."""

    @classmethod
    def of(cls, ctx: StageContext, evidence: Evidence | None, plan: Plan | None = None) -> "Experiments":
        return cls(ctx, evidence, plan, runnable=evidence if evidence and evidence.project else None)

    @property
    def _trials(self) -> Trials | None:
        return self.registry.trials if self.registry else None

    @property
    def _has_trial(self) -> bool:
        return self.runnable is not None or has_own_trial(users_code(self.ctx.settings))

    @property
    def can_run(self) -> str:
        trials = "An `experiment`: more trials of its code, such as a baseline or a control." if self._has_trial else ""
        return f"{super().can_run} {trials}".strip()

    async def run(self, step: str, requests: Requests, paper: str) -> FurtherResults:
        if not (requests.experiments and self._has_trial):
            if requests.analyses or own_notebook(self.evidence):
                return await super().run(step, requests, paper)
            return FurtherResults(False, "The experiment was not run: there is no code that defines trial().")
        before = self.evidence, self.runnable
        swept = await self._sweep(step, "\n".join(requests.experiments), paper)
        outdated = swept.is_new and own_notebook(self.evidence) is not None
        if not (outdated or (requests.analyses and self.can_analyse)):
            return swept
        analysed = await self._analyse(step, requests.analyses or [_NEW_ROWS], paper, new_rows=outdated)
        if outdated and not analysed.is_new:
            # The notebook's results would be of other rows than the sweep's.
            self.evidence, self.runnable = before
            return FurtherResults(False, f"New trials were run and set aside. {analysed.account}")
        return FurtherResults(swept.is_new or analysed.is_new, f"{swept.account} {analysed.account}")

    async def _sweep(self, part: str, request: str, paper: str) -> FurtherResults:
        async with self.ctx.open_experiment() as opened:
            context = opened.within(part)
            try:
                self.runnable = before = self.runnable or await self._reproduced(context.within("own"), paper)
                after = await refine(context, before, request)
            except DeadEnd as error:
                return FurtherResults(False, f"The experiment was not run. {error.message}")
            account = " ".join(after.history[len(before.history) :])
            if after.required_results.sha256 == before.required_results.sha256:
                return FurtherResults(False, f"The experiment gave nothing new. {account}")
            self.runnable = after
            imported = self._trials if self.ctx.settings.results else None
            swept = _beside(context, imported, after) if imported else after
            self.evidence = with_new_sweep(context, self.evidence, swept) if self.evidence else swept
        return FurtherResults(True, f"The experiment was run. {account}")

    async def _reproduced(self, context: ExperimentContext, paper: str) -> Evidence:
        """The user's code as it is. New values are comparable with theirs only if it gives their results again."""
        given = self._trials

        def check(plan: Sweep) -> None:
            reject_if(plan_problems(plan))
            for role in (*_ROLES, "factor") if given and given.plan.factors else _ROLES:
                theirs, planned = _names(given.plan if given else plan, role), set(map(slug, _names(plan, role)))
                if planned != set(map(slug, theirs)):
                    reject_if([f"The {role}s must be those of the results: {', '.join(theirs)}."])

        material = {"harness": planning_guide(), "paper": paper, **own_work(context.settings)}
        material["seeds"] = given.plan.seeds if given else None
        material["factors"] = (given.plan.factors or None) if given else None
        plan = await context.asker.ask("plan", "review-plan", material, returns=Sweep, check=check)
        measured = as_evidence(context, await run_trials(context, Setup(plan, context.own_code)))
        if given:
            _require_same(_renamed(given, plan), Trials.load(context.root, measured))
        return measured


def _names(plan: Sweep, role: str) -> list[str]:
    return [item.name for item in getattr(plan, f"{role}s")]


def _renamed(given: Trials, plan: Sweep) -> Trials:
    frame = given.to_frame()
    for role in _ROLES:
        names = {slug(item.name): item.name for item in getattr(plan, f"{role}s")}
        frame[role] = [names.get(slug(name), name) for name in frame[role]]
    return Trials(frame, plan)


def _require_same(given: Trials, measured: Trials) -> None:
    metrics = [name for name in given.metrics if not given.metric(name).timing]
    for cell in product(given.conditions, given.datasets, metrics):
        theirs, again = given.summary(*cell), measured.summary(*cell)
        if theirs and not (
            again and math.isclose(theirs.mean, again.mean, rel_tol=_ROUNDING, abs_tol=2 * (theirs.sem or 0))
        ):
            found = f"{again.mean:.4g}" if again else "nothing"
            raise DeadEnd(
                f"Your code does not reproduce your results: {'/'.join(cell)} is {theirs.mean:.4g}, now {found}."
            )


def _beside(context: ExperimentContext, given: Trials, measured: Evidence) -> Evidence:
    """The user's values stand. Only what they lack is added."""
    theirs, keys = _renamed(given, measured.required_plan).to_frame(), [*_ROLES, "seed", *_names(given.plan, "factor")]
    ours = Trials.load(context.root, measured).to_frame()
    new = ours[~pd.MultiIndex.from_frame(ours[keys]).isin(pd.MultiIndex.from_frame(theirs[keys]))]
    path = context.folder / "all_results.csv"
    write_whole(path, Trials(pd.concat([theirs, new]), measured.required_plan).to_csv())
    return measured.model_copy(update={"results": stored_file(context.root, path)})
