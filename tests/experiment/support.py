"""Small plans, and the experiment stages run in order on a real sandbox."""

import asyncio
import shutil
from textwrap import dedent

import pytest

from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.steps import Journal
from arc_jupyter.models.asker import Asker
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.stages import experiments as stages
from arc_jupyter.pipeline.stages.experiments import iterative_refine
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Parameter, Plan, Sweep
from arc_jupyter.settings import load_settings

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")

HONEST = """\
import random
from statistics import fmean


def trial(condition, case, seed):
    rng = random.Random(seed)
    draws = [rng.gauss(0, 1) for _ in range(condition.params["size"])]
    return {"error": abs(fmean(draws))}
"""


def sampling(name, size, role="proposed"):
    description = "The mean of `size` standard normal draws."
    return Condition(
        name=name, label=name, role=role, description=description, parameters=[Parameter(name="size", value=size)]
    )


def plan_of(**changes):
    """How close the mean of a small, a middling and a large sample comes to the truth."""
    error = Metric(name="error", label="Error", direction="minimize", description="Distance of the estimate from zero.")
    fields = {
        "conditions": [sampling("small", 10, "baseline"), sampling("medium", 100, "ablation"), sampling("large", 1000)],
        "datasets": [Dataset(name="normal", label="Normal", description="Standard normal draws.")],
        "metrics": [error],
        "primary_metric": "error",
        "seeds": [0, 1, 2],
    }
    return Sweep(**fields | changes)


def project_of(code, **modules):
    texts = {"experiment": code, **modules}
    return Project(files=[SourceFile(path=f"{name}.py", text=dedent(text)) for name, text in texts.items()])


def after_draws(*lines):
    """The honest experiment with more statements before its return."""
    return HONEST.replace("    return", "".join(f"    {line}\n" for line in lines) + "    return")


def patch(code=None, **fields):
    files = [{"path": "experiment.py", "text": code}] if code else []
    return {"cause": "A slip.", "fix": "It was corrected.", "files": files} | fields


class StudyFolder:
    """A study folder in which each stage can be run, as the runner would."""

    def __init__(self, root, model, **settings):
        self.root, self.model, self.notes, self.events = root, model, [], []
        self.settings = load_settings(**{"sandbox": "bubblewrap", "workers": 2} | settings)

    def context(self, name, attempt=1, **fields):
        folder = self.root / "stages" / name / str(attempt)
        asker = Asker(Journal(folder, f"{name}/{attempt}", self.events.append, notes=self.notes), self.model)
        return StageContext(self.root, "test", "Sampling error", self.settings, asker, **fields)

    def run(self, stage, *inputs, **fields):
        self.ctx = self.context(stage.name, **fields)
        inputs = [Plan(summary=given.summary, sweep=given) if isinstance(given, Sweep) else given for given in inputs]
        return asyncio.run(stage.run(self.ctx, *inputs))

    def evidence(self, plan):
        self.implementation = self.run(stages.code_generation, plan)
        self.schedule = self.run(stages.resource_planning, self.implementation)
        self.execution = self.run(stages.experiment_run, self.schedule)
        return self.stage_13(self.execution)

    def stage_13(self, execution, **fields):
        return self.run(iterative_refine, execution, execution.plan, None, **fields)

    def first_pass(self, plan, project):
        """Stage 12 on code that has faced no earlier check."""
        schedule = stages.Schedule(
            plan=plan, project=project, trials=0, workers=1, estimated_seconds=0, budget_seconds=0
        )
        self.execution = self.run(stages.experiment_run, schedule)
        return self.execution

    def healed(self, plan, code):
        return self.stage_13(self.first_pass(plan, project_of(code)))

    def refined(self, evidence):
        return self.stage_13(self.execution, attempt=2, cause="refine", previous=evidence)

    def registry(self, evidence):
        return Trials.load(self.root, evidence)
