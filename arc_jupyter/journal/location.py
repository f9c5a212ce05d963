"""Where studies are: those under a folder, one by its id, and one that is moved while it runs."""

import asyncio
import os
import shutil
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import psutil

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.manifest import MANIFEST, read_manifest

MOST_FOLDERS = 5000
DEEPEST = 6
_MOST_ENTRIES_OF_A_FOLDER = 10_000
_NEVER_SEARCHED = {"node_modules", "site-packages", "__pycache__"}
_OWN_FOLDERS = {"stages", "trials", "decisions", "discussions", "paper", "code", "inputs", "kept", "sent", "taken_back"}
_PARENTS_SEARCHED = 2

T = TypeVar("T")

_ANCHOR = ".anchor"
_WATCH_SECONDS = 0.2


def holds_study(folder: Path) -> bool:
    return os.path.lexists(folder / MANIFEST)


def find_studies(root: Path) -> tuple[list[Path], bool]:
    """The studies, nearest first, and whether the search ended within its limit. Links are not followed."""
    studies = []
    waiting = deque([(root, 0)])
    for _ in range(MOST_FOLDERS):
        if not waiting:
            break
        folder, depth = waiting.popleft()
        skipped = _NEVER_SEARCHED
        if holds_study(folder):
            studies.append(folder)
            skipped = _NEVER_SEARCHED | _OWN_FOLDERS
        if depth < DEEPEST:
            waiting.extend((folder / name, depth + 1) for name in _subfolders(folder) if name not in skipped)
    return studies, not waiting


def locate_study(last_seen: Path, study_id: str) -> Path:
    """The study with this id: where it was, or else the nearest one around that place."""
    if _has_id(last_seen, study_id):
        return last_seen
    for around in last_seen.parents[: _PARENTS_SEARCHED + 1]:
        found = [folder for folder in find_studies(around)[0] if _has_id(folder, study_id)]
        if len(found) > 1:
            raise BadInput(
                f"The study is no longer at {last_seen}, and there are copies: {', '.join(map(str, found))}.",
                "Name the folder of the one that you mean.",
            )
        if found:
            return found[0]
    raise BadInput(f"The study is no longer at {last_seen}, or near it.", "Name the folder that it was moved to.")


def _has_id(folder: Path, study_id: str) -> bool:
    with suppress(BadInput, OSError):
        return read_manifest(folder).id == study_id
    return False


def _subfolders(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as scan:
            entries = islice(scan, _MOST_ENTRIES_OF_A_FOLDER)
            names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    except OSError:  # gone, or not ours to read
        return []
    return [name for name in names if not name.startswith(".")]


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
                was_cut_short = task.cancel()
                await asyncio.wait([task])
            if holds_study(root) and not was_cut_short:
                return task.result()
            if not task.cancelled():
                task.exception()  # whatever it says about missing files is of no use to anybody
            moved = _folder_of(anchor.fileno())
            if moved is None:
                raise ArcError(
                    f"{root} was deleted or moved to another disk while the study ran.",
                    "If it was moved, resume it there. Finished work is kept.",
                )
            if moved != root.resolve():  # else only its manifest was away, as while an editor saves it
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
