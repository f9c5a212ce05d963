"""A paper's figures, for a model to look at."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.models.asker import Asker, Check
from arc_jupyter.models.backend import ImagesRefused
from arc_jupyter.paper.document import Document
from arc_jupyter.paper.figures import for_viewing, render_figure
from arc_jupyter.paper.registered import shown_results
from arc_jupyter.paper.tabular.sources import BadExhibit
from arc_jupyter.schema.calls import Role
from arc_jupyter.schema.figures import TableSpec
from arc_jupyter.schema.manuscript import Manuscript

M = TypeVar("M", bound=BaseModel)
_MOST_PICTURES = 12


def pictures_of(manuscript: Manuscript, registry: Registry | None, root: Path) -> dict[str, bytes]:
    """By name and printed number, in the paper's order. One that draws on a held-back result is left out."""
    shown = registry.for_models() if registry else None
    pictures: dict[str, bytes] = {}
    for name, exhibit in Document(manuscript, registry, root).exhibits.items():
        if isinstance(exhibit.spec, TableSpec) or len(pictures) == _MOST_PICTURES:
            continue
        try:
            pictures[f"Figure {exhibit.number} ({name})"] = for_viewing(render_figure(exhibit.spec, shown, root, "png"))
        except BadExhibit:
            continue
    return pictures


def pictures_for_author(manuscript: Manuscript, registry: Registry | None, root: Path) -> dict[str, bytes]:
    """The paper's, and as far as there is room, the notebook's figures that it could still place, the newest first."""
    pictures = pictures_of(manuscript, registry, root)
    placed = {name for spec in manuscript.figures for name in shown_results(spec)}
    for name, result in reversed(list(registry.for_models().figures.items()) if registry else []):
        if result.drawing and name not in placed and len(pictures) < _MOST_PICTURES:
            pictures[f"Not in the paper (figure:{name})"] = for_viewing(result.drawing.png)
    return pictures


async def ask_with_pictures(
    asker: Asker,
    step: str,
    skill: str,
    material: Mapping[str, object],
    pictures: Mapping[str, bytes],
    *,
    returns: type[M],
    role: Role = "executor",
    check: Check[M] | None = None,
    retries: int = 2,
) -> M:
    """A model that takes no images is asked without them, and the study notes it."""

    async def ask(name: str, shown: Mapping[str, bytes]) -> M:
        seen, images = {**material, "pictures": list(shown)}, list(shown.values())
        return await asker.ask(
            name, skill, seen, returns=returns, role=role, check=check, retries=retries, images=images
        )

    try:
        return await ask(step, pictures)
    except ImagesRefused:
        asker.journal.note(f"The {role} takes no images, so it did not see the figures.")
        return await ask(f"{step}-unseen", {})
