"""The work under review, and what a reviewer may read of it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest
from arc_jupyter.literature.text import one_line, words
from arc_jupyter.models.specs import reviewer_may_read_own_code
from arc_jupyter.paper.document import Document, exhibits_of
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.markup import fill
from arc_jupyter.paper.reading.latex_files import without_latex_comments
from arc_jupyter.privacy.code import may_review, without_secrets
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.results import ExecutedNotebook
from arc_jupyter.schema.review import ReviewScope
from arc_jupyter.sentences import sentence_spans
from arc_jupyter.settings import Settings
from arc_jupyter.skills.results_listing import results_excerpt

LEDGER_HEADING, CAPTION = "Claim ledger", "Caption of "
MOST_CODE = 150_000
_MAGIC = re.compile(r"^([ \t]*)(?=%%?[a-z]|![a-z])", re.MULTILINE)
_HEADING = re.compile(r"^(?:#{1,2} +(.+)|\\section\*?\{(.+?)\}|\\begin\{(abstract)\})", re.MULTILINE)
_NOT_METHOD = re.compile(
    r"^title|^heading of|^caption of|abstract|opening|introduction|related|background|result|discussion|conclusion"
    r"|limitation|references",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sentence:
    number: int
    section: int
    """Its place in the list of sections."""
    heading: str
    start: int
    text: str


def sentences_of(sections: Sequence[Section]) -> list[Sentence]:
    spans = ((place, section.heading, *span) for place, section in enumerate(sections) for span in _spans(section))
    return [Sentence(number, *span) for number, span in enumerate(spans, 1)]


def _spans(section: Section) -> Iterator[tuple[int, str]]:
    """In a LaTeX file a comment ends a sentence and is none, so that no edit starts or ends inside one."""
    is_latex = section.heading.lower().endswith(".tex")
    for start, sentence in sentence_spans(without_latex_comments(section.text, "\n") if is_latex else section.text):
        yield start, section.text[start : start + len(sentence)]


def is_quoted(quote: str, text: str) -> bool:
    """By its words: a replayed study fills in its own last digits."""

    def letters(passage: str) -> str:
        return re.sub(r"\d", "", "".join(words(passage)))

    if wanted := letters(quote):
        return wanted in letters(text)
    return bool(quote.strip()) and one_line(quote) in one_line(text)


def is_about_method(heading: str) -> bool:
    return not _NOT_METHOD.search(heading)


def sections_of(manuscript: Manuscript) -> list[Section]:
    """The abstract first. The ledger is left out, since it holds verdicts and only code writes it."""
    written = [section for section in manuscript.sections if section.heading != LEDGER_HEADING]
    return [Section(heading="Abstract", text=manuscript.abstract), *written]


def with_sections(manuscript: Manuscript, sections: Sequence[Section]) -> Manuscript:
    """The reverse of `sections_of`."""
    return manuscript.model_copy(update={"abstract": sections[0].text, "sections": list(sections[1:])})


def captions_of(manuscript: Manuscript) -> list[Section]:
    return [Section(heading=CAPTION + name, text=spec.caption) for name, spec in exhibits_of(manuscript).items()]


def scope_of(settings: Settings) -> ReviewScope:
    return "repository" if settings.review_difficulty == "nightmare" else settings.review_scope


@dataclass(frozen=True)
class Code:
    files: Sequence[SourceFile] = ()
    own: Collection[str] = ()
    """Paths of the files that are the user's, and not a model's."""

    def with_cells(self, notebooks: Sequence[ExecutedNotebook]) -> "Code":
        """A file for each code cell, so that a finding names its cell, and one for each local module."""
        files, own = list(self.files), set(self.own)
        for notebook in notebooks:
            cells = {
                f"cell_{number}.py": (_MAGIC.sub(r"\1pass  # ", cell.source), cell.author)
                for number, cell in enumerate(notebook.cells, 1)
                if cell.kind == "code" and cell.source.strip()
            }
            for path, (text, author) in (
                cells | {path: (text, "user") for path, text in notebook.modules.items()}
            ).items():
                files.append(SourceFile(path=f"{notebook.name}/{path}", text=text))
                if author == "user":
                    own.add(files[-1].path)
        return Code(files, own)

    def shareable(self, settings: Settings, *, own: bool = True) -> list[SourceFile]:
        """Without secrets, and without the user's files unless the reviewer is local or the user consents."""
        own = own and reviewer_may_read_own_code(settings)
        allowed = (file for file in self.files if own or file.path not in self.own)
        return [without_secrets(file) for file in allowed if may_review(file, settings)]


