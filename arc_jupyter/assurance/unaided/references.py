"""A manuscript's `{{references}}`, looked up in the results."""

import re
from collections.abc import Callable, Iterator, Sequence

from arc_jupyter.assurance.claims.passages import Passage
from arc_jupyter.assurance.unaided.remarks import Remark
from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.trials.references import UnknownReference

_KEY = re.compile(r"\{\{\s*(\w[^\s{}]*\.[^\s{}]+)\s*\}\}")


def references(paper: Sequence[Passage], printed: Callable[[str], str]) -> Iterator[Remark]:
    """`printed` gives a key's value, or raises UnknownReference."""
    for passage in paper:
        for match in _KEY.finditer(passage.text):
            span = range(*match.span())
            try:
                value = printed(match[1])
            except UnknownReference as error:
                yield Remark(passage, span, "reference", error.message)
            except ArcError as error:
                yield Remark(passage, span, "reference", error.message, verdict="unverifiable")
            else:
                yield Remark(passage, span, "reference", "The results hold this key.", value, "supported")
