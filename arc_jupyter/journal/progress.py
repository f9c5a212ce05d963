"""What a running study tells those who watch it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from arc_jupyter.schema.calls import Usage


@dataclass(frozen=True)
class Event:
    """`text` is a piece of a streamed reply for "text", the source for "cell", and a sentence for "note".

    For "waiting" it counts down a service's rate limit, each second, and is empty when the wait is over.
    """

    kind: Literal[
        "stage_started", "stage_done", "step_started", "text", "step_done", "trials", "cell", "note", "waiting"
    ]
    stage: str = ""
    step: str = ""
    text: str = ""
    done: int = 0
    total: int = 0
    usage: Usage | None = None
    live: bool = False
    """For "step_started": a live model is being asked."""
    failed: bool = False
    pictures: Sequence[bytes] = ()
    """For "cell": what it drew, as PNG."""


Listener = Callable[[Event], None]
_CLAIM_READING = re.compile(r"(?:^|/)read(?P<again>-again|-once-more)?-(?P<part>\d+)$")


def step_label(step: str) -> str:
    """A step's key for people to read: in words, without its stage and attempt or the hash of its version."""
    key = re.sub(r"[-/][0-9a-f]{8,}\b", "", step.split("/", 2)[-1])
    if reading := _CLAIM_READING.search(key):
        return f"{'rechecking' if reading['again'] else 'checking'} claims (part {reading['part']})"
    return re.sub(r"[-_/]", " ", key)


def unheard(_: Event) -> None:
    """The listener for work that nobody watches."""
