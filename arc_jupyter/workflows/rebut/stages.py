"""The rebuttal's stages: an issue board, a strategy, the runs that it calls for, and a reply."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from arc_jupyter.analysis.assignment import publish_notebook
from arc_jupyter.errors import BadInput, Unacceptable, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import read_record, read_text
from arc_jupyter.journal.history import History
from arc_jupyter.journal.waits import both
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.pipeline.contract import Process, StageContext, as_edited, latest_output, stage
from arc_jupyter.pipeline.review_round.further_work import Experiments, Requests
from arc_jupyter.pipeline.stages.publishing import publish_evidence
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.rebuttal import Concern, IssueBoard, Raised, Rebuttal, RequestedRuns, Strategy, Tactics
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.skills.results_listing import describe, results_excerpt
from arc_jupyter.workflows.handover import Handover, received
from arc_jupyter.workflows.rebut.drafting import VenueLimits, read_reply, write_reply
from arc_jupyter.workflows.rebut.export import rebuttal_export
from arc_jupyter.workflows.rebut.gates import ReplyEvidence, gated, stress_test

PAPERS = "rebuttal.json"
DRAFTS = {"lite": 1, "balanced": 2, "max": 3, "beast": 5}
REPAIRS = 2
"""Further drafts, only for a reply that is blocked."""


class Papers(Record):
    """The text of the files that the workflow was started with."""

    version: Literal[1] = 1
    paper: str
    reviews: str
    evidence: str
    drafts: dict[str, str]
    discussion: str = ""


class Concerns(Record):
    concerns: list[Raised] = Field(min_length=1)


def _papers(ctx: StageContext) -> Papers:
    return read_record(ctx.root / "inputs" / PAPERS, Papers)


def _with_runs(evidence: str, runs: RequestedRuns | None) -> str:
    """What was measured for the reply counts as confirmed, and so does the fact that a run came to nothing."""
    return (
        f"{evidence}\n\n=== Run for the reviewers ===\n{runs.account}\n\n{runs.results}".strip() if runs else evidence
    )


def _sources(ctx: StageContext, strategy: Strategy | None = None, runs: RequestedRuns | None = None) -> ReplyEvidence:
    papers, approved = _papers(ctx), strategy.approved if strategy else ctx.inputs["approved"]
    return ReplyEvidence(papers.paper, papers.reviews, _with_runs(papers.evidence, runs), approved, papers.discussion)


def _limits(ctx: StageContext) -> VenueLimits:
    return VenueLimits(ctx.inputs["limit"], ctx.inputs["unit"], ctx.inputs["per_reviewer"])


def _accept_board(ctx: StageContext, edited: IssueBoard, _current: IssueBoard) -> IssueBoard:
    reject_if(_sources(ctx).not_raised(edited.concerns))
    return IssueBoard(concerns=[c.model_copy(update={"id": f"C{n}"}) for n, c in enumerate(edited.concerns, 1)])


@stage("issue_board", "List the concerns", accept_edit=_accept_board)
async def issue_board(ctx: StageContext) -> IssueBoard:
    sources = _sources(ctx)
    found = await ctx.asker.ask(
        "concerns",
        "rebuttal-concerns",
        {"discussion": sources.discussion, "reviews": sources.reviews},
        returns=Concerns,
        check=lambda reply: reject_if(sources.not_raised(reply.concerns)),
    )
    return IssueBoard(concerns=[Concern(id=f"C{n}", **dict(item)) for n, item in enumerate(found.concerns, 1)])


@stage("rebuttal_strategy", "Plan the reply", accept_edit=as_edited)
async def rebuttal_strategy(ctx: StageContext, board: IssueBoard) -> Strategy:
    sources, ids = _sources(ctx), [concern.id for concern in board.concerns]
    can_run = _experiments(ctx).can_run if ctx.inputs.get("run_requests") else ""

    def check(tactics: Tactics) -> None:
        if Counter(move.concern for move in tactics.moves) != Counter(ids):
            raise Unacceptable(f"Give one move for each of {', '.join(ids)}.")
        if not can_run and any(move.analysis or move.experiment for move in tactics.moves):
            raise Unacceptable(
                "Nothing can be run. Leave `analysis` and `experiment` empty, and name the run in `wanted`."
            )

    material = sources.material | {"concerns": board.concerns, "form": _limits(ctx), "can_run": can_run}
    tactics = await ctx.asker.ask("strategy", "rebuttal-strategy", material, returns=Tactics, check=check)
    for item in tactics.wanted:
        ctx.note(f"Not promised, since you have not approved it: {item}")
    return Strategy(**dict(tactics), approved=list(sources.approved))


@stage("requested_runs", "Run what the reviewers ask for")
async def requested_runs(ctx: StageContext, strategy: Strategy) -> RequestedRuns:
    """All of the strategy's requests in one run."""
    requests = Requests(
        analyses=[move.analysis for move in strategy.moves if move.analysis],
        experiments=[move.experiment for move in strategy.moves if move.experiment],
    )
    if not requests:
        return RequestedRuns(account="No concern called for a run.")
    further = _experiments(ctx)
    before = further.registry
    measured = await further.run("requested", requests, _papers(ctx).paper)
    ctx.note(measured.account)
    if not (measured.is_new and further.evidence and further.registry):
        return RequestedRuns(account=measured.account)
    publish_notebook(ctx.root, further.evidence, ctx.note)
    return RequestedRuns(
        account=measured.account,
        results=_new_results(before, further.registry),
        evidence=further.evidence,
        files=publish_evidence(ctx, further.evidence),
    )