def _notebooks_behind(manuscript: Manuscript, registry: Registry) -> list[ExecutedNotebook]:
    """A notebook of the user's that the paper does not draw on is nobody else's business."""
    named = set(
        re.findall(
            r'(?:\{\{\s*(?:(?:table|figure)\s*:\s*)?|:")(\w+)(?=\s*\}|[.:"])', manuscript.model_dump_json().lower()
        )
    )
    return [
        notebook
        for notebook in registry.notebooks
        if named & set(notebook.names) or all(cell.author == "model" for cell in notebook.cells if cell.kind == "code")
    ]


def listing(files: Sequence[SourceFile]) -> str:
    """With line numbers. Files past `MOST_CODE` characters are only named."""
    parts, room = [], MOST_CODE
    for file in sorted(files, key=lambda file: not file.path.endswith(".py")):
        if len(file.text) > room:
            parts.append(f"# file: {file.path} (not shown, for its length)")
            continue
        room -= len(file.text)
        lines = (f"{number} {line}" for number, line in enumerate(file.text.split("\n"), 1) if line.strip())
        parts.append("\n".join([f"# file: {file.path}", *lines]))
    return "\n\n".join(parts)


@dataclass(frozen=True)
class Submission:
    """Only artifacts: there is no place here for a summary, a verdict or a list of changes."""

    sections: Sequence[Section]
    printed: str
    """The paper as a reader gets it."""
    registry: Registry | None = None
    code: Code = Code()
    has_references: bool = False
    """True if the sections give results as registry references."""
    captions: Sequence[Section] = ()
    """Those that stand outside the sections."""

    @classmethod
    def of_manuscript(cls, manuscript: Manuscript, registry: Registry | None, root: Path, code: Code) -> "Submission":
        sections = sections_of(manuscript)
        printed = MarkdownWriter(Document(with_sections(manuscript, sections), registry, root)).source("")
        code = code.with_cells(_notebooks_behind(manuscript, registry)) if registry else code
        return cls(sections, printed, registry, code, has_references=True, captions=captions_of(manuscript))

    @classmethod
    def of_text(cls, text: str, registry: Registry | None, code: Code) -> "Submission":
        """A user's Markdown or LaTeX. Each section's text starts with its own heading."""
        starts = {0: "Opening"} | {m.start(): (m[1] or m[2] or m[3]).strip() or "-" for m in _HEADING.finditer(text)}
        pieces = zip(starts.values(), starts, [*list(starts)[1:], len(text)], strict=True)
        sections = [Section(heading=name, text=text[a:b]) for name, a, b in pieces if text[a:b].strip()]
        return cls(sections, text, registry, code)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return sentences_of(self.sections)

    def shown(self, source: str) -> str:
        return fill(source, self.registry) if self.has_references and self.registry else source

    @cached_property
    def results(self) -> dict[str, object]:
        """The measurements and the configuration."""
        return self.results_behind(None)

    def results_behind(self, keys: Collection[str] | None) -> dict[str, object]:
        if self.registry is None:
            return {}
        results = results_excerpt(self.registry, keys)
        if (trials := self.registry.trials) is None:
            return {"results": results}
        plan = trials.plan
        data = {dataset.label: f"{dataset.origin} {dataset.location}".strip() for dataset in plan.datasets}
        return {
            "results": results,
            "configuration": {"seeds": plan.seeds, "data": data if self.code.files else None},
        }

    def material(self, settings: Settings) -> dict[str, object]:
        """What a reviewer reads under the settings' scope."""
        scope = scope_of(settings)
        if scope == "document":
            return {"paper": self.printed}
        files = self.code.shareable(settings, own=scope == "repository")
        return {"code": listing(files), **self.results, "paper": self.printed}

    @cached_property
    def _hashes(self) -> dict[str, str]:
        registry = self.registry or Registry()
        swept = [registry.trials.to_csv(), registry.trials.plan] if registry.trials else []
        return {
            "paper": digest(self.printed),
            "results": digest(*swept, *([registry.content_hash] if registry.results else [])),
            "code": digest(self.code.files),
        }

    def hashes(self, *names: str) -> dict[str, str]:
        """Of `paper`, `results` or `code`."""
        return {name: self._hashes[name] for name in names}
