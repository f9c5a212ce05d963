"""From a table as pandas opens it to one of numbers, dates and levels, with nothing in it but data."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_string_dtype

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_table import DataTable
from arc_jupyter.evidence.readers.spellings import (
    DECORATIONS,
    bare,
    can_be_read_either_way,
    case_has_meaning,
    date_options,
    day_comes_first,
    gap_words,
    is_date,
    is_number,
    mark_in_column,
    number,
    numeric_date_options,
    respelled,
)

_TOTAL = re.compile(r"(?i)\s*(totals?|grand total|subtotal|sum|average|mean)\s*:?\s*")
_QUARTER = re.compile(r"(?i)\d{4}-?Q[1-4]")
_TICKED = re.compile(r"[1-9](, ?[1-9])?")
_MOST_FOOTNOTES = 10
_FAR_FUTURE = 2040
_VALUES_TO_A_STRAY = 8
_VALUES_SAMPLED = 200
_CELL = "data[column]"
_DIGITS = f'{_CELL}.astype("Int64").astype("string")'
_DATE_REMEDY = "Save the dates as year-month-day, such as 2024-01-31."


def tidy(table: DataTable, *, spreadsheet: bool) -> DataTable:
    """Only in a `spreadsheet` or a text file can a row be something other than an observation."""
    _name_columns(table)
    _flatten_cells(table)
    _strip(table)
    if spreadsheet:
        _drop_what_is_no_data(table)
    _mark_gaps(table)
    texts = {name: [str(v) for v in table.frame[name].dropna().unique()] for name in _text_columns(table)}
    texts = {name: values for name, values in texts.items() if values and name not in table.codes}
    table.convert({name: way for name, values in texts.items() if (way := _as_numbers(table, name, values))})
    _read_dates(table, {name: texts[name] for name in _text_columns(table) if name in texts})
    _join_spellings(table, {name: texts[name] for name in _text_columns(table) if name in texts})
    return table


def _text_columns(table: DataTable) -> list[str]:
    return list(table.frame.select_dtypes([object, "string"]).columns)


def _name_columns(table: DataTable) -> None:
    index = table.frame.index
    if any(index.names) or not pd.api.types.is_integer_dtype(index):
        table.run("data = data.reset_index()")
    elif not index.equals(pd.RangeIndex(len(index))):
        table.run("data = data.reset_index(drop=True)")
    if any(not isinstance(name, str) or name != name.strip() for name in table.frame.columns):
        table.run("data.columns = [str(name).strip() for name in data.columns]")
    if table.frame.columns.has_duplicates:
        raise ValueError(f'two columns are named "{table.frame.columns[table.frame.columns.duplicated()][0]}"')


def _flatten_cells(table: DataTable) -> None:
    """Lists cannot be counted or compared, so here they become text. A notebook keeps them as they are."""
    for name in _text_columns(table):
        cells = table.frame[name]
        if infer_dtype(cells).startswith("mixed") and any(isinstance(c, list | dict | np.ndarray) for c in cells):
            table.frame[name] = cells.map(str, na_action="ignore")
            table.codes.add(name)
            table.nested.add(name)


def _strip(table: DataTable) -> None:
    ways = {}
    for name in _text_columns(table):
        values = table.frame[name].dropna().unique()
        if name not in table.nested and any(isinstance(value, str) and value != value.strip() for value in values):
            ways[name] = f"{_as_text(table, name)}.str.strip()"
    table.convert(ways)


def _as_text(table: DataTable, name: str) -> str:
    return _CELL if infer_dtype(table.frame[name]) == "string" else f'{_CELL}.map(str, na_action="ignore")'


def _drop_what_is_no_data(table: DataTable) -> None:
    rows = len(table.frame)
    unnamed = [name for name in table.frame.columns if re.fullmatch(r"Unnamed: \d+|column_\d+", name)]
    if empty := [name for name in unnamed if table.frame[name].isna().all()]:
        table.run(f"data = data.drop(columns={empty!r})")
    if table.frame.empty:
        return
    if table.frame.shape[1] > 1 and table.frame.isna().all(axis=1).any():
        table.run('data = data.dropna(how="all")')
    ends = list(dict.fromkeys(table.frame.columns[[0, -1]]))
    if len(ends) > 1 and set(ends) <= set(_text_columns(table)) and table.frame[ends].eq(ends).all(axis=1).any():
        table.run(f"data = data[data[{ends!r}].ne({ends!r}).any(axis=1)]  # the header is repeated")
    if below := _rows_below_the_data(table.frame):
        table.run(f"data = data.iloc[:-{below}]  # totals or notes")
    if len(table.frame) < rows:
        table.run("data = data.reset_index(drop=True)")
    first = table.frame.iloc[:, 0]
    if first.name == "Unnamed: 0" and first.tolist() in (list(range(len(first))), list(range(1, len(first) + 1))):
        table.run('data = data.drop(columns="Unnamed: 0")  # row numbers')


def _rows_below_the_data(frame: pd.DataFrame) -> int:
    first = frame.iloc[:, 0]
    if not is_string_dtype(first.dtype) or frame.shape[1] < 2:
        return 0
    head = frame.head(_VALUES_SAMPLED)
    usual = head[head.iloc[:, 1:].notna().any(axis=1)].iloc[:-1, 0].dropna()
    most_spaces = max((str(cell).count(" ") for cell in usual), default=0)
    has_colons = any(": " in str(cell) for cell in usual)
    count = 0
    while count < min(_MOST_FOOTNOTES, len(frame) - 2):
        row = frame.iloc[-1 - count]
        label = str(row.iloc[0])
        is_note = row.count() <= max(1, len(row) // 3) and label.count(" ") > most_spaces + (row.count() > 1)
        is_remark = row.count() == 1 and ((": " in label and not has_colons) or not any(map(str.isalnum, label)))
        if not (is_note or is_remark) and not (_TOTAL.fullmatch(label) and first.eq(label).sum() == 1):
            break
        count += 1
    return count


def _mark_gaps(table: DataTable) -> None:
    ways = {}
    for name in _text_columns(table):
        gaps, levels = gap_words(table.frame[name])
        if gaps:
            ways[name] = f"{_CELL}.mask({_CELL}.isin({sorted(gaps)!r}))"
        if levels:
            table.note(name, "a word that pandas would take for a gap is a level here")
    table.convert(ways)


def _as_numbers(table: DataTable, name: str, values: list[str]) -> str:
    """The expression that turns the column into numbers; empty if it holds anything else."""
    sample = values[:_VALUES_SAMPLED]
    if 2 * sum(map(is_number, sample)) <= len(sample):
        return ""
    if any(re.match(r"0\d\d+$|\d{16,}$|\+\d+ \d|\d+ \d\d?\b", text) for text in sample):
        return ""  # postcodes, telephone numbers, lists of numbers
    if (
        all(map(_TICKED.fullmatch, values))
        and all(text[0] < text[-1] for text in values if "," in text)
        and any("," in text for text in values)
    ):
        table.note(name, "left as text, since its comma could mark decimals or part the options that were ticked")
        table.doubts[name] = BadInput(
            f'In the column "{name}", the comma in {max(values, key=len)} could mark decimals or part two answers.',
            "Save numbers with a decimal point, and answers with semicolons.",
        )
        return ""
    texts = list(map(bare, values))
    try:
        mark = mark_in_column(texts, name, table.decimal)
    except BadInput as doubt:
        table.doubts[name] = doubt
        table.note(name, "numbers left as text, since their comma could mark decimals or thousands")
        return ""
    if strays := [value for value, text in zip(values, texts, strict=True) if number(text, mark) is None]:
        _doubt_strays(table, name, "number", strays, len(values))
        return ""
    used = set("".join(values))
    dropped = "".join(sign for sign in DECORATIONS + ("." if mark == "," else ",") if sign in used)
    text = _as_text(table, name)
    if dropped:
        text += f'.str.replace({f"[{dropped}]"!r}, "", regex=True)'
    if mark == "," and "," in used:
        text += '.str.replace(",", ".")'
    if "−" in used:
        text += '.str.replace("−", "-")'
    if signs := [sign for sign in "%$€£¥" if sign in used]:
        table.note(name, f"written with {' and '.join(signs)}")
    return f"pd.to_numeric({text})"


def _doubt_strays(table: DataTable, name: str, kind: str, strays: list[str], distinct: int) -> None:
    if len(strays) * _VALUES_TO_A_STRAY > distinct - len(strays):
        return
    stray = table.frame[name].astype(str).isin(strays)
    limits = ", some of them limits written with < or >" if any(text[:1] in "<>≤≥" for text in strays) else ""
    first = int(stray.argmax()) + 1
    table.note(name, f"{kind}s left as text: other things in {stray.sum()} of its cells, first in row {first}{limits}")
    table.doubts[name] = BadInput(
        f'The column "{name}" holds {kind}s, but row {first} of the data has "{strays[0]}".',
        f"Make it a plain {kind}, or empty the cell.",
    )


def _read_dates(table: DataTable, texts: dict[str, list[str]]) -> None:
    dated = {}
    for name, values in texts.items():
        if 2 * sum(map(is_date, values[:_VALUES_SAMPLED])) > len(values[:_VALUES_SAMPLED]):
            if strays := [value for value in values if not is_date(value)]:
                _doubt_strays(table, name, "date", strays, len(values))
            else:
                dated[name] = values
    orders = {name: day_comes_first(values) for name, values in dated.items()}
    ways = {
        name: _to_datetime(_DIGITS if "format" in options else _CELL, options)
        for name, cells in table.frame.select_dtypes([np.integer, np.floating]).items()
        if (options := numeric_date_options(cells))
    }
    for name, values in dated.items():
        order = orders[name] or set().union(*orders.values())
        if len(order) != 1 and can_be_read_either_way(values):
            table.note(name, "dates left as text, since the file does not show whether the day or the month is first")
            table.doubts[name] = BadInput(
                f'In the column "{name}", dates such as {values[0]} could have the day or the month first.',
                _DATE_REMEDY,
            )
        elif way := _as_dates(table, name, values, order == {True} and can_be_read_either_way(values)):
            ways[name] = way
    table.convert({str(name): way for name, way in ways.items()})
    table.unread_dates = {name for name in table.doubts if name in texts and any(map(is_date, texts[name][:9]))}


def _as_dates(table: DataTable, name: str, values: list[str], day_first: bool) -> str:
    if all(map(_QUARTER.fullmatch, values)):
        return f'pd.PeriodIndex({_CELL}, freq="Q").to_timestamp()'
    for options in date_options(values, day_first):
        try:
            years = pd.to_datetime(pd.Series(values), **options).dt.year
        except ValueError:
            continue
        # Pandas reads 55 as 2055, which is more likely a birth in 1955.
        if years.max() >= _FAR_FUTURE and str(years.max()) not in (latest := values[years.argmax()]):
            table.note(name, "dates left as text, since their years have two digits and the century is not clear")
            table.doubts[name] = BadInput(f'In the column "{name}", {latest} has no century.', _DATE_REMEDY)
            return ""
        return _to_datetime(_as_text(table, name), options)
    table.note(name, "dates left as text, since some do not exist or are spelled in another order")
    table.doubts[name] = BadInput(
        f'The column "{name}" holds dates, but some do not exist or are spelled in another order.', _DATE_REMEDY
    )
    return ""


def _to_datetime(cells: str, options: dict[str, Any]) -> str:
    return f"pd.to_datetime({cells}, {', '.join(f'{key}={value!r}' for key, value in options.items())})"


def _join_spellings(table: DataTable, texts: dict[str, list[str]]) -> None:
    ways = {}
    for name, values in texts.items():
        twins = respelled(values)
        if not twins or 2 * (len(values) - len(twins)) > table.frame[name].count():
            continue
        if any(map(case_has_meaning, twins)):
            table.note(name, f"short codes that differ only by case, and are kept apart: {len(twins)}")
            continue
        table.note(name, f"levels spelled with other case or spaces too, which the code joins: {len(twins)}")
        text = _as_text(table, name)
        normal = "" if all(map(str.isascii, values)) else '.str.normalize("NFKC")'
        stops = '.str.rstrip(".")' if any(value.endswith(".") for value in values) else ""
        key = f'{text}{normal}.str.lower(){stops}.str.split().str.join(" ")'
        ways[name] = f"{text}.groupby({key}).transform(lambda spellings: spellings.mode().iloc[-1])"
    table.convert(ways, "the commonest spelling of each level")
