"""One tiny call, to see that a model can be asked and answers in the form that stages need."""

import time
from collections.abc import Sequence
from contextlib import aclosing

from arc_jupyter.errors import ProviderUnavailable, Unacceptable
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.models.faults import Retries
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.prompts import parse_reply
from arc_jupyter.models.provider import Request
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Message, Role, Usage
from arc_jupyter.settings import Settings

_IMPATIENT = Retries(tries=2, stubborn_tries=1, patience=0)
_SYSTEM = 'Skill: doctor\n\nThis is a test of the connection. Reply with this JSON object only: {"ready": true}'


class _Readiness(Record):
    ready: bool


def probe_model(role: Role, images: Sequence[bytes], settings: Settings) -> str:
    async def ask() -> str:
        question, schema = [Message(role="user", text="Are you ready?")], _Readiness.model_json_schema()
        async with aclosing(ModelPool(settings, Usage(), retries=_IMPATIENT)) as pool:
            started = time.monotonic()
            reply = await pool.complete(Request("doctor", role, _SYSTEM, question, schema, images), lambda _: None)
        answered = f"{reply.model} answered in {time.monotonic() - started:.1f} s: {reply.usage.summary}."
        try:
            parse_reply(reply, _Readiness)
        except Unacceptable as problem:
            raise ProviderUnavailable(
                " ".join([answered, "The reply cannot be used.", problem.message, *reply.notes])
            ) from None
        return " ".join([answered, *reply.notes])

    return run_sync(ask())
