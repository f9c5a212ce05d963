"""From a manuscript to the text of `manuscript.md`, which reads back as exactly that manuscript."""

import json
from collections.abc import Sequence
from pathlib import Path

from arc_jupyter.paper.source.front_matter import dump_yaml, write_front_matter
from arc_jupyter.paper.source.parts import TITLE, BadManuscript, Part, named_parts, words_of
from arc_jupyter.paper.source.reading import ManuscriptSource, blocks_in, parts_in
from arc_jupyter.schema.figures import FigureSpec, ImportedFigure, TableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section


def write_source(manuscript: Manuscript, earlier: ManuscriptSource | None = None) -> str:
    """What is the same as in `earlier` keeps its spelling."""
    had, raw = (named_parts(earlier.manuscript), earlier.raw) if earlier else ({}, {})
    blocks = [
        raw[name] if name in raw and had[name] == part else part_text(name, part)
        for name, part in named_parts(manuscript).items()
        if name != TITLE
    ]
    front = write_front_matter(manuscript.title, manuscript.front, earlier.front_matter if earlier else "")
    return "\n\n".join([f"---\n{front}---", *blocks]) + "\n"


def part_text(name: str, part: Part | None) -> str:
    """A part as the file spells it; empty for one that is not there."""
    if part is None or name == TITLE:
        return words_of(part)
    if isinstance(part, Section):
        heading, text = part.heading, part.text
        marks = [mark for mark, is_set in (("appendix", part.appendix), ("locked", part.locked)) if is_set]
    else:
        heading, marks, text = ("Abstract", [], part) if isinstance(part, str) else (name, [], _write_spec(part))
    plain = _write_block(heading, marks, text)
    if _reads_back(name, plain, part):
        return plain
    heading = json.dumps(heading, ensure_ascii=False) if isinstance(part, Section) else heading
    return _write_block(heading, [*marks, "quoted"], text)


def read_part(name: str, text: str, root: Path) -> Part | None:
    """The reverse of `part_text`."""
    if not text or name == TITLE:
        return text or None
    return next(parts_in(next(blocks_in(text.split("\n"), 1)), root))[1]


def _reads_back(name: str, text: str, part: Part) -> bool:
    """A spec's YAML always does, so its caption decides."""
    try:
        read = read_part(name, text, Path.cwd())
    except (BadManuscript, StopIteration):
        return False
    return read == part if isinstance(part, str | Section) else words_of(read) == part.caption


def _write_spec(spec: TableSpec | FigureSpec) -> str:
    """The caption and the spec, without whatever is as by default."""
    values = spec.model_dump(mode="json", exclude_defaults=True, exclude={"id", "kind", "caption"})
    if isinstance(spec, ImportedFigure):
        values["file"] = spec.file.path
    is_nested = any(isinstance(value, list | dict) for value in values.values())
    text = dump_yaml({"kind": spec.kind, **values}, flow=None if is_nested else False)
    return f"{spec.caption}\n\n```yaml\n{text}```"


def _write_block(heading: str, marks: Sequence[str], text: str) -> str:
    """A text that would not be read back as it is, as one with a `##` heading of its own, is set as a quotation."""
    if "quoted" in marks:
        text = "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))
    marked = f" {{{' '.join(f'.{mark}' for mark in marks)}}}" if marks else ""
    return f"## {heading}{marked}\n\n{text}"
