"""A notebook as a manuscript: its Markdown with references, and the tables and figures that its cells registered."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name, require_printable
from arc_jupyter.paper.markup import BACKSLASH, literal, parse, references, walk
from arc_jupyter.paper.maths import as_manuscript_formula
from arc_jupyter.paper.registered import registered_exhibits
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.figures import ResultTableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult

_CODE_OR_MATHS = re.compile(
    r"^ *(?P<fence>```|~~~).*?^ *(?P=fence)|(?<=\n\n)(?: {4}[^\n]*\n?)+|`[^`\n]+`|\\\(.*?\\\)|^\\\[.*?\\\]|\\\$"
    r"|\$\$(?P<displayed>.*?)\$\$|(?P<bare>^\\begin\{(?P<name>\w+\*?)\}.*?\\end\{(?P=name)\})"
    r"|\$(?!\d[^$\\^_=]*\s\$)(?P<inline>(?:[^$\n]|\n(?!\n))+)\$(?!\d)",
    re.DOTALL | re.MULTILINE,
)
_HELD = re.compile(r"\0(\d+)\0")
_ALGEBRA = re.compile(r"[\\^_=<>|]|\A\s*\w\s*\Z")
_PICTURE = re.compile(r"!\[[^\]\n]*\]\([^)\n]*\)|<img\b[^<>]*>")
# In order: what Jupyter shows, and how a manuscript says it.
_SPELLINGS = {
    r"(?<![\w\\/])@|\$": r"\\\g<0>",
    r"(?<!\\)\\(?=[A-Za-z]{2})": BACKSLASH,
    r"</?(?:b|strong)>": "**",
    r"</?(?:i|em)>": "*",
    r"</?code>": "`",
    r"<sub>([^\W_]+)</sub>": r"${}_{\\text{\1}}$",
    r"<sup>(-?[^\W_]+)</sup>": r"${}^{\\text{\1}}$",
    r"""<a\s[^<>]*?href=["'](http[^"']+)["'][^<>]*>([^<>]*[^<>\s]\s*)</a>""": r"[\2](<\1>)",
    **{rf"\s*<h{level}\b[^<>]*>\s*": f"\n\n{'#' * level} " for level in range(1, 7)},
    r"\s*<li\b[^<>]*>": "\n- ",
    r"</h\d>|</?[uo]l>": "\n\n",
    r"<br\b[^<>]*>": " ",
    r"(?s:<!--.*?-->)|</?(?:div|span|font|center|p|hr|a|u|li|small|details|summary)\b[^<>]*>": "",
}
_PLACEMENT = re.compile(r"^\{\{\s*(?:table|figure)\s*:[^{}\n]*\}\}$", re.MULTILINE)
_TYPED_NUMBER = re.compile(r"\A\d{1,2}(?:\.\d{1,2})*[.)]\s+|\A\d{1,2}(?:\.\d{1,2})+\s+")
_DISCLOSURE = (
    "The text of this report is its author's. Code filled in its results, tables and figures from a fresh run of {}, "
    "and no language model took part. Numbers typed in the text were not checked."
)


@dataclass
class _Passage:
    level: int
    """Of its heading; 0 for what comes before any."""
    heading: str
    texts: list[str] = field(default_factory=list)


def notebook_manuscript(
    notebook: ExecutedNotebook, registry: Registry, title: str, note: Callable[[str], None]
) -> Manuscript:
    """With no `title`, the notebook's first heading is the title. Raises `Unprintable`, naming each cell at fault."""
    texts = {
        number: _as_manuscript_markdown(cell.source, f"cell {number}", note)
        for number, cell in enumerate(notebook.cells, 1)
        if cell.kind == "markdown"
    }
    places = [(f"Cell {number} of {notebook.name}", text) for number, text in texts.items()]
    require_printable(places, registry, (), [exhibit_name(spec) for spec in registered_exhibits(registry)])
    passages = _passages(notebook, texts, _unmentioned(registry, "\n\n".join(texts.values()), note))
    opening, *headed = passages
    own_title = ""
    if headed and headed[0].level == 1 and all(map(_PLACEMENT.fullmatch, opening.texts)):
        own_title = headed[0].heading
        opening.texts += headed.pop(0).texts
    sections = list(_sections(headed))
    abstract = next((section for section in sections if section.heading.lower() in ("abstract", "summary")), None)
    lead = "\n\n".join(opening.texts)
    prose = _PLACEMENT.sub("", lead).strip()
    if abstract is None and prose and sections:
        abstract = Section(heading="Abstract", text=prose)
        sections[0].text = "\n\n".join([*_PLACEMENT.findall(lead), sections[0].text])
    elif lead:
        sections.insert(0, Section(heading="Introduction" if sections else "Results", text=lead))
    return Manuscript(
        title=literal(title) or own_title or literal(notebook.name.removesuffix(".ipynb")),
        abstract=abstract.text if abstract else f"This report gives the results of {literal(notebook.name)}.",
        sections=[*(section for section in sections if section is not abstract), _origins(notebook, registry)],
        disclosure=_DISCLOSURE.format(notebook.name),
    )


