"""Paper writing: the 23 stages, with what the researcher already has in place of those that would make it."""

import re
from typing import Any

from arc_jupyter.assurance.claim_check import check_document
from arc_jupyter.assurance.paper_audit import contradiction
from arc_jupyter.errors import BadInput, DeadEnd, Unacceptable, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.reading.files import read_markdown
from arc_jupyter.paper.source.own_draft import MISSING, is_missing
from arc_jupyter.paper.source.parts import ABSTRACT, TITLE, label_of, named_parts, with_named_parts, words_of
from arc_jupyter.paper.source.reading import read_source
from arc_jupyter.pipeline import research
from arc_jupyter.pipeline.contract import Given, Process, StageContext, stage
from arc_jupyter.pipeline.manuscript.store import open_manuscript, read_authorship
from arc_jupyter.pipeline.material import design_notes
from arc_jupyter.pipeline.session import Session
from arc_jupyter.pipeline.stages.analysis import research_decision
from arc_jupyter.schema.analysis import Analysis, Judgement, ResearchDecision
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.figures import DiagramSpec
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings
from arc_jupyter.workflows.catalog import process_for
from arc_jupyter.workflows.handover import earlier_returns, taken_over
from arc_jupyter.workflows.notebook_report import run_notebook

# A drawing is out of the claim reader's sight. Digits inside a name, as in L2, are no quantity.
_QUANTITY_OR_MARKUP = re.compile(r"(?<![A-Za-z\d])\d|\{\{|@")
_GAP = re.compile(r"\b(?:X{2,}(?:\.X+)?|TODO|TBD|FIXME)\b|\?{2,}")
_UNKNOWN_LATEX = re.compile(r"<!-- (\\begin\{[^{}]*\}|\\[A-Za-z]+)")


class Sketch(Record):
    reason: Text
    diagram: DiagramSpec | None


def _diagram_problems(diagram: DiagramSpec, analysis: Analysis) -> list[str]:
    texts = [
        diagram.caption,
        *(part.label for parts in (diagram.nodes, diagram.edges, diagram.groups) for part in parts),
        *(label.text for label in diagram.labels),
    ]
    problems = [
        f"{text!r} holds a number, reference or citation." for text in texts if _QUANTITY_OR_MARKUP.search(text)
    ]
    if diagram.id in {figure.id for figure in analysis.figures}:
        problems.append(f"Another figure has the id {diagram.id}.")
    return problems


@stage("method_diagram", "Draw the method")
async def method_diagram(ctx: StageContext, analysis: Analysis, evidence: Evidence) -> Analysis:
    def check(sketch: Sketch) -> None:
        if sketch.diagram:
            reject_if(_diagram_problems(sketch.diagram, analysis))
            try:
                render_figure(sketch.diagram, Registry.load(ctx.root, evidence), ctx.root, "pdf")
            except BadInput as error:
                raise Unacceptable(error.message, error.remedy) from None

    material = {"narrative": ctx.inputs["narrative"], "design": design_notes(evidence)}
    sketch = await ctx.asker.ask("diagram", "method-diagram", material, returns=Sketch, check=check)
    if sketch.diagram is None:
        ctx.note(f"No diagram was drawn. {sketch.reason}")
        return analysis
    return analysis.model_copy(update={"figures": [sketch.diagram, *analysis.figures]})


@stage("take_draft", "Take up your draft")
async def take_draft(ctx: StageContext) -> Draft:
    draft = read_source(ctx.inputs["authors_draft"], ctx.root).manuscript
    missing = {name: part for name, part in named_parts(draft).items() if is_missing(words_of(part))}
    if read_authorship(ctx.root) is None:
        blank = with_named_parts(draft, {TITLE: MISSING, ABSTRACT: MISSING} | missing)
        with open_manuscript(
            Session(ctx.root, read_manifest(ctx.root), ctx.settings, process_for), first=blank
        ) as store:
            store.edit(draft.model_copy(update={"front": store.record.base.front}))
            store.record.ordered = True
    if missing:
        ctx.note(f"To be written: {', '.join(map(label_of, missing))}. The rest stays as you wrote it.")
    own = (part for name, part in named_parts(draft).items() if name not in missing)
    if gaps := dict.fromkeys(gap for part in own for gap in _GAP.findall(words_of(part))):
        ctx.note(f"Your text has gaps ({', '.join(gaps)}). They stay until you fill them or accept a suggestion.")
    if unknown := dict.fromkeys(_UNKNOWN_LATEX.findall(ctx.inputs["authors_draft"])):
        ctx.note(f"Kept as comments in manuscript.md, and not printed: {', '.join(unknown)}.")
    return Draft(manuscript=draft)


@stage("research_decision", "Check the evidence")
async def decided_to_write(
    ctx: StageContext, analysis: Analysis, evidence: Evidence, debate: HypothesisDebate | None
) -> ResearchDecision:
    """Asking for a paper is a person's decision to proceed, and is checked as theirs would be at stage 15."""
    if narrative := ctx.inputs.get("narrative"):
        registry = Registry.load(ctx.root, evidence)
        findings, _ = await check_document(ctx.asker.seeing(registry.fingerprint()), read_markdown(narrative), registry)
        for finding in (finding for finding in findings if finding.verdict == "unsupported"):
            ctx.note(f"The results do not bear out line {finding.line} of your narrative. {contradiction(finding)}")
    chosen = ResearchDecision(judgement=Judgement(choice="proceed", justification="The researcher asked for a paper."))
    assert research_decision.accept_edit is not None
    try:
        return ResearchDecision.model_validate(
            research_decision.accept_edit(ctx, chosen, chosen, analysis, evidence, debate)
        )
    except Unacceptable as problem:
        remedy = "Correct the results. If a tie is genuine, explain it in an edit of iterative_refine."
        raise DeadEnd(problem.message, remedy) from None


def _given(settings: Settings, inputs: dict[str, Any]) -> Given:
    """Nothing is hypothesised or planned here: what the researcher does not bring, the paper goes without."""
    parts = [part for part in inputs.get("given", []) if part != "plan"]
    absent = ["hypothesis_gen", "experiment_design"]
    has_results = settings.results or "evidence" in parts or "notebook" in inputs
    if "cards" in parts or (has_results and settings.offline and not settings.library):
        absent += ["knowledge_extract", "synthesis"]
    if not inputs.get("narrative"):
        absent.append(method_diagram.name)
    return {**dict.fromkeys(absent), **taken_over(parts)}


def process(settings: Settings, inputs: dict[str, Any]) -> Process:
    return Process(
        name="write",
        stages=(
            # First, so that nothing has been paid for if it fails.
            *([run_notebook] if "notebook" in inputs else []),
            *research.up_to_analysis(settings),
            method_diagram,
            decided_to_write,
            *([take_draft] if "authors_draft" in inputs else []),
            *research.WRITING,
        ),
        gates={
            "literature_screen": "literature_collect",
            "paper_outline": "paper_outline",
            "quality_gate": "paper_outline",
        },
        given=_given(settings, inputs),
        earlier_returns=earlier_returns,
        briefs={
            **dict.fromkeys(("topic_init", "problem_decompose"), "narrative"),
            **dict.fromkeys(("paper_outline", "paper_draft"), "authors_draft"),
        },
    )
