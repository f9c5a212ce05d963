"""A reader's reply, and the claims that code accepts from it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from arc_jupyter.assurance.claims.database import FUNCTIONS, QueryFault, test_of
from arc_jupyter.assurance.claims.passages import BOLD_MARK, Passage
from arc_jupyter.assurance.claims.verdicts import Judge
from arc_jupyter.evidence.numerals import RELATIONS, Relation, numerals
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.claims import Aside, Claim, Query


class View(Record):
    name: str
    sql: str


class NamedTest(Record):
    function: str
    quote: str


class Values(Record):
    at: int
    printed: list[str]
    sql: str


class TranslatedClaim(Record):
    at: int
    quote: str
    sql: str


class Fragment(Record):
    at: int
    sql: str


class Grid(Record):
    rows: list[Fragment]
    columns: list[Fragment]
    sql: str
    bold_sql: str = ""


class SetAside(Record):
    at: int
    reason: Aside
    quotes: list[str] = []


class Translation(Record):
    views: list[View] = []
    tests: list[NamedTest] = []
    values: list[Values] = []
    statements: list[TranslatedClaim] = []
    grids: list[Grid] = []
    aside: list[SetAside] = []


def claims_in(
    translation: Translation, asked: Sequence[Passage], paper: Sequence[Passage], judge: Judge
) -> dict[int, list[Claim]]:
    """By the number of each passage that was asked about. Every numeral in them has one claim, if only a faulty one."""
    named = {test_of(test.function) for test in translation.tests if any(each.find(test.quote) for each in paper)}
    collector = _Collector({passage.number: passage for passage in asked}, translation.views, named, judge)
    for values in translation.values:
        collector.add_values(values)
    for grid in translation.grids:
        collector.add_grid(grid)
    for statement in translation.statements:
        collector.add_statement(statement)
    for aside in sorted(translation.aside, key=lambda aside: not aside.quotes):
        collector.add_aside(aside)
    for aside in translation.aside:
        collector.add_repeats(aside)
    return {passage.number: list(collector.claims_of(passage)) for passage in asked}


class _Collector:
    def __init__(self, passages: Mapping[int, Passage], views: list[View], tests: set[str], judge: Judge) -> None:
        self._passages, self._views, self._tests, self._judge = passages, views, tests, judge
        self._numbers: dict[int, dict[int, Claim]] = {number: {} for number in passages}
        self._statements: dict[int, list[Claim]] = {number: [] for number in passages}

    def claims_of(self, passage: Passage) -> Iterator[Claim]:
        numbers = self._numbers[passage.number]
        for place in sorted({*numbers, *passage.to_account_for}):
            yield numbers.get(place) or Claim(
                quote=passage.numerals[place].text, numeral=place, fault="The reader did not account for it."
            )
        yield from self._statements[passage.number]

    def add_values(self, values: Values) -> None:
        passage, place = self._passages.get(values.at), -1
        if passage is None:
            return
        for position, printed in enumerate(_one_number_each(values.printed)):
            if (found := self._locate(passage, printed, after=place)) is not None:
                place = found
                self._add_number(passage, place, values.sql, position, RELATIONS.get(printed.strip()[0], "="))
            elif not numerals(printed) and (span := passage.find(printed.lstrip("~<> "))):
                fault = "It is no numeral, so it needs a statement."
                self._statements[passage.number].append(Claim(quote=passage.text[span.start : span.stop], fault=fault))

    def add_grid(self, grid: Grid) -> None:
        for row in grid.rows:
            passage = self._passages.get(row.at)
            for column in grid.columns:
                if passage and 0 < column.at <= len(passage.cells):
                    self._add_cell(
                        passage, column.at, *(_filled(sql, row, column) for sql in (grid.sql, grid.bold_sql))
                    )

    def _add_cell(self, passage: Passage, column: int, sql: str, bold_sql: str) -> None:
        cell = passage.cells[column - 1]
        places = [place for place in passage.numerals_in(cell) if not passage.numerals[place].is_word]
        for position, place in enumerate(places):
            self._add_number(passage, place, sql, position, "=")
        if bold_sql and places and passage.text.startswith(BOLD_MARK, cell.start):
            quote = passage.text[cell.start : cell.stop]
            self._statements[passage.number].append(self._claim(passage, quote, None, bold_sql))

    def add_statement(self, statement: TranslatedClaim) -> None:
        passage = self._passages.get(statement.at)
        if passage is None:
            return
        span = passage.find(statement.quote)
        if span is None:
            fault = "The reader quoted words that are not in this sentence."
            self._statements[passage.number].append(Claim(quote=passage.text, fault=fault))
            return
        claim = self._claim(passage, passage.text[span.start : span.stop], None, statement.sql)
        self._statements[passage.number].append(claim)
        for query in claim.queries:
            constants = self._judge.parse(query.sql).constants
            for place in passage.numerals_in(span):
                numeral = passage.numerals[place]
                used = any(numeral.agrees(sign * value) for value in constants for sign in (1, -1, 100, -100))
                if used or not query.matched:
                    # The statement answers for a threshold in it, and for the numbers of a method that never ran.
                    self._numbers[passage.number].setdefault(
                        place, Claim(quote=numeral.text, numeral=place, aside="given")
                    )

    def add_aside(self, aside: SetAside) -> None:
        passage = self._passages.get(aside.at)
        if passage is None:
            return
        claimed = self._numbers[passage.number]
        places = [] if aside.quotes else [place for place in passage.to_account_for if place not in claimed]
        for quote in aside.quotes:
            span = passage.find(quote)
            if sum(len(numeral.text) for numeral in numerals(quote)) == len(quote.strip("~<> ")):
                if (place := self._locate(passage, quote)) is not None:
                    self._set_aside(passage, place, aside.reason)
            elif span and set(within := passage.numerals_in(span)) & set(passage.to_account_for):
                places += [place for place in within if place in passage.to_account_for]
            elif span:
                claim = Claim(quote=passage.text[span.start : span.stop], aside=aside.reason)
                self._statements[passage.number].append(claim)
        for place in places:
            self._set_aside(passage, place, aside.reason)
        is_about_words = aside.reason in ("method", "figure") or not passage.to_account_for
        if not aside.quotes and not places and is_about_words:
            self._statements[passage.number].append(Claim(quote=passage.text, aside=aside.reason))

    def add_repeats(self, aside: SetAside) -> None:
        """Words that were set aside once cover their typed repeats in the sentence, where nothing else does."""
        passage = self._passages.get(aside.at)
        if passage is None:
            return
        for quote in filter(None, (quote.strip("~<> ") for quote in aside.quotes)):
            quoted = {numeral.text for numeral in numerals(quote)}
            for match in re.finditer(re.escape(quote), passage.text):
                for place in passage.numerals_in(range(*match.span())):
                    numeral = passage.numerals[place]
                    if place in passage.to_account_for and numeral.text in quoted and not passage.reference(numeral):
                        self._set_aside(passage, place, aside.reason)

    def _set_aside(self, passage: Passage, place: int, reason: Aside) -> None:
        claim = Claim(quote=passage.numerals[place].text, numeral=place, aside=reason)
        self._numbers[passage.number].setdefault(place, claim)

    def _locate(self, passage: Passage, printed: str, after: int = -1) -> int | None:
        """The next free numeral with these digits. Words around them, as in "n = 5", tell equal numerals apart."""
        wanted = numerals(printed)
        if not wanted:
            return None
        unclaimed = [place for place in range(len(passage.numerals)) if place not in self._numbers[passage.number]]
        free = [place for place in unclaimed if abs(passage.numerals[place].value) == abs(wanted[0].value)]
        if not any(abs(numeral.value) == abs(wanted[0].value) for numeral in passage.numerals):
            # A replayed reply quotes the digits of the recorded run, whose timings were not today's.
            referenced = [place for place in unclaimed if passage.reference(passage.numerals[place])]
            return min(referenced, key=lambda place: place < after, default=None)
        has_words = printed.strip("~<> ") != wanted[0].text
        span = (passage.find(printed.lstrip("~<> ")) if has_words else None) or range(0)

        def distance(place: int) -> tuple[bool, bool, bool]:
            numeral = passage.numerals[place]
            return numeral.start not in span, numeral.text != wanted[0].text, place < after

        return min(free, key=distance, default=None)

    def _add_number(self, passage: Passage, place: int, sql: str, position: int, relation: Relation) -> None:
        numbers = self._numbers[passage.number]
        if passage.numerals[place].relation != "=":
            relation = "="  # the symbol speaks for itself, and may change with the results
        if place not in numbers or not numbers[place].queries:
            numbers[place] = self._claim(passage, passage.numerals[place].text, place, sql, position, relation)

    def _claim(
        self, passage: Passage, quote: str, place: int | None, sql: str, position: int = 0, relation: Relation = "="
    ) -> Claim:
        sql = self._with_views(sql.strip().rstrip(";"))
        try:
            called = self._judge.parse(sql).functions & FUNCTIONS.keys()
            tests = {test_of(name) for name in called if FUNCTIONS[name].is_test}
            query = Query(sql=sql, position=position, relation=relation, can_refute=tests <= self._tests)
            admitted = self._judge.admit(query, None if place is None else passage.numerals[place])
        except QueryFault as fault:
            return Claim(quote=quote, numeral=place, fault=str(fault))
        return Claim(quote=quote, numeral=place, queries=[admitted])

    def _with_views(self, sql: str) -> str:
        """A query that stands alone, with the views that it needs."""
        needed: list[View] = []
        for view in reversed(self._views):
            texts = " ".join([sql, *(other.sql for other in needed)])
            if re.search(rf"(?i)(?:\bfrom|\bjoin|,)\s*{re.escape(view.name)}\b(?!\.)", texts):
                with suppress(QueryFault):
                    self._judge.parse(view.sql)
                    needed.insert(0, view)
        if not needed:
            return sql
        views = ", ".join(f"{view.name} AS ({view.sql.strip().rstrip(';')})" for view in needed)
        own = re.match(r"(?i)with\s", sql)
        return f"WITH {views}, {sql[own.end() :]}" if own else f"WITH {views} {sql}"


def _one_number_each(printed: list[str]) -> Iterator[str]:
    """An item that is all numbers, such as "0.87 ± 0.01", stands for each of them."""
    for item in printed:
        found = numerals(item)
        is_several = len(found) > 1 and not re.search(r"[^\W\de]", item)
        yield from (numeral.text for numeral in found) if is_several else [item]


def _filled(template: str, row: Fragment, column: Fragment) -> str:
    return template.replace("{row}", row.sql).replace("{column}", column.sql)
