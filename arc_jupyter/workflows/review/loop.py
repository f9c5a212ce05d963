"""Rounds of review and revision, until the reviewer accepts, nothing improves, or the rounds or the cap are spent."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from arc_jupyter.assurance.paper_audit import audit_numbers
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.assurance.reviewer import reason_to_stop
from arc_jupyter.errors import BudgetExceeded
from arc_jupyter.journal.waits import both
from arc_jupyter.pipeline.review_round.round import answer, hear, requests_of, to_correct
from arc_jupyter.pipeline.review_round.study_paper import StudyPaper
from arc_jupyter.schema.review import Change, Comment, Review, Round
from arc_jupyter.workflows.review.latex import REFERENCE
from arc_jupyter.workflows.review.own_paper import OwnPaper
from arc_jupyter.writing.revising import review_comments

_FOCUS = "Whether the claims keep to the evidence."
_REPORT = "Values were measured for a reviewer, and are in <results>. Report them as {{references}}."
# The other audits may be blocked by the scope or by consent, which no revision cures, so only their failures count.
_ALWAYS_COUNTED = ("numbers", "proof")


def deciding(done: Round) -> Review:
    """No score outweighs an audit that blocks."""
    blocked = any(record.state in BLOCKING for record in done.audits)
    return done.review.model_copy(update={"readiness": "not_ready"}) if blocked else done.review


@dataclass
class Loop:
    paper: StudyPaper | OwnPaper
    rounds: list[Round] = field(default_factory=list)
    unreported: bool = False
    """True if values were measured for a reviewer and no revision has shown one."""

    async def run(self, save: Callable[[Round], None]) -> str:
        """Gives the reason why it stopped."""
        stop = ""
        while not stop:
            # A round that is cut short may hold new results beside old words, so all of its changes are dropped.
            settled = replace(self.paper, further=replace(self.paper.further))
            try:
                stop = await self._next_round()
            except BudgetExceeded as cap:
                if not self.rounds:
                    raise
                self.paper, stop = settled, f"The spending cap ended the loop. {cap.message}"
                if self.rounds[-1].diff:
                    stop += " No reviewer has read the last revision."
            save(self.rounds[-1])
        return stop

    async def _next_round(self) -> str:
        self.rounds.append(await self._judge(len(self.rounds) + 1))
        if stop := reason_to_stop(list(map(deciding, self.rounds)), self.paper.ctx.settings.preset.review_rounds):
            return stop
        self.rounds[-1] = await self._answer(self.rounds[-1])
        return "" if self.rounds[-1].diff else "The revision changed nothing."

    async def _judge(self, number: int) -> Round:
        paper, step = self.paper, f"round_{number}"
        given, _ = await both(hear(paper, f"{step}/review", _FOCUS), paper.check(step))
        audits = [audit_numbers(paper.submission(), paper.findings, paper.problems), *paper.audits.records]
        counted = [record for record in audits if record.name in _ALWAYS_COUNTED or record.state == "FAIL"]
        return Round(number=number, review=given, audits=counted)

    async def _answer(self, judged: Round) -> Round:
        """Mend the most serious weaknesses and all that fails an audit. Gives the round with what was done."""
        paper = self.paper
        before, most = _texts(paper), paper.ctx.settings.preset.fixes_per_round
        comments = [*review_comments(judged.review, "review")[:most], *paper.claim_comments]
        comments += to_correct(paper.audits.records, paper.submission())
        if self.unreported:
            comments.append(Comment(id="new_results", text=_REPORT))
        done = await answer(paper, comments, requests_of([judged.review], most), f"round_{judged.number}")
        self.unreported = (self.unreported or done.measured) and not any(map(_shows_more, done.changes))
        update = {"experiment": done.further_work, "responses": done.responses, "diff": _diff(before, _texts(paper))}
        return judged.model_copy(update=update)


def _shows_more(change: Change) -> bool:
    redrawn = change.section.startswith(("table:", "figure:")) and bool(change.after)
    return redrawn or bool(set(REFERENCE.findall(change.after)) - set(REFERENCE.findall(change.before)))


def _texts(paper: StudyPaper | OwnPaper) -> dict[str, str]:
    if isinstance(paper, OwnPaper):
        return paper.texts()
    specs = (spec.model_dump_json(exclude_defaults=True, exclude={"caption"}) for spec in paper.manuscript.figures)
    return {"paper.md": paper.submission().printed, "figures": "\n".join(specs)}


def _diff(before: dict[str, str], after: dict[str, str]) -> str:
    return "\n".join(
        line
        for name, text in after.items()
        for line in difflib.unified_diff(before[name].splitlines(), text.splitlines(), name, name, n=1, lineterm="")
    )
