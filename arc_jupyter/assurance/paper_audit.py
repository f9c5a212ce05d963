"""The cascade's third stage: a reviewer with no context holds each sentence against the results and the code."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from arc_jupyter.assurance.integrity import CodeLine, code_for_audit, misquoted
from arc_jupyter.assurance.records import Audit, is_finished, require_scope
from arc_jupyter.assurance.submission import (
    Sentence,
    Submission,
    captions_of,
    is_about_method,
    is_quoted,
    listing,
    sentences_of,
)
from arc_jupyter.errors import reject_if
from arc_jupyter.journal.files import digest
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import AuditFinding, AuditRecord, Audits
from arc_jupyter.schema.writing import Finding
from arc_jupyter.settings import Settings

_NO_CLAIM = re.compile(r"#{1,6} .*|\{\{(?:table|figure):\S+\}\}")


class Doubt(Record):
    sentence: int
    quote: Text
    """The words at fault, copied from that sentence."""
    explanation: Text
    material: bool
    """True if a reader would be misled."""


class Overclaim(Doubt):
    kind: Literal["contradicted", "no_evidence", "overstated_scope", "unfair_comparison", "caption", "ambiguous"]


class AuditReading(Record):
    problems: list[Overclaim]
    sound: list[int]
    """Every other sentence."""


class Mismatch(Doubt):
    at: CodeLine | None
    """What the code does instead; null if it does nothing of the kind."""


class Mismatches(Record):
    mismatches: list[Mismatch]


def _invented(doubts: Sequence[Doubt], sentences: Mapping[int, Sentence], submission: Submission) -> Iterator[str]:
    for doubt in doubts:
        if doubt.sentence not in sentences or not is_quoted(
            doubt.quote, submission.shown(sentences[doubt.sentence].text)
        ):
            yield f"Sentence {doubt.sentence} does not hold the words {doubt.quote!r}."


def _finding(doubt: Doubt, kind: str, sentence: Sentence, more: str = "") -> AuditFinding:
    return AuditFinding(
        effect="fail" if doubt.material and kind != "ambiguous" else "warn",
        kind=kind,
        message=f"“{doubt.quote}”: {doubt.explanation}{more}",
        place=sentence.heading,
        quote=sentence.text,
        by="model",
    )


def paper_hashes(submission: Submission) -> dict[str, str]:
    return submission.hashes("paper", "results")


def contradiction(finding: Finding) -> str:
    if finding.kind == "value":
        return f"“{finding.text}” gives {finding.claim}, but the results give {finding.measured}."
    return f"In “{finding.text}”, the results contradict “{finding.claim}”."


def audit_numbers(submission: Submission, findings: Sequence[Finding], problems: Sequence[str] = ()) -> AuditRecord:
    """The judge's findings, and the problems that forbid printing a manuscript, as a record."""
    audit = Audit("numbers", paper_hashes(submission))
    audit.findings += [AuditFinding(effect="fail", kind="verifier", message=problem) for problem in problems]
    for found in (finding for finding in findings if finding.verdict != "supported" and finding.kind != "other_work"):
        fatal = found.verdict == "unsupported"
        if fatal and submission.has_references:
            continue  # it is among the problems
        audit.findings.append(
            AuditFinding(
                effect="fail" if fatal else "warn",
                kind=found.verdict,
                message=contradiction(found) if fatal else f"{found.claim}: {found.explanation}",
                place=f"{found.file}:{found.line}" if found.file else f"{found.section} line {found.line}".strip(),
                quote=found.text,
            )
        )
    return audit.record()


