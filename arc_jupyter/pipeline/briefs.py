"""A waiting decision in a few lines: what is asked, what it is about, and where a rejection leads."""

import re
from contextlib import suppress

from arc_jupyter.assurance.records import explained
from arc_jupyter.errors import ArcError
from arc_jupyter.journal.recording import has_gone_live
from arc_jupyter.pipeline.answers import rejection_target
from arc_jupyter.pipeline.results import StageResult
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.discovery import Goal, HypothesisDebate, QuestionTree, Synthesis
from arc_jupyter.schema.literature import Shortlist
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.review import Audits, QualityReport
from arc_jupyter.schema.writing import Draft

_MOST_LINES = 6
_REFERENCE = re.compile(r"\{\{\s*([\w.:%]+)\s*\}\}")
_LEAVES_THE_RECORDING = (
    "This is a replay, and its recording has no replies for a change of yours. After one, you can go on with a "
    "live model, or go back to the recording."
)


class Brief(Record):
    question: str
    essence: list[str]
    blockers: list[str]
    """Audits that failed or could not run."""
    on_reject: str
    warning: str


def brief_of(result: StageResult) -> Brief:
    question, lines = _gist(result.output) or (f"Is the result of “{result.stage.title}” good to build on?", [])
    lines = list(filter(None, lines))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"… and {len(lines) - _MOST_LINES + 1} more"]
    return Brief(
        question=question,
        essence=[_filled(line, result) for line in lines],
        blockers=[_filled(line, result) for line in _blockers(result.output)],
        on_reject=where_reject_leads(result),
        warning=replay_warning(result),
    )


def where_reject_leads(result: StageResult) -> str:
    target = result.history[rejection_target(result.process, result.history, result.name)]
    if target.name == result.name:
        return "Reject has this stage done again, with your reason."
    return f"Reject goes back to stage {target.number} ({target.title}), with your reason."


def replay_warning(result: StageResult) -> str:
    history = result.history
    return _LEAVES_THE_RECORDING if history.manifest.recording and not has_gone_live(history.root) else ""


def _gist(output: object) -> tuple[str, list[str]] | None:
    match output:
        case Goal():
            return "Is this the goal of your study?", [output.scope.goal, *output.scope.limits]
        case QuestionTree():
            return "Are these the questions to ask?", [each.question for each in output.questions]
        case Shortlist():
            counts = f"{len(output.kept)} papers are kept and {len(output.dropped)} dropped."
            return "Are these the papers to read and cite?", [counts, *(each.paper.title for each in output.kept)]
        case Synthesis():
            return "Are these the gaps in the literature?", [each.gap for each in output.gaps]
        case HypothesisDebate():
            return "Are these the hypotheses to test?", [f"{each.id}: {each.statement}" for each in output.hypotheses]
        case Plan():
            return "Is this the plan to carry out?", _plan_lines(output)
        case Analysis():
            verdicts = [f"{each.hypothesis} is {each.verdict}." for each in output.findings.verdicts]
            return "Do you accept this reading of the results?", [*verdicts, *output.findings.supported_claims]
        case ResearchDecision():
            return f"Should the study {output.judgement.choice}?", [output.judgement.justification]
        case Draft():
            return "Is the paper ready to go on?", [output.manuscript.title, output.manuscript.abstract]
        case QualityReport():
            gate = f"The paper {'passes' if output.passed else 'does not pass'} the gate."
            score = f"The reviewer's score is {output.review.score} of 10."
            return "Is the paper to be exported?", [gate, score, *explained(output.blockers)]
    return None


def _plan_lines(plan: Plan) -> list[str]:
    lines = [plan.summary]
    if sweep := plan.sweep:
        lines.append(f"Conditions: {', '.join(each.label for each in sweep.conditions)}")
        lines.append(f"Data: {', '.join(each.label for each in sweep.datasets)}; {len(sweep.seeds)} seeds")
    return [*lines, *(each.method for each in plan.analyses)]


def _blockers(output: object) -> list[str]:
    audits = getattr(output, "audits", None)
    records = audits.records if isinstance(audits, Audits) else []
    return [
        f"{record.name.replace('_', ' ').capitalize()}: {record.state.lower()}. {record.summary}"
        for record in records
        if record.state in ("FAIL", "BLOCKED", "ERROR")
    ]


def _filled(text: str, result: StageResult) -> str:
    def value(reference: re.Match[str]) -> str:
        with suppress(ArcError):
            if result.registry:
                return result.registry.format(reference[1])
        return reference[1]

    return _REFERENCE.sub(value, text)
