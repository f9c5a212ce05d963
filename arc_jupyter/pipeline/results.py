"""One attempt at a stage, with all that a view of it needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from arc_jupyter.journal.attempts import Attempt
from arc_jupyter.journal.decisions import Answer, Decision
from arc_jupyter.journal.history import History, StageHistory
from arc_jupyter.schema.evidence import Evidence

if TYPE_CHECKING:
    from arc_jupyter.evidence.registry import Registry
    from arc_jupyter.pipeline.contract import Process

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True, repr=False)
class StageResult:
    history: History
    process: "Process"
    stage: StageHistory
    attempt: Attempt | None

    @property
    def number(self) -> int:
        return self.stage.number

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def state(self) -> str:
        return self.stage.state if self.attempt is None or self.attempt is self.stage.current else "stale"

    @cached_property
    def output(self) -> Any:
        """The stage's typed output; None if this attempt has none."""
        attempt = self.attempt
        return attempt.output(self.process[self.name].output_type) if attempt and attempt.has_output else None

    @property
    def notes(self) -> list[str]:
        return self.attempt.outcome.notes if self.attempt and self.attempt.outcome else []

    @property
    def decision(self) -> Decision | None:
        """The decision that waits on this very attempt."""
        waits_here = self.history.frontier is self.stage and self.attempt is self.stage.current
        return self.history.pending if waits_here else None

    @property
    def answers(self) -> list[Answer]:
        """What was decided at this stage, in any attempt."""
        return [answer for answer in self.history.answers.values() if answer.stage_name == self.name]

    def at(self, attempt: int) -> "StageResult":
        return StageResult(self.history, self.process, self.stage, self.stage.attempts[attempt - 1])

    def built_on(self, kind: type[M]) -> M | None:
        """This attempt's own output if it is a `kind`, else the nearest one that it built on."""
        if isinstance(self.output, kind):
            return self.output
        from arc_jupyter.pipeline.contract import given_by

        attempts = {
            name: self.history[name].attempts[int(mark.partition(":")[0]) - 1]
            for name, mark in (self.attempt.opening.upstream if self.attempt else {}).items()
        }
        if self.attempt:
            attempts[self.name] = self.attempt
        for name, attempt in reversed(attempts.items()):
            if (output := given_by(attempt, self.process[name].output_type, kind)) is not None:
                return output
        return None

    @cached_property
    def registry(self) -> "Registry | None":
        """The measurements as this attempt saw them."""
        from arc_jupyter.evidence.registry import Registry

        evidence = self.built_on(Evidence)
        return Registry.load(self.history.root, evidence) if evidence else None

    def __repr__(self) -> str:
        waiting = f"\n{self.decision.how_to_answer}" if self.decision else ""
        return f"Stage {self.number} ({self.stage.title}): {self.state}{waiting}"
