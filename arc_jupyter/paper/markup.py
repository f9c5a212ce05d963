"""Manuscript Markdown as markdown-it tokens. Nothing in it is ever evaluated.

Beside CommonMark's tokens, tables and dollar maths (`math_inline`, `math_inline_double`, `math_block`) there are:

- `reference`: `{{ridge.rmse.mean}}`; `content` is the registry key.
- `exhibit`: `{{table:main}}` inside a sentence; `content` is `table:main`.
- `exhibit_block`: the same, alone in its paragraph, where it places the exhibit.
- `citation`: `[@a; @b]`, `@a` or `@{a}`; `meta["keys"]` lists the keys and `meta["in_text"]` tells the forms apart.
  `meta["lead"]` and `meta["place"]` are the "see" and the "p. 3" of `[see @a, p. 3]`.
- `placeholder`: `[unverified]`.
- `cross_reference`: `{{equation:loss}}` or `{{section:Method}}`; `content` is its `label_name`.
- `footnote_open` and `footnote_close`, around the text of `^[a note]` or `[^name]`.

A `math_block` that ends in `{#equation:loss}` has that name as its `info`. Comments give no token.

Entities and escapes are decoded into `text` tokens, so they can neither hide a word nor forge one of these.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from arc_jupyter.errors import ArcError
from arc_jupyter.sentences import PLACE_ABBREVIATION

if TYPE_CHECKING:
    from arc_jupyter.evidence.registry import Registry


_CODE = r"^ {0,3}(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]+`|\\."
_COMMENT = r"<!--(?:(?!<!--|-->)(?s:.))*+-->"
_COMMENTS = re.compile(rf"{_CODE}|(?P<comment>^[ \t]*{_COMMENT}[ \t]*\n|[ \t]?{_COMMENT})", re.MULTILINE)
FOOTNOTE_MARK = r"\[\^(?P<mark>\w[\w-]*)\]"
_MARKS = re.compile(rf"{_CODE}|{FOOTNOTE_MARK}", re.MULTILINE)
_DEFINITIONS = re.compile(
    rf"{_CODE}|^{FOOTNOTE_MARK}:(?P<note>.*(?:\n(?!\[\^)[ \t]*\S.*|\n\n(?: {{4}}|\t).*)*)", re.MULTILINE
)

_PICTURES = re.compile(rf"{_CODE}|(?P<picture>!\[(?:[^\[\]]|\[[^\[\]]*\])*+\]\([^()\n]*\)?)", re.MULTILINE)

# As emphasis, the stars of "2*3*4" would leave another number.
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")
_PLACEHOLDER = re.compile(r"\[unverified\]")
MATHS = ("math_inline", "math_inline_double", "math_block")
# Doubled braces are ordinary LaTeX. In a formula they hold a reference if the name is dotted, or follows a relation.
_RELATIONS = "|".join(
    f"(?<={re.escape(sign + space)}\\{{\\{{)"
    for sign in ("=", "<", ">", "\\approx", "\\le", "\\leq", "\\ge", "\\geq", "\\pm", "\\in")
    for space in ("", " ")
)
MATHS_REFERENCE = re.compile(
    rf"\{{\{{\s*((?:[^\W\d][\w-]*(?:\.[\w-]+)+|[\w-]+(?:\.[\w-]+)*\.[^\W\d]\w*|(?:{_RELATIONS})[a-z][a-z0-9_]*)"
    r"(?::\d*%?)?)\s*\}\}"
)

_BRACED = re.compile(r"\{\{([^{}\n]+)\}\}")
_EXHIBIT = re.compile(r"(table|figure)\s*:\s*(\S+)")
CROSS_REFERENCE = re.compile(r"(equation|section)\s*:\s*((?:\d+\W*)?[^\W\d].*)")
EQUATION_LABEL = re.compile(r"\s*\{#eq(?:uation)?:([A-Za-z][\w-]*)\}", re.ASCII)
HEADING_LABEL = re.compile(r"[ \t]*\{(?:#[^{}]*|-|\.unnumbered)\}\Z")
"""Pandoc's. A section is referred to by its words."""
_OWN_WORD = {
    "table": re.compile(r"\bTables?\s$"),
    "figure": re.compile(r"\bFig(?:ures?|s?\.)\s$"),
    "equation": re.compile(r"\bEq(?:uations?|s?\.)\s$"),
    "section": re.compile(r"(?:\b(?:Sections?|Sect?s?\.|Appendix)\s|§\s?)$"),
}
_PARENTHESISED = re.compile(r"\\\((.{1,4000}?)\\\)", re.DOTALL)
_DISPLAY = {"$$": "$$", "\\[": "\\]"}
CITATION_KEY = r"\w+(?:(?:[-:/+]|\.+)\w+)*"
_KEY = rf"@({CITATION_KEY}|\{{[^{{}}\s]+\}})"
# No other words may stand in a citation, since its numbers are not checked as results.
_LEAD = r"[Ss]ee(?: also|,? e\.g\.,?)?|[Ee]\.g\.,?|[Cc]f\."
_UNIT = rf"§§?|(?i:{PLACE_ABBREVIATION}|(?:page|chapter|section|figure|table|equation|theorem|lemma)s?|appendix)"
_PLACE = rf"(?:{_UNIT})\s?[\dA-Z][\w.]{{0,9}}(?:(?:--?|–|,\s?)\d[\w.]{{0,9}}){{0,5}}"
CITATION = re.compile(
    rf"(?<!\^)\[\s*(?:(?P<lead>{_LEAD})\s)?{_KEY}(?:\s*[;,]\s*{_KEY})*\s*(?:,\s*(?P<place>{_PLACE}))?\]"
    rf"|(?<![A-Za-z0-9_@/]){_KEY}"
)


