"""The arguments of LaTeX's commands, and a paper's own simple macros."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from arc_jupyter.errors import BadInput
from arc_jupyter.paper.reading.blocks import Traced

_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_OPTION = re.compile(r"[ \t]*\[[^\[\]\n]{0,200}\]")
_TRIM = re.compile(r"\([lr]{1,2}\)")
_SPACE = re.compile(r"\s{0,80}")
MOST_MACRO_LEVELS = 8
MOST_EXPANDED_CHARACTERS = 2_000_000
_DEFINITION = re.compile(
    r"\\(?P<verb>(?:new|renew|provide)command\*?|DeclareRobustCommand|[egx]?def)\s*\{?\\(?P<name>[A-Za-z]+)\}?"
    r"(?:\[(?P<count>\d)\](?:\[(?P<default>[^\[\]]*)\])?|(?P<parameters>(?:#\d)*))"
)
_INTERNAL = re.compile(r"\\@[a-z]")
_LIVE_DEFINITION = re.compile(r"^\\arcdefine\{([^{}\n]+)\}\{(.*)\}[ \t]*$", re.MULTILINE)
_LIVE_NUMBER = re.compile(r"\\arcvalue\s*\{([^{}]+)\}")
_COMMAND = re.compile(r"\\([A-Za-z]+)")


class _Macro(NamedTuple):
    body: str
    parameters: int = 0
    default: str | None = None
    """Of the first argument, if that is optional."""


# AASTeX's deluxetable, in standard LaTeX.
_CLASS_MACROS = {
    "tablecaption": _Macro(r"\caption{#1}", 1),
    "tablehead": _Macro(r"\begin{tabular}{}#1\\", 1),
    "enddata": _Macro(r"\end{tabular}"),
}


class Arguments:
    """Finds the arguments of commands. Braces are paired once, so no input takes quadratic time."""

    def __init__(self, source: Traced) -> None:
        self.source = source
        self.closing: dict[int, int] = {}
        opened = []
        for match in _BRACE.finditer(source.text):
            if match[0] == "{":
                opened.append(match.start())
            elif match[0] == "}" and opened:
                self.closing[opened.pop()] = match.start()

    def _skip(self, pattern: re.Pattern[str], at: int) -> int:
        return match.end() if (match := pattern.match(self.source.text, at)) else at

    def after_options(self, at: int) -> int:
        return self._skip(_TRIM, self._skip(_OPTION, self._skip(_OPTION, at)))

    def option(self, at: int, default: str) -> Traced:
        if end := self._skip(_OPTION, at) - at:
            return self.source[self.source.text.index("[", at) + 1 : at + end - 1]
        return Traced.standing_for(default, self.source.origins[at - 1])

    def opening(self, at: int) -> int:
        return self._skip(_SPACE, self.after_options(at))

    def take(self, at: int, count: int) -> tuple[list[Traced], int]:
        """So many arguments, the missing ones empty, and the position after them."""
        found = []
        for _ in range(count):
            start = self.opening(at)
            if start in self.closing:
                at = self.closing[start] + 1
                found.append(self.source[start + 1 : at - 1])
            else:
                at = start + self.source.text.startswith("*", start)
                found.append(Traced())
        return found, at


def with_macros_expanded(source: Traced, jobname: str, with_inputs: Callable[[Traced], Traced]) -> Traced:
    """A macro's text stands at the place where it is used. It may name a file, which may define others."""
    macros = {"jobname": _Macro(jobname), **_CLASS_MACROS}
    for _ in range(MOST_MACRO_LEVELS):
        source = _without_definitions(_with_live_numbers(source), macros)
        if not macros.keys() & set(_COMMAND.findall(source.text)):
            break
        source = with_inputs(Traced.join(_expand_once(source, macros)))
    return source


def _with_live_numbers(source: Traced) -> Traced:
    """Each `\\arcvalue{KEY}` as the `numbers.tex` that the paper includes defines it."""
    values = dict(_LIVE_DEFINITION.findall(source.text))
    if not values:
        return source
    return source.sub(_LIVE_DEFINITION, "").sub(_LIVE_NUMBER, lambda match: values.get(match[1], ""))


def _without_definitions(source: Traced, macros: dict[str, _Macro]) -> Traced:
    """Adds them to `macros`, but for one made of TeX's internals, which restyles a command and holds no text."""
    arguments, kept, at = Arguments(source), [], 0
    while match := _DEFINITION.search(source.text, at):
        kept.append(source[at : match.start()])
        (body,), at = arguments.take(match.end(), 1)
        if not (_INTERNAL.search(body.text) or ("provide" in match["verb"] and match["name"] in macros)):
            count = int(match["count"] or len(match["parameters"]) // 2)
            macros[match["name"]] = _Macro(body.text.replace("\\xspace", ""), count, match["default"])
    return Traced.join([*kept, source[at:]])


def _expand_once(source: Traced, macros: dict[str, _Macro]) -> Iterator[Traced]:
    arguments, done, size = Arguments(source), 0, len(source.text)
    for match in _COMMAND.finditer(source.text):
        if match[1] not in macros or match.start() < done:
            continue
        yield source[done : match.start()]
        body, count, default = macros[match[1]]
        optional = [] if default is None else [arguments.option(match.end(), default)]
        given, done = arguments.take(match.end(), count - len(optional))
        given = optional + given
        if optional:
            done = max(done, arguments.after_options(match.end()))
        for index, piece in enumerate(re.split(r"#([1-9])", body)):
            if index % 2:
                part = Traced.join(given[int(piece) - 1 : int(piece)])
            else:
                part = Traced.standing_for(piece, source.origins[match.start()])
            if (size := size + len(part.text)) > MOST_EXPANDED_CHARACTERS:
                raise BadInput(f"The macro \\{match[1]} makes the paper too long to check.", "Does it call itself?")
            yield part
    yield source[done:]
