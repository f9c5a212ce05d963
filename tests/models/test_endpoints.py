import base64
import json
import socket

import pytest

from arc_jupyter.errors import BadInput, ProviderUnavailable
from arc_jupyter.models.backend import ImagesRefused
from arc_jupyter.schema.base import Record
from tests.support.model_server import KEY, Refusal, serve_model, text_of


def test_a_reply_is_streamed_parsed_and_counted(either_sdk, server):
    server.answers_as = "the-real-one"
    assert either_sdk.ask().score == 7
    chunks = [event.text for event in either_sdk.events if event.kind == "text"]
    assert len(chunks) > 1
    assert json.loads("".join(chunks))["reason"] == "sound"
    spent, (entry,) = either_sdk.spent, server.log
    assert (spent.input_tokens, spent.output_tokens) == (entry.input_tokens, entry.output_tokens)
    assert (spent.calls, spent.unpriced_calls, either_sdk.notes) == (1, 1, [])
    assert either_sdk.answered_by == {"executor": {"the-real-one"}}


@pytest.mark.parametrize(
    "fault", ["429", "500", "error-in-stream", "cut", "drop", "garbled", Refusal(200), Refusal(529)], ids=str
)
def test_a_passing_fault_is_retried(either_sdk, server, fault):
    server.queued = [fault, fault]
    assert either_sdk.ask().score == 7
    assert len(server.log) == 3


def test_an_endpoint_with_thirty_percent_faults_answers_everything(either_sdk, server):
    server.fault_rate, server.faults = 0.3, ("429", "500", "error-in-stream", "cut", "drop")
    either_sdk.settings["concurrency"] = 1
    assert len(either_sdk.ask_many(25)) == 25
    assert any(entry.fault for entry in server.log)


def test_retries_end_and_name_the_cause(either_sdk, server):
    server.refuse = lambda body: Refusal(200, "upstream is down")
    with pytest.raises(ProviderUnavailable, match=r"8 tries.*upstream is down"):
        either_sdk.ask()
    assert len(server.log) == 8


def test_a_silent_endpoint_is_given_up_on(either_sdk, server):
    either_sdk.settings["model_timeout"] = 0.1
    server.refuse = lambda body: "hang"
    with pytest.raises(ProviderUnavailable, match=r"silent for 0\.1 seconds"):
        either_sdk.ask()


def test_filler_keeps_a_slow_reply_alive(either_sdk, server):
    either_sdk.settings["model_timeout"], server.delay = 1.5, 2
    assert either_sdk.ask().score == 7


@pytest.mark.parametrize(
    ("refusal", "error", "remedy"),
    [
        (Refusal(401, f"Incorrect key {KEY}"), BadInput, "_API_KEY"),
        (Refusal(404, "no such model"), BadInput, "model's name"),
        (Refusal(429, "insufficient_quota"), ProviderUnavailable, "Add credit"),
    ],
)
def test_a_lasting_failure_stops_at_once_with_a_remedy(either_sdk, server, refusal, error, remedy):
    server.queued = [refusal]
    with pytest.raises(error, match=remedy) as caught:
        either_sdk.ask()
    assert KEY not in str(caught.value)
    assert len(server.log) == 1


def test_an_echoed_key_reaches_no_file_and_no_screen(either_sdk, server):
    server.model.once("judge", {"score": 2, "reason": f"your key is {KEY}"})
    assert either_sdk.ask().reason == "your key is [key]"
    assert KEY not in "".join(event.text for event in either_sdk.events)
    assert not [path for path in either_sdk.folder.rglob("*.json") if KEY in path.read_text()]


def test_one_providers_key_never_goes_to_another(session, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", f"{server.url}/v1")
    monkeypatch.delenv("OLLAMA_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"api-key: {KEY}\nauthorization: Bearer {KEY}")
    session.settings["executor"] = "ollama:qwen3:8b"
    session.ask()
    (entry,) = server.log
    assert KEY not in str(entry.headers)
    assert entry.body["model"] == "qwen3:8b"
    assert "Ten is flawless" in entry.body["messages"][0]["content"]


def test_a_changed_address_takes_effect_in_the_next_run(either_sdk, server, monkeypatch):
    either_sdk.ask("first")
    with serve_model(server.model) as other:
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, other.env[name])
        either_sdk.ask("second")
    assert (len(server.log), len(other.log)) == (1, 1)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, "ARC_EXECUTOR"),
        ({"executor": "gpt-5.5"}, "PROVIDER:MODEL"),
        ({"executor": "openai:gpt-5.5"}, "OPENAI_API_KEY is not set"),
        ({"executor": "mcp:no-such-program-here"}, "was not found"),
        ({"executor": "claude-cli:opus", "max_tokens": 1000}, "cannot be held to a cap"),
    ],
)
def test_an_unusable_model_is_named_before_any_call(session, settings, said):
    session.settings = settings
    with pytest.raises(BadInput, match=said):
        session.pool().require()


