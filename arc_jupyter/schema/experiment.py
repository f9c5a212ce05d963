"""From a plan to code, to a schedule, to a first pass over the trials."""

from typing import Literal

from pydantic import Field

from arc_jupyter.schema.base import Record, StoredFile, Text
from arc_jupyter.schema.evidence import CollapseFlag, Project
from arc_jupyter.schema.plan import Level, Sweep
from arc_jupyter.schema.results import Isolation

CodeAuthor = Literal["built-in agent", "external agent", "user"]
FailureClass = Literal[
    "missing_dependency",
    "permission_denied",
    "dataset_unavailable",
    "synthetic_data",
    "invalid_code",
    "crash",
    "out_of_memory",
    "time_exhausted",
    "unstable_training",
    "no_metrics",
    "missing_metric",
    "identical_conditions",
    "saturation",
    "too_few_seeds",
    "no_conditions",
    "too_few_conditions",
    "missing_baseline",
    "missing_proposed",
]


class FileDesign(Record):
    path: Text
    purpose: Text
    interfaces: list[str] = []
    """Signatures that other files rely on, with the shapes of their data."""
    pseudocode: Text
    depends_on: list[str] = []
    """Paths of the files that it imports."""


class Blueprint(Record):
    files: list[FileDesign] = Field(min_length=1, max_length=8)
    requirements: list[str] = []
    """Packages beyond those of the environment and the plan."""


class Dimension(Record):
    name: str
    count: int
    saturation: int
    weight: float


class Complexity(Record):
    dimensions: list[Dimension]
    score: float


class Failure(Record):
    """Something that went wrong, as code classified it."""

    kind: FailureClass
    signature: str
    """The same for the same fault, on any machine."""
    cause: str
    detail: str = ""
    """The end of a traceback or log."""
    conditions: list[str] = []
    datasets: list[str] = []


class TrialCost(Record):
    condition: str
    dataset: str
    levels: dict[str, Level] = {}
    seconds: float


class Implementation(Record):
    """Code that passed the static checks and the smoke run."""

    plan: Sweep
    """The approved plan, after any amendment."""
    project: Project
    author: CodeAuthor
    complexity: Complexity
    blueprint: Blueprint | None = None
    """None unless the built-in agent wrote the code."""
    costs: list[TrialCost] = []
    """What the smoke run's trials took."""
    concerns: list[str] = []
    """What the code review found and left unresolved."""
    history: list[str] = []


class Schedule(Record):
    plan: Sweep
    """The plan to run, scaled down if it did not fit the budget."""
    project: Project
    trials: int
    workers: int
    gpus: list[str] = []
    estimated_seconds: float
    budget_seconds: float
    history: list[str] = []


class Tally(Record):
    """How the seeds of one condition fared on one dataset."""

    condition: str
    dataset: str
    done: int
    failed: int


class Execution(Record):
    """The first pass over all trials, before any repair."""

    plan: Sweep
    project: Project
    trials: StoredFile
    """Every trial's measurements or failure, with its log."""
    tallies: list[Tally]
    failures: list[Failure] = []
    flags: list[CollapseFlag] = []
    isolation: Isolation
    history: list[str] = []
