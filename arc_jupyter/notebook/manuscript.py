"""`manuscript.md` in a notebook: the paper as it will be printed, an editor, and the suggestions that wait."""

from collections.abc import Callable, Sequence
from functools import partial

import ipywidgets as widgets
from IPython.display import display

from arc_jupyter.errors import ArcError, about_study
from arc_jupyter.notebook.controls import button, hint, row, show_controls, study_at
from arc_jupyter.paper.source.parts import FILE, BadManuscript, label_of
from arc_jupyter.pipeline.manuscript.file import ManuscriptFile
from arc_jupyter.schema.manuscript import Suggestion
from arc_jupyter.study import Study
from arc_jupyter.views.page import Page
from arc_jupyter.views.templating import fragment, framed, message_view

Submit = Callable[[Callable[[], str]], None]
"""Carries out a change, and shows the sentence that it returns."""


def manuscript_view(manuscript: ManuscriptFile) -> str:
    """What would stop an export is named above the paper."""
    try:
        paper = manuscript.paper()
    except BadManuscript as error:
        return message_view("bad", error.message, error.remedy)
    page = Page(registry=paper.registry)
    page.root, page.project = paper.session.root, paper.evidence.project if paper.evidence else None
    problems = paper.unprintable or paper.objections
    return framed(fragment("manuscript.html", page=page, paper=paper, problems=problems), page.sources())


class ManuscriptEditor:
    """Text that is being typed is never replaced, and never replaces what another editor has saved."""

    def __init__(self, study: Study, submit: Submit, draft: Sequence[str] | None = None) -> None:
        self._study, self._submit = study, submit
        self._opened, typed = draft or [study.manuscript.text] * 2
        self._text = widgets.Textarea(typed, description="Manuscript", rows=24)
        self._suggestions = widgets.VBox()
        self._list_suggestions()

    @property
    def controls(self) -> Sequence[widgets.Widget]:
        buttons = row(
            button("Save the manuscript", partial(self._submit, self._save), "primary"),
            button("Export", partial(self._submit, self._export), tooltip="Save, and build paper/ with no model"),
            button("Reload", partial(self._submit, self._reload), tooltip=f"Show {FILE} as it is saved"),
        )
        explained = hint(f"This is {FILE}. What you change stays yours, and makes no stage run again.")
        return [self._suggestions, explained, self._text, buttons]

    def draft(self) -> list[str] | None:
        """The text that was opened and what has become of it; None if they are the same."""
        return None if self._text.value == self._opened else [self._opened, self._text.value]

    def _write(self) -> None:
        if self._text.value != self._opened:
            self._study.manuscript.write(self._text.value, replacing=self._opened)
            self._opened = self._text.value

    def _save(self) -> str:
        self._write()
        self._reload()
        return f"{FILE} is saved."

    def _reload(self) -> str:
        self._text.value = self._opened = self._study.manuscript.text
        self._list_suggestions()
        return f"This is {FILE} as it is saved."

    def _export(self) -> str:
        self._save()
        report = self._study.export()
        return " ".join([f"Exported paper/paper.pdf, of {report.pages} pages.", *report.notes])

    def _list_suggestions(self) -> None:
        try:
            self._suggestions.children = list(map(self._card, self._study.manuscript.suggestions))
        except BadManuscript:
            self._suggestions.children = []  # the file must be mended first, which this editor is for

    def _card(self, suggestion: Suggestion) -> widgets.VBox:
        def answer(give: Callable[[int], None], done: str) -> str:
            self._write()
            try:
                give(suggestion.id)
            finally:
                self._reload()
            return f"The change to {label_of(suggestion.part)} is {done}."

        manuscript, message = self._study.manuscript, f"{suggestion.by} would change {label_of(suggestion.part)}."
        accept = button("Accept", partial(self._submit, partial(answer, manuscript.accept, "accepted")))
        refuse = button("Refuse", partial(self._submit, partial(answer, manuscript.refuse, "refused")))
        return widgets.VBox([widgets.HTML(message_view("info", message, diff=suggestion.diff)), row(accept, refuse)])


def show_manuscript(manuscript: ManuscriptFile) -> None:
    def copy() -> dict[str, str]:
        return {"text/html": manuscript_view(manuscript), "text/plain": str(manuscript.path)}

    def submit(change: Callable[[], str]) -> None:
        try:
            with about_study(manuscript.path.parent):
                said.value = message_view("good", change())
        except ArcError as error:
            said.value = message_view("bad", error.message, error.remedy)
        preview.update(copy(), raw=True)

    preview, said = display(copy(), raw=True, display_id=True), widgets.HTML()
    editor = ManuscriptEditor(study_at(manuscript.path.parent), submit)
    drawer = widgets.VBox(editor.controls, _dom_classes=["arc-drawer"])
    show_controls(drawer, said, fallback=f"Without widgets, edit {FILE} in any editor, then call study.export()")
