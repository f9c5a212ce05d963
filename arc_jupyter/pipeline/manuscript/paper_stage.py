"""A stage works on the person's version of the paper, and cannot change what is theirs. The runner sees to both."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest, read_if_present, write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.paper.document import exhibit_name, labels_of
from arc_jupyter.paper.markup import citations
from arc_jupyter.paper.source.parts import FILE, SECTION, TITLE, label_of, named_parts, words_of
from arc_jupyter.paper.source.problems import located_problems, part_problems, problems_for_models
from arc_jupyter.pipeline.contract import Stage, StageContext, latest_output
from arc_jupyter.pipeline.manuscript.current import as_authors, registry_of, with_cited
from arc_jupyter.pipeline.manuscript.export import record_export
from arc_jupyter.pipeline.manuscript.store import ManuscriptStore, has_manuscript, open_manuscript
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Card, Cards, Paper
from arc_jupyter.schema.manuscript import Authorship, FrontMatter, Manuscript
from arc_jupyter.schema.review import Revision
from arc_jupyter.schema.writing import CitationReport, Draft, Export, Outline
from arc_jupyter.writing.authorship import merged, suggest_for_own_parts, with_own_parts

Inputs = dict[str, BaseModel | None]
_PROBLEMS_NAMED = 5
_MEND = f"Mend {FILE}, or accept a suggestion: arc suggestions DIR"


@dataclass
class PaperStage:
    """One attempt at a stage that takes or gives the paper."""

    session: Session
    history: History
    stage: Stage
    ctx: StageContext

    async def run(self, inputs: Inputs) -> BaseModel:
        given = self._record(inputs) if has_manuscript(self.session) else None
        if given and (given.parts or given.ordered or self._exports):
            inputs = self._as_edited(given, inputs)
        output = await self.stage.run(self.ctx, **inputs)
        if isinstance(output, Draft):
            return self._written(output)
        if isinstance(output, Export) and given:
            with open_manuscript(self.session) as store:
                files = [file for file in output.files if file.path.startswith("paper/")]
                record_export(store, given.base, self._registry(), files, self.ctx.note)
        return output

    @staticmethod
    def concerns(stage: Stage) -> bool:
        kinds = [stage.output_type, *(kind for kind, _ in stage.input_types.values())]
        return any(issubclass(kind, Draft | Outline) for kind in kinds)

    @property
    def _exports(self) -> bool:
        return issubclass(self.stage.output_type, Export | CitationReport)

    def _registry(self, draft: Draft | None = None) -> Registry | None:
        """A revision may bring evidence of its own."""
        extended = draft.evidence if isinstance(draft, Revision) else None
        return registry_of(self.session.root, extended or latest_output(self.session.process, self.history, Evidence))

    def _record(self, inputs: Inputs) -> Authorship:
        """Frozen for a stage that asks models, since the replies that it has are about the text that it showed."""
        frozen = self.ctx.folder / "authorship.json"
        if record := read_if_present(frozen, Authorship):
            return record
        with open_manuscript(self.session) as store:
            for draft in (item for item in inputs.values() if isinstance(item, Draft)):
                if problems := self._problems(store, draft):
                    raise BadInput(problems, _MEND)
            if not self._exports:
                write_whole(frozen, store.record)
            return store.record

    def _own_version(self, record: Authorship, manuscript: Manuscript) -> Manuscript:
        return with_cited(with_own_parts(record, manuscript), self.session, self.history)

    def _problems(self, store: ManuscriptStore, draft: Draft) -> str:
        """A person's edit can break a model's part too, by removing what it mentions."""
        if not store.record.parts:
            return ""
        manuscript = self._own_version(store.record, draft.manuscript)
        problems = located_problems if self._exports else problems_for_models
        found = problems(manuscript, store.source, self._registry(draft), self.ctx.root)
        return "\n".join(found[:_PROBLEMS_NAMED])

    def _as_edited(self, record: Authorship, inputs: Inputs) -> Inputs:
        self.ctx.own_sentences, self.ctx.own_labels = record.sentences, labels_of(record.base)
        if record.edited_in_file:
            self.ctx.asker = replace(self.ctx.asker, edits=f"+{digest(named_parts(record.base))[:16]}")
        own = with_cited(record.base, self.session, self.history)
        if isinstance(self.ctx.previous, Draft | Outline):
            self.ctx.previous = self._edited(record, own, self.ctx.previous)
        return {name: item and self._edited(record, own, item) for name, item in inputs.items()}

    def _edited(self, record: Authorship, own: Manuscript, item: BaseModel) -> BaseModel:
        if isinstance(item, Draft):
            manuscript = self._own_version(record, item.manuscript)
            readings = as_authors([*item.readings, *record.readings], manuscript, record.sentences, self._registry())
            return item.model_copy(update={"manuscript": manuscript, "readings": readings})
        if isinstance(item, Cards):
            known = {card.paper.key for card in item.cards}
            cited = {key for name in record.parts for key in citations(words_of(named_parts(own).get(name)))} - known
            return Cards(cards=[*item.cards, *(_card(paper) for paper in own.bibliography if paper.key in cited)])
        if isinstance(item, Analysis):
            return self._with_own_exhibits(record, own, item)
        if isinstance(item, Export) and record.exported:
            return item.model_copy(update={"files": record.exported.files})
        return _with_own_headings(record, item) if isinstance(item, Outline) else item

    def _with_own_exhibits(self, record: Authorship, own: Manuscript, analysis: Analysis) -> Analysis:
        """Where today's results cannot fill the person's exhibit, the writer is shown the analysis's."""
        mine = {name: part for name, part in named_parts(own).items() if isinstance(part, TableSpec | FigureSpec)}
        names = [name for name in record.parts if name.startswith(("table:", "figure:"))]
        registry = (whole := self._registry()) and whole.for_models()
        usable = [
            name
            for name in names
            if name not in mine or all(words for _, words in part_problems(mine[name], own, registry, self.ctx.root))
        ]
        theirs = {exhibit_name(spec): spec for spec in (*analysis.tables, *analysis.figures)}
        specs = merged(theirs, mine, usable).values()
        tables = [spec for spec in specs if isinstance(spec, TableSpec)]
        return analysis.model_copy(update={"tables": tables, "figures": [spec for spec in specs if spec not in tables]})

    def _written(self, draft: Draft) -> Draft:
        with open_manuscript(self.session, first=draft.manuscript) as store:
            offered = suggest_for_own_parts(store.record, draft.manuscript, self.stage.name)
            store.write(with_own_parts(store.record, draft.manuscript))
            manuscript = self._own_version(store.record, draft.manuscript)
            problems = self._problems(store, draft)
        if offered:
            parts = ", ".join(label_of(suggestion.part) for suggestion in offered)
            self.ctx.note(f"Your version of {parts} stays. What the model suggests is in: arc suggestions DIR")
        if problems:
            misfit = f"Your edits do not fit the new text or results. {problems} {_MEND}"
            self.ctx.needs_person = f"{self.ctx.needs_person} {misfit}".strip()
        return draft.model_copy(update={"manuscript": manuscript.model_copy(update={"front": FrontMatter()})})


def _with_own_headings(record: Authorship, outline: Outline) -> Outline:
    """No model is paid to write a section that the person removed."""
    mine, sections = named_parts(record.base), []
    exhibits_gone = {name for name in record.parts if name not in mine}
    for section in outline.sections:
        name = SECTION + section.heading
        name = name if name in mine else record.renamed.get(name, name)
        if name in mine or name not in record.parts:
            exhibits = [exhibit for exhibit in section.exhibits if exhibit not in exhibits_gone]
            sections.append(section.model_copy(update={"heading": label_of(name), "exhibits": exhibits}))
    title = record.base.title if TITLE in record.parts else outline.title
    return outline.model_copy(update={"title": title, "sections": sections})


def _card(paper: Paper) -> Card:
    """For a paper that a person cites and no model has read."""
    notes = [text for text in (paper.abstract, paper.note) if text]
    basis = "abstract only" if paper.abstract else "library notes" if paper.note else "title only"
    return Card.model_validate(
        {"paper": paper, "problem": "", "method": "", "data": "", "findings": notes, "limits": "", "basis": basis}
    )
