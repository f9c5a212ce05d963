"""The hard cap. A call starts only when the most that it can use has been set aside."""

import asyncio
import json
import math
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from arc_jupyter.errors import BudgetExceeded
from arc_jupyter.models.prices import Price
from arc_jupyter.models.provider import Request
from arc_jupyter.models.schemas import strict_schema
from arc_jupyter.schema.calls import Usage

_PROSE = re.compile(rb"[A-Za-z ]+")
_FRAMING_TOKENS = 400
_IMAGE_TOKENS = 5000
_SHORTEST_USEFUL_REPLY = 256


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
