"""`register`: offer a value, a table or a figure as a result. It only displays; the host reads the output.

In the sandbox this folder is the package `arc_jupyter`, so it imports nothing but itself and runs on Python 3.9.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from typing import Any

from .figures import drawing_of, figure_of, leave_out_at_cell_end
from .literals import typed_part
from .previews import as_html, as_text
from .rules import MEDIA_TYPE, RegistrationError, checked_name

__all__ = ["RegistrationError", "register"]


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
