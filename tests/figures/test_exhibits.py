import json
import re
import shutil
from pathlib import Path

import pytest

from arc_jupyter import Study
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import Document
from arc_jupyter.paper.exhibits import exhibit_guide, exhibit_problems
from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.html import to_html
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.registered import printed_caption
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.figures import CellFigure, ChosenExhibits
from arc_jupyter.schema.plan import Factor
from arc_jupyter.settings import Settings
from tests.evidence.samples import SCORES, rows, swept
from tests.figures.samples import FOREST, GAUSSIAN, INTERVAL, figure, keep, registered, study, table
from tests.paper.samples import PAPERS, brief, needs_tex, run_tex

ERROR = {"column": "mean", "header": "Error", **INTERVAL, "bold": "lowest"}
AWKWARD = r"#read <b> 5% a&b $x \\ {y}"


def texts(built):
    return [[cell.text for cell in row] for row in built.rows]


def test_a_table_with_no_choices_joins_each_estimate_to_its_interval():
    built = build_table(table("fit", where=[keep("term", "smoker", "age")]), study())
    assert built.header == ["Term", "Estimate [interval]", "p"]
    assert texts(built) == [["smoker", "2.31 [1.55, 3.44]", "0.003"], ["age", "1.42 [1.21, 1.67]", "< 0.001"]]


def test_a_long_table_is_spread_and_every_number_is_what_its_key_prints():
    built = build_table(
        table("errors", across="size", columns=[ERROR], where=[GAUSSIAN, keep("size", 200, "25")]), study()
    )
    assert built.flat_header == ["Method", "Error: Size = 200", "Error: Size = 25"]
    assert [[cell.bold for cell in row[1:]] for row in built.rows] == [[True, True], [False, False], [False, False]]
    for cell in (cell for row in built.rows for cell in row[1:]):
        assert cell.text == "{} [{}, {}]".format(*map(study().format, cell.keys))
    entry = study().resolve(built.rows[1][2].keys[0])
    assert (entry.row, entry.origin.cell) == ("gaussian.jackknife.25", 2)


def test_rows_are_sorted_and_digits_chosen_and_gaps_marked():
    frame = {"site": ["a", "b", "c"], "share": [0.1234, None, 0.5], "n": [1200, 3, 40]}
    columns = [{"column": "share", "percent": True, "digits": 0}, {"column": "n"}]
    spec = table("sites", columns=columns, sort_by="share", descending=True)
    built = build_table(spec, Registry(results=[registered("sites", frame, ["site"])]))
    assert texts(built) == [["c", "50%", "40"], ["a", "12%", "1,200"], ["b", "–", "3"]]
    assert built.note == ""  # a gap may be a value that does not apply, so no note calls it missing


def test_a_table_over_a_sweep_with_factors_traces_its_cells_and_says_how_they_were_scored():
    records = rows(SCORES, size=50) + rows({name: [v / 2 for v in seeds] for name, seeds in SCORES.items()}, size=100)
    registry = swept(records, factors=[Factor(name="size", label="Sample size", levels=[50, 100])])
    built = build_table(table("summaries", across="size", columns=[{"column": "mean"}]), registry)
    assert built.header == ["Condition", "Sample size = 50", "Sample size = 100"]
    assert [registry.resolve(cell.keys[0]).value for cell in built.rows[0][1:]] == pytest.approx([0.715, 0.3575])
    assert "self-reported" in built.note


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        ([table("errors", rows=[{"column": "method"}], across="size")], "they differ in: noise"),
        ([table("fit", columns=[{"column": "odds"}])], "The columns are: term, estimate"),
        ([table("fit", where=[{"column": "p", "at_least": 2}])], "no row of fit is left"),
        ([table("sketch")], "is a figure, not a table"),
        ([table("fit"), table("trend")], "Several specs are table:t"),
        ([CellFigure(id="map", caption="A map.")], "The figures are: sketch"),
        ([CellFigure(id="sketch", caption="Of {{nobody}}.")], "Figure sketch, caption: nobody"),
    ],
)
def test_a_faulty_exhibit_gets_a_message_that_says_how_to_mend_it(specs, message):
    (problem,) = exhibit_problems(specs, study())
    assert message in problem


def test_what_is_held_back_is_neither_described_nor_accepted():
    secret = registered("patients", {"name": ["Ada Canary"], "age": [41]}, ["name"], held_back="It has a row each.")
    registry = Registry(results=[study().results["fit"], secret])
    assert "term (Intercept, age" in exhibit_guide(registry)
    assert "Canary" not in exhibit_guide(registry)
    assert 'no table "patients"' in exhibit_problems([table("patients")], registry)[0]


