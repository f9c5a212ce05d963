"""Tables that spread one thing over several columns, or fold two things into one."""

import re

import numpy as np
import pandas as pd

from arc_jupyter.evidence.formatting import listed
from arc_jupyter.evidence.metrics import direction_of, words_of
from arc_jupyter.evidence.readers.results import names
from arc_jupyter.evidence.readers.results.names import REPLICATES, Role
from arc_jupyter.evidence.readers.results.table import ResultsTable

_NUMBERED = re.compile(r"(?i)(.*?)(?<![a-z])(seed|fold|split|run|rep|replicate|repeat|trial)[ _#=-]?(\d+)(?![\d.])(.*)")
_ENDS_IN_SEED = re.compile(r"(?i)(.*?)(?<![a-z\d])(s)(\d+)()")
_STATISTICS = {"mean", "avg", "average", "median", "min", "max", "grand", "total", "overall", "sum"} | names.SPREADS


def unpack_run_names(table: ResultsTable) -> bool:
    """Names such as knn_seed3 give a condition and a seed. True if the table changed."""
    for column in table.having("run name", "serial", "condition"):
        found = {level: _NUMBERED.fullmatch(level) or _ENDS_IN_SEED.fullmatch(level) for level in column.distinct}
        matches = {level: match for level, match in found.items() if match}
        if len(matches) < max(2, len(found)) or len(kinds := {match[2].lower() for match in matches.values()}) > 1:
            continue
        rest = {
            level: "_".join(filter(None, (m[1].strip(" _-/,"), m[4].strip(" _-/,")))) for level, m in matches.items()
        }
        if len(set(rest.values())) == len(rest) or (table.roles[column.name] != "run name" and not all(rest.values())):
            continue
        kind = _replicate_role(kinds.pop())
        given = pd.Series(column.levels, index=table.cells.index).astype(object)
        table.cells = table.cells.assign(**{column.name: given.map(rest)})
        if not table.having(kind):
            table.add(kind, given.map({level: match[3] for level, match in matches.items()}), kind)
        return True
    return False


def _replicate_role(word: str) -> Role:
    return "fold" if word in ("fold", "split") else "seed" if word in ("s", "seed") else "replicate"


def stack_replicates(table: ResultsTable) -> bool:
    """Columns such as run1 and run2, or split0_test_score, become rows. True if the table changed."""
    found = {
        name: match
        for name, role in table.roles.items()
        if role != "ignore" and table.columns[name].is_numeric and (match := _NUMBERED.fullmatch(name))
    }
    if len({match[3] for match in found.values()}) < 2 or len(kinds := {m[2].lower() for m in found.values()}) > 1:
        return False
    places = {name: (m[3], f"{m[1]}{m[4]}".strip(" _-/.") or _value_name(table)) for name, m in found.items()}
    summaries = [c.name for c in table.having("value", "deviation") if set(words_of(c.name)) & _STATISTICS]
    table.cells = table.cells.drop(columns=[name for name in summaries if name not in found])
    kind = _replicate_role(kinds.pop())
    table.stack(places, kind, kind)
    return True


def stack_methods(table: ResultsTable) -> bool:
    """One column for each method, or for each dataset, becomes rows. True if the table changed."""
    measured = [column.name for column in table.having("method")]
    side: Role | None = "condition"
    summaries: list[str] = []
    if not measured:
        measured = [
            column.name
            for column in table.having("value", None)
            if table.roles[column.name] or (column.is_numeric and not names.describes_the_case(column.name))
        ]
        summaries = [name for name in measured if set(words_of(name)) <= _STATISTICS]
        measured = [name for name in measured if name not in summaries]
        side = None if table.known.writer or len(measured) < 2 else _side_spread_out(measured, table)
    if side is None:
        return False
    places = {name: _method_and_metric(name) or (name, _value_name(table)) for name in measured}
    for column in table.having("deviation"):
        if owner := names.deviation_of(column.name, list(places)):
            places[column.name] = (places[owner][0], f"{places[owner][1]}_std")
    if side == "condition" and not table.having("dataset"):
        table.hint("dataset", *(column.name for column in table.having("run name")[:1]))
    noun = "method" if side == "condition" else side
    table.cells = table.cells.drop(columns=summaries)
    table.stack(places, noun, side)
    table.known.notes.append(f"Each column of numbers was read as one {noun}.")
    if summaries:
        table.known.notes.append(f"Columns that summarise others were left out: {listed(summaries)}.")
    return True


def _side_spread_out(measured: list[str], table: ResultsTable) -> Role | None:
    given = {role for name, role in table.roles.items() if role != "condition" or table.columns[name].varies}
    if "condition" not in given and all(map(_method_and_metric, measured)):
        return "condition" if len({(_method_and_metric(name) or "-")[0] for name in measured}) > 1 else None
    if any(map(names.is_outcome, measured)):
        return None
    if "dataset" not in given and 2 * sum(map(names.is_dataset, measured)) >= len(measured):
        return "dataset"
    if "condition" in given or any(names.usual_role(name) for name in measured if not names.is_method(name)):
        return None
    worded = any(not column.is_numeric for column in table.having(None, "run name"))
    if any(map(names.is_method, measured)):
        return "condition"
    sizes = [np.nanmedian(np.abs(table.columns[name].numbers)) for name in measured]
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


def _value_name(table: ResultsTable) -> str:
    """The file's name may say what was measured."""
    return next((word for word in words_of(table.name) if direction_of(word) != "none"), "value")
