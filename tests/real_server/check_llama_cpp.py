"""The client against llama.cpp's own server and a tiny model. `make test-llama` runs it; `make test` does not."""

import asyncio
import json
import os
import socket
import subprocess
import time
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Literal
from unittest.mock import patch

import httpx2
import pytest

from arc_jupyter import Study
from arc_jupyter.errors import ArcError, ProviderUnavailable
from arc_jupyter.models.backend import ImagesRefused
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Request
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Message, Usage
from arc_jupyter.schema.plan import Plan
from arc_jupyter.settings import load_settings
from tests.support.studies import QUICK, TOPIC

MODEL = "llamacpp:smollm2"
CONTEXT = 4096


class Capital(Record):
    city: Literal["Paris", "Rome"]
    is_large: bool


@pytest.fixture(scope="module", autouse=True)
def address():
    folder = Path(os.environ["ARC_TEST_LLAMA"])
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [folder / "env/bin/llama-server", "--model", folder / "smollm2.gguf", "--host", "127.0.0.1"]
    command += f"--port {port} --ctx-size {CONTEXT} --parallel 1 --threads 1 --temp 0".split()
    url = f"http://127.0.0.1:{port}"
    with (folder / "server.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not is_ready(url):
                assert server.poll() is None, f"The server ended; see {log.name}"
                time.sleep(0.2)
            with patch.dict(os.environ, LLAMACPP_BASE_URL=f"{url}/v1"):
                yield url
        finally:
            server.kill()


def is_ready(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health").is_success
    return False


def ask(question, returns=None, images=(), on_text=lambda _: None, model=MODEL):
    async def run():
        schema = returns and returns.model_json_schema()
        request = Request("test", "executor", "Answer.", [Message(role="user", text=question)], schema, images)
        async with aclosing(ModelPool(load_settings(executor=model, max_output_tokens=256), Usage())) as pool:
            return await pool.complete(request, on_text)

    return asyncio.run(run())


def test_a_reply_is_streamed_and_counted_as_the_server_counts(address):
    chunks = []
    reply = ask("Complete in one word: the capital of France is", on_text=chunks.append)
    assert ("Paris" in reply.text, reply.stop, reply.notes) == (True, "complete", [])
    assert len(chunks) > 1
    assert "".join(chunks) == reply.text
    written = httpx2.post(f"{address}/tokenize", json={"content": reply.text}).json()["tokens"]
    assert reply.usage.output_tokens == len(written) + 1  # the token that ends it
    assert (10 < reply.usage.input_tokens < 40, reply.usage.cost, reply.usage.unpriced_calls) == (True, 0, 0)


def test_the_server_holds_the_reply_to_a_schema():
    reply = ask("What is the capital of France?", Capital)
    assert (Capital.model_validate_json(reply.text).city in ("Paris", "Rome"), reply.notes) == (True, [])


def test_the_schema_of_a_plan_is_taken(address, monkeypatch):
    monkeypatch.setenv(
        "OPENAI_BASE_URL", f"{address}/v1"
    )  # which leaves it out of the prompt, so only the grammar acts
    reply = ask("Plan a study of ridge regression.", Plan, model="openai:smollm2")
    assert reply.notes == []
    assert reply.text.partition("{")[2].lstrip().startswith(json.dumps(next(iter(Plan.model_fields))))


def test_a_reply_that_is_cut_off_says_so():
    reply = ask("Write a very long story about a lighthouse, in ten chapters.")
    assert (reply.stop, reply.usage.output_tokens) == ("length", 256)


def test_a_context_that_is_too_small_is_named():
    with pytest.raises(ProviderUnavailable, match=r"(?s)does not fit the context.*--ctx-size"):
        ask("ridge " * 2 * CONTEXT, Capital)


def test_a_model_without_vision_is_named():
    with pytest.raises(ImagesRefused, match="vision"):
        ask("What is this?", Capital, images=[b"\x89PNG"])


@pytest.mark.timeout(1800)
def test_a_study_stops_with_its_reason_and_no_paper(tmp_path):
    study = Study(tmp_path, TOPIC, executor=MODEL, max_output_tokens=256, **QUICK)
    with pytest.raises(ArcError, match=r"Stage \d+ \(\w+\) stopped.*(no acceptable reply|does not fit)") as stopped:
        study.run()
    print(stopped.value)
    assert stopped.value.remedy
    assert study.status().usage.calls > 0
    assert not (tmp_path / "paper").exists()
