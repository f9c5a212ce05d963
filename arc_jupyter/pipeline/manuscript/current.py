"""A person's manuscript beside the study's results: what it may cite, what cannot be printed, what is untraced."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arc_jupyter.assurance.claims.manuscripts import parts_of, printed_passages
from arc_jupyter.assurance.claims.objections import Checked, by_author, judge_manuscript
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import stored_file
from arc_jupyter.journal.history import History
from arc_jupyter.literature.library import read_library
from arc_jupyter.paper.figures import drawing_key, picture_path, reuse_drawing
from arc_jupyter.paper.live_numbers import NUMBERS_FILE, reuse_numbers
from arc_jupyter.paper.markup import citations
from arc_jupyter.paper.source.parts import FILE, TITLE, named_parts, words_of
from arc_jupyter.paper.source.problems import located_problems
from arc_jupyter.paper.source.reading import ManuscriptSource
from arc_jupyter.pipeline.contract import latest_output
from arc_jupyter.pipeline.manuscript.store import draft_attempts, draft_of, open_manuscript
from arc_jupyter.pipeline.paper_inputs import stored_readings
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Candidates, Cards
from arc_jupyter.schema.manuscript import Authorship, Manuscript
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Draft


def registry_of(root: Path, evidence: Evidence | None) -> Registry | None:
    """A survey has none, unless a notebook was attached to it."""
    registry = Registry.load(root, evidence)
    return registry if evidence or registry.notebooks else None


def unknown_citations(manuscript: Manuscript) -> set[str]:
    cited = {key for part in named_parts(manuscript).values() for key in citations(words_of(part))}
    return cited - {paper.key for paper in manuscript.bibliography}


def with_cited(manuscript: Manuscript, session: Session, history: History) -> Manuscript:
    """A person may cite any entry of their library, and any paper that the search found."""
    if not (missing := unknown_citations(manuscript)):
        return manuscript
    found, cards = latest_output(session.process, history, Candidates), latest_output(session.process, history, Cards)
    known = [*(found.papers if found else []), *(card.paper for card in (cards.cards if cards else []))]
    added = {paper.key: paper for paper in known if paper.key in missing}
    if missing := missing - added.keys():
        library = read_library(filter(Path.exists, map(Path.expanduser, session.settings.library)), lambda _: None)
        added |= {paper.key: paper for paper in library if paper.key in missing}
    return manuscript.model_copy(update={"bibliography": [*manuscript.bibliography, *added.values()]})


def as_authors(
    readings: Sequence[Reading], manuscript: Manuscript, sentences: Collection[str], registry: Registry | None
) -> list[Reading]:
    passages = printed_passages(parts_of(manuscript, registry), registry)[1] if sentences else []
    return by_author(readings, passages, sentences)


@dataclass
class CurrentPaper:
    """The file as it stands, with the study's sources and results."""

    session: Session
    history: History
    record: Authorship
    source: ManuscriptSource

    @cached_property
    def evidence(self) -> Evidence | None:
        return latest_output(self.session.process, self.history, Evidence)

    @cached_property
    def gate(self) -> QualityReport | None:
        return latest_output(self.session.process, self.history, QualityReport)

    @cached_property
    def draft(self) -> Draft:
        """The last one, which may be stale."""
        return draft_of(self.session, draft_attempts(self.session, self.history)[-1])

    @cached_property
    def registry(self) -> Registry | None:
        return registry_of(self.session.root, self.evidence)

    @cached_property
    def manuscript(self) -> Manuscript:
        by_code = {name: getattr(self.draft.manuscript, name) for name in ("bibliography", "disclosure")}
        return with_cited(self.record.base.model_copy(update=by_code), self.session, self.history)

    @property
    def readings(self) -> list[Reading]:
        stored = [*stored_readings(self.draft, self.gate), *self.record.readings]
        return as_authors(stored, self.manuscript, self.record.sentences, self.registry)

    @cached_property
    def unprintable(self) -> list[str]:
        reuse_last_export(self.record, self.registry, self.session.root)
        return located_problems(self.manuscript, self.source, self.registry, self.session.root)

    @cached_property
    def checked(self) -> Checked:
        return judge_manuscript(self.manuscript, self.readings, self.registry)

    @property
    def objections(self) -> list[str]:
        claims = dict.fromkeys(f"{self._place(each.passage.source)}: {each}" for each in self.checked.objections)
        return [*claims, *(failed_captions(self.gate.audits, self.manuscript) if self.gate else ())]

    @property
    def untraced(self) -> list[str]:
        """The numbers that a person typed."""
        own = self.record.sentences
        passages = printed_passages(parts_of(self.manuscript, self.registry), self.registry)[1] if own else []
        return [
            f"{self._place(passage.source)}: {passage.numerals[place].text}"
            for passage in passages
            if passage.source in own
            for place in passage.to_account_for
            if not passage.reference(passage.numerals[place])
        ]

    def _place(self, sentence: str) -> str:
        holders = (name for name, part in named_parts(self.manuscript).items() if sentence in words_of(part))
        return f"{FILE}, line {self.source.line_of(next(holders, TITLE), sentence)}"


def reuse_last_export(record: Authorship, registry: Registry | None, root: Path) -> None:
    """Its figures and numbers, where they would come out the same and nobody has touched their files."""
    if (last := record.exported) is None:
        return

    def untouched(name: str) -> bytes:
        path = root / "paper" / name
        return path.read_bytes() if path.is_file() and stored_file(root, path) in last.files else b""

    for spec in record.base.figures:
        for format in ("pdf", "png") if last.drawings.get(spec.id) == drawing_key(spec, registry) else ():
            if drawing := untouched(picture_path(spec, format)):
                reuse_drawing(spec, registry, format, drawing)
    if numbers := untouched(NUMBERS_FILE):
        reuse_numbers(numbers)


def current_paper(session: Session) -> CurrentPaper:
    with open_manuscript(session) as store:
        return CurrentPaper(session, History(session.root), store.record, store.source)
