"""A fresh model grades a finished topic leaf by leaf; code weighs the grades."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import pandas as pd
from pydantic import BaseModel, Field

from arc_jupyter.errors import Unacceptable
from arc_jupyter.journal.files import digest, read_record
from arc_jupyter.journal.waits import together
from arc_jupyter.models.asker import Asker
from arc_jupyter.pipeline.material import code_listing, run_notes
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.study import Study

DISAGREEMENT = 0.2
_CODE = "Code Development"
_SAMPLE_CHARACTERS, _MOST_SAMPLES = 700, 8


class RubricNode(BaseModel):
    id: str
    requirements: str
    weight: float = 1
    task_category: str | None = None
    judging_note: str = ""
    sub_tasks: list["RubricNode"] = []

    def leaves(self) -> Iterator["RubricNode"]:
        if not self.sub_tasks:
            yield self
        for task in self.sub_tasks:
            yield from task.leaves()


class LeafGrade(Record):
    id: str
    evidence: Text
    """What in the submission the grade rests on, and what is missing."""
    score: float = Field(ge=0, le=1)


class Grades(Record):
    grades: list[LeafGrade]


class GradedLeaf(Record):
    id: str
    category: str
    weight: float
    scores: list[float]
    """One for each judge."""
    evidence: list[str]

    @property
    def needs_review(self) -> bool:
        return max(self.scores) - min(self.scores) > DISAGREEMENT + 1e-9


def weighted(leaves: Sequence[GradedLeaf]) -> float | None:
    """Only the leaves' own weights count, and they need not add up to 100."""
    total = sum(leaf.weight for leaf in leaves)
    return sum(leaf.weight * fmean(leaf.scores) for leaf in leaves) / total if total else None


def scores_of(leaves: Sequence[GradedLeaf]) -> dict[str, float | None]:
    categories = dict.fromkeys(leaf.category for leaf in leaves)
    return {
        "Overall": weighted(leaves),
        "Results only": weighted([leaf for leaf in leaves if leaf.category != _CODE]),
        **{name: weighted([leaf for leaf in leaves if leaf.category == name]) for name in categories},
    }


def zero_grades(rubric_file: Path, reason: str) -> list[GradedLeaf]:
    return [_graded(leaf, [0], [reason]) for leaf in read_record(rubric_file, RubricNode).leaves()]


async def grade(asker: Asker, study: Study, rubric_file: Path, judges: int) -> list[GradedLeaf]:
    rubric = read_record(rubric_file, RubricNode)
    leaves = {leaf.id: leaf for leaf in rubric.leaves()}
    material = _submission(study) | {
        "task": rubric.requirements,
        "judging_note": rubric.judging_note,
        "leaves": {name: leaf.requirements for name, leaf in leaves.items()},
    }

    def check(answer: Grades) -> None:
        if sorted(item.id for item in answer.grades) != sorted(leaves):
            raise Unacceptable(f"Give exactly one grade for each of: {', '.join(leaves)}.")

    steps = (f"{digest(material)[:8]}/judge_{number}" for number in range(1, judges + 1))
    answers = await together(
        asker.ask(step, "bench-judge", material, returns=Grades, role="reviewer", check=check) for step in steps
    )
    given = {name: [item for answer in answers for item in answer.grades if item.id == name] for name in leaves}
    return [
        _graded(leaf, [item.score for item in given[name]], [item.evidence for item in given[name]])
        for name, leaf in leaves.items()
    ]


def _graded(leaf: RubricNode, scores: list[float], evidence: list[str]) -> GradedLeaf:
    return GradedLeaf(
        id=leaf.id, category=leaf.task_category or "Other", weight=leaf.weight, scores=scores, evidence=evidence
    )


def _submission(study: Study) -> dict[str, object]:
    root, written = study.directory, study.show("write_up").output
    evidence: Evidence = study.show("iterative_refine").output
    measurements = pd.read_csv(root / "results.csv")
    artifacts = {path.name: path for path in sorted(root.glob("trials/*/*"))}
    outputs = [*root.glob("paper/**/*.*"), root / "results.csv", root / written.results.path]
    return {
        "plan": evidence.plan,
        "code": code_listing(evidence),
        "run": run_notes(evidence) | {"isolation": evidence.isolation, "measurements": len(measurements)},
        "files": sorted(
            [path.relative_to(root).as_posix() for path in outputs] + [file.path for file in written.figures]
        ),
        "results_csv_start": measurements.iloc[:12, :5].to_csv(index=False),
        "results_json": json.loads((root / written.results.path).read_bytes()),
        "artifact_starts": {
            name: path.read_bytes()[:_SAMPLE_CHARACTERS].decode(errors="replace")
            if path.suffix != ".png"
            else "(an image)"
            for name, path in list(artifacts.items())[:_MOST_SAMPLES]
        },
        "write_up": (root / "paper" / "paper.md").read_text(encoding="utf-8"),
    }
