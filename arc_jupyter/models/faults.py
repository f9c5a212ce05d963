"""What can go wrong with one try at a call, and which of it is worth another try."""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from arc_jupyter.errors import ArcError, BadInput, ProviderUnavailable
from arc_jupyter.journal.waits import asked_wait
from arc_jupyter.models.specs import Spec, key_variable, url_variable

if TYPE_CHECKING:
    import httpx2

CHECK_SECONDS = 15
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance")
_SPEND_LIMIT = re.compile(r"API usage limits|spend(?:ing)?[ _](?:limit|cap)|billing_hard_limit|budget limit", re.I)
# OpenRouter holds back the price of the whole output limit, for each request in flight.
_CREDIT_IN_FLIGHT = "openrouter_in_flight_budget"
_CREDIT_FOR_FEWER_TOKENS = re.compile(r"fewer max_tokens|weight_exceeds_budget")
# Most say so with status 404, but Bedrock, DeepSeek and OpenRouter with 400.
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|model identifier is invalid|Model Not Exist|supported API model names|not a valid model ID"
)
_DATA_POLICY = re.compile(r"No endpoints \w+ matching your (?:data policy|guardrail)")
# Azure and DeepSeek say so with status 400, and OpenRouter with 403.
_FILTERED = re.compile(r"content_filter|Content Exists Risk|requires moderation|flagged_input")
_DAILY_QUOTA = re.compile(r"quotaId['\"]: ['\"]\w*PerDay|free-models-per-day")
_CONTEXT = re.compile(r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|input token count", re.I)
# OpenRouter says so with status 404, and llama.cpp with 500.
_NO_IMAGES = re.compile(r"support image input|image input is not supported")
# OpenAI answers 429 where the prompt and the output limit together pass the account's tokens for a minute.
_OVER_A_MINUTES_TOKENS = "Request too large for"
_OUTPUT_LIMIT = re.compile(r"max_?(?:completion_|output_?)?tokens|in the (?:completion|output)|output tokens", re.I)


class TransientFault(ProviderUnavailable):
    """A failure that may pass."""

    def __init__(self, message: str, remedy: str = "", *, retry_after: float = 0, stubborn: bool = False) -> None:
        super().__init__(message, remedy or "Resume to try again. Finished work is kept.")
        self.retry_after = retry_after
        self.stubborn = stubborn
        """Slow to find or unlikely to pass, so it gets fewer tries."""


class Silence(TransientFault):
    """The request was taken and not answered in time, so it may have been billed."""


class Overdue(Silence):
    """A program was killed while it may still have been thinking. Another try would pay for the same again."""


class RateLimited(TransientFault):
    """The service is well, and wants fewer requests."""


class Rejected(ProviderUnavailable):
    """The endpoint will not take the request in this form."""


class LimitTooHigh(Rejected):
    """The model never writes that many tokens."""


class NoRoomForLimit(LimitTooHigh):
    """This prompt leaves no room for that many tokens."""


@dataclass(frozen=True)
class Retries:
    """With three tries in ten failing, eight tries lose one call in 15,000."""

    tries: int = 8
    stubborn_tries: int = 4
    first_wait: float = 0.5
    longest_wait: float = 8
    patience: float = 900
    """Seconds that one call waits in all where the service says how long. Such waits use up no try."""

    def allow_another(self, faults: list[TransientFault]) -> bool:
        if isinstance(faults[-1], Overdue) or self.is_out_of_patience(faults):
            return False
        counted = [fault for fault in faults if not fault.retry_after]
        return len(counted) < self.tries and sum(fault.stubborn for fault in counted) < self.stubborn_tries

    def is_out_of_patience(self, faults: list[TransientFault]) -> bool:
        return sum(max(fault.retry_after, self.longest_wait) for fault in faults if fault.retry_after) > self.patience

    def wait(self, faults: list[TransientFault]) -> float:
        if isinstance(faults[-1], RateLimited) and not faults[-1].retry_after:
            backoff = self.first_wait * 2.0 ** (sum(not fault.retry_after for fault in faults) - 1)
            return backoff * random.uniform(1, 1.25)  # most limits are by the minute, which the tries must outlast
        backoff = min(self.first_wait * 2.0 ** (len(faults) - 1), self.longest_wait)
        return max(backoff * random.uniform(0.5, 1), faults[-1].retry_after)


def silence(seconds: float) -> TransientFault:
    return Silence(
        f"It was silent for {seconds:g} seconds.", "Resume to try again, or raise model_timeout.", stubborn=True
    )


async def require_stream(response: "httpx2.Response") -> None:
    if "json" in response.headers.get("content-type", ""):
        raise TransientFault(f"It sent no stream, but: {(await response.aread()).decode(errors='replace')}")


def cut_stream() -> TransientFault:
    return TransientFault("The reply broke off before its end.")


def connection_fault(spec: Spec, cause: BaseException) -> TransientFault:
    import httpx2

    if isinstance(cause, httpx2.ConnectError):
        return TransientFault(
            f"It cannot be reached ({cause}).",
            f"Check the network, that the server runs, and {url_variable(spec)}. Then resume.",
            stubborn=True,
        )
    return TransientFault(f"The connection broke ({str(cause) or type(cause).__name__}).")


def context_too_small(spec: Spec, said: str) -> ProviderUnavailable:
    return ProviderUnavailable(f"The prompt does not fit the context of {spec}. {said}", _more_context(spec))


def _more_context(spec: Spec) -> str:
    option = {"ollama": "OLLAMA_CONTEXT_LENGTH=", "llamacpp": "--ctx-size ", "vllm": "--max-model-len "}
    if spec.provider in option:
        return f"Start the server with {option[spec.provider]}65536 or more, then resume."
    return "Choose a model with a longer context, or a lower effort, then resume."


def status_error(spec: Spec, status: int, detail: str, headers: Mapping[str, str]) -> ArcError:
    said = f"HTTP {status}: {detail}"
    if _CREDIT_IN_FLIGHT in detail:
        return RateLimited(said, "Add credit, or lower concurrency.", retry_after=asked_wait(headers, detail))
    if _FILTERED.search(detail) and status in (400, 403):
        return ProviderUnavailable(
            f"A content filter stopped the request to {spec}. {said}",
            "Reword the topic, choose another model, or have the filter changed.",
        )
    if error := _account_error(spec, status, said):
        return error
    if _NO_IMAGES.search(detail):
        return Rejected(f"{spec} takes no images. {said}")
    if status == 404 or _NO_SUCH_MODEL.search(detail):
        return BadInput(
            f"{spec} was not found. {said}",
            f"Check the model's name in ARC_EXECUTOR or ARC_REVIEWER, and the address in {url_variable(spec)}.",
        )
    if _OVER_A_MINUTES_TOKENS in detail:
        return NoRoomForLimit(
            f"One request is more than the account for {spec} may send in a minute. {said}",
            "Raise the account's rate limit, or choose a lower effort.",
        )
    if status == 429 or "throttlingException" in detail:
        return RateLimited(said, retry_after=asked_wait(headers, detail))
    if (status in (200, 408, 409) or status >= 500) and not _CONTEXT.search(detail):
        return TransientFault(said, retry_after=asked_wait(headers, detail))
    return _request_error(spec, status, said)


def raise_if_lasting(spec: Spec, status: int, detail: str) -> None:
    """For the answer to a look at the list of models, which a key that may only ask them is denied."""
    error = status_error(spec, status, detail, {})
    if isinstance(error, BadInput) and status != 403 and "scope" not in detail.replace("scoped", ""):
        raise error


def _account_error(spec: Spec, status: int, said: str) -> ArcError | None:
    if "anthropic-workspace-id" in said:
        return BadInput(
            f"The key for {spec} must be told its workspace. {said}",
            "Set ANTHROPIC_WORKSPACE_ID to the id under Settings, Workspaces in the Claude Console.",
        )
    if _DATA_POLICY.search(said):
        return BadInput(
            f"The account's privacy settings allow no provider of {spec}. {said}",
            "Choose another model, or change those settings.",
        )
    if _CREDIT_FOR_FEWER_TOKENS.search(said):
        return NoRoomForLimit(f"The account for {spec} is nearly out of credit. {said}", "Add credit, then resume.")
    if status == 402 or _OUT_OF_CREDIT.search(said):
        return ProviderUnavailable(f"The account for {spec} is out of credit. {said}", "Add credit, then resume.")
    if _SPEND_LIMIT.search(said):
        return ProviderUnavailable(
            f"The account for {spec} has reached its spending limit. {said}",
            "Raise the limit in the provider's console, or wait until it is reset. Then resume.",
        )
    if _DAILY_QUOTA.search(said):  # Gemini names a delay of seconds even then
        return ProviderUnavailable(
            f"The account has no requests left today for {spec}. {said}",
            "Resume tomorrow, or move the account to a paid tier. Finished work is kept.",
        )
    if status in (401, 403) or (status == 400 and "api key" in said.lower()):  # Gemini answers a bad key with 400
        return BadInput(f"{spec} refused the key. {said}", f"Check {key_variable(spec)} and its access to this model.")
    return None


def _request_error(spec: Spec, status: int, said: str) -> ArcError:
    rejected = f"{spec} rejected the request. {said}"
    if _CONTEXT.search(said):
        error = context_too_small(spec, said)
        return NoRoomForLimit(error.message, error.remedy) if _OUTPUT_LIMIT.search(said) else error
    if _OUTPUT_LIMIT.search(said):
        return LimitTooHigh(rejected, "Set max_output_tokens to what the model allows.")
    if re.search(r"effort|does not support thinking", said):
        return BadInput(rejected, "Unset reasoning_effort, or choose a level that this model has.")
    kind = Rejected if status in (400, 422) else ProviderUnavailable
    return kind(rejected, "Choose another model, or a lower effort if it was too long.")