def test_the_examples_in_the_guide_can_be_printed():
    block = re.search(r"```json\n(.*?)```", exhibit_guide(study()), re.DOTALL)[1]
    forest, errors, placed = map(json.loads, re.split(r'\n(?=\{"kind")', block))
    chosen = ChosenExhibits(tables=[errors | {"where": [GAUSSIAN]}], figures=[forest, placed | {"figure": "sketch"}])
    frame = study().table("errors").rename(columns={"low": "ci_low", "high": "ci_high"})
    results = study().results | {"errors": registered("errors", frame, ["noise", "method", "size"])}
    assert exhibit_problems([*chosen.tables, *chosen.figures], Registry(results=results.values())) == []


def manuscript():
    text = "Figure {{figure:sketch}} and {{table:wide}} agree [@hoerl1970].\n\n{{table:fit}}\n\nSee {{figure:f}}."
    where = [keep("method", "jackknife", "split_conformal", labels=[AWKWARD, "Split"]), keep("size", 25, 100, 1000)]
    wide = table("errors", "wide", across="size", columns=[ERROR], where=where, supplement=True)
    return brief(text, tables=[wide], figures=[figure(FOREST)], bibliography=PAPERS)


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    export_paper(manuscript(), study(), root, root / "paper", Settings())
    return root / "paper"


def assert_shows_the_exhibits(text):
    text = " ".join(text.split())
    assert "Figure 1 and Table S1 agree" in text
    assert "Figure Figure" not in text
    assert "See Figure 2" in text
    assert re.search(r"odds ratio of 2\.31\. \W?Exploratory analysis", text)
    assert text.count("Exploratory") == 1
    assert "2.31 [1.55, 3.44]" in text
    assert text.index("References") < text.index("Supplementary material") < text.index("Size = 1000")
    assert "continued" not in text, "intervals go under their estimates before a table is split"


def test_exhibits_are_numbered_placed_and_marked_in_every_format(paper):
    printed = pdf_text((paper / "paper.pdf").read_bytes())
    html = to_html(manuscript(), study(), paper)
    for text in (printed, (paper / "paper.md").read_text(), re.sub(r"<[^>]+>", "", html)):
        assert_shows_the_exhibits(text)
    assert "Drawn in a cell" in printed
    assert "#read <b> 5%" in printed
    assert "<b>" not in html
    assert 'data-key="fit.smoker.estimate' in html
    assert '<th colspan="3"' in html


@needs_tex
def test_the_latex_shows_the_same_exhibits(paper, tmp_path):
    assert_shows_the_exhibits(pdf_text(run_tex(shutil.copytree(paper, tmp_path / "tex"), bibtex=True)))


def test_a_spec_replaces_the_registered_caption_and_stated_values_are_marked():
    given = registered("doses", {"arm": ["low", "high"], "mg": [5, 10]}, ["arm"], stated=True, caption="Not this.")
    document = Document(brief("{{table:doses}}", tables=[table("doses", "doses")]), Registry(results=[given]), Path())
    assert "**Table 1.** A table. *Values are stated, not computed.*" in MarkdownWriter(document).source("")


def test_a_plot_of_a_sweep_says_when_trials_failed():
    spec = figure({"table": "summaries", "mark": "bar", "x": "condition", "y": "mean"})
    assert printed_caption(spec, swept(rows(SCORES))) == "A figure."
    assert "failed" in printed_caption(spec, swept(rows(SCORES | {"ours": [0.8, 0.9, float("nan"), 0.8]})))


def test_the_specs_of_a_version_1_study_still_render(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "v1" / "study.zip", tmp_path)
    stored = Study(tmp_path, save_notebook=False)
    analysis = stored.show("result_analysis").output
    assert analysis.figures
    assert exhibit_problems([*analysis.tables, *analysis.figures], stored.registry) == []


def test_a_table_that_mostly_gathers_planned_values_is_called_partly_exploratory():
    def result(name, values, planned):
        return registered(name, {"site": list("abc"), "share": values}, ["site"], planned=planned)

    registry = Registry(
        results=[
            result("main", [0.11, 0.22, 0.33], planned=True),
            result("for_print", [0.11, 0.22, 0.44], planned=False),
            result("later", [0.11, 0.55, 0.66], planned=False),
        ]
    )

    assert printed_caption(table("for_print"), registry).endswith("*Partly exploratory analysis.*")
    assert printed_caption(table("later"), registry).endswith("*Exploratory analysis.*")


def test_low_and_high_with_no_estimate_between_them_stay_two_columns():
    means = registered("means", {"sex": ["F", "M"], "low": [9.5, 10.5], "high": [12.5, 13.5]}, ["sex"])
    assert build_table(table("means"), Registry(results=[means])).header == ["Sex", "Low", "High"]
