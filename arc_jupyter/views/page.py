"""What a template can ask about the study, and the sources of the numbers and citations that it has shown."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import cache, cached_property
from html import unescape
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from markupsafe import Markup, escape
from pydantic import BaseModel

from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registered import ResultEntry
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.steps import Journal
from arc_jupyter.paper.figures import for_viewing, render_figure
from arc_jupyter.paper.html import text_to_html, to_html
from arc_jupyter.paper.tables import build_table
from arc_jupyter.paper.tabular.cells import Table
from arc_jupyter.pipeline.contract import latest_output
from arc_jupyter.pipeline.manuscript.store import read_authorship
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.pipeline.stages.design import Criterion, completeness
from arc_jupyter.privacy.code import log_redactor
from arc_jupyter.privacy.secrets import Redactor
from arc_jupyter.sandbox.trials import TrialStore
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence, Project, TrialResult
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Cards, CitationCheck, Paper
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.results import Drawing, Origin
from arc_jupyter.schema.writing import CitationReport
from arc_jupyter.settings import load_settings
from arc_jupyter.views.templating import fragment, viewed_as
from arc_jupyter.workflows.opening import notice_for
from arc_jupyter.writing.authorship import with_own_parts

_MARKED = re.compile(r'<span data-(key|cite)="([^"]*)"[^>]*>(.*?)</span>', re.DOTALL)
_REFERENCE = re.compile(r"\{\{\s*([\w.:%]+)\s*\}\}")
_BUTTON = Markup('<button type="button" class="arc-source" popovertarget="{}" data-{}="{}" title="{}">{}</button>')
_PICTURE = re.compile(r'(?<=src=")data:image/png;base64,([^"]+)')
_LOGGED_TRIALS, _LOG_TAIL = 10, 200


def for_screen(png: bytes) -> str:
    """Several stages show each figure, and at print quality they would fill the saved notebook."""
    return f"data:image/png;base64,{b64encode(for_viewing(png, width=1000, colours=128)).decode()}"


class ValueOrigin(NamedTuple):
    """All empty for a setting."""

    conditions: tuple[str, ...]
    dataset: str
    metric: str


class Page:
    """One view, of a stage's result or of something that belongs to no study."""

    def __init__(self, result: StageResult | None = None, registry: Registry | None = None) -> None:
        self._result = result
        self._id = uuid4().hex[:8]
        self.root = result.history.root if result else Path.cwd()
        self.deciding = result is not None and result.decision is not None
        self.registry = result.registry if result else registry
        cards, evidence = self._built_on(Cards) or self.find("SkillResult"), self._built_on(Evidence)
        self.papers: dict[str, Paper] = {card.paper.key: card.paper for card in cards.cards} if cards else {}
        self.project: Project | None = evidence.project if evidence else None
        self.measured: dict[ValueOrigin, str] = {}
        self.methods: dict[ValueOrigin, dict[str, None]] = {}
        """The tests and intervals behind the numbers that are shown of each."""
        self.notebook_cells: dict[tuple[str, int, str], str] = {}
        """By notebook, cell and the name of the result that is singled out, if one is."""
        self.logged: dict[tuple[str, str], str] = {}
        self.cited: dict[str, str] = {}

    def view(self, record: BaseModel) -> Markup:
        """By its type's template. Fields that the template's type lacks are laid out by their shapes."""
        kind = viewed_as(type(record))
        rest = {name: value for name, value in record if kind is None or name not in kind.model_fields}
        own = fragment(f"outputs/{kind.__name__}.html", page=self, it=record) if kind else Markup()
        return fragment("fields.html", page=self, named=rest) + own

    def apart(self, evidence: Evidence) -> Markup:
        """Measurements that have a registry of their own, as each pilot has."""
        page = Page(self._result)
        page.registry, page.project = Registry.load(self.root, evidence), evidence.project
        return page.view(evidence) + page.sources()

    def sources(self) -> Markup:
        """Goes last, when all that can be clicked is known."""
        return fragment("sources.html", page=self)

    def find(self, type_name: str) -> Any:
        """The nearest output of this type that the stage built on, or None."""
        given = (stage.output_type for stage in self._result.process.stages) if self._result else ()
        kind = next((base for gives in given for base in gives.__mro__ if base.__name__ == type_name), None)
        return self._built_on(kind) if kind else None

    @cached_property
    def notice(self) -> str:
        """On a view that shows today's statistics beside text that was written for an earlier version's."""
        return notice_for(self.root) if self._result and self.registry and self._result.stage.is_of_format_1 else ""

    def prose(self, markdown: str) -> Markup:
        # Text written for earlier statistics may refer to an interval or a rank that today's withhold.
        return self.filled(markdown) if self.notice else self._linked(text_to_html(markdown, self.registry))

    def filled(self, text: str) -> Markup:
        """Plain text, with the values of its references."""
        parts = _REFERENCE.split(text)
        return Markup().join(self.number(part) if place % 2 else part for place, part in enumerate(parts))

    def paper(self, manuscript: Manuscript) -> Markup:
        self.papers |= {paper.key: paper for paper in manuscript.bibliography}
        if self.notice:
            return self._as_exported(manuscript)
        if self._result and self._result.state == "done" and (record := read_authorship(self.root)):
            manuscript = with_own_parts(record, manuscript)
        html = to_html(manuscript, self.registry, self.root)
        return self._linked(_PICTURE.sub(lambda match: for_screen(b64decode(match[1])), html))

    def _as_exported(self, manuscript: Manuscript) -> Markup:
        exported = self.root / "paper" / "paper.md"
        drafted = "\n\n".join(f"{section.heading}\n\n{section.text}" for section in manuscript.sections)
        text = escape(exported.read_text("utf-8")) if exported.is_file() else self.filled(drafted)
        paragraphs = text.replace("\n|", Markup("\n<br>|")).split("\n\n")
        return Markup().join(Markup("<p>%s</p>") % paragraph for paragraph in paragraphs)

    def number(self, key: str, text: str = "") -> Markup:
        try:
            entry = self.registry.resolve(key) if self.registry else None
        except UnknownReference:
            entry = None
        if entry is None:
            return escape(text or key)
        if isinstance(entry, ResultEntry):
            return _BUTTON.format(
                self.cell_anchor(entry.origin, entry.result), "key", key, key, text or entry.formatted
            )
        conditions = tuple(filter(None, [entry.condition, entry.against])) if entry.metric else ()
        cell = ValueOrigin(conditions, entry.dataset if entry.metric else "", entry.metric)
        target = self.measured.setdefault(cell, self.anchor(f"n{len(self.measured)}"))
        if entry.method:
            self.methods.setdefault(cell, {})[entry.method] = None
        return _BUTTON.format(target, "key", key, key, text or entry.formatted)

    def cell_anchor(self, origin: Origin, result: str = "") -> str:
        place = (origin.notebook, origin.cell, result)
        return self.notebook_cells.setdefault(place, self.anchor(f"r{len(self.notebook_cells)}"))

    def cell_label(self, origin: Origin) -> int:
        """What Jupyter puts beside the cell after a run from the top, which skips text and empty cells."""
        assert self.registry is not None
        cells = next((each.cells for each in self.registry.notebooks if each.name == origin.notebook), [])
        return sum(cell.kind == "code" and bool(cell.source.strip()) for cell in cells[: origin.cell])

    def drawing(self, drawing: Drawing) -> str:
        return for_screen(drawing.png)

    def cite(self, key: str, text: str = "") -> Markup:
        if key not in self.papers:
            return escape(text or key)
        target = self.cited.setdefault(key, self.anchor(f"c{len(self.cited)}"))
        return _BUTTON.format(target, "cite", key, self.papers[key].title, text or key)

    def table(self, spec: TableSpec) -> Table:
        return build_table(spec, self.registry)

    def figure(self, spec: FigureSpec) -> str:
        return for_screen(render_figure(spec, self.registry, self.root, "png"))

    def cells(self) -> list[tuple[str, str, str]]:
        """Condition, data set and metric of all that was measured."""
        assert self.registry is not None
        registry = self.registry.required_trials
        pairs = product(registry.metrics, registry.datasets)
        return [(name, dataset, metric) for metric, dataset in pairs for name in registry.means(dataset, metric)]

    def checklist(self, plan: Plan) -> list[Criterion]:
        settings = load_settings(self._result.history.manifest.settings if self._result else None)
        return completeness(plan, self._built_on(HypothesisDebate), settings)

    @cached_property
    def checks(self) -> dict[str, CitationCheck]:
        report = latest_output(self._result.process, self._result.history, CitationReport) if self._result else None
        return {check.key: check for check in report.checks} if report else {}

    def anchor(self, name: str) -> str:
        return f"source-{self._id}{name}"

    def log_anchor(self, condition: str, dataset: str) -> str:
        return self.logged.setdefault((condition, dataset), self.anchor(f"l{len(self.logged)}"))

    def log(self, condition: str, dataset: str) -> str:
        """The end of what the first few seeds printed."""
        lines = []
        for key in self._trial_keys.get((condition, dataset), [])[:_LOGGED_TRIALS]:
            if trial := self._trial(key):
                lines += [f"seed {trial.seed}: {trial.status} in {trial.seconds:.2g} s, trials/{key}.json"]
                lines += trial.log[-_LOG_TAIL:].splitlines()
        return self._redactor.scrub("\n".join(lines)) or "No log was kept for these trials."

    @cached_property
    def _redactor(self) -> Redactor:
        return log_redactor(self.project.files if self.project else [])

    @cached_property
    def _trial(self) -> Callable[[str], TrialResult | None]:
        """One trial can hold the rows of many levels."""
        return cache(TrialStore(self.root, Journal(self.root)).get)

    @cached_property
    def _trial_keys(self) -> dict[Any, list[str]]:
        assert self.registry is not None
        return self.registry.required_trials.trial_keys()

    def _built_on(self, kind: type[BaseModel]) -> Any:
        return self._result.built_on(kind) if self._result else None

    def _linked(self, html: str) -> Markup:
        def link(match: re.Match[str]) -> str:
            return (self.number if match[1] == "key" else self.cite)(unescape(match[2]), Markup(match[3]))

        return Markup(_MARKED.sub(link, html))
