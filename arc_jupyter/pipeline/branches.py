"""A second study that starts as a copy of another, up to one of its stages."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.analysis.assignment import own_notebook, publish_notebook
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.generated import KEPT
from arc_jupyter.journal.history import History, StageHistory
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.location import holds_study
from arc_jupyter.journal.manifest import MANIFEST, Manifest, create_manifest
from arc_jupyter.paper.source.parts import FILE, named_parts, with_named_parts
from arc_jupyter.paper.word import SENT
from arc_jupyter.pipeline.contract import latest_output
from arc_jupyter.pipeline.manuscript.store import draft_attempts, draft_of, has_manuscript, open_manuscript
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.settings import with_paths
from arc_jupyter.writing.authorship import merged

_NEVER_SHARED = (MANIFEST, KEPT, "taken_back", "study.ipynb", "discussions", "unfinished_calls")
_SHARED_WITH_THEIR_STAGE = ("paper", "code", "results.csv")
_OF_THE_MANUSCRIPT = (FILE, "authorship.json", SENT)


def branch_study(session: Session, target: Path, after: str | int) -> None:
    """The branch appears whole or not at all, and the study itself is only read."""
    root = session.root
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f"{target} exists already.", "Name a new or empty folder for the branch.")
    if target.resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{target} is inside the study.", "Name a folder beside it.")
    with study_lock(root):
        history = History(root)
        last = history[after]
        if last.mark is None:
            raise BadInput(f"Stage {last.number} ({last.title}) is not finished.", "Branch after one that is.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".branch-", dir=target.parent) as scratch:
            copy, left = Path(scratch, "study"), _left_behind(session, history, last)
            shutil.copytree(
                root,
                copy,
                symlinks=True,
                ignore=lambda folder, names: [name for name in names if Path(folder, name) in left],
            )
            if target.exists():
                target.rmdir()
            copy.rename(target)
    manifest = _own_manifest(session.manifest, root, target)
    create_manifest(target, manifest)
    if session.settings.memory:
        write_whole(session.settings.home / "studies" / f"{manifest.id}.json", {"path": str(target)})
    branch = Session(target, manifest, session.settings, session.process_for)
    _rewind_manuscript(branch, len(draft_attempts(session, history)))
    shared, latest = (latest_output(session.process, History(folder), Evidence) for folder in (target, root))
    if shared is None or own_notebook(shared) != own_notebook(latest):
        publish_notebook(target, shared, lambda _: None)  # the branch's status lists kept files


def _left_behind(session: Session, history: History, last: StageHistory) -> set[Path]:
    """Trials stay whichever stage ran them: they are found by their code and data, and need not run again."""
    root, shared, later = session.root, history.stages[: last.number], history.stages[last.number :]
    outputs = "".join(path.read_text("utf-8") for stage in shared for path in stage.folder.glob("*/output.json"))
    stored = re.findall(r'"path":\s*"([^"/]+)', outputs)
    names = [
        *_NEVER_SHARED,
        *(name for name in _SHARED_WITH_THEIR_STAGE if name not in stored),
    ]
    if not any(history[attempt.stage].number <= last.number for attempt in draft_attempts(session, history)):
        names += _OF_THE_MANUSCRIPT
    return {
        *(root / name for name in names),
        *(path for path in root.iterdir() if holds_study(path) or (path.name[0] == "." and path.name != ".generated")),
        *(stage.folder for stage in later),
        *(path for stage in later for path in root.glob(f"decisions/{stage.number:02}-*")),
    }


def _own_manifest(manifest: Manifest, root: Path, target: Path) -> Manifest:
    def copied(_: str, path: Path) -> Path:
        inside = target / path.relative_to(root) if path.is_relative_to(root) else path
        return inside if inside.exists() else path

    kept = manifest.model_dump(exclude={"id", "created", "location"})
    return Manifest.model_validate(kept | {"settings": with_paths(manifest.settings, copied)})


def _rewind_manuscript(session: Session, drafts_before: int) -> None:
    """A person's parts stay theirs. The others go back to the last draft that is shared."""
    if not has_manuscript(session):
        return
    drafts = draft_attempts(session, History(session.root))
    with open_manuscript(session) as store:
        record = store.record
        if not (session.root / "paper").exists():
            record.exported = None
        if len(drafts) < drafts_before:
            shared = named_parts(draft_of(session, drafts[-1]).manuscript)
            parts = merged(shared, named_parts(record.base), record.parts, record.ordered)
            store.write(with_named_parts(record.base, parts))
            record.edits = [attempt.name for attempt in drafts if attempt.name in record.edits]
            record.suggestions = [each for each in record.suggestions if each.by not in session.manifest.stages]
