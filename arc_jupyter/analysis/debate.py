"""The debate on a notebook's first results. What the debaters doubt becomes checks for the analyst to run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import Field

from arc_jupyter.analysis.inspection import Inspection
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import ArcError, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.waits import together
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.markup import fill
from arc_jupyter.schema.discovery import Position, RequestedCheck, Voice
from arc_jupyter.skills.results_listing import briefing

ROLES = ("optimist", "skeptic", "methodologist")
_SHARED = ("topic", "brief", "hypotheses", "plan", "sweep", "files")


class Case(Position):
    checks: list[RequestedCheck] = Field([], max_length=2)


@dataclass(frozen=True)
class ResultsDebate:
    voices: list[Voice]
    seen: Registry
    """The results as the debaters saw them."""

    @property
    def requests(self) -> dict[str, object]:
        return {voice.role: {"points": voice.position.points, "checks": voice.checks} for voice in self.voices}

    def open_checks(self, results: Mapping[str, object], given_up: Mapping[str, str]) -> Iterator[str]:
        asked = dict.fromkeys(check.name for voice in self.voices for check in voice.checks)
        for name in (name for name in asked if name not in results and name not in given_up):
            yield f"The check {name} is neither registered nor in cannot_do."

    def record(self, final: Registry, given_up: Mapping[str, str]) -> list[Voice]:
        """Where a check has changed a result, the debater's words keep the value that was debated."""
        now = Registry(self.seen.trials, final.results.values())

        def as_said(text: str) -> str:
            said = fill(text, self.seen)
            try:
                return text if fill(text, now) == said else said
            except ArcError:
                return said

        def not_run(checks: Sequence[RequestedCheck]) -> dict[str, str]:
            missing = (check.name for check in checks if check.name not in final.results)
            return {name: given_up.get(name, "The notebook's turns ran out.") for name in missing}

        return [
            Voice(
                role=voice.role,
                position=Position(stance=as_said(voice.position.stance), points=[*map(as_said, voice.position.points)]),
                checks=voice.checks,
                not_run=not_run(voice.checks),
            )
            for voice in self.voices
        ]


async def debate_results(
    asker: Asker, brief: Mapping[str, object], trials: Trials | None, seen: Inspection
) -> ResultsDebate:
    registry = Registry(trials, seen.registry.results.values(), analyses=seen.analyses).for_models()
    shared = {**{name: brief.get(name) for name in _SHARED}, "results": briefing(registry)}
    code = {"sweep_code": brief.get("sweep_code"), "notebook": seen.listing}

    def check(case: Case) -> None:
        sources = Sources(registry)
        taken = [
            f"{item.name} exists already. Name the check anew." for item in case.checks if item.name in registry.results
        ]
        reject_if([*(problem for text in (case.stance, *case.points) for problem in sources.problems(text)), *taken])

    async def voice(role: str) -> Voice:
        material = shared | code if role == "methodologist" else shared
        case = await asker.seeing(seen.fingerprint).ask(role, role, material, returns=Case, check=check)
        return Voice(role=role, position=Position(stance=case.stance, points=case.points), checks=case.checks)

    return ResultsDebate(await together(map(voice, ROLES)), registry)
