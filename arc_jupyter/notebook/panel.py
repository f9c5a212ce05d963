"""A view with controls under it. The view is static HTML, and no cell waits for a click."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any
from uuid import uuid4

import ipywidgets as widgets
from IPython.display import display

from arc_jupyter.errors import ArcError, DecisionClosed
from arc_jupyter.journal.decisions import Answer
from arc_jupyter.journal.status import Status
from arc_jupyter.notebook.actions import Actions, Drawer, question_drawer
from arc_jupyter.notebook.controls import button, hint, row, show_controls
from arc_jupyter.notebook.progress import watch
from arc_jupyter.notebook.reading import show_reading
from arc_jupyter.notebook.studies import remember, study_at
from arc_jupyter.notebook.templating import render
from arc_jupyter.notebook.views import stage_view
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.study import Study

_SUGGESTED_CAP = 500_000
_SAID = {
    "approve": "Approved.",
    "edit": "Your edit is saved.",
    "guide": "Your guidance is saved.",
    "reject": "Sent back.",
    "rollback": "Rolled back.",
    "abort": "The study is aborted.",
}


def show_study(study: Study) -> None:
    remember(study)
    show_status(study.status())
    show_reading(study)


def show_status(status: Status) -> None:
    study = study_at(status.directory)
    Panel(study, study.show(status.decision.stage) if status.decision else None, status).show()


def show_result(result: StageResult) -> None:
    Panel(study_at(result.history.root), result, None).show()


class Panel:
    """Shows a stage, the study's map or both, and follows the study from one decision to the next."""

    def __init__(self, study: Study, result: StageResult | None, status: Status | None) -> None:
        self._study, self._result, self._status = study, result, status
        self._id = f"arc{uuid4().hex[:8]}"
        self._busy = threading.Lock()

    def show(self) -> None:
        self._output = display(self._saved_copy(self._html()), raw=True, display_id=True)
        result = self._result
        if result and result.decision:
            fallback = f'Without widgets, answer from Python: study.decide("{result.decision.id}", "approve")'
        elif result and result.state == "done" and hasattr(result.output, "voices"):
            fallback = f'Ask a follow-up question with study.discuss("{result.name}", "…", role="…")'
        elif self._needs_live():
            fallback = "To go on with a live model: Study(folder, live=True, max_tokens=…).run()"
        else:
            return
        self._view, self._message, self._progress = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._bar, self._drawer = row(), widgets.VBox(_dom_classes=["arc-drawer"])
        # Always in the page, since a button that is still being drawn cannot take the focus.
        self._onward = button("Continue", self._continue, "primary", "Run on to the next decision")
        self._offer_choices()
        controls = (self._view, self._progress, row(self._onward, self._bar), self._drawer, self._message)
        show_controls(*controls, fallback=fallback)

    def _html(self) -> str:
        overview = render("status.html", status=self._status) if self._status else ""
        return overview + (stage_view(self._result) if self._result else "")

    def _saved_copy(self, html: str) -> dict[str, str]:
        summary = [self._status and f"{self._status.topic}: {self._status.state}", self._result]
        return {
            "text/html": f'<div id="{self._id}">{html}</div>',
            "text/plain": "\n".join(map(str, filter(None, summary))),
        }

    def _redraw(self) -> None:
        """A reloaded page gets widget updates but no display updates, so from here on the widget is what is seen.

        The saved copy is kept up to date behind it, and shows again wherever the widget does not.
        """
        html = self._html()
        with_own_popovers = html.replace('="source-', '="live-source-')
        self._view.value = f"<style>#{self._id} {{ display: none }}</style>{with_own_popovers}"
        self._output.update(self._saved_copy(html), raw=True)

    def _say(self, tone: str, message: str, detail: str = "", diff: str = "") -> None:
        self._message.value = render("message.html", tone=tone, message=message, detail=detail, diff=diff)

    def _offer(self, *controls: widgets.Widget) -> None:
        self._bar.children, self._drawer.children = controls, []
        self._onward.layout.display = "none"

    def _offer_choices(self) -> None:
        result = self._result
        if result and result.decision:
            actions = Actions(self._study, result, result.decision, self._submit)
            openers = [self._opener(title, build) for title, build in actions.drawers().items()]
            self._offer(button("Approve", actions.approve, "primary"), *openers)
        elif self._needs_live():
            self._offer_to_continue()
        elif result:
            self._offer(self._opener("Ask a debater", partial(question_drawer, self._study, result, self._submit)))

    def _offer_to_continue(self) -> None:
        if self._needs_live():
            self._offer(self._opener("Go on live", self._live_drawer))
        else:
            self._offer()
            self._onward.layout.display = None

    def _needs_live(self) -> bool:
        failure = self._study.status().failure
        return failure is not None and failure.needs_live

    def _live_drawer(self) -> Drawer:
        settings = self._study.settings
        model = widgets.Text(settings.executor, description="Model", placeholder="PROVIDER:MODEL")
        cap = widgets.IntText(settings.max_tokens or _SUGGESTED_CAP, description="Token cap")

        def run_live() -> None:
            chosen: dict[str, Any] = {"live": True, "executor": model.value.strip() or None, "max_tokens": cap.value}
            self._study = Study(self._study.directory, model=self._study._model, **chosen)
            self._run_on()

        pay = button("Pay for live calls", lambda: self._start("Running live…", run_live), "primary")
        return [hint("The recording ends here. A live model can go on, up to this cap."), model, cap, row(pay)]

    def _opener(self, title: str, build: Callable[[], Drawer]) -> widgets.Button:
        """A drawer keeps what was typed while another is open."""
        contents: list[widgets.Widget] = []

        def toggle() -> None:
            was_open = bool(contents) and list(self._drawer.children) == contents
            for other in self._bar.children:
                other.remove_class("arc-chosen")
            if not was_open:
                opener.add_class("arc-chosen")
            contents.extend([] if contents else build())
            self._drawer.children = [] if was_open else contents

        opener = button(f"{title}…", toggle)
        return opener

    def _start(self, acknowledgement: str, work: Callable[[], None]) -> None:
        """Acknowledge the click at once, and work on a thread. Clicks meanwhile are ignored."""
        if self._busy.acquire(blocking=False):
            self._say("plain", acknowledgement)
            threading.Thread(
                target=copy_context().run, args=(self._guarded, work), name="arc-panel", daemon=True
            ).start()

    def _guarded(self, work: Callable[[], None]) -> None:
        explained = False
        try:
            work()
            explained = True
        except ArcError as error:
            explained = True
            if isinstance(error, DecisionClosed):
                self._offer_to_continue()
            self._say("bad", error.message, error.remedy)
        finally:
            if not explained:
                self._say("bad", "Something unexpected went wrong.", "The log console has the traceback.")
            self._busy.release()

    def _submit(self, change: Callable[[], Answer | str]) -> None:
        self._start("Working on it…", partial(self._carry_out, change))

    def _carry_out(self, change: Callable[[], Answer | str]) -> None:
        assert self._result is not None and self._result.attempt is not None
        answer, name, attempt = change(), self._result.name, self._result.attempt.number
        edited_here = isinstance(answer, Answer) and answer.action == "edit" and answer.target == name
        self._result = self._study.show(name, None if edited_here else attempt)
        self._status = self._status and self._study.status()
        self._redraw()
        if isinstance(answer, str):
            self._say("good", answer)
            return
        if answer.action == "abort":
            self._offer()
            detail = f'To take it up again: study.rerun("{name}")'
        elif self._result.decision:
            self._offer_choices()
            detail = "Approve it to go on."
        else:
            self._offer_to_continue()
            self._onward.focus()
            detail = (
                f"The study goes on from stage {self._result.history[answer.target].number}." if answer.target else ""
            )
        self._say("good", _SAID[answer.action], detail, answer.diff)

    def _continue(self) -> None:
        self._start("Running to the next decision…", self._run_on)

    def _run_on(self) -> None:
        ended = threading.Event()
        self._offer(button("Stop", partial(self._stop, ended), "danger"))
        try:
            with watch(self._study, partial(setattr, self._progress, "value")) as listener:
                status = self._study.run(on_event=listener)
        except BaseException:
            self._offer_to_continue()
            raise
        finally:
            ended.set()
        self._result = self._study.show(status.decision.stage) if status.decision else None
        self._status = status if self._status or not status.decision else None
        self._offer()
        self._redraw()
        self._message.value = ""
        self._offer_choices()

    def _stop(self, ended: threading.Event) -> None:
        def insist() -> None:
            # A run that is still starting cannot hear the request yet.
            while not ended.is_set() and not self._study.stop():
                ended.wait(0.05)

        self._say("plain", "Stopping…")
        threading.Thread(target=insist, daemon=True).start()
