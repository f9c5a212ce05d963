"""The calls in flight to one model: fewer after a rate limit, and more again as they succeed."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arc_jupyter.journal.progress import Listener
from arc_jupyter.journal.waiting import count_down
from arc_jupyter.models.faults import RateLimited


class Throttle:
    def __init__(self, name: str, most: int) -> None:
        self._name = name
        self._most = most
        self._allowed = float(most)
        self._in_flight = 0
        self._left = asyncio.Event()
        self._closed_until = 0.0
        self._halved_at = 0.0

    @asynccontextmanager
    async def turn(self, listener: Listener) -> AsyncIterator[None]:
        """A wait that the service asks of one call holds for all."""
        while (wait := self._closed_until - time.monotonic()) > 0 or self._in_flight >= int(self._allowed):
            if wait > 0:
                await count_down(self._name, wait, listener)
            else:
                self._left.clear()
                await self._left.wait()
        self._in_flight += 1
        started = time.monotonic()
        try:
            yield
        except RateLimited:
            if started > self._halved_at:  # calls that were turned away together count once
                self._allowed, self._halved_at = max(1, self._allowed / 2), time.monotonic()
            raise
        else:
            self._allowed = min(self._most, self._allowed + 1 / self._allowed)
        finally:
            self._in_flight -= 1
            self._left.set()

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)
