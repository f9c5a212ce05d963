"""A view with controls under it. The view is static HTML, and no cell waits for a click."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from arc_jupyter.api.background import last_change
from arc_jupyter.errors import ArcError, DecisionClosed, ReplayStopped, about_study
from arc_jupyter.journal.decisions import Answer
from arc_jupyter.journal.history import History
from arc_jupyter.journal.status import Status
from arc_jupyter.notebook.actions import Actions, DraftKeeper, Drawer, live_drawer, question_drawer
from arc_jupyter.notebook.controls import button, in_background, remember, row, show_controls, study_at, turn_to_run
from arc_jupyter.notebook.progress import watch
from arc_jupyter.notebook.reading import show_reading
from arc_jupyter.pipeline.answers import departure
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.study import Study
from arc_jupyter.views.static import stage_view
from arc_jupyter.views.templating import message_view, render

_SAID = {
    "approve": "Approved.",
    "edit": "Your edit is saved.",
    "guide": "Your guidance is saved.",
    "reject": "Sent back.",
    "rollback": "Rolled back.",
    "abort": "The study is aborted.",
}
_LOOK_SECONDS = 0.5


def show_study(study: Study) -> None:
    remember(study)
    show_status(study.status())
    show_reading(study)


def show_status(status: Status) -> None:
    study = study_at(status.directory)
    Panel(study, study.show(status.decision.stage) if status.decision else None, status).show()


def show_result(result: StageResult) -> None:
    Panel(study_at(result.history.root), result, None).show()


def _standing(status: Status) -> tuple[object, ...]:
    return status.state, status.interruption, status.decision


class Panel:
    """Shows a stage, the study's map or both, and follows the study from one decision to the next."""

    def __init__(self, study: Study, result: StageResult | None, status: Status | None) -> None:
        self._study, self._result, self._status = study, result, status
        self._own_stage = result.number if result and not status else None
        self._id = f"arc{uuid4().hex[:8]}"
        self._busy, self._drawing = threading.Lock(), threading.Lock()
        self._drafts: DraftKeeper | None = None
        self._seen, self._changed = _standing(status or study.status()), 0.0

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
            if self._status and self._status.state != "done":
                keep_looking(self._follow_without_controls)
            return
        self._view, self._message, self._progress = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._bar, self._drawer = row(), widgets.VBox(_dom_classes=["arc-drawer"])
        # Always in the page, since a button that is still being drawn cannot take the focus.
        self._onward = button("Continue", self._continue, "primary", "Run on to the next decision")
        self._approval = button("Approve", self._approve, "primary", "Approve, and run on to the next decision")
        self._offer_choices()
        bar = row(self._approval, self._onward, self._bar)
        show_controls(self._view, self._progress, bar, self._drawer, self._message, fallback=fallback)
        if result is None or result.decision:
            keep_looking(self._follow)

    def _news(self) -> Status | None:
        """The study's status, if it stands otherwise than when this panel last looked."""
        changed = last_change(self._study.directory)
        if changed == self._changed and self._seen[0] != "running":
            return None
        status, self._changed = self._study.status(), changed
        before, self._seen = self._seen, _standing(status)
        return status if self._seen != before else None

    def _follow_without_controls(self) -> bool:
        if status := self._news():
            self._status = status
            self._output.update(self._saved_copy(self._html()), raw=True)
        return self._seen[0] != "done"

    def _follow(self) -> bool:
        """Keep what is being typed, and show what was decided or run elsewhere."""
        with self._drawing:
            if self._drafts:
                self._drafts.save_edits()
            if status := self._news():
                self._catch_up(status)
        return self._seen[0] != "done"

    def _catch_up(self, status: Status) -> None:
        self._status = self._status and status
        if self._status and status.decision:
            self._result = self._study.show(status.decision.stage)
        elif self._result:
            self._result = self._study.show(self._result.name)
        self._redraw()
        self._message.value = ""
        if self._result and self._result.decision:
            self._offer_choices()
        elif status.state in ("ready", "failed"):
            self._offer_to_continue()
        else:
            self._offer()
            if status.decision:
                self._say("plain", f"The study now waits at stage {status.decision.stage} ({status.decision.title}).")

    def _html(self) -> str:
        overview = render("status.html", status=self._status) if self._status else ""
        return self._moved_on() + overview + (stage_view(self._result) if self._result else "")

    def _moved_on(self) -> str:
        """Under the cell of one stage, another stage needs a word of explanation."""
        if self._own_stage in (None, self._result and self._result.number):
            return ""
        return message_view(
            "plain",
            f"This panel has followed the study on from stage {self._own_stage}.",
            "The stages since then ran without their cells. Run the cell of a finished stage to see it, at no cost.",
        )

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
        self._message.value = message_view(tone, message, detail, diff)

    def _offer(self, *controls: widgets.Widget) -> None:
        self._bar.children, self._drawer.children = controls, []
        self._onward.layout.display = self._approval.layout.display = "none"
        self._drafts = None

    def _offer_choices(self) -> None:
        result = self._result
        if result and result.decision:
            drafts = DraftKeeper(self._study.directory, result.decision.id)
            actions = Actions(self._study, result, result.decision, self._submit, drafts, self._approve)
            openers = {title: self._opener(title, build) for title, build in actions.drawers().items()}
            self._offer(*openers.values(), *self._way_back())
            self._approval.layout.display, self._drafts = None, drafts
            if begun := [title for title in drafts.begun if title in openers]:
                openers[begun[0]].click()
        elif self._needs_live():
            self._offer_to_continue()
        elif result:
            self._offer(self._opener("Ask a debater", partial(question_drawer, self._study, result, self._submit)))

    def _offer_to_continue(self) -> None:
        if self._needs_live():
            self._offer(self._opener("Go on live", partial(live_drawer, self._study, self._go_live)), *self._way_back())
        else:
            self._offer(*self._way_back())
            self._onward.layout.display = None

    def _way_back(self) -> list[widgets.Button]:
        def go_back() -> None:
            kept = self._study.return_to_recording()
            self._show_where_it_stands(self._study.status())
            self._say("good", "Your answer is taken back.", f"It is kept in {kept.relative_to(self._study.directory)}.")

        back = button("Back to the recording", partial(self._start, "Going back…", go_back))
        return [back] if departure(History(self._study.directory)) else []

    def _approve(self, guidance: str = "", *, without_the_edit: bool = False) -> None:
        if not (self._result and (decision := self._result.decision)):
            return
        if not without_the_edit and self._drafts and self._drafts.has_unsaved_edit:
            confirm = button("Approve without the edit", partial(self._approve, guidance, without_the_edit=True))
            self._bar.children = [*(each for each in self._bar.children if each.tooltip != confirm.tooltip), confirm]
            self._say("warn", "Your edit is not saved.", "Save it first, or approve without it.")
            return

        def approve() -> None:
            self._carry_out(partial(self._study.decide, decision.id, "approve", guidance))
            self._run_on()

        self._start("Approving…", approve)

    def _needs_live(self) -> bool:
        failure = self._study.status().failure
        return failure is not None and failure.needs_live

    def _go_live(self, chosen: dict[str, Any]) -> None:
        def run_live() -> None:
            self._study = Study(self._study.directory, model=self._study._model, **chosen)
            self._run_on()

        self._start("Running live…", run_live)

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
            in_background(partial(self._guarded, work), name="arc-panel")

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            with self._drawing, about_study(self._study.directory):
                try:
                    work()
                finally:
                    self._news()  # what this panel did is no news to it
        except ArcError as error:
            if isinstance(error, DecisionClosed):
                self._offer_to_continue()
            self._say("warn" if isinstance(error, ReplayStopped) else "bad", error.message, error.remedy)
        except BaseException:
            self._say("bad", "Something unexpected went wrong.", "The log console has the traceback.")
            raise
        finally:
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
            self._approval.focus()  # which also brings the panel back into view, now that its form has closed
            detail = "Approve it to go on."
        elif answer.action == "approve":
            detail = "Running to the next decision…"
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
            with turn_to_run(self._study), watch(self._study, partial(setattr, self._progress, "value")) as listener:
                status = self._study.run(on_event=listener)
        except BaseException:
            self._offer_to_continue()
            raise
        finally:
            ended.set()
        self._show_where_it_stands(status)

    def _show_where_it_stands(self, status: Status) -> None:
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
        in_background(insist)


def keep_looking(look: Callable[[], bool]) -> None:
    """The sidebar and other processes change a study too.

    Call `look` on a thread until it gives False, the study has gone from its place, or the shell has ended.
    """
    shell = get_ipython()

    def loop() -> None:
        with suppress(ArcError, OSError):
            time.sleep(_LOOK_SECONDS)
            while get_ipython() is shell and look():
                time.sleep(_LOOK_SECONDS)

    in_background(loop)
