"""What can be done at a decision. Each action opens a drawer, bound to that decision, that keeps what is typed."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from pydantic import BaseModel

from arc_jupyter.errors import DecisionClosed
from arc_jupyter.journal.decisions import Answer, Decision, read_drafts, save_drafts
from arc_jupyter.notebook.controls import button, hint, row
from arc_jupyter.notebook.forms import Form, editor
from arc_jupyter.notebook.manuscript import ManuscriptEditor
from arc_jupyter.pipeline.briefs import replay_warning, where_reject_leads
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.privacy.keys import saved_models
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.writing import Draft
from arc_jupyter.study import Study
from arc_jupyter.views.templating import message_view

Drawer = Sequence[widgets.Widget]
Submit = Callable[[Callable[[], Answer | str]], None]
"""Carries out a change away from the click. It gives the answer, or a sentence if there is none."""

# Guidance that a stage is often given: the button, and words to start from.
_REQUESTS = {
    "hypothesis_gen": ("More ideas", "Keep the strongest hypothesis, and propose different ones beside it."),
    "paper_draft": ("Polish", "Polish the wording for clarity and flow. Change no claim."),
}
# An earlier stage's output that is best changed from here.
_EARLIER_EDITS = {"literature_screen": ("Change queries", "search_strategy")}
_SUGGESTED_CAP = 500_000
_NO_CHANGE = ("Budget", "Discuss", "Abort")


class DraftKeeper:
    """For one decision. It writes only what changed here, since a second panel may be open on the same decision."""

    def __init__(self, root: Path, decision_id: str) -> None:
        self._place = root, decision_id
        self._readers: dict[str, Callable[[], Any]] = {}
        self._last_read: dict[str, Any] = {}
        self._writing = threading.Lock()

    @property
    def begun(self) -> list[str]:
        """The titles of the drawers that hold something, edits first."""
        drafts = read_drafts(*self._place)
        return [*drafts.edits, *(title for title, words in drafts.words.items() if words.strip())]

    @property
    def has_unsaved_edit(self) -> bool:
        self.save_edits()
        return bool(read_drafts(*self._place).edits)

    def words(self, title: str, text: widgets.Textarea) -> widgets.Textarea:
        def keep(_: object) -> None:
            with self._writing:
                drafts = read_drafts(*self._place)
                drafts.words[title] = text.value
                save_drafts(*self._place, drafts)

        text.value = read_drafts(*self._place).words.get(title, text.value)
        text.observe(keep, "value")
        return text

    def edit(self, title: str) -> Any:
        return read_drafts(*self._place).edits.get(title)

    def watch_edit(self, title: str, read: Callable[[], Any]) -> None:
        """`read` gives None while nothing is changed. Forms grow as they are used, so they are read, not observed."""
        self._last_read[title] = self.edit(title)
        self._readers[title] = read

    def save_edits(self) -> None:
        with self._writing:
            for title, read in list(self._readers.items()):
                if (edit := read()) != self._last_read[title]:
                    self._last_read[title], drafts = edit, read_drafts(*self._place)
                    edits = drafts.edits | {title: edit}
                    drafts.edits = {name: each for name, each in edits.items() if each is not None}
                    save_drafts(*self._place, drafts)


@dataclass(frozen=True)
class Actions:
    study: Study
    result: StageResult
    decision: Decision
    submit: Submit
    drafts: DraftKeeper
    approve: Callable[[str], None]
    """Takes guidance for later stages."""

    def drawers(self) -> dict[str, Callable[[], Drawer]]:
        name, offered = self.result.name, dict[str, Callable[[], Drawer]]()
        if self.result.built_on(Draft):
            title = "Edit" if isinstance(self.result.output, Draft) else "Edit the paper"
            offered[title] = partial(self._edit_manuscript, title)
        elif self.result.process[name].accept_edit:
            offered["Edit"] = self._edit
        if name in _REQUESTS:
            offered[_REQUESTS[name][0]] = partial(self._guide, *_REQUESTS[name])
        if name in _EARLIER_EDITS and _EARLIER_EDITS[name][1] in self.result.history.manifest.stages:
            offered[_EARLIER_EDITS[name][0]] = partial(self._edit_earlier, *_EARLIER_EDITS[name])
        if name == "result_analysis" and (evidence := self.result.built_on(Evidence)) and evidence.flags:
            offered["Explain a warning"] = partial(self._edit_earlier, "Explain a warning", "iterative_refine")
        if name == "experiment_design":
            offered["Budget"] = self._budget
        offered |= {
            "Guide": partial(self._guide, "Guide"),
            "Discuss": partial(question_drawer, self.study, self.result, self.submit),
            "Reject": self._reject,
            "Roll back": self._roll_back,
            "Abort": self._abort,
        }
        return {title: each if title in _NO_CHANGE else partial(self._warned, each) for title, each in offered.items()}

    def _warned(self, build: Callable[[], Drawer]) -> Drawer:
        if not (warning := replay_warning(self.result)):
            return build()
        return [widgets.HTML(message_view("warn", "", warning)), *build()]

    def _form(self, title: str, output: BaseModel) -> Form:
        form = editor(output)
        untouched = form.read()
        if draft := self.drafts.edit(title):
            form = editor(output, draft)
        self.drafts.watch_edit(title, lambda: None if (edited := form.read()) == untouched else edited)
        return form

    def _answer(self, action: str, text: str = "", **details: Any) -> None:
        self.submit(partial(self.study.decide, self.decision.id, action, text, **details))

    def _while_open(self, change: Callable[[], Answer | str]) -> None:
        """For changes that do not name the decision, and so would not be refused from an old panel."""

        def checked() -> Answer | str:
            if self.study.pending != self.decision:
                raise DecisionClosed(f"Decision {self.decision.id} is no longer open.")
            return change()

        self.submit(checked)

    def _edit(self) -> Drawer:
        form = self._form("Edit", self.result.output)
        return [form.widget, row(button("Save the edit", lambda: self._answer("edit", edited=form.read()), "primary"))]

    def _edit_manuscript(self, title: str) -> Drawer:
        manuscript = ManuscriptEditor(self.study, self.submit, self.drafts.edit(title))
        self.drafts.watch_edit(title, manuscript.draft)
        return manuscript.controls

    def _edit_earlier(self, title: str, stage: str) -> Drawer:
        earlier = self.study.show(stage)
        form = self._form(title, earlier.output)
        save = button(
            "Save the edit", lambda: self._while_open(partial(self.study.edit, stage, form.read())), "primary"
        )
        return [hint(f"This edits stage {earlier.number}, so the stages after it run again."), form.widget, row(save)]

    def _budget(self) -> Drawer:
        seconds = widgets.Text(f"{self.study.settings.time_budget:g}", description="Seconds")

        def change() -> str:
            Study(self.study.directory, time_budget=seconds.value)
            return f"The budget for one pass over all trials is {self.study.settings.time_budget:g} s."

        save = button("Save the budget", lambda: self._while_open(change), "primary")
        return [hint("Time for one pass over all trials. A plan that needs more is scaled down."), seconds, row(save)]

    def _guide(self, title: str, suggestion: str = "") -> Drawer:
        text = self.drafts.words(title, widgets.Textarea(suggestion, description="Guidance", rows=3))
        redo = button("Redo this stage", lambda: self._answer("guide", text.value), "primary")
        return [text, row(redo, button("Approve, and guide later stages", lambda: self.approve(text.value)))]

    def _reject(self) -> Drawer:
        text = self.drafts.words(
            "Reject", widgets.Textarea(description="Reason", rows=3, placeholder="What should change?")
        )
        send = button("Send it back", lambda: self._answer("reject", text.value), "danger")
        return [hint(where_reject_leads(self.result)), text, row(send)]

    def _roll_back(self) -> Drawer:
        passed = self.result.history.stages[: self.result.number]
        options = [(f"{at.number}. {at.title}", at.name) for at in reversed(passed) if at.state != "not_applicable"]
        to = widgets.Dropdown(options=options, description="Return to")
        text = self.drafts.words("Roll back", widgets.Textarea(description="Guidance", rows=2, placeholder="Optional"))
        go = button("Return to that stage", lambda: self._answer("rollback", text.value, to=to.value), "danger")
        return [hint("Earlier attempts are kept."), to, text, row(go)]

    def _abort(self) -> Drawer:
        return [
            hint("The study ends here. Its folder is kept."),
            row(button("Abort the study", lambda: self._answer("abort"), "danger")),
        ]


def question_drawer(study: Study, result: StageResult, submit: Submit) -> Drawer:
    roles = [voice.role for voice in getattr(result.output, "voices", [])]
    role = widgets.Dropdown(options=[*((f"The {name}", name) for name in roles), ("The model", "")], description="Ask")
    question = widgets.Textarea(description="Question", rows=2, placeholder="A follow-up question changes nothing.")

    def ask() -> str:
        if len(study.show(result.name).stage.attempts) != len(result.stage.attempts):
            raise DecisionClosed("This stage has been run again since it was shown here.")
        study.discuss(result.name, question.value, role=role.value)
        question.value = ""
        return "The answer is above, and is kept with the stage."

    return [*([role] if roles else []), question, row(button("Ask", lambda: submit(ask), "primary"))]


def live_drawer(study: Study, go_live: Callable[[dict[str, Any]], None]) -> Drawer:
    """`go_live` is given the settings that were chosen."""
    settings = study.settings
    model = widgets.Text(
        settings.executor or saved_models().executor, description="Model", placeholder="PROVIDER:MODEL"
    )
    cap = widgets.IntText(settings.max_tokens or _SUGGESTED_CAP, description="Token cap")

    def pay() -> None:
        go_live({"live": True, "executor": model.value.strip() or None, "max_tokens": cap.value})

    explained = hint("The recording ends here. A live model can go on, up to this cap.")
    return [explained, model, cap, row(button("Pay for live calls", pay, "primary"))]
