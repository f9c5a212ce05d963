"""The Word file for co-authors, and what they send back as a changed manuscript."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from rapidfuzz.distance import Indel

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.files import digest, read_record, write_whole
from arc_jupyter.paper.document import Document, Exhibit, numbered
from arc_jupyter.paper.figures import TALLEST, Picture
from arc_jupyter.paper.grids import Grid
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.pandoc import PandocFailed, run_pandoc, word_as_markdown
from arc_jupyter.paper.source.parts import (
    ABSTRACT,
    SECTION,
    TITLE,
    Part,
    name_of,
    named_parts,
    with_named_parts,
    words_of,
)
from arc_jupyter.paper.source.reading import blocks_in, parts_in
from arc_jupyter.paper.source.writing import part_text
from arc_jupyter.paper.word_changes import REFERENCE, carry_over
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.manuscript import Manuscript, Section

TABLE_NOTE = "Note."
_DIALECT = "commonmark+pipe_tables+tex_math_dollars+footnotes+attributes-raw_html"
_WIDEST = 420
"""Points between the margins."""

SENT = "sent"
_LEAST_LIKENESS = 0.3
_HEADING = re.compile(r"(#+) (?:(?:\d+|[A-Z])(?:\.\d+)? (?=\S))?(.*)")
_CAPTION = re.compile(r"\*\*((?:Table|Figure) S?\d+)\.\*\*(.*)")
_PLACEMENT = re.compile(r"(?m)^(?:[ \t]*\{\{\s*(?:table|figure)\s*:[^{}]+\}\})+[ \t]*$")


class WordWriter(MarkdownWriter):
    def __init__(self, document: Document, pictures: Mapping[str, Picture]) -> None:
        super().__init__(document)
        self.pictures = pictures

    def docx(self, byline: str, images: Mapping[str, bytes]) -> bytes:
        """`images` are the figures as PNG, by their paths."""
        arguments = (f"--from={_DIALECT}", "--shift-heading-level-by=-1", "--to=docx", "--output=-")
        with TemporaryDirectory() as folder:
            for name, content in images.items():
                write_whole(Path(folder, name), content)
            try:
                return run_pandoc(*arguments, source=self.source(byline).encode(), folder=Path(folder))
            except PandocFailed as error:
                raise ArcError(f"pandoc could not write the Word file. {error}", "Use pandoc 2.17 or later.") from None

    def escape(self, text: str) -> str:
        """Before a link, "!" would have pandoc fetch the address as a picture."""
        return re.sub(r"[!{\[\]]", r"\\\g<0>", super().escape(text))

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        return super().table(grid, exhibit, f"*{TABLE_NOTE}* {note}" if note else "")

    def figure(self, exhibit: Exhibit) -> str:
        picture = self.pictures[exhibit.name]
        points = min(picture.width, _WIDEST, picture.width * TALLEST / picture.height)
        return f"![](figures/{exhibit.spec.id}.png){{width={points / 72:.2f}in}}\n\n{self.caption(exhibit)}\n\n"


class SentPaper(Record):
    """What a Word file was made from. The manuscript and the results may have changed by the time it returns."""

    manuscript: Manuscript
    text: str
    """The file, read back unedited."""
    printed: dict[str, str]
    """The text of each reference."""
    exhibits: dict[str, str]
    """Their names, by their labels."""


@dataclass
class _Printed:
    """A Word file's paragraphs, by where in the source they come from."""

    title: str = ""
    body: list[str] = field(default_factory=list)
    captions: dict[str, str] = field(default_factory=dict)
    generated: list[str] = field(default_factory=list)


def remember_sent(document: Document, docx: bytes) -> None:
    manuscript = document.manuscript.model_copy(update={"bibliography": []})
    writer = _PlainWriter(document)
    used = {found[0] for part in named_parts(manuscript).values() for found in REFERENCE.finditer(words_of(part))}
    sent = SentPaper(
        manuscript=manuscript,
        text=word_as_markdown(docx),
        printed={reference: writer.printed(reference) for reference in sorted(used)},
        exhibits={exhibit.label: name for name, exhibit in document.exhibits.items()},
    )
    write_whole(document.root / SENT / f"{digest(sent)[:12]}.json", sent)


