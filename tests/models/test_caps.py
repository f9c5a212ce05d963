import genai_prices
import pytest

from arc_jupyter.errors import BadInput, BudgetExceeded
from arc_jupyter.models.prices import cost_of
from arc_jupyter.schema.calls import Usage

PRICES = """
[models."claude-test"]
input = 2
output = 10
cached_input = 0.2
[models."openai:gpt-test"]
input = 2
output = 10
"""
LONG = {"score": 5, "reason": "word " * 1200}


def billed(server):
    return sum(entry.input_tokens + entry.output_tokens for entry in server.log)


def test_concurrent_calls_stop_before_the_token_cap_and_resume_once_it_is_raised(either_sdk, server):
    server.model.answers["judge"] = LONG
    either_sdk.settings["max_tokens"] = 20_000
    with pytest.raises(BudgetExceeded, match=r"(?s)20,000 tokens.*ARC_MAX_TOKENS"):
        either_sdk.ask_many(16)
    assert 16_000 < billed(server) == either_sdk.spent.tokens <= 20_000
    either_sdk.settings["max_tokens"] = 200_000
    assert len(either_sdk.ask_many(16)) == 16
    assert len(server.log) <= 17  # one reply may have been cut short by the cap


def test_calls_that_fit_one_after_another_wait_rather_than_fail(session, server):
    session.settings = {"executor": "openai:m", "max_tokens": 5000}
    assert len(session.ask_many(10)) == 10


def test_the_cost_cap_holds(either_sdk, server, arc_home):
    (arc_home / "prices.toml").write_text(PRICES)
    server.model.answers["judge"] = LONG
    either_sdk.settings["max_cost"] = 0.05
    with pytest.raises(BudgetExceeded, match="ARC_MAX_COST"):
        either_sdk.ask_many(8)
    bill = sum(2 * entry.input_tokens + 10 * entry.output_tokens for entry in server.log) / 1e6
    assert 0.03 < bill <= 0.05
    assert either_sdk.spent.cost == pytest.approx(bill)


def test_the_cap_holds_for_a_provider_of_ones_own(session, server):
    session.provider, session.settings = server.model, {"max_tokens": 300}
    with pytest.raises(BudgetExceeded):
        session.ask()
    assert not server.model.calls


def test_a_cost_cap_without_a_price_is_refused(either_sdk):
    either_sdk.settings["max_cost"] = 5
    with pytest.raises(BadInput, match=r"prices\.toml"):
        either_sdk.pool().require()


@pytest.mark.parametrize("model", ["anthropic:claude-sonnet-4-5", "openai:gpt-5"])
def test_a_cost_cap_works_with_no_price_file(session, server, model):
    session.settings = {"executor": model, "max_cost": 1}
    session.ask()
    assert (0 < session.spent.cost < 0.01, session.spent.unpriced_calls) == (True, 0)


@pytest.mark.parametrize("tokens", [1000, 200_000, 200_001])
def test_listed_prices_agree_with_the_library_on_both_sides_of_a_tier(arc_home, tokens):
    usage = genai_prices.Usage(input_tokens=tokens, cache_read_tokens=400, output_tokens=70)
    listed = genai_prices.calc_price(usage, "claude-sonnet-4-5", provider_id="anthropic").total_price
    ours = Usage(calls=1, input_tokens=tokens, cached_tokens=400, output_tokens=70)
    assert cost_of("anthropic:claude-sonnet-4-5", ours, arc_home) == pytest.approx(float(listed))


def test_the_price_file_wins_over_the_list_and_a_local_server_is_free(arc_home):
    (arc_home / "prices.toml").write_text('[models."gpt-5"]\ninput = 100\noutput = 0')
    costs = [cost_of(m, Usage(input_tokens=10**6), arc_home) for m in ("openai:gpt-5", "ollama:a", "ollama:a-cloud")]
    assert costs == [100, 0, None]


def test_cached_tokens_have_their_own_prices(session, server, arc_home):
    (arc_home / "prices.toml").write_text(PRICES)
    server.usage = {"input_tokens": 100, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 400}
    session.settings["executor"] = "anthropic:claude-test"
    session.ask()
    spent = session.spent
    assert (spent.input_tokens, spent.cached_tokens, spent.unpriced_calls) == (1500, 1000, 0)
    assert spent.cost == pytest.approx((200 + 200 + 1000 + 10 * spent.output_tokens) / 1e6)


def test_a_cost_that_the_endpoint_reports_is_used(session, server):
    server.usage, session.settings = {"cost": 0.25}, {"executor": "openai:m"}
    session.ask()
    assert (session.spent.cost, session.spent.unpriced_calls) == (0.25, 0)


def test_unreported_tokens_are_estimated_and_said_to_be(either_sdk, server):
    server.usage = None
    either_sdk.ask()
    assert either_sdk.spent.tokens >= billed(server)
    assert "reports no token counts" in either_sdk.notes[0]


def test_a_reply_that_broke_off_counts_against_the_cap(either_sdk, server):
    server.queued = ["cut"]
    either_sdk.ask()
    assert either_sdk.spent.tokens > billed(server)
    assert "broke off" in either_sdk.notes[0]


def test_a_price_file_saved_on_windows_is_read(arc_home):
    (arc_home / "prices.toml").write_bytes(PRICES.replace("\n", "\r\n").encode("utf-8-sig"))
    assert cost_of("anthropic:claude-test", Usage(input_tokens=10**6), arc_home) == 2
    assert cost_of("other", Usage(input_tokens=10**6), arc_home) is None


@pytest.mark.parametrize("text", ["not toml", "[models.m]\ninput = -1\noutput = 1", "format = 2"])
def test_a_broken_price_file_is_named(arc_home, text):
    (arc_home / "prices.toml").write_text(text)
    with pytest.raises(BadInput, match=r"prices\.toml"):
        cost_of("m", Usage(), arc_home)
