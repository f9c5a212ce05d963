"""Keeping what is typed into a panel's drawers, so that a restart or a reload loses none of it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from arc_jupyter.journal.drafts import read_drafts, save_drafts


class DraftKeeper:
    """For one decision. It writes only what changed here, since a second panel may be open on the same decision."""

    def __init__(self, root: Path, decision_id: str) -> None:
        self._place = root, decision_id
        self._readers: dict[str, Callable[[], Any]] = {}
        self._last_read: dict[str, Any] = {}
        self._writing = threading.Lock()

    @property
    def begun(self) -> list[str]:
        """The titles of the drawers that hold something, edits first."""
        drafts = read_drafts(*self._place)
        return [*drafts.edits, *(title for title, words in drafts.words.items() if words.strip())]

    @property
    def has_unsaved_edit(self) -> bool:
        self.save_edits()
        return bool(read_drafts(*self._place).edits)

    def words(self, title: str, text: widgets.Textarea) -> widgets.Textarea:
        def keep(_: object) -> None:
            with self._writing:
                drafts = read_drafts(*self._place)
                drafts.words[title] = text.value
                save_drafts(*self._place, drafts)

        text.value = read_drafts(*self._place).words.get(title, text.value)
        text.observe(keep, "value")
        return text

    def edit(self, title: str) -> Any:
        return read_drafts(*self._place).edits.get(title)

    def watch_edit(self, title: str, read: Callable[[], Any]) -> None:
        """`read` gives None while nothing is changed. Forms grow as they are used, so they are read, not observed."""
        self._last_read[title] = self.edit(title)
        self._readers[title] = read

    def save_edits(self) -> None:
        with self._writing:
            for title, read in list(self._readers.items()):
                if (edit := read()) != self._last_read[title]:
                    self._last_read[title], drafts = edit, read_drafts(*self._place)
                    edits = drafts.edits | {title: edit}
                    drafts.edits = {name: each for name, each in edits.items() if each is not None}
                    save_drafts(*self._place, drafts)
