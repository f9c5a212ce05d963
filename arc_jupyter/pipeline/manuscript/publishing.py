"""Filling `paper/`, for the stage that exports and for `arc export` alike."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from arc_jupyter.assurance.ledger import ledger_page
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.errors import StageFailed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest, stored_file
from arc_jupyter.journal.generated import Tell, keep_if_edited, write_generated
from arc_jupyter.paper.export import describe_export, paper_files
from arc_jupyter.paper.figures import drawing_key, picture_path, reuse_drawing
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.live_numbers import NUMBERS_FILE, reuse_numbers
from arc_jupyter.paper.pandoc import HOW_TO_GET_PANDOC
from arc_jupyter.paper.source.parts import FILE
from arc_jupyter.pipeline.manuscript.store import ManuscriptStore, read_authorship
from arc_jupyter.schema.authorship import Authorship, Exported
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Export
from arc_jupyter.settings import Settings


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
