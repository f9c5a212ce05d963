"""What a sandbox may see of a folder of the user's."""

import os
import shutil
from pathlib import Path

from arc_jupyter.journal.manifest import MANIFEST

_ZARR_METADATA = (".zarray", ".zattrs", ".zgroup", ".zmetadata")


def shown_folder(folder: Path, copy: Path) -> Path:
    """The folder to mount: itself, or `copy` if something must be left out or a link would lead nowhere inside."""
    for parent, folders, files in os.walk(folder):
        names = [*folders, *files]
        if _left_out(parent, names) or any(Path(parent, name).is_symlink() for name in names):
            return shutil.copytree(folder, copy, ignore=_left_out, copy_function=_link_or_copy)
    return folder.resolve()


def _left_out(parent: str, names: list[str]) -> list[str]:
    """Hidden files, which is where keys are kept; studies; and what is neither file nor folder, such as a socket."""
    return [
        path.name
        for path in (Path(parent, name) for name in names)
        if (path.name.startswith(".") and path.name not in _ZARR_METADATA)
        or not (path.is_file() or (path.is_dir() and not (path / MANIFEST).exists()))
    ]


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(os.path.realpath(source), target)
    except OSError:  # another file system, or another user's file
        shutil.copy(source, target)
