"""What stops a piece of manuscript Markdown from being printed, in words that its author can act on."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise

from markdown_it.token import Token

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.markup import (
    BACKSLASH,
    EQUATION_LABEL,
    FOOTNOTE_MARK,
    MATHS,
    MATHS_REFERENCE,
    citations,
    parse,
    pictures_in,
    references,
    walk,
)
from arc_jupyter.paper.maths import BadFormula, in_plain_amsmath, to_typst
from arc_jupyter.paper.typeset import MissingGlyph, TypesetFailed, compile_typst, require_glyphs

MISPLACED_FOOTNOTE = "LaTeX prints no footnote of a caption or a table. Move it into the text."
MISPLACED_PICTURE = "Give a picture a line of its own, outside any sentence, list or table."
# A list and its item are a level each.
_DEEPEST_LEVEL = 4
_STRAYS = {
    re.compile(r"\{\{|\}\}"): "is not a whole reference; write {{key}}, {{table:ID}} or {{figure:ID}}",
    re.compile(r"\\[A-Za-z]{2,}"): "is LaTeX outside a formula; write Markdown, and $...$ with no space inside the $",
    re.compile(FOOTNOTE_MARK): "is half of a footnote; put its mark and its `[^name]: text` in the same section",
    EQUATION_LABEL: "numbers nothing; put it after the closing $$ of a formula that has lines of its own",
}


def markup_problems(
    text: str,
    *,
    registry: Registry | None,
    citable: Collection[str],
    exhibits: Collection[str],
    labels: Mapping[str, str] | None = None,
) -> list[str]:
    """One sentence for each fault; empty if the text can be exported. Exhibits are named as `table:ID` or `ID`."""
    problems = [problem for key in references(text) for problem in _reference_problems(key, registry)]
    problems += [
        f"[@{key}] is not in the bibliography.{_hint(key, citable)}" for key in citations(text) if key not in citable
    ]
    problems += [f"{picture[:200]} cannot be printed there. {MISPLACED_PICTURE}" for picture in pictures_in(text)]
    placeable = [*exhibits, *registered_names(registry)]
    tokens = parse(text.replace(BACKSLASH, "/"))
    if any(cell.type in ("th_open", "td_open") and has_footnote([inline]) for cell, inline in pairwise(tokens)):
        problems.append(MISPLACED_FOOTNOTE)
    for token in walk(tokens):
        problems += _token_problems(token, placeable)
        problems += _label_problems(token, labels or {})
        try:
            require_glyphs(token.content if token.type != "inline" else "")
        except MissingGlyph as error:
            problems.append(f"{error.message} {error.remedy}")
    return list(dict.fromkeys(problems))


def has_footnote(tokens: list[Token]) -> bool:
    return any(token.type == "footnote_open" for token in walk(tokens))


def registered_names(registry: Registry | None) -> list[str]:
    """Each as `table:NAME` or `figure:NAME`. They can be placed without a spec."""
    results = registry.results.values() if registry else ()
    return [f"{'figure' if result.drawing else 'table'}:{result.name}" for result in results]


def _hint(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, n=3, cutoff=0.5)
    return f" Nearest: {', '.join(close)}." if close else " Leave it out."


def _reference_problems(key: str, registry: Registry | None) -> Iterator[str]:
    if registry is None:
        yield f"{{{{{key}}}}} refers to a result, but this paper has no results."
        return
    try:
        registry.resolve(key)
    except ArcError as error:
        yield f"{error.message} {error.remedy}".strip()


def _label_problems(token: Token, labels: Mapping[str, str]) -> Iterator[str]:
    name = token.content if token.type == "cross_reference" else token.info if token.type == "math_block" else ""
    if token.type == "cross_reference" and name not in labels:
        yield f"{token.markup} is not a numbered equation or a section of this paper.{_hint(name, labels)}"
    elif labels.get(name) == "":
        yield f"{name} names two things in this paper. Rename one of them."


def _token_problems(token: Token, exhibits: Collection[str]) -> Iterator[str]:
    if token.type in ("exhibit", "exhibit_block"):
        if token.content not in exhibits and token.content.partition(":")[2] not in exhibits:
            yield f"{{{{{token.content}}}}} is not a table or figure of this paper.{_hint(token.content, exhibits)}"
    elif token.type in MATHS:
        if reason := _formula_fault(MATHS_REFERENCE.sub("{0}", token.content)):
            yield f"The formula ${' '.join(token.content.split())[:200]}$ cannot be set: {reason}."
    elif token.type in ("bullet_list_open", "ordered_list_open", "blockquote_open") and token.level > _DEEPEST_LEVEL:
        yield "Lists and quotations are nested too deeply; use at most three levels."
    elif token.type == "text":
        for pattern, advice in _STRAYS.items():
            if match := pattern.search(token.content):
                yield f"{token.content[max(0, match.start() - 20) : match.end() + 20]!r} {advice}."


@lru_cache(maxsize=2048)
def _formula_fault(latex: str) -> str:
    try:
        compile_typst(f"${to_typst(in_plain_amsmath(latex))}$", {})
    except (BadFormula, TypesetFailed) as error:
        return error.message.rstrip(".")
    return ""
