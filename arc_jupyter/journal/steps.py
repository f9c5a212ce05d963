"""Slow or paid work, committed the moment it finishes and never done twice."""

import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from arc_jupyter.journal.files import DamagedFile, read_if_present, write_whole
from arc_jupyter.journal.progress import Event, Listener, unheard
from arc_jupyter.schema.base import Record, now
from arc_jupyter.schema.calls import Usage

M = TypeVar("M", bound=BaseModel)

# Recordings keep the first two kinds. Local work, such as an experiment, always runs again.
StepKind = Literal["model", "literature", "local"]

_UNFINISHED = "unfinished_calls"


class Step(Record):
    name: str
    kind: StepKind
    started: datetime
    seconds: float
    result: dict[str, Any]


class Replay(Protocol):
    def lookup(self, name: str, kind: StepKind, evidence: str, prompt: str) -> dict[str, Any] | None:
        """The recorded result, or None to do the work live. Raises ReplayStopped if neither is possible."""

    def withdraw(self, name: str, retry: str) -> bool:
        """Have a live model answer in place of a recorded reply that was turned down. False if none is to."""


@dataclass(frozen=True)
class Journal:
    """The steps of one attempt. Steps are named by role or item, so their order does not matter."""

    folder: Path
    attempt: str = ""
    """Such as `hypothesis_gen/1`."""
    listener: Listener = unheard
    replay: Replay | None = None
    prefix: str = ""
    notes: list[str] = field(default_factory=list)

    def within(self, part: str) -> "Journal":
        return replace(self, prefix=f"{self.prefix}{part}/")

    def full_name(self, name: str) -> str:
        return f"{self.attempt}/{self.prefix}{name}"

    def emit(self, event: Event) -> None:
        self.listener(replace(event, stage=self.attempt.partition("/")[0]))

    def note(self, sentence: str) -> None:
        """Tell the user of a gap or a fallback. It is shown now, and kept with the stage's result."""
        if sentence not in self.notes:
            self.notes.append(sentence)
            self.emit(Event("note", text=sentence))

    async def step(
        self,
        name: str,
        kind: StepKind,
        work: Callable[[], Awaitable[M]],
        returns: type[M],
        evidence: str = "",
        prompt: str = "",
    ) -> M:
        """The stored result, else the recorded one, else that of `work`. Work that raises stores nothing."""
        full_name, path = self.full_name(name), self._path(name)
        try:
            if stored := read_if_present(path, Step):
                return returns.model_validate(stored.result)
        except DamagedFile:
            self.note(f"The journal's file for {full_name} was damaged, so that step was done again.")
        started, clock = now(), time.monotonic()
        recorded = self.replay.lookup(full_name, kind, evidence, prompt) if self.replay and kind != "local" else None
        self.emit(Event("step_started", step=full_name, live=kind == "model" and recorded is None))
        try:
            result = await work() if recorded is None else returns.model_validate(recorded)
        except BaseException:
            self.emit(Event("step_done", step=full_name))
            raise
        seconds = round(time.monotonic() - clock, 3)
        content = result.model_dump(mode="json")
        write_whole(path, Step(name=full_name, kind=kind, started=started, seconds=seconds, result=content))
        self.emit(Event("step_done", step=full_name, usage=_usage(kind, content)))
        return result

    def withdraw(self, name: str, retry: str) -> bool:
        """Forget a replayed reply that was turned down, if a live model is to answer in its place."""
        withdrawn = self.replay is not None and self.replay.withdraw(self.full_name(name), self.full_name(retry))
        if withdrawn:
            self._path(name).unlink()
        return withdrawn

    def _path(self, name: str) -> Path:
        file_name = quote(f"{self.prefix}{name}", safe="/").replace("/", "~")
        return self.folder / "steps" / f"{file_name}.json"


def _usage(kind: StepKind, result: dict[str, Any]) -> Usage | None:
    return Usage.model_validate(result["reply"]["usage"]) if kind == "model" else None


def read_steps(folder: Path) -> Iterator[Step]:
    """The readable steps of an attempt. A damaged one is reported, and redone, when it is next needed."""
    for path in sorted(folder.glob("steps/*.json")):
        try:
            if step := read_if_present(path, Step):
                yield step
        except DamagedFile:
            continue


def usage_of(folder: Path) -> Usage:
    """What the model calls journaled in `folder` have cost."""
    return sum(filter(None, (_usage(step.kind, step.result) for step in read_steps(folder))), Usage())


class UnfinishedCall:
    """What a model call that gives no reply may cost. It is stored before the call, so that no kill can hide it.

    Work outside a study, with no `root`, has no cap to resume and stores nothing.
    """

    def __init__(self, root: Path | None) -> None:
        self._path = root / _UNFINISHED / f"{secrets.token_hex(6)}.json" if root else None

    def count_as(self, usage: Usage) -> None:
        """With no tokens, the entry is removed."""
        if self._path is None:
            return
        if usage.tokens:
            write_whole(self._path, usage.model_copy(update={"unfinished_calls": 1}))
        else:
            self._path.unlink(missing_ok=True)


def unfinished_usage(root: Path) -> Usage:
    entries = (read_if_present(path, Usage) for path in root.glob(f"{_UNFINISHED}/*.json"))
    return sum(filter(None, entries), Usage())