async def audit_paper(
    asker: Asker | None, settings: Settings, submission: Submission, earlier: AuditRecord | None = None
) -> AuditRecord:
    """With an `earlier` record on the same results, only the sentences that are new since then are read."""
    audit = Audit("paper", paper_hashes(submission), asker)
    if submission.registry is None:
        return audit.not_applicable("The paper has no results of its own.")
    sentences = [
        item
        for item in sentences_of([*submission.sections, *submission.captions])
        if not _NO_CLAIM.fullmatch(item.text)
    ]
    captions = {sentence.number for sentence in sentences if sentence.section >= len(submission.sections)}
    judged: set[str] = set()
    if earlier and is_finished(earlier) and earlier.inputs["results"] == audit.inputs["results"]:
        judged, present = set(earlier.examined), {sentence.text for sentence in sentences}
        audit.findings += [finding for finding in earlier.findings if finding.quote in present]
        audit.reviewers, audit.trace = set(earlier.reviewers), list(earlier.trace)
    unread = {sentence.number: sentence for sentence in sentences if digest(sentence.text) not in judged}

    def check(reply: AuditReading) -> None:
        skipped = unread.keys() - {*captions, *reply.sound, *(problem.sentence for problem in reply.problems)}
        missing = [f"Sentences {sorted(skipped)} are neither sound nor a problem."] if skipped else []
        reject_if([*missing, *_invented(reply.problems, unread, submission)])

    async def read() -> None:
        require_scope(settings, "results")
        if unread:
            material = {**submission.results, "sentences": _numbered(unread.values(), submission.shown)}
            reading = await audit.ask("paper-audit", material, AuditReading, check)
            for item in reading.problems:
                kind = "caption" if item.sentence in captions else item.kind
                audit.findings.append(_finding(item, kind, unread[item.sentence]))
        audit.examined = [digest(sentence.text) for sentence in sentences]

    return await audit.conclude(read)


def _method_sentences(submission: Submission) -> list[Sentence]:
    return [sentence for sentence in submission.sentences if is_about_method(sentence.heading)] or submission.sentences


def method_inputs(submission: Submission) -> dict[str, str]:
    return submission.hashes("results", "code") | {
        "method": digest([item.text for item in _method_sentences(submission)])
    }


async def audit_method(asker: Asker | None, settings: Settings, submission: Submission) -> AuditRecord:
    """Whether the method that the paper describes is the code that ran."""
    audit = Audit("method", method_inputs(submission), asker)
    if not submission.code.files:
        return audit.not_applicable("There is no code to compare the method with.")
    sentences = {sentence.number: sentence for sentence in _method_sentences(submission)}

    async def compare() -> None:
        files = code_for_audit(settings, submission)

        def check(reply: Mismatches) -> None:
            lines = [problem for item in reply.mismatches if item.at for problem in misquoted(item.at, files)]
            reject_if([*lines, *_invented(reply.mismatches, sentences, submission)])

        material = {
            "code": listing(files),
            "settings": submission.registry.trials.parameters()
            if submission.registry and submission.registry.trials
            else None,
            "sentences": _numbered(sentences.values(), submission.shown),
        }
        for item in (await audit.ask("method-check", material, Mismatches, check)).mismatches:
            where = f" ({item.at.file}:{item.at.line}: {item.at.code})" if item.at else ""
            audit.findings.append(_finding(item, "method_mismatch", sentences[item.sentence], where))

    return await audit.conclude(compare)


def failed_captions(audits: Audits, manuscript: Manuscript) -> list[str]:
    """Why the paper may not be printed: a caption still has the sentence that failed the audit."""
    record, captions = audits.get("paper"), {part.heading: part.text for part in captions_of(manuscript)}
    return [
        f"{finding} Edit that caption."
        for finding in (record.findings if record else [])
        if finding.effect == "fail" and finding.place in captions and finding.quote in captions[finding.place]
    ]


def _numbered(sentences: Iterable[Sentence], shown: Callable[[str], str]) -> str:
    lines, section = [], None
    for sentence in sentences:
        if sentence.section != section:
            lines.append(f"## {sentence.heading}")
            section = sentence.section
        lines.append(f"[{sentence.number}] {shown(sentence.text)}")
    return "\n".join(lines)
