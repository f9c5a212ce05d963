"""What model calls that gave no reply may have cost. It is stored before each call, so that no kill can hide it."""

import secrets
from pathlib import Path

from arc_jupyter.journal.files import read_if_present, write_whole
from arc_jupyter.schema.calls import Usage

_FOLDER = "unfinished_calls"


class UnfinishedCall:
    """One call's entry in the study at `root`. Work outside a study has no cap to resume, and stores nothing."""

    def __init__(self, root: Path | None) -> None:
        self._path = root / _FOLDER / f"{secrets.token_hex(6)}.json" if root else None

    def count_as(self, usage: Usage) -> None:
        """With no tokens, the entry is removed."""
        if self._path is None:
            return
        if usage.tokens:
            write_whole(self._path, usage.model_copy(update={"unfinished_calls": 1}))
        else:
            self._path.unlink(missing_ok=True)


def unfinished_usage(root: Path) -> Usage:
    entries = (read_if_present(path, Usage) for path in root.glob(f"{_FOLDER}/*.json"))
    return sum(filter(None, entries), Usage())
