"""Stage 14: the debate on the results is merged into findings, and the author chooses how to show them."""

from collections.abc import Iterable, Iterator
from itertools import chain

from arc_jupyter.analysis.debating import ROLES
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.evidence.expectations import results_by_hypothesis
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.tables import build_table
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.debate import hear
from arc_jupyter.pipeline.material import artifact_notes, code_listing, design_notes, hypothesis_notes, run_notes
from arc_jupyter.schema.analysis import Analysis, Findings, Verdict
from arc_jupyter.schema.discovery import HypothesisDebate, Position
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.skills.results_listing import briefing
from arc_jupyter.writing.exhibits import choose_exhibits


def _text_problems(registry: Registry, texts: Iterable[str]) -> list[str]:
    sources = Sources(registry)
    return [problem for text in texts for problem in sources.problems(text)]


def _verdict_problems(verdict: Verdict, registry: Registry, evidence: Evidence) -> Iterator[str]:
    """Only what no reading of the hypothesis could justify: a test's rule may ask for more than significance."""
    name = verdict.hypothesis
    results = results_by_hypothesis(registry).get(name)
    has_rule = any(test.rule for test in (evidence.plan.tests if evidence.plan else []) if test.hypothesis == name)
    if verdict.verdict != "inconclusive" and any(flag.effect in ("block", "quarantine") for flag in evidence.flags):
        yield f"The measurements are blocked by a collapse check, so {name} can only be inconclusive."
    if results and verdict.verdict == "supported" and "met" not in results:
        yield f"{name} cannot be supported: none of its planned tests was met."
    if results and verdict.verdict == "refuted" and "contradicted" not in results and not has_rule:
        yield f"{name} cannot be refuted: none of its planned tests was contradicted."


def _check_findings(
    findings: Findings, registry: Registry, evidence: Evidence, debate: HypothesisDebate | None
) -> None:
    wanted = [hypothesis.id for hypothesis in debate.hypotheses] if debate else []
    if sorted(verdict.hypothesis for verdict in findings.verdicts) != sorted(wanted):
        raise Unacceptable(f"Give exactly one verdict for each of: {', '.join(wanted) or 'no hypothesis'}.")
    lists = (findings.supported_claims, findings.unsupported_claims, findings.disputed, findings.method_gaps)
    problems = _text_problems(registry, chain(*lists, findings.limitations))
    for verdict in findings.verdicts:
        problems += [*_text_problems(registry, [verdict.reasoning]), *_verdict_problems(verdict, registry, evidence)]
    reject_if(problems)


def _accept_analysis(
    ctx: StageContext, edited: Analysis, current: Analysis, evidence: Evidence, debate: HypothesisDebate | None
) -> Analysis:
    if edited.voices != current.voices:
        raise Unacceptable("What the debaters said is a record, and cannot be changed.", "Edit the findings.")
    registry = Registry.load(ctx.root, evidence)
    _check_findings(edited.findings, registry, evidence, debate)
    for table in edited.tables:
        build_table(table, registry)
    for figure in edited.figures:
        if figure not in current.figures:
            render_figure(figure, registry, ctx.root, "pdf")
    return edited


@stage("result_analysis", "Analyse the results", accept_edit=_accept_analysis)
async def result_analysis(ctx: StageContext, evidence: Evidence, debate: HypothesisDebate | None) -> Analysis:
    registry = Registry.load(ctx.root, evidence).for_models()
    asker = ctx.asker.seeing(registry.fingerprint())
    material = {
        "results": briefing(registry),
        "topic": ctx.topic,
        "hypotheses": hypothesis_notes(debate),
        "narrative": ctx.inputs.get("narrative"),
        "design": design_notes(evidence),
        "run": run_notes(evidence),
    }

    def check_position(position: Position) -> None:
        reject_if(_text_problems(registry, [position.stance, *position.points]))

    # Where there is a notebook the debate was heard while its objections could still be run.
    voices = evidence.debate or await hear(
        asker, ROLES, material, check_position, only_for={"methodologist": {"code": code_listing(evidence)}}
    )
    findings = await asker.ask(
        "synthesizer",
        "findings",
        material | {"artifacts": artifact_notes(ctx.root, evidence, ctx.settings), "debate": voices},
        returns=Findings,
        check=lambda findings: _check_findings(findings, registry, evidence, debate),
    )
    story = {"findings": findings.model_dump(include={"supported_claims", "unsupported_claims", "limitations"})}
    tables, figures = await choose_exhibits(asker, material | story, evidence, registry, ctx.root)
    ctx.signals["quality"] = findings.evidence_rating / 10
    return Analysis(voices=voices, findings=findings, tables=tables, figures=figures)
