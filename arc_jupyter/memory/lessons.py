"""Lessons: code draws them from what happened in a study, and keeps one TOML file for each."""

import builtins
import heapq
import tomllib
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import DamagedFile, digest, rewrite_toml, write_whole
from arc_jupyter.memory.store import VERSION, FileStore, normalized, require_version, shortened, terms, writing
from arc_jupyter.schema.base import GoBack, now
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.memory import Category, Lesson, MendedCell

if TYPE_CHECKING:  # it loads pandas, which listing the lessons does not need
    from arc_jupyter.privacy.memory import MemoryFilter

CUT_OFF_DAYS = 90
_SHARED_TOPIC = 0.3
"""The share of a topic's terms that brings a lesson into stages other than its own."""
ERROR, WARNING, INFORMATION = 1.0, 0.6, 0.3
_EXPERIMENT_STAGES = ["experiment_design", "code_generation"]
_CATEGORY_WORDS: dict[Category, tuple[str, ...]] = {
    "literature": ("search_strategy", "literature", "knowledge_extract", "citation", "synthesis"),
    "experiment": ("experiment", "code", "refine"),
    "analysis": ("analysis", "decision", "hypothesis"),
    "writing": ("paper", "review", "quality"),
    "system": ("resource", "export", "archive"),
}


class _Indexed(NamedTuple):
    lesson: Lesson
    terms: frozenset[str]


def _read(path: Path) -> _Indexed:
    content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    require_version(path, content.pop("version", VERSION))
    lesson = Lesson.model_validate({"learned": path.stat().st_mtime, **content, "id": path.stem})
    return _Indexed(lesson, terms(" ".join([lesson.problem, *lesson.topics])))


@lru_cache(maxsize=8)
def _shelf(folder: Path) -> FileStore[_Indexed]:
    return FileStore(folder, ".toml", _read)


class LessonStore:
    def __init__(self, home: Path, half_life: float = 30) -> None:
        self.folder = home.expanduser().absolute() / "lessons"
        self.half_life = half_life
        self._shelf = _shelf(self.folder)

    def weight(self, lesson: Lesson, stage: str = "", at: datetime | None = None) -> float:
        """Severity, halved with every half-life and doubled for its own stage. A pinned lesson does not age."""
        age = 0 if lesson.pinned else max(0, ((at or now()) - lesson.learned).total_seconds() / 86_400)
        if age > CUT_OFF_DAYS:
            return 0
        return lesson.severity * 2 ** (-age / self.half_life) * (2 if stage in lesson.stages else 1)

    def relevant(self, stage: str, topic: str, limit: int = 5, *, exclude_study: str = "") -> builtins.list[Lesson]:
        """Those for this stage or on this topic: pinned ones first, then by weight, which the topic can double."""
        wanted, moment, ranked = terms(topic), now(), []
        for lesson, known in self._shelf.items():
            shared = len(wanted & known) / max(len(wanted), 1)
            applies = not lesson.stages or stage in lesson.stages
            if not (applies or shared >= _SHARED_TOPIC) or lesson.studies == [exclude_study]:
                continue
            if weight := self.weight(lesson, stage, moment):
                ranked.append((lesson.pinned and applies, weight * (1 + shared), lesson.id, lesson))
        return [lesson.model_copy(deep=True) for *_, lesson in heapq.nlargest(limit, ranked)]

    def list(self) -> builtins.list[Lesson]:
        """Every readable lesson, expired ones too: pinned ones first, then by weight."""
        moment = now()
        lessons = [item.lesson for item in self._shelf.items()]
        return sorted(lessons, key=lambda lesson: (not lesson.pinned, -self.weight(lesson, at=moment), lesson.id))

    def problems(self) -> builtins.list[str]:
        """A sentence for each file that is left out."""
        return self._shelf.problems()

    def get(self, lesson_id: str) -> Lesson:
        return self._shelf.load(self._existing(lesson_id)).lesson

    def add(self, *lessons: Lesson) -> builtins.list[Lesson]:
        """Store lessons and return those that were news. One that another study meets again is renewed."""
        with writing(self.folder):
            return [stored for lesson in lessons if (stored := self._merge(lesson))]

    def edit(self, lesson_id: str, **changes: object) -> Lesson:
        with writing(self.folder):
            content = self.get(lesson_id).model_dump()
            return self._write(checked_lesson(**{**content, **changes, "id": lesson_id}))

    def pin(self, lesson_id: str, pinned: bool = True) -> Lesson:
        return self.edit(lesson_id, pinned=pinned)

    def delete(self, lesson_id: str) -> None:
        """Remove a lesson. The studies that taught it cannot teach it again."""
        with writing(self.folder):
            for study in self.get(lesson_id).studies:
                write_whole(self._tombstone(lesson_id, study), "")
            self._existing(lesson_id).unlink()

    def _merge(self, lesson: Lesson) -> Lesson | None:
        lesson_id = digest(sorted(lesson.stages), normalized(lesson.problem))[:12]
        if any(self._tombstone(lesson_id, study).exists() for study in lesson.studies):
            return None
        if not (self.folder / f"{lesson_id}.toml").exists():
            return self._write(lesson.model_copy(update={"id": lesson_id}))
        try:
            stored = self.get(lesson_id)
        except DamagedFile:  # it may hold a person's edit, and `problems` reports it
            return None
        if set(lesson.studies) <= set(stored.studies):
            return None
        stored.studies = sorted({*stored.studies, *lesson.studies})
        stored.topics = sorted({*stored.topics, *lesson.topics})
        stored.learned = max(stored.learned, lesson.learned)
        return self._write(stored)

    def _write(self, lesson: Lesson) -> Lesson:
        content = {"version": VERSION, **lesson.model_dump(exclude={"id"})}
        rewrite_toml(self.folder / f"{lesson.id}.toml", content)
        return lesson

    def _existing(self, lesson_id: str) -> Path:
        path = self.folder / f"{lesson_id}.toml"
        if path.parent != self.folder or not path.is_file():
            raise BadInput(f"There is no lesson {lesson_id!r}.", "`arc lessons list` shows their ids.")
        return path

    def _tombstone(self, lesson_id: str, study: str) -> Path:
        return self.folder / "deleted" / digest(lesson_id, study)[:24]


