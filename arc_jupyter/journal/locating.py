"""Finding studies under a folder, and one study by its id."""

import os
from collections import deque
from contextlib import suppress
from itertools import islice
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.manifest import MANIFEST, read_manifest

MOST_FOLDERS = 5000
DEEPEST = 6
_MOST_ENTRIES_OF_A_FOLDER = 10_000
_NEVER_SEARCHED = {"node_modules", "site-packages", "__pycache__"}
_OWN_FOLDERS = {"stages", "trials", "decisions", "discussions", "paper", "code", "inputs", "kept", "sent", "taken_back"}
_PARENTS_SEARCHED = 2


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