def test_the_reviewer_is_the_executor_unless_set(session, server):
    session.settings = {"executor": "anthropic:a"}
    session.ask("first", role="reviewer")
    session.settings["reviewer"] = "openai:b"
    session.ask("second", role="reviewer")
    assert [entry.body["model"] for entry in server.log] == ["a", "b"]


def test_calls_overlap_up_to_the_concurrency(session, server):
    session.settings, server.delay = {"executor": "openai:m", "concurrency": 3}, 0.4
    session.ask_many(6)
    assert 1 < server.most_at_once() <= 3


@pytest.mark.parametrize("refused", [(), ("json_schema",), ("json_schema", "json_object")])
def test_a_refused_format_is_dropped_for_the_run_and_the_schema_still_arrives_once(either_sdk, server, refused):
    either_sdk.settings["concurrency"] = 1
    server.refuse = lambda body: Refusal(400) if any(f'"{form}"' in json.dumps(body) for form in refused) else None
    either_sdk.ask_many(3)
    sent = json.dumps(server.log[-1].body)
    assert sent.count("Ten is flawless") == sent.count("maximum") == 1
    assert sum(bool(entry.fault) for entry in server.log) <= len(refused)
    assert any("schema went in the prompt" in note for note in either_sdk.notes) == bool(refused)


def test_a_type_that_strict_schemas_cannot_express_goes_in_the_prompt(either_sdk, server):
    class Counts(Record):
        counts: dict[str, int]

    server.model.once("judge", {"counts": {"a": 1}})
    assert either_sdk.ask(returns=Counts).counts == {"a": 1}
    assert "json_schema" not in json.dumps(server.log[0].body)


def test_a_server_that_needs_the_newer_limit_gets_it(session, server):
    refusal = Refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    server.refuse = lambda body: refusal if "max_tokens" in body else None
    session.settings["executor"] = "openai:m"
    assert session.ask().score == 7
    assert "max_completion_tokens" in server.log[-1].body


@pytest.mark.parametrize(
    "refusal",
    [Refusal(400, "unknown variant `image_url`"), Refusal(404, "No endpoints found that support image input")],
)
def test_images_arrive_or_their_refusal_is_named(either_sdk, server, refusal):
    either_sdk.ask(images=[b"\x89PNG page"])
    assert base64.b64encode(b"\x89PNG page").decode() in json.dumps(server.log[0].body)
    server.refuse = lambda body: refusal
    with pytest.raises(ImagesRefused, match="vision"):
        either_sdk.ask("again", images=[b"\x89PNG page"])


def test_only_what_comes_again_is_marked_for_the_cache(session, server):
    session.settings |= {"executor": "anthropic:m", "concurrency": 1}
    session.ask_many(2, material={"paper": "long", "role": "skeptic"})
    first, second = (entry.body for entry in server.log)
    assert "cache_control" not in json.dumps(first)
    blocks = second["messages"][0]["content"]
    assert ["cache_control" in block for block in blocks] == [True, False]
    assert text_of(blocks) == "<paper>\nlong\n</paper>\n\n<role>\nskeptic\n</role>"


def test_a_model_with_a_small_output_limit_still_answers(either_sdk, server):
    server.refuse = lambda body: Refusal(400, "max_tokens is too large") if body["max_tokens"] > 4096 else None
    assert either_sdk.ask().score == 7
    assert ["output limit" in note for note in either_sdk.notes] == [True]


def test_a_server_that_is_not_running_is_named(either_sdk, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with pytest.raises(ProviderUnavailable, match=r"(?s)cannot be reached.*_BASE_URL"):
            either_sdk.ask()
