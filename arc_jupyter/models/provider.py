"""What every model back end promises."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from arc_jupyter.journal.progress import Listener, unheard
from arc_jupyter.schema.calls import Message, Reply, Role

# Thinking counts toward the limit, and OpenAI advises leaving at least 25,000 tokens for both.
FIRST_OUTPUT_LIMIT = 32_000


@dataclass(frozen=True)
class Request:
    step: str
    role: Role
    system: str
    messages: Sequence[Message]
    schema: dict[str, Any] | None = None
    """The JSON schema of the reply; None for plain text."""
    images: Sequence[bytes] = ()
    """PNG files that go with the first message."""
    max_tokens: int = FIRST_OUTPUT_LIMIT
    reasoning_effort: str | None = None
    listener: Listener = field(default=unheard, compare=False, repr=False)
    """Is told of waits."""


class Provider(Protocol):
    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """Stream one reply. Retries transport faults itself, then raises ProviderUnavailable.

        A reply that was cut off or refused is returned with its `stop`, since it was paid for.
        """


def transcript(request: Request) -> str:
    """A conversation as one text, for back ends that take a single prompt."""
    first, *later = request.messages
    turns = [f"<your_reply>\n{m.text}\n</your_reply>" if m.role == "assistant" else m.text for m in later]
    return "\n\n".join([first.text, *turns])
