"""What models may see of the user's data, and of what code made of it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import files_under, is_documentation, read_table, read_tables
from arc_jupyter.journal.files import digest
from arc_jupyter.privacy.code import is_configuration
from arc_jupyter.privacy.errors import GAP, NUMBER, MessageFilter, without_colours
from arc_jupyter.privacy.identifiers import identifier_columns
from arc_jupyter.privacy.rows import (
    Units,
    flattened,
    lists_values,
    named_subjects,
    row_level_reason,
    ticked_subjects,
    units_of,
)
from arc_jupyter.privacy.texts import PrivateText, TextIndex, is_private_word, private_text
from arc_jupyter.schema.evidence import SourceFile, TrialResult
from arc_jupyter.settings import Settings

_TEXT_BYTES_READ = 20_000_000
_FEW_FILES = 12
_FIELD_SEPARATOR = re.compile(r"""[\n\r\t,;|"<>{}\[\]]+|[.:!?]\s""")
_MOST_CHARACTERS_SHOWN = 6_000
_SMALLEST_SCAN = 16
_POOL = (
    'Pool the levels that have fewer than five rows as "other" first, with '
    's.where(s.map(s.value_counts()) >= 5, "other"), or leave them out.'
)
_ARTIFACT_START = 2000
_SANDBOX = Path(__file__).parents[1] / "sandbox"
_PIECE_OF_CODE = re.compile(r"""'[^'\n]*'|"[^"\n]*"|#.*|\w+""")


@dataclass(frozen=True)
class DataIndex:
    """What is known of a data file, which is read once for as long as it is unchanged."""

    texts: TextIndex
    units: list[Units]
    is_binary: bool = False
    """Not a table or a text, so it may be a photograph or a scan."""


def _index_table(table: pd.DataFrame) -> DataIndex:
    identifiers = identifier_columns(table)
    texts = TextIndex()
    texts.add_table(table, identifiers)
    return DataIndex(texts, units_of(table, identifiers))


def _index_paths(paths: Sequence[Path]) -> Iterator[DataIndex]:
    for path in paths:
        files = files_under(path)
        if len(files) > _FEW_FILES:
            # A scan or a recording for each subject is usually named after them.
            yield _index_table(pd.DataFrame({"file name": [file.stem for file in files]}))
        for file in files:
            status = file.stat()
            yield from _index_file(file.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4096)
def _index_file(path: Path, _modified: int, _size: int) -> list[DataIndex]:
    try:
        tables = read_tables(path)
    except BadInput:
        # A cell may still read what our reader refuses.
        tables = []
    if not tables and is_documentation(path):
        return []  # the profile quotes it, so a caption may use its words
    return [_index_table(table.frame) for table in tables] or [_index_text(path)]


def _index_text(path: Path) -> DataIndex:
    with path.open("rb") as file:
        start = file.read(4096)
        is_binary = b"\0" in start
        text = "" if is_binary else (start + file.read(_TEXT_BYTES_READ)).decode(errors="replace")
    texts = TextIndex()
    boundaries = '"FeatureCollection"' in text and 'Point"' not in text
    if not boundaries:
        fields = [field for field in _FIELD_SEPARATOR.split(text) if any(map(str.isalpha, field))]
        texts.add_texts(pd.Series(fields, dtype=object), PrivateText("rare", path.name))
    return DataIndex(texts, [], is_binary)


