"""The program pandoc, which reads and writes Word files."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput

MOST_SECONDS = 120
HOW_TO_GET_PANDOC = "Install pandoc with apt, brew, winget or conda-forge, or from pandoc.org."

_AROUND = {"Strong": ("**", "**"), "Superscript": ("<sup>", "</sup>"), "Para": ("", " "), "Plain": ("", " ")}


def run_pandoc(*arguments: str, source: bytes = b"", folder: Path | None = None) -> bytes:
    """Raises `SubprocessError` if it fails."""
    undated = os.environ | {"SOURCE_DATE_EPOCH": "315532800"}
    try:
        return subprocess.run(
            ["pandoc", *arguments],
            input=source,
            cwd=folder,
            env=undated,
            capture_output=True,
            timeout=MOST_SECONDS,
            check=True,
        ).stdout
    except FileNotFoundError:
        raise BadInput("Reading or writing Word needs the program pandoc.", HOW_TO_GET_PANDOC) from None


def word_as_markdown(path: Path) -> str:
    """With tracked changes accepted, and a paragraph or a table's row to a line."""
    try:
        tree = json.loads(run_pandoc("--from=docx", "--to=json", str(path.absolute())))
    except subprocess.SubprocessError:
        raise BadInput(f"{path} cannot be read as a Word file.", "Check the path, or save it again as .docx.") from None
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
            _, caption, columns, head, bodies, foot = node["c"]
            rows = [*head[1], *(row for body in bodies for row in (*body[2], *body[3])), *foot[1]]
            lines = [f"| {' | '.join(cells)} |" for cells in _spread(rows, len(columns))]
            if said := _text(caption).strip():
                yield said
            yield "\n".join([*lines[:1], "|---" * len(columns) + "|", *lines[1:]])
        else:
            yield from _blocks(node.get("c"))


def _spread(rows: list[Any], width: int) -> Iterator[list[str]]:
    """A merged cell stands in each place that it covers."""
    covered: dict[tuple[int, int], str] = {}
    for at, (_, cells) in enumerate(rows):
        for _, _, down, across, content in cells:
            first = next((column for column in range(width) if (at, column) not in covered), width)
            text = _text(content).strip()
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
