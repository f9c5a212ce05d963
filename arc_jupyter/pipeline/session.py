"""A study's process, settings and models, put together for one call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from arc_jupyter.journal.attempts import Attempt
from arc_jupyter.journal.files import DamagedFile
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import Manifest
from arc_jupyter.journal.progress import Listener, unheard
from arc_jupyter.journal.recording import Replayer
from arc_jupyter.journal.steps import Journal
from arc_jupyter.memory.lessons import Learner, LessonStore
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.pipeline.contract import Process, StageContext, latest_output
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.schema.discovery import Goal
from arc_jupyter.settings import Settings
from arc_jupyter.skills.loader import SkillLibrary


@dataclass
class Session:
    root: Path
    manifest: Manifest
    settings: Settings
    process_for: Callable[[str, Settings, dict[str, Any]], Process]
    """Finds a workflow by its name."""
    provider: Provider | None = None

    @cached_property
    def process(self) -> Process:
        """Loaded only when needed: approving a decision should not wait for every stage's libraries."""
        return self.process_for(self.manifest.workflow, self.settings, self.manifest.inputs)

    @cached_property
    def models(self) -> ModelPool:
        return ModelPool(self.settings, History(self.root).usage, self.provider, root=self.root)

    @cached_property
    def lessons(self) -> LessonStore:
        return LessonStore(self.settings.home, self.settings.lesson_half_life)

    @property
    def learner(self) -> Learner:
        return Learner(self.manifest.id, self.manifest.topic, MemoryFilter(self.settings))

    def asker(self, journal: Journal) -> Asker:
        return Asker(journal, self.models, SkillLibrary.of(Path.cwd(), self.settings.home))

    def context(
        self, history: History, attempt: Attempt, listener: Listener = unheard, replay: Replayer | None = None
    ) -> StageContext:
        frozen = attempt.frozen_inputs
        asker = self.asker(Journal(attempt.folder, attempt.name, listener, replay))
        finished = [earlier for earlier in history[attempt.stage].attempts[: attempt.number - 1] if earlier.has_output]
        advice: dict[str, object] = {"guidance": frozen.guidance, "lessons": frozen.lessons} if frozen else {}
        if brief := self.process.briefs.get(attempt.stage):
            advice[brief] = self.manifest.inputs.get(brief)
        return StageContext(
            root=self.root,
            study_id=self.manifest.id,
            topic=self.manifest.topic,
            settings=self.settings.model_copy(
                update=(frozen.settings if frozen else {}) | self.scoped(history, attempt.stage)
            ),
            asker=replace(asker, advice=advice),
            cause=attempt.opening.cause,
            guidance=frozen.guidance if frozen else (),
            returns=[*self.process.earlier_returns(self.root), *history.returns],
            previous=_intact_output(finished[-1], self.process[attempt.stage].output_type) if finished else None,
            inputs=self.manifest.inputs,
            trusted_code=replay is not None and replay.trusted,
        )

    def scoped(self, history: History, before: str | None = None) -> dict[str, str]:
        """The settings that follow from the scope: its profile, unless the user chose one."""
        if "profile" in self.settings.model_fields_set:
            return {}
        goal = latest_output(self.process, history, Goal, before)
        return {"profile": goal.scope.profile} if goal else {}


def _intact_output(attempt: Attempt, kind: type[BaseModel]) -> BaseModel | None:
    """Running a stage again is the remedy for a damaged output, so it must not depend on reading it."""
    try:
        return attempt.output(kind)
    except DamagedFile:
        return None