def without_comments(text: str, filler: str = "") -> str:
    """A `filler` stands for each character of a comment, so that all else keeps its place."""
    return _COMMENTS.sub(lambda match: filler * len(match[0]) if match["comment"] else match[0], text)


def with_inline_footnotes(text: str) -> str:
    """Each `[^name]` as `^[its definition]`. A mark or a definition that lacks the other is left as it is."""
    notes = {match["mark"]: " ".join(match["note"].split()) for match in _DEFINITIONS.finditer(text) if match["mark"]}
    if not notes:
        return text

    def undefined(names: set[str]) -> str:
        return _DEFINITIONS.sub(lambda match: "" if match["mark"] in names else match[0], text)

    used = {match["mark"] for match in _MARKS.finditer(undefined(set(notes)))} & notes.keys()
    return _MARKS.sub(
        lambda match: f"^[{notes[match['mark']]}]" if match["mark"] in used else match[0], undefined(used)
    )


def pictures_in(text: str) -> list[str]:
    """Each `![caption](file)` as it is written. The parser would take it for a link."""
    return [match["picture"] for match in _PICTURES.finditer(without_comments(text)) if match["picture"]]


def label_name(kind: str, name: str) -> str:
    """Letter case and punctuation do not count."""
    return f"{kind}:" + "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _inline_rule(pattern: re.Pattern[str], token_of: Callable[[re.Match[str]], Token]) -> RuleFuncInlineType:
    def rule(state: StateInline, silent: bool) -> bool:
        match = pattern.match(state.src, state.pos, state.posMax)
        if not match:
            return False
        if not silent:
            made = token_of(match)
            token = state.push(made.type, made.tag, 0)
            token.content, token.meta, token.markup = made.content, made.meta, match[0]
        state.pos = match.end()
        return True

    return rule


def _braced(match: re.Match[str]) -> Token:
    name = match[1].strip()
    if pointer := CROSS_REFERENCE.fullmatch(name):
        return Token("cross_reference", "", 0, content=label_name(*pointer.groups()))
    if exhibit := _EXHIBIT.fullmatch(name):
        return Token("exhibit", "", 0, content=":".join(exhibit.groups()))
    return Token("reference", "", 0, content=name)


def _citation(match: re.Match[str]) -> Token:
    keys = [key.strip("{}") for key in re.findall(_KEY, match[0])]
    meta = {"keys": keys, "in_text": match[0].startswith("@")} | match.groupdict("")
    return Token("citation", "", 0, meta=meta)


