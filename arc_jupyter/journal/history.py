"""Where a study stands, worked out from its folder alone."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.attempts import Attempt, Opening
from arc_jupyter.journal.decisions import Answer, Decision, read_answers
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.journal.steps import unfinished_usage, usage_of
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.calls import Usage

StageState = Literal["pending", "running", "done", "stale", "failed", "not_applicable"]
AUTOMATIC_RETURNS = ("refine", "pivot", "gate")


@dataclass(frozen=True)
class StageHistory:
    number: int
    name: str
    title: str
    folder: Path
    attempts: list[Attempt]
    upstream: dict[str, str] | None
    """What an attempt must build on to count; None while an earlier stage is unfinished."""

    @cached_property
    def current(self) -> Attempt | None:
        """The latest attempt, unless something that it built on has changed since."""
        latest = self.attempts[-1] if self.attempts else None
        return latest if latest and latest.opening.upstream == self.upstream else None

    @property
    def next_attempt(self) -> Attempt:
        number = len(self.attempts) + 1
        return Attempt(self.name, number, self.folder / str(number))

    @cached_property
    def mark(self) -> str | None:
        """What later stages record of this one; None until they may run."""
        attempt = self.current
        if attempt and attempt.outcome:
            return f"{attempt.number}:{attempt.outcome.sha256[:16]}"
        return f"{attempt.number}:failed" if attempt and attempt.failure and attempt.failure.then == "go_on" else None

    @property
    def state(self) -> StageState:
        attempt = self.current
        if attempt is None:
            return "stale" if self.attempts else "pending"
        if attempt.outcome:
            return "done" if attempt.has_output else "not_applicable"
        return "failed" if attempt.failure else "pending"

    @property
    def decision(self) -> Decision | None:
        """The decision that the current attempt asked for, answered or not."""
        attempt = self.current
        if not (attempt and attempt.outcome and attempt.outcome.pause):
            return None
        return Decision(
            id=f"{self.number:02}-{attempt.number}-{attempt.outcome.sha256[:6]}",
            stage=self.number,
            stage_name=self.name,
            title=self.title,
            attempt=attempt.number,
            subject=attempt.outcome.sha256,
            reason=attempt.outcome.pause,
        )

    @property
    def is_of_format_1(self) -> bool:
        return bool(self.current and self.current.outcome and self.current.outcome.format == 1)

    @property
    def going_back(self) -> GoBack | None:
        return self.current.outcome.going_back if self.current and self.current.outcome else None

    def reopen(self, opening: Opening) -> None:
        self.next_attempt.open(opening.model_copy(update={"upstream": self.upstream}))


def stage_number(stage: str | int, names: list[str]) -> int:
    """The number of a stage that a user named, by name or by number."""
    wanted = str(stage).strip().lower().replace("-", "_")
    if wanted in names:
        return names.index(wanted) + 1
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted)
    close = get_close_matches(wanted, names, n=1)
    choices = f"Give a number from 1 to {len(names)}, or one of: {', '.join(names)}."
    raise BadInput(f"This study has no stage {stage!r}.", f"Did you mean {close[0]!r}?" if close else choices)


def _attempt_numbers(folder: Path) -> Iterator[int]:
    """By plain strings, since joining paths is much of the time that a listing of many studies takes."""
    return takewhile(lambda number: os.access(f"{folder}/{number}/attempt.json", os.F_OK), count(1))


class History:
    """A snapshot. Make a new one after anything is written."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest = read_manifest(root)
        self.stages: list[StageHistory] = []
        upstream: dict[str, str] | None = {}
        for number, (name, title) in enumerate(self.manifest.stages.items(), 1):
            folder = root / f"stages/{number:02}_{name}"
            attempts = [Attempt(name, n, folder / str(n)) for n in _attempt_numbers(folder)]
            stage = StageHistory(number, name, title, folder, attempts, upstream)
            self.stages.append(stage)
            upstream = upstream | {name: stage.mark} if upstream is not None and stage.mark else None

    def __getitem__(self, stage: str | int) -> StageHistory:
        return self.stages[stage_number(stage, list(self.manifest.stages)) - 1]

    @cached_property
    def answers(self) -> dict[str, Answer]:
        return {answer.id: answer for answer in read_answers(self.root)}

    def answer_at(self, stage: StageHistory) -> Answer | None:
        return self.answers.get(stage.decision.id) if stage.decision else None

    @cached_property
    def frontier(self) -> StageHistory | None:
        """The first stage that the study cannot simply pass; None when it is finished."""
        for stage in self.stages:
            answer = self.answer_at(stage)
            approved = stage.decision is None or (answer is not None and answer.action == "approve")
            if stage.mark is None or not approved or stage.going_back:
                return stage
        return None

    @property
    def pending(self) -> Decision | None:
        stage = self.frontier
        return stage.decision if stage and self.answer_at(stage) is None else None

    @property
    def aborted(self) -> bool:
        answer = self.answer_at(self.frontier) if self.frontier else None
        return answer is not None and answer.action == "abort"

    @cached_property
    def attempts(self) -> list[Attempt]:
        """Every attempt at every stage, oldest first."""
        everything = (attempt for stage in self.stages for attempt in stage.attempts)
        return sorted(everything, key=lambda attempt: attempt.opening.opened)

    @property
    def returns(self) -> list[GoBack]:
        """Each time that the study went back by itself. Counted from the folder, so caps survive a resume."""
        return [
            GoBack.model_validate(
                {"to": attempt.stage, "cause": attempt.opening.cause, "reason": attempt.opening.reason}
            )
            for attempt in self.attempts
            if attempt.opening.cause in AUTOMATIC_RETURNS
        ]

    @property
    def usage(self) -> Usage:
        """Of live calls only: a replayed reply costs nothing."""
        beside = usage_of(self.root / "discussions") + unfinished_usage(self.root)
        return sum((attempt.usage for attempt in self.attempts), beside)
