"""Generated files, which people may edit. One that was edited is kept before a new version takes its place."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from arc_jupyter.journal.files import digest, stored_file, write_whole
from arc_jupyter.schema.base import StoredFile

KEPT = "kept"
_VERSIONS = ".generated"
"""An empty file for each version that was generated, so that writers in two processes need no lock."""

Tell = Callable[[str], None]


def write_generated(root: Path, path: Path, content: bytes, tell: Tell) -> StoredFile:
    """Write `path`, which lies under `root`. `tell` hears where a person's version of it is kept."""
    version = _version(path, content)
    if path.is_file() and _version(path, path.read_bytes()) != version:
        keep_if_edited(root, path, tell)
    _remember(root, path, version)
    write_whole(path, content)
    return stored_file(root, path)


@contextmanager
def regenerating(root: Path, path: Path, tell: Tell) -> Iterator[None]:
    """`write_generated`, for a file that the body has another program write."""
    keep_if_edited(root, path, tell)
    try:
        yield
    finally:
        if path.is_file():
            _remember(root, path, _version(path, path.read_bytes()))


def keep_if_edited(root: Path, path: Path, tell: Tell) -> None:
    """Copy the file to `kept/`, unless it is as generated. An earlier copy is never replaced."""
    if not path.is_file() or _was_generated(root, path, content := path.read_bytes()):
        return
    name = path.relative_to(root)
    first = root / KEPT / name
    copies = (first if number == 1 else first.with_stem(f"{first.stem}-{number}") for number in count(1))
    copy = next(copy for copy in copies if not copy.exists() or copy.read_bytes() == content)
    write_whole(copy, content)
    tell(f"{name.as_posix()} was written anew. Your edited version is kept as {copy.relative_to(root).as_posix()}.")


def remove_generated(root: Path, path: Path) -> None:
    """For a file that the study no longer gives. One that a person wrote or edited stays."""
    if path.is_file() and _marker(root, path, _version(path, path.read_bytes())).exists():
        path.unlink()


def kept_files(root: Path) -> list[Path]:
    return sorted(path for path in root.glob(f"{KEPT}/**/[!.]*") if path.is_file())


def _version(path: Path, content: bytes) -> str:
    """Of a notebook only what people write counts, so that running or saving it is no edit."""
    if path.suffix == ".ipynb":
        try:
            cells = json.loads(content)["cells"]
            return digest(
                [(cell["cell_type"], "".join(cell["source"]), cell.get("attachments") or {}) for cell in cells]
            )
        except (ValueError, KeyError, TypeError):
            pass  # no notebook any more, so its bytes count
    return hashlib.sha256(content).hexdigest()


def _marker(root: Path, path: Path, version: str) -> Path:
    return root / _VERSIONS / digest(path.relative_to(root).as_posix(), version)[:32]


def _remember(root: Path, path: Path, version: str) -> None:
    write_whole(_marker(root, path, version), "")


def _was_generated(root: Path, path: Path, content: bytes) -> bool:
    """The stages' outputs list their files too, which serves for a study that lacks the hidden folder."""
    if _marker(root, path, _version(path, content)).exists():
        return True
    sha256 = hashlib.sha256(content).hexdigest().encode()
    return any(sha256 in output.read_bytes() for output in root.glob("stages/*/*/output.json"))
