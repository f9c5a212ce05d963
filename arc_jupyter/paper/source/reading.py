"""From the text of `manuscript.md` to a manuscript. Every error names its line."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, get_args

from pydantic import ValidationError

from arc_jupyter.journal.files import file_digest
from arc_jupyter.paper.markup import HEADING_LABEL, without_comments
from arc_jupyter.paper.source.front_matter import line_of_key, read_front_matter, read_yaml
from arc_jupyter.paper.source.parts import ABSTRACT, TITLE, Part, fault_at, name_of, with_named_parts
from arc_jupyter.paper.venues import PAGE_WIDTH
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.figures import FigureSpec, ImportedFigure, TableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section

_MOST_CHARACTERS = 2_000_000
_PAGE_IN_UNITS = {"%": 100, "in": PAGE_WIDTH, "cm": PAGE_WIDTH * 2.54, "mm": PAGE_WIDTH * 25.4, "px": PAGE_WIDTH * 96}
_WIDTH = re.compile(rf'"?(\d{{1,5}}(?:\.\d+)?)({"|".join(_PAGE_IN_UNITS)})?"?')
_LINE_END = re.compile(r"\r\n?")

_EXHIBIT_HEADING = re.compile(r"(table|figure):[ \t]*(\S+)")
_KINDS = {
    word: {kind: spec for spec in get_args(union) for kind in get_args(spec.model_fields["kind"].annotation)}
    for word, union in (("table", TableSpec), ("figure", FigureSpec))
}
_TELLING_KEYS = {"file": "imported", "plots": "plot", "table": "table", "nodes": "diagram"}

_MARKS = ("appendix", "locked", "quoted")
_HEADING = re.compile(r"#{1,2}[ \t]+(\S.*)")
_MARKED = re.compile(r"(.*\S)[ \t]*(?<!\{)\{((?: *\.[a-z]+)+) *\}")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
IMAGE = re.compile(
    r"!\[(?P<caption>(?:(?!!\[).)*)\]\(<?(?P<file>(?:[^<>()\n]|\([^<>()\n]*\))+?)>?\)"
    r"(?:\{(?:#(?:fig(?:ure)?[:-])?(?P<id>[\w-]+))?"
    r'(?: *(?:width=(?P<width>[^\s{}]++)|[\w-]+=(?:"[^"]*"|[^\s{}"]++)))* *\})?\s*',
    re.DOTALL,
)


@dataclass
class ManuscriptSource:
    """A manuscript, with no bibliography or disclosure, and how its file spells it."""

    manuscript: Manuscript
    text: str
    front_matter: str
    raw: dict[str, str] = field(default_factory=dict)
    """Each part's block, by name."""
    lines: dict[str, int] = field(default_factory=dict)
    """Where each part starts."""

    def line_of(self, name: str, words: str = "") -> int:
        """Where these words of a part stand, or else the part itself."""
        start = self.lines.get(name, 1)
        within = self.raw.get(name) or "\n".join(self.text.split("\n")[start - 1 :])
        return start + within.count("\n", 0, max(0, within.find(words)))


@dataclass(frozen=True)
class SourceBlock:
    line: int
    """Of its heading."""
    heading: str
    marks: frozenset[str]
    lines: Sequence[str]
    raw: str


def decoded(content: bytes) -> str:
    """As editors save it, on Windows too."""
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return _LINE_END.sub("\n", content.decode(encoding))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise fault_at(line, "The file is not saved as UTF-8.", "Save it with that encoding.") from None


