"""`numbers.tex` and `tables/*.tex`, with which a LaTeX draft of the user's own prints the study's results."""

import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from itertools import chain, islice

from arc_jupyter.evidence.registry import Memo, Registry
from arc_jupyter.journal.files import digest
from arc_jupyter.paper import latex_text
from arc_jupyter.paper.document import Document, Exhibit
from arc_jupyter.paper.grids import Grid, panels
from arc_jupyter.paper.latex_source import LatexWriter, tabular
from arc_jupyter.paper.markup import references
from arc_jupyter.paper.source.parts import named_parts, words_of
from arc_jupyter.paper.venues import Venue
from arc_jupyter.paper.writer import typographic
from arc_jupyter.schema.manuscript import Manuscript

MOST_VALUES = 20_000
"""Beside those that the paper prints. Each takes one of the half million names that TeX can hold."""
NUMBERS_FILE = "numbers.tex"
_SOURCES = Memo[bytes](4)
_WRITABLE_KEY = re.compile(r"[^\\{}#]+")
_HEAD = r"""% Generated. \input this file in your preamble, then write \arcvalue{KEY}.
\providecommand{\arcdefine}[2]{\expandafter\def\csname arc:\detokenize{#1}\endcsname{#2}}
\providecommand{\arcvalue}[1]{\ifcsname arc:\detokenize{#1}\endcsname\csname arc:\detokenize{#1}\endcsname
  \else\PackageError{numbers}{There is no result \detokenize{#1}}{The file of numbers lists every key.}\fi}
"""


def _numbers_source(registry: Registry, printed: Iterable[str]) -> str:
    """Of a result that is held back from models, which may be rows of data, only the keys in `printed`."""
    tables = registry.for_models().registered.values()
    registered = ((key, registry.format(key)) for table in tables for key in table.keys())  # noqa: SIM118
    values = dict(islice(chain(registered, registry.trials.printed_values() if registry.trials else ()), MOST_VALUES))
    return defining(values | {key: registry.format(key) for key in printed})


def reuse_numbers(source: bytes) -> None:
    """Take an earlier file, in place of testing every comparison again. Its last line says what it was made from."""
    _SOURCES.get(lambda: source, None, source.decode().splitlines()[-1])


def _numbers_file(manuscript: Manuscript, registry: Registry) -> bytes:
    printed = [key for part in named_parts(manuscript).values() for key in references(words_of(part))]
    inputs = digest(version("arc-jupyter"), registry.content_hash, list(registry.for_models().registered), printed)
    stamp = f"% Made from {inputs}"
    return _SOURCES.get(lambda: f"{_numbers_source(registry, printed)}{stamp}\n".encode(), None, stamp)


def defining(values: Mapping[str, str]) -> str:
    """LaTeX that gives `\\arcvalue` these printed values, by their keys."""
    return _HEAD + "".join(
        "\\arcdefine{{{}}}{{{}}}\n".format(key.replace("%", "\\%"), _portable(text))
        for key, text in values.items()
        if _WRITABLE_KEY.fullmatch(key)
    )


def live_files(document: Document, venue: Venue) -> dict[str, bytes]:
    if document.registry is None:
        return {}
    writer = _TabularWriter(document, venue, {})
    tables = (exhibit for exhibit in document.exhibits.values() if exhibit.kind == "table")
    files = {f"tables/{exhibit.spec.id}.tex": writer.exhibit(exhibit).encode() for exhibit in tables}
    return files | {NUMBERS_FILE: _numbers_file(document.manuscript, document.registry)}


def _portable(text: str) -> str:
    return latex_text.without_packages(latex_text.escape(typographic(text)))


class _TabularWriter(LatexWriter):
    """The float and the caption are the draft's own."""

    def escape(self, text: str) -> str:
        return latex_text.without_packages(super().escape(text))

    def table(self, grid: Grid, exhibit: Exhibit | None = None, note: str = "") -> str:
        pieces = panels(grid, characters=self.venue.table_characters, lines=self.venue.table_lines)
        body = "\n\\par\\medskip\n".join(f"{{\\small\n{tabular(piece)}}}" for piece in pieces)
        below = f"\n\\par\\smallskip{{\\footnotesize {note}\\par}}" if note else ""
        return f"% Generated at each export. Needs \\usepackage{{array,booktabs}}.\n{body}{below}\n"
