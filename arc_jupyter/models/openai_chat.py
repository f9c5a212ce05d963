"""OpenAI, and every server that speaks its Chat Completions."""

import base64
import re
from typing import Any, Literal
from urllib.parse import parse_qs, urlsplit

import httpx2
import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionChunk

from arc_jupyter.models.backend import Format, ModelBackend, OnText, strict_schema, system_for
from arc_jupyter.models.faults import (
    CHECK_SECONDS,
    TransientFault,
    connection_fault,
    context_too_small,
    cut_stream,
    raise_if_lasting,
    require_stream,
    silence,
    status_error,
)
from arc_jupyter.models.prices import Price
from arc_jupyter.models.provider import Request
from arc_jupyter.models.specs import Endpoint, custom_headers
from arc_jupyter.schema.calls import Reply, Usage

_STOPS: dict[str, Literal["length", "refused"]] = {"length": "length", "content_filter": "refused"}
_FAILED = ("error", "abort", "insufficient_system_resource")
_AZURE_VERSION = "2025-04-01-preview"
_SMALLEST_CONTEXT = 1024


class OpenAIChat(ModelBackend):
    formats: tuple[Format, ...] = ("json_schema", "json_object", "prompt")

    def __init__(self, endpoint: Endpoint, timeout: float, price: Price | None) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._price = price
        # Some servers silently ignore the newer name, which would break the cap; those that need it say so.
        at_openai = endpoint.spec.provider == "azure" or (endpoint.spec.provider == "openai" and endpoint.is_default)
        self._limit_name = "max_completion_tokens" if at_openai else "max_tokens"
        self._client = _client(endpoint, timeout=timeout, max_retries=0, default_headers=_own_headers(endpoint))

    async def check(self) -> None:
        spec = self._endpoint.spec
        if not self._endpoint.is_default:  # a gateway may serve nothing but completions
            return
        try:
            if spec.provider == "openai":
                await self._client.models.retrieve(spec.model, timeout=CHECK_SECONDS)
            elif spec.provider == "openrouter":  # its list of models is open to anyone
                await self._client.get("/key", cast_to=httpx2.Response, options={"timeout": CHECK_SECONDS})
            else:
                await self._client.models.list(timeout=CHECK_SECONDS)
        except openai.APIStatusError as error:
            raise_if_lasting(spec, error.status_code, str(error.body))
        except openai.APIConnectionError as error:
            raise connection_fault(spec, error.__cause__ or error) from None

    async def aclose(self) -> None:
        await self._client.close()

    async def send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        spec, body = self._endpoint.spec, self._body(request, form)
        try:
            async with await self._client.chat.completions.create(**body) as stream:
                await require_stream(stream.response)
                return await self._read(stream, on_text, body)
        except openai.APIStatusError as error:
            if "max_tokens" in body and "'max_completion_tokens' instead" in error.message:
                self._limit_name = "max_completion_tokens"
                return await self.send(request, form, on_text)
            raise status_error(spec, error.status_code, str(error.body), error.response.headers) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise silence(self._timeout) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise connection_fault(spec, error.__cause__ or error) from None
        except openai.APIError as error:  # inside HTTP 200, where the real status may come as a code
            status = int(str(error.code)) if str(error.code).isdecimal() else 200
            raise status_error(spec, status if 400 <= status < 600 else 200, str(error.body), {}) from None
        except ValueError as error:
            raise TransientFault(f"Its stream cannot be read ({error}).") from None

    def _body(self, request: Request, form: Format) -> dict[str, Any]:
        system = system_for(request, form if self._endpoint.service.shows_schema else "prompt")
        body: dict[str, Any] = {self._limit_name: request.max_tokens}
        if request.reasoning_effort and self._endpoint.spec.provider == "openrouter":
            body["extra_body"] = {"reasoning": {"effort": request.reasoning_effort}}
        elif request.reasoning_effort:
            body["reasoning_effort"] = request.reasoning_effort
        if request.schema and form == "json_schema":
            strict = strict_schema(request.schema, self._endpoint.service.unknown_keywords)
            schema = {"name": "reply", "schema": strict, "strict": True}
            body["response_format"] = {"type": form, "json_schema": schema}
        elif form == "json_object":
            body["response_format"] = {"type": form}
        messages: list[dict[str, Any]] = [{"role": m.role, "content": m.text} for m in request.messages]
        if request.images:
            messages[0]["content"] = [{"type": "text", "text": messages[0]["content"]}, *map(_image, request.images)]
        return body | {
            "model": self._endpoint.spec.model,
            "messages": [{"role": "system", "content": system}, *messages],
            "stream": True,
            "stream_options": {"include_usage": True},
        }

    async def _read(
        self, stream: openai.AsyncStream[ChatCompletionChunk], on_text: OnText, body: dict[str, Any]
    ) -> Reply:
        parts: list[str] = []
        is_ollama = self._endpoint.spec.provider == "ollama"
        model, finish, refused, usage = self._endpoint.spec.model, "", False, Usage()
        async for chunk in stream:
            model = chunk.model or model
            is_ollama = is_ollama or chunk.system_fingerprint == "fp_ollama"
            usage = self._usage(chunk.usage) if chunk.usage else usage
            for choice in chunk.choices or []:
                finish = (choice.finish_reason or finish).partition(":")[0]  # Gemini adds why, after a colon
                if choice.delta and (text := choice.delta.content or choice.delta.refusal):
                    refused = refused or bool(choice.delta.refusal)
                    parts.append(text)
                    on_text(text)
        if not finish or finish in _FAILED:
            raise cut_stream()
        if is_ollama and _SMALLEST_CONTEXT <= usage.input_tokens < (least := _least_tokens(body["messages"])):
            raise context_too_small(
                self._endpoint.spec,
                f"Ollama read {usage.input_tokens:,} tokens of at least {least:,}, and cut the rest.",
            )
        stop = "refused" if refused else _STOPS.get(finish, "complete")
        return Reply(text="".join(parts), model=model, stop=stop, usage=usage)

    def _usage(self, reported: CompletionUsage) -> Usage:
        details, inputs = reported.prompt_tokens_details, reported.prompt_tokens or 0
        usage = Usage(
            calls=1,
            input_tokens=inputs,
            cached_tokens=getattr(details, "cached_tokens", 0) or getattr(reported, "prompt_cache_hit_tokens", 0) or 0,
            # Some servers count reasoning in the total only.
            output_tokens=max(reported.completion_tokens or 0, (reported.total_tokens or 0) - inputs),
        )
        if isinstance(cost := getattr(reported, "cost", None), int | float):
            # With the user's own key to a provider, OpenRouter's cost is only its fee.
            upstream = getattr(reported, "cost_details", None) if getattr(reported, "is_byok", False) else None
            return usage + Usage(cost=cost + ((upstream or {}).get("upstream_inference_cost") or 0))
        if self._price:
            return usage + Usage(cost=self._price.cost(usage, getattr(details, "cache_write_tokens", 0) or 0))
        return usage + Usage(unpriced_calls=1)