def read_returned(path: Path, root: Path) -> tuple[Manuscript, Manuscript, list[str]]:
    """The version that was sent, the co-author's, and a note on each change that has no place in the source."""
    text = word_as_markdown(path)
    sent = _origin(text, path, root)
    headings = {words for part in sent.manuscript.sections for words in _headings(part)}
    before, after = _sorted_out(sent.text, headings), _sorted_out(text, headings)
    notes = [
        f"A table, the title block or the references: “{line[:200]}”"
        for line in _new(before.generated, after.generated)
    ]

    def changed(source: str, old: str, new: str) -> str:
        # Nothing is printed where an exhibit is placed, so the line is hidden as a comment is.
        hidden = _PLACEMENT.sub(r"<!--\g<0>-->", source)
        merged, unplaced = carry_over(hidden, old, new, sent.printed)
        notes.extend(unplaced)
        placed = re.sub(
            r"\s*<!--([^<>\n]*\}\}[ \t]*)-->\s*",
            lambda m: f"\n\n{m[1]}\n\n" if _PLACEMENT.fullmatch(m[1]) else m[0],
            merged,
        )
        return source if merged == hidden else placed.strip()

    was = named_parts(sent.manuscript)
    parts: dict[str, Part] = {TITLE: changed(sent.manuscript.title, before.title, after.title) or was[TITLE]}
    in_order: list[Part] = [sent.manuscript.abstract, *(section for section, _ in numbered(sent.manuscript.sections))]
    body = "\n\n".join(part_text(ABSTRACT if isinstance(part, str) else SECTION, part) for part in in_order)
    for block in blocks_in(changed(body, "\n\n".join(before.body), "\n\n".join(after.body)).split("\n"), 1):
        if "".join(block.lines).strip():
            part = next(parts_in(block, root))[1]
            name = ABSTRACT if isinstance(part, str) else name_of(part, parts)
            parts[name] = was[name] if _spaced(was.get(name)) == _spaced(part) else part
    parts.setdefault(ABSTRACT, was[ABSTRACT])
    parts |= {name: part for name, part in was.items() if not isinstance(part, str | Section)}
    for label, name in sent.exhibits.items():
        old, new, spec = before.captions.get(label, ""), after.captions.get(label, ""), was.get(name)
        if new and spec and not isinstance(spec, str | Section):
            parts[name] = spec.model_copy(update={"caption": changed(spec.caption, old, new) or spec.caption})
        elif old != new:
            notes.append(f"The caption of {label} " + (f"became “{new}”" if new else "was removed"))
    return sent.manuscript, with_named_parts(sent.manuscript, parts), notes


class _PlainWriter(MarkdownWriter):
    def escape(self, text: str) -> str:
        return text.replace("\xa0", " ")

    def printed(self, reference: str) -> str:
        """Itself, if it only looks like a reference, as in code."""
        try:
            return self.line(reference)
        except (ArcError, KeyError):
            return reference


def _origin(text: str, path: Path, root: Path) -> SentPaper:
    """Found by likeness, since a mark in the file would not outlast every word processor."""
    versions = [read_record(file, SentPaper) for file in sorted((root / SENT).glob("*.json"))]
    likeness = [Indel.normalized_similarity(version.text.split(), text.split()) for version in versions]
    if max(likeness, default=0) < _LEAST_LIKENESS:
        raise BadInput(
            f"{path.name} is not a copy of a Word file that this study exported.",
            "Give your co-author the file from: arc export DIR --to docx",
        )
    return versions[likeness.index(max(likeness))]


def _headings(section: Section) -> list[str]:
    return [section.heading, *re.findall(r"(?m)^#+ +(.*\S)", section.text)]


def _sorted_out(text: str, headings: set[str]) -> _Printed:
    text = re.sub(r"<sup>(.*?)</sup>", r"${}^{\\text{\1}}$", text)
    title, *paragraphs = [one for one in text.strip().split("\n\n") if one.strip()] or [""]
    found, is_generated, previous = _Printed(title.strip("# ")), True, ""
    for paragraph in paragraphs:
        heading, caption = _HEADING.fullmatch(paragraph), _CAPTION.fullmatch(paragraph)
        if heading:
            whole = paragraph.lstrip("# ")
            is_generated = whole in ("References", "Supplementary material") and whole not in headings
            paragraph = f"#{heading[1]} {whole if whole in headings else heading[2]}"
        follows_table = previous.startswith("|") and paragraph.startswith(TABLE_NOTE)
        if caption:
            found.captions[caption[1]] = caption[2].strip()
        elif is_generated or follows_table or paragraph.startswith(("|", "**Keywords:**")):
            found.generated += paragraph.split("\n")
        else:
            found.body.append(paragraph)
        previous = paragraph
    return found


def _new(before: list[str], after: list[str]) -> list[str]:
    had, has = ({" ".join(line.replace("**", "").split()): line for line in lines} for lines in (before, after))
    return [has[line] for line in has if line not in had] or [f"removed {had[line]}" for line in had if line not in has]


def _spaced(part: Part | None) -> list[str]:
    return part_text(ABSTRACT, part).split()
