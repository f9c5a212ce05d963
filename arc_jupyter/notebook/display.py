"""Teaching IPython how to show our objects. Each view's libraries are loaded when it is first shown."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from IPython import get_ipython
from IPython.display import display

from arc_jupyter.errors import AwaitingDecision
from arc_jupyter.study import Study

_STATIC = {
    "evidence.registry.Registry": "views.static.registry_view",
    "evidence.trials.measured.Trials": "views.static.trials_view",
    "pipeline.verification.Verification": "views.static.record_view",
    "pipeline.manuscript.exporting.ExportReport": "views.static.record_view",
    "schema.literature.CitationAudit": "views.static.record_view",
    "api.audit.AuditReport": "views.static.record_view",
    "memory.lessons.LessonStore": "notebook.memory.lessons_view",
}
_INTERACTIVE = {
    "pipeline.results.StageResult": "notebook.panel.show_result",
    "journal.status.Status": "notebook.panel.show_status",
    "study.Study": "notebook.panel.show_study",
    "pipeline.manuscript.file.ManuscriptFile": "notebook.manuscript.show_manuscript",
    "memory.wiki.Wiki": "notebook.memory.show_wiki",
}


@cache
def install() -> None:
    """Register the views with the running kernel, if there is one."""
    shell = get_ipython()
    if shell is None:
        return
    formatters = shell.display_formatter
    for formatter, views in (
        (formatters.formatters["text/html"], _STATIC),
        (formatters.ipython_display_formatter, _INTERACTIVE),
    ):
        for kind, view in views.items():
            formatter.for_type(f"arc_jupyter.{kind}", _deferred(view))
    if not shell.custom_exceptions:  # a shell has one such handler, and the user's own comes first
        shell.set_custom_exc((AwaitingDecision,), _on_pause)
    Study._watch = _deferred("notebook.progress.watch_in_cell")


def _on_pause(shell: Any, _kind: type, pause: AwaitingDecision, *_: object, **__: object) -> None:
    """A pause ends Run All as an error would, and is shown as the invitation that it is."""
    from arc_jupyter.views.templating import message_view

    request = getattr(shell, "parent_header", None) or {}
    if not request.get("content", {}).get("allow_stdin"):
        # Programs that run a notebook take no keyboard input, and look for the error among its outputs.
        shell.showtraceback()
        return
    # In the past tense, since it stays under its cell after the answer.
    held = "This cell did not run, because a decision was waiting."
    remedy = (
        "An answer in the panel or the sidebar lets the study go on without it. After that, run it to see its stage."
    )
    html = message_view("plain", held, remedy)
    display({"text/html": html, "text/plain": pause.message}, raw=True)


def _deferred(name: str) -> Callable[[Any], Any]:
    module, _, function = name.rpartition(".")
    return lambda shown: getattr(import_module(f"arc_jupyter.{module}"), function)(shown)
