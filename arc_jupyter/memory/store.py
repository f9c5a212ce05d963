"""Folders of small files that people edit and several processes share, and the terms by which they are found."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

import yaml
from filelock import FileLock
from pydantic import ValidationError

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.files import DamagedFile
from arc_jupyter.schema.base import entry_problems

T = TypeVar("T")
VERSION = 1
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_COMMON = frozenset(re.findall(r"\w+", "a an and are as at be by do doe for from how in is it of on or than that the"))
_COMMON |= {"thi", "to", "was", "what", "when", "which", "with"}


def require_version(path: Path, version: object) -> None:
    if not isinstance(version, int):
        raise ValueError("its version is not a whole number")
    if version > VERSION:
        raise BadInput(
            f"{path} has format version {version}, and this arc-jupyter reads version {VERSION}.",
            "Upgrade arc-jupyter, or set ARC_HOME to another folder.",
        )


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold the folder against other writers. Readers need no lock, since files are replaced whole."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock", timeout=300):
            yield
    except OSError as error:
        raise ArcError(
            f"{folder} could not be written: {error}", "Correct its permissions, or set ARC_HOME to another folder."
        ) from error


@dataclass
class FileStore(Generic[T]):
    """Parses a file again only when it has changed, so a warm read costs one `stat` for each file."""

    folder: Path
    suffix: str
    parse: Callable[[Path], T]
    _known: dict[str, tuple[tuple[int, int, int], T | DamagedFile]] = field(default_factory=dict)

    def load(self, path: Path) -> T:
        try:
            return self.parse(path)
        except ValidationError as error:
            cause = entry_problems(error)
        except (ValueError, yaml.YAMLError, RecursionError, OSError) as error:
            cause = " ".join(str(error).split())
        raise DamagedFile(f"{path} cannot be read and is left out ({cause}).", "Correct the file, or delete it.")

    def items(self) -> list[T]:
        return [item for item in self._scan() if not isinstance(item, DamagedFile)]

    def problems(self) -> list[str]:
        return sorted(item.message for item in self._scan() if isinstance(item, DamagedFile))

    def _scan(self) -> list[T | DamagedFile]:
        if not self.folder.is_dir():
            return []
        current = {}
        with os.scandir(self.folder) as entries:
            for entry in entries:
                name = entry.name
                if not name.endswith(self.suffix) or name.startswith("."):
                    continue
                try:
                    status = entry.stat()
                except FileNotFoundError:  # deleted by another process just now
                    continue
                stamp = (status.st_mtime_ns, status.st_size, status.st_ino)
                known = self._known.get(name)
                current[name] = known if known and known[0] == stamp else (stamp, self._or_damage(Path(entry)))
        self._known = current
        return [item for _, item in current.values()]

    def _or_damage(self, path: Path) -> T | DamagedFile:
        try:
            return self.load(path)
        except DamagedFile as damage:
            return damage


def normalized(text: str) -> str:
    """The text without differences of case, width, spacing or closing punctuation."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".。")


def terms(text: str) -> frozenset[str]:
    """Words without a plural s; for scripts without spaces, characters and their pairs."""
    found: set[str] = set()
    for unspaced, word in _RUNS.findall(normalized(text)):
        if word:
            found.add(word.removesuffix("s") if len(word) > 3 else word)
        found.update(unspaced, (unspaced[start : start + 2] for start in range(len(unspaced) - 1)))
    return frozenset(map(sys.intern, found - _COMMON))


def shortened(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Both ends stay, since an error's cause often comes last."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    tail = limit // 3
    return f"{line[: limit - tail - 1]}…{line[-tail:]}"
