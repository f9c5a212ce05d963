"""The registry as text for a model: how to refer to results, and what they are."""

from collections.abc import Iterable, Iterator
from itertools import count
from math import ceil, gcd

from arc_jupyter.evidence.expectations import analysis_outcomes
from arc_jupyter.evidence.registered import ResultTable
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.schema.results import RegisteredResult
from arc_jupyter.skills import sweep_listing
from arc_jupyter.skills.loader import guide

_MOST_LABELLED = 30
_ROOM_FOR_LONG_TABLES = 20_000
"""Characters, for all tables of more than _MOST_LABELLED rows together. Most prompts of a study repeat them."""


def briefing(registry: Registry) -> str:
    """For a writer. Nothing is cut but the rows of a very long table, which can still be referred to."""
    parts = [sweep_listing.briefing(registry.trials, primary_only=bool(registry.results))] if registry.trials else []
    if registry.results:
        parts += [guide("result-keys"), registered_results(registry)]
    return "\n\n".join(parts) or "Nothing was measured."


def registered_results(registry: Registry) -> str:
    """Without the grammar of keys, which a reviewer does not need."""
    room = _room_for_each(registry)
    parts = ["## Registered results", *(describe(result, room) for result in registry.results.values())]
    if expected := list(_expectations(registry)):
        parts.append("\n".join(["## What the planned analyses expected", *expected]))
    return "\n\n".join(parts)


def _room_for_each(registry: Registry) -> int:
    """The shorter of the long tables are shown whole, and the others share what is left."""
    long = [table for table in registry.registered.values() if len(table.result.rows) > _MOST_LABELLED]
    sizes, left = sorted(map(_size, long)), _ROOM_FOR_LONG_TABLES
    for position, size in enumerate(sizes):
        if size > (share := left // (len(sizes) - position)):
            return max(share, 1)
        left -= size
    return _ROOM_FOR_LONG_TABLES


def _expectations(registry: Registry) -> Iterator[str]:
    for outcome in analysis_outcomes(registry):
        analysis, expect = outcome.analysis, outcome.analysis.expect
        side = f"within {expect.margin:g} of" if expect.direction == "within" else expect.direction
        expected = f"{analysis.key} {side} {expect.value:g}"
        yield f"{analysis.hypothesis or analysis.name}: {expected}: {outcome.result.upper()} ({outcome.reason})"


def describe(result: RegisteredResult, room: int = _ROOM_FOR_LONG_TABLES) -> str:
    if result.held_back:
        return f"### {result.name} (held back: it is not shown, and may not be used)\n{result.held_back}"
    lines = [f"### {result.name} ({result.form}, {result.standing}, {result.origin.place})", result.caption]
    if not result.drawing:
        table = ResultTable(result)
        lines += _values(table) if result.form == "value" else _rows(table, room)
        lines += _values(table.overall) if table.overall else []
    return "\n".join(filter(None, lines))


def _values(table: ResultTable) -> Iterator[str]:
    if len(table.columns) == 1:
        yield from (f"{table.key(0, key)} = {table.text(0, key)}" for key in table.columns)
    else:
        yield "; ".join(f"{key} = {table.text(0, key)}" for key in table.columns)
        yield from _intervals(table)


def _shown_columns(table: ResultTable) -> list[str]:
    """In a long table a row's key stands for its labels."""
    is_short = len(table.result.rows) <= _MOST_LABELLED
    return [key for key, column in table.columns.items() if is_short or not column.names_rows] or list(table.columns)


def _line(table: ResultTable, position: int, columns: list[str]) -> str:
    return "|".join([table.result.rows[position], *(" ".join(table.text(position, key).split()) for key in columns)])


def _size(table: ResultTable) -> int:
    """About how many characters all its rows would take."""
    rows = len(table.result.rows)
    return rows * len(_line(table, rows // 2, _shown_columns(table)))


def _rows(table: ResultTable, room: int) -> Iterator[str]:
    """Of a table that is too long for its room, evenly spaced rows are shown."""
    rows, columns = table.result.rows, _shown_columns(table)
    least = ceil(_size(table) / room) if len(rows) > _MOST_LABELLED else 1
    # In a crossed design, a step that shares a factor with the number of rows would always meet the same levels.
    step = next(step for step in count(least) if gcd(step, len(rows)) == 1)
    labels = ", ".join(key for key in table.columns if key not in columns)
    yield "|".join([f"ROW ({labels})" if labels else "ROW", *columns])
    yield from (_line(table, position, columns) for position in range(0, len(rows), step))
    yield from _intervals(table)
    if step > 1:
        yield f"(One row in {step} is shown, of {len(rows):,}. Exhibits can draw on all of them.)"


def _intervals(table: ResultTable) -> Iterator[str]:
    if table.intervals:
        yield f"Intervals: {', '.join(table.intervals)}"


def results_excerpt(registry: Registry, keys: Iterable[str] | None = None) -> str:
    """Without the grammar of keys. Given `keys`, a registered table that none refers to is only named."""
    swept = sweep_listing.briefing(registry.trials, primary_only=bool(registry.results)) if registry.trials else ""
    parts = [swept.partition("## Names\n")[2]] if swept else []
    if not registry.results:
        return "".join(parts)
    needed = set(registry.results) if keys is None else {key.lower().partition(".")[0] for key in keys}
    needed |= {analysis.key.partition(".")[0] for analysis in registry.analyses}
    left_out = {name: each for name, each in registry.results.items() if each.form == "table" and name not in needed}
    shown = (each for name, each in registry.results.items() if name not in left_out)
    parts.append(registered_results(Registry(registry.trials, shown, registry.notebooks, registry.analyses)))
    if left_out:
        listed = (f"{name}: {each.held_back or each.caption}" for name, each in left_out.items())
        parts.append("\n".join(["## Further tables, against which code checks the claims", *listed]))
    return "\n\n".join(parts)
