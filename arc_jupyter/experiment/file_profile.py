"""Files that are no tables. One that describes the data is quoted; of the others only the shape is told."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arc_jupyter.evidence.readers.data_files import LOAD_JSON, MOST_JSON_BYTES, is_documentation
from arc_jupyter.evidence.readers.data_table import naming
from arc_jupyter.evidence.readers.layout import is_measured
from arc_jupyter.privacy.consent import DataConsent

_MOST_CHARACTERS_QUOTED = 12_000
_MOST_CHARACTERS_SHARED = 2_000
_MOST_KEYS = 30
_MOST_DEPTH = 3
_LEFT_OUT = "[left out, since it may hold data]"
_FIELD = re.compile(r"[^\s,;|\"'{}\[\]]+")
_PERSONAL = re.compile(
    r"(?i)\b(name|patient|subject|participant|id|mrn|dob|born|birth\w*|e-?mail|phone|address|password|token|key)"
    r"\W{0,2}[:=]\s*\W?((?-i:[A-Z]\w+,? [A-Z])|\S*[\d@])"
)
_FIELD_NAME = re.compile(r"[a-z][A-Za-z_]*\d?")


def showable_lines(lines: Sequence[str], consent: DataConsent) -> str:
    """A README often shows the first rows, or names a subject who was excluded. Such lines are left out."""
    shown: list[str] = []
    for line in lines:
        private = consent.restricted and (_is_row(line) or _PERSONAL.search(line) or consent.held_back_text([line]))
        if not (private and shown[-1:] == [_LEFT_OUT]):
            shown.append(_LEFT_OUT if private else line)
    return "\n".join(f"> {line}".rstrip() for line in shown)


def _is_row(line: str) -> bool:
    fields = _FIELD.findall(line)
    measured = sum(map(is_measured, fields))
    if "=" in line:  # 1 = never, 2 = often
        return False
    packed = len(re.findall(r"\S[,;\t]\S|\|", line)) >= max(2, len(fields) / 2)
    return (measured >= 2 and 2 * measured >= len(fields)) or (measured > 0 and packed and len(fields) > 2)


def describe_other_file(path: Path, name: str, consent: DataConsent) -> str:
    size, suffix = path.stat().st_size, path.suffix.lower()
    head = f"{name}: a file of {size:,} bytes, not read as a table"
    if suffix in (".json", ".geojson", ".topojson") and size <= MOST_JSON_BYTES:
        return _json(path, name, consent) or head
    if suffix in (".npy", ".npz"):
        return _arrays(path, name) or head
    if suffix == ".sas7bcat":
        return f"{name}: the value labels of SAS files. Give it to pyreadstat.read_sas7bdat as catalog_file."
    with path.open("rb") as file:
        start = file.read(4 * _MOST_CHARACTERS_QUOTED)
    if b"\0" in start or start.startswith(b"%PDF"):
        return head
    text = start.decode("utf-8-sig", errors="replace")
    if not is_documentation(path) and consent.restricted:
        return f"{name}: text of {size:,} bytes that is not laid out as a table. It may be data, so it is not shown."
    most = _MOST_CHARACTERS_QUOTED if is_documentation(path) else _MOST_CHARACTERS_SHARED
    lines = text[:most].splitlines()[:-1] if len(text) > most else text.splitlines()
    return f"{name}: text that {'begins' if len(text) > most else 'reads'}:\n{showable_lines(lines, consent)}"


def _json(path: Path, name: str, consent: DataConsent) -> str:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError):
        return ""
    shape = f"JSON of the form {_shape([content], 0, consent)}"
    if isinstance(content, dict) and content.get("type") == "FeatureCollection":
        features = [feature for feature in content.get("features") or [] if isinstance(feature, dict)]
        kinds = Counter(str((feature.get("geometry") or {}).get("type")) for feature in features)
        counted = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
        shape = f'GeoJSON ({counted}), whose content["features"] are each {_shape(features, 1, consent)}'
    return f"{name}: {shape}. This code reads it:\n```python\n{naming(LOAD_JSON, name)}\n```"


def _shape(values: list[Any], depth: int, consent: DataConsent) -> str:
    """Types and field names, of values that stand in the same place. Keys that look like data are only counted."""
    objects = [value for value in values[:1000] if isinstance(value, dict)]
    lists = [value for value in values[:1000] if isinstance(value, list)]
    if not (objects or lists) or depth >= _MOST_DEPTH:
        return " or ".join(sorted({type(value).__name__ for value in values[:1000]})) or "nothing"
    if lists:
        return f"[{_shape([item for items in lists for item in items[:100]], depth + 1, consent)}, ...]"
    keys = Counter(key for item in objects for key in item)
    inner = [value for item in objects for value in item.values()]
    alike = len(keys) > 2 and all(isinstance(value, dict | list) and type(value) is type(inner[0]) for value in inner)
    fields = min(keys.values(), default=0) >= 5 or (not alike and all(map(_FIELD_NAME.fullmatch, keys)))
    if len(keys) > _MOST_KEYS or (consent.restricted and not fields):
        return f"{{{len(keys):,} keys: {_shape(inner, depth + 1, consent)}}}"
    shapes = (f"{key!r}: {_shape([item[key] for item in objects if key in item], depth + 1, consent)}" for key in keys)
    return f"{{{', '.join(shapes)}}}"


def _arrays(path: Path, name: str) -> str:
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            return f"{name}: an array of {loaded.dtype} with the shape {loaded.shape}. Read it with np.load({name!r})."
        with loaded:
            names = loaded.files if len(loaded.files) <= 12 else []
            shapes = "".join(f"; {key!r}: {(array := loaded[key]).dtype} {array.shape}" for key in names)
            return f"{name}: {len(loaded.files):,} arrays{shapes}. Read it with np.load({name!r})."
    except (ValueError, EOFError):
        return ""
