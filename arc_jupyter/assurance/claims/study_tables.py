"""A study's evidence as the tables that claims are judged against, and what a reader is told of them."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from arc_jupyter.assurance.claims.catalogue import SETTINGS, catalogue, every_level, settings_table
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.outcomes import outcomes
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.schema.sweep import Condition, Dataset, Factor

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
