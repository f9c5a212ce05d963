"""An MCP server as a model. Each call starts the server anew, so a review has no context and no dead server."""

import asyncio
import json
import shlex
from collections.abc import Mapping
from tempfile import TemporaryFile
from typing import TextIO

from anyio import BrokenResourceError
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolResult, TextContent, Tool

from arc_jupyter.errors import BadInput
from arc_jupyter.models.backend import Format, ImagesRefused, ModelBackend, OnText, system_for
from arc_jupyter.models.faults import TransientFault, silence
from arc_jupyter.models.programs import find_program
from arc_jupyter.models.provider import Request, transcript
from arc_jupyter.models.specs import Spec
from arc_jupyter.schema.calls import Reply


class McpBridge(ModelBackend):
    formats: tuple[Format, ...] = ("prompt",)

    def __init__(self, spec: Spec, timeout: float, environment: Mapping[str, str]) -> None:
        try:
            program, *arguments = shlex.split(spec.model)
        except ValueError as error:
            raise BadInput(f"The command of {spec} cannot be read: {error}.", "Quote it as in a shell.") from None
        self._spec = spec
        self._timeout = timeout
        self._server = StdioServerParameters(
            command=find_program(program, environment), args=arguments, env=dict(environment)
        )

    async def send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        if request.images:
            raise ImagesRefused(f"{self._spec} takes no images.")
        prompt = f"{system_for(request, form)}\n\n{transcript(request)}"
        with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                result = await asyncio.wait_for(self._call(prompt, log), self._timeout)
            except TimeoutError:
                raise silence(self._timeout) from None
            except (ExceptionGroup, MCPError, OSError) as error:
                log.seek(0)
                raise self._failure(f"{_transport_cause(error)} {' '.join(log.readlines()[-3:])}") from None
        reply = self._reply(result)
        on_text(reply.text)
        return reply

    async def _call(self, prompt: str, log: TextIO) -> CallToolResult:
        async with Client(stdio_client(self._server, errlog=log)) as client:
            tools = (page := await client.list_tools()).tools
            while page.next_cursor is not None:
                tools = [*tools, *(page := await client.list_tools(cursor=page.next_cursor)).tools]
            if name := _review_tool(tools):
                return await client.call_tool(name, {"prompt": prompt})
        raise BadInput(
            f"{self._spec} has no tool that is clearly the one to ask. It has: {', '.join(t.name for t in tools)}.",
            "It needs a tool named review, or just one tool, whose only required argument is `prompt`.",
        )

    def _reply(self, result: CallToolResult) -> Reply:
        text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
        if result.is_error:
            raise self._failure(text)
        fields = result.structured_content if isinstance(result.structured_content, dict) else {}
        text = str(fields["text"]) if "text" in fields else text or json.dumps(fields)
        return Reply(text=text, model=str(fields.get("model") or "unnamed MCP model"))

    def _failure(self, said: str) -> TransientFault:
        return TransientFault(
            f"The MCP server failed: {said.strip()}", "Run its command yourself to check it.", stubborn=True
        )


def _review_tool(tools: list[Tool]) -> str | None:
    names = [
        tool.name
        for tool in tools
        if "prompt" in tool.input_schema.get("properties", {})
        and set(tool.input_schema.get("required", [])) <= {"prompt"}
    ]
    if "review" in names:
        return "review"
    return names[0] if len(names) == 1 else None


def _transport_cause(error: Exception) -> Exception:
    """The client's task groups wrap whatever goes wrong; only a failure of the server is ours to explain."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError | OSError | BrokenResourceError):
        return error
    raise error
