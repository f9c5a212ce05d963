"""The manuscript: Markdown whose results are references into the registry."""

from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Paper


class Section(Record):
    heading: Text
    text: Text
    """Markdown, without the section's own heading."""
    appendix: bool = False
    locked: bool = False
    """Set by a person: no model may change it."""


class FrontMatter(Record):
    """What only a person gives. Empty items are left to the settings."""

    authors: list[Text] = []
    affiliations: list[Text] = []
    keywords: list[Text] = []
    venue: str = ""


class Manuscript(Record):
    title: Text
    abstract: Text
    sections: list[Section]
    tables: list[TableSpec] = []
    figures: list[FigureSpec] = []
    bibliography: list[Paper] = []
    """What may be cited. Exports list only what is."""
    disclosure: str = ""
    """Written by code: that the paper is machine-drafted, and how it came about."""
    front: FrontMatter = FrontMatter()
