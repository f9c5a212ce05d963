"""What every reader produces: headings, paragraphs and tables of plain text that knows its source."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

# Private-use characters stand for what plain text cannot say.
CITATION = "\ue000"
BOLD = "\ue001"
FORMULA = "\ue002"
PRIVATE = re.compile("[\ue000-\ue00f]")


@dataclass(frozen=True)
class Traced:
    """Text, with the position in the document's sources of each character."""

    text: str = ""
    origins: list[int] = field(default_factory=list)

    @classmethod
    def at(cls, text: str, start: int) -> "Traced":
        return cls(text, list(range(start, start + len(text))))

    @classmethod
    def standing_for(cls, text: str, origin: int) -> "Traced":
        return cls(text, [origin] * len(text))

    @classmethod
    def join(cls, parts: Iterable["Traced"]) -> "Traced":
        listed = list(parts)
        return cls("".join(part.text for part in listed), [origin for part in listed for origin in part.origins])

    def __getitem__(self, span: slice) -> "Traced":
        return Traced(self.text[span], self.origins[span])

    def group(self, match: re.Match[str], group: int = 0) -> "Traced":
        return self[slice(*match.span(group))]

    def sub(self, pattern: re.Pattern[str], new: "str | Callable[[re.Match[str]], str | Traced]") -> "Traced":
        """As `re.sub`. New plain text takes the position of what it replaces."""
        parts, done = [], 0
        for match in pattern.finditer(self.text):
            put = new if isinstance(new, str) else new(match)
            traced = Traced.standing_for(put, self.origins[match.start()]) if isinstance(put, str) else put
            parts += [self[done : match.start()], traced]
            done = match.end()
        return Traced.join([*parts, self[done:]]) if parts else self

    def split(self, pattern: re.Pattern[str]) -> Iterator["Traced"]:
        done = 0
        for match in pattern.finditer(self.text):
            yield self[done : match.start()]
            done = match.end()
        yield self[done:]


@dataclass(frozen=True)
class Heading:
    level: int
    text: Traced


@dataclass(frozen=True)
class Paragraph:
    text: Traced
    caption: bool = False


@dataclass(frozen=True)
class ParsedTable:
    rows: list[list[Traced]]
    """A cell that spans columns stands in each of them."""
    caption: Traced = field(default_factory=Traced)
    """It is also a paragraph of the document."""


Block = Heading | Paragraph | ParsedTable


@dataclass(frozen=True)
class PaperSource:
    name: str
    """Empty for the main file; an included file's path, or a notebook's cell."""
    text: str
    start: int

    @cached_property
    def breaks(self) -> list[int]:
        return [match.end() for match in re.finditer("\n", self.text)]


@dataclass
class ParsedPaper:
    sources: list[PaperSource] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Of files that it names and that were not read."""

    def add_source(self, name: str, text: str) -> Traced:
        start = self.sources[-1].start + len(self.sources[-1].text) + 1 if self.sources else 0
        self.sources.append(PaperSource(name, text, start))
        return Traced.at(PRIVATE.sub(" ", text), start)

    def locate(self, origin: int) -> tuple[str, int]:
        """The source's name and the line in it, from 1."""
        source = self.sources[bisect_right(self.sources, origin, key=lambda source: source.start) - 1]
        return source.name, bisect_right(source.breaks, origin - source.start) + 1


def plain(text: str) -> str:
    """As a reader would quote it."""
    return " ".join(text.replace(CITATION, "[…]").replace(FORMULA, "…").replace(BOLD, "").split())
