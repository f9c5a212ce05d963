"""Teaching IPython how to show our objects. Each view's libraries are loaded when it is first shown."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from IPython import get_ipython

from arc_jupyter.errors import AwaitingDecision
from arc_jupyter.study import Study

_STATIC = {
    "evidence.registry.Registry": "views.registry_view",
    "evidence.trials.measured.Trials": "views.trials_view",
    "pipeline.verification.Verification": "views.record_view",
    "pipeline.manuscript.exporting.ExportReport": "views.record_view",
    "schema.literature.CitationAudit": "views.record_view",
    "api.audit.AuditReport": "views.record_view",
    "memory.lessons.LessonStore": "memory.lessons_view",
}
_INTERACTIVE = {
    "pipeline.results.StageResult": "panel.show_result",
    "journal.status.Status": "panel.show_status",
    "study.Study": "panel.show_study",
    "api.manuscript.ManuscriptFile": "manuscript.show_manuscript",
    "memory.wiki.Wiki": "memory.show_wiki",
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
    Study._watch = _deferred("progress.watch_in_cell")


def _on_pause(shell: Any, _kind: type, pause: AwaitingDecision, *_: object, **__: object) -> None:
    from arc_jupyter.notebook.pauses import show_pause

    show_pause(shell, pause)


def _deferred(name: str) -> Callable[[Any], Any]:
    module, _, function = name.partition(".")
    return lambda shown: getattr(import_module(f"{__package__}.{module}"), function)(shown)
