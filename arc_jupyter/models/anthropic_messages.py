"""Anthropic's Messages API."""

import base64
import re
import time
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, Literal

import anthropic
import httpx2
from anthropic.types import RawMessageStreamEvent

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest
from arc_jupyter.models.backend import Format, ModelBackend, OnText, strict_schema, system_for
from arc_jupyter.models.faults import (
    CHECK_SECONDS,
    TransientFault,
    connection_fault,
    cut_stream,
    raise_if_lasting,
    require_stream,
    silence,
    status_error,
)
from arc_jupyter.models.prices import Price
from arc_jupyter.models.provider import Request
from arc_jupyter.models.specs import NO_KEY, Endpoint, custom_headers
from arc_jupyter.schema.calls import Reply, Usage

_STOPS: dict[str, Literal["length", "refused"]] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refused",
}
_CACHE_SECONDS = 300
_NEXT_ITEM = re.compile(r">\n\n(?=<\w+>\n)")


class AnthropicMessages(ModelBackend):
    formats: tuple[Format, ...] = ("json_schema", "prompt")

    def __init__(self, endpoint: Endpoint, timeout: float, price: Price | None) -> None:
        self._spec = endpoint.spec
        self._timeout = timeout
        self._price = price
        self._endpoint = endpoint
        self._client = _client(endpoint, timeout=timeout, max_retries=0)
        self._last_answered: dict[str, float] = {}
        """By the digest of a prompt's beginning."""

    async def check(self) -> None:
        if isinstance(self._client, anthropic.AsyncAnthropic) and self._endpoint.is_default:
            try:
                await self._client.models.retrieve(self._spec.model, timeout=CHECK_SECONDS)
            except anthropic.APIStatusError as error:
                raise_if_lasting(self._spec, error.status_code, str(error.body))
            except anthropic.APIConnectionError as error:
                raise connection_fault(self._spec, error.__cause__ or error) from None

    async def aclose(self) -> None:
        await self._client.close()

    async def send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        body = self._body(request, form)
        beginnings = _beginnings(body)
        for beginning, block in beginnings.items():
            # Writing to the cache costs a quarter more than reading afresh, so only what has come again is written.
            if time.monotonic() - self._last_answered.get(beginning, -_CACHE_SECONDS) < _CACHE_SECONDS:
                block["cache_control"] = {"type": "ephemeral"}
        try:
            async with await self._client.messages.create(**body) as stream:
                await require_stream(stream.response)
                reply = await self._read(stream, on_text)
        except anthropic.APIStatusError as error:
            raise status_error(self._spec, error.status_code, str(error.body), error.response.headers) from None
        except anthropic.APITimeoutError:
            raise silence(self._timeout) from None
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            raise connection_fault(self._spec, error.__cause__ or error) from None
        except ValueError as error:
            raise TransientFault(f"Its stream cannot be read ({error}).") from None
        self._last_answered |= dict.fromkeys(beginnings, time.monotonic())
        return reply

    def _body(self, request: Request, form: Format) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._spec.model, "max_tokens": request.max_tokens, "stream": True}
        if request.schema and form == "json_schema" and (strict := strict_schema(request.schema)):
            body["output_config"] = {"format": {"type": form, "schema": anthropic.transform_schema(strict)}}
        if request.reasoning_effort:
            body.setdefault("output_config", {})["effort"] = request.reasoning_effort
        first, *later = request.messages
        opening = {"role": first.role, "content": [*_blocks(first.text), *map(_image, request.images)]}
        return body | {
            "system": [{"type": "text", "text": system_for(request, form)}],
            "messages": [opening, *({"role": m.role, "content": m.text} for m in later)],
        }

    async def _read(self, stream: anthropic.AsyncStream[RawMessageStreamEvent], on_text: OnText) -> Reply:
        parts: list[str] = []
        counts: dict[str, Any] = {}
        model, reason, notes = self._spec.model, "", []
        async for event in stream:
            if event.type == "message_start":
                model = event.message.model or model
                counts |= _reported(event.message.usage)
            elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                parts.append(event.delta.text)
                on_text(event.delta.text)
            elif event.type == "message_delta":
                reason = event.delta.stop_reason or reason
                counts |= _reported(event.usage)
                if refusal := event.delta.stop_details:
                    category = refusal.category or "no category"
                    notes = [f"{self._spec} refused ({category}). {refusal.explanation or ''}".strip()]
        if not reason:
            raise cut_stream()
        if reason == "schema_enforcement_failed":
            raise TransientFault("It failed to hold its reply to the schema.", stubborn=True)
        return Reply(
            text="".join(parts),
            model=model,
            stop=_STOPS.get(reason, "complete"),
            usage=self._usage(counts),
            notes=notes,
        )

    def _usage(self, counts: dict[str, Any]) -> Usage:
        read, written = counts.get("cache_read_input_tokens", 0), counts.get("cache_creation_input_tokens", 0)
        usage = Usage(
            calls=1,
            input_tokens=counts.get("input_tokens", 0) + read + written,
            cached_tokens=read,
            output_tokens=counts.get("output_tokens", 0),
        )
        return usage + (Usage(cost=self._price.cost(usage, written)) if self._price else Usage(unpriced_calls=1))