def _labelled(ctx: StageContext, reply: Rebuttal) -> Rebuttal:
    answered = ctx.asker.answered_by
    independent = is_cross_family(answered["reviewer"], answered["executor"])
    if not independent:
        ctx.note("The model's part of the gates and the stress test are not cross-family.")
    if reply.awaiting:
        ctx.note(f"Only you can answer {', '.join(reply.awaiting)}. The reply marks the places.")
    return reply.model_copy(update={"cross_family": independent})


@stage("rebuttal_reply", "Draft, gate and stress-test")
async def drafted_reply(
    ctx: StageContext, board: IssueBoard, strategy: Strategy, runs: RequestedRuns | None
) -> Rebuttal:
    sources, drafts = _sources(ctx, strategy, runs), DRAFTS[ctx.settings.effort]
    measured = Registry.load(ctx.root, runs.evidence).fingerprint() if runs and runs.evidence else ""
    reply: Rebuttal | None = None
    for number in range(1, drafts + REPAIRS + 1):
        asker = ctx.asker.seeing(measured).within(f"draft_{number}")
        draft = await write_reply(asker, sources, _limits(ctx), (reply or board).concerns, strategy, reply)
        if number <= ctx.settings.preset.stress_tests:
            draft, points = await both(gated(asker, sources, draft), stress_test(asker, sources, draft))
        else:
            draft, points = await gated(asker, sources, draft), []
        reply = draft.model_copy(update={"weak_points": points, "drafts": number})
        if not reply.blocks and (number >= drafts or not any(point.serious for point in points)):
            break
    assert reply is not None
    return _labelled(ctx, reply)


@stage("rebuttal_reply", "Gate your draft")
async def own_reply(ctx: StageContext, board: IssueBoard) -> Rebuttal:
    sources = _sources(ctx)
    draft = await read_reply(ctx.asker, sources, _limits(ctx), board.concerns, _papers(ctx).drafts)
    reply, points = await both(gated(ctx.asker, sources, draft), stress_test(ctx.asker, sources, draft))
    return _labelled(ctx, reply.model_copy(update={"weak_points": points}))


def process(_settings: Settings, inputs: dict[str, Any]) -> Process:
    own = inputs["own_draft"]
    return Process(
        name="rebut",
        stages=(
            issue_board,
            replace(rebuttal_strategy, applies=lambda _: not own),
            *([requested_runs] if inputs.get("run_requests") else []),
            replace(own_reply if own else drafted_reply, applies=lambda _: not inputs["quick"]),
            rebuttal_export,
        ),
        gates={"rebuttal_strategy": "rebuttal_strategy", "rebuttal_reply": "rebuttal_reply"},
    )


def _experiments(ctx: StageContext) -> Experiments:
    """On the evidence of the paper's study, or else on the user's code and data."""
    given = received(ctx) if ctx.inputs.get("given") else Handover()
    return Experiments.of(ctx, given.evidence, given.plan)


def _new_results(before: Registry | None, after: Registry) -> str:
    after, known = after.for_models(), before.results if before else {}
    parts = [describe(result) for name, result in after.results.items() if name not in known and not result.drawing]
    if after.trials and not (before and before.trials and before.trials.to_csv() == after.trials.to_csv()):
        parts.insert(0, results_excerpt(Registry(after.trials)))
    return "\n\n".join(parts)


@dataclass(frozen=True)
class LastRound:
    discussion: str = ""
    evidence: str = ""
    approved: Sequence[str] = ()
    measured: History | None = None
    """Its study, if that holds the evidence on which further runs build."""


def last_round(folder: Path) -> LastRound:
    """The replies are read from their files, since the author may have edited them before sending."""
    history, replies = History(folder), sorted((folder / "rebuttal").glob("reply*.txt"))
    manifest = history.manifest
    if manifest.workflow != "rebut" or history.frontier or not replies:
        raise BadInput(f"{folder} holds no finished reply.", "Give the folder of the rebuttal that you sent.")
    stages = process(load_settings(manifest.settings), manifest.inputs)
    strategy, runs = latest_output(stages, history, Strategy), latest_output(stages, history, RequestedRuns)
    papers = read_record(folder / "inputs" / PAPERS, Papers)
    sent = [f"=== The authors' {path.stem} ===\n{read_text(path).strip()}" for path in replies]
    return LastRound(
        discussion="\n\n".join([papers.discussion, papers.reviews, *sent]).strip(),
        evidence=_with_runs(papers.evidence, runs),
        approved=strategy.approved if strategy else manifest.inputs["approved"],
        measured=history if manifest.inputs.get("given") or (runs and runs.evidence) else None,
    )
