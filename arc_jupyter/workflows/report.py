"""`arc report`: the user's results as statistics, tables, figures and a PDF, with no model."""

from typing import Any

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.report import report_manuscript
from arc_jupyter.pipeline.contract import Process, StageContext, stage
from arc_jupyter.pipeline.stages.imported import import_evidence
from arc_jupyter.pipeline.stages.publishing import export_publish
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.writing import CodeWrittenDraft
from arc_jupyter.settings import Settings


@stage("write_report", "Compute and describe")
async def write_report(ctx: StageContext, evidence: Evidence) -> CodeWrittenDraft:
    for flag in evidence.flags:
        ctx.note(flag.message)
    registry = Registry.load(ctx.root, evidence)
    return CodeWrittenDraft(
        manuscript=report_manuscript(registry.required_trials, evidence.flags, ctx.topic, evidence.figures)
    )


def process(_settings: Settings, _inputs: dict[str, Any]) -> Process:
    return Process("report", (import_evidence, write_report, export_publish), needs_model=False)
