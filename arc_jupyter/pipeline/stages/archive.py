"""Stage 21: what happened, and a bundle from which it can be done again."""

import io
import zipfile

from pydantic_core import to_json

from arc_jupyter.journal.history import History
from arc_jupyter.memory.lessons import LessonStore
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.privacy.code import shareable_files
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.writing import Archive


def _bundle(ctx: StageContext, evidence: Evidence) -> bytes:
    index = evidence.model_dump(include={"isolation", "packages", "data_hashes"})
    swept = {}
    if evidence.plan and evidence.results:
        index |= {"seeds": evidence.plan.seeds, "results_sha256": evidence.results.sha256}
        swept["plan.json"] = to_json(evidence.plan, indent=1)
        swept["results.csv"] = (ctx.root / evidence.results.path).read_bytes()
    code = shareable_files(evidence.project.files if evidence.project else [])
    members = {
        "index.json": to_json(index, indent=1),
        **swept,
        **{f"code/{file.path}": file.text.encode() for file in code},
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # no date, so the bytes repeat
    return buffer.getvalue()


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
