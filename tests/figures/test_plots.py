import io
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.drawing import plots, style
from arc_jupyter.paper.exhibits import exhibit_problems
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.plotting.panels import subplots_of
from tests.evidence.samples import SCORES, rows, swept
from tests.figures.samples import FOREST, GALLERY, GAUSSIAN, INTERVAL, LINES, figure, keep, plot, registered, study


def drawn(spec, registry=None):
    """The matplotlib figure, the boxes of its upright text and of all its text, and its PNG."""
    kept = {}

    def draw(canvas):
        plots.draw_plots(canvas, subplots_of(spec, registry or study()))
        canvas.draw_without_rendering()
        texts = [text for text in canvas.findobj(Text) if text.get_visible() and text.get_text().strip()]
        kept.update(canvas=canvas, boxes=[(text, Text.get_window_extent(text)) for text in texts])

    png = style.render(draw, "png")
    return kept["canvas"], kept["boxes"], png


@pytest.mark.parametrize("name", GALLERY)
def test_no_label_is_clipped_covered_or_too_small(name):
    _, boxes, png = drawn(figure(*GALLERY[name]))
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
    assert min(edge.min() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])) == 255
    assert min(text.get_fontsize() for text, _ in boxes) >= 6
    upright = [(text.get_text(), box.padded(-2)) for text, box in boxes if text.get_rotation() % 90 == 0]
    assert [(a, b) for (a, first), (b, second) in combinations(upright, 2) if first.overlaps(second)] == []


def test_a_forest_puts_each_estimate_and_interval_at_its_value_and_prints_them():
    where = [keep("term", "smoker", "rare_allele", labels=["Smokes", "Carrier"])]
    canvas, boxes, _ = drawn(figure(FOREST | {"where": where}))
    (axes,) = canvas.axes
    points = next(line for line in axes.lines if line.get_marker() == "o")
    assert (axes.get_xscale(), list(points.get_xdata())) == ("log", [2.31, 4.2])
    assert [segment[:, 0].tolist() for segment in axes.collections[0].get_segments()] == [[1.55, 3.44], [0.41, 10]]
    assert any(line.get_marker() == ">" for line in axes.lines), "the interval that runs off the axis ends in an arrow"
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Smokes", "Carrier"]
    assert {"2.31 [1.55, 3.44]", "4.20 [0.41, 43.00]"} <= {text.get_text() for text, _ in boxes}


def test_distributions_and_stacks_account_for_every_row():
    histogram, ecdf = (part.layers[0].data for part in subplots_of(figure(*GALLERY["distributions"][:2]), study()))
    counts = study().tables["people"]["sex"].value_counts().to_dict()
    assert histogram.groupby("series")["value"].sum().to_dict() == counts
    assert ecdf.groupby("series")["value"].last().tolist() == [1, 1]
    stacks, years = subplots_of(figure(*GALLERY["stacked"]), study())[0].layers[0].data, study().tables["years"]
    assert stacks.groupby("at")["high"].max().tolist() == (years["winter"] + years["summer"]).tolist()


@pytest.mark.parametrize(("step", "tick"), [("MS", "2022"), ("D", "2020-03"), ("5min", "06:00\n2020-01-01")])
def test_dates_make_a_time_axis(step, tick):
    frame = {"date": pd.date_range("2020-01-01", periods=150, freq=step).astype(str), "cases": range(150)}
    registry = Registry(results=[registered("daily", frame, ["date"])])
    canvas, _, _ = drawn(figure(plot("daily", "line", "date", "cases")), registry)
    assert tick in [label.get_text() for label in canvas.axes[0].get_xticklabels()]


def test_many_narrow_heat_maps_stand_side_by_side():
    where = [keep("noise", "Gaussian", "Skewed")]
    canvas, _, _ = drawn(figure(plot("errors", "heatmap", "noise", "method", colour="mean", panel="size", where=where)))
    assert [axes.get_position().y0 for axes in canvas.axes] == [canvas.axes[0].get_position().y0] * 5


def test_a_series_keeps_its_colour_when_others_are_left_out():
    def colours(*where):
        canvas, _, _ = drawn(figure(plot("errors", "line", "size", "mean", colour="method", where=[GAUSSIAN, *where])))
        return [line.get_color() for line in canvas.axes[0].lines]

    assert colours(keep("method", "jackknife")) == [colours()[1]]


