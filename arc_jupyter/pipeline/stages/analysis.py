"""Stages 14 and 15: the debate on the results becomes findings and exhibits, and the study proceeds or goes back."""

from collections.abc import Iterable, Iterator
from itertools import chain

from arc_jupyter.analysis.debate import ROLES
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import DeadEnd, StageFailed, Unacceptable, reject_if
from arc_jupyter.evidence.expectations import results_by_hypothesis
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.markup import fill, references
from arc_jupyter.paper.registered import shown_results
from arc_jupyter.paper.tables import build_table
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import (
    artifact_notes,
    code_listing,
    design_notes,
    hypothesis_notes,
    run_notes,
    values_in,
)
from arc_jupyter.pipeline.stages.discovery import hear_debate
from arc_jupyter.schema.analysis import Analysis, Choice, Findings, Judgement, ResearchDecision, Verdict
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.discovery import HypothesisDebate, Position
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.skills.results_listing import briefing
from arc_jupyter.writing.exhibits import choose_exhibits

MOST_RETURNS = 2
_RETURNS_TO = {"refine": "iterative_refine", "pivot": "hypothesis_gen"}


def _text_problems(registry: Registry, texts: Iterable[str]) -> list[str]:
    sources = Sources(registry)
    return [problem for text in texts for problem in sources.problems(text)]


def _verdict_problems(verdict: Verdict, registry: Registry, evidence: Evidence) -> Iterator[str]:
    """Only what no reading of the hypothesis could justify: a test's rule may ask for more than significance."""
    name = verdict.hypothesis
    results = results_by_hypothesis(registry).get(name)
    has_rule = any(test.rule for test in (evidence.plan.tests if evidence.plan else []) if test.hypothesis == name)
    if verdict.verdict != "inconclusive" and evidence.blocks:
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


def _require_nothing_held_back(analysis: Analysis, registry: Registry) -> None:
    keys = (
        key
        for spec in (*analysis.tables, *analysis.figures)
        for key in (*shown_results(spec), *references(spec.caption))
    )
    names = {key.lower().partition(".")[0].partition(":")[0].removesuffix("__overall") for key in keys}
    if held := sorted(names & registry.held_back.keys()):
        raise Unacceptable(
            f"Models write and review the paper, and this is held back from them: {', '.join(held)}.",
            "Set share_data and run the notebook again, or add it to manuscript.md after the last review.",
        )


