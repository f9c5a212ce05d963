"""`arc export`: `paper/` built from `manuscript.md`, with no model and no new attempt at any stage."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.ledger import ledger_page
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.errors import BadInput, StageFailed
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.generated import keep_if_edited, write_generated
from arc_jupyter.journal.history import History
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.steps import Journal
from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.source.parts import FILE
from arc_jupyter.pipeline.claims import claim_check
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.dossier import Dossier
from arc_jupyter.pipeline.earlier_statistics import statistics_notice
from arc_jupyter.pipeline.inputs import latest_output
from arc_jupyter.pipeline.manuscript.checking import CurrentPaper
from arc_jupyter.pipeline.manuscript.store import draft_attempts, open_manuscript
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.authorship import Exported
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Export

_PROBLEMS_NAMED = 12


class ExportReport(Export):
    """What was built, and what in it nothing vouches for."""

    unread: list[str] = []
    """Sentences that no model has read, so that only their references were checked."""
    untraced: list[str] = []
    """Numbers that the author typed, each with its line."""
    notes: list[str] = []


def current_paper(session: Session) -> CurrentPaper:
    with open_manuscript(session) as store:
        return CurrentPaper(session, History(session.root), store.record, store.source)


def export_study(session: Session, to: Sequence[str] = ()) -> ExportReport:
    """A format that was once asked for is built again, so that no file in `paper/` shows an older text."""
    with study_lock(session.root):
        paper, notes = current_paper(session), list[str]()
        _require_exportable(paper)
        earlier = paper.record.exported
        formats = list(dict.fromkeys([*(earlier.formats if earlier else ()), *to]))
        export = _build(paper, formats, notes.append)
        _remove_leftovers(session.root, earlier.files if earlier else [], export.files, notes.append)
        with open_manuscript(session) as store:
            store.record.exported = Exported(source=digest(paper.record.base), files=export.files, formats=formats)
    unread = [passage.text for passage in paper.checked.unread]
    return ExportReport(**dict(export), unread=unread, untraced=paper.untraced, notes=notes)


def disclosing(manuscript: Manuscript, gate: QualityReport | None) -> Manuscript:
    """The PDF travels without the study's notes, so it says for itself when its references are in doubt."""
    citations = gate.audits.get("citation") if gate else None
    if citations is None or citations.state not in BLOCKING:
        return manuscript
    doubt = "Not all of its references have passed the citation audit."
    return manuscript.model_copy(update={"disclosure": f"{manuscript.disclosure} {doubt}".strip()})


def _require_exportable(paper: CurrentPaper) -> None:
    session, history = paper.session, paper.history
    if notice := statistics_notice(session.process, history, session.settings):
        raise StageFailed(f"The paper was not exported. {notice}")
    if not any(history[attempt.stage].current is attempt for attempt in draft_attempts(session, history)):
        raise StageFailed(
            "The study has gone back to before its draft, so the paper was not exported.",
            f"Go on with: arc resume DIR. Your edits of {FILE} stay.",
        )
    if paper.unprintable:
        raise BadInput("\n".join(paper.unprintable[:_PROBLEMS_NAMED]), "Correct it, then export again.")
    captions = failed_captions(paper.gate.audits, paper.manuscript) if paper.gate else []
    if objections := [*paper.objections, *captions]:
        raise StageFailed(
            "\n".join(["The paper does not verify, so it was not exported.", *objections[:_PROBLEMS_NAMED]]),
            "Correct it, then export again.",
        )


def _build(paper: CurrentPaper, formats: Sequence[str], tell: Callable[[str], None]) -> Export:
    root, settings = paper.session.root, paper.session.settings
    with TemporaryDirectory(prefix=".export-", dir=root) as scratch:
        folder = Path(scratch)
        export = export_paper(disclosing(paper.manuscript, paper.gate), paper.registry, root, folder, settings, formats)
        for flaw in inspect_pdf(folder / "paper.pdf", settings):
            tell(flaw.message)
        built = [root / file.path for file in export.files]
        files = [write_generated(root, root / "paper" / p.relative_to(folder), p.read_bytes(), tell) for p in built]
    if paper.gate and paper.gate.audits.ledger and paper.registry:
        ledger = ledger_page(paper.gate.audits.ledger, paper.registry)
        files.append(write_generated(root, root / "paper" / "claims.md", ledger.encode(), tell))
    return export.model_copy(update={"files": files})


def _remove_leftovers(
    root: Path, before: Sequence[StoredFile], after: Sequence[StoredFile], tell: Callable[[str], None]
) -> None:
    """Such as the picture of a figure that the paper no longer has."""
    for name in {file.path for file in before} - {file.path for file in after}:
        if (path := root / name).resolve().is_relative_to((root / "paper").resolve()):
            keep_if_edited(root, path, tell)
            path.unlink(missing_ok=True)


async def read_new_sentences(session: Session) -> None:
    """Have the reviewer turn the unread sentences into claims, which every later export judges."""
    paper, root = current_paper(session), session.root
    if paper.unprintable or not paper.checked.unread:
        return
    process, history, manuscript = session.process, paper.history, paper.manuscript
    asker = session.asker(Journal(root / "discussions", "reading"))
    ctx = StageContext(root, session.manifest.id, session.manifest.topic, session.settings, asker)
    cards, debate = latest_output(process, history, Cards), latest_output(process, history, HypothesisDebate)
    dossier = Dossier(ctx, cards, None, debate, paper.evidence, latest_output(process, history, Analysis), None)
    check = claim_check(dossier)
    check = replace(check, grounds=replace(check.grounds, exhibits=[*manuscript.tables, *manuscript.figures]))
    known, step = paper.readings, f"reading-{digest(manuscript, [each.key for each in paper.checked.unread])[:8]}"
    async with aclosing(session.models):
        session.models.require()
        checked = await check.run(parts_of(manuscript, paper.registry), known, step=step)
    with open_manuscript(session) as store:
        store.record.readings += [reading for reading in checked.readings if reading not in known]
