"""The tables that claims are judged against, and what a reader may know of them: names, and no measured value."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from arc_jupyter.assurance.claims.database import quoted, reserved_words
from arc_jupyter.evidence.numerals import numerals
from arc_jupyter.evidence.readers.results.design import leaves
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.compared import outcomes
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.schema.plan import Condition, Dataset, Factor

MOST_LEVELS = 80
MOST_COLUMNS = 200
_MOST_NUMERIC_LEVELS = 16
_LONGEST_LEVEL = 120
_NAMES_METRICS = re.compile(r"metric|measure|variable|statistic|quantity|outcome|^(name|key|tag)$", re.IGNORECASE)
SETTINGS = "settings"

ShowableLevels = Callable[[str, "pd.Series[Any]"], Sequence[Any]]
"""Of a table's column, the distinct values that a model may see."""
PLANNED_TESTS = "planned_tests"
_LONGEST_NOTE = 300
_OF_A_STUDY = (
    "This text comes with its own computed results. Take every estimate, interval and p-value from the column that "
    "holds it; if none does, set it aside. Also set aside, with empty quotes, each sentence that says what was done "
    "(`method`) or what a figure shows (`figure`), after translating what you can of it."
)
_OF_OTHER_TEXT = "The tests and intervals in summaries and comparisons may not be the author's. Use measurements."
_OF_A_SWEEP = (
    "Use summaries and comparisons, which hold the reported statistics; measurements has each seed's value. "
    "A comparison is condition minus against, in both orders; relative is a fraction of against's mean; wins counts "
    "seeds. Rank 1 is best. Significance is the column significant, after Holm's correction; for a bare p give "
    "[p_adjusted, p]."
)


def every_level(_table: str, column: "pd.Series[Any]") -> list[Any]:
    return list(column.dropna().unique().tolist())