def _footnote(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("^[", state.pos, state.posMax):
        return False
    end, limit = state.md.helpers.parseLinkLabel(state, state.pos + 1), state.posMax
    if end < 0:
        return False
    if not silent:
        state.push("footnote_open", "", 1)
        state.pos, state.posMax = state.pos + 2, end
        state.md.inline.tokenize(state)
        state.push("footnote_close", "", -1)
    state.pos, state.posMax = end + 1, limit
    return True


def _display_maths(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """It may interrupt a paragraph, since a line of it that starts with `+` or `=` would otherwise be Markdown."""
    start = state.bMarks[first] + state.tShift[first]
    closer = _DISPLAY.get(state.src[start : start + 2])
    if closer is None or state.is_code_block(first):
        return False
    source = ""
    for line in range(first, end):
        source += state.getLines(line, line + 1, state.blkIndent, True)
        formula, closed, rest = source.strip()[2:].partition(closer)
        label = EQUATION_LABEL.fullmatch(rest)
        if state.isEmpty(line) or (rest and not label):
            break
        if closed:
            if not silent:
                token = state.push("math_block", "math", 0)
                token.content, token.map, token.markup = formula, [first, line + 1], "$$"
                token.info = label_name("equation", label[1]) if label else ""
                state.line = line + 1
            return True
    return False


def _place_exhibits(state: StateCore) -> None:
    """Turn each top-level paragraph that holds nothing but exhibits into the blocks that place them."""
    tokens: list[Token] = []
    for token in state.tokens:
        tokens.append(token)
        if token.type == "paragraph_close" and token.level == 0:
            inline = tokens[-2]
            parts = [part for part in inline.children or [] if part.type == "exhibit"]
            if parts and not _BRACED.sub("", inline.content).strip() and len(parts) == inline.content.count("{{"):
                tokens[-3:] = [part.copy(type="exhibit_block", map=inline.map, block=True) for part in parts]
    state.tokens = tokens


def _drop_heading_labels(state: StateCore) -> None:
    for opener, words in pairwise(state.tokens):
        if opener.type == "heading_open":
            words.content = HEADING_LABEL.sub("", words.content)


def _name_exhibits_once(state: StateCore) -> None:
    """A mention prints its own word, so "Figure {{figure:map}}" must not print it twice."""
    for token in state.tokens:
        for before, mention in pairwise(token.children or []):
            if before.type == "text" and mention.type in ("exhibit", "cross_reference"):
                before.content = _OWN_WORD[mention.content.partition(":")[0]].sub("", before.content)


def _parser() -> MarkdownIt:
    # A link definition would swallow a line such as "[@key]: a remark".
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "reference"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, double_inline=True)
    parser.block.ruler.at("math_block", _display_maths, {"alt": ["paragraph"]})
    rules = {
        "braced": _inline_rule(_BRACED, _braced),
        "citation": _inline_rule(CITATION, _citation),
        "footnote": _footnote,
        "placeholder": _inline_rule(_PLACEHOLDER, lambda match: Token("placeholder", "", 0, content=match[0])),
        "times": _inline_rule(_TIMES, lambda match: Token("text", "", 0, content=match[0])),
        "maths": _inline_rule(_PARENTHESISED, lambda match: Token("math_inline", "math", 0, content=match[1])),
    }
    for name, rule in rules.items():
        parser.inline.ruler.before("escape", name, rule)
    parser.core.ruler.before("inline", "drop_heading_labels", _drop_heading_labels)
    parser.core.ruler.push("place_exhibits", _place_exhibits)
    parser.core.ruler.push("name_exhibits_once", _name_exhibits_once)
    return parser


_PARSER = _parser()


def parse(text: str) -> list[Token]:
    return _PARSER.parse(with_inline_footnotes(without_comments(text)))


def parse_line(text: str) -> list[Token]:
    """A title or caption, in which nothing starts a list or a heading."""
    return _PARSER.parseInline(" ".join(without_comments(text).split()))


def walk(tokens: Sequence[Token]) -> Iterator[Token]:
    """Every token in reading order, those inside paragraphs included."""
    for token in tokens:
        yield token
        yield from token.children or []


def keys_in(token: Token | SyntaxTreeNode) -> list[str]:
    """The registry keys of one reference or formula."""
    if token.type in MATHS:
        return MATHS_REFERENCE.findall(token.content)
    return [token.content] if token.type == "reference" else []


def references(text: str) -> list[str]:
    """The registry keys in the text and its formulas, each once, in order."""
    return list(dict.fromkeys(key for token in walk(parse(text)) for key in keys_in(token)))


def citations(text: str) -> list[str]:
    """The cited keys, each once, in order."""
    cited = (key for token in walk(parse(text)) if token.type == "citation" for key in token.meta["keys"])
    return list(dict.fromkeys(cited))


def with_citation_keys(text: str, renamed: Mapping[str, str]) -> str:
    def cited(match: re.Match[str]) -> str:
        key = (match[2] or "").strip("{}")
        return match[0].replace(key, renamed.get(key, key))

    return re.sub(rf"{_CODE}|(?<![\w@/]){_KEY}", cited, text, flags=re.MULTILINE)


def fill(text: str, registry: "Registry") -> str:
    """The same Markdown with each registry reference replaced by its printed value."""
    values = {key: registry.resolve(key).formatted for key in references(text)}
    return _BRACED.sub(lambda match: values.get(match[1].strip(), match[0]), text)


def printed_values(texts: Iterable[str], registry: "Registry") -> dict[str, str]:
    """Of the results that the texts refer to, by key."""
    values = {}
    for key in (key for text in texts for key in references(text)):
        with suppress(ArcError):  # a person's section may hold a key that no longer resolves
            values[key] = registry.resolve(key).formatted
    return values


BACKSLASH = "&#92;"
"""One that is meant. Before a word, an escaped one is refused as LaTeX outside a formula."""


def inert_line(text: str) -> str:
    """For a Markdown page that is no manuscript: one line that every viewer shows as it is."""
    return re.sub(r"[\\`*\[\]<|$]|^[#>+-]", r"\\\g<0>", " ".join(text.split()))


def literal(text: str) -> str:
    """Manuscript Markdown that prints as this text."""
    # Doubled braces are refused as a broken reference even when escaped.
    text = re.sub(r"([{}])(?=\1)", r"\1 ", text)
    escaped = re.sub(r"[\\`*\[\]{}<>$@&#|~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"\\\\(?=[A-Za-z]{2})", BACKSLASH, escaped)
