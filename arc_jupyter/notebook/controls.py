"""What panels and forms share: pieces of ipywidgets, their threads, and the `Study` that they act on."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from html import escape
from pathlib import Path

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from arc_jupyter.study import Study
from arc_jupyter.views.templating import stylesheet

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
WHEN_ENDED = "arc_when_ended"
"""In an output's metadata: what the Lab extension shows in its place once its kernel has gone."""
_SAVED_COPY = "This is a saved copy. Run the cell again to see the study as it is now, and to bring back the controls."
_last_used: dict[Path, Study] = {}
_turns: dict[Path, "threading.RLock"] = {}


def button(text: str, clicked: Callable[[], object], style: str = "", tooltip: str = "") -> widgets.Button:
    control = widgets.Button(description=text, button_style=style, tooltip=tooltip or text)
    control.on_click(lambda _: clicked())
    return control


def row(*children: widgets.Widget) -> widgets.HBox:
    return widgets.HBox(children, _dom_classes=["arc-row"])


def hint(text: str) -> widgets.HTML:
    return widgets.HTML(escape(text), _dom_classes=["arc-hint"])


def show_controls(*children: widgets.Widget, fallback: str) -> None:
    """A front end without widgets, or without the kernel that made these, shows `fallback`."""
    style = widgets.HTML(f"<style>{stylesheet('controls.css')}</style>", layout={"display": "none"})
    box = widgets.VBox([style, *children], _dom_classes=["arc-controls"])
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    shown = {_WIDGET_VIEW: view, "text/html": f"<small>{escape(fallback)}</small>", "text/plain": fallback}
    display(shown, raw=True, metadata={WHEN_ENDED: _SAVED_COPY})


def in_background(work: Callable[[], None], name: str | None = None) -> threading.Thread:
    """With this cell's context, so that what it displays goes to this cell."""
    thread = threading.Thread(target=copy_context().run, args=(work,), name=name, daemon=True)
    thread.start()
    return thread


def remember(study: Study) -> None:
    _last_used[study.directory] = study


def turn_to_run(study: Study) -> "threading.RLock":
    """A cell waits for the run that a panel's button started, where it would otherwise find the study busy."""
    return _turns.setdefault(study.directory, threading.RLock())


def study_at(directory: Path) -> Study:
    """The user's own object if there is one, since only it knows a `model=`."""
    shell = get_ipython()
    variables = [value for name, value in shell.user_ns.items() if not name.startswith("_")] if shell else []
    named = [value for value in variables if isinstance(value, Study) and value.directory == directory]
    used = _last_used.get(directory)
    return named[-1] if named and used not in named else used or Study(directory)
