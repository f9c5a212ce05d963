"""`study.toml`: what a study asks, and with which settings."""

import secrets
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.comments import rewrite_toml
from arc_jupyter.journal.files import write_once
from arc_jupyter.schema.base import Record, now

FORMAT_VERSION = 1
MANIFEST = "study.toml"


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: secrets.token_hex(6), pattern=r"^[0-9a-f]+$")
    topic: str
    workflow: str = "research"
    created: datetime = Field(default_factory=now)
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
        return Manifest.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{path}: {problem['loc'][0]}: {problem['msg']}.", "Correct that entry.") from None
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.", "Correct the file, and save it as UTF-8.") from None


def create_manifest(root: Path, manifest: Manifest) -> None:
    """If two processes start the same study, the first one's file stands."""
    write_once(root / MANIFEST, tomli_w.dumps(manifest.model_dump()))


def update_manifest(root: Path, manifest: Manifest) -> None:
    rewrite_toml(root / MANIFEST, manifest.model_dump())
