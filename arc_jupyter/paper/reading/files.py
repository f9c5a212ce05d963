"""A paper's file, whatever its format, as a document."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import read_text
from arc_jupyter.paper.pandoc import word_as_markdown
from arc_jupyter.paper.reading.blocks import Block, Heading, ParsedPaper, ParsedTable
from arc_jupyter.paper.reading.latex import read_latex
from arc_jupyter.paper.reading.markdown import MARKDOWN_SUFFIXES, markdown_blocks
from arc_jupyter.paper.reading.pdf import read_pdf

MOST_CHARACTERS = 1_000_000


class _Cell(BaseModel):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(BaseModel):
    cells: list[_Cell]


def read_paper(path: Path) -> ParsedPaper:
    """From its source, or from a PDF or Word file, which can be checked but not edited."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        document = read_pdf(path)
        _within_limit("".join(source.text for source in document.sources))
        return document
    if suffix == ".docx":
        return _markdown_paper(word_as_markdown(path))
    if suffix not in (".tex", ".ipynb", *MARKDOWN_SUFFIXES):
        raise BadInput(f"{path} is not Markdown, LaTeX, a notebook, PDF or Word.", "Save it as .docx, .pdf or .md.")
    return read_document(path)


def read_document(path: Path) -> ParsedPaper:
    suffix = path.suffix.lower()
    if suffix == ".tex":
        return read_latex(path, lambda file: _within_limit(read_text(file)))
    if suffix == ".ipynb":
        return _read_notebook(path)
    if suffix in MARKDOWN_SUFFIXES:
        return _markdown_paper(read_text(path))
    raise BadInput(f"{path} is not Markdown, LaTeX or a notebook.", "Give the paper's .md, .tex or .ipynb source.")


def _markdown_paper(text: str) -> ParsedPaper:
    document = read_markdown(text)
    return ParsedPaper(document.sources, list(_without_references(document.blocks)))


def _without_references(blocks: list[Block]) -> Iterator[Block]:
    """Journals ask for tables and captions after the references, often under no heading."""
    skipping = False
    for block in blocks:
        if isinstance(block, Heading):
            skipping = block.text.text.lower().strip("0123456789. ") in ("references", "bibliography")
        elif isinstance(block, ParsedTable) or block.caption:
            skipping = False
        if not skipping:
            yield block


def read_markdown(text: str) -> ParsedPaper:
    document = ParsedPaper()
    document.blocks = markdown_blocks(document.add_source("", _within_limit(text)))
    return document


def _read_notebook(path: Path) -> ParsedPaper:
    try:
        cells = _Notebook.model_validate_json(read_text(path)).cells
    except ValidationError as error:
        raise BadInput(f"{path} is not a notebook: {error.errors()[0]['msg']}.", "Save it again.") from None
    texts = {number: "".join(cell.source) for number, cell in enumerate(cells, 1) if cell.cell_type == "markdown"}
    _within_limit("".join(texts.values()))
    document = ParsedPaper()
    for number, text in texts.items():
        document.blocks += markdown_blocks(document.add_source(f"cell {number}", text))
    return document


def _within_limit(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise BadInput(f"The paper is longer than {MOST_CHARACTERS:,} characters.", "Check it a chapter at a time.")
    return text
