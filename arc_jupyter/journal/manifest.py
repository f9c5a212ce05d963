"""`study.toml`: what a study asks, and with which settings."""

import os
import secrets
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import rewrite_toml, write_once
from arc_jupyter.schema.base import Record, now
from arc_jupyter.settings import with_paths

FORMAT_VERSION = 1
MANIFEST = "study.toml"


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: secrets.token_hex(6), pattern=r"^[0-9a-f]+$")
    topic: str
    workflow: str = "research"
    created: datetime = Field(default_factory=now)
    location: str = ""
    """Where the study lay when its paths were written, so that inputs which moved with it are found."""
    recording: str = ""
    settings: dict[str, Any] = {}
    inputs: dict[str, Any] = {}
    stages: dict[str, str]
    """Titles by name, in order, so that a study can be read without loading the code that runs it."""


def require_known_version(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise BadInput(
            f"{path} has format version {version}, and this arc-jupyter reads version {FORMAT_VERSION}.",
            "Upgrade arc-jupyter.",
        )


def read_manifest(root: Path) -> Manifest:
    path = root / MANIFEST
    if not path.is_file():
        raise BadInput(f"{root} holds no study: it has no {MANIFEST}.", "Check the path, or give a topic to start one.")
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        require_known_version(content.get("format_version"), path)
        return _relocated(Manifest.model_validate(content), root)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{path}: {problem['loc'][0]}: {problem['msg']}.", "Correct that entry.") from None
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.", "Correct the file, and save it as UTF-8.") from None


def create_manifest(root: Path, manifest: Manifest) -> None:
    """If two processes start the same study, the first one's file stands."""
    write_once(root / MANIFEST, tomli_w.dumps(_stored(manifest, root)))


def update_manifest(root: Path, manifest: Manifest) -> None:
    rewrite_toml(root / MANIFEST, _stored(manifest, root))


def has_moved(manifest: Manifest, root: Path) -> bool:
    return manifest.location not in ("", str(root.resolve()))


def _stored(manifest: Manifest, root: Path) -> dict[str, Any]:
    return manifest.model_dump() | {"location": str(root.resolve())}


def _relocated(manifest: Manifest, root: Path) -> Manifest:
    def found(_: str, path: Path) -> Path:
        if not path.is_absolute() or (path.exists() and not path.resolve().is_relative_to(manifest.location)):
            return path
        moved_along = (root / os.path.relpath(path.resolve(), manifest.location)).resolve()
        return moved_along if moved_along.exists() else path

    if has_moved(manifest, root):
        manifest.settings = with_paths(manifest.settings, found)
    return manifest
