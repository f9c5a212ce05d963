"""Bringing a past stage back to one of its questions, so that new replies can face the step's own checks.

Checks are the stage's code and cannot be stored. So the stage runs again in a copy of its study, on its journal
alone, and is held at the question.
"""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arc_jupyter.errors import ArcError, ReplayStopped
from arc_jupyter.journal.history import History
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.memory.meta.optimizer import HeldQuestion
from arc_jupyter.memory.meta.signals import PastCall
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.provider import Request
from arc_jupyter.pipeline.contract import stage_inputs
from arc_jupyter.pipeline.manuscript.paper_stage import PaperStage
from arc_jupyter.pipeline.session import Session
from arc_jupyter.privacy.code import study_redactor
from arc_jupyter.schema.calls import Reply
from arc_jupyter.settings import load_settings
from arc_jupyter.workflows.catalog import process_for


class _JournalOnly:
    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        raise ReplayStopped(f"The journal has no reply for {request.step}.")


@dataclass(frozen=True)
class _HoldingAsker(Asker):
    held_step: str = ""
    reached: asyncio.Future[tuple[dict[str, object], dict[str, Any]]] = field(default_factory=asyncio.Future)

    async def ask(self, step: str, skill: str, material: Mapping[str, object], **terms: Any) -> Any:
        if self.journal.full_name(step) != self.held_step:
            return await super().ask(step, skill, material, **terms)
        self.reached.set_result(({**material, **self.advice}, terms))
        return await asyncio.Future()  # never done: the stage is cancelled here


@asynccontextmanager
async def asked_again(call: PastCall) -> AsyncIterator[HeldQuestion | None]:
    """None if the stage no longer comes to this question on the inputs that it had. The study is left as it is."""
    name, number, _ = call.step.split("/", 2)
    manifest = read_manifest(call.study)
    stage = History(call.study)[name]
    if stage.attempts[int(number) - 1].opening.upstream != stage.upstream:
        yield None
        return
    settings = load_settings(manifest.settings, manifest.settings).model_copy(update={"memory": False})
    with TemporaryDirectory(prefix="arc-trial-") as scratch:
        copy = shutil.copytree(call.study, Path(scratch, call.study.name), ignore_dangling_symlinks=True)
        session, history = Session(copy, manifest, settings, process_for, _JournalOnly()), History(copy)
        ctx = session.context(history, history[name].attempts[int(number) - 1])
        usual: dict[str, Any] = {part.name: getattr(ctx.asker, part.name) for part in fields(Asker)}
        usual["provider"] = _JournalOnly()
        asker = _HoldingAsker(**usual, held_step=call.step)

        async def run_stage() -> None:
            stage, held = session.process[name], replace(ctx, asker=asker)
            inputs = stage_inputs(session.process, history, stage)
            if PaperStage.concerns(stage):
                await PaperStage(session, history, stage, held).run(inputs)
            else:
                await stage.run(held, **inputs)

        running = asyncio.create_task(run_stage())
        awaited: list[asyncio.Future[Any]] = [running, asker.reached]
        try:
            await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
            yield (
                HeldQuestion(*asker.reached.result(), study_redactor(settings).scrub) if asker.reached.done() else None
            )
        finally:
            running.cancel()
            (ending,) = await asyncio.gather(running, return_exceptions=True)
        if isinstance(ending, Exception) and not isinstance(ending, ArcError):
            raise ending
