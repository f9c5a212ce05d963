"""Replies in the words and shapes that each service is documented or reported to give."""

import asyncio
import json
import os
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from arc_jupyter.errors import BadInput, ProviderUnavailable, StageFailed
from arc_jupyter.journal.live import Tracker
from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import asked_wait
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.specs import SERVICES
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Reply, Usage
from tests.support.model_server import KEY, Refusal
from tests.support.model_session import Verdict
from tests.support.refusals import GRAMMAR_TOO_LARGE, gemini_limit

ONLY_THOUGHT = Reply(text="", model="m", stop="length")


def limits(server):
    return [entry.body["max_tokens"] for entry in server.log]


def test_a_refusal_is_named_and_its_turn_is_never_sent_again(session, server):
    session.settings["executor"] = "anthropic:m"
    server.model.once("judge", Reply(text="", model="m", stop="refused"))
    with pytest.raises(StageFailed, match=r"(?s)refused \(bio\)\. It may be harmful.*Reword"):
        session.ask()
    assert session.ask().score == 7
    assert [len(entry.body["messages"]) for entry in server.log] == [1, 1]


def test_a_limit_spent_on_thinking_is_raised_and_remembered_by_the_study(either_sdk, server, tmp_path):
    either_sdk.root = tmp_path
    server.model.once("judge", ONLY_THOUGHT)
    either_sdk.ask("first")
    either_sdk.ask("after-a-resume")
    assert limits(server) == [32_000, 64_000, 64_000]
    assert server.log[1].body["messages"] == server.log[0].body["messages"]


def test_a_limit_that_the_user_set_is_kept_and_named(either_sdk, server):
    either_sdk.settings["max_output_tokens"] = 5000
    server.model.answers["judge"] = ONLY_THOUGHT
    with pytest.raises(StageFailed, match="Raise max_output_tokens"):
        either_sdk.ask()
    assert limits(server) == [5000] * 3


def test_the_reasoning_effort_is_sent_only_when_set(either_sdk, server):
    either_sdk.ask("plain")
    either_sdk.settings["reasoning_effort"] = "low"
    either_sdk.ask("low")
    plain, low = (entry.body for entry in server.log)
    assert "effort" not in json.dumps(plain)
    assert (low.get("reasoning_effort") or low["output_config"]["effort"]) == "low"


def test_the_workspace_of_a_key_is_asked_for_and_sent(session, server, monkeypatch):
    session.settings["executor"] = "anthropic:m"
    server.queued = [
        Refusal(400, "anthropic-workspace-id is required when authenticating with an identity-linked API key")
    ]
    with pytest.raises(BadInput, match="Set ANTHROPIC_WORKSPACE_ID"):
        session.ask()
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_01")
    session.ask()
    assert [entry.headers.get("anthropic-workspace-id") for entry in server.log] == [None, "wrkspc_01"]


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (Refusal(400, "You have reached your specified workspace API usage limits."), "spending limit.*console"),
        (gemini_limit("34s", "GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "no requests left today"),
        (Refusal(429, headers={"Retry-After": "3600"}), "wait of 3,600 s, and a call waits 900 s"),
        (Refusal(400, "prompt is too long: 210000 tokens > 200000 maximum"), "does not fit the context"),
    ],
)
def test_what_neither_waiting_nor_another_format_mends_stops_at_once(either_sdk, server, refusal, said):
    server.queued = [refusal]
    with pytest.raises(ProviderUnavailable, match=f"(?s){said}"):
        either_sdk.ask()
    assert len(server.log) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 33000."),
        Refusal(400, "Maximum context length is 20000. You requested 900 in the messages, 32000 in the completion."),
    ],
)
def test_an_output_limit_that_leaves_the_prompt_no_room_is_lowered(session, server, refusal):
    session.settings["executor"], server.queued = "openai:m", [refusal]
    session.ask()
    assert limits(server) == [32_000, 16_000]


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "20"}, "", 20),
        ({"retry-after-ms": "1500", "retry-after": "2"}, "", 1.5),
        ({}, json.dumps(gemini_limit("58s").body), 58),
        ({}, '{"error": "Rate limit exceeded", "retryAfter": 37}', 37),
        ({}, "Please try again in 1m2.5s.", 62.5),
        ({}, "Please try again in 820ms.", 0.82),
        ({}, "Please retry after 45 seconds.", 45),
        ({"retry-after": "nan"}, "Try again in a while.", 0),
    ],
)
def test_the_wait_is_read_wherever_a_service_puts_it(headers, body, seconds):
    assert asked_wait(headers, body) == pytest.approx(seconds)


def test_a_wait_may_be_given_as_a_date():
    assert asked_wait({"retry-after": formatdate(time.time() + 600, usegmt=True)}, "") == pytest.approx(600, abs=60)


def test_waits_that_a_service_asks_for_use_up_no_try_and_are_counted_down(session, server):
    session.settings["executor"] = "openai:m"
    session.retries = replace(session.retries, longest_wait=0.001)
    server.queued = [gemini_limit("0.3s"), *[gemini_limit("0.01s")] * 9]
    assert session.ask().score == 7
    assert server.log[1].started - server.log[0].ended >= 0.3
    tracker, shown = Tracker(Usage()), []
    for event in session.events:
        tracker(event)
        shown.append(tracker.progress.waiting)
    assert ("waiting 1 s for openai:m" in shown, shown[-1]) == (True, "")


