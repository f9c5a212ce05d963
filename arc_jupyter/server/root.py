"""The server's root: names as the browser gives them, and the promise that no route leaves it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arc_jupyter.api.background import RUN_FILES, path_under
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.location import holds_study
from arc_jupyter.journal.manifest import MANIFEST

# A study's folder may link to data elsewhere. These are the parts that the server reads or writes.
_OWN_PARTS = (MANIFEST, "stages", "decisions", "discussions", "paper", ".progress.json", ".lock")


class NotFound(BadInput):
    """Nothing of that kind lies at the path, or the path leaves the root."""


class Root:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def name_of(self, path: Path) -> str:
        return "/".join(path.relative_to(self.folder).parts)

    def find(self, name: str) -> Path:
        """What lies at `name`. A path outside gets the same answer as a missing one, so it gives nothing away."""
        with suppress(BadInput, OSError):
            if (path := path_under(self.folder, name)).exists():
                return path
        raise NotFound(f"There is nothing at {name!r} under the server's root.")

    def study(self, name: str) -> Path:
        """The study at `name`, checked throughout before anything is done to it."""
        folder = self.find(name)
        if not holds_study(folder):
            raise NotFound(f"There is no study at {name!r}.")
        self.require_own_parts(folder)
        self.require_inside([*folder.glob("stages/**/*"), *folder.glob("decisions/*")])
        return folder

    def require_own_parts(self, study: Path) -> None:
        self.require_inside(link for link in _links_in(study) if link.name in (*_OWN_PARTS, *RUN_FILES))
        self.require_inside([study / "paper" / "paper.pdf", *_links_in(study / "stages")])

    def require_inside(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(self.folder):
                raise BadInput(
                    f"{self.name_of(path)} is a link that leaves the server's root.",
                    "Use the command line for this study.",
                )


def _links_in(folder: Path) -> list[Path]:
    """One reading of the folder, since every listing asks this of every study."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        return [folder / entry.name for entry in entries if entry.is_symlink()]
    return []