def _client(endpoint: Endpoint, **options: Any) -> openai.AsyncOpenAI:
    if endpoint.spec.provider != "azure":
        return openai.AsyncOpenAI(api_key=endpoint.key, base_url=endpoint.url, **options)
    # The portal shows the resource's address in one place, and a deployment's whole address in another.
    address = urlsplit(endpoint.url)
    version = endpoint.environment.get("OPENAI_API_VERSION") or parse_qs(address.query).get("api-version", [""])[0]
    resource = address._replace(path=re.sub(r"/openai(?:/.*)?$", "", address.path), query="").geturl()
    options["api_key" if endpoint.environment.get("AZURE_OPENAI_API_KEY") else "azure_ad_token"] = endpoint.key
    return openai.AsyncAzureOpenAI(azure_endpoint=resource, api_version=version or _AZURE_VERSION, **options)


def _own_headers(endpoint: Endpoint) -> dict[str, Any]:
    """The SDK adds headers from OPENAI_* variables, which no other provider may see."""
    if endpoint.spec.provider == "openai":
        return {}
    names = ("OpenAI-Organization", "OpenAI-Project", *custom_headers("OPENAI_CUSTOM_HEADERS"))
    if endpoint.spec.provider == "azure" and endpoint.environment.get("AZURE_OPENAI_API_KEY"):
        header, value = "api-key", endpoint.key
    else:
        header, value = "Authorization", f"Bearer {endpoint.key}"
    return {**{name: openai.omit for name in names if name.lower() != header.lower()}, header: value}


def _least_tokens(messages: list[dict[str, Any]]) -> int:
    """No tokenizer needs less than a token for a word."""
    contents = (message["content"] for message in messages)
    text = " ".join(content if isinstance(content, str) else content[0]["text"] for content in contents)
    return min(len(re.findall(r"[^\W_]+", text)), len(text) // 5)


def _image(png: bytes) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{base64.b64encode(png).decode()}"}}