@pytest.mark.parametrize("format", ["pdf", "png"])
def test_a_spec_renders_to_the_same_bytes_whatever_the_users_settings(format):
    # Another id, so that it is drawn again.
    first = render_figure(figure(FOREST, id="first"), study(), Path(), format)
    with matplotlib.rc_context({"axes.facecolor": "red", "font.size": 30}):
        assert render_figure(figure(FOREST, id="second"), study(), Path(), format) == first


def test_a_sweep_is_plotted_under_the_plans_labels_with_a_line_at_a_result():
    line = {"lines": [{"at": "base.accuracy.mean", "label": "Baseline"}]}
    spec = figure(plot("summaries", "point", "mean", "condition", low="ci_low", high="ci_high", x_axis=line))
    registry = swept(rows(SCORES))
    assert subplots_of(spec, registry)[0].panels[0].x.lines == [(pytest.approx(0.715), "Baseline")]
    text = pdf_text(render_figure(spec, registry, Path(), "pdf"))
    assert all(label in text for label in ("Accuracy", "Baseline", "ours"))


@pytest.mark.parametrize(
    "frame",
    [
        {"name": ["only"], "size": [3], "value": [0.0], "low": [0.0], "high": [0.0]},
        {"name": ["a", None, "c"], "size": [1, 2, 3], "value": [-1, 2, np.nan], "low": -2.0, "high": [np.inf, None, 1]},
    ],
)
def test_single_rows_gaps_and_endless_intervals_are_drawn(frame):
    registry = Registry(results=[registered("odd", frame, ["name"])])
    parts = [plot("odd", mark, "size", "value", **INTERVAL) for mark in ("line", "bar")]
    parts += [
        plot("odd", "forest", "value", "name", **INTERVAL),
        plot("odd", "heatmap", "size", "name", colour="value"),
    ]
    parts += [plot("odd", mark, "value") for mark in ("histogram", "violin")]
    assert exhibit_problems([figure(*parts)], registry) == []


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (FOREST | {"table": "fits"}, 'no table "fits". The tables are: fit, errors'),
        (FOREST | {"x": "odds"}, "The columns are: term, estimate, low, high, p."),
        (FOREST | {"x": "term"}, "needs numbers, but term holds text"),
        (FOREST | {"where": [keep("term", "weight")]}, "Its values are: Intercept, age"),
        (FOREST | {"where": [keep("term", "age", "smoker", labels=["smoker", "age"])]}, "the name of another"),
        (FOREST | {"low": "high", "high": "low"}, "is above `high`"),
        (FOREST | {"x": "p"}, "p lies outside the interval"),
        (FOREST | {"x_axis": {"max": 3}}, "hide 1 of its values"),
        (FOREST | {"y_axis": {"log": True}}, "lists categories"),
        (FOREST | {"x_axis": {"lines": [{"at": "fit.weight.estimate"}]}}, "not a cell of the table fit"),
        (FOREST | {"title": "Smoking gives 2.87"}, "typed number 2.87"),
        (
            LINES | {"panel": ""},
            "3 rows fall on one point (size = 25, method = split_conformal); they differ in: noise",
        ),
        (plot("places", "point", "share", "change", y_axis={"log": True}), "are zero or negative"),
        (plot("places", "bar", "share", "place", x_axis={"min": 0.01}), "cut off from zero"),
        (plot("places", "bar", "share", "place", x_axis={"log": True}), "bars start at zero"),
        (plot("places", "point", "share", "change", colour="place"), "30 series"),
        (plot("people", "box", "arm", "age", y_axis={"percent": True}), "does not hold fractions"),
    ],
)
def test_a_faulty_plot_gets_a_message_that_says_how_to_mend_it(faulty, message):
    (problem,) = exhibit_problems([figure(faulty)], study())
    assert problem.startswith("Figure f: ")
    assert message in problem


def test_a_distribution_may_not_pool_the_metrics_of_a_sweep():
    registry, box = swept(rows(SCORES) + rows(SCORES, "loss")), plot("measurements", "box", "condition", "value")
    assert "pools several values of metric" in exhibit_problems([figure(box)], registry)[0]
    assert exhibit_problems([figure(box | {"panel": "metric"})], registry) == []


def test_the_kernels_style_is_a_valid_matplotlibrc(caplog):
    settings = matplotlib.rc_params_from_file(style.STYLE_FILE, fail_on_error=True, use_default_template=False)
    assert settings["axes.prop_cycle"].by_key()["color"][0] == "#0072b2"
    assert caplog.records == []
