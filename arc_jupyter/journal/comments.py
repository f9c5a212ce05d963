"""People's comments in TOML and YAML that code rewrites. Neither format's writer keeps them."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w
import yaml

from arc_jupyter.journal.files import write_whole


def comments_in(text: str, parse: Callable[[str], object]) -> str:
    """One to a line. A `#` starts a comment if the text means the same without the rest of its line."""
    found, end = [], 0
    for mark in re.finditer("#", text):
        if mark.start() < end:
            continue
        comment = text[mark.start() :].partition("\n")[0]
        try:
            is_comment = parse(text[: mark.start()] + text[mark.start() + len(comment) :]) == parse(text)
        except (ValueError, yaml.YAMLError):
            is_comment = False
        if is_comment:
            found.append(f"{comment.rstrip()}\n")
            end = mark.start() + len(comment)
    return "".join(found)


def rewrite_toml(path: Path, content: dict[str, Any]) -> None:
    """The file's comments move to its top."""
    before = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    write_whole(path, comments_in(before, tomllib.loads) + tomli_w.dumps(content))
