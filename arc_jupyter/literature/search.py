"""Searching every service at once."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from itertools import zip_longest

from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import together
from arc_jupyter.literature.merge import deduplicate, with_keys
from arc_jupyter.literature.services import arxiv, openalex, semanticscholar
from arc_jupyter.literature.web import OFFLINE, CouldNotCheck, Lookup, Period, open_web
from arc_jupyter.schema.base import now
from arc_jupyter.schema.literature import Paper
from arc_jupyter.settings import Settings

SEARCHES = (openalex.search, semanticscholar.search, arxiv.search)
_SECONDS, _SECONDS_PER_QUERY = 20, 4


async def latest_six_months(journal: Journal) -> Period:
    """Journaled, so that a resumed or replayed study asks the services what it first asked them."""

    async def up_to_today() -> Period:
        today = now().date()
        return Period(first=today - timedelta(days=184), last=today)

    return await journal.step("latest-six-months", "literature", up_to_today, Period)


async def search(
    journal: Journal,
    settings: Settings,
    queries: Sequence[str],
    *,
    limit: int = 20,
    library: Sequence[Paper] = (),
    period: Period | None = None,
) -> list[Paper]:
    """The library, then up to `limit` hits for each query and service, the best first, each once and with a key.

    Searches that got no answer are told through `journal.note`.
    """
    gaps: Counter[str] = Counter()
    queries = list(dict.fromkeys(queries))
    async with open_web(journal, settings, _SECONDS + _SECONDS_PER_QUERY * len(queries)) as web:

        async def hits(lookup: Lookup) -> list[Paper]:
            try:
                return await web.papers(lookup)
            except CouldNotCheck as gap:
                gaps[gap.message] += 1
                return []

        answers = await together(hits(ask(query, limit, period)) for query in queries for ask in SEARCHES)
    for gap, count in sorted(gaps.items()):
        missed = f"{gap}, so {count} of its {len(queries)} searches are missing."
        journal.note(f"{OFFLINE.capitalize()}." if gap == OFFLINE else missed)
    found = [paper for rank in zip_longest(*answers) for paper in rank if paper and paper.title]
    return with_keys(deduplicate([*library, *found]))
