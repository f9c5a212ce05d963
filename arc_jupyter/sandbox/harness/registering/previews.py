"""What a person sees under the cell: the result, and the keys that refer to it."""

from __future__ import annotations

from html import escape
from typing import Any

_MOST_ROWS, _MOST_COLUMNS = 30, 20


def as_text(result: dict[str, Any]) -> str:
    lines = ["  ".join(row) for row in _grid(result)]
    return "\n".join(filter(None, [_title(result), result["caption"], *lines, *_notes(result)]))


def as_html(result: dict[str, Any]) -> str:
    header, *rows = _grid(result)
    head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    notes = "".join(f"<div><small>{escape(note)}</small></div>" for note in _notes(result))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(_title(result))}</b> {escape(result["caption"])}'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{notes}</div>"
    )


def _title(result: dict[str, Any]) -> str:
    return f"Registered {result['name']}{' (stated)' if result['stated'] else ''}."


def _grid(result: dict[str, Any]) -> list[list[str]]:
    if result["form"] == "figure":
        return []
    columns = result["columns"][:_MOST_COLUMNS]
    grid = [[column["key"] for column in columns]]
    rows = result["rows"][:_MOST_ROWS]
    grid += [[_cell(column["values"][row]) for column in columns] for row in range(len(rows))]
    return grid if result["form"] == "value" else [[key, *grid[at]] for at, key in enumerate(["ROW", *rows])]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{4 if abs(value) < 1000 else 7}g}"
    return "–" if value is None else str(value)[:80]


def _notes(result: dict[str, Any]) -> list[str]:
    name = result["name"]
    if result["form"] == "figure":
        return ["{{figure:" + name + "}}"]
    rows, columns = result["rows"], [column["key"] for column in result["columns"] if not column["names_rows"]]
    notes = [", ".join(f"{column['key']} {_cell(column['values'][0])}" for column in result["overall"])]
    if len(rows) > _MOST_ROWS or len(result["columns"]) > _MOST_COLUMNS:
        notes.append(f"{len(rows):,} rows by {len(result['columns']):,} columns in all.")
    example = ".".join(filter(None, [name, rows[0], columns[0] if columns != ["value"] else ""]))
    table = " or {{table:" + name + "}}" if result["form"] == "table" else ""
    return [*filter(None, notes), "Refer to it as {{" + example + "}}" + table + "."]
