"""Asking one small question through a real Asker and a real ModelPool."""

import asyncio
from contextlib import aclosing

from pydantic import Field

from arc_jupyter.journal.steps import Journal, read_steps
from arc_jupyter.journal.waits import together
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.faults import Retries
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Exchange, Usage
from arc_jupyter.settings import load_settings


class Verdict(Record):
    score: int = Field(ge=1, le=10, description="Ten is flawless")
    reason: str = ""


class Session:
    """Each run has a new pool and the same journal, as a resumed study does."""

    def __init__(self, folder):
        self.folder = folder
        self.settings = {}
        self.retries = Retries(first_wait=0.001)
        self.provider = None
        self.root = None
        self.events = []
        self.notes = []
        self.answered_by = {}
        (folder / "skills").mkdir()
        (folder / "skills" / "judge.md").write_text("---\nname: judge\ndescription: Scores a claim\n---\nScore it.\n")

    @property
    def spent(self):
        return sum((Exchange(**step.result).reply.usage for step in read_steps(self.folder)), Usage())

    def pool(self):
        return ModelPool(
            load_settings(**self.settings), self.spent, self.provider, retries=self.retries, root=self.root
        )

    async def asking(self, steps, material=None, returns=Verdict, **options):
        async with aclosing(self.pool()) as pool:
            journal = Journal(self.folder, "test/1", self.events.append, notes=self.notes)
            asker = Asker(journal, pool, answered_by=self.answered_by)
            material = material or {"claim": "Ridge wins."}
            return await together(asker.ask(step, "judge", material, returns=returns, **options) for step in steps)

    def ask(self, step="one", **options):
        return asyncio.run(self.asking([step], **options))[0]

    def ask_many(self, count, **options):
        return asyncio.run(self.asking([f"item-{number}" for number in range(count)], **options))
