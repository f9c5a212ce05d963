"""What the workflows that follow one another share: their defaults, and the reading of their inputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import MANIFEST
from arc_jupyter.paper.reading.files import read_text
from arc_jupyter.settings import load_settings

LONGEST_PROSE = 60_000
# The earlier study's plan and code were written for these.
_INHERITED = ("data", "code", "profile", "time_budget")


def with_defaults(directory: str | Path, settings: Mapping[str, Any], earlier: History | None = None) -> dict[str, Any]:
    """A new workflow runs unattended, and as the study before it did, unless an argument or variable says otherwise."""
    given = {name: value for name, value in settings.items() if value is not None}
    if (Path(directory).expanduser() / MANIFEST).exists():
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
