"""Start a Jupyter kernel, and pass its messages over standard input and output, one line of JSON to a message.

The kernel's sockets never leave the sandbox, so it needs no network, and its messages need no signature.
Besides Jupyter's channels there are two of our own: `ready` goes out once, and `interrupt` may come in.
The kernel ends when the input does, and this script ends with the kernel's exit code.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import zmq

HARNESS = Path(__file__).parent
MOUNTS = HARNESS.parent
# Relative to the working folder, since the path of a socket may have only about a hundred bytes.
PRIVATE = Path("..", ".kernel")
PORTS = {"shell": 1, "iopub": 2, "stdin": 3, "control": 4, "hb": 5}
PARTS = ("header", "parent_header", "metadata", "content")
DELIMITER = b"<IDS|MSG>"
LOG_BYTES = 2000
# Nobody debugs through the relay, and importing the debugger would be a third of the start.
LAUNCH = """
import sys
del sys.path[0]
sys.modules["debugpy"] = None
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()
"""


def enter_working_folder() -> None:
    Path("work").mkdir()
    os.chdir("work")
    for name, place in json.loads((MOUNTS / "job" / "files.json").read_bytes()).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).symlink_to(MOUNTS / place)
    shutil.copytree(MOUNTS / "fonts", PRIVATE / "matplotlib")
    # An image has no arc-jupyter, and a notebook needs only this of it.
    shutil.copytree(HARNESS / "registering", PRIVATE / "modules" / "arc_jupyter")


def start_kernel() -> subprocess.Popen[bytes]:
    ports = {f"{channel}_port": port for channel, port in PORTS.items()}
    connection = PRIVATE.resolve() / "connection.json"
    connection.write_text(json.dumps({"transport": "ipc", "ip": str(PRIVATE / "socket"), "key": "", **ports}))
    path = [str(PRIVATE.resolve() / "modules"), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {
        "PYTHONPATH": os.pathsep.join(path),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(PRIVATE.resolve() / "matplotlib"),
        "MATPLOTLIBRC": str(HARNESS / "figures.mplstyle"),
        "JPY_PARENT_PID": str(os.getpid()),
    }
    options = ["--HistoryManager.enabled=False", "--IPKernelApp.exec_lines=from arc_jupyter import register"]
    return subprocess.Popen(
        [sys.executable, "-c", LAUNCH, "-f", str(connection), *options],
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def connect(channel: str) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB if channel == "iopub" else zmq.DEALER)
    socket.identity = b"relay"  # the kernel asks for input at the identity that sent the cell
    socket.reconnect_ivl = 10
    socket.rcvhwm = 0  # past a high-water mark, outputs would be dropped without a word
    if channel == "iopub":
        socket.subscribe(b"")
    socket.connect(f"ipc://{PRIVATE / 'socket'}-{PORTS[channel]}")
    return socket


def write_line(line: bytes) -> None:
    with open(1, "wb", closefd=False) as output:  # buffered, so that a long line is written whole
        output.write(line + b"\n")


class Relay:
    def __init__(self, kernel: subprocess.Popen[bytes]) -> None:
        assert kernel.stdout
        self.kernel = kernel
        self.log_descriptor = kernel.stdout.fileno()
        self.log = b""
        self.sockets = {channel: connect(channel) for channel in PORTS if channel != "hb"}
        self.unfinished_line = b""
        self.is_ready = False

    def run(self) -> None:
        poller = zmq.Poller()
        for source in (0, self.log_descriptor, *self.sockets.values()):
            poller.register(source, zmq.POLLIN)
        self.greet()
        while (readable := dict(poller.poll(100))) or self.kernel.poll() is None:
            if 0 in readable and not self.read_input():
                return
            if self.log_descriptor in readable:
                if not (chunk := os.read(self.log_descriptor, 2**16)):
                    poller.unregister(self.log_descriptor)
                self.log = (self.log + chunk)[-LOG_BYTES:]
            for channel, socket in self.sockets.items():
                if socket in readable:
                    self.pass_out(channel, socket.recv_multipart())

    def greet(self) -> None:
        header = {"msg_id": "greeting", "msg_type": "kernel_info_request", "session": "relay", "version": "5.3"}
        self.pass_in({"channel": "shell", "header": header})

    def read_input(self) -> bool:
        chunk = os.read(0, 2**20)
        *lines, self.unfinished_line = (self.unfinished_line + chunk).split(b"\n")
        for line in lines:
            self.pass_in(json.loads(line))
        return bool(chunk)

    def pass_in(self, message: dict[str, object]) -> None:
        if message["channel"] == "interrupt":
            self.signal(signal.SIGINT)
        else:
            parts = [json.dumps(message.get(part, {})).encode() for part in PARTS]
            self.sockets[str(message["channel"])].send_multipart([DELIMITER, b"", *parts])

    def pass_out(self, channel: str, frames: list[bytes]) -> None:
        parts = dict(zip(PARTS, frames[frames.index(DELIMITER) + 2 :]))  # noqa: B905 - for Python 3.9
        if self.is_ready:
            fields = b",".join(b'"%s":%s' % (name.encode(), part) for name, part in parts.items())
            write_line(b'{"channel":"%s",%s}' % (channel.encode(), fields))
        elif channel == "shell":
            self.greet()  # until an output is heard: those sent before the subscription took hold are lost
        elif json.loads(parts["parent_header"]).get("msg_id") == "greeting":
            self.is_ready = True
            write_line(b'{"channel":"ready"}')

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.kernel.pid, number)


if __name__ == "__main__":
    enter_working_folder()
    relay = Relay(start_kernel())
    try:
        relay.run()
    finally:
        relay.signal(signal.SIGKILL)
    if not relay.is_ready:
        write_line(relay.log)
    code = relay.kernel.wait()
    os._exit(code if code >= 0 else 128 - code)
