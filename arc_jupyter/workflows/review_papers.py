"""The two kinds of paper that the loop revises: a study's manuscript, and a user's own files."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rapidfuzz.fuzz import ratio

from arc_jupyter.assurance.checker import Checker
from arc_jupyter.assurance.documents.reading import read_document
from arc_jupyter.assurance.drafts import Sources
from arc_jupyter.assurance.sentences import FORMULA, sentences_of
from arc_jupyter.assurance.verifier import verify_manuscript
from arc_jupyter.assurance.work import Code, Work, with_sections
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Registry, UnknownReference
from arc_jupyter.journal.files import write_whole
from arc_jupyter.paper.latex_text import escape
from arc_jupyter.paper.markup import MATHS_REFERENCE
from arc_jupyter.schema.literature import Card
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Finding
from arc_jupyter.workflows.rebut_text import numerals

_CITED = re.compile(r"\\[a-zA-Z]*cite[a-z]*\*?(?:\[[^\]]*\])*\{([^}]*)\}|(?<![\w@\\])@(\w[\w:-]*)")
_FILE_ACCESS = re.compile(r"\\(?:input|include|subfile|write|openout|openin)(?![a-z])\s*(?:\{[^}]*\})?")
_LATEX_SIGNS = str.maketrans({"±": r"\ensuremath{\pm}", "<": r"\ensuremath{<}", "−": "-", "×": r"\ensuremath{\times}"})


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

    def checked(self) -> tuple[list[Finding], list[str]]:
        whole = with_sections(self.manuscript, self.sections)
        draft, problems = verify_manuscript(whole, self.registry, self.cards)
        return draft.findings, problems

    def objections(self) -> Iterator[tuple[str, str]]:
        """What does not verify, and the sentence that must change if it is known."""
        return ((problem, "") for problem in self.checked()[1])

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

    def checked(self) -> tuple[list[Finding], list[str]]:
        if self.registry is None:
            return [], []
        with tempfile.TemporaryDirectory() as folder:
            for name, text in self.texts().items():
                write_whole(Path(folder, name), text)
            return Checker(
                read_document(Path(folder, self.sections[0].heading)), self.registry.required_trials
            ).findings(), []

    def objections(self) -> Iterator[tuple[str, str]]:
        for finding in self.checked()[0]:
            if finding.verdict == "unsupported":
                yield _contradiction(finding), self._sentence_of(finding)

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
            changed = [s.model_copy(update={"text": filled}) if s.heading == heading else s for s in self.sections]
            findings = replace(self, sections=changed).checked()[0]
        except (UnknownReference, BadInput) as error:
            return text, [str(error)]
        before = {(finding.text, finding.claim) for finding in self.checked()[0]}
        fresh = [finding for finding in findings if (finding.text, finding.claim) not in before]
        problems = [_contradiction(finding) for finding in fresh if finding.verdict == "unsupported"]
        supported = {number for item in fresh if item.verdict == "supported" for number in numerals(item.claim)}
        return filled, problems + [
            f"The number {number} is not tied to a measurement. Give a {{{{reference}}}}, or say it without a number."
            for number in _added_numbers(old, MATHS_REFERENCE.sub("", text))
            if number not in supported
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


def _contradiction(finding: Finding) -> str:
    return f"“{finding.text}” says that {finding.claim}, but the results give {finding.measured}."


def _added_numbers(old: str, new: str) -> list[str]:
    """A result may not be repeated unchecked. A count that the paper has may, and a formula may hold single digits."""

    def stated(text: str) -> list[str]:
        spared = re.sub(FORMULA, lambda m: re.sub(r"(?<![\d.])\d(?![\d\\%]|\.\d)", " ", m[0]), text, flags=re.DOTALL)
        return numerals(re.sub(r"(?<![\d.])(\d+) ?\\?%", r"\1.0", spared))

    known = set(numerals(old))
    added = Counter(stated(new)) - Counter(stated(old))
    return [number for number in added if "." in number or number not in known]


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
