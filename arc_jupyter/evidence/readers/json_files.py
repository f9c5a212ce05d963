"""Tables in JSON: a list of records, one record to a line, or an object of columns or of records."""

import json
from pathlib import Path
from typing import Any

from arc_jupyter.evidence.readers.data_table import FILE, DataTable

_TEXT = f'Path({FILE}).read_text(encoding="utf-8-sig")'
_IMPORTS = "import json\nfrom pathlib import Path\n"
LOAD_JSON = f"{_IMPORTS}content = json.loads({_TEXT})"
_LOAD_LINES = f'{_IMPORTS}content = [json.loads(line) for line in {_TEXT}.split("\\n") if line.strip()]'
_MOST_DEPTH = 3
_MOST_SECTIONS = 20


def read_json_table(path: Path) -> DataTable | None:
    """None if the file holds something else."""
    text = path.read_text(encoding="utf-8-sig")
    content, end = json.JSONDecoder().raw_decode(text.strip())
    if end < len(text.strip()):
        loading, expression = _LOAD_LINES, _as_table([content], "content", 0)
    else:
        loading, expression = LOAD_JSON, _as_table(content, "content", 0)
    if not expression:
        return None
    table = DataTable.opened(f"{loading}\ndata = {expression}", path)
    del table.variables["content"]
    return table


def _as_table(content: Any, place: str, depth: int) -> str:
    if isinstance(content, list):
        if content and all(isinstance(item, dict) for item in content):
            return f"pd.json_normalize({place})"
        return ""
    if not isinstance(content, dict) or not content or depth > _MOST_DEPTH:
        return ""
    if content.get("type") in ("FeatureCollection", "Topology"):
        return ""
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return f'pd.DataFrame({place}["data"], columns={place}["columns"])'
    values = list(content.values())
    if len(values) > 1 and all(_is_flat(value) for value in values):
        lengths = {len(value) for value in values}
        # Whichever is the longer side is the rows, so that identifiers do not become column names.
        if all(isinstance(value, dict) for value in values):
            if not all(set(value) & set(values[0]) for value in values):
                return ""
            by_row = len(values) >= max(lengths) or not all(len(set(map(type, v.values()))) <= 2 for v in values)
            return f'pd.DataFrame.from_dict({place}, orient="{"index" if by_row else "columns"}")'
        if all(isinstance(value, list) for value in values) and len(lengths) == 1 and len(values) <= max(lengths):
            return f"pd.DataFrame({place})"
    if len(content) > _MOST_SECTIONS:
        return ""
    inside = [found for key, value in content.items() if (found := _as_table(value, f"{place}[{key!r}]", depth + 1))]
    return inside[0] if len(inside) == 1 else ""


def _is_flat(value: Any) -> bool:
    if not isinstance(value, list | dict) or not value:
        return False
    return not any(isinstance(item, list | dict) for item in (value.values() if isinstance(value, dict) else value))
