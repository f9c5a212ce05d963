from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from arc_jupyter.models.backend import strict_schema
from arc_jupyter.models.specs import family, is_remote, reviewer_may_read_own_code
from arc_jupyter.privacy.keys import SavedAccess, SavedModels, save_models
from arc_jupyter.privacy.secrets import Redactor, ScrubbedStream
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import load_settings
from tests.support.model_server import KEY


@pytest.mark.parametrize(
    ("model", "maker"),
    [
        ("claude-opus-5-6", "anthropic"),
        ("us.anthropic.claude-sonnet-5-6-v1:0", "anthropic"),
        ("openai/gpt-5.5", "openai"),
        ("o3", "openai"),
        ("Qwen/Qwen3-8B", "alibaba"),
        ("deepseek-r1-distill-llama-70b", "deepseek"),
        ("models/gemini-3-pro", "google"),
        ("dolphin", None),
        ("gpt-neox-20b", None),
        ("relay", None),
    ],
)
def test_a_family_is_the_maker_whoever_hosts_it(model, maker):
    assert family(model) == maker


def test_only_a_loopback_server_counts_as_local(monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", "http://127.0.0.1:11434/v1")
    monkeypatch.setenv("VLLM_BASE_URL", "http://localhost.example.org/v1")
    assert not is_remote("ollama:qwen3")
    assert all(map(is_remote, ["ollama:qwen3:cloud", "vllm:m", "openai:m", "codex-cli:m", "mcp:bridge", "junk"]))


def test_an_address_that_was_saved_in_lab_decides_whether_a_server_is_local(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("OLLAMA_BASE_URL", raising=False)
    settings = load_settings(executor="ollama:qwen3")
    assert reviewer_may_read_own_code(settings)

    saved = SavedAccess(key_variable="OLLAMA_API_KEY", url_variable="OLLAMA_BASE_URL", url="http://gpu.example.org/v1")
    save_models(SavedModels(providers={"ollama": saved}))

    assert not reviewer_may_read_own_code(settings)


@given(st.text("sk-te x", max_size=12), st.text("sk-te x", max_size=12), st.integers(1, 30))
def test_a_key_is_scrubbed_however_the_stream_splits_it(before, after, size):
    shown, text = [], before + KEY + after
    stream = ScrubbedStream(Redactor({"OPENAI_API_KEY": KEY}), shown.append)
    for start in range(0, len(text), size):
        stream.write(text[start : start + size])
    stream.finish()
    assert "".join(shown) == f"{before}[key]{after}"


def test_a_strict_schema_keeps_fields_named_like_keywords_and_tells_defaults():
    class Part(Record):
        title: str
        default: Literal["a", "b"] = "a"

    class Whole(Record):
        part: Part = Field(description="The only part")

    schema = strict_schema(Whole.model_json_schema())
    part = schema["$defs"]["Part"]
    assert part["required"] == ["title", "default"]
    assert part["properties"]["default"] == {"enum": ["a", "b"], "type": "string", "description": '(default: "a")'}
    assert schema["properties"]["part"] == {"anyOf": [{"$ref": "#/$defs/Part"}], "description": "The only part"}
