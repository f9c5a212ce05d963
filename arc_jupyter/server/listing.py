"""The sidebar's list of the studies under the root, which it asks for every few seconds."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from arc_jupyter.api.background import last_change, last_run
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.decisions import read_drafts
from arc_jupyter.journal.live import Progress
from arc_jupyter.journal.location import find_studies, holds_study
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.journal.progress import step_label
from arc_jupyter.journal.status import Status, read_status
from arc_jupyter.server.messages import Listed, Listing, ListingQuery, StageMap
from arc_jupyter.server.root import NotFound, Root

_PASSED = ("done", "not_applicable")
_FIRST_IN_THE_LIST = {"awaiting_input": 0, "running": 1, "starting": 1}
# A file system's clock is coarse, so a second change may carry the time of the first.
_SETTLED_AFTER_SECONDS = 3


_settled: dict[Path, tuple[float, Status]] = {}
_reading = threading.Lock()


def listing(root: Root, query: ListingQuery) -> Listing:
    """Waiting studies come first, then running ones. The selected one is listed wherever it lies, with its map."""
    folders, complete = find_studies(root.folder)
    selected = None
    if query.selected is not None:
        with suppress(NotFound):  # deleted since it was selected
            selected = root.find(query.selected)
    if selected and selected not in folders and holds_study(selected):
        folders.append(selected)
    studies = [_listed(root, folder, with_map=folder == selected) for folder in folders]
    studies.sort(key=lambda study: (_FIRST_IN_THE_LIST.get(study.state, 2), study.path))
    return Listing(studies=studies, complete=complete)


def _listed(root: Root, folder: Path, with_map: bool) -> Listed:
    try:
        root.require_own_parts(folder)
        run, status = last_run(folder), _status(folder)
    except (ArcError, OSError, ValueError, KeyError) as error:  # whatever an edited or half-copied folder raises
        return Listed(path=root.name_of(folder), state="damaged", problem=str(error))
    listed = _summary(root, status)
    if with_map:
        listed.id, listed.map = read_manifest(folder).id, StageMap(stages=status.stages, loops=status.loops)
        is_drafted = any(stage.name == "paper_draft" and stage.state == "done" for stage in status.stages)
        listed.has_manuscript = is_drafted or (folder / "manuscript.md").is_file()
        listed.has_unsaved_edit = bool(status.decision and read_drafts(folder, status.decision.id).edits)
    if status.state in ("ready", "failed"):
        if run.alive:
            listed.state, listed.problem, listed.needs_live = "starting", "", False
        elif run.stopped and status.state == "ready" and (status.interruption or not status.usage.calls):
            listed.state = "stopped"
        elif run.complaint and not run.stopped and listed.state != "stopped" and not listed.needs_live:
            listed.state, listed.problem = "crashed" if listed.state == "crashed" else "failed", run.complaint
    return listed


def _status(study: Path) -> Status:
    """Read again only after the study has changed. Listings that overlap, as when Lab starts, share the reading."""
    changed = last_change(study)
    with _reading:
        if (known := _settled.get(study)) and known[0] == changed:
            return known[1]
        is_settled = time.time() - changed > _SETTLED_AFTER_SECONDS
        status = read_status(study)
        if is_settled and status.progress is None:
            _settled[study] = (changed, status)
        return status


def _summary(root: Root, status: Status) -> Listed:
    unfinished = (stage for stage in status.stages if stage.state not in _PASSED)
    failure = status.failure if status.state == "failed" else None
    progress = status.progress if status.progress and not status.decision else Progress(usage=status.usage)
    return Listed(
        path=root.name_of(status.directory),
        topic=status.topic,
        state=status.interruption or status.state,
        stage=status.stages[status.decision.stage - 1] if status.decision else next(unfinished, None),
        stages_done=sum(stage.state in _PASSED for stage in status.stages),
        stages_total=len(status.stages),
        decision=status.decision,
        steps=list(map(step_label, progress.steps)),
        progress=progress.model_copy(update={"waiting": ""}).summary,
        waiting=progress.waiting,
        problem=f"{failure.message}\n{failure.remedy}".strip() if failure else "",
        paper=root.name_of(status.paper) if status.paper else None,
        replayed=status.replayed,
        went_live=status.went_live,
        needs_live=failure is not None and failure.needs_live,
    )
