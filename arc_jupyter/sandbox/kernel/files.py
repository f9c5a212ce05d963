"""Lay out the files and folders that a kernel finds in its working folder."""

import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import write_whole
from arc_jupyter.sandbox.folders import shown_folder


def stage_files(files: Mapping[str, Path], staging: Path) -> dict[str, Path]:
    """The mounts that hold the files. `job/files.json` tells the relay where each one is."""
    mounts = {"job": staging / "job", "files": staging / "files"}
    mounts["files"].mkdir()
    places = {}
    for number, (name, path) in enumerate(files.items()):
        _check_name(name, files)
        try:
            if path.is_dir():
                places[name] = f"folder-{number}"
                mounts[places[name]] = shown_folder(path, staging / places[name])
            else:
                # A copy, since mounting the file's own folder would show its neighbours.
                places[name] = f"files/{name}"
                (staging / places[name]).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, staging / places[name]).chmod(0o444)
        except OSError as error:
            raise BadInput(
                f"{path} cannot be given to the notebook: {error.strerror or error}.", "Check that it can be read."
            ) from error
    write_whole(mounts["job"] / "files.json", places)
    return mounts


def _check_name(name: str, files: Mapping[str, Path]) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise BadInput(f"The file name {name!r} leads out of the notebook's folder.", "Open it by its bare name.")
    for parent in path.parents:
        if str(parent) in files:
            raise BadInput(f"{name} lies inside {parent}, which the notebook is given too.", "Give one of the two.")
