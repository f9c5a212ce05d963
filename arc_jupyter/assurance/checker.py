"""Checks a paper's claims against a registry. No model is involved."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from arc_jupyter.assurance.claims import explain
from arc_jupyter.assurance.claims.anchors import anchor, anchored
from arc_jupyter.assurance.claims.binding import Binder
from arc_jupyter.assurance.claims.claim import Claim
from arc_jupyter.assurance.claims.comparisons import comparison_claims
from arc_jupyter.assurance.claims.doubts import with_doubts, with_other_subjects
from arc_jupyter.assurance.claims.grammar import number_claims
from arc_jupyter.assurance.claims.judge import Ruling, judge
from arc_jupyter.assurance.claims.lexicon import OURSELVES
from arc_jupyter.assurance.claims.measurements import TESTS, Measurements
from arc_jupyter.assurance.claims.numbers import Numbers
from arc_jupyter.assurance.claims.orderings import order_claims
from arc_jupyter.assurance.claims.phrases import join_phrases
from arc_jupyter.assurance.claims.rosters import roster_claims
from arc_jupyter.assurance.claims.ruling_out import rule_out
from arc_jupyter.assurance.claims.scopes import is_placed_elsewhere
from arc_jupyter.assurance.claims.second_look import second_look
from arc_jupyter.assurance.claims.sentence import Context, Sentence
from arc_jupyter.assurance.claims.settings import Settings
from arc_jupyter.assurance.claims.strangers import has_unknown_subject
from arc_jupyter.assurance.claims.survey import Survey
from arc_jupyter.assurance.claims.tables import TableReader
from arc_jupyter.assurance.claims.tokens import ROLES, Role, Token, sentences, tokenize
from arc_jupyter.assurance.claims.vocabulary import Vocabulary
from arc_jupyter.assurance.documents.blocks import Document, Heading, Paragraph, Table, Traced, plain
from arc_jupyter.assurance.documents.reading import read_document, read_markdown
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.writing import Finding

_STATES_RESULT = re.compile(r"\d ?%|\w\w \d+\.\d\d")
_PREDICTS = re.compile(r"[\d. ]*(hypotheses|predictions|related work|prior work|future work)\.?", re.IGNORECASE)
_REVIEWS = re.compile(r"related|prior", re.IGNORECASE)
_GENERAL_HEADING = re.compile(r"abstract|intro|result|experiment|discuss|conclu|summar|overall|analys", re.IGNORECASE)
_BACKGROUND = re.compile(r"introduction|background|motivation", re.IGNORECASE)
_MEASURED = ("value", "spread", "interval", "setting")
_OF_OTHERS = ("setting", "condition")
"""In an introduction, these are other people's unless the sentence says "we"."""
_UNATTRIBUTED = "The text does not tie this to one measured condition, dataset and metric, or to a setting."


@dataclass(frozen=True)
class Checked:
    """A claim in its place, with its verdict."""

    claim: Claim
    ruling: Ruling
    passage: Traced
    """The text that the claim's token points into."""
    quote: str
    headings: tuple[str, ...]
    sentence: Sentence | None = None
    """None in a table."""
    in_exhibit: bool = False

    @property
    def origin(self) -> int:
        return self.passage.origins[self.claim.token.start]


def check_file(path: Path, registry: Trials) -> list[Finding]:
    return Checker(read_document(path), registry).findings()


def check_markdown(text: str, registry: Trials) -> list[Finding]:
    return Checker(read_markdown(text), registry).findings()


