"""Comments and footnote definitions, which are taken out of manuscript Markdown before it is parsed."""

import re

_CODE = r"^ {0,3}(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]+`|\\."
_COMMENT = r"<!--(?:(?!<!--|-->)(?s:.))*+-->"
_COMMENTS = re.compile(rf"{_CODE}|(?P<comment>^[ \t]*{_COMMENT}[ \t]*\n|[ \t]?{_COMMENT})", re.MULTILINE)
FOOTNOTE_MARK = r"\[\^(?P<mark>\w[\w-]*)\]"
_MARKS = re.compile(rf"{_CODE}|{FOOTNOTE_MARK}", re.MULTILINE)
_DEFINITIONS = re.compile(rf"{_CODE}|^{FOOTNOTE_MARK}:(?P<note>.*(?:\n(?!\[\^)[ \t]*\S.*)*)", re.MULTILINE)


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
