"""What a model is asked of papers: which are worth reading, what each says, and whether it bears out a citation.

Code verifies each quotation and each number against the paper's text.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from pydantic import Field

from arc_jupyter.errors import Unacceptable
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.waits import together
from arc_jupyter.literature.citing import CitingText
from arc_jupyter.literature.fulltext import CitedSource
from arc_jupyter.literature.text import best_first
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.literature import Card, Paper, Screened, Support

T = TypeVar("T")

RELEVANT = 0.5
SCORED_PER_PLACE = 3
_SCORES_PER_CALL = 15
_SUMMARY_CHARACTERS = 450

_SUMMARIES_PER_CALL = 4
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

_REFERENCES_PER_CALL = 40
_SOURCES_PER_CALL = 8
_SENTENCE_CHARACTERS = 250
_SOURCE_CHARACTERS = 4000
_NO_TEXT = "No abstract, note or full text of the source was at hand."


def in_batches(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """As few batches as possible, of even size so that they finish together."""
    count = -(-len(items) // most)
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def require_each_once(answered: Iterable[str], asked: Iterable[str]) -> None:
    expected = sorted(asked)
    if sorted(answered) != expected:
        raise Unacceptable(f"Answer exactly once for each of these, and for no other: {', '.join(expected)}.")


class Score(Record):
    key: str
    relevance: float = Field(ge=0, le=1)
    quality: float = Field(ge=0, le=1)
    reason: Text


class Scores(Record):
    scores: list[Score]


def most_promising(papers: Sequence[Paper], query: str, limit: int) -> list[Paper]:
    order = best_first(query, [f"{paper.title} {paper.title} {paper.abstract} {paper.note}" for paper in papers])
    return [papers[index] for index in order[:limit]]


def _glimpse(paper: Paper) -> dict[str, object]:
    facts = paper.model_dump(include={"key", "title", "year", "venue", "citation_count"})
    return facts | {"summary": (paper.abstract or paper.note)[:_SUMMARY_CHARACTERS]}


async def score_papers(asker: Asker, topic: str, questions: Sequence[str], papers: Sequence[Paper]) -> list[Screened]:
    """Every paper with its scores, the best first."""

    async def score(batch: Sequence[Paper]) -> list[Screened]:
        by_key = {paper.key: paper for paper in batch}
        reply = await asker.ask(
            f"screen-{batch[0].key}",
            "literature-screen",
            {"topic": topic, "questions": questions, "papers": [_glimpse(paper) for paper in batch]},
            returns=Scores,
            check=lambda reply: require_each_once((score.key for score in reply.scores), by_key),
        )
        return [Screened(paper=by_key[score.key], **score.model_dump(exclude={"key"})) for score in reply.scores]

    scored = [item for batch in await together(map(score, in_batches(papers, _SCORES_PER_CALL))) for item in batch]
    return sorted(scored, key=lambda item: 2 * item.relevance + item.quality, reverse=True)


class PaperReading(Record):
    key: str
    problem: str
    method: str
    data: str
    findings: list[Text] = Field(max_length=6)
    limits: str
    quotes: list[Text] = Field([], max_length=6)


class PaperReadings(Record):
    cards: list[PaperReading]


def _card(reading: PaperReading, source: CitedSource) -> Card:
    content = reading.model_dump(exclude={"key", "quotes"})
    stated = set(_NUMBER.findall(" ".join([source.paper.title, source.summary, *source.pages])))
    written = " ".join([reading.problem, reading.method, reading.data, *reading.findings, reading.limits])
    if invented := sorted(set(_NUMBER.findall(written)) - stated):
        raise Unacceptable(
            f"The text of {reading.key} does not give {', '.join(invented)}.",
            "Write numbers exactly as the text does, or leave them out.",
        )
    if source.pages and reading.findings and not reading.quotes:
        raise Unacceptable(f"The card of {reading.key} quotes no passage for its findings.")
    quotes = [source.locate(passage) for passage in reading.quotes]
    return Card(paper=source.paper, basis=source.basis, quotes=quotes, **content)


def _blank_card(source: CitedSource) -> Card:
    return Card(paper=source.paper, problem="", method="", data="", findings=[], limits="", basis="title only")


async def read_cards(asker: Asker, topic: str, sources: Sequence[CitedSource], characters: int) -> list[Card]:
    """A card for each source, from at most `characters` of its text. No model is asked about a bare title."""

    async def read(batch: Sequence[CitedSource]) -> list[Card]:
        by_key = {source.paper.key: source for source in batch}

        def cards_of(reply: PaperReadings) -> list[Card]:
            require_each_once((reading.key for reading in reply.cards), by_key)
            return [_card(reading, by_key[reading.key]) for reading in reply.cards]

        papers = [
            {"key": key, "title": source.paper.title, "basis": source.basis, "text": source.excerpt(topic, characters)}
            for key, source in by_key.items()
        ]
        material = {"topic": topic, "papers": papers}
        step = f"card-{batch[0].paper.key}"
        return cards_of(await asker.ask(step, "knowledge-extract", material, returns=PaperReadings, check=cards_of))

    summarised = [source for source in sources if source.summary and not source.pages]
    batches = [*([source] for source in sources if source.pages), *in_batches(summarised, _SUMMARIES_PER_CALL)]
    cards = {card.paper.key: card for batch in await together(map(read, batches)) for card in batch}
    return [cards.get(source.paper.key) or _blank_card(source) for source in sources]


class Rating(Record):
    key: str
    relevance: float = Field(ge=0, le=1)


class Ratings(Record):
    ratings: list[Rating]


class CitationJudgement(Record):
    id: str
    verdict: Literal["supported", "weak", "wrong", "uncertain"]
    quote: str
    reason: Text


class Judgements(Record):
    judgements: list[CitationJudgement]


async def rate_relevance(asker: Asker, text: CitingText, papers: Sequence[Paper]) -> dict[str, float]:
    async def rate(batch: Sequence[Paper]) -> list[Rating]:
        keys = [paper.key for paper in batch]
        references = [
            {"key": paper.key, "title": paper.title, "cited_in": text.sentences[paper.key][0][:_SENTENCE_CHARACTERS]}
            for paper in batch
        ]
        reply = await asker.ask(
            f"relevance-{digest(keys)[:12]}",
            "citation-relevance",
            {"paper": text.opening, "references": references},
            returns=Ratings,
            role="reviewer",
            check=lambda reply: require_each_once((rating.key for rating in reply.ratings), keys),
        )
        return reply.ratings

    batches = await together(map(rate, in_batches(papers, _REFERENCES_PER_CALL)))
    return {rating.key: rating.relevance for batch in batches for rating in batch}


def _support(judgement: CitationJudgement, sentence: str, source: CitedSource) -> Support:
    quote = None if judgement.verdict == "uncertain" else source.locate(judgement.quote)
    return Support(sentence=sentence, verdict=judgement.verdict, reason=judgement.reason, quote=quote)


async def _judge_batch(
    asker: Asker, sentences: Mapping[str, Sequence[str]], batch: Sequence[CitedSource]
) -> dict[str, list[Support]]:
    by_id = {
        source.paper.key: {f"{source.paper.key}#{n}": text for n, text in enumerate(sentences[source.paper.key], 1)}
        for source in batch
    }

    def supports(reply: Judgements) -> dict[str, list[Support]]:
        require_each_once((item.id for item in reply.judgements), (name for ids in by_id.values() for name in ids))
        judged = {item.id: item for item in reply.judgements}
        return {
            source.paper.key: [_support(judged[name], text, source) for name, text in by_id[source.paper.key].items()]
            for source in batch
        }

    sources = [
        {
            "key": source.paper.key,
            "title": source.paper.title,
            "basis": source.basis,
            "text": source.excerpt(" ".join(sentences[source.paper.key]), _SOURCE_CHARACTERS),
            "sentences": [{"id": name, "text": text} for name, text in by_id[source.paper.key].items()],
        }
        for source in batch
    ]
    # Named by its sentences, so that a revised text is never given the verdicts on an earlier one.
    step = f"support-{digest(by_id)[:12]}"
    return supports(
        await asker.ask(
            step, "citation-support", {"sources": sources}, returns=Judgements, role="reviewer", check=supports
        )
    )


async def judge_support(
    asker: Asker, sentences: Mapping[str, Sequence[str]], sources: Sequence[CitedSource]
) -> dict[str, list[Support]]:
    """By key, a verdict for each citing sentence. Any but "uncertain" rests on a passage that code has found."""
    verdicts = {
        source.paper.key: [
            Support(sentence=sentence, verdict="uncertain", reason=_NO_TEXT) for sentence in sentences[source.paper.key]
        ]
        for source in sources
    }
    readable = [source for source in sources if source.basis != "title only"]
    for judged in await together(_judge_batch(asker, sentences, b) for b in in_batches(readable, _SOURCES_PER_CALL)):
        verdicts |= judged
    return verdicts