def _accept_analysis(
    ctx: StageContext, edited: Analysis, current: Analysis, evidence: Evidence, debate: HypothesisDebate | None
) -> Analysis:
    if edited.voices != current.voices:
        raise Unacceptable("What the debaters said is a record, and cannot be changed.", "Edit the findings.")
    registry = Registry.load(ctx.root, evidence)
    _check_findings(edited.findings, registry, evidence, debate)
    _require_nothing_held_back(edited, registry)
    for table in edited.tables:
        build_table(table, registry.for_models())
    for figure in edited.figures:
        if figure not in current.figures:
            render_figure(figure, registry.for_models(), ctx.root, "pdf")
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
    voices = evidence.debate or await hear_debate(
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


def _returns_left(ctx: StageContext, evidence: Evidence) -> int:
    return 0 if evidence.is_imported else MOST_RETURNS - sum(back.cause != "gate" for back in ctx.returns)


def _check_judgement(judgement: Judgement, registry: Registry, evidence: Evidence) -> None:
    if judgement.choice == "proceed" and evidence.blocks:
        raise Unacceptable(f"These measurements cannot be written up: {' '.join(evidence.blocks)}", "Refine or pivot.")
    if judgement.choice != "proceed" and not judgement.next_steps:
        raise Unacceptable(f"To {judgement.choice}, say in next_steps what to do differently.")
    reject_if(Sources(registry).problems(judgement.justification))


def _is_preliminary(trials: Trials | None) -> bool:
    """Whether something random was measured only once."""
    return trials is not None and not trials.plan.deterministic and trials.seed_count < 2


def _conclude(
    ctx: StageContext, judgement: Judgement, analysis: Analysis, evidence: Evidence, debate: HypothesisDebate | None
) -> ResearchDecision:
    """Act on the choice, within the cap on returns."""
    registry = Registry.load(ctx.root, evidence)
    weaknesses = [flag.message for flag in evidence.flags]
    if judgement.choice != "proceed" and _returns_left(ctx, evidence) > 0:
        statements = {item.id: item.statement for item in debate.hypotheses} if debate else {}
        tried = [
            f"“{statements[verdict.hypothesis]}” was {verdict.verdict}: {verdict.reasoning}"
            for verdict in analysis.findings.verdicts
            if judgement.choice == "pivot"
        ]
        reason = "\n".join([fill("\n".join([judgement.justification, *tried]), registry), *judgement.next_steps])
        ctx.going_back = GoBack(to=_RETURNS_TO[judgement.choice], cause=judgement.choice, reason=reason)
    elif judgement.choice != "proceed":
        why = "The results were imported" if evidence.is_imported else f"The study has gone back {MOST_RETURNS} times"
        ctx.note(
            f"The decision was to {judgement.choice}. {why}, so the paper is written and discloses its weaknesses."
        )
        weaknesses += [f"The evidence was judged too weak, and could not be improved: {judgement.justification}"]
        weaknesses += [f"Not done: {step}" for step in judgement.next_steps]
    return ResearchDecision(judgement=judgement, weaknesses=weaknesses, preliminary=_is_preliminary(registry.trials))


def _accept_decision(
    ctx: StageContext,
    edited: ResearchDecision,
    _current: ResearchDecision,
    analysis: Analysis,
    evidence: Evidence,
    debate: HypothesisDebate | None,
) -> ResearchDecision:
    _check_judgement(edited.judgement, Registry.load(ctx.root, evidence), evidence)
    return _conclude(ctx, edited.judgement, analysis, evidence, debate)


@stage("research_decision", "Proceed, refine or pivot", accept_edit=_accept_decision)
async def research_decision(
    ctx: StageContext, analysis: Analysis, evidence: Evidence, debate: HypothesisDebate | None
) -> ResearchDecision:
    left = _returns_left(ctx, evidence)
    if left <= 0 and evidence.blocks:
        report = ctx.store("failure.md", _failure_report(ctx, evidence))
        raise DeadEnd(
            f"There is no usable evidence, and the study cannot go back again: {' '.join(evidence.blocks)}",
            f"Read {report.path}. If the tie is genuine, explain it in an edit of stage 13; otherwise rerun stage 9.",
        )
    registry = Registry.load(ctx.root, evidence)
    material = {
        "topic": ctx.topic,
        "hypotheses": hypothesis_notes(debate),
        "findings": analysis.findings,
        "values": values_in(analysis.findings, registry),
        "seeds": registry.trials.seed_count if registry.trials else None,
        "warnings": {flag.message: flag.effect for flag in evidence.flags},
        "run": run_notes(evidence),
        "returns_left": left,
        "researchers_direction": analysis.steer,
    }
    try:
        judgement = await ctx.asker.seeing(registry.fingerprint()).ask(
            "decision",
            "research-decision",
            material,
            returns=Judgement,
            check=lambda j: _check_judgement(j, registry, evidence),
        )
    except StageFailed as error:
        choice: Choice = "refine" if evidence.blocks else analysis.findings.recommendation
        ctx.needs_person = f"{error.message} Approve to {choice}, as the analysis suggests, or edit the decision."
        justification = (
            "No readable decision was given, so this choice is the analysis's, and needs a person's approval."
        )
        judgement = Judgement(choice=choice, justification=justification, next_steps=analysis.findings.method_gaps)
    ctx.signals["quality"] = analysis.findings.evidence_rating / 10
    return _conclude(ctx, judgement, analysis, evidence, debate)


def _failure_report(ctx: StageContext, evidence: Evidence) -> str:
    parts = {
        "Why no paper was written": evidence.blocks,
        "What the experiments went through": evidence.history,
        "Why the study went back": [f"{back.cause}: {back.reason}" for back in ctx.returns],
    }
    sections = [
        "\n".join([f"## {title}\n", *(f"- {line}" for line in lines)]) for title, lines in parts.items() if lines
    ]
    return "\n\n".join([f"# Failure report: {ctx.topic}", *sections]) + "\n"