def settings_table(config: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each setting. A list's items are `name.1`, `name.2` and so on."""
    rows = [
        (".".join(path), None if isinstance(value, str | bool) else value, str(value))
        for path, value in leaves(config, ())
    ]
    table = pd.DataFrame(rows, columns=["key", "value", "text"])
    return table.assign(value=pd.to_numeric(table["value"]).fillna(pd.to_numeric(table["text"], errors="coerce")))


def is_factor(column: "pd.Series[Any]") -> bool:
    """Whether a column of numbers groups the rows, as a sample size or a seed does, and so holds no measurement."""
    counts = column.value_counts()
    short = all(float(f"{level:.3g}") == level or float(level).is_integer() for level in counts.index[:100])
    return 1 < len(counts) <= _MOST_NUMERIC_LEVELS and counts.min() > 1 and short


def catalogue(tables: Mapping[str, pd.DataFrame], text: str, showable: ShowableLevels = every_level) -> str:
    """A line for each table. Of many levels, those that `text` mentions come first."""
    words = set(_words(text))
    lines = []
    for name, table in tables.items():
        if name == SETTINGS and list(table.columns) == ["key", "value", "text"]:
            numeric = table["value"].notna()
            lines.append(
                f"{name}: key; value number for the keys {_keys(table[numeric], words)}; "
                f"text for those and {_keys(table[~numeric], words)}"
            )
            continue
        levels = {column: _levels(name, table[column], showable, words) for column in table.columns[:MOST_COLUMNS]}
        columns = [f"{_name(column)} {_kind(table, column, levels)}" for column in levels]
        size = " (one row)" if len(table) == 1 else ""
        lines.append(f"{_name(name)}{size}: {'; '.join(columns)}")
    return "\n".join(lines)


def _name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in reserved_words()
    return name if is_plain else quoted(name)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _is_number(column: "pd.Series[Any]") -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _levels(name: str, column: "pd.Series[Any]", showable: ShowableLevels, words: set[str]) -> list[Any]:
    if pd.api.types.is_bool_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return []
    if _is_number(column):
        return sorted(showable(name, column)) if is_factor(column) else []
    return _mentioned_first([_masked(str(level)) for level in showable(name, column)], words)


def _masked(level: str) -> str:
    """A text such as "0.87 ± 0.01" is a measurement, so only its form is shown."""
    found = numerals(level)
    is_measurement = len(found) > 1 and found[0].start == 0 and found[0].step < 1
    return re.sub(r"\d", "#", level) if is_measurement else level[:_LONGEST_LEVEL]


def _mentioned_first(levels: list[str], words: set[str], most: int = MOST_LEVELS) -> list[str]:
    distinct = list(dict.fromkeys(levels))
    if len(distinct) <= most:
        return distinct

    def unmentioned(level: str) -> float:
        parts = _words(level)
        return sum(part not in words for part in parts) / len(parts) if parts else 1

    return [*sorted(distinct, key=unmentioned)[:most], "…"]


def _keys(settings: pd.DataFrame, words: set[str]) -> str:
    return _listed(_mentioned_first([re.sub(r"\.\d+$", ".N", key) for key in settings["key"]], words, 3 * MOST_LEVELS))


def _listed(levels: Sequence[Any]) -> str:
    return json.dumps(list(levels), ensure_ascii=False, separators=(",", ":"), default=str)


def _kind(table: pd.DataFrame, name: str, levels: Mapping[str, list[Any]]) -> str:
    column = table[name]
    gaps = " or NULL" if column.isna().any() else ""
    if levels[name]:
        return _listed(levels[name]) + gaps
    if pd.api.types.is_bool_dtype(column):
        return f"boolean{gaps}"
    if pd.api.types.is_datetime64_any_dtype(column):
        return f"timestamp{gaps}"
    if not _is_number(column):
        return f"text{gaps}"
    if pd.api.types.is_integer_dtype(column) and not column.isin([0, 1]).all():
        return f"number{gaps}"
    if column.dropna().abs().le(1).all():
        return f"fraction{gaps}"
    return f"number{gaps}{max(_fractions(table, name, levels), default=(0, ''))[1]}"


def _fractions(table: pd.DataFrame, name: str, levels: Mapping[str, list[Any]]) -> Iterator[tuple[int, str]]:
    """In a long table, the metrics that are stored as fractions, without which no percentage can be translated."""
    measures = [key for key, shown in levels.items() if not shown and _is_number(table[key])]
    for other, shown in levels.items():
        # Among several measures, a split by anything but the metric would tell the reader who did better.
        if shown and not _is_number(table[other]) and (len(measures) == 1 or _NAMES_METRICS.search(other)):
            groups = table[name].astype(float).abs().groupby(table[other].astype(str)).agg(["max", "size"])
            small = groups[(groups["max"] <= 1) & (groups["size"] > 1) & groups.index.isin(shown)]
            if len(small):
                yield int(small["size"].sum()), f" (fraction where {_name(other)} in {_listed(small.index.tolist())})"


def tables_of(registry: Registry | None) -> dict[str, pd.DataFrame]:
    """A registered table keeps its name, whichever it is."""
    if registry is None:
        return {}
    trials, derived = registry.trials, {}
    if trials:
        derived[SETTINGS] = settings_table(trials.parameters())
    if trials and trials.plan.tests:
        derived[PLANNED_TESTS] = _planned_tests(trials)
    tables = derived | registry.tables
    if trials:
        tables["measurements"] = tables["measurements"].drop(columns="trial")  # hashes, which no claim needs
    return tables


def _planned_tests(trials: Trials) -> pd.DataFrame:
    rows = [
        {
            "hypothesis": outcome.test.hypothesis,
            "condition": outcome.contrast.condition,
            "against": outcome.contrast.against,
            "dataset": outcome.dataset,
            "metric": outcome.test.metric,
            "expect": outcome.test.expect,
            "met": outcome.result == "met",
            "contradicted": outcome.result == "contradicted",
            "p_adjusted": outcome.tested.p_adjusted if outcome.tested else None,
        }
        for outcome in outcomes(trials)
    ]
    return pd.DataFrame(rows).astype({"p_adjusted": float}) if rows else pd.DataFrame()


def names_in(registry: Registry | None, tables: dict[str, pd.DataFrame], text: str, consent: DataConsent) -> str:
    def showable(table: str, column: "pd.Series[Any]") -> list[Any]:
        from_data = registry is not None and table in registry.registered
        return consent.showable_levels(column) if from_data else every_level(table, column)

    return catalogue(tables, text, showable) or "There are none: this text has no results of its own."


def notes_on(registry: Registry | None, *, own_text: bool = True) -> list[str]:
    """What the names stand for, in the words that the paper will use. Only our own text keeps to our statistics."""
    if registry is None:
        return []
    rules = [_OF_A_STUDY, *([_OF_A_SWEEP] if registry.trials else [])] if own_text else [_OF_OTHER_TEXT]
    return [*rules, *(_sweep_notes(registry.trials) if registry.trials else ()), *_result_notes(registry)]


def _sweep_notes(trials: Trials) -> Iterator[str]:
    plan = trials.plan
    items: list[Condition | Dataset | Factor] = [*plan.conditions, *plan.datasets, *plan.factors]
    for item in items:
        role = getattr(item, "role", "")
        if item.label != item.name or role == "baseline":
            yield f'{item.name}: "{item.label}" {role}'.strip()
    for metric in plan.metrics:
        yield f'{metric.name}: "{metric.label}", {metric.direction} {metric.unit}'.strip()


def _result_notes(registry: Registry) -> Iterator[str]:
    for name, table in registry.registered.items():
        result = table.result
        # A caption is the author's, and may give a result away.
        about = [re.sub(r"\d*\.\d+", "#", result.caption)[:_LONGEST_NOTE]]
        for column in result.columns:
            if re.sub(r"\W+", "_", column.label.lower()).strip("_") != column.key:
                about.append(f'{column.key} is "{column.label[:_LONGEST_NOTE]}"')
            if column.kind == "percent":
                about.append(f"{column.key} is in percent already")
        if any(about):
            yield f"{name}: {'; '.join(filter(None, about))}"
