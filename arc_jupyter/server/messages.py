"""What the routes take and give. `labextension/src/client.ts` holds the same shapes. Paths start at the root."""

from typing import Literal

from arc_jupyter.journal.decisions import Decision
from arc_jupyter.journal.status import Loop, StageStatus, StudyState
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.effort import Effort
from arc_jupyter.settings import Mode


class StageMap(Record):
    stages: list[StageStatus]
    loops: list[Loop]


class Listed(Record):
    path: str
    topic: str = ""
    state: StudyState | Literal["starting", "damaged"]
    stage: StageStatus | None = None
    """Where the study stands; None once it is finished."""
    stages_done: int = 0
    stages_total: int = 0
    decision: Decision | None = None
    steps: list[str] = []
    progress: str = ""
    """Trials and time left while it runs, and what it has cost."""
    problem: str = ""
    paper: str | None = None
    replayed: bool = False
    went_live: bool = False
    needs_live: bool = False
    """The replay has stopped, and only a live model can go on."""
    map: StageMap | None = None
    """Only for the study that the request names."""


class Listing(Record):
    studies: list[Listed]
    complete: bool
    """False if the root holds more than is searched."""


class Choices(Record):
    """What the New study dialog offers, and the settings that it starts from."""

    modes: list[Mode]
    efforts: list[Effort]
    mode: Mode
    effort: Effort
    executor: str
    reviewer: str


class NewStudy(Record):
    folder: str = ""
    question: str = ""
    demo: bool = False
    mode: Mode | None = None
    effort: Effort | None = None
    executor: str | None = None
    reviewer: str | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    library: str | None = None


class Target(Record):
    path: str


class Verdict(Target):
    id: str
    action: Literal["approve", "reject"]
    text: str = ""


class GoLive(Target):
    executor: str = ""
    """Empty for the model that is set already."""
    max_tokens: int


class Opened(Target):
    notebook: str