def read_source(text: str, root: Path) -> ManuscriptSource:
    """`root` is the folder from which a figure's file is named."""
    if len(text) > _MOST_CHARACTERS:
        raise fault_at(1, f"The file has more than {_MOST_CHARACTERS:,} characters.", "Keep pictures in other files.")
    text = _LINE_END.sub("\n", text)
    lines = text.split("\n")
    rules = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    if len(rules) < 2 or any(line.strip() for line in lines[: rules[0]]):
        raise fault_at(1, "The front matter is missing.", "Start the file with three lines: ---, title: ..., ---.")
    front_matter = "".join(f"{line}\n" for line in lines[rules[0] + 1 : rules[1]])
    title, front = read_front_matter(front_matter)
    parts: dict[str, Part] = {TITLE: title}
    raw, starts = {}, {TITLE: line_of_key(TITLE, front_matter, rules[0] + 2)}
    for block in blocks_in(lines[rules[1] + 1 :], rules[1] + 2):
        found = list(parts_in(block, root))
        for line, part in found:
            name = ABSTRACT if isinstance(part, str) else name_of(part, parts)
            if name in parts:
                raise fault_at(line, f"{name} is already at line {starts[name]}.", "Remove or rename one of them.")
            parts[name], starts[name] = part, line
            if len(found) == 1:
                raw[name] = block.raw
    if ABSTRACT not in parts:
        raise fault_at(rules[1] + 2, "The paper has no abstract.", "Add a section headed: ## Abstract")
    frame = Manuscript(title=title, abstract=title, sections=[], front=front)
    return ManuscriptSource(with_named_parts(frame, parts), text, front_matter, raw, starts)


def outside_code(lines: Sequence[str], first_line: int) -> Iterator[tuple[int, str]]:
    """Each line that no fence or comment holds, with its index."""
    fence, opened = "", 0
    masked, end = without_comments("\n".join(lines), "\0"), 0
    for index, line in enumerate(lines):
        start, end = end, end + len(line) + 1
        if masked.startswith("\0", start):
            continue
        found = _FENCE.match(line)
        if fence:
            fence = "" if found and found[1].startswith(fence) and not line[found.end() :].strip() else fence
        elif found:
            fence, opened = found[1], index
        else:
            yield index, line
    if fence:
        raise fault_at(first_line + opened, "This block of code is never closed.", f"End it with a line of {fence}.")


def blocks_in(lines: Sequence[str], first_line: int) -> Iterator[SourceBlock]:
    starts = [index for index, line in outside_code(lines, first_line) if _HEADING.fullmatch(line)]
    for index, line in enumerate(lines[: starts[0] if starts else None]):
        if line.strip():
            raise fault_at(first_line + index, "This text is in no section.", "Put a heading above it: ## Heading")
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield _block(lines[start:end], first_line + start)


def _block(lines: Sequence[str], line: int) -> SourceBlock:
    heading, marks, body = lines[0].lstrip("#").strip(), frozenset[str](), lines[1:]
    heading = HEADING_LABEL.sub("", heading) or heading
    if marked := _MARKED.fullmatch(heading):
        heading, marks = marked[1], frozenset(re.findall(r"[a-z]+", marked[2]))
    if unknown := sorted(marks.difference(_MARKS)):
        raise fault_at(line, f"A heading cannot be marked .{unknown[0]}.", "Use {.appendix} or {.locked}.")
    if "quoted" in marks:
        body = [re.sub(r"\A> ?", "", each) for each in body]
    return SourceBlock(line, heading, marks, body, "\n".join(lines).strip())


def parts_in(block: SourceBlock, root: Path) -> Iterator[tuple[int, Part]]:
    """With their lines: the block's own part, then the figures that it places as images."""
    if exhibit := _EXHIBIT_HEADING.fullmatch(block.heading):
        yield block.line, _read_exhibit(block, exhibit[1], exhibit[2], root)
        return
    lines, figures = list(block.lines), []
    for index, line in outside_code(block.lines, block.line + 1) if "quoted" not in block.marks else ():
        if image := IMAGE.fullmatch(line):
            name, figure = _own_figure(image, root, block.line + 1 + index)
            figures.append((block.line + 1 + index, figure))
            lines[index] = f"{{{{figure:{name}}}}}"
    if not (text := "\n".join(lines).strip()):
        raise fault_at(block.line, f"{block.heading} has no text.", "Write some, or remove it. Subsections take ###.")
    if block.heading.casefold() == ABSTRACT:
        yield block.line, text
    else:
        marks = {mark: mark in block.marks for mark in ("appendix", "locked")}
        yield block.line, Section(heading=_unquoted(block).strip() or block.heading, text=text, **marks)
    yield from figures


