"""A verdict on some words of a passage that needed no query."""

from dataclasses import dataclass
from typing import Literal

from arc_jupyter.assurance.claims.passages import BOLD_MARK, Passage
from arc_jupyter.assurance.documents.blocks import Document
from arc_jupyter.schema.writing import Finding


@dataclass(frozen=True)
class Remark:
    passage: Passage
    span: range
    kind: str
    explanation: str
    computed: str = ""
    verdict: Literal["supported", "unsupported", "unverifiable"] = "unsupported"

    def finding(self, document: Document) -> Finding:
        file, line = document.locate(self.passage.printed.origins[self.span.start])
        return Finding(
            file=file,
            line=line,
            section=self.passage.heading,
            text=self.passage.text.replace(BOLD_MARK, ""),
            verdict=self.verdict,
            kind=self.kind,
            claim=self.passage.text[self.span.start : self.span.stop],
            measured=self.computed,
            explanation=self.explanation,
        )
