"""Ordering texts by how well they answer a query, without a model."""

import math
from collections import Counter
from collections.abc import Sequence

from arc_jupyter.literature.text import STOP_WORDS, words
from arc_jupyter.schema.literature import Paper

_STEM_LETTERS = 5
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:_STEM_LETTERS] for word in words(text) if word not in STOP_WORDS]


def best_first(query: str, texts: Sequence[str]) -> list[int]:
    """The indices of `texts` by Okapi BM25 score. Ties keep their order."""
    wanted = set(_stems(query))
    documents = [_stems(text) for text in texts]
    counts = [Counter(stem for stem in document if stem in wanted) for document in documents]
    holders = Counter(stem for count in counts for stem in count)
    rarity = {stem: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for stem, n in holders.items()}
    total = max(1, sum(map(len, documents)))

    def score(index: int) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(documents[index]) * len(texts) / total)
        return sum(rarity[stem] * n / (n + damping) for stem, n in counts[index].items())

    return sorted(range(len(texts)), key=score, reverse=True)


def most_promising(papers: Sequence[Paper], query: str, limit: int) -> list[Paper]:
    order = best_first(query, [f"{paper.title} {paper.title} {paper.abstract} {paper.note}" for paper in papers])
    return [papers[index] for index in order[:limit]]
