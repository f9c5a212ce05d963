"""Stages 21 to 23: an archive of what happened, the exports, and a last look at the citations in them."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import to_json

from arc_jupyter.assurance.claims.objections import judge_manuscript
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.errors import StageFailed
from arc_jupyter.journal.files import is_intact, stored_file, zipped
from arc_jupyter.journal.generated import remove_generated
from arc_jupyter.journal.history import History
from arc_jupyter.literature.citations import check_citations
from arc_jupyter.memory.lessons import LessonStore
from arc_jupyter.paper.bibliography import bibtex_key
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.manuscript.current import registry_of
from arc_jupyter.pipeline.manuscript.export import publish_paper
from arc_jupyter.pipeline.paper_inputs import stored_readings
from arc_jupyter.privacy.code import is_configuration, shareable_files
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Archive, CitationReport, CodeWrittenDraft, Draft, Export

_LATEX_CITATION = re.compile(r"\\cite[a-z]*(?:\[[^\]]*\])*\{([^}]*)\}")


def _bundle(ctx: StageContext, evidence: Evidence) -> bytes:
    index = evidence.model_dump(include={"isolation", "packages", "data_hashes"})
    swept = {}
    if evidence.plan and evidence.results:
        index |= {"seeds": evidence.plan.seeds, "results_sha256": evidence.results.sha256}
        swept["plan.json"] = to_json(evidence.plan, indent=1)
        swept["results.csv"] = (ctx.root / evidence.results.path).read_bytes()
    code = shareable_files(evidence.project.files if evidence.project else [])
    sources = {f"code/{file.path}": file.text.encode() for file in code}
    return zipped({"index.json": to_json(index, indent=1), **swept, **sources})


@stage("knowledge_archive", "Archive what was learned", may_fail=True)
async def knowledge_archive(ctx: StageContext, evidence: Evidence, analysis: Analysis) -> Archive:
    settings = ctx.settings
    changes = [answer for answer in History(ctx.root).answers.values() if answer.action != "approve"]
    retrospective = [
        *(f"{verdict.hypothesis} was {verdict.verdict}." for verdict in analysis.findings.verdicts),
        *evidence.history,
        *(f"The study went back to {back.to} ({back.cause}): {back.reason}" for back in ctx.returns),
        *(f"At {answer.stage_name}, the answer was {answer.action}. {answer.text}".strip() for answer in changes),
    ]
    stored = LessonStore(settings.home, settings.lesson_half_life).list() if settings.memory else []
    return Archive(
        retrospective=retrospective,
        lessons=[lesson.advice for lesson in stored if ctx.study_id in lesson.studies],
        bundle=ctx.store("bundle.zip", _bundle(ctx, evidence)),
    )


@stage("export_publish", "Export the paper")
async def export_publish(
    ctx: StageContext, draft: Draft, evidence: Evidence | None, gate: QualityReport | None
) -> Export:
    registry = registry_of(ctx.root, evidence)
    checked = judge_manuscript(draft.manuscript, stored_readings(draft, gate), registry)
    if problems := [*checked.problems, *(failed_captions(gate.audits, draft.manuscript) if gate else ())]:
        raise StageFailed(
            f"The paper does not verify, so it was not exported. {' '.join(problems[:5])}",
            f"Edit manuscript.md, or have the text written again: {_writing_again(ctx)}",
        )
    if checked.unread and not isinstance(draft, CodeWrittenDraft):
        ctx.note(checked.unread_note)
    export = publish_paper(draft.manuscript, registry, gate, ctx.root, ctx.settings, ctx.note)
    return export.model_copy(update={"files": [*export.files, *(publish_evidence(ctx, evidence) if evidence else ())]})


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
    if changed := [file.path for file in files if not is_intact(ctx.root, file)]:
        raise StageFailed(f"{changed[0]} was changed after the export.", "arc resume DIR --rerun export_publish")
    known = {bibtex_key(item.key): item for item in draft.manuscript.bibliography}
    bibliography = paper / "references.bib"
    entries = bibliography.read_text(encoding="utf-8") if bibliography.exists() else ""
    listed = re.findall(r"^@\w+\{([^,\s]+),", entries, re.MULTILINE)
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


def publish_evidence(ctx: StageContext, evidence: Evidence) -> list[StoredFile]:
    """`results.csv` and `code/`, without what only an earlier experiment had."""
    files = evidence.project.files if evidence.project else []
    contents = {"results.csv": (ctx.root / evidence.results.path).read_bytes()} if evidence.results else {}
    contents |= {f"code/{file.path}": file.text.encode() for file in shareable_files(files)}
    for path in {ctx.root / "results.csv", *ctx.root.glob("code/**/*")} - {ctx.root / name for name in contents}:
        remove_generated(ctx.root, path)
    if left_out := [file.path for file in files if is_configuration(file.path)]:
        ctx.note(f"code/ leaves out configuration. Add what you want to publish of: {', '.join(left_out[:10])}.")
    # The trials are indexed too, so that `arc verify` notices a change to any raw measurement.
    trials = [stored_file(ctx.root, path) for path in sorted(ctx.root.glob("trials/**/[!.]*")) if path.is_file()]
    return [*(ctx.publish(name, content) for name, content in contents.items()), *trials]
