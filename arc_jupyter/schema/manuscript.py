"""The manuscript, which is Markdown whose results are references into the registry, and who wrote what in it."""

from difflib import unified_diff

from arc_jupyter.schema.base import Record, StoredFile, Text
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Paper
from arc_jupyter.sentences import sentence_spans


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


class Suggestion(Record):
    """A change to one part of `manuscript.md`, which waits for its author's answer."""

    id: int
    part: str
    """`title`, `abstract`, `section:HEADING`, `table:ID` or `figure:ID`."""
    by: str
    """A stage or a co-author."""
    before: str
    """The part as the file had it. Empty for a new part."""
    after: str
    """Empty to remove the part."""
    follows: str = ""
    """For a new part, the one before it."""

    @property
    def diff(self) -> str:
        """A line for each sentence, marked with - if it goes and with + if it comes."""
        before, after = (
            [sentence for line in text.split("\n") for _, sentence in sentence_spans(line)]
            for text in (self.before, self.after)
        )
        lines = unified_diff(before, after, "yours", self.by, n=1, lineterm="")
        return "\n".join("@@" if line.startswith("@@") else line for line in lines)


class Exported(Record):
    """What `paper/` was last built from."""

    source: str
    """A hash of the manuscript."""
    files: list[StoredFile]
    formats: list[str] = []
    drawings: dict[str, str] = {}
    """The key of each figure, by its id, so that a change of wording draws none again."""


class Authorship(Record):
    base: Manuscript
    """The file as the study last saw it. Whatever differs is a person's new work."""
    parts: list[str] = []
    """Those that a person wrote, changed, locked or removed."""
    renamed: dict[str, str] = {}
    """A section's name now, by each name that it had before."""
    ordered: bool = False
    """A person chose the order of the sections."""
    edited_in_file: bool = False
    """Not all edits came through decisions, which a recording holds."""
    sentences: list[str] = []
    """Those that a person typed."""
    declined: list[str] = []
    """Hashes of versions of parts that were replaced or refused, and are not suggested again."""
    suggestions: list[Suggestion] = []
    last_suggestion: int = 0
    edits: list[str] = []
    """The attempts that were a person's edits of a stage, and are already in the file."""
    settings: FrontMatter = FrontMatter()
    """As last copied to the front matter."""
    readings: list[Reading] = []
    """Of sentences that were read on request."""
    exported: Exported | None = None
