"""What may not be printed in a paper of ours, given its stored readings. No model is asked."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from arc_jupyter.assurance.claims.catalogue import tables_of
from arc_jupyter.assurance.claims.manuscripts import HEADING, parts_of, printed_passages
from arc_jupyter.assurance.claims.passages import Passage
from arc_jupyter.assurance.claims.verdicts import Judge, Judged, judged, unread
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Finding

_LONGEST_QUOTE = 240


@dataclass(frozen=True)
class Objection:
    passage: Passage
    reason: str
    is_false: bool = True
    """Otherwise it could not be read, and may be true."""
    query: str = ""

    def __str__(self) -> str:
        return f"{self.passage.heading} (“{self.passage.text[:_LONGEST_QUOTE]}”): {self.reason}"


@dataclass(frozen=True)
class Checked:
    readings: list[Reading]
    findings: list[Finding]
    objections: list[Objection]
    unread: list[Passage]

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.objections)))

    @property
    def unread_note(self) -> str:
        """Empty if every sentence was read."""
        headings = ", ".join(dict.fromkeys("a heading" if at.heading == HEADING else at.heading for at in self.unread))
        note = (
            f"{len(self.unread)} sentences are unread, so only their references were checked. They are in: {headings}."
        )
        return note if self.unread else ""


def judge_manuscript(manuscript: Manuscript, readings: Sequence[Reading], registry: Registry | None) -> Checked:
    return judge_parts(parts_of(manuscript, registry), readings, registry)


def judge_parts(parts: Sequence[Section], readings: Sequence[Reading], registry: Registry | None) -> Checked:
    with Judge(tables_of(registry)) as judge:
        return checked(*printed_passages(parts, registry), readings, judge)


def by_author(readings: Sequence[Reading], passages: Sequence[Passage], typed: Collection[str]) -> list[Reading]:
    """The same readings, with those of the sentences that a person typed marked as theirs."""
    own = {passage.key for passage in passages if passage.source in typed}
    return [each.model_copy(update={"by_author": True}) if each.passage in own else each for each in readings]


def checked(document: ParsedPaper, passages: Sequence[Passage], readings: Sequence[Reading], judge: Judge) -> Checked:
    by_key = {reading.passage: reading for reading in readings}
    claims = list(judged(passages, readings, judge))
    objections = [objection for claim in claims for objection in _objections(claim, by_key[claim.passage.key])]
    objections = [each for each in objections if each.is_false or not by_key[each.passage.key].by_author]
    findings = [_finding(claim, by_key[claim.passage.key], document) for claim in claims if claim.is_claim]
    read = [passage for passage in passages if passage.key in by_key]
    for passage in read:
        if (opinion := by_key[passage.key].opinion) and opinion.objection and not by_key[passage.key].by_author:
            objections.append(Objection(passage, opinion.objection))
            findings.append(
                passage.finding(document, 0, verdict="unsupported", kind="opinion", explanation=opinion.objection)
            )
    objections.sort(key=lambda objection: objection.passage.number)
    return Checked([by_key[passage.key] for passage in read], findings, objections, unread(passages, readings))


def _finding(claim: Judged, reading: Reading, document: ParsedPaper) -> Finding:
    finding = claim.finding(document)
    if (
        finding.verdict == "unverifiable"
        and is_for_opinion(claim)
        and reading.opinion
        and not reading.opinion.objection
    ):
        explanation = "No query settles it. A model held it against the results, the code and the figures."
        return finding.model_copy(update={"verdict": "supported", "explanation": explanation})
    return finding


def is_for_opinion(claim: Judged) -> bool:
    """It was read, and no query settles it. A typed number that a query contradicts gets no second chance."""
    if claim.verdict.verdict != "unverifiable":
        return False
    if claim.reference.startswith("setting.") and not claim.claim.aside:
        return True  # a list of levels is one text in the table of settings
    if claim.claim.aside and not claim.claim.queries:
        return claim.claim.aside in ("method", "figure", "no_data", "other_test")
    return claim.verdict.outcome is not None and (claim.numeral is None or bool(claim.reference))


def _objections(claim: Judged, reading: Reading) -> Iterator[Objection]:
    passage, verdict = claim.passage, claim.verdict
    quote = claim.numeral.text if claim.numeral else f"“{claim.claim.quote}”"
    query = verdict.outcome.query.sql if verdict.outcome else ""
    if verdict.verdict == "unsupported" and claim.reference:
        reason = (
            f"{{{{{claim.reference}}}}} prints {quote}, but the words around it describe a value of {claim.measured}. "
            "Use the key of what they describe, or say what this key is."
        )
        yield Objection(passage, reason, query=query)
    elif verdict.verdict == "unsupported" and claim.numeral:
        yield Objection(
            passage, f"It gives {quote}, but the results give {claim.measured}. Use a reference.", query=query
        )
    elif verdict.verdict == "unsupported":
        yield Objection(passage, f"The results contradict {quote}. Say what they show.", query=query)
    elif verdict.verdict == "unverifiable" and not _is_settled_otherwise(claim, reading):
        reason = f"{quote} could not be checked. {verdict.explanation} Say which result it is, with a reference."
        yield Objection(passage, reason, is_false=False, query=query)


def _is_settled_otherwise(claim: Judged, reading: Reading) -> bool:
    set_aside = claim.claim.aside is not None and not claim.claim.queries
    return set_aside or (is_for_opinion(claim) and reading.opinion is not None)
