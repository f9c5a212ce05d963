"""The experiments that reviewers ask for, run with a study's code or with the user's `trial`."""

import math
from dataclasses import dataclass
from itertools import product

import pandas as pd

from arc_jupyter.assurance.drafts import reject_if
from arc_jupyter.errors import DeadEnd
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.slugs import slug
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.experiment.lab import Lab
from arc_jupyter.experiment.patches import Setup
from arc_jupyter.experiment.refinement import refine
from arc_jupyter.experiment.runs import as_evidence, run_trials
from arc_jupyter.experiment.user_code import has_own_trial, read_code
from arc_jupyter.journal.files import stored_file, write_whole
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.material import own_work
from arc_jupyter.pipeline.stages.experiment import lab_of
from arc_jupyter.sandbox.guide import plan_problems, planning_guide
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.plan import Sweep

_ROUNDING = 1e-3
_ROLES = ("condition", "dataset", "metric")


@dataclass
class Experiments:
    ctx: StageContext
    evidence: Evidence | None
    """What the paper is held to."""
    runnable: Evidence | None = None
    """What the code itself has measured."""

    @property
    def registry(self) -> Registry | None:
        return Registry.load(self.ctx.root, self.evidence) if self.evidence else None

    @property
    def _trials(self) -> Trials | None:
        return Trials.load(self.ctx.root, self.evidence) if self.evidence and self.evidence.plan else None

    @property
    def possible(self) -> bool:
        return self.runnable is not None or has_own_trial(read_code(self.ctx.settings.code))

    async def run(self, part: str, request: str, paper: str) -> tuple[bool, str]:
        """Whether there are new measurements, and a sentence on what happened."""
        if not self.possible:
            return False, "The experiment was not run: there is no code that defines trial()."
        async with lab_of(self.ctx) as opened:
            lab = opened.within(part)
            try:
                self.runnable = before = self.runnable or await self._reproduced(lab.within("own"), paper)
                after = await refine(lab, before, request)
            except DeadEnd as error:
                return False, f"The experiment was not run. {error.message}"
            account = " ".join(after.history[len(before.history) :])
            if after.required_results.sha256 == before.required_results.sha256:
                return False, f"The experiment gave nothing new. {account}"
            self.runnable = after
            imported = self._trials if self.ctx.settings.results else None
            swept = _beside(lab, imported, after) if imported else after
            self.evidence = swept.model_copy(update={"notebooks": self.evidence.notebooks if self.evidence else []})
        return True, f"The experiment was run. {account}"

    async def _reproduced(self, lab: Lab, paper: str) -> Evidence:
        """The user's code as it is. New values are comparable with theirs only if it gives their results again."""
        given = self._trials

        def check(plan: Sweep) -> None:
            reject_if(plan_problems(plan))
            for role in _ROLES if given else ():
                theirs, planned = getattr(given, f"{role}s"), {slug(item.name) for item in getattr(plan, f"{role}s")}
                if planned != set(map(slug, theirs)):
                    reject_if([f"The {role}s must be those of the results: {', '.join(theirs)}."])

        material = {"harness": planning_guide(), "paper": paper, **own_work(lab.settings)}
        material["seeds"] = given.plan.seeds if given else None
        plan = await lab.asker.ask("plan", "review-plan", material, returns=Sweep, check=check)
        measured = as_evidence(lab, await run_trials(lab, Setup(plan, lab.own_code)))
        if given:
            _require_same(_renamed(given, plan), Trials.load(lab.root, measured))
        return measured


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


def _beside(lab: Lab, given: Trials, measured: Evidence) -> Evidence:
    """The user's values stand. Only what they lack is added."""
    theirs, keys = _renamed(given, measured.required_plan).to_frame(), [*_ROLES, "seed"]
    ours = Trials.load(lab.root, measured).to_frame()
    new = ours[~pd.MultiIndex.from_frame(ours[keys]).isin(pd.MultiIndex.from_frame(theirs[keys]))]
    path = lab.folder / "all_results.csv"
    write_whole(path, Trials(pd.concat([theirs, new]), measured.required_plan).to_csv())
    return measured.model_copy(update={"results": stored_file(lab.root, path)})