class DataConsent:
    """With no data, or with `share_data`, everything passes. No file is read until something is asked."""

    def __init__(
        self, data: Sequence[Path | pd.DataFrame] = (), *, share_data: bool = False, configured: bool = False
    ) -> None:
        """`configured` says that the code has configuration files, which what it prints may repeat."""
        self._data = list(data)
        self.restricted = (bool(self._data) or configured) and not share_data

    @property
    def regime(self) -> str:
        """For the user."""
        if self.restricted:
            return (
                "Models see a profile of your data, aggregates and figures, but no row, identifier or rare text. "
                "Set share_data to let them read what the code prints."
            )
        if self._data:
            return "share_data is on: models see what the code prints, which can include rows of your data."
        return "You gave no data of your own, so models see what the code prints."

    @property
    def instructions(self) -> str:
        """For a model that writes code on the data."""
        if not self.restricted:
            return "You see what your code prints and displays."
        return (
            "The data is private. You see nothing that your code prints or displays: only the kind and place of "
            "errors and warnings, and what you register. Register aggregates, with a label for each row. A table with "
            "a row for each observation or subject is held back, and so is a table or figure with an identifier or "
            f"with text that occurs fewer than five times in the data. {_POOL} Unlabelled points may be plotted."
        )

    @cached_property
    def _indexes(self) -> list[DataIndex]:
        tables = [_index_table(item) for item in self._data if isinstance(item, pd.DataFrame)]
        return [*tables, *_index_paths([item for item in self._data if isinstance(item, Path)])]

    @cached_property
    def _texts(self) -> list[TextIndex]:
        return [index.texts for index in self._indexes]

    @cached_property
    def _units(self) -> list[Units]:
        return [unit for index in self._indexes for unit in index.units]

    def held_back(self, table: pd.DataFrame) -> str | None:
        """Why no model may see the table, and how to mend it. The reason holds nothing of the data but headers."""
        if not self.restricted:
            return None
        flat = flattened(table)
        if reason := row_level_reason(flat, self._units):
            return reason
        cells = (cell for _, column in flat.items() for cell in _labels(column))
        return self.held_back_text([*flat.columns, *cells])

    def held_back_figure(self, texts: Iterable[object], image_side: int = 0) -> str | None:
        """`texts` is all that is written on the figure, and its caption."""
        if self.restricted and image_side >= _SMALLEST_SCAN and any(index.is_binary for index in self._indexes):
            return "It shows an image, which may be one subject's. Plot measurements, and a matrix with pcolormesh."
        written = set(map(str, texts))
        ticked = ticked_subjects(written, self._units) if self.restricted else ()
        reason = self._reason(written, ticked)
        return reason and f"{reason} Points and areas may be drawn without labels."

    def held_back_text(self, texts: Iterable[object]) -> str | None:
        """For a caption, a name or a value that is text."""
        return self._reason(set(map(str, texts)))

    def _reason(self, texts: set[str], identifiers: Iterable[str] = ()) -> str | None:
        if not self.restricted:
            return None
        if any(lists_values(text, self._units) for text in texts):
            return "It has a text that lists values of single observations. Summarise them."
        found = {private for text in texts if (private := self._private(text))}
        found |= {PrivateText("identifier", name) for name in (*identifiers, *named_subjects(texts, self._units))}
        for kind, reason in (
            ("identifier", "It shows identifiers from {}. Leave them out, and summarise over subjects."),
            ("rare", "It shows text from {} that occurs fewer than five times in the data. " + _POOL),
        ):
            if columns := sorted({f'"{private.column}"' for private in found if private.kind == kind}):
                return reason.format(", ".join(columns))
        return None

    def showable_levels(self, column: Iterable[object]) -> list[Any]:
        """The distinct values that may be named, of a column of the data or of a result, in order of appearance."""
        values = pd.Series(list(column), dtype=object, name=getattr(column, "name", None)).dropna().drop_duplicates()
        if self.restricted and self._is_identifier(values):
            return []
        return [value for value in values if not self._private(value)]

    def _is_identifier(self, values: pd.Series) -> bool:
        return any(
            column.name == values.name and column.name in unit.identifiers and values.isin(column.values).all()
            for index in self._indexes
            for unit in index.units[:1]
            for column in unit.columns
        )

    def pseudonym(self, text: str) -> str:
        """The text itself if it may be shown; else a stand-in that is always the same, and needs the data to undo."""
        return f"hidden_{digest(self._salt, text)[:10]}" if self._private(text) else text

    @cached_property
    def _salt(self) -> str:
        return digest([sorted(index.word_counts.items()) for index in self._texts])

    def _private(self, text: object) -> PrivateText | None:
        return private_text(text, self._texts) if self.restricted else None

    def is_private_word(self, word: str) -> bool:
        """Stricter than the test of a label, since a sentence may quote any part of a long cell."""
        return self.restricted and is_private_word(word.casefold(), self._texts)

    def safe_error(self, message: str, code: str = "") -> str:
        """An error's message, with or without `TypeError: ` before it. Words of `code` are known to be no data."""
        if not self.restricted:
            return message
        kind, colon, rest = message.partition(": ")
        messages = MessageFilter(self._texts, code)
        if kind.isidentifier() and kind.endswith(("Error", "Exception", "Warning")):
            return f"{kind}{colon}{messages.message(rest)}"
        return messages.message(message)

    def safe_log(self, text: str, code: str = "") -> str:
        """What a program wrote, down to its tracebacks and warnings."""
        return MessageFilter(self._texts, code).log(text) if self.restricted else text

    def shown(self, outputs: Iterable[Mapping[str, Any]], code: str = "") -> str:
        """What a model may read of a cell's outputs. Registered results and pictures are the caller's to add."""
        if not self.restricted:
            return _shortened("\n".join(filter(None, map(_output_text, outputs))))
        messages = MessageFilter(self._texts, code)
        lines: list[str] = []
        for output in outputs:
            if output["output_type"] == "error":
                lines.append(messages.error(output))
            elif output.get("name") == "stderr" and (warnings := messages.warnings(_output_text(output))):
                lines.extend(warnings)
            elif _output_text(output):
                lines.append("(Printed output is not shown, since the data is private. Register what you need to see.)")
        return _shortened("\n".join(dict.fromkeys(lines)))


