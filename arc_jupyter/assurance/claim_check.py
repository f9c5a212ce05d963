"""The check of claims in text that we print: a reader translates, code judges, and a second model sees the rest."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic_core import to_jsonable_python

from arc_jupyter.assurance.claims.catalogue import names_in, notes_on, tables_of
from arc_jupyter.assurance.claims.manuscripts import placed_by_name, printed_passages
from arc_jupyter.assurance.claims.objections import Checked, by_author, checked, is_for_opinion
from arc_jupyter.assurance.claims.passages import Passage, passages_of, shown
from arc_jupyter.assurance.claims.reader import Reader
from arc_jupyter.assurance.claims.verdicts import Judge, Judged, judged, unread, unread_numbers
from arc_jupyter.assurance.submission import CAPTION, Code, is_about_method, listing, scope_of, sentences_of
from arc_jupyter.errors import StageFailed, Unacceptable
from arc_jupyter.evidence.numerals import Numeral, numerals
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.backend import ImagesRefused
from arc_jupyter.models.specs import reviewer_may_read_own_code
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.privacy.code import shareable_files
from arc_jupyter.privacy.consent import DataConsent, data_consent
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.calls import Role
from arc_jupyter.schema.claims import Opinion, Reading
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Card
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.writing import Finding
from arc_jupyter.settings import Settings
from arc_jupyter.skills.results_listing import results_excerpt

_REPORTS_RESULTS = re.compile(r"abstract|result|experiment|evaluation|ablation", re.IGNORECASE)


class Fault(Record):
    sentence: int
    explanation: Text


class Faults(Record):
    faults: list[Fault]
    sound: list[int]


@dataclass(frozen=True)
class ClaimContext:
    """What sentences are held against, beside the results."""

    root: Path
    exhibits: Sequence[TableSpec | FigureSpec] = ()
    code: Code = field(default_factory=Code)
    given: Mapping[str, object] = field(default_factory=dict)
    """The question, the hypotheses and the plan, whose numbers are no results."""


@dataclass(frozen=True)
class ClaimCheck:
    asker: Asker
    settings: Settings
    registry: Registry | None
    cards: Sequence[Card]
    grounds: ClaimContext
    own_sentences: Collection[str] = ()
    """Those that a person typed."""
    before_review: bool = False
    """What the text says of its method and figures in words alone is then left until review has changed them."""

    async def run(self, parts: Sequence[Section], known: Sequence[Reading] = (), *, step: str) -> Checked:
        """Only sentences that `known` lacks are read. Raises StageFailed if the reader gives nothing usable."""
        asker, registry = self.asker.within(step), self._shown
        exhibits = [*self.grounds.exhibits, *placed_by_name(parts, self.grounds.exhibits, registry)]
        grounds = replace(self.grounds, exhibits=exhibits)
        document, passages = printed_passages(parts, self.registry)
        known = [self._current(reading) for reading in known]
        if registry is None:
            known = [*(Reading(passage=each.key) for each in passages if not self._untraced(each)), *known]
        tables = tables_of(registry)
        names = names_in(registry, tables, " ".join(part.text for part in parts), data_consent(self.settings))
        with Judge(tables) as judge:
            reader = Reader(asker, judge, names, notes_on(registry))
            first = await reader.first_readings(passages, known)
            if left := unread(passages, first):
                raise StageFailed(
                    f"The reviewer gave no usable reading of {len(left)} sentences, so their claims are unchecked.",
                    "Resume to try again, or choose a stronger reviewer.",
                )
            readings = await reader.confirmed(passages, by_author(first, passages, self.own_sentences))
            found = await self._opinions(asker, grounds, passages, readings, judge)
            readings = [each.model_copy(update={"opinion": found.get(each.passage, each.opinion)}) for each in readings]
            return checked(document, passages, by_author(readings, passages, self.own_sentences), judge)

    async def failing(self, parts: Sequence[Section], *, step: str) -> set[str]:
        """The headings of those that may not be printed, for texts that code quotes and no writer can mend."""
        objections = (await self.run(parts, step=step)).objections if parts else []
        headings = {sentence.number: sentence.heading for sentence in sentences_of(parts)}
        return {headings[objection.passage.number] for objection in objections}

    def untraceable(self, parts: Sequence[Section], before: Sequence[Section]) -> list[str]:
        """For a person's edit, which is read only later: typed results that nothing in the study holds."""
        old = {passage.source for passage in printed_passages(before, self.registry)[1]}
        passages = [passage for passage in printed_passages(parts, self.registry)[1] if passage.source not in old]
        typed = [
            (passage, numeral)
            for passage in passages
            for numeral in self._untraced(passage)
            if _REPORTS_RESULTS.search(passage.heading) and (numeral.percent or numeral.step < 0.1)
        ]
        tables = tables_of(self.registry).values() if typed else ()
        columns = (column.dropna() for table in tables for _, column in table.select_dtypes("number").items())
        values = {float(value) for column in columns for value in column.unique()}
        return [
            f"{passage.heading} (“{passage.text}”): No result or setting is {numeral.text}. Use a {{{{reference}}}}."
            for passage, numeral in typed
            if not _among(numeral, values)
        ]

    @cached_property
    def _shown(self) -> Registry | None:
        return self.registry.for_models() if self.registry else None

    @cached_property
    def _basis(self) -> str:
        drawn = [spec.model_dump(mode="json", exclude={"caption"}) for spec in self.grounds.exhibits]
        return digest(self.registry.fingerprint() if self.registry else "", drawn)[:16]

    def _current(self, reading: Reading) -> Reading:
        stale = reading.opinion and reading.opinion.basis != self._basis
        return reading.model_copy(update={"opinion": None}) if stale else reading

    @cached_property
    def _given(self) -> set[float]:
        """The numbers of the question, the plan and the notes on cited papers."""
        text = json.dumps(to_jsonable_python([self.grounds.given, self.cards]), ensure_ascii=False)
        return {abs(numeral.value) for numeral in numerals(text.replace("\\n", " "))}

    def _untraced(self, passage: Passage) -> list[Numeral]:
        """Typed like a measurement, and not among the given numbers."""
        typed = (numeral for numeral in passage.numerals if not passage.reference(numeral))
        return [
            numeral for numeral in typed if (numeral.percent or numeral.step < 1) and not _among(numeral, self._given)
        ]

    async def _opinions(
        self,
        asker: Asker,
        grounds: ClaimContext,
        passages: Sequence[Passage],
        readings: Sequence[Reading],
        judge: Judge,
    ) -> dict[str, Opinion]:
        """By the key of each passage that needs one and has none."""
        settled = {reading.passage for reading in readings if reading.opinion or reading.by_author}
        claims = [claim for claim in judged(passages, readings, judge) if claim.passage.key not in settled]
        objections = {claim.passage.key: reason for claim in claims for reason in self._without_source(claim)}
        wanted = {claim.passage.key for claim in claims if self._needs_opinion(claim)}
        visual = {claim.passage.key for claim in claims if claim.claim.aside == "figure"}
        visual |= {passage.key for passage in passages if _mentions_figure(passage)} - settled
        if self.before_review:
            visual &= wanted
        elif grounds.code.files or (self.registry and self.registry.notebooks):
            wanted |= {passage.key for passage in passages if is_about_method(passage.heading)} - settled
        asked = [passage for passage in passages if passage.key in (wanted | visual) - objections.keys()]
        if asked and self._shown:
            with_code = any(is_about_method(passage.heading) for passage in asked) or any(
                claim.claim.aside in ("method", "given") and self._needs_opinion(claim) for claim in claims
            )
            found = await _second_opinions(
                asker, self.settings, self._shown, grounds, asked, passages, with_code=with_code
            )
            objections |= {passage.key: found[passage.number] for passage in asked}
        return {key: Opinion(objection=objection, basis=self._basis) for key, objection in objections.items()}

    def _without_source(self, claim: Judged) -> Iterator[str]:
        numeral, aside = claim.numeral, claim.claim.aside
        if numeral is None or claim.reference or numeral.is_word or _among(numeral, self._given):
            return
        if aside in ("no_data", "other_test"):
            yield f"No result holds {numeral.text}. Use a reference, or say it without a number."
        elif aside == "other_work" and numeral in self._untraced(claim.passage):
            yield f"The notes on the cited papers do not hold {numeral.text}. Remove the number."

    def _needs_opinion(self, claim: Judged) -> bool:
        numeral, outcome = claim.numeral, claim.verdict.outcome
        if is_for_opinion(claim):
            if claim.claim.queries:
                return True
            can_wait = claim.claim.aside in ("method", "figure") and numeral not in self._untraced(claim.passage)
            return not (self.before_review and can_wait)
        if numeral is None:
            return False
        if not (claim.reference and self.registry):
            return not claim.is_claim and numeral in self._untraced(claim.passage)
        entry = self.registry.resolve(claim.reference)
        if outcome is None:
            return claim.claim.aside is not None and entry.statistic != "setting"
        # Equal digits are not enough: the reader must have understood the very value that was cited.
        is_single = len(numerals(entry.formatted)) == 1 and numeral.relation == "="
        if not (outcome.holds and is_single and isinstance(entry.value, int | float)):
            return False
        return not any(
            math.isclose(value, entry.value * scale, rel_tol=1e-6) for value in outcome.values for scale in (1, 100)
        )


