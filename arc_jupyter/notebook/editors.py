"""Which parts of each output a person is offered to edit. Measurements are in none of them."""

from functools import partial, reduce
from operator import getitem
from typing import Any

import ipywidgets as widgets
from pydantic import BaseModel

from arc_jupyter.notebook.controls import button, hint, row
from arc_jupyter.notebook.forms import Form, field_form, record_form
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.discovery import Goal, HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Paper, Shortlist
from arc_jupyter.schema.plan import Plan

# By type: the form's pages, and the fields on each.
_PAGES: dict[type[BaseModel], dict[str, str]] = {
    Goal: {"Scope": "scope"},
    HypothesisDebate: {"Hypotheses": "hypotheses", "Disagreements": "disagreements"},
    Plan: {
        "Conditions": "sweep.conditions",
        "Data sets": "sweep.datasets",
        "Factors": "sweep.factors",
        "Metrics": "sweep.metrics sweep.primary_metric",
        "Seeds": "sweep.seeds sweep.replication_unit sweep.paired sweep.deterministic",
        "Tests": "sweep.tests",
        "Sweep settings": "sweep.parameters sweep.requirements sweep.ties sweep.bounds",
        "Analyses": "analyses",
        "Other": "summary data requirements",
    },
    Evidence: {"Explain a tie or a bound": "plan.ties plan.bounds"},
    Analysis: {
        "Contest a verdict": "findings.verdicts",
        "Steer the decision": "steer findings.recommendation findings.evidence_rating",
        "Claims": "findings.supported_claims findings.unsupported_claims findings.disputed findings.limitations",
    },
    ResearchDecision: {"Decision": "judgement"},
}
_NEW_PAPER = ("title", "authors", "year", "venue", "doi", "abstract")


def editor(output: BaseModel, draft: dict[str, Any] | None = None) -> Form:
    """A form whose `read` gives the whole output, as edited. `draft` is what an earlier one gave."""
    if isinstance(output, Shortlist):
        return _shortlist_form(output, draft)
    values = draft or output.model_dump(mode="json")
    pages = next((pages for kind, pages in _PAGES.items() if isinstance(output, kind)), None)
    if pages is None:
        return record_form(type(output), values)
    pages = {title: paths for title, paths in pages.items() if _owner(output, paths.split()[0]) is not None}
    forms = {path: _form_at(output, path, values) for paths in pages.values() for path in paths.split()}

    def read() -> dict[str, Any]:
        edited = output.model_dump(mode="json")
        for path, form in forms.items():
            *parents, name = path.split(".")
            reduce(getitem, parents, edited)[name] = form.read()
        return edited

    return Form(_paged({title: [forms[path].widget for path in paths.split()] for title, paths in pages.items()}), read)


def _owner(output: BaseModel, path: str) -> Any:
    """The record that holds this field; None for a field of the sweep, in a study without one."""
    return reduce(getattr, path.split(".")[:-1], output)


def _form_at(output: BaseModel, path: str, values: dict[str, Any]) -> Form:
    names = path.split(".")
    return field_form(type(_owner(output, path)), names[-1], reduce(getitem, names, values))


def _paged(pages: dict[str, list[widgets.Widget]]) -> widgets.VBox:
    """Made of buttons, because the keyboard does not reach every kind of tab."""
    body = widgets.VBox()

    def turn_to(chosen: str) -> None:
        body.children = pages[chosen]
        for tab in tabs:
            (tab.add_class if tab.description == chosen else tab.remove_class)("arc-chosen")

    tabs = [button(title, partial(turn_to, title)) for title in pages]
    turn_to(next(iter(pages)))
    return widgets.VBox([row(*tabs), body] if len(tabs) > 1 else [body])


def _shortlist_form(shortlist: Shortlist, draft: dict[str, Any] | None) -> Form:
    papers = [*shortlist.kept, *shortlist.dropped]
    chosen = [item["paper"] for item in (draft or shortlist.model_dump(mode="json"))["kept"]]
    keys = {paper["key"] for paper in chosen}
    ticks = [widgets.Checkbox(item.paper.key in keys, description=item.paper.title, indent=False) for item in papers]
    added: list[Form] = []
    drawers = widgets.VBox()

    def add(paper: dict[str, Any] | None = None) -> None:
        added.append(record_form(Paper, paper or {"key": ""}, _NEW_PAPER))
        drawers.children = [form.widget.add_class("arc-drawer") for form in added]

    def read() -> dict[str, Any]:
        kept = [item.model_dump(mode="json") for item, tick in zip(papers, ticks, strict=True) if tick.value]
        own = [paper for form in added if any((paper := form.read()).values())]
        return {"kept": kept + [{"paper": p, "relevance": 1, "quality": 1, "reason": "Added by you."} for p in own]}

    for paper in chosen:
        if not paper["key"]:
            add(paper)
    parts = [hint("Ticked papers are read, and may be cited."), *ticks, drawers, row(button("Add a paper", add))]
    return Form(widgets.VBox(parts), read)
