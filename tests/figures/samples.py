"""Registered results made up for the tests of exhibits, and a spec of each kind over them."""

import io
from base64 import b64encode
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.schema.figures import PlotSpec, ResultTableSpec
from arc_jupyter.schema.results import Drawing, Origin, RegisteredResult, ResultColumn

METHODS = ["split_conformal", "jackknife", "Cross-validation with a long and winding name"]
INTERVAL = {"low": "low", "high": "high"}


def origin(planned=True):
    return Origin(author="model", notebook="analysis.ipynb", cell=2, planned=planned)


def registered(name, frame, names=(), *, planned=True, kinds=None, **fields):
    """The columns in `names` name the rows."""
    frame = pd.DataFrame(frame)
    kinds = {key: {"f": "number", "i": "count"}.get(frame[key].dtype.kind, "text") for key in frame} | (kinds or {})
    columns = [
        ResultColumn(
            key=key,
            label=key,
            kind=kinds[key],
            values=[None if pd.isna(value) else "inf" if value == np.inf else value for value in frame[key].tolist()],
            names_rows=key in names,
        )
        for key in frame
    ]
    levels = frame[list(names)].map(str).replace(r"\W+", "_", regex=True)
    rows = levels.agg(".".join, axis=1).str.lower().tolist() if names else list(map(str, range(len(frame))))
    return RegisteredResult(name=name, form="table", origin=origin(planned), columns=columns, rows=rows, **fields)


def drawn(name, caption):
    figure = Figure(figsize=(3, 2))
    figure.subplots().set_title("Drawn in a cell")
    files = {format: io.BytesIO() for format in ("png", "pdf")}
    for format, file in files.items():
        figure.savefig(file, format=format)
    drawing = Drawing(**{f"{key}_base64": b64encode(file.getvalue()).decode() for key, file in files.items()}, texts=[])
    return RegisteredResult(name=name, form="figure", origin=origin(False), caption=caption, drawing=drawing)


@cache
def study():
    random = np.random.default_rng(0)
    fit = {
        "term": ["Intercept", "age", "smoker", "region[T.North]", "rare_allele"],
        "estimate": [0.021, 1.42, 2.31, 0.87, 4.2],
        "low": [0.011, 1.21, 1.55, 0.62, 0.41],
        "high": [0.04, 1.67, 3.44, 1.22, 43.0],
        "p": [1e-9, 0.0004, 0.003, 0.42, 0.23],
    }
    design = product(["Gaussian", "Heavy tails", "Skewed"], METHODS, [25, 50, 100, 200, 1000])
    errors = pd.DataFrame(design, columns=["noise", "method", "size"])
    errors["mean"] = (
        (1 + errors["method"].map(METHODS.index) / 2) / errors["size"] ** 0.5 * random.uniform(0.9, 1.1, 45)
    )
    errors = errors.assign(low=errors["mean"] * 0.85, high=errors["mean"] * 1.15, seconds=random.uniform(1, 90, 45))
    people = pd.DataFrame({"arm": random.choice(["Control", "Low dose", "High dose"], 240)})
    people = people.assign(sex=random.choice(["F", "M"], 240), age=random.uniform(20, 80, 240))
    people["score"] = people["age"] / 10 + people["arm"].str.len() / 2 + random.normal(size=240)
    ages = np.linspace(20, 80, 30)
    trend = {"age": ages, "fitted": ages / 10 + 4, "low": ages / 10 + 3.7, "high": ages / 10 + 4.3}
    years = {"year": range(2000, 2025), "winter": random.poisson(20, 25), "summer": random.poisson(8, 25)}
    places = {"place": [f"District {n} of the {'far ' * (n % 3)}north" for n in range(30)]}
    places |= {"share": random.uniform(0.02, 0.6, 30), "change": random.normal(size=30)}
    return Registry(
        results=[
            registered("fit", fit, ["term"], kinds={"p": "p"}, caption="Odds ratios."),
            registered("errors", errors, ["noise", "method", "size"]),
            registered("people", people, planned=False),
            registered("trend", trend, ["age"]),
            registered("years", years, ["year"], kinds={"year": "year"}),
            registered("places", places, ["place"], planned=False),
            drawn("sketch", "Smokers have an odds ratio of {{fit.smoker.estimate}}."),
        ]
    )


def figure(*plots, id="f", **fields):
    return PlotSpec(id=id, caption="A figure.", plots=plots, **fields)


def table(name, id="t", **fields):
    return ResultTableSpec(id=id, caption="A table.", table=name, **fields)


def keep(column, *values, **fields):
    return {"column": column, "keep": list(values), **fields}


def plot(table, mark, x="", y="", **fields):
    return {"table": table, "mark": mark, "x": x, "y": y, **fields}


GAUSSIAN = keep("noise", "Gaussian")
FOREST = plot("fit", "forest", "estimate", "term", **INTERVAL) | {
    "where": [{"column": "term", "drop": ["Intercept"]}],
    "x_axis": {"label": "Odds ratio", "log": True, "max": 10, "lines": [{"at": 1}]},
}
LINES = plot("errors", "line", "size", "mean", **INTERVAL, colour="method", panel="noise") | {
    "x_axis": {"label": "Calibration size", "log": True},
    "y_axis": {"label": "Coverage error", "percent": True, "lines": [{"at": 0.05, "label": "Tolerance"}]},
}
GALLERY = {
    "forest": [FOREST],
    "lines": [LINES],
    "bars": [plot("errors", "bar", "size", "mean", **INTERVAL, colour="method", where=[GAUSSIAN])],
    "ranked": [plot("places", "bar", "share", "place", sort="descending", x_axis={"percent": True})],
    "slanted": [plot("places", "point", "place", "change", y_axis={"lines": [{"at": 0}]})],
    "stacked": [plot("years", "stacked_bar", "year", "value", colour="variable", stack=["winter", "summer"])],
    "heatmap": [plot("errors", "heatmap", "size", "method", colour="mean", panel="noise")],
    "named": [plot("places", "point", "share", "change", point_labels="place")],
    "distributions": [
        plot("people", "histogram", "score", colour="sex", title="Scores"),
        plot("people", "ecdf", "score", colour="sex"),
        plot("people", "box", "arm", "score", colour="sex"),
        plot("people", "violin", "score", "arm"),
    ],
    "mixed": [
        plot("people", "point", "age", "score", title="Score rises with age"),
        plot("trend", "line", "age", "fitted", **INTERVAL, overlay=True),
        plot("errors", "line", "size", "seconds", colour="method", where=[GAUSSIAN], y_axis={"log": True}),
        plot("errors", "point", "mean", "method", **INTERVAL, colour="size", panel="noise", title="By noise"),
    ],
}
