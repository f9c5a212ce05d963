"""Following a study whose folder is renamed or moved while it runs."""

import asyncio
import os
import shutil
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.locating import holds_study

T = TypeVar("T")

_ANCHOR = ".anchor"
_WATCH_SECONDS = 0.2


async def following(root: Path, work: Callable[[Path], Coroutine[Any, Any, T]]) -> T:
    """Run `work(root)`. If the folder moves meanwhile, cancel it and run it in the new place, as a resume would."""
    # The system knows where an open file has gone.
    with (root / _ANCHOR).open("a") as anchor:
        while True:
            parents = {parent: parent.stat() for parent in root.parents}
            task = asyncio.create_task(work(root))
            try:
                while not task.done() and holds_study(root):
                    await asyncio.wait([task], timeout=_WATCH_SECONDS)
            finally:
                task.cancel()
                await asyncio.wait([task])
            if holds_study(root):
                return task.result()
            if not task.cancelled():
                task.exception()  # whatever it says about missing files is of no use to anybody
            moved = _folder_of(anchor.fileno())
            if moved is None:
                raise ArcError(
                    f"{root} was deleted or moved to another disk while the study ran.",
                    "If it was moved, resume it there. Finished work is kept.",
                )
            _bring_along(root, moved, parents)
            root = moved


def _folder_of(descriptor: int) -> Path | None:
    folders = (Path(file.path).parent for file in psutil.Process().open_files() if file.fd == descriptor)
    return next((folder for folder in folders if holds_study(folder) and not _is_in_trash(folder)), None)


def _is_in_trash(folder: Path) -> bool:
    """JupyterLab deletes by moving, and a deleted study must not go on spending."""
    return any(part == "Trash" or part.startswith(".Trash") for part in folder.parts)


def _bring_along(old: Path, new: Path, parents: dict[Path, os.stat_result]) -> None:
    """Writes before the move was noticed made the old folders again. Of those, only steps are sound, and paid for."""
    for step in old.glob("stages/*/*/steps/*.json"):
        target = new / step.relative_to(old)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(step, target)
    with suppress(OSError):  # absent, or holding something of another's
        for again in old.iterdir():
            if (new / again.name).is_dir() or again.name.startswith("."):
                shutil.rmtree(again) if again.is_dir() else again.unlink()
        old.rmdir()
    with suppress(OSError):
        for parent, before in parents.items():
            if os.path.samestat(parent.stat(), before):
                break
            parent.rmdir()
