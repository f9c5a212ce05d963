"""JSON of any nesting as records, one for each run or step."""

import json
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.metrics import direction_of, words_of
from arc_jupyter.evidence.readers.results.names import is_outcome, usual_role
from arc_jupyter.evidence.readers.results.table import Record
from arc_jupyter.journal.files import read_text

_MOST_DEPTH = 20
_OF_ROWS = {"best", "mean", "avg", "average", "max"}
SETTING_KEYS = {"config", "params", "parameters", "args", "hparams", "hyperparameters", "cfg"}


def load_json(path: Path) -> Any:
    """Lines of JSON give a list. NaN stays a word, so that it is not taken for a gap."""
    text = read_text(path, if_larger="Save the results as CSV or Parquet.").strip()
    try:
        decoder = json.JSONDecoder(parse_constant=str)
        content, end = decoder.raw_decode(text)
        return content if end == len(text) else [decoder.decode(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not readable JSON: {error}.", "Mend it, or write it again.") from None


def records_in(content: Any, level: int = 1) -> list[Record]:
    if level > _MOST_DEPTH:
        raise BadInput(f"The results are nested more than {_MOST_DEPTH} levels deep.", "Flatten them.")
    if isinstance(content, list):
        return [record for item in content if isinstance(item, dict) for record in records_in(item, level)]
    if not isinstance(content, dict):
        return []
    if not any(isinstance(value, dict | list) for value in content.values()):
        return [content]
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return [dict(zip(content["columns"], row, strict=False)) for row in content["data"] if isinstance(row, list)]
    if _is_keyed(content):
        if all(isinstance(item, dict) and list(item)[:1] == ["0"] for item in content.values()):
            return _side_by_side({name: list(item.values()) for name, item in content.items()})
        return [{f"key {level}": key} | row for key, item in content.items() for row in records_in(item, level + 1)]
    return _one_object(content, level)


def _is_keyed(content: Record) -> bool:
    """Whether the keys are data, such as names of models, and so lead to objects of one kind."""
    items = [item[0] if isinstance(item, list) and item else item for item in content.values()]
    if len(items) < 2 or not all(isinstance(item, dict) and item for item in items) or SETTING_KEYS & set(content):
        return False
    return all(not items[0].keys().isdisjoint(item) for item in items)


def _one_object(content: Record, level: int) -> list[Record]:
    """Its single values go with each row of the longest table inside it."""
    shared: Record = {}
    lists: dict[str, list[Any]] = {}
    tables: list[list[Record]] = []
    for key, item in content.items():
        if key in SETTING_KEYS and isinstance(item, dict):
            shared |= flattened(item, f"{key}.")
        elif isinstance(item, list) and not any(isinstance(each, dict | list) for each in item):
            lists[key] = item
        elif not isinstance(item, dict | list):
            shared[key] = item
        elif len(inner := records_in(item, level + 1)) == 1:
            shared |= {f"{key}.{name}": value for name, value in inner[0].items()}
        else:
            tables.append(inner)
    rows = max([*tables, _side_by_side(lists)], key=len)
    overall = {name: value for name, value in shared.items() if isinstance(value, float) and is_outcome(name)}
    overall = {name: value for name, value in overall.items() if name.partition(".")[0] not in SETTING_KEYS}
    headlines = [name for name in overall if direction_of(name) == "maximize" and not _OF_ROWS & set(words_of(name))]
    if not rows or (headlines and f"key {level + 1}" in rows[0]):
        return [shared]  # the table breaks one run's results down, as by class
    fixed = {name: value for name, value in shared.items() if name not in overall}
    is_history = any(usual_role(name) == "step" for name in rows[-1])
    return [*(fixed | row for row in rows[:-1]), (shared if is_history else fixed) | rows[-1]]


def _side_by_side(lists: dict[str, list[Any]]) -> list[Record]:
    """Lists are the steps of a training history, the folds of a cross-validation, or else repeated runs."""
    if not any(isinstance(value, float) for values in lists.values() for value in values):
        return []
    length = max(map(len, lists.values()))
    if any(isinstance(values[0], float) for values in lists.values() if 0 < len(values) < length):
        lists = {name: values for name, values in lists.items() if values and isinstance(values[0], float)}
    else:
        lists = {name: values for name, values in lists.items() if len(values) == length}
    rows = [{name: values[at] for name, values in lists.items() if at < len(values)} for at in range(length)]
    words = {word for name in lists for word in words_of(name)}
    if any(usual_role(name) not in (None, "value") or isinstance(lists[name][0], str) for name in lists):
        return rows
    counter = (
        "fold" if "fit_time" in lists or words & {"cv", "fold"} else "epoch" if words & {"loss", "losses"} else "run"
    )
    return [{counter: number} | row for number, row in enumerate(rows, 1)]


def flattened(settings: Record, prefix: str = "") -> Record:
    """Nested names are joined by dots, and a list becomes text."""
    found: Record = {}
    for key, item in settings.items():
        if isinstance(item, dict) and prefix.count(".") < _MOST_DEPTH:
            found |= flattened(item, f"{prefix}{key}.")
        else:
            found[f"{prefix}{key}"] = str(item) if isinstance(item, dict | list) else item
    return found
