"""What the experiments established, in the form that analysis and writing read."""

from typing import Literal

from arc_jupyter.schema.base import Record, StoredFile
from arc_jupyter.schema.plan import Sweep
from arc_jupyter.schema.trials import Project, TrialResult


class CollapseFlag(Record):
    """A sign that a run succeeded and measured nothing."""

    check: str
    effect: Literal["block", "block_comparison", "quarantine", "refine", "warn"]
    message: str
    conditions: list[str] = []
    dataset: str = ""
    metric: str = ""


class Evidence(Record):
    plan: Sweep
    """The approved plan, after any amendment."""
    results: StoredFile
    """A CSV file that `Trials.load` reads."""
    project: Project | None = None
    """None where the results were imported."""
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