def _unquoted(block: SourceBlock) -> str:
    """A section's own heading."""
    if "quoted" not in block.marks or not block.heading.startswith('"'):
        return block.heading
    try:
        return str(json.loads(block.heading))
    except ValueError:
        raise fault_at(block.line, "The quotes around this heading do not match.") from None


def image_file(image: re.Match[str]) -> str:
    """The path in a match of `IMAGE`, without its title."""
    return re.sub(r'\s+"[^"]*"\Z', "", image["file"]).replace("%20", " ")


def _own_figure(image: re.Match[str], root: Path, line: int) -> tuple[str, Part]:
    if not image["caption"].strip():
        raise fault_at(line, "This figure has no caption.", "Write it between the square brackets.")
    path = image_file(image)
    name = re.sub(r"[^a-z0-9]+", "_", (image["id"] or PurePosixPath(path).stem).lower()).strip("_")
    name = name if name[:1].isalpha() else f"figure_{name or line}"
    values = {"id": name, "caption": image["caption"], "file": _own_file(path, root, line)}
    return name, _validated(ImportedFigure, values | {"width": _percent(image["width"] or "100%", line)}, line)


def _percent(width: str, line: int) -> int:
    if not (match := _WIDTH.fullmatch(width)):
        raise fault_at(line, f"A figure cannot have the width {width}.", "Write it as in: {width=50%}")
    return min(100, round(100 * float(match[1]) / _PAGE_IN_UNITS[match[2] or "px"]))


def _own_file(name: str, root: Path, line: int) -> StoredFile:
    """A missing file has no hash. It stops the export, and not the reading."""
    path = Path(os.path.normpath(root / name.replace("\\", "/")))
    if not path.resolve().is_relative_to(root.resolve()) or not path.is_relative_to(root):
        raise fault_at(line, f"The figure {name} is outside the study.", "Copy it into the study's folder.")
    return StoredFile(path=path.relative_to(root).as_posix(), sha256=file_digest(path) if path.is_file() else "")


def _read_exhibit(block: SourceBlock, word: str, name: str, root: Path) -> TableSpec | FigureSpec:
    lines = "\n".join(block.lines).rstrip().split("\n")
    openers = [index for index, line in enumerate(lines) if re.fullmatch(r"```\s*(?:ya?ml)?\s*", line)][:-1]
    if openers and lines[-1].strip() != "```":
        raise fault_at(block.line + len(lines), "This text follows a spec.", "Put the caption above the spec.")
    end = openers[-1] if openers else len(lines)
    text, first_line = "\n".join(lines[end + 1 : -1]), block.line + end + 2
    if not (caption := "\n".join(lines[:end]).strip()):
        raise fault_at(block.line, f"The {word} {name} has no caption.", "Write it under the heading.")
    values = read_yaml(text, first_line)
    if word == "table" and not values:
        values["table"] = name
    kind = values.get("kind") or next((kind for key, kind in _TELLING_KEYS.items() if key in values), "registered")
    if not isinstance(kind, str) or kind not in _KINDS[word]:
        line = line_of_key("kind", text, first_line)
        raise fault_at(line, f"The {word} {name} needs a kind.", f"Choose from: {', '.join(_KINDS[word])}.")
    if isinstance(values.get("file"), str):
        values["file"] = _own_file(values["file"], root, line_of_key("file", text, first_line))
    return _validated(
        _KINDS[word][kind], values | {"id": name, "kind": kind, "caption": caption}, block.line, text, end
    )


def _validated(kind: Any, values: dict[str, Any], line: int, text: str = "", offset: int = 0) -> TableSpec | FigureSpec:
    """`text` is the spec's YAML, whose fence stands `offset` lines into the block at `line`."""
    try:
        spec: TableSpec | FigureSpec = kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    else:
        return spec
    keys = [key for key in problem["loc"] if isinstance(key, str)]
    if keys == ["id"]:
        raise fault_at(line, f"{values['id']!r} cannot name an exhibit.", "Use small letters, digits and underscores.")
    written = [key for key in keys if f"{key}:" in text]
    line = line_of_key(written[-1], text, line + offset + 2) if written else line
    raise fault_at(line, f"{'.'.join(map(str, problem['loc'])) or values['id']}: {problem['msg']}.")
