"""Experiment code, its trials, and what they established, in the form that analysis and writing read."""

from typing import Literal

from arc_jupyter.schema.base import Record, StoredFile
from arc_jupyter.schema.discovery import Voice
from arc_jupyter.schema.plan import Level, PlannedAnalysis, Sweep
from arc_jupyter.schema.results import ExecutedNotebook

TrialStatus = Literal["done", "crashed", "timeout", "out_of_memory", "non_finite", "no_metrics", "not_run"]
Provenance = Literal["labels withheld", "harness-scored", "self-reported", "imported"]

NOTEBOOK_CHECKS = ("no_estimate", "reversed_interval", "outside_interval", "no_width", "not_carried_out")


class SourceFile(Record):
    path: str
    text: str


class Project(Record):
    """`experiment.py` defines `trial(condition, case, seed)`."""

    files: list[SourceFile]
    requirements: list[str] = []


class Row(Record):
    metric: str
    value: float
    split: str = ""
    step: float | None = None
    unit: str = ""
    provenance: Provenance = "self-reported"
    levels: dict[str, Level] = {}
    """Of the factors that vary within the trial."""


class TrialResult(Record):
    key: str
    """Hash of the code, environment, data, parameters and seed."""
    condition: str
    dataset: str
    seed: int
    levels: dict[str, Level] = {}
    """Of the factors that vary between trials."""
    status: TrialStatus
    rows: list[Row] = []
    error: str = ""
    """The traceback, or what the harness refused."""
    log: str = ""
    seconds: float = 0
    artifacts: list[str] = []
    """Paths relative to the study."""
    touched_data: bool | None = None
    """Whether the trial read its planned data through `case`. None if the plan gives it none, or it did not finish."""
    stopped_early: bool = False
    """The trial was told that time was short, so it may have done less than the plan says."""


class CollapseFlag(Record):
    """A sign that a run succeeded and measured nothing."""

    check: str
    effect: Literal["block", "block_comparison", "quarantine", "refine", "warn"]
    message: str
    conditions: list[str] = []
    dataset: str = ""
    metric: str = ""


class Evidence(Record):
    plan: Sweep | None = None
    """The approved sweep, after any amendment. None where all results come from notebooks."""
    results: StoredFile | None = None
    """The sweep's rows, as a CSV file that `Trials.load` reads."""
    summary: str = ""
    """The design, in the plan's words."""
    analyses: list[PlannedAnalysis] = []
    notebooks: list[ExecutedNotebook] = []
    debate: list[Voice] = []
    """On the first results of the study's notebook, with the checks that it led to."""
    labels_seen: bool = False
    """True once a notebook of the study has had the data, so that later trials' labels are no longer withheld."""
    project: Project | None = None
    """None where the results were imported, or there is no sweep."""
    failures: list[TrialResult] = []
    flags: list[CollapseFlag] = []
    isolation: Literal["docker", "bubblewrap", "unisolated", "imported"]
    packages: list[str] = []
    """As NAME==VERSION."""
    data_hashes: dict[str, str] = {}
    history: list[str] = []
    """Repairs, amendments and refinements in order, a sentence each."""
    artifacts: list[str] = []
    """Files that the first seed's trials returned, relative to the study."""
    figures: list[StoredFile] = []
    """The user's own."""

    @property
    def is_imported(self) -> bool:
        return self.isolation == "imported"

    @property
    def blocks(self) -> list[str]:
        """Why the measurements cannot be written up; empty if they can."""
        return [flag.message for flag in self.flags if flag.effect in ("block", "quarantine")]

    @property
    def required_plan(self) -> Sweep:
        """For work that only runs where there is a sweep. So is `required_results`."""
        assert self.plan is not None
        return self.plan

    @property
    def required_results(self) -> StoredFile:
        assert self.results is not None
        return self.results
