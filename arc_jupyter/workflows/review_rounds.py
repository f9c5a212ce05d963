"""One round of the loop: a fresh review with the audits, then experiments and a revision."""

import difflib
from dataclasses import dataclass, replace

from arc_jupyter.assurance.paper_audit import audit_numbers
from arc_jupyter.assurance.proofs import check_proofs
from arc_jupyter.assurance.records import BLOCKING
from arc_jupyter.assurance.reviewer import contest, executors_in, review
from arc_jupyter.assurance.work import Code
from arc_jupyter.evidence.briefing import briefing
from arc_jupyter.experiment.user_code import read_code
from arc_jupyter.journal.steps import both
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.markup import MATHS_REFERENCE
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.stages.experiment import lab_of
from arc_jupyter.sandbox.backend import Finished
from arc_jupyter.schema.review import Comment, Review
from arc_jupyter.schema.review_loop import Round
from arc_jupyter.workflows.review_papers import ClaimReport, Paper
from arc_jupyter.workflows.review_runs import Experiments
from arc_jupyter.writing.revising import audit_comments, review_comments, revise

_FOCUS = "Whether the claims keep to the evidence."
_CAN_RUN = " A baseline or control that they need can be run: name it in `experiment`."
_REPORT = "The requested measurements now exist, in <results>. Report them as {{references}}; fit the claims to them."


def deciding(done: Round) -> Review:
    """No score outweighs an audit that blocks."""
    blocked = any(record.state in BLOCKING for record in done.audits)
    return done.review.model_copy(update={"readiness": "not_ready"}) if blocked else done.review


@dataclass
class Loop:
    ctx: StageContext
    paper: Paper
    experiments: Experiments
    claims: ClaimReport
    """Of the paper as it stands."""
    unreported: bool = False
    """True if values were measured for a reviewer and no revision has printed one."""

    @property
    def executors(self) -> set[str]:
        """Until a model has written, the one that is set to."""
        wrote = executors_in([self.ctx.folder]) | set(self.ctx.inputs.get("executors", []))
        return wrote or {self.ctx.settings.executor.partition(":")[2]}

    def _asker(self, number: int) -> Asker:
        asker, registry = self.ctx.asker.within(f"round_{number}"), self.paper.registry
        return asker.seeing(registry.fingerprint()) if registry else asker

    def _code(self) -> Code:
        own, ran = read_code(self.ctx.settings.code).files, self.experiments.runnable
        return Code(ran.project.files if ran and ran.project else own, {file.path for file in own})

    async def _run_script(self, source: str, seconds: float) -> Finished:
        async with lab_of(self.ctx) as lab:
            return await lab.bench.run_script(source, seconds)

    async def _check(self, number: int, step: str) -> None:
        self.claims = await self.paper.check(self.ctx, self._asker(number), self._code(), self.claims.readings, step)

    async def judge(self, number: int) -> Round:
        asker, settings, work = self._asker(number), self.ctx.settings, self.paper.work(self._code())
        focus = _FOCUS + _CAN_RUN * self.experiments.possible
        given, (proofs, _) = await both(
            review(asker, settings, work, self.executors, step="review", focus=focus),
            both(check_proofs(asker, work, self._run_script), self._check(number, "claims")),
        )
        given = await contest(asker, settings, work, given, step="review")
        return Round(
            number=number,
            review=given,
            audits=[audit_numbers(work, self.claims.findings, self.claims.problems), proofs],
        )

    async def answer(self, judged: Round) -> Round:
        """Mend the most serious weaknesses and all that fails an audit. Gives the round with what was done."""
        done = judged.model_copy(deep=True)
        before, most = self.paper.texts(), self.ctx.settings.preset.fixes_per_round
        comments = review_comments(done.review, "review")[:most]
        comments += [item for record in done.audits if record.name != "numbers" for item in audit_comments(record)]
        if requests := [item.experiment for item in done.review.open_weaknesses[:most] if item.experiment]:
            part, text = f"round_{done.number}", "\n\n".join(before.values())
            ran, done.experiment = await self.experiments.run(part, "\n".join(requests), text)
            self.ctx.note(f"Round {done.number}: {done.experiment}")
            self.paper = replace(self.paper, registry=self.experiments.registry)
            self.unreported |= ran
            await self._check(done.number, "claims_on_new_results")
            comments += [] if ran else [Comment(id="not_run", text=f"{done.experiment} State it as a limitation.")]
        await self._revise(done, comments, "revision")
        await self._revise(done, [], "second_remedy")
        done.diff = _diff(before, self.paper.texts())
        return done

    async def _revise(self, done: Round, comments: list[Comment], step: str) -> None:
        paper = self.paper
        comments = [*comments, *self.claims.comments]
        comments += [Comment(id="new_results", text=_REPORT)] * self.unreported
        material = {"results": briefing(paper.registry) if paper.registry else None}
        revised = await revise(self._asker(done.number), paper.sections, comments, material, paper.examine, step=step)
        self.paper = replace(paper, sections=revised.sections)
        await self._check(done.number, f"{step}_claims")
        done.responses += revised.responses
        for change in revised.changes:
            if set(MATHS_REFERENCE.findall(change.after)) - set(MATHS_REFERENCE.findall(change.before)):
                self.unreported = False


def _diff(before: dict[str, str], after: dict[str, str]) -> str:
    return "\n".join(
        line
        for name, text in after.items()
        for line in difflib.unified_diff(before[name].splitlines(), text.splitlines(), name, name, n=1, lineterm="")
    )
