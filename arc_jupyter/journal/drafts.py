"""What a person has typed at a decision and not yet sent. It lies in the study, so that no restart loses it."""

from pathlib import Path
from typing import Any

from arc_jupyter.journal.files import read_if_present, write_whole
from arc_jupyter.schema.base import Record


class Drafts(Record):
    """Both by the title of the drawer that they were typed in."""

    edits: dict[str, Any] = {}
    words: dict[str, str] = {}


def read_drafts(root: Path, decision_id: str) -> Drafts:
    return read_if_present(_path(root, decision_id), Drafts) or Drafts()


def save_drafts(root: Path, decision_id: str, drafts: Drafts) -> None:
    write_whole(_path(root, decision_id), drafts)


def _path(root: Path, decision_id: str) -> Path:
    return root / "decisions" / f"{decision_id}.drafts.json"
