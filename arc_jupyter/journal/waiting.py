"""How long a busy service asks its clients to wait, and waiting that long in plain sight."""

import asyncio
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from arc_jupyter.journal.progress import Event, Listener

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_NUMBER = r"\d{1,9}(?:\.\d+)?"
_SPAN = re.compile(rf"({_NUMBER}) ?(ms|[smh])")
# Gemini's and OpenAlex's fields, then the sentences of OpenAI, Groq and Azure.
_IN_FIELD = re.compile(rf"""retry(?:Delay|After)["']: ?["']?({_NUMBER})""")
_IN_SENTENCE = re.compile(rf"(?:try again in|retry in|retry after) ((?:{_SPAN.pattern})+)", re.IGNORECASE)


def asked_wait(headers: Mapping[str, str], body: str) -> float:
    """Seconds, or 0 if the service does not say."""
    if re.fullmatch(_NUMBER, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(_NUMBER, header := headers.get("retry-after", "")):
        return float(header)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    if found := _IN_FIELD.search(body):
        return float(found[1])
    if found := _IN_SENTENCE.search(body):
        return sum(float(count) * _SECONDS_IN[unit] for count, unit in _SPAN.findall(found[1].lower()))
    return 0


async def count_down(who: str, seconds: float, listener: Listener) -> None:
    end = time.monotonic() + seconds
    if seconds >= 1:
        listener(Event("note", text=f"{who} is limiting requests, so the study waits for it."))
    try:
        while (left := end - time.monotonic()) > 0:
            listener(Event("waiting", text=f"waiting {math.ceil(left)} s for {who}"))
            await asyncio.sleep(min(left, 1))
    finally:
        listener(Event("waiting"))
