"""Filling `paper/`: for the stage that exports, and for `arc export`, which needs no model and no new attempt."""

import shutil
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.ledger import ledger_page
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.errors import BadInput, StageFailed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.generated import Tell, keep_if_edited, write_generated
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.steps import Journal
from arc_jupyter.paper.export import describe_export, paper_files
from arc_jupyter.paper.figures import drawing_key
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.pandoc import HOW_TO_GET_PANDOC
from arc_jupyter.paper.source.parts import FILE
from arc_jupyter.paper.source.problems import problems_for_models
from arc_jupyter.pipeline.contract import StageContext, latest_output
from arc_jupyter.pipeline.earlier_statistics import statistics_notice
from arc_jupyter.pipeline.manuscript.current import CurrentPaper, current_paper, unknown_citations
from arc_jupyter.pipeline.manuscript.store import ManuscriptStore, draft_attempts, open_manuscript, read_authorship
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Exported, Manuscript
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Export
from arc_jupyter.settings import Settings

_PROBLEMS_NAMED = 12


def publish_paper(
    manuscript: Manuscript,
    registry: Registry | None,
    gate: QualityReport | None,
    root: Path,
    settings: Settings,
    tell: Tell,
    formats: Sequence[str] = (),
) -> Export:
    """The files are checked before they are written, so that nothing unchecked ever stands in `paper/`.

    A format that was once asked for is built again, so that no file shows an older text.
    """
    record = read_authorship(root)
    wanted = {*formats, *(record.exported.formats if record and record.exported else ())}
    if "docx" in wanted.difference(formats) and not shutil.which("pandoc"):
        wanted.remove("docx")
        tell(f"paper.docx cannot be built here, and is removed. {HOW_TO_GET_PANDOC}")
    files = paper_files(_disclosing(manuscript, gate), registry, root, settings, sorted(wanted), tell)
    _inspect(files["paper.pdf"], manuscript, settings, tell)
    if gate and gate.audits.ledger and registry:
        files["claims.md"] = ledger_page(gate.audits.ledger, registry).encode()
    stored = [write_generated(root, root / "paper" / name, content, tell) for name, content in files.items()]
    return describe_export(files, stored)


def record_export(
    store: ManuscriptStore,
    source: Manuscript,
    registry: Registry | None,
    files: list[StoredFile],
    tell: Tell,
    formats: Sequence[str] = (),
) -> None:
    """What only the last export had is removed, such as the picture of a figure that is gone."""
    root, last = store.root, store.record.exported or Exported(source="", files=[])
    for name in {file.path for file in last.files} - {file.path for file in files}:
        if (path := root / name).resolve().is_relative_to((root / "paper").resolve()):
            keep_if_edited(root, path, tell)
            path.unlink(missing_ok=True)
    store.record.exported = Exported(
        source=digest(source),
        files=files,
        formats=sorted({*last.formats, *formats}),
        drawings={spec.id: drawing_key(spec, registry) for spec in source.figures},
    )


def _disclosing(manuscript: Manuscript, gate: QualityReport | None) -> Manuscript:
    """The PDF travels without the study's notes, so it says for itself when its references are in doubt."""
    citations = gate.audits.get("citation") if gate else None
    if citations is None or citations.state not in BLOCKING:
        return manuscript
    doubt = "Not all of its references have passed the citation audit."
    return manuscript.model_copy(update={"disclosure": f"{manuscript.disclosure} {doubt}".strip()})


def _inspect(pdf: bytes, manuscript: Manuscript, settings: Settings, tell: Tell) -> None:
    flaws = inspect_pdf(pdf, settings.model_copy(update={"authors": manuscript.front.authors or settings.authors}))
    if settings.for_submission and (blocking := [flaw.message for flaw in flaws if flaw.blocking]):
        raise StageFailed(
            f"The PDF is not fit to submit. {' '.join(blocking[:5])}",
            f"Edit {FILE}, or export it as it is with: --set assurance=draft",
        )
    for flaw in flaws:
        tell(flaw.message)


class ExportReport(Export):
    """What was built, and what in it nothing vouches for."""

    unread: list[str] = []
    """Sentences that no model has read, so that only their references were checked."""
    untraced: list[str] = []
    """Numbers that the author typed, each with its line."""
    notes: list[str] = []


def export_study(session: Session, to: Sequence[str] = ()) -> ExportReport:
    with study_lock(session.root):
        paper, notes = current_paper(session), list[str]()
        _require_exportable(paper)
        export = publish_paper(
            paper.manuscript, paper.registry, paper.gate, session.root, session.settings, notes.append, to
        )
        with open_manuscript(session) as store:
            record_export(store, paper.record.base, paper.registry, export.files, notes.append, to)
    if session.settings.for_submission and paper.gate and not paper.gate.ready:
        notes.append(
            f"The paper has not passed the audits for a submission; {paper.gate.report.path} says why. "
            "To run them on the text as it is now: arc resume DIR --rerun quality_gate"
        )
    unread = [passage.text for passage in paper.checked.unread]
    return ExportReport(**dict(export), unread=unread, untraced=paper.untraced, notes=notes)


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
        to_cite = " To cite a paper of your own, add: --set library=FILE" if unknown_citations(paper.manuscript) else ""
        raise BadInput("\n".join(paper.unprintable[:_PROBLEMS_NAMED]), f"Correct it, then export again.{to_cite}")
    if objections := paper.objections:
        raise StageFailed(
            "\n".join(["The paper does not verify, so it was not exported.", *objections[:_PROBLEMS_NAMED]]),
            "Correct it, then export again.",
        )


async def read_new_sentences(session: Session) -> None:
    """Have the reviewer turn the unread sentences into claims, which every later export judges."""
    paper, root = current_paper(session), session.root
    if problems := problems_for_models(paper.manuscript, paper.source, paper.registry, root):
        raise BadInput("\n".join(problems[:_PROBLEMS_NAMED]), "Correct it, then export again.")
    if not paper.checked.unread:
        return
    process, history, manuscript = session.process, paper.history, paper.manuscript
    asker = session.asker(Journal(root / "discussions", "reading"))
    ctx = StageContext(root, session.manifest.id, session.manifest.topic, session.settings, asker)
    ctx.own_sentences = paper.record.sentences
    cards, debate = latest_output(process, history, Cards), latest_output(process, history, HypothesisDebate)
    analysis = latest_output(process, history, Analysis)
    check = PaperInputs(ctx, cards, None, debate, paper.evidence, analysis, manuscript=manuscript).claim_check
    known, step = paper.readings, f"reading-{digest(manuscript, [each.key for each in paper.checked.unread])[:8]}"
    async with aclosing(session.models):
        session.models.require()
        checked = await check.run(parts_of(manuscript, paper.registry), known, step=step)
    with open_manuscript(session) as store:
        store.record.readings += [reading for reading in checked.readings if reading not in known]
