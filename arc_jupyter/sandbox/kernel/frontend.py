"""Be a kernel to a Jupyter front end, and pass its requests on to a kernel in the sandbox. No cell runs here."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio
from jupyter_client.session import Session

from arc_jupyter.errors import ArcError
from arc_jupyter.sandbox.kernel.cells import TOO_LARGE, OutputAllowance
from arc_jupyter.sandbox.kernel.connection import KernelConnection, KernelEnded, KernelMessage

_SOCKETS = {"shell": zmq.ROUTER, "control": zmq.ROUTER, "stdin": zmq.ROUTER, "iopub": zmq.PUB, "hb": zmq.REP}
# Widgets are left out: their messages can make the browser run scripts.
_BROADCASTS = (
    *("status", "execute_input", "stream", "error", "comm_close"),
    *("execute_result", "display_data", "update_display_data", "clear_output"),
)
_ABOUT = {
    "status": "ok",
    "protocol_version": "5.3",
    "implementation": "arc-sandbox",
    "implementation_version": "1",
    "banner": "Python in arc-jupyter's sandbox: no network, no keys, and the study's data read-only.",
    "language_info": {
        "name": "python",
        "mimetype": "text/x-python",
        "file_extension": ".py",
        "pygments_lexer": "ipython3",
        "codemirror_mode": {"name": "ipython", "version": 3},
        "nbconvert_exporter": "python",
    },
}
_LINGER_MILLISECONDS = 1000


@dataclass(frozen=True)
class ExecuteRequest:
    message: KernelMessage
    sender: list[bytes]


class FrontEnd:
    """Answers at once, so that Jupyter does not give up while an image is built; cells wait their turn."""

    def __init__(self, connection_file: Path) -> None:
        about = json.loads(connection_file.read_bytes())
        self._session = Session(key=about["key"].encode(), signature_scheme=about["signature_scheme"])
        self._context = zmq.asyncio.Context()
        self._sockets = {channel: self._bind(channel, about) for channel in _SOCKETS}
        self._waiting = asyncio.Queue[ExecuteRequest]()
        self._unanswered: dict[str, ExecuteRequest] = {}
        self._connection: KernelConnection | None = None

    async def serve(self, open_kernel: Callable[[], AbstractAsyncContextManager[KernelConnection]]) -> None:
        """Until the front end asks for a shutdown, or the kernel dies, after which Jupyter starts another."""
        work = [self._run(open_kernel), self._listen("shell"), self._listen("control"), self._listen("stdin")]
        tasks = [asyncio.create_task(item) for item in (*work, self._echo_heartbeats())]
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._context.destroy(_LINGER_MILLISECONDS)

    def _bind(self, channel: str, about: dict[str, Any]) -> zmq.asyncio.Socket:
        socket = self._context.socket(_SOCKETS[channel])
        if "curve_secretkey" in about:
            socket.curve_secretkey = about["curve_secretkey"].encode()
            socket.curve_publickey = about["curve_publickey"].encode()
            socket.curve_server = True
        if _SOCKETS[channel] == zmq.ROUTER:
            socket.router_handover = 1  # a reloaded page comes back under the same identity
        separator = ":" if about["transport"] == "tcp" else "-"
        socket.bind(f"{about['transport']}://{about['ip']}{separator}{about[f'{channel}_port']}")
        return socket

    async def _echo_heartbeats(self) -> None:
        while True:
            await self._sockets["hb"].send_multipart(await self._sockets["hb"].recv_multipart())

    async def _listen(self, channel: str) -> None:
        while True:
            frames = await self._sockets[channel].recv_multipart()
            try:
                sender, signed = self._session.feed_identities(frames)
                fields = self._session.deserialize(signed)
            except (ValueError, TypeError):  # not signed with this connection's key
                continue
            message = KernelMessage.model_validate({**fields, "channel": channel})
            request = ExecuteRequest(message, sender)
            if message.kind == "kernel_info_request":
                self._answer(request, _ABOUT)
            elif message.kind == "shutdown_request":
                return self._answer(request, {"status": "ok", **message.content})
            elif message.kind == "interrupt_request":
                self._interrupt()
                self._answer(request, {"status": "ok"})
            elif channel == "control":
                self._refuse(request, "NotSupported", "The sandboxed kernel has no debugger and no subshells.")
            else:
                self._waiting.put_nowait(request)

    def _interrupt(self) -> None:
        if self._connection:
            self._connection.interrupt()
        else:
            self._refuse_all("KeyboardInterrupt", "The sandbox is still starting.")

    async def _run(self, open_kernel: Callable[[], AbstractAsyncContextManager[KernelConnection]]) -> None:
        try:
            async with open_kernel() as self._connection:
                passing_in = asyncio.create_task(self._pass_in(self._connection))
                try:
                    await self._pass_out(self._connection)
                finally:
                    passing_in.cancel()
        except KernelEnded as ended:
            self._refuse_all("KernelDied", str(ended))
        except ArcError as error:
            # A kernel that exits would be restarted for ever, and its reason be seen only in the server's log.
            self._refuse_all(type(error).__name__, str(error))
            while True:
                self._refuse(await self._waiting.get(), type(error).__name__, str(error))

    async def _pass_in(self, connection: KernelConnection) -> None:
        while request := await self._waiting.get():
            if request.message.kind.endswith("_request"):
                self._unanswered[request.message.header["msg_id"]] = request
            connection.send(request.message)

    async def _pass_out(self, connection: KernelConnection) -> None:
        allowance, cell = OutputAllowance(), {}
        while message := await connection.receive():
            if message.kind == "execute_input":
                allowance, cell = OutputAllowance(), message.parent_header
            if message.channel == "dropped":
                self._send("iopub", "stream", {"name": "stderr", "text": f"{TOO_LARGE}\n"}, cell)
            elif message.channel == "iopub":
                if message.kind in _BROADCASTS and (shown := allowance.admit(message)):
                    self._send("iopub", shown.kind, shown.content, message.parent_header)
            elif request := self._unanswered.get(message.request):
                if message.channel == "stdin":
                    self._send("stdin", "input_request", message.content, message.parent_header, request.sender)
                else:
                    self._reply(self._unanswered.pop(message.request), message.content)

    def _refuse_all(self, name: str, reason: str) -> None:
        while self._unanswered:
            self._refuse(self._unanswered.pop(next(iter(self._unanswered))), name, reason)
        while not self._waiting.empty():
            self._refuse(self._waiting.get_nowait(), name, reason)

    def _refuse(self, request: ExecuteRequest, name: str, reason: str) -> None:
        error = {"ename": name, "evalue": reason, "traceback": f"{name}: {reason}".splitlines()}
        self._answer(request, {"status": "error", "execution_count": 0, **error}, error)

    def _answer(self, request: ExecuteRequest, reply: dict[str, Any], error: dict[str, Any] | None = None) -> None:
        header = request.message.header
        self._send("iopub", "status", {"execution_state": "busy"}, header)
        if error and request.message.kind == "execute_request":
            self._send("iopub", "error", error, header)
        if request.message.kind.endswith("_request"):
            self._reply(request, reply)
        self._send("iopub", "status", {"execution_state": "idle"}, header)

    def _reply(self, request: ExecuteRequest, content: dict[str, Any]) -> None:
        asked = request.message
        self._send(asked.channel, asked.kind.replace("_request", "_reply"), content, asked.header, request.sender)

    def _send(
        self, channel: str, kind: str, content: dict[str, Any], parent: dict[str, Any], to: list[bytes] | None = None
    ) -> None:
        self._session.send(self._sockets[channel], kind, content, parent=parent, ident=to)