def test_fewer_calls_are_in_flight_after_a_rate_limit(session, server):
    session.settings = {"executor": "openai:m", "concurrency": 8}
    server.queued, server.delay = [gemini_limit("0.3s")] * 8, 0.1
    session.ask_many(8)
    del server.log[:8]
    assert server.most_at_once() <= 5


@pytest.mark.parametrize("large_first", [True, False])
def test_a_schema_that_is_too_large_leaves_the_others_their_structured_output(either_sdk, server, large_first):
    class Large(Record):
        score: int
        reason: str
        many_more_fields: str = ""

    def structured(body):
        return json.dumps(body.get("output_config") or body.get("response_format", {}).get("json_schema"))

    async def run():
        pool = either_sdk.pool()
        asker = Asker(Journal(either_sdk.folder, "test/1"), pool)
        for number, kind in enumerate([Large, Verdict, Large] if large_first else [Verdict, Large, Verdict, Large]):
            await asker.ask(str(number), "judge", {"claim": "A"}, returns=kind)
        await pool.aclose()

    server.refuse = lambda body: GRAMMAR_TOO_LARGE if "many_more_fields" in structured(body) else None
    asyncio.run(run())
    assert "Ten is flawless" in structured(server.log[-2].body)
    assert sum(bool(entry.fault) for entry in server.log) == 1


def test_a_prompt_that_ollama_cut_short_is_not_trusted(session, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", f"{server.url}/v1")
    session.settings["executor"] = "ollama:qwen3"
    material = {"paper": "A sentence about ridge regression. " * 1000}
    session.ask("whole", material=material)
    server.usage = {"prompt_tokens": 2050}
    with pytest.raises(ProviderUnavailable, match=r"(?s)read 2,050 tokens.*OLLAMA_CONTEXT_LENGTH"):
        session.ask("cut", material=material)


@pytest.mark.parametrize(
    ("suffix", "version"),
    [
        ("/", "2025-04-01-preview"),
        ("/openai/v1/", "2025-04-01-preview"),
        ("/openai/deployments/mine/chat/completions?api-version=2024-10-21", "2024-10-21"),
    ],
)
def test_azure_takes_any_address_that_its_portal_shows(session, server, monkeypatch, suffix, version):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + suffix)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-0123456789")
    session.settings["executor"] = "azure:mine"
    assert session.ask().score == 7
    (entry,) = server.log
    assert entry.path == f"/openai/deployments/mine/chat/completions?api-version={version}"
    assert (entry.headers["api-key"], KEY in str(entry.headers)) == ("azure-0123456789", False)


def test_an_azure_address_given_to_openai_is_explained(session, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/openai/deployments/a/chat/completions?api-version=2024-10-21")
    session.settings["executor"] = "openai:a"
    with pytest.raises(BadInput, match="azure:DEPLOYMENT"):
        session.ask()


@pytest.mark.parametrize(
    ("variables", "authorization"),
    [
        ({"AWS_BEARER_TOKEN_BEDROCK": "bedrock-0123456789"}, "Bearer bedrock-0123456789"),
        ({"AWS_ACCESS_KEY_ID": "TESTID", "AWS_SECRET_ACCESS_KEY": "s"}, "AWS4-HMAC-SHA256 Credential=TESTID"),
        ({}, ""),
    ],
)
def test_bedrock_answers_in_its_own_stream(session, server, monkeypatch, tmp_path, variables, authorization):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    nothing_else = {"AWS_EC2_METADATA_DISABLED": "true", "HOME": str(tmp_path), "ANTHROPIC_CUSTOM_HEADERS": f"a: {KEY}"}
    for name, value in (
        variables | nothing_else | {"AWS_REGION": "eu-west-1", "ANTHROPIC_BEDROCK_BASE_URL": server.url}
    ).items():
        monkeypatch.setenv(name, value)
    session.settings["executor"] = "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    if not variables:
        with pytest.raises(BadInput, match="needs AWS credentials"):
            session.pool().require()
        return
    assert session.ask().score == 7
    assert server.log[0].headers["authorization"].startswith(authorization)
    assert KEY not in str(server.log[0].headers)
    assert session.spent.cost > 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # the SDK tidies a half-made client
def test_a_socks_proxy_can_be_set_and_one_that_cannot_be_used_is_named(either_sdk, server, monkeypatch):
    for name in ("all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_port}")
    assert either_sdk.ask().score == 7
    monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{server.server_port}")
    with pytest.raises(BadInput, match="ALL_PROXY"):
        either_sdk.pool().require()


@pytest.mark.parametrize(("provider", "path"), [("anthropic", ""), ("openai", "/v1")])
def test_a_reviewers_key_is_checked_for_free_and_only_at_the_providers_own_address(
    session, server, monkeypatch, provider, path
):
    session.settings = {"executor": "openai:executor", "reviewer": f"{provider}:reviewer"}
    server.models_page = Refusal(401, f"Incorrect key {KEY}")
    asyncio.run(session.pool().check())
    assert not server.looked_at
    monkeypatch.setitem(SERVICES, provider, replace(SERVICES[provider], default_url=server.url + path))
    with pytest.raises(BadInput, match=r"reviewer refused the key.*\[key\]"):
        asyncio.run(session.pool().check())
    server.models_page = Refusal(401, "You have insufficient permissions. Missing scopes: api.model.read")
    asyncio.run(session.pool().check())
    assert (server.looked_at, server.log) == (["/v1/models/reviewer"] * 2, [])
