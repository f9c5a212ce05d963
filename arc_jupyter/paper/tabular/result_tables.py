"""Chosen rows and columns of any table of the registry, as they are printed."""

from collections import defaultdict
from dataclasses import astuple, dataclass, replace

import pandas as pd

from arc_jupyter.evidence.formatting import Digits
from arc_jupyter.evidence.registered import MISSING
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.tabular.cells import EstimateColumns, Table, TableCell, require_fractions
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import BadExhibit, find_source
from arc_jupyter.schema.figures import ResultTableSpec, TableColumn

MOST_ROWS = 300
MOST_COLUMNS = 40
Line = tuple[tuple[str, ...], dict[str, int]]
"""A printed row: the levels that name it, and the source's row at each level of `across`."""


@dataclass(frozen=True)
class _Column:
    header: str
    estimate: EstimateColumns
    digits: Digits
    bold: str


def result_table(spec: ResultTableSpec, registry: Registry | None) -> Table:
    rows = Rows(find_source(registry, spec.table), spec.where)
    across = rows.column(spec.across, "across") if spec.across else ""
    naming = _naming_columns(spec, rows, across)
    columns = [_column(rows, column) for column in spec.columns or _every_column(rows, [*naming, across])]
    if not columns:
        raise BadExhibit("it has no column of values.", "List some in `columns`.")
    if naming or across:
        remedy = "Add such a column to `rows`, make it `across`, or keep one of its values in `where`."
        rows.require_one_row_each([*naming, across] if across else list(naming), "cell", remedy)
    lines = _lines(spec, rows, list(naming), across)
    levels = rows.levels(across) if across else [""]
    if len(lines) > MOST_ROWS or len(levels) * len(columns) > MOST_COLUMNS:
        raise BadExhibit(
            f"it would have {len(lines):,} rows and {len(levels) * len(columns):,} columns of values; "
            f"a printed table holds {MOST_ROWS} and {MOST_COLUMNS}.",
            "Choose rows with `where` and columns with `columns`, or plot it.",
        )
    body = [_cells(rows, lines, level, column) for level in levels for column in columns]
    labels = [[TableCell(rows.label(*pair)) for pair in zip(naming, names, strict=True)] for names, _ in lines]
    headers = [column.header for _ in levels for column in columns]
    groups = [rows.titled(across, level) for level in levels for _ in columns] if across else []
    printed = {name for column in columns for name in astuple(column.estimate)}
    if across and len(columns) == 1:
        headers, groups = groups, headers
    bold = _bold_note(columns, list(naming.values())) if any(cell.bold for cells in body for cell in cells) else ""
    return Table(
        [*naming.values(), *headers],
        [[*names, *cells] for names, *cells in zip(labels, *body, strict=True)],
        f"{bold} {rows.source.note(rows.frame, printed)}".strip(),
        [*[""] * len(naming), *groups] if groups else [],
        len(naming),
    )


def _naming_columns(spec: ResultTableSpec, rows: Rows, across: str) -> dict[str, str]:
    """Headers by column. A column that `where` fixes names nothing, unless it is the only one."""
    if spec.rows:
        named = {rows.column(column.column, "rows"): column.header for column in spec.rows}
        return {name: header or rows.heading(name) for name, header in named.items()}
    listed = [rows.column(column.column, "columns") for column in spec.columns if column.column in rows.frame]
    own = [name for name in rows.row_names if name not in (across, *listed)]
    varying = [name for name in own if len(rows.levels(name)) > 1]
    return {name: rows.heading(name) for name in varying or own[:1]}


