"""The two kinds of paper that the loop revises: a study's manuscript, and a user's own files."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.fuzz import ratio

from arc_jupyter.assurance.claim_check import ClaimCheck, check_document
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.claims.opinions import Grounds
from arc_jupyter.assurance.documents.blocks import Document
from arc_jupyter.assurance.documents.reading import read_document
from arc_jupyter.assurance.drafts import Sources
from arc_jupyter.assurance.paper_audit import contradiction
from arc_jupyter.assurance.sentences import FORMULA, sentences_of
from arc_jupyter.assurance.work import Code, Work, with_sections
from arc_jupyter.evidence.registry import Registry, UnknownReference
from arc_jupyter.journal.files import write_whole
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.latex_text import escape
from arc_jupyter.paper.markup import MATHS_REFERENCE
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.literature import Card
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review import Comment
from arc_jupyter.schema.writing import Finding
from arc_jupyter.workflows.rebut_text import stated_numbers
from arc_jupyter.writing.correcting import claim_comments

_CITED = re.compile(r"\\[a-zA-Z]*cite[a-z]*\*?(?:\[[^\]]*\])*\{([^}]*)\}|(?<![\w@\\])@(\w[\w:-]*)")
_FILE_ACCESS = re.compile(r"\\(?:input|include|subfile|write|openout|openin)(?![a-z])\s*(?:\{[^}]*\})?")
_LATEX_SIGNS = str.maketrans({"±": r"\ensuremath{\pm}", "<": r"\ensuremath{<}", "−": "-", "×": r"\ensuremath{\times}"})


@dataclass(frozen=True)
class ClaimReport:
    readings: Sequence[Reading] = ()
    findings: Sequence[Finding] = ()
    problems: Sequence[str] = ()
    """What forbids printing a manuscript."""
    comments: Sequence[Comment] = ()
    """For the writer."""


@dataclass(frozen=True)
class StudyPaper:
    sections: Sequence[Section]
    registry: Registry | None
    manuscript: Manuscript
    cards: Sequence[Card]
    root: Path

    def work(self, code: Code) -> Work:
        return Work.of_manuscript(with_sections(self.manuscript, self.sections), self.registry, self.root, code)

    def texts(self) -> dict[str, str]:
        return {"paper.md": self.work(Code()).printed}

    async def check(
        self, ctx: StageContext, asker: Asker, code: Code, known: Sequence[Reading], step: str
    ) -> ClaimReport:
        whole = with_sections(self.manuscript, self.sections)
        trials = self.registry.trials if self.registry else None
        given = {"topic": ctx.topic, "plan": trials.plan if trials else None}
        grounds = Grounds(self.root, [*whole.tables, *whole.figures], code, given)
        check = ClaimCheck(asker, ctx.settings, self.registry, self.cards, grounds)
        checked = await check.run(parts_of(whole, self.registry), known, step=step)
        return ClaimReport(checked.readings, checked.findings, checked.problems, claim_comments(checked.objections))

    def examine(self, heading: str, text: str) -> tuple[str, list[str]]:
        exhibits = [*self.manuscript.tables, *self.manuscript.figures]
        return Sources(self.registry, self.cards, exhibits).examine(heading, text)


@dataclass(frozen=True)
class OwnPaper:
    sections: Sequence[Section]
    """One for each file, under its name, the main file first."""
    registry: Registry | None

    def work(self, code: Code) -> Work:
        return Work.of_text("\n\n".join(section.text for section in self.sections), self.registry, code)

    def texts(self) -> dict[str, str]:
        return {section.heading: f"{section.text}\n" for section in self.sections}

    async def check(
        self, ctx: StageContext, asker: Asker, code: Code, known: Sequence[Reading], step: str
    ) -> ClaimReport:
        if self.registry is None:
            return ClaimReport()
        findings, readings = await check_document(asker.within(step), self._document(), self.registry, known)
        unsupported = (finding for finding in findings if finding.verdict == "unsupported")
        comments = [
            Comment(id=f"claim.{number}", text=contradiction(finding), sentence=self._sentence_of(finding))
            for number, finding in enumerate(unsupported, 1)
        ]
        return ClaimReport(readings, findings, comments=comments)

    def _document(self) -> Document:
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
        if problems := list(_damage(old, text, self._is_latex)):
            return text, problems
        try:
            filled = MATHS_REFERENCE.sub(lambda match: match[0] if match[0] in old else self._value(match[1]), text)
        except UnknownReference as error:
            return text, [str(error)]
        return filled, [
            f"The number {number} is not tied to a measurement. Give a {{{{reference}}}}, or say it without a number."
            for number in _added_numbers(old, MATHS_REFERENCE.sub("", text))
        ]

    @property
    def _is_latex(self) -> bool:
        return self.sections[0].heading.lower().endswith(".tex")

    def _value(self, key: str) -> str:
        if self.registry is None:
            raise UnknownReference(f"There are no results, so {key} has no value.", "Say it without a number.")
        value = self.registry.resolve(key).formatted
        return escape(value).translate(_LATEX_SIGNS) if self._is_latex else value


Paper = StudyPaper | OwnPaper


def _added_numbers(old: str, new: str) -> list[str]:
    """A result may not be repeated unchecked. A count that the paper has may, and a formula may hold single digits."""

    def stated(text: str) -> list[str]:
        spared = re.sub(FORMULA, lambda m: re.sub(r"(?<![\d.])\d(?![\d\\%]|\.\d)", " ", m[0]), text, flags=re.DOTALL)
        return [numeral.text for numeral in stated_numbers(spared)]

    counts = {numeral.text for numeral in stated_numbers(old) if numeral.step >= 1 and not numeral.percent}
    return [number for number in Counter(stated(new)) - Counter(stated(old)) if number not in counts]


def _damage(old: str, new: str, is_latex: bool) -> Iterator[str]:
    def cited(text: str) -> set[str]:
        return {key.strip() for match in _CITED.finditer(text) for key in (match[1] or match[2] or "").split(",")}

    def balance(text: str) -> tuple[int, int]:
        return text.count("{") - text.count("}"), text.count("\\begin{") - text.count("\\end{")

    yield from (f"A revision adds no citation, such as {key}." for key in sorted(cited(new) - cited(old)))
    if is_latex and balance(old) != balance(new):
        yield "The edits leave a brace or an environment unbalanced."
    if is_latex and _FILE_ACCESS.findall(old) != _FILE_ACCESS.findall(new):
        yield "A revision keeps the commands that read or write files as they are."
