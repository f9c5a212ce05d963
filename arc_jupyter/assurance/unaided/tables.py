"""The cells, spreads and bold marks of a paper's tables, judged where their rows and columns can be named."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

import pandas as pd

from arc_jupyter.assurance.claims.database import QueryFault, quoted
from arc_jupyter.assurance.claims.passages import Passage
from arc_jupyter.assurance.claims.verdicts import Judge, Judged, QueryOutcome, QueryVerdict
from arc_jupyter.assurance.unaided.labels import PrintedCell, printed_cells, says_no_more
from arc_jupyter.assurance.unaided.selections import CellSelection, SearchedTable, lines_of, selections
from arc_jupyter.evidence.metrics import direction_of
from arc_jupyter.evidence.numerals import Numeral
from arc_jupyter.paper.reading.blocks import ParsedPaper, ParsedTable, plain
from arc_jupyter.schema.claims import Claim, Query

MOST_CELLS = 5_000
_UNNAMED = QueryVerdict("unverifiable", "Code cannot tell from the row and the column which result this is.")
_OTHER_QUANTITY = "Like its neighbours, it differs from the result that its labels suggest. It may be another quantity."
_METRICS = ("metric", "measure", "variable", "outcome", "tag")
_SPREADS = {
    r"deviation|\bs\.?d\b|\bstd\b": ["stddev({0})", "stddev_pop({0})"],
    r"standard error|\bs\.?e\.?m?\b": ["stddev({0}) / sqrt(count({0}))", "stddev_pop({0}) / sqrt(count({0}))"],
    r"\bCI\b|confidence": [
        "t_quantile(0.975, count({0}) - 1) * stddev({0}) / sqrt(count({0}))",
        "1.96 * stddev({0}) / sqrt(count({0}))",
    ],
}
_SPREAD_COLUMN = re.compile(r"(?:^|[_ .])(?:sd|std|stdev|stddev|se|sem|stderr|err|ci)(?:$|[_ .\d])", re.IGNORECASE)
_BOLD_IS_BEST = re.compile(r"(?=.*\bbold).*\b(?:best|highest|lowest|top)\b", re.IGNORECASE)
_BOLD_IS_MORE = re.compile(
    r"signific|within|\btie[ds]?\b|overlap|top[- ](?:\d|two|three)|excluding|among", re.IGNORECASE
)

Place = tuple[PrintedCell, int | None]
"""A cell and one of its numerals, or its bold type."""


def joined_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Files with the same columns, such as one for each seed or method, as one table with a column `file`."""
    alike: dict[frozenset[str], list[str]] = {}
    for name, frame in tables.items():
        alike.setdefault(frozenset(frame.columns), []).append(name)
    return {
        f"{names[0]} to {names[-1]}": pd.concat(
            [tables[name].assign(**{"file_" if "file" in columns else "file": name}) for name in names],
            ignore_index=True,
        )
        for columns, names in alike.items()
        if len(names) > 1
    }


def table_claims(
    document: ParsedPaper, paper: Sequence[Passage], judge: Judge, directions: Mapping[str, str]
) -> Iterator[Judged]:
    """`directions` holds "minimize" or "maximize" for the metrics whose names do not tell."""
    results = [SearchedTable(name, frame) for name, frame in judge.tables.items()]
    for block, group in groupby(paper, key=lambda passage: passage.block):
        printed = document.blocks[block]
        if not isinstance(printed, ParsedTable):
            continue
        rows = list(group)
        cells, caption = list(printed_cells(rows)), plain(printed.caption.text)
        kilos = (1024, 1000) if any("B" in cell.unit for cell in cells) else (1000,)
        tries = [
            _TableCheck(table, judge, selections(cells, table, [caption, rows[0].heading], kilo), caption).verdicts(
                directions
            )
            for table in results
            for kilo in kilos
            if table.measures and len(cells) <= MOST_CELLS
        ]
        verdicts: dict[Place, QueryVerdict] = {(cell, place): _UNNAMED for cell in cells for place in cell.places}
        for tried in sorted(tries, key=lambda each: sum(verdict.verdict == "supported" for verdict in each.values())):
            verdicts |= {
                at: new for at, new in tried.items() if new.verdict != "unverifiable" or verdicts.get(at) is _UNNAMED
            }
        for (cell, place), verdict in verdicts.items():
            numeral = None if place is None else cell.passage.numerals[place]
            yield Judged(
                cell.passage, Claim(quote=numeral.text if numeral else cell.text, numeral=place), numeral, verdict
            )


