"""What can be done at a decision. Each action opens a drawer, and is bound to that one decision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets as widgets

from arc_jupyter.errors import DecisionClosed
from arc_jupyter.journal.decisions import Answer, Decision
from arc_jupyter.notebook.controls import button, hint, row
from arc_jupyter.notebook.editors import editor
from arc_jupyter.notebook.manuscript import ManuscriptEditor
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.writing import Draft
from arc_jupyter.study import Study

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


@dataclass(frozen=True)
class Actions:
    study: Study
    result: StageResult
    decision: Decision
    submit: Submit

    def approve(self) -> None:
        self._answer("approve")

    def drawers(self) -> dict[str, Callable[[], Drawer]]:
        name, offered = self.result.name, dict[str, Callable[[], Drawer]]()
        if self.result.built_on(Draft):
            offered["Edit" if isinstance(self.result.output, Draft) else "Edit the paper"] = self._edit_manuscript
        elif self.result.process[name].accept_edit:
            offered["Edit"] = self._edit
        if name in _REQUESTS:
            offered[_REQUESTS[name][0]] = partial(self._guide, _REQUESTS[name][1])
        if name in _EARLIER_EDITS and _EARLIER_EDITS[name][1] in self.result.history.manifest.stages:
            offered[_EARLIER_EDITS[name][0]] = partial(self._edit_earlier, _EARLIER_EDITS[name][1])
        if name == "result_analysis" and (evidence := self.result.built_on(Evidence)) and evidence.flags:
            offered["Explain a warning"] = partial(self._edit_earlier, "iterative_refine")
        if name == "experiment_design":
            offered["Budget"] = self._budget
        return offered | {
            "Guide": self._guide,
            "Discuss": partial(question_drawer, self.study, self.result, self.submit),
            "Reject": self._reject,
            "Roll back": self._roll_back,
            "Abort": self._abort,
        }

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
        form = editor(self.result.output)
        return [form.widget, row(button("Save the edit", lambda: self._answer("edit", edited=form.read()), "primary"))]

    def _edit_manuscript(self) -> Drawer:
        return ManuscriptEditor(self.study, self.submit).controls

    def _edit_earlier(self, stage: str) -> Drawer:
        earlier = self.study.show(stage)
        form = editor(earlier.output)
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

    def _guide(self, suggestion: str = "") -> Drawer:
        text = widgets.Textarea(suggestion, description="Guidance", rows=3)
        redo = button("Redo this stage", lambda: self._answer("guide", text.value), "primary")
        return [text, row(redo, button("Approve, and guide later stages", lambda: self._answer("approve", text.value)))]

    def _reject(self) -> Drawer:
        text = widgets.Textarea(description="Reason", rows=3, placeholder="What should change?")
        send = button("Send it back", lambda: self._answer("reject", text.value), "danger")
        return [hint("The work that led here is done again, with your reason in the prompt."), text, row(send)]

    def _roll_back(self) -> Drawer:
        passed = self.result.history.stages[: self.result.number]
        options = [(f"{at.number}. {at.title}", at.name) for at in reversed(passed) if at.state != "not_applicable"]
        to = widgets.Dropdown(options=options, description="Return to")
        text = widgets.Textarea(description="Guidance", rows=2, placeholder="Optional")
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
