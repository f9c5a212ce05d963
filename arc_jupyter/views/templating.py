"""The Jinja environment, and the frame that makes its output a self-contained view."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import unified_diff
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic import BaseModel

from arc_jupyter.assurance.records import ABOUT_CANDIDATES, explained
from arc_jupyter.paper.bibliography import safe_url, short_authors
from arc_jupyter.privacy.code import without_secrets
from arc_jupyter.schema.literature import Paper
from arc_jupyter.views.wording import cause, counted, duration, label, naming, nearby, number, tone, words

_BRIEF_CHARACTERS = 120
_MOST_COLUMNS = 6


def fragment(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**values))


def framed(*fragments: Markup) -> str:
    """The last two classes keep Jupyter's MathJax from reading dollar signs as maths."""
    body = f'<div class="arc-view tex2jax_ignore mathjax_ignore">{"".join(fragments)}</div>'
    # Quotation marks in content are escaped, so only our own markup can match.
    return f"<style>{stylesheet('theme.css')}</style>" + re.sub(r'class="(arc-[^"]*)"', _with_style, body)


def render(template: str, **values: Any) -> str:
    return framed(fragment(template, **values))


def message_view(tone: str, message: str, detail: str = "", diff: str = "") -> str:
    return render("message.html", tone=tone, message=message, detail=detail, diff=diff)


@cache
def stylesheet(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


@cache
def viewed_as(kind: type) -> type[BaseModel] | None:
    """The nearest of a type and its bases that is ours and has a template in `outputs`."""
    names = _environment().list_templates()
    ours = (base for base in kind.__mro__ if base.__module__.startswith("arc_jupyter."))
    return next((base for base in ours if f"outputs/{base.__name__}.html" in names), None)


def _with_style(match: re.Match[str]) -> str:
    style = ";".join(_inline_rules()[name] for name in match[1].split() if name in _inline_rules())
    return f'{match[0]} style="{style}"' if style else match[0]


@cache
def _inline_rules() -> dict[str, str]:
    rules = re.findall(r"^\.([\w-]+) \{ (.*) \}$", stylesheet("inline.css"), re.MULTILINE)
    return {name: re.sub(r"([:;,]) ", r"\1", declarations) for name, declarations in rules}


def _address(paper: Paper) -> str:
    return safe_url(f"https://doi.org/{paper.doi}" if paper.doi else paper.url)


def _marking(code: str, name: str) -> Markup:
    """With `name` highlighted wherever it stands in quotation marks."""
    return Markup("<mark>{}</mark>").format(name).join(re.split(rf"(?<=['\"]){re.escape(name)}(?=['\"])", code))


def _has_own_view(value: object) -> bool:
    kind: type = type(value)
    return isinstance(value, BaseModel) and viewed_as(kind) is not None


def _is_filled(value: object) -> bool:
    return value not in (None, "", [], {})


def _is_passage(text: str) -> bool:
    return any(mark in text for mark in ("{{", "[@", "$")) or len(text) > _BRIEF_CHARACTERS


def _is_brief(value: object) -> bool:
    return not _is_passage(value) if isinstance(value, str) else not isinstance(value, BaseModel | list | tuple | dict)


def _filled_fields(records: Sequence[BaseModel]) -> list[str]:
    return [name for name, _ in records[0] if any(_is_filled(getattr(record, name)) for record in records)]


def _is_tabular(items: Sequence[Any]) -> bool:
    """Records of one type, with few fields and none nested."""
    kinds = {type(item) for item in items}
    if len(kinds) != 1 or not isinstance(items[0], BaseModel) or _has_own_view(items[0]):
        return False
    flat = all(isinstance(value, str) or _is_brief(value) or not value for item in items for _, value in item)
    return flat and len(_filled_fields(items)) <= _MOST_COLUMNS


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("arc_jupyter.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    phrases = (tone, words, label, cause, counted, number, duration, nearby, naming, short_authors, explained)
    environment.filters |= {each.__name__: each for each in phrases}
    environment.filters |= {
        "address": _address,
        "without_secrets": without_secrets,
        "by_field": lambda record: dict(iter(record)),
        "difference": lambda old, new: "\n".join(unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm="")),
        "filled_fields": _filled_fields,
        "marking": _marking,
        "named": lambda name, registry: registry.label(name),
        "tally": lambda names: Counter(names).most_common(),
    }
    environment.tests |= {
        "below": lambda path, folder: path.startswith(f"{folder}/"),
        "brief": _is_brief,
        "filled": _is_filled,
        "own_view": _has_own_view,
        "passage": _is_passage,
        "record": lambda value: isinstance(value, BaseModel),
        "tabular": _is_tabular,
    }
    environment.globals["ABOUT_CANDIDATES"] = ABOUT_CANDIDATES
    environment.globals["ui"] = environment.get_template("parts.html").module
    return environment
