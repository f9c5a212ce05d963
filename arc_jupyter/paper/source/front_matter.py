"""The YAML at the top of `manuscript.md`, or of somebody's own Markdown paper."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from arc_jupyter.errors import BadInput
from arc_jupyter.paper.source.parts import fault_at
from arc_jupyter.schema.manuscript import FrontMatter

_KEYS = ("title", *FrontMatter.model_fields)
_FIRST_LINE = 2
_OPENING = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_UNQUOTED_TITLE = re.compile(r"^title:[ \t]+(?![>|][-+]?\s*$|'.*'\s*$|\".*\"\s*$)(\S.*)$(?!\n[ \t]+\S)", re.MULTILINE)
_SEPARATORS = {"authors": ",", "affiliations": ";", "keywords": ","}


def read_yaml(text: str, first_line: int, loader: Any = yaml.SafeLoader) -> dict[str, Any]:
    """`first_line` is where the text stands in the file."""
    try:
        events = list(yaml.parse(text, loader))
        if alias := next((event for event in events if isinstance(event, yaml.AliasEvent)), None):
            line = first_line + (alias.start_mark.line if alias.start_mark else 0)
            raise fault_at(line, "A value starts with *.", "Put it in quotes.")
        content = yaml.load(text, loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise fault_at(
            first_line + (mark.line if mark else 0),
            f"This is not valid YAML: {getattr(error, 'problem', error)}.",
            "Indent with spaces, and put a value that holds a colon or a bracket in quotes.",
        ) from None
    if not isinstance(content or {}, dict):
        raise fault_at(first_line, "Each line here should read `name: value`.")
    return dict(content or {})


def split_own_front_matter(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """The items, which may be any that pandoc or Quarto knows, and the text after them."""
    opening = _OPENING.match(text)
    try:
        items = yaml.load(opening[1], yaml.BaseLoader) if opening else None
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"The front matter of {path} is not YAML: {error}", "Correct it or remove it.") from None
    return (items, text[opening.end() :]) if opening and isinstance(items, dict) else ({}, text)


def texts_in(item: Any) -> list[str]:
    """Of an item that is one text or a list, in which a person may have a `name` beside other details."""
    entries = item if isinstance(item, list) else [item]
    texts = (entry.get("name") if isinstance(entry, dict) else entry for entry in entries)
    return [text for text in texts if isinstance(text, str) and text.strip()]


def line_of_key(key: str, text: str, first_line: int) -> int:
    found = re.search(rf"^[ \t-]*{re.escape(key)}\s*:", text, re.MULTILINE)
    return first_line + (text.count("\n", 0, found.start()) if found else 0)


def read_front_matter(text: str) -> tuple[str, FrontMatter]:
    """Every value is text. Titles so often hold a colon that theirs needs no quotes."""
    quoted = _UNQUOTED_TITLE.sub(lambda match: "title: '{}'".format(match[1].replace("'", "''")), text)
    values = read_yaml(quoted, _FIRST_LINE, yaml.BaseLoader)
    for key, value in values.items():
        line = line_of_key(key, text, _FIRST_LINE)
        if key not in _KEYS:
            close = get_close_matches(key.lower(), _KEYS, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"It holds: {', '.join(_KEYS)}."
            raise fault_at(line, f"The front matter has no item {key!r}.", remedy)
        if key in _SEPARATORS:
            items = value.split(";" if ";" in value else _SEPARATORS[key]) if isinstance(value, str) else value
            if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
                raise fault_at(line, f"{key} must be a list of texts.", "Put an item that holds a colon in quotes.")
            values[key] = [item for item in items if item.strip()]
        elif not isinstance(value, str):
            raise fault_at(line, f"{key} must be one text.", "Put it in quotes.")
    if not (title := values.pop("title", "").strip()):
        raise fault_at(line_of_key("title", text, _FIRST_LINE), "The paper has no title.", "Add `title: ...`.")
    return title, FrontMatter.model_validate(values)


def write_front_matter(title: str, front: FrontMatter, earlier: str = "") -> str:
    """Only the items that differ from `earlier` are written anew, so a person's comments and layout stay."""
    had = _items(*read_front_matter(earlier)) if earlier else {}
    text = earlier
    for key, value in _items(title, front).items():
        if had.get(key) != value:
            item = re.search(rf"^{key}\s*:.*\n(?:\n*[ \t-].*\n)*", text, re.MULTILINE)
            start, end = item.span() if item else (len(text), len(text))
            text = text[:start] + dump_yaml({key: value}, flow=False) + text[end:]
    return text


def _items(title: str, front: FrontMatter) -> dict[str, object]:
    return {"title": title, **front.model_dump()}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Escaped on one line, since a line of its own could end the block that holds the YAML."""
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=None if data.isprintable() else '"')

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(values: dict[str, Any], *, flow: bool | None) -> str:
    """With `flow` None, the innermost lists stand on one line."""
    options = {"sort_keys": False, "allow_unicode": True, "width": 1_000_000}
    text: str = yaml.dump(values, Dumper=_Dumper, default_flow_style=flow, **options)  # type: ignore[call-overload]
    return text