def data_consent(settings: Settings, files: Iterable[SourceFile] = ()) -> DataConsent:
    """For a study. Only `data` is private: bundled, downloaded and generated data need no consent.

    Give the experiment's `files` where its output is to be shown.
    """
    configured = settings.code is not None and any(is_configuration(file.path) for file in files)
    data = [path.expanduser() for path in settings.data]
    return DataConsent(data, share_data=settings.share_data, configured=configured)


def _labels(column: pd.Series) -> list[object]:
    """Of numbers only the whole ones, which can be identifiers."""
    values = column.dropna()
    if pd.api.types.is_float_dtype(values):
        return [f"{value:.0f}" for value in values[values % 1 == 0].unique()]
    return list(values.astype(str).unique())


def _output_text(output: Mapping[str, Any]) -> str:
    if output["output_type"] == "error":
        return without_colours("\n".join(output.get("traceback") or [f"{output['ename']}: {output['evalue']}"]))
    bundle = output.get("data", {})
    if any(kind.startswith(("application/vnd.arc", "image/")) for kind in bundle):
        return ""
    return without_colours("".join(output.get("text") or bundle.get("text/plain", ""))).rstrip()


def _shortened(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS_SHOWN:
        return text
    half = _MOST_CHARACTERS_SHOWN // 2
    return f"{text[:half]}\n({len(text) - 2 * half:,} characters are left out.)\n{text[-half:]}"


@cache
def _harness_text() -> str:
    """The harness words its refusals itself, so its source holds all that they say apart from values."""
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_SANDBOX.rglob("*.py")))


def safe_result(result: TrialResult, consent: DataConsent, code: str) -> TrialResult:
    if not consent.restricted:
        return result
    units = {unit: consent.pseudonym(unit) for unit in {row.unit for row in result.rows} if unit}
    if any(unit != shown for unit, shown in units.items()):
        rows = [row.model_copy(update={"unit": units.get(row.unit, "")}) for row in result.rows]
        result = result.model_copy(update={"rows": rows})
    if not (result.log or result.error):
        return result
    if 'File "' in result.error:
        error = consent.safe_log(result.error, code)
    else:
        error = consent.safe_error(result.error, f"{code}\n{_harness_text()}")
    return result.model_copy(update={"error": error, "log": consent.safe_log(result.log, code)})


def shown_artifact(path: Path, consent: DataConsent) -> str:
    """Its start. Where the data is private, only a table of aggregates can be told to be safe."""
    if not consent.restricted:
        return path.read_bytes()[:_ARTIFACT_START].decode(errors="replace")
    if path.suffix in (".csv", ".tsv"):
        try:
            table = read_table(path).frame
        except BadInput:
            pass
        else:
            if not consent.held_back(table):
                return table.to_csv(index=False)[:_ARTIFACT_START]
    return "(Not shown, since it may hold the researcher's data.)"


def without_values(line: str, consent: DataConsent) -> str:
    """Comments, numbers, identifiers and rare texts go. Column names and common levels stay."""
    if not consent.restricted:
        return line

    def kept(piece: re.Match[str]) -> str:
        if piece[0].startswith("#"):
            return ""
        return GAP if consent.held_back_text([piece[0].strip("'\"")]) else piece[0]

    shown = NUMBER.sub(GAP, _PIECE_OF_CODE.sub(kept, line)).rstrip()
    return GAP if consent.held_back_text([shown]) else shown
