"""Markdown as blocks. markdown-it finds the blocks; inline marks are removed here, so that positions survive."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt

from arc_jupyter.paper.reading import latex
from arc_jupyter.paper.reading.blocks import (
    BOLD,
    CITATION,
    FORMULA,
    Block,
    Heading,
    Paragraph,
    ParsedTable,
    Traced,
)

MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".txt")

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n[\w-]+ *:.*?\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_ABSTRACT = re.compile(r"^abstract *:[ \t]*(?:[|>][-+]?\s*)?(.*(?:\n+[ \t].*)*\n)", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_HARD_SPACE = re.compile("\N{NO-BREAK SPACE}")
_CAPTION = re.compile(rf"[\s{BOLD}]*(?:(Table|Tab\.|Figure|Fig\.)\s*[A-Z]?[\dIVX]*\s*[.:—–|{BOLD}]|:\s)", re.IGNORECASE)
_MATHS = re.compile(r"(?<!\\)\$\$([^$]+)\$\$|(?<!\\)\$(?!\s)([^$]*[^$\s\\])\$(?!\d)")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*(?: \"[^\"]*\")?\)")
_MARKS: list[tuple[re.Pattern[str], str]] = [
    (re.compile(r"https?://[^\s<>]+"), FORMULA),
    (re.compile(r"\[[^\[\]@]{0,40}@[^\[\]]+\]|(?<!\w)@[^\W\d]\w*(?:[-:./+]\w+)*|\[\^\w+\]"), CITATION),
    (re.compile(r"(?<!\\)\*\*(?=[^\s*])|(?<![\w\\])__(?=[^\s_])|<(?:b|strong)>"), BOLD),
    (re.compile(r"<br ?/?>"), " "),
    (re.compile(r"\.<sup>[\d,–-]+</sup>"), f" {CITATION}."),
    (re.compile(r"<sup>"), "^"),
    (re.compile(r"(?<=[\d*])<sub>(?=\d*\.\d)"), "±"),
    (
        re.compile(r"\\?\*+|`+|(?<![\w\\])_+|(?<![\\_])_+(?!\w)|</?(?:b|strong|i|em|u|sub|sup)>|\\(?=[^\w\s])|\\(?=_)"),
        "",
    ),
]
_NUMBERED = re.compile(r"\[[1-9]\d{0,2}(?:\s*[,–-]\s*\d{1,3})*\]")
_INTERVAL = re.compile(r"\bCI\b|interval|range")
_ENTITY = re.compile(r"&#?\w{1,8};")


def markdown_blocks(source: Traced) -> list[Block]:
    def abstract(front: re.Match[str]) -> Traced:
        """It is all of the front matter that makes claims."""
        found = _ABSTRACT.search(front[0])
        parts = [source.group(found, 1).sub(_INDENT, ""), source[front.end() - 1 : front.end()]] if found else []
        return Traced.join(parts)

    return with_captions(list(_blocks(source.sub(_FRONT_MATTER, abstract).sub(_COMMENT, "").sub(_HARD_SPACE, " "))))


def _blocks(source: Traced) -> Iterator[Block]:
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", source.text)), len(source.text)]
    rows: list[list[Traced]] = []
    tokens = _PARSER.parse(source.text)
    at = end = 0
    for index, token in enumerate(tokens):
        if token.map:
            at, end = max(at, starts[token.map[0]]), starts[min(token.map[1], len(starts) - 1)]
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield ParsedTable(rows)
            rows = []
        elif token.type == "inline":
            raw, at = _find(token.content, source, at, end)
            text, opener = _inline(raw), tokens[index - 1]
            if rows:
                rows[-1].append(text)
            elif opener.type == "heading_open":
                yield Heading(int(opener.tag[1]), text)
            else:
                yield paragraph(text)


def paragraph(text: Traced) -> Paragraph:
    return Paragraph(text, caption=bool(_CAPTION.match(text.text)))


def _find(content: str, source: Traced, at: int, end: int) -> tuple[Traced, int]:
    """Where the parser's lines stand in the source. It drops markers and indents, and unescapes a cell's bars."""
    parts = []
    for line in content.split("\n") if content else []:
        words = line.strip() + " "
        start = source.text.find(words[:-1], at, end)
        if start < 0:
            parts.append(Traced.standing_for(words, source.origins[min(at, len(source.text) - 1)]))
        else:
            at = start + len(words) - 1
            parts += [source[start:at], Traced.standing_for(" ", source.origins[at - 1])]
    return Traced.join(parts), at


def _inline(raw: Traced) -> Traced:
    spoken = raw.sub(_MATHS, lambda match: latex.render(latex.formula(raw.group(match, match.lastindex or 0))))
    text = spoken.sub(_LINK, lambda match: spoken.group(match, 1))
    for pattern, new in _MARKS:
        text = text.sub(pattern, new)
    text = text.sub(_NUMBERED, _citation_unless_interval)
    return text.sub(_ENTITY, lambda match: html.unescape(match[0]))


def _citation_unless_interval(match: re.Match[str]) -> str:
    lead = match.string[max(0, match.start() - 40) : match.start()]
    return match[0] if "," in match[0] and _INTERVAL.search(lead) else CITATION


def with_captions(blocks: list[Block]) -> list[Block]:
    """A table's caption stands before or after it. Failing that, the paragraph before it introduces it."""
    used: set[int] = set()
    for index, block in enumerate(blocks):
        if not isinstance(block, ParsedTable):
            continue
        beside = {
            at: near
            for at in (index - 1, index + 1)
            if 0 <= at < len(blocks) and at not in used and isinstance(near := blocks[at], Paragraph)
        }
        captions = [at for at, near in beside.items() if near.caption and "fig" not in near.text.text[:8].lower()]
        chosen = captions[0] if captions else index - 1
        if chosen in beside:
            used.add(chosen)
            blocks[index] = replace(block, caption=beside[chosen].text)
    return blocks
