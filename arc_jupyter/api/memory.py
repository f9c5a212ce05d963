"""What all of a user's studies share: the lessons, the wiki, and patches to skills that past studies suggest."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.steps import unfinished_usage, usage_of
from arc_jupyter.journal.waits import run_sync, together
from arc_jupyter.memory.lessons import LessonStore
from arc_jupyter.memory.meta.proposals import Proposals
from arc_jupyter.memory.meta.signals import find_troubles, known_studies
from arc_jupyter.memory.wiki import Wiki
from arc_jupyter.models.provider import Provider
from arc_jupyter.schema.memory import SkillProposal
from arc_jupyter.settings import load_settings

_LEAST_STUDIES = 5


def lessons(**settings: Any) -> LessonStore:
    """The lesson store. `home` and `lesson_half_life` default to the `ARC_*` variables."""
    chosen = load_settings(**settings)
    return LessonStore(chosen.home, chosen.lesson_half_life)


def wiki(**settings: Any) -> Wiki:
    """The research wiki. `home` defaults to `ARC_HOME`."""
    return Wiki(load_settings(**settings).home)


def patches(**settings: Any) -> Proposals:
    """The stored proposals, with `approve(hash)` and `rollback(hash)`."""
    return Proposals(load_settings(**settings).home)


def propose_patches(
    studies: Sequence[str | Path] = (), *, model: Provider | None = None, **settings: Any
) -> list[SkillProposal]:
    """Draft, score and try up to three patches from these study folders, or from all of the user's.

    Called again on the same journals, it resumes, and what it has spent counts toward the cap.
    """
    from arc_jupyter.memory.meta.optimizer import patchable_troubles, propose_patch
    from arc_jupyter.models.pool import ModelPool
    from arc_jupyter.workflows.past_questions import asked_again

    chosen = load_settings(**settings)
    store = Proposals(chosen.home)
    folders = sorted({Path(study).expanduser().resolve() for study in studies})
    for folder in folders:
        if not (folder / "stages").is_dir():
            raise BadInput(f"{folder} holds no stages of a study.", "Name folders in which studies have run.")
    folders = folders or known_studies(chosen.home)
    if len(folders) < _LEAST_STUDIES:
        raise BadInput(
            f"Proposals need the journals of {_LEAST_STUDIES} studies, and {len(folders)} were found.",
            "Run more studies, or name their folders.",
        )
    found = find_troubles(folders)
    troubles, journals = patchable_troubles(store, found), store.folder / "journals" / digest(found)[:16]

    async def work() -> list[SkillProposal]:
        spent = sum((usage_of(steps.parent) for steps in journals.rglob("steps")), unfinished_usage(journals))
        async with aclosing(ModelPool(chosen, spent, model, root=journals)) as pool:
            pool.require()
            return await together(
                propose_patch(store, trouble, folders, journals, pool, asked_again) for trouble in troubles
            )

    return run_sync(work()) if troubles else []
