"""Tables that spread one thing over several columns, or fold two things into one."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from arc_jupyter.evidence.metrics import direction_of, words_of
from arc_jupyter.evidence.readers.results import names
from arc_jupyter.evidence.readers.results.names import REPLICATES, Role, deviation_of
from arc_jupyter.evidence.readers.results.table import Columns, Hint, RawResults

_NUMBERED = re.compile(r"(?i)(.*?)(?<![a-z])(seed|fold|split|run|rep|replicate|repeat|trial)[ _#=-]?(\d+)(?![\d.])(.*)")
_ENDS_IN_SEED = re.compile(r"(?i)(.*?)(?<![a-z\d])(s)(\d+)()")
_STATISTICS = {"mean", "avg", "average", "median", "min", "max", "grand", "total", "overall", "sum"} | names.SPREADS


def unpack_run_names(raw: RawResults, columns: Columns, roles: Mapping[str, Hint | None]) -> bool:
    """Names such as knn_seed3 give a condition and a seed. True if the table changed."""
    for name, role in roles.items():
        levels = columns[name].distinct if role in ("run name", "serial", "condition") else []
        found = {level: _NUMBERED.fullmatch(level) or _ENDS_IN_SEED.fullmatch(level) for level in levels}
        matches = {level: match for level, match in found.items() if match}
        if len(matches) < max(2, len(levels)) or len(kinds := {match[2].lower() for match in matches.values()}) > 1:
            continue
        rest = {
            level: "_".join(filter(None, (m[1].strip(" _-/,"), m[4].strip(" _-/,")))) for level, m in matches.items()
        }
        if len(set(rest.values())) == len(rest) or (role != "run name" and not all(rest.values())):
            continue
        kind = _replicate_role(kinds.pop())
        given = pd.Series(columns[name].levels, index=raw.cells.index).astype(object)
        raw.cells = raw.cells.assign(**{name: given.map(rest)})
        if kind not in roles.values():
            _add(raw, kind, given.map({level: match[3] for level, match in matches.items()}), kind)
        return True
    return False


def _replicate_role(word: str) -> Role:
    return "fold" if word in ("fold", "split") else "seed" if word in ("s", "seed") else "replicate"


def _add(raw: RawResults, name: str, cells: pd.Series | np.ndarray, hint: Hint) -> None:
    while name in raw.cells:
        name += "_"
    raw.cells = raw.cells.assign(**{name: cells})
    raw.hint(hint, name)


def stack_replicates(raw: RawResults, columns: Columns, roles: Mapping[str, Hint | None]) -> bool:
    """Columns such as run1 and run2, or split0_test_score, become rows. True if the table changed."""
    found = {
        name: match
        for name, role in roles.items()
        if role != "ignore" and columns[name].is_numeric and (match := _NUMBERED.fullmatch(name))
    }
    if len({match[3] for match in found.values()}) < 2 or len(kinds := {m[2].lower() for m in found.values()}) > 1:
        return False
    places = {name: (m[3], f"{m[1]}{m[4]}".strip(" _-/.") or _value_name(raw)) for name, m in found.items()}
    summaries = [name for name in roles if roles[name] in ("value", "deviation") and set(words_of(name)) & _STATISTICS]
    raw.cells = raw.cells.drop(columns=[name for name in summaries if name not in found])
    kind = _replicate_role(kinds.pop())
    stack(raw, places, kind, kind)
    return True


def stack_methods(raw: RawResults, columns: Columns, roles: Mapping[str, Hint | None]) -> bool:
    """One column for each method, or for each dataset, becomes rows. True if the table changed."""
    measured = [name for name, role in roles.items() if role == "method"]
    side: Role | None = "condition"
    summaries: list[str] = []
    if not measured:
        measured = [
            name for name, role in roles.items() if role == "value" or (role is None and _is_open(columns, name))
        ]
        summaries = [name for name in measured if set(words_of(name)) <= _STATISTICS]
        measured = [name for name in measured if name not in summaries]
        side = None if raw.known.writer else _side_spread_out(measured, columns, roles)
    if side is None:
        return False
    raw.cells = raw.cells.drop(columns=summaries)
    places = {name: _method_and_metric(name) or (name, _value_name(raw)) for name in measured}
    for name in (name for name, role in roles.items() if role == "deviation"):
        if owner := deviation_of(name, list(places)):
            places[name] = (places[owner][0], f"{places[owner][1]}_std")
    if side == "condition" and "dataset" not in roles.values():
        raw.hint("dataset", *[name for name, role in roles.items() if role == "run name"][:1])
    stack(raw, places, "method" if side == "condition" else side, side)
    raw.known.notes.append(f"Each column of numbers was read as one {'method' if side == 'condition' else side}.")
    return True


def _is_open(columns: Columns, name: str) -> bool:
    return columns[name].is_numeric and not names.describes_the_case(name)


def _side_spread_out(measured: list[str], columns: Columns, roles: Mapping[str, Hint | None]) -> Role | None:
    given = {role for name, role in roles.items() if role != "condition" or columns[name].varies}
    if len(measured) < 2:
        return None
    if "condition" not in given and all(map(_method_and_metric, measured)):
        return "condition" if len({(_method_and_metric(name) or "-")[0] for name in measured}) > 1 else None
    if any(map(names.is_outcome, measured)):
        return None
    if "dataset" not in given and 2 * sum(map(names.is_dataset, measured)) >= len(measured):
        return "dataset"
    if "condition" in given or any(names.usual_role(name) for name in measured if not names.is_method(name)):
        return None
    worded = [name for name, role in roles.items() if role in (None, "run name") and not columns[name].is_numeric]
    if any(map(names.is_method, measured)):
        return "condition"
    sizes = [np.nanmedian(np.abs(columns[name].numbers)) for name in measured]
    are_alike = max(sizes) <= 100 * min(sizes) and not any(re.search(r"\(.*\)$", name) for name in measured)
    has_cases = not given.isdisjoint({"dataset", *REPLICATES}) and not given & {"step", "parameter"}
    return "condition" if not worded and ("metric" in given or (has_cases and are_alike)) else None


def _method_and_metric(name: str) -> tuple[str, str] | None:
    """Of a name such as svm_accuracy."""
    for found in re.finditer(r"[ _/.-]", name):
        first, second = name[: found.start()], name[found.end() :]
        for method, metric in ((first, second), (second, first)):
            if names.is_method(method) and direction_of(metric) != "none" and not names.is_method(metric):
                return (method, metric) if direction_of(method) == "none" else None
    return None


def _value_name(raw: RawResults) -> str:
    """The file's name may say what was measured."""
    return next((word for word in words_of(raw.name) if direction_of(word) != "none"), "value")


def stack(raw: RawResults, places: Mapping[str, tuple[str, str]], name: str, hint: Hint) -> None:
    """`places` gives each column's level of the new column `name`, and the column that its numbers go to."""
    kept = raw.cells.drop(columns=list(places))
    by_level: dict[str, dict[str, pd.Series]] = {}
    for column, (level, target) in places.items():
        by_level.setdefault(level, {})[target] = raw.cells[column]
    raw.cells = pd.concat([kept.assign(**targets) for targets in by_level.values()])
    for _, target in places.values():
        raw.hint("deviation" if target.endswith("_std") else "value", target)
    _add(raw, name, np.repeat(list(by_level), len(kept)), hint)
