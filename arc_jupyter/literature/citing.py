"""A Markdown or LaTeX paper, read for what it cites and where."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.literature.bibliographies import read_source
from arc_jupyter.literature.text import from_latex, one_line
from arc_jupyter.paper.markup import parse
from arc_jupyter.paper.reading.latex_files import LatexFiles, prose_of
from arc_jupyter.paper.source.front_matter import split_own_front_matter, texts_in
from arc_jupyter.sentences import sentence_spans

_OPENING_CHARACTERS = 1500
# A citation is held between two private-use characters, which no markup or sentence rule touches.
_MARKED = re.compile("\ue000([^\ue000\ue001]*)\ue001")
_TRAILING_CITATION = re.compile("\ue000[^\ue001]*\ue001(?! [a-z])")
# Quarto's and pandoc-crossref's.
_CROSS_REFERENCE = re.compile(r"(?:fig|tbl|sec|eq|lst|thm|lem|cor|prp|cnj|def|exm|exr|alg)[:-]", re.IGNORECASE)
_NOTES = r"(?:\s*(?:\[[^\[\]]*\]|<[^<>]*>)){0,3}\s*"
_KEYS = re.compile(rf"{_NOTES}\{{([^{{}}#]*)\}}")
# biblatex's plural commands take any number of keys, each with its own notes.
_CITE = re.compile(
    rf"\\[A-Za-z]*[cC]ites(?:{_KEYS.pattern})+"
    rf"|\\(?!nocite|citestyle|setcite|citetext|bstctl)[A-Za-z]*[cC]ite[A-Za-z]*\*?{_KEYS.pattern}"
)
_BIBLIOGRAPHY = re.compile(r"\\(?:bibliography|addbibresource)(?:\[[^\[\]]*\])?\s*\{([^{}]+)\}")


@dataclass(frozen=True)
class CitingText:
    opening: str
    """What the paper is about."""
    sentences: dict[str, list[str]]
    """By citation key."""
    bibliographies: tuple[Path, ...] = ()


def _marked(keys: Iterable[str]) -> str:
    return "".join(f"\ue000{key.strip()}\ue001" for key in keys if key.strip())


def _sentences(paragraph: str) -> list[str]:
    """A citation after a full stop may be meant for the sentence before it, unless it is the next one's subject."""
    found: list[str] = []
    for _, sentence in sentence_spans(one_line(paragraph)):
        found.append(f"{found.pop()} {sentence}" if found and _TRAILING_CITATION.match(sentence) else sentence)
    return found


def _citing_text(paragraphs: list[str], bibliographies: Iterable[Path] = ()) -> CitingText:
    sentences: dict[str, list[str]] = {}
    for paragraph in paragraphs:
        for sentence in _sentences(paragraph):
            for key in dict.fromkeys(_MARKED.findall(sentence)):
                sentences.setdefault(key, []).append(_MARKED.sub(r"[@\1]", sentence))
    opening = one_line(_MARKED.sub("", " ".join(paragraphs)))[:_OPENING_CHARACTERS]
    return CitingText(opening, sentences, tuple(bibliographies))


def _markdown_paragraphs(text: str) -> list[str]:
    paragraphs = []
    for block in parse(text):
        parts = []
        for token in block.children or []:
            if token.type == "citation":
                parts.append(_marked(key for key in token.meta["keys"] if not _CROSS_REFERENCE.match(key)))
            elif token.type in ("softbreak", "hardbreak"):
                parts.append(" ")
            else:
                parts.append(token.markup if token.type in ("reference", "exhibit") else token.content)
        paragraphs.append("".join(parts))
    return paragraphs


def citing_markdown(text: str) -> CitingText:
    return _citing_text(_markdown_paragraphs(text))


def _read_markdown(path: Path) -> CitingText:
    front, text = split_own_front_matter(read_source(path), path)
    body = "\n\n".join([*texts_in(front.get("title")), *texts_in(front.get("abstract")), text])
    files = [path.parent / name for name in texts_in(front.get("bibliography"))]
    return _citing_text(_markdown_paragraphs(_CITE.sub(_as_markdown, body)), files)


def _as_markdown(command: re.Match[str]) -> str:
    keys = re.findall(r"[^,\s]+", ",".join(_KEYS.findall(command[0])))
    return "[{}]".format("; ".join(f"@{{{key}}}" for key in keys))


def _read_latex(path: Path) -> CitingText:
    expanded = LatexFiles(path, read_source).expanded()
    source = expanded.text
    names = [
        name.strip().removesuffix(".bib") for listed in _BIBLIOGRAPHY.findall(source) for name in listed.split(",")
    ]
    title = re.findall(r"\\title\{([^\n]*)\}", source)[:1]
    keys: list[str] = []

    def numbered(command: re.Match[str]) -> str:
        """Keys stay out of the conversion, which would take a ~ or -- in one for LaTeX."""
        keys.append(",".join(_KEYS.findall(command[0])))
        return _marked([str(len(keys) - 1)])

    body = _CITE.sub(numbered, prose_of(expanded).text)
    body = re.sub(r"\\maketitle|\\(?:sub)*section\*?\{[^{}]*\}|\\caption\b", "\n\n", body)
    paragraphs = [
        _MARKED.sub(lambda mark: _marked(keys[int(mark[1])].split(",")), _prose(paragraph))
        for paragraph in [*title, *re.split(r"\n\s*\n", body)]
    ]
    return _citing_text(paragraphs, (path.parent / f"{name}.bib" for name in names))


def _prose(paragraph: str) -> str:
    """The conversion drops what some macros hold, but no citation may be lost with it."""
    text = from_latex(paragraph)
    kept = set(_MARKED.findall(text))
    return text if kept.issuperset(_MARKED.findall(paragraph)) else paragraph


def read_citing_paper(path: Path) -> CitingText:
    if path.suffix.lower() == ".tex":
        return _read_latex(path)
    if path.suffix.lower() in (".md", ".markdown", ".qmd", ".rmd"):
        return _read_markdown(path)
    raise BadInput(f"{path} is not a .bib, .md or .tex file.", "Name a BibTeX file, or a Markdown or LaTeX paper.")
