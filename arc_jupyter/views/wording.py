"""How names, states and quantities are put to the reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from arc_jupyter.errors import for_study

_NOTEBOOK_FOLDER: ContextVar[Path] = ContextVar("notebook_folder")
_TONES = {
    "good": "done supported verified passed approve proceed keep positive harness-scored labels_withheld"
    " pass ready resolved novel",
    "warn": "stale stopped inconclusive suspicious unchecked unverifiable refine pivot fix mixed self-reported"
    " warn partly_resolved major almost partial incremental could_not_check",
    "bad": "failed crashed aborted abort reject refuted unsupported hallucinated replace remove negative banned"
    " fail blocked error critical not_ready invalidated already_done",
    "info": "running awaiting_input proposed pinned",
}
_TONE_OF = {word: tone for tone, listed in _TONES.items() for word in listed.split()}
_CAUSES = {
    "stale": "Run again because an earlier stage changed",
    "retry": "Tried again after a failure",
    "rerun": "Run again on request",
    "reject": "Sent back by a rejection",
    "guide": "Run again with your guidance",
    "edit": "Edited by you",
    "rollback": "Rolled back",
    "refine": "Sent back to refine the experiments",
    "pivot": "Sent back by a pivot",
    "gate": "Sent back by a quality check",
}


def tone(word: object) -> str:
    return _TONE_OF.get(str(word).lower().replace(" ", "_"), "plain")


def words(name: object) -> str:
    return "waiting for you" if name == "awaiting_input" else str(name).replace("_", " ")


def label(name: str) -> str:
    spaced = words(name).replace("-", " ")
    return spaced[:1].upper() + spaced[1:]


def cause(name: str) -> str:
    return _CAUSES.get(name, label(name))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 6) -> str:
    return f"{value:.{digits}g}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def nearby(path: Path) -> str:
    """The path as a link from the notebook's folder; empty if it lies elsewhere, where Jupyter may not serve it."""
    folder = _NOTEBOOK_FOLDER.get(None) or Path.cwd()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else ""


def naming(text: str, study: Path) -> str:
    """With the study's folder in its commands. A notebook in the study calls it ".", which holds after a move."""
    return for_study(text, Path() if _NOTEBOOK_FOLDER.get(None) == study else study)


@contextmanager
def links_from(folder: Path) -> Iterator[None]:
    """For views that go into a notebook in another folder than the working one."""
    token = _NOTEBOOK_FOLDER.set(folder)
    try:
        yield
    finally:
        _NOTEBOOK_FOLDER.reset(token)
