"""An author's unfinished paper, in Markdown or LaTeX, as the first text of `manuscript.md`."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.keys import slug
from arc_jupyter.journal.files import read_text
from arc_jupyter.paper.markup import HEADING_LABEL, pictures_in, with_inline_footnotes, without_comments
from arc_jupyter.paper.problems import MISPLACED_PICTURE
from arc_jupyter.paper.reading.markdown import MARKDOWN_SUFFIXES
from arc_jupyter.paper.source.from_latex import latex_as_markdown
from arc_jupyter.paper.source.front_matter import split_own_front_matter, texts_in, write_front_matter
from arc_jupyter.paper.source.reading import IMAGE, image_file, outside_code
from arc_jupyter.schema.manuscript import FrontMatter

MISSING = "TODO"
MOST_CHARACTERS = 150_000
_REFERENCES = ("references", "bibliography")
_PICTURES = ("", ".pdf", ".png", ".jpg", ".jpeg", ".svg")
_HEADING = re.compile(r"(#{1,6})[ \t]+(?:\d\d?(?:\.\d+)*\.?[ \t]+(?![a-z]))?(\S.*?)(?:[ \t]+#+)?")
_DIVISION = re.compile(r"^:::.*\n?", re.MULTILINE)
# Quarto's and pandoc-crossref's.
_POINTER = re.compile(r"(?<![\w@])(\[)?@((fig|eq|sec|tbl)[:-]([\w-]*\w))(?(1)\])")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_REMINDER = re.compile(r"^\W*(?:(?:todo|tbd|tba|fixme|x{3,}|to be (?:written|done))\b.*)?$", re.I | re.MULTILINE)


@dataclass(frozen=True)
class OwnDraft:
    text: str
    """As `manuscript.md` spells it."""
    title: str
    to_write: list[str]
    """The headings that have no text yet."""
    bibliographies: list[Path]
    pictures: dict[str, Path]
    """By the path from the study's folder at which the text looks for each."""


def is_missing(text: str) -> bool:
    """Whether it holds nothing but reminders to write it, and subheadings."""
    return not _REMINDER.sub("", re.sub(r"(?m)^#+ .*", "", without_comments(text))).strip()


def read_own_draft(path: Path, pictures_at: str) -> OwnDraft:
    if path.suffix.lower() not in (".tex", *MARKDOWN_SUFFIXES):
        raise BadInput(
            f"{path} is not Markdown or LaTeX.",
            "Give the draft's main .md or .tex file. From Word: "
            "pandoc DRAFT.docx -s -t commonmark_x --wrap=none --extract-media=. -o draft.md",
        )
    text = latex_as_markdown(path) if path.suffix.lower() == ".tex" else read_text(path)
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"{path} has {len(text):,} characters.", f"Give a draft of up to {MOST_CHARACTERS:,}.")
    front, rest = split_own_front_matter(text, path)
    lines = _with_pointers(with_inline_footnotes(_DIVISION.sub("", rest))).split("\n")
    pictures = _move_pictures(lines, path.parent, pictures_at)
    if stray := pictures_in("\n".join(line for line in lines if not IMAGE.fullmatch(line))):
        raise BadInput(f"{path} has {stray[0][:200]} among other text.", MISPLACED_PICTURE)
    title, sections = _sections(lines, " ".join(texts_in(front.get("title"))))
    abstracts = [body for heading, body in sections if heading.casefold() == "abstract"]
    abstract = "\n\n".join(texts_in(front.get("abstract")) + texts_in(abstracts))
    sections = [
        (heading, body)
        for heading, body in sections
        if heading.casefold() != "abstract" and not (heading.casefold() in _REFERENCES and is_missing(body))
    ]
    people = FrontMatter(authors=texts_in(front.get("authors") or front.get("author")))
    blocks = [f"## {heading}\n\n{body or MISSING}" for heading, body in [("Abstract", abstract), *sections]]
    return OwnDraft(
        text="\n\n".join([f"---\n{write_front_matter(title or MISSING, people)}---", *blocks]) + "\n",
        title=title,
        to_write=[heading.removesuffix(" {.appendix}") for heading, body in sections if is_missing(body)],
        bibliographies=_bibliographies(texts_in(front.get("bibliography")), path.parent),
        pictures=pictures,
    )


