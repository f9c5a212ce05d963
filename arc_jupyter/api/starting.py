"""What the workflows' public calls share: their defaults, the reading of their inputs, and their start."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import DamagedFile, digest, read_record, read_text, write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.location import holds_study
from arc_jupyter.models.provider import Provider
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import load_settings
from arc_jupyter.study import Study
from arc_jupyter.workflows.opening import open_study

LONGEST_PROSE = 60_000
# The earlier study's plan and code were written for these.
_INHERITED = ("data", "code", "code_arguments", "profile", "time_budget")


def start_workflow(
    workflow: str,
    directory: str | Path,
    topic: str,
    *,
    inputs: Mapping[str, Any] | None = None,
    documents: Mapping[str, bytes | Record] | None = None,
    model: Provider | None = None,
    run: bool = False,
    **settings: Any,
) -> Study:
    """Open the workflow's study, and with `run` run it. The same call again takes the same study up.

    `inputs` are TOML values, which stages read from `ctx.inputs`. `documents` are copied to the study's
    `inputs/` folder, so that the user's originals are never touched and a recording can carry them.
    """
    root = Path(directory).expanduser().absolute()
    stored = dict(inputs or {})
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name in documents or {}):
        raise BadInput("A document lies outside its project's folder.", "Move it beside the main file.")
    contents = {name: _content(document, root / "inputs" / name) for name, document in (documents or {}).items()}
    if contents:
        stored["documents_sha256"] = digest({name: content.hex() for name, content in contents.items()})
    given = {name: value for name, value in settings.items() if value is not None}
    open_study(root, topic, None, given, workflow, stored)
    for name, content in contents.items():
        write_whole(root / "inputs" / name, content)
    study = Study(root, model=model, **given)
    if run:
        study.run()
    return study


def _content(document: bytes | Record, path: Path) -> bytes:
    """A stored copy that says the same stays, so a record that has gained fields does not make it another study."""
    if isinstance(document, bytes):
        return document
    text = document.model_dump_json(indent=1)
    with suppress(OSError, DamagedFile):
        if read_record(path, type(document)).model_dump_json(indent=1) == text:
            return path.read_bytes()
    return text.encode()


def with_defaults(directory: str | Path, settings: Mapping[str, Any], earlier: History | None = None) -> dict[str, Any]:
    """A new workflow runs unattended, and as the study before it did, unless an argument or variable says otherwise."""
    given = {name: value for name, value in settings.items() if value is not None}
    if holds_study(Path(directory).expanduser()):
        return given
    stored = earlier.manifest.settings if earlier else {}
    defaults = {"mode": "full-auto"} | {name: stored[name] for name in _INHERITED if name in stored}
    resolved = load_settings(defaults, **given)
    return {name: getattr(resolved, name) for name in defaults} | given


def read_prose(path: str | Path) -> str:
    text = read_text(Path(path).expanduser()).strip()
    if not 0 < len(text) <= LONGEST_PROSE:
        raise BadInput(f"{path} has {len(text):,} characters.", f"Give 1 to {LONGEST_PROSE:,}.")
    return text


def title_of(prose: str) -> str:
    """The first line that holds words, without the marks of a heading."""
    lines = (line.strip("# \t") for line in prose.splitlines())
    return next((line[:500] for line in lines if any(map(str.isalpha, line))), "")