def _every_column(rows: Rows, naming: list[str]) -> list[TableColumn]:
    """An interval joins the first column whose values lie inside it."""
    limits = [limit for pair in rows.source.intervals.values() for limit in pair]
    plain = [name for name in rows.frame.columns if name not in (*naming, *rows.row_names, *limits)]
    columns = {name: TableColumn(column=name) for name in plain}
    for name, (low, high) in rows.source.intervals.items():
        free = [c for c in plain if rows.is_numeric(c) and rows.kind(c) != "p" and not columns[c].low]
        free.sort(key=lambda column: column not in (name.removesuffix("_ci"), "estimate", "mean", "diff"))
        centre = next((c for c in free if not EstimateColumns(c, low, high).share_outside(rows)), "")
        if centre:
            columns[centre] = TableColumn(column=centre, low=low, high=high)
        else:
            columns |= {level: TableColumn(column=level) for level in (low, high)}  # they may be levels of a dose
    return list(columns.values())


def _column(rows: Rows, asked: TableColumn) -> _Column:
    if asked.column in rows.source.intervals:
        estimate, header = EstimateColumns("", *rows.source.intervals[asked.column]), "Interval"
    else:
        needs_numbers = asked.low or asked.error or asked.bold != "none"
        name = (rows.numeric if needs_numbers else rows.column)(asked.column, "columns")
        estimate, header = EstimateColumns.among(rows, name, asked.low, asked.high, asked.error), rows.heading(name)
        header += " [interval]" if estimate.low else f" ± {rows.heading(estimate.error)}" if estimate.error else ""
    if asked.percent:
        require_fractions(rows, estimate.value or estimate.low)
    bold = asked.bold if estimate.value else "none"
    return _Column(asked.header or header, estimate, estimate.lined_up(rows, Digits(asked.digits, asked.percent)), bold)


def _lines(spec: ResultTableSpec, rows: Rows, naming: list[str], across: str) -> list[Line]:
    frame = rows.frame
    spelt = [rows.spelt(column).tolist() for column in naming]
    sides = rows.spelt(across).tolist() if across else [""] * len(frame)
    found: dict[object, Line] = {}
    for row, side, *names in zip(frame.index, sides, *spelt, strict=True):
        found.setdefault(tuple(names) if across else row, (tuple(names), {}))[1][side] = row
    lines = list(found.values())
    if len(naming) > 1 or across or any(map(rows.is_ordered_by_hand, naming)):
        places = [{level: place for place, level in enumerate(rows.levels(column))} for column in naming]
        lines.sort(key=lambda line: [place[name] for place, name in zip(places, line[0], strict=True)])
    if spec.sort_by:
        values = frame[rows.column(spec.sort_by, "sort_by")]
        ranks = values.rank(ascending=not spec.descending, na_option="bottom", method="min").to_dict()
        lines.sort(key=lambda line: min(ranks[row] for row in line[1].values()))
    return lines


def _cells(rows: Rows, lines: list[Line], level: str, column: _Column) -> list[TableCell]:
    best = _best(rows, lines, level, column) if column.bold != "none" else set()

    def cell(row: int) -> TableCell:
        plain = column.estimate.cell(rows, row, column.digits)
        remark = rows.source.remark(row, column.estimate.value)
        return replace(plain, text=f"{plain.text} ({remark})" if remark else plain.text, bold=row in best)

    return [cell(at[level]) if level in at else TableCell(MISSING) for _, at in lines]


def _best(rows: Rows, lines: list[Line], level: str, column: _Column) -> set[int]:
    """Bold says "best", so it needs a rival that is worse."""
    values = rows.frame[column.estimate.value].to_dict()
    rivals: dict[tuple[str, ...], dict[int, float]] = defaultdict(dict)
    for names, at in lines:
        if level in at and pd.notna(values[at[level]]) and rows.source.may_be_best(at[level]):
            rivals[names[:-1]][at[level]] = values[at[level]]
    extreme = max if column.bold == "highest" else min
    contests = [(group, extreme(group.values())) for group in rivals.values() if len(set(group.values())) > 1]
    return {row for group, best in contests for row, value in group.items() if value == best}


def _bold_note(columns: list[_Column], naming: list[str]) -> str:
    extremes = {column.bold for column in columns} - {"none"}
    within = f", for each {' and '.join(naming[:-1])}" if naming[1:] else ""
    return f"Bold marks the {extremes.pop() if len(extremes) == 1 else 'best'} value shown{within}."
