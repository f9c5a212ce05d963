"""One try at one model, in a format that it takes. The pool adds retries, the cap and the scrubbing of keys."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest
from arc_jupyter.models.faults import LimitTooHigh, NoRoomForLimit, Rejected
from arc_jupyter.models.provider import Request
from arc_jupyter.models.specs import Spec
from arc_jupyter.schema.calls import Reply

Format = Literal["json_schema", "json_object", "prompt"]
OnText = Callable[[str], None]

_OF_THIS_SCHEMA = re.compile(
    r"too (?:large|complex|many|deep|long)|grammar|nest|invalid (?:schema|argument)|exceed", re.IGNORECASE
)
_LOWEST_LIMIT = 2000
Schema = dict[str, Any]

_UNSUPPORTED = ("default", "uniqueItems", "examples")


class ImagesRefused(BadInput):
    """The model, or the way to it, takes no images."""

    def __init__(self, message: str, remedy: str = "Choose a model with vision, through its API.") -> None:
        super().__init__(message, remedy)


class ModelBackend(ABC):
    formats: tuple[Format, ...]
    """Its ways to ask for JSON, the strictest first and "prompt" last."""

    @abstractmethod
    async def send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        """Raises TransientFault if another try may work, and Rejected if another form may.

        Usage that the endpoint does not report is left at zero tokens, and cost as an unpriced call.
        """

    async def check(self) -> None:  # noqa: B027 (a program is checked when it is found)
        """Raises if it can be learned, without asking the model anything, that a call would fail."""

    async def aclose(self) -> None:  # noqa: B027
        """Gives up what outlives a call, if anything does."""


class Ladder:
    """Steps down a back end's formats and output limits until a request is taken, and remembers what was refused.

    Endpoints refuse large schemas and take small ones, so a refusal counts against that schema alone, unless
    the endpoint has never taken the format and does not blame the schema.
    """

    def __init__(self, spec: Spec, backend: ModelBackend) -> None:
        self.backend = backend
        self._spec = spec
        self._taken: set[Format] = set()
        self._refused: set[tuple[Format, str | None]] = set()
        """With the digest of the schema, or None for every schema."""
        self._highest_limit: int | None = None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        schema, refused = digest(request.schema), set[tuple[Format, str | None]]()
        for form in self._usable(request, schema):
            try:
                reply = await self._send(request, form, on_text)
                break
            except LimitTooHigh:
                raise
            except Rejected as error:
                if form != "prompt":
                    of_schema = form in self._taken or _OF_THIS_SCHEMA.search(error.message)
                    refused.add((form, schema if of_schema else None))
                elif request.images and "image" in error.message.lower():
                    raise ImagesRefused(error.message) from None
                else:
                    raise
        self._refused |= refused  # only a success shows that the format, and not the request, was at fault
        self._taken.add(form)
        if request.schema is None or form == (strictest := self.backend.formats[0]):
            return reply
        return _noted(reply, f"{self._spec} did not take the {strictest} format, so the schema went in the prompt.")

    def _usable(self, request: Request, schema: str) -> list[Format]:
        if request.schema is None:
            return ["prompt"]
        expressible = strict_schema(request.schema) is not None
        untried = [form for form in self.backend.formats if not self._refused & {(form, schema), (form, None)}]
        return [form for form in untried if expressible or form != "json_schema"]

    async def _send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        limit = min(request.max_tokens, self._highest_limit or request.max_tokens)
        while True:
            try:
                reply = await self.backend.send(replace(request, max_tokens=limit), form, on_text)
                break
            except LimitTooHigh as error:
                if limit < 2 * _LOWEST_LIMIT:
                    raise
                limit //= 2
                if not isinstance(error, NoRoomForLimit):
                    self._highest_limit = limit
        if limit == request.max_tokens:
            return reply
        return _noted(reply, f"{self._spec} did not take the usual output limit, so it got a lower one.")


def _noted(reply: Reply, note: str) -> Reply:
    return reply if note in reply.notes else reply.model_copy(update={"notes": [*reply.notes, note]})


class _Inexpressible(Exception):
    """Strict schemas have no free-form objects, tuples or untyped values."""


def _rebuilt(node: Schema, tighten: Callable[[Schema], Schema]) -> Schema:
    """Without what tells a model nothing: titles repeat the names of fields, and no model leaves a text empty."""
    result = {key: value for key, value in node.items() if key != "title" and (key, value) != ("minLength", 1)}
    for key in result.keys() & {"properties", "$defs"}:
        result[key] = {name: _rebuilt(child, tighten) for name, child in result[key].items()}
    for key in result.keys() & {"anyOf", "oneOf"}:
        result[key] = [_rebuilt(child, tighten) for child in result[key]]
    if isinstance(result.get("items"), dict):
        result["items"] = _rebuilt(result["items"], tighten)
    return tighten(result)


def _tightened(node: Schema, unsupported: tuple[str, ...]) -> Schema:
    typed = node.keys() & {"type", "$ref", "anyOf", "oneOf", "enum", "const"}
    if not typed or "prefixItems" in node or (node.get("type") == "object" and "properties" not in node):
        raise _Inexpressible
    if told := [f"({key}: {json.dumps(node.pop(key))})" for key in unsupported if key in node]:
        node["description"] = " ".join([node.get("description", ""), *told]).strip()
    if "properties" in node:
        node |= {"required": list(node["properties"]), "additionalProperties": False}
    if "const" in node:  # Gemini has only enum
        node["enum"] = [node.pop("const")]
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
        node.pop("discriminator", None)
    if "$ref" in node and len(node) > 1:  # a reference may have no siblings
        node["anyOf"] = [{"$ref": node.pop("$ref")}]
    return node


def strict_schema(schema: Schema, unknown_keywords: tuple[str, ...] = ()) -> Schema | None:
    """The subset that constrained decoding takes, with every field required; None if it cannot say the same."""
    try:
        return _rebuilt(schema, partial(_tightened, unsupported=_UNSUPPORTED + unknown_keywords))
    except _Inexpressible:
        return None


def system_for(request: Request, form: Format) -> str:
    """The system prompt, which holds the schema unless the format does."""
    if not request.schema or form == "json_schema":
        return request.system
    text = json.dumps(_rebuilt(request.schema, dict), ensure_ascii=False, separators=(",", ":"))
    return f"{request.system}\n\nThe reply must match this JSON schema:\n{text}"
