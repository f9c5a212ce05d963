"""Run cells, one after another, in a kernel in the sandbox."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from typing import Any

from arc_jupyter.sandbox.kernel.connection import KernelConnection, KernelEnded, KernelMessage
from arc_jupyter.sandbox.kernel.outputs import CellOutputs

# Python hears an interrupt only when the current call into a compiled library returns.
INTERRUPT_SECONDS = 15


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
