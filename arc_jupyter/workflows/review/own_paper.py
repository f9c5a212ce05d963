"""A user's own Markdown or LaTeX files under review."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from rapidfuzz.fuzz import ratio

from arc_jupyter.assurance.claim_check import check_document
from arc_jupyter.assurance.paper_audit import contradiction
from arc_jupyter.assurance.proofs import check_proofs, unrepaired
from arc_jupyter.assurance.records import refreshed
from arc_jupyter.assurance.submission import Code, Submission, sentences_of
from arc_jupyter.assurance.tokens import added_numbers
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.experiment.user_code import users_code
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.waits import both
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.paper.reading.files import read_document
from arc_jupyter.paper.reading.latex_files import without_latex_comments
from arc_jupyter.pipeline.review_round.round import Answered, PaperUnderReview, to_correct
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.review import Audits, Change, Comment
from arc_jupyter.schema.writing import Finding
from arc_jupyter.skills.results_listing import briefing
from arc_jupyter.workflows.review.latex import REFERENCE, first_error, latex_value
from arc_jupyter.writing.correcting import is_due
from arc_jupyter.writing.revising import revise

_CITED = re.compile(r"\\[a-zA-Z]*cite[a-z]*\*?(?:\[[^\]]*\])*\{([^}]*)\}|(?<![\w@\\])@(\w[\w:-]*)")
_FILE_ACCESS = re.compile(r"\\(?:input|include|subfile|write|openout|openin)(?![a-z])\s*(?:\{[^}]*\})?")
_LABEL = re.compile(r"\\label\{[^{}]*\}")
_LITERAL = re.compile(r"(?<![\w.])(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?![\w.])")


@dataclass
class OwnPaper(PaperUnderReview):
    sections: Sequence[Section]
    """One for each file, under its name, the main file first."""
    audits: Audits = field(default_factory=Audits)
    readings: Sequence[Reading] = ()
    findings: Sequence[Finding] = ()
    problems: Sequence[str] = ()
    """Always empty: a false claim in the researcher's own words is a finding, and forbids nothing."""
    folder: Path = Path()
    """The paper as it was given, with its figures and styles."""
    engine: str = ""
    """The TeX program that compiles it, if one does."""
    referring: dict[str, list[str]] = field(default_factory=dict)
    """By file, the sentences that revisions offered, before their references were filled in."""

    @property
    def question(self) -> str:
        return ""

    @property
    def registry(self) -> Registry | None:
        registry = self.further.registry
        return registry.for_models() if registry else None

    @property
    def claim_comments(self) -> list[Comment]:
        unsupported = (finding for finding in self.findings if finding.verdict == "unsupported")
        return [
            Comment(id=f"claim.{number}", text=contradiction(finding), sentence=self._sentence_of(finding))
            for number, finding in enumerate(unsupported, 1)
        ]

    def submission(self) -> Submission:
        own, evidence = users_code(self.ctx.settings).files, self.further.evidence
        code = Code(evidence.project.files if evidence and evidence.project else own, {file.path for file in own})
        text = "\n\n".join(section.text for section in self.sections)
        text = without_latex_comments(text) if self.is_latex else text
        return Submission.of_text(text, self.registry, code.with_cells(evidence.notebooks if evidence else []))

    def texts(self) -> dict[str, str]:
        return _files(self.sections)

    async def check(self, step: str) -> None:
        """The claims and the proofs, with nothing corrected."""
        asker, submission = self.asker.within(step), self.submission()
        proofs, _ = await both(
            refreshed(
                self.audits.get("proof"),
                submission.hashes("paper"),
                lambda: check_proofs(asker, submission, self.run_script),
            ),
            self._read_claims(asker.within("claims")),
        )
        self.audits = self.audits.updated([proofs])

    async def _read_claims(self, asker: Asker) -> None:
        if registry := self.registry:
            self.findings, self.readings = await check_document(asker, self._document(), registry, self.readings)

    async def revise(self, comments: Sequence[Comment], step: str, can_run: str) -> Answered:
        material = {"results": briefing(registry) if (registry := self.registry) else None}
        done = await revise(
            self.asker, self.sections, comments, material, self.examine, step=step, can_run=can_run, whole=self._broken
        )
        self.sections = done.sections
        return Answered(list(comments), done.responses, done.changes, done.request)

    def _broken(self, sections: Sequence[Section]) -> list[str]:
        error = first_error(self.engine, self.folder, _files(sections)) if self.engine else ""
        return [f"With these edits the paper no longer compiles. {error}"] if error else []

    async def settle(self, step: str) -> list[Change]:
        changes: list[Change] = []
        for number in count(1):
            await self.check(f"{step}/check_{number}")
            comments = [*self.claim_comments, *to_correct(self.audits.records, self.submission())]
            if not is_due(comments, number):
                break
            if not (made := (await self.revise(comments, f"{step}/correction_{number}", "")).changes):
                break
            changes += made
        if open_proofs := unrepaired(self.audits.get("proof")):
            self.ctx.note(open_proofs)
        return changes

    def _document(self) -> ParsedPaper:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in self.texts().items():
                write_whole(Path(folder, name), text)
            return read_document(Path(folder, self.sections[0].heading))

    def _sentence_of(self, finding: Finding) -> str:
        file = next((section for section in self.sections if section.heading == finding.file), self.sections[0])
        on_line = [
            sentence.text
            for sentence in sentences_of([file])
            if 0 < finding.line - file.text.count("\n", 0, sentence.start) <= 1 + sentence.text.count("\n")
        ]
        return max(on_line, key=lambda text: ratio(text, finding.text), default="")

    def examine(self, heading: str, text: str) -> tuple[str, list[str]]:
        """The file with its references filled in. Only what the revision adds is held against it."""
        old = next(section.text for section in self.sections if section.heading == heading)
        if problems := list(_damage(old, text, self.is_latex)):
            return text, problems
        try:
            filled = REFERENCE.sub(lambda match: match[0] if match[0] in old else self._value(match[1]), text)
        except UnknownReference as error:
            return text, [str(error)]
        offered = (sentence.text for sentence in sentences_of([Section.model_construct(heading=heading, text=text)]))
        new = [sentence for sentence in offered if REFERENCE.search(sentence) and sentence not in old]
        self.referring[heading] = list(dict.fromkeys([*new, *self.referring.get(heading, ())]))
        return filled, [
            f"The number {number} is not tied to a measurement. Give a {{{{reference}}}}, or say it without a number."
            for number in added_numbers(old, REFERENCE.sub("", text), self._constants)
        ]

    @property
    def _constants(self) -> set[float]:
        """Those in the code of its analyses, such as a number of resamples. The check of claims still reads them."""
        notebooks = self.further.evidence.notebooks if self.further.evidence else []
        code = "\n".join(cell.source for notebook in notebooks for cell in notebook.cells if cell.kind == "code")
        return {float(literal) for literal in _LITERAL.findall(code)}

    @property
    def is_latex(self) -> bool:
        return self.sections[0].heading.lower().endswith(".tex")

    def _value(self, key: str) -> str:
        if self.registry is None:
            raise UnknownReference(f"There are no results, so {key} has no value.", "Say it without a number.")
        value = self.registry.resolve(key).formatted
        return latex_value(value) if self.is_latex else value


def _files(sections: Sequence[Section]) -> dict[str, str]:
    return {section.heading: f"{section.text}\n" for section in sections}


def _damage(old: str, new: str, is_latex: bool) -> Iterator[str]:
    def cited(text: str) -> set[str]:
        return {key.strip() for match in _CITED.finditer(text) for key in (match[1] or match[2] or "").split(",")}

    def balance(text: str) -> tuple[int, int]:
        return text.count("{") - text.count("}"), text.count("\\begin{") - text.count("\\end{")

    def comments(text: str) -> set[str]:
        return {text[slice(*span.span())].strip() for span in re.finditer("\0+", without_latex_comments(text, "\0"))}

    yield from (f"A revision adds no citation, such as {key}." for key in sorted(cited(new) - cited(old)))
    if not is_latex:
        return
    yield from (f"A revision keeps {label}." for label in _LABEL.findall(old) if label not in new)
    if any(comment not in old for comment in comments(new)):
        yield "A % hides the rest of its line. Write \\%, and add no comment."
    if balance(old) != balance(new):
        yield "The edits leave a brace or an environment unbalanced."
    if _FILE_ACCESS.findall(old) != _FILE_ACCESS.findall(new):
        yield "A revision keeps the commands that read or write files as they are."