def _client(endpoint: Endpoint, **options: Any) -> anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock:
    if endpoint.spec.provider == "bedrock":
        return _bedrock_client(endpoint, **options)
    workspace = endpoint.environment.get("ANTHROPIC_WORKSPACE_ID", "").strip()
    headers = {"anthropic-workspace-id": workspace} if workspace else {}
    return anthropic.AsyncAnthropic(api_key=endpoint.key, base_url=endpoint.url, default_headers=headers, **options)


def _bedrock_client(endpoint: Endpoint, **options: Any) -> anthropic.AsyncAnthropicBedrock:
    if not find_spec("boto3"):
        raise BadInput(f"{endpoint.spec} needs the AWS SDK.", "pip install 'anthropic[bedrock]'")
    import boto3
    from botocore.exceptions import BotoCoreError

    key = None if endpoint.key == NO_KEY else endpoint.key
    remedy = "Set AWS_REGION, and sign in to AWS or set AWS_BEARER_TOKEN_BEDROCK."
    withheld: dict[str, Any] = dict.fromkeys(custom_headers("ANTHROPIC_CUSTOM_HEADERS"), anthropic.omit)
    try:
        client = anthropic.AsyncAnthropicBedrock(
            api_key=key, base_url=None if endpoint.is_default else endpoint.url, default_headers=withheld, **options
        )
        if key is None:
            if (credentials := boto3.Session().get_credentials()) is None:
                raise BadInput(f"{endpoint.spec} needs AWS credentials, and none were found.", remedy)
            credentials.get_frozen_credentials()  # an expired sign-in shows here
    except (ValueError, BotoCoreError) as error:
        raise BadInput(f"{endpoint.spec} cannot be used: {error}", remedy) from None
    return client


def _beginnings(body: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The blocks after which the cache can be marked, each by the digest of all that the cache would hold."""
    texts = [block for block in body["messages"][0]["content"] if block["type"] == "text"]
    blocks = [*body["system"], *texts[:-1]]
    return {digest(body.get("output_config"), blocks[: place + 1]): block for place, block in enumerate(blocks)}


def _reported(usage: anthropic.BaseModel | None) -> dict[str, Any]:
    return {name: count for name, count in usage or () if count}


def _blocks(material: str) -> list[dict[str, Any]]:
    """Calls share their first items, so the material is cut after the first and before the last."""
    ends = [match.end() for match in _NEXT_ITEM.finditer(material)]
    cuts = sorted({0, *ends[:1], *ends[-1:]})
    shared = [{"type": "text", "text": material[start:end]} for start, end in pairwise(cuts)]
    return [*shared, {"type": "text", "text": material[cuts[-1] :] or "(no material)"}]


def _image(png: bytes) -> dict[str, Any]:
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()}
    return {"type": "image", "source": source}
