"""Finding, in studies' journals, the skills that fail, stall or get overridden."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from arc_jupyter.journal.files import digest, read_record
from arc_jupyter.journal.steps import read_steps
from arc_jupyter.memory.store import shortened
from arc_jupyter.schema.calls import Exchange
from arc_jupyter.schema.memory import Trouble

_STALLED_TRIES = 3
_RECURRING_STUDIES = 2
_MOST_EVIDENCE = 12
_OVERRIDES = ("reject", "edit", "guide", "rollback")


class _Listed(BaseModel):
    path: Path


class _Answer(BaseModel):
    stage_name: str
    action: str
    text: str = ""
    by: str = ""


class _Signal(NamedTuple):
    skill: str
    kind: Literal["calls", "failed", "stalled", "overridden"]
    detail: str = ""


class PastCall(NamedTuple):
    study: Path
    step: str
    """Such as `search_strategy/1/queries`."""
    went_wrong: bool
    """A check turned down the first reply."""


def known_studies(home: Path) -> list[Path]:
    """This user's studies whose folders still exist."""
    paths = {read_record(entry, _Listed).path for entry in home.glob("studies/*.json")}
    return sorted(path for path in paths if path.is_dir())


def find_troubles(studies: Sequence[Path]) -> list[Trouble]:
    """Skills that met trouble in two studies or more, the worst first."""
    troubles: dict[str, Trouble] = {}
    for study in studies:
        for skill, kind, detail in _signals(study):
            trouble = troubles.setdefault(skill, Trouble(skill=skill))
            setattr(trouble, kind, getattr(trouble, kind) + 1)
            if kind != "calls":
                trouble.studies = sorted({*trouble.studies, str(study)})
                trouble.evidence = [*trouble.evidence, f"{study.name}: {shortened(detail, 400)}"][-_MOST_EVIDENCE:]
    recurring = [trouble for trouble in troubles.values() if len(trouble.studies) >= _RECURRING_STUDIES]
    return sorted(
        recurring, key=lambda trouble: (-trouble.failed - trouble.stalled - trouble.overridden, trouble.skill)
    )


def past_calls(studies: Sequence[Path], skill: str) -> list[PastCall]:
    """The distinct questions that were put with this skill: one from each study, then a second from each, and so on."""
    ranked: dict[str, tuple[int, PastCall]] = {}
    for study in studies:
        attempts = study.glob("stages/*/*/")
        asked = {name: item for attempt in attempts for name, item in _exchanges(attempt) if item.skill == skill}
        retries = {name for name in asked if name.rpartition(".")[0] in asked}
        places: Counter[bool] = Counter()
        for name in sorted(asked.keys() - retries):
            call = PastCall(study, name, went_wrong=f"{name}.2" in retries)
            places[call.went_wrong] += 1
            ranked.setdefault(
                digest([message.text for message in asked[name].messages]), (places[call.went_wrong], call)
            )
    return [call for _, call in sorted(ranked.values())]


def _signals(study: Path) -> Iterator[_Signal]:
    attempts: dict[str, dict[str, set[Path]]] = defaultdict(lambda: defaultdict(set))
    for attempt in sorted(study.glob("stages/*/*/")):
        for name, exchange in _exchanges(attempt):
            attempts[attempt.parent.name.partition("_")[2]][exchange.skill].add(attempt)
            yield from _step_signals(name, exchange)
    for stage, skills in attempts.items():
        for skill, folders in skills.items():
            if len(folders) >= _STALLED_TRIES:
                yield _Signal(skill, "stalled", f"{stage} took {len(folders)} attempts")
    for path in sorted(study.glob("decisions/*.answer.json")):
        answer = read_record(path, _Answer)
        if answer.action in _OVERRIDES:
            for skill in attempts.get(answer.stage_name, {}):
                detail = f"{answer.by or 'someone'} chose {answer.action} at {answer.stage_name}. {answer.text}"
                yield _Signal(skill, "overridden", detail)


def _exchanges(attempt: Path) -> Iterator[tuple[str, Exchange]]:
    """Live work of the executor. A reviewer's skills are never tuned, and a replay says nothing of today's."""
    for step in read_steps(attempt):
        if step.kind == "model":
            exchange = Exchange.model_validate(step.result)
            if exchange.role == "executor" and not exchange.replayed:
                yield step.name, exchange


def _step_signals(name: str, exchange: Exchange) -> Iterator[_Signal]:
    yield _Signal(exchange.skill, "calls")
    retry = re.fullmatch(r"(.*)\.(\d+)", name)
    if retry and len(exchange.messages) > 1:
        yield _Signal(exchange.skill, "failed", f"{retry[1]}: {exchange.messages[-1].text}")
        if int(retry[2]) == _STALLED_TRIES:
            yield _Signal(exchange.skill, "stalled", f"{retry[1]} took {_STALLED_TRIES} tries or more")
