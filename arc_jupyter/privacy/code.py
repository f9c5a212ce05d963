"""What of an experiment's files may be shown or published: Python without its secrets, and of the rest the names."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from arc_jupyter.privacy.keys import user_environment
from arc_jupyter.privacy.secrets import Redactor, is_credential_file, masked, secrets_in
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.results import ExecutedNotebook
from arc_jupyter.settings import Settings

MAX_FILES = 5_000
NOT_SHOWN = "(Configuration is not shown.)"
_SUFFIXES = {".py", ".txt", ".json", ".yaml", ".yml", ".toml", ".cfg", ".ini"}
_TOOL_FOLDERS = {"__pycache__", "node_modules", "site-packages", "build", "dist"}
_BYTES_SEARCHED = 200_000


def source_paths(folder: Path) -> Iterator[Path]:
    """Source and configuration files, without hidden files, links, environments and studies."""
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        if here != folder and {"pyvenv.cfg", "study.toml", "conda-meta"} & {*names, *folders}:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _TOOL_FOLDERS)
        paths = (here / name for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.suffix in _SUFFIXES and path.is_file() and not path.is_symlink())


def is_configuration(path: str) -> bool:
    return not path.endswith(".py") and path != "requirements.txt"


def _holds_credentials(file: SourceFile) -> bool:
    return is_configuration(file.path) and is_credential_file(file.path)


def log_redactor(files: Iterable[SourceFile]) -> Redactor:
    """Scripts print their configuration. Of a credential file, every word is taken for a secret."""
    found: set[str] = set()
    for file in files:
        found |= secrets_in(file.text, file.path)
        found.update(re.findall(r"""[^\s"',:={}]+""", file.text) if _holds_credentials(file) else ())
    return Redactor(user_environment(), found)


def without_secrets(file: SourceFile) -> SourceFile:
    if _holds_credentials(file):
        return SourceFile(path=file.path, text=NOT_SHOWN)
    return SourceFile(path=file.path, text=masked(Redactor(user_environment()).scrub(file.text), file.path))


def shareable_files(files: Iterable[SourceFile]) -> list[SourceFile]:
    """For a prompt or an export."""
    return [without_secrets(file) for file in files if not is_configuration(file.path)]


def shown_text(file: SourceFile) -> str:
    """For a listing that names every file."""
    return NOT_SHOWN if is_configuration(file.path) else without_secrets(file).text


def shown_code(source: str) -> str:
    """A notebook's cell, or a module that it imports, without secrets."""
    return without_secrets(SourceFile(path="cell.py", text=source)).text


def with_files_shown(dump: Any) -> Any:
    """A record as JSON values, with `shown_text` for every source file anywhere in it, and no secret in a notebook."""
    if isinstance(dump, list):
        return list(map(with_files_shown, dump))
    if not isinstance(dump, dict):
        return dump
    if dump.keys() == SourceFile.model_fields.keys():
        return dump | {"text": shown_text(SourceFile(**dump))}
    if dump.keys() == ExecutedNotebook.model_fields.keys():
        cells = [cell | {"source": shown_code(cell["source"])} for cell in dump["cells"]]
        return dump | {"cells": cells, "modules": {path: shown_code(text) for path, text in dump["modules"].items()}}
    return {name: with_files_shown(value) for name, value in dump.items()}


def may_review(file: SourceFile, settings: Settings) -> bool:
    """Configuration is read only with explicit consent, and credentials never."""
    return not is_credential_file(file.path) and (settings.share_code or not is_configuration(file.path))


def study_redactor(settings: Settings) -> Redactor:
    """Knows the secrets of the environment and those written in the user's code, its `.env` files included."""
    paths: list[Path] = []
    if settings.code:
        code = settings.code.expanduser()
        code = code if settings.code_arguments is None else code.parent
        paths = [*islice(source_paths(code), MAX_FILES), *code.glob(".env*")] if code.is_dir() else [code]
    found: set[str] = set()
    for path in paths:
        if path.is_file() and os.access(path, os.R_OK):
            with path.open(encoding="utf-8", errors="replace") as file:
                found |= secrets_in(file.read(_BYTES_SEARCHED), path.name)
    return Redactor(user_environment(), found)