@dataclass(frozen=True)
class _TableCheck:
    """Of one printed table against one table of results."""

    table: SearchedTable
    judge: Judge
    chosen: dict[PrintedCell, CellSelection]
    caption: str

    def verdicts(self, directions: Mapping[str, str]) -> dict[Place, QueryVerdict]:
        outcomes = self._outcomes(list(self.chosen), 0, "")
        columns, rows = (_shares(outcomes, by_row=by_row) for by_row in (False, True))
        # Columns with the same heads have lost what tells them apart, as a PDF loses how far a head spans.
        heads = Counter({cell.column: cell.heads for cell in outcomes}.values())
        found: dict[Place, QueryVerdict] = {}
        for cell, outcome in outcomes.items():
            names = self.chosen[cell].names
            # A whole line that fails is an error only if its label leaves no room for another quantity.
            in_column = columns[cell] >= 0.5 and (rows[cell] > 0 or says_no_more(cell.row_labels, names))
            is_named = says_no_more(cell.heads, names) and heads[cell.heads] == 1
            in_row = rows[cell] >= 0.5 and (columns[cell] > 0 or is_named)
            found[cell, cell.places[0]] = _verdict(outcome, cell.numeral, in_column or in_row)
        sure = [cell for cell in outcomes if found[cell, cell.places[0]].explanation != _OTHER_QUANTITY]
        return found | dict(self._spreads(sure)) | dict(self._bold({cell: outcomes[cell] for cell in sure}, directions))

    def _outcomes(self, cells: list[PrintedCell], position: int, expression: str) -> dict[PrintedCell, QueryOutcome]:
        outcomes = {}
        for cell in cells:
            selection = self.chosen[cell]
            sql = self.table.sql(selection, expression.replace("{0}", quoted(selection.measure)))
            with suppress(QueryFault):
                outcomes[cell] = self.judge.run(Query(sql=sql), cell.passage.numerals[cell.places[position]])
        return outcomes

    def _spreads(self, cells: list[PrintedCell]) -> Iterator[tuple[Place, QueryVerdict]]:
        """The kind of spread is the one that the caption names, or else the one that most cells print."""
        said = " ".join([self.caption, *{head for cell in cells for head in cell.heads}])
        stated = [each for words, kinds in _SPREADS.items() if re.search(words, said, re.IGNORECASE) for each in kinds]
        kinds = stated or [each for kinds in _SPREADS.values() for each in kinds]
        kinds = [*kinds, *(f"avg({quoted(name)})" for name in self.table.measures if _SPREAD_COLUMN.search(name))]
        for measure in dict.fromkeys(self.chosen[cell].measure for cell in cells):
            paired = [cell for cell in cells if len(cell.places) == 2 and self.chosen[cell].measure == measure]
            tries = [self._outcomes(paired, 1, kind) for kind in kinds]
            best = max(tries, key=lambda outcomes: sum(outcome.holds for outcome in outcomes.values()))
            holding = sum(outcome.holds for outcome in best.values())
            if holding >= max(len(best) / 2, 1 if stated else 2):
                for cell, outcome in best.items():
                    yield (cell, cell.places[1]), _verdict(outcome, cell.passage.numerals[cell.places[1]], True)

    def _bold(
        self, outcomes: dict[PrintedCell, QueryOutcome], directions: Mapping[str, str]
    ) -> Iterator[tuple[Place, QueryVerdict]]:
        """Bold marks the best level of one factor: the factor for which most marks are right."""
        marked = [cell for cell in outcomes if cell.is_bold]
        tries = [
            {cell: outcome for cell in marked if (outcome := self._is_best(cell, factor, outcomes, directions))}
            for factor in (*self.table.factors, None)
        ]
        best = max(tries, key=lambda tried: (sum(outcome.holds for outcome in tried.values()), len(tried)))
        holding = sum(outcome.holds for outcome in best.values())
        is_stated = bool(_BOLD_IS_BEST.match(self.caption))
        is_one_row = len({cell.passage.number for cell in marked}) == 1  # authors often set their own method in bold
        means_best = is_stated or (holding >= max(2, len(best) / 2) and not is_one_row)
        for cell, outcome in best.items():
            if outcome.holds and (means_best or holding == len(best)):
                yield (cell, None), QueryVerdict("supported", outcome=outcome)
            elif means_best and not _BOLD_IS_MORE.search(self.caption):
                yield (cell, None), QueryVerdict("unsupported", "Another result in the table is better.", outcome)

    def _is_best(
        self,
        cell: PrintedCell,
        factor: str | None,
        outcomes: dict[PrintedCell, QueryOutcome],
        directions: Mapping[str, str],
    ) -> QueryOutcome | None:
        """Among the cells that differ from it only in that factor, or with None only in their column of the results."""

        def rest(other: PrintedCell) -> CellSelection:
            own = self.chosen[other]
            if factor is None:
                return replace(own, measure="")
            return replace(own, levels={name: level for name, level in own.levels.items() if name != factor})

        direction = self._direction(cell, directions)
        peers = [other for other in outcomes if other is not cell and rest(other) == rest(cell)]
        if not direction or not peers or any(self._direction(other, directions) != direction for other in peers):
            return None
        pick, sign = (max, ">=") if direction == "maximize" else (min, "<=")
        rival = pick(peers, key=lambda other: outcomes[other].values[0] / self.chosen[other].scale)
        own, best = (self.table.sql(replace(self.chosen[each], scale=1)) for each in (cell, rival))
        outcome = self.judge.run(Query(sql=f"SELECT ({own}) {sign} ({best})"), None)
        is_tied = outcomes[cell].holds and cell.unit == rival.unit and cell.numeral.agrees(outcomes[rival].values[0])
        return replace(outcome, holds=outcome.holds or is_tied)

    def _direction(self, cell: PrintedCell, directions: Mapping[str, str]) -> str:
        selection = self.chosen[cell]
        names = [
            selection.measure,
            *(str(level) for name, level in selection.levels.items() if name.lower() in _METRICS),
        ]
        labels = "".join([*cell.heads, *cell.row_labels])
        arrows = [way for arrow, way in (("↑", "maximize"), ("↓", "minimize")) if arrow in labels]
        ways = [*map(directions.get, names), *arrows, *map(direction_of, reversed(names))]
        return next((way for way in ways if way in ("maximize", "minimize")), "")


