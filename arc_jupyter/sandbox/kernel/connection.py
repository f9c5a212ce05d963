"""Jupyter's messages to and from a kernel in the sandbox. `harness/relay.py` is the other end.

The kernel is one job, so the contract in `backend.py` holds for it. Nothing that it sends is trusted. JupyterLab does
trust what a kernel displays: a script in it would run with the user's session, outside the sandbox, and the address
of a picture could carry data to any host. So of each output only what a browser merely shows is kept.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from turbohtml.clean import OnDisallowed, Policy, Sanitizer

from arc_jupyter.sandbox.backend import KILLED, Backend, Job, Limits, SandboxUnavailable
from arc_jupyter.sandbox.environment import Environment, Environments, SetupFailed, unmet

KERNEL_REQUIREMENT = "ipykernel>=6"
START_SECONDS = 180
# A kernel ends with its runner. This is the backstop.
LIFETIME_SECONDS = 7 * 24 * 3600
MAX_MESSAGE_BYTES = 128 * 2**20
MAX_WAITING_BYTES = 2 * MAX_MESSAGE_BYTES
_NOISE_BYTES = 2000

_SHOWN_AS_THEY_ARE = (
    *("text/plain", "text/latex", "application/json"),
    *("image/png", "image/jpeg", "image/gif", "image/svg+xml"),  # SVG is shown in an img element, which runs nothing
)
_REGISTERED = "application/vnd.arc"
_TAGS = (
    "table caption thead tbody tfoot tr th td div span p br hr pre code b strong i em small sub sup "
    "ul ol li dl dt dd h1 h2 h3 h4 h5 h6 blockquote details summary"
)
_HTML = Sanitizer(
    Policy(
        tags=frozenset(_TAGS.split()),
        attributes={"*": frozenset({"colspan", "rowspan"})},
        on_disallowed_tag=OnDisallowed.STRIP,
        remove_with_content=frozenset({"script", "style"}),
    )
)
_TAG_OR_LINK = re.compile(r"<[A-Za-z/!?]|\][(:]")


class KernelMessage(BaseModel):
    channel: Literal["shell", "iopub", "stdin", "control", "ready", "interrupt", "dropped"]
    """`dropped` stands for messages that were too large to take in."""
    header: dict[str, Any] = {}
    parent_header: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    content: dict[str, Any] = {}
    size: int = Field(0, exclude=True)

    @property
    def kind(self) -> str:
        return str(self.header.get("msg_type", ""))

    @property
    def request(self) -> str:
        """The id of the message that this one answers."""
        return str(self.parent_header.get("msg_id", ""))


class KernelEnded(Exception):
    """Its text says why."""


class KernelConnection:
    def __init__(self, backend: Backend, environment: Environment, mounts: Mapping[str, Path]) -> None:
        self.isolation = backend.isolation
        self.environment = environment
        self._limits = backend.limits
        self._input = asyncio.Queue[bytes]()
        self._messages = asyncio.Queue[KernelMessage | None]()
        self._waiting_bytes = 0
        self._line: bytearray | None = bytearray()
        """None while a line that is too long goes by."""
        self._noise = b""
        job = Job("harness/relay.py", LIFETIME_SECONDS, mounts={**mounts, **environment.mounts}, stdin=self._input)
        self._job = asyncio.create_task(backend.run(job, self._take))
        self._job.add_done_callback(lambda _: self._messages.put_nowait(None))

    def send(self, message: KernelMessage) -> None:
        self._input.put_nowait(message.model_dump_json().encode() + b"\n")

    def interrupt(self) -> None:
        self.send(KernelMessage(channel="interrupt"))

    async def receive(self) -> KernelMessage:
        """Raises KernelEnded after the last message, or SandboxUnavailable if the sandbox was lost."""
        if message := await self._messages.get():
            self._waiting_bytes -= message.size
            return message
        self._messages.put_nowait(None)
        raise KernelEnded(
            "The kernel was stopped." if self._job.cancelled() else _cause(self._job.result(), self._limits)
        )

    async def wait_until_ready(self) -> None:
        remedy = "Check that ipykernel works in the sandbox's Python, and that memory_mb is not too low."
        try:
            await asyncio.wait_for(self.receive(), START_SECONDS)
        except TimeoutError:
            raise SandboxUnavailable(f"The kernel did not start within {START_SECONDS} seconds.", remedy) from None
        except KernelEnded as ended:
            log = self._noise.decode(errors="replace").strip()
            raise SandboxUnavailable(f"The kernel could not start. {ended}\n{log}".strip(), remedy) from None

    async def stop(self) -> None:
        if not self._job.cancelling():  # a second cancellation would cut the backend's clean-up short
            self._job.cancel()
        await asyncio.shield(asyncio.gather(self._job, return_exceptions=True))

    def _take(self, chunk: bytes) -> None:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            if self._line is not None:
                self._take_line(self._line + end)
            self._line = bytearray()
        if self._line is not None:
            self._line.extend(rest)
            if len(self._line) > MAX_MESSAGE_BYTES or self._waiting_bytes > MAX_WAITING_BYTES:
                self._line = None
                self._messages.put_nowait(KernelMessage(channel="dropped"))

    def _take_line(self, line: bytearray) -> None:
        with suppress(ValidationError):
            message = KernelMessage.model_validate_json(line)
            message.content, message.size = inert_content(message.content), len(line)
            self._waiting_bytes += message.size
            self._messages.put_nowait(message)
            return
        self._noise = (self._noise + line[-_NOISE_BYTES:] + b"\n")[-_NOISE_BYTES:]


def _cause(exit_code: int, limits: Limits) -> str:
    if exit_code == KILLED:
        return f"The kernel was killed, as happens past {limits.memory_mb:,} MB of memory (the setting memory_mb)."
    if limit := limits.passed(exit_code):
        return f"The kernel was stopped for passing {limit}."
    return f"The kernel ended with status {exit_code}."


@asynccontextmanager
async def connect_kernel(
    environments: Environments, mounts: Mapping[str, Path], requirements: Sequence[str]
) -> AsyncIterator[KernelConnection]:
    environment = await _with_ipykernel(environments, requirements)
    fonts = await environments.font_list(environment)
    connection = KernelConnection(environments.backend, environment, {**mounts, "fonts": fonts})
    try:
        await connection.wait_until_ready()
        yield connection
    finally:
        await connection.stop()


async def _with_ipykernel(environments: Environments, requirements: Sequence[str]) -> Environment:
    if unmet([KERNEL_REQUIREMENT], (await environments.providing()).inventory.packages):
        try:
            await environments.providing([KERNEL_REQUIREMENT])
        except SetupFailed as failure:
            raise SandboxUnavailable(
                f"The sandbox's Python has no ipykernel, and it could not be installed:\n{failure.log[-500:].strip()}",
                "Add ipykernel to your image, or leave the image setting empty to use the profile's.",
            ) from failure
    return await environments.providing([KERNEL_REQUIREMENT, *requirements])


def inert(bundle: object) -> dict[str, Any]:
    if not isinstance(bundle, dict):
        return {}
    kept = {kind: data for kind, data in bundle.items() if kind in _SHOWN_AS_THEY_ARE or kind.startswith(_REGISTERED)}
    if isinstance(html := bundle.get("text/html"), str) and (cleaned := _HTML.sanitize(html)).strip():
        kept["text/html"] = cleaned
    if isinstance(markdown := bundle.get("text/markdown"), str):
        kept["text/plain" if _TAG_OR_LINK.search(markdown) else "text/markdown"] = markdown
    return kept


def inert_content(content: dict[str, Any]) -> dict[str, Any]:
    """Of any message. A payload can write cells and open the pager, and only the pager's text is kept."""
    if "data" in content:
        content = content | {"data": inert(content["data"])}
    if "payload" in content:
        payload = content["payload"] if isinstance(content["payload"], list) else []
        pages = [item for item in payload if isinstance(item, dict) and item.get("source") == "page"]
        content = content | {"payload": [page | {"data": inert(page.get("data"))} for page in pages]}
    return content
