"""A study's manuscript under review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from arc_jupyter.assurance.citation_record import failed_keys
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.claims.objections import Checked
from arc_jupyter.assurance.paper_audit import failed_captions
from arc_jupyter.assurance.pictures import pictures_for_author, pictures_of
from arc_jupyter.assurance.proofs import unrepaired
from arc_jupyter.assurance.submission import Submission, sections_of, with_sections
from arc_jupyter.journal.waits import both
from arc_jupyter.paper.markup import citations
from arc_jupyter.pipeline.paper_inputs import PaperInputs, disclosure_after_review
from arc_jupyter.pipeline.review_round.further_work import FurtherWork
from arc_jupyter.pipeline.review_round.round import Answered, PaperUnderReview, audit_words, to_correct
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.review import Audits, Change, Comment
from arc_jupyter.schema.writing import Draft, Finding
from arc_jupyter.writing.correcting import claim_comments, corrected
from arc_jupyter.writing.drafting import AuthorBrief
from arc_jupyter.writing.editing import edit_for_clarity, words_in
from arc_jupyter.writing.revising import rewrite

# The draft has drawn on these, and a further analysis would outdate them.
_FOR_THE_DRAFT_ONLY = ("themes", "gaps", "findings")


@dataclass
class StudyPaper(PaperUnderReview):
    written_from: PaperInputs
    draft: Draft
    audits: Audits
    banned: frozenset[str] = frozenset()
    """Citations that failed their audit."""
    problems: Sequence[str] = ()
    """Claims that forbid printing it."""
    claim_comments: Sequence[Comment] = ()
    reasons_to_pause: list[str] = field(default_factory=list)
    first: Manuscript = field(init=False)
    """As it came to review."""

    def __post_init__(self) -> None:
        self.first = self.manuscript

    @classmethod
    def of(
        cls, paper_inputs: PaperInputs, draft: Draft, audits: Audits | None = None, plan: Plan | None = None
    ) -> "StudyPaper":
        # A paper of format 1 has the claim ledger as its last section, which is left behind here.
        manuscript = with_sections(draft.manuscript, sections_of(draft.manuscript))
        draft = Draft(manuscript=manuscript, findings=draft.findings, readings=draft.readings)
        return cls(
            paper_inputs.ctx,
            FurtherWork(paper_inputs.ctx, paper_inputs.evidence, plan),
            paper_inputs,
            draft,
            audits or Audits(),
        )

    @property
    def manuscript(self) -> Manuscript:
        return self.draft.manuscript

    @property
    def findings(self) -> Sequence[Finding]:
        return self.draft.findings

    @property
    def paper_inputs(self) -> PaperInputs:
        """With the evidence and the exhibits as they are now."""
        current = self.written_from
        if current.evidence is not self.further.evidence or current.manuscript is not self.manuscript:
            self.written_from = replace(current, evidence=self.further.evidence, manuscript=self.manuscript)
        return self.written_from

    def submission(self, manuscript: Manuscript | None = None) -> Submission:
        paper_inputs = self.paper_inputs
        return Submission.of_manuscript(
            manuscript or self.manuscript, paper_inputs.registry, self.ctx.root, paper_inputs.code
        )

    def pictures(self) -> Mapping[str, bytes]:
        return pictures_of(self.manuscript, self.paper_inputs.registry, self.ctx.root)

    def examine(self, heading: str, text: str) -> tuple[str, list[str]]:
        printable, problems = self.paper_inputs.sources.examine(heading, text)
        return printable, problems + [f"{heading} may not cite {key}." for key in citations(text) if key in self.banned]

    def take(self, manuscript: Manuscript) -> None:
        self.draft = self.draft.model_copy(update={"manuscript": manuscript})

    async def revise(self, comments: Sequence[Comment], step: str, can_run: str) -> Answered:
        paper_inputs = self.paper_inputs
        listed = {paper.key for paper in self.manuscript.bibliography} - self.banned
        sources = replace(
            paper_inputs.sources, cards=[card for card in paper_inputs.sources.cards if card.paper.key in listed]
        )
        material = {name: item for name, item in paper_inputs.material.items() if name not in _FOR_THE_DRAFT_ONLY}
        pictures = pictures_for_author(self.manuscript, paper_inputs.registry, self.ctx.root)
        brief = AuthorBrief(paper_inputs.asker, material, pictures, sources)
        done = await rewrite(brief, self.manuscript, comments, step=step, can_run=can_run)
        self.take(done.manuscript)
        return Answered(list(comments), done.responses, done.changes, done.request)

    async def edit(self, step: str) -> list[Change]:
        registry = self.paper_inputs.registry
        length = words_in(parts_of(self.first, registry))
        done = await edit_for_clarity(
            self.asker,
            self.manuscript,
            self.submission().printed,
            registry,
            self.examine,
            step=step,
            most_words=length,
            typed=self.ctx.own_sentences,
        )
        self.take(done.manuscript)
        return done.changes

    async def _audit(self, manuscript: Manuscript, step: str) -> list[Comment]:
        submission, cards = self.submission(manuscript), self.paper_inputs.cards
        records = await audit_words(
            self.asker.within(step), self.ctx.settings, manuscript, cards, submission, self.run_script, self.audits
        )
        self.audits = self.audits.updated(records)
        self.banned |= {key for record in records if record.name == "citation" for key in failed_keys(record)}
        return to_correct(records, submission)

    def _keep(self, manuscript: Manuscript, checked: Checked) -> None:
        self.draft = Draft(manuscript=manuscript, findings=checked.findings, readings=checked.readings)
        self.problems, self.claim_comments = checked.problems, claim_comments(checked.objections)

    async def check(self, step: str) -> None:
        """The claims and the audits, with nothing corrected."""
        paper_inputs, manuscript = self.paper_inputs, self.manuscript
        claims = paper_inputs.claim_check.run(
            parts_of(manuscript, paper_inputs.registry), self.draft.readings, step=f"{step}/claims"
        )
        checked, _ = await both(claims, self._audit(manuscript, f"{step}/audits"))
        self._keep(manuscript, checked)

    async def settle(self, step: str) -> list[Change]:
        paper_inputs = self.paper_inputs
        done = await corrected(
            replace(paper_inputs.claim_check, asker=paper_inputs.asker.within(step)),
            self.manuscript,
            self.draft.readings,
            {"results": paper_inputs.material.get("results")},
            self.examine,
            lambda manuscript, name: self._audit(manuscript, f"{step}/{name}"),
        )
        parts = parts_of(done.manuscript, paper_inputs.registry)
        cited = {key for part in parts for key in citations(part.text)}
        kept = [paper for paper in done.manuscript.bibliography if paper.key in cited or paper.key not in self.banned]
        self._keep(done.manuscript.model_copy(update={"bibliography": kept}), done.checked)
        locked = {key for part in parts if part.locked for key in citations(part.text)} & self.banned
        reasons = [done.reason_to_pause, *failed_captions(self.audits, self.manuscript)]
        if locked:
            reasons.append(f"A locked section cites {', '.join(sorted(locked))}, which failed the citation audit.")
        self.reasons_to_pause = list(filter(None, reasons))
        if open_proofs := unrepaired(self.audits.get("proof")):
            self.ctx.note(open_proofs)
        return done.changes

    def finished(self, first: Evidence | None) -> Draft:
        """With a disclosure of what was measured since `first`."""
        disclosure = disclosure_after_review(self.manuscript.disclosure, first, self.further.evidence)
        return self.draft.model_copy(
            update={"manuscript": self.manuscript.model_copy(update={"disclosure": disclosure})}
        )
