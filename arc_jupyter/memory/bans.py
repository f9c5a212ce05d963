"""Turning away ideas that have failed before, in whatever words they return."""

from collections.abc import Mapping, Sequence

from arc_jupyter.errors import Unacceptable
from arc_jupyter.memory.store import normalized, shortened
from arc_jupyter.memory.wiki import Wiki
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.memory import WikiPage

_NEAREST = 12


class Repeat(Record):
    idea: str
    """The id of a new idea."""
    banned: str
    """The id of the banned idea that makes the same claim."""


class Repeats(Record):
    repeats: list[Repeat]


async def screen_ideas(
    asker: Asker, wiki: Wiki, ideas: Mapping[str, str], *, exclude_study: str = ""
) -> dict[str, str]:
    """The reason, by id, for each idea that repeats a banned one. The model's step is named `ban_screening`."""
    bans = wiki.bans(exclude_study)
    by_wording = {normalized(page.title): page for page in bans}
    repeated = {name: by_wording[normalized(text)] for name, text in ideas.items() if normalized(text) in by_wording}
    others = {name: text for name, text in ideas.items() if name not in repeated}
    if bans and others:
        repeated |= await _equivalents(asker, others, _nearest(list(others.values()), bans))
    return {name: _reason(repeated[name]) for name in ideas if name in repeated}


def _nearest(ideas: Sequence[str], bans: Sequence[WikiPage]) -> list[WikiPage]:
    """Pieces of words are compared, so other word forms match. No threshold: a rewording may share nothing."""
    if len(bans) <= _NEAREST:
        return list(bans)
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    banned = vectorizer.fit_transform([f"{page.title} {page.body[:500]}" for page in bans])
    similarity = (vectorizer.transform(ideas) @ banned.T).toarray()
    places = {int(place) for row in similarity for place in row.argsort(kind="stable")[-_NEAREST:]}
    return [bans[place] for place in sorted(places)]


async def _equivalents(asker: Asker, ideas: Mapping[str, str], bans: Sequence[WikiPage]) -> dict[str, WikiPage]:
    by_id = {page.id: page for page in bans}

    def check(answer: Repeats) -> None:
        for repeat in answer.repeats:
            if repeat.idea not in ideas or repeat.banned not in by_id:
                raise Unacceptable(f"{repeat.idea!r} must be an id from <ideas> and {repeat.banned!r} from <banned>.")

    material = {"banned": {page.id: shortened(page.title, 500) for page in bans}, "ideas": ideas}
    answer = await asker.ask("ban_screening", "ban-screening", material, returns=Repeats, check=check)
    return {repeat.idea: by_id[repeat.banned] for repeat in answer.repeats}


def _reason(page: WikiPage) -> str:
    return (
        f"It repeats an idea whose outcome was {page.status}: “{page.title}” {page.reason} "
        f"To allow it again, run `arc wiki lift {page.id}`."
    )
