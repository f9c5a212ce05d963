"""Reading ARC-Bench's topics, running them, and having them graded."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from arc_jupyter.api.starting import start_workflow
from arc_jupyter.arc_bench.grading import GradedLeaf, grade, scores_of, zero_grades
from arc_jupyter.errors import BadInput, StageFailed
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import FORMAT_VERSION
from arc_jupyter.journal.steps import Journal, read_steps, usage_of
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.schema.base import Record
from arc_jupyter.study import Study

# The benchmark's ids start with their field.
_PROFILES = {"ML": "ml", "S": "statistics", "B": "biology", "P": "physics"}


class TopicHypothesis(BaseModel):
    statement: str


class Topic(BaseModel):
    id: str = Field(pattern=r"^[\w-]+$")
    title: str
    synthesis: str
    hypotheses: list[TopicHypothesis] = Field(min_length=1, max_length=8)
    experiment_design: dict[str, Any]
    requirements: list[dict[str, Any]] = []

    @property
    def profile(self) -> str:
        return _PROFILES.get(self.id.rstrip("0123456789").upper(), "ml")

    @property
    def seconds(self) -> float | None:
        needs: dict[str, float] = self.experiment_design.get("compute_requirements") or {}
        return needs.get("estimated_wall_clock_sec")

    @property
    def inputs(self) -> dict[str, Any]:
        """All that the study is told."""
        wanted = [item.get("description", "") for item in self.requirements]
        return {
            "synthesis": self.synthesis,
            "hypotheses": [hypothesis.statement for hypothesis in self.hypotheses],
            "brief": yaml.safe_dump(
                {"design": self.experiment_design, "deliverables": wanted}, sort_keys=False, width=200
            ),
        }


def read_topics(folder: Path, wanted: Sequence[str]) -> list[Topic]:
    files = {path.stem.upper(): path for path in sorted(folder.rglob("*.y*ml")) if _rubric_for(folder, path.stem)}
    if not files:
        raise BadInput(f"{folder} holds no topic.", "A topic is ID.yaml, with ID.rubric.json or rubrics/ID.json.")
    if unknown := [name for name in wanted if name.upper() not in files]:
        raise BadInput(f"{folder} has no topic {unknown[0]}.", f"It has: {', '.join(files)}.")
    return [_read(files[name.upper()]) for name in wanted or files]


def rubric_path(folder: Path, topic: Topic) -> Path:
    if path := _rubric_for(folder, topic.id):
        return path
    raise BadInput(f"{folder} has no rubric for {topic.id}.", "The manifest's id must be its file's name.")


def _rubric_for(folder: Path, name: str) -> Path | None:
    return next((path for ending in (".rubric.json", ".json") for path in folder.rglob(f"{name}{ending}")), None)


def _read(path: Path) -> Topic:
    try:
        return Topic.model_validate(yaml.safe_load(path.read_bytes()))
    except (yaml.YAMLError, ValidationError) as error:
        raise BadInput(f"{path} is not an ARC-Bench manifest: {error}") from None


class TopicReport(Record):
    format_version: int = FORMAT_VERSION
    topic: str
    stages: list[str]
    models: list[str]
    judges: list[str]
    interventions: list[str]
    failure: str
    scores: dict[str, float | None]
    needs_review: list[str]
    leaves: list[GradedLeaf]


def run_bench(
    folder: Path,
    directory: Path,
    wanted: Sequence[str],
    run: Callable[[Study], object],
    *,
    judge: str = "",
    judges: int = 1,
    **settings: Any,
) -> list[TopicReport]:
    """A topic that fails scores zero, and the rest go on. Grades are kept outside the studies."""
    reports = []
    for topic in read_topics(folder, wanted):
        defaults: dict[str, Any] = {
            "mode": "full-auto",
            "memory": False,
            "profile": topic.profile,
            "time_budget": topic.seconds,
        }
        study = start_workflow("bench", directory / topic.id, topic.title, inputs=topic.inputs, **(defaults | settings))
        grades = directory / "grades" / topic.id
        try:
            run(study)
        except StageFailed as error:
            failure, leaves = error.message, zero_grades(rubric_path(folder, topic), error.message)
        else:
            failure, leaves = "", run_sync(_judge(study, grades, rubric_path(folder, topic), judge, judges))
        reports.append(_report(topic, study, grades, failure, leaves))
        write_whole(grades / "report.json", reports[-1])
    return reports


async def _judge(study: Study, grades: Path, rubric: Path, judge: str, judges: int) -> list[GradedLeaf]:
    settings = study.settings.model_copy(update={"reviewer": judge} if judge else {})
    async with aclosing(ModelPool(settings, usage_of(grades))) as models:
        return await grade(Asker(Journal(grades, "grading"), models), study, rubric, judges)


def _answered_by(folders: Sequence[Path]) -> list[str]:
    steps = (step for folder in folders for step in read_steps(folder) if step.kind == "model")
    return sorted({step.result["reply"]["model"] for step in steps})


def _report(topic: Topic, study: Study, grades: Path, failure: str, leaves: list[GradedLeaf]) -> TopicReport:
    history = History(study.directory)
    return TopicReport(
        topic=topic.id,
        stages=[stage.name for stage in history.stages if stage.state == "done"],
        models=_answered_by([attempt.folder for attempt in history.attempts]),
        judges=_answered_by([grades]),
        interventions=[f"{answer.by}: {answer.action} at {answer.stage_name}" for answer in history.answers.values()],
        failure=failure,
        scores=scores_of(leaves),
        needs_review=[leaf.id for leaf in leaves if leaf.needs_review],
        leaves=leaves,
    )
