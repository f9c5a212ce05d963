"""A fresh reviewer's score, whether it is independent, and when reviewing may stop."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from arc_jupyter.assurance.pictures import ask_with_pictures
from arc_jupyter.assurance.submission import Submission, scope_of
from arc_jupyter.errors import Unacceptable
from arc_jupyter.journal.history import History
from arc_jupyter.journal.steps import read_steps
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.calls import Exchange
from arc_jupyter.schema.review import Assessment, Review, Ruling
from arc_jupyter.settings import Settings

ACCEPTING_SCORE = 6
_PATIENCE = 2
_SEVERITIES = ("critical", "major", "minor")


class Challenge(Record):
    weakness: int
    argument: Text


class Challenges(Record):
    challenges: list[Challenge] = Field(max_length=3)


class Rulings(Record):
    rulings: list[Ruling]


def executors_of(study: History) -> set[str]:
    """The models that really answered as its executor, and as that of the studies whose work it took over."""
    steps = (step for attempt in study.attempts for step in read_steps(attempt.folder) if step.kind == "model")
    exchanges = (Exchange.model_validate(step.result) for step in steps)
    own = {exchange.reply.model for exchange in exchanges if exchange.role == "executor"}
    return own | set(study.manifest.inputs.get("executors", []))


async def review(
    asker: Asker,
    settings: Settings,
    submission: Submission,
    executors: Collection[str],
    *,
    step: str,
    focus: str = "",
    question: str = "",
    pictures: Mapping[str, bytes] | None = None,
    can_run: str = "",
) -> Review:
    """`can_run` says what further work the reviewer may ask for."""
    asker = replace(asker, answered_by={})
    terms = {
        "page_limit": settings.page_limit,
        "most_weaknesses": min(max(settings.preset.fixes_per_round, 3), 10),
        "difficulty": settings.review_difficulty,
        "question": question,
        "focus": focus,
        "can_run": can_run,
    }
    material = submission.material(settings) | {"terms": terms}
    found = await ask_with_pictures(
        asker, step, "peer-review", material, pictures or {}, returns=Assessment, role="reviewer", retries=1
    )
    found.weaknesses.sort(key=lambda weakness: _SEVERITIES.index(weakness.severity))
    models = sorted(asker.answered_by["reviewer"])
    independent = is_cross_family(models, executors)
    return Review(**dict(found), focus=focus, scope=scope_of(settings), models=models, cross_family=independent)


async def contest(asker: Asker, settings: Settings, submission: Submission, given: Review, *, step: str) -> Review:
    """Above medium difficulty the executor may challenge three weaknesses. The score stays as it was given."""
    if settings.review_difficulty == "medium" or not given.weaknesses:
        return given
    weaknesses = dict(enumerate(given.weaknesses, 1))
    material = submission.material(settings) | {"weaknesses": weaknesses}

    def check_challenges(reply: Challenges) -> None:
        if any(challenge.weakness not in weaknesses for challenge in reply.challenges):
            raise Unacceptable(f"The weaknesses are numbered 1 to {len(weaknesses)}.")

    raised = await asker.ask(
        f"{step}_challenge", "review-challenge", material, returns=Challenges, check=check_challenges
    )
    if not (challenged := {challenge.weakness for challenge in raised.challenges}):
        return given

    def check_rulings(reply: Rulings) -> None:
        if sorted(ruling.weakness for ruling in reply.rulings) != sorted(challenged):
            raise Unacceptable(f"Give one ruling for each of the weaknesses {sorted(challenged)}.")

    material["challenges"] = raised.challenges
    ruled = await asker.ask(
        f"{step}_ruling", "review-ruling", material, returns=Rulings, role="reviewer", check=check_rulings, retries=1
    )
    return given.model_copy(update={"rulings": [*given.rulings, *ruled.rulings]})


def accepts(given: Review) -> bool:
    critical = any(weakness.severity == "critical" for weakness in given.open_weaknesses)
    return given.score >= ACCEPTING_SCORE and given.readiness != "not_ready" and not critical


def reason_to_stop(rounds: Sequence[Review], most_rounds: int) -> str:
    """Empty while another round is due. `rounds` holds the deciding review of each round so far."""
    if accepts(rounds[-1]):
        return "The reviewer accepts the paper."
    if len(rounds) >= most_rounds:
        return f"The limit of {most_rounds} rounds was reached."
    scores = [given.score for given in rounds]
    if len(scores) > _PATIENCE and max(scores[-_PATIENCE:]) <= max(scores[:-_PATIENCE]):
        return f"The score did not improve in {_PATIENCE} rounds."
    return ""
