"""What a reader made of a text. It is stored, so that code can judge the text again with no model."""

from typing import Literal

from arc_jupyter.schema.base import Record

Aside = Literal["label", "given", "other_work", "method", "figure", "other_test", "no_data"]


class Query(Record):
    sql: str
    position: int = 0
    """The column of the answer that belongs to the claim."""
    relation: Literal["=", "~", "<", ">"] = "="
    """How the text's words set the value against the number."""
    can_refute: bool = True
    """False if it runs a statistical test that the text does not name."""
    matched: bool = False
    """It agreed with the text when it was written, so a later disagreement is no fault of the translation."""


class Claim(Record):
    """One printed number, or one statement in words."""

    quote: str
    numeral: int | None = None
    """Its place among the passage's numerals, which holds when new results change the digits."""
    queries: list[Query] = []
    """Independent translations."""
    aside: Aside | None = None
    """Why no query can check it."""
    fault: str = ""
    """Why the reader's query was of no use."""


class Opinion(Record):
    """On a sentence that no query can settle, such as one about a figure or the method."""

    objection: str = ""
    """Empty if the sentence holds."""
    basis: str
    """A hash of the results and figures that it was held against."""


class Reading(Record):
    """The claims of one sentence, heading or table row."""

    passage: str
    """A hash of its source."""
    claims: list[Claim] = []
    opinion: Opinion | None = None
    by_author: bool = False
    """A person typed it and answers for it, so only a result that contradicts it stands in its way."""


class Readings(Record):
    readings: list[Reading]
