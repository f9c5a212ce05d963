"""A scripted model behind loopback HTTP, speaking the streams of both SDKs."""

import base64
import json
import random
import struct
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"
FAULTS = ("429", "500", "error-in-stream", "cut", "drop", "hang")


@dataclass
class Logged:
    """One request. Times are `time.monotonic()`; tokens are characters / 4, schema included."""

    path: str
    headers: dict
    body: dict
    request_bytes: int
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    fault: object = None
    reply_bytes: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class Refusal:
    """An answer that is not a stream."""

    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    body: object = None
    """The whole body, where a service has a form of its own."""


def text_of(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def pieces(text):
    size = max(7, len(text) // 8)
    return [text[start : start + size] for start in range(0, len(text), size)]


def chat_events(model, text, stop, entry, extra):
    """The events before the end of the reply, and those that end it."""

    def event(choices, **more):
        return f"data: {json.dumps({'id': 'c', 'model': model, 'choices': choices, **more})}\n\n"

    finish = {"complete": "stop", "length": "length", "refused": "content_filter"}[stop]
    usage = {"prompt_tokens": entry.input_tokens, "completion_tokens": entry.output_tokens}
    return [event([{"index": 0, "delta": {"content": piece}}]) for piece in pieces(text)], [
        event([{"index": 0, "delta": {}, "finish_reason": finish}]),
        event([], usage=None if extra is None else usage | extra),
        "data: [DONE]\n\n",
    ]


def message_events(model, text, stop, entry, extra):
    def event(kind, **more):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **more})}\n\n"

    reason = {"complete": "end_turn", "length": "max_tokens", "refused": "refusal"}[stop]
    details = {"type": "refusal", "category": "bio", "explanation": "It may be harmful."} if stop == "refused" else None
    inputs = None if extra is None else {"input_tokens": entry.input_tokens} | extra
    outputs = None if extra is None else {"output_tokens": entry.output_tokens}
    return [
        event("message_start", message={"id": "m", "model": model, "content": [], "usage": inputs}),
        event("content_block_start", index=0, content_block={"type": "text", "text": ""}),
        *(event("content_block_delta", index=0, delta={"type": "text_delta", "text": p}) for p in pieces(text)),
    ], [
        event("content_block_stop", index=0),
        event("message_delta", delta={"stop_reason": reason, "stop_details": details}, usage=outputs),
        event("message_stop"),
    ]


def bedrock_frame(event):
    """One Messages event in AWS's binary event stream."""
    payload = json.dumps({"bytes": base64.b64encode(event.partition("data: ")[2].strip().encode()).decode()}).encode()
    fields = {b":event-type": b"chunk", b":content-type": b"application/json", b":message-type": b"event"}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        if len(raw) < int(self.headers["Content-Length"]):
            return  # The client was killed while sending.
        entry = Logged(self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(raw), len(raw))
        self.server.admit(entry)
        with suppress(ConnectionError):
            last = self.answer(entry)
            entry.ended = time.monotonic()  # before the client can act on the reply
            self.wfile.write(last.encode())
        entry.ended = entry.ended or time.monotonic()

    def do_GET(self):
        self.server.looked_at.append(self.path)
        refusal = self.server.models_page
        self.begin(refusal.status, "application/json")
        self.wfile.write(json.dumps({"data": [], "error": {"message": refusal.message}}).encode())

    def begin(self, status, content_type, headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, entry):
        fault = Refusal(int(entry.fault)) if entry.fault in ("429", "500") else entry.fault
        if isinstance(fault, Refusal):
            self.begin(fault.status, "application/json", fault.headers)
            return json.dumps(fault.body or {"error": {"message": fault.message}})
        if fault == "drop":
            return ""
        self.begin(
            200, "application/vnd.amazon.eventstream" if self.path.startswith("/model/") else "text/event-stream"
        )
        if fault == "hang":
            self.server.closing.wait()
            return ""
        self.pause()
        if fault == "error-in-stream":
            return f"event: error\ndata: {json.dumps({'type': 'error', 'error': {'message': 'overloaded'}})}\n\n"
        if fault == "garbled":
            return "event: message_delta\ndata: {not json\n\n"
        text, stop = ('{"cut', "complete") if fault == "cut" else self.server.reply(entry)
        events = message_events if self.path.startswith(("/v1/messages", "/model/")) else chat_events
        start, end = events(self.server.answers_as or entry.body.get("model", ""), text, stop, entry, self.server.usage)
        if self.path.endswith("/invoke-with-response-stream"):
            self.wfile.write(b"".join(map(bedrock_frame, start + end)))
            return ""
        return "".join(start if fault == "cut" else start + end)

    def pause(self):
        end = time.monotonic() + self.server.delay
        while (left := end - time.monotonic()) > 0 and not self.server.closing.wait(min(left, 0.05)):
            self.wfile.write(b": waiting\n\n")


class ModelServer(ThreadingHTTPServer):
    """Every attribute may be changed while it runs. A fault uses up no scripted reply."""

    request_queue_size = 128

    def __init__(self, model, delay=0.0, fault_rate=0.0, faults=FAULTS, seed=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model = model
        self.delay = delay
        self.fault_rate = fault_rate
        self.faults = faults
        self.queued = []  # faults for the next requests: names, or Refusals
        self.refuse = lambda body: None  # gives a Refusal for requests that this endpoint does not take
        self.usage = {}  # more fields for the usage report, or None for no report
        self.answers_as = ""  # the model that replies name, if not the one asked for
        self.log = []
        self.models_page = Refusal(200)
        self.looked_at = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "ARC_EXECUTOR": "anthropic:claude-scripted",
            "ARC_REVIEWER": "openai:gpt-scripted",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
        }
        self._random = random.Random(seed)
        self._lock = threading.Lock()

    def admit(self, entry):
        with self._lock:
            self.log.append(entry)
            entry.fault = self.queued.pop(0) if self.queued else self.refuse(entry.body)
            if not entry.fault and self._random.random() < self.fault_rate:
                entry.fault = self._random.choice(self.faults)

    def reply(self, entry):
        body = entry.body
        texts = [text_of(body["system"])] if "system" in body else []
        texts += [text_of(message["content"]) for message in body["messages"]]
        with self._lock:
            reply = self.model.answer(texts[0], texts[1:])
        text = reply.text[: 4 * (body.get("max_tokens") or body["max_completion_tokens"])]
        schema = json.dumps(body.get("response_format") or body.get("output_config") or "")
        entry.input_tokens = (sum(map(len, texts)) + len(schema)) // 4
        entry.output_tokens, entry.reply_bytes = len(text) // 4, len(text.encode())
        return text, reply.stop if text == reply.text else "length"

    def most_at_once(self):
        return max(sum(other.started <= entry.started < other.ended for other in self.log) for entry in self.log)


@contextmanager
def serve_model(model, **options):
    with ModelServer(model, **options) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
