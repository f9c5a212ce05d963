"""The way back for a replay that an answer has led off its recording."""

from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.decisions import Answer
from arc_jupyter.journal.history import History
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.recording import load_recording
from arc_jupyter.journal.replay import Replayer, has_gone_live
from arc_jupyter.schema.base import now

_MANUSCRIPT_FILES = ("manuscript.md", "authorship.json")


def departure(history: History) -> Answer | None:
    """The first answer that the recording cannot follow. None once a live model has been paid to follow it."""
    recording = history.manifest.recording
    if not recording or has_gone_live(history.root):
        return None
    return Replayer(history.root, [load_recording(recording)], live=False).unrecorded_answer


def return_to_recording(root: Path) -> Path:
    """Take back that answer and all that followed from it. Returns the folder in which they are kept."""
    with study_lock(root):
        history = History(root)
        first = departure(history)
        if first is None:
            raise BadInput("No answer has led this study off a recording.")
        answers = [answer for answer in history.answers.values() if answer.time >= first.time]
        paths = [attempt.folder for attempt in reversed(history.attempts) if attempt.opening.opened >= first.time]
        if any("manuscript" in (answer.edited or {}) for answer in answers):
            paths += [root / name for name in _MANUSCRIPT_FILES]
        paths += [root / "decisions" / f"{answer.id}.answer.json" for answer in reversed(answers)]
        aside = root / "taken_back" / f"{now():%Y%m%d-%H%M%S-%f}"
        for path in filter(Path.exists, paths):
            target = aside / path.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    return aside
