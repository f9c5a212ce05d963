"""From outline to exported paper, talk and poster. Their text is Markdown, whose numbers are references."""

from typing import Literal

from pydantic import Field

from arc_jupyter.schema.base import Record, StoredFile, Text
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.literature import CitationCheck
from arc_jupyter.schema.manuscript import Manuscript


class OutlinedClaim(Record):
    claim: Text
    evidence: list[Text] = Field(min_length=1)
    """Registry references or citation keys."""


class OutlinedSection(Record):
    heading: Text
    kind: Literal["introduction", "related_work", "method", "results", "discussion", "conclusion"]
    purpose: Text
    words: int = Field(ge=50, le=2500)
    claims: list[OutlinedClaim] = []
    exhibits: list[str] = []
    """Ids of the tables and figures that stand in this section."""


class Outline(Record):
    title: Text
    sections: list[OutlinedSection] = Field(min_length=3, max_length=12)


class Finding(Record):
    """Code's verdict on one claim in a text."""

    line: int
    text: str
    verdict: Literal["supported", "unsupported", "unverifiable"]
    kind: str = ""
    claim: str = ""
    measured: str = ""
    explanation: str = ""
    section: str = ""
    file: str = ""
    query: str = ""


class Draft(Record):
    manuscript: Manuscript
    findings: list[Finding] = []
    readings: list[Reading] = []
    """The claims in its sentences, which code can judge again with no model."""


class CodeWrittenDraft(Draft):
    """Its sentences are tested once, with the code that writes them, so they need no reader."""


class Export(Record):
    files: list[StoredFile]
    pages: int
    words: int


class CitationReport(Record):
    checks: list[CitationCheck]
    files: list[StoredFile]


class Archive(Record):
    retrospective: list[str]
    lessons: list[str]
    bundle: StoredFile


class Slide(Record):
    heading: Text
    """The slide's point, as one short sentence."""
    text: str = ""
    """Markdown: at most five short bullets, or three beside an exhibit."""
    exhibit: str = ""
    """The id of a table or figure to show; empty for none."""


class Deck(Record):
    title: Text
    subtitle: str = ""
    slides: list[Slide] = Field(min_length=1, max_length=60)


class PosterBlock(Record):
    heading: Text
    text: str = ""
    """Markdown, at most 80 words."""
    exhibit: str = ""
    """The id of a table or figure to show; empty for none."""


class Poster(Record):
    title: Text
    takeaway: Text
    """The main finding, as one sentence."""
    blocks: list[PosterBlock] = Field(min_length=3, max_length=9)
    """In reading order; they are shared out over three columns."""
