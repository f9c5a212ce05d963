"""The checks on a skill's reply. Nothing that a skill declares or says can loosen them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from arc_jupyter.assurance.drafts import Sources, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.markup import MATHS, PLACEHOLDER, parse, walk

Content = dict[str, Any]


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: each_text(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) and value else value


def checked_content(content: Content, sources: Sources, *, strict: bool) -> Content:
    """As it may be printed, or Unacceptable. Unless `strict`, a number with no source becomes a placeholder."""
    # The checker treats a text by its heading, so headings are code's alone.
    heading = "Results" if strict else "Discussion"
    problems: list[str] = []

    def examine(text: str) -> str:
        printable, found = sources.examine(heading, text)
        if printable != text and not strict:
            own = list(_own_values(text, sources.registry))
            printable = _leaving(own, text, lambda rest: sources.examine(heading, rest)[0])
        problems.extend(found)
        if any(token.type == "heading_open" for token in parse(text)):
            problems.append("A text holds a heading. Write paragraphs and lists only.")
        if any(token.type in MATHS and PLACEHOLDER in token.content for token in walk(parse(printable))):
            problems.append(
                f"A formula in “{text[:200]}” states a value that was not measured. "
                "Use a key for a result, and backticks for a value that you propose, as in `seeds = 20`."
            )
        return printable

    checked: Content = each_text(content, examine)
    reject_if(problems)
    return checked


def _own_values(text: str, registry: Registry | None) -> Iterator[str]:
    """Patterns for the places where a plan or a proof may give numbers of its own.

    These are code spans that say what their number is and name no metric, and formulas where no measurement
    is in sight.
    """
    planned = registry.trials.plan.metrics if registry and registry.trials else []
    metrics = [name for metric in planned for name in (metric.name, metric.label)]
    for token in walk(parse(text)):
        body = r"\s+".join(map(re.escape, token.content.split()))
        if token.type in MATHS and registry is None:
            yield rf"(\$\$?)\s*{body}\s*\1|\\[(\[]\s*{body}\s*\\[)\]]"
        elif token.type == "code_inline" and _is_proposal(token.content, metrics):
            yield rf"`\s*{body}\s*`"


def _is_proposal(span: str, metrics: Sequence[str]) -> bool:
    names_metric = any(re.search(rf"\b{re.escape(name)}\b", span, re.IGNORECASE) for name in metrics)
    return any(map(str.isalpha, span)) and not names_metric


def _leaving(patterns: Sequence[str], text: str, change: Callable[[str], str]) -> str:
    """Change the text everywhere but at these places."""
    hidden: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        hidden[mark := f"`own_value_{len(hidden)}`"] = match[0]
        return mark

    for pattern in patterns:
        text = re.sub(pattern, hide, text, count=1)
    return re.sub(r"`own_value_\d+`", lambda mark: hidden.get(mark[0], mark[0]), change(text))
