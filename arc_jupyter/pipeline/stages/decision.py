"""Stage 15: proceed, refine or pivot."""

from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import DeadEnd, StageFailed, Unacceptable, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.paper.markup import fill
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.material import hypothesis_notes, run_notes, values_in
from arc_jupyter.schema.analysis import Analysis, Choice, Judgement, ResearchDecision
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence

MOST_RETURNS = 2
_RETURNS_TO = {"refine": "iterative_refine", "pivot": "hypothesis_gen"}


def _returns_left(ctx: StageContext, evidence: Evidence) -> int:
    return 0 if evidence.is_imported else MOST_RETURNS - sum(back.cause != "gate" for back in ctx.returns)


def _blocks(evidence: Evidence) -> list[str]:
    return [flag.message for flag in evidence.flags if flag.effect in ("block", "quarantine")]


def _check(judgement: Judgement, registry: Registry, evidence: Evidence) -> None:
    if judgement.choice == "proceed" and (blocks := _blocks(evidence)):
        raise Unacceptable(f"These measurements cannot be written up: {' '.join(blocks)}", "Refine or pivot.")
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
    _check(edited.judgement, Registry.load(ctx.root, evidence), evidence)
    return _conclude(ctx, edited.judgement, analysis, evidence, debate)


@stage("research_decision", "Proceed, refine or pivot", accept_edit=_accept_decision)
async def research_decision(
    ctx: StageContext, analysis: Analysis, evidence: Evidence, debate: HypothesisDebate | None
) -> ResearchDecision:
    left = _returns_left(ctx, evidence)
    if left <= 0 and (blocks := _blocks(evidence)):
        report = ctx.store("failure.md", _failure_report(ctx, evidence, blocks))
        raise DeadEnd(
            f"There is no usable evidence, and the study cannot go back again: {' '.join(blocks)}",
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
            "decision", "research-decision", material, returns=Judgement, check=lambda j: _check(j, registry, evidence)
        )
    except StageFailed as error:
        choice: Choice = "refine" if _blocks(evidence) else analysis.findings.recommendation
        ctx.needs_person = f"{error.message} Approve to {choice}, as the analysis suggests, or edit the decision."
        justification = (
            "No readable decision was given, so this choice is the analysis's, and needs a person's approval."
        )
        judgement = Judgement(choice=choice, justification=justification, next_steps=analysis.findings.method_gaps)
    ctx.signals["quality"] = analysis.findings.evidence_rating / 10
    return _conclude(ctx, judgement, analysis, evidence, debate)


def _failure_report(ctx: StageContext, evidence: Evidence, blocks: list[str]) -> str:
    parts = {
        "Why no paper was written": blocks,
        "What the experiments went through": evidence.history,
        "Why the study went back": [f"{back.cause}: {back.reason}" for back in ctx.returns],
    }
    sections = [
        "\n".join([f"## {title}\n", *(f"- {line}" for line in lines)]) for title, lines in parts.items() if lines
    ]
    return "\n\n".join([f"# Failure report: {ctx.topic}", *sections]) + "\n"
