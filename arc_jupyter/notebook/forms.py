"""The forms in which a person edits an output. They only collect what was typed: the study validates it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import ipywidgets as widgets
from pydantic import BaseModel

from arc_jupyter.notebook.controls import button, hint, row
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.base import field_docstring
from arc_jupyter.schema.discovery import Goal, HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Paper, Shortlist
from arc_jupyter.schema.plan import Condition, Plan
from arc_jupyter.views.wording import label

_ONE_LINE = {"id", "name", "label", "title", "heading", "key", "unit", "location", "scorer", "target", "hypothesis"}
_ONE_LINE |= {"metric", "primary_metric", "condition", "against", "venue", "doi", "url", "replication_unit"}
_NAMING = ("id", "hypothesis", "label", "heading", "statement", "question", "text", "gap", "claim", "verdict", "metric")
# What people add to a plan is nearly always something to compare with.
_NEW_ITEMS: dict[type[BaseModel], dict[str, str]] = {Condition: {"role": "baseline"}}
_CHARACTERS_PER_ROW, _MOST_ROWS = 110, 16
# What a person is offered to edit, by type: the form's pages, and the fields on each. Measurements are on none.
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


@dataclass(frozen=True)
class Form:
    widget: widgets.Widget
    read: Callable[[], Any]


def _record_form(kind: type[BaseModel], value: dict[str, Any], names: Sequence[str] = ()) -> Form:
    """Fields that are not named keep their values."""
    forms = {name: _field_form(kind, name, value.get(name)) for name in names or kind.model_fields}
    box = widgets.VBox([form.widget for form in forms.values()])
    return Form(box, lambda: value | {name: form.read() for name, form in forms.items()})


def _field_form(owner: type[BaseModel], name: str, value: Any) -> Form:
    field = owner.model_fields[name]
    if value is None and not field.is_required():
        value = owner.model_construct().model_dump(mode="json", include={name})[name]
    kinds = _alternatives(field.annotation)
    kind, optional = kinds[0], NoneType in kinds
    described = {
        "description": label(name),
        "tooltip": field.description or field_docstring(owner, name) or label(name),
    }
    if get_origin(kind) is list:
        return _list_form(_alternatives(get_args(kind)[0])[0], value or [], described)
    if _is_record(kind):
        return _nested_form(kind, value, label(name), optional)
    if get_origin(kind) is Literal:
        return _plain(widgets.Dropdown(options=get_args(kind), value=value or get_args(kind)[0], **described))
    if kinds == [bool]:
        return _plain(widgets.Checkbox(bool(value), indent=False, **described))
    if kinds == [str]:
        return _plain(widgets.Text(value or "", **described) if name in _ONE_LINE else _area(value or "", described))
    return _scalar_form(value, described)


def _alternatives(annotation: Any) -> list[Any]:
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return [get_args(option)[0] if get_origin(option) is Annotated else option for option in options]


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _plain(control: widgets.Widget) -> Form:
    return Form(control, lambda: control.value)


def _area(text: str, described: dict[str, str]) -> widgets.Textarea:
    rows = sum(1 + len(line) // _CHARACTERS_PER_ROW for line in text.splitlines())
    return widgets.Textarea(text, rows=min(max(rows, 2), _MOST_ROWS), **described)


def _scalar_form(value: Any, described: dict[str, str]) -> Form:
    shown = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    control = widgets.Text(shown, **described)
    return Form(control, lambda: value if control.value == shown else _typed(control.value.strip()))


def _typed(text: str) -> Any:
    try:
        return json.loads(text.lower() or "null")
    except ValueError:
        return text


def _list_form(item: Any, values: list[Any], described: dict[str, str]) -> Form:
    if _is_record(item):
        return _Items(item, values, described["description"]).form
    if item in (int, float):
        numbers = widgets.Text(", ".join(map(str, values)), **described)
        return Form(numbers, lambda: numbers.value.replace(",", " ").split())
    shown = "\n".join(" ".join(value.splitlines()) for value in values)
    lines = _area(shown, described | {"placeholder": "One to a line"})
    return Form(lines, lambda: values if lines.value == shown else list(filter(str.strip, lines.value.splitlines())))


def _nested_form(kind: type[BaseModel], value: dict[str, Any] | None, title: str, optional: bool) -> Form:
    inner = _record_form(kind, value or {})
    if not optional:
        return Form(widgets.VBox([hint(title), inner.widget]), inner.read)
    present = widgets.Checkbox(value is not None, description=title, indent=False)
    widgets.dlink((present, "value"), (inner.widget.layout, "display"), lambda shown: None if shown else "none")
    return Form(widgets.VBox([present, inner.widget]), lambda: inner.read() if present.value else None)


class _Item:
    """One record in a list. Its form is built when it is first opened, so that long lists open quickly."""

    def __init__(self, kind: type[BaseModel], value: dict[str, Any], remove: Callable[["_Item"], None]) -> None:
        self._kind, self._value = kind, value
        self._form: Form | None = None
        self._drawer = widgets.VBox(_dom_classes=["arc-drawer"])
        title = " · ".join(str(value[name]) for name in _NAMING if value.get(name)) or str(value.get("name", ""))
        title = " ".join((title or f"New {kind.__name__.lower()}").split())
        opener = button(title if len(title) < 100 else f"{title[:99]}…", self.toggle, tooltip="Show or hide its fields")
        opener.add_class("arc-item")
        self.widget = widgets.VBox([row(opener, button("Remove", lambda: remove(self))), self._drawer])

    def toggle(self) -> None:
        self._form = self._form or _record_form(self._kind, self._value)
        self._drawer.children = [] if self._drawer.children else [self._form.widget]

    def read(self) -> Any:
        return self._form.read() if self._form else self._value


class _Items:
    def __init__(self, kind: type[BaseModel], values: list[dict[str, Any]], title: str) -> None:
        self._kind = kind
        self._items = [_Item(kind, value, self._remove) for value in values]
        self._box = widgets.VBox([item.widget for item in self._items])
        parts = [hint(title), self._box, row(button(f"Add to {title.lower()}", self._add))]
        self.form = Form(widgets.VBox(parts), lambda: [item.read() for item in self._items])

    def _add(self) -> None:
        item = _Item(self._kind, dict(_NEW_ITEMS.get(self._kind, {})), self._remove)
        item.toggle()
        self._show([*self._items, item])

    def _remove(self, removed: _Item) -> None:
        self._show([item for item in self._items if item is not removed])

    def _show(self, items: list[_Item]) -> None:
        self._items = items
        self._box.children = [item.widget for item in items]


def editor(output: BaseModel, draft: dict[str, Any] | None = None) -> Form:
    """A form whose `read` gives the whole output, as edited. `draft` is what an earlier one gave."""
    if isinstance(output, Shortlist):
        return _shortlist_form(output, draft)
    values = draft or output.model_dump(mode="json")
    pages = next((pages for kind, pages in _PAGES.items() if isinstance(output, kind)), None)
    if pages is None:
        return _record_form(type(output), values)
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
    return _field_form(type(_owner(output, path)), names[-1], reduce(getitem, names, values))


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
        added.append(_record_form(Paper, paper or {"key": ""}, _NEW_PAPER))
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
