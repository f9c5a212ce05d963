"""What can go wrong with one try at a call, and which of it is worth another try."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

from arc_jupyter.errors import ArcError, BadInput, ProviderUnavailable
from arc_jupyter.models.specs import Spec, key_variable, url_variable


class Fault(ProviderUnavailable):
    """A failure that may pass."""

    def __init__(self, message: str, remedy: str = "", *, retry_after: float = 0, stubborn: bool = False) -> None:
        super().__init__(message, remedy or "Resume to try again. Finished work is kept.")
        self.retry_after = retry_after
        self.stubborn = stubborn
        """Slow to find or unlikely to pass, so it gets fewer tries."""


class Silence(Fault):
    """The request was taken and not answered in time, so it may have been billed."""


class Rejected(ProviderUnavailable):
    """The endpoint will not take the request in this form."""


@dataclass(frozen=True)
class Retries:
    """With three tries in ten failing, eight tries lose one call in 15,000."""

    tries: int = 8
    stubborn_tries: int = 4
    first_wait: float = 0.5
    longest_wait: float = 8
    longest_retry_after: float = 60

    def allow_another(self, faults: list[Fault]) -> bool:
        return len(faults) < self.tries and sum(fault.stubborn for fault in faults) < self.stubborn_tries

    def wait(self, faults: list[Fault]) -> float:
        backoff = min(self.first_wait * 2.0 ** (len(faults) - 1), self.longest_wait) * random.uniform(0.5, 1)
        return max(backoff, min(faults[-1].retry_after, self.longest_retry_after))


def silence(seconds: float) -> Fault:
    return Silence(
        f"It was silent for {seconds:g} seconds.", "Resume to try again, or raise model_timeout.", stubborn=True
    )


def cut_stream() -> Fault:
    return Fault("The reply broke off before its end.")


def connection_fault(spec: Spec, cause: BaseException) -> Fault:
    import httpx2

    if isinstance(cause, httpx2.ConnectError):
        return Fault(
            f"It cannot be reached ({cause}).",
            f"Check the network, that the server runs, and {url_variable(spec)}. Then resume.",
            stubborn=True,
        )
    return Fault(f"The connection broke ({str(cause) or type(cause).__name__}).")


def status_error(spec: Spec, status: int, detail: str, headers: Mapping[str, str]) -> ArcError:
    said = f"HTTP {status}: {detail}"
    if status in (401, 403) or (status == 400 and "api key" in detail.lower()):  # Gemini answers a bad key with 400
        return BadInput(f"{spec} refused the key. {said}", f"Check {key_variable(spec)} and its access to this model.")
    if status == 404 or "model_not_found" in detail:
        return BadInput(
            f"{spec} was not found. {said}",
            f"Check the model's name in ARC_EXECUTOR or ARC_REVIEWER, and the address in {url_variable(spec)}.",
        )
    if status == 402 or "insufficient_quota" in detail or "credit balance" in detail:
        return ProviderUnavailable(f"The account for {spec} is out of credit. {said}", "Add credit, then resume.")
    if status in (200, 408, 409, 429) or status >= 500:
        return Fault(said, retry_after=_retry_after(headers))
    kind = Rejected if status in (400, 422) else ProviderUnavailable
    return kind(f"{spec} rejected the request. {said}", "Choose another model, or a lower effort if it was too long.")


def _retry_after(headers: Mapping[str, str]) -> float:
    try:
        return float(headers.get("retry-after", 0))
    except ValueError:  # a date, for which our own back-off stands in
        return 0