def checked_lesson(**fields: object) -> Lesson:
    """A lesson from what a person typed."""
    try:
        return Lesson.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(
            f"A lesson's {first['loc'][0]} cannot be {first['input']!r}. {first['msg']}.", "Give another value."
        ) from None


@dataclass(frozen=True)
class Learner:
    study: str
    topic: str
    private: "MemoryFilter"

    def from_failure(self, stage: str, message: str) -> list[Lesson]:
        """A stage stopped."""
        mitigation = "Rule this cause out before you answer; it stopped an earlier study."
        return self._lessons([stage], f"{stage} failed:", self.private.failure(message), mitigation, ERROR)

    def from_rejection(self, stage: str, message: str) -> list[Lesson]:
        """A check turned down a model's reply, or verification found a problem in the stage's output."""
        mitigation = "Check your reply for the same fault before you send it."
        detail = self.private.message(message)
        return self._lessons([stage], "A check rejected earlier work:", detail, mitigation, WARNING)

    def from_evidence(self, evidence: Evidence) -> list[Lesson]:
        """Repairs and signs of collapse, for the stages that can prevent them."""
        lessons = []
        for event in map(self.private.message, evidence.history):
            mitigation = "Plan and write the experiment so that this change is not needed."
            lessons += self._lessons(_EXPERIMENT_STAGES, "An experiment had to change:", event, mitigation, WARNING)
        # One fault raises the same flag for many data sets and metrics.
        for flag in {flag.check: flag for flag in evidence.flags}.values():
            mitigation = "Make conditions differ in what they compute and seeds in what they draw, and measure it."
            severity = INFORMATION if flag.effect == "warn" else ERROR
            detail = self.private.prose(flag.message)
            lessons += self._lessons(_EXPERIMENT_STAGES, "Results were suspect:", detail, mitigation, severity)
        return lessons

    def from_mended_cell(self, stage: str, cell: MendedCell) -> list[Lesson]:
        if not (cell.removed or cell.added):
            return []
        removed, added = (shortened(self.private.scrub("; ".join(lines)), 400) for lines in (cell.removed, cell.added))
        detail = shortened(self.private.scrub(cell.error), 150)
        detail += f". The code had `{removed}`" if removed else ""
        mend = f"with `{added}`" if added else "without those lines"
        mitigation = f"The cell ran {mend}. Where the same cause applies, write it that way from the start."
        return self._lessons([stage], "A notebook's cell failed with", detail, mitigation, ERROR)

    def from_going_back(self, going_back: GoBack) -> list[Lesson]:
        """For the stage that had to be done again. Fill in any references in the reason first."""
        lead, mitigation, severity = {
            "refine": ("Experiments had to be refined:", "Cover this in the first design.", WARNING),
            "pivot": ("A study had to change direction:", "Do not build on the same premise.", ERROR),
            "gate": ("A gate sent work back:", "Meet this demand in the first version.", WARNING),
        }[going_back.cause]
        stages = [going_back.to, *(_EXPERIMENT_STAGES if going_back.cause == "refine" else [])]
        reason = self.private.prose(going_back.reason)
        return self._lessons(list(dict.fromkeys(stages)), lead, reason, mitigation, severity)

    def from_feedback(self, stage: str, action: str, text: str) -> list[Lesson]:
        """What a person said with a decision. One without words teaches nothing."""
        severity = {"reject": ERROR, "rollback": ERROR, "approve": INFORMATION}.get(action, WARNING)
        mitigation = "Follow this where it applies to the present study."
        said = self.private.prose(text)
        return self._lessons([stage], f"The researcher chose {action} and said:", said, mitigation, severity)

    def _lessons(self, stages: list[str], lead: str, detail: str, mitigation: str, severity: float) -> list[Lesson]:
        if not detail.strip():
            return []
        lesson = Lesson(
            problem=f"{lead} {shortened(detail, 300)}",
            mitigation=mitigation,
            category=_category(stages[0]),
            severity=severity,
            stages=stages,
            topics=[shortened(self.topic, 300)],
            studies=[self.study],
        )
        return [lesson]


def _category(stage: str) -> Category:
    return next((name for name, words in _CATEGORY_WORDS.items() if any(word in stage for word in words)), "pipeline")
