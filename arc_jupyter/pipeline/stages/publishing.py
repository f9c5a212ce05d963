"""Stages 22 and 23: the exports, and a last look at the citations in them."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from arc_jupyter.assurance.claims.objections import judge_manuscript
from arc_jupyter.assurance.ledger import ledger_page
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.errors import StageFailed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import file_digest
from arc_jupyter.literature.citations import check_citations
from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.inspection import inspect_pdf, pdf_text
from arc_jupyter.pipeline.claims import stored_readings
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.outputs import publish, publish_evidence
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import CitationReport, Draft, Export

_LATEX_CITATION = re.compile(r"\\cite[a-z]*(?:\[[^\]]*\])*\{([^}]*)\}")


@stage("export_publish", "Export the paper")
async def export_publish(
    ctx: StageContext, draft: Draft, evidence: Evidence | None, gate: QualityReport | None
) -> Export:
    """The files are checked where they are built, so that nothing unverified ever stands in `paper/`."""
    registry = Registry.load(ctx.root, evidence) if evidence else None
    checked = judge_manuscript(draft.manuscript, stored_readings(draft, gate), registry)
    _require_none([*checked.problems, *(failed_captions(gate.audits, draft.manuscript) if gate else ())])
    if checked.unread:
        ctx.note(checked.unread_note)
    staging, final = ctx.folder / "unchecked", ctx.root / "paper"
    try:
        export = export_paper(_disclosing(draft.manuscript, gate), registry, ctx.root, staging, ctx.settings)
        _inspect(ctx, staging / "paper.pdf")
        built = [(ctx.root / file.path).relative_to(staging) for file in export.files]
        files = [publish(ctx, final / name, (staging / name).read_bytes()) for name in built]
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    if gate and gate.audits.ledger and registry:
        files.append(publish(ctx, final / "claims.md", ledger_page(gate.audits.ledger, registry).encode()))
    if evidence:
        files += publish_evidence(ctx, evidence)
    return export.model_copy(update={"files": files})


def _disclosing(manuscript: Manuscript, gate: QualityReport | None) -> Manuscript:
    """The PDF travels without the study's notes, so it says for itself when its references are in doubt."""
    citations = gate.audits.get("citation") if gate else None
    if citations is None or citations.state not in BLOCKING:
        return manuscript
    doubt = "Not all of its references have passed the citation audit."
    return manuscript.model_copy(update={"disclosure": f"{manuscript.disclosure} {doubt}".strip()})


def _require_none(problems: list[str]) -> None:
    if problems:
        raise StageFailed(
            f"The paper does not verify, so it was not exported. {' '.join(problems[:5])}",
            "Edit the draft, or have it written again: arc resume DIR --rerun paper_draft",
        )


def _inspect(ctx: StageContext, pdf: Path) -> None:
    flaws = inspect_pdf(pdf, ctx.settings)
    if ctx.settings.for_submission and (blocking := [flaw.message for flaw in flaws if flaw.blocking]):
        raise StageFailed(
            f"The PDF is not fit to submit. {' '.join(blocking[:5])}",
            "Edit the draft, or export it as it is: arc resume DIR --set assurance=draft",
        )
    for flaw in flaws:
        ctx.note(flaw.message)


def _dangling(paper: Path, listed: dict[str, str]) -> Iterator[str]:
    """Citations that some format has and its list of references lacks."""
    latex = (paper / "paper.tex").read_text(encoding="utf-8")
    cited = {key.strip() for keys in _LATEX_CITATION.findall(latex) for key in keys.split(",")}
    yield from (f"paper.tex cites {key}, which references.bib lacks." for key in sorted(cited - listed.keys()))
    texts = {
        "paper.md": (paper / "paper.md").read_text(encoding="utf-8"),
        "paper.pdf": pdf_text((paper / "paper.pdf").read_bytes()),
    }
    for name, text in texts.items():
        letters = _letters(text)
        yield from (
            f"{name} does not list {key}." for key, title in listed.items() if _letters(title)[:12] not in letters
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


@stage("citation_verify", "Verify the citations")
async def citation_verify(ctx: StageContext, export: Export, draft: Draft) -> CitationReport:
    """Reads the exported files and changes none of them."""
    paper = ctx.root / "paper"
    files = [file for file in export.files if file.path.startswith("paper/")]
    if changed := [
        file.path
        for file in files
        if not (ctx.root / file.path).is_file() or file_digest(ctx.root / file.path) != file.sha256
    ]:
        raise StageFailed(f"{changed[0]} was changed after the export.", "arc resume DIR --rerun export_publish")
    known = {item.key: item for item in draft.manuscript.bibliography}
    bibliography = paper / "references.bib"
    listed = (
        re.findall(r"^@\w+\{([^,\s]+),", bibliography.read_text(encoding="utf-8"), re.M)
        if bibliography.exists()
        else []
    )
    problems = [f"{key} is no paper that this study retrieved." for key in listed if key not in known]
    problems += _dangling(paper, {key: known[key].title for key in listed if key in known})
    checks = await check_citations(ctx.journal, ctx.settings, [known[key] for key in listed if key in known])
    problems += [f"{check.key}: {check.detail}" for check in checks if check.status == "hallucinated"]
    if problems:
        raise StageFailed(f"The exports are not final. {' '.join(problems)}", "arc resume DIR --rerun paper_revision")
    for status in ("suspicious", "unchecked"):
        if keys := [check.key for check in checks if check.status == status]:
            message = f"{len(keys)} of {len(checks)} citations are {status}: {', '.join(keys)}."
            if status == "unchecked" and ctx.settings.for_submission:
                raise StageFailed(f"{message} A submission needs them checked.", "Resume when the services answer.")
            ctx.note(f"{message} The paper is a draft until you have checked them.")
    return CitationReport(checks=checks, files=files)
