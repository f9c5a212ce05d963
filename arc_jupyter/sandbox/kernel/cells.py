"""Run cells, one after another, in a kernel in the sandbox, and take as much of their outputs as is allowed."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from arc_jupyter.sandbox.kernel.connection import MAX_MESSAGE_BYTES, KernelConnection, KernelEnded, KernelMessage

MAX_PRINTED_CHARACTERS = 1_000_000
MAX_OUTPUTS = 10_000
TOO_LARGE = (
    f"The cell displayed more than {MAX_MESSAGE_BYTES // 2**20} MB or {MAX_OUTPUTS:,} outputs, and the rest is lost. "
    "Display or register a summary instead."
)
_CUT = f"\n[The cell printed more than {MAX_PRINTED_CHARACTERS:,} characters. The rest is left out.]\n"

# Python hears an interrupt only when the current call into a compiled library returns.
INTERRUPT_SECONDS = 15


class OutputAllowance:
    """What one cell may still send. Text is cut; a display may be a result, so its loss is an error."""

    def __init__(self) -> None:
        self._characters, self._bytes, self._outputs = MAX_PRINTED_CHARACTERS, MAX_MESSAGE_BYTES, MAX_OUTPUTS

    def admit(self, message: KernelMessage) -> KernelMessage | None:
        """The message, or what stands for it when it is the first to pass a limit."""
        if message.kind == "stream":
            return self._printed(message)
        if message.kind not in ("display_data", "update_display_data", "execute_result", "error"):
            return message
        if min(self._bytes, self._outputs) < 0:
            return None
        self._bytes -= message.size
        if message.kind != "update_display_data":
            self._outputs -= 1
        if min(self._bytes, self._outputs) >= 0:
            return message
        return KernelMessage(channel="iopub", header={"msg_type": "error"}, content=_error("OutputTooLarge", TOO_LARGE))

    def _printed(self, message: KernelMessage) -> KernelMessage | None:
        room, text = self._characters, str(message.content.get("text", ""))
        if room < 0:
            return None
        self._characters -= len(text)
        message.content["text"] = text if len(text) <= room else text[:room] + _CUT
        return message


class CellOutputs:
    def __init__(self) -> None:
        self._outputs: list[dict[str, Any]] = []
        self._displays: dict[str, list[dict[str, Any]]] = {}
        self._allowance = OutputAllowance()
        self._clear_at_next = False
        self._errors: dict[str, str] = {}

    def add(self, message: KernelMessage) -> None:
        from nbformat import ValidationError  # slow to import, and most commands start no kernel

        if message.channel == "dropped":
            self.fail("OutputTooLarge", TOO_LARGE)
        elif admitted := self._allowance.admit(message):
            # The cell's code can send any message, and one that a notebook cannot hold is no output.
            with suppress(KeyError, TypeError, AttributeError, ValidationError):
                self._add(admitted)

    def fail(self, name: str, reason: str) -> None:
        """End the outputs with an error that the kernel itself could not report."""
        self._errors[name] = reason

    def finished(self) -> list[dict[str, Any]]:
        from nbformat.v4 import new_output

        return self._outputs + [new_output("error", **_error(name, reason)) for name, reason in self._errors.items()]

    def _add(self, message: KernelMessage) -> None:
        from nbformat.v4 import new_output, output_from_msg

        content = message.content
        if message.kind == "clear_output":
            self._clear_at_next = True
            if not content["wait"]:
                self._clear_if_asked()
        elif message.kind == "update_display_data":
            update = new_output("display_data", content["data"], metadata=content["metadata"])
            for output in self._displays.get(content["transient"]["display_id"], []):
                output.update(data=update.data, metadata=update.metadata)
        elif message.kind in ("stream", "display_data", "execute_result", "error"):
            self._clear_if_asked()
            output = output_from_msg(dict(message))
            if message.kind == "stream" and self._outputs and self._outputs[-1].get("name") == output.name:
                self._outputs[-1]["text"] += output.text
            else:
                self._outputs.append(output)
            if display_id := content.get("transient", {}).get("display_id"):
                self._displays.setdefault(display_id, []).append(output)

    def _clear_if_asked(self) -> None:
        """An error stays, so that a cell cannot wipe away the sign that something of it was lost."""
        if self._clear_at_next:
            self._outputs = [output for output in self._outputs if output["output_type"] == "error"]
            self._displays, self._clear_at_next = {}, False


def _error(name: str, reason: str) -> dict[str, Any]:
    return {"ename": name, "evalue": reason, "traceback": [f"{name}: {reason}"]}


@dataclass(frozen=True)
class CellRun:
    outputs: list[dict[str, Any]]
    """As nbformat stores them. They hold an error whenever the cell did not run to its end in time."""
    timed_out: bool = False
    """The cell was interrupted. Its variables survive, unless the kernel also died."""
    died: bool = False
    """The kernel is gone with its variables, and runs no further cell."""
    seconds: float = 0


class Kernel:
    def __init__(self, connection: KernelConnection) -> None:
        self.isolation = connection.isolation
        self.python = connection.environment.inventory.python
        self.packages = connection.environment.packages
        """As NAME==VERSION."""
        self._connection = connection
        self._turn = asyncio.Lock()

    async def run(self, source: str, seconds: float) -> CellRun:
        """Raises SandboxUnavailable only for trouble that is not the cell's."""
        async with self._turn:
            outputs, started, timed_out, died = CellOutputs(), time.monotonic(), False, False
            request = self._execute(source)
            try:
                if timed_out := not await self._collect(request, outputs, seconds):
                    outputs.fail("CellTimeout", f"The cell was interrupted after {seconds:g} seconds.")
                    await self._interrupt(request, outputs)
            except KernelEnded as ended:
                outputs.fail("KernelDied", str(ended))
                died = True
            return CellRun(outputs.finished(), timed_out, died, time.monotonic() - started)

    def _execute(self, source: str) -> str:
        request = secrets.token_hex(16)
        header = {"msg_id": request, "msg_type": "execute_request", "session": "arc", "version": "5.3"}
        content = {"code": source, "silent": False, "allow_stdin": False, "stop_on_error": False}
        self._connection.send(KernelMessage(channel="shell", header=header, content=content))
        return request

    async def _interrupt(self, request: str, outputs: CellOutputs) -> None:
        """Once a second, since a kernel ignores an interrupt that comes before it has begun the cell."""
        for _ in range(INTERRUPT_SECONDS):
            self._connection.interrupt()
            if await self._collect(request, outputs, 1):
                return
        await self._connection.stop()
        raise KernelEnded("The cell ignored the interrupt, so the kernel was stopped.")

    async def _collect(self, request: str, outputs: CellOutputs, seconds: float) -> bool:
        """False if the cell is still running after so many seconds."""
        try:
            async with asyncio.timeout(seconds):
                while True:
                    message = await self._connection.receive()
                    if message.request == request and message.content.get("execution_state") == "idle":
                        return True
                    if message.request == request or message.channel == "dropped":
                        outputs.add(message)
        except TimeoutError:
            return False
