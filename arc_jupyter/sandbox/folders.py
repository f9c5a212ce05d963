"""Folders on their way into a sandbox and out of it.

They travel to containers and to other machines as tar archives, so no shared file system is needed.
"""

import os
import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from arc_jupyter.journal.manifest import MANIFEST
from arc_jupyter.sandbox.backend import SandboxUnavailable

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


def pack(folder: Path, name: str, archive: IO[bytes]) -> None:
    """Write the folder under `name`, owned by root and readable by anyone, and rewind the archive."""
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(folder, name, filter=_public)
    archive.seek(0)


def unpack(archive: IO[bytes], parent: Path) -> None:
    """What a sandbox wrote may hold links and paths that lead elsewhere; these are refused."""
    if not hasattr(tarfile, "data_filter"):
        raise SandboxUnavailable(
            "This Python cannot safely unpack files from a container or another machine.",
            "Use Python 3.11.4 or later, or run on this machine with --sandbox bubblewrap.",
        )
    archive.seek(0)
    try:
        with tarfile.open(fileobj=archive) as tar:
            tar.extractall(parent, filter="data")
    except tarfile.TarError as error:
        raise SandboxUnavailable(f"Files could not be moved to or from the sandbox: {error}.") from error


def keep_output(archive: IO[bytes], destination: Path) -> None:
    """Of an archive that holds a job's folder `out`."""
    with TemporaryDirectory(dir=destination.parent) as parent:
        unpack(archive, Path(parent))
        Path(parent, "out").rename(destination)


def _public(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member