class Checker:
    """Reads one document. `tests` are those that may stand behind a bare "significant"."""

    def __init__(self, document: Document, registry: Trials, tests: tuple[str, ...] = TESTS) -> None:
        self.document = document
        self.registry = registry
        self.measurements = Measurements(registry)
        self._tests = tests
        self._vocabulary = Vocabulary(registry)
        self._settings = Settings(registry)
        self._headings: list[tuple[Heading, dict[Role, list[str]]]] = []
        self._survey = Survey(document, self._vocabulary, self.measurements)
        self._context = Context(spreads=self._survey.spreads, ours=self._vocabulary.ours)

    def findings(self) -> list[Finding]:
        return [self.finding(checked) for checked in self.check()]

    def check(self) -> Iterator[Checked]:
        for block in self.document.blocks:
            if isinstance(block, Heading):
                self._enter(block)
                if _STATES_RESULT.search(block.text.text):
                    yield from self._paragraph(Paragraph(block.text))
            elif isinstance(block, Table):
                yield from self._table(block)
            else:
                self._place_by_numbers(block)
                yield from self._paragraph(block)

    def _titles(self) -> tuple[str, ...]:
        return tuple(plain(heading.text.text) for heading, _ in self._headings)

    def _enter(self, heading: Heading) -> None:
        tokens = self._survey.marked[heading.text.text]
        outer = [entry for entry in self._headings if entry[0].level < heading.level]
        # A paper's title names its subject, not the scope of each sentence.
        is_title = not self._headings and heading.level <= 1
        self._headings = [*outer, (heading, {} if is_title else _names_in(tokens))]
        names = {role: found for _, named in self._headings for role, found in named.items()}
        self._context = Context(heading=names, spreads=self._context.spreads, ours=self._context.ours)

    def _place_by_numbers(self, paragraph: Paragraph) -> None:
        """ "German–English" heads the dataset de_en, if most numbers under it were measured there and only there."""
        context, tokens = self._context, self._survey.marked[paragraph.text.text]
        if len(self.registry.datasets) < 2 or not self._headings or _GENERAL_HEADING.search(self._titles()[-1]):
            return
        if context.heading.get("dataset") or "dataset" in context.recent or any(t.kind == "dataset" for t in tokens):
            return
        if sum(bool(token.quantity and token.quantity.digits > 2) for token in tokens) < 2:
            return
        places = Counter(
            each.ruling.reading.dataset
            for each in self._paragraph(paragraph)
            if each.ruling.verdict == "supported" and each.claim.kind == "value" and each.ruling.reading
        )
        self._context = context
        for name, count in places.most_common(1):
            if name in self.registry.datasets and count >= max(2, 2 * places.total() / 3):
                self._context = replace(context, heading={**context.heading, "dataset": [name]})

    def _paragraph(self, paragraph: Paragraph) -> Iterator[Checked]:
        text = paragraph.text
        for tokens in sentences(self._survey.marked[text.text]):
            sentence = Sentence(join_phrases(tokens), self._context)
            quote = plain(text.text[tokens[0].start : tokens[-1].end])
            claims = self._claims(sentence)
            if any(map(_PREDICTS.fullmatch, self._titles()[-1:])):
                claims = [replace(claim, certain=claim.certain and claim.kind in _MEASURED) for claim in claims]
                if _REVIEWS.search(self._titles()[-1]) and sentence.tells_history:
                    claims = [replace(claim, certain=False) for claim in claims]
            elif any(map(_BACKGROUND.search, self._titles()[-1:])) and not sentence.words & OURSELVES:
                claims = [replace(claim, certain=claim.certain and claim.kind not in _OF_OTHERS) for claim in claims]
            ruled = _rulings(claims, self.measurements)
            for claim, ruling in ruled:
                if ruling.verdict == "supported" or claim.certain or not claim.token.spelled:
                    yield Checked(claim, ruling, text, quote, self._titles(), sentence, paragraph.caption)
            self._remember(sentence)
            self._settle(sentence, ruled)
            stated = [bound for claim in claims if (bound := claim.bindings.get("metric")) and bound.stated]
            reporting = sentence.tells_history or (self._context.reporting and not sentence.mentions("condition"))
            reporting = reporting and not sentence.words & OURSELVES
            self._context = replace(self._context, measured=stated[-1].names if stated else [], reporting=reporting)
        if text.text.strip() and not text.text.rstrip().endswith(":"):
            self._context = replace(self._context, fresh=set(), reporting=False)

    def _claims(self, sentence: Sentence) -> list[Claim]:
        if not sentence.tokens or not self.registry.metrics:
            return [Claim("value", sentence[index]) for index in sentence.numbers]
        binder = Binder(sentence, self.registry, self._survey.unnamed, self._survey.uses)
        numbers = Numbers(binder, self._settings)
        claims = list(number_claims(numbers))
        claims += [*comparison_claims(binder, numbers.counted, self._tests), *order_claims(binder)]
        claims += roster_claims(binder)
        claims = [with_other_subjects(claim, sentence) for claim in claims]
        claims = [rule_out(claim, binder, self.measurements) for claim in with_doubts(sentence, claims)]
        return [second_look(claim, binder, self._settings, self.measurements) for claim in claims]

    def _remember(self, sentence: Sentence) -> None:
        context, names = self._context, _names_in(sentence.tokens)
        if is_placed_elsewhere(sentence) and not context.heading.get("dataset"):
            context = self._context = replace(context, fresh=context.fresh - {"dataset"})
        if not names or sentence.is_cited(len(sentence.tokens) - 1):
            return
        conditions = sorted(sentence.mentions("condition"), key=sentence.references.__contains__)
        if conditions:
            earlier = context.recent.get("condition", [])[:1] * sentence.has({"it", "its"}, range(conditions[0]))
            names["condition"] = list(dict.fromkeys([*earlier, *sentence.names(conditions)]))
        compared = names.get("condition", [])
        pair = tuple(compared) if len(compared) > 1 or not set(compared) <= set(context.pair) else context.pair
        if conditions:
            context = replace(context, subjects=tuple(sentence.names(set(conditions) - sentence.references)))
        self._context = replace(context, recent=context.recent | names, fresh=context.fresh | set(names), pair=pair)

    def _settle(self, sentence: Sentence, ruled: list[tuple[Claim, Ruling]]) -> None:
        """The next sentence may point back at what this one's numbers matched, but not past a subject unknown to us."""
        context = self._context
        compared = {
            (r.condition, r.against) for claim, _ in ruled if claim.certain for r in claim.readings if r.against
        }
        if len(compared) == 1 and len(sentence.mentions("condition")) == 1:
            context = self._context = replace(context, pair=compared.pop())
        found = list(filter(None, (anchor(claim, ruling, self.measurements) for claim, ruling in ruled)))
        named = [each for each in sentence.mentions("condition") if each not in sentence.references]
        if found:
            known = found[0]
            pair = tuple(dict.fromkeys(name for each in found for name in (each.condition, each.against) if name))
            names: dict[Role, list[str]] = {} if sentence.mentions("metric") else {"metric": [known.metric]}
            unmarked = known.condition not in sentence.names(sentence.references) and (
                sentence.references or not known.against
            )
            if not named and unmarked and not sentence.words & {"it", "its"}:
                names["condition"] = [known.condition]
                context = replace(context, subjects=(known.condition,))
            self._context = replace(
                context,
                recent=context.recent | names,
                fresh=context.fresh | set(names),
                pair=pair if len(pair) == 2 else context.pair,
            )
        elif not named and has_unknown_subject(sentence):
            self._context = replace(context, recent=context.recent | {"condition": []}, pair=())

    def _table(self, table: Table) -> Iterator[Checked]:
        def as_prose(heads: Traced, cell: Traced) -> list[Claim]:
            tokens = join_phrases(self._vocabulary.mark(tokenize(heads.text + cell.text)))
            claims = self._claims(Sentence(tokens, Context(heading=self._context.heading)))
            shift = len(heads.text)
            return [
                replace(claim, token=replace(claim.token, start=claim.token.start - shift, end=claim.token.end - shift))
                for claim in claims
                if claim.token.start >= shift
            ]

        for cell, claim in TableReader(table, self._vocabulary, self.measurements, self._context).claims(as_prose):
            quote = f"{', '.join(filter(None, map(plain, reversed(cell.heads))))}: {plain(cell.text.text)}"
            yield Checked(claim, judge(claim, self.measurements), cell.text, quote, self._titles(), in_exhibit=True)

    def finding(self, checked: Checked) -> Finding:
        claim, ruling = checked.claim, checked.ruling
        file, line = self.document.locate(checked.origin)
        said, measured, explanation = claim.token.text, "", _UNATTRIBUTED
        if claim.kind == "cited" and ruling.verdict != "supported":
            explanation = "This is attributed to other work."
        elif ruling.reading and ruling.verdict != "unverifiable":
            reading, quantity = ruling.reading, claim.token.quantity
            said = explain.describe(reading, self.measurements)
            if quantity and reading.statistic != "ran":
                printed = checked.passage.text[claim.token.start : claim.token.end]
                said = plain(f"{said} is {quantity.bound} {printed}")
            measured = explain.measured(reading, quantity, self.measurements)
            explanation = (
                explain.likely_slip(reading, quantity, self.measurements) if ruling.verdict == "unsupported" else ""
            )
        return Finding(
            line=line,
            text=checked.quote,
            verdict=ruling.verdict,
            kind=claim.kind,
            claim=said,
            measured=measured,
            explanation=explanation,
            section=checked.headings[-1] if checked.headings else "",
            file=file,
        )


def _rulings(claims: list[Claim], measurements: Measurements) -> list[tuple[Claim, Ruling]]:
    """Another setting with another result, as in "with 100 trees A scores 0.8", tells of another experiment."""
    ruled = list(anchored(claims, measurements))
    if {"setting", "value"} <= {claim.kind for claim, ruling in ruled if ruling.verdict == "unsupported"}:
        return [(doubted := replace(claim, certain=False), judge(doubted, measurements)) for claim in claims]
    return ruled


def _names_in(tokens: list[Token]) -> dict[Role, list[str]]:
    found = {role: list(dict.fromkeys(token.name for token in tokens if token.kind == role)) for role in ROLES}
    return {role: names for role, names in found.items() if names}
