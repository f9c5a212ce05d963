"""Stage 19: a further analysis is run if one is needed, each comment is answered, and the new text is audited."""

from typing import Any

from arc_jupyter.assurance.reviewer import accepts, reason_to_stop
from arc_jupyter.assurance.submission import sections_of
from arc_jupyter.errors import reject_if
from arc_jupyter.pipeline.claims import edited_draft
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.pipeline.review_round.measuring import publish_notebook
from arc_jupyter.pipeline.review_round.round import Answered, answer, hear, requests_of
from arc_jupyter.pipeline.review_round.study_paper import StudyPaper
from arc_jupyter.schema.analysis import Analysis, ResearchDecision
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.review import PeerReview, Review, Revision
from arc_jupyter.schema.writing import Draft
from arc_jupyter.writing.revising import audit_comments, new_exhibit_problems, review_comments


def _accept_revision(
    ctx: StageContext,
    edited: Revision,
    current: Revision,
    draft: Draft,
    reviewed: PeerReview,
    plan: Plan | None,
    evidence: Evidence | None,
    **inputs: Any,
) -> Revision:
    """A person writes the words and chooses the exhibits. The evidence and the audits stay as they were made."""
    ours = current.manuscript
    words = {name: getattr(edited.manuscript, name) for name in ("title", "abstract", "sections", "tables", "figures")}
    paper_inputs = PaperInputs(ctx, evidence=current.evidence or evidence, **inputs)
    paper = StudyPaper.of(paper_inputs, Draft(manuscript=ours.model_copy(update=words)))
    reject_if(new_exhibit_problems(ours, paper.manuscript, paper.paper_inputs.sources))
    paper.banned = frozenset(current.removed_citations)
    reject_if([fault for part in sections_of(paper.manuscript) for fault in paper.examine(part.heading, part.text)[1]])
    return current.model_copy(update=dict(edited_draft(paper.paper_inputs, paper.manuscript, current)))


async def _rounds(paper: StudyPaper, reviewed: PeerReview) -> tuple[list[Review], list[Answered]]:
    """The deciding review of each round, and what was done about them."""
    preset, reviews = paper.ctx.settings.preset, reviewed.reviews
    comments = [item for n, given in enumerate(reviews, 1) for item in review_comments(given, f"R{n}")]
    comments += [item for record in reviewed.audits.records for item in audit_comments(record)]
    heard = [min(reviews, key=lambda given: given.score)]
    answers = [await answer(paper, comments, requests_of(reviews, preset.fixes_per_round), "round_1")]
    while not reason_to_stop(heard, preset.revision_rounds):
        name = f"round_{len(heard) + 1}"
        heard.append(await hear(paper, f"{name}/review"))
        if not accepts(heard[-1]):
            requests = requests_of(heard[-1:], preset.fixes_per_round)
            answers.append(await answer(paper, review_comments(heard[-1], name), requests, name))
    return heard, answers


@stage("paper_revision", "Revise the paper", accept_edit=_accept_revision)
async def paper_revision(
    ctx: StageContext,
    draft: Draft,
    reviewed: PeerReview,
    cards: Cards | None,
    debate: HypothesisDebate | None,
    evidence: Evidence | None,
    analysis: Analysis | None,
    synthesis: Synthesis | None = None,
    decision: ResearchDecision | None = None,
    plan: Plan | None = None,
) -> Revision:
    paper_inputs = PaperInputs(ctx, cards, synthesis, debate, evidence, analysis, decision)
    paper = StudyPaper.of(paper_inputs, draft, reviewed.audits, plan)
    heard, answers = await _rounds(paper, reviewed)
    removed = sorted(paper.banned - {item.key for item in paper.manuscript.bibliography})
    if removed:
        ctx.note(f"These citations failed the audit and were removed: {', '.join(removed)}.")
    ctx.needs_person = " ".join(paper.reasons_to_pause)
    extended = None if paper.further.evidence is evidence else paper.further.evidence
    if extended or (isinstance(ctx.previous, Revision) and ctx.previous.evidence):
        publish_notebook(ctx, paper.further.evidence)
    return Revision(
        **dict(paper.finished(evidence)),
        comments=[comment for done in answers for comment in done.comments],
        responses=[response for done in answers for response in done.responses],
        changes=[change for done in answers for change in done.changes],
        removed_citations=removed,
        scores=[given.score for given in heard],
        audits=paper.audits,
        further_work=[done.further_work for done in answers if done.further_work],
        evidence=extended,
    )
