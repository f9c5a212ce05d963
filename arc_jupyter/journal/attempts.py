"""One try at a stage, kept in a folder of its own and never overwritten by a later one."""

import shlex
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

from arc_jupyter.journal.files import DamagedFile, file_digest, read_if_present, read_record, write_once, write_whole
from arc_jupyter.journal.steps import usage_of
from arc_jupyter.schema.base import GoBack, Record, now
from arc_jupyter.schema.calls import Usage

OUTCOME_FORMAT = 2
M = TypeVar("M", bound=BaseModel)
Cause = Literal["first", "stale", "retry", "rerun", "reject", "guide", "edit", "rollback", "refine", "pivot", "gate"]


class Opening(Record):
    """Why an attempt exists, and what it builds on."""

    cause: Cause
    reason: str = ""
    through: str = ""
    """The last stage that the reason is guidance for."""
    upstream: dict[str, str] = {}
    opened: datetime = Field(default_factory=now)


class FrozenInputs(Record):
    """Fixed when the attempt first runs, so that a resumed one asks the same questions."""

    guidance: list[str] = []
    lessons: list[str] = []
    settings: dict[str, Any] = {}


class Outcome(Record):
    sha256: str = ""
    """Of `output.json`; empty where the stage did not apply."""
    finished: datetime = Field(default_factory=now)
    seconds: float = 0
    usage: Usage = Usage()
    notes: list[str] = []
    going_back: GoBack | None = None
    pause: str = ""
    """Why a decision is needed before the study goes on."""
    confidence: float | None = None
    format: int = 1
    """1 where it was stored before the design chose the statistical tests."""


class AttemptFailure(Record):
    message: str
    remedy: str = ""
    then: Literal["resume", "start_over", "go_on"] = "resume"
    needs_live: bool = False
    """A replay stopped here, and only a live model can go on."""


@dataclass(frozen=True)
class Attempt:
    stage: str
    number: int
    folder: Path

    @property
    def name(self) -> str:
        return f"{self.stage}/{self.number}"

    @cached_property
    def opening(self) -> Opening:
        return read_record(self.folder / "attempt.json", Opening)

    @cached_property
    def outcome(self) -> Outcome | None:
        return read_if_present(self.folder / "done.json", Outcome)

    @cached_property
    def failure(self) -> AttemptFailure | None:
        return None if self.outcome else read_if_present(self.folder / "failure.json", AttemptFailure)

    @property
    def frozen_inputs(self) -> FrozenInputs | None:
        return read_if_present(self.folder / "inputs.json", FrozenInputs)

    @property
    def usage(self) -> Usage:
        return self.outcome.usage if self.outcome else usage_of(self.folder)

    @property
    def has_output(self) -> bool:
        return bool(self.outcome and self.outcome.sha256)

    @property
    def output_path(self) -> Path:
        return self.folder / "output.json"

    def output(self, kind: type[M]) -> M:
        if not self.output_path.is_file() or not self.outcome or file_digest(self.output_path) != self.outcome.sha256:
            study = shlex.quote(str(self.folder.parents[2]))  # not DIR, since another study may be reading this one
            raise DamagedFile(
                f"{self.output_path} was changed after {self.stage} finished.",
                f"Restore the file, or run the stage again: arc resume {study} --rerun {self.stage}",
            )
        return read_record(self.output_path, kind)

    def open(self, opening: Opening) -> None:
        """Whoever comes second finds the same attempt open, which is as good."""
        write_once(self.folder / "attempt.json", opening)

    def freeze(self, inputs: FrozenInputs) -> FrozenInputs:
        write_once(self.folder / "inputs.json", inputs)
        return read_record(self.folder / "inputs.json", FrozenInputs)

    def finish(self, output: BaseModel | dict[str, Any] | None, outcome: Outcome) -> None:
        if output is not None:
            write_whole(self.output_path, output)
            outcome = outcome.model_copy(update={"sha256": file_digest(self.output_path)})
        write_whole(self.folder / "done.json", outcome.model_copy(update={"format": OUTCOME_FORMAT}))

    def fail(self, failure: AttemptFailure) -> None:
        write_whole(self.folder / "failure.json", failure)

    def clear_failure(self) -> None:
        (self.folder / "failure.json").unlink(missing_ok=True)
