"""Whole-file reads and writes, safe against crashes and concurrent readers."""

import errno
import hashlib
import json
import os
import re
import secrets
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import tomli_w
import yaml
from filelock import FileLock
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json, to_jsonable_python

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.schema.base import StoredFile

M = TypeVar("M", bound=BaseModel)
Content = str | bytes | BaseModel | dict[str, Any]


class DamagedFile(BadInput):
    """A stored file is not what was written."""


def _as_bytes(content: Content) -> bytes:
    if isinstance(content, BaseModel | dict):
        return to_json(content, indent=1) + b"\n"
    return content.encode() if isinstance(content, str) else content


def write_failure(path: Path, error: OSError) -> ArcError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = "Free some space"
    else:
        remedy = "Correct the permissions, or use a folder that you can write to"
    return ArcError(
        f"{path} could not be written: {error.strerror}.", f"{remedy}, then try again. Finished work is kept."
    )


@contextmanager
def _staged(path: Path, content: Content) -> Iterator[Path]:
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(_as_bytes(content))
        yield partial
    except OSError as error:
        raise write_failure(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, content: Content) -> None:
    """Replace the file in one step."""
    with _staged(path, content) as partial:
        partial.replace(path)


def write_once(path: Path, content: Content) -> bool:
    """Create the file in one step; false if another writer came first. A hard link is atomic on NFS too."""
    with _staged(path, content) as partial:
        try:
            os.link(partial, path)
        except FileExistsError:
            return False
        except OSError:  # Google Drive, exFAT and some SMB shares have no hard links
            return _move_if_first(partial, path)
    return True


def _move_if_first(partial: Path, path: Path) -> bool:
    # The lock's file stays: removing it would let two writers each lock a file of that name.
    with FileLock(path.with_name(".writing.lock")):
        if path.exists():
            return False
        partial.replace(path)
    return True


def read_text(path: Path, most_megabytes: int = 200, if_larger: str = "Check that it is the right file.") -> str:
    """A file of the user's."""
    try:
        if path.stat().st_size > most_megabytes * 2**20:
            raise BadInput(f"{path} is larger than {most_megabytes} MB.", if_larger)
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text.", "Save it with the encoding UTF-8.") from None


def read_record(path: Path, kind: type[M]) -> M:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise DamagedFile(
            f"{path} is damaged: {error.errors()[0]['msg']}.",
            "Restore it from a backup, or delete it to have that work done again.",
        ) from None


def read_if_present(path: Path, kind: type[M]) -> M | None:
    try:
        return read_record(path, kind)
    except (FileNotFoundError, NotADirectoryError):
        return None


def as_yaml(output: BaseModel) -> str:
    """An output in the form that people edit and that diffs are made of."""
    return yaml.safe_dump(output.model_dump(mode="json"), sort_keys=False, allow_unicode=True, width=100)


def digest(*parts: object) -> str:
    """SHA-256 of anything that JSON can hold, records included."""
    return hashlib.sha256(json.dumps(to_jsonable_python(parts), sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stored_file(root: Path, path: Path) -> StoredFile:
    return StoredFile(path=path.relative_to(root).as_posix(), sha256=file_digest(path))


def is_intact(root: Path, file: StoredFile) -> bool:
    """Whether it is still there, and as it was stored."""
    path = root / file.path
    return path.is_file() and file_digest(path) == file.sha256


def zipped(files: Mapping[str, bytes]) -> bytes:
    """One ZIP archive. Its entries have no date, so the same files give the same bytes."""
    archive = BytesIO()
    with ZipFile(archive, "w") as bundle:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16
            bundle.writestr(entry, content, ZIP_DEFLATED)
    return archive.getvalue()


def comments_in(text: str, parse: Callable[[str], object]) -> str:
    """One to a line. A `#` starts a comment if the text means the same without the rest of its line."""
    found, end = [], 0
    for mark in re.finditer("#", text):
        if mark.start() < end:
            continue
        comment = text[mark.start() :].partition("\n")[0]
        try:
            is_comment = parse(text[: mark.start()] + text[mark.start() + len(comment) :]) == parse(text)
        except (ValueError, yaml.YAMLError):
            is_comment = False
        if is_comment:
            found.append(f"{comment.rstrip()}\n")
            end = mark.start() + len(comment)
    return "".join(found)


def rewrite_toml(path: Path, content: dict[str, Any]) -> None:
    """People's comments, which the writer of TOML would drop, move to the file's top."""
    before = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    write_whole(path, comments_in(before, tomllib.loads) + tomli_w.dumps(content))
