"""`register`: offer a value, a table or a figure as a result. It only displays; the host reads the output.

In the sandbox this folder is the package `arc_jupyter`, so it imports nothing but itself and runs on Python 3.9.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from html import escape
from typing import Any

from .figures import drawing_of, figure_of, leave_out_at_cell_end
from .literals import typed_part
from .rules import MEDIA_TYPE, RegistrationError, checked_name

__all__ = ["RegistrationError", "register"]
_MOST_ROWS, _MOST_COLUMNS = 30, 20


def register(
    name: str, value: Any, caption: str = "", *, kind: str | Mapping[Any, str] | None = None, stated: bool = False
) -> None:
    """Make `value` a result that text can refer to as {{name}}, {{name.ROW.COLUMN}}, {{table:name}} or {{figure:name}}.

    `value` is a number, a (low, high) interval, a dict, a Series, a DataFrame, a statsmodels fit, a SciPy test or a
    matplotlib or seaborn figure. `kind` overrides how numbers print, for all or by column: number, count, year, p,
    percent (of 100) or proportion (of 1). A typed value is refused unless it is `stated`, and then prints as such.
    """
    name = checked_name(name)
    if not isinstance(caption, str):
        raise RegistrationError(f'The caption of "{name}" is not text. For an interval write (low, high) as one value.')
    result: dict[str, Any] = {"name": name, "caption": caption, "stated": bool(stated)}
    bundle = {}
    if (figure := figure_of(value)) is not None:
        result |= {"form": "figure", "drawing": drawing_of(name, figure)}
        bundle["image/png"] = result["drawing"]["png_base64"]
        leave_out_at_cell_end(figure)
    else:
        from .tables import table_of  # pandas is slow to import, and every kernel imports this module

        result |= table_of(name, value, kind)
        if not stated and (part := typed_part(sys._getframe(1), register, name, result["columns"])):
            raise RegistrationError(
                f"{part} was typed, not computed. Compute it from the data. "
                "If it is a real constant, register it by itself with stated=True."
            )
        bundle["text/html"] = as_html(result)
    _display(bundle | {"text/plain": as_text(result), MEDIA_TYPE: json.dumps(result, allow_nan=False)})


def _display(bundle: dict[str, str]) -> None:
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        from IPython.display import display

        display(bundle, raw=True)
    else:
        print(bundle["text/plain"])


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