def _with_pointers(text: str) -> str:
    """`@fig-a` and its like, as a manuscript writes them. A typed table has no number, so its mention is a gap."""
    headings = {label: words for _, words, label in re.findall(rf"(?m)^{_HEADING.pattern} *\{{#([\w:-]+)", text)}

    def pointer(match: re.Match[str]) -> str:
        _, label, kind, name = match.groups()
        if f"{{#{label}" not in text:
            return match[0]
        return {
            "fig": f"{{{{figure:{slug(name)}}}}}",
            "eq": f"{{{{equation:{name}}}}}",
            "sec": f"{{{{section:{headings.get(label)}}}}}",
        }.get(kind, "Table ??")

    return re.sub(r" *\{#tbl[:-][^{}]*\}", "", _POINTER.sub(pointer, text).replace("$$ {#eq-", "$$ {#eq:"))


def _bibliographies(named: list[str], folder: Path) -> list[Path]:
    """Those that the draft names, or else those beside it."""
    files = [folder / name for name in named] or sorted(folder.glob("*.bib"))
    if absent := [file for file in files if not file.is_file()]:
        raise BadInput(f"The draft's bibliography {absent[0]} does not exist.", "Put it there, or correct its name.")
    return files


def _move_pictures(lines: list[str], folder: Path, place: str) -> dict[str, Path]:
    pictures: dict[str, Path] = {}
    names: Counter[str] = Counter()
    for index, line in list(outside_code(lines, 1)):
        if image := IMAGE.fullmatch(line):
            name = image_file(image)
            places = (folder, *folder.glob("*/"), *folder.glob("*/*/"))
            candidates = (within / f"{name}{suffix}" for within in places for suffix in _PICTURES)
            if (file := next((file for file in candidates if file.is_file()), None)) is None:
                raise BadInput(f"The draft's figure {folder / name} was not found.", "Add it as PDF, PNG, JPEG or SVG.")
            pictures[moved := f"{place}/{len(pictures) + 1}/{file.name}"] = file
            names[name := slug(image["id"] or file.stem)] += 1
            name = image["id"] if names[name] == 1 else f"{name}_{len(pictures)}"
            label = f"{{#fig:{name}}}" if name else ""
            lines[index] = f"![{image['caption'].strip() or file.stem}]({moved}){label}"
    return pictures


def _headings(lines: list[str]) -> dict[int, tuple[int, str]]:
    """The level and the words of each, by its line. Underlines are taken out of `lines`."""
    found = {}
    for index, line in list(outside_code(lines, 1)):
        stands_alone = index > 0 and lines[index - 1].strip() and (index == 1 or not lines[index - 2].strip())
        if stands_alone and index - 1 not in found and _UNDERLINE.fullmatch(line.strip()):
            lines[index], index, line = "", index - 1, f"{'#' if '=' in line else '##'} {lines[index - 1]}"
        if heading := _HEADING.fullmatch(line.rstrip()):
            found[index] = len(heading[1]), HEADING_LABEL.sub("", heading[2])
    return found


def _sections(lines: list[str], title: str) -> tuple[str, list[tuple[str, str]]]:
    """A first heading above all others is the title. Text before any section opens the first one."""
    headings = _headings(lines)
    levels = [level for level, _ in headings.values()]
    if levels and levels[0] == 1 and levels.count(1) == 1 and title in ("", headings[min(headings)][1]):
        first = min(headings)
        lines[first], title = "", headings.pop(first)[1]
    top = min((level for level, _ in headings.values()), default=0)
    for index, (level, words) in headings.items():
        lines[index] = f"{'#' * min(level - top + 2, 6)} {words}"
    starts = [index for index, (level, _) in headings.items() if level == top]
    ends = [*starts[1:], len(lines)]
    sections = [
        (headings[at][1], "\n".join(lines[at + 1 : end]).strip()) for at, end in zip(starts, ends, strict=False)
    ]
    if before := "\n".join(lines[: min(starts, default=None)]).strip():
        heading, body = sections.pop(0) if sections else ("Introduction", "")
        sections.insert(0, (heading, f"{before}\n\n{body}".strip()))
    return title, sections
