"""A manuscript laid out: sections numbered, exhibits placed and citations ordered, the same for every format."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, pairwise
from pathlib import Path
from string import ascii_uppercase

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.bibliography import alphabetical, cited_years
from arc_jupyter.paper.markup import label_name, parse
from arc_jupyter.paper.problems import markup_problems, registered_names
from arc_jupyter.paper.registered import as_exhibit, printed_caption
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Paper
from arc_jupyter.schema.manuscript import Manuscript, Section

Blocks = list[SyntaxTreeNode]

_ACKNOWLEDGEMENTS = re.compile(r"acknowledge?ments?\b|funding(?: statement| information| sources?)?\Z", re.IGNORECASE)


class Unprintable(ArcError):
    """A manuscript names something that does not exist, or holds a formula that cannot be set."""


@dataclass(frozen=True)
class Exhibit:
    spec: TableSpec | FigureSpec
    kind: str
    number: str
    """Such as 2, or S1 in the supplement."""
    caption: str

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.spec.id}"

    @property
    def label(self) -> str:
        return f"{self.kind.title()} {self.number}"


@dataclass(frozen=True)
class PrintedSection:
    heading: str
    number: str
    """Empty for the supplement and for acknowledgements."""
    appendix: bool
    blocks: Blocks


def blocks_of(text: str) -> Blocks:
    return SyntaxTreeNode(parse(text)).children


def exhibit_name(spec: TableSpec | FigureSpec) -> str:
    return f"{'table' if isinstance(spec, TableSpec) else 'figure'}:{spec.id}"


def exhibits_of(manuscript: Manuscript) -> dict[str, TableSpec | FigureSpec]:
    return {exhibit_name(spec): spec for spec in (*manuscript.tables, *manuscript.figures)}


def with_exhibits(manuscript: Manuscript, specs: Sequence[TableSpec | FigureSpec]) -> Manuscript:
    tables = [spec for spec in specs if isinstance(spec, TableSpec)]
    figures = [spec for spec in specs if not isinstance(spec, TableSpec)]
    return manuscript.model_copy(update={"tables": tables, "figures": figures})


def require_printable(
    texts: Sequence[tuple[str, str]],
    registry: Registry | None,
    papers: Sequence[Paper],
    exhibits: Sequence[str],
    labels: Mapping[str, str] | None = None,
) -> None:
    """Raise `Unprintable` with every fault of the texts, each of which comes with the name of its place."""
    citable = {paper.key for paper in papers}
    problems = [
        f"{place}: {problem}"
        for place, text in texts
        for problem in markup_problems(text, registry=registry, citable=citable, exhibits=exhibits, labels=labels)
    ]
    if problems:
        raise Unprintable("\n".join(problems), "Correct the text, then export again.")


class Document:
    def __init__(
        self, manuscript: Manuscript, registry: Registry | None, root: Path, *, author_year: bool = False
    ) -> None:
        self.manuscript = manuscript
        self.registry = registry
        self.root = root
        self._specs = exhibits_of(manuscript)
        self.abstract = blocks_of(manuscript.abstract)
        if sum(section.appendix for section in manuscript.sections) > len(ascii_uppercase):
            raise Unprintable("A paper can have at most 26 appendices.", "Merge some of them.")
        self.parts = [
            PrintedSection(section.heading, number, section.appendix, blocks_of(section.text))
            for section, number in numbered(manuscript.sections)
        ]
        self.labels = labels_of(manuscript)
        self._adopt_registered()
        self._place_exhibits()
        self.exhibits = self._number_exhibits()
        self.papers = {paper.key: paper for paper in manuscript.bibliography}
        self.author_year = author_year
        self.cited = {
            key: number for number, key in enumerate(dict.fromkeys(self._citations()), 1) if key in self.papers
        }
        self.years = cited_years(self.bibliography) if author_year else {}

    @property
    def bibliography(self) -> list[Paper]:
        papers = [self.papers[key] for key in self.cited]
        return sorted(papers, key=alphabetical) if self.author_year else papers

    def check(self) -> None:
        manuscript = self.manuscript
        texts = [("Title", manuscript.title), ("Abstract", manuscript.abstract)]
        texts += [
            (section.heading, text) for section in manuscript.sections for text in (section.heading, section.text)
        ]
        texts += [(f"Caption of {name}", spec.caption) for name, spec in self._specs.items()]
        require_printable(texts, self.registry, manuscript.bibliography, list(self._specs), self.labels)

    def _adopt_registered(self) -> None:
        """A registered table or figure that the text or a caption names needs no spec."""
        registry, registered = self.registry, registered_names(self.registry)
        captions = [block for spec in self._specs.values() for block in blocks_of(spec.caption)]
        blocks = [*self.abstract, *(block for part in self.parts for block in part.blocks), *captions]
        for block in blocks:
            for name in (node.content for node in block.walk() if node.type in ("exhibit", "exhibit_block")):
                if registry and name in registered and name not in self._specs:
                    self._specs[name] = as_exhibit(registry.results[name.partition(":")[2]], registry)
                    blocks += blocks_of(self._specs[name].caption)

    def _place_exhibits(self) -> None:
        """Leave each exhibit once: where first placed, else after its first mention, else after the other exhibits."""
        supplement = [name for name, spec in self._specs.items() if getattr(spec, "supplement", False)]
        named = [
            node.content
            for part in self.parts
            for block in part.blocks
            for node in block.walk()
            if node.type.startswith("exhibit")
        ]
        supplement.sort(key=[*named, *supplement].index)
        waiting = {name: spec for name, spec in self._specs.items() if name not in supplement}
        for part in self.parts:
            part.blocks[:] = [
                block
                for block in part.blocks
                if block.type != "exhibit_block" or block.content not in self._specs or _claim(waiting, block.content)
            ]
        for part in self.parts:
            part.blocks[:] = [placed for block in part.blocks for placed in _with_mentioned(block, waiting)]
        body = [part for part in self.parts if part.number and not part.appendix] or self.parts
        showing = [part for part in body if any(block.type == "exhibit_block" for block in part.blocks)]
        if waiting and not body:
            raise Unprintable("The paper has tables or figures but no section to hold them.", "Add a section.")
        for name in waiting:
            (showing or body)[-1].blocks.append(_placement(name))
        if supplement:
            self.parts.append(PrintedSection("Supplementary material", "", True, list(map(_placement, supplement))))

    def _number_exhibits(self) -> dict[str, Exhibit]:
        counts: Counter[tuple[str, str]] = Counter()
        exhibits = {}
        for part in self.parts:
            for name in (block.content for block in part.blocks if block.type == "exhibit_block"):
                if spec := self._specs.get(name):
                    kind, prefix = name.partition(":")[0], "S" if part.appendix and not part.number else ""
                    counts[kind, prefix] += 1
                    number = f"{prefix}{counts[kind, prefix]}"
                    exhibits[name] = Exhibit(spec, kind, number, printed_caption(spec, self.registry))
        return exhibits

    def _citations(self) -> Iterator[str]:
        blocks = blocks_of(self.manuscript.title) + self.abstract
        for part in self.parts:
            blocks += blocks_of(part.heading)
            for block in part.blocks:
                placed = block.type == "exhibit_block" and block.content in self._specs
                blocks += blocks_of(self._specs[block.content].caption) if placed else [block]
        return (
            key for block in blocks for node in block.walk() if node.type == "citation" for key in node.meta["keys"]
        )


def _placement(name: str) -> SyntaxTreeNode:
    return SyntaxTreeNode([Token("exhibit_block", "", 0, content=name, block=True)], create_root=False)


def _claim(waiting: dict[str, TableSpec | FigureSpec], name: str) -> bool:
    """True only the first time."""
    return waiting.pop(name, None) is not None


def _with_mentioned(block: SyntaxTreeNode, waiting: dict[str, TableSpec | FigureSpec]) -> Blocks:
    mentioned = [node.content for node in block.walk() if node.type == "exhibit"]
    return [block, *(_placement(name) for name in mentioned if _claim(waiting, name))]


def is_acknowledgements(section: Section) -> bool:
    """Funding is one too: it has no number, and a grant names its holder."""
    return not section.appendix and _ACKNOWLEDGEMENTS.match(section.heading) is not None


def numbered(sections: Sequence[Section]) -> Iterator[tuple[Section, str]]:
    """In the order of printing. Acknowledgements have no number, and appendices have letters."""
    numbers = count(1)
    for section in (section for section in sections if not section.appendix):
        yield section, "" if is_acknowledgements(section) else str(next(numbers))
    yield from zip((section for section in sections if section.appendix), ascii_uppercase, strict=False)


@lru_cache(maxsize=256)
def _tokens(text: str) -> list[Token]:
    """Kept, since each part is checked against the labels of all."""
    return parse(text)


def labels_of(manuscript: Manuscript) -> dict[str, str]:
    """The number of each `equation:NAME` and `section:HEADING`. It is empty where two have one name."""
    found, equations = [], count(1)
    opening = Section.model_construct(heading="", text=manuscript.abstract)
    for section, number in ((opening, ""), *numbered(manuscript.sections)):
        subsections = count(1)
        if number:
            found.append((label_name("section", section.heading), number))
        tokens = _tokens(section.text)
        found += [(token.info, str(next(equations))) for token in tokens if token.type == "math_block" and token.info]
        found += [
            (label_name("section", heading.content), f"{number}.{next(subsections)}")
            for token, heading in pairwise(tokens)
            if number and token.type == "heading_open" and token.tag <= "h3"
        ]
    uses = Counter(name for name, _ in found)
    return {name: number if uses[name] == 1 else "" for name, number in found}