def _shares(outcomes: Mapping[PrintedCell, QueryOutcome], *, by_row: bool) -> dict[PrintedCell, float]:
    """For each cell, the share of the others in its line that agree with the results."""
    shares: dict[PrintedCell, float] = {}
    for line in lines_of(list(outcomes), by_row=by_row):
        near = {cell for cell in line if outcomes[cell].holds or _is_rough(cell.numeral, outcomes[cell])}
        shares |= {cell: (len(near) - (cell in near)) / max(1, len(line) - 1) for cell in line}
    return shares


def _is_rough(numeral: Numeral, outcome: QueryOutcome) -> bool:
    """With digits cut off, as 0.75 for 0.758, or with zeros that only hold places, as 200 for 212."""
    digits = f"{abs(numeral.value):.0f}" if numeral.step == 1 and numeral.value else ""
    step = numeral.step * 10 ** (len(digits) - len(digits.rstrip("0")))
    excess = (outcome.values[0] - numeral.value) * math.copysign(1, numeral.value)
    return 0 <= excess < numeral.step or abs(excess) <= step / 2


def _verdict(outcome: QueryOutcome, numeral: Numeral, can_refute: bool) -> QueryVerdict:
    if outcome.holds:
        return QueryVerdict("supported", outcome=outcome)
    if can_refute and _is_rough(numeral, outcome):
        return QueryVerdict(
            "unverifiable", "It agrees only if digits were cut off, or its last zeros are not exact.", outcome
        )
    return (
        QueryVerdict("unsupported", outcome=outcome)
        if can_refute
        else QueryVerdict("unverifiable", _OTHER_QUANTITY, outcome)
    )