def _as_manuscript_markdown(source: str, place: str, note: Callable[[str], None]) -> str:
    """Jupyter's Markdown may hold HTML, pictures and bare equations, and an @ in it cites nothing."""
    source = source.replace("\0", "")
    held = {match.start(): _as_manuscript_maths(match) for match in _CODE_OR_MATHS.finditer(source)}
    text, pictures = _PICTURE.subn("", _CODE_OR_MATHS.sub(lambda match: f"\0{match.start()}\0", source))
    if pictures:
        note(f"A picture in {place} is left out. Show it in a matplotlib figure, and register that.")
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return _HELD.sub(lambda place: held[int(place[1])], text).strip()


def _as_manuscript_maths(match: re.Match[str]) -> str:
    """Jupyter allows spaces inside dollar signs. Code, and sums of money, stay as they are."""
    if displayed := match["displayed"] or match["bare"]:
        return f"$${as_manuscript_formula(displayed)}$$"
    if not _ALGEBRA.search(match["inline"] or ""):
        return match[0]
    without_bars = match["inline"].replace("\\|", "\\Vert ").replace("|", "\\vert ")  # a bar would end a table's cell
    return f"${as_manuscript_formula(without_bars)}$"


def _unmentioned(registry: Registry, text: str, note: Callable[[str], None]) -> dict[int, list[str]]:
    """By cell, the tables and figures that the text does not place itself."""
    mentioned = {token.content for token in walk(parse(text)) if token.type in ("exhibit", "exhibit_block")}
    by_cell: dict[int, list[str]] = {}
    for spec in registered_exhibits(registry):
        origin = registry.results[spec.id].origin
        if exhibit_name(spec) in mentioned:
            continue
        try:
            if isinstance(spec, ResultTableSpec):
                build_table(spec, registry)
        except ArcError as error:
            note(f"The table {spec.id} of {origin.place} is not printed. {error.message}")
        else:
            by_cell.setdefault(origin.cell, []).append(f"{{{{{exhibit_name(spec)}}}}}")
    return by_cell


def _passages(notebook: ExecutedNotebook, texts: dict[int, str], exhibits: dict[int, list[str]]) -> list[_Passage]:
    passages = [_Passage(0, "")]
    for number in range(1, len(notebook.cells) + 1):
        lines, start = texts.get(number, "").split("\n"), 0
        tokens = parse(texts[number]) if number in texts else []
        for position, token in enumerate(tokens):
            if token.type == "heading_open" and token.level == 0 and token.map:
                passages[-1].texts += filter(None, ["\n".join(lines[start : token.map[0]]).strip("\n")])
                heading = _TYPED_NUMBER.sub("", tokens[position + 1].content).strip() or "Untitled"
                passages.append(_Passage(int(token.tag[1]), heading))
                start = token.map[1]
        passages[-1].texts += filter(str.strip, ["\n".join(lines[start:]).strip("\n"), *exhibits.get(number, [])])
    return passages


def _sections(passages: list[_Passage]) -> Iterator[Section]:
    """The highest headings make sections. A heading over nothing but code is left out."""
    top = min((passage.level for passage in passages), default=0)
    starts = [position for position, passage in enumerate(passages) if passage.level == top or not position]
    for start, end in zip(starts, [*starts[1:], len(passages)], strict=False):
        first, *inner = passages[start:end]
        texts = list(first.texts)
        for position, passage in enumerate(inner):
            has_parts = any(later.level > passage.level for later in inner[position + 1 : position + 2])
            if passage.texts or has_parts:
                texts += [f"{'###' if passage.level == top + 1 else '####'} {passage.heading}", *passage.texts]
        if any(passage.texts for passage in passages[start:end]):
            yield Section(heading=first.heading, text="\n\n".join(texts))


def _origins(notebook: ExecutedNotebook, registry: Registry) -> Section:
    rows = [
        f"- `{name}`, cell {result.origin.cell}: {_shown(result, registry)}"
        for name, result in registry.results.items()
        if result.origin.notebook == notebook.name
    ]
    files = {sha256: name for name, sha256 in reversed(notebook.data_hashes.items())}
    data = "; ".join(f"{literal(name)} (SHA-256 `{sha256[:12]}`)" for sha256, name in reversed(files.items()))
    lead = f"Each result was registered by a cell of {literal(notebook.name)}."
    lead += f" The notebook was given {data}." if data else ""
    return Section(heading="Where the results come from", text="\n".join([lead, "", *rows]), appendix=True)


def _shown(result: RegisteredResult, registry: Registry) -> str:
    if result.form != "value":
        return f"a {result.form}"
    table = registry.registered[result.name]
    limits = {limit for pair in table.intervals.values() for limit in pair}
    parts = []
    for key in table.keys():  # noqa: SIM118 - not a mapping
        part = key.partition(".")[2]
        if part not in limits and references(f"{{{{{key}}}}}"):
            named = part and table.kind(0, part) != "p"
            parts.append(f"{literal(part.replace('_', ' ')) + ' ' if named else ''}{{{{{key}}}}}")
    return ", ".join(parts)
