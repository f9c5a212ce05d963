"""What a run makes sure of before its first paid call. No model is asked anything."""

import sys
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.steps import Journal
from arc_jupyter.literature.library import read_library
from arc_jupyter.literature.search import SEARCHES
from arc_jupyter.literature.web import OFFLINE, CouldNotCheck, open_web
from arc_jupyter.models.programs import require_process_groups
from arc_jupyter.pipeline.session import Session
from arc_jupyter.pipeline.stages.imported import figure_paths
from arc_jupyter.sandbox.backend_choice import check_sandbox, sandbox_spec
from arc_jupyter.settings import Settings

PROBE_QUERY = "regression"
_RUN_CODE = {"code_generation", "experiment_run", "iterative_refine", "idea_pilots"}


async def preflight(session: Session, history: History, *, replayed: bool) -> None:
    """Raises the first thing that would stop a later stage. A study that has paid already is left to its stages.

    The first stage reads the user's data, code and results before it asks anything.
    """
    if history.usage.calls or history.pending or history.frontier is None or not session.process.needs_model:
        return
    settings = session.settings
    ahead = [
        stage for stage in session.process.with_work(settings) if history[stage.name].number >= history.frontier.number
    ]
    runs_code = settings.results is None and any(stage.name in _RUN_CODE for stage in ahead)
    spec = sandbox_spec(session.root, session.manifest.id, settings, trusted=replayed)
    if replayed:
        if runs_code and sys.platform == "win32":  # elsewhere the bundled recordings need no sandbox
            await check_sandbox(spec)
        return
    await session.models.check()
    if settings.memory or not settings.offline:
        check_home(settings)
    if settings.results:
        figure_paths(settings)
    if runs_code and settings.code_agent:
        require_process_groups("A code agent")
    if runs_code:
        await check_sandbox(spec)
    if any(stage.name == "literature_collect" for stage in ahead):
        await _check_literature(session.root, settings)


def check_home(settings: Settings) -> None:
    write_whole(settings.home / ".writable", "")


async def _check_literature(root: Path, settings: Settings) -> None:
    """A study needs one source of papers."""
    if read_library(settings.library):
        return
    gaps = [OFFLINE] if settings.offline else []
    async with open_web(Journal(root), settings, 0) as web:
        for search in () if settings.offline else SEARCHES:
            try:
                await web.probe(search(PROBE_QUERY, 1))
                return
            except CouldNotCheck as gap:
                gaps.append(gap.message)
    raise BadInput(
        f"The study would find no papers: you gave none, and {'; '.join(gaps)}.",
        f"{'Unset offline' if settings.offline else 'Check the network and its proxy'}, or add your own papers with "
        "--library FILE.bib (library= in Python; PDFs and folders work too).",
    )
