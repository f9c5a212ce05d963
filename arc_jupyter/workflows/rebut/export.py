"""What a rebuttal leaves in `rebuttal/`. A reply that is blocked is never written there."""

from arc_jupyter.errors import StageFailed
from arc_jupyter.literature.text import one_line
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.schema.rebuttal import Concern, IssueBoard, Rebuttal, RebuttalFiles, RequestedRuns, Strategy


def _page(title: str, lines: list[str]) -> str:
    return "\n".join([f"# {title}", "", *(f"- {one_line(line)}" for line in lines or ["Nothing."]), ""])


def _concern(concern: Concern) -> str:
    facts = f"{concern.reviewer}, {concern.severity}, {concern.type}"
    return f"**{concern.id}** ({facts}) {concern.summary} “{concern.quote}”"


def _strategy(strategy: Strategy) -> str:
    moves = [
        f"**{move.concern}** ({move.approach}, {move.share}%) {move.plan} {move.analysis} {move.experiment}"
        for move in strategy.moves
    ]
    return _page("Strategy", [strategy.theme, *moves, *(f"Needs your approval: {item}" for item in strategy.wanted)])


def _gates(reply: Rebuttal) -> str:
    verdicts = [f"Blocked by {block.by}. {block}" for block in reply.blocks] or ["All three gates pass."]
    lengths = [f"To {letter.to}: {letter.length} of {reply.limit} {reply.unit}." for letter in reply.letters]
    points = [f"Stress test ({point.reviewer}): {point.problem} {point.remedy}" for point in reply.weak_points]
    label = f"The model's part is machine-written, and {'' if reply.cross_family else 'not '}cross-family."
    return _page("Gates", [*verdicts, *lengths, *points, label])


def _final_texts(reply: Rebuttal) -> dict[str, str]:
    texts = {"checklist.md": _page("Revision checklist", [f"[ ] {promise}" for promise in reply.checklist])}
    for number, letter in enumerate(reply.letters, 1):
        name = "".join(filter(str.isalnum, letter.to))[:40]
        texts["reply.txt" if len(reply.letters) == 1 else f"reply-{number}-{name}.txt"] = letter.text
    return texts | ({"extended.md": f"{reply.extended}\n"} if reply.extended else {})


@stage("rebuttal_export", "Export the reply")
async def rebuttal_export(
    ctx: StageContext, board: IssueBoard, strategy: Strategy | None, reply: Rebuttal | None, runs: RequestedRuns | None
) -> RebuttalFiles:
    texts = {"board.md": _page("Issue board", [_concern(concern) for concern in (reply or board).concerns])}
    if strategy:
        texts["strategy.md"] = _strategy(strategy)
    if runs:
        texts["runs.txt"] = f"{runs.account}\n\n{runs.results}".strip() + "\n"
    if reply:
        texts |= {"gates.md": _gates(reply)} | ({} if reply.blocks else _final_texts(reply))
    files = [ctx.publish(f"rebuttal/{name}", text.encode()) for name, text in texts.items()]
    if reply and reply.blocks:
        redraft = "Add guidance: arc resume DIR --rerun rebuttal_reply --guidance TEXT"
        raise StageFailed(
            "\n".join(["The reply is blocked.", *(f"  {block}" for block in reply.blocks)]),
            redraft if strategy else "Correct your draft, or confirm evidence and approve promises; use a new folder.",
        )
    return RebuttalFiles(files=files)
