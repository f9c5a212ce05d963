"""The models of one run: a back end for each role, behind shared retries, concurrency and cap."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from arc_jupyter.errors import PROXY_REMEDY, ArcError, BadInput, ProviderUnavailable, Unacceptable
from arc_jupyter.journal.steps import UnfinishedCall
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.models.asker import parse_reply
from arc_jupyter.models.backend import Ladder, ModelBackend, OnText
from arc_jupyter.models.faults import RateLimited, Retries, Silence, TransientFault
from arc_jupyter.models.limits import Budget, OutputLimits, Throttle, most_input_tokens, most_tokens, most_usage
from arc_jupyter.models.prices import Price, how_to_price, price_of
from arc_jupyter.models.programs import ClaudeProgram, CodexProgram
from arc_jupyter.models.provider import Provider, Request
from arc_jupyter.models.specs import (
    PROGRAMS,
    WAYS_TO_SET_A_MODEL,
    Spec,
    find_endpoint,
    parse_spec,
    program_environment,
)
from arc_jupyter.privacy.code import study_redactor
from arc_jupyter.privacy.keys import user_environment
from arc_jupyter.privacy.secrets import ScrubbedStream
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Message, Reply, Role, Usage
from arc_jupyter.settings import Settings

_LONGEST_MESSAGE = 800
# A program says nothing until it has finished thinking, so silence tells nothing about it.
_PROGRAM_SECONDS = 3600
_IMPATIENT = Retries(tries=2, stubborn_tries=1, patience=0)
_SYSTEM = 'Skill: doctor\n\nThis is a test of the connection. Reply with this JSON object only: {"ready": true}'


@dataclass(frozen=True)
class _Model:
    name: str
    provider: Provider
    price: Price | None
    throttle: Throttle


@dataclass
class _Tries:
    entry: UnfinishedCall
    faults: list[TransientFault] = field(default_factory=list)
    lost: Usage = field(default_factory=Usage)
    """What replies that broke off may have been billed."""


class ModelPool:
    """Reads keys and addresses when it is made. A `provider` replaces the back ends; the cap still holds.

    Calls that give no reply are counted in the study at `root`.
    """

    def __init__(
        self,
        settings: Settings,
        spent: Usage,
        provider: Provider | None = None,
        *,
        retries: Retries | None = None,
        root: Path | None = None,
    ) -> None:
        self._root = root
        self._settings = settings
        self._provider = provider
        self._retries = retries or Retries()
        self._environment = user_environment()
        self._redactor = study_redactor(settings)
        self._budget = Budget(spent, settings.max_tokens, settings.max_cost)
        self._limits = OutputLimits(settings.max_output_tokens, root)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._specs = {"executor": settings.executor, "reviewer": settings.reviewer or settings.executor}
        self._models: dict[str, _Model] = {}
        self._backends: list[ModelBackend] = []

    @property
    def configured(self) -> bool:
        return bool(self._provider or self._settings.executor)

    def require(self) -> None:
        """Raise BadInput now, before anything is paid for, unless both roles have a model that can be asked."""
        for spec in self._specs.values():
            self._model(spec)

    async def check(self) -> None:
        """`require`, and ask the reviewer's provider whether it knows the key. The executor's first call shows that."""
        self.require()
        reviewer = self._model(self._specs["reviewer"]).provider
        if isinstance(reviewer, Ladder) and self._specs["reviewer"] != self._specs["executor"]:
            with self._scrubbing_errors():
                await reviewer.backend.check()

    async def aclose(self) -> None:
        self._models.clear()
        while self._backends:
            await self._backends.pop().aclose()

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        model = self._model(self._specs[request.role])
        scrub = self._redactor.scrub
        messages = [message.model_copy(update={"text": scrub(message.text)}) for message in request.messages]
        request = replace(
            request, system=scrub(request.system), messages=messages, reasoning_effort=self._settings.reasoning_effort
        )
        with self._scrubbing_errors():
            async with self._slots:
                reply = await self._persist(model, request, on_text)
        return reply.model_copy(
            update={"text": scrub(reply.text), "model": scrub(reply.model), "notes": list(map(scrub, reply.notes))}
        )

    @contextmanager
    def _scrubbing_errors(self) -> Iterator[None]:
        try:
            yield
        except ArcError as error:
            scrub = self._redactor.scrub
            raise type(error)(scrub(error.message)[:_LONGEST_MESSAGE], scrub(error.remedy)) from None

    async def _persist(self, model: _Model, request: Request, on_text: OnText) -> Reply:
        tries = _Tries(UnfinishedCall(self._root))
        while True:
            try:
                async with model.throttle.turn(request.listener):
                    return await self._try(
                        model, replace(request, max_tokens=self._limits.of(model.name)), on_text, tries
                    )
            except TransientFault as fault:
                tries.faults.append(fault)
                if not self._retries.allow_another(tries.faults):
                    raise self._given_up(model, tries.faults) from None
                wait = self._retries.wait(tries.faults)
                if fault.retry_after or isinstance(fault, RateLimited):
                    model.throttle.close_for(wait)
                else:
                    await asyncio.sleep(wait)

    def _given_up(self, model: _Model, faults: list[TransientFault]) -> ProviderUnavailable:
        last = faults[-1]
        if self._retries.is_out_of_patience(faults):
            return ProviderUnavailable(
                f"{model.name} asks for a wait of {last.retry_after:,.0f} s, and a call waits "
                f"{self._retries.patience:,.0f} s in all. {last.message}",
                "Resume after that time, or raise the account's rate limit. Finished work is kept.",
            )
        count = "1 try" if len(faults) == 1 else f"{len(faults)} tries"
        return ProviderUnavailable(f"{model.name} gave no answer in {count}. The last one: {last.message}", last.remedy)

    async def _try(self, model: _Model, request: Request, on_text: OnText, tries: _Tries) -> Reply:
        stream = ScrubbedStream(self._redactor, on_text)
        async with self._budget.reserve(request, model.price) as granted:
            most = most_usage(granted, model.price)
            tries.entry.count_as(tries.lost + most)
            try:
                reply = await model.provider.complete(granted, stream.write)
            except ArcError as error:
                if stream.received or isinstance(error, Silence):
                    lost = _estimate(granted, "".join(stream.received), model.price)
                    tries.lost += lost
                    self._budget.spent += lost
                tries.entry.count_as(tries.lost)
                raise
            except BaseException:  # interrupted: the model may go on to its limit, and bill for it
                self._budget.spent += most
                raise
            tries.entry.count_as(Usage())
            reply = _accounted(reply, granted, model)
            self._budget.spent += reply.usage
        stream.finish()
        if reply.stop == "length":
            self._limits.raise_above(model.name, granted.max_tokens)
        if not tries.lost.tokens:
            return reply
        note = f"A reply from {model.name} broke off and was asked for again. Its tokens are counted by estimate."
        return reply.model_copy(update={"usage": reply.usage + tries.lost, "notes": [*reply.notes, note]})

    def _model(self, text: str) -> _Model:
        if text not in self._models:
            self._models[text] = self._open(text)
        return self._models[text]

    def _open(self, text: str) -> _Model:
        most = self._settings.concurrency
        if self._provider:
            name = text or "The model"
            return _Model(name, self._provider, self._price(text or "default"), Throttle(name, most))
        if not text:
            raise BadInput("No model is set.", WAYS_TO_SET_A_MODEL)
        spec = parse_spec(text)
        if spec.provider in PROGRAMS and (self._settings.max_tokens or self._settings.max_cost):
            raise BadInput(
                f"{spec} cannot be held to a cap, since its use of tokens cannot be limited.",
                "Unset max_tokens and max_cost, or use a model through its API.",
            )
        price = self._price(str(spec))
        try:
            self._backends.append(backend := self._backend(spec, price))
        except (ValueError, OSError) as error:  # the HTTP client reads its proxy and certificates as it is made
            raise BadInput(f"No client for {spec} can be made ({type(error).__name__}).", PROXY_REMEDY) from None
        return _Model(str(spec), Ladder(spec, backend), price, Throttle(str(spec), most))

    def _price(self, name: str) -> Price | None:
        price = price_of(name, self._settings.home)
        if price is None and self._settings.max_cost:
            raise BadInput(
                f"max_cost is set, but no price is known for the model {name}.",
                f"{how_to_price(name, self._settings.home)}\nOr cap the study with max_tokens.",
            )
        return price

    def _backend(self, spec: Spec, price: Price | None) -> ModelBackend:
        """Each SDK takes about a second to import, so only the one in use is."""
        timeout = self._settings.model_timeout
        if spec.provider in PROGRAMS and "model_timeout" not in self._settings.model_fields_set:
            timeout = _PROGRAM_SECONDS
        if spec.provider == "mcp":
            from arc_jupyter.models.mcp_bridge import McpBridge

            return McpBridge(spec, timeout, program_environment(self._environment))
        if spec.provider in PROGRAMS:
            program = ClaudeProgram if spec.provider == "claude-cli" else CodexProgram
            return program(spec, timeout, program_environment(self._environment))
        endpoint = find_endpoint(spec, self._environment)
        if spec.provider in ("anthropic", "bedrock"):
            from arc_jupyter.models.anthropic_messages import AnthropicMessages

            return AnthropicMessages(endpoint, timeout, price)
        from arc_jupyter.models.openai_chat import OpenAIChat

        return OpenAIChat(endpoint, timeout, price)


def _estimate(request: Request, text: str, price: Price | None) -> Usage:
    usage = Usage(input_tokens=most_input_tokens(request), output_tokens=min(most_tokens(text), request.max_tokens))
    return usage + Usage(cost=price.cost(usage)) if price else usage


def _accounted(reply: Reply, request: Request, model: _Model) -> Reply:
    """Fill in the tokens and the cost that the back end could not."""
    usage, notes = reply.usage, reply.notes
    if not usage.tokens:
        usage = _estimate(request, reply.text, None) + Usage(calls=1, unpriced_calls=1)
        notes = [*notes, f"{model.name} reports no token counts, so a high estimate is counted."]
    if usage.unpriced_calls and model.price:
        usage = usage.model_copy(update={"cost": model.price.cost(usage), "unpriced_calls": 0})
    return reply.model_copy(update={"usage": usage, "notes": notes})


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
