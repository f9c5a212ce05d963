"""Optuna: `study.trials_dataframe()`. It does not say which way the study optimised."""

from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "Optuna"


def wrote(raw: RawResults) -> bool:
    return raw.has("number") and any(name.startswith("params_") for name in raw.cells.columns)


def explain(raw: RawResults) -> None:
    objectives = [name for name in raw.cells.columns if name == "value" or name.startswith("values_")]
    raw.hint("ignore", "number", "datetime_start", "datetime_complete", "duration")
    raw.hint("value", *objectives)
    raw.known.headline = next(iter(objectives), "")
    raw.without_prefixes({"params_": "parameter", "user_attrs_": "logged"})
    raw.without_prefixes(dict.fromkeys(("system_attrs_", "intermediate_values_", "distributions_"), "ignore"))
