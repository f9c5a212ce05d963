"""The metrics of imported results: one scale for each, which way is better, and which one leads."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.formatting import listed, setting_text
from arc_jupyter.evidence.metrics import UNITS, describe_metric, direction_of, split_of, word_set, words_of
from arc_jupyter.evidence.readers.results.choices import Ambiguity
from arc_jupyter.evidence.readers.results.names import SPREADS, find_name
from arc_jupyter.evidence.readers.results.table import Known
from arc_jupyter.schema.plan import Metric

_NEVER_NEGATIVE = word_set("mse rmse mae mape rmsle logloss brier squared absolute")
_QUALITY = word_set("score value result objective")


def on_one_scale(
    rows: pd.DataFrame, notations: Mapping[str, set[str]], known: Known, doubts: list[Ambiguity]
) -> pd.DataFrame:
    """Each metric's unit is added to `known`."""
    factors = np.ones(len(rows))
    finite = np.isfinite(rows["value"].to_numpy())
    wanted = rows[["value", "symbol", "source", "dataset", "condition"]]
    for metric, positions in rows.groupby("metric", observed=True, sort=False).indices.items():
        name, at = str(metric), np.asarray(positions)[finite[positions]]
        own = wanted.take(at)
        symbols = [str(symbol) for symbol in own["symbol"].unique()]
        if "%" in symbols and set(symbols) <= {"%", ""}:
            factors[at] = _beside_percent_signs(name, own, known)
        elif any(symbols):
            factors[at] = _converted(name, own, symbols, known)
        elif len(own) and describe_metric(name, 0, 1).unit_scale:
            factors[at] = _fractions_or_percentages(name, own, notations, known, doubts)
    return rows.assign(value=rows["value"] * factors, deviation=rows["deviation"] * factors)


def _beside_percent_signs(name: str, rows: pd.DataFrame, known: Known) -> np.ndarray:
    known.units[name] = "%"
    unsigned = (rows["symbol"] == "").to_numpy()
    if unsigned.any() and rows["value"][unsigned].abs().max() <= 1 < rows["value"].abs().max():
        known.notes.append(f"Values of {name} without a percent sign were read as fractions, and made percentages.")
        return np.where(unsigned, 100.0, 1.0)
    return np.ones(len(rows))


def _converted(name: str, rows: pd.DataFrame, symbols: list[str], known: Known) -> np.ndarray:
    units = {symbol: unit for symbol in symbols if (unit := UNITS.get(symbol.lower()))}
    if len(symbols) == 1:
        known.units[name] = units[symbols[0]].symbol if units else symbols[0]
        return np.ones(len(rows))
    if len(units) < len(symbols) or len({unit.quantity for unit in units.values()}) > 1:
        spelt = listed([symbol or "none" for symbol in symbols])
        raise BadInput(f"The values of {name} have units that cannot be converted: {spelt}.", "Give them one unit.")
    smallest = min(units.values(), key=lambda unit: unit.size)
    known.units[name] = smallest.symbol
    if len(set(units.values())) > 1:
        known.notes.append(f"Values of {name} were given in {listed(symbols)}, and converted to {smallest.symbol}.")
    sizes = {symbol: unit.size / smallest.size for symbol, unit in units.items()}
    return rows["symbol"].astype(object).map(sizes).to_numpy(dtype=float)


def _fractions_or_percentages(
    name: str, rows: pd.DataFrame, notations: Mapping[str, set[str]], known: Known, doubts: list[Ambiguity]
) -> np.ndarray:
    source, values = str(rows["source"].iloc[0]), rows["value"].to_numpy()
    said = notations.get(source, set())
    if "unscaled" in said or not (example := _mixed(rows)):
        return np.ones(len(rows))
    if "percent" not in said:
        doubts.append(
            Ambiguity(
                f'"{name}" has {example}. Are the values above 1 percentages, and the others fractions?',
                f"percent={source}",
                f"unscaled={source}",
                f'all values of "{name}" are on one scale',
            )
        )
    known.notes.append(f"Values of {name} above one were read as percentages, and made fractions like the others.")
    return np.where(values > 1, 0.01, 1.0)


def _mixed(rows: pd.DataFrame) -> str:
    """Two values far apart that would be close if the larger were a percentage. Empty if there are none."""
    if rows["value"].max() <= 1 or rows["value"].max() > 100:
        return ""
    for _, values in rows.groupby("dataset", observed=True)["value"]:
        small, large = values[(values > 0) & (values <= 1)], values[values > 1]
        if len(small) and large.min() > 5 * small.max() and 100 * small.median() > large.median() / 3:
            return f"{setting_text(float(large.iloc[0]))} beside {setting_text(float(small.iloc[0]))}"
    return ""


def metrics_in(rows: pd.DataFrame, known: Known, minimize: Sequence[str], maximize: Sequence[str]) -> list[Metric]:
    finite = rows[["metric", "value"]][np.isfinite(rows["value"])]
    ranges = finite.groupby("metric", sort=False, observed=True)["value"].agg(["min", "max"])
    metrics = {
        str(name): describe_metric(str(name), lowest, highest, known.units.get(str(name), ""))
        for name, lowest, highest in ranges.itertuples()
    }
    lower, higher = ({find_name(name, metrics, "metric") for name in names} for names in (minimize, maximize))
    if both := lower & higher:
        raise BadInput(f"{min(both)} is given to both --minimize and --maximize.", "Choose one.")
    for name, metric in metrics.items():
        if name in lower | higher:
            metric.direction = "minimize" if name in lower else "maximize"
        elif name in known.directions:
            metric.direction = known.directions[name]
        elif ranges["max"][name] <= 0 and ranges["min"][name] < 0 and _is_an_error(name):
            metric.direction = "maximize"
            known.notes.append(f"{name} is negative, as scikit-learn writes errors, so values nearer zero are better.")
    return list(metrics.values())


def _is_an_error(name: str) -> bool:
    unnegated = re.sub(r"(?i)(?<![a-z])neg(ative)?[ _]", "", name)
    named = unnegated != name or not _NEVER_NEGATIVE.isdisjoint(words_of(name))
    return named and direction_of(unnegated) == "minimize"


def headline(metrics: Sequence[Metric], chosen: str, known: Known) -> str:
    """A held-out measure of quality, before one on the training data, a cost, or a number that is not understood."""
    names = [metric.name for metric in metrics]
    if chosen:
        return find_name(chosen, names, "metric")
    return known.headline if known.headline in names else min(metrics, key=prominence).name


def prominence(metric: Metric) -> tuple[int, bool, int]:
    """Lowest for the metric that should lead."""
    words, split = set(words_of(metric.name)), split_of(metric.name)
    is_quality = metric.direction != "none" or bool(words & _QUALITY) or split in ("test", "validation")
    if words & SPREADS or not is_quality:
        kind = 4
    elif metric.timing:
        kind = 3
    else:
        kind = 2 if split == "train" else int(metric.direction == "none")
    # Beside val_accuracy, a plain accuracy is that of the training data.
    return (
        kind,
        "loss" in words and not split,
        ["test", "validation", "", "train"].index(split) + (2 if "loss" in words else 0),
    )
