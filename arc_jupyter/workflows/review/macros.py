"""The revised copy of a LaTeX paper, with `\\arcvalue{KEY}` where a revision gave a reference."""

import re
from collections.abc import Mapping
from contextlib import suppress

from arc_jupyter.evidence.registry import Registry, UnknownReference
from arc_jupyter.paper.live_numbers import defining
from arc_jupyter.workflows.review.own_paper import REFERENCE, latex_value

NUMBERS = "review-numbers.tex"
_BEGIN = re.compile(r"^[ \t]*\\begin\{document\}", re.MULTILINE)


def with_macros(
    texts: Mapping[str, str], referring: Mapping[str, list[str]], registry: Registry, earlier: str
) -> dict[str, str]:
    """The changed files, if any. `texts` has the main file first, and `earlier` is the last review's `NUMBERS`.

    A sentence that was changed again, or whose results were, stays as the reviewer read it.
    """
    changed, main = dict(texts), next(iter(texts))
    values: dict[str, str] = {}
    for name, sentence in ((file, each) for file in texts for each in referring.get(file, ())):
        with suppress(UnknownReference):
            used = {key: registry.format(key) for key in REFERENCE.findall(sentence)}
            filled = REFERENCE.sub(lambda match: latex_value(registry.format(match[1])), sentence)
            whole = re.compile(rf"(?<!\S){re.escape(filled)}(?!\S)")
            if len(found := list(whole.finditer(changed[name]))) == 1:
                live = REFERENCE.sub(lambda match: "\\arcvalue{{{}}}".format(match[1].replace("%", "\\%")), sentence)
                changed[name] = changed[name][: found[0].start()] + live + changed[name][found[0].end() :]
                values |= used
    if not (values and (begin := _BEGIN.search(changed[main]))):
        return {}
    if (line := f"\\input{{{NUMBERS}}}\n") not in changed[main]:
        changed[main] = changed[main][: begin.start()] + line + changed[main][begin.start() :]
    files = {name: f"{text}\n" for name, text in changed.items() if text != texts[name]}
    return files | {NUMBERS: earlier + defining(values)}
