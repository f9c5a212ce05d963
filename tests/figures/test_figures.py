import io

import matplotlib
import pytest
from matplotlib.figure import Figure
from PIL import Image
from pydantic import ValidationError

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import DamagedFile, stored_file
from arc_jupyter.paper.drawing.diagrams import draw_diagram, place
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.schema.figures import CellFigure, ChartSpec, DiagramSpec, ImportedFigure
from arc_jupyter.schema.plan import Factor
from tests.evidence.samples import SCORES, rows, swept
from tests.figures.samples import figure, plot, registered, study

AWKWARD = r"_cost $\bad$"


def chart(kind="bar", **fields):
    return ChartSpec(**{"id": "c", "kind": kind, "caption": "A chart.", "metric": "accuracy"} | fields)


def diagram(nodes="abcd", edges=("ab", "bc", "ca", "ad", "dd"), **fields):
    return DiagramSpec(
        id="d",
        caption="A diagram.",
        nodes=[{"id": name, "label": f"Node {name}"} if isinstance(name, str) else name for name in nodes],
        edges=[{"source": source, "target": target, "label": f"to {target}"} for source, target in edges],
        **fields,
    )


@pytest.mark.parametrize("kind", ["bar", "line", "scatter", "box", "heatmap"])
def test_every_chart_names_its_conditions_literally_and_survives_gaps(kind, tmp_path):
    scores = SCORES | {AWKWARD: [0.5]}
    wine = [row for metric in ("accuracy", "seconds") for row in rows({"ours": [1e-9, 0.4]}, metric, "wine")]
    registry = swept(rows(scores) + rows(scores, "seconds") + wine)
    text = pdf_text(render_figure(chart(kind, x_metric="seconds"), registry, tmp_path, "pdf"))
    assert all(label in text for label in (AWKWARD, "ours", "Accuracy ↑", "wine"))


def test_a_metric_with_steps_is_drawn_as_curves(tmp_path):
    registry = swept([row for step in range(3) for row in rows(SCORES, step=step)])
    text = pdf_text(render_figure(chart("line"), registry, tmp_path, "pdf"))
    assert "Step" in text
    assert "standard deviation" in text


@pytest.mark.parametrize("format", ["pdf", "png"])
def test_files_depend_on_the_values_and_not_on_the_clock_or_the_users_settings(format, tmp_path, monkeypatch):
    first = render_figure(chart(), swept(rows(SCORES)), tmp_path, format)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"axes.facecolor": "red", "font.size": 30}):
        # Another id, so that it is drawn again.
        assert render_figure(chart(id="again"), swept(rows(SCORES)), tmp_path, format) == first
        assert matplotlib.rcParams["font.size"] == 30
    assert render_figure(chart(), swept(rows(SCORES | {"ours": [0.2]})), tmp_path, format) != first


def test_literal_data_is_refused():
    with pytest.raises(ValidationError, match="values"):
        chart(values=[0.9, 0.8])


@pytest.mark.parametrize(("spec", "cause"), [(chart(conditions=["ghost"]), "ghost"), (chart("scatter"), "x_metric")])
def test_a_chart_of_what_was_not_measured_is_refused(spec, cause, tmp_path):
    with pytest.raises(ArcError, match=cause):
        render_figure(spec, swept(rows(SCORES)), tmp_path, "pdf")


def test_a_diagram_with_a_cycle_and_a_loop_shows_every_label(tmp_path):
    spec = diagram(groups=[{"label": "Core", "nodes": ["b", "c"]}])
    pdf = render_figure(spec, None, tmp_path, "pdf")
    assert all(label in pdf_text(pdf) for label in ("Node a", "Node d", "to d", "Core"))
    assert render_figure(spec.model_copy(update={"id": "again"}), None, tmp_path, "pdf") == pdf


def test_the_labels_of_two_opposite_edges_can_both_be_read():
    canvas = Figure()
    draw_diagram(canvas, diagram("ab", ["ab", "ba"], direction="down"))
    there, back = (text.get_window_extent() for text in canvas.axes[0].texts if text.get_text().startswith("to "))
    assert not there.overlaps(back)


def test_a_figure_is_drawn_again_only_when_a_result_that_it_shows_changes(tmp_path):
    def rendered(spec, **changed):
        values = {"scores": 1.0, "chance": 0.5, "later": 7.0} | changed
        tables = [registered(name, {"arm": ["a"], "value": [value]}, ["arm"]) for name, value in values.items()]
        return render_figure(spec, Registry(results=[*tables, study().results["sketch"]]), tmp_path, "pdf")

    bars = figure(plot("scores", "bar", "arm", "value", y_axis={"lines": [{"at": "chance.a.value"}]}))
    for spec in (bars, CellFigure(id="sketch", caption="A sketch.")):
        assert rendered(spec) is rendered(spec, later=8.0)
    assert len({rendered(bars), rendered(bars, scores=2.0), rendered(bars, chance=0.25)}) == 3


def test_a_factor_chart_shows_only_the_conditions_that_it_names(tmp_path):
    records = [row for size in (1, 2, 3) for row in rows(SCORES, size=size)]
    registry = swept(records, factors=[Factor(name="size", label="Size", levels=[1, 2, 3])])
    text = pdf_text(
        render_figure(chart("factor", factor="size", conditions=["base", "ours"]), registry, tmp_path, "pdf")
    )
    assert "ours" in text
    assert "other" not in text


def test_layout_follows_the_edges_and_keeps_strangers_out_of_a_group():
    spec = diagram(groups=[{"label": "Ends", "nodes": ["a", "c"]}])
    centres = place(spec, dict.fromkeys("abcd", (40, 20)), gap=20)
    assert centres["a"][0] < centres["b"][0] < centres["c"][0]
    assert len(set(centres.values())) == 4
    assert all(abs(centres[name][1] - centres["a"][1]) > 20 for name in "bd")


@pytest.mark.parametrize(("fields", "cause"), [({"nodes": "abcdd"}, "several nodes"), ({"edges": ["az"]}, "exist: z")])
def test_a_faulty_diagram_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        diagram(**fields)


def test_nodes_placed_on_each_other_give_a_warning(tmp_path):
    nodes = [{"id": name, "label": name, "centre": {"x": 10, "y": 10}} for name in "ab"]
    with pytest.warns(UserWarning, match="a and b overlap"):
        render_figure(diagram(nodes, edges=["ab"]), None, tmp_path, "pdf")


def test_the_users_figure_is_converted_unless_it_has_changed(tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "plot.png")
    spec = ImportedFigure(id="own", caption="Mine.", file=stored_file(tmp_path, tmp_path / "plot.png"))
    assert Image.open(io.BytesIO(render_figure(spec, None, tmp_path, "png"))).getpixel((50, 50))[:3] == (255, 0, 0)
    Image.new("RGB", (40, 20), "blue").save(tmp_path / "plot.png")
    with pytest.raises(DamagedFile):
        render_figure(spec, None, tmp_path, "pdf")
