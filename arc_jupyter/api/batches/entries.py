"""Reading a batch file: one study to an item or row."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.cells import read_cells
from arc_jupyter.evidence.readers.spellings import to_numbers
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.recording import is_bundled
from arc_jupyter.settings import with_paths

MOST_STUDIES = 10_000
_SYNONYMS = {"question": "topic", "research_question": "topic", "id": "name"}
_LAYOUT = "List the studies, each with a topic or a recording, under `studies:` in YAML or as rows of a table."


@dataclass(frozen=True)
class BatchEntry:
    name: str
    topic: str
    recording: str
    settings: dict[str, Any]


def read_entries(path: Path) -> list[BatchEntry]:
    if not path.is_file():
        raise BadInput(f"{path} does not exist.", _LAYOUT)
    rows = _yaml_rows(path) if path.suffix.lower() in (".yaml", ".yml", ".json") else _table_rows(path)
    if not 0 < len(rows) <= MOST_STUDIES:
        raise BadInput(f"{path} lists {len(rows)} studies; a batch has 1 to {MOST_STUDIES:,}.", _LAYOUT)
    entries = [_entry(row, number, path) for number, row in enumerate(rows, 1)]
    for name, times in Counter(entry.name.casefold() for entry in entries).items():
        if times > 1:
            raise BadInput(f"{path} has {times} studies that would share the folder {name}.", "Give each a `name`.")
    return entries


def _yaml_rows(path: Path) -> list[dict[Any, Any]]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise BadInput(f"{path} is not valid YAML: {error}", _LAYOUT) from None
    parts = _tidy(content) if isinstance(content, dict) else {"studies": content}
    defaults, studies = parts.pop("defaults", {}), parts.pop("studies", None)
    if parts or not isinstance(studies, list) or not isinstance(defaults, dict):
        raise BadInput(f"{path} must hold a list of studies, or only `defaults:` and `studies:`.", _LAYOUT)
    return [_tidy(defaults) | _tidy(item if isinstance(item, dict) else {"topic": item}) for item in studies]


def _table_rows(path: Path) -> list[dict[Any, Any]]:
    """Cell by cell, since a row that has only a topic is a study, and no note below a table."""
    table = read_cells(path)
    for name in table.select_dtypes(object):
        numbers, unread = to_numbers(table[name], table.attrs.get("decimal", ""))
        if numbers.notna().any() and not unread.any():
            table[name] = numbers
    return [_tidy(row.dropna().to_dict()) for _, row in table.convert_dtypes().astype(object).iterrows()]


def _tidy(row: dict[Any, Any]) -> dict[str, Any]:
    keys = (re.sub(r"[\s-]+", "_", str(key).strip().lower()) for key in row)
    return {
        _SYNONYMS.get(key, key): value for key, value in zip(keys, row.values(), strict=True) if value not in (None, "")
    }


def _entry(row: dict[str, Any], number: int, file: Path) -> BatchEntry:
    name, topic, recording = (str(row.pop(key, "")).strip() for key in ("name", "topic", "recording"))
    if not topic and not recording:
        raise BadInput(f"Study {number} of {file} has no topic. It has: {', '.join(row) or 'nothing'}.", _LAYOUT)
    # The name comes from the study and not from its place, so that reordering the file resumes the same folders.
    name = _slug(name) or f"{_slug(topic or Path(recording).name)[:40].strip('-')}-{digest(topic, recording, row)[:6]}"
    folder = file.absolute().parent
    if recording and not is_bundled(recording):
        recording = str(folder / recording)
    return BatchEntry(name, topic, recording, with_paths(row, lambda _, path: folder / path.expanduser()))


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:80]
