"""What a model costs: by the user's own file, or else by the list that genai-prices ships."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import NonNegativeFloat, ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.models.specs import is_remote
from arc_jupyter.schema.base import Record, entry_problems
from arc_jupyter.schema.calls import Usage

_CACHE_WRITE_PREMIUM = 1.25
_LISTED_AS = {
    "anthropic": "anthropic",
    "openai": "openai",
    "gemini": "google",
    "deepseek": "deepseek",
    "openrouter": "openrouter",
    "azure": "azure",
    "bedrock": "aws",
}
_LISTED_RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached_input": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}
_OWN_SERVERS = ("ollama", "vllm", "llamacpp")


class Price(Record):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def for_prompt(self, tokens: int) -> "Price":
        return self

    def cost(self, usage: Usage, cache_written: int = 0) -> float:
        read = self.input if self.cached_input is None else self.cached_input
        write = self.input * _CACHE_WRITE_PREMIUM if self.cache_write is None else self.cache_write
        fresh = usage.input_tokens - usage.cached_tokens - cache_written
        inputs = fresh * self.input + usage.cached_tokens * read + cache_written * write
        return (inputs + usage.output_tokens * self.output) / 1e6

    def most_for_input(self, tokens: int) -> float:
        usage = Usage(input_tokens=tokens)
        return max(self.cost(usage), self.cost(usage, cache_written=tokens))


class _TieredPrice(Price):
    """A prompt longer than a threshold makes every token of its call dearer."""

    above: dict[int, Price]

    def for_prompt(self, tokens: int) -> Price:
        return self.above[max(start for start in self.above if start < max(tokens, 1))]

    def cost(self, usage: Usage, cache_written: int = 0) -> float:
        return self.for_prompt(usage.input_tokens // max(usage.calls, 1)).cost(usage, cache_written)


class _PriceFile(Record):
    format: Literal[1] = 1
    models: dict[str, Price] = {}


def how_to_price(model: str, home: Path) -> str:
    return (
        f"Put its price, in US dollars for a million tokens, in {home / 'prices.toml'}:\n"
        f'  [models."{model}"]\n  input = PRICE\n  output = PRICE'
    )


def price_of(model: str, home: Path) -> Price | None:
    if own := _own_price(model, home):
        return own
    provider, _, name = model.partition(":")
    if provider in _OWN_SERVERS and not is_remote(model):
        return Price(input=0, output=0)
    return _listed_price(_LISTED_AS[provider], name) if provider in _LISTED_AS else None


@cache
def _listed_price(provider: str, model: str) -> Price | None:
    import genai_prices  # slow to import, and the demo has no use for it

    try:
        listed = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider).model_price
    except LookupError:
        return None
    rates = {ours: rate for ours, theirs in _LISTED_RATES.items() if (rate := getattr(listed, theirs)) is not None}
    if not {"input", "output"} <= rates.keys():
        return None
    tiers = {
        name: {0: rate.base} | {tier.start: tier.price for tier in rate.tiers} if hasattr(rate, "tiers") else {0: rate}
        for name, rate in rates.items()
    }
    above = {
        start: Price(**{name: steps[max(step for step in steps if step <= start)] for name, steps in tiers.items()})
        for start in set().union(*tiers.values())
    }
    return _TieredPrice(**dict(above[0]), above=above)


def _own_price(model: str, home: Path) -> Price | None:
    """The entry for `model`, which may be written with or without its provider."""
    path = home / "prices.toml"
    if not path.exists():
        return None
    try:
        prices = _PriceFile.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig"))).models
    except ValidationError as error:
        raise BadInput(f"{path} cannot be used: {entry_problems(error)}.", how_to_price(model, home)) from None
    except (ValueError, OSError) as error:
        raise BadInput(f"{path} cannot be read: {error}.", how_to_price(model, home)) from None
    return prices.get(model) or prices.get(model.partition(":")[2])


def cost_of(model: str, usage: Usage, home: Path) -> float | None:
    price = price_of(model, home)
    return price.cost(usage) if price else None
