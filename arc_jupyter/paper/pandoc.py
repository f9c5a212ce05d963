"""The program pandoc, which reads LaTeX drafts and Word files, and writes the latter."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from arc_jupyter.errors import ArcError, BadInput

_SECONDS = 120
HOW_TO_GET_PANDOC = "Install pandoc with apt, brew, winget or conda-forge, or from pandoc.org."

_AROUND = {"Strong": ("**", "**"), "Superscript": ("<sup>", "</sup>"), "Para": ("", " "), "Plain": ("", " ")}


class PandocFailed(ArcError):
    """The message is what pandoc said."""


def run_pandoc(*arguments: str, source: bytes = b"", folder: Path | None = None) -> bytes:
    undated = os.environ | {"SOURCE_DATE_EPOCH": "315532800"}
    try:
        return subprocess.run(
            ["pandoc", *arguments],
            input=source,
            cwd=folder,
            env=undated,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        ).stdout
    except FileNotFoundError:
        raise BadInput("Word files and LaTeX drafts need the program pandoc.", HOW_TO_GET_PANDOC) from None
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace")
        raise PandocFailed(" ".join(said.split())[:500]) from None


def _table_rows(table: Any) -> list[Any]:
    """The cells of each row of a table in pandoc's syntax tree."""
    head, bodies, foot = table[3:]
    return [cells for _, cells in (*head[1], *(row for body in bodies for row in (*body[2], *body[3])), *foot[1])]


def pipe_table(table: Any, text_of: Callable[[Any], str]) -> str:
    columns = len(table[2])
    lines = [f"| {' | '.join(cells)} |" for cells in _spread(_table_rows(table), columns, text_of)]
    return "\n".join([*lines[:1], "|---" * columns + "|", *lines[1:]])


def word_as_markdown(docx: bytes | Path) -> str:
    """With tracked changes accepted, and a paragraph or a table's row to a line.

    It goes by pandoc's syntax tree, which keeps the merged cells that pandoc's own Markdown drops.
    """
    try:
        source = docx.read_bytes() if isinstance(docx, Path) else docx
        tree = json.loads(run_pandoc("--from=docx", "--to=json", source=source))
    except (OSError, PandocFailed):
        name = docx if isinstance(docx, Path) else "paper.docx"
        raise BadInput(f"{name} cannot be read as a Word file.", "Check the path, or save it again as .docx.") from None
    opening = [_text(tree["meta"][part]) for part in ("title", "abstract") if part in tree["meta"]]
    return "\n\n".join([*opening, *_blocks(tree["blocks"])]) + "\n"


def _blocks(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _blocks(child)
    elif isinstance(node, dict):
        if node["t"] == "Header":
            yield f"{'#' * min(node['c'][0], 6)} {_text(node['c'][2])}"
        elif node["t"] in ("Para", "Plain"):
            yield _text(node).strip()
        elif node["t"] == "Table":
            if said := _text(node["c"][1]).strip():
                yield said
            yield pipe_table(node["c"], _text)
        elif node["t"] == "BulletList":
            yield from ("- " + "\n\n".join(_blocks(item)) for item in node["c"])
        elif node["t"] == "OrderedList":
            (start, *_), items = node["c"]
            yield from (f"{number}. " + "\n\n".join(_blocks(item)) for number, item in enumerate(items, start))
        else:
            yield from _blocks(node.get("c"))


def _spread(rows: list[Any], width: int, text_of: Callable[[Any], str]) -> Iterator[list[str]]:
    """A merged cell stands in each place that it covers."""
    covered: dict[tuple[int, int], str] = {}
    for at, cells in enumerate(rows):
        for _, _, down, across, content in cells:
            first = next((column for column in range(width) if (at, column) not in covered), width)
            text = text_of(content).strip()
            covered |= {(at + row, first + column): text for row in range(down) for column in range(across)}
        yield [covered.get((at, column), "") for column in range(width)]


def _text(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_text, node))
    if not isinstance(node, dict):
        return ""
    kind, content = node["t"], node.get("c", "")
    if kind == "Str":
        return re.sub(r"([|$])", r"\\\1", content)
    if kind == "Math":
        return f"${' '.join(content[1].split())}$"
    if kind == "Note":
        return f" ({_text(content).strip()})"
    before, after = _AROUND.get(kind, ("", ""))
    return " " if kind in ("Space", "SoftBreak", "LineBreak") else f"{before}{_text(content)}{after}"
