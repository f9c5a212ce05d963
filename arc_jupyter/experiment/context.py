"""What every step of an experiment works with: a model, a sandbox, and the record of what was done."""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from arc_jupyter.experiment.source import ENTRY, listing
from arc_jupyter.experiment.user_code import abridged, users_code
from arc_jupyter.experiment.user_data import describe_data
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.specs import reviewer_may_read_own_code
from arc_jupyter.sandbox.data import BUNDLED
from arc_jupyter.sandbox.profiles import Profile
from arc_jupyter.sandbox.scorers import SCORERS
from arc_jupyter.sandbox.session import Sandbox, Sandboxes
from arc_jupyter.sandbox.sweep_checks import RESERVED_METRICS
from arc_jupyter.schema.evidence import Project
from arc_jupyter.schema.plan import Sweep
from arc_jupyter.settings import Settings
from arc_jupyter.skills.loader import guide

_NOT_SHARED = "Your own code was not sent to the remote reviewer, so it is unreviewed. Set share_code to allow that."


@dataclass(frozen=True)
class Setup:
    """What is run."""

    plan: Sweep
    project: Project


@dataclass(frozen=True)
class ExperimentContext:
    root: Path
    settings: Settings
    asker: Asker
    sandbox: Sandbox
    profile: Profile
    own_code: Project
    """The researcher's, as they wrote it."""
    history: list[str] = field(default_factory=list)
    """Repairs, amendments and refinements so far, a sentence each."""

    @property
    def folder(self) -> Path:
        """Where results are stored. Work named by `within` has its own."""
        return self.asker.journal.folder / self.asker.journal.prefix

    def within(self, part: str) -> "ExperimentContext":
        """Name later steps `part/…`. The history is shared."""
        return replace(self, asker=self.asker.within(part))

    def continuing(self, history: Iterable[str]) -> "ExperimentContext":
        """With a history of its own, which starts with these sentences."""
        return replace(self, history=list(history))

    def announce(self, sentence: str) -> None:
        """Add to the history, and tell the researcher at once."""
        self.history.append(sentence)
        self.asker.journal.note(sentence)

    def least_seeds(self, plan: Sweep) -> int:
        """Scaling never goes below this."""
        return min(len(plan.seeds), self.settings.seeds or self.settings.preset.seeds)

    def briefing(self, plan: Sweep) -> dict[str, object]:
        """The material with which every prompt about code begins."""
        environment = {
            "packages": [*self.profile.packages, *self.profile.software],
            "advice": self.profile.guidance,
            "time_budget_seconds": self.settings.time_budget,
            "trials_at_once": self.sandbox.workers,
            "memory_mb": self.settings.memory_mb,
        }
        return {"harness": guide("harness"), "environment": environment, "data": self._data_profile, "plan": plan}

    def code_listing(self, project: Project, tracebacks: str = "") -> str:
        """The code for a prompt. Of the researcher's code base, only what failed is sure to be shown whole."""
        library = [
            file
            for file in project.files
            if file in self.own_code.files and file.path != ENTRY and f'"{file.path}"' not in tracebacks
        ]
        whole = listing(file for file in project.files if file not in library)
        return f"{whole}\n\n{abridged(library)}".strip()

    def unshared_paths(self) -> set[str]:
        """The files that the reviewer may not read, even after a repair has changed the study's copy."""
        if not self.own_code.files or reviewer_may_read_own_code(self.settings):
            return set()
        self.asker.journal.note(_NOT_SHARED)
        return {file.path for file in self.own_code.files}

    @cached_property
    def _data_profile(self) -> str:
        return describe_data(self.settings.data, self.settings.share_data)


@asynccontextmanager
async def open_experiment(
    root: Path, study_id: str, settings: Settings, asker: Asker, trusted: bool = False, shared: Sandboxes | None = None
) -> AsyncIterator[ExperimentContext]:
    """In one of the `shared` sandboxes, which stays open, or else in one of its own."""
    own_code = users_code(settings)
    async with nullcontext(shared) if shared else aclosing(Sandboxes()) as sandboxes:
        sandbox = await sandboxes.get(root, study_id, settings, asker.journal, trusted)
        yield ExperimentContext(root, settings, asker, sandbox, sandbox.profile, own_code)


def planning_guide() -> str:
    groups: dict[str, list[str]] = {}
    for name, scorer in SCORERS.items():
        needs = ", from probabilities" if scorer.needs_probabilities else ""
        groups.setdefault(f"{scorer.task}{needs}, {scorer.direction}", []).append(name)
    return guide("planning").format(
        bundled="\n".join(f"  - {name}: {data.task}, {data.description}" for name, data in BUNDLED.items()),
        scorers="\n".join(f"- {group}: {', '.join(names)}" for group, names in groups.items()),
        reserved=", ".join(RESERVED_METRICS),
    )