def _among(numeral: Numeral, values: set[float]) -> bool:
    scales = (1, 100) if numeral.percent else (1,)
    return numeral.rounds_any(value * scale for value in values for scale in scales)


def _mentions_figure(passage: Passage) -> bool:
    return "Figure ‹" in passage.text or passage.heading.startswith(f"{CAPTION}figure:")


async def check_document(
    asker: Asker, document: ParsedPaper, registry: Registry, known: Sequence[Reading] = ()
) -> tuple[list[Finding], list[Reading]]:
    """The findings on a text that a person wrote with their own numbers, and its readings."""
    passages, shown = passages_of(document), registry.for_models()
    tables = tables_of(shown)
    names = names_in(shown, tables, " ".join(passage.text for passage in passages), DataConsent())
    with Judge(tables) as judge:
        readings = await Reader(asker, judge, names, notes_on(shown, own_text=False)).read(passages, known)
        claims = [*judged(passages, readings, judge), *unread_numbers(passages, readings)]
    return [claim.finding(document) for claim in claims if claim.is_claim], readings


async def _second_opinions(
    asker: Asker,
    settings: Settings,
    registry: Registry,
    grounds: ClaimContext,
    asked: Sequence[Passage],
    paper: Sequence[Passage],
    *,
    with_code: bool,
) -> dict[int, str]:
    """By the passage's number, what is wrong with it; empty if nothing is.

    The figures always go along, since a sentence may rest on one without naming it.
    """
    numbers, blocks = {passage.number for passage in asked}, {passage.block for passage in asked}
    role, files = _who_may_see(settings, registry, grounds.code)
    figures = [spec for spec in grounds.exhibits if not isinstance(spec, TableSpec)]
    cited = [key for passage in paper if passage.block in blocks for key in passage.references.values()]
    material = {
        **grounds.given,
        "code": listing(files) if with_code else "",
        "results": results_excerpt(registry, cited),
        "exhibits": {exhibit_name(spec): spec.model_dump(exclude_defaults=True) for spec in grounds.exhibits},
        "text": shown(passage for passage in paper if passage.block in blocks),
        "keys": {passage.number: list(passage.references.values()) for passage in asked},
        "check": sorted(numbers),
    }

    def check(reply: Faults) -> None:
        if skipped := numbers - {*reply.sound, *(fault.sentence for fault in reply.faults)}:
            raise Unacceptable(f"Sentences {sorted(skipped)} are neither sound nor at fault.")

    async def ask(name: str, figures: Sequence[FigureSpec], **instead: str) -> Faults:
        images = [render_figure(spec, registry, grounds.root, "png") for spec in figures]
        seen = material | instead | {"pictures": list(map(exhibit_name, figures))}
        return await asker.ask(name, "claim-opinion", seen, returns=Faults, role=role, check=check, images=images)

    try:
        reply = await ask("opinion", figures)
    except ImagesRefused:
        asker.journal.note(f"The {role} takes no images, so sentences about figures met only their specs and tables.")
        reply = await ask("opinion-unseen", (), results=results_excerpt(registry))
    return dict.fromkeys(numbers, "") | {f.sentence: f.explanation for f in reply.faults if f.sentence in numbers}


def _who_may_see(settings: Settings, registry: Registry, code: Code) -> tuple[Role, list[SourceFile]]:
    """The reviewer, unless the scope or the user's consent keeps the results or code from it. Then the executor."""
    cells = Code().with_cells(registry.notebooks)
    has_own = bool(code.own or cells.own)
    kept_from_reviewer = scope_of(settings) == "document" or (has_own and not reviewer_may_read_own_code(settings))
    return "executor" if kept_from_reviewer else "reviewer", shareable_files([*cells.files, *code.files])
