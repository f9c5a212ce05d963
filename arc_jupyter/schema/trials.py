"""Experiment code, and what running it gives."""

from typing import Literal

from arc_jupyter.schema.base import Record
from arc_jupyter.schema.sweep import Level

Provenance = Literal["labels withheld", "harness-scored", "self-reported", "imported"]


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
    status: Literal["done", "crashed", "timeout", "out_of_memory", "non_finite", "no_metrics", "not_run"]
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
