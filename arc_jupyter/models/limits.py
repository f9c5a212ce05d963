"""What holds calls back: the study's hard cap, the length of one reply, and a service's rate limit."""

import asyncio
import json
import math
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from arc_jupyter.errors import BudgetExceeded
from arc_jupyter.journal.files import read_if_present, write_whole
from arc_jupyter.journal.progress import Listener
from arc_jupyter.journal.waits import count_down
from arc_jupyter.models.backend import strict_schema
from arc_jupyter.models.faults import RateLimited
from arc_jupyter.models.prices import Price
from arc_jupyter.models.provider import FIRST_OUTPUT_LIMIT, Request
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage

_PROSE = re.compile(rb"[A-Za-z ]+")
_FRAMING_TOKENS = 400
_IMAGE_TOKENS = 5000
_SHORTEST_USEFUL_REPLY = 256
HIGHEST_OUTPUT_LIMIT = 128_000


def most_tokens(text: str) -> int:
    """A high estimate: prose has about four characters to a token, and no byte is more than one token."""
    encoded = text.encode(errors="replace")
    dense = len(_PROSE.sub(b"", encoded))
    return dense + math.ceil((len(encoded) - dense) / 2.5)


def most_input_tokens(request: Request) -> int:
    schema = request.schema and (strict_schema(request.schema) or request.schema)
    texts = [request.system, json.dumps(schema, separators=(",", ":")), *(m.text for m in request.messages)]
    return _FRAMING_TOKENS + sum(map(most_tokens, texts)) + _IMAGE_TOKENS * len(request.images)


def most_usage(request: Request, price: Price | None) -> Usage:
    """What a call uses if it runs to its output limit."""
    inputs, outputs = most_input_tokens(request), request.max_tokens
    cost = price.most_for_input(inputs) + price.for_prompt(inputs).output * outputs / 1e6 if price else 0
    return Usage(input_tokens=inputs, output_tokens=outputs, cost=cost)


class Budget:
    def __init__(self, spent: Usage, max_tokens: int | None, max_cost: float | None) -> None:
        self.spent = spent
        self._max_tokens = max_tokens
        self._max_cost = max_cost
        self._held: list[Usage] = []
        self._released = asyncio.Event()

    @asynccontextmanager
    async def reserve(self, request: Request, price: Price | None) -> AsyncIterator[Request]:
        """Yield the request with an output limit that fits. Add what it used to `spent` before leaving.

        Calls in flight mostly use far less than they hold, so a call waits for them before it is cut down.
        """
        inputs = most_input_tokens(request)
        while self._held and min(self._room(inputs, price)) < request.max_tokens:
            self._released.clear()
            await self._released.wait()
        by_tokens, by_cost = self._room(inputs, price)
        outputs = min(request.max_tokens, by_tokens, by_cost)
        if outputs < min(request.max_tokens, _SHORTEST_USEFUL_REPLY):
            raise self._exceeded(request.step, of_tokens=by_tokens <= by_cost)
        granted = replace(request, max_tokens=int(outputs))
        self._held.append(hold := most_usage(granted, price))
        try:
            yield granted
        finally:
            self._held.remove(hold)
            self._released.set()

    def _room(self, inputs: int, price: Price | None) -> tuple[float, float]:
        """The output tokens that each of the two caps leaves for a call with this input."""
        taken = sum(self._held, self.spent)
        by_tokens = math.inf if self._max_tokens is None else self._max_tokens - taken.tokens - inputs
        if self._max_cost is None or price is None:
            return by_tokens, math.inf
        dollars = self._max_cost - taken.cost - price.most_for_input(inputs)
        if price.output == 0:
            return by_tokens, math.inf if dollars >= 0 else 0
        return by_tokens, dollars * 1e6 / price.for_prompt(inputs).output

    def _exceeded(self, step: str, *, of_tokens: bool) -> BudgetExceeded:
        if of_tokens:
            setting, state = "max_tokens", f"{self._max_tokens:,} tokens ({self.spent.tokens:,} are spent)"
        else:
            setting, state = "max_cost", f"${self._max_cost:g} (${self.spent.cost:.4f} is spent)"
        return BudgetExceeded(
            f"The model call for {step} could pass the cap of {state}.",
            f"Raise {setting} (the argument, ARC_{setting.upper()} or study.toml) and resume. Finished work is kept.",
        )


class _Raised(Record):
    by_model: dict[str, int] = {}


class OutputLimits:
    """A limit that cut a reply off is doubled, and the study at `root` remembers that. A `fixed` one never changes."""

    def __init__(self, fixed: int | None, root: Path | None) -> None:
        self._fixed = fixed
        self._file = root / ".output-limits.json" if root else None
        self._raised = (read_if_present(self._file, _Raised) if self._file else None) or _Raised()

    def of(self, model: str) -> int:
        return self._fixed or self._raised.by_model.get(model, FIRST_OUTPUT_LIMIT)

    def raise_above(self, model: str, reached: int) -> None:
        if self._fixed or reached < self.of(model):  # the cap set that limit, or another call has raised it since
            return
        self._raised.by_model[model] = min(2 * reached, HIGHEST_OUTPUT_LIMIT)
        if self._file:
            write_whole(self._file, self._raised)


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
