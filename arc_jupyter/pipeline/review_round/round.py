"""The round: reviews side by side; then what they ask for is run, and the paper is revised, edited and audited."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from arc_jupyter.assurance.citation_record import audit_cited, citation_inputs, failed_keys
from arc_jupyter.assurance.paper_audit import audit_method, audit_paper, method_inputs, paper_hashes
from arc_jupyter.assurance.proofs import RunScript, check_proofs
from arc_jupyter.assurance.records import is_current, refreshed
from arc_jupyter.assurance.reviewer import contest, executors_of, review
from arc_jupyter.assurance.submission import Submission, sentences_of
from arc_jupyter.journal.history import History
from arc_jupyter.journal.waits import together
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.markup import citations
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.review_round.further_work import FurtherWork, Requests
from arc_jupyter.sandbox.backend import Finished
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import AuditRecord, Audits, Change, Comment, Response, Review
from arc_jupyter.settings import Settings
from arc_jupyter.writing.revising import audit_comments

_REPORT = (
    "Read these results as evidence on the question. Where they change or explain a finding, rewrite that passage, "
    "and the title, abstract and conclusion with it. Where they confirm one, a clause will do."
)
_NOT_RUN = "Never say that it was done. Where it matters, state it as a limitation."


@dataclass
class Answered:
    comments: list[Comment] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    request: str = ""
    """An analysis that the author wants before revising."""
    further_work: str = ""
    """What came of the run that was asked for."""
    measured: bool = False


@dataclass
class PaperUnderReview(ABC):
    """A paper and its evidence, both of which change from round to round."""

    ctx: StageContext
    further: FurtherWork

    @property
    def asker(self) -> Asker:
        registry = self.further.registry
        return self.ctx.asker.seeing(registry.fingerprint()) if registry else self.ctx.asker

    @property
    def executors(self) -> Collection[str]:
        """Until a model has written, the one that is set to."""
        return executors_of(History(self.ctx.root)) or {self.ctx.settings.executor.partition(":")[2]}

    @property
    def question(self) -> str:
        """What the paper set out to answer, where that is known."""
        return self.ctx.topic

    async def run_script(self, source: str, seconds: float) -> Finished:
        async with self.ctx.open_experiment() as context:
            return await context.sandbox.run_script(source, seconds)

    @abstractmethod
    def submission(self) -> Submission:
        """What reviewers and audits may read."""

    def pictures(self) -> Mapping[str, bytes]:
        return {}

    @abstractmethod
    async def revise(self, comments: Sequence[Comment], step: str, can_run: str) -> Answered:
        """With `can_run`, the author may ask for an analysis in place of revising."""

    async def edit(self, step: str) -> list[Change]:
        """The last pass for clarity. A researcher's own paper keeps its style."""
        return []

    @abstractmethod
    async def settle(self, step: str) -> list[Change]:
        """Check the claims, run the audits, and have what fails corrected, for a bounded number of times."""


async def hear(paper: PaperUnderReview, step: str, focus: str = "", *, as_reader: bool = False) -> Review:
    """A fresh review. `as_reader` shows the paper and its figures alone, unless the user asked for a wider scope."""
    settings, submission, asker = paper.ctx.settings, paper.submission(), paper.asker
    if as_reader and settings.review_scope == "artifacts":
        settings = settings.model_copy(update={"review_scope": "document"})
    given = await review(
        asker,
        settings,
        submission,
        paper.executors,
        step=step,
        focus=focus,
        question=paper.question,
        pictures=paper.pictures(),
        can_run=paper.further.can_run,
    )
    return await contest(asker, settings, submission, given, step=step)


def requests_of(reviews: Sequence[Review], most: int) -> Requests:
    """Those of the `most` gravest weaknesses of each review. Minor ones alone are not worth a run."""
    asking = [item for given in reviews for item in given.open_weaknesses[:most] if item.request]
    if all(item.severity == "minor" for item in asking):
        return Requests()
    return Requests(
        analyses=[f"{item.problem} {item.analysis}" for item in asking if item.analysis],
        experiments=[item.experiment for item in asking if item.experiment],
    )


async def answer(paper: PaperUnderReview, comments: Sequence[Comment], requests: Requests, step: str) -> Answered:
    """One run at most is made, for the reviewers or else for the author."""
    if not requests:
        done = await paper.revise(comments, f"{step}/revision", paper.further.can_run)
        requests = Requests([done.request] if done.request else [])
    if requests:
        measured = await paper.further.run(step, requests, paper.submission().printed)
        paper.ctx.note(measured.account)
        told = Comment(id=f"{step}.run", text=f"{measured.account} {_REPORT if measured.is_new else _NOT_RUN}")
        name = "revision_with_results" if measured.is_new else "revision_without_results"
        done = await paper.revise([*comments, told], f"{step}/{name}", "")
        done.further_work, done.measured = measured.account, measured.is_new
    done.changes += await paper.edit(f"{step}/editing")
    done.changes += await paper.settle(step)
    return done


async def audit_words(
    asker: Asker,
    settings: Settings,
    manuscript: Manuscript,
    cards: Cards | None,
    submission: Submission,
    run_script: RunScript,
    earlier: Audits,
) -> list[AuditRecord]:
    """Side by side. A record that is still current is kept, and the paper audit reads only what is new."""

    async def cited() -> AuditRecord:
        """Offline, a second look would find the references unchecked again."""
        record, inputs = earlier.get("citation"), citation_inputs(manuscript)
        if record and settings.offline and record.reason == "unchecked" and is_current(record, inputs):
            return record
        return await refreshed(record, inputs, lambda: audit_cited(asker, settings, manuscript, cards))

    def audited(name: str, inputs: dict[str, str], run: Callable[[], Awaitable[AuditRecord]]) -> Awaitable[AuditRecord]:
        return refreshed(earlier.get(name), inputs, run)

    known = None if settings.for_submission else earlier.get("paper")
    audits = [audited("paper", paper_hashes(submission), lambda: audit_paper(asker, settings, submission, known))]
    # The check of claims holds the method against the code. A submission gets a second, independent reading.
    if settings.for_submission:
        audits.append(audited("method", method_inputs(submission), lambda: audit_method(asker, settings, submission)))
    proofs = audited("proof", submission.hashes("paper"), lambda: check_proofs(asker, submission, run_script))
    return await together([*audits, cited(), proofs])


def _citation_comments(record: AuditRecord, submission: Submission) -> Iterator[Comment]:
    """One for each sentence that rests on a citation that failed."""
    failed = {finding.place: finding.message for finding in record.findings if finding.place in failed_keys(record)}
    sentences = sentences_of([*submission.sections, *submission.captions])
    dependent = [(item, key) for item in sentences for key in citations(item.text) if key in failed]
    for number, (sentence, key) in enumerate(dependent, 1):
        yield Comment(
            id=f"citation.{number}", text=f"Do not cite {key} anywhere. {failed[key]}", sentence=sentence.text
        )


def to_correct(records: Sequence[AuditRecord], submission: Submission) -> list[Comment]:
    """Warnings alone are not worth a correction, so they go along only with their audit's failures."""
    return [
        comment
        for record in records
        if record.state == "FAIL"
        for comment in (_citation_comments(record, submission) if record.name == "citation" else audit_comments(record))
    ]
