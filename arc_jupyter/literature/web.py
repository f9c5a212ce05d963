"""Asking the services: journaled, cached, paced and bounded in time. An answer is found, absent or CouldNotCheck."""

from __future__ import annotations

import asyncio
import math
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

from arc_jupyter.errors import PROXY_REMEDY, ArcError, BadInput
from arc_jupyter.journal.files import DamagedFile, digest, read_if_present, write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import asked_wait, count_down
from arc_jupyter.schema.base import Record, now
from arc_jupyter.schema.literature import Paper
from arc_jupyter.settings import Settings

if TYPE_CHECKING:
    import httpx2  # slow to import, and an export asks no service


_KEPT = timedelta(days=30)
_ABSENCE_KEPT = timedelta(days=1)  # a new paper may be indexed tomorrow

OFFLINE = "offline mode is on, so no literature service was asked"
_TRIES = 3
_PATIENCE = 180
"""Seconds that one bout waits in all for a service that says how long."""
_LEAST_CHARGED = 20
"""Of that, for each wait, so that a service that always asks for a second is given up on too."""
_REQUEST_SECONDS = 20
_THROTTLED = (406, 429, 503)
_last_request: dict[str, float] = {}
"""By host, for the whole process: a service's limit does not start afresh with each stage."""


class CouldNotCheck(ArcError):
    """No answer was had. It is never journaled or cached, so the next run asks again."""


@dataclass(frozen=True)
class Service:
    name: str
    default_url: str
    default_interval: float
    connections: int = 1
    follows_redirects: bool = False
    headers: Callable[[], Mapping[str, str]] = dict
    """Keys travel only here, so they reach neither an address, the cache nor the journal."""
    key_variable: str = ""

    @property
    def key_advice(self) -> str:
        """For a message about a limit or a refusal."""
        if not self.key_variable:
            return ""
        if os.environ.get(self.key_variable, "").strip():
            return f"; check {self.key_variable}"
        return f"; a free key in {self.key_variable} raises the limit"

    @property
    def slug(self) -> str:
        return re.sub(r"\W", "", self.name).lower()

    @property
    def url(self) -> str:
        variable = f"ARC_{self.slug.upper()}_URL"
        url = os.environ.get(variable) or self.default_url
        if not re.fullmatch(r"https?://[\w.:@\[\]-]+(?:/\S*)?", url):
            raise BadInput(f"{variable} is not a web address.", f"Give one such as {self.default_url}.")
        return url.rstrip("/")

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def interval(self) -> float:
        """Seconds between requests."""
        variable = f"ARC_{self.slug.upper()}_INTERVAL"
        try:
            seconds = float(os.environ.get(variable) or self.default_interval)
        except ValueError:
            seconds = math.nan
        if not 0 <= seconds < math.inf:
            raise BadInput(f"{variable} is not a number of seconds.", "Give one such as 0.5.")
        return seconds


@dataclass(frozen=True)
class Lookup:
    service: Service
    path: str
    parse: Callable[[bytes], list[Paper]]
    params: Mapping[str, str | int] = field(default_factory=dict)
    names_one_work: bool = False
    """Only then does status 404 mean "absent"; for a search it means a wrong address."""


class Period(Record):
    """Days of publication, both included."""

    first: date
    last: date


def header_from(variable: str, header: str, prefix: str = "") -> dict[str, str]:
    value = os.environ.get(variable, "").strip()
    return {header: prefix + value} if value else {}


def search_terms(text: str) -> str:
    """Words only, since punctuation and capital AND, OR and NOT are operators to the services."""
    return " ".join(re.findall(r"[^\W_]+", text.lower())[:40])


class CachedResponse(Record):
    papers: list[Paper] = []
    pages: list[str] = []


class _Entry(Record):
    format: Literal[1] = 1
    expires: datetime
    answer: CachedResponse


async def _cached(home: Path, question: object, ask: Callable[[], Awaitable[CachedResponse]]) -> CachedResponse:
    path = home / "cache" / "literature" / f"{digest(question)}.json"
    try:
        entry = read_if_present(path, _Entry)
    except DamagedFile:
        entry = None
    if entry and entry.expires > now():
        return entry.answer
    answer = await ask()
    write_whole(path, _Entry(expires=now() + (_ABSENCE_KEPT if answer == CachedResponse() else _KEPT), answer=answer))
    return answer


async def wait_turn(host: str, interval: float) -> None:
    while (wait := _last_request.get(host, -interval) + interval - time.monotonic()) > 0:
        await asyncio.sleep(wait)
    _last_request[host] = time.monotonic()


