"""What the routes take and give. `labextension/src/client.ts` holds the same shapes. Paths start at the root."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from arc_jupyter.journal.decisions import Decision
from arc_jupyter.journal.status import Interruption, LoopStatus, StageStatus, StudyState
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import Effort, Mode

LABELS = {
    "max_cost": "Budget in US dollars",
    "max_tokens": "Budget in tokens",
    "executor": "Model",
    "url": "Address",
}
_THOUSANDS = re.compile(r"(?<=\d)[,_\s](?=\d{3}(?!\d))")


def _typed_amount(value: object) -> object:
    """As people write amounts: $5, 500,000 or 500 000. A comma before fewer digits is refused, never dropped."""
    if not isinstance(value, str):
        return value
    amount = value.strip().strip("$").strip()
    return (amount if amount.startswith("0") else _THOUSANDS.sub("", amount)) or None


Dollars = Annotated[Annotated[float, Field(gt=0)] | None, BeforeValidator(_typed_amount)]
Tokens = Annotated[Annotated[int, Field(gt=0)] | None, BeforeValidator(_typed_amount)]
Paths = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class StageMap(Record):
    stages: list[StageStatus]
    loops: list[LoopStatus]


class Listed(Record):
    path: str
    topic: str = ""
    state: StudyState | Interruption | Literal["starting", "damaged"]
    stage: StageStatus | None = None
    """Where the study stands; None once it is finished."""
    stages_done: int = 0
    stages_total: int = 0
    decision: Decision | None = None
    steps: list[str] = []
    progress: str = ""
    """Trials and time left while it runs, and what it has cost."""
    waiting: str = ""
    """The countdown of a rate limit."""
    problem: str = ""
    paper: str | None = None
    replayed: bool = False
    went_live: bool = False
    needs_live: bool = False
    """The replay has stopped, and only a live model can go on."""
    map: StageMap | None = None
    """This and the next three only for the study that the request names."""
    id: str = ""
    has_manuscript: bool = False
    has_unsaved_edit: bool = False


class ListingQuery(Record):
    selected: str | None = None


class Listing(Record):
    studies: list[Listed]
    complete: bool
    """False if the root holds more than is searched."""


class Options(Record):
    """The settings that the dialogs show. One that a request leaves out stays as it is."""

    mode: Mode | None = None
    effort: Effort | None = None
    executor: str | None = None
    reviewer: str | None = None
    max_cost: Dollars = None
    max_tokens: Tokens = None
    data: Paths = []
    code: Paths = []
    results: Paths = []
    library: Paths = []
    share_data: bool = False


class ProviderAccess(Record):
    name: str
    is_program: bool = False
    """It signs in by itself."""
    needs_key: bool = False
    key_variable: str = ""
    """Set if this variable holds a key."""
    has_saved_key: bool = False
    url: str = ""
    default_url: str = ""
    """Where calls go unless `url` applies: the address in the provider's variable, or else its usual one."""


class Providers(Record):
    providers: list[ProviderAccess]


class Choices(Providers):
    """What a dialog offers, and the settings that it starts from."""

    modes: list[Mode]
    efforts: list[Effort]
    options: Options


class NewStudy(Options):
    folder: str = ""
    question: str = ""
    demo: bool = False


class StudyOptions(Options):
    path: str


class Outlook(Options):
    path: str | None = None
    """Of the study that the options are for, if it exists."""


class Readiness(Record):
    estimate: str
    missing: list[str]


class ModelChoice(Record):
    executor: str
    key: str = Field("", repr=False)
    url: str = ""


class Named(Record):
    name: str


class Said(Record):
    message: str


class Details(Record):
    """The first five are those of the waiting decision's brief."""

    question: str = ""
    essence: list[str] = []
    blockers: list[str] = []
    on_reject: str = ""
    warning: str = ""
    notice: str
    left_recording: bool


class Preview(Record):
    html: str = ""
    problem: str = ""


class Built(Record):
    """What nothing vouches for in a paper that was built. The lists are those of its `ExportReport`."""

    notes: list[str]
    untraced: list[str]
    unread: list[str]
    read_command: str


class Target(Record):
    path: str


class DecisionAnswer(Target):
    id: str
    action: Literal["approve", "reject"]
    text: str = ""
    then_run: bool = False


class Branch(Target):
    after: str
    name: str = ""
    guidance: str = ""
    """If given, the branch does the stage `after` again, by these words."""


class TwoStudies(Target):
    other: str


class StudyComparison(Record):
    rows: list[tuple[str, str, str]]
    """What is compared, and how it stands in each of the two studies."""


class GoLive(Target):
    executor: str = ""
    """Empty for the model that is set already."""
    max_tokens: Annotated[int, Field(gt=0), BeforeValidator(_typed_amount)]


class Opened(Target):
    notebook: str
