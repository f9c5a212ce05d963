"""A panel's view as text, so that a terminal shows at a gate what the notebook shows."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from turbohtml import Element, Node, parse_fragment

_UNSEEN = "style, script, svg, annotation, [popover], .arc-notebook-only"
_HEADINGS = {"h1", "h2", "h3", "h4", "h5"}
_BLOCKS = {"div", "p", "pre", "ul", "ol", "table", "details", "section", "figure", "figcaption", "blockquote"}
_BLOCKS |= _HEADINGS
_SPACED = {"p", "table", "figure", "arc-card", "arc-stacked", "arc-banner", "arc-lead", "arc-columns"} | _HEADINGS
_ON_ONE_LINE = {"arc-fact", "arc-tile", "arc-head"}
_STYLES = {"b": "bold", "strong": "bold", "em": "italic", "arc-quiet": "dim", "arc-label": "bold"}
_STYLES |= {"arc-good": "green", "arc-warn": "yellow", "arc-bad": "red", "arc-info": "cyan"}
_STYLES |= dict.fromkeys(_HEADINGS, "bold underline")
_AROUND = {"arc-chip": ("[", "] "), "arc-label": ("", ":"), "arc-tile": ("", "   ")}
_AROUND |= {"msqrt": ("√(", ")"), "sup": ("^", "")}
_BETWEEN = {"msub": "_", "msup": "^", "mfrac": "/", "msubsup": "_^", "munderover": "_^", "munder": "_"}
# A model's or a paper's text must not steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_terminal_text(html: str, *, unfold: bool) -> RenderableType:
    return _together(_blocks(parse_fragment(html).remove(_UNSEEN), unfold))


def _plain(node: Node) -> str:
    return _CONTROLS.sub("", node.text)


def _kinds(element: Element) -> set[str]:
    return {element.tag, *(element.attr("class") or "").split()}


def _style(element: Element) -> str:
    return " ".join(style for kind, style in _STYLES.items() if kind in _kinds(element))


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if isinstance(child, Element) and child.tag in tags]


def _together(blocks: Iterator[RenderableType | None]) -> Group:
    """None asks for an empty line, of which there is never more than one."""
    parts: list[RenderableType] = []
    spaced = False
    for block in blocks:
        if block is not None:
            parts += [Text(), block] if spaced and parts else [block]
        spaced = block is None
    return Group(*parts)


def _blocks(element: Element, unfold: bool, inherited: str = "") -> Iterator[RenderableType | None]:
    style = f"{inherited} {_style(element)}".strip()
    if spaced := _kinds(element) & _SPACED:
        yield None
    if element.tag == "table":
        yield _table(element, unfold)
    elif element.tag in ("ul", "ol"):
        yield _list(element, unfold)
    elif element.tag == "pre":
        yield Text(_plain(element).rstrip())
    elif element.tag == "details":
        title = _plain(_children(element, "summary")[0].extract()).strip()
        yield Text(f"▾ {title}" if unfold else f"▸ {title} (--all shows it)", "dim")
        if unfold:
            yield Padding(_together(_flow(element, unfold, style)), (0, 0, 1, 2), expand=False)
    else:
        yield from _flow(element, unfold, style)
    if spaced - _HEADINGS:
        yield None


def _flow(element: Element, unfold: bool, style: str) -> Iterator[RenderableType | None]:
    """Runs of words, with blocks between them."""
    line = Text(style=style)
    for child in element:
        if isinstance(child, Element) and _is_block(child, within=element):
            yield from _finished(line)
            yield from _blocks(child, unfold, style)
            line = Text(style=style)
        else:
            _write(line, child)
    yield from _finished(line)


def _is_block(element: Element, within: Element) -> bool:
    if _kinds(within) & _ON_ONE_LINE:
        return bool(element.select("table, ul, ol, pre"))
    return element.tag in _BLOCKS and "arc-tile" not in _kinds(element)


def _finished(line: Text) -> Iterator[Text]:
    line.rstrip()
    if line.plain:
        yield line


def _write(line: Text, node: Node | str) -> None:
    if not isinstance(node, Element):
        words = re.sub(r"[ \t\n]+", " ", node if isinstance(node, str) else _plain(node))
        line.append(words.lstrip(" ") if line.plain[-1:] in ("", " ", "\n") else words)
    elif node.tag == "br":
        line.append("\n")
    elif node.tag == "img":
        line.append("[figure] ", "dim")
    else:
        start = len(line)
        before, after = next((marks for kind, marks in _AROUND.items() if kind in _kinds(node)), ("", ""))
        line.append(before)
        for child, mark in zip(node, chain([""], _BETWEEN.get(node.tag, ""), repeat("")), strict=False):
            is_term = node.tag in _BETWEEN and len(_plain(child)) > 1 and (mark or node.tag == "mfrac")
            line.append(f"{mark}(" if is_term else mark)
            _write(line, child)
            line.append(")" if is_term else "")
        line.append(after)
        line.stylize(_style(node), start)
        _write(line, " " if node.tag in _BLOCKS else "")


def _list(element: Element, unfold: bool) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for number, item in enumerate(_children(element, "li"), 1):
        grid.add_row(f"{number}." if element.tag == "ol" else "•", _together(_blocks(item, unfold)))
    return grid


def _table(element: Element, unfold: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=False, collapse_padding=True)
    for row in element.select(":scope > * > tr"):
        cells: list[RenderableType] = []
        for cell in _children(row, "th", "td"):
            cells += [_together(_blocks(cell, unfold)), *[""] * (int(cell.attr("colspan") or 1) - 1)]
        if row.select("td[colspan].arc-plain"):  # it heads a group of rows
            table.add_row()
        is_header = not _children(row, "td")
        table.add_row(*cells, style="bold" if is_header else "")
    for column in table.columns:
        column.overflow = "fold"
    return table