class Web:
    """One bout of requests with one deadline. A service that fails for good is not asked again during it."""

    def __init__(self, journal: Journal, settings: Settings, seconds: float) -> None:
        self._journal = journal
        self._settings = settings
        self._seconds = seconds
        self._deadline = asyncio.get_running_loop().time() + seconds
        self._lanes: dict[Service, asyncio.Semaphore] = {}
        self._down: dict[Service, str] = {}
        self._timeouts: set[asyncio.Timeout] = set()
        self._closed_until: dict[Service, float] = {}
        self._waited: dict[Service, float] = {}

    @cached_property
    def client(self) -> httpx2.AsyncClient:
        import httpx2

        try:
            return httpx2.AsyncClient(
                headers={"User-Agent": "arc-jupyter (research assistant)"}, timeout=_REQUEST_SECONDS
            )
        except (ValueError, OSError) as error:
            raise BadInput(f"No web client can be made ({type(error).__name__}).", PROXY_REMEDY) from None

    async def probe(self, lookup: Lookup) -> list[Paper] | None:
        """One request, past the journal and the cache. None if the service is busy; else raises CouldNotCheck."""
        service = lookup.service
        await wait_turn(service.host, service.interval)
        response = await self._get(lookup)
        return None if response.status_code in _THROTTLED else _read(lookup, response).papers

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.aclose()

    async def papers(self, lookup: Lookup) -> list[Paper]:
        """What the service found; nothing means absent."""
        service = lookup.service
        step = f"{service.slug}-{digest(lookup.path, lookup.params)[:16]}"
        question = (service.url, lookup.path, lookup.params)
        return (await self.answer(step, service.name, question, lambda: self._ask(lookup))).papers

    async def answer(
        self, step: str, who: str, question: object, ask: Callable[[], Awaitable[CachedResponse]]
    ) -> CachedResponse:
        """From the journal, a recording, the cache or `ask`, in that order."""

        async def work() -> CachedResponse:
            if self._settings.offline:
                raise CouldNotCheck(OFFLINE)
            try:
                async with asyncio.timeout_at(self._deadline) as timeout:
                    self._timeouts.add(timeout)
                    try:
                        return await _cached(self._settings.home, question, ask)
                    finally:
                        self._timeouts.remove(timeout)
            except TimeoutError:
                raise CouldNotCheck(f"{who} did not answer within {self._seconds:g} s") from None

        if self._settings.offline and self._journal.replay is None:
            raise CouldNotCheck(OFFLINE)
        return await self._journal.step(step, "literature", work, CachedResponse)

    async def _ask(self, lookup: Lookup) -> CachedResponse:
        service = lookup.service
        async with self._lanes.setdefault(service, asyncio.Semaphore(service.connections)):
            return _read(lookup, await self._request(lookup))

    async def _request(self, lookup: Lookup) -> httpx2.Response:
        service, tries = lookup.service, 0
        while service not in self._down:
            if (closed := self._closed_until.get(service, 0) - time.monotonic()) > 0:
                await count_down(service.name, closed, self._journal.emit)
                continue
            await wait_turn(service.host, service.interval)
            asked = 0.0
            try:
                response = await self._get(lookup)
            except CouldNotCheck as error:
                trouble = error.message
            else:
                status = response.status_code
                if status < 500 and status not in _THROTTLED:
                    return response
                trouble = f"{service.name} is failing (HTTP {status})"
                if status in _THROTTLED:
                    trouble = f"{service.name} is limiting requests (HTTP {status}{service.key_advice})"
                asked = asked_wait(response.headers, response.text)
            if asked and self._grant_wait(service, asked):
                continue
            tries += 1
            if asked or tries == _TRIES:
                self._down[service] = trouble
            else:
                await asyncio.sleep(service.interval * 2**tries)
        raise CouldNotCheck(self._down[service])

    def _grant_wait(self, service: Service, seconds: float) -> bool:
        """Hold all requests to the service, and move the deadline by as much. False if that would be too long."""
        now, closed_until = time.monotonic(), self._closed_until.get(service, 0)
        added = max(0, now + seconds - max(closed_until, now))
        # Requests that were turned away together count once.
        waited = self._waited.get(service, 0) + (added if closed_until > now else max(added, _LEAST_CHARGED))
        if waited > _PATIENCE:
            return False
        self._waited[service], self._closed_until[service] = waited, max(closed_until, now + seconds)
        self._deadline += added
        for timeout in self._timeouts:
            if not timeout.expired():
                timeout.reschedule(self._deadline)
        return True

    async def _get(self, lookup: Lookup) -> httpx2.Response:
        import httpx2

        service = lookup.service
        try:
            return await self.client.get(
                service.url + lookup.path,
                params=lookup.params,
                headers=service.headers(),
                follow_redirects=service.follows_redirects,
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            # The error's own text can repeat a header, and so a key.
            raise CouldNotCheck(f"{service.name} could not be reached ({type(error).__name__})") from None


def _read(lookup: Lookup, response: httpx2.Response) -> CachedResponse:
    service, status = lookup.service, response.status_code
    if status == 404 and lookup.names_one_work:
        return CachedResponse()
    if status != 200:
        advice = service.key_advice if status in (401, 403) else ""
        raise CouldNotCheck(f"{service.name} refused the request (HTTP {status}{advice})")
    try:
        return CachedResponse(papers=lookup.parse(response.content))
    except (ValueError, LookupError, TypeError, AttributeError, ParseError):
        raise CouldNotCheck(f"{service.name} sent a reply that could not be read") from None


def open_web(journal: Journal, settings: Settings, seconds: float) -> aclosing[Web]:
    return aclosing(Web(journal, settings, seconds))
