"""Stages 22 and 23: the exports, and a last look at the citations in them."""

import re
from collections.abc import Iterator
from pathlib import Path

from arc_jupyter.assurance.claims.objections import judge_manuscript
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.errors import StageFailed
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import file_digest
from arc_jupyter.literature.citations import check_citations
from arc_jupyter.paper.bibliography import bibtex_key
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.pipeline.claims import stored_readings
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.manuscript.publishing import publish_paper
from arc_jupyter.pipeline.outputs import publish_evidence
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import CitationReport, Draft, Export

_LATEX_CITATION = re.compile(r"\\cite[a-z]*(?:\[[^\]]*\])*\{([^}]*)\}")


@stage("export_publish", "Export the paper")
async def export_publish(
    ctx: StageContext, draft: Draft, evidence: Evidence | None, gate: QualityReport | None
) -> Export:
    registry = Registry.load(ctx.root, evidence) if evidence else None
    checked = judge_manuscript(draft.manuscript, stored_readings(draft, gate), registry)
    _require_none(ctx, [*checked.problems, *(failed_captions(gate.audits, draft.manuscript) if gate else ())])
    is_by_code = gate is None and evidence is not None and evidence.is_imported
    if checked.unread and not is_by_code:
        ctx.note(checked.unread_note)
    export = publish_paper(draft.manuscript, registry, gate, ctx.root, ctx.settings, ctx.note)
    return export.model_copy(update={"files": [*export.files, *(publish_evidence(ctx, evidence) if evidence else ())]})


def _require_none(ctx: StageContext, problems: list[str]) -> None:
    if problems:
        raise StageFailed(
            f"The paper does not verify, so it was not exported. {' '.join(problems[:5])}",
            f"Edit manuscript.md, or have the text written again: {_writing_again(ctx)}",
        )


def _writing_again(ctx: StageContext) -> str:
    return f"arc resume DIR --rerun {ctx.sources['draft']}"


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
    known = {bibtex_key(item.key): item for item in draft.manuscript.bibliography}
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
        raise StageFailed(f"The exports are not final. {' '.join(problems)}", _writing_again(ctx))
    for status in ("suspicious", "unchecked"):
        if keys := [check.key for check in checks if check.status == status]:
            message = f"{len(keys)} of {len(checks)} citations are {status}: {', '.join(keys)}."
            if status == "unchecked" and ctx.settings.for_submission:
                raise StageFailed(f"{message} A submission needs them checked.", "Resume when the services answer.")
            ctx.note(f"{message} The paper is a draft until you have checked them.")
    return CitationReport(checks=checks, files=files)
