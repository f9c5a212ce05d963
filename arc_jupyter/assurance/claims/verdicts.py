"""The judge: it runs a claim's queries and compares their answers with what is printed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

import numpy as np
import pandas as pd

from arc_jupyter.assurance.claims.catalogue import is_factor
from arc_jupyter.assurance.claims.database import Database, ParsedQuery, QueryFault, Row
from arc_jupyter.assurance.claims.passages import BOLD_MARK, Passage
from arc_jupyter.evidence.numerals import Numeral
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.schema.claims import Aside, Claim, Query, Reading
from arc_jupyter.schema.writing import Finding

MOST_READINGS = 4
"""A query may answer with a list, where the text can fairly be read in several ways."""
ASIDES: dict[Aside, str] = {
    "label": "It is a name or a label.",
    "given": "It is given, not measured.",
    "other_work": "It belongs to other work.",
    "method": "It describes the method, and the results do not record it.",
    "figure": "It describes a figure.",
    "other_test": "It comes from a test that cannot be repeated here.",
    "no_data": "The results do not hold what it would take to check it.",
}


@dataclass(frozen=True)
class QueryOutcome:
    """Of one query."""

    query: Query
    holds: bool
    values: tuple[float, ...]


@dataclass(frozen=True)
class QueryVerdict:
    verdict: Literal["supported", "unsupported", "unverifiable"]
    explanation: str = ""
    outcome: QueryOutcome | None = None
    disputed: bool = False
    """It was read, and its readings settle nothing."""


class Judge:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = tables
        self._database = Database(tables)
        self._other_data: dict[int, Database] = {}
        self._answers: dict[tuple[Database, str], Row | QueryFault] = {}
        self._parsed: dict[str, ParsedQuery] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for database in (self._database, *self._other_data.values()):
            database.close()

    def parse(self, sql: str) -> ParsedQuery:
        if sql not in self._parsed:
            self._parsed[sql] = self._database.parse(sql)
        return self._parsed[sql]

    def admit(self, query: Query, numeral: Numeral | None) -> Query:
        """A new query, as it is stored. Raises QueryFault if it proves nothing."""
        parsed = self.parse(query.sql)
        outcome = self.run(query, numeral)
        # That a name is missing from the results is true of any other numbers too.
        needs_change = outcome.holds or numeral is not None
        if query.position in parsed.constant_columns or (needs_change and not self._follows_data(outcome, numeral)):
            raise QueryFault("The query's answer does not depend on the results.")
        return query.model_copy(update={"matched": outcome.holds})

    def run(self, query: Query, numeral: Numeral | None) -> QueryOutcome:
        values = self._values(self._database, query, numeral)
        if numeral is None:
            return QueryOutcome(query, any(values), values)
        fitting = tuple(value for value in values if numeral.agrees(value, query.relation))
        return QueryOutcome(query, bool(fitting), fitting or values)

    def verdict(self, claim: Claim, numeral: Numeral | None) -> QueryVerdict:
        outcomes, fault = [], claim.fault
        for query in claim.queries:
            try:
                outcomes.append(self.run(query, numeral))
            except QueryFault as error:
                fault = str(error)
        if not outcomes:
            return QueryVerdict("unverifiable", ASIDES[claim.aside] if claim.aside else fault or "It was not read.")
        # A translation that once agreed with the text is known to be right, whatever another says.
        trusted = [outcome for outcome in outcomes if outcome.query.matched]
        holding = next((outcome for outcome in trusted or outcomes if outcome.holds), None)
        if holding and numeral is None and not all(outcome.holds for outcome in outcomes):
            return QueryVerdict("unverifiable", "Two readings of it disagree.", holding, disputed=True)
        if holding:
            return QueryVerdict("supported", outcome=holding)
        if trusted:
            return QueryVerdict("unsupported", "It was true of the results when it was read.", trusted[0])
        return _refutation(outcomes, numeral)

    def _answer(self, database: Database, sql: str) -> Row:
        if (database, sql) not in self._answers:
            try:
                self._answers[database, sql] = database.answer(sql)
            except QueryFault as fault:
                self._answers[database, sql] = fault
        answer = self._answers[database, sql]
        if isinstance(answer, QueryFault):
            raise answer
        return answer

    def _values(self, database: Database, query: Query, numeral: Numeral | None) -> tuple[float, ...]:
        row = self._answer(database, query.sql)
        if query.position >= len(row):
            raise QueryFault("The query gives fewer columns than there are numbers.")
        cell = row[query.position]
        values = [value for value in (cell if isinstance(cell, list) else [cell]) if value is not None]
        if not 0 < len(values) <= MOST_READINGS:
            raise QueryFault(f"The query gives {'too long a list' if values else 'NULL'}.")
        if numeral is None and not all(isinstance(value, bool) for value in values):
            raise QueryFault("The query of a statement must give true or false.")
        if numeral and not all(type(value) in (int, float, Decimal) and math.isfinite(value) for value in values):
            raise QueryFault("The query of a number must give a finite number.")
        return tuple(map(float, values))

    def _follows_data(self, outcome: QueryOutcome, numeral: Numeral | None) -> bool:
        """Whether other results would give another answer. Failing counts, unless the query spells out its answer."""
        constants = self.parse(outcome.query.sql).constants
        spelt_out = numeral is not None and any(abs(value) in constants - {0, 1} for value in outcome.values)
        for database in self._with_other_data():
            try:
                other = self._values(database, outcome.query, numeral)
            except QueryFault:
                if not spelt_out:
                    return True
            else:
                if not set(outcome.values) <= set(other):
                    return True
        return False

    def _with_other_data(self) -> Iterator[Database]:
        for place, change in enumerate((_blanked, _scrambled, _mirrored, _thinned, _shuffled)):
            if place not in self._other_data:
                tables = {name: change(table) for name, table in self.tables.items()}
                self._other_data[place] = Database(tables)
            yield self._other_data[place]


def _refutation(outcomes: list[QueryOutcome], numeral: Numeral | None) -> QueryVerdict:
    first, *others = outcomes
    if not any(outcome.query.can_refute for outcome in outcomes):
        return QueryVerdict(
            "unverifiable", "The text does not name the test, and those tried give another result.", first
        )
    if not others:
        return QueryVerdict("unverifiable", "One reading finds it false, and no second reading confirms that.", first)
    if numeral and not any(_alike(a, b, numeral) for a in first.values for other in others for b in other.values):
        return QueryVerdict(
            "unverifiable", "Two readings measure different things, and neither gives this number.", first
        )
    return QueryVerdict("unsupported", outcome=first)


def _alike(first: float, second: float, numeral: Numeral) -> bool:
    """Nearer to each other than either is to the printed number, and by far."""
    miss = min(abs(first - numeral.value), abs(second - numeral.value))
    return abs(first - second) <= max(numeral.step / 2, miss / 4)


def _blanked(table: pd.DataFrame) -> pd.DataFrame:
    """One row that holds nothing, in columns of the same types."""
    floats = {name: "Float64" for name, cells in table.items() if cells.dtype.kind == "f"}  # even if the first is whole
    return table.head(1).convert_dtypes().astype(floats).head(0).reindex([0])


def _scrambled(table: pd.DataFrame, size: float = 1e6) -> pd.DataFrame:
    """The same groups, with other measurements."""
    random = np.random.default_rng(0)
    changed = table.copy()
    for name in table.select_dtypes("number"):
        if not is_factor(table[name]):
            changed[name] = size * random.normal(size=len(table))
    for name in table.select_dtypes("bool"):
        changed[name] = size * random.normal(size=len(table)) > 0
    return changed


def _mirrored(table: pd.DataFrame) -> pd.DataFrame:
    """Whatever order holds by chance in the scrambled table is reversed in this one."""
    return _scrambled(table, -1e6)


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """For counts of rows and of levels."""
    return table.head(1)


def _shuffled(table: pd.DataFrame) -> pd.DataFrame:
    """Levels in combinations that the results lack, for a claim that something never happens."""
    random, size = np.random.default_rng(0), min(20 * len(table), max(len(table), 20_000))
    return pd.DataFrame({name: table[name].array.take(random.choice(len(table), size)) for name in table})


@dataclass(frozen=True)
class Judged:
    passage: Passage
    claim: Claim
    numeral: Numeral | None
    verdict: QueryVerdict

    @property
    def is_claim(self) -> bool:
        """A year, a name or a threshold is accounted for, and claims nothing."""
        return self.claim.aside not in ("label", "given")

    @property
    def reference(self) -> str:
        return self.passage.reference(self.numeral) if self.numeral else ""

    @property
    def span(self) -> range:
        """Where it stands in its passage."""
        if self.numeral:
            return range(self.numeral.start, self.numeral.end)
        return self.passage.find(self.claim.quote) or range(0)

    @property
    def measured(self) -> str:
        outcome = self.verdict.outcome
        if outcome is None:
            return ""
        if self.numeral is None:
            return "true" if outcome.holds else "false"
        return " or ".join(dict.fromkeys(map(self.numeral.like, outcome.values)))

    def finding(self, document: ParsedPaper) -> Finding:
        quote = self.numeral.text if self.numeral else self.claim.quote
        is_bold = self.numeral is None and quote.startswith(BOLD_MARK)
        return self.passage.finding(
            document,
            self.span.start,
            verdict=self.verdict.verdict,
            kind=self.claim.aside or ("value" if self.numeral else "bold" if is_bold else "statement"),
            claim=f"{quote.removeprefix(BOLD_MARK)} deserves its bold type" if is_bold else quote,
            measured=self.measured,
            explanation=self.verdict.explanation,
            query=self.verdict.outcome.query.sql if self.verdict.outcome else "",
        )


def judged(paper: Sequence[Passage], readings: Sequence[Reading], judge: Judge) -> Iterator[Judged]:
    """Every claim of the passages that were read. It needs no model."""
    claims = {reading.passage: reading.claims for reading in readings}
    for passage in paper:
        for claim in claims.get(passage.key, []):
            if claim.numeral is None or claim.numeral < len(passage.numerals):
                numeral = None if claim.numeral is None else passage.numerals[claim.numeral]
                yield Judged(passage, claim, numeral, judge.verdict(claim, numeral))


def unread(paper: Sequence[Passage], readings: Sequence[Reading]) -> list[Passage]:
    keys = {reading.passage for reading in readings}
    return [passage for passage in paper if passage.key not in keys]


def unread_numbers(paper: Sequence[Passage], readings: Sequence[Reading]) -> Iterator[Judged]:
    for passage in unread(paper, readings):
        for place in passage.to_account_for:
            numeral = passage.numerals[place]
            verdict = QueryVerdict("unverifiable", "The reader gave no usable reply.")
            yield Judged(passage, Claim(quote=numeral.text, numeral=place), numeral, verdict)
