"""Errors that users meet. Each says what happened and what to do about it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

PROXY_REMEDY = "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. A proxy starts with http://, https:// or socks5://."
_MOST_PROBLEMS_SHOWN = 12


def as_argument(path: Path) -> str:
    """The path as one would type it in the working folder."""
    full, here = path.expanduser().absolute(), Path.cwd()
    short = str(full.relative_to(here) if full.is_relative_to(here) else full)
    return shlex.quote(str(full) if short.startswith("-") else short)


def for_study(text: str, folder: Path) -> str:
    """Messages write DIR for the study's folder. With it filled in, their commands can be pasted."""
    return re.sub(r"\barc [a-z]+ DIR\b.*", lambda command: command[0].replace(" DIR", f" {as_argument(folder)}"), text)


@contextmanager
def about_study(folder: Path | None) -> Iterator[None]:
    """Fill the folder into an error that passes. The innermost study wins, since it leaves no DIR to fill."""
    try:
        yield
    except ArcError as error:
        if folder:
            error.args = error.message, error.remedy = for_study(error.message, folder), for_study(error.remedy, folder)
        raise


class ArcError(Exception):
    """A failure with a known cause. Resuming carries on where it stopped."""

    exit_status: ClassVar[int] = 1

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}" if self.remedy else self.message

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through our own frames."""
        return f"{type(self).__name__}: {self}".splitlines()


class BadInput(ArcError):
    """A file, argument or setting cannot be used."""

    exit_status = 2


class StageFailed(ArcError):
    """A stage could not do its job."""


class DeadEnd(StageFailed):
    """The same steps would fail the same way, so resuming opens a new attempt at the stage."""


class AwaitingDecision(ArcError):
    """The study cannot go on until a decision is answered."""

    exit_status = 3


class DecisionClosed(BadInput):
    """The decision was answered already, or what it was about has changed."""


class StudyBusy(ArcError):
    """Another runner holds the study."""


class ProviderUnavailable(ArcError):
    """A model endpoint gave no usable answer, after its retries."""


class BudgetExceeded(ArcError):
    """The next model call could pass the study's cap on tokens or cost."""


class ReplayStopped(ArcError):
    """The recording does not fit this study, and the user has not chosen to go on live."""


class Unacceptable(ArcError):
    """A model's reply fails a check. The message goes back to the model, which may try again."""


def reject_if(problems: Sequence[str]) -> None:
    if problems:
        raise Unacceptable("\n".join(list(dict.fromkeys(problems))[:_MOST_PROBLEMS_SHOWN]))
